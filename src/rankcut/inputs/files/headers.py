"""Find the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.files.table import Columns, folded, n_named, positions_in
from rankcut.support import text

MAX_TITLE_ROWS = 200
NUMBER = r"[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?%?"
_NO_HEADER = (
    "If the file has no header, pass rk.File(path, header=False) (--no-header in the command) "
    'and name the columns by number: "1", "2".'
)


class Row(NamedTuple):
    """``number`` counts from 1, empty rows included, as a spreadsheet does."""

    number: int
    fields: list[str]

    @property
    def is_empty(self) -> bool:
        return not "".join(self.fields).strip()


def best_header(rows: Iterable[Row], columns: Columns) -> tuple[tuple[int, ...], Row]:
    """The first row that holds the named columns, or else the likeliest, with a key to rank it."""
    best: tuple[tuple[int, ...], Row] = (0, 0, 0), Row(0, [])
    for row in islice(rows, MAX_TITLE_ROWS + 1):
        found = n_named(row.fields, columns)
        if found == len(columns):
            return (found, -row.number), row
        key = found, sum(any(map(str.isalpha, field)) for field in row.fields), -row.number
        if key > best[0] or not (best[1].fields or row.is_empty):
            best = key, row
    return best


def numbered_header(rows: Iterable[Row], columns: Columns) -> tuple[tuple[int, ...], Row]:
    """As `best_header`, for rows that have none: a row 0 that numbers the columns."""
    first = next((row.fields for row in rows if not row.is_empty), [])
    names = [str(number) for number in range(1, len(first) + 1)]
    return (n_named(names, columns), len(names)), Row(0, names)


def header_positions(header: Row, columns: Columns) -> dict[str, int]:
    try:
        return positions_in(header.fields, columns)
    except InputError as error:
        if header.number and any(re.search(NUMBER, one) for one in _unworded(header.fields)):
            raise InputError(f"{error} {_NO_HEADER}") from None
        raise


def _unworded(fields: list[str]) -> list[str]:
    return [field for field in fields if not any(map(str.isalpha, field.replace("e-", "")))]


def refuse_data_as_header(
    header: Row, below: Iterable[Row], positions: dict[str, int], columns: Columns
) -> None:
    """Refuse a header whose score is a number and whose label is one of the labels below it."""
    names = {role: header.fields[at].strip() for role, at in positions.items()}
    numbers = (name for role, name in names.items() if columns[role].is_number)
    if not header.number or "label" not in names:
        return
    if not all(re.fullmatch(NUMBER, name) for name in numbers):
        return
    filled = [field.strip() for field in header.fields if field.strip()]
    if header.number == 1 and filled == [str(at) for at in range(len(filled))]:
        return  # what pandas calls columns that have no names
    at = positions["label"]
    labels = (row.fields[at : at + 1] for row in islice(below, MAX_TITLE_ROWS))
    if names["label"] in ("0", "1") or any(
        folded(names["label"]) in map(folded, x) for x in labels
    ):
        raise InputError(
            f"Row {header.number:,} holds {text.listing(names.values())}, but as values and not "
            f"as the names of columns. {_NO_HEADER}"
        )
