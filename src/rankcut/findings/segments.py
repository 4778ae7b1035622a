"""The findings on one model's segments: how they differ, or over time what has changed."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rankcut.api.changes import Changes
from rankcut.api.members import Key
from rankcut.api.ratios import gap_texts
from rankcut.api.segment_members import SegmentMembers, segments_in
from rankcut.findings.cuts import ShownCut
from rankcut.findings.measured import Measured
from rankcut.findings.parts import Comparison
from rankcut.metrics.measure import measures
from rankcut.tables.contrasts import Contrast
from rankcut.tables.drift import Drift


@dataclass(frozen=True, eq=False)
class SegmentFindings:
    _measured: Measured
    _reference: Any
    _shown: ShownCut
    _drift: Callable[[], Mapping[Key, Drift]]

    @property
    def members(self) -> SegmentMembers:
        return segments_in(self._measured.members, "This")

    @cached_property
    def changes(self) -> Changes:
        cut = self._shown.asked if self._shown.is_given else None
        return Changes(self.members, self._reference, cut, self._measured.options, self._drift)

    @cached_property
    def comparison(self) -> Comparison | None:
        """Of the AUC, where there are several segments."""
        if len(self.members.parts) < 2:
            return None
        return Comparison(self._measured, measures("roc_auc", None), self._reference)

    @cached_property
    def gaps(self) -> list[str]:
        """Between groups, at a cut that was given."""
        changes = self.changes
        if changes.cut is None or not changes.has_groups or self.members.are_periods:
            return []
        return gap_texts(self.members, changes.cut, self._reference, self._measured.options)

    @cached_property
    def approvals(self) -> dict[Hashable, Contrast]:
        return {one.first: one for one in self.changes.approvals}

    @cached_property
    def verdicts(self) -> list[str]:
        """Between groups. Periods have their `changes` instead."""
        if self.comparison is None or self.members.are_periods:
            return []
        return ["ROC AUC: " * bool(self.gaps) + self.comparison.verdict, *self.gaps]

    @property
    def sentences(self) -> list[str]:
        changes = self.changes
        if self.members.are_periods:
            return list(filter(None, [*changes.alarms, *changes.calm, changes.noise]))
        return list(filter(None, [*self.verdicts, changes.drift_verdict]))
