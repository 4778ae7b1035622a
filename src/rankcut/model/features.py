"""X in any container, read by position and handed to the model in the container it came in."""

import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rankcut.errors import InputError
from rankcut.inputs import columns
from rankcut.inputs.tensors import on_host
from rankcut.support import text
from rankcut.support.results import Array

_OTHER_VALUE_BYTES = 16


class Features:
    """A NumPy array, and the base for other containers. No method changes ``native``."""

    is_sparse = False

    def __init__(self, native: Any) -> None:
        self.native = native
        self.n_rows, self.n_columns = native.shape[:2]

    @property
    def names(self) -> list[Hashable]:
        return list(range(self.n_columns))

    @property
    def row_bytes(self) -> int:
        return max(int(self.native[:1].nbytes), 1)

    def take(self, rows: Array) -> Any:
        """A copy of some rows."""
        # `take` is the quicker, but would first copy an array that is stored by column.
        return self.native.take(rows, 0) if self.native.flags.c_contiguous else self.native[rows]

    def select(self, positions: Sequence[int]) -> Any:
        return self.native[:, list(positions)]

    def mixed(self, rows: Array, donors: Array, group: Array) -> Any:
        """A copy of some rows, with the columns in ``group`` taken from other rows."""
        result = self.take(rows)
        for position in group:
            result[:, position] = self.native[:, position][donors]
        return result

    def changed(self, donors: Array, group: Array) -> Array:
        """For each row of ``donors``, the rows that may get other values than they had."""
        found = np.zeros(donors.shape, bool)
        for position in group.tolist():
            values = _comparable(self.column(position))
            found |= True if values is None else values[donors] != values
        return found

    def rolled(self, shifts: Array) -> Any:
        """A copy with each column moved down by its shift, and round to the top again."""
        rows = (np.arange(self.n_rows)[:, None] - shifts) % self.n_rows
        return self.native[rows, np.arange(self.n_columns)]

    def first_present(self, position: int) -> int:
        """The first row in which a column is not missing, or 0."""
        values = _comparable(self.column(position))
        return 0 if values is None else int((values == values).argmax())

    def column(self, position: int) -> Any:
        """One column, in a form that `rankcut.inputs.columns` reads."""
        return self.native[:, position]

    def matrix(self) -> Any:
        """The whole as an array of numbers (CSC if sparse), or None if it holds anything else."""
        return self.native if self.native.ndim == 2 and self.native.dtype.kind in "biuf" else None


