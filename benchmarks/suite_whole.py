"""Whole calls and many segments. A sort is NumPy's, of the same scores."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy.stats import ks_2samp
from sklearn.metrics import average_precision_score, roc_auc_score

import rankcut as rk
from benchmarks.harness import Result, best_time, duration, peak_bytes, scored, versus

ROWS = 10**7


def in_sorts(work, call, scores, most):
    seconds, sort = best_time(call, 3), best_time(lambda: np.sort(scores))
    sorts = seconds / sort
    peer = f"a sort {duration(sort)}"
    return Result(work, duration(seconds), peer, f"{sorts:.1f} sorts", f"{most}", sorts <= most)


def one_model(rate, page):
    y, scores = scored(ROWS, rate, seed=3)
    shape = f"10M rows, {rate:.1%} positive"
    yield in_sorts(f"`summary()`, {shape}", lambda: rk.evaluate(y, scores).summary(), scores, 8)
    yield in_sorts(
        f"The report, {shape}", lambda: rk.report(rk.evaluate(y, scores)).save(page), scores, 20
    )


def ten_models():
    y, scores = scored(ROWS, 0.2, seed=4)
    rng = np.random.default_rng(0)
    models = {f"model {at}": scores + 0.05 * rng.normal(size=ROWS) for at in range(10)}
    work = "Verdict on ten models, 10M rows"
    yield in_sorts(work, lambda: rk.compare(y, models).verdict(), scores, 40)


def per_user(shape, users):
    y, scores = scored(len(users), 0.2, seed=5)
    frame = pl.DataFrame({"y": y, "s": scores, "user": users})

    def theirs():
        ranked = frame.with_columns(ranks=pl.col("s").rank().over("user") * pl.col("y"))
        totals = ranked.group_by("user").agg(pl.col("y", "ranks").sum(), rows=pl.len())
        positives, rows = pl.col("y").cast(pl.Float64), pl.col("rows")
        auc = (pl.col("ranks") - positives * (positives + 1) / 2) / positives / (rows - positives)
        return totals.select(auc.fill_nan(None).mean()).item()

    return versus(
        f"Mean AUC with its interval, 5M rows, 250,000 users {shape}",
        lambda: rk.segments("y", "s", by="user", data=frame).average("roc_auc").value,
        {"Polars, no interval": theirs},
        2.5,
    )


def many_users():
    rng, n = np.random.default_rng(1), 5 * 10**6
    yield per_user("of like size", rng.integers(250_000, size=n))
    ids = rng.integers(2**62, size=250_000)
    yield per_user("of any size, with long ids", ids[(250_000 * rng.random(n) ** 3).astype(int)])
    y, scores = scored(2 * ROWS, seed=6)
    users = np.arange(len(y)) // 2

    def call():
        return rk.segments(y, scores, by=users).average("roc_auc")

    peak = f"{peak_bytes(call) / 1e6:,.0f} MB"
    yield Result("The same over 10M users, 20M rows", duration(best_time(call)), peak, "", "", None)


def summary_of_segments():
    y, scores = scored(10**6, 0.3, seed=7)
    frame = pd.DataFrame(
        {"y": y, "s": scores, "by": np.random.default_rng(2).integers(1000, size=len(y))}
    )

    def bare(rows):
        y, scores = rows["y"].to_numpy(), rows["s"].to_numpy()
        auc, ks = roc_auc_score(y, scores), ks_2samp(scores[y], scores[~y]).statistic
        return auc, 2 * auc - 1, average_precision_score(y, scores), ks

    yield versus(
        "Default summary of 1,000 segments, 1M rows",
        lambda: rk.segments("y", "s", by="by", data=frame).summary()["value"],
        {
            "pandas, scikit-learn and SciPy, no intervals": lambda: np.ravel(
                [*frame.groupby("by")[["y", "s"]].apply(bare)]
            )
        },
        2,
    )


def run():
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", rk.UndefinedWarning)  # for users of one class
        for rate in (0.5, 0.13, 0.004):
            yield from one_model(rate, Path(folder, "report.html"))
        yield from ten_models()
        yield from many_users()
        yield from summary_of_segments()
