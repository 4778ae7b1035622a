"""Two ways to redraw the cells of pooled rankings: each by itself, or through shared units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, MONEY, SQUARED, WEIGHT, ClassScores
from rankcut.core.sorting import compact, sort_with_order
from rankcut.inference.poisson import Redraw
from rankcut.results import Array

MOST_BLOCKS = 2048

Sums = dict[str, Array]


def _resamples(outline: Ranking, sums: Sequence[Sums]) -> Ranking:
    """Drawn totals as a batch of rankings, rescaled to whatever the sample holds fixed."""
    totals = [some[WEIGHT].sum(axis=-1, keepdims=True) for some in sums]
    factors = [outline.total / sum(totals)] * 2
    if outline.fixed_prevalence:
        factors = [part.total / total for part, total in zip(outline.classes, totals, strict=True)]
    parts = (
        ClassScores(part.scores, {name: values * factor for name, values in some.items()})
        for part, some, factor in zip(outline.classes, sums, factors, strict=True)
    )
    return Ranking(*parts, fixed_prevalence=outline.fixed_prevalence, origin=outline)


def _with_money(part: ClassScores, weight: Array, rng: np.random.Generator | None) -> Sums:
    """Money follows the weight drawn, plus the noise of unequal amounts within a cell."""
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


class CellSampler:
    """For independent rows. The cost follows the number of cells, not of rows."""

    def __init__(self, outlines: Sequence[Ranking]) -> None:
        self._outlines = outlines
        self._redraws = [
            [Redraw(part.column(WEIGHT), part.column(WEIGHT + SQUARED)) for part in outline.classes]
            for outline in outlines
        ]

    def draw(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        batches = []
        for outline, redraws in zip(self._outlines, self._redraws, strict=True):
            pairs = zip(outline.classes, redraws, strict=True)
            sums = [_with_money(part, redraw(rng, size), rng) for part, redraw in pairs]
            batches.append(_resamples(outline, sums))
        return batches

    def split(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        """Resamples of the one ranking, and the rows that each left out."""
        drawn, left = [], []
        for part in self._outlines[0].classes:
            weight = part.column(WEIGHT)
            squares = np.maximum(part.column(WEIGHT + SQUARED), np.finfo(float).tiny)
            rows = np.rint(weight**2 / squares).astype(np.int64).clip(1)
            out = rng.binomial(rows, 1 / math.e, (size, len(part)))
            repeats = rng.poisson((rows - out) / (math.e - 1))
            drawn.append(_with_money(part, (rows - out + repeats) * (weight / rows), rng))
            left.append(_with_money(part, out * (weight / rows), None))
        return [_resamples(self._outlines[0], sums) for sums in (drawn, left)]


class UnitSampler:
    """For clusters, or rows that several models share: a unit is drawn with all its cells.

    Past ``MOST_BLOCKS`` units are dealt at random into that many blocks, which are independent
    just as units are, so a resample costs the same however many rows there are.
    """

    def __init__(
        self, rankings: Sequence[Ranking], outlines: Sequence[Ranking], rng: np.random.Generator
    ) -> None:
        self._outlines = outlines
        parts = [part for ranking in rankings for part in ranking.classes]
        pooled = [part for outline in outlines for part in outline.classes]
        self._names = [WEIGHT, *(name for name in MONEY if name in parts[0].sums)]
        self._ends = np.cumsum([len(part) for part in pooled for _ in self._names])
        clustered = rankings[0].is_clustered
        entries = []
        starts = iter([0, *self._ends])
        owned = compact([units for ranking in rankings for units in _units(ranking)])
        for part, outline, owners in zip(parts, pooled, owned, strict=True):
            lengths = np.diff(part.scores.searchsorted(outline.scores), append=len(part))
            cells = np.arange(len(outline)).repeat(lengths)
            entries += [(owners, cells + next(starts), part.column(n)) for n in self._names]
        units, columns, values = (np.concatenate(some) for some in zip(*entries, strict=True))
        repeats = np.zeros(int(units.max()) + 1)
        for part, owners in zip(parts, owned, strict=True):
            repeats[owners] = 1 if clustered else part.column(COUNT)
        blocks, rates = _deal(units, columns, values, repeats, rng)
        self._redraw = Redraw(np.ones(len(rates)), 1 / rates)
        self._matrix = _totals(blocks.take(units), columns, values, (len(rates), self._ends[-1]))

    def _rankings(self, multiples: Array) -> list[Ranking]:
        columns = iter(np.split(multiples @ self._matrix, self._ends[:-1], axis=1))
        return [
            _resamples(outline, [{name: next(columns) for name in self._names} for _ in range(2)])
            for outline in self._outlines
        ]

    def draw(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        return self._rankings(self._redraw(rng, size))

    def split(self, rng: np.random.Generator, size: int) -> list[Ranking]:
        multiples = self._redraw(rng, size)
        return [*self._rankings(multiples), *self._rankings((multiples == 0).astype(float))]


def _units(ranking: Ranking) -> list[Any]:
    """Each class's clusters, or else its rows, numbered as in every other ranking."""
    if not ranking.is_clustered:
        return [part.rows for part in ranking.classes]
    ids = ranking.cluster_ids
    return [part.clusters if ids is None else ids[part.clusters] for part in ranking.classes]


def _deal(
    units: Array, columns: Array, values: Array, repeats: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each unit's block, and how many rows each block repeats."""
    # Ordering units by what they hold makes the deal independent of the order of the rows.
    fingerprints = np.bincount(units, values * rng.random(int(columns.max()) + 1).take(columns))
    present = np.flatnonzero(repeats)
    present = present.take(sort_with_order(fingerprints.take(present))[1])
    blocks = np.zeros(len(repeats), np.intp)
    if len(present) <= MOST_BLOCKS or repeats.max() > 1:
        blocks[present] = np.arange(len(present))
        return blocks, repeats.take(present)
    blocks[present] = rng.permutation(len(present)) % MOST_BLOCKS
    return blocks, np.ones(MOST_BLOCKS)


def _totals(blocks: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Any:
    """A blocks-by-cells matrix: sparse when it is large and mostly empty."""
    size = shape[0] * shape[1]
    if size > 500_000 and (shape[0] > MOST_BLOCKS or size > 30 * len(values)):
        from scipy.sparse import csc_array

        return csc_array((values, (blocks, columns)), shape)
    return np.bincount(blocks * shape[1] + columns, values, size).reshape(shape)
