"""How near the standard errors from an engine's totals come to those from the rows in memory.

Each design is drawn at random: rows, base rate, clusters, weights, and how alike the models are.
"""

import warnings
from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd

import rankcut as rk
from rankcut.inputs.engines.budget import Budget
from studies import trials

ASKED = {
    "ROC AUC": ("roc_auc", None),
    "Average precision": ("average_precision", None),
    "Log loss": ("log_loss", None),
    "KS": ("ks", None),
    "Precision at a threshold": ("precision", 0.3),
    "Recall in the top 5%": ("recall", rk.Cut(top=0.05)),
}
N_DESIGNS = 40


def drawn(rng):
    n, size = int(10 ** rng.uniform(5, 5.7)), rng.choice([1, 3, 30, 3000])
    ids = (rng.random(n) ** rng.choice([1, 2]) * (n // size)).astype(int)
    shared, hidden = rng.normal(size=(2, n // size))[:, ids] * rng.uniform(0, 1, (2, 1))
    margin = shared + rng.normal(size=n) * rng.uniform(0.3, 2) + rng.uniform(-5, 0)
    table = {"y": margin + hidden + rng.logistic(size=n) > 0, "id": ids}
    apart = 10 ** rng.uniform(-1, 0)
    for model, more in (("a", 0), ("b", apart * hidden / 2)):
        table[model] = 1 / (1 + np.exp(-margin - more - apart * rng.normal(size=n)))
    table["w"] = rng.lognormal(0, 0.5, n) * np.where(table["a"] < 0.1, 4, 1)
    options = {"cluster": "id" if size > 1 else None, "sample_weight": rng.choice([None, "w"])}
    return pd.DataFrame(table), options


def outcomes(number):
    """For each figure, the ratio of the standard errors: of one model, and of the difference."""
    frame, options = drawn(np.random.default_rng([17, number]))
    with duckdb.connect() as connection, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with patch.object(Budget, "rows", lambda *_: 0):
            counted = rk.compare("y", ["a", "b"], data=connection.from_df(frame), **options)
        errors = [
            [
                (both["a"].interval(name, at=at).se, both.difference(name, "b", "a", at=at).se)
                for name, at in ASKED.values()
            ]
            for both in (counted, rk.compare("y", ["a", "b"], data=frame, **options))
        ]
        return np.divide(*errors)


def table(n_samples):
    ratios = np.array(trials.on_every_core(outcomes, range(N_DESIGNS)))
    ends = np.nanquantile(ratios, [0.5, 0, 1], axis=0)
    rows = (
        [name, *("{:.2f} ({:.2f} to {:.2f})".format(*ends[:, at, kind]) for kind in (0, 1))]
        for at, name in enumerate(ASKED)
    )
    return [["Figure", "One model: median (lowest to highest)", "Difference of two"], *rows]
