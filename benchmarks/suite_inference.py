"""Intervals, cuts and calibration, from raw arrays each time."""

import numpy as np
import pandas as pd
import rapidstats
import rocci
from dcurves import dca
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, confusion_matrix, f1_score, roc_auc_score

import rankcut as rk
from benchmarks.harness import at_most, best_time, peak_bytes, scored, versus


def bootstrap():
    y, scores = scored(100_000)

    def ours(n_resamples=1000):
        found = rk.evaluate(y, scores).interval(
            "roc_auc", method="bootstrap", n_resamples=n_resamples
        )
        return found.low, found.high

    def theirs():
        return rapidstats.Bootstrap(1000, seed=0).roc_auc(y, scores)[::2]

    yield versus("1,000 bootstrap resamples of AUC, 100k", ours, {"rapidstats": theirs}, 15, 1e-3)
    growth = peak_bytes(lambda: ours(50_000)) / peak_bytes(ours)
    yield at_most("Peak memory, 50,000 resamples over 1,000", growth, 2, "x")


def band(n, target):
    y, scores = scored(n)
    return versus(
        f"Simultaneous ROC band, 1,000 resamples, {n:,} rows",
        lambda: rk.evaluate(y, scores).band("roc", simultaneous=True),
        {"rocci": lambda: rocci.roc_band(y, scores, n_boot=1000, random_state=0)},
        target,
        tolerance=None,
    )


def intervals(y, scores):
    yield versus(
        "AUC with its DeLong interval, 1M",
        lambda: rk.evaluate(y, scores).interval("roc_auc", method="delong").value,
        {"scikit-learn, AUC alone": lambda: roc_auc_score(y, scores)},
        5,
    )
    metrics = (roc_auc_score, average_precision_score)
    yield versus(
        "`summary()` with every interval, 1M",
        lambda: rk.evaluate(y, scores).summary()["value"][["roc_auc", "average_precision"]],
        {"scikit-learn, AUC and average precision": lambda: [f(y, scores) for f in metrics]},
        1,
    )
    frame = pd.DataFrame(
        {"y": y, "s": scores, "by": np.random.default_rng(1).integers(0, 1000, len(y))}
    )
    groups = {
        "pandas and scikit-learn": lambda: frame.groupby("by")[["y", "s"]].apply(
            lambda g: roc_auc_score(g["y"], g["s"])
        )
    }
    yield versus(
        "AUC for 1,000 segments, 1M",
        lambda: rk.segments("y", "s", by="by", data=frame).metric("roc_auc"),
        groups,
        10,
    )


def best_cuts(y, scores):
    grid, payoff = np.arange(100) / 100, rk.Payoff(tp=5, fp=-3)

    def table():
        return rapidstats.metrics.confusion_matrix_at_thresholds(
            y, scores, metrics=["tp", "fp", "fbeta"]
        )

    def from_table(aim):
        column = {name: rows["value"].to_numpy() for (name,), rows in table().group_by("metric")}
        return np.nanmax(column["fbeta"] if aim == "f1" else 5 * column["tp"] - 3 * column["fp"])

    def on_grid(aim):
        if aim == "f1":
            return max(f1_score(y, scores >= threshold) for threshold in grid)
        return max(confusion_matrix(y, scores >= threshold)[:, 1] @ [-3, 5] for threshold in grid)

    for aim, options in (("f1", {}), ("profit", {"payoff": payoff})):

        def ours(aim=aim, options=options):
            return rk.evaluate(y, scores, **options).at(maximize=aim).metric(aim)

        work = f"Exact best cut by {aim}, 1M, {y.mean():.0%} positive"
        yield versus(work, ours, {"rapidstats": lambda aim=aim: from_table(aim)}, 4, 1e-6)
        if y.mean() > 0.2:  # with fewer positives, its grid misses the best cut
            loop = {"scikit-learn at 100 thresholds": lambda aim=aim: on_grid(aim)}
            yield versus(work, ours, loop, 50, 1e-3 * ours())


def decisions(y, scores):
    risks, frame = np.arange(1, 100) / 100, pd.DataFrame({"y": y, "risk": scores})

    def theirs():
        table = dca(data=frame, outcome="y", modelnames=["risk"], thresholds=risks)
        return table.loc[table["model"] == "risk", "net_benefit"].to_numpy(float)

    yield versus(
        "Decision curve with intervals, 99 thresholds, 1M",
        lambda: rk.evaluate(y, scores).net_benefit(risks)["net_benefit"],
        {"dcurves": theirs},
        20,
    )
    yield versus(
        "Binned calibration curve with intervals, 1M",
        lambda: rk.evaluate(y, scores).calibration()["observed"],
        {"scikit-learn": lambda: calibration_curve(y, scores, n_bins=10, strategy="quantile")[0]},
        2,
        1e-4,
    )

    yield versus(
        "Smooth calibration curve with its band, 1M",
        lambda: rk.evaluate(y, scores).calibration(method="smooth"),
        {
            "scikit-learn, binned": lambda: calibration_curve(
                y, scores, n_bins=10, strategy="quantile"
            )
        },
        1,
        None,
    )


def directions(y, scores):
    points = 600 - 100 * scores

    def cost(work):
        lower = best_time(lambda: work(rk.evaluate(y, points, direction="lower")))
        return lower / best_time(lambda: work(rk.evaluate(y, negated)))

    negated = -points
    for name, work in (
        ("AUC", lambda ev: ev.metric("roc_auc")),
        ("`summary()`", lambda ev: ev.summary()),
    ):
        yield at_most(f"A lower direction over a higher one: {name}, 1M", cost(work), 1.15, "x")


def run():
    yield from bootstrap()
    yield band(10_000, 2)
    yield band(1_000_000, 15)
    for suite in (intervals, best_cuts, decisions, directions):
        yield from suite(*scored(1_000_000))
    yield from best_cuts(*scored(1_000_000, 0.13))
