"""The suite of test_engines.py on a local Spark."""

import gc

import pytest

from tests.test_engines import TestEveryEngine, room

__all__ = ["TestEveryEngine", "room"]
# Older PySpark leaves the socket of each collected result open.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket.socket:ResourceWarning")


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    from pyspark.sql import SparkSession

    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        # Any Python on the workers would fail to start.
        .config("spark.pyspark.python", "no-such-python")
        .getOrCreate()
    )

    def read(table):
        import pyarrow.parquet

        path = tmp_path_factory.mktemp("table") / "part.parquet"
        pyarrow.parquet.write_table(table, path)
        return session.read.parquet(str(path))

    yield read
    session.stop()
    gc.collect()
