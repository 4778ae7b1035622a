"""Files as people save them give the answer of a clean one, or a refusal with the cause."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import threading
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rankcut as rk
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.files import input_paths
from tests.shared import reference_frame, shared_path

LABELS = [0, 1, 0, 1, 1, 0]
SCORES = [0.1, 0.35, 0.4, 0.8, 0.057, 0.25]
CLEAN = "id,y,s\n" + "".join(f"r{i},{LABELS[i]},{SCORES[i]}\n" for i in range(6))
SEMICOLONS = CLEAN.replace(",", ";")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())


@pytest.fixture(params=["in memory", "aggregated"])
def both_paths(request, monkeypatch):
    if request.param == "aggregated":
        monkeypatch.setattr(Budget, "rows", lambda *_: 0)


@pytest.fixture
def write(tmp_path):
    def saved(content, name="scores.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


def assert_clean(data, label="y", score="s", **options):
    found = rk.evaluate(label, score, data=data, **options)
    pd.testing.assert_frame_equal(
        found.curve(), rk.evaluate(LABELS, SCORES).curve(), rtol=0, atol=0
    )
    assert found.n_omitted == 0


def with_columns(labels=LABELS, scores=SCORES, separator=";"):
    rows = [("y", "s"), *zip(labels, scores, strict=True)]
    return "".join(f"{label}{separator}{score}\n" for label, score in rows)


SAME = {
    "clean": CLEAN,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + with_columns(),
    "byte-order mark and quotes": "\ufeff" + QUOTED,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN.strip(),
    "empty rows": "\n" + CLEAN.replace("r2", '\n,,\n"", ,\nr2') + ",,\n\n",
    "a row of spaces": CLEAN.replace("r2", "  \nr2"),
    "title": "Scores; all of them, today\n\n" + CLEAN,
    "padded title": "Report,,\n,,\n" + CLEAN,
    "quoted title": '"Q1" scores\n"two\nlines"\n' + CLEAN,
    "excel's separator line": "sep=;\r\n" + SEMICOLONS.replace("\n", "\r\n"),
    "header case and spaces": CLEAN.replace("y,s", " Y ,S\u00a0"),
    "a name in two cases": CLEAN.replace("id", "S"),
    "repeated unused names": CLEAN.replace("\n", ",x,x\n"),
    "spaces around values": CLEAN.replace(",", " , "),
    "spaces around quotes": QUOTED.replace(",", " , ").replace("\n", "\r\n", 2),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "line break in a field": CLEAN.replace("r2", '"r,\n""2"""'),
    "line break in the header": CLEAN.replace("\n", "\r\n").replace("id", '"row\nid"'),
    "percent": with_columns(scores=["10%", "35 %", "40%", "80%", "5.7%", "2.5e1%"]),
    "percent and commas": with_columns(scores=["10%", "35\u00a0%", "40%", "80%", "5,7%", "25,0%"]),
    "truth": with_columns(["FALSE", "TRUE", "false", "True", "true", "False"]),
    "labels with a point": with_columns(["0.0", "1.0", "0", "1", "1,0", "0.00"]),
    "signed labels": with_columns([-1, "+1", -1, 1, 1, -1]),
    "a name that only looks like a total": CLEAN.replace("r5", "Total").replace("r0", "Total"),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_as_a_clean_file(write, both_paths, form):
    assert_clean(write(SAME[form]))


