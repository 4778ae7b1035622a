"""The few things that narwhals leaves to each engine."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from rankcut.errors import InputError
from rankcut.support.results import Array


class Backend(ABC):
    """Each method takes one of the engine's own lazy tables."""

    to_memory: str  # the call that loads such a table
    writes_durations = True  # whether it can cast one to text

    def names(self, table: Any) -> list[str]:
        return list(table.columns)

    @abstractmethod
    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        """Columns under new names. They go by position, so that no user's name meets a parser."""

    @abstractmethod
    def thin(self, table: Any, one_in: int) -> Any:
        """The rows whose hash is a multiple of ``one_in``: equal rows stay or go together."""

    @abstractmethod
    def rows(self, table: Any) -> Sequence[Sequence[Any]]:
        """Run the query, for a few rows of Python values."""

    @abstractmethod
    def arrays(self, table: Any) -> dict[str, Array]:
        """Run the query, for many rows without nulls."""


class DuckDB(Backend):
    to_memory = ".df()"

    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        return table.project(", ".join(f"#{at + 1} AS {name}" for name, at in positions.items()))

    def thin(self, table: Any, one_in: int) -> Any:
        return table.filter(f"hash({', '.join(table.columns)}) % {one_in} = 0")

    def rows(self, table: Any) -> Sequence[Sequence[Any]]:
        return list(table.fetchall())

    def arrays(self, table: Any) -> dict[str, Array]:
        return dict(table.fetchnumpy())


class Polars(Backend):
    to_memory = ".collect()"
    writes_durations = False

    def names(self, table: Any) -> list[str]:
        return list(table.collect_schema())

    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        import polars as pl

        return table.select(**{name: pl.nth(at) for name, at in positions.items()})

    def thin(self, table: Any, one_in: int) -> Any:
        import polars as pl

        return table.filter(pl.struct(pl.all()).hash(0) % one_in == 0)

    def rows(self, table: Any) -> Sequence[Sequence[Any]]:
        return list(table.collect(engine="streaming").rows())

    def arrays(self, table: Any) -> dict[str, Array]:
        return {column.name: column.to_numpy() for column in table.collect(engine="streaming")}


class Spark(Backend):
    to_memory = ".toPandas()"

    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        for at in positions.values():
            if (field := table.schema.fields[at]).dataType.simpleString() == "vector":
                raise InputError(
                    f"Column {field.name!r} holds vectors. Make a column of the positive class's "
                    f"item, as with pyspark.ml.functions.vector_to_array({field.name!r})[1]."
                )
        numbered = table.toDF(*(f"_{at}" for at in range(len(table.columns))))
        return numbered.selectExpr(*(f"_{at} AS {name}" for name, at in positions.items()))

    def thin(self, table: Any, one_in: int) -> Any:
        return table.filter(f"xxhash64({', '.join(table.columns)}) % {one_in} = 0")

    def rows(self, table: Any) -> Sequence[Sequence[Any]]:
        return list(table.collect())

    def arrays(self, table: Any) -> dict[str, Array]:
        found = table.toArrow()
        return {name: found[name].to_numpy() for name in found.column_names}


_TABLES: list[tuple[str, str, type[Backend]]] = [
    ("duckdb", "DuckDBPyRelation", DuckDB),
    ("polars", "LazyFrame", Polars),
    ("pyspark.sql", "DataFrame", Spark),
]


def backend_for(data: Any) -> Backend | None:
    """The engine that ``data`` is a lazy table of, if any. Imports none of them."""
    for module, name, backend in _TABLES:
        if isinstance(data, getattr(sys.modules.get(module), name, ())):
            return backend()
    return None
