"""Ways to redraw the bins of pooled rankings: each by itself, or through shared units."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import MONEY, SQUARED, WEIGHT, ClassScores
from rankcut.core.sorting import compact, sort_with_order
from rankcut.inference.poisson import Redraw
from rankcut.support.results import Array
from rankcut.support.threads import spans

MOST_BLOCKS = 2048
_MOST_DRAWN = 1_100_000  # enough for a whole batch of resamples of `MOST_BLOCKS`
_WORTH_SPARSE = 50_000  # numbers in a matrix

Sums = dict[str, Array]


def as_resamples(binned: Ranking, sums: Sequence[Sums]) -> Ranking:
    """Drawn totals as a batch of rankings, rescaled in place to whatever the sample holds fixed."""
    totals = [some[WEIGHT].sum(axis=-1) for some in sums]
    factors = [binned.total / sum(totals)] * 2
    if binned.design.fixed_prevalence:
        factors = [part.total / total for part, total in zip(binned.classes, totals, strict=True)]
    for some, factor in zip(sums, factors, strict=True):
        for values in some.values():
            values *= factor[..., None]
    return _as_drawn(binned, sums)


def _as_drawn(binned: Ranking, sums: Sequence[Sums]) -> Ranking:
    positive, negative = map(ClassScores, (p.scores for p in binned.classes), sums, strict=True)
    return Ranking(positive, negative, binned.design, binned.scale, origin=binned)


def _with_money(part: ClassScores, weight: Array, rng: np.random.Generator | None) -> Sums:
    """Money follows the weight drawn, plus the noise of unequal amounts within a bin."""
    sums = {WEIGHT: weight}
    for name in (name for name in MONEY if name in part.sums):
        drawn = weight / part.column(WEIGHT)
        sums[name] = drawn * part.sums[name]
        mean = part.sums[name] / part.column(WEIGHT)
        squares = part.column(name + SQUARED)
        unequal = squares - mean**2 * part.column(WEIGHT + SQUARED)
        if rng is not None and (unequal > 1e-9 * squares).any():
            sums[name] += np.sqrt(drawn * unequal.clip(0)) * rng.standard_normal(weight.shape)
    return sums


def _side_by_side(parts: Sequence[ClassScores], units: Sequence[Any]) -> tuple[Array, Array]:
    """Both classes' weights by bin, and their sums of squares, each in a unit of its own."""
    weights, squares = (
        np.hstack([p.column(name) / unit**power for p, unit in zip(parts, units, strict=True)])
        for name, power in ((WEIGHT, 1), (WEIGHT + SQUARED, 2))
    )
    return weights, squares


