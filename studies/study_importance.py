"""How often a feature's 95% interval covers its true importance, and the size of the fold test.

The model is fixed and gives the useless feature a little weight, as fitted models do, so that
feature's true importance is not quite zero. Truths come from scikit-learn's metrics on a large
population. KS, which is resampled, gets a quarter of the samples.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold

import rankcut as rk
from studies.designs import percent

POPULATION = 400_000
USEFUL, USELESS = 0, 2
THRESHOLD = 0.3


def true_ks(y, scores):
    fpr, recall, _ = metrics.roc_curve(y, scores)
    return np.abs(recall - fpr).max()


MERITS = {
    "roc_auc": metrics.roc_auc_score,
    "brier": lambda y, scores: -metrics.brier_score_loss(y, scores),
    "recall": lambda y, scores: metrics.recall_score(y, scores >= THRESHOLD),
    "ks": true_ks,
}


class Setting(NamedTuple):
    """The first two of three features matter equally."""

    name: str
    rows: int
    intercept: float = -1.0
    negatives_kept: float = 1.0
    cluster_size: int = 1
    forest: bool = False

    def population(self, rng, n):
        """A third of each feature's variance, and part of the outcome's, is its cluster's."""
        cluster = np.arange(n) // self.cluster_size
        shared = rng.normal(size=(n, 4))[cluster]
        X = (shared[:, :3] + np.sqrt(2) * rng.normal(size=(n, 3))) / np.sqrt(3)
        y = rng.random(n) < expit(self.intercept + X[:, 0] + X[:, 1] + shared[:, 3])
        return X, y, cluster

    def sample(self, rng):
        X, y, cluster = self.population(rng, self.rows)
        if self.cluster_size > 1:
            return X, y, {"cluster": cluster}
        if self.negatives_kept == 1:
            return X, y, {}
        kept = y | (rng.random(len(y)) < self.negatives_kept)
        return X[kept], y[kept], {"sample_weight": np.where(y, 1, 1 / self.negatives_kept)[kept]}


SETTINGS = (
    Setting("500 rows", 500),
    Setting("500 rows, a fitted forest", 500, forest=True),
    Setting("1,500 rows, 5% positive", 1500, intercept=-4.2),
    Setting("Weighted: 1 negative in 8 kept", 2500, intercept=-3.0, negatives_kept=1 / 8),
    Setting("50 clusters of 12 rows", 600, cluster_size=12),
)


@cache
def model_of(setting):
    if not setting.forest:
        return lambda X: expit(0.85 * (setting.intercept + X[:, 0] + X[:, 1]) + 0.15 * X[:, 2])
    X, y, _ = setting.population(np.random.default_rng(1), 1000)
    return RandomForestClassifier(10, min_samples_leaf=5, random_state=0).fit(X, y)


@cache
def truth(setting, metric, column):
    rng, model = np.random.default_rng(2), model_of(setting)
    score = (lambda X: model.predict_proba(X)[:, 1]) if setting.forest else model
    X, y, _ = setting._replace(cluster_size=1).population(rng, POPULATION)
    redrawn = X.copy()
    redrawn[:, column] = rng.normal(size=POPULATION)
    return MERITS[metric](y, score(X)) - MERITS[metric](y, score(redrawn))


def covered(setting, names, n_samples, seed=0):
    """By sample, metric and feature (useless, then useful): whether the interval covered."""
    rng, found = np.random.default_rng(seed), []
    columns = [USELESS, USEFUL]
    true_values = np.array([[truth(setting, name, c) for c in columns] for name in names])
    at = THRESHOLD if "recall" in names else None
    for _ in range(n_samples):
        X, y, options = setting.sample(rng)
        table = rk.permutation_importance(model_of(setting), X, y, names, at=at, rng=rng, **options)
        ends = table.loc[columns].to_numpy().T.reshape(len(names), 4, 2)
        found.append((ends[:, 2] <= true_values) & (true_values <= ends[:, 3]))
    return np.array(found)


class MeanGap(ClassifierMixin, BaseEstimator):
    """Weighs some columns by the gap between the classes' means: quick to fit, yet unstable."""

    def __init__(self, columns):
        self.columns = columns

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.gap_ = (X[y].mean(axis=0) - X[~y].mean(axis=0))[self.columns]
        return self

    def decision_function(self, X):
        return X[:, self.columns] @ self.gap_


def rejected(setting, n_samples, seed=0):
    """By sample, whether the corrected test told apart two models that are equally good."""
    rng, found = np.random.default_rng(seed), []
    models = {"first": MeanGap([0, 2]), "second": MeanGap([1, 2])}
    for _ in range(n_samples):
        X, y, options = setting.sample(rng)
        cv = GroupKFold(5) if "cluster" in options else 5
        folds = rk.cross_validate(models, X, y, cv=cv, **options)
        found.append(folds.difference("roc_auc", "first", "second").p_value < 0.05)
    return np.array(found)


def table(n_samples):
    labels = ("AUC", "Brier", "Recall", "KS")
    features = [f"{label}, {kind}" for label in labels for kind in ("useless", "useful")]
    rows = [["Design", *features, "Fold test rejects equals"]]
    for setting in SETTINGS:
        analytic = covered(setting, ["roc_auc", "brier", "recall"], n_samples)
        resampled = covered(setting, ["ks"], max(n_samples // 4, 1))
        hits = [*analytic.reshape(n_samples, -1).T, *resampled[:, 0].T]
        size = "" if setting.forest else percent(rejected(setting, n_samples))
        rows.append([setting.name, *map(percent, hits), size])
    return rows
