"""One class's totals by unit and by wide range of scores, laid beside its own entries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rankcut.core.grid import GridBins
from rankcut.core.scores import SQUARED, WEIGHT, ClassScores, concatenated
from rankcut.core.sorting import run_starts
from rankcut.support.results import Array

SCORE = "score"  # weight times the score
LARGEST = 1e100  # a score is taken to be no further from 0, so that its square is finite


class Coarse(NamedTuple):
    """``totals`` has an entry for each of ``units`` in each range, with the range's number as its
    score. ``ranges`` holds the range of each of the class's own entries.

    The rest says where in a range the weight lies. ``offsets`` are the entries' scores less their
    range's mean, and ``tilts`` the totals of weight times that. ``effects`` is, by range, how many
    times as variable the units make those totals as independent rows would.
    """

    totals: ClassScores
    units: Array
    ranges: Array
    offsets: Array
    tilts: Array
    effects: Array

    @classmethod
    def of(
        cls, part: ClassScores, totals: ClassScores, units: Array, grid: GridBins | None
    ) -> "Coarse":
        """From ``totals`` whose scores are the lower edges of the ranges."""
        edges = totals.scores.take(run_starts(totals.scores))
        numbers, ranges = (edges.searchsorted(p.scores, "right") - 1 for p in (totals, part))
        offsets, tilts = np.zeros(len(part)), np.zeros(len(totals))
        effects = np.ones(len(edges))
        if SCORE in totals.sums and len(part):
            weight, shared = part.column(WEIGHT), totals.column(WEIGHT)
            middles = (
                part.scores / 2.0 + (grid.highest_with(part.scores) if grid else part.scores) / 2.0
            )
            middles = middles.astype(float).clip(-LARGEST, LARGEST)
            offsets = middles - _means(ranges, weight * middles, weight).take(ranges)
            # What rounding leaves of a lone score must not pass for a spread.
            offsets *= (np.bincount(ranges) > 1).take(ranges)
            means = _means(numbers, totals.sums[SCORE], shared)
            tilts = totals.sums[SCORE] - shared * means.take(numbers)
            apart = np.bincount(ranges, part.column(WEIGHT + SQUARED) * offsets**2)
            together = np.bincount(numbers, tilts**2) * (part.total / totals.total) ** 2
            effects = np.divide(together, apart, out=effects, where=apart > 0).clip(1)
        sums = {name: values for name, values in totals.sums.items() if name != SCORE}
        return cls(ClassScores(numbers.astype(float), sums), units, ranges, offsets, tilts, effects)

    @property
    def numbers(self) -> Array:
        """The range of each of the totals."""
        return self.totals.scores.astype(np.intp)

    def by_unit(self, part: ClassScores, values: Array) -> tuple[Array, float]:
        """For each of the totals, the sum of weight times ``values``, and the variance left over.

        Within a range the values are taken to follow a straight line in the score. What they do
        besides is not known by unit, and counts as noise of its own.
        """
        if not len(part):
            return np.zeros(0), 0.0
        weight, ranges, offsets = part.column(WEIGHT), self.ranges, self.offsets
        means = _means(ranges, weight * values, weight)
        left = values - means.take(ranges)
        slopes = _means(ranges, weight * offsets * left, weight * offsets**2)
        left -= slopes.take(ranges) * offsets
        unknown = np.bincount(ranges, part.column(WEIGHT + SQUARED) * left**2) @ self.effects
        numbers, shared = self.numbers, self.totals.column(WEIGHT)
        known = shared * means.take(numbers) + self.tilts * slopes.take(numbers)
        return known * self.scale(part), float(unknown)

    def scale(self, part: ClassScores) -> float:
        """What a prevalence has multiplied the weights by, since they were added up."""
        return float(part.total / self.totals.total) if len(part) else 1.0


def _means(groups: Array, totals: Array, weights: Array) -> Array:
    sums, sizes = np.bincount(groups, totals), np.bincount(groups, weights)
    return np.divide(sums, sizes, out=np.zeros(len(sums)), where=sizes > 0)


def coarse_of_all(parts: Sequence[Coarse], order: Array) -> Coarse:
    """Of several segments, whose entries were put together and then into ``order``."""
    firsts = np.cumsum([0, *(len(one.effects) for one in parts)])
    totals = concatenated(
        [
            ClassScores(one.totals.scores + at, one.totals.sums)
            for one, at in zip(parts, firsts, strict=False)
        ]
    )
    ranges = np.concatenate([one.ranges + at for one, at in zip(parts, firsts, strict=False)])
    _, units, _, offsets, tilts, effects = zip(*parts, strict=True)
    return Coarse(
        totals,
        np.concatenate(units),
        ranges.take(order),
        np.concatenate(offsets).take(order),
        np.concatenate(tilts),
        np.concatenate(effects),
    )
