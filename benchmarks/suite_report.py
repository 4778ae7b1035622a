"""The report, the charts and the one-call functions."""

import contextlib
import io
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import rankcut as rk
from benchmarks.harness import Result, at_most, best_time, duration, scored, versus
from rankcut import quick
from tests.browser import CHROMIUM, chromium

SIZES = (1000, 100_000, 10_000_000)
PAYOFF = rk.Payoff(tp=30, fp=-10)
CHARTS = (
    "roc", "precision_recall", "ks", "gain", "lift", "ranked", "confusion", "distributions",
    "thresholds", "calibration", "net_benefit", "profit", "segments", "dashboard", "sheet",
)  # fmt: skip
QUICK = (
    "plot_roc", "plot_prc", "plot_ks", "plot_cumlift", "indiv_plot", "cm_labeled",
    "permutation_importances", "evalBinaryClassifier",
)  # fmt: skip
# Each step moves the slider as a drag does, then forces the layout that the browser would do.
STEPS = """() => {
  const slider = document.getElementById("slider"), times = [];
  return new Promise((done) => {
    const step = () => {
      const start = performance.now();
      slider.value = (times.length * 7) % slider.max;
      slider.dispatchEvent(new Event("input"));
      document.body.getBoundingClientRect();
      times.push(performance.now() - start);
      times.length < 120 ? requestAnimationFrame(step) : done(times);
    };
    requestAnimationFrame(step);
  });
}"""


def _evidently(y, score, path):
    os.environ["DO_NOT_TRACK"] = "1"
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    task = BinaryClassification(target="y", prediction_probas="score")
    frame = pd.DataFrame({"y": y.astype(int), "score": score})
    data = Dataset.from_pandas(frame, data_definition=DataDefinition(classification=[task]))
    Report([ClassificationPreset()]).run(data).save_html(str(path))


def against_evidently(folder):
    for prevalence in (0.5, 0.02):
        y, score = scored(1_000_000, prevalence)
        yield versus(
            f"Build and save the report, 1M rows, {prevalence:.0%} positives",
            lambda y=y, score=score: rk.report(rk.evaluate(y, score)).save(folder / "ours.html"),
            {"evidently": partial(_evidently, y, score, folder / "theirs.html")},
            target=3,
            tolerance=None,
        )


def the_page(folder):
    for n in (SIZES[0], SIZES[-1]):
        path = rk.report(rk.evaluate(*scored(n), payoff=PAYOFF)).save(folder / "page.html")
        yield at_most(f"File size with a payoff, {n:,} rows", path.stat().st_size / 1e3, 600, " kB")
    if CHROMIUM:
        with chromium() as browser:
            page = browser.new_page()
            page.goto(path.as_uri())
            page.wait_for_selector("#control")
            step = np.quantile(page.evaluate(STEPS), 0.99)
        yield at_most("One slider step (script and layout), 99th percentile", step, 16, " ms")


def the_workbook(folder):
    def seconds(rows, name):
        return best_time(lambda: rk.report(rk.evaluate(*rows)).save(folder / name))

    for n in (1000, 1_000_000):
        ratio = seconds(rows := scored(n), "pack.xlsx") / seconds(rows, "page.html")
        yield at_most(f"Time for the workbook over the page, {n:,} rows", ratio, 2, "x")


def _rendered(call):
    """Run a call, and render whatever figures it opened."""
    with contextlib.redirect_stdout(io.StringIO()):
        call()
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


def _calls(n):
    """Each starts from the rows, so that nothing is kept from the one before."""
    y, score = scored(n, 0.2)
    X = np.column_stack([score, np.random.default_rng(1).normal(size=n)])
    model = LogisticRegression().fit(X[:1000], y[:1000])

    def chart(name):
        getattr(rk.plot, name)(rk.evaluate(y, score, payoff=PAYOFF if name == "profit" else None))

    return {
        "np.sort of the scores, for scale": partial(np.sort, score),
        **{f"evaluate and plot.{name}": partial(chart, name) for name in CHARTS},
        "evaluate and report": lambda: rk.report(rk.evaluate(y, score)).html,
        **{f"quick.{name}": partial(getattr(quick, name), model, X, y) for name in QUICK},
    }


def _time(call, n):
    if n < SIZES[-1]:
        return best_time(partial(_rendered, call), budget=0.1)
    start = time.perf_counter()
    _rendered(call)
    return time.perf_counter() - start


def every_call():
    times = {}
    for n in SIZES:
        for name, call in _calls(n).items():
            times.setdefault(name, []).append(duration(_time(call, n)))
    for name, found in times.items():
        yield Result(f"{name}, 1k / 100k / 10M rows", " / ".join(found), "", "", "", None)


def run():
    matplotlib.use("Agg")
    with tempfile.TemporaryDirectory() as folder:
        yield from against_evidently(Path(folder))
        yield from the_page(Path(folder))
        yield from the_workbook(Path(folder))
    yield from every_call()
