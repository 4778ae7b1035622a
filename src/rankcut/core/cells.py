"""Rankings whose scores were grouped into cells, and the most that this can have cost."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import LOG_LOSS, SQUARED_ERROR, WEIGHT, ClassScores, merged
from rankcut.core.sorting import sort_with_order
from rankcut.results import Array


class Cells(NamedTuple):
    """Ascending ranges of scores that do not overlap. The lowest score stands for its cell."""

    lowest: Array
    highest: Array

    @classmethod
    def covering(cls, lowest: Array, highest: Array) -> "Cells":
        """The finest cells that split none of these ranges."""
        lowest, order = sort_with_order(lowest)
        reach = np.maximum.accumulate(highest.take(order))
        ends = np.append(np.flatnonzero(lowest[1:] > reach[:-1]), len(lowest) - 1)
        return cls(lowest.take(np.append(0, ends[:-1] + 1)), reach.take(ends))

    def holding(self, scores: Array) -> Array:
        return self.lowest.searchsorted(scores, "right") - 1

    def round_down(self, part: ClassScores) -> ClassScores:
        """One entry per cell, from entries in any order."""
        return merged([ClassScores(self.lowest.take(self.holding(part.scores)), part.sums)])


class CellErrors(NamedTuple):
    """What the unknown order inside some cells may hide.

    The AUC is off by at most the sum of ``auc``, and KS by at most the largest of ``ks``.
    """

    cell: Array
    auc: Array
    ks: Array


class GriddedRanking(Ranking):
    """A ranking whose scores are each the lowest of one of ``cells``."""

    def __init__(self, positive: ClassScores, negative: ClassScores, cells: Cells) -> None:
        super().__init__(positive, negative)
        self.cells = cells
        errors = self.cell_errors()
        auc, ks = float(errors.auc.sum()), float(errors.ks.max(initial=0))
        self.error_bounds = {"roc_auc": auc, "gini": 2 * auc, "ks": ks}

    def cell_errors(self) -> CellErrors:
        """Only a cell with both classes and more than one score hides anything."""
        positive, negative = self.classes
        scores, first, second = np.intersect1d(
            positive.scores, negative.scores, assume_unique=True, return_indices=True
        )
        index = self.cells.holding(scores)
        if not len(index):
            return CellErrors(index, np.empty(0), np.empty(0))
        is_range = self.cells.highest.take(index) > scores
        rise = positive.column(WEIGHT).take(first) / positive.total
        fall = negative.column(WEIGHT).take(second) / negative.total
        gap = positive.above(first + 1) / positive.total
        gap -= negative.above(second + 1) / negative.total
        # At worst all of one class in the cell come before all of the other.
        widest = np.maximum(np.abs(gap + rise), np.abs(gap - fall))
        hidden = np.maximum(widest - self._widest_gap(), 0)
        return CellErrors(index, rise * fall / 2 * is_range, hidden * is_range)

    def _widest_gap(self) -> float:
        scores = np.concatenate([part.scores for part in self.classes])
        recall, fpr = (p.above(p.scores.searchsorted(scores)) / p.total for p in self.classes)
        return float(np.abs(recall - fpr).max())


def combined(rankings: Sequence[Ranking]) -> Ranking:
    """The rows of all ``rankings``. Cells that overlap become one, with its bounds worked anew."""
    if not any(isinstance(ranking, GriddedRanking) for ranking in rankings):
        finer = [ranking.finer for ranking in rankings if ranking.finer]
        return Ranking(
            *map(merged, zip(*(r.classes for r in rankings), strict=True)),
            finer=combined(finer) if len(finer) == len(rankings) else None,
        )
    ends = zip(*map(_ranges, rankings), strict=True)
    cells = Cells.covering(*map(np.concatenate, ends))
    keep_losses = cells.lowest[0] >= 0 and cells.highest[-1] <= 1
    positive, negative = (
        cells.round_down(merged([_losses(r.classes[side], side, keep_losses) for r in rankings]))
        for side in (0, 1)
    )
    return GriddedRanking(positive, negative, cells)


def _ranges(ranking: Ranking) -> tuple[Array, Array]:
    scores = np.concatenate([part.scores for part in ranking.classes])
    if not isinstance(ranking, GriddedRanking):
        return scores, scores
    return scores, ranking.cells.highest.take(ranking.cells.holding(scores))


def _losses(part: ClassScores, side: int, keep: bool) -> ClassScores:
    """The class with its losses spelled out, or with none. ``side`` is 0 for the positives."""
    sums = {n: v for n, v in part.sums.items() if keep or n not in (SQUARED_ERROR, LOG_LOSS)}
    if keep and LOG_LOSS not in sums:
        scores, weight = part.scores.astype(np.float64), part.column(WEIGHT)
        with np.errstate(divide="ignore"):
            sums[LOG_LOSS] = -weight * (np.log1p(-scores) if side else np.log(scores))
        sums[SQUARED_ERROR] = weight * np.square(scores if side else 1 - scores)
    return ClassScores(part.scores, sums)
