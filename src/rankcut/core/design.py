"""How the rows were drawn: which units are independent, and what the sample holds fixed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rankcut.core.scores import COUNT, SQUARED, WEIGHT, ClassScores
from rankcut.core.sorting import compact, run_starts
from rankcut.errors import NotApplicableError
from rankcut.support.results import Array

Classes = Sequence[ClassScores]
# One array for the positives' entries, and one for the negatives'.
ByClass = Sequence[Array]
# A class (0 for the positives) and some of its entries.
Pick = tuple[int, slice]


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """Independent rows.

    ``rows`` gives each entry's position in the input, and is kept only where models are paired.
    ``fixed_prevalence`` says that the ratio of the classes was given rather than sampled.
    ``n_blocks`` is finite if the units were dealt into that many, and only those are known.
    """

    unit: ClassVar[str] = "row"
    has_independent_rows: ClassVar[bool] = True

    rows: ByClass = ()
    fixed_prevalence: bool = False
    n_blocks: float = math.inf

    @property
    def can_pair(self) -> bool:
        """Whether it can tell which of its rows are which of another model's."""
        return bool(self.rows)

    def positions(self, purpose: str = "A paired comparison") -> ByClass:
        if not self.rows:
            raise NotApplicableError(
                f"{purpose} needs the rows themselves, and only their totals were read. Load the "
                "label and the scores into memory, or for a file raise memory_limit."
            )
        return self.rows

    def unit_counts(self, classes: Classes) -> tuple[int, int, int]:
        """How many units hold a positive, a negative, and either."""
        positive, negative = (part.sizes for part in classes)
        return positive, negative, positive + negative

    def squared_weight(self, classes: Classes, picks: Iterable[Pick]) -> Any:
        """Each unit's weight among some entries, squared and added up."""
        return sum(classes[side].squared_weight(entries) for side, entries in picks)

    def effect(self, classes: Classes, side: int) -> float:
        """How many rows of a class come together as one: the design effect on their mean rank."""
        return 1.0

    def variance_terms(self, classes: Classes, influence: ByClass, unbiased: bool) -> list[Array]:
        """Values whose squares add up to a variance. May overwrite the centred ``influence``."""
        for part, terms in zip(classes, influence, strict=True):
            if part.sums:
                terms *= np.sqrt(part.column(WEIGHT + SQUARED))
            if unbiased:
                size = part.total / part.weight_per_row
                terms *= np.sqrt(size / np.maximum(size - 1, 1))[..., None]
        return list(influence)

    def by_unit(self, terms: list[Array]) -> tuple[Array | None, Array]:
        """The units' ids and their terms. Without ids, paired rankings share their order."""
        rows = compact(list(self.positions()))
        placed = np.zeros(max(int(some.max(initial=0)) for some in rows) + 1)
        placed[rows[0]], placed[rows[1]] = terms
        return None, placed

    def units(self, classes: Classes) -> list[tuple[Array, Any]]:
        """By class: each entry's unit, numbered as in other rankings, and its repeats."""
        return [
            (rows, part.column(COUNT)) for rows, part in zip(self.positions(), classes, strict=True)
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterDesign(Design):
    """Independent clusters of rows. A segment numbers its own from 0; ``ids`` maps them back."""

    unit: ClassVar[str] = "cluster"
    has_independent_rows: ClassVar[bool] = False

    clusters: ByClass
    ids: Array | None = None

    @property
    def can_pair(self) -> bool:
        return True

    def unit_counts(self, classes: Classes) -> tuple[int, int, int]:
        return self._counts

    @cached_property
    def _counts(self) -> tuple[int, int, int]:
        positive, negative, either = (
            int(np.count_nonzero(np.bincount(some)))
            for some in (*self.clusters, np.concatenate(self.clusters))
        )
        return positive, negative, either

    def squared_weight(self, classes: Classes, picks: Iterable[Pick]) -> float:
        own = ((self.clusters[side][at], classes[side].column(WEIGHT)[at]) for side, at in picks)
        return float(np.square(np.bincount(*map(np.concatenate, zip(*own, strict=True)))).sum())

    def effect(self, classes: Classes, side: int) -> float:
        part = classes[side]
        if not len(part):
            return 1.0
        terms = part.column(WEIGHT) * centred_ranks(part)
        by_cluster = np.square(np.bincount(self.clusters[side], terms)).sum()
        return max(float(by_cluster / np.square(terms).sum()), 1.0)

    def variance_terms(self, classes: Classes, influence: ByClass, unbiased: bool) -> list[Array]:
        values = [part.column(WEIGHT) * v for part, v in zip(classes, influence, strict=True)]
        n = self._counts[2]
        totals = np.bincount(np.concatenate(self.clusters), np.concatenate(values))
        return [totals * np.sqrt(n / max(n - 1, 1))]

    def by_unit(self, terms: list[Array]) -> tuple[Array | None, Array]:
        return self.ids, terms[0]

    def units(self, classes: Classes) -> list[tuple[Array, Any]]:
        return [(codes if self.ids is None else self.ids[codes], 1) for codes in self.clusters]


def centred_ranks(part: ClassScores) -> Array:
    """Of each entry within its class. Where all of them tie, ones."""
    starts = np.append(run_starts(part.scores), len(part))
    above = part.above(starts)
    ranks = (above[:-1] + above[1:] - part.total).repeat(np.diff(starts))
    return ranks if len(starts) > 2 else np.ones(len(part))
