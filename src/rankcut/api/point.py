"""An operating point: one threshold, and what happens there."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.api.summaries import announced, summary_of
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, ModelError, NotApplicableError, warn
from rankcut.inference.assurance import resolve
from rankcut.inference.options import IntervalOptions
from rankcut.inference.validation import Validation, validate
from rankcut.inputs import refusals
from rankcut.inputs.request import Labels
from rankcut.inputs.rows import ColumnReader
from rankcut.inputs.tensors import on_host
from rankcut.metrics.cut import At, Cut
from rankcut.metrics.measure import measure, summary_names
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.support import text
from rankcut.support.results import Array, Estimate, Frozen, Seed, frame
from rankcut.words.sentences import actual_classes, frozen_text, in_point_sentence, point_sentence

if TYPE_CHECKING:
    import pandas as pd


RESPONSE_METHODS = ("predict_proba", "decision_function")


class _AbsentMetricError(NotApplicableError, AttributeError):
    """So that ``hasattr(point, "profit")`` is simply false without a payoff."""


class Point(Frozen):
    """What happens at one threshold. Get one from `Evaluation.at`.

    Every metric of a cut is an attribute. The counts are weighted, if there are weights. Pass a
    point wherever a cut goes to apply its threshold, frozen, to other rows.

    Attributes
    ----------
    threshold : float
        Rows with ``score >= threshold`` are flagged. ``inf`` flags nobody.
    cut : Cut
        The rule that gave it.
    labels : Labels
        The ``positive`` and ``negative`` class.
    tp : float
        True positives; likewise ``fp``, ``fn`` and ``tn``. Whole numbers unless weighted.
    precision : float
        Likewise ``recall``, ``specificity``, ``share``, ``f1``, ``lift`` and the other metrics of
        a cut. ``profit`` and ``money_caught`` need a payoff.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
    >>> point = ev.at(0.4)
    >>> point
    Flagging the top 67% (score >= 0.4) finds 100% of positives, at 75% precision
    >>> point.tp, point.fp, point.precision
    (3, 1, 0.75)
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
    fnr: float
    approval_rate: float
    false_omission_rate: float
    diagnostic_odds_ratio: float
    sensitivity: float
    ppv: float
    profit: float
    money_caught: float

    _ranking: Ranking
    labels: Labels
    cut: Cut
    threshold: Any
    _fixed: Cut

    def __init__(self, ranking: Ranking, labels: Labels, cut: Cut) -> None:
        threshold = resolve(ranking, cut)[0]
        fixed = Cut(threshold) if cut.threshold is None else cut
        self._hold(labels=labels, cut=cut, threshold=threshold, _ranking=ranking, _fixed=fixed)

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

        Parameters
        ----------
        name : str
            A metric of a cut, such as ``"recall"`` or ``"fbeta"``.
        **options
            ``beta`` for ``fbeta``.

        Returns
        -------
        float
            NaN, with an `UndefinedWarning`, where the data leave it undefined.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.at(0.4).metric("fbeta", beta=2)
        0.9375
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

        Parameters
        ----------
        name, **options
            As for `metric`.
        confidence_level, method, n_resamples, rng
            As for `Evaluation.interval`.

        Returns
        -------
        Estimate
            Its ``method`` names how the interval was made.

        Notes
        -----
        A rate gets Wilson's interval. If the data chose the cut, it is chosen again in each
        resample of a Poisson bootstrap, and the interval is at the size that their spread implies.

        References
        ----------
        - Wilson (1927). Probable inference, the law of succession, and statistical inference.
          *Journal of the American Statistical Association* 22, 209-212.
        - Hanley and MacGibbon (2006). Creating non-parametric bootstrap samples using Poisson
          frequencies. *Computer Methods and Programs in Biomedicine* 83, 57-62.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.at(0.5).interval("precision")
        0.770 (0.678 to 0.842)
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng)
        return announced(self._ranking, {name: measure(name, self.cut, **options)}, how)[name]

    def summary(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """Several metrics with their intervals, each by the default method of `interval`.

        Parameters
        ----------
        metrics : list of str, optional
            By default the usual metrics of a cut. Those over all thresholds may be named too.
        at : Cut or float, optional
            A cut to use in place of this point's own.
        confidence_level, n_resamples, rng
            As for `Evaluation.interval`.

        Returns
        -------
        DataFrame
            Indexed by ``metric``, with ``value``, ``low`` and ``high``, as `Evaluation.summary`.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.at(0.5).summary(["precision", "recall"]).round(2)
                   value   low  high
        metric
        precision   0.77  0.68  0.84
        recall      0.66  0.57  0.74
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return summary_of(self._ranking, metrics, self.cut if at is None else at, options)

    def confusion_matrix(self) -> "pd.DataFrame":
        """The four counts under worded labels, positives first.

        Returns
        -------
        DataFrame
            The true class down the index, and the predicted class across the columns.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.at(0.4).confusion_matrix()
                           Predicted positive  Predicted negative
        Actually positive                   3                   0
        Actually negative                   1                   2
        """
        table = {"Predicted positive": [self.tp, self.fp], "Predicted negative": [self.fn, self.tn]}
        return frame(table).set_axis(actual_classes(self._ranking.scale.names))

    def predict(self, scores: Any) -> Array:
        """Which of some new scores are flagged.

        Parameters
        ----------
        scores : array-like or float
            On the scale of those that were evaluated. Missing values are refused.

        Returns
        -------
        ndarray of bool
            True where ``score >= threshold``.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.at(min_recall=1).predict([0.2, 0.4, 0.8]).tolist()
        [False, True, True]
        """
        given, scale = np.array([scores]) if np.isscalar(scores) else scores, self._ranking.scale
        if hasattr(given := on_host(given), "shape") and not given.shape:
            given = given[None]
        if hasattr(given, "__len__") and not len(given):
            return np.zeros(0, bool)
        reader = ColumnReader(None)
        values, _, own = reader.scores(given, "scores", scale)
        if own != scale:
            raise InputError("These scores are grades, but those that chose the cut were numbers.")
        for missing in reader.missing.values():
            raise refusals.bad_values("scores", "numbers", "NaN", f"position {missing.argmax():,}")
        return scale.flags(values, self.threshold)  # type: ignore[no-any-return]

    def validate(
        self, *, confidence_level: float = 0.95, n_resamples: int = 1000, rng: Seed = 0
    ) -> Validation:
        """Choose the cut again in resamples, and score it on the rows that each left out.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The level of the range that is given for the threshold.
        n_resamples, rng
            As for `Evaluation.interval`, but with 1000 resamples by default.

        Returns
        -------
        Validation
            The figures to expect on new rows, beside the in-sample ones.

        Notes
        -----
        This is the out-of-bag bootstrap, with Poisson resamples. Unlike Efron's .632 estimator it
        does not blend in the in-sample figure, so it can err a little low. The counts of all
        resamples are pooled, apart from those in which the limits are out of reach.

        References
        ----------
        - Efron (1983). Estimating the error rate of a prediction rule: improvement on
          cross-validation. *Journal of the American Statistical Association* 78, 316-331.
        - Hanley and MacGibbon (2006). Creating non-parametric bootstrap samples using Poisson
          frequencies. *Computer Methods and Programs in Biomedicine* 83, 57-62.

        Examples
        --------
        >>> import rankcut as rk
        >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
        >>> X, y = rk.datasets.blobs(2000)
        >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
        >>> checked = rk.evaluate_model(model, X[1000:], y[1000:]).at(maximize="f1").validate()
        >>> round(checked.in_sample["f1"], 2), round(checked.expected["f1"], 2)
        (0.77, 0.76)
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return validate(self._ranking, self.cut, options)

    def classifier(self, model: Any, *, response_method: str | None = None) -> Any:
        """The fitted scikit-learn ``model``, frozen and made to predict at this threshold.

        Parameters
        ----------
        model : fitted classifier
            The one that gave the scores.
        response_method : {"predict_proba", "decision_function"}, optional
            Which of its methods gave the scores. By default, the one that `evaluate_model` used.
            Scores that you passed yourself are taken for ``predict_proba`` if they lie from 0
            to 1, and for ``decision_function`` if they do not and the model has nothing else.

        Returns
        -------
        sklearn.model_selection.FixedThresholdClassifier
            Ready to predict. Fitting it again leaves ``model`` as it is.

        Examples
        --------
        >>> import rankcut as rk
        >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
        >>> X, y = rk.datasets.blobs(2000)
        >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
        >>> point = rk.evaluate_model(model, X[1000:], y[1000:]).at(top_n=50)
        >>> int(point.classifier(model).predict(X[1000:]).sum())
        50
        """
        from sklearn.frozen import FrozenEstimator
        from sklearn.model_selection import FixedThresholdClassifier

        classes = np.asarray(getattr(model, "classes_", [])).tolist()
        if not classes and not hasattr(model, "fit"):
            raise ModelError(
                f"A {type(model).__name__} is not a scikit-learn classifier. Pass its scores to "
                "this point's predict()."
            )
        if len(classes) != 2 or self.labels.positive not in classes:
            raise ModelError(
                f"The model must be a fitted binary classifier with the class "
                f"{self.labels.positive!r}, but its classes are: {text.listing(classes) or 'none'}."
                + " After cross-validation, fit it on all the rows first."
                * (not classes)
            )
        scale, threshold, label = self._ranking.scale, self.threshold, self.labels.positive
        if scale.grades:
            raise ModelError("A model gives numbers, and this threshold is a grade. Use predict().")
        if scale.is_lower:
            # The scores are then the model's for the other class, which wins just past the cut.
            (label,) = set(classes) - {label}
            kind = np.result_type(self._ranking.positive.scores.dtype, 0.5).type
            threshold = float(np.nextafter(kind(threshold), kind(np.inf)))
        return FixedThresholdClassifier(
            FrozenEstimator(model),
            threshold=threshold,
            pos_label=label,
            response_method=self._method_of(model, response_method or scale.response_method),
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
        scale = self._ranking.scale
        if known is None and scale.is_logit:
            return self._method_of(model, "decision_function")
        are_shares = all(0 <= scale.mirrored(end) <= 1 for end in self._ranking.score_range)
        likely = RESPONSE_METHODS[not are_shares]
        if known is None and offered[:1] != [likely]:
            raise ModelError(
                f"The scores are {'not ' * (not are_shares)}probabilities, so "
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
        if self.is_chosen:
            return (ranking.scored or ranking).threshold_text(self.threshold)
        return frozen_text(self.threshold, [ranking])

    @property
    def sentence(self) -> str:
        """What flagging at this threshold does, in words."""
        rule = self._ranking.scale.rule(self.threshold_text)
        if self._ranking.is_empty:
            share = float(measure("share", self._fixed).of(self._ranking))
            taken = f", which is {text.percent(share)} of the rows," * bool(self._ranking.scored)
            return f"Flagging {rule}{taken} cannot be judged: {NO_ROWS}"
        figures = {
            name: float(measure(name, self._fixed).of(self._ranking))
            for name in in_point_sentence(self._ranking, self.cut)
        }
        return point_sentence(rule, figures, self._ranking.scale.names[0])

    def __repr__(self) -> str:
        if not self.is_chosen:
            return self.sentence
        promise = (
            " The confidence is over all samples, counting those too small to get a cut."
        ) * (self.cut.confidence is not None)
        return (
            f"{self.sentence}. The data chose this cut ({self.cut.describe()}), "
            f"so these figures are in-sample.{promise}"
        )
