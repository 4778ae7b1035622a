"""The files that make up one table, and the columns that their folders give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.files.session import literal
from rankcut.inputs.files.table import Columns, folded


class Part(NamedTuple):
    """``path`` is the file to read, which may be a plain copy of the one called ``name``."""

    path: Path
    name: str
    partitions: dict[str, str | None]


def partition_names(parts: Sequence[Part]) -> list[str]:
    return list(dict.fromkeys(name for part in parts for name in part.partitions))


def not_from_folders(parts: Sequence[Part], columns: Columns) -> Columns:
    """The columns that only the files themselves can hold."""
    given = set(map(folded, partition_names(parts)))
    return {role: column for role, column in columns.items() if folded(column.name) not in given}


def partition_value(parts: Sequence[Part], name: str) -> str:
    """SQL for what the folders say about a column, in a scan of exactly these ``parts``."""
    found = ({folded(key): one for key, one in part.partitions.items()} for part in parts)
    values = (partitions.get(folded(name)) for partitions in found)
    listed = ", ".join("NULL" if value is None else literal(value) for value in values)
    return f"([{listed}]::VARCHAR[])[file_index::BIGINT + 1]"


def locator(
    parts: Sequence[Part], size: Callable[[int], int], locate: Callable[[int, int], str]
) -> Callable[[int], str]:
    """Words for a row of the whole, from each part's ``size`` and words for a row of a part."""

    def located(index: int) -> str:
        if len(parts) == 1:
            return locate(0, index)
        at = 0
        while at < len(parts) - 1 and index >= (n_rows := size(at)):
            at, index = at + 1, index - n_rows
        return f"{locate(at, index)} of {parts[at].name!r}"

    return located


@contextmanager
def naming(name: str, is_one_of_several: bool) -> Iterator[None]:
    """Make a refusal say which file it is about."""
    try:
        yield
    except InputError as error:
        if not is_one_of_several:
            raise
        raise type(error)(f"In {name!r}: {error}") from error
