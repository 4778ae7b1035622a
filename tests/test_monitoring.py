"""Late labels, frozen cuts, queues, alarms and gates by period, against pandas on the same rows."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import rankcut as rk
from tests.command import rankcut
from tests.plotted import layout_faults
from tests.sources import EVERY, as_source

RNG, N = np.random.default_rng(8), 12_000
DATE = pd.Timestamp("2026-08-01") + pd.to_timedelta(RNG.integers(243, size=N), unit="D")
MONTH = np.asarray(DATE.strftime("%Y-%m"))
Y = RNG.random(N) < np.where(DATE.day % 5 == 0, 0.5, 0.12)
FULL = pd.DataFrame(
    {"id": RNG.permutation(N), "date": DATE, "y": Y.astype(int), "g": RNG.choice(["a", "b"], N)}
)
FULL["s"] = RNG.normal(size=N) + Y * np.where(MONTH >= "2027-01", 0.7, 1.6) + (MONTH == "2027-03")
FULL["old"] = FULL["s"] + RNG.normal(size=N)
FULL["w"], FULL["amount"] = RNG.uniform(1, 3, N), RNG.integers(10, 99, N)
FULL["unit"] = RNG.integers(2000, size=N)
IS_LATE = (MONTH == "2027-03") | ((MONTH == "2027-02") & (RNG.random(N) < 0.5))
LATE = FULL.assign(y=FULL["y"].mask(IS_LATE))
BY = {"by": "date", "every": "month"}
MONTHS = rk.segments("y", "s", **BY, data=FULL)
WAITING = rk.segments("y", "s", **BY, data=LATE, nan_policy="omit")
AUTUMN = "2026-08..2026-10"


def queued(frame, score, by, capacity):
    return frame.groupby(by)[score].rank(method="max", ascending=False) <= capacity


@pytest.mark.filterwarnings("ignore::rankcut.UndefinedWarning")
@pytest.mark.parametrize("kind", EVERY)
def test_late_labels_and_a_queue_from_every_source(kind, tmp_path, monkeypatch):
    data = as_source(kind, pa.Table.from_pandas(LATE), tmp_path, monkeypatch)
    months = rk.segments("y", "s", **BY, data=data, nan_policy="omit")
    table, groups = months.summary(["share", "recall"], at=1.0), LATE.groupby(MONTH)
    shares, recalls = (table.xs(name, level="metric") for name in ("share", "recall"))
    np.testing.assert_allclose(shares["value"], (LATE["s"] >= 1).groupby(MONTH).mean())
    np.testing.assert_allclose(shares["labelled"], groups["y"].count() / groups.size())
    np.testing.assert_allclose(
        recalls["value"], (LATE["s"] >= 1).where(LATE["y"] == 1).astype(float).groupby(MONTH).mean()
    )
    assert months.drift()["rows"].tolist() == groups.size().tolist()
    assert months["2027-Q1"].at(1.0).share == (LATE["s"][MONTH > "2027"] >= 1).mean()
    queue, is_taken = rk.Cut(top_n=100, each=True), queued(LATE, "s", MONTH, 100)
    thresholds = [point.threshold for point in months.at(queue).values()]
    assert thresholds == LATE["s"][is_taken].groupby(MONTH[is_taken]).min().tolist()
    total = months.average("recall", at=queue, weights="pooled")
    assert total.value == pytest.approx(is_taken[LATE["y"] == 1].mean())
    assert total.low < total.value < total.high


@pytest.mark.parametrize("options", [{}, {"sample_weight": "w"}, {"cluster": "unit"}], ids=str)
def test_a_daily_queue_is_not_one_pooled_cut(options):
    payoff, queue = rk.Payoff(tp="amount", fp=-5), rk.Cut(top_n=8, each=True)
    days = rk.segments(
        "y", ["s", "old"], by="date", every="day", data=FULL, payoff=payoff, **options
    )
    weight, found = FULL["w"] if "sample_weight" in options else pd.Series(1, FULL.index), {}
    for model in days.models:
        ranked = FULL.assign(w=weight).sort_values(model, ascending=False)
        is_taken = (ranked.groupby("date")["w"].cumsum() <= 8).sort_index()
        found[model] = weight[is_taken & Y].sum() / weight[Y].sum()
        profit = (weight * np.where(Y, FULL["amount"], -5))[is_taken].sum()
        totals = [
            days[model].average(name, at=queue, weights="pooled").value
            for name in ("recall", "profit")
        ]
        assert totals == pytest.approx([found[model], profit])
    assert days.difference("recall", "s", "old", at=queue).value == pytest.approx(
        found["s"] - found["old"]
    )
    assert days["s"].overall.at(top_n=8 * 243).recall > found["s"] + 0.02


def test_each_with_limits_that_read_labels():
    cut = rk.Cut(max_fpr=0.1, each=True)
    assert MONTHS.metric("recall", at=cut).tolist() == [
        one.at(max_fpr=0.1).recall for one in MONTHS.values()
    ]
    with pytest.warns(rk.UndefinedWarning, match="own labels chose"):
        total = MONTHS.average("tp", at=cut, weights="pooled")
    assert (total.value, np.isnan(total.low)) == (MONTHS.metric("tp", at=cut).sum(), True)
    with pytest.warns(rk.UndefinedWarning, match="no labelled scores"):
        assert np.isnan(WAITING.metric("recall", at=cut)["2027-03"])
    assert "in-sample" in rk.report(WAITING, at=cut).html


def test_each_needs_segments_and_a_rule():
    queue = rk.Cut(top=0.1, each=True)
    both = rk.compare("y", ["s", "old"], data=FULL)
    for call in (
        lambda: MONTHS.overall.at(queue),
        lambda: both.summary(at=queue),
        lambda: rk.report(both, at=queue),
    ):
        with pytest.raises(rk.RankcutError, match="segments"):
            call()
    with pytest.raises(rk.InputError, match="contradictory"):
        rk.Cut(0.5, each=True)


def test_a_point_is_its_threshold_frozen():
    autumn, january = MONTHS[AUTUMN], MONTHS["2027-01"]
    point = autumn.at(maximize="f1")
    later = january.at(point)
    assert (later.threshold, later.is_chosen, "in-sample" in repr(later)) == (
        point.threshold,
        False,
        False,
    )
    assert january.interval("recall", at=point) == january.interval("recall", at=point.threshold)
    assert "in-sample" in repr(autumn.at(point))
    assert rk.report(autumn, at=point).to_dict()["models"]["s"]["point"]["in_sample"]
    assert not rk.report(january, at=point).to_dict()["models"]["s"]["point"]["in_sample"]
    both = rk.segments("y", ["s", "old"], **BY, data=FULL)
    points = both[AUTUMN].at(top=0.1)
    assert both["2027-01"].at(points)["old"].threshold == points["old"].threshold
    assert pickle.loads(pickle.dumps(rk.Cut(point))) == rk.Cut(point.threshold)


def test_choose_on_is_that_point():
    found = rk.report(MONTHS, at=rk.Cut(maximize="f1"), choose_on=AUTUMN).to_dict()
    points = [one["point"] for one in found["models"]["s"]["segments"]]
    threshold = rk.evaluate("y", "s", data=FULL[MONTH <= "2026-10"]).at(maximize="f1").threshold
    assert [one["recall"] for one in points] == (FULL["s"] >= threshold)[Y].groupby(
        MONTH[Y]
    ).mean().tolist()
    assert [one["in_sample"] for one in points] == [True] * 3 + [False] * 5
    with pytest.raises(rk.InputError, match="needs a rule"):
        rk.report(MONTHS, at=0.5, choose_on=AUTUMN)


def test_several_periods_keep_their_clusters_and_pairs():
    options, rows = {"cluster": "unit", "sample_weight": "w"}, FULL[MONTH <= "2026-10"]
    pooled = rk.segments("y", ["s", "old"], **BY, data=FULL, **options)[AUTUMN]
    direct = rk.compare("y", ["s", "old"], data=rows, **options)
    assert pooled.difference("roc_auc", "s", "old").se == pytest.approx(
        direct.difference("roc_auc", "s", "old").se
    )


def test_checks_raise_falls_drift_and_missing_labels():
    said = " ".join(WAITING.checks(reference=AUTUMN))
    assert "ROC AUC has clearly fallen in 2027-01 and 2027-02." in said
    assert "The scores have drifted in 2027-03:" in said
    assert f"labelled in 2027-02 ({LATE['y'][MONTH == '2027-02'].notna().mean():.0%})" in said
    assert "No row is labelled in 2027-03" in said
    assert rk.segments("y", "s", **BY, data=FULL[MONTH < "2027"]).checks(at=1) == []
    text = rk.report(WAITING, reference=AUTUMN).to_text()
    assert text.index("What changed") < text.index("Summary")
    assert "Nothing to raise" not in text


def test_a_lasting_fall_shows_where_no_single_day_does():
    days = rk.segments("y", "s", by="date", every="day", data=FULL)
    (fall,) = (one for one in days.checks() if "fallen" in one)
    assert "to 2027-03-31" in fall
    text = rk.report(days).to_text()
    assert ("(230 more)" in text, "2026-10-15" in text) == (True, False)


def test_a_rise_and_unordered_groups_raise_no_alarm():
    backwards = FULL.assign(date=FULL["date"].max() - (FULL["date"] - FULL["date"].min()))
    assert not any("fallen" in one for one in rk.segments("y", "s", **BY, data=backwards).checks())
    groups = rk.segments(Y, FULL["s"], by=np.where(MONTH == "2027-03", "south", "north"))
    assert groups.checks() == []
    assert "drift" not in rk.report(groups).to_text()
    assert "differ from north in south" in groups.checks(reference="north")[0]


def outcomes(result, condition, **options):
    found = rk.report(result, at=1.0, **options).require(condition)
    return {one.subject.removeprefix("s in "): one.value for one in found}


def test_gates_on_segments():
    recall = (FULL["s"] >= 1)[Y].groupby(MONTH[Y]).mean()
    assert outcomes(MONTHS, "recall[each]>=0.5") == recall.to_dict()
    assert outcomes(MONTHS, "recall[last]>=0.5") == {"2027-03": recall["2027-03"]}
    assert outcomes(WAITING, "recall[last labelled]>=0.5") == {"2027-01": recall["2027-01"]}
    assert [*outcomes(WAITING, "recall[last labelled quarter]>=0.5")] == ["2026-10 to 2026-12"]
    low = MONTHS["2026-09"].interval("recall", at=1.0).low
    assert (
        outcomes(MONTHS, "recall.low[2026-09]>0")
        == outcomes(MONTHS, "recall[2026-09].low>0")
        == {"2026-09": low}
    )
    assert outcomes(MONTHS, "psi[2026-12]<0.1") == {"2026-12": MONTHS.psi()["2026-12"]}
    assert [*outcomes(MONTHS, "recall[2027-01/2026-08]>1").values()] == [
        recall["2027-01"] / recall["2026-08"]
    ]
    autumn = FULL[MONTH <= "2026-10"]
    gap = MONTHS["2027-03"].metric("roc_auc") - roc_auc_score(autumn["y"], autumn["s"])
    assert [
        *outcomes(MONTHS, "roc_auc[last-reference]>0", reference=AUTUMN).values()
    ] == pytest.approx([gap])
    crossed = rk.segments("y", "s", by=["g", "date"], every="month", data=FULL)
    assert [*outcomes(crossed, "recall[last]>0")] == ["g=a, date=2027-03", "g=b, date=2027-03"]
    both = rk.segments("y", ["s", "old"], **BY, data=FULL)
    wanted = both["2027-03"].difference("roc_auc", "s", "old").low
    assert outcomes(both, "s-old:roc_auc.low[last]>0") == {"s minus old in 2027-03": wanted}


def test_a_gate_fails_where_it_cannot_see_and_says_when_it_is_pooled():
    late, pooled = rk.report(WAITING, at=1.0).require("recall[last]>=0", "recall>=0.5")
    assert (late.passed, late.pooled, late.reason) == (False, False, "there are no labelled scores")
    assert (pooled.passed, pooled.pooled, "pooled" in repr(pooled)) == (True, True, True)
    assert not rk.report(MONTHS.overall).require("roc_auc>0.5")[0].pooled


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("recall[2025-01]>0.5", "No segment is called"),
        ("recall[last week]>0.5", "do not make up a week"),
        ("recall.p_value[last]<0.05", "needs a difference"),
        ("fpr[last]<5", "cannot fail"),
        ("psi[last/2026-08]<1", "already from the reference"),
    ],
)
def test_gates_that_are_refused(condition, words):
    with pytest.raises(rk.InputError, match=words):
        rk.report(MONTHS).require(condition)


def test_groups_have_no_last():
    with pytest.raises(rk.InputError, match="not periods"):
        rk.report(rk.segments("y", "s", by="g", data=FULL)).require("recall[last]>0.5")


@pytest.fixture
def files(tmp_path):
    FULL.drop(columns="y").to_parquet(tmp_path / "scored.parquet")
    known = LATE[["id", "y"]].dropna().sample(frac=1, random_state=0)
    strays = pd.DataFrame({"id": [N + 1, N + 2, None], "y": [0, 1, 1]})
    pd.concat([known, strays]).to_csv(tmp_path / "labels.csv", index=False)
    return tmp_path / "scored.parquet", tmp_path / "labels.csv"


@pytest.mark.parametrize("is_large", [False, True])
def test_labels_from_a_second_file(files, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr("rankcut.inputs.engines.budget.Budget.rows", lambda *_: 0)
    options = f"--on id --label y --score s --by date --every month --reference {AUTUMN}"
    options += " --top-n 50 --each --drift old"
    run = rankcut("report", files[0], "--labels", files[1], *options.split(), "--json")
    drift = rk.drift("old", **BY, data=FULL, reference=AUTUMN)
    wanted = rk.report(
        WAITING, at=rk.Cut(top_n=50, each=True), reference=AUTUMN, drift=drift
    ).to_dict()
    found, direct = run.json["models"]["s"], wanted["models"]["s"]
    assert run.json["unmatched"] == {"rows": IS_LATE.sum(), "labels": 3}
    assert (found["checks"], run.json["drift"]["checks"]) == (
        direct["checks"],
        wanted["drift"]["checks"],
    )
    assert found["point"]["tp"] == (queued(LATE, "s", MONTH, 50) & (LATE["y"] == 1)).sum()
    assert found["point"]["threshold"] is None
    ev = rk.evaluate("y", "s", data=rk.File(files[0], labels=files[1], on="id"))
    assert ev.metric("roc_auc") == pytest.approx(WAITING.overall.metric("roc_auc"))
    assert f"{IS_LATE.sum():,} rows matched no label, and 3 labels matched no row" in ev.description


def test_a_second_file_that_cannot_be_matched(files):
    scored, labels = files

    def refused(words, frame, known):
        frame.to_parquet(scored)
        known.to_csv(labels)
        with pytest.raises(rk.InputError, match=words):
            rk.evaluate("y", "s", data=rk.File(scored, labels=labels, on="id"))

    first = FULL["id"][0]
    refused(f"In the labels.*repeats the id '{first}', in 2 rows", FULL, FULL.iloc[[0, 0, 1]])
    refused(f"^Column 'id' repeats the id '{first}'", FULL.iloc[[0, 0, 1]], FULL)
    refused("No id in 'id' is in both files", FULL, FULL.assign(id="L" + FULL["id"].astype(str)))
    refused("In the labels.*No column is named 'y'", FULL, FULL[["id"]])
    refused(
        f"missing value, the first at the row whose id is '{first}'",
        FULL.assign(s=FULL["s"].mask(FULL.index == 0)),
        FULL,
    )
    run = rankcut("report", scored, "--labels", labels, "--label", "y", "--score", "s")
    assert (run.status, "--on" in run.err) == (2, True)


def test_a_trend_draws_the_figures_that_the_data_give():
    ax = rk.plot.trend(WAITING, "share", at=1.0, reference=AUTUMN)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), WAITING.metric("share", at=1.0))
    (shade,) = ax.patches
    assert shade.get_width() == 31 + 30 + 31
    np.testing.assert_allclose(rk.plot.trend(WAITING, "psi").lines[0].get_ydata(), WAITING.psi())
    with pytest.raises(rk.NotApplicableError, match="needs segments"):
        rk.plot.trend(MONTHS.overall)


TRENDED = {
    "late": lambda: WAITING,
    "days": lambda: rk.segments("y", "s", by="date", every="day", data=FULL[:900]),
    "one": lambda: rk.segments("y", "s", by="date", every="year", data=FULL[MONTH < "2027"]),
    "crossed": lambda: rk.segments("y", ["s", "old"], by=["date", "g"], every="quarter", data=FULL),
    "words": lambda: rk.segments(Y, FULL["s"], by=np.resize(["$a$ " * 20, "</b>", None], N)),
}


@pytest.mark.parametrize("metric", ["roc_auc", "psi", "volume"])
@pytest.mark.parametrize("kind", TRENDED)
def test_trends_are_laid_out_cleanly(kind, metric):
    assert layout_faults(rk.plot.trend(TRENDED[kind](), metric).figure) == []


@pytest.mark.parametrize("suffix", [".html", ".xlsx", ".md", ".svg", ".json"])
def test_every_format_of_a_queue_by_period(suffix, tmp_path):
    both = rk.segments("y", ["s", "old"], **BY, data=LATE, nan_policy="omit")
    drift = rk.drift(["s", "g"], **BY, data=FULL)
    found = rk.report(both, at=rk.Cut(top_n=50, each=True), drift=drift, n_resamples=100)
    saved = found.save(tmp_path / f"r{suffix}")
    recall = queued(LATE, "s", MONTH, 50)[LATE["y"] == 1].mean()
    if suffix == ".xlsx":
        assert pd.read_excel(saved, "Cut", index_col=0, engine="openpyxl").loc[
            "Recall", "s"
        ] == pytest.approx(recall)
    else:
        wanted = f'"recall": {recall}' if suffix == ".json" else f"each segment) finds {recall:.0%}"
        assert wanted in saved.read_text("utf-8")


def _two_by_month(gain):
    """``gain`` is what the new model has over the old in each month. Its scores also rise."""
    rng, month = np.random.default_rng(0), np.arange(6).repeat(1500)
    y, noise = rng.random(len(month)) < 0.2, rng.normal(size=len(month))
    scores = {"old": noise + y, "new": noise + y * (1 + np.take(gain, month)) + 0.15 * month}
    return rk.segments(y, scores, by={"month": month + 1})


def test_a_report_says_where_the_loser_wins():
    said = rk.report(_two_by_month([1, 1, 1, 1, -0.4, 0]), n_resamples=20).to_text()
    assert "But old is clearly better in 5." in said
    assert "But " not in rk.report(_two_by_month([1] * 5 + [0]), n_resamples=20).to_text()


def test_frozen_cuts_that_drift_apart_are_not_like_for_like():
    found = rk.report(_two_by_month([0] * 6), at=rk.Cut(top=0.1), choose_on=1, n_resamples=20)
    assert "flag different shares" in found.to_text()


def test_a_small_reference_does_not_reassure():
    rng, month = np.random.default_rng(0), np.arange(4).repeat([30, 400, 400, 400])
    y = np.arange(len(month)) % 5 == 0
    months = rk.segments(y, rng.normal(size=len(y)) + y, by={"month": month + 1})
    said = [
        " ".join(rk.report(months, reference=one, n_resamples=20).to_text().split())
        for one in (1, 2)
    ]
    assert ["too small to show" in one for one in said] == [True, False]
