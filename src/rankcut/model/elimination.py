"""Backward elimination, run so that no row both chooses features and scores the choice.

Each fold eliminates on its own training rows, and its test rows only score what is left: that
gives an honest score for each number of features. One more elimination, by the importances of
all the folds together, says which features those are.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rankcut.errors import NotApplicableError, UnreachableError
from rankcut.inference.intervals import interval
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import Measure, measure
from rankcut.model.features import Features, features_of
from rankcut.model.folds import Fold, Folds, fit_each, scores_of
from rankcut.model.importance.sample import Sample
from rankcut.model.importance.shuffling import Plan, importances
from rankcut.model.prediction import Predictor
from rankcut.model.scoring import value_or_worst
from rankcut.results import Array

_INNER_FOLDS = 4
_RESAMPLES = 200


class Outcome(NamedTuple):
    """One fold in one round, all measured on its test rows.

    ``noise`` is the score's standard error. ``at_stake`` is the importance of the columns that
    the fold drops next.
    """

    score: float
    auc: float
    noise: float
    at_stake: float = 0.0


class Round(NamedTuple):
    columns: Array
    outcomes: Sequence[Outcome]


class Elimination:
    def __init__(
        self,
        model: Any,
        table: Features,
        folds: Folds,
        asked: Measure,
        n_repeats: int,
        prevalence: float | None,
        seed: int,
    ) -> None:
        from sklearn.base import clone
        from sklearn.compose import ColumnTransformer

        params = model.get_params()
        unseeded = [n for n, v in params.items() if n.endswith("random_state") and v is None]
        self._model = clone(model).set_params(**dict.fromkeys(unseeded, seed))
        self._picks_columns = any(isinstance(v, ColumnTransformer) for v in params.values())
        self._table, self._folds, self._asked = table, folds, asked
        self._plan = Plan({"": asked}, n_repeats, None, 1)
        self._prevalence, self._seed = prevalence, seed

    def rounds(self, sizes: list[int], n_jobs: int | None) -> Iterator[Round]:
        """One round for each of the falling ``sizes``, the first of which is every column."""
        folds = self._folds.all
        # The last inner split tests on the latest rows, in case the rows are in time order.
        inner = [self._folds.split(self._table.native, f.train, _INNER_FOLDS)[-1] for f in folds]
        shared = np.arange(sizes[0])
        own = [shared] * len(folds)
        for following in [*sizes[1:], 0]:
            jobs = [(*job, shared, following) for job in zip(folds, inner, own, strict=True)]
            outcomes, kept, by_shared = zip(*fit_each(self._in_fold, jobs, n_jobs), strict=True)
            yield Round(shared, outcomes)
            own, shared = list(kept), _best(shared, np.mean(by_shared, axis=0), following)

    def _in_fold(
        self, fold: Fold, inner: tuple[Array, Array], own: Array, shared: Array, following: int
    ) -> tuple[Outcome, Array, Array]:
        """How the fold's own columns do, which it keeps, and the shared columns' importances."""
        predictor = self._fit(fold.train, own)
        outcome = self._judge(predictor, fold.test, own)
        if not following:
            return outcome, own, np.zeros(len(shared))
        by_own = self._importances(self._fit(inner[0], own), inner[1], own, own[:, None])
        kept = _best(own, by_own, following)
        (at_stake,) = self._importances(predictor, fold.test, own, [np.setdiff1d(own, kept)])
        if not np.array_equal(own, shared):
            predictor = self._fit(fold.train, shared)
        by_shared = self._importances(predictor, fold.test, shared, shared[:, None])
        return outcome._replace(at_stake=at_stake), kept, by_shared

    def _judge(self, predictor: Predictor, rows: Array, columns: Array) -> Outcome:
        ranking = self._sample(rows).ranking(scores_of(predictor, self._view(rows, columns)))
        score = value_or_worst(ranking, self._asked)
        if not np.isfinite(score):
            raise self._undefined()
        try:
            noise = interval(ranking, self._asked, IntervalOptions(n_resamples=_RESAMPLES)).se
        except UnreachableError:
            noise = 0.0
        return Outcome(score, float(measure("roc_auc").of(ranking)), float(np.nan_to_num(noise)))

    def _view(self, rows: Array, columns: Array) -> Any:
        """A model that picks columns by name or place gets them all, the dropped held constant."""
        table = self._table
        if self._picks_columns:
            dropped = np.setdiff1d(np.arange(table.n_columns), columns)
            return table.mixed(rows, np.zeros_like(rows), dropped)
        return features_of(table.take(rows)).select(columns.tolist())

    def _fit(self, rows: Array, columns: Array) -> Predictor:
        return self._folds.fit(self._model, self._view(rows, columns), rows)

    def _sample(self, rows: Array) -> Sample:
        return Sample(self._folds.rows(rows), self._prevalence, np.random.default_rng(self._seed))

    def _importances(
        self, predictor: Predictor, rows: Array, columns: Array, groups: Iterable[Array]
    ) -> Array:
        scores = scores_of(predictor, self._view(rows, columns))
        places = [some if self._picks_columns else columns.searchsorted(some) for some in groups]
        table = features_of(self._view(rows, columns))
        try:
            found = importances(predictor, table, scores, self._sample(rows), places, self._plan)
        except UnreachableError:  # a model that misses the cut has nothing to lose
            return np.zeros(len(places))
        values = np.array([one[""].estimate.value for one in found])
        if np.isnan(values).any():
            raise self._undefined()
        return values

    def _undefined(self) -> NotApplicableError:
        return NotApplicableError(
            f"{self._asked.metric.name} is undefined or infinite in some fold, so features cannot "
            "be compared by it. Use fewer folds, so that each has both classes, or another metric."
        )


def _best(columns: Array, importance: Array, size: int) -> Array:
    return np.sort(columns[np.argsort(-importance, kind="stable")[:size]])