class _Sparse(Features):
    is_sparse = True

    def __init__(self, native: Any) -> None:
        super().__init__(native.tocsr())

    @property
    def row_bytes(self) -> int:
        return int(_OTHER_VALUE_BYTES * (1 + self.native.nnz // self.n_rows))

    def take(self, rows: Array) -> Any:
        return self.native[rows]

    def mixed(self, rows: Array, donors: Array, group: Array) -> Any:
        from scipy.sparse import vstack

        # Entries are moved, not added: to XGBoost a stored zero differs from an absent one.
        moves = np.zeros(self.n_columns, bool)
        moves[group] = True
        halves = vstack([self._only(~moves)[rows], self._only(moves)[donors]], "csr")
        pairs = halves[np.arange(2 * len(rows)).reshape(2, -1).T.ravel()]
        parts = pairs.data, pairs.indices, pairs.indptr[::2].copy()
        result = type(self.native)(parts, shape=(len(rows), self.n_columns))
        result.sort_indices()
        return result

    def rolled(self, shifts: Array) -> Any:
        entries = self.native.tocoo(copy=True)
        entries.row[:] = (entries.row + shifts[entries.col]) % self.n_rows
        return entries.tocsr()

    def _only(self, wanted: Array) -> Any:
        """The same shape, with the entries of the wanted columns."""
        whole = self.native
        kept = np.flatnonzero(wanted.take(whole.indices))
        starts = kept.searchsorted(whole.indptr).astype(whole.indptr.dtype)
        return type(whole)((whole.data.take(kept), whole.indices.take(kept), starts), whole.shape)

    @cached_property
    def by_column(self) -> Any:
        return self.native.tocsc()

    def changed(self, donors: Array, group: Array) -> Array:
        own = self.by_column[:, group].tocsr().astype(float)
        own.data[own.data == 0] = np.nan
        return np.stack([np.diff((own[some] != own).tocsr().indptr) > 0 for some in donors])

    def column(self, position: int) -> Any:
        return self.by_column[:, [position]].toarray()[:, 0]

    def matrix(self) -> Any:
        return self.by_column


class _Frame(Features):
    @property
    def names(self) -> list[Hashable]:
        return list(self.native.columns)

    @property
    def row_bytes(self) -> int:
        return int(_OTHER_VALUE_BYTES * self.n_columns)


class _Pandas(_Frame):
    def take(self, rows: Array) -> Any:
        return self.native.take(rows)

    def select(self, positions: Sequence[int]) -> Any:
        return self.native.take(positions, axis=1)

    def mixed(self, rows: Array, donors: Array, group: Array) -> Any:
        result = self.take(rows)
        for position in group.tolist():
            result.isetitem(position, self.column(position).take(donors).set_axis(result.index))
        return result

    def rolled(self, shifts: Array) -> Any:
        import pandas as pd

        rows, index = np.arange(self.n_rows), pd.RangeIndex(self.n_rows)
        moved = {
            position: pd.Series(column.array.take(rows - shifts[position]), index, column.dtype)
            for position, (_, column) in enumerate(self.native.items())
        }
        return pd.DataFrame(moved).set_axis(self.native.columns, axis=1)

    def column(self, position: int) -> Any:
        return self.native.iloc[:, position]

    def matrix(self) -> Array | None:
        plain = all(isinstance(t, np.dtype) and t.kind in "biuf" for t in self.native.dtypes)
        return self.native.to_numpy(np.result_type(*set(self.native.dtypes))) if plain else None


class _Narwhals(_Frame):
    """Polars and PyArrow."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.to_native())
        self._frame = frame

    @property
    def names(self) -> list[Hashable]:
        return list(self._frame.columns)

    def take(self, rows: Array) -> Any:
        return self._frame[rows].to_native()

    def select(self, positions: Sequence[int]) -> Any:
        return self._frame[:, list(positions)].to_native()

    def mixed(self, rows: Array, donors: Array, group: Array) -> Any:
        given = (self.column(position)[donors] for position in group.tolist())
        return self._frame[rows].with_columns(*given).to_native()

    def rolled(self, shifts: Array) -> Any:
        rows = np.arange(self.n_rows)
        moved = (self.column(i)[np.roll(rows, shift)] for i, shift in enumerate(shifts))
        return self._frame.with_columns(*moved).to_native()

    def column(self, position: int) -> Any:
        return self._frame.get_column(self._frame.columns[position])

    def matrix(self) -> Array | None:
        found = [columns.plain_numbers(self.column(i)) for i in range(self.n_columns)]
        plain = [column for column in found if column is not None]
        return np.column_stack(plain) if len(plain) == len(found) else None


def _comparable(column: Any) -> Array | None:
    """Numbers that are equal only where the column's values are, or None if there are none.

    Missing values never count as equal, since a model may tell None from NaN.
    """
    if len(column.shape) > 1:
        return None
    if (values := columns.plain_numbers(column)) is not None:
        return np.ascontiguousarray(values)
    try:
        codes = columns.categories(column).codes
    except Exception:  # values that are lists or the like, which each library refuses its own way
        return None
    return np.where(codes < 0, np.nan, codes)


def distinct_names(table: Features) -> list[Hashable]:
    if repeated := [name for name, count in Counter(table.names).items() if count > 1]:
        raise InputError(f"Several columns are named {text.listing(repeated)}. Rename all but one.")
    return table.names


def features_of(X: Any) -> Features:
    """Wrap a table of features, or refuse what is not one."""
    sparse = sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(X):
        return _Sparse(X)
    if columns.is_pandas(X) and X.ndim == 2:
        return _Pandas(X)
    if type(X).__module__.partition(".")[0] in ("polars", "pyarrow"):
        import narwhals.stable.v2 as nw

        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return _Narwhals(frame)
    array = np.asarray(on_host(X), object if _has_text(X) else None)
    if array.ndim < 2 or not array.shape[1]:
        raise InputError(
            f"X must be a table in memory with a column per feature, not {type(X).__name__} of "
            f"shape {array.shape}."
        )
    return Features(array)


def _has_text(X: Any) -> bool:
    """In a list of rows, NumPy would turn the numbers beside a text into text too."""
    first = X[0] if isinstance(X, list | tuple) and X else None
    return isinstance(first, list | tuple) and any(isinstance(value, str) for value in first)
