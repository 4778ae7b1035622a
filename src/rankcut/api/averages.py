"""One figure over all the segments, or all the classes."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from rankcut.api.members import Key, Members
from rankcut.api.segment_members import SegmentMembers
from rankcut.errors import InputError, warn
from rankcut.inference import combining
from rankcut.inference.information import effective_sizes
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import Measure, measures
from rankcut.support import text
from rankcut.support.results import Array
from rankcut.words.verdicts import joined

WEIGHTS = ("equal", "rows", "positives", "pooled")
_OF_SCIKIT_LEARN = {"macro": "equal", "weighted": "positives", "micro": "pooled"}
_MANY = 1000  # more segments than this are taken as a sample
_HEAVY = 0.02  # of the average
_SHARED = "the segments are too many to allow for the clusters that they share"


def average(members: Members, measure: Measure, weights: str, options: IntervalOptions) -> Limits:
    if not isinstance(weights, str) or _OF_SCIKIT_LEARN.get(weights, weights) not in WEIGHTS:
        raise InputError(f"weights must be one of {text.listing(WEIGHTS)}, not {weights!r}.")
    model, weights = members.only_model("average"), _OF_SCIKIT_LEARN.get(weights, weights)
    if weights == "pooled":
        return members.of_all_rows(model, measure, options)
    if isinstance(members, SegmentMembers) and _are_a_sample(members):
        return _over_a_sample(members, measure, weights, options)
    singles = members.singles(measure, members.parts, options)
    if undefined := [part for part, one in singles.items() if math.isnan(one.value)]:
        if len(undefined) == len(singles):
            return Limits(math.nan, "mover", reason=singles[undefined[0]].reason)
        names = joined([*map(members.name_of, undefined)])
        _warn_of_undefined(measure, names, singles[undefined[0]].reason)
    defined = [part for part, one in singles.items() if not math.isnan(one.value)]
    shares, size = _shares(members, measure, weights, defined)
    if not shares:
        return Limits(math.nan, "mover", reason="there are no positives")
    sure = {part: share for part, share in shares.items() if not singles[part].reason}
    factor = members.inflation(measure, sure, options) if len(sure) > 1 else 1.0
    used = [singles[part] for part in shares]
    return combining.average(used, np.array([*shares.values()]), measure, factor, size)


def _warn_of_undefined(measure: Measure, whom: str, reason: str | None) -> None:
    warn(
        f"The average of {measure.metric.called} leaves out {text.printable(whom)}, where it is "
        f"undefined: {reason}."
    )


def _are_a_sample(members: SegmentMembers) -> bool:
    """Clusters may join segments, which only their own intervals allow for."""
    return len(members.parts) > _MANY and (members.are_independent or not members.is_listed)


def _over_a_sample(
    members: SegmentMembers, measure: Measure, weights: str, options: IntervalOptions
) -> Limits:
    values, undefined = members.values(measure)
    reasons = ", or ".join(dict.fromkeys(str(one.reason) for one in undefined.values()))
    is_used = ~np.isnan(values)
    if not is_used.any():
        return Limits(math.nan, combining.OVER_SEGMENTS, reason=reasons)
    if undefined:
        left_out = f"{np.count_nonzero(~is_used):,} of {len(values):,} segments"
        _warn_of_undefined(measure, left_out, reasons)
    sizes = _sizes(members, measure, weights)
    if not len(used := np.flatnonzero(is_used & (sizes > 0))):
        return Limits(math.nan, combining.OVER_SEGMENTS, reason="there are no positives")
    shares, noise = sizes.take(used) / sizes.take(used).sum(), np.zeros(len(used))
    for at in np.flatnonzero(shares > _HEAVY).tolist():
        key = members.evaluations.key_at(used[at], members.models[0])
        noise[at] = members.limits(key, {"": measure}, options)[""].se
    found = combining.over_segments(values.take(used), shares, noise, measure.metric)
    return replace(found, reason=_SHARED) if members.evaluations.share_clusters else found


def _sizes(members: SegmentMembers, asked: Measure, weights: str) -> Array:
    """What each segment counts for."""
    if weights == "equal":
        return np.ones(len(members.parts))
    if weights == "rows" and members.has_unlabelled and not asked.metric.reads_labels:
        rankings = map(members.ranking, members.evaluations)
        return np.fromiter((asked.subject(one).total for one in rankings), float)
    everybody = members.ranking(Key(members.models[0])).scale.threshold(-math.inf)
    cells = measures(["tp"] if weights == "positives" else ["tp", "fp"], everybody)
    return np.sum([members.values(one).values for one in cells.values()], axis=0)  # type: ignore[no-any-return]


def _shares(
    members: Members, measure: Measure, weights: str, parts: list[Hashable]
) -> tuple[Mapping[Hashable, float], float]:
    """Each part's share of the average, and the effective rows that those shares rest on."""
    if weights == "equal":
        return dict.fromkeys(parts, 1 / len(parts)), math.inf
    rankings = {part: members.ranking(Key(members.models[0], part)) for part in parts}
    if weights == "rows":
        rankings = {part: measure.subject(one) for part, one in rankings.items()}
    sides = 1 if weights == "positives" else 2
    totals = {
        part: sum(side.total for side in one.classes[:sides]) for part, one in rankings.items()
    }
    whole = sum(totals.values())
    size = sum(sum(effective_sizes(one)[:sides]) for one in rankings.values())
    return {part: float(total / whole) for part, total in totals.items() if total}, size