REFUSED = {
    "empty": ("", "file is empty"),
    "blank": ("\n \n", "file is empty"),
    "header only": ("id,y,s\n", "no rows"),
    "missing column": ("Title\n" + SEMICOLONS.replace(";s", ";p"), "'s'.*are 'id', 'y', 'p'"),
    "no named column": ("Title\na;b;c\n1;2;3\n", "'y'.*are 'a', 'b', 'c'"),
    "repeated name": (CLEAN.replace("id", "s"), "Several columns are named 's'"),
    "short row": (CLEAN.replace("r2,0,", "\nr2,"), "row 5 has 2 fields.*header has 3"),
    "long row": (CLEAN.replace("0.8", "0,8"), "row 5 has 4 fields"),
    "cut off": (CLEAN[:-6], "row 7 has 2 fields.*cut off"),
    "cut off in quotes": (QUOTED[:-3], "quote in row 7.*cut off"),
    "open quote": (CLEAN.replace("r1", '"r1'), "quote in row 3"),
    "totals": (CLEAN + "\nTotal,1,1.957\n,,\n", "row 9, is a totals row"),
    "two cases": (
        with_columns(["no", "yes", "no", "Yes", "yes", "no"]),
        "'Yes' at row 5 beside 'yes'",
    ),
    "third label": (with_columns([0, 1, 0, 1, 2, 0]), "third label at row 6.*0, 1, 2"),
    "NA among numbers": (with_columns([0, 1, "NA", 1, 1, 0]), "1 missing value.*row 4"),
    "text": ("Title\n\n" + CLEAN.replace("0.8", "high"), "'high' at row 7"),
    "two signs": (CLEAN.replace("0.8", "+-1"), "'\\+-1' at row 5"),
    "missing score": (CLEAN.replace("r2", '\n"r\n2"').replace("0.8", "n/a"), "missing.*row 6"),
    "only an id": (CLEAN + "r6,,\n", "1 missing value.*row 8"),
    "thousands or decimals": (with_columns(scores=[1, 2, "1,234", 4, 5, 6]), "'1,234' at row 4"),
    "thousands beside points": (with_columns(scores=[0.5, 2, "1,234", 4, 5, 6]), "'1,234' at"),
    "thousands beside commas": (with_columns(scores=["0,5", 2, "1.234", 4, 5, 6]), "'1.234' at"),
    "two decimal marks": (SEMICOLONS.replace("0.8", "0,8"), "'0.1' at row 2 beside '0,8' at row 5"),
    "some percent": (CLEAN.replace("0.8", "80%"), "'80%' at row 5 beside '0.1' at row 2"),
    "cp1252": (CLEAN.replace("r2", "é").encode("cp1252"), "--encoding"),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding"),
    "utf-16 without a mark": (CLEAN.encode("utf-16-le"), "--encoding"),
    "long line": (CLEAN.replace("r2", "x" * 2_100_000), "Line 4 is past the limit"),
    "cut-off gzip": (gzip.compress(CLEAN.encode())[:-9], "cut off"),
    "cut-off parquet": (b"PAR1" + bytes(100), "cannot be read"),
    "cut-off workbook": (b"PK\x03\x04" + bytes(100), "workbook cannot be read"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refused_with_the_cause(write, both_paths, form):
    content, message = REFUSED[form]
    with pytest.raises(rk.InputError, match=message) as caught:
        rk.evaluate("y", "s", data=write(content))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"1,oops,1", "'oops' at row 120,002"),
        (b"7,0.5,1", "third label at row 120,002"),
        (b"1,,1", "missing value, the first at row 120,002"),
        (b"1,0.5,-1", "-1.0 at row 120,002"),
        (b"1,0.5", "row 120,002 has 2 fields"),
        (b"1,0.5,\xe9", "--encoding"),
    ],
)
def test_a_bad_last_row_is_caught(write, both_paths, last, message):
    path = write(b"y,s,w\n" + b"0,0.25,1\n1,0.75,2\n" * 60_000 + last)
    with pytest.raises(rk.InputError, match=message):
        rk.evaluate("y", "s", data=path, sample_weight="w")


def test_thousands_marks_are_read_where_a_value_proves_them(write):
    for scores in (["1,234.5", "2,000", "-7"], ["1.234,5", "2.000", "\u22127"]):
        found = rk.evaluate("y", "s", data=write(with_columns([0, 1, 0], scores)))
        assert found.curve()["threshold"].tolist() == [2000, 1234.5, -7]


def test_a_point_is_ambiguous_beside_a_column_of_decimal_commas(write):
    path = write("y;s;w\n0;0,5;1.250\n1;0,75;980\n")
    with pytest.raises(rk.InputError, match=r"'1\.250' at row 2"):
        rk.evaluate("y", "s", data=path, sample_weight="w")


def test_scores_are_the_doubles_of_python(write, both_paths):
    rng = np.random.default_rng(0)
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-320, 300, 3000)
    written = [
        f"{value:.{digits}e}" for digits, value in zip([5, 16, 30] * 1000, values, strict=True)
    ]
    written += ["inf", "-Infinity", "9007199254740993", "2.2250738585072011e-308", ".5", "+5."]
    labels = np.arange(len(written)) % 2
    found = rk.evaluate("y", "s", data=write(with_columns(labels, written)))
    assert found.curve()["threshold"].tolist() == sorted(set(map(float, written)), reverse=True)


