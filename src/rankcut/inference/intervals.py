"""The interval of one metric on one ranking: which method, and the rows that it has not met."""

import math
from collections.abc import Mapping

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.errors import InputError
from rankcut.inference import bootstrap, consistency, formulas, information, unmet, variance
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import usual_edges
from rankcut.inference.resolving import Resolved, edges_for, resolve_measure
from rankcut.metrics.measure import Measure
from rankcut.support.results import Estimate
from rankcut.support.threads import each

_DELONG_METRICS = ("roc_auc", "gini")
_LONG = 500_000  # entries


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


def interval(ranking: Ranking, measure: Measure, options: IntervalOptions) -> Estimate:
    return limits(ranking, measure, options).estimate(options.confidence_level)


def intervals(
    ranking: Ranking, measures: Mapping[str, Measure], options: IntervalOptions
) -> dict[str, Estimate]:
    found = all_limits(ranking, measures, options)
    return {name: found[name].estimate(options.confidence_level) for name in measures}


def limits(ranking: Ranking, measure: Measure, options: IntervalOptions) -> Limits:
    return all_limits(ranking, {"": measure}, options)[""]


def all_limits(
    ranking: Ranking, measures: Mapping[str, Measure], options: IntervalOptions
) -> dict[str, Limits]:
    """Metrics of the order and of the probabilities share no work, and so get a thread each."""
    size = sum(map(len, ranking.classes))
    by_order = {name: one for name, one in measures.items() if one.metric.needs_only_order}
    others = {name: one for name, one in measures.items() if name not in by_order}
    # A generator that two threads drew from would give either its numbers.
    is_parted = by_order and others and size > _LONG and isinstance(options.rng, int)
    kinds = (by_order, others) if is_parted else (measures,)
    found = each(lambda some: _limits(ranking, some, options), kinds, size * (len(kinds) - 1))
    return {name: one for some in found for name, one in some.items()}


def _limits(
    ranking: Ranking, measures: Mapping[str, Measure], options: IntervalOptions
) -> dict[str, Limits]:
    """Metrics at the same cut share one pass over the resamples."""
    found: dict[str, Limits] = {}
    passes: dict[object, dict[str, Resolved]] = {}
    for name, measure in measures.items():
        resolved = resolve_measure(ranking, measure)
        method, value = choose_method(resolved.rule, options.method), resolved.value
        if resolved.reason:
            found[name] = Limits(value, method, reason=resolved.reason)
        elif measure.cut is None and math.isinf(value):
            why = measure.metric.infinite(ranking) if measure.metric.infinite else "it is infinite"
            found[name] = Limits(value, method, se=0.0, reason=why)
        elif method.startswith("bootstrap"):
            passes.setdefault(measure.cut or name, {})[name] = resolved
        else:
            own = measure.subject(ranking)
            seen = formulas.by_formula(own, resolved.fixed, value, method)
            found[name] = _allowing_for_unmet(own, resolved, method, seen)
    for group in passes.values():
        own = next(iter(group.values())).rule.subject(ranking)
        for name, resampled in bootstrap.resample_all(own, group, options).items():
            method = choose_method(group[name].rule, options.method)
            seen = bootstrap.from_resamples(own, group[name], method, resampled)
            metric = group[name].rule.metric.name
            if method != "bootstrap" and metric in consistency.METRICS:
                seen = consistency.with_low_end(own, metric, seen, options)
            found[name] = _allowing_for_unmet(own, group[name], method, seen)
    return found


def _allowing_for_unmet(ranking: Ranking, resolved: Resolved, method: str, seen: Limits) -> Limits:
    # A variance that comes from a model, not from the rows met, needs no allowance.
    has_model = method == "wilson" or (method == "delta" and resolved.rule.metric.plain_se)
    is_asked_bare = method == "delong" or (method == "bootstrap" and seen.se > 1e-12)
    if is_asked_bare or (has_model and information.is_plain(ranking)):
        return seen
    return seen.allowing_for_unmet(*reach_of(ranking, resolved))


def reach_of(ranking: Ranking, resolved: Resolved, *, paired: bool = False) -> tuple[float, float]:
    """How far down, and how far up, three unmet rows could move a measure."""
    measure, edges = resolved.rule, edges_for(ranking, resolved)
    if measure.cut is not None and measure.cut.threshold is not None:
        edges = np.union1d(edges, usual_edges(ranking))
        edges = unmet.edges_across(ranking, edges, measure.level(ranking))
    down, up = unmet.reach(
        ranking, edges, measure.of, unmet.kinds_for(measure.metric, ranking, paired=paired)
    )
    return float(down), float(up)
