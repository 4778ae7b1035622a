"""A feature as scores: its numbers, its days, or its commonest categories."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import filterfalse, islice
from numbers import Real
from typing import Any

import numpy as np

from rankcut.core.scale import ScoreScale
from rankcut.errors import InputError
from rankcut.inputs import columns
from rankcut.inputs.periods import EPOCH, days_of
from rankcut.support import text
from rankcut.support.results import Array

# A missing value is kept as a number under every other, so that it is counted like them.
GAP, LOWEST = -1e300, -1e299
MOST_CATEGORIES = 50
OTHER = "(other)"
ISO_DATE = r"^\d{4}-\d\d-\d\d([ T]\d|$)"
_ISO_DATE = re.compile(ISO_DATE)
_OTHER_DATE = re.compile(
    r"(\d\d?[-/. ]\w{1,9}|\w{1,9}[-/. ]\d\d?)[-/., ]+(19|20)\d\d\b|(19|20)\d\d[/.]\d\d?[/.]\d\d?\b"
)
_LEAST_COVERED = 0.1
NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = re.compile(NUMBER)
_LEAST_NUMBERS = 15


@dataclass(frozen=True)
class DateScale(ScoreScale):
    """The scores are days since 1970."""

    def number_text(self, value: float, digits: int) -> str:
        return (EPOCH + datetime.timedelta(int(value))).isoformat()

    def position(self, threshold: Any) -> Any:
        return float(np.datetime64(threshold, "D").astype(np.int64))


def categories_scale(counts: Iterable[tuple[str, int]], n_given: int, title: str) -> ScoreScale:
    """Grades for the commonest categories, and a last one for all the rest."""
    kept = sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:MOST_CATEGORIES]
    if sum(count for _, count in kept) < _LEAST_COVERED * n_given:
        raise InputError(
            f"{title} is not numbers throughout, and has too many values to be categories, such as "
            f"{text.listing((name for name, _ in kept), 3)}. Make it numbers, or group its values."
        )
    if len(kept) >= _LEAST_NUMBERS and all(_OTHER_DATE.match(name) for name, _ in kept):
        raise InputError(
            f"{title} holds dates as text, such as {text.listing([kept[0][0]])}. Make them dates, "
            "or write them as 2026-03-05."
        )
    return ScoreScale(grades=(*(name for name, _ in kept), OTHER))


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def refuse_spoilt_numbers(
    common: Sequence[str], find_odd: Callable[[], Sequence[str]], title: str
) -> None:
    """Many different numbers and a stray word are a measurement with a bad cell, not categories."""
    are_numbers = sum(map(is_number, common)) >= max(_LEAST_NUMBERS, 0.9 * len(common))
    if are_numbers and (odd := find_odd()):
        raise InputError(
            f"{title} is mostly numbers, but has {text.listing(odd, 3)}. Correct or empty those "
            "cells. If the values are codes, make them categories or start each with a letter."
        )


def as_scores(column: Any, title: str) -> tuple[Array, ScoreScale]:
    """For a column in memory."""
    values = columns.plain_numbers(column)
    if values is None and (days := days_of(column)) is not None:
        return np.nan_to_num(days, nan=GAP), DateScale()
    if values is None:
        codes, found = columns.categories(column)
        if found and all(_is_date(one) for one in found):
            days = np.array([str(one)[:10] for one in found], "datetime64[D]").astype(float)
            return np.append(days, GAP).take(codes), DateScale()
        is_coded = str(getattr(column, "dtype", "")) == "category"
        if is_coded or not all(isinstance(one, Real | Decimal) for one in found):
            words = [] if is_coded else [word for one in found if (word := str(one).strip())]
            refuse_spoilt_numbers(words, lambda: [*islice(filterfalse(is_number, words), 3)], title)
            return _of_categories(codes, found, title)
        values = np.array([*found, np.nan], np.float64).take(codes)
    values = values.astype(np.float64, copy=False)
    if not values.min() >= LOWEST:
        values = np.where(np.isnan(values) | (values == GAP), GAP, values.clip(LOWEST))
    return values, ScoreScale()


def _is_date(value: Any) -> bool:
    if not isinstance(value, str):
        return isinstance(value, datetime.date)
    try:
        return bool(_ISO_DATE.match(value) and datetime.date.fromisoformat(value[:10]))
    except ValueError:
        return False


def _of_categories(codes: Array, found: list[Any], title: str) -> tuple[Array, ScoreScale]:
    names, counts = [str(one).strip() for one in found], dict[str, int]()
    for name, count in zip(
        names, np.bincount(codes + 1, minlength=len(names) + 1)[1:].tolist(), strict=True
    ):
        if name and count:
            counts[name] = counts.get(name, 0) + count
    scale = categories_scale(counts.items(), sum(counts.values()), title)
    *kept, _ = scale.grades or ()
    places = {name: float(at) for at, name in enumerate(kept)} | {"": GAP}
    return np.array([*(places.get(name, len(kept)) for name in names), GAP]).take(codes), scale
