"""The sorted scores of one class, with whatever adds up beside them."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rankcut.core.sorting import run_starts, sort_in_place, sort_with_order
from rankcut.support.results import Array

COUNT = "count"  # rows; absent means one
WEIGHT = "weight"  # sampling weight; absent means the count
IF_FLAGGED = "if_flagged"  # weight times the payoff when flagged
IF_PASSED = "if_passed"  # weight times the payoff when not flagged
SQUARED_ERROR = "squared_error"  # weight times each loss: kept only where scores are rounded
LOG_LOSS = "log_loss"
MONEY = (IF_FLAGGED, IF_PASSED)
# A sum of squares goes by its column's name plus this. Absent means the entry's rows are alike.
SQUARED = "_squared"
_WORTH_A_LOOP = 300  # numbers for each entry


class ClassScores:
    """Entries in ascending score order. An entry is one row, or several with the same score.

    ``sums`` holds float64 totals per entry. In a batch of resamples, or of segments, each has
    a leading axis.
    """

    def __init__(self, scores: Array, sums: Mapping[str, Array]) -> None:
        self.scores = scores
        self.sums = sums
        self.weight = sums.get(WEIGHT, sums.get(COUNT))
        self._tails: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self.scores)

    def forget(self) -> None:
        self._tails = {}

    def column(self, name: str) -> Array:
        """A column of ``sums``, spelled out where it is implied."""
        if name in self.sums:
            return self.sums[name]
        if name == COUNT:
            return np.broadcast_to(1.0, len(self))
        if name == WEIGHT or (name == WEIGHT + SQUARED and WEIGHT not in self.sums):
            return self.column(COUNT)
        squares: Array = np.square(self.sums[name.removesuffix(SQUARED)])
        return squares / self.sums[COUNT] if COUNT in self.sums else squares

    def above(self, index: Any, name: str = WEIGHT) -> Array:
        """The total of a column over the entries from ``index`` up."""
        if name == WEIGHT and self.weight is None:
            return np.subtract(float(len(self.scores)), index)  # type: ignore[no-any-return]
        if name not in self._tails:
            values = self.column(name)
            if values.strides == (0,) and len(values):  # one value, repeated
                return values[0] * np.subtract(len(values), index)  # type: ignore[no-any-return]
            self._tails[name] = tail_sums(values)
        return at_entries(self._tails[name], index)

    @cached_property
    def total(self) -> Any:
        """The class's weight: a NumPy scalar, or one per resample."""
        return np.float64(len(self.scores)) if self.weight is None else self.weight.sum(axis=-1)

    @cached_property
    def n_rows(self) -> int:
        return int(self.sums[COUNT].sum()) if COUNT in self.sums else len(self)

    @cached_property
    def sizes(self) -> Any:
        """As `n_rows`, but one for each segment of a batch."""
        counts = self.column(COUNT)
        return self.n_rows if counts.ndim == 1 else counts.sum(axis=-1).astype(np.int64)

    @cached_property
    def weight_per_row(self) -> Any:
        """The weight of the row that a unit of weight typically sits in."""
        if WEIGHT not in self.sums or not len(self):
            return 1.0
        return self.column(WEIGHT + SQUARED).sum(axis=-1) / self.total

    def squared_weight(self, entries: slice) -> Any:
        """The sum of the squared weights of the rows in some entries."""
        return (
            len(self.scores[entries])
            if not self.sums
            else self.column(WEIGHT + SQUARED)[..., entries].sum(axis=-1)
        )

    def weighted_sum(self, values: Array) -> Any:
        """Sum of one value per entry times its weight. Not BLAS, whose sums vary with threads."""
        if self.weight is None:
            return values.sum(axis=-1)
        return np.einsum("...i,...i->...", self.weight, values)

    def first_flagged(self, threshold: Any) -> Array:
        """The first entry with ``score >= threshold``, under NumPy's own type promotion."""
        dtype = self.scores.dtype
        common = np.result_type(dtype, threshold)
        with np.errstate(over="ignore"):
            wanted = np.asarray(threshold, common)
            if common == dtype:
                return np.asarray(self.scores.searchsorted(wanted))
            if dtype.kind != "f":
                return np.asarray(self.scores.astype(common).searchsorted(wanted))
            # Round the threshold up into the scores' type rather than widen every score.
            narrow = wanted.astype(dtype)
            narrow = np.where(narrow < wanted, np.nextafter(narrow, dtype.type(np.inf)), narrow)
        return np.asarray(self.scores.searchsorted(narrow))

    def at_ranks(self, ranks: Array) -> Array:
        """The scores of the rows at these positions, counting rows from the lowest."""
        ranks = ranks[(ranks >= 0) & (ranks < self.n_rows)].astype(np.int64)
        if COUNT in self.sums:
            ranks = self.sums[COUNT].cumsum().searchsorted(ranks, "right")
        return self.scores.take(ranks)

    def additive_names(self) -> set[str]:
        """The columns to spell out before entries are added together."""
        squares = {name + SQUARED for name in (WEIGHT, *MONEY) if name in self.sums}
        return {COUNT, *self.sums, *squares}

    def pooled(self, starts: Array, scores: Array) -> "ClassScores":
        """Add up the entries from each of ``starts`` to the next, under a new score."""
        if not self.sums:
            return ClassScores(scores, {COUNT: np.diff(starts, append=len(self)).astype(float)})
        names = self.additive_names()
        return ClassScores(scores, {n: np.add.reduceat(self.column(n), starts) for n in names})

    def between(self, entries: slice) -> "ClassScores":
        """Some consecutive entries."""
        sums = {name: values[..., entries] for name, values in self.sums.items()}
        return ClassScores(self.scores[entries], sums)

    def scaled(self, factor: Any) -> "ClassScores":
        """The same rows with every weight multiplied by ``factor``."""
        sums = {
            name: values if name == COUNT else values * factor ** (1 + name.endswith(SQUARED))
            for name, values in {WEIGHT: self.column(WEIGHT), **self.sums}.items()
        }
        return ClassScores(self.scores, sums)


