"""One column in any container, as NumPy numbers or as coded categories."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.sorting import gather
from rankcut.errors import InputError
from rankcut.inputs.tensors import on_host, refuse_model
from rankcut.support import text
from rankcut.support.results import Array

_LARGEST_EXACT_INTEGER = 2**53


class Categories(NamedTuple):
    """A column as positions into ``values``, with -1 where it is missing."""

    codes: Array
    values: list[Any]


class OrderedCategories(Categories):
    """Categories whose ``values`` stand in an order that the user chose."""


class Numbers(NamedTuple):
    """A numeric column. ``missing`` is a mask, or None when nothing is missing."""

    values: Array
    missing: Array | None


def is_pandas(values: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.Series | pandas.DataFrame)


def is_table(values: Any) -> bool:
    """Whether this is a data frame in memory."""
    is_2d = len(getattr(values, "shape", ())) == 2
    return is_2d and (is_pandas(values) or hasattr(values, "schema"))


def _table_of(data: Any) -> Any:
    if isinstance(data, Mapping) or is_pandas(data):
        return data
    import narwhals.stable.v2 as nw

    table = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(table, nw.DataFrame):
        raise InputError(f"data must be a data frame or a path, not {type(data).__name__}.")
    return table


def names_of(data: Any) -> list[Any]:
    """The columns of a mapping or an eager data frame."""
    table = _table_of(data)
    return list(table if isinstance(table, Mapping) or is_pandas(table) else table.columns)


def column_of(data: Any, name: str) -> Any:
    position_of(name, names_of(data))
    return _table_of(data)[name]


def position_of(name: str, names: list[Any]) -> int:
    """Where the one column of this name is."""
    if name not in names:
        raise missing_column(name, names)
    if names.count(name) > 1:
        raise InputError(f"Several columns are named {name!r}. Rename all but one.")
    return names.index(name)


def missing_column(name: str, present: list[Any]) -> InputError:
    return InputError(f"No column is named {name!r}. The columns are {text.listing(present, 40)}.")


def one_dimensional(values: Any, name: str) -> Any:
    """A NumPy array, pandas Series, narwhals Series or `Categories` with one value per row."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.isnative:
        return values
    if isinstance(values, Categories):
        return values
    library = type(values).__module__.partition(".")[0]
    if library == "pandas":
        import pandas as pd

        return _only_column(values, name).iloc[:, 0] if values.ndim == 2 else pd.Series(values)
    if library in ("polars", "pyarrow", "narwhals"):
        return _narwhals_series(values, name)
    refuse_model(values, name)
    array = _numpy_array(on_host(values), name)
    return _only_column(array, name)[:, 0] if array.ndim == 2 else array


def _only_column(table: Any, name: str) -> Any:
    if table.shape[1] != 1:
        hint = (
            " Pass the positive class's column, such as [:, 1], or for logits say logits=True."
            if table.shape[1] == 2
            else " For a score of each class, use rk.one_vs_rest."
        )
        raise InputError(f"{name} must be one column, but has shape {table.shape}.{hint}")
    return table


def _narwhals_series(values: Any, name: str) -> Any:
    import narwhals.stable.v2 as nw

    values = nw.to_native(values, pass_through=True)
    found = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(found, nw.DataFrame):
        return _narwhals_series(_only_column(found, name)[:, 0], name)
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(values, pyarrow.Array | pyarrow.ChunkedArray):
        return _from_arrow(values, name)
    if not isinstance(found, nw.Series):
        raise InputError(f"{name} must hold values. Pass a lazy frame as data= and name a column.")
    if found.dtype in (nw.Int128, nw.UInt128):  # NumPy has no such type
        return np.array(found.to_list())
    return _single_values(found, name)


def _single_values(column: Any, name: str) -> Any:
    if column.dtype.is_nested():
        raise not_single(name, column.dtype)
    return column


def not_single(name: str, kind: object) -> InputError:
    return InputError(
        f"{name} must hold single values, but has type {kind}. Make a column of the one field or "
        "item that you mean, and pass that."
    )


