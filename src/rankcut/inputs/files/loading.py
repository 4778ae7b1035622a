"""A file's clean columns as NumPy arrays, checked as any rows in memory are."""

from typing import Any

import numpy as np

from rankcut.inputs import refusals
from rankcut.inputs.columns import Categories
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Columns, Table
from rankcut.inputs.named import segment_roles
from rankcut.inputs.request import MAX_SEGMENTS, Request
from rankcut.inputs.rows import Rows, read_rows
from rankcut.results import Array


def load_rows(request: Request, table: Table, columns: Columns, session: Session) -> Rows:
    values = {role: role for role in columns} | {"label": "coalesce(label::TINYINT, -1::TINYINT)"}
    categories: dict[str, list[Any]] = {"label": [False, True], "cluster": []}
    by = segment_roles(columns)
    for role in by:
        categories[role] = _segments(table, role, columns[role].title, session)
    for role in columns.keys() & {"cluster", *by}:
        values[role] = _coded(table, role, session)
    picked = ", ".join(f"{value} AS {role}" for role, value in values.items())
    relation = session.connection.sql(f"SELECT {picked} FROM ({table.query})")
    arrays = session.run(relation.fetchnumpy, "Reading")
    data: dict[str, Any] = {c.name: _filled(arrays[r]) for r, c in columns.items() if c.is_number}
    names = {}
    for role in (role for role in categories if role in columns):
        name = columns[role].name
        while name in data:  # one column in two roles is read in two ways
            name += " "
        data[name], names[role] = Categories(arrays[role], categories[role]), name
    renamed = request._replace(
        data=data,
        label=names["label"],
        cluster=names.get("cluster"),
        by={columns[role].name: names[role] for role in by} or None,
    )
    return read_rows(renamed, table.locate)


def _filled(values: Array) -> Array:
    """With NaN for the gaps, unless floats would round the other values."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    floats = np.ma.filled(values if values.dtype.kind == "f" else values.astype(np.float64), np.nan)
    is_exact = values.dtype.kind == "f" or not np.fmax.reduce(np.abs(floats)) >= 2**53
    return floats if is_exact else values


def _distinct(table: Table, role: str) -> str:
    given = f"FROM ({table.query}) WHERE {role} IS NOT NULL"
    return f"SELECT DISTINCT {role}::VARCHAR AS written, {role} {given} ORDER BY written"


def _segments(table: Table, role: str, title: str, session: Session) -> list[Any]:
    found = session.rows(f"{_distinct(table, role)} LIMIT {MAX_SEGMENTS + 1}")
    if len(found) > MAX_SEGMENTS:
        raise refusals.too_many_segments([title])
    return [value for _, value in found]


def _coded(table: Table, role: str, session: Session) -> str:
    """SQL for each row's position among the distinct values, which spares a string per row."""
    create = f"CREATE TYPE {role}s AS ENUM (SELECT written FROM ({_distinct(table, role)}))"
    session.run(lambda: session.connection.sql(create), "Checking")
    return f"coalesce(enum_code({role}::VARCHAR::{role}s)::INTEGER, -1)"
