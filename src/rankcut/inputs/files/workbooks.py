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
)

from rankcut import text
from rankcut.errors import InputError
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.sheets import Row, Sheet, best_header
from rankcut.inputs.files.table import Columns, Table, empty_file, folded


def workbook_table(path: Path, name: str | None, columns: Columns, session: Session) -> Table:
    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
            cells, header = _choose(book, name, columns)
    except CalamineError as error:
        raise InputError(
            f"The workbook cannot be read ({error}). Save it again, with no password."
        ) from error
    sheet = Sheet(lambda: islice(_rows(cells), header.number, None), header, columns)
    return sheet.copied(session)


def _choose(
    book: CalamineWorkbook, name: str | None, columns: Columns
) -> tuple[CalamineSheet, Row]:
    """The named sheet, or the only one that holds the columns, with its header."""
    present = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [one for one in present if name is None or folded(one) == folded(str(name))]
    if not names:
        raise InputError(f"No sheet is named {name!r}. The sheets are {text.listing(present, 40)}.")
    best: tuple[tuple[int, ...], CalamineSheet, Row] | None = None
    holding = []
    for cells in (book.get_sheet_by_name(one, load_merged_cells=False) for one in names):
        key, header = best_header(_rows(cells), columns)
        holding += [cells.name] * (key[0] == len(columns))
        if header.cells and (best is None or key > best[0]):
            best = key, cells, header
    if len(holding) > 1:
        raise InputError(
            f"The sheets {text.listing(holding)} each hold these columns. Choose one with "
            "rk.File(path, sheet=...) (--sheet in the command)."
        )
    if best is None:
        raise empty_file()
    return best[1:]


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is not None:
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for number, cells in enumerate(rows, 1):
            yield Row(number, [_text(cell) for cell in cells])


def _text(cell: object) -> str:
    """A cell as in a CSV file, with every digit of its number."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
