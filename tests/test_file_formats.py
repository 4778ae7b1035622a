"""Nested JSON and Parquet, and the formats of other tools."""

import gzip
import json
import pickle
import sqlite3
import struct
import sys
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rankcut as rk
from tests import test_files
from tests.test_files import LABELS, SCORES, assert_clean, json_lines

write, both_paths = test_files.write, test_files.both_paths

FRAME = pd.DataFrame({"y": LABELS, "s": SCORES})
RECORDS = [
    {
        "gold": {"is bad": y},
        "scores": {"judge": s, "gpt-4.1": s, "a/b~'c": s, "other": 1 - s},
        "probs": [1 - s, s],
        "runs": [{"p": [s]}],
        "flat.name": s,
        "flat": {"name": 1 - s},
    }
    for y, s in zip(LABELS, SCORES, strict=True)
]


@pytest.fixture(params=["jsonl", "parquet"])
def save(request, tmp_path):
    def saved(records):
        path = tmp_path / f"scores.{request.param}"
        if request.param == "parquet":
            pq.write_table(pa.Table.from_pylist(records), path)
        else:
            path.write_text("\n".join(map(json.dumps, records)))
        return path

    return saved


def test_paths_lead_into_nested_columns(save, both_paths):
    path = save(RECORDS)
    for score in ("scores.judge", "Scores.JUDGE", "scores.gpt-4.1", "scores.a/b~'c", "probs[1]"):
        assert_clean(path, "gold.is bad", score)
    for score in ("runs[0].p[0]", "flat.name"):
        assert_clean(path, "gold.is bad", score)
    both = rk.compare("gold.is bad", ["scores.judge", "scores.other"], data=path)
    assert both["scores.other"].metric("roc_auc") == pytest.approx(
        1 - both["scores.judge"].metric("roc_auc")
    )


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ("probs", r"is nested.*'probs\[1\]'"),
        ("scores", r"is nested.*'scores\.judge'"),
        ("runs[0]", r"is nested.*'runs\[0\]\.p\[1\]'"),
        ("scores.jury", r"No column is named 'scores\.jury'.*'scores\.judge'"),
        ("probs[2]", "6 missing values"),
    ],
)
def test_a_wrong_path_is_refused_with_a_right_one(save, score, message):
    with pytest.raises(rk.InputError, match=message):
        assert_clean(save(RECORDS), "gold.is bad", score)


def test_spark_vectors_dense_and_sparse(save):
    vectors = [
        {"type": 1, "size": None, "indices": None, "values": [0.75, 0.25]},
        {"type": 0, "size": 2, "indices": [1], "values": [1.0]},
        {"type": 0, "size": 2, "indices": [0], "values": [1.0]},
        {"type": 0, "size": 2, "indices": [0, 1], "values": [0.5, 0.5]},
        None,
    ]
    path = save([{"y": at % 2, "probability": one} for at, one in enumerate(vectors)])
    found = rk.evaluate("y", "probability[1]", data=path, nan_policy="omit")
    expected = rk.evaluate([0, 1, 0, 1], [0.25, 1, 0, 0.5])
    pd.testing.assert_frame_equal(found.curve(), expected.curve())
    for score, message in (("probability", r"'probability\[1\]'"), ("probability[2]", "5 missing")):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(path, score=score)


def test_parquet_maps_and_fixed_lists(tmp_path):
    by_name = pa.array([[("judge", s)] for s in SCORES], pa.map_(pa.string(), pa.float64()))
    pairs = pa.array([[1 - s, s] for s in SCORES], pa.list_(pa.float64(), 2))
    pq.write_table(pa.table({"y": LABELS, "m": by_name, "p": pairs}), tmp_path / "a.parquet")
    assert_clean(tmp_path / "a.parquet", score="m.judge")
    assert_clean(tmp_path / "a.parquet", score="p[1]")


def test_json_with_a_byte_order_mark(write):
    assert_clean(write("\ufeff" + json_lines(), "a.jsonl"))
    assert_clean(write("\ufeff" + FRAME.to_json(orient="records", indent=2), "a"))


@pytest.mark.parametrize("early", [{}, {"late": None}, {"late": {"other": 1}}])
def test_a_key_that_is_first_seen_late(write, early):
    records = [{"y": 0, **early}] * 3001
    records += [{"y": y, "s": s, "late": {"s": s}} for y, s in zip(LABELS, SCORES, strict=True)]
    path = write("\n".join(map(json.dumps, records)), "a.jsonl")
    for score in ("s", "late.s"):
        found = rk.evaluate("y", score, data=path, nan_policy="omit")
        assert found.n_omitted == 3001
        pd.testing.assert_frame_equal(found.curve(), rk.evaluate(LABELS, SCORES).curve())


def ibm_float(value):
    """A number as a SAS transport file holds it: a sign, a power of 16 and 56 bits."""
    if value != value:
        return b".".ljust(8, b"\0")
    if value == 0:
        return bytes(8)
    power = int(np.floor(np.log2(value) / 4)) + 1
    return bytes([64 + power]) + int(value / 16.0**power * 2**56).to_bytes(7, "big")


