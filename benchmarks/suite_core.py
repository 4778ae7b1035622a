"""Ranking metrics, validation included."""

from functools import partial
from itertools import product

import numpy as np
import polars as pl
import polars_ds
import rapidstats
import scors
from sklearn.metrics import roc_auc_score

import rankcut as rk
from benchmarks.harness import (
    Result,
    at_most,
    best_time,
    duration,
    peak_bytes,
    python,
    scored,
    versus,
)


def auc(y, scores, weight=None):
    return rk.evaluate(y, scores, sample_weight=weight).metric("roc_auc")


def shapes(n):
    """Tied scores are rounded to two decimals, as a forest of 100 trees gives them."""
    for prevalence in (0.5, 0.02):
        y, scores = scored(n, prevalence)
        for ties, dtype in product(("continuous", "tied"), ("float64", "float32")):
            values = (scores.round(2) if ties == "tied" else scores).astype(dtype)
            yield f"{n // 10**6}M, {prevalence:.0%} positive, {ties} {dtype}", y, values


def plain_auc(name, y, scores):
    frame = pl.DataFrame({"y": y.astype(np.uint32), "score": scores})
    peers = {
        "rapidstats": partial(rapidstats.metrics.roc_auc, y, scores),
        "scors": partial(scors.roc_auc, y, scores),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("y", "score")).item(),
    }
    return versus(f"AUC, {name}", partial(auc, y, scores), peers, 2.5, 1e-6)


def weighted_auc(name, y, scores):
    weight = np.random.default_rng(1).uniform(0.5, 4, len(y)).astype(scores.dtype)
    peers = {
        "rapidstats": partial(rapidstats.metrics.roc_auc, y, scores, weight),
        "scors": partial(scors.roc_auc, y, scores, weights=weight),
    }
    return versus(f"Weighted AUC, {name}", partial(auc, y, scores, weight), peers, 2.5, 1e-6)


def three_metrics(name, y, scores):
    def ours():
        ev = rk.evaluate(y, scores)
        return [ev.metric(metric) for metric in ("roc_auc", "average_precision", "ks")]

    def theirs():
        metrics = rapidstats.metrics
        return [f(y, scores) for f in (metrics.roc_auc, metrics.average_precision, metrics.max_ks)]

    return versus(f"AUC, average precision and KS, {name}", ours, {"rapidstats": theirs}, 6, 1e-6)


def start_up(work, *arguments):
    numpy = best_time(partial(python, "-c", "import numpy"))
    ours = best_time(partial(python, *arguments))
    ratio = f"{ours / numpy:.1f} times as long"
    return Result(
        work,
        duration(ours),
        f"import numpy {duration(numpy)}",
        ratio,
        "at most 2",
        ours <= 2 * numpy,
    )


def run():
    for measure, sizes in ((plain_auc, (6, 7)), (weighted_auc, (6, 7)), (three_metrics, (6,))):
        for power in sizes:
            yield from (measure(*shape) for shape in shapes(10**power))
    for n, target in ((1000, 20), (10**6, 12), (10**7, 12)):
        y, scores = scored(n)
        peer = {"scikit-learn": partial(roc_auc_score, y, scores)}
        yield versus(f"AUC, {n:,} rows", partial(auc, y, scores), peer, target)
    worst = max(
        peak_bytes(partial(auc, y, scores)) / (y.nbytes + scores.nbytes)
        for _, y, scores in shapes(10**7)
    )
    yield at_most("Peak extra memory, 10M rows, worst shape", worst, 3, "x the input")
    yield start_up("`import rankcut`", "-c", "import rankcut")
    yield start_up("`rankcut --help`", "-m", "rankcut", "--help")
