"""Open a file, or the parts of a folder, with the reader for its format."""

import os
import sys
from pathlib import Path

from rankcut.errors import InputError
from rankcut.inputs.file import File
from rankcut.inputs.files import streams
from rankcut.inputs.files.delimited import delimited_sheet
from rankcut.inputs.files.headers import refuse_data_as_header
from rankcut.inputs.files.json_records import json_table
from rankcut.inputs.files.kinds import Kind, binary_kind, text_kind
from rankcut.inputs.files.parquet import parquet_table
from rankcut.inputs.files.parts import Part, naming, not_from_folders
from rankcut.inputs.files.paths import (
    STANDARD_INPUT,
    first_bytes,
    input_paths,
    no_file,
    partitions,
)
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.sheets import Sheet, sheets_table
from rankcut.inputs.files.table import Columns, FileTable, empty_file
from rankcut.support import text


def open_table(file: File, columns: Columns, session: Session) -> FileTable:
    kind, parts = _parts_of_one_kind(file, session)
    if file.sheet is not None and kind is not Kind.WORKBOOK:
        raise InputError("A sheet was named, but the file is not a workbook. Leave the sheet out.")
    if kind in (Kind.DELIMITED, Kind.WORKBOOK):
        needed = not_from_folders(parts, columns) or columns
        sheets = []
        for part in parts:
            with naming(part.name, len(parts) > 1):
                sheet = _sheet(kind, part.path, file, needed, columns)
                refuse_data_as_header(sheet.header, sheet.body(), sheet.positions, columns)
            sheets.append(sheet)
        return sheets_table(parts, sheets, columns, session)
    if not file.header:
        raise InputError(f"{kind} names its own columns. Leave header=False (--no-header) out.")
    if kind is Kind.PARQUET:
        return parquet_table(parts, columns, session)
    if kind is Kind.JSON:
        return json_table(parts, columns, session)
    if kind in (Kind.FEATHER, Kind.ORC):
        from rankcut.inputs.files.arrow import arrow_table

        return arrow_table(kind, parts, columns, session)
    from rankcut.inputs.files.statistical import statistical_table

    return statistical_table(kind, parts[0].path, file.encoding, columns, session)


def _sheet(kind: Kind, path: Path, file: File, needed: Columns, columns: Columns) -> Sheet:
    if kind is Kind.DELIMITED:
        return delimited_sheet(path, file, needed, columns)
    from rankcut.inputs.files.workbooks import workbook_sheet

    return workbook_sheet(path, file, needed, columns)


def _parts_of_one_kind(file: File, session: Session) -> tuple[Kind, list[Part]]:
    parts = _plain_files(file, session)
    by_kind: dict[Kind, list[Part]] = {}
    for part in parts:
        with naming(part.name, len(parts) > 1):
            if found := _readable(part, file.encoding, session):
                by_kind.setdefault(found[0], []).append(part._replace(path=found[1]))
    if not by_kind:
        raise empty_file()
    if len(by_kind) > 1:
        each = (
            f"{kind} ({text.listing((Path(part.name).name for part in some), 3)})"
            for kind, some in by_kind.items()
        )
        raise InputError(
            f"{os.fspath(file.path)!r} holds files of several formats: {' and '.join(each)}. "
            "Save them in one format, or pick some with a glob such as *.csv."
        )
    [(kind, parts)] = by_kind.items()
    if len(parts) > 1 and kind in (Kind.STATA, Kind.SAS):
        raise InputError(
            f"{os.fspath(file.path)!r} holds {len(parts):,} {kind} files, which are read one at a "
            f"time: {text.listing((Path(part.name).name for part in parts), 3)}. Name one of them."
        )
    return kind, parts


def _readable(part: Part, encoding: str | None, session: Session) -> tuple[Kind, Path] | None:
    """A part's format and its content, unpacked and in UTF-8. None if it has no content."""
    path = streams.unpacked(part.path, Path(part.name).suffix.lower() == ".zip", session)
    if kind := binary_kind(path):
        return kind, path
    if not first_bytes(path):  # Spark writes such a part for a partition without rows
        return None
    path = streams.as_utf8(path, encoding, session)
    kind = text_kind(path, part.name)
    if kind is Kind.JSON and first_bytes(path).startswith(b"\xef\xbb\xbf"):
        path = streams.as_utf8(path, "utf-8-sig", session)
    return kind, path


def _plain_files(file: File, session: Session) -> list[Part]:
    """Files that can be read more than once, which a pipe cannot."""
    if os.fspath(file.path) == STANDARD_INPUT:
        return [Part(streams.saved_from_pipe(sys.stdin.buffer, session), STANDARD_INPUT, {})]
    paths = input_paths(file)
    if not paths:
        raise no_file(file)
    if len(paths) > 1 or paths[0].is_file():
        return [Part(path, str(path), partitions(file, path)) for path in paths]
    with paths[0].open("rb") as pipe:
        return [Part(streams.saved_from_pipe(pipe, session), str(paths[0]), {})]
