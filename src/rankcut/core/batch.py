"""The rankings of many segments as one, with the segments along the axis that resamples use."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking, is_kept_whole, quantile_ranks
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import COUNT, MONEY, ClassScores
from rankcut.support.results import Array
from rankcut.support.threads import spans


@dataclass(frozen=True, eq=False, kw_only=True)
class _ByPlace(ScoreScale):
    """Reads a batch's places as each segment's own ``levels`` of the scale ``own``."""

    own: ScoreScale
    levels: Array

    def holds_probabilities(self, lowest: Any, highest: Any) -> bool:
        return self.own.holds_probabilities(self.levels.min(), self.levels.max())

    @property
    def certain(self) -> tuple[float, float]:
        return -np.inf, np.inf

    # A class has an entry at every place, or else none at all.
    def probabilities(self, levels: Array) -> Array:
        return self.own.probabilities(self.levels[:, : len(levels)])

    def log_losses(self, levels: Array, *, is_positive: bool) -> Array:
        return self.own.log_losses(self.levels[:, : len(levels)], is_positive=is_positive)


class Padded(NamedTuple):
    """Where the distinct scores of some segments go in a matrix with a row for each segment.

    A split parts each segment's scores. The lower ones start at the first place and the upper ones
    end at the last, so all segments share both ends, and the split at the place 0. What is left
    between weighs nothing. ``slots`` count through the whole matrix.
    """

    slots: Array
    places: Array
    n_segments: int

    @classmethod
    def of(cls, owners: Array, is_upper: Array, room: Sequence[int]) -> "Padded":
        """For scores in order of segment and size, with at least that ``room`` on each side."""
        sizes = np.bincount(owners)
        upper = np.bincount(owners.compress(is_upper), minlength=len(sizes))
        left, right = (sizes - upper).max(initial=room[0]), upper.max(initial=room[1])
        unused = left + right - sizes
        slots = np.arange(len(owners)) + (unused.cumsum() - unused).take(owners)
        slots += is_upper * unused.take(owners)
        return cls(slots, np.arange(-left, right, dtype=float), len(sizes))

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_segments, len(self.places)

    def filled(self, part: ClassScores) -> ClassScores:
        """From one class's entries, whose scores count the distinct scores from 0."""
        slots, size = self.slots.take(part.scores), self.n_segments * len(self.places)
        width = len(self.places) if len(part) else 0
        sums = {
            name: np.bincount(slots, part.column(name), size).reshape(self.shape)[:, :width]
            for name in part.additive_names()
            if not name.startswith(MONEY)
        }
        return ClassScores(self.places[:width], sums)

    def scale(self, own: ScoreScale, scores: Array) -> _ByPlace:
        levels = np.full(self.shape, own.levels_of(np.array(0.5)))
        levels.ravel()[self.slots] = scores
        return _ByPlace(own=own, levels=levels)


class Batch(Ranking):
    """Segments of independent rows, `Padded` to one width. Each has rows of the same classes.

    Its scores are places. Its edges differ by segment, and so are slots.
    """

    scale: _ByPlace

    def __init__(self, classes: Iterable[ClassScores], scale: _ByPlace) -> None:
        positive, negative = classes
        super().__init__(positive, negative, scale=scale)
        self.bins = max(positive.scores, negative.scores, key=len)
        self._firsts = np.arange(len(scale.levels)) * len(self.bins)

    @property
    def is_bin(self) -> Array:
        return np.any([part.sums[COUNT] for part in self.classes if len(part)], axis=0)

    @staticmethod
    def _flat(part: ClassScores) -> ClassScores:
        sums = {name: values.ravel() for name, values in part.sums.items()}
        return ClassScores(np.arange(len(sums[COUNT])), sums)

    def quantile_scores(self, resolution: int) -> Array:
        is_edge = np.zeros((len(self._firsts), len(self.bins)), bool)
        for part in filter(len, self.classes):
            is_whole, before = is_kept_whole(part.sizes, resolution), part.sizes.cumsum()
            is_edge |= (part.sums[COUNT] > 0) & is_whole[:, None]
            if not is_whole.all():
                ranks = quantile_ranks(part.sizes, resolution) + (before - part.sizes)[:, None]
                is_edge.ravel()[self._flat(part).at_ranks(ranks.ravel())] = True
        return np.flatnonzero(is_edge)

    def edges_at(self, thresholds: Any) -> Array:
        met = [part.sums[COUNT] > 0 for part in self.classes if len(part)]
        masks = [self.is_bin, *(one & (self.bins >= thresholds) for one in met)]
        return np.unique(
            np.concatenate([(self._firsts + m.argmax(axis=1))[m.any(axis=1)] for m in masks])
        )

    def edges_across(self, edges: Array, level: Any) -> Array:
        return edges  # the layout has left room

    def pooled(self, edges: Array) -> "Batch":
        owners, columns = np.divmod(edges, len(self.bins))
        room = int(self.bins[0] < 0), int(self.bins[-1] >= 0)
        layout = Padded.of(owners, self.bins.take(columns) >= 0, room)
        parts = [
            self._flat(part).pooled(own, np.arange(len(own)))
            for part in self.classes
            for own in [edges if len(part) else edges[:0]]
        ]
        return Batch(
            map(layout.filled, parts), layout.scale(self.scale.own, self.scale.levels.take(edges))
        )

    def chunks(self, n_bins: int) -> Iterator["Batch"]:
        """A few segments at a time, with about that many bins among them."""
        for some in spans(len(self._firsts), n_bins // len(self.bins) + 1):
            classes = (
                ClassScores(part.scores, {name: v[some] for name, v in part.sums.items()})
                for part in self.classes
            )
            yield Batch(classes, replace(self.scale, levels=self.scale.levels[some]))

    def segments(self) -> Iterator[Ranking]:
        """Each by itself, with its scores in order but not their values."""

        def own(part: ClassScores, at: int) -> ClassScores:
            met = np.flatnonzero(part.sums[COUNT][at])
            sums = {name: values[at].take(met) for name, values in part.sums.items()}
            return ClassScores(part.scores.take(met), sums)

        for at in range(len(self._firsts)):
            yield Ranking(own(self.positive, at), own(self.negative, at))
