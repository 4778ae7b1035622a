"""Check a shortcut on shuffled rows, which can reach parts of a model that real rows never do."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rankcut.model.features import Features, features_of
from rankcut.model.importance.plain import BATCH_BYTES, agree
from rankcut.model.prediction import Predictor
from rankcut.support.results import Array

_FEWEST_ROWS, _MOST_ROWS = 16, 256


class Probe:
    """A batch of rows in which every column is shuffled, each in its own way."""

    def __init__(self, predictor: Predictor, table: Features) -> None:
        self._predictor, self._table = predictor, table
        size = min(max(BATCH_BYTES // table.row_bytes, _FEWEST_ROWS), _MOST_ROWS)
        self._rows = np.random.default_rng(0).integers(table.n_rows, size=size)
        self._shifts = 1 + np.arange(table.n_columns) % (size - 1)

    def _batch(self, table: Features, shifts: Array) -> Any:
        return features_of(table.take(self._rows)).rolled(shifts)

    @cached_property
    def _expected(self) -> Array:
        return self._predictor(self._batch(self._table, self._shifts))

    def confirms(
        self,
        shortcut: Callable[[Any], Array | None],
        encoded: Features,
        sources: Array,
        used: Array | bool = True,
    ) -> bool:
        """Whether a shortcut scores the batch as the model does.

        Each ``used`` column of ``encoded`` moves with its source in X, and the others stay.
        """
        try:
            found = shortcut(self._batch(encoded, self._shifts[sources] * used))
            return found is not None and agree(found, self._expected)
        except Exception:  # the model may refuse such rows, and then nothing is confirmed
            return False
