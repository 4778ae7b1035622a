"""Text that names dates or numbered periods, put in time order."""

import re
from collections.abc import Sequence
from typing import Literal

from rankcut.errors import InputError

type DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_ORDERS = ("dmy", "mdy", "ymd")
WHICH_IS_THE_DAY = (
    'which number is the day. Say which with date_order="dmy", "mdy" or "ymd" (--date-order in '
    "the command)."
)

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3])
}
_FIELD = re.compile(rf"\d+|(?<![a-z])(?:{'|'.join(_MONTH_NUMBERS)})(?![a-z])")
_TIME = re.compile(r"[ t,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?(?:z|[+-]\d\d:?\d*)?$")
_MONTH_AND_YEAR = re.compile(r"^(0[1-9]|1[0-2])(20\d\d)$")
_LONGEST = 60

Moment = tuple[float, ...]


class Written:
    """A value taken apart. In ``shape``, Y is four digits, M a month's name and n other digits."""

    def __init__(self, value: str) -> None:
        words = value.strip().casefold()[:_LONGEST]
        self.time: Moment = ()
        if found := _TIME.search(words):
            hour, minute, second, half = found.groups()
            hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
            words, self.time = words[: found.start()], (hours, int(minute), float(second or 0))
        words = _MONTH_AND_YEAR.sub(r"\1/\2", words)
        fields = _FIELD.findall(words)
        self.frame = _FIELD.sub("#", words)
        self.numbers = [_MONTH_NUMBERS.get(field) or int(field) for field in fields]
        self.shape = "".join("M" if f.isalpha() else "Y" if len(f) == 4 else "n" for f in fields)
        self.may_end_in_a_year = bool(fields) and len(fields[-1]) in (2, 4)

    def date(self, order: str) -> Moment | None:
        """Year, month, day and time. ``order`` speaks only where the value itself does not."""
        if len(self.shape) != 3 or not (self.may_end_in_a_year or self.shape[0] == "Y"):
            return None
        if self.shape[0] == "Y":
            order = "ymd"
        elif "M" in self.shape:
            order = "mdy" if self.shape[0] == "M" else "dmy"
        elif self.shape[2] == "Y" and order == "ymd":
            return None
        year, month, day = (self.numbers[order.index(field)] for field in "ymd")
        if not (1 <= month <= 12 and 1 <= day <= 31):
            return None
        return in_full(year), month, day, *self.time


def in_full(year: int) -> int:
    """Two digits turn at 69, as in POSIX."""
    return year if year > 99 else year + (1900 if year >= 69 else 2000)


def orders_for(example: Written, date_order: DateOrder | None) -> Sequence[str]:
    """A year of two digits comes first only between hyphens."""
    return [date_order] if date_order else DATE_ORDERS[: 2 + (example.frame == "#-#-#")]


def in_time_order(values: Sequence[str], date_order: DateOrder | None, title: str) -> list[str]:
    """Sorted ``values`` in time order, or as they are if they name no times.

    Words such as "unknown" go last. Day and month that could be swapped are refused, but only if
    that would change the order.
    """
    written = {value: one for value in values if (one := Written(value)).shape}
    dated = list(written.values())
    if len(dated) < 2:
        return list(values)
    orders = [
        [value for _, value in sorted(zip(moments, written, strict=True))]
        for moments in _readings(dated, date_order, title)
    ]
    if any(order != orders[0] for order in orders):
        example = next(
            v for order in orders for v, w in zip(order, orders[0], strict=True) if v != w
        )
        raise InputError(
            f"{title} has dates such as {example!r}, whose order depends on {WHICH_IS_THE_DAY}"
        )
    return [*orders[0], *(v for v in values if v not in written)] if orders else list(values)


def _readings(dated: list[Written], date_order: DateOrder | None, title: str) -> list[list[Moment]]:
    """Each way to read all the values as moments."""
    if all(len(one.shape) == 3 for one in dated):
        tried = ([one.date(order) for one in dated] for order in orders_for(dated[0], date_order))
        readings = [[m for m in moments if m] for moments in tried if all(moments)]
        if date_order and not readings:
            raise InputError(
                f"{title} does not hold dates in the order {date_order}. Check date_order."
            )
        return readings
    if len({one.frame for one in dated}) > 1 or len({len(one.shape) for one in dated}) > 1:
        return []
    periods = _periods(dated)
    if periods and dated[0].shape == "nM" and look_like_years([one.numbers[0] for one in dated]):
        by_year: list[Moment] = [tuple(one.numbers) for one in dated]
        return {"ymd": [by_year], None: [periods, by_year]}.get(date_order, [periods])
    return [periods] if periods else []


def look_like_years(numbers: list[int]) -> bool:
    """Days run from 1 and over most of a month, which years of two digits do not."""
    return min(numbers) > 12 and max(numbers) - min(numbers) < 12


def _periods(dated: list[Written]) -> list[Moment] | None:
    """Months, quarters, weeks and the like, all spelled one way."""
    shapes, frame = {one.shape for one in dated}, dated[0].frame
    numbers: list[Moment] = [tuple(one.numbers) for one in dated]
    if shapes == {"M"}:
        return _months_in_a_run([one.numbers[0] for one in dated])
    if shapes <= {"n", "Y"}:
        return None if frame.startswith(("-", ".")) else numbers
    if shapes in ({"YM"}, {"Yn"}):
        return None if "." in frame and max(n[1] for n in numbers) > 12 else numbers
    if shapes in ({"MY"}, {"nY"}):
        return (
            None
            if frame == "#.#" and not all(1 <= n[0] <= 12 for n in numbers)
            else [n[::-1] for n in numbers]
        )
    is_month_first = frame == "#-#" and all(1 <= n[0] <= 12 for n in numbers)
    if shapes == {"Mn"} or (
        shapes == {"nn"} and (is_month_first or frame.startswith(("#/#", "q#")))
    ):
        are_years = look_like_years([one.numbers[1] for one in dated])
        return [n[::-1] for n in numbers] if are_years else numbers
    return [n[::-1] for n in numbers] if shapes == {"nM"} else None


def _months_in_a_run(months: list[int]) -> list[Moment]:
    """With no year, November to February is one run, and any other months follow the calendar."""
    starts = {month for month in months if (month - 2) % 12 + 1 not in months}
    first = starts.pop() if len(starts) == 1 else 1
    return [((month - first) % 12,) for month in months]
