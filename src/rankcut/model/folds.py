"""The rows of each fold, and fitting a model to some of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rankcut.errors import InputError, LabelError, ModelError
from rankcut.inputs import columns, rules
from rankcut.inputs.request import Request
from rankcut.inputs.rows import ColumnReader, Rows
from rankcut.model.fitting import fitted_copy, takes_pairs
from rankcut.model.pipelines import exact_type
from rankcut.model.prediction import Predictor, n_rows, predictor_of
from rankcut.model.truth import (
    check_repeated,
    outcomes_beside,
    reader_beside,
    uncounted,
    unscored_rows,
)
from rankcut.model.workers import worker_count
from rankcut.support import text
from rankcut.support.progress import tracked
from rankcut.support.results import Array


class Fold(NamedTuple):
    """Positions in X, which ``counts`` repeats. ``test_ids`` tell those repeats apart."""

    train: Array
    test: Array
    n_omitted: int
    test_ids: Array


class Folds:
    """Splits are made of all the rows as given; omitted and weightless ones then leave them."""

    def __init__(
        self, X: Any, request: Request, cv: Any, groups: Any, params: Mapping[str, Any] | None
    ) -> None:
        self._truth = outcomes_beside(X, request)
        self._rows = uncounted(unscored_rows(X, request))
        self.params, self._size = dict(params or {}), n_rows(X)
        self._place = np.full(self._size, -1)
        self._place[self._rows.kept] = np.arange(len(self._rows.is_positive))
        reader = reader_beside(X, request.data)
        self._together = {
            name: _group_values(reader, argument, name)
            for name, argument in (("groups", groups), ("cluster", request.cluster))
            if argument is not None
        }
        omitted = self._place < 0
        if request.sample_weight is not None:
            omitted &= reader.numbers(request.sample_weight, "sample_weight")[0] != 0
        positions = _spelled_out(reader, request.counts, self._size, cv)
        splits = self.split(X, positions, cv)
        self.all = [
            Fold(
                self._kept(positions[train]),
                self._kept(positions[test]),
                int(omitted[positions[test]].sum()),
                test[self._place[positions[test]] >= 0],
            )
            for train, test in splits
        ]
        if not self.all or not all(len(fold.train) and len(fold.test) for fold in self.all):
            raise InputError("cv must give folds, each with rows to train on and rows to test on.")
        tested = np.unique(np.concatenate([test for _, test in splits]))
        self.n_omitted = int(omitted[positions[tested]].sum())

    @property
    def first_tests(self) -> tuple[Array, Array]:
        """Each row that is held out, once: its position, and its first place in the tests."""
        firsts = np.unique(np.concatenate([one.test_ids for one in self.all]), return_index=True)[1]
        return np.concatenate([one.test for one in self.all])[firsts], firsts

    def _kept(self, positions: Array) -> Array:
        return positions[self._place[positions] >= 0]

    @property
    def overlap(self) -> float:
        return sum(len(f.test) for f in self.all) / sum(len(f.train) for f in self.all)

    def split(self, X: Any, positions: Array, cv: Any) -> list[tuple[Array, Array]]:
        """Split some rows of X without a leak. The splits are indexes into ``positions``."""
        from sklearn.model_selection import StratifiedGroupKFold, check_cv

        y = self._truth.is_positive[positions].astype(int)
        groups = next((values[positions] for values in self._together.values()), None)
        whole = np.array_equal(positions, np.arange(self._size))
        try:
            if groups is not None and isinstance(cv, Integral):
                cv = StratifiedGroupKFold(cv)
            splitter = check_cv(cv, y, classifier=True)
            given = None if _ignores_groups(splitter) else groups
            splits = splitter.split(X if whole else rows_of(X, positions), y, given)
            indexes = np.arange(len(positions))
            found = [(indexes[train], indexes[test]) for train, test in splits]
        except (ValueError, IndexError) as error:
            raise InputError(f"The rows cannot be split as cv asks: {error}") from error
        for name, values in self._together.items():
            sides = ([values[self._kept(positions[side])] for side in split] for split in found)
            if any(np.isin(train, test).any() for train, test in sides):
                raise InputError(
                    f"cv puts rows with the same value of {name} in both training and test sets. "
                    f"Pass a number of folds or a splitter such as GroupKFold, or leave {name} out."
                )
        return found

    def rows(self, positions: Array) -> Rows:
        return self._rows.take(self._place[positions])

    def fit(self, model: Any, X: Any, positions: Array, *, order_only: bool = False) -> Predictor:
        """Fit a copy of the model to X, which holds the rows at ``positions``."""
        is_positive = self._truth.is_positive[positions]
        if is_positive.all() or not is_positive.any():
            raise LabelError(
                f"A training set has no {'negatives' if is_positive.any() else 'positives'}, so "
                "no model can be fitted. Use a stratified splitter, or more rows."
            )
        params = {
            name: rows_of(value, positions) if self._is_per_row(value) else value
            for name, value in self.params.items()
        }
        fitted = fitted_copy(model, X, self.labels(positions), params)
        return predictor_of(fitted, self._truth, order_only=order_only)

    def labels(self, positions: Array) -> Array:
        positive, negative = self._truth.labels
        return np.asarray(np.where(self._truth.is_positive[positions], positive, negative))

    def held_out(self, model: Any, X: Any, fold: Fold) -> tuple[Predictor, Any]:
        """The model fitted to a fold's training rows, and the test rows as it takes them."""
        if takes_pairs(model):
            X = _against_rows(X, fold.train)
        return self.fit(model, rows_of(X, fold.train), fold.train), rows_of(X, fold.test)

    def _is_per_row(self, value: Any) -> bool:
        return (isinstance(value, list) or bool(getattr(value, "shape", ()))) and (
            n_rows(value) == self._size
        )


