"""Bins of like weight, which neither split a tie nor hide its neighbours in it."""

import math
from typing import NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, WEIGHT
from rankcut.core.sorting import run_starts
from rankcut.support.results import Array

_TOP = 0.02


class ScoreBins(NamedTuple):
    """Ascending ``edges``, the first of which is the lowest score.

    Each of ``alone`` is an edge whose bin holds that one score.
    """

    edges: Array
    alone: Array


def quantile_bins(ranking: Ranking, n_bins: int, few: int | None = None) -> ScoreBins:
    """About ``n_bins`` bins. A large tie gets its own, and so do ``few`` (or ``n_bins``) scores."""
    if (distinct := _few_scores(ranking, few or n_bins)) is not None:
        return ScoreBins(distinct, distinct)
    shares = np.arange(1, n_bins + 1) / n_bins
    edges = np.unique(np.append(ranking.thresholds_reaching(shares), ranking.score_range[0]))
    # A score that fills a bin by itself always holds a quantile, so it is among the edges.
    alone = edges[total_at(ranking, edges) >= ranking.total / n_bins * (1 - 1e-12)]
    return ScoreBins(np.union1d(edges, next_above(ranking, alone)), alone)


def has_few_scores(ranking: Ranking, few: int) -> bool:
    return _few_scores(ranking, few) is not None


def _few_scores(ranking: Ranking, few: int) -> Array | None:
    found = []
    for scores in (part.scores for part in ranking.classes):
        # A glance at some spares a pass over scores that are not few.
        if len(run_starts(scores[:: len(scores) // (4 * few) + 1])) > few:
            return None
        found.append(scores.take(run_starts(scores)))
    distinct = np.union1d(*found)
    return distinct if len(distinct) <= few else None


def total_above(ranking: Ranking, scores: Array, *, inclusive: bool, name: str = WEIGHT) -> Array:
    """The weight, or another column's total, of the rows above each score."""
    positive, negative = (
        part.above(part.scores.searchsorted(scores, "left" if inclusive else "right"), name)
        for part in ranking.classes
    )
    return positive + negative


def total_at(ranking: Ranking, scores: Array, name: str = WEIGHT) -> Array:
    """The weight, or another column's total, of the rows at exactly each score."""
    through = total_above(ranking, scores, inclusive=True, name=name)
    return through - total_above(ranking, scores, inclusive=False, name=name)


def are_ties(ranking: Ranking, scores: Array) -> Array:
    """Which scores several rows share."""
    return total_at(ranking, scores, COUNT) > 1


def next_above(ranking: Ranking, scores: Array) -> Array:
    """For each score the next higher one in the ranking, or its highest if there is none."""
    following = np.full(len(scores), ranking.score_range[1])
    for own in (part.scores for part in ranking.classes if len(part)):
        after = own.take(own.searchsorted(scores, "right"), mode="clip")
        following = np.where(after > scores, np.minimum(following, after), following)
    return following


def near_the_top(ranking: Ranking, ratio: float) -> Array:
    """Scores at ranks from the top that grow by ``ratio``. Precision changes fastest there."""
    found = []
    for part in ranking.classes:
        steps = np.arange(math.log(part.n_rows * _TOP + 1, ratio))
        found.append(part.at_ranks(part.n_rows - np.rint(ratio**steps)))
    return np.unique(np.concatenate(found))