def _is_by_entry(values: Array) -> bool:
    """Whether each entry's resamples lie together in memory."""
    return values.strides[0] < values.strides[-1]


def tail_sums(values: Array) -> Array:
    """Along the last axis, the total from each entry up, and then a zero."""
    shape = *values.shape[:-1], values.shape[-1] + 1
    if not _is_by_entry(values) or math.prod(shape[:-1]) < _WORTH_A_LOOP:
        tails = np.zeros(shape, np.result_type(values, 0.0))
        np.cumsum(values[..., ::-1], axis=-1, out=tails[..., -2::-1])
        return tails
    tails = np.empty(shape, values.dtype, order="F")
    total = tails.T[-1]
    total[:] = 0
    # The same sums as `cumsum`, which adds one number at a time and is five times slower.
    for entry, out in zip(values.T[::-1], tails.T[-2::-1], strict=True):
        total = np.add(total, entry, out)
    return tails


def at_entries(values: Array, index: Any) -> Array:
    """A copy of ``values[..., index]``, laid out as they are."""
    found: Array = (
        values.T.take(index, axis=0).T if _is_by_entry(values) else values.take(index, axis=-1)
    )
    return found


def concatenated(parts: Sequence[ClassScores]) -> ClassScores:
    """The entries of one part after another, which may leave their scores out of order."""
    names = set().union(*(part.sums for part in parts))
    sums = {name: np.concatenate([part.column(name) for part in parts]) for name in names}
    return ClassScores(np.concatenate([part.scores for part in parts]), sums)


def in_order(part: ClassScores) -> tuple[ClassScores, Array]:
    """The entries sorted, and where each came from."""
    scores, order = sort_with_order(part.scores)
    return ClassScores(scores, {name: sums.take(order) for name, sums in part.sums.items()}), order


def merged(parts: Sequence[ClassScores]) -> ClassScores:
    """The rows of all ``parts``, with one entry per distinct score."""
    if len(plain := [part.scores for part in parts if not part.sums]) > 1:
        together = np.concatenate(plain)  # with nothing to carry along, a plain sort will do
        sort_in_place(together)
        starts = run_starts(together)
        counted = ClassScores(together, {}).pooled(starts, together.take(starts))
        if len(parts := [counted, *(part for part in parts if part.sums)]) == 1:
            return counted
    found = in_order(concatenated(parts))[0]
    starts = run_starts(found.scores)
    return found.pooled(starts, found.scores.take(starts))
