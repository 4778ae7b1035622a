"""The rows that importance is measured on, and the shuffles that are made of them."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from rankcut.core.build import build_ranking
from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, WEIGHT
from rankcut.errors import InputError
from rankcut.inputs.rows import Rows
from rankcut.model.truth import check_repeated, uncounted
from rankcut.support.results import Array

_MOST_BLOCKS = 512


def single_rows(
    rows: Rows, max_samples: Any, rng: np.random.Generator, *, keep_totals: bool
) -> Rows:
    """Spell ``counts`` out as rows, and draw ``max_samples`` of them.

    With ``keep_totals`` the rows drawn stand for all, so that counts and money keep their scale.
    """
    counts = rows.sums.get(COUNT)
    total = len(rows.is_positive) if counts is None else int(counts.sum())
    size = _sample_size(max_samples, total)
    if counts is None and size == total:
        return rows
    check_repeated(size, len(rows.is_positive), "Pass max_samples.")
    drawn = np.arange(total) if size == total else np.sort(rng.choice(total, size, replace=False))
    rows = rows.take(drawn if counts is None else counts.cumsum().searchsorted(drawn, "right"))
    sums = uncounted(rows).sums
    if keep_totals and size < total:
        sums = {n: v * (total / size) for n, v in {WEIGHT: np.ones(size), **sums}.items()}
    return rows._replace(sums=sums)


def _sample_size(max_samples: Any, total: int) -> int:
    if max_samples is None:
        return total
    if isinstance(max_samples, Integral) and int(max_samples) >= 2:
        return min(int(max_samples), total)
    is_share = isinstance(max_samples, Real) and not isinstance(max_samples, Integral)
    if is_share and 0 < max_samples <= 1:
        return min(max(int(max_samples * total), 2), total)
    raise InputError(
        f"max_samples must be a number of rows from 2 up or a share such as 0.1, "
        f"not {max_samples!r}."
    )


class Sample:
    """Single rows, with a prevalence already worked into their weights."""

    def __init__(self, rows: Rows, prevalence: float | None, rng: np.random.Generator) -> None:
        self.is_positive, self.sums, self.clusters = rows.is_positive, rows.sums, rows.clusters
        self.size = len(rows.is_positive)
        self._positions = np.arange(self.size)
        self._fixed_prevalence = prevalence is not None
        self.seed = int(rng.integers(2**63))
        if prevalence is not None:
            factor = self.ranking(np.zeros(self.size)).factor_for(prevalence)
            scale = np.where(self.is_positive, 1, factor)
            self.sums = {n: v * scale for n, v in {WEIGHT: 1, **self.sums}.items()}
        self.weight = self.sums.get(WEIGHT)
        self._is_even = self.weight is None or self.weight.min() == self.weight.max()

    def ranking(self, scores: Array) -> Ranking:
        found = build_ranking(self.is_positive, scores, self.sums, self._positions, self.clusters)
        return self._as_drawn(found)

    def _as_drawn(self, found: Ranking) -> Ranking:
        if not self._fixed_prevalence:
            return found
        return Ranking(*found.classes, replace(found.design, fixed_prevalence=True))

    @cached_property
    def _blocks(self) -> Array:
        """Rows, or whole clusters, put at random in few enough blocks to resample quickly."""
        units = self._positions if self.clusters is None else self.clusters
        assigned: Array = (
            np.random.default_rng(self.seed).permutation(units.max() + 1) % _MOST_BLOCKS
        )
        return assigned[units]

    def shared_ranking(self, scores: Array, owners: Array) -> Ranking:
        """Several scores for each row, down the first axis, each resampled with its owner."""
        copies, sums = len(scores), {WEIGHT: np.ones(self.size), **self.sums}
        found = build_ranking(
            np.tile(self.is_positive, copies),
            scores.ravel(),
            {name: np.tile(values / copies, copies) for name, values in sums.items()},
            self._blocks.take(owners.ravel()),
        )
        return self._as_drawn(found)

    def donors(self, repeat: int) -> Array:
        """For each row, the row whose values it gets. Every column uses the same shuffles.

        With unequal weights a row gives in proportion to its weight, so that the values handed
        out are those of the population and not of the sample.
        """
        rng = np.random.default_rng([self.seed, repeat])
        order = rng.permutation(self.size)
        if self.weight is None or self._is_even:
            return order
        running = self.weight.take(order).cumsum()
        marks = (self._positions + rng.random()) * (running[-1] / self.size)
        return rng.permutation(order.take(running.searchsorted(marks), mode="clip"))
