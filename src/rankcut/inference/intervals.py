"""The interval of one metric on one ranking: which method, and the resampled ones."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.bins import next_above
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError
from rankcut.inference import formulas, information, scales, variance
from rankcut.inference.assurance import resolve
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import RESOLUTION, Resampled, edges_around, edges_at, resample
from rankcut.metrics.calibration import ece_edges
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.needs import require
from rankcut.support.results import Array, Estimate

_DELONG_METRICS = ("roc_auc", "gini")
# One is a straight line of another, so a cut that is best for one is best for each.
_YOUDEN_FAMILY = {"youden", "balanced_accuracy", "ks_gap"}
_ROUNDING = 1e-9


class Resolved(NamedTuple):
    """A measure whose cut has been chosen on the sample."""

    rule: Measure  # chooses the cut again in each resample
    fixed: Measure  # stays at the threshold that was chosen
    value: float
    reason: str | None  # why there can be no interval


def resolve_measure(ranking: Ranking, measure: Measure) -> Resolved:
    require(measure.metric, ranking)
    rule = fixed = measure
    if measure.cut is not None:
        threshold, cut = resolve(ranking, measure.cut)
        rule, fixed = measure._replace(cut=cut), measure._replace(cut=Cut(threshold))
    value, reason = fixed.value(ranking)
    return Resolved(
        rule, fixed, value, reason or information.too_little(ranking, measure.metric.needs)
    )


def choose_method(measure: Measure, asked: str | None) -> str:
    """The default method for a measure, or the one ``asked`` for if it applies."""
    metric = measure.metric
    if metric.name in _DELONG_METRICS:
        methods = ["delong-logit", "delong"]
    elif variance.is_analytic(measure):
        methods = ["wilson", "delta"] if metric.cells else ["delta"]
    else:
        methods = ["bootstrap-wilson"] if metric.cells else ["bootstrap-corrected"]
    methods.append("bootstrap")
    if asked is not None and asked not in methods:
        raise InputError(f"{metric.name} has no method {asked!r} here. Use {' or '.join(methods)}.")
    return asked or methods[0]


def edges_for(ranking: Ranking, resolved: Resolved) -> Array:
    """Where to pool the scores so that resamples of the measure lose nothing that matters."""
    if resolved.rule.cut is not None and resolved.fixed.cut is not None:
        chosen = resolved.rule.cut.threshold is None
        return (edges_around if chosen else edges_at)(ranking, resolved.fixed.cut.threshold)
    edges = ranking.quantile_scores(RESOLUTION)
    if "probability" in resolved.rule.metric.needs:  # so that no score is pooled down to 0
        edges = np.union1d(edges, next_above(ranking, edges[edges == 0]))
    return np.union1d(edges, ece_edges(ranking)) if resolved.rule.metric.name == "ece" else edges


def interval(ranking: Ranking, measure: Measure, options: IntervalOptions) -> Estimate:
    return intervals(ranking, {"": measure}, options)[""]


def intervals(
    ranking: Ranking, measures: Mapping[str, Measure], options: IntervalOptions
) -> dict[str, Estimate]:
    """Estimates by name. Metrics at the same cut share one pass over the resamples."""
    found: dict[str, Estimate] = {}
    passes: dict[object, dict[str, Resolved]] = {}
    for name, measure in measures.items():
        resolved = resolve_measure(ranking, measure)
        method = choose_method(resolved.rule, options.method)
        estimate = Estimate(
            resolved.value,
            method=method,
            confidence_level=options.confidence_level,
            reason=resolved.reason,
        )
        found[name] = estimate
        if resolved.reason:
            continue
        if measure.cut is None and math.isinf(resolved.value):
            why = measure.metric.infinite and measure.metric.infinite(ranking)
            found[name] = replace(estimate, low=resolved.value, high=resolved.value, reason=why)
        elif method.startswith("bootstrap"):
            passes.setdefault(measure.cut or name, {})[name] = resolved
        else:
            found[name] = formulas.by_formula(
                measure.subject(ranking), resolved.fixed, estimate, options
            )
    for group in passes.values():
        own = next(iter(group.values())).rule.subject(ranking)
        for name, resampled in _resample_all(own, group, options).items():
            found[name] = _from_resamples(own, group[name], found[name], resampled, options)
    return found


def _resample_all(
    ranking: Ranking, group: Mapping[str, Resolved], options: IntervalOptions
) -> dict[str, Resampled]:
    """Each measure's draws, with its noise_bias (or NaN) beside them on the last axis."""

    def both(batch: Ranking, measure: Measure) -> Any:
        values = measure.of(batch)
        noise_bias = measure.metric.noise_bias if batch.origin else None
        return np.stack([values, noise_bias(batch) if noise_bias else values * np.nan], axis=-1)

    any_one = next(iter(group.values()))
    centre, draws = resample(
        [ranking],
        [edges_for(ranking, any_one)],
        lambda batch: np.stack([both(batch, one.rule) for one in group.values()], axis=-2),
        options,
        money=any_one.rule.cut is not None,
    )
    return {name: Resampled(centre[i], draws[:, i]) for i, name in enumerate(group)}


def _from_resamples(
    ranking: Ranking,
    resolved: Resolved,
    estimate: Estimate,
    both: Resampled,
    options: IntervalOptions,
) -> Estimate:
    measure, value = resolved.fixed, estimate.value
    draws = Resampled(both.centre[0], both.draws[:, 0]).around(value)
    se = float(scales.spread(draws))
    critical = formulas.critical_for(ranking, measure, options)
    tail = options.tail if estimate.method == "bootstrap" else scales.two_sided_p(critical) / 2
    low, median, high = scales.quantiles(draws, [tail, 0.5, 1 - tail]).tolist()
    if estimate.method == "bootstrap-wilson":
        if _is_pinned(resolved.rule):
            se = max(se, formulas.at_threshold(ranking, measure, smooth=False)[1])
        size = formulas.denominator(ranking, measure)
        # With ties a cut can jump to flagging nobody, which no Wilson interval reaches.
        wilson_low, wilson_high = scales.wilson_from_se(value, se, size, critical)
        low, high = wilson_low if low > _ROUNDING else 0, wilson_high if high < 1 - _ROUNDING else 1
    elif estimate.method == "bootstrap-corrected" and measure.metric.noise_bias:
        low = scales.lowered_on_arcsine(value, scales.quantiles(both.draws[:, 1], [1 - tail])[0])
        high = value + critical * se - (median - value)
        if measure.metric.name == "ks" and low <= 0:
            # Resamples fold at 0, and so show less noise than there is.
            high = max(high, value + critical * formulas.error_of_a_gap(ranking))
    elif estimate.method == "bootstrap-corrected" and math.isfinite(median - value):
        # Resamples repeat the estimate's own bias, though only in part for a maximum.
        shift = (3 if _is_maximum(resolved.rule) else 2) * (median - value)
        low, high = min(low, low - shift), max(high, high - shift)
    is_ratio = measure.metric.bounds[1] == math.inf and "payoff" not in measure.metric.needs
    if measure.cut and is_ratio and value in measure.metric.bounds:
        # No resample fills an empty cell, so its far end comes from the formula that does.
        filled = formulas.by_formula(ranking, measure, replace(estimate, method="delta"), options)
        low, high = min(low, filled.low), max(high, filled.high)
    return formulas.finish(ranking, measure, estimate, se, (low, high))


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
    if name == "share":
        return cut.top is not None or cut.top_n is not None
    return ("specificity" if name == "fpr" else name) in cut.floors
