"""Parquet and JSON: formats that name their own columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rankcut.errors import InputError
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.table import Columns, Table, empty_file, path_literal, positions_in

_RECORDS_FOR_KEYS = 2048


def parquet_table(paths: list[Path], in_folders: bool, columns: Columns, session: Session) -> Table:
    """With ``in_folders``, a folder such as ``region=north`` gives a column."""
    # Without union_by_name, later files would be cast to the types of the first.
    source = (
        f"read_parquet([{', '.join(map(path_literal, paths))}], union_by_name = true, "
        f"hive_types_autocast = false{'' if in_folders else ', hive_partitioning = false'})"
    )
    # DuckDB renames a column whose name it has seen, in any letter case.
    schema = session.rows(
        f"SELECT name, num_children FROM parquet_schema({path_literal(paths[0])})"
    )
    fields = iter(schema[1:])
    names = [_field_name(field, fields) for field in fields]
    names += session.connection.sql(f"FROM {source}").columns[len(names) :]
    picked = ", ".join(f"#{at + 1} AS {role}" for role, at in positions_in(names, columns).items())

    def locate(index: int) -> str:
        if len(paths) == 1:
            return f"row {index + 1:,}"
        for path in paths:
            [(size,)] = session.rows(f"SELECT count(*) FROM read_parquet({path_literal(path)})")
            if index < size:
                break
            index -= size
        return f"row {index + 1:,} of {str(path)!r}"

    return Table(f"SELECT {picked} FROM {source}", locate)


def _field_name(field: tuple[Any, ...], following: Iterator[tuple[Any, ...]]) -> str:
    """A field's name, once the fields nested in it have been taken from ``following``."""
    name, n_children = field
    for _ in range(n_children or 0):
        _field_name(next(following), following)
    return str(name)


def json_table(path: Path, columns: Columns, session: Session) -> Table:
    """One object per line, or an array of objects."""
    source = f"{path_literal(path)}, format = 'auto', hive_partitioning = false"
    source += ", compression = 'uncompressed'"
    first = f"FROM read_json_objects({source}) LIMIT {_RECORDS_FOR_KEYS}"
    records = session.rows(f"SELECT json_keys(json) FROM ({first})")
    if not records:
        raise empty_file()
    keys = list(dict.fromkeys(key for (found,) in records for key in found or ()))
    if not keys:
        raise InputError(
            "The JSON holds no objects. Save one object per line, or an array of them."
        )
    named = {role: keys[at] for role, at in positions_in(keys, columns).items()}
    read = list(dict.fromkeys(named.values()))
    types = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in read)
    picked = ", ".join(f"#{read.index(key) + 1} AS {role}" for role, key in named.items())
    return Table(
        f"SELECT {picked} FROM read_json({source}, records = true, columns = {{{types}}})",
        lambda index: f"record {index + 1:,}",
    )
