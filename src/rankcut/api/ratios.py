"""One member's figure over another's, and what the gaps between groups come to at a cut."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from rankcut.api.members import Key, Members, Pair
from rankcut.api.segment_members import SegmentMembers
from rankcut.errors import InputError, NotApplicableError
from rankcut.inference import combining
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.request import MISSING_SEGMENT
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measure, measures
from rankcut.support.results import Estimate
from rankcut.tables.contrasts import Contrast, contrasts_of
from rankcut.words.verdicts import approval_text, selection_text

HIGHEST = "highest"
# A smaller share of the rows would often be the highest by luck.
_LEAST_SHARE = 0.02
_GAPS = ("share", "recall", "fpr")


def ratios_of(
    members: Members, asked: Measure, pairs: Sequence[Pair], options: IntervalOptions
) -> list[Estimate]:
    """Each has a p-value against 1."""
    if members.parts and not isinstance(members, SegmentMembers):
        raise NotApplicableError("Ratios are between models or segments. Take a difference.")
    keyed = [members.pair(*pair) for pair in pairs]
    if any(one == other for one, other in keyed):
        raise InputError("A ratio needs two members, but both are the same.")
    every = dict.fromkeys(key for keys in keyed for key in keys)
    singles = {k: one[""] for k, one in members.limits_of([*every], {"": asked}, options).items()}

    def one_ratio(pair: Pair, keys: tuple[Key, Key]) -> Limits:
        (above, below), are_paired = map(singles.__getitem__, keys), keys[0].part == keys[1].part
        found = combining.ratio(above, below)
        design = members.ranking(keys[0]).design
        if found.reason or not below.value or (design.has_independent_rows and not are_paired):
            return found
        judged = [members.judged(key, asked) for key in keys]
        ranking = judged[0][0]
        is_unpaired = asked.subject(ranking) is ranking.scored or not ranking.design.can_pair
        if design.has_independent_rows and is_unpaired:  # as in a difference
            return found
        factor = combining.inflation(judged, [1, -found.value], options, same_rows=are_paired)
        found = combining.ratio(above, below, factor)
        if not are_paired:
            return found
        return combining.as_wide_as_the_difference(
            found, members.gap(asked, *pair, options), below.value
        )

    return [_tested(one_ratio(*both), options) for both in zip(pairs, keyed, strict=True)]


def _tested(found: Limits, options: IntervalOptions) -> Estimate:
    estimate = found.estimate(options.confidence_level)
    if estimate.reason:
        return replace(estimate, p_value=math.nan)
    return replace(estimate, p_value=2 * found.tail_at(1))


def highest(members: Members, asked: Measure, among: Sequence[Hashable]) -> Hashable:
    """The one with the highest value, of those that are large enough."""
    keys = {name: members.compared.get(name) or Key(members.models[0], name) for name in among}
    sizes = {name: asked.subject(members.ranking(key)).total for name, key in keys.items()}
    least = _LEAST_SHARE * sum(sizes.values())

    def claim(name: Hashable) -> tuple[bool, bool, float]:
        value = members.value(keys[name], asked).value
        is_missing = MISSING_SEGMENT in (name if isinstance(name, tuple) else (name,))
        return not math.isnan(value), sizes[name] >= least and not is_missing, value

    return max(keys, key=claim)


def ratio_contrasts(
    members: Members, asked: Measure, reference: Any, options: IntervalOptions
) -> list[Contrast]:
    """Each member over the reference. The highest is picked from all pairs, which all count."""
    peers = [list(members.compared)]
    if isinstance(members, SegmentMembers):
        members.only_model("ratios")
        peers = members.segmentation.peers
    is_named = (
        isinstance(reference, str) and reference == HIGHEST and HIGHEST not in members.compared
    )
    if reference is None or is_named:
        tops = [highest(members, asked, some) for some in peers]
        pairs = [
            (one, top) for some, top in zip(peers, tops, strict=True) for one in some if one != top
        ]
        n_unseen = sum(math.comb(len(some) - 1, 2) for some in peers)
    else:
        pairs, n_unseen = members.pairs(reference), 0
    return contrasts_of(pairs, ratios_of(members, asked, pairs, options), n_unseen)


def named(members: Members, contrasts: Sequence[Contrast]) -> list[Contrast]:
    name_of = members.name_of
    return [one._replace(first=name_of(one.first), second=name_of(one.second)) for one in contrasts]


def gap_texts(
    members: SegmentMembers, cut: Cut, reference: Any, options: IntervalOptions
) -> list[str]:
    """On one model's segments at a cut. Groups that are crossed with periods meet within those."""
    peers, asked = members.segmentation.peers, measures(_GAPS, cut).values()
    pairs: list[Pair] = (
        [pair for some in peers for pair in combinations(some, 2)]
        if peers[1:]
        else members.pairs(reference)
    )
    if members.reversed_models or not pairs:
        return []
    found = [one for own in asked for one in members.differences(own, pairs, options)]
    together = contrasts_of(pairs * len(asked), found)
    said = [
        f"{own.metric.label}: {members.verdict(own, together[at * len(pairs) :][: len(pairs)])}"
        for at, own in enumerate(asked)
    ]
    approvals, shares = (
        named(members, ratio_contrasts(members, measure(name, cut), reference, options))
        for name in ("approval_rate", "share")
    )
    return [*said, f"{approval_text(approvals)} {selection_text(shares)}".rstrip()]
