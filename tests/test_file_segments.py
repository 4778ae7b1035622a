"""A file's segments have the keys, order and rows of the data frame that was saved in it."""

import datetime
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rankcut as rk
from tests import test_files

write, both_paths = test_files.write, test_files.both_paths

BASE = {"y": [0, 1] * 4, "s": np.arange(8) / 8}
MONTHS = pd.date_range("2026-02-01", periods=3, freq="MS", tz="Europe/Paris")
GRADES = ["low", "mid;é", "unused", "high"]
# Three values each, in the order that their segments should have.
COLUMNS = {
    "zoned": MONTHS,
    "zoned in ms": MONTHS.as_unit("ms"),
    "an offset": MONTHS.tz_convert("-03:30"),
    "utc": MONTHS.tz_convert("UTC"),
    "the repeated hour": pd.date_range("2026-10-25", periods=3, freq="h", tz="UTC").tz_convert(
        "Europe/Paris"
    ),
    "naive": MONTHS.tz_localize(None).as_unit("us"),
    "naive in ns": MONTHS.tz_localize(None).as_unit("ns"),
    "nanoseconds": pd.to_datetime([-1, 0, 1], unit="ns"),
    "months": pd.period_range("2026-11", periods=3, freq="M"),
    "fiscal quarters": pd.period_range("2026Q3", periods=3, freq="Q-MAR"),
    "durations": pd.to_timedelta([1, 2, 10], unit="D"),
    "durations in ms": pd.to_timedelta([1, 2, 10], unit="D").as_unit("ms"),
    "dates": pd.Index([datetime.date(2026, month, 1) for month in (9, 10, 11)]),
    "ordered": pd.CategoricalIndex(["low", "mid;é", "high"], GRADES, ordered=True),
    "ordered digits": pd.CategoricalIndex(["3", "10", "2"], ["3", "10", "2"], ordered=True),
    "unordered": pd.CategoricalIndex(["high", "low", "mid;é"], GRADES),
}
PLACES = [2, 2, 0, 0, 1, 1, 0, 0]


def frame_of(values):
    return pd.DataFrame(BASE).assign(g=pd.Series(values[PLACES]).where(np.arange(8) < 6))


def assert_segments(path, keys, by="g"):
    found = rk.segments("y", "s", by=by, data=path)
    assert list(found) == [*keys, "(missing)"]
    assert list(map(str, found)) == [*map(str, keys), "(missing)"]
    highest = [found[key].curve()["threshold"].max() for key in [*keys, "(missing)"]]
    assert highest == [3 / 8, 5 / 8, 1 / 8, 7 / 8]


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("saver", ["to_parquet", "to_feather"])
def test_pandas_types(tmp_path, both_paths, kind, saver):
    frame = frame_of(COLUMNS[kind])
    getattr(frame, saver)(tmp_path / "scores")
    assert_segments(tmp_path / "scores", list(COLUMNS[kind]))
    assert_segments(frame, list(COLUMNS[kind]))


@pytest.mark.parametrize("kind", ["zoned", "months", "ordered"])
def test_pandas_types_in_a_folder(tmp_path, kind):
    frame = frame_of(COLUMNS[kind])
    frame[:0].to_parquet(tmp_path / "a.parquet")
    frame[:2].to_parquet(tmp_path / "b.parquet")
    frame[2:].to_parquet(tmp_path / "c.parquet", row_group_size=2)
    assert_segments(tmp_path, list(COLUMNS[kind]))


def test_parts_must_count_time_alike(tmp_path):
    for kind in ("months", "fiscal quarters"):
        frame_of(COLUMNS[kind]).to_parquet(tmp_path / f"{kind}.parquet")
    with pytest.raises(rk.InputError, match="different units"):
        rk.segments("y", "s", by="g", data=tmp_path)


@pytest.mark.parametrize("saver", ["write_parquet", "write_ipc"])
@pytest.mark.parametrize(
    ("keys", "dtype"),
    [
        (["low", "mid;é", "high"], pl.Enum(GRADES)),
        (["high", "low", "mid;é"], pl.Categorical),
        (list(MONTHS.to_pydatetime()), pl.Datetime("us", "Europe/Paris")),
        ([datetime.time(hour) for hour in (1, 2, 10)], pl.Time),
    ],
)
def test_polars_types(tmp_path, both_paths, saver, keys, dtype):
    values = pl.Series([keys[at] for at in PLACES[:6]] + [None] * 2, dtype=dtype)
    getattr(pl.DataFrame({**BASE, "g": values}), saver)(tmp_path / "scores")
    assert_segments(tmp_path / "scores", keys)


