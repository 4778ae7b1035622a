"""Crossed segments, their order, those that have no labels yet, and clusters that span them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rankcut as rk
from tests.command import rankcut
from tests.samples import scored

Y, SCORES = scored(1200)
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"y": Y, "s": SCORES, "race": RNG.choice(["a", "b"], 1200), "sex": RNG.choice(["f", "m"], 1200)}
)
LATE = FRAME.assign(month=np.repeat(["2026-01", "2026-02", "2026-03"], 400))
LATE = LATE.assign(
    y=LATE["y"].where(LATE.index < 700), s=LATE["s"].where(LATE.index < 800, LATE["s"] ** 3)
)


def report(frame, folder, *arguments):
    frame.to_csv(folder / "s.csv", index=False)
    return rankcut("report", folder / "s.csv", "--label", "y", "--score", "s", *arguments)


@pytest.mark.parametrize(
    "by",
    [
        ["race", "sex"],
        FRAME[["race", "sex"]],
        [FRAME["race"], FRAME["sex"]],
        {"race": FRAME["race"].tolist(), "sex": "sex"},
    ],
)
def test_columns_are_crossed(by):
    parts = rk.segments("y", "s", by=by, data=FRAME)
    expected = {k: roc_auc_score(g["y"], g["s"]) for k, g in FRAME.groupby(["race", "sex"])}
    assert list(parts) == list(expected)
    assert parts.metric("roc_auc").to_dict() == pytest.approx(expected)
    assert parts["b", "f"].metric("roc_auc") == pytest.approx(expected["b", "f"])
    assert parts.summary().index.names == ["race", "sex", "metric"]
    assert parts.psi(("a", "m"))["a", "m"] == 0
    gap = parts.difference("roc_auc", ("a", "f"), ("b", "m")).value
    assert gap == pytest.approx(expected["a", "f"] - expected["b", "m"])
    assert "race=a, sex=f" in repr(parts)


def test_a_list_of_each_rows_segment_is_still_that():
    assert list(rk.segments("y", "s", by=FRAME["sex"].tolist(), data=FRAME)) == ["f", "m"]
    assert list(rk.segments("y", "s", by=["sex"], data=FRAME)) == ["f", "m"]
    with pytest.raises(rk.InputError, match="No column is named 'age'"):
        rk.segments("y", "s", by=["sex", "age"], data=FRAME)
    rows = np.arange(20_000)
    with pytest.raises(rk.LimitError, match="crossed with"):
        rk.drift({"x": rows}, by=[rows // 100, rows % 100])


def test_the_command_crosses_and_names_the_columns(tmp_path):
    crossing = "--by", "race", "--by", "sex"
    found = report(FRAME, tmp_path, *crossing, "--reference", "b,f", "--json").json
    assert (found["by"], found["reference"]) == (["race", "sex"], ["b", "f"])
    sizes = {tuple(one["segment"]): one["rows"] for one in found["models"]["s"]["segments"]}
    assert sizes == FRAME.groupby(["race", "sex"]).size().to_dict()
    run = report(FRAME, tmp_path, *crossing, "-o", tmp_path / "r.html")
    for words in (run.out, (tmp_path / "r.html").read_text()):
        assert "by race and sex" in words
        assert "race=b, sex=m" in words
    assert "twice" in report(FRAME, tmp_path, "--by", "sex", "--by", "sex").err


IN_ORDER = [
    ["11/15/2025", "12/15/2025", "01/15/2026"],
    ["15/11/2025", "15/12/2025", "15/01/2026"],
    ["1.11.2025", "1.12.2025", "1.1.2026"],
    ["11/15/25", "12/15/25", "1/15/26", "unknown"],
    ["2025/9/30", "2025/10/1", "2026/1/1"],
    ["1/15/2026 9:30 AM", "1/15/2026 11:00 AM", "1/15/2026 1:00 PM"],
    ["30-Nov-25", "02-Dec-25", "01-Jan-26"],
    ["November 30, 2025", "December 2, 2025", "April 1, 2026"],
    ["Nov 2025", "Dec 2025", "Feb 2026"],
    ["Nov-25", "Dec-25", "Jan-26"],
    ["11/2025", "12/2025", "01/2026"],
    ["11/25", "12/25", "01/26"],
    ["11-25", "12-25", "01-26"],
    ["112025", "122025", "012026"],
    ["30-Jan", "31-Jan", "01-Feb"],
    ["25-Jan", "25-Feb", "26-Mar"],
    ["2025-9", "2025-10", "2026-1"],
    ["Q3 2025", "Q4 2025", "Q1 2026"],
    ["2026-W9", "2026-W10", "2026-W11"],
    ["jan", "feb", "mar", "apr"],
    ["November", "December", "January"],
    ["week 9", "week 10", "week 11"],
    ["18-25", "26-35", "36-45"],
    ["1.10.1", "1.2.3", "2.1.1"],
    ["0.25", "0.5", "0.75"],
    ["april", "bob", "may-lin"],
    ["May", "north", "south"],
]


@pytest.mark.parametrize("names", IN_ORDER, ids=" ".join)
def test_text_dates_are_in_time_order_and_other_text_is_sorted(names):
    by = np.random.default_rng(0).permutation(np.resize(names, 1200))
    parts = rk.segments(Y, SCORES, by=by)
    assert list(parts) == names
    assert parts.psi().iloc[0] == 0


def test_day_and_month_that_decide_the_order_are_asked_for(tmp_path):
    frame = FRAME.assign(day=np.resize(["01/02/2026", "02/01/2026"], 1200))
    assert "--date-order" in report(frame, tmp_path, "--by", "day").err
    for order, first in (("mdy", "01/02/2026"), ("dmy", "02/01/2026")):
        assert next(iter(rk.segments("y", "s", by="day", data=frame, date_order=order))) == first
        run = report(frame, tmp_path, "--by", "day", "--date-order", order, "--json")
        assert run.json["reference"] == first
    with pytest.raises(rk.InputError, match="in the order ymd"):
        rk.segments("y", "s", by="day", data=frame, date_order="ymd")


def test_a_number_before_a_month_may_be_the_day_or_the_year():
    by = np.resize(["17-Nov", "17-Dec", "18-Jan"], 1200)
    with pytest.raises(rk.InputError, match="date_order"):
        rk.segments(Y, SCORES, by=by)
    for order, first in (("ymd", "17-Nov"), ("dmy", "18-Jan")):
        assert next(iter(rk.segments(Y, SCORES, by=by, date_order=order))) == first


def test_rows_that_lost_their_score_are_not_hidden_among_the_unlabelled():
    failed = LATE.assign(s=LATE["s"].where(LATE.index < 840))
    months = rk.segments("y", "s", by="month", data=failed, nan_policy="omit")
    assert months["2026-03"].left_out == (40, 360, 0)
    assert "2026-03: 360 of 400 rows have no score" in " ".join(months.checks())


def test_a_verdict_against_a_reference_speaks_only_of_that():
    months = rk.segments(Y, SCORES, by=LATE["month"].to_numpy())
    found = rk.report(months, reference="2026-02").to_dict()["models"]["score"]["segment_verdict"]
    assert found.startswith("There is no clear difference between 2026-02 and any of the other 2")


def test_a_segment_at_midnight_is_found_by_its_date():
    days = rk.segments(Y, SCORES, by=pd.to_datetime(LATE["month"]).to_numpy())
    assert rk.report(days, reference="2026-02-01").to_dict()["reference"].startswith("2026-02-01")


def test_drift_from_a_lone_segment_to_itself_passes_no_gate():
    (outcome,) = rk.report(rk.segments(Y, SCORES, by=["a"] * 1200)).require("psi<0.1")
    assert (outcome.passed, outcome.reason) == (False, "there is only one segment")


@pytest.mark.parametrize("options", [{}, {"prevalence": 0.01}])
def test_drift_needs_no_labels(options):
    months = rk.segments("y", "s", by="month", data=LATE, nan_policy="omit", **options)
    labelled = rk.segments(Y, LATE["s"], by=LATE["month"].to_numpy())
    pd.testing.assert_series_equal(months.psi(), labelled.psi())
    assert [(one.n_rows, one.n_omitted) for one in months.values()] == [
        (400, 0),
        (300, 100),
        (0, 400),
    ]
    with pytest.warns(rk.UndefinedWarning, match="no labelled scores"):
        table = months.summary(at=rk.Cut(top=0.1))
    assert table.loc["2026-03", "value"].drop("share").isna().all()
    threshold = LATE["s"].nlargest(120).min()
    share = np.nan if options else (LATE["s"][800:] >= threshold).mean()
    np.testing.assert_allclose(table.loc[("2026-03", "share"), "value"], share)
    assert table.loc["2026-03", "omitted"].eq(400).all()
    assert "2026-03" not in months.verdict()


def test_the_gate_sees_a_month_without_labels(tmp_path):
    options = "--by", "month", "--nan-policy", "omit", "--require", "psi<0.1"
    run = report(LATE, tmp_path, *options, "--json")
    assert (run.status, run.json["requirements"][0]["subject"]) == (1, "s in 2026-03")
    last = run.json["models"]["s"]["segments"][-1]
    assert (last["rows"], last["left_out"]["unlabelled"]) == (0, 400)
    assert "label" in last["metrics"]["roc_auc"]["reason"]
    for name in ("r.html", "r.png"):
        run = report(LATE, tmp_path, *options, "-o", tmp_path / name)
        assert (run.status, "2026-03 has no AUC" in run.out) == (1, True)
    unscored = LATE.assign(s=LATE["s"].where(LATE.index < 800))
    assert "no row has a score" in report(unscored, tmp_path, *options).err


def test_a_segment_without_labels_answers_or_says_why_not():
    paid = {"payoff": rk.Payoff(tp=1), "cluster": np.arange(1200) // 3}
    months = rk.segments("y", "s", by="month", data=LATE, nan_policy="omit", **paid)
    empty = months["2026-03"]
    assert "400 lack only the label" in repr(empty)
    assert (empty.at(0.5).tp, (empty.checks(at=0.5) or [""])[0][:7]) == (0, "Nothing")
    assert "cannot be judged" in repr(empty.at(0.5))
    with pytest.warns(rk.UndefinedWarning, match="no labelled"):
        assert np.isnan(empty.metric("brier"))
    with pytest.warns(rk.UndefinedWarning, match="no labelled"):
        assert empty.summary()["value"].isna().all()
    with pytest.warns(rk.UndefinedWarning, match="no labelled"):
        assert np.isnan(months.difference("ks", "2026-03", "2026-01").p_value)
    tables = "curve band gains distributions ranked calibration spiegelhalter net_benefit"
    for name in tables.split():
        with pytest.raises(rk.NotApplicableError, match="no labelled"):
            getattr(empty, name)()
    with pytest.raises(rk.NotApplicableError, match="no labelled"):
        empty.at(maximize="f1")
    assert empty.at(top=0.1).share == 0.1


@pytest.mark.parametrize("name", ["brier", "ks"])
def test_clusters_that_span_segments_are_allowed_for(name):
    ids = RNG.permutation(10**6)[:600]
    twice = np.tile(np.arange(600), 2)
    by = np.repeat(["a", "b"], 600)
    parts = rk.segments(Y[twice], SCORES[twice], by=by, cluster=ids[twice])
    assert parts.difference(name, "a", "b").se == pytest.approx(0, abs=1e-9)


def test_the_clustered_error_of_a_difference_by_hand():
    cluster, by = RNG.integers(0, 900, 1200), RNG.choice(["a", "b", "c"], 1200)
    frame = pd.DataFrame({"loss": (Y - SCORES) ** 2, "cluster": cluster, "by": by})

    def terms(name):
        own = frame[frame["by"] == name]
        sums = (own["loss"] - own["loss"].mean()).groupby(own["cluster"]).sum() / len(own)
        return sums * np.sqrt(len(sums) / (len(sums) - 1))

    found = rk.segments(Y, SCORES, by=by, cluster=cluster).difference("brier", "a", "c")
    assert found.se == pytest.approx(np.linalg.norm(terms("a").sub(terms("c"), fill_value=0)))
