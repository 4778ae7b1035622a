"""Designs for rows that stayed in an engine, of which only totals came back."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from rankcut.core.coarse import Coarse, coarse_of_all
from rankcut.core.design import ByClass, Classes, Design, Pick, centred_ranks
from rankcut.core.ranking import Ranking
from rankcut.core.scores import SQUARED, WEIGHT
from rankcut.support.results import Array


class Engine(Protocol):
    """Groups the rows again, by ranges of scores that start at each ranking's ``edges``."""

    def cells(self, rankings: Sequence[Ranking], edges: Sequence[Array]) -> list[Ranking]:
        """Paired rankings, in which a row stands for all that share a class and every range."""

    def in_blocks(self, ranking: Ranking, edges: Array) -> Ranking:
        """The same ranking, with its blocks' totals in these ranges."""


class Place(NamedTuple):
    """Where a ranking's rows are. With no ``segments``, they are all the model's."""

    engine: Engine
    model: str
    segments: frozenset[int]


@dataclass(frozen=True, eq=False, kw_only=True)
class CountedDesign(Design):
    """Independent rows. While two models are resampled, ``coarse`` holds the cells they share."""

    place: Place | None
    coarse: Sequence[Coarse] = ()

    @property
    def can_pair(self) -> bool:
        return self.place is not None

    def with_others(self, others: Sequence[Any], orders: ByClass) -> "CountedDesign":
        """For the segments of these designs as well, with all their entries in ``orders``."""
        if self.place is None:
            return self
        segments = self.place.segments.union(*(one.place.segments for one in others))
        return replace(self, place=self.place._replace(segments=segments))


@dataclass(frozen=True, eq=False, kw_only=True)
class BlockDesign(CountedDesign):
    """Independent clusters, known by the totals of the blocks that their hashes put them in.

    With few clusters each is a block. ``first_hashes`` holds, by class and block, the lowest hash
    of a cluster as a share from 0 to 1, and 1 for none. ``number`` is this ranking's alone.
    """

    unit: ClassVar[str] = "cluster"
    has_independent_rows: ClassVar[bool] = False

    first_hashes: Array
    number: int

    @property
    def can_pair(self) -> bool:
        return True

    def with_others(self, others: Sequence[Any], orders: ByClass) -> "CountedDesign":
        every = [self, *others]
        by_class = zip(*(one.coarse for one in every), strict=True)
        return replace(
            self,
            place=super().with_others(others, orders).place,
            coarse=list(map(coarse_of_all, by_class, orders, strict=True)),
            first_hashes=np.min([one.first_hashes for one in every], axis=0),
        )

    def unit_counts(self, classes: Classes) -> tuple[int, int, int]:
        return self._counts

    @cached_property
    def _counts(self) -> tuple[int, int, int]:
        """The more clusters share a block, the lower its lowest hash. Two digits of that hold."""

        def count(first: Array) -> int:
            occupied = int(np.count_nonzero(first < 1))
            if math.isinf(self.n_blocks):
                return occupied
            return int(float(f"{occupied * self.n_blocks / first.sum():.2g}") + 0.5)

        positive, negative = self.first_hashes
        return count(positive), count(negative), count(np.minimum(positive, negative))

    def _by_block(self, classes: Classes, values: Sequence[Array | None]) -> tuple[Array, float]:
        """As `Coarse.by_unit`, over the classes that have values."""
        totals, unknown = np.zeros(self.first_hashes.shape[1]), 0.0
        for coarse, part, some in zip(self.coarse, classes, values, strict=True):
            if some is not None:
                known, left = coarse.by_unit(part, some)
                totals += np.bincount(coarse.units, known, len(totals))
                unknown += left
        return totals, unknown

    def _squares(self, classes: Classes, values: Sequence[Array | None]) -> float:
        """Each cluster's total, squared and added up: that is how much the blocks vary."""
        totals, unknown = self._by_block(classes, values)
        squares = np.square(totals - totals.sum() / self.n_blocks).sum()
        return float(squares / (1 - 1 / self.n_blocks) + unknown)

    def squared_weight(self, classes: Classes, picks: Iterable[Pick]) -> float:
        picks, is_in = list(picks), [np.zeros(len(part)) for part in classes]
        for side, entries in picks:
            is_in[side][entries] = 1
        return max(self._squares(classes, is_in), super().squared_weight(classes, picks))

    def effect(self, classes: Classes, side: int) -> float:
        if not len(part := classes[side]):
            return 1.0
        ranks = centred_ranks(part)
        by_cluster = self._squares(classes, [None, ranks] if side else [ranks, None])
        return max(by_cluster / float(part.column(WEIGHT + SQUARED) @ ranks**2), 1.0)

    def variance_terms(self, classes: Classes, influence: ByClass, unbiased: bool) -> list[Array]:
        totals, unknown = self._by_block(classes, influence)
        n = int(np.count_nonzero((self.first_hashes < 1).any(axis=0)))
        return [np.append(totals * np.sqrt(n / max(n - 1, 1)), math.sqrt(unknown))]

    def by_unit(self, terms: list[Array]) -> tuple[Array | None, Array]:
        n = self.first_hashes.shape[1]
        return np.append(np.arange(n), n + self.number), terms[0]
