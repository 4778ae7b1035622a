"""How often the 95% bands cover the true curve."""

import numpy as np

import rankcut as rk
from studies.designs import DESIGNS, percent

COLUMNS = (
    "ROC, simultaneous: whole curve",
    "ROC: per point",
    "Precision-recall: per point",
    "Gain: per point",
)


def outcomes(design, n_samples, seed=0):
    rng = np.random.default_rng(seed)
    recall, fpr = design.curve()
    share = design.prevalence * recall + (1 - design.prevalence) * fpr
    truth = {
        "roc": lambda x: np.interp(x, fpr, recall),
        "precision_recall": lambda x: design.precision(
            *(rate[recall.searchsorted(x - 1e-12)] for rate in (recall, fpr))
        ),
        "gain": lambda x: np.interp(x, share, recall),
    }

    def covered(ev, kind, **options):
        band = ev.band(kind, rng=rng, **options)
        true = truth[kind](band.iloc[:, 0].to_numpy())
        return (band["low"] - 1e-9 <= true) & (true <= band["high"] + 1e-9)

    found = []
    for _ in range(n_samples):
        y, scores, options = design.sample(rng)
        ev = rk.evaluate(y, scores[0], **options)
        pointwise = [covered(ev, kind).iloc[1:-1].mean() for kind in truth]
        found.append([covered(ev, "roc", simultaneous=True).all(), *pointwise])
    return np.array(found)


def table(n_samples):
    rows = [[name, *map(percent, outcomes(d, n_samples).T)] for name, d in DESIGNS.items()]
    return [["Sample", *COLUMNS], *rows]
