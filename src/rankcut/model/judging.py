"""Evaluate a fitted model."""

from typing import Any

from rankcut.api import evaluate
from rankcut.evaluation import Evaluation
from rankcut.inputs.request import NanPolicy, Payoff, Request
from rankcut.model.prediction import binary_classes, predictor_of
from rankcut.model.truth import outcomes_beside


def evaluate_model(
    model: Any,
    X: Any,
    y: Any,
    *,
    data: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    nan_policy: NanPolicy = "raise",
) -> Evaluation:
    """Judge a fitted binary classifier on some rows. It predicts once and is never refitted.

    Parameters
    ----------
    model : classifier, pipeline or callable
        Scored by ``predict_proba``, or else by ``decision_function``, for the positive class as
        found in ``classes_``. A callable takes X and gives one score per row.
    X : whatever the model takes
    y : array-like or str
    data, pos_label, sample_weight, counts, cluster, prevalence, payoff, nan_policy
        As for `evaluate`. ``data`` must be in memory.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> rk.evaluate_model(model, X, y).metric("roc_auc") > 0.75
    True
    """
    binary_classes(model)
    truth = outcomes_beside(X, Request(y, {}, data, pos_label, sample_weight, counts, cluster))
    return evaluate(
        y,
        predictor_of(model, truth)(X),
        data=data,
        pos_label=pos_label,
        sample_weight=sample_weight,
        counts=counts,
        cluster=cluster,
        prevalence=prevalence,
        payoff=payoff,
        nan_policy=nan_policy,
    )
