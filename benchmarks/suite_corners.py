"""Every function and kind of input, at three sizes.

The last column is the time at the largest size in units of one ``np.sort`` of as many floats.
"""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.metrics import roc_auc_score

import rankcut as rk
from benchmarks.harness import Result, best_time, duration, python, scored, versus

SIZES = (1000, 100_000, 10_000_000)


def containers(n):
    """Labels, scores and options in each form, made only when their turn comes."""
    y, scores = scored(n, 0.2, seed=5)
    words, order = np.where(y, "fraud", "ok"), scores.argsort()
    named = {"pos_label": "fraud"}
    yield "lists", y.tolist(), scores.tolist(), {}
    yield "pandas", pd.Series(y.astype(int)), pd.Series(scores), {}
    yield "pandas nullable", pd.Series(y, dtype="boolean"), pd.Series(scores, dtype="Float64"), {}
    yield "Polars", pl.Series(y), pl.Series(scores), {}
    yield "Arrow", pa.array(y), pa.array(scores), {}
    yield "-1/1 labels", 2 * y - 1, scores, {}
    yield "NumPy string labels", words, scores, named
    yield "object string labels", words.astype(object), scores, named
    yield "categorical labels", pd.Series(words, dtype="category"), scores, named
    yield "Polars string labels", pl.Series(words), scores, named
    yield "sorted scores", y[order], scores[order], {}
    yield "reversed scores", y[order[::-1]], scores[order[::-1]], {}
    yield "constant scores", y, np.full(n, 0.5), {}
    yield "integer scores", y, (scores * 1000).astype(int), {}
    yield "ties of 100", y, (scores * n / 100).round(), {}


