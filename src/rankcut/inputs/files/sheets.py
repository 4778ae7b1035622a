"""Rows of text under a header, as CSV files and workbooks both hold them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rankcut import text
from rankcut.errors import InputError
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.streams import MAX_LINE
from rankcut.inputs.files.table import Columns, Table, n_named, path_literal, positions_in

MAX_TITLE_ROWS = 200
_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|totale|totaal|average|mean)\s*:?", re.IGNORECASE
)


class Row(NamedTuple):
    """``number`` counts from 1, empty rows included, as a spreadsheet does."""

    number: int
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()


def best_header(rows: Iterable[Row], columns: Columns) -> tuple[tuple[int, ...], Row]:
    """The first row that holds the named columns, or else the likeliest, with a key to rank it."""
    best: tuple[tuple[int, ...], Row] = (0, 0, 0), Row(0, [])
    for row in islice(rows, MAX_TITLE_ROWS + 1):
        found = n_named(row.cells, columns)
        if found == len(columns):
            return (found, -row.number), row
        key = found, sum(any(map(str.isalpha, cell)) for cell in row.cells), -row.number
        if key > best[0] or not (best[1].cells or row.is_empty):
            best = key, row
    return best


class Sheet:
    """The table below ``header``. ``rows`` starts a fresh reading of the rows below it."""

    def __init__(self, rows: Callable[[], Iterator[Row]], header: Row, columns: Columns) -> None:
        self._rows = rows
        self.header = header
        self.positions = positions_in(header.cells, columns)

    def body(self) -> Iterator[Row]:
        return (row for row in self._rows() if not row.is_empty)

    def locate(self, index: int) -> str:
        return f"row {next(islice(self.body(), index, None)).number:,}"

    def refuse_totals(self, last: list[str]) -> None:
        """Refuse a ``last`` row that opens with a word such as "Total", if no other row does."""
        at = next((at for at, cell in enumerate(last) if cell.strip()), None)
        if at is None or not _TOTAL.fullmatch(word := last[at].strip()):
            return
        alike = (row for row in self.body() if row.cells[at : at + 1] == [last[at]])
        if len(found := list(islice(alike, 2))) == 1:
            raise InputError(
                f"The last row, row {found[0].number:,}, is a totals row ({word!r}). Delete it."
            )

    def copied(self, session: Session) -> Table:
        """The named columns, written out again as strict CSV."""
        path = session.scratch_file()
        width = len(self.header.cells)
        named = max(at for at, cell in enumerate(self.header.cells) if cell.strip()) + 1
        cells: list[str] = []
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream)
            # DuckDB takes the first line break for the line end, even one inside quotes.
            writer.writerow(self.positions)
            for number, cells in self.body():
                if len(cells) != width and (len(cells) < named or "".join(cells[width:]).strip()):
                    raise _ragged(number, len(cells), width)
                writer.writerow([cells[at] for at in self.positions.values()])
        self.refuse_totals(cells)
        return Table(f"FROM {read_csv(path, list(self.positions), ',', 1)}", self.locate)


def _ragged(number: int, found: int, width: int) -> InputError:
    cause = (
        "The file may be cut off, or have a note among its rows: complete or delete that row."
        if found < width
        else "Put quotes around any value that holds the separator, such as a decimal comma."
    )
    return InputError(
        f"The file is ragged: row {number:,} has {text.plural(found, 'field')}, "
        f"but the header has {width:,}. {cause}"
    )


def read_csv(path: Path, names: list[str], separator: str, skip: int) -> str:
    """SQL that reads every field as text, guesses nothing, and rejects a malformed row."""
    types = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    return (
        f"read_csv({path_literal(path)}, columns = {{{types}}}, delim = '{separator}', "
        f"skip = {skip}, header = false, quote = '\"', escape = '\"', comment = '', "
        "auto_detect = false, strict_mode = true, hive_partitioning = false, "
        f"compression = 'none', max_line_size = {MAX_LINE}, buffer_size = {2 * MAX_LINE})"
    )
