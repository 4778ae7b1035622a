"""What every format is read as, and how the named columns are found in a header."""

import glob
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.columns import position_of
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.named import Column

Columns = Mapping[str, Column]


class Table(NamedTuple):
    """A query for the named columns, each under the name of its role.

    ``locate`` words where a row of the result is in the file. ``tidied`` reads the file again,
    slowly, when DuckDB rejects it: for a table that DuckDB accepts, or a refusal with the row.
    """

    query: str
    locate: Callable[[int], str]
    tidied: Callable[[], "Table"] | None = None

    def first(self, session: Session, condition: str, value: str = "NULL") -> tuple[str, str]:
        """A value from the first row that meets a condition, and where that row is."""
        numbered = f"SELECT *, row_number() OVER () - 1 AS at_row FROM ({self.query})"
        [(found, index)] = session.rows(
            f"SELECT {value}, at_row FROM ({numbered}) WHERE {condition} LIMIT 1"
        )
        return found, self.locate(index)


def path_literal(path: Path) -> str:
    """A local file in SQL. DuckDB would otherwise take it for a glob or an address."""
    return literal(glob.escape(str(path.absolute())))


def folded(text: str) -> str:
    """Text without what people vary by accident: case, stray spaces and the form of accents."""
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def n_named(header: Sequence[str], columns: Columns) -> int:
    """How many of the roles have a column in ``header``."""
    present = set(map(folded, header))
    return sum(folded(column.name) in present for column in columns.values())


def positions_in(header: Sequence[str], columns: Columns) -> dict[str, int]:
    """Where each role's column is. An exact name wins over one that differs in case."""
    names = [cell.strip() for cell in header]
    positions = {}
    for role, column in columns.items():
        name = column.name.strip()
        alike = [name if folded(cell) == folded(name) else cell for cell in names]
        positions[role] = position_of(name, names if name in names else alike)
    return positions


def empty_file() -> InputError:
    return InputError("The file is empty. It needs a header and at least one row.")
