"""The compiled tree walk. Importing this needs numba.

Each row goes down each tree once. A shuffle is followed further only from the first split where
its value turns the other way: a detour. A block's detours then advance together, a level at a
time and without branching, which keeps the processor busy while it waits on memory.

Indexes are unsigned throughout, because numba checks every signed one for being negative.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy import uint64 as index

from rankcut.support.results import Array

NODE = np.dtype([("number", "f8"), ("column", "u4"), ("child", "u4", 2)], align=True)
LEAF = index(1 << 31)  # set in a link to a leaf, whose number is its value and not a threshold
REPEATS_AT_ONCE = 8

# What is known of a detour: where it is, its row's first entry, its group, its row and repeat.
_LINK, _FIRST, _GROUP, _WHO = range(4)
_EIGHT = index(REPEATS_AT_ONCE)
_ONE = index(1)
_BLOCK_SLOTS = 32_768


def _compiled[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, numba.njit(nogil=True)(function))


@_compiled
def _find_detours(
    nodes: Array,
    root: Any,
    entries: Array,
    columns: Array,
    shape: Any,
    reached: Array,
    detours: Array,
    taken: Array,
) -> Any:
    """Walk each row's own path into ``reached``, and list the detours from it."""
    n_rows, width, n_groups, n_repeats = shape
    count = index(0)
    for slot in range(len(taken)):
        taken[slot] = 0
    for row in range(n_rows):
        link, first, mark = index(root), index(row * width), index(row + _ONE)
        while link < LEAF:
            node = nodes[link]
            threshold, column = node.number, node.column
            side = index(entries[first + column] > threshold)
            group = index(columns[column, 0])
            if group < n_groups:
                given, other = first + columns[column, 1], node.child[side ^ _ONE]
                for repeat in range(n_repeats):
                    slot = group * n_repeats + repeat
                    turns = index(entries[given + repeat] > threshold) ^ side
                    is_new = turns & index(taken[slot] != mark)
                    taken[slot] = max(index(taken[slot]), mark * turns)
                    detours[count, _LINK] = other
                    detours[count, _FIRST] = first
                    detours[count, _GROUP] = group
                    detours[count, _WHO] = row * _EIGHT + repeat
                    count += is_new
            link = index(node.child[side])
        reached[row] = nodes[link - LEAF].number
    return count


@_compiled
def _follow_detours(
    nodes: Array, entries: Array, columns: Array, detours: Array, count: Any, active: Array
) -> None:
    """Advance every detour until its link is to a leaf."""
    left = index(0)
    for detour in range(count):
        active[left] = detour
        left += index(detours[detour, _LINK] < LEAF)
    while left:
        still = index(0)
        for position in range(left):
            detour = active[position]
            node = nodes[detours[detour, _LINK]]
            column = index(node.column)
            is_given = index(columns[column, 0] == detours[detour, _GROUP])
            given = columns[column, 1] + (detours[detour, _WHO] % _EIGHT)
            value = entries[detours[detour, _FIRST] + column + is_given * (given - column)]
            link = node.child[index(value > node.number)]
            detours[detour, _LINK] = link
            active[still] = detour
            still += index(link < LEAF)
        left = still


@_compiled
def _add_leaves(
    nodes: Array, reached: Array, detours: Array, count: Any, shape: Any, sums: Array, kept: Array
) -> None:
    """One addition to each sum, so that it rounds exactly as the model's own does."""
    n_rows, _, n_groups, n_repeats = shape
    n_slots = n_groups * n_repeats
    for detour in range(count):
        row, repeat = detours[detour, _WHO] // _EIGHT, detours[detour, _WHO] % _EIGHT
        slot = row * n_slots + detours[detour, _GROUP] * n_repeats + repeat
        kept[detour] = nodes[detours[detour, _LINK] - LEAF].number
        kept[detour] += sums[slot]
        detours[detour, _FIRST] = slot
    for row in range(n_rows):
        first, value = row * n_slots, reached[row]
        for slot in range(n_slots):
            sums[first + slot] += value
    for detour in range(count):
        sums[detours[detour, _FIRST]] = kept[detour]


@_compiled
def _add_trees(
    nodes: Array,
    roots: Array,
    entries: Array,
    columns: Array,
    shape: Any,
    sums: Array,
    scratch: Any,
) -> None:
    reached, kept, detours, active, taken = scratch
    for root in roots:
        count = _find_detours(nodes, root, entries, columns, shape, reached, detours, taken)
        _follow_detours(nodes, entries, columns, detours, count, active)
        _add_leaves(nodes, reached, detours, count, shape, sums, kept)


def walk(
    nodes: Array,
    roots: Array,
    start: Any,
    values: Array,
    group_of: Array,
    donors: Array,
    totals: Array,
    job: tuple[slice, slice],
) -> None:
    """Fill ``totals[:, repeats, rows]``, for up to `REPEATS_AT_ONCE` repeats.

    ``group_of`` gives each column's group, or the number of groups for one that stays put.
    """
    repeats, rows = job
    n_groups, n_repeats = len(totals), repeats.stop - repeats.start
    moved = np.flatnonzero(group_of < n_groups)
    # A row's entries are its own values, then each moved column's value in each repeat.
    columns = np.zeros((len(group_of), 2), np.uint32)
    columns[:, 0], columns[moved, 1] = group_of, len(group_of) + n_repeats * np.arange(len(moved))
    n_slots = n_groups * n_repeats
    size = min(max(_BLOCK_SLOTS // n_slots, 64), 512)
    most = size * n_slots + 1
    scratch = (
        np.empty(size, totals.dtype),
        np.empty(most, totals.dtype),
        np.empty((most, 4), np.uint32),
        np.empty(most, np.uint32),
        np.empty(n_slots, np.uint32),
    )
    for first in range(rows.start, rows.stop, size):
        block = slice(first, min(first + size, rows.stop))
        own = values[block]
        given = values[donors[repeats, block].T[:, None, :], moved[:, None]]
        entries = np.concatenate([own, given.reshape(len(own), -1)], axis=1, dtype=float)
        shape = tuple(index(n) for n in (*entries.shape, n_groups, n_repeats))
        sums = np.full((len(own), n_groups, n_repeats), start)
        _add_trees(nodes, roots, entries.ravel(), columns, shape, sums.ravel(), scratch)
        totals[:, repeats, block] = sums.transpose(1, 2, 0)
