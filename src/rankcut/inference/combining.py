"""Averages and ratios of several figures, from the interval that each has of its own."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.inference import corrections, pairing, scales, variance
from rankcut.inference.limits import Limits, symmetric
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample
from rankcut.inference.resolving import edges_for, resolve_measure
from rankcut.inference.unmet import ROWS
from rankcut.metrics.measure import Measure, measure
from rankcut.metrics.registry import POSITIVE, UNBOUNDED, Metric
from rankcut.support.results import Array

OVER_SEGMENTS = "t-over-segments"
_ENOUGH = 1000  # effective segments, for the normal quantile

# A ranking, and the measure as it holds there.
Judged = tuple[Ranking, Measure]


def inflation(
    judged: Sequence[Judged],
    factors: Sequence[float],
    options: IntervalOptions,
    *,
    same_rows: bool = False,
) -> float:
    """How many times as large shared rows or clusters make a weighted sum's standard error."""
    rankings = [measure.subject(ranking) for ranking, measure in judged]
    resolved = [resolve_measure(*one) for one in judged]
    fixed, is_analytic = [one.fixed for one in resolved], variance.is_analytic(resolved[0].rule)
    if same_rows:
        pair = pairing.for_formulas if is_analytic else pairing.for_resampling
        rankings = pair(rankings, pairing.levels_of(rankings, fixed))
    if is_analytic:
        joint, apart = variance.errors_of_a_sum(zip(rankings, fixed, factors, strict=True))
    else:
        draws = resample(
            rankings,
            list(map(edges_for, rankings, resolved, strict=True)),
            lambda *batches: np.stack(
                [one.rule.of(batch) for one, batch in zip(resolved, batches, strict=True)], axis=-1
            ),
            options,
            paired=True,
            money=resolved[0].rule.cut is not None,
        ).draws
        terms = np.where(np.isfinite(draws), draws, [one.value for one in resolved]) * factors
        joint, apart = float(terms.sum(axis=1).std()), math.hypot(*terms.std(axis=0))
    return joint / apart if 0 < apart < math.inf else 1.0


def inflation_by_formula(judged: Iterable[Judged], factors: Iterable[float]) -> float:
    """The `inflation`, for too many rankings to resample at once.

    A cut is held where it fell, and a metric with no formula borrows the factor of one like it.
    """

    def with_formula(ranking: Ranking, asked: Measure) -> Measure:
        fixed = resolve_measure(ranking, asked).fixed
        if variance.is_analytic(fixed):
            return fixed
        return measure("roc_auc" if asked.metric.needs_only_order else "brier")

    weighted = ((r, with_formula(r, m), k) for (r, m), k in zip(judged, factors, strict=True))
    joint, apart = variance.errors_of_a_sum(weighted)
    return joint / apart if 0 < apart < math.inf else 1.0


def average(
    singles: Sequence[Limits], weights: Array, asked: Measure, factor: float, size: float
) -> Limits:
    """Zou, Huang and Zhang's interval for a weighted mean, and never less than the normal one.

    A member with no interval of its own might be anywhere within the metric's bounds. The weights
    are shares of ``size`` rows, and so a little uncertain too.
    """
    values, metric = np.array([one.value for one in singles]), asked.metric
    is_biased = metric.is_biased_by_folds or bool(asked.cut and asked.cut.reads_labels)
    value = float(weights @ values)
    errors = np.array([abs(o.value - value) if o.reason else _unbiased(o, metric) for o in singles])
    if not math.isfinite(value):
        return Limits(value, "mover", reason="a value is infinite")
    of_weights = math.sqrt(float(weights @ np.square(values - value)) / size)
    se = math.hypot(factor * math.hypot(*weights * errors), of_weights)

    def method(tail: float) -> scales.Ends:
        ends = np.array([metric.bounds if one.reason else one.ends(tail) for one in singles])
        down, up = weights * (values - ends[:, 0]), weights * (ends[:, 1] - values)
        normal = scales.critical_value(tail) * se
        # Averaging shrinks noise, but not a bias that every small segment shares.
        lopsided = (down - up) / 2 if is_biased else 0.0
        bias = float(np.maximum(lopsided, weights * [one.bias for one in singles]).sum())
        low = max(factor * math.hypot(*down), normal + bias)
        return value - low, value + max(factor * math.hypot(*up), normal)

    return Limits(value, "mover", method, se, metric.bounds)


