"""A table as a page holds it: its cells, and its download."""

import re
from itertools import count, zip_longest
from typing import Any, NamedTuple
from urllib.parse import quote

from rankcut.reporting.listing import Listing, Live, csv_field

MOST_ROWS = 120
_LONGEST_NAME = 80  # characters, which file systems count in bytes


class Download(NamedTuple):
    """``link`` holds the file at the report's cut. The script builds it from its ``recipe``
    where the cut has moved, or where it is too long for a link.
    """

    name: str
    link: str | None
    recipe: int | None


class PageTable(NamedTuple):
    """``left_out`` rows belong before the row ``gap``. With a ``turn``, that model's shows it."""

    listing: Listing
    rows: list[tuple[tuple[str, Live | None], ...]]
    gap: int
    left_out: int
    download: Download
    turn: int | None


def _fields(listing: Listing) -> list[list[str]]:
    exported = [one for column in listing.columns for one in column.exported()]
    return [[*map(csv_field, row)] for row in zip(*exported, strict=True)]


def _live_fields(listing: Listing) -> list[tuple[str | Live, ...]]:
    columns = (
        [csv_field(one.name), *(one.follows or map(csv_field, one.values))]
        for one in listing.columns
    )
    return list(zip(*columns, strict=True))


def _link(fields: list[list[str]]) -> str:
    """With the byte-order mark that Excel needs to read UTF-8."""
    file = "".join(f"{','.join(row)}\r\n" for row in fields)
    return "data:text/csv;charset=utf-8," + quote(file.encode("utf-8-sig"), ",")


class Tables:
    """Gives each download a name of its own, and keeps the ``recipes`` for the script.

    ``model`` goes into the name of a file that is not otherwise somebody's.
    """

    def __init__(self, model: str = "") -> None:
        self._model, self._taken = model, set[str]()
        self.recipes: list[Any] = []

    def _name(self, file: str, whose: str) -> str:
        whose = re.sub(r"\W+", "-", whose.removeprefix(" of ") or self._model).strip("-")
        half = _LONGEST_NAME // 2
        whose = whose if len(whose) <= _LONGEST_NAME else f"{whose[:half]}-{whose[-half:]}"
        stem = f"{file}-{whose}".rstrip("-")
        names = (stem + f"-{number}" * (number > 1) for number in count(1))
        name = next(one for one in names if one.lower() not in self._taken)
        self._taken.add(name.lower())
        return f"{name}.csv"

    def _keep(self, recipe: Any) -> int:
        self.recipes.append(recipe)
        return len(self.recipes) - 1

    def every_cut(self, model: int, whose: str) -> Download:
        return Download(self._name("cuts", whose), None, self._keep({"everyCutOf": model}))

    def add(
        self, listing: Listing, turn: int | None = None, most: int | None = MOST_ROWS
    ) -> PageTable:
        """Past ``most`` rows, the page shows the first few, and the last as the latest."""
        cells = (zip_longest(one.shown(), one.follows) for one in listing.columns)
        rows = list(zip(*cells, strict=True))
        left_out, gap = max(len(rows) - (most or len(rows)), 0), (most or 0) // 4
        link, recipe = None if left_out else _link(_fields(listing)), None
        if any(column.follows for column in listing.columns):
            recipe = self._keep({"rows": _live_fields(listing), "isLive": True})
        elif left_out:
            recipe = self._keep({"rows": _fields(listing)})
        download = Download(self._name(listing.file, listing.whose), link, recipe)
        del rows[gap : gap + left_out]
        return PageTable(listing, rows, gap, left_out, download, turn)
