"""Differences between members, with their p-values adjusted for their number."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rankcut.support.results import Estimate, Table, estimate_columns


class Contrast(NamedTuple):
    """``first`` minus ``second``, with its p-value after Holm's adjustment."""

    first: Hashable
    second: Hashable
    estimate: Estimate
    p_adjusted: float

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted < 1 - self.estimate.confidence_level


def contrast_table(contrasts: Sequence[Contrast]) -> Table:
    return {
        "first": [one.first for one in contrasts],
        "second": [one.second for one in contrasts],
        **estimate_columns(one.estimate for one in contrasts),
        "p_value": [one.estimate.p_value for one in contrasts],
        "p_adjusted": [one.p_adjusted for one in contrasts],
    }
