"""What every format is read as, and how the named columns are found in a header."""

import glob
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.columns import position_of
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.named import Column

Columns = Mapping[str, Column]

SUSPECT = "is_suspect"
# Python's white space, and the spaces of no width.
SPACES = (
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
    "\u2008\u2009\u200a\u200b\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
)


class Declared(NamedTuple):
    """What a format says about a column, beyond the type that DuckDB reads it as.

    ``is_number`` and ``is_boolean`` mark text that was made from such values. ``value_labels``
    gives the words for codes, and ``order`` the categories where they have one.
    """

    is_number: bool = False
    is_boolean: bool = False
    time_zone: str | None = None
    duration_unit: str | None = None
    period: str | None = None
    order: list[Any] | None = None
    value_labels: dict[Any, str] | None = None


class FileTable(NamedTuple):
    """A query for the named columns, each under the name of its role.

    ``locate`` words where a row of the result is in the file. ``tidied`` reads the file again,
    slowly, when DuckDB rejects it: for a table that DuckDB accepts, or a refusal with the row.
    With ``verify`` the query has a column `SUSPECT`, and where that is true in any row, ``verify``
    takes a closer look and may refuse. ``is_text`` marks a format with no types and no null.
    """

    query: str
    locate: Callable[[int], str]
    tidied: Callable[[], "FileTable"] | None = None
    verify: Callable[[], None] | None = None
    declared: Mapping[str, Declared] = {}
    is_text: bool = False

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


def path_list(paths: Iterable[Path]) -> str:
    return f"[{', '.join(map(path_literal, paths))}]"


def tidy(text: str) -> str:
    """Text without spaces around it, and with its accents in one form."""
    return unicodedata.normalize("NFC", text.strip(SPACES))


def trimmed(value: str) -> str:
    """SQL for `tidy`."""
    is_plain = (
        f"strlen({value}) = length({value}) AND ascii({value}) > 32 AND ascii({value}[-1]) > 32"
    )
    slowly = f"nfc_normalize(trim({value}, {literal(SPACES)}))"
    return f"CASE WHEN {is_plain} THEN {value} ELSE {slowly} END"


def folded(text: str) -> str:
    """Text without what people vary by accident: case, stray spaces and the form of accents."""
    return unicodedata.normalize("NFC", " ".join(text.strip(SPACES).split())).casefold()


def n_named(header: Sequence[str], columns: Columns) -> int:
    """How many of the roles have a column in ``header``."""
    present = set(map(folded, header))
    return sum(folded(column.name) in present for column in columns.values())


def position_in(header: Sequence[str], name: str) -> int:
    """Where a column is. An exact name wins over one that differs in case."""
    names, name = [field.strip() for field in header], name.strip()
    if name not in names:
        names = [name if folded(field) == folded(name) else field for field in names]
    return position_of(name, names)


def positions_in(header: Sequence[str], columns: Columns) -> dict[str, int]:
    return {role: position_in(header, column.name) for role, column in columns.items()}


def empty_file() -> InputError:
    return InputError("The file is empty. It needs a header and at least one row.")
