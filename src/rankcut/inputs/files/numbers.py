"""Numbers written as text: decimal commas, thousands marks and percent signs.

A column is read in one style throughout, and refused if it fits none or fits two that disagree.
"""

from typing import NamedTuple

from rankcut import text
from rankcut.errors import InputError
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.table import Table

MISSING_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")


class Style(NamedTuple):
    """SQL for a column's numbers, and whether they have decimal commas."""

    value: str
    has_decimal_comma: bool = False


def plain(role: str) -> Style:
    return Style(_double(role))


def _double(written: str) -> str:
    return f"TRY_CAST({written} AS DOUBLE)"


def is_not_plain(role: str) -> str:
    """SQL for a value that needs `style_of`. DuckDB alone would read "+-1" as -1."""
    return f"{role} IS NOT NULL AND ({_double(role)} IS NULL OR starts_with({role}, '+-'))"


def _with_point(body: str, decimal: str, thousands: str) -> str:
    """SQL that rewrites a number of this style as Python writes it; null if it is not one."""
    grouped = rf"[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?"
    return (
        f"replace(CASE WHEN starts_with({body}, '+-') THEN NULL "
        f"WHEN NOT contains({body}, '{thousands}') THEN {body} "
        f"WHEN regexp_full_match({body}, '{grouped}') THEN replace({body}, '{thousands}', '') "
        f"END, '{decimal}', '.')"
    )


class _Column:
    """SQL for each way to read the values of one column, which ``title`` names."""

    def __init__(self, table: Table, role: str, title: str, session: Session) -> None:
        self._table, self._role, self.title, self._session = table, role, title, session
        trimmed = f"replace(trim({role}), '\u2212', '-')"
        words = ", ".join(map(literal, MISSING_WORDS))
        self.is_given = f"lower({trimmed}) NOT IN ({words})"
        self.is_percent = f"ends_with({trimmed}, '%')"
        self.body = f"CASE WHEN {self.is_percent} THEN trim({trimmed}[:-2]) ELSE {trimmed} END"
        self.point = _with_point(self.body, ".", ",")
        self.comma = _with_point(self.body, ",", ".")

    def counts(self, conditions: dict[str, str]) -> dict[str, int]:
        """How many of the given values meet each condition."""
        counts = ", ".join(f"count(*) FILTER ({one})" for one in conditions.values())
        query = f"SELECT {counts} FROM ({self._table.query}) WHERE {self.is_given}"
        return dict(zip(conditions, self._session.rows(query)[0], strict=True))

    def example(self, condition: str) -> str:
        value, where = self._table.first(
            self._session, f"{self.is_given} AND {condition}", self._role
        )
        return f"{text.listing([value])} at {where}"

    def mixed(self, first: str, second: str, what: str) -> InputError:
        return InputError(
            f"{self.title} has {self.example(first)} beside {self.example(second)}. "
            f"Write {what} throughout."
        )


def style_of(table: Table, role: str, title: str, session: Session) -> Style:
    """The one style that every value of a column fits."""
    column = _Column(table, role, title, session)
    point, comma = _double(column.point), _double(column.comma)
    tests = {
        "not_point": f"{point} IS NULL",
        "not_comma": f"{comma} IS NULL",
        "text": f"{point} IS NULL AND {comma} IS NULL",
        "either": f"{point} <> {comma}",
        "proves_thousands": f"regexp_matches({role}, '[.,].*[.,]')",
        "percent": column.is_percent,
        "no_percent": f"NOT {column.is_percent} AND coalesce({point}, {comma}) <> 0",
    }
    found = column.counts(tests)
    if found["text"]:
        raise InputError(
            f"{title} must hold numbers, but has {column.example(tests['text'])}. "
            "Correct it, or leave the cell empty if the value is missing."
        )
    if found["not_point"] and found["not_comma"]:
        raise column.mixed(tests["not_comma"], tests["not_point"], "one decimal mark")
    if found["percent"] and found["no_percent"]:
        raise column.mixed(tests["percent"], tests["no_percent"], "percentages, or none,")
    is_comma = bool(found["not_point"])
    if found["either"] and not found["proves_thousands"]:
        _refuse_if_ambiguous(column, tests["either"], is_comma, bool(found["not_comma"]))
    written = column.comma if is_comma else column.point
    value = _double(written)
    if found["percent"]:  # moving the exponent rounds once, where dividing would round twice
        shifted = _double(f"{written} || 'e-2'")
        value = f"coalesce({shifted}, {value} / 100)"
    return Style(value, is_comma)


def _refuse_if_ambiguous(column: _Column, either: str, is_comma: bool, is_point: bool) -> None:
    """A value such as 1,234 passes only where its mark is the column's known decimal mark."""
    unproven = "." if is_comma else ","
    condition = f"{either} AND contains({column.body}, '{unproven}')"
    if not (is_comma or is_point):
        condition = either
    if column.counts({"found": condition})["found"]:
        raise InputError(
            f"{column.title} has {column.example(condition)}, where the mark could be for "
            "decimals or for thousands. Save it with a decimal point and no thousands marks."
        )
