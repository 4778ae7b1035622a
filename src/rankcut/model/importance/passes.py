"""Which scores each metric reads, in as few passes over the shuffles as that allows."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from rankcut.model.importance.plain import agree
from rankcut.model.importance.shuffling import Plan
from rankcut.model.objective import needs_only_order
from rankcut.model.pipelines import exact_type, steps_of
from rankcut.model.prediction import Predictor, check_probabilities
from rankcut.support.results import Array

# Where these agree with the logistic of their margins on some rows, they do on any.
_LOGISTIC = {
    "GradientBoostingClassifier",
    "HistGradientBoostingClassifier",
    "LGBMClassifier",
    "LinearDiscriminantAnalysis",
    "LogisticRegression",
    "LogisticRegressionCV",
    "SGDClassifier",
}


def passes(
    predictors: Mapping[bool, Predictor], scores: Mapping[str | None, Array], plan: Plan
) -> list[tuple[Predictor, Plan]]:
    """``predictors`` are by whether a metric needs only the order, and ``scores`` by method."""
    if False in predictors:
        check_probabilities(predictors[False], scores[predictors[False].method])
    if len(scores) == 1:
        return [(next(iter(predictors.values())), plan)]
    by_margin, by_probability = predictors[True], predictors[False]
    last = steps_of(by_margin.model, exact=True)[-1]
    if (exact_type(last) or exact_type(last, "lightgbm")) in _LOGISTIC:
        link = partial(_probabilities, by_margin, by_probability)
        derived, own = link(scores[by_margin.method]), scores[by_probability.method]
        if agree(derived, own) and np.array_equal(plan.flags(derived), plan.flags(own)):
            return [(by_margin, plan._replace(link=link))]
    return [(predictors[order_only], _part(plan, order_only)) for order_only in (True, False)]


def _probabilities(by_margin: Predictor, by_probability: Predictor, margins: Array) -> Array:
    """By way of the model's second class, so that they round as its own do."""
    from scipy.special import expit

    return by_probability.oriented(expit(by_margin.oriented(margins)))


def _part(plan: Plan, order_only: bool) -> Plan:
    own = {name: one for name, one in plan.measures.items() if needs_only_order(one) == order_only}
    return plan._replace(measures=own)