def sas_transport(frame):
    """The layout of SAS's technical note TS-140, for columns of numbers."""

    def heading(name, numbers="0" * 30):
        return f"HEADER RECORD*******{name:8}HEADER RECORD!!!!!!!{numbers}  "

    def padded(content):
        return content + b" " * (-len(content) % 80)

    date = "01JAN26:00:00:00"
    top = [
        heading("LIBRARY"),
        f"{'SAS':8}{'SAS':8}{'SASLIB':8}{'9.4':8}{'Linux':32}{date}",
        date,
        heading("MEMBER", "000000000000000001600000000140"),
        heading("DSCRPTR"),
        f"{'SAS':8}{'SCORES':8}{'SASDATA':8}{'9.4':8}{'Linux':32}{date}",
        date,
        heading("NAMESTR", f"{frame.shape[1]:010}".ljust(30, "0")),
    ]
    names = b"".join(
        struct.pack(">hhhh8s68xl52x", 1, 0, 8, at + 1, name.ljust(8).encode(), 8 * at)
        for at, name in enumerate(frame)
    )
    values = b"".join(map(ibm_float, frame.to_numpy(float).ravel()))
    start = "".join(line.ljust(80) for line in top).encode()
    return start + padded(names) + heading("OBS").encode() + padded(values)


def arrow_stream(path):
    table = pa.Table.from_pandas(FRAME)
    with pa.ipc.new_stream(str(path), table.schema) as stream:
        stream.write_table(table)


SAVERS = {
    "feather": FRAME.assign(unused="x").to_feather,
    "polars": pl.DataFrame({"y": list(map(str, LABELS)), "s": SCORES}).write_ipc,
    "arrow stream": arrow_stream,
    "orc": FRAME.to_orc,
    "stata 114": lambda path: FRAME.to_stata(path, version=114),
    "stata 118": lambda path: FRAME.to_stata(path, version=118),
    "sas": lambda path: path.write_bytes(sas_transport(FRAME)),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_other_formats_are_read_whatever_their_name(write, tmp_path, both_paths, kind):
    SAVERS[kind](path := tmp_path / "scores")
    assert_clean(path)
    assert_clean(write(gzip.compress(path.read_bytes()), "scores.gz"))
    with pytest.raises(rk.InputError, match=r"No column is named 'p'.*'y', 's'"):
        assert_clean(path, score="p")
    with pytest.raises(rk.InputError, match="file cannot be read"):
        assert_clean(write(path.read_bytes()[:100], "cut"))


def test_sas_zeros_and_missing_values(write):
    frame = pd.DataFrame({"Y": [0, 1, 0, 1], "S": [0, 0.5, np.nan, 2], "G": [0, 0, 1, 1]})
    path = write(sas_transport(frame), "scores.xpt")
    found = rk.segments("y", "s", by="g", data=path, nan_policy="omit")
    assert list(found) == [0, 1]
    assert found.overall.curve()["threshold"].tolist() == [2, 0.5, 0]


def test_stata_value_labels_floats_and_missing_codes(tmp_path, both_paths):
    path = tmp_path / "scores.dta"
    frame = pd.DataFrame(
        {
            "y": np.int8([*LABELS, 77]),
            "s": np.float32([*SCORES, 0.5]),
            "g": np.int8([1, 2, 3, 1, 2, 3, 1]),
            "town": list("ab ab a"),
        }
    )
    words = {"y": {0: "good", 1: "bad"}, "g": {1: "low", 2: "high"}}
    frame.to_stata(path, value_labels=words, write_index=False, version=118)
    last = b"\x4d" + np.float32(0.5).tobytes()
    path.write_bytes(path.read_bytes().replace(last, b"\x66" + last[1:]))  # 77 becomes .a
    expected = rk.evaluate(LABELS, np.float32(SCORES))
    for positive, labels in ((None, (1, 0)), (1, (1, 0)), ("bad", ("bad", "good"))):
        found = rk.evaluate("y", "s", data=path, pos_label=positive, nan_policy="omit")
        assert (found.labels, found.n_omitted) == (labels, 1)
        assert found.at(0.35).tp == expected.at(0.35).tp == 2
        pd.testing.assert_frame_equal(found.curve(), expected.curve())
    for by, names in (("g", ["low", "high", 3]), ("town", ["a", "b", "(missing)"])):
        assert list(rk.segments("y", "s", by=by, data=path, nan_policy="omit")) == names
    assert rk.evaluate("y", "g", data=path, nan_policy="omit").curve()["threshold"][0] == 3


def test_formats_that_are_not_read_are_named(write, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("CREATE TABLE t (y, s)")
    duckdb.connect(tmp_path / "b.db").close()
    np.save(tmp_path / "a.npy", SCORES)
    for path, name in (
        (tmp_path / "a.db", "SQLite"),
        (tmp_path / "b.db", "DuckDB"),
        (tmp_path / "a.npy", "NumPy"),
        (write(b"$FL2@(#) IBM SPSS STATISTICS\x02\0\0\0", "a.sav"), "SPSS"),
        (write(gzip.compress(b"X\n\0\0\0\x03"), "a.rds"), "R data"),
        (write(pickle.dumps(FRAME), "a.pkl"), "pickle"),
    ):
        with pytest.raises(rk.InputError, match=f"{name}.*does not read"):
            assert_clean(path)


def test_feather_without_pyarrow(tmp_path, monkeypatch):
    FRAME.to_feather(tmp_path / "a.feather")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(rk.InputError, match="Reading Feather takes pyarrow"):
        assert_clean(tmp_path / "a.feather")


def test_feather_with_lists_and_intervals(tmp_path):
    FRAME.assign(probs=[[1 - s, s] for s in SCORES], p="x").to_feather(tmp_path / "a.feather")
    assert_clean(tmp_path / "a.feather", score="probs[1]")
    FRAME.assign(p=pd.cut(SCORES, [0, 0.3, 1])).to_feather(tmp_path / "a.feather")
    with pytest.raises(rk.InputError, match=r"holds intervals|Feather file cannot be read"):
        rk.segments("y", "s", by="p", data=tmp_path / "a.feather")
