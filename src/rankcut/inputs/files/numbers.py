"""Numbers written as text: decimal commas, thousands marks and percent signs.

A column is read in one style throughout, and refused if it fits none or fits two that disagree.
"""

from typing import NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.table import Columns, Declared, FileTable, trimmed
from rankcut.support import text

MISSING_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", ".")
# Among words only what programs write counts, as "Nan" may be a name and "None" a grade.
MISSING_MARKS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?", ".")

DIGITS_OF_DOUBLES = 15
_LARGEST_EXACT_INTEGER = 2**53


class NotNumbersError(InputError):
    """A column holds words."""


class Style(NamedTuple):
    """SQL for a column's numbers, and whether they have decimal commas.

    ``written`` is SQL for their text as Python would write it, unless they are percentages.
    """

    value: str
    written: str | None = None
    has_decimal_comma: bool = False


class Looks(NamedTuple):
    """What one cheap pass shows about text that should hold numbers."""

    is_unusual: bool
    has_point: bool
    has_no_point: bool
    may_pass_doubles: bool

    @staticmethod
    def test(role: str) -> str:
        """SQL for a row's bits, one for each field. DuckDB alone would read "+-1" as -1."""
        return (
            f"CASE WHEN {role} IS NULL THEN 0 "
            f"WHEN {_double(role)} IS NULL OR starts_with({role}, '+-') "
            f"THEN 1 + 8 * (strlen({role}) > {DIGITS_OF_DOUBLES})::INTEGER "
            f"WHEN contains({role}, '.') THEN 2 "
            f"WHEN strlen({role}) > {DIGITS_OF_DOUBLES} AND NOT contains({role}, 'e') THEN 12 "
            "ELSE 4 END"
        )

    @classmethod
    def of(cls, bits: int) -> "Looks":
        return cls(*(bool(bits >> at & 1) for at in range(len(cls._fields))))


def plain(written: str) -> Style:
    return Style(_double(written), written)


def _double(written: str) -> str:
    return f"TRY_CAST({written} AS DOUBLE)"


def styles(
    table: FileTable,
    columns: Columns,
    looks: dict[str, Looks],
    decimal: str | None,
    session: Session,
) -> dict[str, Style]:
    """How to read each column of text. Beside decimal commas, 1.234 is not plain either."""
    found: dict[str, Style] = {}
    for role, look in sorted(looks.items(), key=lambda item: not item[1].is_unusual):
        mark = "." if table.declared.get(role, Declared()).is_number else decimal
        beside_commas = any(style.has_decimal_comma for style in found.values())
        if look.is_unusual or not look.has_point or mark:
            is_plain = not look.is_unusual and not (look.has_point and mark == ",")
        else:
            is_in_doubt = look.has_no_point or beside_commas
            is_plain = not is_in_doubt or _shows_decimal_point(table, role, session)
        found[role] = (
            plain(role)
            if is_plain
            else _style_of(
                _WrittenNumbers(table, role, columns[role].title, session), mark, beside_commas
            )
        )
    return found


def _shows_decimal_point(table: FileTable, role: str, session: Session) -> bool:
    """Whether some plain number, such as 0.25, could not have its point for thousands."""
    grouped = literal(r"\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*")
    proof = f"contains({role}, '.') AND NOT regexp_full_match({role}, {grouped})"
    return bool(session.rows(f"SELECT 1 FROM ({table.query}) WHERE {proof} LIMIT 1"))


def exact_integers(table: FileTable, style: Style, session: Session) -> str:
    """SQL for whole numbers as 64-bit integers if doubles would round them, as in an array."""
    if style.written is None:
        return style.value
    whole = f"TRY_CAST({style.written} AS HUGEINT)"
    is_whole = rf"regexp_full_match({style.written}, '\s*[+-]?\d+\s*') AND {whole} IS NOT NULL"
    [(all_whole, lowest, highest)] = session.rows(
        f"SELECT bool_and({is_whole}), min({whole}), max({whole}) FROM ({table.query}) "
        f"WHERE NOT isnan({style.value})"
    )
    if all_whole and max(-lowest, highest) > _LARGEST_EXACT_INTEGER:
        for dtype, first, last in (("BIGINT", -(2**63), 2**63 - 1), ("UBIGINT", 0, 2**64 - 1)):
            if first <= lowest and highest <= last:
                return f"TRY_CAST({style.written} AS {dtype})"
    return style.value


def _with_point(body: str, decimal: str, thousands: str) -> str:
    """SQL that rewrites a number of this style as Python writes it; null if it is not one."""
    grouped = rf"[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?"
    return (
        f"replace(CASE WHEN starts_with({body}, '+-') THEN NULL "
        f"WHEN NOT contains({body}, '{thousands}') THEN {body} "
        f"WHEN regexp_full_match({body}, '{grouped}') THEN replace({body}, '{thousands}', '') "
        f"END, '{decimal}', '.')"
    )


