"""CSV and its kin. DuckDB reads the rows; the csv module finds the header and words errors."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from rankcut.errors import InputError
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.sheets import MAX_TITLE_ROWS, Row, Sheet, best_header, read_csv
from rankcut.inputs.files.streams import MAX_LINE, text_lines, wrong_encoding
from rankcut.inputs.files.table import Columns, Table, empty_file

_SEPARATORS = ",;\t|"
_TAIL_BYTES = 65_536


def delimited_table(path: Path, columns: Columns, session: Session) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    with closing(text_lines(path)) as lines:
        head = list(islice(lines, MAX_TITLE_ROWS + 1))
    if not "".join(head).strip():
        raise empty_file()
    if "\0" in head[0]:
        raise wrong_encoding("UTF-8")
    # The separator is the one that splits a row into the named columns.
    headers = {mark: best_header(_split(head, mark), columns) for mark in _SEPARATORS}
    separator = max(headers, key=lambda mark: headers[mark][0])
    header = headers[separator][1]
    sheet = Sheet(lambda: _rows_below(path, separator, header.number), header, columns)
    sheet.refuse_totals(_last_row(path, separator))
    has_break = re.search("[\r\n]", "".join(header.cells))
    if has_break or any('"' in line for line in head[: header.number - 1]):
        return sheet.copied(session)  # two parsers may count such rows differently
    fields = [f"c{at}" for at in range(len(header.cells))]
    picked = ", ".join(f"c{at} AS {role}" for role, at in sheet.positions.items())
    # Looking at one field first spares joining them all in nearly every row.
    is_filled = (
        f"CASE WHEN ascii(c{sheet.positions['label']}) BETWEEN 33 AND 126 THEN true "
        f"ELSE regexp_matches(concat({', '.join(fields)}), '[^\\s\\pZ\\v\\x1c-\\x1f\\x85]') END"
    )
    source = read_csv(path, fields, separator, header.number)
    query = f"SELECT {picked} FROM {source} WHERE {is_filled}"
    return Table(query, sheet.locate, lambda: sheet.copied(session))


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from map(Row._make, enumerate(rows, 1))
    except csv.Error:  # an open quote ran past the limit: this is not the separator
        return


def _rows_below(path: Path, separator: str, number: int) -> Iterator[Row]:
    with closing(text_lines(path)) as lines:
        list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), number))
        # Strict, or an open quote would swallow the rows after it.
        unpadded = (_without_padding(line, separator) if '" ' in line else line for line in lines)
        rows = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in rows:
                number += 1
                yield Row(number, cells)
        except csv.Error as error:
            raise InputError(
                f"A quote in row {number + 1:,} is not closed where its field ends. The file may "
                'be cut off; if not, write a quote inside a quoted field twice ("").'
            ) from error


def _without_padding(line: str, separator: str) -> str:
    """DuckDB allows spaces after a closing quote, and the csv module does not."""
    return re.sub(rf'(?<=") +(?=[{separator}\r\n]|$)', "", line)


def _last_row(path: Path, separator: str) -> list[str]:
    with path.open("rb") as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = stream.read().decode(errors="replace").splitlines()
    rows = (row for line in reversed(lines) for row in _split([line], separator))
    return next((row.cells for row in rows if not row.is_empty), [])
