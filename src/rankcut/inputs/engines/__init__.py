"""Tables in DuckDB, Polars or Spark: the engine groups the rows, and only counts come back."""
