"""Folders and globs: every part is read, and only folders below the given path give columns."""

import gzip

import pandas as pd
import pytest

import rankcut as rk
from tests import test_files
from tests.test_files import CLEAN, LABELS, SCORES, assert_clean, json_lines, parquet, workbook

write, both_paths = test_files.write, test_files.both_paths

FRAME = pd.DataFrame({"y": LABELS, "s": SCORES})
SAVERS = {
    "parquet": lambda frame: frame.to_parquet(index=False),
    "csv": lambda frame: frame.to_csv(index=False),
    "csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "json": lambda frame: frame.to_json(orient="records", lines=True),
    "xlsx": lambda frame: workbook(A=[list(frame), *frame.to_numpy().tolist()]),
}
each_format = pytest.mark.parametrize("suffix", SAVERS)


@each_format
def test_folders_above_the_path_give_no_columns(write, tmp_path, monkeypatch, suffix):
    path = write(SAVERS[suffix](FRAME), f"month=2026-03/s=2/out/part-0.{suffix}")
    monkeypatch.chdir(tmp_path / "month=2026-03")
    for data in ("s=2/out", "./s=2/out/", "s=2/*/part*", "s=2/**", path, path.parent):
        assert_clean(data)
        with pytest.raises(rk.InputError, match="No column is named 'month'"):
            rk.segments("y", "s", by="month", data=data)
    for data in ("..", "../month=*/s=2/out", tmp_path / "*/*/out/*"):
        assert list(rk.segments("y", "s", by="month", data=data)) == ["2026-03"]


@each_format
def test_a_real_column_wins_over_a_folder(write, tmp_path, suffix):
    write(SAVERS[suffix](FRAME[:3]), f"runs/s=2/part.{suffix}")
    write(SAVERS[suffix](FRAME[3:]), f"runs/S=3/part.{suffix}")
    assert_clean(tmp_path / "runs")


def test_a_column_that_only_some_parts_leave_to_the_folder(write, tmp_path):
    write(parquet(), "s=1/a.parquet"), write(parquet(names=("y", "other")), "s=2/b.parquet")
    with pytest.raises(rk.InputError, match=r"both a folder's name and a column.*b\.parquet"):
        assert_clean(tmp_path)


@each_format
def test_a_partitioned_folder(write, tmp_path, both_paths, suffix):
    names = {"a%2Fb%3Dc": "a/b=c", "it's": "it's", "__HIVE_DEFAULT_PARTITION__": "(missing)"}
    frame = FRAME.assign(g=[g for g in names for _ in "01"], file_index=9)
    for (g, y), rows in frame.groupby(["g", "y"]):
        write(SAVERS[suffix](rows[["file_index", "s"]]), f"out/g={g}/y={y}/part-0.{suffix}")
    for aside in ("_SUCCESS", ".part-0.crc", "README.txt", "report.html", "g=x/part-1"):
        write("" if "part-1" in aside else "y,s\n1,1\n", f"out/{aside}")
    assert_clean(tmp_path / "out")
    found = rk.segments("y", "s", by="g", data=tmp_path / "out")
    assert list(found) == list(names.values())
    for g, name in names.items():
        assert set(found[name].curve()["threshold"]) == set(frame["s"][frame["g"] == g])


@each_format
def test_a_fault_is_found_in_its_part(write, tmp_path, both_paths, suffix):
    write(SAVERS[suffix](FRAME), f"a.{suffix}"), write(SAVERS[suffix](FRAME), f"c.{suffix}")
    write(SAVERS[suffix](FRAME.assign(y=[0, 1, 7, 1, 0, 0])), f"b.{suffix}")
    where = {"parquet": "row 3", "json": "record 3"}.get(suffix, "row 4")
    with pytest.raises(rk.LabelError, match=rf"{where} of '.*b\.{suffix}'"):
        assert_clean(tmp_path / f"*.{suffix}")


def test_csv_parts_may_differ_in_layout(write, tmp_path, both_paths):
    write(FRAME[:1].to_csv(), "a.csv")
    write(FRAME[1:2].to_csv(lineterminator="\r\n"), "b.csv")
    write(FRAME[2:4][["s", "y"]].to_csv(sep=";", index=False), "c.csv")
    write('"A" title\n' + FRAME[4:].to_csv(), "d.csv")
    write("y,s\n", "e.csv")
    assert_clean(tmp_path)
    for content, message in (("y,p\n1,2\n", "No column is named 's'"), ("y,s\n1\n", "ragged")):
        write(content, "f.csv")
        with pytest.raises(rk.InputError, match=rf"In '.*f\.csv': .*{message}"):
            assert_clean(tmp_path)


def test_spark_parts_without_a_header(write, tmp_path):
    for at in range(6):
        write(FRAME[at : at + 1].to_csv(header=False, index=False), f"part-{at}-c000.csv")
    assert_clean(rk.File(tmp_path, header=False), "1", "2")


def test_mixed_parts_are_all_read_or_refused_by_name(write, tmp_path):
    write(FRAME[:2].to_parquet(), "jan.parquet")
    write(gzip.compress(FRAME[2:4].to_parquet()), "feb.parquet.gz")
    write(FRAME[4:].to_parquet(compression="gzip"), "mar.parquet.gz")
    assert_clean(tmp_path)
    write(CLEAN, "apr.csv"), write(json_lines(), "may.jsonl")
    for data in (tmp_path, tmp_path / "*"):
        with pytest.raises(rk.InputError, match=r"'apr\.csv'.*'jan\.parquet'.*'may\.jsonl'"):
            assert_clean(data)


def test_the_last_suffix_names_the_format(write):
    assert_clean(write(CLEAN, "v.json.csv"))
    assert_clean(write(json_lines(), "v.csv.json"))
    assert_clean(write(gzip.compress(CLEAN.encode()), "v.json.csv.gz"))
    assert_clean(write(CLEAN, "v.zip.csv"))
    assert_clean(write(CLEAN, "v.json.txt"))
    assert_clean(write(CLEAN.replace("id", "ORCID"), "scores"))
