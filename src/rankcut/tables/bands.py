"""Confidence bands around the ROC, precision-recall, gain and lift curves, and by threshold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, warn
from rankcut.inference import corrections, information, scales, unmet
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample, usual_edges
from rankcut.metrics.needs import applies
from rankcut.metrics.registry import BOTH, METRICS, Metric
from rankcut.support.results import Array, Table
from rankcut.tables import curves

_FINE_FPR = 0.005  # under it, the usual bins hold too many negatives each
BAND_RESAMPLES = 1000  # for a chart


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
        return bands_at_levels(ranking, curves.thinned_thresholds(ranking, grid), options)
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


def bands_at_levels(
    ranking: Ranking,
    thresholds: Array,
    options: IntervalOptions,
    names: Sequence[str] = _AT_THRESHOLDS,
) -> Table:
    """Rates and profit at fixed thresholds, each with its own ``_low`` and ``_high``."""
    metrics = [METRICS[name] for name in names if applies(METRICS[name], ranking)]

    def read(batch: Ranking) -> Array:
        counts = batch.counts_at(thresholds)
        return np.stack([metric.function(counts) for metric in metrics], axis=-2)

    counts = ranking.counts_at(thresholds)
    table = {
        "threshold": ranking.scale.thresholds(thresholds),
        "share": counts.flagged / counts.total,
    }
    values, draws = resample([ranking], [ranking.edges_at(thresholds)], read, options)
    critical = scales.critical_value(options.tail, information.degrees_of_freedom(ranking, BOTH))
    if reason := information.too_little(ranking, BOTH):
        warn(f"NaN for the intervals at each threshold: {reason}.")
        critical = np.nan
    edges = np.union1d(ranking.edges_at(thresholds), usual_edges(ranking))
    for metric, value, se in zip(metrics, values, scales.spread(draws), strict=True):
        low, high = value - critical * se, value + critical * se
        if metric.cells:
            size = information.denominator(ranking, counts, metric.cells)
            low, high = scales.wilson_from_se(value, se, size, critical)
        if not (metric.cells and information.is_plain(ranking)):
            at_each = partial(_at_each, metric, thresholds)
            reach = unmet.reach(ranking, edges, at_each, unmet.kinds_for(metric, ranking))
            low, high = np.clip(
                scales.with_unmet(value, (low, high), reach, options.tail), *metric.bounds
            )
        table |= {metric.name: value, f"{metric.name}_low": low, f"{metric.name}_high": high}
    return table


def _at_each(metric: Metric, thresholds: Array, batch: Ranking) -> Any:
    return metric.function(batch.counts_at(thresholds))


def _ends(
    ranking: Ranking, kind: str, x: Array, y: Array, options: IntervalOptions, simultaneous: bool
) -> scales.Ends:
    def read(batch: Ranking) -> Array:
        return _CURVES[kind].read(batch.table, x)

    edges = usual_edges(ranking)
    if kind == "roc" and x[x > 0].min(initial=1) < _FINE_FPR:
        edges = np.union1d(edges, curves.top_negatives(ranking))
    draws = resample([ranking], [edges], read, options, money=False).around(y)
    reach = unmet.reach(ranking, edges, read)
    size: Any = information.effective_sizes(ranking)[0]
    critical = scales.critical_value(options.tail, information.degrees_of_freedom(ranking, BOTH))
    if simultaneous:
        widest = _widest_excursion(draws, y, size, options.confidence_level)
        critical *= max(widest / scales.critical_value(options.tail), 1)
    if kind == "precision_recall":
        size = x * ranking.positive.total / y / information.unit_weights(ranking)[1]
        ends = scales.wilson_from_se(y, scales.spread(draws), size, critical)
        return tuple(np.clip(scales.with_unmet(y, ends, reach, options.tail), 0, 1))
    se = scales.spread(draws)
    for_low, for_high = corrections.away_from_the_edges(y, se)
    low = scales.wilson_from_se(for_low, se, size, critical)[0]
    high = scales.wilson_from_se(for_high, se, size, critical)[1]
    low, high = np.clip(scales.with_unmet(y, (low, high), reach, options.tail), 0, 1)
    if simultaneous:
        recall_at, sizes = (
            partial(curves.recall_at_fpr, ranking.table),
            information.effective_sizes(ranking),
        )
        low, high = corrections.simultaneous_ends((low, high), recall_at, x, sizes, critical)
    if kind != "roc":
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
