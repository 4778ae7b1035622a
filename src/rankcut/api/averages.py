"""One figure over all the segments, or all the classes."""

import math
from collections.abc import Hashable, Mapping

import numpy as np

from rankcut.api import sampled
from rankcut.api.members import Key, Members
from rankcut.api.segment_members import SegmentMembers, segments_in
from rankcut.errors import InputError
from rankcut.inference import combining
from rankcut.inference.information import effective_sizes
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import Measure
from rankcut.support import text
from rankcut.support.results import Estimate
from rankcut.words.verdicts import joined

WEIGHTS = ("equal", "rows", "positives", "pooled")
_OF_SCIKIT_LEARN = {"macro": "equal", "weighted": "positives", "micro": "pooled"}


def average(members: Members, measure: Measure, weights: str, options: IntervalOptions) -> Limits:
    weights, model = _known(weights), members.only_model("average")
    if isinstance(members, SegmentMembers) and sampled.are_a_sample(members):
        if weights != "pooled":
            return sampled.mean(members, measure, weights, options).announced(measure)
        if found := sampled.pooled(members, measure):
            return found
    if weights == "pooled":
        return members.of_all_rows(model, measure, options)
    singles = members.singles(measure, members.parts, options)
    if undefined := [part for part, one in singles.items() if math.isnan(one.value)]:
        if len(undefined) == len(singles):
            return Limits(math.nan, "mover", reason=singles[undefined[0]].reason)
        names = joined([*map(members.name_of, undefined)])
        names = f"{text.plural(len(undefined), members.noun)} ({names})"
        sampled.warn_of_undefined(measure, names, singles[undefined[0]].reason)
    defined = [part for part, one in singles.items() if not math.isnan(one.value)]
    shares, size = _shares(members, measure, weights, defined)
    if not shares:
        return Limits(math.nan, "mover", reason="there are no positives")
    sure = {part: share for part, share in shares.items() if not singles[part].reason}
    factor = members.inflation(measure, sure, options) if len(sure) > 1 else 1.0
    used = [singles[part] for part in shares]
    return combining.average(used, np.array([*shares.values()]), measure, factor, size)


def gap(
    members: Members,
    measure: Measure,
    pair: tuple[Hashable, Hashable],
    weights: str,
    options: IntervalOptions,
) -> Estimate:
    """Between two members over all their rows, or else between two models' means."""
    if (weights := _known(weights)) == "pooled":
        return members.difference(measure, *pair, options)
    segments = segments_in(members, f"A difference with weights={weights!r}")
    if options.method:
        raise InputError("A difference of means over segments has one method: leave out method=.")
    found = sampled.mean_gap(segments, measure, pair, weights, options).announced(measure)
    return members.tested(found, measure, options)


def _known(weights: str) -> str:
    if not isinstance(weights, str) or _OF_SCIKIT_LEARN.get(weights, weights) not in WEIGHTS:
        raise InputError(f"weights must be one of {text.listing(WEIGHTS)}, not {weights!r}.")
    return _OF_SCIKIT_LEARN.get(weights, weights)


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
