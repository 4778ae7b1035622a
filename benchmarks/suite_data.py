"""Files and engines: the whole command beside a script, and Spark beside its own evaluator."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import rankcut as rk
from benchmarks.harness import Result, at_most, best_time, duration, python, scored, versus

METRICS = ("roc_auc", "average_precision", "ks")
GRID_TOLERANCE = 1e-4
SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

table = (pd.read_csv if sys.argv[1].endswith(".csv") else pd.read_parquet)(sys.argv[1])
y, s = table["y"], table["s"]
fpr, recall, _ = roc_curve(y, s)
print(roc_auc_score(y, s), average_precision_score(y, s), abs(recall - fpr).max())
"""
# A small parent, because a child's peak starts from the size of the process that forked it.
PEAK = """
import resource, subprocess, sys, time

start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write(path, n_rows, rate=0.1):
    """A file of distinct probabilities."""
    schema = pa.schema({"y": pa.int8(), "s": pa.float64()})
    kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with kind(path, schema) as writer:
        for seed, start in enumerate(range(0, n_rows, 10**6)):
            y, scores = scored(min(n_rows - start, 10**6), rate, seed=seed)
            writer.write_table(pa.table([y.astype("i1"), scores], schema=schema))
    return path


def write_pairs(path, n_rows):
    """A second model, ``t``, and clusters of about five rows that share part of each score."""
    types = {"y": pa.int8(), "s": pa.float64(), "t": pa.float64(), "id": pa.int64()}
    with pyarrow.parquet.ParquetWriter(path, schema := pa.schema(types)) as writer:
        for seed in range(n_rows // 10**6):
            rng, (y, scores) = np.random.default_rng([1, seed]), scored(10**6, 0.1, seed=seed)
            ids = rng.integers(100_000, size=len(y)) + 100_000 * y
            first, second = (scores ** np.exp(0.2 * rng.normal(size=200_000))[ids] for _ in "st")
            columns = [y.astype("i1"), first, second, ids + 200_000 * seed]
            writer.write_table(pa.table(columns, schema=schema))
    return path


def arguments(path, *options):
    return "-m", "rankcut", "report", path, "--label", "y", "--score", "s", "--json", *options


def command(path):
    metrics = json.loads(python(*arguments(path)))["models"]["s"]["metrics"]
    return [metrics[name]["value"] for name in METRICS]


def beside_script(work, path, target, tolerance=1e-9):
    script = {"pandas and scikit-learn": lambda: [*map(float, python("-c", SCRIPT, path).split())]}
    return versus(work, lambda: command(path), script, target, tolerance)


def time_and_peak(path, *options):
    """Seconds and megabytes."""
    seconds, peak = map(float, python("-c", PEAK, *arguments(path, *options)).split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def files(folder):
    yield beside_script("1,000-row CSV, whole command", write(folder / "1k.csv", 1000), 2)
    path = write(folder / "5m.csv", 5 * 10**6)
    yield beside_script("5M-row CSV, whole command", path, 3)
    yield at_most("The same, peak memory", time_and_peak(path)[1], 1000, " MB")
    for rate in (0.004, 0.1):
        path = write(folder / "20m.parquet", 2 * 10**7, rate)
        work = f"20M-row Parquet, {rate:.1%} positive, whole command"
        yield beside_script(work, path, 15, GRID_TOLERANCE)
    peak = time_and_peak(path, "--memory-limit", "200MB")[1]
    yield at_most("The same with --memory-limit 200MB, peak memory", peak, 200, " MB")


def scale(folder, small):
    path = write(folder / "100m.parquet", 10**8)
    (short, _), (long, peak) = time_and_peak(small), time_and_peak(path)
    yield at_most("100M-row Parquet, whole command, peak memory", peak, 1000, " MB")
    yield Result(
        "The same, time",
        duration(long),
        f"10M rows {duration(short)}",
        f"{long / short:.1f}x as long",
        "at most 10x",
        long <= 10 * short,
    )


def pairs(path):
    one, _ = time_and_peak(path)
    both = ("--score", "t", "--cluster", "id")
    seconds, peak = time_and_peak(path, *both)
    work = "Two models with clusters, 100M-row Parquet, whole command"
    yield at_most(f"{work}, peak memory", peak, 1000, " MB")
    ratio = f"{seconds / one:.1f}x as long"
    peer = f"one model {duration(one)}"
    yield Result("The same, time", duration(seconds), peer, ratio, "at most 4x", seconds <= 4 * one)


def pairs_beside_memory(path):
    counted, loaded = (
        rk.compare("y", ["s", "t"], cluster="id", data=data).difference("roc_auc", "t", "s").se
        for data in (path, pyarrow.parquet.read_table(path))
    )
    work = "The standard error of their difference on 10M rows, off that in memory by"
    yield at_most(work, 100 * abs(counted / loaded - 1), 5, "%")


def clustered_segments(path):
    y, scores = scored(10**6, 0.1)
    row = np.arange(len(y))
    segment = np.random.default_rng(1).integers(1000, size=len(y))
    table = {"y": y, "s": scores, "id": row % 400_000, "g": segment}
    pyarrow.parquet.write_table(pa.table(table), path)
    peak = time_and_peak(path, "--cluster", "id", "--by", "g")[1]
    yield at_most("1M rows, 1,000 segments, 400,000 clusters, peak memory", peak, 1000, " MB")


def engines(path):
    import duckdb
    import polars as pl

    for name, table in (("DuckDB", duckdb.read_parquet(path)), ("Polars", pl.scan_parquet(path))):
        seconds = best_time(lambda table=table: rk.evaluate("y", "s", data=table).summary())
        yield Result(f"{name}, 10M rows, full summary", duration(seconds), "", "", "", None)


def spark(path):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.driver.memory", "4g")
    builder = builder.config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
    with builder.config("spark.ui.showConsoleProgress", "false").getOrCreate() as session:
        table = session.read.parquet(path)

        def ours():
            both = rk.compare("y", ["s", "t"], cluster="id", data=table)
            return both.verdict(), both.metric("roc_auc")

        answer = ours()[1]  # also warms up the JVM, for both sides
        start = time.perf_counter()  # the evaluator takes minutes, so it runs once
        areas = [
            BinaryClassificationEvaluator(labelCol="y", rawPredictionCol=model).evaluate(table)
            for model in ("s", "t")
        ]
        theirs, mine = time.perf_counter() - start, best_time(ours)
        alone = best_time(lambda: rk.evaluate("y", "s", data=table).summary())
    np.testing.assert_allclose(areas, answer, rtol=0, atol=2e-3)  # Spark takes 1,000 bins
    yield Result("Spark, 10M rows, full summary", duration(alone), "", "", "", None)
    yield Result(
        "Spark, 10M rows, verdict on two models with clusters",
        duration(mine),
        f"BinaryClassificationEvaluator, two AUCs {duration(theirs)}",
        f"{theirs / mine:.1f}x",
        "10x",
        theirs >= 10 * mine,
    )


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from files(folder)
        path = write(folder / "10m.parquet", 10**7)
        yield from scale(folder, path)
        yield from pairs(write_pairs(folder / "100m.parquet", 10**8))
        yield from pairs_beside_memory(paired := write_pairs(folder / "pairs.parquet", 10**7))
        yield from clustered_segments(folder / "clusters.parquet")
        yield from engines(str(path))
        yield from spark(str(paired))
