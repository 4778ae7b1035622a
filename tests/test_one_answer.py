"""A figure is the same in Python, the terminal, the JSON, the page and the sheet."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import rankcut as rk
from rankcut.cli.commands import report as report_command
from rankcut.metrics.registry import METRICS
from rankcut.plot.figures import detached_figure
from rankcut.plot.pages import sheet_of
from tests.command import rankcut
from tests.samples import rival, scored

Y, RISK = scored(900)
RNG = np.random.default_rng(41)
MONTH = RNG.choice(["jan", "feb", "mar"], 900, p=[0.2, 0.3, 0.5])
FRAME = pd.DataFrame(
    {
        "y": pd.Series(np.where(Y, "bad", "ok")).mask(np.arange(900) % 50 == 0),
        "new": np.where(MONTH == "mar", RISK**2, RISK),
        "old": rival(RISK),
        "month": MONTH,
        "w": RNG.uniform(1, 3, 900),
        "n": RNG.integers(1, 3, 900),
        "id": RNG.integers(400, size=900),
        "amount": RNG.integers(10, 90, 900),
    }
)
CUT = rk.Cut(maximize="f1", top=0.5, min_recall=0.3)
SURE = {"confidence_level": 0.9, "n_resamples": 300, "rng": 7}
OPTIONS = """--label y --positive bad --score old --score new --weight w --counts n --cluster id
--by month --reference feb --prevalence 20% --payoff tp=amount,fp=-9 --nan-policy omit --top 50%
--min-recall 30% --maximize f1 --confidence 90% --n-resamples 300 --seed 7 --bins 4 --title Q1
--require new:ks.low>0.1 --require psi<0.1 --require new-old:brier.p_value<=1"""


def words_of(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", page.replace("</t", " </t"))).split())


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    FRAME.to_csv(folder / "s.csv", index=False)
    parts = rk.segments(
        "y", ["old", "new"], by="month", data=folder / "s.csv", pos_label="bad", sample_weight="w",
        counts="n", cluster="id", prevalence=0.2, payoff=rk.Payoff(tp="amount", fp=-9),
        nan_policy="omit",
    )  # fmt: skip
    conditions = re.findall(r"--require (\S+)", OPTIONS)
    report = rk.report(
        parts, at=CUT, reference="feb", bins=4, title="Q1", requirements=conditions, **SURE
    )
    command = "report", folder / "s.csv", *OPTIONS.split()
    terminal = rankcut(*command, "-o", folder / "page.html")
    printed = rankcut(*command, "--json", "-o", folder / "sheet.svg")
    return parts, report, terminal, printed, folder


def test_every_setting_of_the_command_is_tried():
    # The others say how to read a file, or give the cut in a way that contradicts this one.
    others = """--date-order --sheet --encoding --decimal --no-header --memory-limit --json --output
    --threshold --top-n --min-precision --min-specificity --beta --cut-confidence
    --min-sensitivity --max-fpr --min-npv"""
    others += (
        " --direction --grades --logits --names --edges"  # tried with the scores that need them
    )
    others += " --every --each --choose-on --drift --labels --on"  # tried in test_monitoring.py
    others += " --one-vs-rest --slices --slices-metric"  # and with their own features
    assert {one.opts[-1] for one in report_command.params[1:]} <= {
        *OPTIONS.split(),
        *others.split(),
    }


def test_the_command_is_the_report(outputs):
    _, report, terminal, printed, folder = outputs
    assert (terminal.status, terminal.out) == (1, report.to_text() + "\n")
    assert (
        printed.json == report.to_dict() == json.loads(report.save(folder / "a.json").read_text())
    )
    assert (folder / "page.html").read_text("utf-8") == report.html
    assert (folder / "sheet.svg").read_bytes() == report.save(folder / "a.svg").read_bytes()
    assert [bool(one) for one in report.require()] == [True, False, False, True]


def test_each_figure_is_the_same_everywhere(outputs):
    parts, report, terminal, printed, _ = outputs
    terminal, page = " ".join(terminal.out.split()), words_of(report.html)
    figure = sheet_of(report._subject.findings, detached_figure)
    sheet = " ".join(
        label.get_text() for label in figure.findobj(lambda one: hasattr(one, "get_text"))
    )
    sheet = " ".join(sheet.split())
    charts = html.unescape(
        " ".join(re.findall(r'<svg class="chart"[^>]*aria-label="([^"]*)"', report.html))
    )

    def same(name, estimate, entry, *places):
        assert [entry[end] for end in ("value", "low", "high")] == [
            estimate.value,
            estimate.low,
            estimate.high,
        ]
        shown = estimate.describe(METRICS[name].show)
        assert [shown in place for place in places] == [True] * len(places), (name, shown)

    for model, found in printed.json["models"].items():
        ev = parts.overall[model]
        for name, entry in found["metrics"].items():
            in_charts = [sheet, charts] * (name in ("roc_auc", "average_precision", "ks"))
            same(name, ev.interval(name, **SURE), entry, terminal, page, *in_charts)
        point = ev.at(CUT)
        assert found["point"]["threshold"] == point.threshold
        assert all(point.sentence in place for place in (terminal, page, sheet))
        for name in ("precision", "recall", "f1", "profit"):
            same(
                name,
                point.interval(name, **SURE),
                found["point"]["intervals"][name],
                terminal,
                page,
            )
        gains = ev.gains(4, **SURE)
        assert found["gains"] == gains.to_dict("records")
        for lift in (
            f"{r.lift:.2f} ({r.lift_low:.2f} to {r.lift_high:.2f})" for r in gains.itertuples()
        ):
            assert lift in terminal
            assert lift in page
        own = parts[model]
        for entry in found["segments"]:
            month, psi = entry["segment"], own.psi("feb")[entry["segment"]]
            same(
                "roc_auc",
                own[month].interval("roc_auc", **SURE),
                entry["metrics"]["roc_auc"],
                terminal,
                page,
            )
            assert entry["psi"] == psi
            assert entry["point"]["recall"] == own.metric("recall", at=CUT)[month]
            for place in (terminal, page):
                assert re.search(rf"{month} ({model} )?{entry['volume']} ", place)
                auc = re.escape(f"{entry['metrics']['roc_auc']['value']:.3f}")
                assert re.search(rf"{month} ({model} )?[^a-z]*{auc} ([^a-z]|to)* {psi:.3f}", place)
        worst = max(found["segments"], key=lambda entry: entry["psi"])
        said = f"In {worst['segment']} PSI is {worst['psi']:.3f}|: PSI is {worst['psi']:.3f}"
        is_raised = any("drifted" in check for check in found["checks"])
        assert [bool(re.search(said, one)) for one in (terminal, page, sheet)] == [is_raised] * 3
        differences = own.differences(reference="feb", **SURE)
        assert [one["p_adjusted"] for one in found["segment_differences"]] == [
            *differences["p_adjusted"]
        ]
        assert all(check in place for check in found["checks"] for place in (terminal, page, sheet))
    verdict = parts.verdict(**SURE)
    assert printed.json["verdict"] == verdict
    assert all(verdict in place for place in (terminal, page, sheet))
    for entry in printed.json["differences"]:
        name = entry["metric"]
        gap = parts.difference(
            name, "new", "old", at=CUT if "cut" in METRICS[name].needs else None, **SURE
        )
        same(name, gap, entry, terminal, *[page] * (name in ("roc_auc", "average_precision")))


@pytest.mark.parametrize("rng", [None, np.random.default_rng(1)])
def test_an_unseeded_report_states_a_seed_that_repeats_it(rng):
    ev = rk.evaluate(Y, RISK)
    report = rk.report(ev, rng=rng, n_resamples=50)
    again = rk.report(ev, rng=report.to_dict()["seed"], n_resamples=50)
    assert (again.to_dict(), again.html) == (report.to_dict(), report.html)


def test_the_gate_in_python():
    report = rk.report(rk.evaluate(Y, RISK), at=0.5)
    met, failed = report.require("roc_auc.low>=0.7", "recall>99%")
    assert (bool(met), met.passed, bool(failed), failed.subject) == (True, True, False, "score")
    assert failed.value == rk.evaluate(Y, RISK).at(0.5).recall
    assert report.require() == report.to_dict()["requirements"] == []
    for condition, words in (
        ("psi<1", "needs segments"),
        ("auk>1", "no metric"),
        (0.7, "Cannot read"),
        ("fpr<=5", "cannot fail"),
    ):
        with pytest.raises(rk.InputError, match=words):
            report.require(condition)


def test_settings_are_refused_at_once():
    ev, parts = rk.evaluate(Y, RISK), rk.segments(Y, RISK, by=MONTH)
    for result, settings, words in (
        (ev, {"reference": "jan"}, "needs segments"),
        (parts, {"reference": "may"}, "'jan', 'feb', 'mar'"),
        (ev, {"bins": 0}, "bins"),
        (ev, {"at": rk.Cut(min_precision=1, min_recall=1)}, "No threshold"),
        (ev, {"importance": FRAME}, "must be a table from"),
    ):
        with pytest.raises(rk.RankcutError, match=words):
            rk.report(result, **settings)


def test_folds_have_every_format(tmp_path):
    models = {"linear": LogisticRegression(), "stump": DecisionTreeClassifier(max_depth=1)}
    folds, cut = rk.cross_validate(models, RISK[:, None], Y), rk.Cut(maximize="f1")
    report = rk.report(folds, at=cut)
    found, table = report.to_dict(), folds.summary(["roc_auc", "recall"], at=cut)["linear"]
    assert (found["rows"], found["verdict"]) == (900, folds.verdict())
    assert found["models"]["linear"]["metrics"]["roc_auc"]["low"] == table.loc["roc_auc", "low"]
    assert found["models"]["linear"]["point"]["recall"] == table.loc["recall", "value"]
    assert report.require("linear:recall.low>0")[0].value == table.loc["recall", "low"]
    mean = rk.Estimate(*table.loc["recall", ["value", "low", "high"]])
    assert f"{mean:.1%}" in words_of(report.html)
    assert "comes from the other folds" in " ".join(report.to_text().split())
    assert report.save(tmp_path / "folds.png").stat().st_size > 10_000
