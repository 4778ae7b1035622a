"""Pipes, compression and other encodings, each turned into a plain file that DuckDB can read."""

import importlib
import io
import os
import select
import shutil
from collections.abc import Generator
from pathlib import Path
from typing import IO, Any

from rankcut.errors import InputError, LimitError, RankcutError
from rankcut.inputs.files.paths import first_bytes
from rankcut.inputs.files.session import Session
from rankcut.support import text

MAX_LINE = 2_000_000
_CHUNK = 2**20
_POLL_SECONDS = 0.1
_CODECS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd",
}


def saved(stream: IO[bytes], session: Session) -> Path:
    with session.scratch.new_file() as path, path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


def saved_from_pipe(pipe: Any, session: Session) -> Path:
    """Waits in short turns: Python heeds a signal only between reads, and one may never end."""
    can_poll = os.name == "posix" and isinstance(getattr(pipe, "raw", None), io.FileIO)
    with session.scratch.new_file() as path, path.open("wb") as copy:
        while True:
            if can_poll and not select.select([pipe], [], [], _POLL_SECONDS)[0]:
                continue
            if not copy.write(pipe.read1(_CHUNK)):
                return path


def unpacked(path: Path, is_zip: bool, session: Session) -> Path:
    """The file without its compression. A workbook is a zip too, so ``is_zip`` must say."""
    start = first_bytes(path)
    codec = next((name for magic, name in _CODECS.items() if start.startswith(magic)), None)
    if codec is None and not is_zip:
        return path
    opener = _only_member if codec is None else importlib.import_module(codec).open
    try:
        with opener(path) as stream:
            return saved(stream, session)
    except RankcutError:
        raise
    except Exception as error:  # each codec has errors of its own
        raise InputError(
            f"The file cannot be unpacked, and may be cut off ({error}). Save or copy it again."
        ) from error


def _only_member(path: Path) -> Any:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(f"The zip holds {text.plural(len(names), 'file')}. Unpack it first.")
        return archive.open(names[0])


def as_utf8(path: Path, encoding: str | None, session: Session) -> Path:
    if encoding is None:
        return path
    try:
        with (
            session.scratch.new_file() as target,
            path.open(encoding=encoding, newline="") as source,
            target.open("w", encoding="utf-8", newline="") as copy,
        ):
            shutil.copyfileobj(source, copy)
    except LookupError as error:
        raise InputError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from error
    except UnicodeError as error:
        raise wrong_encoding(encoding) from error
    return target


def text_lines(path: Path) -> Generator[str]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        try:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise LimitError(
                        f"Line {number:,} is past the limit of {MAX_LINE:,} characters. "
                        "Save the file without its long fields, or as Parquet."
                    )
                yield line
        except UnicodeError as error:
            raise wrong_encoding("UTF-8") from error


def wrong_encoding(encoding: str) -> InputError:
    return InputError(
        f"The file is not {encoding} text. Name its encoding, such as cp1252 or utf-16, with "
        "rk.File(path, encoding=...) (--encoding in the command)."
    )
