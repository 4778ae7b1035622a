"""The suite of test_engines.py on a local Spark."""

import gc

import pandas as pd
import pyarrow as pa
import pytest

import rankcut as rk
from tests.sources import gappy
from tests.test_engines import TestEveryEngine, both_paths, room

__all__ = ["TestEveryEngine", "both_paths", "room"]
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
        # The tables are tiny, so compiling each query would take longer than running it.
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.sql.adaptive.enabled", "false")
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


def test_a_probability_vector_gets_the_way_out(engine):
    from pyspark.ml.functions import array_to_vector, vector_to_array

    table = engine(pa.table({"y": [0, 1], "p": [[0.9, 0.1], [0.2, 0.8]]}))
    table = table.withColumn("p", array_to_vector("p"))
    with pytest.raises(rk.InputError, match=r"vector_to_array\('p'\)\[1\]"):
        rk.evaluate("y", "p", data=table)
    table = table.withColumn("p", vector_to_array("p")[1])
    assert rk.evaluate("y", "p", data=table).metric("roc_auc") == 1


@pytest.mark.usefixtures("both_paths")
def test_crossed_segments_and_late_labels(engine):
    table = pa.table(gappy(0))
    options = {"by": ["month", "shop"], "sample_weight": "w", "nan_policy": "omit"}
    found, expected = (rk.segments("y", "a", data=d, **options) for d in (engine(table), table))
    pd.testing.assert_series_equal(found.psi(), expected.psi())
    assert [one.left_out for one in found.values()] == [one.left_out for one in expected.values()]


@pytest.mark.usefixtures("both_paths")
def test_periods_and_drift(engine):
    days = pd.Series(pd.date_range("2026-12-20", periods=300, freq="2h"))
    frame = pd.DataFrame({"y": days.index % 2, "s": days.index % 7, "day": days.dt.date})
    frame = frame.assign(written=days.dt.strftime("%d/%m/%Y %H:%M"), kind=days.dt.day_name())
    table = engine(pa.Table.from_pandas(frame))
    wanted = days.dt.strftime("%G-W%V").value_counts().sort_index().to_dict()
    for by in ("day", "written"):
        weeks = rk.segments("y", "s", by=by, every="week", data=table)
        assert {name: one.n_rows for name, one in weeks.items()} == wanted
    found, direct = (
        rk.drift(["s", "kind"], by="day", every="month", data=one) for one in (table, frame)
    )
    pd.testing.assert_frame_equal(found, direct)
