"""Segments taken as a sample, as users are: the uncertainty is in how they vary."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rankcut.api.members import Key, Members
from rankcut.api.segment_members import SegmentMembers
from rankcut.core.counts import Counts
from rankcut.errors import InputError, warn
from rankcut.inference.combining import OVER_SEGMENTS, over_segments
from rankcut.inference.limits import Limits, of_difference
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import Measure, measure, measures
from rankcut.metrics.registry import CELLS
from rankcut.support import text
from rankcut.support.results import Array

_MANY = 1000
_HEAVY = 0.02  # of the average
_SHARED = "segments that are taken as a sample must not share clusters"
_AUC = measure("roc_auc")


class Mean(NamedTuple):
    """``left_out`` says how many segments have no value, and why."""

    limits: Limits
    left_out: tuple[str, str] | None = None

    def announced(self, asked: Measure) -> Limits:
        if self.left_out:
            warn_of_undefined(asked, *self.left_out)
        return self.limits


def warn_of_undefined(asked: Measure, whom: str, reason: str | None) -> None:
    warn(
        f"The average of {asked.metric.called} leaves out {text.printable(whom)}, where it is "
        f"undefined: {reason}."
    )


def are_a_sample(members: SegmentMembers) -> bool:
    """Clusters may join segments, which only their own intervals allow for."""
    return len(members.parts) > _MANY and (members.are_independent or not members.is_listed)


def mean(members: SegmentMembers, asked: Measure, weights: str, options: IntervalOptions) -> Mean:
    def noise(at: int) -> float:
        key = members.evaluations.key_at(at, members.models[0])
        return members.limits(key, {"": asked}, options)[""].se

    values, reasons = _values(members, asked)
    sizes = _sizes(members, asked, weights)
    return _mean(members, values, reasons, sizes, noise, asked.metric.bounds)


def mean_gap(
    members: SegmentMembers,
    asked: Measure,
    models: tuple[Hashable, Hashable],
    weights: str,
    options: IntervalOptions,
) -> Mean:
    """The first model minus the second in each segment, averaged."""
    if any(key.part is not None for key in members.pair(*models)):
        raise InputError("weights= averages over the segments, so name two models to compare.")

    def noise(at: int) -> float:
        keys = (members.evaluations.key_at(at, str(model)) for model in models)
        return members.gap(asked, next(keys), next(keys), options).se

    own = [members.of_model(str(model)) for model in models]
    (first, reasons), (second, more) = (_values(one, asked) for one in own)
    with np.errstate(invalid="ignore"):
        gaps = first - second
    sizes, bounds = _sizes(own[0], asked, weights), of_difference(asked.metric.bounds)
    return _mean(members, gaps, reasons + more, sizes, noise, bounds)


def pooled(members: SegmentMembers, asked: Measure) -> Limits | None:
    """What each segment's own cut flags, added up, with Tukey's jackknife over the segments.

    None where the four counts of each do not settle it.
    """
    if not asked.cut or not asked.cut.each or asked.cut.reads_labels:
        return None
    if "payoff" in asked.metric.needs or members.has_unlabelled:
        return None
    cells = np.array([members.values(one).values for one in measures(CELLS, asked.cut).values()])
    cells = cells[:, ~np.isnan(cells).any(axis=0)]  # of the segments that have rows
    total = cells.sum(axis=1, keepdims=True)
    tp, fp, fn, tn = np.hstack([total, total - cells])
    found = asked.of_counts(Counts(tp, fp, tp + fn, fp + tn))
    value, without, n = float(asked.within_bounds(found[0])), found[1:], cells.shape[1]
    if not np.isfinite(found).all():
        why = asked.metric.undefined if math.isnan(value) else "it rests on a single segment"
        return Limits(value, OVER_SEGMENTS, reason=why)
    pseudo_values = value + (n - 1) * (without.mean() - without)
    limits = over_segments(pseudo_values, np.full(n, 1 / n), np.zeros(n), asked.metric.bounds)
    return _if_separate(members, replace(limits, value=value))


def within_segments(members: Members, options: IntervalOptions, asked: Measure = _AUC) -> list[str]:
    """A model that only tells users apart can win over all the rows, and lose within each user."""
    if not isinstance(members, SegmentMembers) or not are_a_sample(members):
        return []
    if not asked.metric.needs_only_order or (members.models[1:] and members.reversed_models):
        return []
    own = {
        model: mean(members.of_model(model), asked, "equal", options) for model in members.models
    }
    means = {model: one.limits.estimate(options.confidence_level) for model, one in own.items()}
    if any(math.isnan(one.value) for one in means.values()):
        return []
    lead = f"Within a segment, the mean {asked.metric.in_a_sentence} is"
    if len(means) == 1:
        return [f"{lead} {means[members.models[0]]}."]
    best = sorted(means, key=lambda model: means[model].value)
    first, second = (best[::-1] if asked.metric.higher_is_better else best)[:2]
    gap = mean_gap(members, asked, (first, second), "equal", options).limits
    first_mean, second_mean = (text.number(means[model].value) for model in (first, second))
    return [
        f"That is over all the rows together. {lead} {first_mean} for {text.printable(first)} "
        f"against {second_mean} for {text.printable(second)}, a difference of "
        f"{members.tested(gap, asked, options)}."
    ]


def _values(members: SegmentMembers, asked: Measure) -> tuple[Array, list[str]]:
    values, undefined = members.values(asked)
    return values, [str(one.reason) for one in undefined.values()]


def _mean(
    members: SegmentMembers,
    values: Array,
    reasons: list[str],
    sizes: Array,
    noise_at: Callable[[int], float],
    bounds: tuple[float, float],
) -> Mean:
    is_used, why = ~np.isnan(values), ", or ".join(dict.fromkeys(reasons))
    if not len(used := np.flatnonzero(is_used & (sizes > 0))):
        why = "there are no positives" if is_used.any() else why or "both values are infinite"
        return Mean(Limits(math.nan, OVER_SEGMENTS, reason=why))
    shares, noise = sizes.take(used) / sizes.take(used).sum(), np.zeros(len(used))
    for at in np.flatnonzero(shares > _HEAVY).tolist():
        noise[at] = noise_at(used[at])
    found = _if_separate(members, over_segments(values.take(used), shares, noise, bounds))
    left_out = f"{np.count_nonzero(~is_used):,} of {len(values):,} segments"
    return Mean(found, (left_out, why) if reasons else None)


def _if_separate(members: SegmentMembers, found: Limits) -> Limits:
    is_separate = members.are_independent or not members.evaluations.may_share_clusters
    return found if is_separate else replace(found, reason=_SHARED)


def _sizes(members: SegmentMembers, asked: Measure, weights: str) -> Array:
    """What each segment counts for."""
    if weights == "equal":
        return np.ones(len(members.parts))
    if weights == "rows" and members.has_unlabelled and not asked.metric.reads_labels:
        rankings = map(members.ranking, members.evaluations)
        return np.fromiter((asked.subject(one).total for one in rankings), float)
    everybody = members.ranking(Key(members.models[0])).scale.threshold(-math.inf)
    cells = measures(["tp"] if weights == "positives" else ["tp", "fp"], everybody)
    return np.sum([members.values(one).values for one in cells.values()], axis=0)
