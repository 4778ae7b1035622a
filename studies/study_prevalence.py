"""How often one negative in twenty, with ``prevalence``, recovers the full data's figures."""

import numpy as np

import rankcut as rk
from studies.designs import percent

PAYOFF = rk.Payoff(tp=40, fp=-2)
ASKED = {
    "Average precision": ("average_precision", None),
    "Precision": ("precision", 0.05),
    "Share flagged": ("share", 0.05),
    "Lift in the top 5%": ("lift", rk.Cut(top=0.05)),
    "Profit": ("profit", 0.05),
    "Brier score": ("brier", None),
    "Calibration slope": ("calibration_slope", None),
}


def outcomes(n_samples, seed=0):
    """40,000 rows with 1% positives. The full data share the positives, so cover is above 95%."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(n_samples):
        y = rng.random(40_000) < 0.01
        risk = 1 / (1 + 99 * np.exp(-1.5 * (rng.normal(size=len(y)) + 1.5 * (y - 0.5))))
        kept = y | (rng.random(len(y)) < 1 / 20)
        full = rk.evaluate(y, risk, payoff=PAYOFF)
        small = rk.evaluate(y[kept], risk[kept], payoff=PAYOFF, prevalence=y.mean())
        row = []
        for name, at in ASKED.values():
            estimate = small.interval(name, at=at, n_resamples=500, rng=rng)
            row.append(estimate.low <= full.metric(name, at=at) <= estimate.high)
        benefit = small.net_benefit([0.05], rng=rng).iloc[0]
        truth = full.net_benefit([0.05], n_resamples=20)["net_benefit"].item()
        found.append([*row, benefit["low"] <= truth <= benefit["high"]])
    return np.array(found)


def table(n_samples):
    return [[*ASKED, "Net benefit"], list(map(percent, outcomes(n_samples).T))]
