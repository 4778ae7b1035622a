"""Populations with known answers, and the ways of sampling them."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

RATING_EDGES = np.array([-0.5, 0.3, 1.0, 1.7])


@dataclass(frozen=True)
class Design:
    """Scores are normal with unit spread, and the positives' mean is set by ``auc``.

    With ``weighted``, rows are kept with chances that depend on their class and score, and
    weighted back. With ``cluster_size``, a cluster shares its class and half its variance.
    """

    rows: int
    prevalence: float = 0.5
    auc: float = 0.8
    ratings: bool = False
    weighted: bool = False
    cluster_size: int = 1

    @property
    def separation(self):
        return np.sqrt(2) * norm.ppf(self.auc)

    @property
    def threshold(self):
        """A fixed threshold between the classes."""
        return 3 if self.ratings else self.separation / 2 + 0.25

    def sample(self, rng, aucs=None):
        """Labels, the scores of two models whose errors correlate at 0.6, and the options."""
        size, units = self.cluster_size, self.rows // self.cluster_size
        y = np.repeat(rng.random(units) < self.prevalence, size)
        noise = rng.normal(size=(3, self.rows))
        if size > 1:
            noise = (noise + np.repeat(rng.normal(size=(3, units)), size, axis=1)) / np.sqrt(2)
        separations = np.sqrt(2) * norm.ppf(aucs or (self.auc, self.auc))
        scores = np.sqrt(0.6) * noise[0] + np.sqrt(0.4) * noise[1:] + np.outer(separations, y)
        options = {"cluster": np.arange(self.rows) // size} if size > 1 else {}
        if self.weighted:
            chance = np.where(y, 0.6, 0.15) * np.where(scores[0] > 0.5, 1, 0.4)
            chance *= rng.choice([0.4, 1, 1.6], self.rows)
            kept = rng.random(self.rows) < chance
            y, scores, options = y[kept], scores[:, kept], {"sample_weight": 1 / chance[kept]}
        return y, RATING_EDGES.searchsorted(scores) if self.ratings else scores, options

    def rates_at(self, thresholds, auc=None):
        """The population's recall and false positive rate."""
        if self.ratings:
            edges = np.concatenate([[-np.inf], RATING_EDGES, [np.inf]])
            thresholds = edges[np.clip(thresholds, 0, 5).astype(int)]
        separation = np.sqrt(2) * norm.ppf(auc or self.auc)
        return norm.sf(thresholds - separation), norm.sf(thresholds)

    def curve(self, auc=None):
        """The population's recall and false positive rate at every threshold, falling."""
        every = np.arange(5, -1, -1) if self.ratings else np.linspace(12, -9, 200_001)
        return self.rates_at(every, auc)

    def precision(self, recall, fpr):
        found = self.prevalence * recall
        return found / (found + (1 - self.prevalence) * fpr)


DESIGNS = {
    "200 balanced rows": Design(200),
    "5,000 rows, 1% positives": Design(5000, prevalence=0.01),
    "Five-level ratings": Design(300, prevalence=0.4, ratings=True),
    "AUC 0.97": Design(300, prevalence=0.4, auc=0.97),
    "Uneven weights": Design(3000, prevalence=0.15, weighted=True),
    "100 clusters of 8": Design(800, prevalence=0.4, cluster_size=8),
}


def percent(hits):
    return f"{np.mean(hits):.1%}"
