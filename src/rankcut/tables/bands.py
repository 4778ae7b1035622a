"""Confidence bands around the ROC, precision-recall, gain and lift curves, and by threshold."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, warn
from rankcut.inference import information, scales
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import RESOLUTION, edges_at, resample
from rankcut.metrics.needs import applies
from rankcut.metrics.registry import BOTH, METRICS
from rankcut.support.results import Array, Table
from rankcut.tables import curves

_FEW_NEGATIVES = 8
# A box is a backstop and reaches further along its diagonal, so its sides get only this share of
# the critical value. Set by simulation.
_POINTWISE_BOX, _SIMULTANEOUS_BOX = 1 / 1.75, 1 / 3


class _Axes(NamedTuple):
    x: str
    y: str
    read: Callable[[Counts, Array], Array]


_CURVES = {
    "roc": _Axes("fpr", "recall", curves.recall_at_fpr),
    "precision_recall": _Axes("recall", "precision", curves.precision_at_recall),
    "gain": _Axes("share", "gain", curves.gain_at_share),
    "lift": _Axes("share", "lift", curves.gain_at_share),
}
_KINDS = (*_CURVES, "thresholds")
_AT_THRESHOLDS = ("precision", "recall", "fpr", "profit")


def band_table(
    ranking: Ranking, kind: str, grid: Any, options: IntervalOptions, *, simultaneous: bool = False
) -> Table:
    """The curve on a grid with ``low`` and ``high``; NaN with a warning on too little data."""
    if kind not in _KINDS:
        raise InputError(f"There is no band for {kind!r}. Use one of: {', '.join(_KINDS)}.")
    if simultaneous and kind != "roc":
        raise InputError(f"Only the ROC band can be simultaneous; the {kind} band is pointwise.")
    if kind == "thresholds":
        return _at_thresholds(ranking, curves.thinned_thresholds(ranking, grid), options)
    curve, ranking = _CURVES[kind], ranking.finest
    x = curves.shares_grid(grid, "grid", from_zero=kind in ("roc", "gain"))
    with np.errstate(all="ignore"):
        y = curve.read(ranking.table, x)
    if reason := information.too_little(ranking, BOTH):
        warn(f"NaN for the interval of {kind}: {reason}.")
        low = high = np.full(len(x), np.nan)
    else:
        low, high = _ends(ranking, kind, x, y, options, simultaneous)
    divisor = x if kind == "lift" else 1
    return {curve.x: x, curve.y: y / divisor, "low": low / divisor, "high": high / divisor}


def _at_thresholds(ranking: Ranking, thresholds: Array, options: IntervalOptions) -> Table:
    """Rates and profit at fixed thresholds, each with its own ``_low`` and ``_high``."""
    metrics = [METRICS[name] for name in _AT_THRESHOLDS if applies(METRICS[name], ranking)]

    def read(batch: Ranking) -> Array:
        counts = batch.counts_at(thresholds)
        return np.stack([metric.function(counts) for metric in metrics], axis=-2)

    counts = ranking.counts_at(thresholds)
    table = {"threshold": thresholds, "share": counts.flagged / counts.total}
    values, draws = resample([ranking], [edges_at(ranking, thresholds)], read, options)
    critical = scales.critical_value(options.tail, information.degrees_of_freedom(ranking, BOTH))
    if reason := information.too_little(ranking, BOTH):
        warn(f"NaN for the intervals at each threshold: {reason}.")
        critical = np.nan
    for metric, value, se in zip(metrics, values, scales.spread(draws), strict=True):
        low, high = value - critical * se, value + critical * se
        if metric.cells:
            size = information.denominator(ranking, counts, metric.cells)
            low, high = scales.wilson_from_se(value, se, size, critical)
        table |= {metric.name: value, f"{metric.name}_low": low, f"{metric.name}_high": high}
    return table


def _ends(
    ranking: Ranking, kind: str, x: Array, y: Array, options: IntervalOptions, simultaneous: bool
) -> scales.Ends:
    read = _CURVES[kind].read
    edges = [ranking.quantile_scores(RESOLUTION)]
    draws = resample(
        [ranking], edges, lambda batch: read(batch.table, x), options, money=False
    ).around(y)
    size: Any = information.effective_sizes(ranking)[0]
    critical = scales.critical_value(options.tail, information.degrees_of_freedom(ranking, BOTH))
    if simultaneous:
        widest = _widest_excursion(draws, y, size, options.confidence_level)
        critical *= max(widest / scales.critical_value(options.tail), 1)
    if kind == "precision_recall":
        size = x * ranking.positive.total / y / information.unit_weights(ranking)[1]
        return scales.wilson_from_se(y, scales.spread(draws), size, critical)
    # A rate closer to an edge than its own noise would imply next to no rows, and a huge band.
    se = scales.spread(draws)
    low = scales.wilson_from_se(np.minimum(y, 1 - se), se, size, critical)[0]
    high = scales.wilson_from_se(np.maximum(y, se), se, size, critical)[1]
    if kind == "roc":
        box = _SIMULTANEOUS_BOX if simultaneous else _POINTWISE_BOX
        floor, ceiling = _corners(ranking, x, box * critical)
        boxed = simultaneous | (x * information.effective_sizes(ranking)[1] < _FEW_NEGATIVES)
        low = np.where(boxed, np.minimum(low, floor), low)
        if simultaneous:
            # Half a row of continuity: this far out, Wilson is too bold about small counts.
            low, high = (
                (low - 0.5 / size).clip(0),
                (np.maximum(high, ceiling) + 0.5 / size).clip(max=1),
            )
    else:
        low[x == 0] = high[x == 0] = 0
        if ranking.design.fixed_prevalence:
            high = np.maximum(np.minimum(high, x / ranking.prevalence), y)
    low[x == 1] = 1
    # The true curve never falls, so a bound at one point holds on one side of it as well.
    return np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)


def _widest_excursion(draws: Array, y: Array, size: float, level: float) -> float:
    """How many standard errors from the curve hold whole resampled curves at this level."""
    angles = np.arcsin(np.sqrt(draws.clip(0, 1), dtype=np.float32))
    angles -= np.arcsin(np.sqrt(y.clip(0, 1)))
    angles /= np.fmax(scales.spread(angles), 0.5 / np.sqrt(size))
    return float(scales.quantiles(np.abs(angles).max(axis=1), [level])[0])


def _corners(ranking: Ranking, fpr: Array, each_way: float) -> scales.Ends:
    """The band swept by a box of Wilson intervals around each point of the ROC curve.

    It needs no slope, which resamples get wrong where a few negatives set the threshold: none
    holds a negative above the highest one seen, though new data will.
    """
    positives, negatives = information.effective_sizes(ranking)
    half_width = each_way * np.sqrt(fpr * (1 - fpr) / negatives)
    left, right = (
        curves.recall_at_fpr(ranking.table, (fpr + r).clip(0)) for r in (-half_width, half_width)
    )
    low = scales.wilson(np.where(fpr > half_width, left, 0).clip(0, 1), positives, each_way)[0]
    return low, scales.wilson(right.clip(0, 1), positives, each_way)[1]
