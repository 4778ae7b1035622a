"""Backward elimination, run so that no row both chooses features and scores the choice.

Each fold eliminates on its own training rows, and its test rows only score what is left: that
gives an honest score for each number of features. One more elimination, by the importances of
all the folds together, says which features those are.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rankcut.errors import ReversedScoreWarning, UnreachableError, warn
from rankcut.metrics.measure import Measure, measure
from rankcut.model.features import Features, features_of
from rankcut.model.fitting import unfitted_copy
from rankcut.model.fold_scores import HeldOutScores, undefined
from rankcut.model.folds import Fold, Folds, fit_each, scores_of
from rankcut.model.importance.sample import Sample
from rankcut.model.importance.shuffling import Plan, importances
from rankcut.model.narrowing import Narrowing
from rankcut.model.objective import finite_value, needs_only_order
from rankcut.model.prediction import Predictor, check_probabilities
from rankcut.support.results import Array

_INNER_FOLDS = 4


class FoldResult(NamedTuple):
    """One fold in one round, all measured on its test rows.

    ``noise`` is the score's standard error. ``at_stake`` is the importance of the columns that
    the fold drops next.
    """

    score: float
    auc: float
    noise: float
    at_stake: float


class Round(NamedTuple):
    columns: Array
    outcomes: Sequence[FoldResult]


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
        params, model = model.get_params(), unfitted_copy(model)
        unseeded = [n for n, v in params.items() if n.endswith("random_state") and v is None]
        model.set_params(**dict.fromkeys(unseeded, seed))
        self._narrowing = Narrowing(model, table, folds, order_only=needs_only_order(asked))
        self._table, self._folds, self._asked = table, folds, asked
        # The few rows that are shuffled could seldom promise a limit with confidence.
        self._shuffled = asked._replace(cut=asked.cut and replace(asked.cut, confidence=None))
        self._n_repeats, self._prevalence, self._seed = n_repeats, prevalence, seed

    def rounds(self, sizes: list[int], n_jobs: int | None) -> Iterator[Round]:
        """One round for each of the falling ``sizes``, the first of which is every column."""
        folds = self._folds.all
        inner = [self._inner_split(fold.train) for fold in folds]
        shared = np.arange(sizes[0])
        own = [shared] * len(folds)
        for following in [*sizes[1:], 0]:
            jobs = [(*job, shared, following) for job in zip(folds, inner, own, strict=True)]
            done = fit_each(self._in_fold, jobs, n_jobs)
            scores, at_stake, kept, by_shared = zip(*done, strict=True)
            yield Round(shared, self._outcomes(scores, at_stake, is_first=len(shared) == sizes[0]))
            own, shared = list(kept), _best(shared, np.mean(by_shared, axis=0), following)

    def _inner_split(self, rows: Array) -> tuple[Array, Array]:
        """The last one tests on the latest rows, in case the rows are in time order."""
        train, test = self._folds.split(self._table.native, rows, _INNER_FOLDS)[-1]
        return rows[train], rows[test]

    def _outcomes(
        self, scores: Sequence[Array], at_stake: Sequence[float], *, is_first: bool
    ) -> list[FoldResult]:
        held_out = HeldOutScores(self._folds, scores, self._prevalence)
        judged = held_out.judged(self._asked)
        if is_first and all(one.reason for one in judged):
            raise undefined(self._asked, judged[0].reason)
        if is_first and (reversal := held_out.reversal()):
            warn(reversal, ReversedScoreWarning)
        pairs = zip(judged, at_stake, strict=True)
        return [FoldResult(one.score, one.auc, one.noise, stake) for one, stake in pairs]

    def _in_fold(
        self, fold: Fold, inner: tuple[Array, Array], own: Array, shared: Array, following: int
    ) -> tuple[Array, float, Array, Array]:
        """The held-out scores by the fold's own columns, the importance of those that it drops,
        which it keeps, and the shared columns' importances.
        """
        fit = self._narrowing.fit
        predictor = fit(fold.train, own)
        scores = scores_of(predictor, self._narrowing.view(fold.test, own))
        if not needs_only_order(self._asked):
            check_probabilities(predictor, scores)
        if not following:
            return scores, 0.0, own, np.zeros(len(shared))
        kept = _best(own, self._of_each(fit(inner[0], own), inner[1], own), following)
        dropped = [np.setdiff1d(own, kept)]
        try:
            (at_stake,) = self._importances(predictor, fold.test, own, dropped, self._shuffled)
        except UnreachableError:  # a model that misses the cut has nothing to lose
            at_stake = 0.0
        if not np.array_equal(own, shared):
            predictor = fit(fold.train, shared)
        return scores, at_stake, kept, self._of_each(predictor, fold.test, shared)

    def _of_each(self, predictor: Predictor, rows: Array, columns: Array) -> Array:
        """Where the cut is out of reach every column would tie, so the AUC orders them."""
        try:
            return self._importances(predictor, rows, columns, columns[:, None], self._shuffled)
        except UnreachableError:
            return self._importances(predictor, rows, columns, columns[:, None], measure("roc_auc"))

    def _importances(
        self,
        predictor: Predictor,
        rows: Array,
        columns: Array,
        groups: Iterable[Array],
        asked: Measure,
    ) -> Array:
        table = features_of(self._narrowing.view(rows, columns))
        scores = scores_of(predictor, table.take(np.arange(table.n_rows)))
        places = [self._narrowing.places(columns, some) for some in groups]
        sample = Sample(self._folds.rows(rows), self._prevalence, np.random.default_rng(self._seed))
        plan = Plan({"": asked}, self._n_repeats, None, 1, finite_value)
        found = importances(predictor, table, scores, sample, places, plan).by_group
        estimates = [one[""].estimate for one in found]
        if np.isnan(estimates[0].value):
            raise undefined(asked, estimates[0].reason)
        return np.array([one.value for one in estimates])


def _best(columns: Array, importance: Array, size: int) -> Array:
    return np.sort(columns[np.argsort(-importance, kind="stable")[:size]])
