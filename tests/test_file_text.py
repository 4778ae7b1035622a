"""Text files and sheets: their layout, their numbers and their ways to say missing."""

import csv
import io
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import rankcut as rk
from tests import test_files
from tests.test_files import (
    CLEAN,
    LABELS,
    ROWS,
    SCORES,
    assert_clean,
    parquet,
    with_columns,
    workbook,
)

write, both_paths = test_files.write, test_files.both_paths


def thresholds(data, label="y", score="s", **options):
    return rk.evaluate(label, score, data=data, **options).curve()["threshold"].tolist()


def scored(scores, separator=";"):
    return with_columns(np.arange(len(scores)) % 2, scores, separator)


@pytest.mark.parametrize("separator", [";", ",", "\t"])
@pytest.mark.parametrize(
    "scores",
    [
        ["850", "920", "1.050", "1.200"],
        ["950", "1.200", "15.000"],
        ["0", "-1.234", "2.345"],
        ["1250", " 15.000", "NA"],
    ],
)
def test_a_point_beside_whole_numbers_needs_the_decimal_mark(write, both_paths, scores, separator):
    path = write(scored(scores, separator))
    with pytest.raises(rk.InputError, match=r"at row \d, where the mark could be.*--decimal"):
        thresholds(path, nan_policy="omit")
    for decimal, thousands in (".,", ",."):
        read = pd.read_csv(path, sep=separator, decimal=decimal, thousands=thousands)["s"]
        found = thresholds(rk.File(path, decimal=decimal), nan_policy="omit")
        assert found == sorted(read.dropna(), reverse=True)


def test_amounts_are_as_ambiguous_as_scores(write):
    path = write("y;s;amount\n1;0.9;950\n1;0.8;1.200\n0;0.1;15.000\n")
    for options in ({"sample_weight": "amount"}, {"payoff": rk.Payoff(tp="amount")}):
        with pytest.raises(rk.InputError, match=r"'amount' has '1\.200' at row 3"):
            thresholds(path, **options)


@pytest.mark.parametrize(
    "scores",
    [
        ["0.125", "0", "1", "1.000"],
        ["1.050", "1.200", "15.000"],
        ["1.050", "12.345", "NA"],
        ["850", "1.050", "2.5"],
        ["850", "1.050", "1234.567"],
        ["850", "1.234"] * 60_000 + ["1.25"],
    ],
)
def test_three_decimals_need_no_option(write, scores):
    expected = sorted({float(score) for score in scores if score != "NA"}, reverse=True)
    assert thresholds(write(scored(scores)), nan_policy="omit") == expected


def test_the_decimal_mark_settles_commas_too(write):
    path = write(scored(["850", "1,050"]))
    assert thresholds(rk.File(path, decimal=".")) == [1050, 850]
    assert thresholds(rk.File(path, decimal=",")) == [850, 1.05]
    assert thresholds(rk.File(write(scored(["1.050", "2.000"])), decimal=",")) == [2000, 1050]
    for scores, decimal in ((["1", "0.5"], ","), (["1", "0,5"], ".")):
        with pytest.raises(rk.InputError, match="at row 3, which is no number with the decimal"):
            thresholds(rk.File(write(scored(scores)), decimal=decimal))


@pytest.mark.parametrize("decimal", [None, ","])
def test_stored_numbers_are_never_ambiguous(write, decimal):
    rows = [(0, 850), (1, 1.234)]
    for path in (
        write(workbook(A=[("y", "s"), *rows]), "a.xlsx"),
        write(json.dumps([{"y": y, "s": s} for y, s in rows]), "a.json"),
        write(parquet([0, 1], [Decimal("850"), Decimal("1.234")]), "a.parquet"),
    ):
        assert thresholds(rk.File(path, decimal=decimal)) == [850, 1.234]


def test_text_in_typed_formats_is_ambiguous(write):
    for path in (
        write(workbook(A=[("y", "s"), (0, 850), (1, "1.200")]), "a.xlsx"),
        write('[{"y": 0, "s": "850"}, {"y": 1, "s": "1.200"}]', "a.json"),
        write(parquet([0, 1], ["850", "1.200"]), "a.parquet"),
    ):
        with pytest.raises(rk.InputError, match="--decimal"):
            thresholds(path)
        assert thresholds(rk.File(path, decimal=",")) == [1200, 850]


@pytest.mark.parametrize("options", [{"decimal": ";"}, {"header": 0}, {"header": None}])
def test_options_are_checked(options):
    with pytest.raises(rk.InputError, match="must be"):
        rk.File("scores.csv", **options)


