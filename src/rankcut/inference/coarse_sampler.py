"""Redraw rows whose units are known only by their totals in wide ranges of scores."""

from collections.abc import Sequence

import numpy as np

from rankcut.core.coarse import Coarse
from rankcut.core.counted import CountedDesign
from rankcut.core.design import ClusterDesign, Design
from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, MONEY, SQUARED, WEIGHT, ClassScores
from rankcut.core.sorting import run_starts
from rankcut.inference.samplers import BinSampler, Sums, UnitSampler, as_resamples
from rankcut.support.results import Array


class _Pieces:
    """One class's rows, parted both by range and by the bin that they are wanted in."""

    def __init__(self, part: ClassScores, coarse: Coarse, binned: ClassScores) -> None:
        bins = binned.scores.searchsorted(part.scores, "right") - 1
        keys = bins * len(coarse.effects) + coarse.ranges
        order = keys.argsort(kind="stable")
        starts = run_starts(keys.take(order))
        sums = {name: part.column(name).take(order) for name in part.additive_names()}
        self.pooled = ClassScores(keys, sums).pooled(starts, np.arange(len(starts), dtype=float))
        self._ranges = coarse.ranges.take(order.take(starts))
        self._bins = run_starts(bins.take(order.take(starts)))
        self._by_range = self._ranges.argsort(kind="stable")
        self._range_starts = run_starts(self._ranges.take(self._by_range))
        self._scale, weight = coarse.scale(part), self.pooled.column(WEIGHT)
        self._shares = weight / self._in_range(weight)
        squares = self.pooled.column(WEIGHT + SQUARED) * coarse.effects.take(self._ranges)
        noisier = {**self.pooled.sums, WEIGHT: weight, WEIGHT + SQUARED: squares}
        self.pooled = ClassScores(self.pooled.scores, noisier)

    def _in_range(self, values: Array) -> Array:
        """For each piece, the total over its range."""
        totals = np.add.reduceat(values[..., self._by_range], self._range_starts, axis=-1)
        return totals[..., self._ranges]

    def by_bin(self, wide: ClassScores, fine: ClassScores) -> Sums:
        """Each range's drawn total, shared out as its pieces were drawn by themselves."""
        drawn = fine.sums[WEIGHT]
        within = self._in_range(drawn)
        shares = np.where(within > 0, drawn / within, self._shares)
        wanted = {name: sums[..., self._ranges] * self._scale for name, sums in wide.sums.items()}
        found = {WEIGHT: wanted[WEIGHT] * shares}
        for name in fine.sums.keys() - {WEIGHT}:
            money = fine.sums[name] * np.where(within > 0, wanted[WEIGHT] / within, 0)
            found[name] = money + (wanted[name] - self._in_range(money)) * shares
        return {name: np.add.reduceat(sums, self._bins, axis=-1) for name, sums in found.items()}


def _of_units(ranking: Ranking, coarse: Sequence[Coarse]) -> Ranking:
    """The totals as rows of their own. A cell is drawn as often as its effective rows would be."""
    names = [name for name in MONEY if ranking.has_payoff]
    classes = []
    for totals in (one.totals for one in coarse):
        sums = {name: totals.column(name) for name in (WEIGHT, *names)}
        if ranking.design.has_independent_rows:
            sums[COUNT] = sums[WEIGHT] ** 2 / totals.column(WEIGHT + SQUARED)
        classes.append(ClassScores(totals.scores, sums))
    units = [one.units for one in coarse]
    is_cells = ranking.design.has_independent_rows
    design = Design(rows=units) if is_cells else ClusterDesign(clusters=units)
    return Ranking(classes[0], classes[1], design)


class CoarseSampler:
    """Units are drawn whole for the ranges' totals, and rows by themselves within a range."""

    def __init__(
        self,
        rankings: Sequence[Ranking],
        binned_rankings: Sequence[Ranking],
        rng: np.random.Generator,
    ) -> None:
        self._binned, self._pieces, units = binned_rankings, [], []
        for ranking, binned in zip(rankings, binned_rankings, strict=True):
            assert isinstance(ranking.design, CountedDesign)
            coarse = ranking.design.coarse
            self._pieces.append(
                list(map(_Pieces, ranking.classes, coarse, binned.classes, strict=True))
            )
            units.append(_of_units(ranking, coarse))
        wide = [one.pooled(np.arange(one.score_range[1] + 1)) for one in units]
        self._wide = UnitSampler(units, wide, rng)
        self._fine = BinSampler([Ranking(one.pooled, other.pooled) for one, other in self._pieces])

    def _joined(self, which: int, wide: Ranking, fine: Ranking) -> Ranking:
        sums = map(_Pieces.by_bin, self._pieces[which], wide.classes, fine.classes, strict=True)
        return as_resamples(self._binned[which], list(sums))

    def draw(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        both = self._wide.draw(rng, size), self._fine.draw(rng, size)
        return list(map(self._joined, range(len(self._binned)), *both, strict=True))

    def split(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        both = self._wide.split(rng, size), self._fine.split(rng, size)
        return list(map(self._joined, (0, 0), *both, strict=True))
