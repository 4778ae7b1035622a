"""How much a memory limit has room for."""

import re
from numbers import Real
from typing import NamedTuple

from rankcut.errors import InputError, LimitError
from rankcut.inputs.request import MAX_LISTED, Request

DEFAULT_LIMIT = 10**9
_LOWEST_LIMIT = 200 * 10**6
_LIBRARIES = 150 * 10**6  # the interpreter with its libraries loaded
_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


class Budget(NamedTuple):
    """The bytes that data may take. Each rate allows for the work of a full report."""

    size: int = DEFAULT_LIMIT - _LIBRARIES

    @classmethod
    def within(cls, limit: int | str | None) -> "Budget":
        size = DEFAULT_LIMIT if limit is None else _bytes(limit)
        if size < _LOWEST_LIMIT:
            raise LimitError(f"The memory limit must be at least 200MB, not {limit!r}.")
        return cls(size - _LIBRARIES)

    def rows(self, n_columns: int, n_models: int) -> int:
        """How many rows fit, with this many columns beside the label. Pairing needs the most."""
        pairing = 85 * n_models if n_models > 1 else 0
        return self.size // (70 + 60 * n_columns + pairing)

    def has_room_for_segments(self, request: Request, n_rows: int, n_columns: int) -> bool:
        """For more than can be listed, which get no report and so need far less."""
        per_row = 30 + 25 * n_columns + 30 * (request.n_paired - 1)
        return request.most_segments > MAX_LISTED and n_rows * per_row <= self.size

    def plain_rows(self, n_columns: int) -> int:
        """How many fit where most columns are only held, and few are ranked at once."""
        return self.size // (200 + 36 * n_columns)

    def groups(self, n_columns: int) -> int:
        """How many results of a GROUP BY fit, with this many sums and keys beside the score."""
        return self.size // (180 + 40 * n_columns)


def _bytes(limit: object) -> int:
    if isinstance(limit, Real) and 0 <= float(limit) < float("inf"):
        return int(float(limit))
    found = _SIZE.fullmatch(limit) if isinstance(limit, str) else None
    if not found:
        raise InputError(f'The memory limit must be a size such as "2GB", not {limit!r}.')
    number, prefix, binary = found.groups()
    power = " kmgt".index((prefix or " ").lower())
    return int(float(number) * (1024 if binary else 1000) ** power)
