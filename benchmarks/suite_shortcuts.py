"""Fast paths beside the general ones.

Each repeats logic that is written elsewhere, and stays only while it is twice as fast.
"""

from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

import rankcut as rk
from benchmarks.harness import scored, versus


def with_and_without(work, call, shortcut):
    def without():
        with patch(shortcut, lambda *arguments: None):
            return call()

    return versus(work, call, {"without it": without}, 2)


def tally(n, is_weighted):
    y, scores = scored(n)
    scores = scores.round(2)
    weight = np.random.default_rng(1).uniform(0.5, 4, n) if is_weighted else None
    return with_and_without(
        f"Hash tally: {'weighted ' * is_weighted}AUC of tied scores, {n:,} rows",
        lambda: rk.evaluate(y, scores, sample_weight=weight).metric("roc_auc"),
        "rankcut.core.build.tally",
    )


def wins(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 10))
    y = X[:, :3].sum(axis=1) + rng.logistic(size=n) > 0
    model = LogisticRegression().fit(X, y)
    return with_and_without(
        f"AUC from one sort: importance of a logistic regression, {n:,} rows",
        lambda: rk.permutation_importance(model, X, y).to_numpy(),
        "rankcut.model.importance.losses.Wins",
    )


def run():
    for is_weighted in (False, True):
        yield from (tally(n, is_weighted) for n in (10**5, 10**6, 10**7))
    yield from map(wins, (2000, 20_000, 200_000))
