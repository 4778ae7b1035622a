"""Dates grouped into days, weeks, months, quarters or years, under names that sort by time."""

import datetime
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from rankcut.errors import InputError
from rankcut.inputs import columns, spans
from rankcut.inputs.chronology import WHICH_IS_THE_DAY, DateOrder
from rankcut.inputs.columns import Categories
from rankcut.inputs.spans import NotDatesError, Span
from rankcut.support import text
from rankcut.support.results import Array

type Every = Literal["day", "week", "month", "quarter", "year"]

EVERY = ("day", "week", "month", "quarter", "year")
# More distinct values than this, without their times of day, are not dates.
MOST_DATES = 100_000
EPOCH = datetime.date(1970, 1, 1)
_MISSING = frozenset(
    ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?", ".")
)


class Dated[Read](NamedTuple):
    """A source's periods for one column, and whether its dates were written as plain numbers."""

    periods: Read
    are_numbers: bool = False


def period_name(day: datetime.date, every: str) -> str:
    if every == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    if every == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"day": 10, "month": 7, "year": 4}[every]]


def name_of_day(number: int, every: str, title: str) -> str:
    """From the days since 1970."""
    try:
        return period_name(EPOCH + datetime.timedelta(number), every)
    except OverflowError:
        raise InputError(f"{title} has a date outside the years 1 to 9999. Correct it.") from None


def period_names(
    values: Sequence[Any], every: str, date_order: DateOrder | None, title: str
) -> Dated[list[str | None]]:
    """The period of each value, or None where it is missing."""
    reduced = [*map(spans.reduced, values)]
    distinct = [
        one
        for one in dict.fromkeys(reduced)
        if one is not None and not (isinstance(one, str) and one.casefold() in _MISSING)
    ]
    if len(distinct) > MOST_DATES:
        raise NotDatesError(f"{title} has too many distinct values to be dates.")
    first, *others = (
        [_period_of(span, every) for span in reading]
        for reading in spans.readings(distinct, date_order, title)
    )
    for at, value in enumerate(distinct):
        if any(other[at] != first[at] for other in others):
            raise InputError(
                f"{title} has dates such as {value!r}, whose {every} depends on {WHICH_IS_THE_DAY}"
            )
        if first[at] is None:
            raise NotDatesError(
                f"{title} has {text.listing([value])}, which does not lie within one {every}. "
                "Choose a longer period for every (--every in the command)."
            )
    names = dict(zip(distinct, first, strict=True))
    return Dated([*map(names.get, reduced)], all(map(spans.is_number, distinct)))


def _period_of(span: Span, every: str) -> str | None:
    name = period_name(span.first, every)
    return name if name == period_name(span.last, every) else None


def first_dated[Name: Hashable, Read](
    candidates: Iterable[Name], read: Callable[[Name], Dated[Read]]
) -> tuple[Name, Read]:
    """The column that ``every`` is for. Plain numbers come last, as they may be anything."""
    numbers, refusals = [], []
    for name in candidates:
        try:
            found = read(name)
        except NotDatesError as error:
            refusals.append(str(error))
            continue
        if not found.are_numbers:
            return name, found.periods
        numbers.append((name, found.periods))
    if not numbers:
        lead = "every needs a column of dates. " * (len(refusals) > 1)
        raise InputError(lead + " ".join(refusals))
    return numbers[0]


def in_periods(
    column: Any, every: str, date_order: DateOrder | None, title: str
) -> Dated[Categories]:
    """A column in memory, coded by period."""
    if (times := _wall_times(column)) is None:
        numbers = columns.plain_numbers(column)
        is_float = numbers is not None and numbers.dtype.kind == "f"
        codes, values = columns.categories(np.floor(numbers) if is_float else column)  # type: ignore[arg-type]
        names, are_numbers = period_names(values, every, date_order, title)
    else:
        codes, days = _days(times)
        names, are_numbers = [name_of_day(day, every, title) for day in days], False
    places = {name: at for at, name in enumerate(sorted(filter(None, set(names))))}
    recoded = np.array([*(places[name] if name else -1 for name in names), -1], np.int32)
    return Dated(Categories(recoded.take(codes), list(places)), are_numbers)


def days_of(column: Any) -> Array | None:
    """The days since 1970, with NaN where missing, if the column's type is one of dates."""
    if (times := _wall_times(column)) is None:
        return None
    return np.where(np.isnat(times), np.nan, times.astype("datetime64[D]").view(np.int64))


def _wall_times(column: Any) -> Array | None:
    """What the clock showed in the column's own zone, if its type is one of dates or times."""
    if isinstance(column, Categories):
        return None
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind == "M" else None
    if columns.is_pandas(column):
        if column.dtype.kind != "M":
            return None
        local = column.dt.tz_localize(None) if getattr(column.dt, "tz", None) else column
        return np.asarray(local.astype(local.dtype if _is_numpy(local) else "datetime64[us]"))
    import narwhals.stable.v2 as nw

    if column.dtype not in (nw.Date, nw.Datetime):
        return None
    zone = getattr(column.dtype, "time_zone", None)
    if zone and zone[0] in "+-":  # which older versions of Arrow look up by name
        offset = datetime.datetime.strptime(zone, "%z").utcoffset()
        utc = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
        return np.asarray(utc + np.timedelta64(offset))
    return np.asarray((column.dt.replace_time_zone(None) if zone else column).to_numpy())


def _is_numpy(series: Any) -> bool:
    return isinstance(series.dtype, np.dtype)


def _days(times: Array) -> tuple[Array, list[int]]:
    """Each row's position among some days since 1970, or -1, and those days."""
    days, is_given = times.astype("datetime64[D]").view(np.int64), ~np.isnat(times)
    if not is_given.any():
        return np.full(len(days), -1), []
    given = days if is_given.all() else days[is_given]
    first, last = int(given.min()), int(given.max())
    if last - first < min(MOST_DATES, len(days)):
        return np.where(is_given, days - first, -1), list(range(first, last + 1))
    distinct = np.unique(given)
    return np.where(is_given, distinct.searchsorted(days), -1), distinct.tolist()
