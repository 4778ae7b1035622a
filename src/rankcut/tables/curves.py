"""The table of thresholds, and curves read off it."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from rankcut.core.bins import next_above
from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, LimitError
from rankcut.metrics.needs import applies
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.support.results import Array, Table

MAX_GRID = 10_000
_COLUMNS = (*CELLS, "share", "precision", "recall", "fpr", "lift", "profit")


def curve_table(ranking: Ranking, thresholds: Array | None = None) -> Table:
    """A row for each of ``thresholds``, or for every distinct score, falling."""
    if thresholds is None:
        thresholds, counts, rows = ranking.placement.steps.thresholds, ranking.table, slice(1, None)
    else:
        counts, rows = ranking.counts_at(thresholds), slice(None)
    metrics = [METRICS[name] for name in _COLUMNS if applies(METRICS[name], ranking)]
    with np.errstate(all="ignore"):
        table = {metric.name: metric.function(counts)[rows] for metric in metrics}
    # These columns are views of what the ranking keeps, so each is copied.
    for name in table.keys() & {*CELLS, "profit"}:
        is_whole = name in CELLS and not ranking.is_weighted
        table[name] = table[name].astype(np.int64 if is_whole else np.float64)
    return {"threshold": ranking.scale.thresholds(thresholds), **table}


def thinned_thresholds(ranking: Ranking, most: int) -> Array:
    """At most ``most`` falling thresholds that trace the curves, dense at both ends."""
    if not isinstance(most, Integral) or most < 8:
        raise InputError(f"The number of points must be a whole number from 8 up, not {most!r}.")
    if sum(map(len, ranking.classes)) <= 4 * most:
        every = ranking.placement.steps.thresholds
        if len(every) <= most:
            return every
    marks = ranking.quantile_scores(max(most // 4, 8))
    # The score after each mark closes its tie group, so that a long tie keeps its corners.
    thresholds = np.union1d(marks, next_above(ranking, marks))
    keep = np.linspace(0, len(thresholds) - 1, min(most, len(thresholds))).round().astype(int)
    return thresholds[keep][::-1]


def top_negatives(ranking: Ranking) -> Array:
    """Rising levels that trace the ROC curve on a log scale, down to a single negative."""
    negative = ranking.negative
    counted = np.unique(np.rint(1.08 ** np.arange(math.log(negative.n_rows + 1, 1.08))))
    marks = negative.at_ranks(negative.n_rows - counted)
    return np.union1d(marks, next_above(ranking, marks))


def shares_grid(grid: Any, name: str, *, from_zero: bool = False) -> Array:
    """Rising shares, from a number of equal steps or from the shares themselves."""
    if isinstance(grid, Integral) and not isinstance(grid, bool) and int(grid) >= 1:
        size = int(grid)
        shares = np.arange(not from_zero, min(size, MAX_GRID + 1) + 1) / size
    else:
        try:
            shares = np.unique(np.asarray(grid, float))
        except TypeError, ValueError:
            shares = np.empty(0)
    if (
        not len(shares)
        or not (shares[0] > 0 or (from_zero and shares[0] == 0))
        or not shares[-1] <= 1
    ):
        raise InputError(
            f"{name} must be a whole number from 1 up, or shares between 0 and 1, not {grid!r}."
        )
    if len(shares) > MAX_GRID + from_zero:
        raise LimitError(f"{name} is past the limit of {MAX_GRID:,} points.")
    return shares


def _end_to_end(x: Array, grid: Array) -> tuple[Array, Array]:
    """Lay a batch of rising curves over 0 to 1 end to end, so that one search serves them all."""
    if x.ndim == 1:
        return x, grid
    offsets = 2.0 * np.arange(len(x))[:, None]
    return (np.nan_to_num(x, copy=False) + offsets).ravel(), grid + offsets


def _interpolated(x: Array, y: Array, grid: Array) -> Array:
    """Straight between thresholds, which shares a tie pro rata; the top of a vertical rise."""
    xs, wanted = _end_to_end(x, np.minimum(grid * (1 + 1e-14), 1))
    return np.interp(wanted, xs, y.ravel())


def recall_at_fpr(table: Counts, grid: Array) -> Array:
    return _interpolated(table.fp / table.negatives, table.tp / table.positives, grid)


def gain_at_share(table: Counts, grid: Array) -> Array:
    return _interpolated(table.flagged / table.total, table.tp / table.positives, grid)


def precision_at_recall(table: Counts, grid: Array) -> Array:
    """The precision of the first threshold that reaches each recall."""
    xs, wanted = _end_to_end(table.tp / table.positives, grid * (1 - 1e-12))
    index = xs.searchsorted(wanted).clip(max=len(xs) - 1)
    return table.tp.take(index) / table.flagged.take(index)
