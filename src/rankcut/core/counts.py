"""The confusion matrix at one threshold or many."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rankcut.support.results import Array


@dataclass(frozen=True)
class Counts:
    """Weighted counts. Thresholds run along the last axis, and resamples along any before it.

    With a payoff, ``money`` holds ``profit``, ``caught`` (what flagging gains on the flagged
    positives) and ``at_stake`` (the same over all positives).
    """

    tp: Array
    fp: Array
    positives: Array
    negatives: Array
    money: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def fn(self) -> Array:
        return self.positives - self.tp

    @cached_property
    def tn(self) -> Array:
        return self.negatives - self.fp

    @cached_property
    def flagged(self) -> Array:
        return self.tp + self.fp

    @property
    def total(self) -> Array:
        return self.positives + self.negatives

    def pick(self, index: Any) -> "Counts":
        """Keep one threshold, which may differ between resamples."""
        index = np.asarray(index)[..., None]

        def keep(values: Array) -> Array:
            return values if values.shape[-1] == 1 else np.take_along_axis(values, index, -1)

        money = {name: keep(values) for name, values in self.money.items()}
        return Counts(keep(self.tp), keep(self.fp), self.positives, self.negatives, money)