@pytest.mark.parametrize("first", [2**53, -(2**63), 2**63 - 6, 2**64 - 6])
def test_large_integers_rank_as_in_an_array(write, both_paths, first):
    scores = [first + step for step in (0, 2, 3, 5, 1, 4)]
    expected = rk.evaluate(LABELS, np.array(scores))
    records = [{"y": y, "s": s} for y, s in zip(LABELS, scores, strict=True)]
    decimals = pa.array(map(Decimal, scores), pa.decimal128(38, 0))
    for path in (
        write(with_columns(scores=scores)),
        write(with_columns(scores=[f"{score:,}" for score in scores]), "grouped.csv"),
        write(json.dumps(records), "a.json"),
        write(parquet(scores=decimals), "a.parquet"),
    ):
        pd.testing.assert_frame_equal(rk.evaluate("y", "s", data=path).curve(), expected.curve())


def test_large_integers_beside_fractions_are_doubles(write):
    assert thresholds(write(scored([2**53 + 1, 0.5]))) == [2.0**53, 0.5]
    assert thresholds(write(scored([10**50, 1]))) == [1e50, 1]


@pytest.mark.parametrize("mark", ["?", ".", " ? ", "\u00a0NA\t"])
def test_marks_among_numbers_are_missing(write, both_paths, mark):
    path = write(CLEAN + f"r6,1,{mark}\nr7,{mark},0.5\n")
    found = rk.evaluate("y", "s", data=path, nan_policy="omit")
    assert (found.n_rows, found.n_omitted) == (6, 2)
    with pytest.raises(rk.MissingValueError):
        assert_clean(path)


@pytest.mark.parametrize("mark", ["NA", "#N/A", "NULL", "?"])
def test_a_mark_beside_two_labels_is_missing(write, both_paths, mark):
    path = write(with_columns([*(("no", "yes")[y] for y in LABELS), mark], [*SCORES, 0.5]))
    with pytest.raises(rk.MissingValueError, match="row 8"):
        assert_clean(path, pos_label="yes")
    found = rk.evaluate("y", "s", data=path, pos_label="yes", nan_policy="omit")
    assert (found.labels, found.n_rows, found.n_omitted) == (("yes", "no"), 6, 1)


def test_a_grade_called_none_is_a_label(write):
    path = write(with_columns(["mild", "severe", "mild", "severe", "None", "mild"]))
    with pytest.raises(rk.LabelError, match="third label"):
        assert_clean(path, pos_label="severe", nan_policy="omit")


def test_na_is_no_cluster_but_is_a_segment(write):
    ids = ["a", "NA", "Nan", "NA", "a\u00a0", "b"]
    rows = (f"{y},{s},{one}\n" for y, s, one in zip(LABELS, SCORES, ids, strict=True))
    path = write("y,s,id\n" + "".join(rows))
    with pytest.raises(rk.MissingValueError, match="'id' has 2 missing values, the first at row 3"):
        assert_clean(path, cluster="id")
    assert rk.evaluate("y", "s", data=path, cluster="id", nan_policy="omit").n_omitted == 2
    assert list(rk.segments("y", "s", by="id", data=path)) == ["NA", "Nan", "a", "b"]


@pytest.mark.parametrize("space", ["\u00a0", "\u2003", "\u202f", "\u3000", "\u200b", "\t"])
def test_spaces_of_any_kind_are_trimmed(write, both_paths, space):
    labels = [("no", "yes")[y] + space * (at % 3) for at, y in enumerate(LABELS)]
    groups = ["a", f"a{space}", f"{space}a", "é", f"é {space}", space]
    rows = (f"{y},{space}{s},{g}\n" for y, s, g in zip(labels, SCORES, groups, strict=True))
    path = write(f"y{space},s,g\n" + "".join(rows))
    assert_clean(path, pos_label="yes")
    assert list(rk.segments("y", "s", by="g", data=path, pos_label="yes")) == [
        *"aé",
        "(missing)",
    ]


