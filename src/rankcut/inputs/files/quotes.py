"""Stray quotes in free text, which join the rows between them into one field.

Such a file is valid CSV. What gives it away is that the lines of that row are rows themselves.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from rankcut.errors import InputError
from rankcut.inputs.files.headers import NUMBER
from rankcut.inputs.files.numbers import MISSING_MARKS
from rankcut.inputs.files.session import literal
from rankcut.inputs.files.table import Columns

_MOST_REPEATS = 100  # DuckDB refuses a pattern that counts much further


def two_rows(separator: str, width: int, positions: Mapping[str, int], columns: Columns) -> str:
    """A pattern, for Python and DuckDB, for text of which two lines are whole rows."""
    gap, anything = f"[{separator}]", f"[^{separator}\n]*"
    number = NUMBER.replace(separator, "") if separator == "," else NUMBER
    fields = [anything] * width
    for role, at in positions.items():
        if columns[role].is_number:
            fields[at] = f" *(?:{number}|{'|'.join(map(re.escape, MISSING_MARKS))}|) *"
    if "label" in positions:
        fields[positions["label"]] = f"[^{separator}\n]+"
    row = fields[0]
    for field, run in groupby(fields[1:]):
        size = len(list(run))
        row += f"(?:{gap}{field}){{{size if size <= _MOST_REPEATS else f'{_MOST_REPEATS},'}}}"
    return f"(?m)^{row}\n(?:.*\n)*?{row}$"


def swallows_rows(
    fields: Sequence[str],
    separator: str,
    line_end: str,
    positions: Mapping[str, int],
    columns: Columns,
) -> str:
    """SQL for a row that `two_rows` matches. A line break among numbers is refused anyway."""
    checked = {at for role, at in positions.items() if role == "label" or columns[role].is_number}
    free = [field for at, field in enumerate(fields) if at not in checked]
    if not free:
        return "false"
    has_break = " OR ".join(f"contains({field}, chr({ord(line_end[-1])}))" for field in free)
    joined = f"concat({f', {literal(separator)}, '.join(fields)})"
    pattern = literal(two_rows(separator, len(fields), positions, columns))
    matches = f"regexp_matches(replace({joined}, chr(13), chr(10)), {pattern})"
    return f"CASE WHEN {has_break} THEN {matches} ELSE false END"


def stray_quote(number: int, n_lines: int) -> InputError:
    return InputError(
        f"A quote in row {number:,} joins {n_lines:,} lines that look like separate rows. If it is "
        'part of the text, put quotes around the field and write that one twice (""). If they are '
        "one row, save the file as Parquet or JSON."
    )
