"""Feather and ORC, which take the optional pyarrow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rankcut.errors import InputError
from rankcut.inputs.files.categories import categories_of, pyarrow_module
from rankcut.inputs.files.kinds import ARROW_STREAM, Kind
from rankcut.inputs.files.parquet import parquet_table
from rankcut.inputs.files.parts import Part, naming
from rankcut.inputs.files.paths import first_bytes
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Columns, FileTable, folded


def arrow_table(kind: Kind, parts: Sequence[Part], columns: Columns, session: Session) -> FileTable:
    """The named columns are copied to Parquet, so that every type is read in one way."""
    purpose = f"Reading {kind}"
    pa, parquet = pyarrow_module("pyarrow", purpose), pyarrow_module("pyarrow.parquet", purpose)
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
                orders[part.name, field.name] = categories_of(values)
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
                return pyarrow_module("pyarrow.orc", "Reading ORC").read_table(stream)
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
