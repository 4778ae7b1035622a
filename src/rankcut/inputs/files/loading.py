"""A file's clean columns as NumPy arrays, checked as any rows in memory are."""

from typing import Any

import numpy as np

from rankcut.inputs import refusals
from rankcut.inputs.columns import Categories
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Columns, Table
from rankcut.inputs.request import MAX_SEGMENTS, Request
from rankcut.inputs.rows import Rows, read_rows
from rankcut.results import Array

_ARGUMENTS = {"label": "label", "cluster": "cluster", "segment": "by"}


def load_rows(request: Request, table: Table, columns: Columns, session: Session) -> Rows:
    values = {role: role for role in columns} | {"label": "coalesce(label::TINYINT, -1::TINYINT)"}
    categories: dict[str, list[Any]] = {"label": [False, True], "cluster": []}
    if "segment" in columns:
        categories["segment"] = _segments(table, columns["segment"].title, session)
    for role in columns.keys() & {"cluster", "segment"}:
        values[role] = _coded(table, role, session)
    picked = ", ".join(f"{value} AS {role}" for role, value in values.items())
    relation = session.connection.sql(f"SELECT {picked} FROM ({table.query})")
    arrays = session.run(relation.fetchnumpy, "Reading")
    data: dict[str, Any] = {c.name: _filled(arrays[r]) for r, c in columns.items() if c.is_number}
    renamed: dict[str, Any] = {}
    for role, argument in _ARGUMENTS.items():
        if role in columns:
            name = columns[role].name
            while name in data:  # one column in two roles is read in two ways
                name += " "
            data[name], renamed[argument] = Categories(arrays[role], categories[role]), name
    return read_rows(request._replace(data=data, **renamed), table.locate)


def _filled(values: Array) -> Array:
    if not isinstance(values, np.ma.MaskedArray):
        return values
    floats = values if values.dtype.kind == "f" else values.astype(np.float64)
    return np.ma.filled(floats, np.nan)


def _distinct(table: Table, role: str) -> str:
    given = f"FROM ({table.query}) WHERE {role} IS NOT NULL"
    return f"SELECT DISTINCT {role}::VARCHAR AS written, {role} {given} ORDER BY written"


def _segments(table: Table, title: str, session: Session) -> list[Any]:
    found = session.rows(f"{_distinct(table, 'segment')} LIMIT {MAX_SEGMENTS + 1}")
    if len(found) > MAX_SEGMENTS:
        raise refusals.too_many_segments(title)
    return [value for _, value in found]


def _coded(table: Table, role: str, session: Session) -> str:
    """SQL for each row's position among the distinct values, which spares a string per row."""
    create = f"CREATE TYPE {role}s AS ENUM (SELECT written FROM ({_distinct(table, role)}))"
    session.run(lambda: session.connection.sql(create), "Checking")
    return f"coalesce(enum_code({role}::VARCHAR::{role}s)::INTEGER, -1)"
