"""The population stability index: how far the scores have drifted from a reference."""

from collections.abc import Iterable

import numpy as np

from rankcut.core.bins import are_ties, quantile_bins, total_above
from rankcut.core.ranking import Ranking
from rankcut.support.results import Array
from rankcut.tables.curves import shares_grid


def _boundaries(reference: Ranking, n_bins: int) -> tuple[Array, Array]:
    """The scores at which a bin starts, and those just after which one does.

    A tie's bin is closed on both sides, so that a score which the reference never held is not
    taken for it. Rating scales often have a few more grades than there are bins.
    """
    few = min(2 * n_bins, max(reference.n_rows // 2, 1))
    edges, alone = quantile_bins(reference, n_bins, few)
    ties = alone[are_ties(reference, alone)]
    after_a_tie = edges[1:][np.isin(edges[:-1], ties)]
    return np.union1d(np.setdiff1d(edges[1:], np.setdiff1d(after_a_tie, alone)), ties), ties


def _shares(ranking: Ranking, starts: Array, ends: Array) -> Array:
    above = [total_above(ranking, s, inclusive=i) for s, i in ((starts, True), (ends, False))]
    totals: Array = np.sort(np.concatenate([[0, ranking.total], *above]))
    return np.diff(totals / float(ranking.total))


def stability_indexes(reference: Ranking, others: Iterable[Ranking], n_bins: int) -> list[float]:
    """Over the reference's bins. One that is empty on one side gets half a row there."""
    boundaries = _boundaries(reference, len(shares_grid(n_bins, "bins")))
    expected = _shares(reference, *boundaries)

    def index(other: Ranking) -> float:
        shares = np.stack([_shares(other, *boundaries), expected])
        filled = shares > 1e-12
        halves = [[0.5 / other.n_rows], [0.5 / reference.n_rows]]
        now, before = np.where(filled, shares, halves)[:, filled.any(axis=0)]
        return float(((now - before) * np.log(now / before)).sum())

    return [index(other) for other in others]
