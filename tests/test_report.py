"""What the report holds, read without a browser."""

import base64
import csv
import gc
import io
import json
import re
import weakref
import zlib
from html import unescape
from urllib.parse import unquote

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import rankcut as rk
from rankcut.inputs.engines import budget
from rankcut.tables.stops import COARSE, FINE, select_stops
from rankcut.tables.swap_stops import swaps_at
from tests.plotted import KINDS, result_of, scored
from tests.shared import reference_frame


def data_of(page):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    packed = re.search(r'id="stops"[^>]*>(.*?)</script>', page)[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)), parse_constant=refuse)


def csv_of(page, name):
    link = re.search(rf'download="{name}.csv" href="[^,]*,([^"]*)"', page)[1]
    return list(csv.DictReader(io.StringIO(unquote(link, "utf-8-sig"))))


def words_in(page):
    """Without the packed data, whose letters can spell anything."""
    return re.sub(r'<script id="stops".*', "", page, flags=re.S) + json.dumps(data_of(page))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_result_gives_a_page_whose_python_line_runs(kind):
    result = result_of(kind)
    page = rk.report(result, n_resamples=100).html
    assert "No cut was given" in page
    assert not re.search(r"\bnan\b", words_in(page))
    names = [name.lower() for name in re.findall(r'download="([^"]*)"', page)]
    assert len(names) == len(set(names)) >= page.count('class="listing"') + 1
    assert not plt.get_fignums()
    for model in data_of(page)["models"]:
        ev = eval(model["code"], {"ev": result, "result": result})
        for stop in {0, model["start"], len(model["shown"]["tp"]) - 1}:
            threshold, said = (model["shown"][name][stop] for name in ("threshold", "sentence"))
            assert said.format(threshold=threshold) == f"{ev.at(float(threshold)).sentence}."


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_stop_is_exact_for_the_threshold_as_written(dtype):
    y, score = scored(30_000, 0.05)
    score, weight = score.astype(dtype), np.random.default_rng(0).uniform(1, 3, len(y))
    ev = rk.evaluate(y, score, sample_weight=weight)
    (model,) = data_of(rk.report(ev, at=0.123, n_resamples=20).html)["models"]
    thresholds, values = model["shown"]["threshold"], model["values"]
    assert 200 < len(thresholds) < 700
    assert "0.123" in thresholds
    for threshold, stop in [
        *zip(map(float, thresholds), range(len(thresholds)), strict=True),
        *zip(*model["answers"]["threshold"], strict=True),
    ]:
        flagged = score >= threshold
        expected = weight[flagged & y].sum(), weight[flagged & ~y].sum()
        assert (values["tp"][stop], values["fp"][stop]) == pytest.approx(expected)
    assert sum(share < 0.1 for share in values["share"]) > len(thresholds) / 3


@pytest.mark.parametrize("seed", range(4))
def test_the_stops_hold_what_round_requests_choose(seed):
    y, score = scored(5000, [0.02, 0.3, 0.6, 0.3][seed], seed=seed)
    ev = rk.evaluate(y, score.round(4 + seed))
    if is_points := seed == 3:
        ev = rk.evaluate(y, 850 - 550 * score, direction="lower", sample_weight=1 + score)
    rows, requests = select_stops(ev._ranking, FINE, [])
    flagged, percents = ev._ranking.table.flagged, set(range(1, 101))
    reachable = {one for one in percents if one <= 100 * ev.curve()["precision"].max()}
    thresholds = range(350, 850, 5) if is_points else np.arange(1, 30) / 100
    for name, keyword, unit, round_ones in (
        ("threshold", "threshold", 1, thresholds),
        ("rows", "top_n", 1, {1, 7, 50, 250, 500, 1200, 4000}),
        ("share", "top", 100, percents | {0.1, 0.25, 2.5}),
        ("recall", "min_recall", 100, percents),
        ("precision", "min_precision", 100, reachable),
    ):
        values, answers = requests[name]
        assert {*round_ones} <= {*values}
        assert {*answers} <= {*rows}
        points = (ev.at(rk.Cut(**{keyword: one / unit})) for one in values.tolist())
        assert flagged[answers].tolist() == pytest.approx([one.tp + one.fp for one in points])
    assert len(select_stops(ev._ranking, COARSE, []).rows) < 220


