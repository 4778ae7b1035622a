"""Which columns make the segments, and the segments' names and order."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from rankcut.errors import InputError
from rankcut.inputs import columns, refusals
from rankcut.inputs.chronology import DateOrder, in_time_order
from rankcut.inputs.columns import Categories, OrderedCategories
from rankcut.inputs.request import MAX_LISTED, MISSING_SEGMENT
from rankcut.support.results import Array

# One value from each column, with None where it is missing.
Values = tuple[Any, ...]


class SegmentColumn(NamedTuple):
    """What a message calls a column, and its values in order if the user gave them one."""

    title: str
    order: Sequence[Any] | None = None


def _unchanged(value: Any) -> Any:
    return value


class SegmentKeys(NamedTuple):
    """``key`` turns a value from a file or an engine, other than null, into its segment's key.

    Only the dates of one period share a key. Segments stand in the order of their values, or in
    that of ``order``, which lists such values and may list absent ones.
    """

    key: Callable[[Any], Hashable] = _unchanged
    order: Sequence[Any] | None = None

    def in_order(self, values: Iterable[Any]) -> list[Hashable]:
        """The keys of these values, in the order of their segments."""
        places = {value: place for place, value in enumerate(self.order or ())}
        ordered = sorted(values, key=lambda value: (places.get(value, len(places)), value))
        return list(map(self.key, ordered))


class SegmentCodes(NamedTuple):
    """Each row's position in ``names``, which are in display order."""

    codes: Array
    names: list[Hashable]


def segment_columns(by: Any, data: Any) -> dict[str, Any]:
    """``by`` as columns, or their names in ``data``, each under its name ("" for a lone array)."""
    if isinstance(by, Mapping):
        pairs = [(str(name), column) for name, column in by.items()]
    elif columns.is_table(by):
        pairs = [(str(name), by[name]) for name in columns.names_of(by)]
    elif isinstance(by, list | tuple) and _lists_columns(by, data):
        pairs = [(_name_of(one) or f"by {n}" * (len(by) > 1), one) for n, one in enumerate(by, 1)]
    else:
        pairs = [(_name_of(by), by)]
    if by is None or not pairs:
        raise InputError("segments needs by=: each row's segment, or the name of a column.")
    if len(dict(pairs)) < len(pairs):
        raise InputError("The same column is given twice in by (--by in the command).")
    return dict(pairs)


def _name_of(column: Any) -> str:
    name = column if isinstance(column, str) else getattr(column, "name", None)
    return name if isinstance(name, str) else ""


def _lists_columns(by: Sequence[Any], data: Any) -> bool:
    """Whether a list holds columns or their names, and not each row's segment."""
    first: Any = next(iter(by), None)
    if not isinstance(first, str | tuple) and hasattr(first, "__len__"):
        return len(first) > len(by)
    if data is None or not isinstance(first, str):
        return False
    if not (isinstance(data, Mapping) or columns.is_table(data)):  # a file or a lazy table
        return True
    present = columns.names_of(data)
    if present and len(data[present[0]]) != len(by):
        return len(by) <= len(present)
    return all(isinstance(one, str) and one in present for one in by)


def crossed(by: Mapping[str, Categories], date_order: DateOrder | None, most: int) -> SegmentCodes:
    """A segment for each combination of values that occurs. ``by`` is keyed by title."""
    if any(len(column.values) > most for column in by.values()):
        raise refusals.too_many_segments(by, most)
    (codes, names), *others = (_of_column(one, title, date_order) for title, one in by.items())
    found = [np.fromiter(names, object, len(names))] if others else []
    for own, names in others:
        size = len(names)
        present, codes = _renumbered(codes * size + own, len(found[0]) * size)
        if len(present) > most:
            raise refusals.too_many_segments(by, most)
        found = [values.take(present // size) for values in found]
        found.append(np.fromiter(names, object, size).take(present % size))
    return SegmentCodes(codes, list(zip(*found, strict=True)) if others else names)


def _of_column(column: Categories, title: str, date_order: DateOrder | None) -> SegmentCodes:
    """Any rows without a value come last."""
    codes, names = column.codes.astype(np.intp, copy=False), list(column.values)
    has_missing = codes.min() < 0
    if has_missing and MISSING_SEGMENT in names:
        raise _two_missing()
    if not isinstance(column, OrderedCategories):
        ordered = _sorted(names, date_order, title)
        if ordered != names:
            places = dict(zip(ordered, count()))
            codes = np.array([*map(places.__getitem__, names), -1]).take(codes)
            names = ordered
    if has_missing:
        return SegmentCodes(np.where(codes < 0, len(names), codes), [*names, MISSING_SEGMENT])
    return SegmentCodes(codes, names)


def is_past_limit(found: Iterable[Values]) -> bool:
    return len({values for values in found if values != (None,)}) > MAX_LISTED


def _renumbered(codes: Array, size: int) -> tuple[Array, Array]:
    """The codes that occur, and each row's position among them."""
    if size > max(len(codes), 2**16):
        present, positions = np.unique(codes, return_inverse=True)
        return present, positions
    occurs = np.bincount(codes, minlength=size) > 0
    return np.flatnonzero(occurs), (occurs.cumsum() - 1).take(codes)


def segment_names(
    found: Iterable[Values], by: Sequence[SegmentColumn], date_order: DateOrder | None
) -> dict[Values, Hashable]:
    """The segments in display order, each with its name: a tuple if there are several columns."""
    distinct = list(dict.fromkeys(found))
    places = [
        {value: place for place, value in enumerate(_in_order({*values}, column, date_order))}
        for values, column in zip(zip(*distinct, strict=True), by, strict=True)
    ]
    distinct.sort(key=lambda values: [*map(dict.__getitem__, places, values, strict=True)])
    names = ([MISSING_SEGMENT if v is None else v for v in values] for values in distinct)
    return {v: tuple(n) if len(by) > 1 else n[0] for v, n in zip(distinct, names, strict=True)}


def _in_order(values: set[Any], column: SegmentColumn, date_order: DateOrder | None) -> list[Any]:
    if {None, MISSING_SEGMENT} <= values:
        raise _two_missing()
    if column.order is not None:
        return [*column.order, None]
    return [*_sorted(values - {None}, date_order, column.title), None]


def _sorted(values: Iterable[Any], date_order: DateOrder | None, title: str) -> list[Any]:
    try:
        present = sorted(values)
    except TypeError:
        present = sorted(values, key=str)
    if len(present) <= MAX_LISTED and all(isinstance(value, str) for value in present):
        return in_time_order(present, date_order, title)
    return present


def _two_missing() -> InputError:
    return InputError(f"A segment is called {MISSING_SEGMENT!r} and others are missing.")