@pytest.mark.parametrize("seed", range(40))
def test_random_csv_matches_the_csv_module(write, seed):
    rng = np.random.default_rng(seed)
    stream = io.StringIO()
    separator, end = rng.choice(list(",;\t|")), rng.choice(["\n", "\r\n"])
    writer = csv.writer(stream, delimiter=separator, lineterminator="\r\n", quoting=seed % 2)

    def noise():
        return "".join(rng.choice(list("ab ,;|\"'\n\t#\\é"), rng.integers(6)))

    rows = [[noise()] for _ in range(rng.integers(3))] + [["before", "y", "s", "after"]]
    for label, score in zip(LABELS, SCORES, strict=True):
        rows += [[noise(), label, score, noise()]] + [[""] * rng.integers(5)] * (rng.random() < 0.2)
    writer.writerows(rows)
    assert_clean(write(stream.getvalue().replace("\r\n", end)))


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (("007", "7"), "007", ("007", "7")),
        (("NA", "EU"), "NA", ("NA", "EU")),
        (("Bad", "Good"), "bad", ("Bad", "Good")),
        (("TRUE", "FALSE"), "1", (True, False)),
        (("FALSE", "TRUE"), "false", (False, True)),
        (("0.0", "1.0"), "0", (0, 1)),
        (("2", "1"), "2", (2, 1)),
        (("2.0", "4.0"), 2, (2, 4)),
        (("it's", '5" \0'), "it's", ("it's", '5" \0')),
    ],
)
def test_labels_keep_their_spelling(write, both_paths, labels, positive, expected):
    path = write(with_columns([labels[1 - y] for y in LABELS]))
    assert_clean(path, pos_label=positive)
    assert rk.evaluate("y", "s", data=path, pos_label=positive).labels == expected
    with pytest.raises(rk.LabelError, match="not among the labels"):
        rk.evaluate("y", "s", data=path, pos_label="other")


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["007", "NA", " NA ", "", "e\u0301", "é"], ["007", "NA", "é", "(missing)"]),
        (["10", "9", "10", "9", "", "9"], [9, 10, "(missing)"]),
        ([""] * 6, ["(missing)"]),
    ],
)
def test_segments_keep_their_spelling(write, both_paths, values, names):
    rows = (f"{y},{s},{value}\n" for y, s, value in zip(LABELS, SCORES, values, strict=True))
    assert list(rk.segments("y", "s", by="g", data=write("y,s,g\n" + "".join(rows)))) == names


def test_an_identifier_gets_no_summary_and_is_no_label(write, both_paths):
    path = write(with_columns(np.arange(12_000) % 2, range(12_000)))
    users = rk.segments("y", "s", by="s", data=path)
    assert users.metric("tp", at=0).to_dict() == {user: user % 2 for user in range(12_000)}
    with pytest.raises(rk.LimitError, match="limit of 10,000"):
        users.summary()
    with pytest.raises(rk.LimitError, match="10,000 distinct"):
        rk.drift(["y"], by="s", data=path)
    with pytest.raises(rk.LabelError, match="two classes"):
        rk.evaluate("s", "y", data=path)


def test_omitted_rows_are_counted_and_empty_ones_are_not(write, both_paths):
    path = write(CLEAN + "r6,,0.5\n,,\nr7,1,NaN\nr8,,\n")
    found = rk.evaluate("y", "s", data=path, nan_policy="omit")
    assert (found.n_rows, found.n_omitted) == (6, 3)


def test_pairs_clusters_and_payoffs_match_memory():
    options = {
        "pos_label": "bad",
        "sample_weight": "weight",
        "cluster": "amount",
        "payoff": rk.Payoff(tp="0.5*amount", fp=-100),
    }
    found, expected = (
        rk.compare("status", ["champion", "challenger"], data=data, **options)
        for data in (shared_path("reference/loans.csv"), reference_frame("loans"))
    )
    ours, theirs = (c.difference("roc_auc", "challenger", "champion") for c in (found, expected))
    assert (ours.value, ours.se) == pytest.approx((theirs.value, theirs.se), rel=1e-12)
    assert found["champion"].at(0.1).profit == expected["champion"].at(0.1).profit


