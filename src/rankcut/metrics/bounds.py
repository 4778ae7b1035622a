"""The most that grouping scores on a grid can have moved a metric."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rankcut.core.bins import total_at
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import WEIGHT, ClassScores, merged
from rankcut.metrics.calibration import binned, brier_discrimination, ece_bins
from rankcut.metrics.measure import Measure, measure, summary_names
from rankcut.metrics.needs import applies
from rankcut.metrics.probability import mean, observed_expected, probabilities
from rankcut.metrics.rank import at_each_positive, gaps_at, ks
from rankcut.metrics.recalibration import Fit, intercept_fit, slope_fit, uncertain_entries
from rankcut.metrics.smoothing import SPAN, ninetieth_percentile, smoother, smoother_with
from rankcut.support.results import Array


class BinErrors(NamedTuple):
    """What the unknown order inside each bin that holds a positive may hide.

    KS is off by at most the largest of its errors, and the other two by at most their sums.
    """

    roc_auc: Array
    average_precision: Array
    ks: Array


@memoized
def bin_errors(ranking: Ranking) -> BinErrors:
    """At worst all of one class in a bin come before all of the other."""
    assert ranking.grid is not None
    (positive, negative), placement = ranking.classes, ranking.placement
    is_range = ranking.grid.highest_with(positive.scores) > positive.scores
    tp, fp = at_each_positive(ranking)
    own, fp_before = positive.column(WEIGHT), negative.above(placement.negatives_not_above)
    with np.errstate(all="ignore"):
        rise, fall = own / positive.total, (fp - fp_before) / negative.total
        gap = gaps_at(ranking, np.arange(len(positive)), placement.negatives_below)
        widest = np.maximum(np.abs(gap + fall), np.abs(gap - rise))
        hidden = np.maximum(widest - ks(ranking), 0) if len(positive) else widest
        # Precision is lowest if the positives come last, and then one after another.
        lowest = 1 - np.nan_to_num(fp / own * np.log1p(own / (tp - own + fp)))
        precision = tp / (tp + fp)
        moved = np.maximum(tp / (tp + fp_before) - precision, precision - lowest)
    return BinErrors(
        *(np.nan_to_num(e) * is_range for e in (rise * fall / 2, rise * moved, hidden))
    )


def _highest(ranking: Ranking) -> Ranking:
    """Every score at the top of its bin."""
    assert ranking.grid is not None
    positive, negative = (
        ClassScores(ranking.grid.highest_with(part.scores), part.sums) for part in ranking.classes
    )
    return Ranking(positive, negative, scale=ranking.scale)


def _ordered(ranking: Ranking, first: int) -> Ranking:
    """With one class (0 for the positives) at the top of every bin, and the other at its foot."""
    classes = [*ranking.classes]
    classes[first] = _highest(ranking).classes[first]
    return Ranking(classes[0], classes[1], scale=ranking.scale)


def _by_order(ranking: Ranking, asked: Measure) -> float:
    """For a metric that only gains when a positive moves up."""
    return max(abs(asked.of(_ordered(ranking, side)) - asked.of(ranking)) for side in (0, 1))  # type: ignore[no-any-return]


def _of_isotonic_fit(ranking: Ranking) -> float:
    return float(brier_discrimination(_ordered(ranking, 0)) - brier_discrimination(ranking))


def _of_ece(ranking: Ranking) -> float:
    """Each score may be higher, and the rows of a bin at a quantile on its other side."""
    assert ranking.grid is not None
    low, high = probabilities(ranking), probabilities(_highest(ranking))
    edges = ece_bins(ranking).edges[1:]
    shared = total_at(ranking, edges[ranking.grid.highest_with(edges) > edges]).sum()
    return float(mean(ranking, (high[0] - low[0], high[1] - low[1])) + 2 * shared / ranking.total)


def _of_coefficient(fit: Callable[[Ranking], Fit], which: int, ranking: Ranking) -> float:
    """To first order: as if every score rose that moves it one way, and no other."""
    (intercept, slope), (constant, per_logit) = fit(ranking)[0], fit(ranking).covariance[which]
    moves = []
    for outcome, part, top, entries in zip(
        (1, 0), ranking.classes, _highest(ranking).classes, uncertain_entries(ranking), strict=True
    ):
        logits, highest = (ranking.scale.logits(one.scores[entries]) for one in (part, top))
        fitted = 1 / (1 + np.exp(-intercept - slope * logits))
        pull = per_logit * (outcome - fitted)
        pull -= slope * fitted * (1 - fitted) * (constant + per_logit * logits)
        moves.append(pull * (highest - logits) * part.column(WEIGHT)[entries])
    each = np.concatenate(moves)
    return float(np.abs(each).sum() + abs(each.sum())) / 2


class _SmoothErrors(NamedTuple):
    """By the smoother's bins: its distance from the diagonal, and how far off that may be."""

    sizes: Array
    rows: Array
    moves: Array
    strays: Array  # the weight that may belong in the bin below