def _ignores_groups(splitter: Any) -> bool:
    """scikit-learn's own splitters warn when given groups that they do not use."""
    if exact_type(splitter) is None:
        return False
    return not splitter.get_metadata_routing().consumes("split", ["groups"])


def _against_rows(pairs: Any, positions: Array) -> Any:
    """The columns of a kernel or distance matrix that stand for some of its rows."""
    matrix = pairs.tocsr() if hasattr(pairs, "tocsr") else np.asarray(pairs)
    if matrix.shape != (n_rows(matrix),) * 2:
        raise ModelError(
            f"The model takes a precomputed kernel or distances, but X has shape {matrix.shape}. "
            "Pass the square matrix of every row against every row."
        )
    return matrix[:, positions]


def _group_values(reader: ColumnReader, argument: Any, role: str) -> Array:
    column, name = reader.column(argument, role)
    codes, values = columns.categories(column)
    if role == "groups" and (missing := codes < 0).any():
        raise InputError(
            f"{name} has {text.plural(int(missing.sum()), 'missing value')}. Fill them in."
        )
    is_plain = all(isinstance(value, int | float | str) for value in values)
    return np.array(values if is_plain else [str(value) for value in values]).take(codes)


def _spelled_out(reader: ColumnReader, counts: Any, size: int, cv: Any) -> Array:
    if counts is None:
        return np.arange(size)
    if not (isinstance(cv, Integral) or hasattr(cv, "split")) or hasattr(cv, "test_fold"):
        raise InputError("With counts, cv must be a number or a splitter, not fixed positions.")
    repeats = np.nan_to_num(reader.amounts(counts, "counts", rules.COUNTS), nan=1)
    check_repeated(repeats.sum(), size, "Use a sample of the rows.")
    return np.arange(size).repeat(repeats.astype(int))


def rows_of(X: Any, positions: Array) -> Any:
    """Some rows of anything that scikit-learn can fit, a list of texts included."""
    from sklearn.utils import _safe_indexing, indexable  # public, despite the underscore

    return _safe_indexing(indexable(X)[0], positions)


def scores_of(predictor: Predictor, X: Any) -> Array:
    scores = predictor(X)
    if np.isnan(scores).any():
        raise ModelError("A fold's model gave NaN scores. Check X, and that the fit converges.")
    return scores


def check_fittable(model: Any) -> None:
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise ModelError(
            f"The model is fitted anew in each fold, so it must be a scikit-learn estimator, "
            f"such as LogisticRegression(), not {text.listing([model])}."
        )


def fit_each(
    work: Callable[..., Any], jobs: Iterable[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Any]:
    """Do work that fits models, in order, in ``n_jobs`` processes."""
    from sklearn.utils.parallel import Parallel, delayed

    listed, count = list(jobs), worker_count(n_jobs, 1)
    if count == 1:  # Parallel would swap the warning filters of this whole process
        results = (work(*job) for job in listed)
    else:
        results = Parallel(count, return_as="generator")(delayed(work)(*job) for job in listed)
    return tracked(results, len(listed), "Fitting")
