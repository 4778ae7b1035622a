"""Rows of text under a header, as CSV files and workbooks both hold them."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.files import quotes
from rankcut.inputs.files.headers import Row, header_positions
from rankcut.inputs.files.parts import Part, locator, naming, partition_value
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.streams import MAX_LINE
from rankcut.inputs.files.table import SUSPECT, Columns, Declared, FileTable, n_named, path_list
from rankcut.support import text

_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|totale|totaal|average|mean)\s*:?", re.IGNORECASE
)


class Layout(NamedTuple):
    """How DuckDB is to read a text file. A copy has no empty rows and no stray quotes."""

    separator: str
    line_end: str
    skip: int
    width: int
    positions: dict[str, int]
    is_copy: bool = False


class Sheet:
    """The table below ``header``. ``rows`` starts a fresh reading of the rows below it.

    It must hold the ``needed`` columns. Folders give those of the others that it lacks.
    ``layout`` is set where DuckDB can read the file itself.
    """

    def __init__(
        self, rows: Callable[[], Iterator[Row]], header: Row, needed: Columns, columns: Columns
    ) -> None:
        self._rows = rows
        self.header = header
        held = {r: c for r, c in columns.items() if r in needed or n_named(header.fields, {r: c})}
        self.positions = header_positions(header, held)
        self.layout: Layout | None = None
        self.with_stored_decimals: set[str] = set()

    def body(self) -> Iterator[Row]:
        yield from (row for row in self._rows() if not row.is_empty)

    def size(self) -> int:
        return sum(1 for _ in self.body())

    def locate(self, index: int) -> str:
        return f"row {next(islice(self.body(), index, None)).number:,}"

    def refuse_totals(self, last: list[str]) -> None:
        """Refuse a ``last`` row that opens with a word such as "Total", if no other row does."""
        at = next((at for at, field in enumerate(last) if field.strip()), None)
        if at is None or not _TOTAL.fullmatch(word := last[at].strip()):
            return
        alike = (row for row in self.body() if row.fields[at : at + 1] == [last[at]])
        if len(found := list(islice(alike, 2))) == 1:
            raise InputError(
                f"The last row, row {found[0].number:,}, is a totals row ({word!r}). Delete it."
            )

    def copied(self, session: Session) -> tuple[Path, Layout]:
        """The named columns, written out again as strict CSV."""
        width = len(self.header.fields)
        named = max(at for at, field in enumerate(self.header.fields) if field.strip()) + 1
        fields: list[str] = []
        with (
            session.scratch.new_file() as path,
            path.open("w", encoding="utf-8", newline="") as stream,
        ):
            writer = csv.writer(stream)
            # DuckDB takes the first line break for the line end, even one inside quotes.
            writer.writerow(self.positions)
            for number, fields in self.body():
                if len(fields) != width and (
                    len(fields) < named or "".join(fields[width:]).strip()
                ):
                    raise _ragged(number, len(fields), width, bool(self.header.number))
                writer.writerow([fields[at] for at in self.positions.values()])
        self.refuse_totals(fields)
        positions = {role: at for at, role in enumerate(self.positions)}
        return path, Layout(",", "\r\n", 1, len(positions), positions, is_copy=True)


def _ragged(number: int, found: int, width: int, has_header: bool) -> InputError:
    cause = (
        "The file may be cut off, or have a note among its rows: complete or delete that row."
        if found < width
        else "Put quotes around any value that holds the separator, such as a decimal comma."
    )
    return InputError(
        f"The file is ragged: row {number:,} has {text.plural(found, 'field')}, "
        f"but the {'header' if has_header else 'first row'} has {width:,}. {cause}"
    )


def sheets_table(
    parts: Sequence[Part], sheets: Sequence[Sheet], columns: Columns, session: Session
) -> FileTable:
    """One table from a sheet for each part. Neighbours of one layout share a scan."""

    def verify() -> None:
        for part, sheet in zip(parts, sheets, strict=True):
            with naming(part.name, len(parts) > 1):
                sheet.size()

    def table(copies_all: bool) -> FileTable:
        laid_out = []
        for part, sheet in zip(parts, sheets, strict=True):
            with naming(part.name, len(parts) > 1):
                in_place = None if copies_all else sheet.layout
                path, layout = (part.path, in_place) if in_place else sheet.copied(session)
            laid_out.append((layout, part._replace(path=path)))
        scans = (
            _scan([part for _, part in alike], layout, columns)
            for layout, alike in groupby(laid_out, lambda pair: pair[0])
        )
        stored = (role for sheet in sheets for role in sheet.with_stored_decimals)
        return FileTable(
            " UNION ALL ".join(scans),
            locator(parts, lambda at: sheets[at].size(), lambda at, row: sheets[at].locate(row)),
            tidied=None if copies_all else lambda: table(True),
            verify=verify,
            declared=dict.fromkeys(stored, Declared(is_number=True)),
            is_text=True,
        )

    return table(False)


def _scan(parts: Sequence[Part], layout: Layout, columns: Columns) -> str:
    """SQL that reads every field as text, guesses nothing, and rejects a malformed row."""
    separator, line_end, skip, width, positions, is_copy = layout
    fields = [f"c{at}" for at in range(width)]
    types = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
    source = (
        f"read_csv({path_list(part.path for part in parts)}, columns = {{{types}}}, "
        f"delim = '{separator}', skip = {skip}, header = false, quote = '\"', escape = '\"', "
        "comment = '', auto_detect = false, strict_mode = true, hive_partitioning = false, "
        f"compression = 'none', max_line_size = {MAX_LINE}, buffer_size = {2 * MAX_LINE})"
    )
    picked = ", ".join(
        f"{fields[positions[role]] if role in positions else partition_value(parts, column.name)} "
        f"AS {role}"
        for role, column in columns.items()
    )
    if is_copy:
        return f"SELECT {picked}, false AS {SUSPECT} FROM {source}"
    is_suspect = quotes.swallows_rows(fields, separator, line_end, positions, columns)
    # Looking at one field first spares joining them all in nearly every row.
    is_filled = (
        f"CASE WHEN ascii({fields[next(iter(positions.values()))]}) BETWEEN 33 AND 126 THEN true "
        f"ELSE regexp_matches(concat({', '.join(fields)}), '[^\\s\\pZ\\v\\x1c-\\x1f\\x85]') END"
    )
    return f"SELECT {picked}, {is_suspect} AS {SUSPECT} FROM {source} WHERE {is_filled}"
