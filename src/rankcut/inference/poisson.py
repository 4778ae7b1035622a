"""Poisson draws by table look-up, several times faster than a generator's own."""

from functools import cache

import numpy as np

from rankcut.support.results import Array

_QUANTILES = 4096
_RATES = np.array([*range(1, 17), 20, 24, 32, 48, 64, 128, 256, 1024, 4096])


@cache
def _table() -> Array:
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    rows = []
    for rate in _RATES:
        ratios = np.log(rate / np.arange(1, rate + 12 * np.sqrt(rate) + 12))
        mass = np.exp(np.append(0, ratios.cumsum()) - rate)
        rows.append(mass.cumsum().searchsorted(levels))
    return np.concatenate(rows).astype(np.float64)


class Redraw:
    """Redraws totals over rows, keeping the mean and variance of a Poisson bootstrap.

    A total over ``size`` equal rows becomes ``base + step * Poisson(rate)``. For a size in the
    table that is the bootstrap itself; otherwise the next lower rate is stretched to fit.
    """

    def __init__(self, totals: Array, squares: Array) -> None:
        squares = np.maximum(squares, np.finfo(float).tiny)  # a negligible weight may underflow
        sizes = totals**2 / squares * (1 + 1e-9)
        rungs = np.maximum(_RATES.searchsorted(sizes, "right") - 1, 0)
        self._offsets = rungs * _QUANTILES
        self._step = np.sqrt(squares / _RATES[rungs])
        base = totals - self._step * _RATES[rungs]
        self._base = np.where(base > 1e-9 * totals, base, 0.0)

    def __call__(self, rng: np.random.Generator, size: int) -> Array:
        shape = size, len(self._offsets)
        words = rng.integers(2**64, size=-(-shape[0] * shape[1] // 4), dtype=np.uint64)
        levels = words.view(np.uint16)[: shape[0] * shape[1]].reshape(shape) & (_QUANTILES - 1)
        draws: Array = _table().take(levels + self._offsets, mode="wrap")
        draws *= self._step
        draws += self._base
        return draws
