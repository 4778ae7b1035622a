"""A grid that adapts to the scores: equal steps in the logarithm of the odds, or of the size."""

import math
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.inputs.engines.source import Frame, Source
from rankcut.support.results import Array

BIN = "bin"
FINEST = 2.0**50  # the most steps per doubling for which a bin's number fits 64 bits
_EFFECTIVE_BINS = 20_000
_QUANTILES = 64
_TINY, _HUGE = 1e-300, 1e300
_UNDER_ONE = 1e-17  # less than the gap between 1 and the double below it


class Grid(NamedTuple):
    """``steps`` bins to each doubling of the odds, or with a ``unit``, of a score's size.

    Both are powers of two, so any two grids of one kind nest. Nothing relies on an engine's
    logarithm being exact: each bin comes back with the lowest and highest score in it.
    """

    steps: float
    unit: float | None

    def numbered(self, source: Source, frame: Frame, role: str) -> Frame:
        """Add a column `BIN` with a number for each score's bin, in no particular order."""
        score = nw.col(role).cast(nw.Float64)
        number = (nw.col("ratio") * (self.steps / math.log(2))).floor().cast(nw.Int64)
        if self.unit is None:
            ratio = (score + _TINY) / (1.0 - score + _UNDER_ONE)
        else:
            ratio = (score.abs() / self.unit).clip(_TINY, _HUGE)
            # No bin spans 1, so that what is kept of the scores never passes for probabilities.
            number = number * 3 + (score < 0).cast(nw.Int64) + (score > 1).cast(nw.Int64) * 2
        # The logarithm of narwhals would test each row twice for a ratio that cannot occur.
        frame = source.natively(source.backend.logged, frame.with_columns(ratio=ratio), "ratio")
        return frame.with_columns(number.alias(BIN))


def fit_grid(
    sample: Array, one_in: int, is_probability: bool, sizes: list[int], most_groups: int
) -> Grid:
    """The grid for distinct scores of which ``sample`` holds one in ``one_in``.

    It is as fine as the densest scores need, while classes and segments of these ``sizes``
    are expected to fill no more than ``most_groups`` bins between them.
    """
    sample = sample.astype(np.float64)
    unit = None
    if is_probability:
        positions = np.log2((sample + _TINY) / (1 - sample + _UNDER_ONE))
    else:
        positions = np.log2(np.abs(sample).clip(_TINY, _HUGE))
        centre = round(float(np.median(positions))) if len(sample) else 0
        unit, positions = 2.0**centre, positions - centre
    positions = np.unique(positions)
    steps = _steps_for_density(positions)
    sides = 2 if len(sample) and sample.min() < 0 < sample.max() else 1
    gaps = np.diff(positions)
    while steps > 1:
        occupied = sides * np.minimum(gaps * steps, one_in).sum()
        if np.minimum(sizes, occupied).sum() <= most_groups:
            break
        steps /= 2
    return Grid(steps, unit)


def _steps_for_density(positions: Array) -> float:
    """Enough steps that two rows share a bin about once in `_EFFECTIVE_BINS` times."""
    if len(positions) <= _QUANTILES:
        return 1024.0
    widths = np.diff(np.quantile(positions, np.linspace(0, 1, _QUANTILES + 1)))
    wanted = _EFFECTIVE_BINS * np.sum(1 / widths.clip(1 / FINEST)) / _QUANTILES**2
    return min(2.0 ** math.ceil(math.log2(wanted)), FINEST)
