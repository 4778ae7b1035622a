"""The result of an engine's GROUP BY, and the rankings that it makes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.grid import GridBins
from rankcut.core.ranking import Ranking
from rankcut.core.scores import ClassScores, merged
from rankcut.core.sorting import grouped
from rankcut.inputs import refusals
from rankcut.support.results import Array

OVERALL = -1


class Groups(NamedTuple):
    """Rows of one class and segment whose scores run from ``lowest`` to ``highest``."""

    is_positive: Array
    segment: Array
    lowest: Array
    highest: Array
    sums: dict[str, Array]

    @property
    def size(self) -> int:
        return len(self.lowest)

    def take(self, positions: Array) -> "Groups":
        is_positive, segment, lowest, highest = (values[positions] for values in self[:4])
        sums = {name: values[positions] for name, values in self.sums.items()}
        return Groups(is_positive, segment, lowest, highest, sums)

    def rankings(self, has_segments: bool) -> dict[int, Ranking]:
        """The ranking of all rows, under `OVERALL`, and of each segment, under its code."""
        is_exact = np.array_equal(self.lowest, self.highest)
        bins = None if is_exact else GridBins.covering(self.lowest, self.highest)
        found = {OVERALL: self._ranking(bins)}
        if has_segments:
            found |= {code: self.take(own)._ranking(bins) for code, own in by_segment(self.segment)}
        return found

    def _ranking(self, bins: GridBins | None) -> Ranking:
        positive, negative = (
            ClassScores(self.lowest[members], {n: v[members] for n, v in self.sums.items()})
            for members in (self.is_positive, ~self.is_positive)
        )
        if bins is None:
            return Ranking(merged([positive]), merged([negative]))
        return Ranking(bins.round_down(positive), bins.round_down(negative), grid=bins)


def segment_codes(keys: Array, codes: Mapping[Any, int]) -> Array:
    try:
        return np.fromiter(map(codes.__getitem__, keys), np.uint16, len(keys))
    except KeyError:
        raise refusals.table_changed() from None


def by_segment(codes: Array) -> Iterator[tuple[int, Array]]:
    """Each code that occurs, and where."""
    order, bounds = grouped(codes, int(codes.max()) + 1)
    return ((code, own) for code, own in enumerate(np.split(order, bounds[1:-1])) if len(own))


def joined(parts: Sequence[Groups]) -> Groups:
    is_positive, segment, lowest, highest = (
        np.concatenate(values) for values in zip(*(part[:4] for part in parts), strict=True)
    )
    sums = {name: np.concatenate([part.sums[name] for part in parts]) for name in parts[0].sums}
    return Groups(is_positive, segment, lowest, highest, sums)