class BinSampler:
    """For independent rows. The cost follows the number of bins, not of rows."""

    def __init__(self, binned_rankings: Sequence[Ranking]) -> None:
        self._binned = binned_rankings
        self._redraws = [self._redraw(binned.classes) for binned in binned_rankings]

    def _redraw(self, parts: Sequence[ClassScores]) -> Redraw:
        return Redraw(*_side_by_side(parts, (1, 1)))

    def _weights(self, which: int, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        drawn, first = self._redraws[which](rng, size), len(self._binned[which].positive)
        return drawn[..., :first], drawn[..., first:]

    def draw(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        batches = []
        for which, binned in enumerate(self._binned):
            pairs = zip(binned.classes, self._weights(which, rng, size), strict=True)
            batches.append(as_resamples(binned, [_with_money(*pair, rng) for pair in pairs]))
        return batches

    def split(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        """Resamples of the one ranking, and the rows that each left out."""
        drawn, left = [], []
        for part in self._binned[0].classes:
            weight = part.column(WEIGHT)
            squares = np.maximum(part.column(WEIGHT + SQUARED), np.finfo(float).tiny)
            rows = np.rint(weight**2 / squares).astype(np.int64).clip(1)
            out = rng.binomial(rows, 1 / math.e, (size, len(part)))
            repeats = rng.poisson((rows - out) / (math.e - 1))
            drawn.append(_with_money(part, (rows - out + repeats) * (weight / rows), rng))
            left.append(_with_money(part, out * (weight / rows), None))
        return [as_resamples(self._binned[0], sums) for sums in (drawn, left)]


class ShareSampler(BinSampler):
    """For a statistic of each class's shares alone, which needs no total and only seven digits.

    It takes half the time, which tells where every segment is resampled.
    """

    def _redraw(self, parts: Sequence[ClassScores]) -> Redraw:
        units = [np.expand_dims(part.weight_per_row, -1) for part in parts]
        return Redraw(*_side_by_side(parts, units), np.float32)

    def draw(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        return [
            _as_drawn(binned, [{WEIGHT: own} for own in self._weights(which, rng, size)])
            for which, binned in enumerate(self._binned)
        ]


class UnitSampler:
    """For clusters, or rows that several models share: a unit is drawn with all its bins.

    Past ``MOST_BLOCKS`` units are assigned at random into that many blocks, which are independent
    just as units are, so a resample costs the same however many rows there are.
    """

    def __init__(
        self,
        rankings: Sequence[Ranking],
        binned_rankings: Sequence[Ranking],
        rng: np.random.Generator,
    ) -> None:
        self._binned = binned_rankings
        parts = [part for ranking in rankings for part in ranking.classes]
        pooled = [part for binned in binned_rankings for part in binned.classes]
        self._names = [WEIGHT, *(name for name in MONEY if name in parts[0].sums)]
        self._ends = np.cumsum([len(part) for part in pooled for _ in self._names])
        entries = []
        starts = iter([0, *self._ends])
        drawn = [one for ranking in rankings for one in ranking.design.units(ranking.classes)]
        owned = compact([units for units, _ in drawn])
        for part, binned, owners in zip(parts, pooled, owned, strict=True):
            lengths = np.diff(part.scores.searchsorted(binned.scores), append=len(part))
            bins = np.arange(len(binned)).repeat(lengths)
            entries += [(owners, bins + next(starts), part.column(n)) for n in self._names]
        units, columns, values = (np.concatenate(some) for some in zip(*entries, strict=True))
        repeats = np.zeros(int(units.max()) + 1)
        for (_, counts), owners in zip(drawn, owned, strict=True):
            repeats[owners] = counts
        blocks, rates = _assign_blocks(units, columns, values, repeats, rng)
        self._redraw = Redraw(np.ones(len(rates)), 1 / rates)
        self._matrix = _totals(columns, blocks.take(units), values, (self._ends[-1], len(rates)))

    def _rankings(self, totals: Sequence[Array]) -> list[Ranking]:
        """From some matrices of bins by resamples."""
        joined = np.hstack(totals) if totals[1:] else totals[0]
        columns = iter(np.split(joined.T, self._ends[:-1], axis=1))
        return [
            as_resamples(binned, [{name: next(columns) for name in self._names} for _ in range(2)])
            for binned in self._binned
        ]

    def _multiples(self, rng: np.random.Generator, size: int) -> Iterator[Array]:
        """How often each block is drawn, for a few resamples at a time if the blocks are many."""
        for some in spans(size, _MOST_DRAWN // self._matrix.shape[1] + 1):
            yield self._redraw(rng, some.stop - some.start).T

    def draw(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        return self._rankings([self._matrix @ one for one in self._multiples(rng, size)])

    def split(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        both = [
            (self._matrix @ one, self._matrix @ (one == 0).astype(float))
            for one in self._multiples(rng, size)
        ]
        return [one for totals in zip(*both, strict=True) for one in self._rankings(totals)]


def _assign_blocks(
    units: Array, columns: Array, values: Array, repeats: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each unit's block, and how many rows each block repeats."""
    # Ordering units by what they hold makes the assignment independent of the order of the rows.
    fingerprints = np.bincount(units, values * rng.random(int(columns.max()) + 1).take(columns))
    present = np.flatnonzero(repeats)
    present = present.take(sort_with_order(fingerprints.take(present))[1])
    blocks = np.zeros(len(repeats), np.intp)
    if len(present) <= MOST_BLOCKS or repeats.max() > 1:
        blocks[present] = np.arange(len(present))
        return blocks, repeats.take(present)
    blocks[present] = rng.permutation(len(present)) % MOST_BLOCKS
    return blocks, np.ones(MOST_BLOCKS)


def _totals(bins: Array, blocks: Array, values: Array, shape: tuple[int, int]) -> Any:
    """A bins-by-blocks matrix: sparse when it is large and mostly empty."""
    size = shape[0] * shape[1]
    if size > _WORTH_SPARSE and (shape[1] > MOST_BLOCKS or size > 10 * len(values)):
        from scipy.sparse import csr_array

        return csr_array((values, (bins, blocks)), shape)
    return np.bincount(bins * shape[1] + blocks, values, size).reshape(shape)
