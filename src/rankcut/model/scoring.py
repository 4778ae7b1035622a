"""Any metric as a scikit-learn scorer."""

from typing import Any

from rankcut.api import check_prevalence, evaluate
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, UnreachableError, warn
from rankcut.inference.intervals import settle
from rankcut.inputs.load import check_request
from rankcut.inputs.request import Payoff, Request
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measure


def scorer(
    metric: str | Cut = "roc_auc",
    *,
    at: Cut | float | None = None,
    pos_label: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    **options: Any,
) -> Any:
    """A metric as the ``scoring`` of a scikit-learn or mlxtend search.

    Higher is always better: a loss such as ``"brier"`` comes negated. The scorer can be pickled,
    and asks for ``sample_weight`` when metadata routing is on.

    Parameters
    ----------
    metric : str or Cut, default "roc_auc"
        A cut alone scores what it maximises: ``Cut(min_precision=0.9)`` gives its recall.
    at : Cut or float, optional
        The cut, for a metric that needs one. A rule chooses its threshold on the rows being
        scored. A model that cannot meet the rule's limits gets the metric's worst value.
    pos_label, prevalence, payoff
        As for `evaluate`; the payoff's four values must be numbers.
    **options
        ``max_fpr`` for ``partial_auc``; ``beta`` for ``fbeta``.

    Returns
    -------
    callable
        Takes ``(estimator, X, y, sample_weight=None)``.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> grid = {"fit_intercept": [True, False]}
    >>> search = GridSearchCV(model, grid, scoring=rk.scorer("ks")).fit(X, y)
    >>> bool(search.best_score_ > 0.4)
    True
    """
    from sklearn import config_context
    from sklearn.metrics import make_scorer

    if isinstance(metric, Cut) and at is None:
        if metric.aim.higher_is_better is None:
            raise InputError(f'Name what to score at this cut: rk.scorer("recall", at={metric!r}).')
        at, metric = metric, str(metric.aim.name)
    asked = directed(metric, at, options)
    check_prevalence(prevalence)
    check_request(Request(None, {}, payoff=payoff))
    needs = asked.metric.needs + (asked.cut.aim.needs if asked.cut else ())
    if payoff is None and "payoff" in needs:
        raise InputError("Scoring by money needs a payoff: pass payoff=rk.Payoff(...).")
    if payoff is not None and any(values is not None for _, values in payoff.terms().values()):
        raise InputError("A scorer cannot tell which rows it is given: the payoff must be numbers.")
    given = {"at": at, "pos_label": pos_label, "prevalence": prevalence, "payoff": payoff}
    made = make_scorer(
        rankcut_metric,
        response_method="predict_proba"
        if "probability" in asked.metric.needs
        else ("predict_proba", "decision_function"),
        greater_is_better=asked.metric.higher_is_better,
        metric=metric,
        **{name: value for name, value in given.items() if value is not None},
        **options,
    )
    with config_context(enable_metadata_routing=True):
        return made.set_score_request(sample_weight=True)


def directed(name: Any, at: Cut | float | None, options: dict[str, Any]) -> Measure:
    """A measure that models can be ranked by."""
    asked = measure(name, at, **options)
    if asked.metric.higher_is_better is None:
        raise InputError(
            f"Neither a higher nor a lower {name} is better, so it cannot choose between models. "
            'Use a metric such as "roc_auc" or "brier".'
        )
    return asked


def value_or_worst(ranking: Ranking, asked: Measure) -> float:
    """A search has to go on past a model that cannot reach the cut."""
    try:
        value, reason = settle(ranking, asked).fixed.value(ranking)
    except UnreachableError:
        return asked.metric.bounds[0 if asked.metric.higher_is_better else 1]
    if reason:
        warn(f"NaN for {asked.metric.name}: {reason}.")
    return value


def rankcut_metric(
    y_true: Any,
    y_score: Any,
    *,
    metric: str,
    at: Cut | float | None = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    **options: Any,
) -> float:
    """What a scorer calls; pickles refer to it by name."""
    found = evaluate(
        y_true,
        y_score,
        pos_label=pos_label,
        sample_weight=sample_weight,
        prevalence=prevalence,
        payoff=payoff,
    )
    return value_or_worst(found.ranking, measure(metric, at, **options))