@pytest.mark.parametrize("seed", range(4))
def test_the_swap_set_at_every_stop_is_the_librarys(seed):
    y, score = scored(200, 0.3, seed=seed)
    rng = np.random.default_rng(seed)
    models = {"old": (score + rng.normal(0, 0.2, 200)).round(1), "new": score.round(seed + 1)}
    how = [{}, {"sample_weight": rng.random(200)}, {"counts": rng.integers(3, size=200)}]
    both = rk.compare(y, models, **[*how, {"prevalence": 0.01}][seed])
    new, old = both["new"]._ranking, both["old"]._ranking
    levels = old.placement.steps.thresholds
    found = swaps_at(("new", "old"), new, old, levels)
    for stop, level in enumerate([np.inf, *levels.tolist()]):
        wanted = both.swap_set("new", "old", at=level)
        assert found["group"] == wanted.index.tolist()
        for name in ("rows", "positives"):
            np.testing.assert_allclose(found[name][:, stop], wanted[name], atol=1e-8)


def test_ten_models_with_segments_stay_under_the_size_limit():
    y, score = scored(6000, 0.2)
    rng = np.random.default_rng(1)
    name = "gradient boosting with monotone constraints and bureau features, version"
    models = {f"{name} {at}": score ** rng.uniform(0.5, 2, 6000) for at in range(10)}
    parts = rk.segments(
        y, models, by=np.arange(6000) % 3, sample_weight=rng.uniform(1, 3, 6000),
        payoff=rk.Payoff(tp=rng.uniform(1, 300, 6000), fp=-20),
    )  # fmt: skip
    page = rk.report(parts, n_resamples=20).html
    assert "Each segment at the cut" in page
    assert len(page.encode()) < 1_000_000


def test_the_payoff_is_stated_and_money_is_written_one_way():
    y, score = np.arange(152) < 10, np.linspace(1, 0, 152)
    amounts = np.where(y, 100 + np.arange(152) % 2 * 150, 0)
    ev = rk.evaluate(y, score, payoff=rk.Payoff(tp=amounts, fp=-2.125), counts=[1] * 152)
    report = rk.report(ev, at=rk.Cut(top_n=2), n_resamples=20)
    assert report.to_dict()["payoff"]["fp"] == {"mean": -2.125, "varies": False}
    for said in (unescape(report.html), " ".join(report.to_text().split())):
        assert "true positive earns its own amount (175 on average)" in said
        assert "a false positive costs 2.125; the other outcomes count for nothing" in said
        assert "the top 1.3%" in said
        assert "a profit of 350 (" in said
        assert not re.search(r"[ >]350\.0+[ <]", said)


def test_each_count_says_whether_it_is_weighted(tmp_path):
    y, score = scored(600, 0.2)
    by, weight = np.arange(600) % 2, np.where(y, 1, 4)
    parts = rk.segments(y, {"a": score, "b": score**2}, by=by, sample_weight=weight)
    report = rk.report(parts, at=0.3, n_resamples=20)
    for row in csv_of(report.html, "segments"):
        own = by == int(row["Segment"])
        assert (int(row["Rows (sampled)"]), int(row["Positives (sampled)"])) == (300, y[own].sum())
        assert float(row["Rate (weighted)"]) == pytest.approx(np.average(y[own], 0, weight[own]))
    counts = r"(?:Rows|Positives|True \w+|False \w+ves)(?: in bin| flagged)?"
    assert re.findall(f">{counts}</th>", report.html) == []
    assert re.findall(rf"\| {counts} \|", report.save(tmp_path / "r.md").read_text("utf-8")) == []
    for words in ("True positives (weighted)", "rows (sampled)", "Gains of a, in weighted counts"):
        assert words in report.to_text()


def test_a_frozen_threshold_is_written_in_the_digits_that_matter():
    y, score = scored(900)
    parts = rk.segments(y, score, by=np.resize(["jan", "feb"], 900))
    report = rk.report(parts, at=rk.Cut(top=0.2), choose_on="jan", n_resamples=20)
    point = report.to_dict()["models"]["score"]["point"]
    written = point["threshold_text"]
    assert point["threshold"] == parts["jan"].at(top=0.2).threshold
    assert len(written) < 9
    assert ((score >= float(written)) == (score >= point["threshold"])).all()
    for said in (unescape(report.html), report.to_text()):
        assert f"(score >= {written})" in said
        assert f">= {point['threshold']}" not in said


def test_the_terminal_leads_with_the_verdict_the_cut_and_the_checks():
    parts = rk.segments(
        "status", ["champion", "challenger"], by="term", data=reference_frame("loans"),
        pos_label="bad", sample_weight="weight",
    )  # fmt: skip
    said = rk.report(parts, at=rk.Cut(top=0.2), n_resamples=20).to_text()
    lead = said[: said.index("Summary, with")]
    assert [block.partition("\n")[0] for block in lead.split("\n\n")[1:-1]] == [
        "Verdict",
        "Cut: at most 20% flagged",
        "Checks",
    ]
    assert len(lead.splitlines()) <= 24


