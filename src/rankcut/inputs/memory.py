"""Turn checked rows into a ranking per model, and into segments that get theirs on demand."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count

import numpy as np

from rankcut.core.build import build_ranking
from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import COUNT, WEIGHT
from rankcut.core.sorting import grouped
from rankcut.core.stack import Stack
from rankcut.inputs.request import Dataset, LeftOut, SegmentRankings
from rankcut.inputs.rows import Dropped, Rows
from rankcut.inputs.segments import SegmentCodes
from rankcut.support.results import Array


def dataset_of(rows: Rows) -> Dataset:
    segments = {} if rows.by is None else SegmentedRows.of(rows._replace(by=None), rows.by)
    return Dataset({} if rows.is_drift else _by_model(rows), segments, rows.labels, rows.left_out)


def _by_model(rows: Rows, cluster_ids: Array | None = None) -> dict[str, Ranking]:
    pairing: Array | range | None = None
    if len(rows.scores) > 1 and not rows.is_drift:
        pairing = range(len(rows.is_positive)) if rows.kept is None else rows.kept
    return {
        model: build_ranking(
            rows.is_positive, scores, rows.sums, pairing, rows.clusters, cluster_ids
        ).on(rows.scales.get(model))
        for model, scores in rows.scores.items()
    }


@dataclass(frozen=True, eq=False)
class SegmentedRows(Mapping[Hashable, SegmentRankings]):
    """A copy of the rows, a segment after another. Each look-up builds that segment's rankings.

    ``codes`` holds the place in ``bounds`` of each of ``names``. ``lost`` lists the dropped rows
    in the same way, between ``lost_bounds``.
    """

    rows: Rows
    bounds: Array
    lost: Array
    lost_bounds: Array
    names: list[Hashable]
    codes: Array

    @classmethod
    def of(cls, rows: Rows, by: SegmentCodes) -> "SegmentedRows":
        size, dropped = len(by.names), rows.dropped
        order, bounds = grouped(by.codes, size)
        lost, lost_bounds, is_met = order[:0].copy(), np.zeros_like(bounds), np.diff(bounds) > 0
        if dropped and dropped.rows.by:
            lost, lost_bounds = grouped(dropped.rows.by.codes, size)
            is_met[dropped.rows.by.codes[dropped.is_omitted]] = True
        names = by.names if is_met.all() else list(compress(by.names, is_met))
        return cls(rows.take(order), bounds, lost, lost_bounds, names, np.flatnonzero(is_met))

    def renamed(self, positions: Mapping[Hashable, int]) -> "SegmentedRows":
        """Under new names and in their order, given where each stands now."""
        return replace(self, names=list(positions), codes=self.codes.take([*positions.values()]))

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return dict(zip(self.names, count()))

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __getitem__(self, name: Hashable) -> SegmentRankings:
        return self.at(self._positions[name])

    def at(self, position: int) -> SegmentRankings:
        code, dropped = self.codes[position], self.rows.dropped
        own, cluster_ids = self.rows.take(np.arange(*self.bounds[code : code + 2])), None
        lost = self._lost_from(code)
        scored = _scored(own, dropped, lost) if dropped and own.left_out.omitted else {}
        if own.clusters is not None:  # or each segment would hold a total for every cluster
            cluster_ids, codes = np.unique(own.clusters, return_inverse=True)
            own = own._replace(clusters=codes)
        left_out = dropped.counted(lost) if dropped else LeftOut()
        return SegmentRankings(_by_model(own, cluster_ids), left_out, scored)

    def code_of(self, name: Hashable) -> int:
        return int(self.codes[self._positions[name]])

    def _lost_from(self, code: int) -> Array:
        return self.lost[slice(*self.lost_bounds[code : code + 2])]

    def sizes(self) -> dict[Hashable, tuple[int, LeftOut]]:
        """How many rows each has, and how many were left out of it."""
        counts, dropped = self.rows.sums.get(COUNT), self.rows.dropped
        before = self.bounds if counts is None else np.append(0, counts.cumsum()).take(self.bounds)
        n_rows = np.diff(before).astype(np.int64).tolist()
        return {
            name: (n_rows[code], dropped.counted(self._lost_from(code)) if dropped else LeftOut())
            for name, code in zip(self.names, self.codes.tolist(), strict=True)
        }

    def stack(self, model: str, factor: float) -> Stack:
        """Its segments stand as in ``bounds``."""
        rows, scale = self.rows, self.rows.scales.get(model, ScoreScale())
        return Stack(rows.is_positive, rows.scores[model], rows.sums, self.bounds, scale, factor)

    def with_unlabelled(self, model: str) -> Array:
        """The positions of the segments in which a row that was dropped has this model's score."""
        if not self.rows.dropped:
            return np.empty(0, np.intp)
        before = np.append(0, self.rows.dropped.is_scored[model].take(self.lost).cumsum())
        return np.flatnonzero(np.diff(before.take(self.lost_bounds)).take(self.codes))

    def every_score(self, model: str) -> Ranking:
        """Of all the segments together, with a label or not."""
        assert self.rows.dropped is not None
        return _scored(self.rows, self.rows.dropped, self.lost)[model]

    @property
    def share_clusters(self) -> bool:
        """Whether some cluster has rows in two segments."""
        if (clusters := self.rows.clusters) is None:
            return False
        segments = np.arange(len(self.bounds) - 1).repeat(np.diff(self.bounds))
        latest = np.zeros(clusters.max() + 1, np.intp)
        latest[clusters] = segments
        return bool((latest.take(clusters) != segments).any())


def _scored(used: Rows, dropped: Dropped, positions: Array) -> dict[str, Ranking]:
    found = {}
    for model, is_scored in dropped.is_scored.items():
        both = used, dropped.rows.take(positions[is_scored[positions]])
        scores = np.concatenate([rows.scores[model] for rows in both])
        names = used.sums.keys() & {COUNT, WEIGHT}
        sums = {name: np.concatenate([rows.sums[name] for rows in both]) for name in names}
        ids = [rows.clusters for rows in both if rows.clusters is not None]
        known, codes = np.unique(np.concatenate(ids), return_inverse=True) if ids else (None, None)
        found[model] = build_ranking(
            np.zeros(len(scores), bool), scores, sums, None, codes, known
        ).on(used.scales.get(model))
    return found
