"""What has changed in one model's segments: clear falls, clear drift, and labels not yet in."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from rankcut.api.members import Key, Pair
from rankcut.api.ratios import named, ratio_contrasts
from rankcut.api.segment_members import SegmentMembers
from rankcut.inference.information import unit_counts
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.segmentation import Several, parts_in
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measure, measures
from rankcut.tables.contrasts import Contrast, contrasts_of
from rankcut.tables.drift import Drift, drift_between
from rankcut.tables.stability import are_bands
from rankcut.words.changes import Fall, drift_text, fall_texts, noise_text, unlabelled_text
from rankcut.words.verdicts import FOUR_FIFTHS, approval_text, joined

ENOUGH_LABELLED = 0.9
_WATCHED = ("roc_auc",)
_WATCHED_AT_A_CUT = ("recall", "precision")
# With enough rows any fall is clear, so it must also be this large.
_LEAST_FALL = 0.01
_FEWEST_RECENT = 3
_FEW_IN_A_REFERENCE = 30  # of either class


@dataclass(frozen=True, eq=False)
class Changes:
    """``members`` are those of one model. Without a ``reference``, it is the first segment."""

    members: SegmentMembers
    reference: Any
    cut: Cut | None
    options: IntervalOptions
    find_drift: Callable[[], Mapping[Key, Drift]]

    def _key(self, part: Hashable) -> Key:
        return Key(self.members.models[0], part)

    def _pairs(self, has_rows: Callable[[Hashable], Any]) -> list[Pair]:
        """Each period after the reference, and then the latest twelfth and quarter of them.

        A lasting change may be too small to show in any one period. For the same reason, those
        meet the earliest quarter if no reference was given.
        """
        segmentation, found = self.members.segmentation, list[Pair]()
        references = segmentation.references(self.reference)
        for series in segmentation.series.values():
            parts = list(filter(has_rows, series))
            reference = references[series[0]] if self.reference is not None else [*parts, None][0]
            if reference is None or not any(map(has_rows, within := parts_in(reference))):
                continue
            start = next((at for at, part in enumerate(parts) if part in within), 0)
            later = [part for part in parts[start:] if part not in within]
            found += [(part, reference) for part in later]
            if self.reference is None:
                reference = segmentation.together(parts[: max(len(parts) // 4, 1)])
            counts = {max(len(later) // share, _FEWEST_RECENT) for share in (4, 12)}
            latest = (later[-count:] for count in sorted(counts) if count < len(later))
            found += [(segmentation.together(some), reference) for some in latest]
        return found

    @cached_property
    def drift(self) -> list[Drift]:
        return [one for key, one in self.find_drift().items() if key.model in self.members.models]

    @cached_property
    def _drift_text(self) -> str:
        members, segmentation = self.members, self.members.segmentation
        if self.are_bands:
            return ""
        if said := drift_text(self.drift, segmentation):
            return said
        rankings, level = members.with_scores(members.models[0]), self.options.confidence_level
        pairs = self._pairs(lambda part: not rankings[part].is_empty)
        lasting = [(part, own) for part, own in pairs if isinstance(part, Several)]
        found = (drift_between(rankings, *pair, level, len(pairs)) for pair in lasting)
        said_of_each = (
            drift_text([one], segmentation, since=members.name_of(reference))
            for one, (_, reference) in zip(found, lasting, strict=True)
        )
        return " ".join(islice(filter(None, said_of_each), len(segmentation.series)))

    @cached_property
    def are_bands(self) -> bool:
        """Whether the segments are bands of the score itself, which differ by design."""
        members = self.members
        return not members.are_periods and are_bands(map(members.ranking, members.evaluations))

    @cached_property
    def _labelled_pairs(self) -> list[Pair]:
        return self._pairs(lambda part: self.members.ranking(self._key(part)).n_rows)

    @cached_property
    def _watched(self) -> dict[str, Measure]:
        return measures(_WATCHED + _WATCHED_AT_A_CUT * (self.cut is not None), self.cut)

    @cached_property
    def falls(self) -> list[Fall]:
        """Holm's adjustment is over every period and metric at once."""
        members, pairs, watched = self.members, self._labelled_pairs, self._watched
        if members.reversed_models:
            return []
        if members.are_independent:  # one pass serves every metric
            members.limits_of([self._key(part) for part, _ in pairs], watched, self.options)
        asked = [own for own in watched.values() for _ in pairs]
        found = [
            e for own in watched.values() for e in members.differences(own, pairs, self.options)
        ]
        falls, fallen = [], set[tuple[str, Hashable]]()
        for own, one in zip(asked, contrasts_of(pairs * len(watched), found), strict=True):
            mine = {(own.metric.name, part) for part in parts_in(one.first)}
            if one.is_clear and one.estimate.value <= -_LEAST_FALL and not mine & fallen:
                fallen |= mine
                now, before = (members.value(self._key(part), own).value for part in one[:2])
                names = members.name_of(one.first), members.name_of(one.second)
                falls.append(Fall(own.metric, *names, now, before, one.estimate, one.p_adjusted))
        return falls

    @property
    def noise(self) -> str:
        is_told = self.are_bands or (self._drift_text and not any(o.is_clear for o in self.drift))
        return "" if is_told else noise_text(self.drift, self.members.segmentation)

    @property
    def drift_verdict(self) -> str:
        return f"{self._drift_text} {self.noise}".strip()

    @property
    def has_groups(self) -> bool:
        """Whether some segments stand side by side: not as periods, nor as bands of the score."""
        members = self.members
        is_one_line = members.are_periods and len(members.segmentation.series) < 2
        return len(members.parts) > 1 and not (is_one_line or self.are_bands)

    @cached_property
    def approvals(self) -> list[Contrast]:
        """Each group's approval rate over that of the reference, or else of the highest."""
        if self.cut is None or not self.has_groups or self.members.reversed_models:
            return []
        asked = measure("approval_rate", self.cut)
        reference = None if self.members.are_periods else self.reference
        return ratio_contrasts(self.members, asked, reference, self.options)

    @cached_property
    def raised(self) -> dict[str, list[str]]:
        """Sentences by kind. Groups may well differ, so only a given reference makes that one."""
        members = self.members
        is_watched = members.are_periods or self.reference is not None
        shares = {members.name_of(part): members.labelled(part) for part in members.parts}
        lacking = {name: share for name, share in shares.items() if share < ENOUGH_LABELLED}
        low = [one for one in self.approvals if one.is_clear and one.estimate.value < FOUR_FIFTHS]
        said = {
            "a low approval ratio": [approval_text(named(members, low)) if low else ""],
            "a clear fall": fall_texts(self.falls),
            "drift": [self._drift_text if is_watched else ""],
            "unlabelled rows": [unlabelled_text(lacking)],
        }
        return {kind: some for kind, some in said.items() if any(some)}

    @property
    def alarms(self) -> list[str]:
        return [one for some in self.raised.values() for one in some]

    @property
    def calm(self) -> list[str]:
        """What was looked for and not found."""
        members, said = self.members, []
        keys = {self._key(part) for pair in self._labelled_pairs for part in pair}
        metrics = [
            own.metric.in_a_sentence
            for own in self._watched.values()
            if sum(not math.isnan(members.value(key, own).value) for key in keys) > 1
        ]
        if metrics and not self.falls and not members.reversed_models:
            own = {other for part, other in self._labelled_pairs if not isinstance(part, Several)}
            sizes = (unit_counts(members.ranking(self._key(part))) for part in own)
            fewest = min(map(min, sizes), default=math.inf)
            since = members.name_of(own.pop()) if len(own) == 1 else "each group's reference"
            said.append(f"There is no clear fall in {joined(metrics, 'or')} since {since}.")
            if fewest < _FEW_IN_A_REFERENCE:
                said[-1] += " That reference is too small to show any but a large or lasting one."
        if any(one.p_adjusted >= 0 for one in self.drift) and not self._drift_text:
            reference = members.segmentation.reference_name(self.reference)
            said.append(f"The scores show no drift from {reference} that is both large and clear.")
        return said
