"""A table as a page holds it: its cells, and its download."""

import re
import sys
from itertools import count, zip_longest
from typing import Any, NamedTuple
from urllib.parse import quote

from rankcut.reporting.listing import Listing, Live, csv_field
from rankcut.reporting.room import Room

_FEWEST_ROWS = 12
_LONGEST_NAME = 80  # characters, which file systems count in bytes


class Download(NamedTuple):
    """``link`` holds the file at the report's cut. The script builds it from its ``recipe``
    where the cut has moved, or where the page has no room for a link.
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


def _briefly(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) and abs(value) < 1e5 else value


def _fields(listing: Listing, *, is_long: bool) -> list[list[str]]:
    exported = [
        [*map(_briefly, one)] if is_long and not column.is_score else one
        for column in listing.columns
        for one in column.exported()
    ]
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

    ``model`` goes into the name of a file that is not otherwise somebody's. A page with no script
    has no ``room`` to keep to: it shows every row and links every file.
    """

    def __init__(self, room: Room | None = None, model: str = "") -> None:
        self._model, self._taken = model, set[str]()
        self._most_rows = room.rows if room else sys.maxsize
        self._left_for_links = room.links if room else sys.maxsize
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

    def _download(self, listing: Listing, *, is_long: bool) -> Download:
        fields, recipe = _fields(listing, is_long=is_long), dict[str, Any]()
        link = _link(fields)
        if is_linked := not is_long and len(link) <= self._left_for_links:
            self._left_for_links -= len(link)
        else:
            recipe["rows"] = fields
        if any(column.follows for column in listing.columns):
            recipe["liveRows"] = _live_fields(listing)
        name = self._name(listing.file, listing.whose)
        return Download(name, link if is_linked else None, self._keep(recipe) if recipe else None)

    def add(self, listing: Listing, turn: int | None = None, among: int = 1) -> PageTable:
        """A long table shows its first few rows and its last, which may be the latest.

        It shares the room of one ``among`` so many.
        """
        cells = (zip_longest(one.shown(), one.follows) for one in listing.columns)
        rows = list(zip(*cells, strict=True))
        most = max(self._most_rows // among, _FEWEST_ROWS)
        left_out, gap = max(len(rows) - most, 0), most // 4
        del rows[gap : gap + left_out]
        download = self._download(listing, is_long=left_out > 0)
        return PageTable(listing, rows, gap, left_out, download, turn)
