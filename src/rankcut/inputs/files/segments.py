"""A file's segments under the keys, and in the order, that its data frame would give them."""

import datetime
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from rankcut.inputs.chronology import DateOrder
from rankcut.inputs.files.labels import as_written
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Declared, FileTable, tidy
from rankcut.inputs.request import MISSING_SEGMENT
from rankcut.inputs.segments import SegmentColumn, SegmentKeys, segment_names

_IS_NUMERAL, _IS_WORD = 1, 2
_TRUTH = ({"True", "False"}, {"true", "false"})


def rekeyed(
    names: Iterable[Hashable], by: Sequence[SegmentKeys], date_order: DateOrder | None
) -> dict[Hashable, int]:
    """The keys of segments named by clean columns, in order, and where each stood before."""
    members = dict(zip(names, count()))
    if all(keys == SegmentKeys() for keys in by):
        return members
    found = {}
    for name, member in members.items():
        values = name if isinstance(name, tuple) else (name,)
        pairs = zip(by, values, strict=True)
        found[tuple(None if v == MISSING_SEGMENT else keys.key(v) for keys, v in pairs)] = member
    # Keys need not sort as their values do: a word may stand for a code.
    columns = []
    for at, keys in enumerate(by):
        order = None
        if keys != SegmentKeys():
            present = {name[at] if isinstance(name, tuple) else name for name in members}
            order = keys.in_order(present - {MISSING_SEGMENT})
        columns.append(SegmentColumn("A segment column", order))
    return {name: found[key] for key, name in segment_names(found, columns, date_order).items()}


def without_signed_zero(value: str) -> str:
    """SQL in which -0.0 is 0.0. They are equal, but not as text."""
    return f"CASE WHEN {value} = 0 THEN abs({value}) ELSE {value} END"


def test(word: str) -> str:
    """SQL for the bits that `of_text` takes. A plain whole number sets none."""
    return (
        f"CASE WHEN {word} IS NULL THEN 0 "
        f"WHEN ascii({word}) > ascii('9') "
        f"THEN CASE WHEN {word} IN ('True', 'False', 'true', 'false', 'inf') "
        f"THEN {_IS_NUMERAL} ELSE {_IS_WORD} END "
        f"WHEN CAST(TRY_CAST({word} AS BIGINT) AS VARCHAR) = {word} THEN 0 "
        f"WHEN CAST(TRY_CAST({word} AS DOUBLE) AS VARCHAR) = {word} THEN {_IS_NUMERAL} "
        f"ELSE {_IS_WORD} END"
    )


def of_text(
    table: FileTable, word: str, bits: int, declared: Declared, most: int, session: Session
) -> tuple[str, SegmentKeys]:
    """SQL and keys for text. It becomes numbers or booleans where that keeps every spelling."""
    if declared.order is not None:
        return word, SegmentKeys(order=[tidy(one) for one in declared.order])
    if not bits:  # so that month 10 sorts after month 9
        return f"CAST({word} AS BIGINT)", SegmentKeys()
    if bits & _IS_WORD or not (table.is_text or declared.is_number or declared.is_boolean):
        return word, SegmentKeys()
    distinct = f"SELECT DISTINCT {word} FROM ({table.query}) LIMIT {most + 2}"
    words = {one for (one,) in session.rows(distinct) if one is not None}
    if words <= _TRUTH[declared.is_boolean]:
        return f"CAST({word} AS BOOLEAN)", SegmentKeys()
    numbers = [as_written(one) for one in words - {"-0.0"}] + [0.0] * ("-0.0" in words)
    if any(isinstance(one, str) or float(one) != one for one in numbers):
        return word, SegmentKeys()
    # 1 and 1.0 are one number, but two spellings.
    keys = {float(one): one for one in numbers}
    if len(keys) < len(set(map(repr, numbers))) and not declared.is_number:
        return word, SegmentKeys()
    return without_signed_zero(f"CAST({word} AS DOUBLE)"), SegmentKeys(keys.__getitem__)


def of_typed(value: str, dtype: str, declared: Declared) -> tuple[str, SegmentKeys]:
    """SQL and keys for a stored type. Times travel as counts, which lose no zone or digit."""
    if dtype.startswith("TIMESTAMP"):
        unit = "ns" if dtype.endswith("_NS") else "us"
        is_zoned = "TZ" in dtype or "ZONE" in dtype
        if is_zoned or unit == "ns":
            zone = (declared.time_zone or "UTC") if is_zoned else None
            return f"epoch_{unit}({value})", SegmentKeys(lambda ticks: _time(ticks, unit, zone))
    if dtype in ("TIME_NS", "TIME WITH TIME ZONE"):  # older Arrow marks every time of day as UTC
        return f"CAST({value} AS TIME)", SegmentKeys()
    if declared.period or declared.duration_unit:
        return value, SegmentKeys(lambda ticks: _span(ticks, declared))
    if words := declared.value_labels:
        return value, SegmentKeys(lambda code: words.get(code, code))
    return value, SegmentKeys(order=declared.order)


def _time(ticks: int, unit: Any, zone: str | None) -> datetime.datetime:
    if zone is None and ticks % 1000 == 0:
        return datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=ticks // 1000)
    # A datetime has no nanoseconds, and takes the hour that autumn repeats for the same hour.
    import pandas as pd

    time: datetime.datetime = pd.Timestamp(np.datetime64(ticks, unit))
    return time if zone is None else pd.Timestamp(time, tz="UTC").tz_convert(zone)


def _span(ticks: int, declared: Declared) -> Any:
    import pandas as pd

    if declared.period:
        return pd.Period(ordinal=ticks, freq=declared.period)
    return pd.Timedelta(ticks, declared.duration_unit)
