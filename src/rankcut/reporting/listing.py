"""A table of a report: as text to read, and as numbers to export."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rankcut.support import text
from rankcut.support.results import Estimate

_FORMULA_STARTS = ("=", "+", "-", "@")
_ENDS = ("value", "low", "high")


def weighted(name: str, is_weighted: bool) -> str:
    """The name of a count that adds up any weights."""
    return name + " (weighted)" * is_weighted


def sampled(name: str, is_weighted: bool) -> str:
    """The name of a count that ignores any weights."""
    return name + " (sampled)" * is_weighted


class Live(NamedTuple):
    """A figure that follows the page's cut: which model's stops hold it, and by what name."""

    model: int
    name: str


class ListedColumn(NamedTuple):
    """Words, numbers or estimates. ``show`` writes a number: one function, or one for each row.

    A score must keep all its digits wherever it is written, to select the same rows.
    """

    name: str
    values: Sequence[Any]
    show: Callable[[float], str] | Sequence[Callable[[float], str]] = text.number
    follows: Sequence[Live] = ()
    is_score: bool = False

    @property
    def is_words(self) -> bool:
        return all(isinstance(value, str) for value in self.values)

    @property
    def shows(self) -> Sequence[Callable[[float], str]]:
        return [self.show] * len(self.values) if callable(self.show) else self.show

    def shown(self) -> list[str]:
        return [_shown(value, show) for value, show in zip(self.values, self.shows, strict=True)]

    def exported(self) -> list[list[Any]]:
        """Under its name; estimates make three columns."""
        if not any(isinstance(value, Estimate) for value in self.values):
            return [[self.name, *self.values]]
        names = self.name, f"{self.name} low", f"{self.name} high"
        return [
            [name, *(getattr(value, end, value if end == "value" else "") for value in self.values)]
            for name, end in zip(names, _ENDS, strict=True)
        ]


def _shown(value: Any, show: Callable[[float], str]) -> str:
    if isinstance(value, Estimate):
        return value.describe(show)
    return value if isinstance(value, str) else show(value)


def csv_field(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets a quote in front."""
    if isinstance(value, str):
        words = text.printable(value)
        words = f"'{words}" if words.lstrip().startswith(_FORMULA_STARTS) else words
        return '"{}"'.format(words.replace('"', '""')) if re.search('[",]', words) else words
    if isinstance(value, int):
        return str(value)
    return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")


class Listing(NamedTuple):
    """A table whose first column names its rows. ``file`` is the name of its download, and
    ``whose`` follows that where a report has several of the kind.
    """

    caption: str
    file: str
    columns: Sequence[ListedColumn]
    whose: str = ""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.shown() for column in self.columns), strict=True))
