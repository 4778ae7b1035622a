"""Each class's scores, counted in bins that both share."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import ClassScores
from rankcut.errors import InputError
from rankcut.support.results import Array, Table
from rankcut.tables.curves import MAX_GRID

_TAIL = 0.005
_LARGEST = 1e300
_MOST_RATINGS = 40


class HistogramBins(NamedTuple):
    """Rising edges in the user's units.

    ``is_clipped`` says that the end bins also hold scores beyond them.
    ``are_ratings`` says that each bin holds one whole number, which is its closed edge.
    """

    edges: Array
    is_log: bool = False
    is_clipped: bool = False
    are_ratings: bool = False


def _finite_quantiles(part: ClassScores, shares: Sequence[float]) -> Array:
    scores = part.scores
    if len(scores) and not np.isfinite(scores[[0, -1]]).all():
        scores = scores[np.isfinite(scores)]
    ranks = np.rint(np.multiply(shares, len(scores) - 1)).astype(int)
    found: Array = scores[ranks] if len(scores) else scores
    return found.astype(float).clip(-_LARGEST, _LARGEST)


def round_steps(low: float, high: float, about: int) -> Array:
    """Round numbers that span ``low`` to ``high`` in about that many equal steps."""
    rough = (high - low) / about
    power = math.floor(math.log10(rough))
    digit = min((1, 2, 4, 5, 10), key=lambda d: abs(math.log(d * 10.0**power / rough)))
    step = digit * 10.0**power
    multiples = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return np.array([float(f"{multiple * digit}e{power}") for multiple in multiples])


def _are_ratings(parts: Sequence[ClassScores], low: float, high: float) -> bool:
    """Whether every score is one of a few whole numbers."""
    if high - low > _MOST_RATINGS or low % 1 or max(-low, high) > 1e6:
        return False
    levels = np.arange(low, high + 1)
    on_levels = (
        p.scores.searchsorted(own, "right") - p.scores.searchsorted(own)
        for p in parts
        for own in [levels.astype(p.scores.dtype)]
    )
    return bool(sum(found.sum() for found in on_levels) == sum(map(len, parts)))


def automatic_bins(rankings: Sequence[Ranking], about: int | None = None) -> HistogramBins:
    """Round bins that ignore far outliers, on a log scale if the scores crowd towards zero."""
    scale = rankings[0].scale
    parts = [part for ranking in rankings for part in ranking.classes]
    if scale.is_lower:
        parts = [ClassScores(scale.mirrored(part.scores[::-1]), part.sums) for part in parts]
    found = [_finite_quantiles(part, [0, _TAIL, 0.8, 1 - _TAIL, 1]) for part in parts]
    quantiles = np.array([some for some in found if len(some)] or [np.zeros(5)])
    (low, inner_low, bulk, _, _), (*_, inner_high, high) = quantiles.min(0), quantiles.max(0)
    infinite = not all(np.isfinite(ranking.score_range).all() for ranking in rankings)
    if scale.grades:
        low, high = 0.0, len(scale.grades) - 1.0
    if scale.grades or _are_ratings(parts, low, high):
        return HistogramBins(np.arange(low, high + 2) - scale.is_lower, are_ratings=True)
    scarce = min(part.n_rows for part in parts if len(part))
    about = about or int(np.clip(math.sqrt(scarce), 10, 40))
    if inner_low > 1e-30 and high > 100 * inner_low and bulk < 0.06 * high:
        powers = round_steps(math.log10(inner_low), math.log10(high), about)
        return HistogramBins(10**powers, True, infinite or low < 10 ** powers[0])
    outliers = high - low > 3 * (inner_high - inner_low) > 0
    if outliers:
        low, high = inner_low, inner_high
    if high - low <= max(1e-12 * abs(high), 1 / _LARGEST):
        margin = abs(high) / 10 if abs(high) > 1 / _LARGEST else 1
        low, high = low - margin, high + margin
    return HistogramBins(round_steps(low, high, about), False, infinite or outliers)


def bins_for(rankings: Sequence[Ranking], bins: Any) -> HistogramBins:
    """Bins from None, a rough number of them, or their edges."""
    if bins is None or (isinstance(bins, Integral) and 1 <= int(bins) <= MAX_GRID):
        return automatic_bins(rankings, None if bins is None else int(bins))
    try:
        edges = np.unique(np.asarray(bins, float))
    except TypeError, ValueError:
        edges = np.empty(0)
    if not 2 <= len(edges) <= MAX_GRID or not np.isfinite(edges).all():
        raise InputError(
            f"bins must be a whole number from 1 to {MAX_GRID:,}, or finite edges, not {bins!r}."
        )
    ranges = [sorted(map(one.scale.mirrored, one.score_range)) for one in rankings]
    return HistogramBins(
        edges, False, any(low < edges[0] or high > edges[-1] for low, high in ranges)
    )


def weights_between(ranking: Ranking, levels: Array) -> tuple[Array, Array]:
    """The positives' and the negatives' weight in the bins that rising ``levels`` part."""
    inner = ranking.counts_at(levels)
    positives, negatives = (
        np.abs(np.diff(above, prepend=total, append=0))
        for above, total in ((inner.tp, inner.positives), (inner.fp, inner.negatives))
    )
    return positives, negatives


def distribution_table(ranking: Ranking, edges: Array) -> Table:
    """The share of each class, and of all the rows, in each bin. The end bins are open.

    A bin holds the edge at which a threshold would flag it: the upper one for a lower direction.
    """
    scale, step = ranking.scale, -1 if ranking.scale.is_lower else 1
    levels = ranking.as_scores(scale.mirrored(edges[1:-1][::step]))
    positives, negatives = (totals[::step] for totals in weights_between(ranking, levels))
    is_by_grade = scale.grades and np.array_equal(
        edges, np.arange(len(scale.grades) + 1) - scale.is_lower
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "from_score": scale.grades if is_by_grade else edges[:-1],
            "to_score": scale.grades if is_by_grade else edges[1:],
            "share": (positives + negatives) / ranking.total,
            "positive_share": positives / ranking.positive.total,
            "negative_share": negatives / ranking.negative.total,
        }
