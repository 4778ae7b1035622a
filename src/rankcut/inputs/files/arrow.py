"""What takes pyarrow, which is optional: Feather, ORC, and the order of a pandas categorical."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rankcut.errors import InputError
from rankcut.inputs.files.kinds import ARROW_STREAM, Kind
from rankcut.inputs.files.parquet import parquet_table
from rankcut.inputs.files.parts import Part, naming
from rankcut.inputs.files.paths import first_bytes
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Columns, Table, folded


def _pyarrow(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{purpose} takes pyarrow. Run: pip install pyarrow") from error


def arrow_table(kind: Kind, parts: Sequence[Part], columns: Columns, session: Session) -> Table:
    """The named columns are copied to Parquet, so that every type is read in one way."""
    purpose = f"Reading {kind}"
    pa, parquet = _pyarrow("pyarrow", purpose), _pyarrow("pyarrow.parquet", purpose)
    wanted = [f"{folded(column.name)}." for column in columns.values()]
    wanted += [name.replace("[", ".") for name in wanted]
    copies, orders = [], {}
    for part in parts:
        with naming(part.name, len(parts) > 1):
            table = _loaded(kind, part.path, pa)
        kept = []
        for field, values in zip(table.schema, table.columns, strict=True):
            if any(name.startswith(f"{folded(field.name)}.") for name in wanted):
                if _holds_records(field.type):
                    raise InputError(f"Column {field.name!r} holds intervals. Save them as text.")
                orders[part.name, field.name] = _categories(values)
                kept.append((field.with_type(_storable(field.type, pa)), values))
            else:  # only its name is needed, for messages
                kept.append((pa.field(field.name, pa.null()), pa.nulls(len(table))))
        table = pa.table(
            [values if values.type == one.type else values.cast(one.type) for one, values in kept],
            pa.schema(field for field, _ in kept),
        )
        with session.scratch.new_file() as path, path.open("wb") as stream:
            parquet.write_table(table, stream)
        copies.append(part._replace(path=path))
    return parquet_table(copies, columns, session, lambda p, name: orders.get((p.name, name), []))


def _loaded(kind: Kind, path: Path, pa: Any) -> Any:
    try:
        with pa.OSFile(str(path)) as stream:
            if kind is Kind.ORC:
                return _pyarrow("pyarrow.orc", "Reading ORC").read_table(stream)
            is_stream = first_bytes(path).startswith(ARROW_STREAM)
            options = pa.ipc.IpcReadOptions(use_threads=False)
            opener = pa.ipc.open_stream if is_stream else pa.ipc.open_file
            return opener(stream, options=options).read_all()
    except (pa.ArrowException, OSError, TypeError) as error:  # the last from types of pandas
        cause = str(error).splitlines()[0]
        raise InputError(f"The {kind} file cannot be read ({cause}). Save it again.") from error


def _storable(dtype: Any, pa: Any) -> Any:
    """Polars keeps text as views, which older versions of pyarrow cannot write to Parquet."""
    if pa.types.is_dictionary(dtype):
        return pa.dictionary(dtype.index_type, _storable(dtype.value_type, pa), dtype.ordered)
    if pa.types.is_struct(dtype):
        return pa.struct([field.with_type(_storable(field.type, pa)) for field in dtype])
    return pa.large_string() if str(dtype) == "string_view" else dtype


def _holds_records(dtype: Any) -> bool:
    """Whether these are categories with parts, such as the intervals of pandas.cut."""
    inner = getattr(dtype, "value_type", None) if hasattr(dtype, "ordered") else None
    return inner is not None and getattr(inner, "storage_type", inner).num_fields > 0


def _categories(values: Any) -> list[Any]:
    chunks = values.chunks if getattr(values.type, "ordered", False) else []
    return list(dict.fromkeys(one for chunk in chunks for one in chunk.dictionary.to_pylist()))


def stored_categories(part: Part, name: str) -> list[Any]:
    """An ordered categorical's values. Parquet keeps them in each row group, if they are text."""
    parquet = _pyarrow("pyarrow.parquet", f"Reading the order of the categories in {name!r}")
    with parquet.ParquetFile(part.path) as file:
        if not file.num_row_groups or name not in file.schema_arrow.names:
            return []
        return _categories(file.read_row_group(0, [name], use_threads=False)[name])
