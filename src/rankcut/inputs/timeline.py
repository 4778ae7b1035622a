"""Whether a column's segments are times, and if so their order and their days."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rankcut.errors import InputError
from rankcut.inputs import spans
from rankcut.inputs.chronology import DateOrder, Written, in_time_order
from rankcut.inputs.spans import Span

_UNITS = "day|date|week|wk|month|quarter|year|period|vintage"
_TIME_COLUMN = re.compile(rf"(?<![a-z])({_UNITS})(?![a-z])")
_NUMBERED = re.compile(rf"({_UNITS}|q)[ _-]?#")
_NOT_A_MOMENT = re.compile(r"(?<![a-z])(of|on|in|since|to|age)(?![a-z])")
_LIKELY_YEARS = range(1900, 2101)


class Timeline(NamedTuple):
    """``axis`` is the column's place among those that are crossed. ``periods`` are its values in
    time order, and ``spans`` their days where those are known.
    """

    axis: int
    periods: list[Any]
    spans: dict[Any, Span]


def timeline_of(
    axis: int, column: str, values: Sequence[Any], date_order: DateOrder | None, *, is_sure: bool
) -> Timeline | None:
    """``values`` are distinct and not missing. ``is_sure`` says that they were made periods."""
    words = column.casefold()
    is_named = bool(_TIME_COLUMN.search(words) and not _NOT_A_MOMENT.search(words))
    reduced = [*map(spans.reduced, values)]
    are_numbers = all(map(spans.is_number, reduced))
    with suppress(InputError):
        first, *others = spans.readings(reduced, date_order, column)
        if (
            is_sure
            or is_named
            or not are_numbers
            or all(map(_shows_its_year, reduced, first, strict=True))
        ):
            if any(other != first for other in others):
                return Timeline(axis, _in_order(values, axis, date_order), {})
            days = dict(zip(values, first, strict=True))
            return Timeline(axis, sorted(values, key=days.__getitem__), days)
    if not is_sure and ((are_numbers and is_named) or all(map(_is_numbered, values))):
        return Timeline(axis, _in_order(values, axis, date_order), {})
    return None


def _shows_its_year(number: Any, span: Span) -> bool:
    return span.first.year in _LIKELY_YEARS and str(number).startswith(str(span.first.year))


def _is_numbered(value: Any) -> bool:
    """As "week 9", "jan" or "17-Dec" is."""
    if not isinstance(value, str):
        return False
    written = Written(value)
    is_a_month = "M" in written.shape and not re.search("[a-z]", written.frame)
    return is_a_month or bool(_NUMBERED.fullmatch(written.frame))


def _in_order(values: Sequence[Any], axis: int, date_order: DateOrder | None) -> list[Any]:
    """Segments already stand in the order of their first column."""
    if not axis:
        return list(values)
    are_words = all(isinstance(value, str) for value in values)
    return (
        in_time_order(sorted(values), date_order, "by") if are_words else sorted(values, key=float)
    )


def are_moments(timeline: Timeline) -> bool:
    """Whether the segments are single days or times, and not longer periods."""
    days = timeline.spans.values()
    return bool(days) and all(one.first == one.last for one in days)
