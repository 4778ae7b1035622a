"""Sorting and searching, arranged around NumPy's vectorised sort of plain values."""

import numpy as np

from rankcut.support.results import Array
from rankcut.support.threads import WORTH_A_THREAD, each, spans

_BLOCK = 65_536
_SEARCH_BLOCK = 4096


def sort_in_place(values: Array) -> None:
    """Sort ascending; a long array is split at its median so that two threads share it."""
    if len(values) < 2 * WORTH_A_THREAD:
        values.sort()
        return
    middle = len(values) // 2
    values.partition(middle)
    list(each(np.ndarray.sort, (values[:middle], values[middle:])))


def gather(values: Array, positions: Array) -> Array:
    """``values.take(positions)``, shared between threads."""
    if len(positions) < 2 * WORTH_A_THREAD:
        return values.take(positions)
    values, found = np.ascontiguousarray(values), np.empty(len(positions), values.dtype)
    blocks = spans(len(positions), _BLOCK)
    list(each(lambda block: values.take(positions[block], out=found[block], mode="wrap"), blocks))
    return found


def sort_with_order(values: Array, positions: Array | None = None) -> tuple[Array, Array]:
    """The values at ``positions`` (all by default) in ascending order, and their positions.

    ``argsort`` is several times slower than ``sort``, so each position is written into the
    lowest bits of its value and carried along. Values that differ only in those bits are then
    put right.
    """
    wanted = np.arange(len(values)) if positions is None else positions
    if len(wanted) < 4096 or values.dtype not in (np.float32, np.float64):
        order = wanted.take(values.take(wanted).argsort())
        return values.take(order), order
    values = np.ascontiguousarray(values)
    low_bits = (1 << (len(values) - 1).bit_length()) - 1
    keys = np.empty(len(wanted))
    order = keys.view(np.int64)

    def pack(block: slice) -> None:
        keys[block] = _upper_bits(values.take(wanted[block]), low_bits)
        order[block] |= wanted[block]

    list(each(pack, spans(len(wanted), _BLOCK), len(wanted)))
    sort_in_place(keys)
    order &= low_bits
    ordered = gather(values, order)
    _repair(ordered, order, low_bits)
    return ordered, order


def _upper_bits(values: Array, low_bits: int) -> Array:
    largest = np.finfo(values.dtype).max  # an infinity with bits set would be NaN
    upper = values.clip(-largest, largest).astype(np.float64, copy=False)
    upper.view(np.int64)[:] &= ~low_bits
    return upper


def _repair(ordered: Array, order: Array, low_bits: int) -> None:
    """Sort again each stretch around a descent whose values agree above ``low_bits``."""
    descents = np.flatnonzero(ordered[1:] < ordered[:-1])
    if not len(descents):
        return
    mixed = np.unique(_upper_bits(ordered[descents], low_bits))
    furthest = (np.abs(mixed).view(np.int64) | low_bits).view(np.float64)
    furthest[furthest >= np.finfo(ordered.dtype).max] = np.inf
    # A stretch is out of order only within itself, so a search for its bounds still finds them.
    starts = ordered.searchsorted(np.where(mixed > 0, mixed, -furthest))
    lengths = ordered.searchsorted(np.where(mixed < 0, mixed, furthest), "right") - starts
    slots = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    sources = slots[ordered[slots].argsort()]
    ordered[slots], order[slots] = ordered[sources], order[sources]


def search_sorted(haystack: Array, needles: Array) -> Array:
    """``haystack.searchsorted(needles)`` for sorted needles, a cache-sized block at a time."""
    if len(needles) <= 2 * _SEARCH_BLOCK:
        return haystack.searchsorted(needles)
    found = np.empty(len(needles), np.intp)

    def search(part: slice) -> None:
        some, out = needles[part], found[part]
        bounds = [*haystack.searchsorted(some[::_SEARCH_BLOCK]).tolist(), len(haystack)]
        for block, low, high in zip(
            spans(len(some), _SEARCH_BLOCK), bounds, bounds[1:], strict=False
        ):
            np.add(haystack[low:high].searchsorted(some[block]), low, out=out[block])

    list(each(search, spans(len(needles), _BLOCK), len(needles)))
    return found


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    is_start = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def compact(ids: list[Array]) -> list[Array]:
    """The same ids in the same order, renumbered if they lie too far apart to index an array."""
    if max(int(some.max(initial=0)) for some in ids) < 2 * sum(map(len, ids)):
        return ids
    codes = np.unique(np.concatenate(ids), return_inverse=True)[1]
    return np.split(codes, np.cumsum([len(some) for some in ids[:-1]]))


def grouped(codes: Array, size: int) -> tuple[Array, Array]:
    """The positions of codes under ``size`` in a stable order, and where each code's begin and end.

    Each position rides in the low bits of its code, as in `sort_with_order`.
    """
    bits = len(codes).bit_length()
    keys = np.empty(len(codes), np.int64)

    def pack(block: slice) -> None:
        np.left_shift(codes[block], bits, out=keys[block], dtype=np.int64)
        keys[block] |= np.arange(block.start, block.stop)

    list(each(pack, spans(len(codes), _BLOCK), len(codes)))
    sort_in_place(keys)
    bounds = search_sorted(keys, np.arange(size + 1) << bits)
    keys &= (1 << bits) - 1
    return keys, bounds
