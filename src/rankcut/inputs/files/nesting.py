"""Names such as ``scores.judge`` and ``probs[1]``, which lead into a nested column."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rankcut.errors import InputError
from rankcut.inputs.files.table import folded, position_in
from rankcut.inputs.named import Column
from rankcut.support import text

Step = str | int

_POSITION = re.compile(r"\[(\d{1,9})\]")
_VECTOR = {"type", "size", "indices", "values"}


class Shape(NamedTuple):
    """What a column holds: single values of some ``types``, named ``fields``, or list ``items``.

    In JSON it may hold several of these. ``entries`` are the values of a map, under any key.
    """

    types: frozenset[str] = frozenset()
    fields: dict[str, "Shape"] | None = None
    items: "Shape | None" = None
    entries: "Shape | None" = None

    @property
    def is_vector(self) -> bool:
        """Whether this is a vector of Spark ML. In JSON a dense one has two of its fields."""
        return {"type", "values"} <= set(self.fields or ()) <= _VECTOR

    @property
    def is_nested(self) -> bool:
        return not self.types and (self.fields, self.items, self.entries) != (None, None, None)


class Route(NamedTuple):
    """The way to a value: a column's position, and each step with the shape that it is taken in."""

    position: int
    steps: list[tuple[Shape, Step]]
    end: Shape


def find_route(names: Sequence[str], shapes: Sequence[Shape], name: str) -> Route | None:
    """The longest name that fits wins, so a column that is called ``a.b`` comes first."""
    for length in _lengths(name := name.strip()):
        if folded(name[:length]) in map(folded, names):
            position = position_in(names, name[:length])
            if found := _steps(shapes[position], name[length:]):
                return Route(position, *found)
    return None


def route_to(names: Sequence[str], shapes: Sequence[Shape], column: Column) -> Route:
    """The route to a column's single values, or a refusal that offers some."""
    route = find_route(names, shapes, column.name)
    if route is None:
        paths = [path for pair in zip(names, shapes, strict=True) for path in _paths(*pair)]
        raise InputError(
            f"No column is named {column.name.strip()!r}. "
            f"The columns are {text.listing(paths, 40)}."
        )
    if route.end.is_nested:
        offered = text.listing(_paths(column.name.strip(), route.end), 6)
        raise InputError(
            f"{column.title} must hold single values, but is nested. Name a part of it, such as "
            f"{offered}. Positions count from 0."
        )
    return route


def _lengths(name: str) -> list[int]:
    """Where a name may end and a path go on, from the right."""
    return [at for at in range(len(name), 0, -1) if name[at : at + 1] in ("", ".", "[")]


def _steps(shape: Shape, path: str) -> tuple[list[tuple[Shape, Step]], Shape] | None:
    if not path:
        return [], shape
    for step, inner, rest in _next_steps(shape, path):
        if found := _steps(inner, rest):
            return [(shape, step), *found[0]], found[1]
    return None


def _next_steps(shape: Shape, path: str) -> Iterator[tuple[Step, Shape, str]]:
    if position := _POSITION.match(path):
        if items := Shape(frozenset({"DOUBLE"})) if shape.is_vector else shape.items:
            yield int(position[1]), items, path[position.end() :]
    elif path.startswith("."):
        fields, path = shape.fields or {}, path[1:]
        for length in _lengths(path):
            key, rest = path[:length], path[length:]
            if folded(key) in map(folded, fields):
                key = list(fields)[position_in(list(fields), key)]
                yield key, fields[key], rest
            elif shape.entries and not (shape.entries.is_nested and not rest):
                yield key, shape.entries, rest


def _paths(name: str, shape: Shape) -> Iterator[str]:
    """Examples of names for the single values in a column."""
    if not shape.is_nested or shape.fields == {}:
        yield name
    elif shape.is_vector or shape.items:
        yield from _paths(f"{name}[1]", shape.items or Shape())
    elif shape.entries:
        yield from _paths(f"{name}.key", shape.entries)
    else:
        for key, inner in (shape.fields or {}).items():
            yield from _paths(f"{name}.{key}", inner)


def vector_item(vector: str, position: int) -> str:
    """SQL for an item of a Spark ML vector. A sparse one, of type 0, leaves its zeros out."""
    kind, size, indices, values = (
        f"({vector})['{field}']" for field in ("type", "size", "indices", "values")
    )
    stored = f"list_position({indices}, {position})"
    return (
        f"CASE WHEN {kind} = 1 THEN {values}[{position + 1}] "
        f"WHEN {kind} = 0 AND {position} < {size} THEN coalesce({values}[{stored}], 0) END"
    )
