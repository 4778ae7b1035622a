"""From a file's fields to typed columns, after one pass that looks at every row."""

from typing import Any, NamedTuple

import duckdb

from rankcut.inputs import refusals
from rankcut.inputs.files import labels, numbers
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.table import Columns, Table
from rankcut.inputs.named import Column, wrong_type
from rankcut.inputs.request import Labels

_FIRST_ROWS = 100_000
_MOST_SPELLINGS = 1000
_TEXT = "VARCHAR"
_NUMBERS = {"BOOLEAN", "FLOAT", "DOUBLE"} | {
    sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}


class Clean(NamedTuple):
    """In ``table`` the label is true for a positive, and whatever is missing is null."""

    table: Table
    labels: Labels
    n_rows: int


class _Census(NamedTuple):
    """The rows of each spelling of the label, and the text columns that need a closer look."""

    spellings: dict[str, int]
    unusual: set[str]
    n_rows: int


def clean(table: Table, columns: Columns, pos_label: Any, session: Session) -> Clean:
    relation = session.connection.sql(table.query)
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    values = {role: _typed(role, column, types[role]) for role, column in columns.items()}
    tests = {
        role: numbers.is_not_plain(role) if column.is_number else _is_not_integer(values[role])
        for role, column in columns.items()
        if types[role] == _TEXT and (column.is_number or column.is_segment)
    }
    try:
        census = _census(table, tests, session)
    except duckdb.InvalidInputException:
        if table.tidied is None:
            raise
        table = table.tidied()
        census = _census(table, tests, session)
    if not census.n_rows:
        raise refusals.no_rows()

    def spelled(spelling: str) -> str:
        return f"label = CAST({literal(spelling)} AS {types['label']})"

    found = labels.label_values(census.spellings)
    title = columns["label"].title
    labels.refuse_strays(found, title, lambda one: table.first(session, spelled(one))[1])
    values |= _number_styles(table, columns, list(tests), census.unusual, session)
    classes = labels.classes_of(found, pos_label) if found else Labels(None, None)
    cases = (f"WHEN {spelled(one)} THEN {found[one] == classes.positive}" for one in found)
    values["label"] = f"CASE {' '.join(cases)} END" if found else "NULL::BOOLEAN"
    for role in tests.keys() - census.unusual:
        if columns[role].is_segment:  # so that month 10 sorts after month 9
            values[role] = f"CAST({values[role]} AS BIGINT)"
    picked = ", ".join(f"{value} AS {role}" for role, value in values.items())
    typed = Table(f"SELECT {picked} FROM ({table.query})", table.locate)
    return Clean(typed, classes, census.n_rows)


def _typed(role: str, column: Column, dtype: str) -> str:
    if dtype.endswith(("]", ")")) and not dtype.startswith("DECIMAL"):
        raise wrong_type(column, dtype)
    if not column.is_number:
        if dtype in ("FLOAT", "DOUBLE"):
            return f"CASE WHEN NOT isnan({role}) THEN {role} END"
        return f"nullif(nfc_normalize(trim({role})), '')" if dtype == _TEXT else role
    if dtype == _TEXT or dtype.startswith("DECIMAL"):  # a direct cast may miss the nearest double
        return numbers.plain(f"CAST({role} AS VARCHAR)").value
    if dtype not in _NUMBERS:
        raise wrong_type(column, dtype)
    return role


def _is_not_integer(value: str) -> str:
    return f"CAST(TRY_CAST({value} AS BIGINT) AS VARCHAR) IS DISTINCT FROM {value}"


def _census(table: Table, tests: dict[str, str], session: Session) -> _Census:
    """An identifier given as the label shows in the first rows, and the census stops there."""
    flags = "".join(f", bool_or({test})" for test in tests.values())
    for rows in (f"FROM ({table.query}) LIMIT {_FIRST_ROWS}", table.query):
        found = session.rows(
            f"SELECT CAST(label AS VARCHAR), count(*) AS n{flags} FROM ({rows}) GROUP BY label "
            f"ORDER BY n DESC, label LIMIT {_MOST_SPELLINGS}"
        )
        n_rows = sum(row[1] for row in found)
        if n_rows < _FIRST_ROWS or len(found) == _MOST_SPELLINGS:
            break
    unusual = {role for at, role in enumerate(tests, 2) if any(row[at] for row in found)}
    return _Census({row[0]: row[1] for row in found if row[0] is not None}, unusual, n_rows)


def _number_styles(
    table: Table, columns: Columns, text_roles: list[str], unusual: set[str], session: Session
) -> dict[str, str]:
    """SQL for the numbers that are not plain. Beside decimal commas, 1.234 is not plain either."""
    roles = [role for role in text_roles if columns[role].is_number]
    styles: dict[str, numbers.Style] = {}
    for role in sorted(roles, key=lambda role: role not in unusual):
        if role in unusual or any(style.has_decimal_comma for style in styles.values()):
            styles[role] = numbers.style_of(table, role, columns[role].title, session)
    return {role: style.value for role, style in styles.items()}
