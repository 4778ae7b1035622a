"""Shuffled scores of a linear model, by swapping one group's part of the margin.

Every term is rounded to a grid on which sums are exact. So rows that a shuffle makes alike tie
exactly, as they do in the model, whatever was subtracted and added on the way.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from rankcut.model.features import Features
from rankcut.model.importance.plain import ROUND_ROWS
from rankcut.model.pipelines import exact_type, is_one_to_one, steps_of
from rankcut.model.prediction import Predictor
from rankcut.model.workers import Map
from rankcut.support.results import Array
from rankcut.support.threads import spans

_LINEAR = {
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "Perceptron",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "SGDClassifier",
}
# Past this size of the margin, the grid would be coarser than the model's own rounding matters.
_WIDEST_MARGIN = 2.0**16
_BLOCK_VALUES = 2**16
# OpenBLAS multiplies a matrix of this many values by a vector without waking its threads.
_QUIET_VALUES = 400_000


def logistic(margins: Array) -> Array:
    """The logistic function, in place."""
    with np.errstate(over="ignore"):
        np.exp(np.negative(margins, out=margins), out=margins)
    margins += 1
    return np.reciprocal(margins, out=margins)


class LinearShuffler:
    calls_model = False

    def __init__(
        self, predictor: Predictor, matrix: Any, slopes: Array, bound: float, dtype: Any
    ) -> None:
        self._predictor, self._matrix, self._slopes, self._dtype = predictor, matrix, slopes, dtype
        self._intercept = float(np.ravel(predictor.model.intercept_)[0])
        # Adding this and taking it off again rounds to the grid.
        self._rounder = 3 * 2.0 ** math.frexp(bound)[1]
        self._margins = self._part(slice(None))
        self.baseline = self._scores(self._margins.copy())

    def _on_grid(self, terms: Array) -> Array:
        terms += self._rounder
        terms -= self._rounder
        return terms

    def _part(self, group: Array | slice) -> Array:
        """What some columns add to each row's margin."""
        slopes, size = self._slopes[group], self._matrix.shape[0]
        if not isinstance(self._matrix, np.ndarray):
            own = self._matrix[:, group]
            terms = self._on_grid(own.data * slopes.repeat(np.diff(own.indptr)))
            return np.bincount(own.indices, terms, size).astype(float, copy=False)
        blocks = spans(size, _BLOCK_VALUES // max(len(slopes), 1) + 1)
        terms_by_block = (self._on_grid(self._matrix[rows, group] * slopes) for rows in blocks)
        return np.concatenate([np.einsum("ij->i", terms) for terms in terms_by_block])

    def _scores(self, margins: Array) -> Array:
        margins += self._intercept
        scores = margins.astype(self._dtype, copy=False)
        if self._predictor.method == "predict_proba":
            scores = logistic(scores)
        return self._predictor.oriented(scores)

    def shuffled(self, groups: Sequence[Array], donors: Array, run: Map) -> list[Iterable[Array]]:
        return [self._of_group(group, donors) for group in groups]

    def _of_group(self, group: Array, donors: Array) -> Iterator[Array]:
        part = self._part(group)
        rest = self._margins - part
        for some in donors:
            margins = part.take(some, mode="wrap")
            margins += rest
            yield self._scores(margins)


def _bound(matrix: Any, sizes: Array) -> float:
    """A bound on any sum of terms, one from each column: rough if that will do."""
    rough = max(float(matrix.max()), -float(matrix.min())) * float(sizes.sum())
    if rough < 2.0**10:
        return rough
    largest = abs(matrix.astype(float, copy=False)).max(axis=0)
    return float(
        np.ravel(largest if isinstance(largest, np.ndarray) else largest.toarray()) @ sizes
    )


def quiet_scores(predictor: Predictor, table: Features, rows: Array) -> Array:
    """The model's scores for a copy of some rows, since some models overwrite their input.

    A linear model gets them in blocks: once woken, BLAS's threads spin on long afterwards, on
    the cores that the shuffling needs.
    """
    *before, last = steps_of(predictor.model, exact=True)
    if table.is_sparse or exact_type(last) not in _LINEAR or not all(map(is_one_to_one, before)):
        return predictor(table.take(rows))
    size = (_QUIET_VALUES // table.n_columns // ROUND_ROWS + 1) * ROUND_ROWS
    return np.concatenate([predictor(table.take(rows[part])) for part in spans(len(rows), size)])


def linear_shuffler(predictor: Predictor, table: Features, dtype: Any) -> LinearShuffler | None:
    model = predictor.model
    is_clipped = getattr(model, "loss", None) == "modified_huber"
    if exact_type(model) not in _LINEAR or (is_clipped and predictor.method == "predict_proba"):
        return None
    matrix = table.matrix()
    if matrix is None or not isinstance(model.coef_, np.ndarray):
        return None
    slopes = np.asarray(model.coef_, float).ravel()
    bound = _bound(matrix, np.abs(slopes))
    if not bound < _WIDEST_MARGIN:
        return None
    return LinearShuffler(predictor, matrix, slopes, bound, dtype)
