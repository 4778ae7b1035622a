"""Which segments of a stack can have their intervals worked out together, and their `Batch`."""

from typing import Any

import numpy as np

from rankcut.core.batch import Batch, Padded
from rankcut.core.ranking import Ranking, can_be_crossed
from rankcut.core.scores import COUNT, ClassScores
from rankcut.core.sorting import grouped, run_starts, sort_with_order
from rankcut.core.stack import BATCH_ROWS, Stack, flagged_at
from rankcut.support.results import Array
from rankcut.support.threads import spans

_MOST_SEGMENTS = 500  # in a batch for intervals, each of which may keep its resamples
_LARGE = 12_000  # rows, from which a segment's intervals are quicker by themselves
_SMALL = 32  # rows, under which sizes are not told apart


def _rows_of(stack: Stack, segments: Array) -> tuple[Array, Array]:
    """Their rows, and for each the position of its segment among them."""
    sizes = stack.bounds.take(segments + 1) - stack.bounds.take(segments)
    shifts = stack.bounds.take(segments) - (sizes.cumsum() - sizes)
    owners = np.arange(len(segments)).repeat(sizes)
    return np.arange(len(owners)) + shifts.take(owners), owners


def uncertain(stack: Stack, segments: Array) -> Array:
    """Those whose scores are all probabilities, and none exactly 0 or 1."""
    rows, owners = _rows_of(stack, segments)
    scores, (zero, one) = stack.scores.take(rows), stack.scale.certain
    is_fit = (scores > zero) & (scores < one) & (stack.scale.grades is None)
    return segments.compress(np.bincount(owners[~is_fit], minlength=len(segments)) == 0)


def _classes(stack: Stack, rows: Array, bins: Array) -> list[ClassScores]:
    """These rows by class, with their bins for scores."""
    is_positive = stack.is_positive.take(rows)
    positive, negative = (
        ClassScores(bins.take(own), {n: v.take(rows.take(own)) for n, v in stack.sums.items()})
        for own in map(np.flatnonzero, (is_positive, ~is_positive))
    )
    return [positive, negative if stack.factor == 1 else negative.scaled(stack.factor)]


def alike(stack: Stack, segments: Array, level: Any) -> list[Array]:
    """The small ones, in groups for which an interval goes through the same steps.

    They agree on which classes have no rows or one, on whether weights are equal, and on
    which of the four cells at the level are empty. With no level, on whether all scores tie.
    """
    sizes = np.diff(stack.bounds).take(segments)
    is_small = (sizes > 0) & (sizes < _LARGE)
    segments, sizes = segments[is_small], sizes[is_small]
    if not len(segments):
        return []
    rows, owners = _rows_of(stack, segments)
    scores, starts = stack.scores.take(rows), sizes.cumsum() - sizes
    halves = Padded(np.arange(2 * len(sizes)), np.array([-1.0, 0.0]), len(sizes))
    bins = 2 * owners + (False if level is None else flagged_at(scores, level))
    positive, negative = map(halves.filled, _classes(stack, rows, bins))
    totals = Ranking(positive, negative)
    traits = [totals.are_weights_equal]
    for part in filter(len, totals.classes):
        traits += [part.sizes > 1, *(part.sums[COUNT] > 0).T]
    if level is None:
        traits.append(np.minimum.reduceat(scores, starts) < np.maximum.reduceat(scores, starts))
    kinds = np.log2(sizes.clip(_SMALL)).astype(int)
    for trait in traits:
        kinds = 2 * kinds + trait
    order = np.lexsort((sizes, kinds))
    return [
        segments.take(same[some])
        for same in np.split(order, run_starts(kinds.take(order))[1:])
        for some in spans(len(same), min(BATCH_ROWS // sizes[same[-1]], _MOST_SEGMENTS))
    ]


def batch_of(stack: Stack, segments: Array, level: Any) -> Batch:
    """Of segments that are `alike`, split at the level, or else under their top scores."""
    rows, owners = _rows_of(stack, segments)
    order = sort_with_order(stack.scores.take(rows))[1]
    rows = rows.take(order.take(grouped(owners.take(order), 0)[0]))
    scores, is_new = stack.scores.take(rows), np.ones(len(rows), bool)
    is_new[1:] = (scores[1:] != scores[:-1]) | (owners[1:] != owners[:-1])
    scores, owners = scores.compress(is_new), owners.compress(is_new)
    if level is None:
        layout = Padded.of(owners, np.append(owners[1:] != owners[:-1], True), (0, 0))
    else:
        room = int(can_be_crossed(level, scores.dtype))
        layout = Padded.of(owners, flagged_at(scores, level), (room, room))
    parts = _classes(stack, rows, is_new.cumsum() - 1)
    return Batch(map(layout.filled, parts), layout.scale(stack.scale, scores))
