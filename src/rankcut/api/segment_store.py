"""The evaluations of segments, each made when it is first asked for."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key, Measures
from rankcut.core.joining import joined
from rankcut.core.ranking import Ranking
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inference.stacked import stacked_limits
from rankcut.inputs.memory import SegmentedRows
from rankcut.inputs.request import MAX_LISTED, Labels, LeftOut, SegmentRankings
from rankcut.metrics.measure import Measure
from rankcut.metrics.stacked import can_stack, stacked_values
from rankcut.support.results import Array

_FEW = 30  # segments, which are quicker one by one


class _Made(NamedTuple):
    evaluations: dict[str, Evaluation]
    scored: dict[str, Ranking]


@dataclass(frozen=True, eq=False)
class SegmentStore(Mapping[Key, Evaluation]):
    """Every segment's negatives are reweighted by ``factor``, so each keeps its own prevalence."""

    segments: Mapping[Hashable, SegmentRankings]
    parts: Sequence[Hashable]
    models: list[str]
    labels: Labels
    factor: float | None
    _made: dict[Hashable, _Made] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.parts) * len(self.models)

    def __iter__(self) -> Iterator[Key]:
        return (Key(model, part) for part in self.parts for model in self.models)

    def __contains__(self, key: Any) -> bool:
        is_key = isinstance(key, tuple) and len(key) == len(Key._fields)
        return is_key and key[0] in self.models and key[1] in self.segments

    def __getitem__(self, key: Key) -> Evaluation:
        return self._segment(key[1]).evaluations[key[0]]

    def scored(self, key: Key) -> Ranking | None:
        """Where any row was omitted: all of the segment's that have a score."""
        return self._segment(key.part).scored.get(key.model)

    def key_at(self, position: int, model: str) -> Key:
        """With its segment made, which spares an index of a million names."""
        part = self.parts[position]
        if isinstance(self.segments, SegmentedRows) and part not in self._made:
            self._keep(part, self.segments.at(position))
        return Key(model, part)

    def _segment(self, part: Hashable) -> _Made:
        return self._made.get(part) or self._keep(part, self.segments[part])

    def _keep(self, part: Hashable, segment: SegmentRankings) -> _Made:
        evaluations = {}
        for model, own in segment.rankings.items():
            ranking = own
            if self.factor:
                ranking = own.with_negatives_scaled(self.factor, fixed_prevalence=False)
            elif every_row := segment.scored.get(model):
                own.scored = every_row if every_row.n_rows > own.n_rows else None
            evaluations[model] = Evaluation(model, ranking, self.labels, segment.left_out)
        if len(self._made) > MAX_LISTED:
            self._made.clear()
        found = self._made[part] = _Made(evaluations, segment.scored)
        return found

    @cached_property
    def has_unlabelled(self) -> bool:
        """Whether some rows count toward the share flagged alone."""
        if isinstance(rows := self.segments, SegmentedRows):
            return not self.factor and any(len(rows.with_unlabelled(m)) for m in self.models)
        return any(one._ranking.scored for one in self.values())

    @property
    def has_rows(self) -> bool:
        """Whether the rows are in memory, and not only their totals."""
        return isinstance(self.segments, SegmentedRows)

    def sizes(self) -> dict[Hashable, tuple[int, LeftOut]]:
        """How many rows each segment has, and how many were left out of it."""
        if isinstance(self.segments, SegmentedRows):
            return self.segments.sizes()
        own = {part: self[Key(self.models[0], part)] for part in self.parts}
        return {part: (one.n_rows, one.left_out) for part, one in own.items()}

    def every_score(self, model: str) -> Ranking:
        if isinstance(self.segments, SegmentedRows):
            return self.segments.every_score(model)
        return joined([segment.scored[model] for segment in self.segments.values()])

    @property
    def may_share_clusters(self) -> bool:
        """Only rows in memory can show that no cluster is in two segments."""
        return not isinstance(self.segments, SegmentedRows) or self.segments.share_clusters

    def at_once(self, model: str, asked: Measure) -> tuple[Array, Array]:
        """The values that one array computation gives, and the positions of those it leaves.

        A cut is a fixed threshold, or the rule for each segment's own.
        """
        rows, size = self.segments, len(self.parts)
        if not (isinstance(rows, SegmentedRows) and size > _FEW and can_stack(asked)):
            return np.full(size, np.nan), np.arange(size)
        values = stacked_values(rows.stack(model, self.factor or 1.0), asked).take(rows.codes)
        cut = asked.cut
        is_by_volume = cut and cut.threshold is None and not cut.reads_labels
        if self.has_unlabelled and (is_by_volume or not asked.metric.reads_labels):
            return values, rows.with_unlabelled(model)
        return values, np.empty(0, np.intp)

    def limits_at_once(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> Iterator[tuple[Key, str, Limits]]:
        """The intervals of one model's segments that array computations give, in no order."""
        rows, model = self.segments, keys[0].model
        if not isinstance(rows, SegmentedRows) or rows.rows.clusters is not None:
            return
        if len(keys) <= _FEW:
            return
        by_code = {rows.code_of(key.part): key for key in keys}
        waiting = set(rows.codes.take(rows.with_unlabelled(model)).tolist() * self.has_unlabelled)
        stack = rows.stack(model, self.factor or 1.0)
        for code, name, one in stacked_limits(stack, np.array([*by_code]), measures, options):
            # Rows with no label count toward a volume, and change the words of a reason.
            if code not in waiting or (measures[name].metric.reads_labels and not one.reason):
                yield by_code[code], name, one
