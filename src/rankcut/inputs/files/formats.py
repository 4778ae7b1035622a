"""Open a file by its kind, which its first bytes or its name tell."""

import os
import sys
from pathlib import Path

from rankcut.errors import InputError
from rankcut.inputs.file import File
from rankcut.inputs.files import streams
from rankcut.inputs.files.delimited import delimited_table
from rankcut.inputs.files.paths import (
    STANDARD_INPUT,
    first_bytes,
    input_paths,
    is_parquet,
    no_file,
)
from rankcut.inputs.files.records import json_table, parquet_table
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Columns, Table, empty_file

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON = {".json", ".jsonl", ".ndjson"}
_DELIMITED = {".csv", ".tsv"}


def open_table(file: File, columns: Columns, session: Session) -> Table:
    paths = _plain_files(file, session)
    if len(paths) > 1 and not all(map(is_parquet, paths)):
        raise InputError(
            f"{os.fspath(file.path)!r} matches {len(paths):,} files, and only Parquet is read "
            "from several. Name one file, or evaluate each and add the results with +."
        )
    suffixes = {suffix.lower() for suffix in Path(file.path).suffixes}
    path = streams.unpacked(paths[0], ".zip" in suffixes, session)
    start = first_bytes(path)
    if not start:
        raise empty_file()
    if start.startswith((streams.ZIP, _OLD_EXCEL)):
        from rankcut.inputs.files.workbooks import workbook_table

        return workbook_table(path, file.sheet, columns, session)
    if file.sheet is not None:
        raise InputError("A sheet was named, but the file is not a workbook. Leave the sheet out.")
    if is_parquet(path):
        in_folders = not os.path.isfile(os.path.expanduser(file.path))
        return parquet_table([path, *paths[1:]], in_folders, columns, session)
    path = streams.as_utf8(path, file.encoding, session)
    opens_as_json = first_bytes(path).lstrip(b"\xef\xbb\xbf \t\r\n[").startswith(b"{")
    if suffixes & _JSON or (opens_as_json and not suffixes & _DELIMITED):
        return json_table(path, columns, session)
    return delimited_table(path, columns, session)


def _plain_files(file: File, session: Session) -> list[Path]:
    """Files that can be read more than once, which a pipe cannot."""
    if os.fspath(file.path) == STANDARD_INPUT:
        return [streams.saved(sys.stdin.buffer, session)]
    paths = input_paths(file)
    if not paths:
        raise no_file(file)
    if len(paths) > 1 or paths[0].is_file():
        return paths
    with paths[0].open("rb") as pipe:
        return [streams.saved(pipe, session)]