class _WrittenNumbers:
    """SQL for each way to read the values of one column, which ``title`` names."""

    def __init__(self, table: FileTable, role: str, title: str, session: Session) -> None:
        self._table, self.role, self.title, self._session = table, role, title, session
        tidy = f"replace({trimmed(role)}, '\u2212', '-')"
        words = ", ".join(map(literal, MISSING_WORDS))
        self.is_given = f"lower({tidy}) NOT IN ({words})"
        self.is_percent = f"ends_with({tidy}, '%')"
        self.body = f"CASE WHEN {self.is_percent} THEN trim({tidy}[:-2]) ELSE {tidy} END"
        self.point = _with_point(self.body, ".", ",")
        self.comma = _with_point(self.body, ",", ".")

    def tests(self, point: str, comma: str) -> dict[str, str]:
        """Conditions on a value, given SQL for its two readings."""
        role = self.role
        return {
            "not_point": f"{point} IS NULL",
            "not_comma": f"{comma} IS NULL",
            "text": f"{point} IS NULL AND {comma} IS NULL",
            "either_comma": f"{point} <> {comma} AND contains({role}, ',')",
            "either_point": f"{point} <> {comma} AND contains({role}, '.')",
            "unmarked": f"NOT contains({role}, '.')",
            "proves_thousands": f"regexp_matches({role}, '[.,].*[.,]')",
            "percent": self.is_percent,
            "no_percent": f"NOT {self.is_percent} AND coalesce({point}, {comma}) <> 0",
        }

    def counts(self) -> dict[str, int]:
        """How many of the given values meet each test. A reading is long, so it is named once."""
        tests = self.tests("as_point", "as_comma")
        counts = ", ".join(f"count(*) FILTER ({one})" for one in tests.values())
        read = (
            f"SELECT {self.role}, {_double(self.point)} AS as_point, {_double(self.comma)} AS "
            f"as_comma FROM ({self._table.query}) WHERE {self.is_given}"
        )
        return dict(
            zip(tests, self._session.rows(f"SELECT {counts} FROM ({read})")[0], strict=True)
        )

    def example(self, condition: str) -> str:
        value, where = self._table.first(
            self._session, f"{self.is_given} AND {condition}", self.role
        )
        return f"{text.listing([value])} at {where}"

    def mixed(self, first: str, second: str, what: str) -> InputError:
        return InputError(
            f"{self.title} has {self.example(first)} beside {self.example(second)}. "
            f"Write {what} throughout."
        )


def _style_of(column: _WrittenNumbers, decimal: str | None, beside_commas: bool) -> Style:
    """The one style that every value of a column fits. ``decimal`` is its mark, if known."""
    title, found = column.title, column.counts()
    tests = column.tests(_double(column.point), _double(column.comma))
    if found["text"]:
        raise NotNumbersError(
            f"{title} must hold numbers, but has {column.example(tests['text'])}. "
            "Correct it, or leave the cell empty if the value is missing. For a score in grades, "
            "list them in grades= (--grades)."
        )
    if found["not_point"] and found["not_comma"]:
        raise column.mixed(tests["not_comma"], tests["not_point"], "one decimal mark")
    if found["percent"] and found["no_percent"]:
        raise column.mixed(tests["percent"], tests["no_percent"], "percentages, or none,")
    is_comma = decimal == "," if decimal else bool(found["not_point"])
    if found[misfit := "not_comma" if is_comma else "not_point"]:
        raise InputError(
            f"{title} has {column.example(tests[misfit])}, which is no number with the decimal "
            f"mark {decimal!r}. Write every number with that mark."
        )
    if not decimal and (doubt := _doubt(found, beside_commas)):
        raise InputError(
            f"{title} has {column.example(tests[doubt])}, where the mark could be for decimals "
            'or for thousands. Name the decimal mark with rk.File(path, decimal=",") or "." '
            "(--decimal in the command)."
        )
    written = column.comma if is_comma else column.point
    if found["percent"]:  # moving the exponent rounds once, where dividing would round twice
        shifted = _double(f"{written} || 'e-2'")
        return Style(f"coalesce({shifted}, {_double(written)} / 100)", None, is_comma)
    return Style(_double(written), written, is_comma)


def _doubt(found: dict[str, int], beside_commas: bool) -> str | None:
    """The test for values such as 1,234 or 1.234 whose mark the column leaves open, if any."""
    if found["proves_thousands"]:
        return None
    if found["either_comma"] and not found["not_point"]:
        return "either_comma"
    # Three decimals in every row are a format. Beside 850 or 0,5 they may be thousands.
    is_odd = found["unmarked"] or beside_commas
    return "either_point" if found["either_point"] and not found["not_comma"] and is_odd else None
