"""From a file's fields to typed columns, after one pass that looks at every row."""

from contextlib import suppress
from typing import Any, NamedTuple

import duckdb

from rankcut.core.scale import ScoreScale
from rankcut.inputs import refusals
from rankcut.inputs.features import DateScale
from rankcut.inputs.files import features, grades, labels, numbers, periods, segments
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.table import SUSPECT, Columns, Declared, FileTable, trimmed
from rankcut.inputs.meaning import too_large_to_negate, with_own_order
from rankcut.inputs.named import Column, wrong_type
from rankcut.inputs.periods import first_dated
from rankcut.inputs.request import Labels, Request
from rankcut.inputs.segments import SegmentKeys

_FIRST_ROWS = 100_000
_MOST_SPELLINGS = 1000
_TEXT = "VARCHAR"
_NUMBERS = {"BOOLEAN", "FLOAT", "DOUBLE"} | {
    sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}


class Clean(NamedTuple):
    """In ``table`` the label is true for a positive, and whatever is missing is null.

    ``segment_keys`` has an entry for each segment role, and ``scales`` for each score's, whose
    column holds levels.
    """

    table: FileTable
    labels: Labels
    n_rows: int
    segment_keys: dict[str, SegmentKeys]
    scales: dict[str, ScoreScale]


class _Census(NamedTuple):
    """The rows of each spelling of the label, and the bits that any row set in each test."""

    spellings: dict[str, int]
    bits: dict[str, int]
    n_rows: int


def clean(
    table: FileTable, columns: Columns, request: Request, session: Session, decimal: str | None
) -> Clean:
    relation = session.connection.sql(table.query)
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    scales = {
        role: with_own_order(one.scale, table.declared.get(role, Declared()).order)
        for role, one in columns.items()
        if one.scale
    }
    graded = {role: scale.grades for role, scale in scales.items() if scale.grades}
    columns = {
        r: one._replace(is_number=one.is_number and r not in graded) for r, one in columns.items()
    }
    values = {role: _typed(role, one, types[role], table.is_text) for role, one in columns.items()}
    written = {role: one for role, one in columns.items() if types[role] == _TEXT}
    tests = {
        role: numbers.Looks.test(role)
        for role, one in written.items()
        if one.is_number or one.is_feature
    }
    by = [role for role, one in columns.items() if one.is_segment]
    if len(by) > 1 or not request.every:
        tests |= {role: segments.test(values[role]) for role in by if role in written}
    table, census = _checked(table, tests, "label" if "label" in columns else "NULL", session)

    classes = Labels(None, None)
    if "label" in columns:
        classes, values["label"] = _classes(
            table, columns, types["label"], census, request.pos_label, session
        )
    looks = {r: numbers.Looks.of(census.bits[r]) for r, one in written.items() if one.is_number}
    styles = numbers.styles(table, columns, looks, decimal, session)
    for role, column in columns.items():
        if role in styles:
            values[role] = styles[role].value
            if column.rule is None and looks[role].may_pass_doubles:
                values[role] = numbers.exact_integers(table, styles[role], session)
        elif column.is_number and column.rule is None and _is_wide_integer(types[role]):
            style = numbers.plain(f"CAST({role} AS VARCHAR)")
            values[role] = numbers.exact_integers(table, style, session)
        elif role in graded:
            values[role] = grades.positions(
                table, values[role], graded[role], column.title, session
            )
        elif column.is_feature:
            values[role], scales[role] = _feature(
                table, {role: column}, values[role], types[role], census, decimal, session
            )
    keyed = _segments(
        table, {role: columns[role] for role in by}, values, types, census, request, session
    )
    values |= {role: value for role, (value, _) in keyed.items()}
    keys = {role: one for role, (_, one) in keyed.items()}
    for role in (role for role, scale in scales.items() if scale.is_lower):
        values[role] = _negated(table, values[role], columns[role].title, session)
    picked = ", ".join(f"{value} AS {role}" for role, value in values.items())
    typed = FileTable(f"SELECT {picked} FROM ({table.query})", table.locate)
    return Clean(typed, classes, census.n_rows, keys, scales)


def _segments(
    table: FileTable,
    by: Columns,
    values: dict[str, str],
    types: dict[str, str],
    census: _Census,
    request: Request,
    session: Session,
) -> dict[str, tuple[str, SegmentKeys]]:
    dated = {}
    if request.every:
        role, found = first_dated(
            by,
            lambda r: periods.numbered(
                table, r, values[r], types[r], by[r].title, request, session
            ),
        )
        dated[role] = found

    def plain(role: str) -> tuple[str, SegmentKeys]:
        declared, bits = table.declared.get(role, Declared()), census.bits.get(role)
        if bits is None:
            return segments.of_typed(values[role], types[role], declared)
        return segments.of_text(table, values[role], bits, declared, request.most_segments, session)

    return {role: dated.get(role) or plain(role) for role in by}


