"""One column in any container, as NumPy numbers or as coded categories."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rankcut import text
from rankcut.errors import InputError
from rankcut.results import Array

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


def column_of(data: Any, name: str) -> Any:
    """A named column of a mapping or an eager data frame."""
    if isinstance(data, Mapping) or is_pandas(data):
        names, table = list(data), data
    else:
        import narwhals.stable.v2 as nw

        table = nw.from_native(data, eager_only=True, pass_through=True)
        if not isinstance(table, nw.DataFrame):
            raise InputError(f"data must be a data frame or a path, not {type(data).__name__}.")
        names = table.columns
    position_of(name, names)
    return table[name]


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
    array = _numpy_array(values, name)
    return _only_column(array, name)[:, 0] if array.ndim == 2 else array


def _only_column(table: Any, name: str) -> Any:
    if table.shape[1] != 1:
        hint = " Pass the positive class's column, such as [:, 1]." if table.shape[1] == 2 else ""
        raise InputError(f"{name} must be one column, but has shape {table.shape}.{hint}")
    return table


def _narwhals_series(values: Any, name: str) -> Any:
    import narwhals.stable.v2 as nw

    values = nw.to_native(values, pass_through=True)
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(values, pyarrow.Array):
        values = pyarrow.chunked_array([values])
    if pyarrow and isinstance(getattr(values, "type", None), pyarrow.DictionaryType):
        values = values.cast(values.type.value_type)
    found = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(found, nw.DataFrame):
        return _only_column(found, name)[:, 0]
    if not isinstance(found, nw.Series):
        raise InputError(f"{name} must hold values. Pass a lazy frame as data= and name a column.")
    return found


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
    values = plain_numbers(column)
    if values is None:
        values = _from_objects(categories(column), name)
    if values.dtype.kind == "f":
        lowest = values.min()
        return Numbers(values, None if lowest == lowest else np.isnan(values))
    if values.itemsize == 8 and max(int(values.max()), -int(values.min())) > _LARGEST_EXACT_INTEGER:
        return Numbers(values, None)
    return Numbers(values.astype(np.float64), None)


def _from_objects(column: Categories, name: str) -> Array:
    for code, value in enumerate(column.values):
        if not isinstance(value, Real | Decimal):
            position = int(np.argmax(column.codes == code))
            raise InputError(
                f"{name} must hold real numbers, but has {text.listing([value])} at position "
                f"{position:,}. Convert it to numbers first."
            )
    return np.array([*column.values, np.nan], np.float64).take(column.codes)


def categories(column: Any) -> Categories:
    """Code any column by its distinct values, which come back as plain Python objects."""
    if isinstance(column, Categories):
        return column
    if isinstance(column, np.ndarray):
        if (found := _few_categories(column)) is not None:
            return found
    elif not is_pandas(column):
        return _narwhals_categories(column)
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        used = column.cat.remove_unused_categories().cat
        return OrderedCategories(used.codes.to_numpy(np.intp), used.categories.tolist())
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise InputError(f"A column must hold single values ({error}).") from error
    listed = (pd.Index(values) if values.dtype.kind in "mM" else values).tolist()
    return Categories(codes, [v.item() if isinstance(v, np.generic) else v for v in listed])


def _few_categories(column: Array) -> Categories | None:
    """Fixed-width text with few values: comparing beats making a Python string of each row."""
    if column.dtype.kind not in "US":
        return None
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
    if column.dtype in (nw.Categorical, nw.Enum):
        column = column.cast(nw.String)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    distinct = column.drop_nulls().unique(maintain_order=True).to_list()
    if not distinct:
        return Categories(np.full(len(column), -1), [])
    codes = column.replace_strict(distinct, list(range(len(distinct))), return_dtype=nw.Int32)
    return Categories(codes.fill_null(-1).to_numpy(), distinct)
