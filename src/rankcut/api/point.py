"""An operating point: one threshold, and what happens there."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.api.summaries import announced, summary_of
from rankcut.core.ranking import Ranking
from rankcut.errors import ModelError, NotApplicableError, warn
from rankcut.inference.assurance import resolve
from rankcut.inference.options import IntervalOptions
from rankcut.inference.validation import Validation, validate
from rankcut.inputs import columns, refusals
from rankcut.inputs.request import Labels
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import measure, summary_names
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.support import text
from rankcut.support.results import Array, Estimate, Frozen, Seed, frame
from rankcut.words.sentences import money_clause, point_sentence

if TYPE_CHECKING:
    import pandas as pd


RESPONSE_METHODS = ("predict_proba", "decision_function")


class _AbsentMetricError(NotApplicableError, AttributeError):
    """So that ``hasattr(point, "profit")`` is simply false without a payoff."""


class Point(Frozen):
    """What happens at one threshold. Get one from `Evaluation.at`.

    Every metric of a cut is an attribute. The counts are weighted, if there are weights.

    Attributes
    ----------
    threshold : float
        Rows with ``score >= threshold`` are flagged. ``inf`` flags nobody.
    cut : Cut
        The rule that gave it.

    Examples
    --------
    >>> point = rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]).at(0.4)
    >>> point
    Flagging the top 75% (score >= 0.4) finds 100% of positives, at 67% precision
    >>> point.tp, point.fp
    (2, 1)
    """

    # Declared for editors; `__getattr__` serves these and any metric added to the registry.
    tp: float
    fp: float
    fn: float
    tn: float
    share: float
    precision: float
    recall: float
    specificity: float
    fpr: float
    npv: float
    accuracy: float
    f1: float
    balanced_accuracy: float
    mcc: float
    youden: float
    ks_gap: float
    lift: float
    positive_likelihood_ratio: float
    negative_likelihood_ratio: float
    profit: float
    money_caught: float

    _ranking: Ranking
    labels: Labels
    cut: Cut
    threshold: float
    _fixed: Cut

    def __init__(self, ranking: Ranking, labels: Labels, cut: Cut) -> None:
        threshold = resolve(ranking, cut)[0]
        self._hold(
            labels=labels, cut=cut, threshold=threshold, _ranking=ranking, _fixed=Cut(threshold)
        )

    def __getattr__(self, name: str) -> float:
        if name not in METRICS or "cut" not in METRICS[name].needs:
            raise AttributeError(f"A point has no attribute {name!r}.")
        try:
            value = self.metric(name)
        except NotApplicableError as error:
            raise _AbsentMetricError(*error.args) from None
        return int(value) if name in CELLS and not self._ranking.is_weighted else value

    def __dir__(self) -> list[str]:
        at_cut = summary_names(self._ranking, at_cut=True)
        return [*super().__dir__(), *CELLS, *at_cut]

    def metric(self, name: str, **options: Any) -> float:
        """A metric at this threshold, with its options.

        Examples
        --------
        >>> round(ev.at(0.5).metric("fbeta", beta=2), 2) > 0.5
        True
        """
        value, reason = measure(name, self._fixed, **options).value(self._ranking)
        if reason:
            warn(f"NaN for {name}: {reason}.")
        return value

    def interval(
        self,
        name: str,
        *,
        confidence_level: float = 0.95,
        method: str | None = None,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> Estimate:
        """A metric with its interval, which includes the choosing if the data chose the cut.

        The options are those of `Evaluation.interval`.

        Examples
        --------
        >>> print(rk.evaluate([1] * 8 + [0] * 2, [1] * 10).at(1).interval("precision"))
        0.800 (0.490 to 0.943)
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng)
        return announced(self._ranking, {name: measure(name, self.cut, **options)}, how)[name]

    def summary(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """A row per metric of this point, with ``value``, ``low`` and ``high``.

        Examples
        --------
        >>> list(ev.at(top=0.1).summary().index[:3])
        ['share', 'precision', 'recall']
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return summary_of(self._ranking, metrics, self.cut if at is None else at, options)

    def confusion_matrix(self) -> "pd.DataFrame":
        """The four counts under worded labels, positives first.

        Examples
        --------
        >>> rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]).at(0.4).confusion_matrix()
                           Predicted positive  Predicted negative
        Actually positive                   2                   0
        Actually negative                   1                   1
        """
        table = {"Predicted positive": [self.tp, self.fp], "Predicted negative": [self.fn, self.tn]}
        return frame(table).set_axis(["Actually positive", "Actually negative"])

    def predict(self, scores: Any) -> Array:
        """Which of some new scores are flagged, as booleans.

        Examples
        --------
        >>> ev.at(0.5).predict([0.2, 0.5]).tolist()
        [False, True]
        """
        column = columns.one_dimensional(
            np.atleast_1d(scores) if np.isscalar(scores) else scores, "scores"
        )
        if not columns.length(column):
            return np.zeros(0, bool)
        values, missing = columns.numbers(column, "scores")
        if missing is not None:
            raise refusals.bad_values("scores", "numbers", "NaN", f"position {missing.argmax():,}")
        return self._ranking.scale.flags(values, self.threshold)  # type: ignore[no-any-return]

    def validate(
        self, *, confidence_level: float = 0.95, n_resamples: int = 1000, rng: Seed = 0
    ) -> Validation:
        """Choose the cut again in resamples, and score it on the rows that each left out.

        Examples
        --------
        >>> list(ev.at(min_precision=0.8).validate().summary().columns)
        ['in_sample', 'expected', 'optimism']
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return validate(self._ranking, self.cut, options)

    def classifier(self, model: Any, *, response_method: str | None = None) -> Any:
        """The fitted scikit-learn ``model``, frozen and made to predict at this threshold.

        Parameters
        ----------
        model : fitted classifier
        response_method : {"predict_proba", "decision_function"}, optional
            Which of its methods gave the scores. By default, the one that `evaluate_model` used.
            Scores that you passed yourself are taken for ``predict_proba`` if they lie from 0
            to 1, and for ``decision_function`` if they do not and the model has nothing else.

        Returns
        -------
        sklearn.model_selection.FixedThresholdClassifier

        Examples
        --------
        >>> point = rk.evaluate_model(model, X, y).at(top=0.1)
        >>> bool(point.classifier(model).predict(X).sum() == point.tp + point.fp)
        True
        """
        from sklearn.frozen import FrozenEstimator
        from sklearn.model_selection import FixedThresholdClassifier

        classes = np.asarray(getattr(model, "classes_", [])).tolist()
        if len(classes) != 2 or self.labels.positive not in classes:
            raise ModelError(
                f"The model must be a fitted binary classifier with the class "
                f"{self.labels.positive!r}, but its classes are: {text.listing(classes) or 'none'}."
            )
        return FixedThresholdClassifier(
            FrozenEstimator(model),
            threshold=self.threshold,
            pos_label=self.labels.positive,
            response_method=self._method_of(
                model, response_method or self._ranking.scale.response_method
            ),
        )

    def _method_of(self, model: Any, known: str | None) -> str:
        """The method whose scale the threshold is on."""
        offered = [name for name in RESPONSE_METHODS if hasattr(model, name)]
        if known is not None and known not in offered:
            raise ModelError(
                f"The threshold is for {known}, but this {type(model).__name__} scores with "
                f"{' or '.join(offered) or 'neither predict_proba nor decision_function'}. "
                "Evaluate this model, and choose the cut again."
            )
        likely = RESPONSE_METHODS[not self._ranking.is_probability]
        if known is None and offered[:1] != [likely]:
            raise ModelError(
                f"The scores are {'not ' * (not self._ranking.is_probability)}probabilities, so "
                f"the threshold may not be on this {type(model).__name__}'s scale. Choose the "
                "cut on rk.evaluate_model(model, X, y), or name the source with response_method=."
            )
        return known or likely

    @property
    def is_chosen(self) -> bool:
        """Whether the data chose the threshold, which makes its figures in-sample."""
        return self.cut.threshold is None

    @property
    def threshold_text(self) -> str:
        """The threshold, in enough digits to select the same rows."""
        ranking = self._ranking
        return (ranking.threshold_text if self.is_chosen else ranking.scale.written)(self.threshold)

    @property
    def sentence(self) -> str:
        """What flagging at this threshold does, in words."""
        rule = self._ranking.scale.rule(self.threshold_text)
        if self._ranking.is_empty:
            return f"Flagging {rule} cannot be judged: {NO_ROWS}"
        share, recall, precision, profit, caught = (
            float(measure(name, self._fixed).of(self._ranking))
            if self._ranking.has_payoff or "payoff" not in METRICS[name].needs
            else math.nan
            for name in ("share", "recall", "precision", "profit", "money_caught")
        )
        sentence = point_sentence(rule, share, recall, precision)
        if self._ranking.has_payoff:
            sentence += money_clause(share, profit, caught)
        return sentence

    def __repr__(self) -> str:
        if not self.is_chosen:
            return self.sentence
        return (
            f"{self.sentence}. The data chose this cut ({self.cut.describe()}), "
            "so these figures are in-sample."
        )
