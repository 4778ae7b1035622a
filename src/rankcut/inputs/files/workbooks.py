"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rankcut.errors import InputError
from rankcut.inputs.file import File
from rankcut.inputs.files.headers import Row, best_header, numbered_header
from rankcut.inputs.files.sheets import Sheet
from rankcut.inputs.files.table import Columns, empty_file, folded
from rankcut.support import text

_CHOOSE = "Choose one with rk.File(path, sheet=...) (--sheet in the command)."


def workbook_sheet(path: Path, file: File, needed: Columns, columns: Columns) -> Sheet:
    try:
        with path.open("rb") as stream:
            cells, header = _choose(CalamineWorkbook.from_filelike(stream), file, needed)
    except CalamineError as error:
        raise InputError(
            f"The workbook cannot be read ({error}). Save it again, with no password."
        ) from error

    def rows() -> Iterator[Row]:
        return islice(_rows(cells), header.number, None)

    sheet = Sheet(rows, header, needed, columns)
    sheet.with_stored_decimals = _with_fractions(cells, header, sheet.positions)
    return sheet


def _with_fractions(sheet: CalamineSheet, header: Row, positions: dict[str, int]) -> set[str]:
    """The roles in which some cell is a number with decimals, so that a point is a decimal one."""
    margin = sheet.start[1] if sheet.start else 0
    filled = {role: at - margin for role, at in positions.items() if at >= margin}
    found = set()
    for cells in islice(sheet.iter_rows(), header.number, None):
        for role, at in filled.items():
            if isinstance(cell := cells[at], float) and not cell.is_integer():
                found.add(role)
    return found


def _choose(book: CalamineWorkbook, file: File, columns: Columns) -> tuple[CalamineSheet, Row]:
    """The named sheet, or the only visible one that holds the columns, with its header."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
    present = [sheet.name for sheet in sheets]
    if file.sheet is None:
        names = [one for one in present if one not in hidden]
    elif not (names := [one for one in present if folded(one) == folded(str(file.sheet))]):
        raise InputError(
            f"No sheet is named {file.sheet!r}. The sheets are {text.listing(present, 40)}."
        )
    headed = [_with_header(book, name, file, columns) for name in names]
    holding = [cells.name for key, cells, _ in headed if key[0] == len(columns)]
    if len(holding) > 1:
        raise InputError(f"The sheets {text.listing(holding)} each hold these columns. {_CHOOSE}")
    if not holding and file.sheet is None:
        for name in hidden:
            if _with_header(book, name, file, columns)[0][0] == len(columns):
                raise InputError(
                    f"No visible sheet holds these columns, but the hidden sheet {name!r} does. "
                    + _CHOOSE
                )
    filled = [one for one in headed if one[2].fields]
    if not filled:
        raise empty_file()
    return max(filled, key=lambda one: one[0])[1:]


def _with_header(
    book: CalamineWorkbook, name: str, file: File, columns: Columns
) -> tuple[tuple[int, ...], CalamineSheet, Row]:
    cells = book.get_sheet_by_name(name, load_merged_cells=False)
    key, header = (best_header if file.header else numbered_header)(_rows(cells), columns)
    return key, cells, header


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is not None:
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        margin = [""] * sheet.start[1]  # so that column A is the first, even if it is empty
        for number, cells in enumerate(rows, 1):
            yield Row(number, [*margin, *map(_text, cells)])


def _text(cell: object) -> str:
    """A cell as in a CSV file, with every digit of its number."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
