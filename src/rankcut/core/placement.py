"""How the two classes' sorted scores interleave. Weights play no part, so resamples share it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rankcut.core.sorting import run_starts, search_sorted
from rankcut.support.results import Array


class Steps(NamedTuple):
    """Every distinct score, falling, and each class's first entry at or above it.

    The indexes have one extra item in front, for flagging nobody.
    """

    thresholds: Array
    positive: Array
    negative: Array


class Placement:
    """Searches of the positives into the negatives, each made once and only when asked for."""

    def __init__(self, positive: Array, negative: Array) -> None:
        self._positive = positive
        self._negative = negative

    @cached_property
    def negatives_below(self) -> Array:
        """For each positive entry, how many negative entries score less."""
        return search_sorted(self._negative, self._positive)

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """The positive entries that tie with negatives, and where those negatives end."""
        below, negative = self.negatives_below, self._negative
        if not len(negative):
            return below[:0], below[:0]
        tied = (negative.take(below, mode="clip") == self._positive).nonzero()[0]
        if not len(tied):
            return tied, tied
        # Most ties are with a single entry, which needs no second search.
        scores, ends = self._positive.take(tied), below.take(tied) + 1
        longer = (negative.take(ends, mode="clip") == scores).nonzero()[0]
        ends[longer] = negative.searchsorted(scores.take(longer), "right")
        return tied, ends

    @cached_property
    def negatives_not_above(self) -> Array:
        """For each positive entry, how many negative entries score less or the same."""
        tied, ends = self.ties
        if not len(tied):
            return self.negatives_below
        result = self.negatives_below.copy()
        result[tied] = ends
        return result

    @cached_property
    def own_ties(self) -> tuple[Array, Array]:
        """For each positive entry, where its run of equal scores starts and ends."""
        size = len(self._positive)
        edges = np.append(run_starts(self._positive), size)
        if len(edges) > size:
            return edges[:-1], edges[1:]
        lengths = np.diff(edges)
        return edges[:-1].repeat(lengths), edges[1:].repeat(lengths)

    @cached_property
    def steps(self) -> Steps:
        n_positive, n_negative = len(self._positive), len(self._negative)
        slots = self.negatives_below + np.arange(n_positive)
        is_positive = np.zeros(n_positive + n_negative, bool)
        is_positive[slots] = True
        scores = np.empty(len(is_positive), self._positive.dtype)
        scores[slots] = self._positive
        scores[~is_positive] = self._negative
        gaps = np.diff(slots, prepend=-1, append=len(scores))
        positive = np.arange(n_positive, -1, -1).repeat(gaps[::-1])
        entries = np.arange(len(scores), -1, -1)
        scores = scores[::-1]
        if not (is_last := scores[1:] != scores[:-1]).all():
            entries = np.concatenate([[len(scores)], len(scores) - 1 - is_last.nonzero()[0], [0]])
            scores, positive = scores[::-1].take(entries[1:]), positive.take(len(scores) - entries)
        entries -= positive
        return Steps(scores, positive, entries)
