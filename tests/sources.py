"""One table in every form that rankcut reads."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from rankcut.inputs.engines.budget import Budget

IN_MEMORY = ("pandas", "arrow", "polars")
LAZY = ("duckdb", "lazy polars", "large duckdb", "large lazy polars")
PARQUET = ("parquet", "large parquet")
TYPED = (*IN_MEMORY, *LAZY, *PARQUET)
EVERY = (*TYPED, "csv", "large csv")
CONNECTION = duckdb.connect()  # in DuckDB 1.4 a relation does not keep its connection open
CONNECTION.sql("SET TimeZone = 'Europe/Paris'")


def gappy(seed):
    """Columns with gaps in every role, zero weights, and a month that has no labels."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(150, 400))

    def holed(values, share):
        return pa.array(values, mask=rng.random(n) < share)

    y, month = rng.integers(2, size=n), rng.integers(1, 5, n)
    return {
        "y": pa.array(y, mask=(rng.random(n) < 0.1) | (month == 4)),
        "a": holed((rng.normal(size=n) + y).round(seed % 3), 0.05),
        "b": holed(rng.integers(4, size=n) + y, 0.05),
        "w": holed(rng.choice([0, 0.5, 1, 4], n), 0.03),
        "n": rng.integers(0, 4, n),
        "month": month,
        "shop": holed(rng.choice(["x", "y:1", "-"], n), 0.1),
    }


def as_source(kind, table, folder, monkeypatch):
    """An Arrow table as ``data=``. A large one is one that is counted and not loaded."""
    if kind.startswith("large"):
        monkeypatch.setattr(Budget, "rows", lambda *_: 0)
    if kind.endswith("csv"):
        pyarrow.csv.write_csv(table, folder / "table.csv")
        return folder / "table.csv"
    if kind.endswith("parquet"):
        pyarrow.parquet.write_table(table, folder / "table.parquet")
        return folder / "table.parquet"
    if kind.endswith("duckdb"):
        return CONNECTION.from_arrow(table)
    if kind == "pandas":
        return table.to_pandas(integer_object_nulls=True)
    if kind == "arrow":
        return table
    return pl.from_arrow(table).lazy() if kind.endswith("lazy polars") else pl.from_arrow(table)
