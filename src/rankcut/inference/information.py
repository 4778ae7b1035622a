"""How much independent information a sample holds, given its weights and clusters.

For a batch of segments each figure is an array.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import WEIGHT
from rankcut.inference import corrections
from rankcut.metrics.at_cut import total_of
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.registry import BOTH, Need
from rankcut.support.results import Array

_ENOUGH_ROWS = 30


def is_plain(ranking: Ranking) -> bool:
    """Whether the rows are independent and count alike, as textbook formulas assume."""
    if ranking.design.fixed_prevalence or not ranking.design.has_independent_rows:
        return False
    return has_equal_weights(ranking)


def has_equal_weights(ranking: Ranking) -> bool:
    return bool(ranking.are_weights_equal.all())


def effective_size_of(ranking: Ranking, threshold: Any, cells: tuple[str, ...]) -> Any:
    """Kish's effective number of rows, or of clusters, in some cells of the confusion matrix."""
    picks = []
    for cell in cells:
        side = int(cell in ("fp", "tn"))
        first = int(ranking.classes[side].first_flagged(threshold))
        picks.append((side, slice(first, None) if cell in ("tp", "fp") else slice(first)))
    weight = sum(ranking.classes[side].column(WEIGHT)[..., at].sum(axis=-1) for side, at in picks)
    return weight**2 / ranking.design.squared_weight(ranking.classes, picks)


@memoized
def effective_sizes(ranking: Ranking) -> tuple[Any, Any]:
    """Kish's effective number of rows, or of clusters, among the positives and the negatives."""
    positive, negative = (
        part.total**2 / ranking.design.squared_weight(ranking.classes, [(side, slice(None))])
        if len(part)
        else 0.0
        for side, part in enumerate(ranking.classes)
    )
    return positive, negative


@memoized
def unit_weights(ranking: Ranking) -> tuple[Any, Any]:
    """The weight that one independent positive, and one negative, stands for.

    A class with no rows takes the other's.
    """
    sized = zip(ranking.classes, effective_sizes(ranking), strict=True)
    found = [part.total / size for part, size in sized if len(part)] or [0.0]
    return found[0], found[-1]


def unit_counts(ranking: Ranking) -> tuple[int, int, int]:
    """How many rows, or clusters, hold a positive, a negative, and either."""
    return ranking.design.unit_counts(ranking.classes)


def denominator(ranking: Ranking, counts: Counts, cells: Sequence[tuple[str, ...]]) -> Array:
    """The size behind a proportion, in independent rows of the kind that it has fewer of."""
    hits, misses = (total_of(counts, some) for some in cells)
    hit, miss = (
        np.max([unit_weights(ranking)[c in ("fp", "tn")] for c in some], axis=0)[..., None]
        for some in cells
    )
    return (hits + misses) / np.where(hits > misses, miss, hit)  # type: ignore[no-any-return]


def too_little(ranking: Ranking, needs: tuple[Need, ...]) -> str | None:
    """Why no interval can be trusted, if so."""
    positive, negative, either = np.reshape(unit_counts(ranking), (3, -1)).min(axis=1)
    if not either:
        return NO_ROWS
    if either < 2:
        return f"there is only one {ranking.design.unit}"
    for name, found in (("positive", positive), ("negative", negative)):
        if f"{name}s" in needs and found < 2:
            if not found:
                return f"there are no {name}s"
            if ranking.design.has_independent_rows:
                return f"there is only one {name}"
            return f"only one cluster has a {name}"
        if "payoff" in needs and not found:  # so nothing says what one would earn or cost
            return f"there are no {name}s"
    return None


def scarcest_size(ranking: Ranking, needs: tuple[Need, ...]) -> Any:
    """The effective size of the scarcest class that a metric needs."""
    sizes = effective_sizes(ranking)
    needed = [s for name, s in zip(("positives", "negatives"), sizes, strict=True) if name in needs]
    return reduce(np.minimum, needed or [sum(sizes), unit_counts(ranking)[2]])


def degrees_of_freedom(ranking: Ranking, needs: tuple[Need, ...], *, paired: bool = False) -> Any:
    """Those of a variance that is itself estimated from few units; infinite if they are many.

    In a plain sample only a difference needs them. One figure has a scale that widens as they do.
    """
    size = scarcest_size(ranking, needs)
    if is_plain(ranking):
        return max(round(size) - 1, 1) if paired and round(size) < _ENOUGH_ROWS else math.inf
    counts = unit_counts(ranking)
    needed = [n for name, n in zip(BOTH, counts, strict=False) if name in needs]
    df = corrections.degrees_of_freedom(
        size, np.maximum(reduce(np.minimum, needed or counts[2:]), 1)
    )
    df = np.minimum(df, ranking.design.n_blocks - 1)
    return np.where(df > 1000, math.inf, df)[()]


def named_with_t(name: str, ranking: Ranking, df: float) -> str:
    if math.isinf(df):
        return name
    return f"{name}+t" if is_plain(ranking) else f"{name}+adjusted-t"


@memoized
def cluster_effects(ranking: Ranking) -> tuple[float, float]:
    """For each class, the design effect of the clusters on the mean rank of its rows."""
    positive, negative = (ranking.design.effect(ranking.classes, side) for side in (0, 1))
    return positive, negative
