"""The trees of scikit-learn, LightGBM and XGBoost models, in one form."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rankcut.model.importance.linear import logistic
from rankcut.model.pipelines import exact_type
from rankcut.model.prediction import Predictor
from rankcut.support.results import Array

_SINGLE_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier"}
_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}


class Tree(NamedTuple):
    """Arrays by node, the root first. A row goes left when ``x <= threshold``."""

    is_leaf: Array
    column: Array
    threshold: Array
    left: Array
    right: Array
    missing_left: Array
    value: Array


class Ensemble(NamedTuple):
    """A score is ``finish`` of ``start`` plus each tree's leaf, added in order in its dtype.

    ``reads_as`` is the dtype that X is cast to. ``is_walkable`` is False when some split is not
    a plain comparison, ``absent`` is what a sparse matrix's gaps are read as, and ``effort`` is
    about how long the model's own trees take beside scikit-learn's.
    """

    trees: list[Tree]
    start: np.floating[Any]
    finish: Callable[[Array], Array]
    reads_as: type
    is_walkable: bool = True
    absent: float = 0.0
    effort: float = 1.0

    def used(self, n_columns: int) -> Array:
        """Which columns some tree splits on."""
        found = np.zeros(n_columns, bool)
        for tree in self.trees:
            found[tree.column[~tree.is_leaf]] = True
        return found


def read_ensemble(predictor: Predictor) -> Ensemble | None:
    """None for any model that is not exactly one of those known."""
    model = predictor.model
    if exact_type(model) in _SINGLE_TREES | _FORESTS:
        return _forest(model, predictor.positive)
    reader = _BOOSTERS.get(
        exact_type(model) or exact_type(model, "lightgbm") or exact_type(model, "xgboost")
    )
    try:
        found = reader and reader(model)
    except AttributeError, LookupError, ValueError:  # a library may change how it keeps trees
        return None
    if not found:
        return None
    if predictor.method == "decision_function":
        return found._replace(finish=predictor.oriented)
    margin_to_score = found.finish
    return found._replace(finish=lambda totals: predictor.oriented(margin_to_score(totals)))


def _has_only_numbers(*estimators: Any) -> bool:
    return all(getattr(one, "is_categorical_", None) is None for one in estimators)


def _sklearn_tree(tree: Any, value: Array) -> Tree:
    left, right, missing_left = tree.children_left, tree.children_right, tree.missing_go_to_left
    return Tree(left < 0, tree.feature, tree.threshold, left, right, missing_left > 0, value)


def _forest(model: Any, positive: int) -> Ensemble:
    members = getattr(model, "estimators_", [model])
    trees = [_sklearn_tree(one.tree_, one.tree_.value[:, 0, positive]) for one in members]
    is_walkable = _has_only_numbers(model, *members)
    return Ensemble(trees, np.float64(0), lambda sums: sums / len(trees), np.float32, is_walkable)


def _gradient_boosting(model: Any) -> Ensemble | None:
    if model.init is not None or model.loss != "log_loss":
        return None
    from scipy.special import expit, logit

    members = [one.tree_ for one in model.estimators_[:, 0]]
    trees = [_sklearn_tree(tree, model.learning_rate * tree.value[:, 0, 0]) for tree in members]
    is_walkable = _has_only_numbers(model, *model.estimators_[:, 0])
    return Ensemble(trees, logit(model.init_.class_prior_[1]), expit, np.float32, is_walkable)


def _histogram_boosting(model: Any) -> Ensemble | None:
    """Its trees are private. Categories reorder the columns."""
    if not _has_only_numbers(model):
        return None
    from scipy.special import expit

    fields = ("feature_idx", "num_threshold", "left", "right", "missing_go_to_left", "value")
    members = [one.nodes for (one,) in model._predictors]
    trees = [Tree(nodes["is_leaf"] > 0, *(nodes[f] for f in fields)) for nodes in members]
    return Ensemble(trees, np.float64(model._baseline_prediction.item()), expit, np.float64)


def _lightgbm(model: Any) -> Ensemble | None:
    """From the model's text form, which stops at the best iteration just as predicting does."""
    from scipy.special import expit

    head, *blocks = model.booster_.model_to_string().partition("end of trees")[0].split("\nTree=")
    members = [dict(line.split("=", 1) for line in b.splitlines() if "=" in line) for b in blocks]
    if any(fields.get("is_linear", "0") != "0" for fields in members):
        return None
    # The lowest bit marks a split on categories; the next but one, zero taken as missing.
    kinds = np.array(" ".join(fields["decision_type"] for fields in members).split(), int)
    is_walkable = (
        "\nobjective=binary sigmoid:1\n" in head
        and "average_output" not in head
        and not (kinds & 0b101).any()
        and not model.get_params().get("pred_early_stop")
    )
    trees = [_lightgbm_tree(fields) for fields in members]
    return Ensemble(trees, np.float64(0), expit, np.float64, is_walkable)


def _lightgbm_tree(fields: dict[str, str]) -> Tree:
    leaves = np.array(fields["leaf_value"].split(), float)
    n_splits = len(leaves) - 1

    def by_node(name: str, dtype: type) -> Array:
        return np.concatenate([np.array(fields[name].split(), dtype), np.zeros(len(leaves), dtype)])

    threshold, kind = by_node("threshold", float), by_node("decision_type", int)
    children = by_node("left_child", int), by_node("right_child", int)
    left, right = (np.where(child < 0, n_splits + ~child, child) for child in children)
    # A split that met no NaN in training reads one as zero.
    missing_left = np.where(kind & 0b1000, kind & 0b10, threshold >= 0)
    is_leaf = np.arange(len(kind)) >= n_splits
    value = np.concatenate([np.zeros(n_splits), leaves])
    return Tree(is_leaf, by_node("split_feature", int), threshold, left, right, missing_left, value)


def _xgboost(model: Any) -> Ensemble | None:
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    has_one_margin = learner["learner_model_param"]["num_class"] == "0"
    if learner["gradient_booster"]["name"] != "gbtree" or not has_one_margin:
        return None
    forest = learner["gradient_booster"]["model"]
    members = forest["trees"]
    if hasattr(model, "best_iteration"):
        members = members[: forest["iteration_indptr"][model.best_iteration + 1]]
    is_walkable = (
        model.objective == "binary:logistic"
        and (model.missing is None or np.isnan(model.missing))
        and not any(any(tree["split_type"]) for tree in members)
    )
    prior = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
    start = -np.log(1 / prior - 1) if is_walkable else prior
    trees = [_xgboost_tree(tree) for tree in members]
    return Ensemble(trees, start, logistic, np.float32, is_walkable, absent=np.nan, effort=0.25)


def _xgboost_tree(fields: dict[str, Any]) -> Tree:
    names = ("split_indices", "left_children", "right_children", "default_left")
    column, left, right, missing_left = (np.array(fields[name]) for name in names)
    # One list holds a split's threshold or a leaf's value. Rows go left when strictly below.
    numbers = np.array(fields["split_conditions"], np.float32).astype(float)
    return Tree(
        left < 0, column, np.nextafter(numbers, -np.inf), left, right, missing_left, numbers
    )


_BOOSTERS: dict[str | None, Callable[[Any], Ensemble | None]] = {
    "GradientBoostingClassifier": _gradient_boosting,
    "HistGradientBoostingClassifier": _histogram_boosting,
    "LGBMClassifier": _lightgbm,
    "XGBClassifier": _xgboost,
}