def test_the_same_input_gives_the_same_bytes_under_the_size_limit(tmp_path):
    def saved(name):
        ev = rk.evaluate(*scored(100_000), payoff=rk.Payoff(tp=31.5, fp=-20))
        return rk.report(ev, n_resamples=100).save(tmp_path / name).read_bytes()

    first = saved("a.html")
    assert first == saved("b.html")
    assert len(first) < 600_000


def test_a_failed_save_leaves_nothing(tmp_path):
    with pytest.raises(rk.InputError, match="Cannot write"):
        rk.report(result_of("ratings")).save(tmp_path / "nowhere" / "report.html")
    assert not list(tmp_path.iterdir())


def test_options_reach_the_page_and_cluster_ids_do_not():
    y, score = scored(400)
    score[:3] = np.nan
    patients = [f"patient-{number % 50}" for number in range(400)]
    ev = rk.evaluate(y, score, cluster=patients, prevalence=0.1, nan_policy="omit")
    page = rk.report(ev, confidence_level=0.8, n_resamples=300, rng=7).html
    assert "patient-" not in words_in(page)
    for words in ("3 for missing values", "prevalence of 10%", "80% pointwise band", "<dd>7</dd>"):
        assert words in page
    summary = ev.summary(confidence_level=0.8, n_resamples=300, rng=7)
    np.testing.assert_allclose(
        [float(r["Value low"]) for r in csv_of(page, "metrics")], summary["low"]
    )


def test_checks_and_reasons_are_on_the_page():
    y, score = scored(500)
    page = rk.report(rk.evaluate(y, -score)).html
    assert "clearly worse than chance" in page
    assert "may be reversed" in page
    assert "not probabilities" in page
    assert "Decision curve" not in page


def test_segments_are_sorted_and_cannot_become_formulas():
    y, score = scored(600)
    by = np.resize(["=cmd()", "-1", "plain", " @x"], 600).astype(object)
    by[y.argmax()] = "lone"
    parts = rk.segments(y, score, by=by)
    rows = csv_of(rk.report(parts).html, "segments")
    assert {row["Segment"] for row in rows} == {"'=cmd()", "'-1", "plain", "' @x", "lone"}
    values = [float(row["ROC AUC"]) for row in rows[:-1]]
    assert values == sorted(values, reverse=True)
    assert rows[-1]["Why undefined"] == "there are no negatives"


def test_importance_gets_a_section_and_a_wrong_table_is_refused():
    table = pd.DataFrame({"importance": [0.4, 0.1]}, index=["income", "debt"])
    rows = csv_of(rk.report(result_of("ratings"), importance=table).html, "importance")
    assert [(row["Feature"], row["Built-in importance"]) for row in rows] == [
        ("income", "0.4"),
        ("debt", "0.1"),
    ]
    with pytest.raises(rk.InputError, match="permutation_importance"):
        rk.report(result_of("ratings"), importance={"income": 0.4})


def test_results_from_an_engine_show_their_error_bound(monkeypatch):
    # With little room for groups, a small table is enough to need a grid.
    monkeypatch.setattr(budget.Budget, "rows", lambda *_: 0)
    monkeypatch.setattr(budget.Budget, "groups", lambda self, n_columns: 200_000)
    with duckdb.connect() as connection:
        rows = connection.sql(
            "select hash(i, 1) % 2 = 0 as y, (hash(i) % 1000003) / 1000003 as old, "
            "(hash(i, 2) % 1000003) / 1000003 as new from range(300000) t(i)"
        )
        both = rk.compare("y", ["old", "new"], data=rows)
    assert both["old"].error_bounds
    page = rk.report(both, at=0.3, n_resamples=20).html
    assert f"{both['old'].at(0.3).sentence}." in unescape(page)
    assert both["old"].notes[-1] in page
    in_charts = " ".join(re.findall(r"<text [^>]*>([^<]*)", page))
    for label in ("ROC AUC", "KS"):
        assert f"Grouping the scores moved {label}" in in_charts
    assert "Paired differences" not in page


def test_on_the_loans_neither_model_is_clearly_better():
    loans = reference_frame("loans")
    parts = rk.segments(
        "status", ["champion", "challenger"], by="term", data=loans, pos_label="bad",
        sample_weight="weight",
    )  # fmt: skip
    page = rk.report(parts, n_resamples=100).html
    assert "There is no clear difference between champion and challenger" in page
    assert len(csv_of(page, "segments")) == 4


def test_nothing_keeps_the_rows_once_the_report_has_gone():
    ev = rk.evaluate(*scored(100))
    scores = weakref.ref(ev._ranking)
    page = rk.report(ev, n_resamples=20).html
    del ev
    gc.collect()
    assert (scores(), page[:9]) == (None, "<!doctype")