def test_a_large_file_is_gridded(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(700_000) < 0.2
    scores = (rng.normal(size=len(y)) + y).astype(np.float32)
    pq.write_table(pa.table({"y": y, "s": scores}), tmp_path / "large.parquet")
    file = rk.File(tmp_path / "large.parquet", memory_limit="200MB")
    found, exact = rk.evaluate("y", "s", data=file), rk.evaluate("y", "s", data=file.path)
    assert not exact.error_bounds
    assert exact._ranking.positive.scores.dtype == np.float32
    error = abs(found.metric("roc_auc") - exact.metric("roc_auc"))
    assert error <= found.error_bounds["roc_auc"] < 1e-4


def test_memory_limits():
    sizes = [Budget.within(limit).size for limit in ("2GB", "2000 mb", 2e9, "2g", "2GiB")]
    assert sizes[:4] == [sizes[4] - (2**31 - 2 * 10**9)] * 4
    for limit, message in (("lots", "such as"), (-1, "such as"), ("5MB", "at least 200MB")):
        with pytest.raises(rk.InputError, match=message):
            Budget.within(limit)


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("scores.csv", content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
        ("ZIP", zipped),
    ],
)
def test_compression(write, suffix, pack):
    packed = pack(CLEAN.encode())
    assert_clean(write(packed, f"scores.csv.{suffix}"))
    with pytest.raises(rk.InputError, match="cut off"):
        assert_clean(write(packed[:-12], f"scores.csv.{suffix}"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(write, encoding):
    path = write(CLEAN.replace(",s", ",é").encode(encoding))
    assert_clean(rk.File(path, encoding=encoding), score="é")
    for wrong, message in (("ascii", "not ascii text"), ("klingon", "not an encoding")):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(rk.File(path, encoding=wrong))


def parquet(labels=LABELS, scores=SCORES, names=("y", "s")):
    stream = io.BytesIO()
    pq.write_table(pa.table([labels, scores], names=names), stream)
    return stream.getvalue()


def json_lines(names=("y", "s")):
    rows = zip(map(bool, LABELS), SCORES, strict=True)
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


ROWS = [("y", "s"), *zip(LABELS, SCORES, strict=True)]
FORMATS = {
    "csv": CLEAN.encode(),
    "parquet": parquet(),
    "jsonl": json_lines().encode(),
    "json": f"[{','.join(json_lines().splitlines())}]".encode(),
    "xlsx": workbook(Data=ROWS),
    "jsonl.gz": gzip.compress(json_lines().encode()),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_from_a_file_and_from_standard_input(write, monkeypatch, suffix):
    assert_clean(str(write(FORMATS[suffix], f"scores.{suffix}")))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS[suffix])))
    assert_clean("-")


def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[CLEAN], daemon=True).start()
    assert_clean(tmp_path / "pipe")


@pytest.mark.parametrize("names", [("*", "a.b [c]"), ('it\'s "y"', "'); SELECT 1; --")])
def test_names_stay_text(write, both_paths, names):
    stream = io.StringIO()
    csv.writer(stream).writerows([names, *ROWS[1:]])
    contents = {
        "csv": stream.getvalue(),
        "parquet": parquet(names=names),
        "jsonl": json_lines(names),
    }
    for suffix, content in contents.items():
        write("decoy", f"y=9/it's 1 x.{suffix}")
        assert_clean(write(content, f"y=9/it's [1] *.{suffix}"), *names)


def test_parquet_types(write, both_paths):
    decimals = [Decimal(str(score)) for score in SCORES]
    assert_clean(write(parquet([float(y) for y in LABELS], decimals)), pos_label="1")
    assert_clean(write(parquet(list(map(str, LABELS)), list(map(str, SCORES)))))
    for content, message in (
        (parquet(scores=[datetime.date(2024, 1, 1)] * 6), "real numbers, but has type DATE"),
        (parquet(labels=[[0]] * 6), "single values"),
        (parquet(scores=[1, 2, None, 4, 5, 6]), "missing value, the first at row 3"),
        (parquet(labels=[0, 1, 0, np.nan, 1, 0]), "missing value, the first at row 4"),
        (parquet(names=("y", "y")), "Several columns are named 'y'"),
    ):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(write(content))


def test_parquet_columns_are_found_past_nested_and_like_named_ones(tmp_path):
    table = pa.table({"nest": [{"s": 1, "y": [2]}] * 6, "S": [0] * 6, "s": SCORES, "y": LABELS})
    pq.write_table(table, tmp_path / "nested.parquet")
    assert_clean(tmp_path / "nested.parquet")


