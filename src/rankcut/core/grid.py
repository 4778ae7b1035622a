"""The fine bins that an engine groups scores into, where they are too many to keep."""

from typing import NamedTuple

import numpy as np

from rankcut.core.scores import ClassScores, merged
from rankcut.core.sorting import sort_with_order
from rankcut.support.results import Array


class GridBins(NamedTuple):
    """Ascending ranges of scores that do not overlap. The lowest score stands for its bin."""

    lowest: Array
    highest: Array

    @classmethod
    def covering(cls, lowest: Array, highest: Array) -> "GridBins":
        """The finest bins that split none of these ranges."""
        lowest, order = sort_with_order(lowest)
        highest_so_far = np.maximum.accumulate(highest.take(order))
        ends = np.append(np.flatnonzero(lowest[1:] > highest_so_far[:-1]), len(lowest) - 1)
        return cls(lowest.take(np.append(0, ends[:-1] + 1)), highest_so_far.take(ends))

    def holding(self, scores: Array) -> Array:
        return self.lowest.searchsorted(scores, "right") - 1

    def highest_with(self, scores: Array) -> Array:
        """The highest score that each of these may stand for."""
        return self.highest.take(self.holding(scores))

    def round_down(self, part: ClassScores) -> ClassScores:
        """One entry per bin, from entries in any order."""
        return merged([ClassScores(self.lowest.take(self.holding(part.scores)), part.sums)])
