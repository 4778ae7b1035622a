"""Poisson draws by table look-up, many times faster than a generator's own.

The table holds each rate's quantiles in a shuffled ring. A bin reads its next `_RUN` draws from a
random place in that ring, so that within any one resample the bins are independent.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rankcut.support.results import Array

_QUANTILES = 4096
_RUN = 100
_RATES = np.array([*range(1, 17), 20, 24, 32, 48, 64, 128, 256, 1024, 4096])


@cache
def _runs(dtype: type) -> Array:
    """By rate and by place in its ring."""
    ring = np.resize(np.random.default_rng(0).permutation(_QUANTILES), _QUANTILES + _RUN - 1)
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    rows = []
    for rate in _RATES:
        ratios = np.log(rate / np.arange(1, rate + 12 * np.sqrt(rate) + 12))
        mass = np.exp(np.append(0, ratios.cumsum()) - rate)
        rows.append(mass.cumsum().searchsorted(levels).take(ring))
    return sliding_window_view(np.array(rows, dtype), _RUN, axis=1)


class Redraw:
    """Redraws totals over rows, keeping the mean and variance of a Poisson bootstrap.

    A total over ``size`` equal rows becomes ``base + step * Poisson(rate)``. For a size in the
    table that is the bootstrap itself; otherwise the next lower rate is stretched to fit.
    """

    def __init__(self, totals: Array, squares: Array, dtype: type = float) -> None:
        squares = np.maximum(squares, np.finfo(float).tiny)  # a negligible weight may underflow
        sizes = totals**2 / squares * (1 + 1e-9)
        rungs = np.maximum(_RATES.searchsorted(sizes, "right") - 1, 0)
        is_met = totals > 0
        step = np.sqrt(squares / _RATES[rungs]) * is_met
        base = totals - step * _RATES[rungs]
        base = np.where(base > 1e-9 * totals, base, 0.0)
        # A batch pads its segments with empty bins, which must not change what the others draw.
        self._turns = (is_met.cumsum(axis=-1).T - 1).clip(0)
        self._runs, self._rungs = _runs(dtype), rungs.T[..., None]
        self._step: Array = step.T[..., None].astype(dtype, order="C")
        self._base: Array = base.T[..., None].astype(dtype, order="C")
        self._is_stretched = bool(base.any() or (step != 1).any())

    def __call__(self, rng: np.random.Generator, size: int) -> Array:
        """Resamples come first. In memory they come last, so that sums over bins vectorise."""
        n_runs = -(-size // _RUN)
        places = rng.integers(_QUANTILES, size=(self._turns.max(initial=0) + 1, n_runs))
        draws: Array = self._runs[self._rungs, places.take(self._turns, axis=0), :size]
        draws = draws.reshape(*self._turns.shape, n_runs * min(size, _RUN))
        if self._is_stretched:
            draws *= self._step
            draws += self._base
        return draws[..., :size].T
