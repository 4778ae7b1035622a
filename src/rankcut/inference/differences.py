"""The difference in a metric between two rankings, by how the two are related."""

import math
from collections.abc import Sequence

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.inference import corrections, information, mcnemar, pairing, scales, variance
from rankcut.inference.intervals import choose_method, limits, reach_of
from rankcut.inference.limits import Limits, of_difference, symmetric
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample
from rankcut.inference.resolving import Resolved, edges_for, resolve_measure
from rankcut.metrics.measure import Measure
from rankcut.support.results import Array

_INFINITE = "a value is infinite"
_PAIRED_NAMES = {"delong-logit": "delong", "wilson": "delta"}


def difference(
    both: Sequence[Ranking], measures: Sequence[Measure], options: IntervalOptions, *, paired: bool
) -> Limits:
    """First minus second: on the same rows if ``paired``, else on different rows.

    The two measures differ at most in their thresholds.
    """
    (first, second), measure = both, measures[0]
    # Taking two models as independent errs wide. Unlabelled rows are never paired.
    is_unpaired = not (paired and first.design.can_pair) or measure.subject(first) is first.scored
    if is_unpaired and first.design.has_independent_rows:
        singles = limits(first, measure, options), limits(second, measures[1], options)
        return independent_difference(*singles, sizes=(first.n_rows, second.n_rows))
    rankings = measure.subject(first), measure.subject(second)
    pair = list(map(resolve_measure, both, measures, strict=True))
    method, value = choose_method(pair[0].rule, options.method), pair[0].value - pair[1].value
    name, bounds = _PAIRED_NAMES.get(method, method), of_difference(measure.metric.bounds)
    if (reason := pair[0].reason or pair[1].reason) or not math.isfinite(value):
        return Limits(value, name, reason=reason or _INFINITE)
    fixed = [one.fixed for one in pair]
    levels = pairing.levels_of(rankings, fixed)
    if paired and method == "wilson" and mcnemar.applies(first, measure):
        return mcnemar.paired_rates(pairing.for_formulas(rankings, levels), fixed, value)
    if method.startswith("bootstrap"):
        shared = pairing.for_resampling(rankings, levels) if paired else rankings
        draws = _resampled(shared, pair, options, paired)
        with np.errstate(invalid="ignore"):
            gaps = draws[:, 0] - draws[:, 1]
        spread = variance.Spread(
            float(scales.spread(gaps)), apart=math.hypot(*scales.spread(draws))
        )
        if method == "bootstrap" and spread.se > 1e-12:
            return Limits(value, method, scales.percentiles(gaps), spread.se, bounds)
        name = "bootstrap-normal"
    else:
        shared = pairing.for_formulas(rankings, levels) if paired else rankings
        spread = variance.spread_of_difference(shared, fixed)
    if method == "delong":
        return symmetric(value, name, spread.se, math.inf, bounds)
    df = min(
        information.degrees_of_freedom(one, measure.metric.needs, paired=True) for one in rankings
    )
    seen = symmetric(value, information.named_with_t(name, first, df), spread.se, df, bounds)
    # Rows that count against one model, or for the other. At a cut, one row can do both.
    (down, up), (other_down, other_up) = map(_reach_in_a_pair, rankings, pair, strict=True)
    if measure.cut is None:
        share = corrections.share_of_unmet(spread.se, spread.apart)
        reach = share * max(down, other_up), share * max(up, other_down)
    else:
        reach = down + other_up, up + other_down
    return seen.allowing_for_skew(spread.skewness, df).allowing_for_unmet(*reach)


def _resampled(
    rankings: Sequence[Ranking], pair: Sequence[Resolved], options: IntervalOptions, paired: bool
) -> Array:
    """The draws of both, side by side. They are the same whichever of the two is named first."""
    keys = [
        (one.value, r.n_rows, float(r.score_range[1]))
        for r, one in zip(rankings, pair, strict=True)
    ]
    step = -1 if keys[0] > keys[1] else 1
    rankings, pair = rankings[::step], pair[::step]
    return resample(
        rankings,
        list(map(edges_for, rankings, pair, strict=True)),
        lambda one, other: np.stack([pair[0].rule.of(one), pair[1].rule.of(other)], axis=-1),
        options,
        paired=paired,
        money=pair[0].rule.cut is not None,
    ).around([one.value for one in pair])[:, ::step]


def _reach_in_a_pair(ranking: Ranking, resolved: Resolved) -> tuple[float, float]:
    down, up = reach_of(ranking, resolved, paired=True)
    if resolved.rule.metric.name == "average_precision":  # two models need not share a bias
        down += corrections.average_precision_bias(ranking)
    return down, up


def independent_difference(first: Limits, second: Limits, sizes: tuple[int, int]) -> Limits:
    """First minus second, from separate samples of these sizes."""
    value, se = first.value - second.value, math.hypot(first.se, second.se)
    bounds = of_difference(first.bounds)
    if (reason := first.reason or second.reason) or not math.isfinite(value):
        return Limits(value, "mover", reason=reason or _INFINITE)
    if first.name == "delong":
        welch = first.se**4 / (sizes[0] - 1) + second.se**4 / (sizes[1] - 1)
        return symmetric(value, "delong", se, se**4 / welch if welch else math.inf)

    def method(tail: float) -> scales.Ends:
        """Zou and Donner's method keeps each interval's asymmetry, and so its care near a bound."""
        (low, high), (other_low, other_high) = first.ends(tail), second.ends(tail)
        down = math.hypot(first.value - low, other_high - second.value)
        return value - down, value + math.hypot(high - first.value, second.value - other_low)

    return Limits(value, "mover", method, se, bounds)


def holm(p_values: Sequence[float | None]) -> list[float]:
    """Holm's adjustment for many comparisons. NaN stays NaN, and is not counted."""
    values = np.array(p_values, float)
    order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return values.tolist()  # type: ignore[no-any-return]
