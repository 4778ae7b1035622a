"""Slices, classes and batches."""

from functools import partial

import numpy as np
import pandas as pd
import scors
from sklearn.metrics import roc_auc_score

import rankcut as rk
from benchmarks.harness import at_most, best_time, peak_bytes, scored, versus


def slices():
    """sliceline takes categories and each row's error, so it is given quartiles and log losses."""
    from sliceline.slicefinder import Slicefinder

    n, rng = 10**5, np.random.default_rng(0)
    y, scores = scored(n, 0.2)
    features = pd.DataFrame(rng.normal(size=(n, 20))).add_prefix("x")
    is_weak = ((features["x3"] > 0.674) & (features["x11"] < -0.674)).to_numpy()
    scores[is_weak] = rng.permutation(scores)[: is_weak.sum()]
    quartiles = features.apply(lambda column: pd.qcut(column, 4, labels=False))
    losses = -np.log(np.where(y, scores, 1 - scores))

    def ours():
        return rk.find_slices(y, scores, features)

    def theirs():
        return Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=n // 100, verbose=False).fit(
            quartiles, losses
        )

    assert (ours()["rule"][0].mask == is_weak).mean() > 0.99
    yield versus(
        "Slices: 100k rows, 20 features, two conditions", ours, {"sliceline": theirs}, 20, None
    )
    yield at_most(
        "The same, peak extra memory",
        peak_bytes(ours) / features.to_numpy().nbytes,
        3,
        "x the input",
    )


def classes(n, k):
    rng = np.random.default_rng(1)
    y, scores = rng.integers(k, size=n), rng.normal(size=(n, k))
    scores[np.arange(n), y] += 1.5
    work = f"AUC of each class, {n:,} x {k:,}"

    def ours():
        return rk.one_vs_rest(y, scores).metric("roc_auc").to_numpy()

    def looped(auc):
        return [auc(y == at, np.ascontiguousarray(scores[:, at])) for at in range(k)]

    def with_interval(weights):
        return rk.one_vs_rest(y, scores).average(weights=weights)

    yield versus(work, ours, {"scikit-learn": partial(looped, roc_auc_score)}, 20)
    yield versus(work, ours, {"a loop over scors": partial(looped, scors.roc_auc)}, 4)
    for kind in ("macro", "micro"):
        peak = peak_bytes(partial(with_interval, kind)) / scores.nbytes
        yield at_most(
            f"Peak extra memory, with the {kind} average's interval", peak, 3, "x the input"
        )


def batches():
    y, scores = (whole.reshape(-1, 64) for whole in scored(16_000 * 64, 0.3))

    def evaluated():
        return [*map(rk.evaluate, y, scores, strict=True)]

    parts = evaluated()
    assert sum(parts).metric("roc_auc") == rk.evaluate(y.ravel(), scores.ravel()).metric("roc_auc")
    ratio = best_time(lambda: sum(parts).metric("roc_auc")) / best_time(evaluated)
    return at_most("Adding 16,000 batches of 64, then the AUC, over evaluating them", ratio, 2, "x")


def run():
    yield from slices()
    yield from classes(10**6, 10)
    yield from classes(50_000, 1000)
    yield batches()
