"""Shuffled scores from any model, by asking it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from rankcut.model.features import Features
from rankcut.model.prediction import Predictor
from rankcut.model.workers import Map
from rankcut.support.results import Array
from rankcut.support.threads import spans

BATCH_BYTES = 16 * 2**20
_PROBE_ROWS = 64
# Batches are multiples of this: BLAS rounds a few left-over rows differently, which breaks ties.
ROUND_ROWS = 16


class Shuffler(Protocol):
    """A way to score shuffled rows. ``calls_model`` shufflers get one thread unless told more."""

    baseline: Array
    calls_model: bool

    def shuffled(self, groups: Sequence[Array], donors: Array, run: Map) -> list[Iterable[Array]]:
        """For each group of columns, its scores under each row of ``donors``."""


class PlainShuffler:
    """Predicts the rows that a shuffle changed, in batches of `BATCH_BYTES`.

    ``used`` marks the columns that the model can depend on, where that is known.
    """

    calls_model = True

    def __init__(
        self, predictor: Predictor, table: Features, baseline: Array, used: Array | None = None
    ) -> None:
        self._predictor, self._table, self.baseline = predictor, table, baseline
        self._used = np.ones(table.n_columns, bool) if used is None else used
        self._by_row = self._scores_rows_alone()

    def _scores_rows_alone(self) -> bool:
        """A function may rank or scale over all of X, and then has to be given all of it."""
        some = np.arange(self._table.n_rows)[:: -(self._table.n_rows // _PROBE_ROWS + 1)]
        some = np.concatenate([some[: len(some) // 2 + 1], some[:1]])
        try:
            scores = self._predictor(self._table.take(some))
        except Exception:
            return False
        return agree(scores, self.baseline[some])

    def shuffled(self, groups: Sequence[Array], donors: Array, run: Map) -> list[Iterable[Array]]:
        return [self._of_group(group[self._used[group]], donors) for group in groups]

    def _of_group(self, group: Array, donors: Array) -> Iterator[Array]:
        table = self._table
        if not self._by_row:
            for some in donors:
                yield self._predictor(table.mixed(np.arange(table.n_rows), some, group))
            return
        slots = np.flatnonzero(table.changed(donors, group))
        slots = np.resize(slots, len(slots) + -len(slots) % ROUND_ROWS)
        per_batch = (BATCH_BYTES // table.row_bytes // ROUND_ROWS + 1) * ROUND_ROWS
        found = [
            self._predictor(
                table.mixed(slots[part] % table.n_rows, donors.take(slots[part]), group)
            )
            for part in spans(len(slots), per_batch)
        ]
        scores = np.empty(donors.shape, np.result_type(self.baseline, *{f.dtype for f in found}))
        scores[:] = self.baseline
        if found:
            scores.put(slots, np.concatenate(found))
        yield from scores


def agree(scores: Array, expected: Array) -> bool:
    """Whether two sets of scores differ by no more than rounding."""
    tolerance = 1e-5 if expected.itemsize < 8 else 1e-10
    return bool(np.allclose(scores, expected, tolerance, tolerance, equal_nan=True))