def _from_arrow(values: Any, name: str) -> Any:
    import narwhals.stable.v2 as nw
    import pyarrow as pa

    chunks = pa.chunked_array([values]) if isinstance(values, pa.Array) else values
    if isinstance(chunks.type, pa.DictionaryType):
        if not chunks.num_chunks:
            return np.empty(0)
        plain = [
            chunk.cast(pa.dictionary(pa.int32(), _computable(chunks.type.value_type)))
            for chunk in chunks.chunks
        ]
        coded = pa.chunked_array(plain).unify_dictionaries().combine_chunks()
        if chunks.type.ordered:
            return OrderedCategories(
                coded.indices.fill_null(-1).to_numpy(), coded.dictionary.to_pylist()
            )
        chunks = pa.chunked_array([coded.dictionary_decode()])
    return _single_values(
        nw.from_native(chunks.cast(_computable(chunks.type)), series_only=True), name
    )


def _computable(arrow_type: Any) -> Any:
    """Polars exports text and bytes as views, on which Arrow can compute little."""
    import pyarrow as pa

    plain = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    return plain.get(str(arrow_type), arrow_type)


def ordered(column: Any) -> OrderedCategories | None:
    """A column whose type gives its categories an order, with those that no row has."""
    if isinstance(column, Categories | np.ndarray):
        return column if isinstance(column, OrderedCategories) else None
    if is_pandas(column):
        if not getattr(column.dtype, "ordered", False):
            return None
        return OrderedCategories(column.cat.codes.to_numpy(np.intp), column.cat.categories.tolist())
    import narwhals.stable.v2 as nw

    if column.dtype != nw.Enum:
        return None
    order = list(column.dtype.categories)
    return OrderedCategories(_codes(column.cast(nw.String), order), order)


def _in_given_order(codes: Array, values: list[Any]) -> OrderedCategories:
    """Without the values that no row has."""
    is_used = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
    renumbered = np.append(is_used.cumsum() - 1, -1).take(codes)
    return OrderedCategories(renumbered, list(compress(values, is_used)))


def _numpy_array(values: Any, name: str) -> Array:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    listed = isinstance(values, list | tuple)
    try:
        # Left to itself NumPy would turn the NaN in a list of strings into the text "nan".
        words = listed and len(values) > 0 and isinstance(values[0], str)
        array = np.asarray(values, object if words else None)
    except ValueError as error:
        raise InputError(f"{name} must be one column, but its items differ in length.") from error
    if array.ndim not in (1, 2):
        found = type(values).__name__ if array.ndim == 0 else f"shape {array.shape}"
        raise InputError(f"{name} must have one value per row; got {found}.")
    if listed and array.dtype.kind == "U":
        return np.asarray(values, object)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def length(column: Any) -> int:
    return len(column.codes if isinstance(column, Categories) else column)


def plain_numbers(column: Any) -> Array | None:
    """The column as a numeric array, with NaN for nulls, if its own type is numeric."""
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind in "biuf" else None
    if isinstance(column, Categories):
        return None
    if is_pandas(column):
        if column.dtype.kind not in "biuf":
            return None
        if isinstance(column.dtype, np.dtype):
            return np.asarray(column)
        dtype = getattr(column.dtype, "numpy_dtype", np.float64)
        if not column.hasnans:
            return np.asarray(column.to_numpy(dtype))
        return np.asarray(
            column.to_numpy(dtype if column.dtype.kind == "f" else float, na_value=np.nan)
        )
    import narwhals.stable.v2 as nw

    if column.dtype.is_decimal() or (column.dtype == nw.Boolean and column.null_count()):
        column = column.cast(nw.Float64)
    numeric = column.dtype.is_numeric() or column.dtype == nw.Boolean
    return np.asarray(column.to_numpy()) if numeric else None


def numbers(column: Any, name: str) -> Numbers:
    """Real numbers. Floats keep their width, and integers stay so only if floats would round."""
    plain = plain_numbers(column)
    values = _from_objects(categories(column), name) if plain is None else plain
    if values.dtype.kind == "f":
        lowest = values.min()
        missing = None if lowest == lowest else np.isnan(values)
        if plain is None or (missing is not None and not isinstance(column, np.ndarray)):
            values = _without_rounding(column, values)
        return Numbers(values, missing)
    if values.itemsize == 8 and max(int(values.max()), -int(values.min())) > _LARGEST_EXACT_INTEGER:
        return Numbers(values, None)
    return Numbers(values.astype(np.float64), None)


