"""The interval of one metric on one ranking: which method, and the rows that it has not met."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from rankcut.core.batch import Batch
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError
from rankcut.inference import bootstrap, consistency, formulas, information, unmet, variance
from rankcut.inference.limits import Limits, for_each
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import Resampled, usual_edges
from rankcut.inference.resolving import Resolved, edges_for, resolve_measure
from rankcut.metrics.measure import Measure
from rankcut.support.results import Estimate
from rankcut.support.threads import each

_DELONG_METRICS = ("roc_auc", "gini")
_LONG = 500_000  # entries
_CHUNK = 1500  # bins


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
    found = each(
        lambda some: limits_of_each(ranking, some, options), kinds, size * (len(kinds) - 1)
    )
    return {name: one for some in found for name, (one,) in some.items()}


def limits_of_each(
    ranking: Ranking, measures: Mapping[str, Measure], options: IntervalOptions
) -> dict[str, list[Limits]]:
    """One for each segment of a batch, or just one. Metrics at the same cut share resamples."""
    found: dict[str, list[Limits]] = {}
    passes: dict[object, dict[str, Resolved]] = {}
    for name, measure in measures.items():
        resolved = resolve_measure(ranking, measure)
        method, value = choose_method(resolved.rule, options.method), resolved.value
        if resolved.reason:
            found[name] = for_each(partial(Limits, name=method, reason=resolved.reason), value)
        elif measure.cut is None and np.isinf(value).any():
            why = measure.metric.infinite(ranking) if measure.metric.infinite else "it is infinite"
            found[name] = for_each(partial(Limits, name=method, se=0.0, reason=why), value)
        elif method.startswith("bootstrap"):
            passes.setdefault(measure.cut or name, {})[name] = resolved
        else:
            own = measure.subject(ranking)
            seen = formulas.by_formula(own, resolved.fixed, value, method)
            found[name] = _allowing_for_unmet(own, resolved, method, seen)
    for group in passes.values():
        own = next(iter(group.values())).rule.subject(ranking)
        drawn = list(_resamples(own, group, options))
        for name, resolved in group.items():
            method = choose_method(resolved.rule, options.method)
            values = np.ravel(resolved.value).tolist()
            seen = [
                _from_resamples(one, resolved._replace(value=value), method, draws[name], options)
                for (one, draws), value in zip(drawn, values, strict=True)
            ]
            found[name] = _allowing_for_unmet(own, resolved, method, seen)
    return found


def _resamples(
    ranking: Ranking, group: dict[str, Resolved], options: IntervalOptions
) -> Iterator[tuple[Ranking, dict[str, Resampled]]]:
    """For the ranking, or each segment of a batch. As many are drawn at once as fit the cache."""
    if not isinstance(ranking, Batch):
        yield ranking, bootstrap.resample_all(ranking, group, options)
        return
    for some in ranking.pooled(usual_edges(ranking)).chunks(_CHUNK):
        found = bootstrap.resample_all(some, group, options)
        for at, own in enumerate(some.segments()):
            yield own, {n: Resampled(one.centre[at], one.draws[:, at]) for n, one in found.items()}


def _from_resamples(
    ranking: Ranking,
    resolved: Resolved,
    method: str,
    resampled: Resampled,
    options: IntervalOptions,
) -> Limits:
    metric = resolved.rule.metric.name
    found = bootstrap.from_resamples(ranking, resolved, method, resampled)
    if method != "bootstrap" and metric in consistency.METRICS:
        return consistency.with_low_end(ranking, metric, found, options)
    return found


def _allowing_for_unmet(
    ranking: Ranking, resolved: Resolved, method: str, seen: list[Limits]
) -> list[Limits]:
    # A variance that comes from a model, not from the rows met, needs no allowance.
    has_model = method == "wilson" or (method == "delta" and resolved.rule.metric.plain_se)
    are_bare = [method == "delong" or (method == "bootstrap" and one.se > 1e-12) for one in seen]
    if all(are_bare) or (has_model and information.is_plain(ranking)):
        return seen

    def widened(one: Limits, is_bare: bool, down: float, up: float) -> Limits:
        return one if is_bare else one.allowing_for_unmet(down, up)

    return for_each(widened, seen, are_bare, *reach_of(ranking, resolved))


def reach_of(ranking: Ranking, resolved: Resolved, *, paired: bool = False) -> tuple[Any, Any]:
    """How far down, and how far up, three unmet rows could move a measure."""
    measure, edges = resolved.rule, edges_for(ranking, resolved)
    if measure.cut is not None and measure.cut.threshold is not None:
        edges = np.union1d(edges, usual_edges(ranking))
        edges = ranking.edges_across(edges, measure.level(ranking))
    kinds = unmet.kinds_for(measure.metric, ranking, paired=paired)
    return unmet.reach(ranking, edges, measure.of, kinds)
