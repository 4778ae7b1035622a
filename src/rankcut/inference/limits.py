"""An interval at every level at once, so that a p-value is the level at which it meets a value."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rankcut.inference import scales
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.registry import UNBOUNDED
from rankcut.support.results import Estimate

_ROUNDING = 1e-12
_FURTHEST = 37.0  # standard errors; past it a tail probability underflows
_SKEWED = 0.2  # Cochran's rule

# From the probability left out on each side, and the ends so far, to wider ends.
Widening = Callable[[float, float, float], scales.Ends]


@dataclass(frozen=True, eq=False)
class Limits:
    """``method`` gives two ends for the probability left out on each side.

    Each of ``widenings`` may then move them, and adds its mark to the name if it does. With a
    ``reason`` there is no interval; a standard error of 0 then says that the value is certain.
    """

    value: float
    name: str
    method: Callable[[float], scales.Ends] = lambda _: (math.nan, math.nan)
    se: float = math.nan
    bounds: tuple[float, float] = UNBOUNDED
    reason: str | None = None
    widenings: tuple[tuple[str, Widening], ...] = ()
    bias: float = 0.0  # how much too high the value is thought to be, which the ends allow for

    def widened(self, mark: str, widening: Widening) -> Self:
        return replace(self, widenings=(*self.widenings, (mark, widening)))

    def ends(self, tail: float) -> tuple[float, float]:
        return self._named_ends(tail)[1]

    def _named_ends(self, tail: float) -> tuple[str, tuple[float, float]]:
        name, ends = self.name, self._within_bounds(*self.method(tail))
        for mark, widening in self.widenings:
            low, high = self._within_bounds(*widening(tail, *ends))
            if low < ends[0] - _ROUNDING or high > ends[1] + _ROUNDING:
                name, ends = f"{name}+{mark}", (min(low, ends[0]), max(high, ends[1]))
        return name, ends

    def _within_bounds(self, low: float, high: float) -> tuple[float, float]:
        value, (lowest, highest) = self.value, self.bounds
        return min(max(float(low), lowest), value), max(min(float(high), highest), value)

    def estimate(self, confidence_level: float) -> Estimate:
        name, reason = self.name, self.reason
        low = high = self.value if self.se == 0 else math.nan
        if not reason:
            name, (low, high) = self._named_ends((1 - confidence_level) / 2)
            if math.isnan(low) or math.isnan(high):
                low, high, reason = math.nan, math.nan, "it is undefined in the resamples"
        se = math.nan if reason else float(self.se)
        return Estimate(self.value, low, high, se, name, confidence_level, reason=reason)

    def tested(self, options: IntervalOptions, *, higher_is_better: bool) -> Estimate:
        """With a two-sided p-value against zero, or a one-sided one for being within a margin."""
        found, margin = self.estimate(options.confidence_level), options.margin
        if found.reason:
            return replace(found, p_value=math.nan)
        if margin is None:
            return replace(found, p_value=2 * self.tail_at(0))
        worst = -margin if higher_is_better else margin
        tail, is_within = self.tail_at(worst), (self.value > worst) == higher_is_better
        return replace(found, p_value=tail if is_within else 1 - tail, margin=margin)

    def tail_at(self, null: float) -> float:
        """The probability left out on each side by the interval that just reaches ``null``."""
        gap = self.value - null

        def beyond(z: float) -> float:
            low, high = self.ends(scales.tail_beyond(z))
            # An end that has stopped at its bound holds a null on that bound.
            return (null - low if gap > 0 else high - null) or math.ulp(0)

        if abs(gap) < _ROUNDING or beyond(0) > 0:
            return 0.5
        near, far = 0.0, min(abs(gap) / self.se, 8) if 0 < self.se < math.inf else 2.0
        while not beyond(far) > 0:
            if far >= _FURTHEST:
                return 0.0
            near, far = far, min(1.5 * far + 0.1, _FURTHEST)
        return scales.tail_beyond(scales.root(beyond, near, far))

    def stretched(self, factor: float, name: str) -> "Limits":
        """As if the standard error were that many times as large."""

        def method(tail: float) -> scales.Ends:
            return self.ends(
                scales.tail_beyond(min(factor * scales.critical_value(tail), _FURTHEST))
            )

        return Limits(self.value, name, method, self.se * factor, self.bounds, self.reason)

    def allowing_for_unmet(self, down: float, up: float) -> Self:
        """Three rows that the sample has not met could move the value that far."""

        def widening(tail: float, low: float, high: float) -> scales.Ends:
            return scales.with_unmet(self.value, (low, high), (down, up), tail)

        return self.widened("unmet", widening)

    def allowing_for_skew(self, skewness: float, df: float) -> Self:
        """On the side of its long tail, an estimate gets Kott and Liu's one-sided bound."""

        def widening(tail: float, low: float, high: float) -> scales.Ends:
            critical = scales.critical_value(tail, df)
            shift = (critical**2 / 3 + 1 / 6) * abs(skewness)
            far = self.se * (shift + math.hypot(critical, shift))
            return (low, self.value + far) if skewness > 0 else (self.value - far, high)

        return self.widened("skew", widening) if abs(skewness) > _SKEWED else self


def for_each(make: Callable[..., Limits], *figures: Any) -> list[Limits]:
    """From figures that are numbers, or for a batch may have a number for each segment."""
    columns = [np.ravel(one).tolist() for one in figures]
    size = max(map(len, columns))
    return list(map(make, *(one * (size // len(one)) for one in columns), strict=True))


def symmetric(
    value: float, name: str, se: float, df: float, bounds: tuple[float, float] = UNBOUNDED
) -> Limits:
    def method(tail: float) -> scales.Ends:
        half_width = scales.critical_value(tail, df) * se
        return value - half_width, value + half_width

    return Limits(value, name, method, se, bounds)


def of_difference(bounds: tuple[float, float]) -> tuple[float, float]:
    """The bounds of a difference between two figures that have these."""
    return bounds[0] - bounds[1], bounds[1] - bounds[0]
