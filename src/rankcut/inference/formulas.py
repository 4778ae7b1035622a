"""Intervals that need no resampling."""

import math
from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.inference import corrections, information, scales, variance
from rankcut.inference.limits import Limits, for_each, symmetric
from rankcut.inference.resample import pooled_at, usual_edges
from rankcut.inference.resolving import Resolved, edges_for
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.registry import METRICS


def by_formula(ranking: Ranking, measure: Measure, value: Any, name: str) -> list[Limits]:
    """One, or one for each segment of a batch."""
    metric, centre, skewness = measure.metric, value, 0.0
    if metric.name == "ks_gap":
        return _without_sign(ranking, measure, value, name)
    if measure.cut is not None:
        centre, se = at_threshold(ranking, measure, smooth=name == "delta")
    elif metric.plain_se and information.is_plain(ranking):
        se = metric.plain_se(ranking) * math.sqrt(ranking.total / ranking.n_rows)
    else:
        edges = edges_for(ranking, Resolved(measure, measure, value, None))
        se, skewness, _ = variance.spread_of(ranking, measure, edges)
    if name == "delong":
        return for_each(lambda v, se: symmetric(v, name, se, math.inf, metric.bounds), value, se)
    if name == "wilson":
        return _of_a_rate(ranking, measure, value, se)
    is_biased = metric.name == "average_precision"

    def one(value: float, centre: float, se: float, skew: float, df: float, bias: float) -> Limits:
        def method(tail: float, more: float = 0.0) -> scales.Ends:
            half_width = scales.critical_value(tail, df) * se + more
            return scales.within_bounds(centre, half_width, metric.bounds)

        named = information.named_with_t(name, ranking, df)
        found = Limits(value, named, method, se, metric.bounds, bias=bias)
        if is_biased:
            found = found.widened("bias", lambda tail, _, high: (method(tail, bias)[0], high))
        return found.allowing_for_skew(skew, df)

    df = information.degrees_of_freedom(ranking, metric.needs)
    bias = corrections.average_precision_bias(ranking) if is_biased else 0.0
    return for_each(one, value, centre, se, skewness, df, bias)


def _without_sign(ranking: Ranking, measure: Measure, value: Any, name: str) -> list[Limits]:
    """The KS gap is Youden's J without its sign, and so bends at 0."""

    def one(value: float, signed: Limits) -> Limits:
        def method(tail: float) -> scales.Ends:
            low, high = signed.ends(tail)
            return max(low, -high), max(high, -low)

        return Limits(value, signed.name, method, signed.se, measure.metric.bounds)

    youden = measure._replace(metric=METRICS["youden"])
    return for_each(one, value, by_formula(ranking, youden, youden.of(ranking), name))


def _of_a_rate(ranking: Ranking, measure: Measure, value: Any, se: Any) -> list[Limits]:
    """A rate's variance rests on the units in its denominator, which may be few or uneven."""
    assert measure.metric.cells is not None
    size, df = scales.implied_size(value, se, denominator(ranking, measure)), math.inf
    if not information.is_plain(ranking):
        hits, misses = measure.metric.cells
        units = information.effective_size_of(ranking, measure.level(ranking), hits + misses)
        units = np.maximum(units, 3)
        size, df = corrections.rate_size(size, units), units - 1

    def one(value: float, se: float, size: float, df: float, is_modified: bool) -> Limits:
        return Limits(
            value,
            information.named_with_t("modified-wilson" if is_modified else "wilson", ranking, df),
            lambda tail: scales.modified_wilson(value, size, scales.critical_value(tail, df)),
            se,
            measure.metric.bounds,
        )

    is_modified = scales.has_few(value, size) | scales.has_few(1 - value, size)
    return for_each(one, value, se, size, df, is_modified)


def at_threshold(ranking: Ranking, measure: Measure, *, smooth: bool) -> tuple[Any, Any]:
    """Centre and standard error by the delta method; ``smooth`` fills an empty cell first."""
    threshold = measure.level(ranking)
    cells = variance.cells_of(ranking.counts_at(threshold))
    # Haldane's correction: half a row in every cell.
    is_filled = smooth & (cells.min(axis=-1, keepdims=True) <= 0)
    added = np.transpose(information.unit_weights(ranking) * 2) * is_filled / 2
    slopes = variance.gradient(measure, cells + added)
    if ranking.design.has_independent_rows:
        ranking = pooled_at(ranking, ranking.edges_at(threshold))
    influence = variance.influence_at(ranking, threshold, slopes)
    spread = variance.variance(ranking, influence, unbiased=False)
    centre = measure.of_counts(variance.counts_of(cells + added))[..., 0]
    return centre, np.sqrt(spread + 2 * np.square(added * slopes).sum(axis=-1))


def error_of_a_gap(ranking: Ranking) -> float:
    """The standard error of recall minus FPR where it is largest: with half the rows flagged."""
    scores = usual_edges(ranking)
    middle = scores[np.abs(ranking.counts_at(scores).flagged - ranking.total / 2).argmin()]
    gap = Measure(METRICS["youden"], {}, Cut(ranking.scale.threshold(middle.item())))
    return float(at_threshold(ranking, gap, smooth=True)[1])


def denominator(ranking: Ranking, measure: Measure) -> Any:
    assert measure.metric.cells is not None
    counts = ranking.counts_at(measure.level(ranking))
    return information.denominator(ranking, counts, measure.metric.cells)[..., 0]
