"""Parquet and JSON: formats that name their own columns."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from rankcut.errors import InputError
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.streams import text_lines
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
    try:
        records = session.rows(f"SELECT json_keys(json) FROM ({first})")
    except duckdb.InvalidInputException:
        _refuse_malformed_line(path)
        raise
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
    query = f"SELECT {picked} FROM read_json({source}, records = true, columns = {{{types}}})"
    table = Table(query, lambda index: f"record {index + 1:,}")

    def checked() -> Table:
        _refuse_malformed_line(path)
        return table

    return table._replace(tidied=checked)


def _refuse_malformed_line(path: Path) -> None:
    """Name the line of JSON that DuckDB rejected, as its own count of lines is off."""
    for number, line in enumerate(text_lines(path), 1):
        if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
            return  # not a record per line
        try:
            json.loads(line.strip() or "null")
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {number:,} is not valid JSON. The file may be cut off: complete or delete "
                "that line."
            ) from error
