"""The population stability index: how far the scores have drifted from a reference."""

from collections.abc import Iterable

import numpy as np

from rankcut.analysis.curves import shares_grid
from rankcut.core.ranking import Ranking
from rankcut.metrics.calibration import quantile_edges
from rankcut.results import Array


def _shares(ranking: Ranking, inner_edges: Array) -> Array:
    """The share in each bin. An empty bin gets half a row, or the index would be infinite."""
    above = np.concatenate([[1], ranking.counts_at(inner_edges).flagged / ranking.total, [0]])
    shares = -np.diff(above)
    return np.where(shares > 1e-12, shares, 0.5 / ranking.n_rows)


def stability_indexes(reference: Ranking, others: Iterable[Ranking], n_bins: int) -> list[float]:
    """Over the reference's quantile bins, which never split a tie."""
    inner_edges = quantile_edges(reference, len(shares_grid(n_bins, "bins")))[1:]
    expected = _shares(reference, inner_edges)
    found = (_shares(other, inner_edges) for other in others)
    return [float(((shares - expected) * np.log(shares / expected)).sum()) for shares in found]
