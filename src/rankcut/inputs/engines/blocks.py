"""Clusters in an engine: a hash deals them into blocks, and the blocks' totals come back."""

import math
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.core.bins import near_the_top, next_above
from rankcut.core.coarse import LARGEST, SCORE, Coarse
from rankcut.core.counted import BlockDesign
from rankcut.core.ranking import Ranking
from rankcut.core.scores import SQUARED
from rankcut.errors import LimitError
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.engines.groups import OVERALL, by_segment, segment_codes
from rankcut.inputs.engines.source import POSITIVE, SEGMENT, Frame, Source
from rankcut.inputs.engines.survey import Counted
from rankcut.inputs.engines.totals import Totals, totals_of
from rankcut.support.results import Array

MOST_BLOCKS = 4096  # a standard error is then off by about 1.1%
_FEWEST_BLOCKS = 32
# Quantiles of each class. More would slow the engine, and add little to a straight line in each.
_RESOLUTIONS = (8, 20)
_FINEST = 112
_GROUPS = 2 * MOST_BLOCKS * 2 * _RESOLUTIONS[1]
_FIRST_ROWS = 200_000
_CLUSTER, _BLOCK = "cluster", "block"


class _Blocking(NamedTuple):
    """With no number of blocks, each cluster is one."""

    n_blocks: int | None
    resolution: int


class Blocks:
    """Every model and segment numbers the blocks alike, so that they can be compared."""

    def __init__(self, source: Source, every_row: Frame, sizes: list[int], budget: Budget) -> None:
        self._source, self._numbers = source, count()
        self._hashes = self._few_clusters(every_row)
        room = 2 * budget.groups(len(source.sums()) + 2)
        self._whole = self._layout([sum(sizes)] * 2, room)
        self._by_segment = self._layout(sizes, room)

    def _few_clusters(self, frame: Frame) -> Array | None:
        """Their hashes, if each can be a block. Many show in the first rows, and spare a pass."""
        clusters = frame.select(_CLUSTER).drop_nulls()
        for some in (clusters.head(_FIRST_ROWS), clusters):
            distinct = self._hashed(some.unique().head(MOST_BLOCKS + 1))
            if len(found := self._source.arrays(distinct)[_CLUSTER]) > MOST_BLOCKS:
                return None
        return np.sort(found)

    def _hashed(self, frame: Frame) -> Frame:
        return self._source.natively(self._source.backend.hashed, frame, _CLUSTER)

    def _layouts(self) -> Iterator[tuple[int, _Blocking]]:
        """From the best down, each with its number of units."""
        if self._hashes is not None:
            most = min(_GROUPS // (4 * len(self._hashes)), _FINEST)
            for resolution in range(most, _RESOLUTIONS[0] - 1, -1):
                yield len(self._hashes), _Blocking(None, resolution)
        n_blocks = MOST_BLOCKS
        while n_blocks >= _FEWEST_BLOCKS:
            for resolution in range(_RESOLUTIONS[1], _RESOLUTIONS[0] - 1, -1):
                yield n_blocks, _Blocking(n_blocks, resolution)
            n_blocks //= 2

    def _layout(self, sizes: list[int], room: int) -> _Blocking:
        for n_units, layout in self._layouts():
            if np.minimum(sizes, n_units * 2 * layout.resolution).sum() <= room:
                return layout
        raise LimitError(
            "The clusters of so many segments do not fit the memory allowed. Take fewer segments "
            "or models at a time, or for a file raise memory_limit (--memory-limit in the command)."
        )

    def designs(
        self, counted: Counted, rankings: Mapping[int, Ranking], codes: Mapping[str, int]
    ) -> dict[int, BlockDesign]:
        """For one model's rankings, as `Groups.rankings` gives them."""
        whole = rankings[OVERALL]
        found = {OVERALL: self.design(counted, whole, _edges(whole, self._whole), is_whole=True)}
        if codes:
            edges = _edges(whole, layout := self._by_segment)
            totals = self._totals(counted, edges, layout, [SEGMENT])
            for code, members in by_segment(segment_codes(totals.keys.pop(SEGMENT), codes)):
                own = totals.take(members)
                found[code] = self._design(own, counted.role, edges, rankings[code], layout)
        return found

    def design(
        self, counted: Counted, ranking: Ranking, edges: Array, *, is_whole: bool
    ) -> BlockDesign:
        """For all the rows that are ``counted``."""
        layout = self._whole if is_whole else self._by_segment
        totals = self._totals(counted, edges, layout, [])
        return self._design(totals, counted.role, edges, ranking, layout)

    def _totals(self, counted: Counted, edges: Array, layout: _Blocking, keys: list[str]) -> Totals:
        source, hashes = self._source, nw.col(_CLUSTER)
        frame = self._hashed(counted.frame).with_columns(
            (hashes % layout.n_blocks if layout.n_blocks else hashes).alias(_BLOCK)
        )
        score = nw.col(counted.role).cast(nw.Float64)
        if max(map(abs, counted.score_range)) > LARGEST:
            score = score.clip(-LARGEST, LARGEST)
        sums = {name: one for name, one in counted.sums.items() if not name.endswith(SQUARED)}
        sums[SCORE] = source.weighted(score)
        return totals_of(source, frame, {counted.role: edges}, sums, [*keys, _BLOCK], [_CLUSTER])

    def _design(
        self, totals: Totals, role: str, edges: Array, ranking: Ranking, layout: _Blocking
    ) -> BlockDesign:
        totals.check(role, edges, ranking)
        blocks, size = totals.keys[_BLOCK], layout.n_blocks
        if size is None:
            assert self._hashes is not None
            blocks, size = self._hashes.searchsorted(blocks), len(self._hashes)
        first = np.ones((2, size))
        np.minimum.at(first, (1 - totals.keys[POSITIVE], blocks), totals.keys[_CLUSTER] / 2.0**63)
        coarse = [
            Coarse.of(part, own, blocks.take(members), ranking.grid)
            for part, (own, members) in zip(
                ranking.classes, totals.classes(role, edges), strict=True
            )
        ]
        return BlockDesign(
            place=None,
            coarse=coarse,
            first_hashes=first,
            n_blocks=layout.n_blocks or math.inf,
            number=next(self._numbers),
        )


def _edges(ranking: Ranking, layout: _Blocking) -> Array:
    """The lowest score gets a range of its own, as the highest does: either may be infinite."""
    edges = np.union1d(ranking.quantile_scores(layout.resolution), near_the_top(ranking, 4))
    return np.union1d(edges, next_above(ranking, edges[:1]))
