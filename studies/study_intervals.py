"""How often the default 95% interval covers the truth."""

from functools import partial

import numpy as np
from scipy.integrate import trapezoid

import rankcut as rk
from studies.designs import DESIGNS, percent
from studies.trials import on_every_core

COLUMNS = (
    "AUC",
    "Average precision",
    "KS",
    "Top-decile lift",
    "Precision",
    "Recall",
    "Recall at 90% specificity",
    "Paired AUC difference",
    "Paired test rejects equals",
)


def truths(design, other_auc):
    recall, fpr = design.curve()
    share = design.prevalence * recall + (1 - design.prevalence) * fpr
    at_threshold = design.rates_at(design.threshold)
    return (
        trapezoid(recall, fpr),
        np.sum(np.diff(recall) * design.precision(recall[1:], fpr[1:])),
        np.max(recall - fpr),
        np.interp(0.1, share, recall) / 0.1,
        design.precision(*at_threshold),
        at_threshold[0],
        recall[fpr <= 0.1].max(),
        trapezoid(recall, fpr) - trapezoid(*design.curve(other_auc)),
    )


def outcomes(design, n_samples, seed=0, n_resamples=2000):
    """For each simulated sample, whether each interval covered, and whether the test rejected."""
    rng, other_auc = np.random.default_rng(seed), design.auc - 0.02
    true_values = truths(design, other_auc)
    found, how = [], {"n_resamples": n_resamples, "rng": rng}
    for _ in range(n_samples):
        y, (new, old), options = design.sample(rng, (design.auc, other_auc))
        both = rk.compare(y, {"new": new, "old": old}, **options)
        ev = both["new"]
        decile = ev.gains([0.1], **how).iloc[0]
        estimates = [
            *(ev.interval(name, **how) for name in ("roc_auc", "average_precision", "ks")),
            rk.Estimate(decile["lift"], decile["lift_low"], decile["lift_high"]),
            *(ev.interval(name, at=design.threshold) for name in ("precision", "recall")),
            ev.interval("recall", at=rk.Cut(min_specificity=0.9), **how),
            both.difference("roc_auc", "new", "old"),
        ]
        y, (new, old), options = design.sample(rng)
        test = rk.compare(y, {"new": new, "old": old}, **options).difference(
            "roc_auc", "new", "old"
        )
        covered = [e.low <= t <= e.high for e, t in zip(estimates, true_values, strict=True)]
        found.append([*covered, test.p_value < 0.05])
    return np.array(found)


def table(n_samples):
    results = on_every_core(partial(outcomes, n_samples=n_samples), DESIGNS.values())
    rows = [[name, *map(percent, found.T)] for name, found in zip(DESIGNS, results, strict=True)]
    return [["Sample", *COLUMNS], *rows]
