"""Which files on disk a path stands for."""

import glob
import os
import re
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from rankcut.errors import InputError
from rankcut.inputs.file import File

STANDARD_INPUT = "-"
_URL = re.compile(r"[a-z][a-z0-9+]+:/", re.IGNORECASE)
_NO_PARTITION = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_DOCUMENT = re.compile(
    r"(readme|license|manifest|metadata|schema)(\.(txt|json))?|thumbs\.db|desktop\.ini|~\$.*"
    r"|.*\.(crc|md5|sha256|md|rst|html|pdf|docx|png|jpg|svg|log|ya?ml|toml|py|ipynb|r|sql|sh)",
    re.IGNORECASE,
)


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
    """Writers of folders mark checksums, logs and unfinished parts this way."""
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
        elif not _is_aside(path.name) and not _DOCUMENT.fullmatch(path.name):
            parts.append(path)
    return parts


def partitions(file: File, path: Path) -> dict[str, str | None]:
    """The columns that folders such as ``region=north`` give, below what the user spelled out."""
    given = Path(os.path.expanduser(file.path))
    fixed = given.parts
    if not os.path.lexists(given):
        fixed = tuple(takewhile(lambda name: not glob.has_magic(name), fixed))
    pairs = (name.partition("=") for name in path.parts[len(fixed) : -1])
    return {
        unquote(key): None if value in _NO_PARTITION else unquote(value)
        for key, mark, value in pairs
        if key and mark
    }


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(64)


def no_file(file: File) -> InputError:
    path = os.fspath(file.path)
    if _URL.match(path):
        return InputError(f"{path!r} is an address, and nothing is fetched. Download it first.")
    if os.path.isdir(path):
        return InputError(f"The folder {path!r} has no data files. Check its name.")
    return InputError(f"There is no file {path!r}. Check the name and the folder.")
