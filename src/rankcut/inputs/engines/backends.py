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
    def hashed(self, table: Any, column: str) -> Any:
        """With a hash of 63 bits in place of a column's values."""

    @abstractmethod
    def logged(self, table: Any, column: str) -> Any:
        """With a column's natural logarithm in its place. It must be above 0."""

    @abstractmethod
    def in_ranges(self, table: Any, column: str, edges: Array, name: str) -> Any:
        """With a column ``name``: the position of the last of ``edges`` that each value reaches."""

    @abstractmethod
    def rows(self, table: Any) -> Sequence[Sequence[Any]]:
        """Run the query, for a few rows of Python values."""

    @abstractmethod
    def arrays(self, table: Any) -> dict[str, Array]:
        """Run the query, for many rows without nulls."""


class _Sql(Backend):
    hash_of: str  # a column
    item_of: str  # a list of values, counted from 1

    @abstractmethod
    def _with(self, table: Any, name: str, value: str) -> Any:
        """With a column added or replaced."""

    def hashed(self, table: Any, column: str) -> Any:
        return self._with(table, column, self.hash_of.format(column))

    def logged(self, table: Any, column: str) -> Any:
        return self._with(table, column, f"ln({column})")

    def in_ranges(self, table: Any, column: str, edges: Array, name: str) -> Any:
        """A binary search, with a column for each step."""
        written = "CAST('{!r}' AS DOUBLE)" if edges.dtype.kind == "f" else "{}"
        values = ", ".join(map(written.format, edges.tolist()))
        table, left = self._with(table, name, "0"), len(edges)
        while half := left // 2:
            edge = self.item_of.format(values, f"{name} + {half + 1}")
            table = self._with(table, name, f"{name} + {half} * CAST({column} >= {edge} AS INT)")
            left -= half
        return table


class DuckDB(_Sql):
    to_memory = ".df()"
    hash_of = "CAST(hash({}) >> 1 AS BIGINT)"
    item_of = "[{}][{}]"

    def _with(self, table: Any, name: str, value: str) -> Any:
        others = (column for column in table.columns if column != name)
        return table.project(", ".join([*others, f"{value} AS {name}"]))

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

    def hashed(self, table: Any, column: str) -> Any:
        import polars as pl

        return table.with_columns((pl.col(column).hash(0) // 2).cast(pl.Int64))

    def logged(self, table: Any, column: str) -> Any:
        import polars as pl

        return table.with_columns(pl.col(column).log())

    def in_ranges(self, table: Any, column: str, edges: Array, name: str) -> Any:
        import polars as pl

        def search(values: Any) -> Any:
            return pl.Series(edges.searchsorted(values.to_numpy(), "right") - 1, dtype=pl.Int64)

        # Its own search_sorted does not stream.
        found = pl.col(column).map_batches(search, pl.Int64, is_elementwise=True)
        return table.with_columns(found.alias(name))

    def rows(self, table: Any) -> Sequence[Sequence[Any]]:
        return list(table.collect(engine="streaming").rows())

    def arrays(self, table: Any) -> dict[str, Array]:
        return {column.name: column.to_numpy() for column in table.collect(engine="streaming")}


class Spark(_Sql):
    to_memory = ".toPandas()"
    hash_of = "shiftrightunsigned(xxhash64({}), 1)"
    item_of = "element_at(array({}), {})"

    def _with(self, table: Any, name: str, value: str) -> Any:
        others = (column for column in table.columns if column != name)
        return table.selectExpr(*others, f"{value} AS {name}")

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