def _without_rounding(column: Any, floats: Array) -> Array:
    """Integers that became floats to make room for NaN, again as integers if that rounded them."""
    if not np.fmax.reduce(np.abs(floats)) >= _LARGEST_EXACT_INTEGER:
        return floats
    codes, values = categories(column)
    if all(isinstance(value, int) for value in values):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
                return np.array([*values, 0], dtype).take(codes)
    return floats


def _from_objects(column: Categories, name: str) -> Array:
    for code, value in enumerate(column.values):
        if not isinstance(value, Real | Decimal):
            position = int(np.argmax(column.codes == code))
            is_vector = hasattr(value, "__len__") and not isinstance(value, str | bytes)
            way_out = (
                "Take the positive class's item from each"
                if is_vector
                else "Convert it to numbers first, or list a score's grades in grades="
            )
            raise InputError(
                f"{name} must hold real numbers, but has {text.listing([value])} at position "
                f"{position:,}. {way_out}."
            )
    return np.array([*column.values, np.nan], np.float64).take(column.codes)


def categories(column: Any) -> Categories:
    """Code any column by its distinct values, which come back as plain Python objects."""
    if (given := ordered(column)) is not None:
        return _in_given_order(*given)
    if isinstance(column, Categories):
        return column
    if not (isinstance(column, np.ndarray) or is_pandas(column)):
        return _narwhals_categories(column)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "USiu":
        quick = _close_integers if column.dtype.kind in "iu" else _few_categories
        if (found := quick(np.asarray(column))) is not None:
            return found
    import pandas as pd

    try:
        codes, values = pd.factorize(column, sort=column.dtype.kind in "iuf")
    except TypeError as error:
        raise InputError(
            f"A column must hold single values ({error}). Take one item from each."
        ) from error
    listed = (pd.Index(values) if values.dtype.kind in "mM" else values).tolist()
    if values.dtype.kind not in "iuf" or not isinstance(values.dtype, np.dtype):
        listed = [v.item() if isinstance(v, np.generic) else v for v in listed]
    return Categories(codes, listed)


def _close_integers(column: Array) -> Categories | None:
    """Those that span no more than the rows do index an array, which beats hashing them."""
    lowest, highest = (int(column.min()), int(column.max())) if len(column) else (0, 0)
    if highest - lowest >= len(column) or highest >= 2**63:
        return None
    codes = np.subtract(column, lowest, dtype=np.int64, casting="unsafe")
    occurs = np.zeros(highest - lowest + 1, bool)
    occurs[codes] = True
    values = (np.flatnonzero(occurs) + lowest).tolist()
    return Categories(codes if occurs.all() else gather(occurs.cumsum() - 1, codes), values)


def _few_categories(column: Array) -> Categories | None:
    """Fixed-width text with few values: comparing beats making a Python string of each row."""
    values = np.unique(column[:: len(column) // 1024 + 1])
    if len(values) > 6:
        return None
    codes = np.full(len(column), -1, np.int8)
    for code, value in enumerate(values, 1):
        codes += (column == value) * np.int8(code)
    return Categories(codes, values.tolist()) if codes.min() >= 0 else None


def _narwhals_categories(column: Any) -> Categories:
    import narwhals.stable.v2 as nw

    if (values := plain_numbers(column)) is not None and not column.null_count():
        return categories(values)
    if column.dtype in (nw.Datetime, nw.Duration):
        return _times(column)
    if column.dtype == nw.Categorical:
        column = column.cast(nw.String)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    is_missing = column.null_count() == len(column)
    distinct = [] if is_missing else column.drop_nulls().unique(maintain_order=True).to_list()
    return Categories(_codes(column, distinct), distinct)


def _codes(column: Any, distinct: list[Any]) -> Array:
    import narwhals.stable.v2 as nw

    if not distinct:
        return np.full(len(column), -1)
    codes = column.replace_strict(distinct, list(range(len(distinct))), return_dtype=nw.Int32)
    return np.asarray(codes.fill_null(-1).to_numpy())


def _times(column: Any) -> Categories:
    """Through pandas, as Python's own times stop at microseconds."""
    import pandas as pd

    times = pd.Series(column.to_numpy())
    zone = getattr(column.dtype, "time_zone", None)
    return categories(times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times)
