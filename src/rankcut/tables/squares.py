"""The rows in rank order, as squares that each hold one row or an equal share of them."""

import math
from numbers import Integral

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.errors import InputError
from rankcut.support.results import Array, Table
from rankcut.tables.curves import MAX_GRID

# Squares that hold several rows are part filled, which only reads well when they are large.
_POOLED_SQUARES = 300


def positives_in_top(ranking: Ranking, shares: Array) -> Array:
    """The weight of the positives in each top share, with a tie at its edge shared pro rata."""
    edges = ranking.thresholds_reaching(shares)
    positive, negative = (part.scores.searchsorted(edges, "right") for part in ranking.classes)
    before, through = ranking.counts_from(positive, negative), ranking.counts_at(edges)
    part = (shares * ranking.total - before.flagged) / (through.flagged - before.flagged)
    return before.tp + part.clip(0, 1) * (through.tp - before.tp)  # type: ignore[no-any-return]


def squares_table(ranking: Ranking, max_squares: int) -> Table:
    """A row per square from the top, with the share of it that is positive."""
    if not isinstance(max_squares, Integral) or not 1 <= max_squares <= MAX_GRID:
        raise InputError(
            f"max_squares must be a whole number from 1 to {MAX_GRID:,}, not {max_squares!r}."
        )
    one_each = ranking.n_rows <= max_squares and not ranking.is_weighted
    per_square = 1 if one_each else math.ceil(ranking.n_rows / min(max_squares, _POOLED_SQUARES))
    size = ranking.n_rows // per_square
    rank, each = np.arange(1, size + 1), ranking.total / size
    in_top = positives_in_top(ranking, rank / size)
    # Rounding down spreads a tie's positives evenly over whole squares, and never ahead of time.
    found = np.diff(np.floor(in_top + 1e-9) if one_each else in_top, prepend=0)
    return {
        "rank": rank,
        "rows": np.full(size, each),
        "rate": (found / each).round(9).clip(0, 1),
        "perfect": (ranking.positive.total / each - rank + 1).round(9).clip(0, 1),
        "random": _at_random(ranking, size) if one_each else np.full(size, ranking.prevalence),
    }


def _at_random(ranking: Ranking, size: int) -> Array:
    return (np.random.default_rng(0).permutation(size) < ranking.positive.n_rows).astype(float)
