"""Intervals from resamples."""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from rankcut.core.bins import are_ties
from rankcut.core.ranking import Ranking
from rankcut.inference import corrections, formulas, information, scales
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import Resampled, resample
from rankcut.inference.resolving import Resolved, edges_to_redraw
from rankcut.metrics.measure import Measure
from rankcut.support.results import Array

# One is a straight line of another, so a cut that is best for one is best for each.
_YOUDEN_FAMILY = {"youden", "balanced_accuracy", "ks_gap"}
# Noise can only inflate these. Each has a function in `corrections` that says by how much.
_EXCESS = {"ks": "ks_excess", "ece": "ece_excess"}
_COMPLEMENTS = {"fpr": "specificity", "fnr": "recall", "false_omission_rate": "npv"}
_ROUNDING = 1e-9

# From a critical value and the percentiles that go with it, to an interval's ends.
_Rule = Callable[[float, float, float], scales.Ends]


def resample_all(
    ranking: Ranking, group: Mapping[str, Resolved], options: IntervalOptions
) -> dict[str, Resampled]:
    """Each measure's draws, with their excess (or NaN) beside them on the last axis."""

    def both(batch: Ranking, measure: Measure) -> Any:
        values, excess = measure.of(batch), _EXCESS.get(measure.metric.name)
        beside = (
            getattr(corrections, excess)(batch, batch.origin)
            if excess and batch.origin
            else values * np.nan
        )
        return np.stack([values, beside], axis=-1, dtype=float)

    any_one = next(iter(group.values()))
    centre, draws = resample(
        [ranking],
        [edges_to_redraw(ranking, any_one)],
        lambda batch: np.stack([both(batch, one.rule) for one in group.values()], axis=-2),
        options,
        money=any_one.rule.cut is not None,
        shares_only=any_one.rule.metric.name == "ks",
    )
    return {name: Resampled(centre[..., i, :], draws[..., i, :]) for i, name in enumerate(group)}


def from_resamples(ranking: Ranking, resolved: Resolved, name: str, both: Resampled) -> Limits:
    measure, value = resolved.fixed, resolved.value
    metric = measure.metric
    draws = Resampled(both.centre[0], both.draws[:, 0]).around(value)
    se, percentiles = float(scales.spread(draws)), scales.percentiles(draws)
    found = Limits(value, name, percentiles, se, metric.bounds)
    if name != "bootstrap":
        bias = percentiles(0.5)[0] - value
        if name == "bootstrap-wilson":
            if _is_pinned(resolved.rule):
                se = max(se, formulas.at_threshold(ranking, measure, smooth=False)[1])
            rule = _for_a_rate(ranking, resolved, se)
        elif metric.name in _EXCESS:
            rule = _for_a_distance(ranking, resolved, se, bias, both.draws[:, 1])
        else:
            rule = _against_bias(resolved, bias)
        df = information.degrees_of_freedom(ranking, metric.needs)

        def method(tail: float) -> scales.Ends:
            critical = scales.critical_value(tail, df)
            return rule(critical, *percentiles(scales.tail_beyond(critical)))

        found = Limits(
            value, information.named_with_t(name, ranking, df), method, se, metric.bounds
        )
    is_ratio = metric.bounds[1] == math.inf and "payoff" not in metric.needs
    if measure.cut and is_ratio and value in metric.bounds:
        # No resample fills an empty cell, so its far end comes from the formula that does.
        (filled,) = formulas.by_formula(ranking, measure, value, "delta")
        return found.widened("delta", lambda tail, *_: filled.ends(tail))
    return found


def _for_a_rate(ranking: Ranking, resolved: Resolved, se: float) -> _Rule:
    """Wilson's interval, and the percentiles where the cut can jump further than that reaches."""
    value, threshold = resolved.value, resolved.fixed.level(ranking)
    size = scales.implied_size(value, se, formulas.denominator(ranking, resolved.fixed))
    beside = np.array([score for score in ranking.neighbours(threshold) if score is not None])
    jumps = value in (0, 1) or are_ties(ranking, beside).any()

    def rule(critical: float, low: float, high: float) -> scales.Ends:
        least, most = scales.modified_wilson(value, size, critical)
        return (
            min(least, low) if jumps or low < _ROUNDING else least,
            max(most, high) if jumps or high > 1 - _ROUNDING else most,
        )

    return rule


def _for_a_distance(
    ranking: Ranking, resolved: Resolved, se: float, bias: float, excess: Array
) -> _Rule:
    """The low end allows for the most that noise can add, and the high end for its plain error."""
    value, is_ks = resolved.value, resolved.rule.metric.name == "ks"
    added, error_of_a_gap = (
        scales.percentiles(excess),
        cache(partial(formulas.error_of_a_gap, ranking)),
    )

    def rule(critical: float, *_: float) -> scales.Ends:
        most = max(added(scales.tail_beyond(critical))[1], critical * se)
        low, high = (
            corrections.lowered_on_arcsine(value, most),
            value + critical * se - bias * is_ks,
        )
        if is_ks and low <= 0:
            high = max(high, corrections.ks_ceiling(value, critical, error_of_a_gap))
        return low, high

    return rule


def _against_bias(resolved: Resolved, bias: float) -> _Rule:
    is_maximum = _is_maximum(resolved.rule)
    shift = corrections.percentile_shift(bias, is_maximum=is_maximum) if math.isfinite(bias) else 0
    return lambda _, low, high: (min(low, low - shift), max(high, high - shift))


def _is_maximum(measure: Measure) -> bool:
    """Whether the cut is chosen to make this very metric as large as it can be."""
    if measure.cut is None:
        return False
    names = {measure.cut.aim.name, measure.metric.name}
    return len(names) == 1 or names <= _YOUDEN_FAMILY


def _is_pinned(measure: Measure) -> bool:
    """A rate that the cut limits barely moves in resamples, yet will on new data."""
    assert measure.cut is not None
    name, cut = measure.metric.name, measure.cut
    if name in ("share", "approval_rate"):
        return cut.top is not None or cut.top_n is not None
    return _COMPLEMENTS.get(name, name) in cut.floors
