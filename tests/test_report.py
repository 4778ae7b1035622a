"""What the report holds, read without a browser."""

import csv
import gc
import io
import json
import re
import weakref
from urllib.parse import unquote

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import rankcut as rk
from rankcut.inputs.engines import budget
from rankcut.tables.stops import stop_thresholds
from tests.plotted import KINDS, result_of, scored
from tests.shared import reference_frame


def data_of(page):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(re.search(r'json">(.*?)</script>', page)[1], parse_constant=refuse)


def csv_of(page, name):
    link = re.search(rf'download="{name}.csv" href="[^,]*,([^"]*)"', page)[1]
    return list(csv.DictReader(io.StringIO(unquote(link, "utf-8-sig"))))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_result_gives_a_page_whose_python_line_runs(kind):
    result = result_of(kind)
    page = rk.report(result, n_resamples=100).html
    assert "No cut was given" in page
    assert not re.search(r"\bnan\b", page)
    assert not plt.get_fignums()
    for model in data_of(page)["models"]:
        ev = eval(model["code"], {"ev": result, "result": result})
        for stop in {0, model["start"], len(model["shown"]["tp"]) - 1}:
            point = ev.at(float(model["shown"]["threshold"][stop]))
            assert model["shown"]["sentence"][stop] == f"{point.sentence}."


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_stop_is_exact_for_the_threshold_as_written(dtype):
    y, score = scored(30_000, 0.05)
    score, weight = score.astype(dtype), np.random.default_rng(0).uniform(1, 3, len(y))
    ev = rk.evaluate(y, score, sample_weight=weight)
    stops = csv_of(rk.report(ev, at=0.123, n_resamples=20).html, "cuts")
    assert 200 < len(stops) < 700
    assert "0.123" in [stop["threshold"] for stop in stops]
    for stop in stops:
        flagged = score >= float(stop["threshold"])
        expected = weight[flagged & y].sum(), weight[flagged & ~y].sum()
        assert (float(stop["tp"]), float(stop["fp"])) == pytest.approx(expected)
    assert sum(float(stop["share"]) < 0.1 for stop in stops) > len(stops) / 3


@pytest.mark.parametrize("seed", range(3))
def test_the_stops_hold_what_round_requests_choose(seed):
    y, score = scored(5000, [0.02, 0.3, 0.6][seed], seed=seed)
    ev = rk.evaluate(y, score.round(4 + seed))
    stops = set(stop_thresholds(ev._ranking, []).tolist()) | {np.inf}
    best = ev.curve()["precision"].max()
    for target in np.arange(1, 101) / 100:
        assert ev.at(top=target).threshold in stops
        assert ev.at(min_recall=target).threshold in stops
        assert ev.at(min_precision=min(target, best)).threshold in stops or target > best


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
    assert "patient-" not in page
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
    page = rk.report(both, n_resamples=20).html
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
