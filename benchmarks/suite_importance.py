"""Permutation importance."""

import time
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import rankcut as rk
from benchmarks.harness import Result, at_most, best_time, duration, peak_bytes, python
from rankcut.model.importance import shortcuts

TRAINING_ROWS = 10_000
BUDGET_MB = 256


def numeric(n, width):
    """A third of the features matter, ever less; the first two also interact."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(TRAINING_ROWS + n, width))
    slopes = np.where(np.arange(width) < width / 3, 1 / np.sqrt(1 + np.arange(width)), 0)
    return X, (X @ slopes + X[:, 0] * X[:, 1] / 2 + rng.logistic(size=len(X)) > 0).astype(int)


def with_text(n, width):
    """The same, with every other column cut into eight named levels."""
    X, y = numeric(n, width)
    frame = pd.DataFrame(X).add_prefix("x")
    for name in frame.columns[::2]:
        frame[name] = pd.qcut(frame[name], 8, labels=list("abcdefgh")).astype(str)
    return frame, y


def encoded(model, width):
    text = [f"x{i}" for i in range(0, width, 2)]
    columns = make_column_transformer((OneHotEncoder(), text), remainder=StandardScaler())
    return make_pipeline(columns, model)


def fitted(model, X, y):
    return model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS]), X[TRAINING_ROWS:], y[TRAINING_ROWS:]


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def against_sklearn(name, model, data, target, n_repeats=5):
    """The shuffles differ, so the answers agree only to within their noise."""
    model, X, y = fitted(model, *data)

    def theirs(n_jobs, repeats=n_repeats):
        return permutation_importance(
            model, X, y, scoring="roc_auc", n_repeats=repeats, n_jobs=n_jobs, random_state=0
        ).importances_mean

    ours = rk.permutation_importance(model, X, y, n_repeats=n_repeats)["importance"]
    answer, seconds = timed(lambda: theirs(-1))
    np.testing.assert_allclose(ours[list(pd.DataFrame(X[:1]))], answer, rtol=0, atol=0.006)
    times = {-1: seconds}
    # One job is tried in full unless a fifth of the work shows it to be clearly the slower.
    if seconds < 5 or n_repeats * timed(lambda: theirs(1, 1))[1] < 1.5 * seconds:
        times[1] = timed(lambda: theirs(1))[1]
    if seconds < 5:  # again, now that its worker processes are up
        times[-1] = min(seconds, timed(lambda: theirs(-1))[1])
    n_jobs = min(times, key=times.get)
    mine = best_time(lambda: rk.permutation_importance(model, X, y, n_repeats=n_repeats))
    ratio = times[n_jobs] / mine
    return Result(
        f"{name}, {len(y):,} rows, {X.shape[1]} features",
        duration(mine),
        f"scikit-learn (n_jobs={n_jobs}) {duration(times[n_jobs])}",
        f"{ratio:.1f}x",
        f"{target}x",
        ratio >= target,
    )


def linear():
    for size in ((20_000, 10), (100_000, 10), (50_000, 50), (20_000, 200)):
        yield against_sklearn("Logistic regression", LogisticRegression(), numeric(*size), 12)
    for size in ((100_000, 10), (20_000, 50)):
        yield against_sklearn(
            "The same with 3 repeats", LogisticRegression(), numeric(*size), 12, 3
        )
    for size in ((100_000, 10), (20_000, 50)):
        model = make_pipeline(StandardScaler(), LogisticRegression())
        yield against_sklearn("The same behind a scaler", model, numeric(*size), 12)


def forests():
    for width, target in ((10, 3), (50, 10)):
        model = RandomForestClassifier(random_state=0, n_jobs=-1)
        data = numeric(20_000, width)
        yield against_sklearn("Random forest of 100 trees", model, data, target)


def boosters():
    for name, model in (
        ("LightGBM", LGBMClassifier(verbose=-1)),
        ("XGBoost", XGBClassifier()),
        ("Histogram boosting", HistGradientBoostingClassifier(random_state=0)),
    ):
        for width in (10, 50):
            yield against_sklearn(name, model, numeric(20_000, width), 2)
        if name != "Histogram boosting":
            with patch.object(shortcuts, "WORTH_COMPILING", np.inf):
                yield against_sklearn(f"{name} without numba", model, numeric(20_000, 10), 2)


def pipelines():
    for name, last in (("logistic regression", LogisticRegression()), ("XGBoost", XGBClassifier())):
        yield against_sklearn(f"Encoders, then {name}", encoded(last, 20), with_text(20_000, 20), 2)


def compiling():
    script = """
import time
from sklearn.tree import DecisionTreeClassifier
import rankcut as rk
from rankcut.model.importance import shortcuts
X, y = rk.datasets.blobs(100)
model = DecisionTreeClassifier().fit(X, y)
rk.permutation_importance(model, X, y)
shortcuts.WORTH_COMPILING, start = 0, time.perf_counter()
rk.permutation_importance(model, X, y)
print(time.perf_counter() - start)
"""
    seconds = duration(float(python("-c", script)))
    yield Result("Importing numba and compiling the tree walk, once", seconds, "", "", "", None)


def memory():
    """Beyond three copies of X, for a model of each path."""
    for name, model, size, repeats in (
        ("linear", LogisticRegression(), (100_000, 20), 50),
        ("tree", LGBMClassifier(n_estimators=10, verbose=-1), (100_000, 40), 15),
        ("plain", GaussianNB(), (20_000, 10), 100),
    ):
        model, X, y = fitted(model, *numeric(*size))
        peak = peak_bytes(partial(rk.permutation_importance, model, X, y, n_repeats=repeats))
        work = f"Peak memory, {name} path, {size[0]:,} rows, {size[1]} features, {repeats} repeats"
        yield at_most(work, peak / 2**20, BUDGET_MB + round(3 * X.nbytes / 2**20), " MB")


def run():
    for part in (linear, forests, boosters, pipelines, compiling, memory):
        yield from part()