def test_parquet_folders_and_globs(write, tmp_path, both_paths):
    parts = [
        write(parquet([0, 1], [0, 1]), "table/shop=007/part-0.parquet"),
        write(parquet([0, 1, 1], [0.25, 0.5, None]), "table/shop=NA/part-0"),
    ]
    for aside in ("_SUCCESS", ".part.crc", "_temporary/part-1.parquet"):
        write(parquet(), f"table/{aside}")
    for path in (tmp_path / "table", tmp_path / "table/*/part*", tmp_path / "table/*"):
        assert input_paths(rk.File(path)) == parts
        found = rk.segments("y", "s", by="shop", data=path, nan_policy="omit")
        assert list(found) == ["007", "NA"]
        assert found.overall.curve()["threshold"].tolist() == [1, 0.5, 0.25, 0]
    with pytest.raises(rk.MissingValueError, match=r"row 3 of .*shop=NA"):
        assert_clean(tmp_path / "table")
    write("{}", "table/_delta_log/0.json")
    with pytest.raises(rk.InputError, match="Delta"):
        assert_clean(tmp_path / "table")


def test_paths_that_are_not_one_table(write, tmp_path):
    write(CLEAN, "a.csv"), write("", "empty/_SUCCESS")
    for path, message in (
        (tmp_path / "c.csv", "no file"),
        (tmp_path / "empty", "no data files"),
        (f"file://{tmp_path}/a.csv", "nothing is fetched"),
        (rk.File(tmp_path / "a.csv", sheet="Data"), "not a workbook"),
    ):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(path)


def test_json_refusals(write):
    for content, message in (
        (json_lines()[:-5], "Line 6 is not valid JSON"),
        (json_lines() * 1000 + "\n{", "Line 6,002 is not valid JSON"),
        (json_lines().encode("utf-16"), "--encoding"),
        (json_lines() + '{"y": true}', "missing value, the first at record 7"),
        (json_lines(("y", "p")), "No column is named 's'.*'y', 'p'"),
        ("[1, 2]", "no objects"),
    ):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(write(content, "scores.jsonl"))


def test_workbooks(write):
    broken = [("y", "s", "g"), *((*row, "two\nlines") for row in ROWS[1:])]
    assert list(rk.segments("y", "s", by="g", data=write(workbook(A=broken)))) == ["two\nlines"]
    shifted = [[], [None, "Scores"], [], *([None, *row] for row in ROWS)]
    assert_clean(write(workbook(Notes=[["Read me"]], Data=shifted), "one.xlsx"))
    path = write(workbook(Old=ROWS[:3], New=ROWS), "two.xlsx")
    assert_clean(rk.File(path, sheet="new"))
    for data, message in (
        (path, "'Old', 'New' each hold.*--sheet"),
        (rk.File(path, sheet="Newer"), "sheets are 'Empty', 'Old', 'New'"),
        (rk.File(path, sheet="Empty"), "empty"),
        (write(workbook(A=[*shifted, [], [None, 1, "#DIV/0!"]]), "a.xlsx"), "'#DIV/0!' at row 12"),
        (write(workbook(A=[*shifted, ["Total", 1, 2]]), "b.xlsx"), "row 11, is a totals row"),
    ):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(data)


def test_files_and_relations_need_no_heavy_library(write):
    paths = [str(write(content, f"scores.{suffix}")) for suffix, content in FORMATS.items()]
    script = f"""
import sys, duckdb, rankcut as rk
heavy = {{"pandas", "pyarrow", "polars", "scipy", "sklearn"}}
for data in {paths!r}:
    assert rk.segments("y", "s", by="y", data=data).overall.n_rows == 6
print(sorted(heavy & set(sys.modules)))
duckdb.ConstantExpression(0)  # for which DuckDB 1.4 itself imports pandas
heavy -= set(sys.modules)
assert rk.segments("y", "s", by="y", data=duckdb.read_parquet({paths[1]!r})).overall.n_rows == 6
print(sorted(heavy & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n[]\n", "")


def test_nothing_is_left_behind(write, tmp_path, monkeypatch):
    path = write(gzip.compress(REFUSED["short row"][0].encode()), "in/scores.csv.gz")
    monkeypatch.setattr("tempfile.tempdir", str(path.parent))
    monkeypatch.chdir(path.parent)
    with pytest.raises(rk.InputError, match="ragged"):
        assert_clean(path)
    assert list(path.parent.iterdir()) == [path]