def test_a_nested_segment_keeps_its_zone(tmp_path):
    times = pl.Series([MONTHS[at].to_pydatetime() for at in PLACES[:6]] + [None] * 2)
    frame = pl.DataFrame({**BASE, "g": times}).select("y", "s", meta=pl.struct("g"))
    frame.write_parquet(tmp_path / "a.parquet")
    assert_segments(tmp_path / "a.parquet", list(MONTHS), by="meta.g")


def test_enums_and_zones_need_no_pyarrow(tmp_path):
    frame = pl.DataFrame({"y": [0, 1], "s": [0, 1], "t": list(MONTHS.to_pydatetime()[:2])})
    frame = frame.with_columns(g=pl.Series(["high", "low"], dtype=pl.Enum(GRADES)))
    frame.write_parquet(tmp_path / "a.parquet")
    script = """
import sys
sys.modules["pyarrow"] = None
import rankcut as rk
for by in "gt":
    print(*rk.segments("y", "s", by=by, data=sys.argv[1]))
"""
    command = [sys.executable, "-c", script, tmp_path / "a.parquet"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == f"low high\n{MONTHS[0]} {MONTHS[1]}\n", done.stderr


def test_ordered_numbers_in_feather(tmp_path):
    frame_of(pd.CategoricalIndex([3, 1, 2], [3, 1, 2], ordered=True)).to_feather(tmp_path / "a")
    assert_segments(tmp_path / "a", [3, 1, 2])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("saver", ["to_parquet", "to_csv"])
def test_zero_has_no_sign(tmp_path, both_paths, dtype, saver):
    frame = pd.DataFrame(BASE).assign(g=dtype([10.5, 10.5, -0.0, 0.0, 9, 9, np.nan, np.nan]))
    getattr(frame, saver)(tmp_path / "scores")
    assert_segments(tmp_path / "scores", [0.0, 9.0, 10.5])


def test_clusters_of_either_zero_are_one(tmp_path):
    frame = pd.DataFrame(BASE).assign(c=[0.0, -0.0, 1, 2, 0.0, 2, 1, -0.0])
    frame.to_parquet(tmp_path / "a.parquet")
    found, expected = (
        rk.evaluate("y", "s", data=data, cluster="c").interval("roc_auc").se
        for data in (tmp_path / "a.parquet", frame)
    )
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        (["10.5", "9.25", "-1.0", "1e-05"], [-1.0, 1e-05, 9.25, 10.5]),
        (["10", "9.5", "1"], [1, 9.5, 10]),
        (["True", "False", ""], [False, True, "(missing)"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1", "1.0"], ["1", "1.0"]),
        (["0.5", "NA"], ["0.5", "NA"]),
        (["0.5", "nan"], ["0.5", "nan"]),
        (["0.5", "True"], ["0.5", "True"]),
        (["TRUE", "FALSE"], ["FALSE", "TRUE"]),
        (["0.5", str(2**53 + 1)], ["0.5", str(2**53 + 1)]),
    ],
)
def test_text_becomes_values_where_that_keeps_the_spelling(write, both_paths, written, keys):
    path = write("y,s,g\n" + "".join(f"{y},{y},{one}\n" for one in written for y in (0, 1)))
    assert list(map(repr, rk.segments("y", "s", by="g", data=path))) == list(map(repr, keys))


@pytest.mark.parametrize("keys", [[False, True], [9.5, 10.0], ["false", "true"], ["10.0", "9.5"]])
def test_json_keeps_its_types(write, both_paths, keys):
    records = [{"y": y, "s": y, "g": key} for key in reversed(keys) for y in (0, 1)]
    found = rk.segments("y", "s", by="g", data=write(json.dumps(records), "a.json"))
    assert list(map(repr, found)) == list(map(repr, keys))


@pytest.mark.parametrize("by", [["g", "h"], ["h", "g"], ["t", "g"]])
def test_crossed_segments(tmp_path, both_paths, by):
    frame = frame_of(COLUMNS["ordered"]).assign(h=list("bbbbaaaa"), t=frame_of(MONTHS)["g"])
    frame.to_parquet(tmp_path / "a.parquet")
    found, expected = (
        rk.segments("y", "s", by=by, data=x) for x in (tmp_path / "a.parquet", frame)
    )
    assert list(found) == list(expected)
    for key in expected:
        pd.testing.assert_frame_equal(found[key].curve(), expected[key].curve())