@pytest.mark.parametrize("title", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("header", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("body", ["\n", "\r\n", "\r"])
def test_line_ends_may_differ(write, title, header, body):
    names, _, rows = with_columns().partition("\n")
    assert_clean(write(f"March export{title}{names}{header}" + rows.replace("\n", body)))
    bare = rows.replace("\n", header, 1).replace(";", ",")
    assert_clean(rk.File(write(title + bare), header=False), "1", "2")


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("closing", [2, 4])
def test_stray_quotes_swallow_no_rows(write, separator, end, place, closing):
    texts = ["text", '"so it begins', *["plain"] * 5]
    texts[closing] = 'a nail of 5"'
    rows = [[*map(str, row)] for row in ROWS]
    for row, text in zip(rows, texts, strict=True):
        row.insert(place, text)
    content = "".join(separator.join(row) + end for row in rows)
    for title, row in (("", 2), (f'"A" title{end}', 3)):
        with pytest.raises(rk.InputError, match=f"quote in row {row} joins {closing} lines"):
            assert_clean(write(title + content))


def test_stray_quotes_are_found_late_in_a_wide_file(write):
    row = "0\t0.5" + "\tx" * 1200
    lines = ["y\ts" + "\tc" * 1200 + "\tt", *[f"{row}\ta"] * 300, f'{row}\t"b', f'{row}\tc"']
    with pytest.raises(rk.InputError, match="quote in row 302 joins 2 lines"):
        assert_clean(write("\n".join(lines)))


def test_quoted_text_of_several_lines_is_one_row(write):
    text = 'Dear all,\n\nit was 1, 2, or "3",\nthanks, bye, Jo\n' + "x" * 200_000
    stream = io.StringIO()
    csv.writer(stream).writerows([("y", "s", "text"), *((*row, text) for row in ROWS[1:])])
    assert_clean(write(stream.getvalue()))
    assert_clean(write('"A" title\r\n' + stream.getvalue()))


def test_the_limit_of_the_csv_module_is_neither_changed_nor_used(write):
    path = write(CLEAN.replace("r2", "x" * 200_000))
    script = f"""
import csv, rankcut as rk
limit = csv.field_size_limit
limit(10)
csv.field_size_limit = None
print(rk.evaluate("y", "s", data={str(path)!r}).n_rows, limit())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("6 10\n", "")


FRAME = pd.DataFrame({"name": [f"row {at}" for at in range(6)], "y": LABELS, "s": SCORES})
NUMBERS = FRAME[["y", "s"]].set_axis(list("123456"))
LAYOUTS = {
    "spaces": FRAME.to_csv(sep=" ", index=False),
    "aligned": NUMBERS.to_string(index=False),
    "aligned with row names": NUMBERS.to_string(),
    "spaces under a title": "Scores, all of them\n\n" + with_columns(separator="  "),
    "spaces and tabs": with_columns(separator=" \t").replace(" \t", " ", 2),
    **{
        f"write.table {separator!r}": NUMBERS.to_csv(
            sep=separator, index_label=False, quoting=csv.QUOTE_NONNUMERIC
        )
        for separator in " \t,;"
    },
    **{
        f"write.table {separator!r} unquoted": NUMBERS.to_csv(sep=separator, index_label=False)
        for separator in " \t;"
    },
    "separators after the rows alone": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "tabs after the rows alone": CLEAN.replace("\n", ",\n")
    .replace(",\n", "\n", 1)
    .replace(",", "\t"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(write, both_paths, layout):
    assert_clean(write(LAYOUTS[layout], "scores.txt"))


def test_an_extra_field_is_not_always_a_row_name(write):
    for content in (CLEAN.replace(".", ","), "y s city\n0 0.1 New York\n0 0.9 San Jose\n"):
        with pytest.raises(rk.InputError, match="ragged: row 2"):
            assert_clean(write(content))


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", "])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_without_a_header_columns_go_by_number(write, both_paths, separator, mark):
    content = mark + with_columns(separator=separator).partition("\n")[2]
    assert_clean(rk.File(write(content), header=False), "1", "2")
    if "," not in separator:
        assert_clean(rk.File(write(content.replace(".", ",")), header=False, decimal=","), "1", "2")
    for label, score in (("y", "s"), ("1", "2"), ("0", "0.1"), ("1", "0.8")):
        with pytest.raises(rk.InputError, match="--no-header"):
            assert_clean(write(content), label, score)


def test_more_without_a_header(write):
    quoted = "".join(f'"{y}","a b; c",{s}\n' for y, s in ROWS[1:])
    assert_clean(rk.File(write("\ufeff" + quoted), header=False), "1", "3")
    sheet = write(workbook(A=[[], *([None, *row] for row in ROWS[1:])]), "a.xlsx")
    assert_clean(rk.File(sheet, header=False), "2", "3")
    assert_clean(write(pd.DataFrame(ROWS[1:]).to_csv()), "0", "1")
    for content, names, message in (
        ("0,0.1\n1,oops\n", "12", "'oops' at row 2"),
        ("0,0.1\n1,0.2\n1\n", "12", "row 3 has 1 field, but the first row has 2"),
        ("0,0.1\n1,0.2\n", "13", "No column is named '3'. The columns are '1', '2'"),
        (parquet(), "12", "Parquet names its own columns"),
    ):
        with pytest.raises(rk.InputError, match=message):
            assert_clean(rk.File(write(content), header=False), *names)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheets_count_only_when_named(write, state):
    def hiding(**sheets):
        book = openpyxl.load_workbook(io.BytesIO(workbook(**sheets)))
        book["Old"].sheet_state = state
        book.save(stream := io.BytesIO())
        return write(stream.getvalue(), "scores.xlsx")

    path = hiding(Old=ROWS[:3], New=ROWS)
    assert_clean(path)
    assert rk.evaluate("y", "s", data=rk.File(path, sheet="Old")).n_rows == 2
    with pytest.raises(rk.InputError, match=r"hidden sheet 'Old'.*--sheet"):
        assert_clean(hiding(Old=ROWS, New=[("y", "score"), *ROWS[1:]]))
