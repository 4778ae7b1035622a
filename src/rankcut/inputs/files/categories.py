"""The order of a pandas categorical, which takes the optional pyarrow to read."""

import importlib
from typing import Any

from rankcut.errors import InputError
from rankcut.inputs.files.parts import Part


def pyarrow_module(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{purpose} takes pyarrow. Run: pip install pyarrow") from error


def categories_of(values: Any) -> list[Any]:
    chunks = values.chunks if getattr(values.type, "ordered", False) else []
    return list(dict.fromkeys(one for chunk in chunks for one in chunk.dictionary.to_pylist()))


def stored_categories(part: Part, name: str) -> list[Any]:
    """An ordered categorical's values. Parquet keeps them in each row group, if they are text."""
    parquet = pyarrow_module("pyarrow.parquet", f"Reading the order of the categories in {name!r}")
    with parquet.ParquetFile(part.path) as file:
        if not file.num_row_groups or name not in file.schema_arrow.names:
            return []
        return categories_of(file.read_row_group(0, [name], use_threads=False)[name])
