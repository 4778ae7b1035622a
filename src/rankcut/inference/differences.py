"""The difference in a metric between two rankings, by how the two are related."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.inference import information, scales, variance
from rankcut.inference.intervals import (
    Resolved,
    choose_method,
    edges_for,
    interval,
    resolve_measure,
)
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample
from rankcut.metrics.measure import Measure
from rankcut.support.results import Array, Estimate


def difference(
    first: Ranking, second: Ranking, measure: Measure, options: IntervalOptions, *, paired: bool
) -> Estimate:
    """First minus second: on the same rows if ``paired``, else on different rows."""
    if paired:
        first.design.positions()
    if not paired and first.design.has_independent_rows:
        singles = interval(first, measure, options), interval(second, measure, options)
        return independent_difference(*singles, sizes=(first.n_rows, second.n_rows))
    first, second = measure.subject(first), measure.subject(second)
    pair = resolve_measure(first, measure), resolve_measure(second, measure)
    method = choose_method(pair[0].rule, options.method)
    estimate = Estimate(
        pair[0].value - pair[1].value,
        method={"delong-logit": "delong", "wilson": "delta"}.get(method, method),
        confidence_level=options.confidence_level,
        p_value=math.nan,
        reason=pair[0].reason or pair[1].reason,
    )
    if estimate.reason or not math.isfinite(estimate.value):
        return replace(estimate, reason=estimate.reason or "a value is infinite")
    df = min(information.degrees_of_freedom(r, measure.metric.needs) for r in (first, second))
    if method.startswith("bootstrap"):
        draws = _resampled(first, second, pair, options, paired).around(estimate.value)
        if method == "bootstrap":
            return _by_percentiles(estimate, draws, options)
        se, estimate = float(scales.spread(draws)), replace(estimate, method="bootstrap-normal")
    else:
        se = math.sqrt(variance.variance_of_difference((first, second), [o.fixed for o in pair]))
    if not se > 1e-12 and method != "delong" and pair[0].value in measure.metric.bounds:
        # Two perfect models agree on every row seen, which does not make them equal.
        singles = interval(first, measure, options), interval(second, measure, options)
        return independent_difference(*singles, sizes=(first.n_rows, second.n_rows))
    width = measure.metric.bounds[1] - measure.metric.bounds[0]
    return by_standard_error(estimate, se, math.inf if method == "delong" else df, (-width, width))


def by_standard_error(
    estimate: Estimate, se: float, df: float, bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Estimate:
    """A symmetric interval, and the p-value that agrees with it."""
    if math.isnan(se):
        return replace(estimate, reason="it is undefined in the resamples")
    value = estimate.value
    half_width = scales.critical_value((1 - estimate.confidence_level) / 2, df) * se
    low, high = max(value - half_width, bounds[0]), min(value + half_width, bounds[1])
    return replace(estimate, low=low, high=high, se=se, p_value=_p_value(value, se, df))


def _p_value(value: float, se: float, df: float = math.inf) -> float:
    if abs(value) < 1e-12:
        return 1.0
    return scales.two_sided_p(value / se if se else math.inf, df)


def _resampled(
    first: Ranking,
    second: Ranking,
    pair: Sequence[Resolved],
    options: IntervalOptions,
    paired: bool,
) -> Any:
    edges = [edges_for(first, pair[0]), edges_for(second, pair[1])]
    return resample(
        [first, second],
        edges,
        lambda one, other: pair[0].rule.of(one) - pair[1].rule.of(other),
        options,
        paired=paired,
        money=pair[0].rule.cut is not None,
    )


def _by_percentiles(estimate: Estimate, draws: Array, options: IntervalOptions) -> Estimate:
    low, high = scales.quantiles(draws, [options.tail, 1 - options.tail]).tolist()
    beyond = min(np.count_nonzero(draws <= 1e-12), np.count_nonzero(draws >= -1e-12))
    p_value = min(2 * (beyond + 1) / (np.count_nonzero(~np.isnan(draws)) + 1), 1.0)
    se = float(scales.spread(draws))
    return replace(estimate, low=low, high=high, se=se, p_value=float(p_value))


def independent_difference(first: Estimate, second: Estimate, sizes: tuple[int, int]) -> Estimate:
    """First minus second, from separate samples of these sizes."""
    value, se = first.value - second.value, math.hypot(first.se, second.se)
    reason = (
        first.reason or second.reason or (None if math.isfinite(value) else "a value is infinite")
    )
    estimate = Estimate(
        value, math.nan, math.nan, se, first.method, first.confidence_level, math.nan, reason
    )
    if reason:
        return estimate
    if first.method == "delong":
        welch = first.se**4 / (sizes[0] - 1) + second.se**4 / (sizes[1] - 1)
        return by_standard_error(estimate, se, se**4 / welch if welch else math.inf)
    # Zou and Donner's method keeps each interval's asymmetry, and so its care near a bound.
    down = math.hypot(first.value - first.low, second.high - second.value)
    up = math.hypot(first.high - first.value, second.value - second.low)
    facing_zero = (down if value > 0 else up) / scales.critical_value(
        (1 - first.confidence_level) / 2
    )
    return replace(
        estimate, low=value - down, high=value + up, p_value=_p_value(value, facing_zero)
    )


def across_folds(
    values: Array, overlap: float, confidence_level: float, bounds: tuple[float, float]
) -> Estimate:
    """The mean over folds, with Nadeau and Bengio's allowance for shared training rows.

    ``overlap`` is the size of a test set over the size of a training set.
    """
    with np.errstate(invalid="ignore"):
        estimate = Estimate(
            float(values.mean()),
            method="corrected-t",
            confidence_level=confidence_level,
            p_value=math.nan,
        )
    if not np.isfinite(values).all():
        return replace(estimate, reason="it is undefined or infinite in some fold")
    if len(values) < 2:
        return replace(estimate, reason="there is only one fold")
    se = math.sqrt((1 / len(values) + overlap) * values.var(ddof=1))
    return by_standard_error(estimate, se, len(values) - 1, bounds)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment for many comparisons. NaN stays NaN, and is not counted."""
    values = np.array(p_values, float)
    order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return values.tolist()  # type: ignore[no-any-return]
