"""The importances that a tree model keeps from its own fitting."""

import json
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.errors import InputError, ModelError
from rankcut.model.fitting import refusing_as
from rankcut.model.pipelines import library_of, steps_of
from rankcut.model.prediction import binary_classes, not_binary, require_fitted
from rankcut.support.results import Array, frame

if TYPE_CHECKING:
    import pandas as pd

# By scikit-learn, CatBoost, and the boosters of XGBoost and LightGBM.
_NAMES_KEPT_AS = ("feature_names_in_", "feature_names_", "feature_names", "feature_name")
_ROUNDING = 1e-9


def builtin_importance(
    model: Any, *, feature_names: Sequence[Hashable] | None = None
) -> "pd.DataFrame":
    """A tree model's own importances, as shares that add up to 1.

    These are the impurity (Gini) importances of scikit-learn's trees, forests and gradient
    boosting, and whichever kind a LightGBM or XGBoost model's ``importance_type`` names. A
    native booster gives the default of its library's classifier: splits for LightGBM, mean gain
    for XGBoost. CatBoost gives its default kind. They describe the training rows and flatter
    noise with many distinct values: compare them with `permutation_importance`.

    Parameters
    ----------
    model : fitted classifier or booster, or a pipeline or search that ends in one
        A pipeline's features are those that reach its last step, under their names there.
    feature_names : sequence, optional
        By default the names seen in fitting, or else the columns' positions. LightGBM keeps
        names with underscores in place of spaces.

    Returns
    -------
    DataFrame
        Indexed by ``feature``, with the one column ``importance``, falling.

    References
    ----------
    - Strobl, Boulesteix, Zeileis and Hothorn (2007). Bias in random forest variable importance
      measures: illustrations, sources and a solution. *BMC Bioinformatics* 8, 25.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = rk.datasets.blobs(1000)  # feature3 is noise, and still gets a share
    >>> tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    >>> rk.builtin_importance(tree).round(2)
              importance
    feature
    feature2        0.45
    feature1        0.32
    feature3        0.23
    """
    require_fitted(model)
    binary_classes(model)
    *before, last = steps_of(model)
    values = _shares(last)
    names = _names(before, last, len(values)) if feature_names is None else list(feature_names)
    if len(names) != len(values):
        raise InputError(f"There are {len(names):,} names for {len(values):,} features.")
    table = frame({"feature": names, "importance": values}, "feature")
    return table.sort_values("importance", ascending=False, kind="stable")


def _shares(model: Any) -> Array:
    values = _own_importances(model)
    if values is None:
        problem = "keeps no importances of its own"
    elif not (values >= -_ROUNDING * np.abs(values).sum()).all():
        problem = "has negative or missing importances, which are no shares of a whole"
    else:
        return np.asarray(values.clip(0) / (values.sum() or 1))
    raise _refusal(f"{type(model).__name__} {problem}")


def _refusal(problem: str) -> ModelError:
    return ModelError(f"{problem}. Use rk.permutation_importance, which works for any model.")


def _own_importances(model: Any) -> Array | None:
    library = library_of(model, "catboost", "lightgbm", "xgboost")
    if library == "xgboost":
        values = _of_xgboost(model)
    elif library == "lightgbm" and hasattr(model, "feature_importance"):
        _check_two_classes(model.num_model_per_iteration())
        values = model.feature_importance()
    elif library == "catboost":  # one loaded from a file has no feature_importances_
        with refusing_as("CatBoost cannot give its importances", "Use rk.permutation_importance."):
            values = model.get_feature_importance()
    else:
        values = getattr(model, "feature_importances_", None)
    return None if values is None else np.asarray(values, float)


def _of_xgboost(model: Any) -> Any:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    learner = json.loads(booster.save_config())["learner"]
    if learner["gradient_booster"]["name"] == "gblinear":
        raise _refusal("XGBoost's gblinear keeps coefficients, which are no importances")
    if booster is not model:
        return model.feature_importances_
    _check_two_classes(int(learner["learner_model_param"]["num_class"]))
    gains = booster.get_score(importance_type="gain")  # leaves out the features with no split
    names = booster.feature_names or [f"f{i}" for i in range(booster.num_features())]
    return [gains.get(name, 0) for name in names]


def _check_two_classes(n_margins: int) -> None:
    if n_margins > 2:
        raise not_binary(f"it is multiclass, with {n_margins} classes")


def _fitted_names(step: Any) -> Any:
    names = next((getattr(step, kept) for kept in _NAMES_KEPT_AS if hasattr(step, kept)), None)
    names = names() if callable(names) else names
    if names is None:
        return None
    # LightGBM and CatBoost make names up for the columns of an array.
    prefix = "" if library_of(step, "catboost") else "Column_"
    return None if list(names) == [f"{prefix}{i}" for i in range(len(names))] else names


def _names(before: list[Any], last: Any, size: int) -> list[Hashable]:
    """Follow the input's names through each step; a step that cannot say loses them."""
    transformers = [step for step in before if hasattr(step, "transform")]
    names = None
    for step in transformers:
        try:
            names = step.get_feature_names_out(names if _fitted_names(step) is None else None)
        except AttributeError:
            return _own_names(last, size)
    if names is None:
        return _own_names(last, size)
    if _fitted_names(transformers[0]) is not None:
        return list(names)
    # scikit-learn calls an array's columns x0, x1 and so on.
    width = getattr(transformers[0], "n_features_in_", 0)
    positions: dict[Hashable, Hashable] = {f"x{i}": i for i in range(width)}
    return [positions.get(name, name) for name in names]


def _own_names(last: Any, size: int) -> list[Hashable]:
    names = _fitted_names(last)
    return list(range(size) if names is None else names)