@memoized
def _smooth_errors(ranking: Ranking) -> _SmoothErrors:
    """To first order. Each score may be higher, the rows of a bin at a quantile on its other
    side, and so the window of each local fit a bin wider or narrower.
    """
    assert ranking.grid is not None
    fit = smoother(ranking)
    edges, rows, x = fit.edges, fit.bins.rows, fit.predicted
    strays = total_at(ranking, edges) * (ranking.grid.highest_with(edges) > edges)
    gaps = np.diff(x, prepend=x[0], append=x[-1])
    shifts = binned(_highest(ranking), edges).expected / rows - x
    shifts += (strays * gaps[:-1] + np.append(strays[1:], 0) * gaps[1:]) / rows
    along = shifts * np.abs(np.gradient(fit.fitted, x)) if x[1:].size else shifts
    moves = shifts + along + (along * rows) @ np.abs(fit.matrix)
    moves += strays[1:] @ np.abs(np.diff(fit.matrix, axis=0))
    leeway = 2 * strays.max() / ranking.total
    others = [smoother_with(ranking, min(SPAN + step, 1)).fitted for step in (-leeway, leeway)]
    moves += np.abs(others - fit.fitted).max(axis=0)
    return _SmoothErrors(np.abs(fit.fitted - x), rows, moves, strays)


def _of_ici(ranking: Ranking) -> float:
    sizes, rows, moves, strays = _smooth_errors(ranking)
    return float((moves @ rows + strays[1:] @ np.abs(np.diff(sizes))) / ranking.total)


def _of_e90(ranking: Ranking) -> float:
    sizes, rows, moves, strays = _smooth_errors(ranking)
    leeway, value = strays.sum() / ranking.total, ninetieth_percentile(sizes, rows)
    low = ninetieth_percentile((sizes - moves).clip(0), rows, -leeway)
    return float(max(ninetieth_percentile(sizes + moves, rows, leeway) - value, value - low))


_BOUNDS: dict[str, Callable[[Ranking], float]] = {
    "roc_auc": lambda ranking: bin_errors(ranking).roc_auc.sum(),
    "gini": lambda ranking: 2 * bin_errors(ranking).roc_auc.sum(),
    "average_precision": lambda ranking: bin_errors(ranking).average_precision.sum(),
    "ks": lambda ranking: bin_errors(ranking).ks.max(initial=0),
    "calibration_intercept": partial(_of_coefficient, intercept_fit, 0),
    "calibration_slope": partial(_of_coefficient, slope_fit, 1),
    "calibration_joint_intercept": partial(_of_coefficient, slope_fit, 0),
    "observed_expected": lambda one: observed_expected(one) - observed_expected(_highest(one)),
    "ece": _of_ece,
    "ici": _of_ici,
    "e90": _of_e90,
    "brier_miscalibration": _of_isotonic_fit,
    "brier_discrimination": _of_isotonic_fit,
    **dict.fromkeys(("brier", "log_loss", "brier_uncertainty"), lambda _: 0.0),
}


@memoized
def _by_bin(ranking: Ranking) -> Ranking:
    """Segments that were joined may have several entries in one bin."""
    positive, negative = (merged([part]) for part in ranking.classes)
    return Ranking(positive, negative, scale=ranking.scale, grid=ranking.grid)


def error_bound(ranking: Ranking, asked: Measure) -> float:
    """NaN where there is no grid, or no bound is known."""
    name = asked.metric.name
    if not ranking.grid or asked.cut or not applies(asked.metric, ranking):
        return math.nan
    with np.errstate(all="ignore"):
        if name in ("partial_auc", "eer"):
            return float(_by_order(_by_bin(ranking), asked))
        return float(_BOUNDS[name](_by_bin(ranking))) if name in _BOUNDS else math.nan


@memoized
def error_bounds(ranking: Ranking) -> dict[str, float]:
    """For the metrics of a summary."""
    names = summary_names(ranking, at_cut=False) if ranking.grid else []
    found = {name: error_bound(ranking, measure(name)) for name in names}
    return {name: bound for name, bound in found.items() if not math.isnan(bound)}
