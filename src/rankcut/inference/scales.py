"""From a value and its standard error, or from resamples, to the ends of an interval."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from rankcut.support.results import Array

Ends = tuple[Any, Any]

_NORMAL = NormalDist()


def critical_value(tail: float, df: float = math.inf) -> float:
    """The normal or Student quantile that leaves ``tail`` above it."""
    if math.isinf(df):
        return -_NORMAL.inv_cdf(tail)
    from scipy.special import stdtrit

    return min(abs(float(stdtrit(df, tail))), 1e100)


def tail_beyond(z: float) -> float:
    return max(math.erfc(z / math.sqrt(2)) / 2, 1e-305)


def with_unmet(value: Any, ends: Ends, reach: Ends, tail: float) -> Ends:
    """The ends when three unmet rows could ``reach`` that far down and up, besides the noise.

    Three is ``-ln(2 * tail)`` at 95%, the mid-p bound on a count of zero. A move of ``x`` uses up
    ``(x / half_width) ** 2`` of the evidence if noise makes it, and ``x / reach`` if unmet rows do.
    Each end is the furthest that the two can go on all of it.
    """
    found = []
    for sign, end, by_three in zip((-1, 1), ends, reach, strict=True):
        half_width, far = sign * (end - value), by_three * math.log(2 * tail) / math.log(0.05)
        if np.ndim(is_far := 2 * far > abs(half_width)) or is_far:
            with np.errstate(all="ignore"):
                both = value + sign * (far + np.divide(half_width * half_width, 4 * far))
            end = np.where(is_far, both, end)
        found.append(end)
    return found[0], found[1]


def root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where a function crosses zero, by the Illinois method. SciPy's takes too long to import."""
    ends, values, last = [low, high], [rising(low), rising(high)], None
    for _ in range(100):
        step = values[0] / (values[0] - values[1])
        middle = ends[0] + (ends[1] - ends[0]) * (step if 0 < step < 1 else 0.5)
        found = rising(middle)
        side = int(found > 0)
        if side == last:
            values[1 - side] /= 2
        ends[side], values[side], last = middle, found, side
        if not found or ends[1] - ends[0] < 1e-11 * (high - low):
            break
    return middle


def wilson(share: Any, size: Any, critical: float) -> Ends:
    """Wilson's score interval for a share of ``size`` independent rows."""
    with np.errstate(all="ignore"):
        pull = np.divide(critical**2, size)
        centre = (share + pull / 2) / (1 + pull)
        half_width = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.maximum(centre - half_width, 0), np.minimum(centre + half_width, 1)


def has_few(share: Any, size: Any) -> Any:
    """Whether a count is one of those for which Brown, Cai and DasGupta replace Wilson's end."""
    count = share * size
    return (count > 1e-9) & (count < 2.5 + (size > 50 + 1e-9))


@lru_cache(maxsize=64)
def _poisson_floor(count: int, risk: float) -> float:
    """The mean at which a Poisson draw reaches ``count`` with this probability."""

    def excess(log_mean: float) -> float:
        mean = math.exp(log_mean)
        series = sum(mean**k / math.factorial(count + k) for k in range(25))
        return count * log_mean - mean + math.log(series / risk)

    return math.exp(root(excess, math.log(risk) / count - 1, 2)) if risk < 0.5 else count


def modified_wilson(share: Any, size: Any, critical: float) -> Ends:
    """Wilson's interval, with a one-sided Poisson bound under a count of one to three."""
    lows = []
    for own in (share, 1 - share):
        low = wilson(own, size, critical)[0]
        if np.any(few := has_few(own, size)):
            risk = 2 * tail_beyond(critical)
            floors = np.array([_poisson_floor(count, risk) / count for count in (1, 2, 3)])
            counts = np.rint(np.where(few, own * size, 1)).astype(int)
            low = np.where(few, np.minimum(low, own * floors.take(counts - 1, mode="clip")), low)
        lows.append(low)
    return np.minimum(lows[0], share), np.maximum(1 - lows[1], share)


def implied_size(share: Any, se: Any, otherwise: Any) -> Any:
    """How many independent rows would give a share this standard error (Kish's effective size)."""
    spread = share * (1 - share)
    with np.errstate(all="ignore"):
        return np.where((spread > 1e-12) & (se > 1e-12), spread / np.square(se), otherwise)


def wilson_from_se(share: Any, se: Any, size: Any, critical: float) -> Ends:
    """The modified interval at the size that ``se`` implies, or ``size`` if it implies none."""
    share = np.clip(share, 0, 1)
    return modified_wilson(share, implied_size(share, se, size), critical)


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


def percentiles(draws: Array) -> Callable[[float], Ends]:
    """The two percentiles of one figure's draws for any tail.

    Past the fifth draw from each end, they go on from the median in step with the normal quantile.
    """
    ordered = np.sort(draws[~np.isnan(draws)])
    last, draw = len(ordered) - 1, ordered.item

    def ends(tail: float) -> Ends:
        if last < 0:
            return math.nan, math.nan
        seen = max(tail, min(4 / (last or 1), 0.025))
        rank = round(round(seen, 12) * last)
        found, middle = (draw(rank), draw(last - rank)), (draw(last // 2) + draw(~(last // 2))) / 2
        if tail == 0.5 and math.isfinite(middle):
            return middle, middle
        if seen == tail or not math.isfinite(middle):
            return found
        further = critical_value(tail) / critical_value(seen)
        return middle + further * (found[0] - middle), middle + further * (found[1] - middle)

    return ends


def spread(draws: Array) -> Any:
    """The standard deviation down the first axis, over the finite draws."""
    finite = np.isfinite(draws)
    n = finite.sum(axis=0)
    with np.errstate(all="ignore"):
        mean = draws.sum(axis=0, where=finite) / n
        return np.sqrt(np.square(draws - mean).sum(axis=0, where=finite) / np.maximum(n - 1, 0))