def questions(n):
    """Work on a new evaluation each time, so that nothing is cached."""
    y, scores = scored(n, 0.2, seed=5)
    rng = np.random.default_rng(5)
    models = {f"m{i}": np.clip(scores + rng.normal(0, 0.02, n), 0.001, 0.999) for i in range(10)}
    weight, cluster, by = (
        rng.uniform(1, 5, n),
        rng.integers(0, n // 5, n),
        rng.integers(0, min(n // 50, 200), n),
    )
    ev = partial(rk.evaluate, y, scores)
    both = partial(rk.compare, y, {"a": scores, "b": models["m0"]})
    top, payoff = rk.Cut(top=0.05), rk.Payoff(tp=weight, fp=-1)
    return {
        "summary": lambda: ev().summary(),
        "summary, weights": lambda: ev(sample_weight=weight).summary(),
        "summary, clusters": lambda: ev(cluster=cluster).summary(),
        "curve": lambda: ev().curve(),
        "gains": lambda: ev().gains(),
        "lift_envelope": lambda: ev().lift_envelope(),
        "band": lambda: ev().band("precision_recall"),
        "calibration, isotonic": lambda: ev().calibration(method="isotonic"),
        "spiegelhalter": lambda: ev().spiegelhalter(),
        "net_benefit": lambda: ev().net_benefit(),
        "checks": lambda: ev().checks(at=top),
        "cut: top, with its summary": lambda: ev().at(top).summary(),
        "cut: top, with its summary, clusters": lambda: ev(cluster=cluster).at(top).summary(),
        "cut: fixed, with its summary, clusters": lambda: ev(cluster=cluster).at(0.3).summary(),
        "cut: best F1, with its summary": lambda: ev().at(maximize="f1").summary(),
        "cut: best profit, validated": lambda: ev(payoff=payoff).at(maximize="profit").validate(),
        "cut: with confidence": lambda: ev().at(min_precision=0.3, confidence=0.95),
        "merge": lambda: ev() + ev(),
        "paired AUC difference": lambda: both().difference("roc_auc", "a", "b"),
        "paired KS difference": lambda: both().difference("ks", "a", "b"),
        "swap_set": lambda: both().swap_set("a", "b", at=top),
        "verdict, ten models": lambda: rk.compare(y, models).verdict(),
        "summary, up to 200 segments": lambda: rk.segments(y, scores, by=by).summary(),
        "psi, up to 200 segments": lambda: rk.segments(y, scores, by=by).psi(),
    }


def jobs(n, folder):
    """Scorecards, periods, groups, slices, classes and documents, and the command."""
    y, scores = scored(n, 0.07, seed=6)
    rng, top = np.random.default_rng(6), rk.Cut(top=0.05)
    table = {"y": y, "s": scores, "points": np.rint(500 - 29 * np.log(scores / (1 - scores)))}
    table["date"] = np.datetime64("2025-01-01") + rng.integers(730 if n > 1000 else 20, size=n)
    table |= {"group": rng.integers(6, size=n), "x": rng.normal(size=n)}
    table["user"] = (rng.random(n) ** 2 * n / 10).astype(int)
    pl.DataFrame(table).write_parquet(path := folder / f"{n}.parquet")
    grade = pd.cut(scores, [0, 0.02, 0.05, 0.1, 0.2, 1], labels=[*"ABCDE"])
    ev, by = partial(rk.evaluate, y, scores), partial(rk.segments, "y", "s", data=table)
    card = partial(rk.evaluate, y, table["points"], direction="lower")
    months = partial(by, by="date", every="month")
    queue, classes = rk.Cut(top_n=5, each=True), np.column_stack([scores, 1 - scores, scores**2])

    def command(options):
        return partial(python, "-m", "rankcut", "report", path, "--label", "y", *options.split())

    return {
        "points: strategy table": lambda: card().gains(edges=[540, 570, 600]),
        "grades: summary": lambda: rk.evaluate(y, grade).summary(),
        "logits: summary": lambda: rk.evaluate(y, table["x"], logits=True).summary(),
        "backtest": lambda: by(by=grade).backtest(),
        "ICI and EER": lambda: ev().summary(["ici", "eer"]),
        "table for a paper": lambda: ev().table(at=rk.Cut(min_specificity=0.9)),
        "months: checks": lambda: months().checks(at=top),
        "months: drift of a feature": lambda: rk.drift("x", by="date", every="month", data=table),
        "days: a queue, pooled": lambda: by(by="date", every="day").average(
            "recall", at=queue, weights="pooled"
        ),
        "groups: verdict at a cut": lambda: by(by="group").verdict(at=top),
        "users: mean AUC": lambda: by(by="user").average(),
        "users: mean precision in the top 5": lambda: by(by="user").average("precision", at=queue),
        "find_slices": lambda: rk.find_slices(y, scores, {k: table[k] for k in ("group", "x")}),
        "three classes: summary": lambda: rk.one_vs_rest(table["group"] % 3, classes).summary(),
        "report: JSON": lambda: rk.report(ev(), at=top).to_dict(),
        "report: workbook": lambda: rk.report(ev(), at=top).save(folder / "report.xlsx"),
        "command: two models": command("--score s --score points --direction points=lower"),
        "command: clusters": command("--score s --cluster user --top 5%"),
        "command: months and drift": command("--score s --by date --every month --drift x"),
    }


def auc(y, scores, options):
    return rk.evaluate(y, scores, **options).metric("roc_auc")


def once_or_best(work):
    start = time.perf_counter()
    work()
    first = time.perf_counter() - start
    return first if first > 1 else best_time(work, 0.1)


def run():
    times = {}
    for n in SIZES:
        for name, y, scores, options in containers(n):
            ours = partial(auc, y, scores, options)
            times.setdefault(f"AUC: {name}", []).append(once_or_best(ours))
            if n == SIZES[1]:
                theirs = partial(
                    lambda y, s, o: roc_auc_score(np.asarray(y) == o.get("pos_label", 1), s),
                    y,
                    scores,
                    options,
                )
                yield versus(f"AUC: {name}, 100k", ours, {"scikit-learn": theirs}, 2)
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore", rk.RankcutWarning)  # for segments of one class
            for calls in (questions, partial(jobs, folder=Path(folder))):
                for name, work in calls(n).items():
                    times.setdefault(name, []).append(once_or_best(work))
    sort = best_time(partial(np.sort, scored(SIZES[-1])[1]))
    for name, taken in sorted(times.items(), key=lambda item: -item[1][-1]):
        ours = " / ".join(map(duration, taken))
        yield Result(
            f"{name}, 1k / 100k / 10M",
            ours,
            f"np.sort {duration(sort)}",
            f"{taken[-1] / sort:.1f} sorts",
            "",
            None,
        )
