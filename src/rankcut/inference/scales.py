"""From a value and its standard error, or from resamples, to the ends of an interval."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from rankcut.support.results import Array

Ends = tuple[Any, Any]


def critical_value(tail: float, df: float = math.inf) -> float:
    """The normal or Student quantile that leaves ``tail`` above it."""
    if math.isinf(df):
        return -NormalDist().inv_cdf(tail)
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))


def two_sided_p(statistic: float, df: float = math.inf) -> float:
    if math.isinf(df):
        return math.erfc(abs(statistic) / math.sqrt(2))
    from scipy.special import stdtr

    return 2 * float(stdtr(df, -abs(statistic)))


def wilson(share: Any, size: Any, critical: float) -> Ends:
    """Wilson's score interval for a share of ``size`` independent rows."""
    with np.errstate(all="ignore"):
        pull = np.divide(critical**2, size)
        centre = (share + pull / 2) / (1 + pull)
        half_width = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - half_width, 0, share), np.clip(centre + half_width, share, 1)


def wilson_from_se(share: Any, se: Any, size: Any, critical: float) -> Ends:
    """Wilson's interval at the sample size that ``se`` implies, or ``size`` if it implies none."""
    share = np.clip(share, 0, 1)
    spread = share * (1 - share)
    with np.errstate(all="ignore"):
        implied = np.where((spread > 1e-12) & (se > 1e-12), spread / np.square(se), size)
    return wilson(share, implied, critical)


def within_bounds(value: float, half_width: float, bounds: tuple[float, float]) -> Ends:
    """``value`` plus and minus ``half_width``, on the logit or log scale to stay in bounds."""
    lowest, highest = bounds
    if math.isinf(lowest):
        return value - half_width, value + half_width
    if not lowest < value < highest:
        return value, value
    if math.isinf(highest):
        factor = math.exp(min(half_width / value, 700))
        return value / factor, value * factor
    width = highest - lowest
    share = (value - lowest) / width
    factor = math.exp(min(half_width / width / (share * (1 - share)), 700))
    low, high = share / (share + (1 - share) * factor), share / (share + (1 - share) / factor)
    return lowest + width * low, lowest + width * high


def lowered_on_arcsine(value: float, half_width: float) -> float:
    """``value`` minus ``half_width``, stretched where a value near 1 understates its own noise."""
    if value >= 1 - 1e-12:
        return value
    return math.sin(max(math.asin(value) - half_width / math.sqrt(1 - value**2), 0))


def allowing_for_unseen(
    value: float, size: float, critical: float, bounds: tuple[float, float]
) -> Ends:
    """The interval when ``size`` rows all agree: a few of the next could go either way."""
    unseen = critical**2 / (size + critical**2)
    low, high = (value + unseen * (b - value) if math.isfinite(b) else value for b in bounds)
    return low, high


def quantiles(draws: Array, levels: list[float]) -> Array:
    """Order statistics down the first axis, skipping NaN. Infinite draws count."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(draws), axis=0) - 1, 0)
    # Counted from the nearer end, so that a statistic and its complement get mirrored ends.
    tails = np.minimum(levels, np.subtract(1, levels)).round(12)
    ranks = np.rint(np.multiply.outer(tails, last)).astype(int)
    upper = np.greater(levels, 0.5)
    ranks[upper] = last - ranks[upper]
    return np.take_along_axis(ordered, ranks, axis=0)


def spread(draws: Array) -> Any:
    """The standard deviation down the first axis, over the finite draws."""
    finite = np.isfinite(draws)
    n = finite.sum(axis=0)
    with np.errstate(all="ignore"):
        mean = draws.sum(axis=0, where=finite) / n
        return np.sqrt(np.square(draws - mean).sum(axis=0, where=finite) / np.maximum(n - 1, 0))
