"""Everything that a report says about a model's classes."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from rankcut.api.averages import average
from rankcut.api.class_members import MODEL, USUAL_METRICS, ClassMembers
from rankcut.api.members import Key
from rankcut.api.point import Point
from rankcut.errors import UnreachableError, quietly
from rankcut.findings.measured import Measured
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measures
from rankcut.support.progress import tracked
from rankcut.support.results import Estimate

_RATES = ("precision", "recall", "f1")
_MOST_POOLED = 10_000_000  # pairs of a row and a class


@dataclass(frozen=True, eq=False)
class ClassFindings:
    members: ClassMembers
    cut: Cut | None
    options: IntervalOptions

    @cached_property
    def measured(self) -> Measured:
        return Measured(self.members, self.options)

    @cached_property
    def asked(self) -> dict[str, Measure]:
        return measures(USUAL_METRICS + _RATES * (self.cut is not None), self.cut)

    @cached_property
    def by_class(self) -> dict[Hashable, dict[str, Estimate]]:
        """The weakest first."""
        parts = self.members.worst_first
        return {
            part: self.measured.estimates(Key(MODEL, part), self.asked)
            for part in tracked(parts, len(parts), "Intervals")
        }

    @property
    def is_weighted(self) -> bool:
        return self.members.ranking(next(iter(self.members.evaluations))).is_weighted

    def positives(self, part: Hashable) -> int:
        return self.members.evaluations[Key(MODEL, part)].n_positives

    def point(self, part: Hashable) -> Point | None:
        with suppress(UnreachableError):
            if self.cut is not None:
                key = Key(MODEL, part)
                return self.members.evaluation(key).at(self.members.cut_for(key, self.cut))
        return None

    @cached_property
    def averages(self) -> dict[str, dict[str, Estimate]]:
        """The micro average is left to `Collection.average` where it would take long."""
        self.by_class  # noqa: B018  which makes each class's intervals in one pass
        found = {"macro": self.measured.estimates(Key(MODEL), self.asked)}
        level = self.options.confidence_level
        for kind in ("weighted", "micro")[: 1 + (self.members.rows.scores.size <= _MOST_POOLED)]:
            with quietly():
                own = {
                    n: average(self.members, m, kind, self.options) for n, m in self.asked.items()
                }
            found[kind] = {name: one.estimate(level) for name, one in own.items()}
        return found

    @cached_property
    def sentences(self) -> list[str]:
        self.by_class  # noqa: B018
        names = ["roc_auc", *["f1"] * (self.cut is not None)]
        said = [self.members.overview(self.asked[name], self.options) for name in names]
        if self.cut is not None and self.cut.threshold is None:
            own = f"Each class has a threshold of its own ({self.cut.describe()})"
            said.append(own + ", so its figures there are in-sample" * self.cut.reads_labels + ".")
        return said

    @cached_property
    def checks(self) -> list[str]:
        pooled = self.averages.get("micro", {}).get("f1", Estimate(0.0)).reason
        bare = [f"The micro averages at the cut have no interval: {pooled}."] * bool(pooled)
        return self.members.checks(self.cut, are_tests=False) + bare
