"""JSON: one object per line, or an array of objects."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from rankcut.errors import InputError
from rankcut.inputs.files.nesting import Route, Shape, find_route, route_to, vector_item
from rankcut.inputs.files.parts import Part, locator, naming, not_from_folders, partition_value
from rankcut.inputs.files.session import Session, literal
from rankcut.inputs.files.streams import text_lines
from rankcut.inputs.files.table import Columns, Declared, FileTable, empty_file, path_list

_FIRST_RECORDS = 2048
_NUMBERS = {"DOUBLE", "BIGINT", "UBIGINT", "HUGEINT"}
_VECTOR = {"type": "INTEGER", "size": "INTEGER", "indices": ["INTEGER"], "values": ["DOUBLE"]}


def json_table(parts: Sequence[Part], columns: Columns, session: Session) -> FileTable:
    def refuse_malformed() -> None:
        for part in parts:
            with naming(part.name, len(parts) > 1):
                _refuse_malformed_line(part.path)

    try:
        routes, keys = _routes(parts, columns, session)
    except duckdb.InvalidInputException:
        refuse_malformed()
        raise
    # A key that is only read whole comes as text, which spares parsing it twice.
    types = {keys[route.position]: "VARCHAR" for route in routes.values()}
    types |= {keys[route.position]: "JSON" for route in routes.values() if route.steps}
    fields = {key: f"c{at}" for at, key in enumerate(types)}
    values = {role: partition_value(parts, column.name) for role, column in columns.items()}
    for role, route in routes.items():
        key = keys[route.position]
        values[role] = fields[key] if types[key] == "VARCHAR" else _value(fields[key], route)
    listed = ", ".join(f"{literal(key)}: '{dtype}'" for key, dtype in types.items())
    query = (
        f"SELECT {', '.join(f'{value} AS {role}' for role, value in values.items())} "
        f"FROM read_json({_source(parts)}, records = true, columns = {{{listed}}}) "
        f"AS records({', '.join(fields.values())})"
    )

    def size(at: int) -> int:
        objects = f"read_json_objects({_source(parts[at : at + 1])})"
        return int(session.rows(f"SELECT count(*) FROM {objects}")[0][0])

    def checked() -> FileTable:
        refuse_malformed()
        return table

    declared = {
        role: Declared(bool(route.end.types & _NUMBERS), "BOOLEAN" in route.end.types)
        for role, route in routes.items()
    }
    locate = locator(parts, size, lambda _, index: f"record {index + 1:,}")
    table = FileTable(query, locate, checked, declared=declared)
    return table


def _source(parts: Sequence[Part]) -> str:
    paths = path_list(part.path for part in parts)
    return f"{paths}, format = 'auto', hive_partitioning = false, compression = 'uncompressed'"


def _routes(
    parts: Sequence[Part], columns: Columns, session: Session
) -> tuple[dict[str, Route], list[str]]:
    """The route of each column that the records hold, and their keys.

    The first records usually show every one. Where they do not, all records are looked at.
    """
    needed = not_from_folders(parts, columns) or columns
    for limit in (f"LIMIT {_FIRST_RECORDS}", ""):
        objects = f"FROM read_json_objects({_source(parts)}) {limit}"
        found = session.rows(
            f"SELECT DISTINCT json_structure(json) AS s FROM ({objects}) ORDER BY s"
        )
        if not found:
            raise empty_file()
        fields = _shape([json.loads(one) for (one,) in found if one]).fields or {}
        keys, shapes = list(fields), list(fields.values())
        routes = {role: find_route(keys, shapes, one.name) for role, one in columns.items()}
        if all((route := routes[role]) and route.end != Shape() for role in needed):
            break
    if not keys:
        raise InputError(
            "The JSON holds no objects. Save one object per line, or an array of them."
        )
    held = (role for role in columns if role in needed or routes[role])
    return {role: route_to(keys, shapes, columns[role]) for role in held}, keys


def _shape(structures: list[Any]) -> Shape:
    """The one shape of all these results of DuckDB's json_structure."""
    by_key: dict[str, list[Any]] = {}
    objects = [one for one in structures if isinstance(one, dict)]
    for key, inner in (pair for one in objects for pair in one.items()):
        by_key.setdefault(key, []).append(inner)
    arrays = [one for one in structures if isinstance(one, list)]
    return Shape(
        frozenset(one for one in structures if isinstance(one, str) and one != "NULL"),
        {key: _shape(inner) for key, inner in by_key.items()} if objects else None,
        _shape([inner for one in arrays for inner in one]) if arrays else None,
    )


def _value(field: str, route: Route) -> str:
    """SQL for the text of the value that a route leads to."""
    pointer = ""
    for shape, step in route.steps:
        if shape.is_vector and isinstance(step, int):
            inner = f"json_extract({field}, {literal(pointer or '$')})"
            vector = f"json_transform({inner}, {literal(json.dumps(_VECTOR))})"
            return f"CAST({vector_item(vector, step)} AS VARCHAR)"
        pointer += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return f"json_extract_string({field}, {literal(pointer or '$')})"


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
