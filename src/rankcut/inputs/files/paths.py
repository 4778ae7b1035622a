"""Which files on disk a path stands for."""

import glob
import os
import re
from fnmatch import fnmatch
from pathlib import Path

from rankcut.errors import InputError
from rankcut.inputs.file import File

STANDARD_INPUT = "-"
_URL = re.compile(r"[a-z][a-z0-9+]+:/", re.IGNORECASE)


def input_paths(file: File) -> list[Path]:
    """The files that ``file`` reads: itself if it exists, else what it matches as a glob."""
    if os.fspath(file.path) == STANDARD_INPUT or not os.fspath(file.path):
        return []
    path = os.path.expanduser(file.path)
    if os.path.lexists(path):
        return _parts(Path(path)) if os.path.isdir(path) else [Path(path)]
    matches = [Path(match) for match in sorted(glob.glob(path, recursive=True))]
    wanted = (match for match in matches if not _is_stray(match, Path(path)))
    found = (_parts(match) if match.is_dir() else [match] for match in wanted)
    return list(dict.fromkeys(part for parts in found for part in parts))


def _is_aside(name: str) -> bool:
    """Writers of Parquet folders mark checksums, logs and unfinished parts this way."""
    return name.startswith((".", "_")) and "=" not in name


def _is_stray(match: Path, pattern: Path) -> bool:
    """Whether a wildcard alone led to something that is set aside."""
    asked = list(filter(_is_aside, pattern.parts))
    asides = filter(_is_aside, match.parts)
    return any(not any(fnmatch(name, one) for one in asked) for name in asides)


def _parts(folder: Path) -> list[Path]:
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{str(folder)!r} is a Delta or Iceberg table, whose files may hold deleted rows. "
            "Read it with Spark, Polars or DuckDB and pass that table as data=."
        )
    parts = []
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not _is_aside(path.name):
            parts += _parts(path)
        elif not _is_aside(path.name) and is_parquet(path):
            parts.append(path)
    return parts


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq") or first_bytes(path).startswith(b"PAR1")


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(16)


def no_file(file: File) -> InputError:
    path = os.fspath(file.path)
    if _URL.match(path):
        return InputError(f"{path!r} is an address, and nothing is fetched. Download it first.")
    if os.path.isdir(path):
        return InputError(f"The folder {path!r} has no Parquet files. Name a file in it.")
    return InputError(f"There is no file {path!r}. Check the name and the folder.")
