"""A file's clean columns as NumPy arrays, checked as any rows in memory are."""

from collections.abc import Mapping
from typing import Any

from rankcut.core.scale import ScoreScale
from rankcut.inputs import refusals
from rankcut.inputs.columns import Categories
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.table import Columns, FileTable
from rankcut.inputs.loaded import loaded_rows
from rankcut.inputs.named import segment_roles
from rankcut.inputs.request import Request
from rankcut.inputs.rows import Rows


def load_rows(
    request: Request,
    table: FileTable,
    columns: Columns,
    scales: Mapping[str, ScoreScale],
    session: Session,
) -> Rows:
    label = "coalesce(label::TINYINT, -1::TINYINT)"
    values = {role: label if role == "label" else role for role in columns}
    categories: dict[str, list[Any]] = {"label": [False, True], "cluster": []}
    by = segment_roles(columns)
    for role in by:
        categories[role] = _segments(
            table, role, columns[role].title, request.most_segments, session
        )
    for role in columns.keys() & {"cluster", *by}:
        values[role] = _coded(table, role, session)
    picked = ", ".join(f"{value} AS {role}" for role, value in values.items())
    relation = session.connection.sql(f"SELECT {picked} FROM ({table.query})")
    arrays = session.run(relation.fetchnumpy, "Reading")
    coded = {
        role: Categories(arrays[role], categories[role]) for role in categories.keys() & columns
    }
    return loaded_rows(request, arrays | coded, scales, table.locate)


def _distinct(table: FileTable, role: str) -> str:
    given = f"FROM ({table.query}) WHERE {role} IS NOT NULL"
    return f"SELECT DISTINCT {role}::VARCHAR AS written, {role} {given} ORDER BY written"


def _segments(table: FileTable, role: str, title: str, most: int, session: Session) -> list[Any]:
    found = session.rows(f"{_distinct(table, role)} LIMIT {most + 1}")
    if len(found) > most:
        raise refusals.too_many_segments([title], most)
    return [value for _, value in found]


def _coded(table: FileTable, role: str, session: Session) -> str:
    """SQL for each row's position among the distinct values, which spares a string per row."""
    create = f"CREATE TYPE {role}s AS ENUM (SELECT written FROM ({_distinct(table, role)}))"
    session.run(lambda: session.connection.sql(create), "Checking")
    return f"coalesce(enum_code({role}::VARCHAR::{role}s)::INTEGER, -1)"