def _feature(
    table: FileTable,
    column: Columns,
    value: str,
    dtype: str,
    census: _Census,
    decimal: str | None,
    session: Session,
) -> tuple[str, ScoreScale]:
    (role,) = column
    declared = table.declared.get(role, Declared())
    if dtype in _NUMBERS or dtype.startswith("DECIMAL"):
        return f"({value})::DOUBLE", ScoreScale()
    if dtype == _TEXT and (table.is_text or declared.is_number):
        with suppress(numbers.NotNumbersError):
            looks = {role: numbers.Looks.of(census.bits[role])}
            return numbers.styles(table, column, looks, decimal, session)[role].value, ScoreScale()
    if days := features.of_dates(table, role, value, dtype, session):
        return days, DateScale()
    return features.of_categories(table, value, column[role].title, session)


def _negated(table: FileTable, value: str, title: str, session: Session) -> str:
    (dtype,) = map(str, session.connection.sql(f"SELECT {value} FROM ({table.query})").types)
    if dtype in ("FLOAT", "DOUBLE"):
        return f"-({value})"
    if session.rows(f"FROM ({table.query}) WHERE abs(({value})::HUGEINT) >= {2**63} LIMIT 1"):
        raise too_large_to_negate(title)
    return f"-({value})::BIGINT"


def _typed(role: str, column: Column, dtype: str, is_text: bool) -> str:
    if dtype.endswith(("]", ")")) and not dtype.startswith("DECIMAL"):
        raise wrong_type(column, dtype)
    if column.is_number:
        if dtype == _TEXT or dtype.startswith("DECIMAL"):  # a cast may miss the nearest double
            return numbers.plain(f"CAST({role} AS VARCHAR)").value
        if dtype not in _NUMBERS:
            raise wrong_type(column, dtype)
        return role
    if dtype in ("FLOAT", "DOUBLE"):
        return segments.without_signed_zero(f"CASE WHEN NOT isnan({role}) THEN {role} END")
    if dtype != _TEXT:
        return role
    word = trimmed(role)
    if is_text and not column.is_segment:
        marks = ", ".join(map(literal, ("", "None", *numbers.MISSING_MARKS)))
        return f"CASE WHEN strlen({word}) > 4 OR {word} NOT IN ({marks}) THEN {word} END"
    return f"nullif({word}, '')"


def _is_wide_integer(dtype: str) -> bool:
    """Whether this is a decimal type of whole numbers, with more digits than a double holds."""
    digits = dtype.removeprefix("DECIMAL(").removesuffix(",0)")
    return digits.isdecimal() and int(digits) > numbers.DIGITS_OF_DOUBLES


def _checked(
    table: FileTable, tests: dict[str, str], label: str, session: Session
) -> tuple[FileTable, _Census]:
    """The table in a form that DuckDB reads to its end, and what its rows are like."""
    try:
        census = _census(table, tests, label, session)
    except duckdb.InvalidInputException:
        if table.tidied is None:
            raise
        table = table.tidied()
        census = _census(table, tests, label, session)
    if table.verify and census.bits[SUSPECT]:
        table.verify()
    if not census.n_rows:
        raise refusals.no_rows()
    return table, census


def _census(table: FileTable, tests: dict[str, str], label: str, session: Session) -> _Census:
    """An identifier given as the label shows in the first rows, and the census stops there."""
    if table.verify:
        tests = tests | {SUSPECT: f"{SUSPECT}::INTEGER"}
    flags = "".join(f", bit_or({test})" for test in tests.values())
    for rows in (f"FROM ({table.query}) LIMIT {_FIRST_ROWS}", table.query):
        found = session.rows(
            f"SELECT CAST(own AS VARCHAR), count(*) AS n{flags} FROM (SELECT *, {label} AS own "
            f"FROM ({rows})) GROUP BY own ORDER BY n DESC, own LIMIT {_MOST_SPELLINGS}"
        )
        n_rows = sum(row[1] for row in found)
        if n_rows < _FIRST_ROWS or len(found) == _MOST_SPELLINGS:
            break
    bits = dict.fromkeys(tests, 0)
    for row in found:
        for name, value in zip(tests, row[2:], strict=True):
            bits[name] |= value or 0
    return _Census({row[0]: row[1] for row in found if row[0] is not None}, bits, n_rows)


def _classes(
    table: FileTable,
    columns: Columns,
    dtype: str,
    census: _Census,
    pos_label: Any,
    session: Session,
) -> tuple[Labels, str]:
    """The two classes, and SQL for whether a row is positive."""

    def spelled(spelling: str) -> str:
        return f"label = CAST({literal(spelling)} AS {dtype})"

    found = labels.label_values(census.spellings, pos_label, table.is_text)
    if words := table.declared.get("label", Declared()).value_labels:
        found = labels.with_value_labels(found, words, pos_label)
    if not found:
        return Labels(None, None), "NULL::BOOLEAN"
    title = columns["label"].title
    labels.refuse_strays(found, title, lambda one: table.first(session, spelled(one))[1])
    classes = labels.classes_of(found, pos_label)
    cases = (f"WHEN {spelled(one)} THEN {found[one] == classes.positive}" for one in found)
    return classes, f"CASE {' '.join(cases)} END"
