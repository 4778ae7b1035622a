"""CSV and its kin. DuckDB reads the rows; the csv module finds the header and words errors."""

import importlib.util
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from rankcut.errors import InputError
from rankcut.inputs.file import File
from rankcut.inputs.files import quotes
from rankcut.inputs.files.headers import MAX_TITLE_ROWS, Row, best_header, numbered_header
from rankcut.inputs.files.sheets import Layout, Sheet
from rankcut.inputs.files.streams import MAX_LINE, text_lines, wrong_encoding
from rankcut.inputs.files.table import Columns, empty_file

_SEPARATORS = ",;\t|"
_SPACES = " "  # as a separator, any run of spaces and tabs
_TAIL_BYTES = 65_536


def _private_csv() -> Any:
    """The csv module's parser, loaded again: its limit on a field holds for all who share it."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE)
    return module


_CSV = _private_csv()


def delimited_sheet(path: Path, file: File, needed: Columns, columns: Columns) -> Sheet:
    with closing(text_lines(path)) as lines:
        head = list(islice(lines, MAX_TITLE_ROWS + 1))
    if not "".join(head).strip():
        raise empty_file()
    if "\0" in head[0]:
        raise wrong_encoding("UTF-8")
    separator, header = _named(head, needed) if file.header else _numbered(head, needed, file)
    if file.header and _has_row_names(head, separator, header):
        header = header._replace(fields=["", *header.fields])

    def rows() -> Iterator[Row]:
        two_rows = quotes.two_rows(separator, len(header.fields), sheet.positions, columns)
        return _rows_below(path, separator, header.number, two_rows)

    sheet = Sheet(rows, header, needed, columns)
    sheet.refuse_totals(_last_row(path, separator))
    if separator != _SPACES and (line_end := _sure_line_end(head, separator, header)):
        sheet.layout = Layout(
            separator, line_end, header.number, len(header.fields), sheet.positions
        )
    return sheet


def _named(head: list[str], columns: Columns) -> tuple[str, Row]:
    """The separator that splits a row into the named columns, and that row."""
    headers = {mark: best_header(_split(head, mark), columns) for mark in _SEPARATORS}
    separator = max(headers, key=lambda mark: headers[mark][0])
    key, header = headers[separator]
    if key[0] < len(columns):  # spaces come last, as they also split the words of a title
        spaced_key, spaced = best_header(_split(head, _SPACES), columns)
        below = _filled(head, _SPACES, spaced.number)
        is_table = spaced_key[0] == len(columns) and len(next(below, [])) >= len(spaced.fields)
        if is_table or all(len(one.fields) <= 1 for _, one in headers.values()):
            return _SPACES, spaced
    return separator, header


def _numbered(head: list[str], columns: Columns, file: File) -> tuple[str, Row]:
    """Without a header, the separator that splits the rows evenly, and into enough columns."""
    # Commas and spaces also occur inside values, so the other marks go first.
    marks = "\t;| ," if file.decimal == "," else "\t;|, "
    headers = {mark: numbered_header(_split(head, mark), columns) for mark in marks}

    def fit(mark: str) -> tuple[int, bool, bool]:
        (n_named, width), _ = headers[mark]
        widths = [len(fields) for fields in _filled(head, mark, 0)]
        return n_named, width > 1, 2 * widths.count(width) > len(widths)

    separator = max(marks, key=fit)
    return separator, headers[separator][1]


def _has_row_names(head: list[str], separator: str, header: Row) -> bool:
    """Whether each row opens with a name of its own that the header skips, as R writes them."""
    width = len(header.fields) + 1
    if len(next(_filled(head, separator, header.number), [])) != width:
        return False
    rows = list(_filled(head, separator, header.number))
    rows = rows[:-1] if len(head) > MAX_TITLE_ROWS else rows  # the last may be cut short
    if len({fields[0] for fields in rows if len(fields) == width}) < len(rows):
        return False
    has_last = [bool(fields[-1].strip()) for fields in rows]  # or the rows end with a separator
    if all(line.startswith('"') for line in head[header.number - 1 : header.number + 1]):
        return any(has_last)
    return all(has_last) and separator != ","  # decimal commas add a field to each row too


def _sure_line_end(head: list[str], separator: str, header: Row) -> str | None:
    """The line end, unless DuckDB may mistake it or count the rows above the data differently."""
    top = header.fields if header.number else next(_filled(head, separator, 0), [])
    above = head[: max(header.number - 1, 0)]
    if re.search("[\r\n]", "".join(top)) or any('"' in line for line in above):
        return None
    ends = {line[len(line.rstrip("\r\n")) :] for line in head[: header.number or 1]}
    return ends.pop() if len(ends) == 1 else None


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    if separator == _SPACES:
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    elif strict:
        lines = (_without_padding(line, separator) if '" ' in line else line for line in lines)
    return _CSV.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    try:
        yield from map(Row._make, enumerate(_reader(lines, separator), 1))
    except _CSV.Error:  # an open quote ran past the limit: this is not the separator
        return


def _filled(lines: list[str], separator: str, skip: int) -> Iterator[list[str]]:
    return (row.fields for row in islice(_split(lines, separator), skip, None) if not row.is_empty)


def _rows_below(path: Path, separator: str, number: int, two_rows: str) -> Iterator[Row]:
    with closing(text_lines(path)) as lines:
        list(islice(_reader(lines, separator), number))
        rows = _reader(lines, separator, strict=True)  # or an open quote would swallow the rest
        line_number = 0
        try:
            for fields in rows:
                number += 1
                n_lines, line_number = rows.line_num - line_number, rows.line_num
                if n_lines > 1 and re.search(two_rows, separator.join(fields).replace("\r", "\n")):
                    raise quotes.stray_quote(number, n_lines)
                yield Row(number, fields)
        except _CSV.Error as error:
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
    return next((row.fields for row in rows if not row.is_empty), [])
