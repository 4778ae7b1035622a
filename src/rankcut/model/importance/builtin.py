"""The importances that a tree model keeps from its own fitting."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.errors import InputError, ModelError
from rankcut.model.pipelines import steps_of
from rankcut.model.prediction import binary_classes, require_fitted
from rankcut.results import frame

if TYPE_CHECKING:
    import pandas as pd


def builtin_importance(
    model: Any, *, feature_names: Sequence[Hashable] | None = None
) -> "pd.DataFrame":
    """A tree model's own importances, as shares that add up to 1.

    These are the impurity (Gini) importances of scikit-learn's trees, forests and gradient
    boosting, and whichever kind a LightGBM or XGBoost model's ``importance_type`` names. They
    describe the training rows and flatter noise with many distinct values: compare them with
    `permutation_importance`.

    Parameters
    ----------
    model : fitted classifier, or a pipeline or search that ends in one
        A pipeline's features are those that reach its last step, under their names there.
    feature_names : sequence, optional
        By default the names seen in fitting, or else the columns' positions. LightGBM keeps
        names with underscores in place of spaces.

    Returns
    -------
    DataFrame
        The column ``importance``, by feature, falling.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier(max_depth=3).fit(X, y)
    >>> rk.builtin_importance(tree).index[-1]
    'noise'
    """
    require_fitted(model)
    binary_classes(model)
    *before, last = steps_of(model)
    if not hasattr(last, "feature_importances_"):
        raise ModelError(
            f"{type(last).__name__} keeps no importances of its own. "
            "Use rk.permutation_importance, which works for any model."
        )
    values = np.asarray(last.feature_importances_, float)
    names = _names(before, last, len(values)) if feature_names is None else list(feature_names)
    if len(names) != len(values):
        raise InputError(f"There are {len(names):,} names for {len(values):,} features.")
    table = frame({"feature": names, "importance": values / (values.sum() or 1)}, "feature")
    return table.sort_values("importance", ascending=False, kind="stable")


def _fitted_names(step: Any) -> Any:
    names = getattr(step, "feature_names_in_", None)
    # LightGBM makes names up for the columns of an array.
    made_up = names is not None and list(names) == [f"Column_{i}" for i in range(len(names))]
    return None if made_up else names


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
