"""How often a chosen cut meets its target on new data."""

import numpy as np

import rankcut as rk
from studies.designs import Design, percent

CASES = {
    "2,000 rows": Design(2000, 0.3, auc=0.9),
    "20,000 rows": Design(20_000, 0.3, auc=0.9),
    "20,000 rows, 2% positives": Design(20_000, 0.02, auc=0.97),
    "Uneven weights": Design(10_000, 0.3, auc=0.9, weighted=True),
    "500 clusters of 8": Design(4000, 0.3, auc=0.9, cluster_size=8),
}
TARGET = 0.9


def true_rates(design, threshold):
    recall, fpr = design.rates_at(threshold)
    return {"precision": design.precision(recall, fpr), "recall": recall, "specificity": 1 - fpr}


def outcomes(design, rate, n_samples, seed=0, validate=True):
    """Per sample: the true rate and recall of the plain and the assured cut (NaN if refused),
    and the plain cut's rate in-sample and as `validate` expects it.
    """
    rng, found = np.random.default_rng(seed), []
    limit = {f"min_{rate}": TARGET}
    for _ in range(n_samples):
        y, scores, options = design.sample(rng)
        ev = rk.evaluate(y, scores[0], **options)
        row = np.full(6, np.nan)
        try:
            plain = ev.at(**limit)
            if validate:
                checked = plain.validate(n_resamples=200, rng=rng)
                row[4:] = checked.in_sample[rate], checked.expected[rate]
            row[0:2] = [true_rates(design, plain.threshold)[n] for n in (rate, "recall")]
            assured = ev.at(**limit, confidence=0.95)
            row[2:4] = [true_rates(design, assured.threshold)[n] for n in (rate, "recall")]
        except rk.UnreachableError:
            pass
        found.append(row)
    return np.array(found)


def table(n_samples):
    rows = [
        [
            "Sample",
            "Target: 90%",
            "Plain cut meets it",
            "`confidence=0.95`: refuses",
            "misses",
            "Recall, plain to assured",
            "Optimism, in-sample",
            "after `validate()`",
        ]
    ]
    for name, design in CASES.items():
        for rate in ("precision", "recall", "specificity"):
            plain, plain_recall, assured, recall, seen, expected = outcomes(
                design, rate, n_samples
            ).T
            given = ~np.isnan(assured)
            cost = (
                f"{percent(plain_recall[given])} to {percent(recall[given])}" if given.any() else ""
            )
            rows.append(
                [
                    name,
                    rate,
                    percent(plain >= TARGET),
                    percent(~given),
                    percent(assured < TARGET),
                    cost,
                    *(f"{np.nanmean(figure - plain):+.2%}" for figure in (seen, expected)),
                ]
            )
    return rows
