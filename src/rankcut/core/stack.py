"""Many segments as batches of rankings, with the segments along the axis that resamples use.

A batch shares its scores, which are only places in the order. Each segment has its own weight of
positives and of negatives at each place.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import COUNT, MONEY, WEIGHT, ClassScores
from rankcut.core.sorting import grouped, run_starts
from rankcut.support.results import Array
from rankcut.support.threads import each, spans

BATCH_ROWS = 50_000  # so that a batch's arrays stay in the cache


class Stack(NamedTuple):
    """One model's rows, a segment after another, from each of ``bounds`` to the next.

    The negatives' weights are multiplied by ``factor``.
    """

    is_positive: Array
    scores: Array
    sums: Mapping[str, Array]
    bounds: Array
    scale: ScoreScale
    factor: float = 1.0

    def _columns(self, rows: Any) -> list[dict[str, Array]]:
        """For each class, what these rows weigh and earn in it: nothing, if they are not in it."""
        given = {name: self.sums[name][rows] for name in MONEY if name in self.sums}
        if (weight := self.sums.get(WEIGHT, self.sums.get(COUNT))) is not None:
            given[WEIGHT] = weight[rows]
        positive = self.is_positive[rows].astype(float)
        return [
            {WEIGHT: member} | {name: member * values for name, values in given.items()}
            for member in (positive, (1 - positive) * self.factor)
        ]

    def at_level(self, level: Any) -> Ranking:
        """Every segment at once, with its passed rows at the score 0 and its flagged ones at 1."""
        size = 2 * (len(self.bounds) - 1)
        places = np.arange(0, size, 2).repeat(np.diff(self.bounds))
        places += flagged_at(self.scores, level)
        sums = [
            {name: np.bincount(places, v, size).reshape(-1, 2) for name, v in own.items()}
            for own in self._columns(slice(None))
        ]
        return _batch([np.arange(2.0)] * 2, sums)

    def in_order(self, statistic: Callable[[Ranking, Array], Array]) -> Array:
        """By segment. The statistic gets a batch, and each segment's highest score."""

        def of_rows(rows: Array) -> Array:
            rows = self.scores.take(rows).argsort(axis=1) + rows[:, :1]
            scores, places = self.scores.take(rows), np.arange(rows.shape[1], dtype=float)
            sums = self._columns(rows)
            if not (scores[:, 1:] == scores[:, :-1]).any():
                return statistic(_batch([places + 0.5, places], sums), scores[:, -1])
            return statistic(_batch([places] * 2, _ties_together(scores, sums)), scores[:, -1])

        return self._by_size(of_rows)

    def unordered(self, statistic: Callable[[Ranking], Array]) -> Array:
        """By segment, for a mean over the rows' own scores."""
        harmless = self.scale.levels_of(np.array(0.5))

        def of_rows(rows: Array) -> Array:
            sums = self._columns(rows)
            scores = [np.where(own[WEIGHT] > 0, self.scores.take(rows), harmless) for own in sums]
            return statistic(_batch(scores, sums).on(self.scale))

        return self._by_size(of_rows)

    def _by_size(self, statistic: Callable[[Array], Array]) -> Array:
        """Segments of one size make a matrix of rows. One with no rows gets NaN."""
        sizes = np.diff(self.bounds)
        order = grouped(sizes, 0)[0]
        batches = [
            same[some]
            for same in np.split(order, run_starts(sizes.take(order))[1:])
            if sizes[same[0]]
            for some in spans(len(same), BATCH_ROWS // sizes[same[0]] + 1)
        ]
        found = np.full(len(sizes), np.nan)

        def run(segments: Array) -> None:
            rows = self.bounds.take(segments)[:, None] + np.arange(sizes[segments[0]])
            with np.errstate(all="ignore"):
                found[segments] = statistic(rows)

        list(each(run, batches, len(self.scores)))
        return found


def flagged_at(scores: Array, level: Any) -> Array:
    with np.errstate(over="ignore"):
        return scores >= np.asarray(level, np.result_type(scores.dtype, level))


def _ties_together(scores: Array, sums: list[dict[str, Array]]) -> list[dict[str, Array]]:
    """Each tie's totals at its first place, and nothing at its others."""
    is_first = np.ones(scores.shape, bool)
    np.not_equal(scores[:, 1:], scores[:, :-1], out=is_first[:, 1:])
    places = np.maximum.accumulate(np.arange(scores.size) * is_first.ravel())
    return [
        {n: np.bincount(places, v.ravel(), scores.size).reshape(v.shape) for n, v in own.items()}
        for own in sums
    ]


def _batch(scores: list[Array], sums: list[dict[str, Array]]) -> Ranking:
    positive, negative = map(ClassScores, scores, sums, strict=True)
    return Ranking(positive, negative, origin=Ranking(positive, negative))
