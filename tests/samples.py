"""Seeded data for the tests."""

import numpy as np


def scored(n=400, prevalence=0.4, decimals=None, seed=0, separation=1.2):
    """Labels with both classes present, and calibrated probabilities."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < prevalence
    y[:4] = [True, False, True, False]
    signal = separation * (rng.normal(size=n) + separation * (y - 0.5))
    scores = 1 / (1 + np.exp(-signal) * (1 - prevalence) / prevalence)
    return y.astype(int), scores if decimals is None else scores.round(decimals).clip(0.01, 0.99)


def rival(scores, seed=1, noise=1.0):
    """A worse model of the same rows."""
    logits = np.log(scores / (1 - scores)) + np.random.default_rng(seed).normal(
        0, noise, len(scores)
    )
    return 1 / (1 + np.exp(-logits))


def awkward(seed):
    """A small sample of random size, balance, ties and weights."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(8, 120))
    y, scores = scored(n, rng.uniform(0.1, 0.9), [None, 2, 1][seed % 3], seed, rng.uniform(0.2, 2))
    return y, scores, [None, rng.integers(1, 5, n), rng.uniform(0.1, 5, n)][seed // 3 % 3]