def over_segments(
    values: Array, shares: Array, noise: Array, bounds: tuple[float, float]
) -> Limits:
    """Student's interval for a weighted mean of independent segments, from their spread.

    A heavy one draws the mean toward itself, so its residual is the jackknife's, and no less than
    its own standard error, which is ``noise``. Three segments that were not met may lie at a bound.
    """
    value = float(np.einsum("i,i->", shares, values))
    if not math.isfinite(value) or len(values) < 2:
        why = "a value is infinite" if values[1:].size else "it is defined in only one segment"
        return Limits(value, OVER_SEGMENTS, reason=why)
    terms = shares * (values - value) / np.maximum(1 - shares, 1e-12)
    se = math.sqrt(np.square(np.fmax(np.abs(terms), shares * noise)).sum())
    size = 1 / float(np.square(shares).sum())
    df = math.inf if size > _ENOUGH else corrections.degrees_of_freedom(size, len(values))
    found = symmetric(value, OVER_SEGMENTS, se, df, bounds)
    ends = [
        b if math.isfinite(b) else v
        for b, v in zip(bounds, (values.min(), values.max()), strict=True)
    ]
    unmet = ROWS / (len(values) + ROWS)
    found = found.allowing_for_skew(variance.skewness(terms), df)
    return found.allowing_for_unmet(*(unmet * abs(end - value) for end in ends))


def _unbiased(one: Limits, metric: Metric) -> float:
    """A rate's usual variance is too small by one row's share, which many tiny segments add up."""
    size = one.value * (1 - one.value) / one.se**2 if metric.cells and one.se else 0
    return one.se * math.sqrt(size / (size - 1)) if size > 1.5 else one.se


def ratio(first: Limits, second: Limits, factor: float = 1.0) -> Limits:
    """Donner and Zou's interval. ``factor`` is the `inflation` of the ratio's logarithm."""
    above, below = first.value, second.value
    value = above / below if below else math.inf if above > 0 else math.nan
    if reason := first.reason or second.reason:
        return Limits(value, "mover-r", reason=reason)
    if min(above, below) < 0 or not 0 < max(above, below) < math.inf:
        why = "both values are 0" if above == below == 0 else "a value is negative or infinite"
        return Limits(math.nan, "mover-r", reason=why)
    if factor != 1:
        first, second = (one.stretched(factor, one.name) for one in (first, second))

    def method(tail: float) -> scales.Ends:
        (low, high), (other_low, other_high) = first.ends(tail), second.ends(tail)
        if other_low < 0:
            return UNBOUNDED
        inverse = _lowest_ratio(below, other_low, above, high)
        least = -math.inf if low < 0 else _lowest_ratio(above, low, below, other_high)
        return least, 1 / inverse if inverse else math.inf

    se = math.hypot(first.se, value * second.se) / below if below else math.nan
    return Limits(value, "mover-r", method, se, POSITIVE if first.bounds[0] >= 0 else UNBOUNDED)


def _lowest_ratio(above: float, low: float, below: float, high: float) -> float:
    """The ``r`` at which the interval of ``above - r * below`` just reaches 0."""
    if not low or math.isinf(high):
        return 0.0
    near, far = low * (2 * above - low), high * (2 * below - high)
    root = math.sqrt(max((above * below) ** 2 - near * far, 0))
    return near / (above * below + root) if root or below else math.inf


def as_wide_as_the_difference(found: Limits, gap: Limits, below: float) -> Limits:
    """Two models may differ in very few rows, which the interval of their difference allows for."""
    if found.reason or gap.reason or not below:
        return found
    return found.widened("floor", lambda tail, *_: tuple(1 + end / below for end in gap.ends(tail)))
