"""Find the parameters by which a model refers to particular columns."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rankcut.model.fitting import is_estimator
from rankcut.model.pipelines import exact_type

# The parameter of each class that must not exceed the number of columns.
_COUNTS = {
    "BaggingClassifier": "max_features",
    "BaseDecisionTree": "max_features",
    "BaseForest": "max_features",
    "FactorAnalysis": "n_components",
    "FastICA": "n_components",
    "FeatureAgglomeration": "n_clusters",
    "GradientBoostingClassifier": "max_features",
    "IncrementalPCA": "n_components",
    "NeighborhoodComponentsAnalysis": "n_components",
    "PCA": "n_components",
    "RFE": "n_features_to_select",
    "RFECV": "min_features_to_select",
    "SelectFromModel": "max_features",
    "SelectKBest": "k",
    "TruncatedSVD": "n_components",
}
# These refer to columns even as one number, a text, or something made from all the columns.
_ALWAYS = re.compile(
    r"(cat|categorical|ignored?|text|embedding)_(feature|column)s?|mc|monoton\w+_(cst|constraints?)"
    r"|interaction_(cst|constraints)|\w*feature_(weights|penalties|contrib?|penalty|quantization)"
    r"|forced_?(splits|bins)\w*|eval_set|eval_X|X_val|init_model|xgb_model|coef_init"
)
# These do when they hold several values.
_IF_SEVERAL = re.compile(r"feature|col(s|umn)|categor|variables|constraint")
_NEVER = {"class_prior", "class_weight", "class_weights", "hidden_layer_sizes", "priors", "cv"}
_BY_RULE = {"", "auto", "from_dtype", "no_interactions", "pairwise"}


def count_parameter(estimator: Any) -> str | None:
    """The parameter, if it is set, that says how many columns the estimator needs at least."""
    name = next((_COUNTS[k.__name__] for k in type(estimator).__mro__ if k.__name__ in _COUNTS), "")
    return name if isinstance(getattr(estimator, name, None), int | np.integer) else None


def may_pick_columns(model: Any) -> bool:
    """Whether some step runs the user's own code on X, which may ask for any column."""
    for step in filter(is_estimator, model.get_params().values()):
        if exact_type(step) == "FunctionTransformer":
            if step.func is not None and not isinstance(step.func, np.ufunc):
                return True
        elif exact_type(step) is None and hasattr(step, "transform"):
            return True
    return False


def column_references(
    params: Mapping[Any, Any], columns: Sequence[Hashable]
) -> Iterator[tuple[str, Any]]:
    """The name and value of each parameter that refers to columns, by place or by name.

    A false alarm only keeps some constant columns, so this errs toward finding too many.
    """
    from sklearn.compose import ColumnTransformer

    for path, value in params.items():
        name = str(path).rpartition("__")[2]
        if isinstance(value, ColumnTransformer):
            yield str(path), [selection for _, _, selection in value.transformers]
        elif name in ("param_grid", "param_distributions"):
            for grid in value if isinstance(value, list) else [value]:
                yield from _in_grid(grid, columns)
        elif _refers(name, value, columns):
            yield str(path), value


def _in_grid(grid: Mapping[str, Any], columns: Sequence[Hashable]) -> Iterator[tuple[str, Any]]:
    """A count that a search sets cannot be lowered beforehand, so it needs every column too."""
    for path, choices in grid.items():
        if path.rpartition("__")[2] in _COUNTS.values():
            yield path, None
        for choice in choices if _is_several(choices) else []:
            inner = choice.get_params() if is_estimator(choice) else {}
            yield from column_references({path: choice, **inner}, columns)


def _refers(name: str, value: Any, columns: Sequence[Hashable]) -> bool:
    if value is None or isinstance(value, bool) or name in _NEVER:
        return False
    if isinstance(value, str):
        return value not in _BY_RULE and bool(_ALWAYS.fullmatch(name))
    if _ALWAYS.fullmatch(name):
        return True
    if not _is_several(value):
        return False
    items = list(value)
    if any(isinstance(item, tuple) and any(map(is_estimator, item)) for item in items):
        return False  # the steps of a pipeline or the members of an ensemble
    is_named = any(isinstance(item, str) and item in columns for item in items)
    return is_named or len(items) == len(columns) or bool(_IF_SEVERAL.search(name))


def _is_several(value: Any) -> bool:
    is_array = not isinstance(value, type) and bool(getattr(value, "shape", ()))
    return is_array or isinstance(value, list | tuple | set | range | Mapping)


def columns_reached(value: Any) -> int:
    """How many leading columns a reference by place can depend on; 0 for one by name."""
    written = str(value.tolist() if hasattr(value, "tolist") else value)
    places = re.findall(r"\b(?:\d+|True|False)\b", written)
    return max([len(places), *(int(place) + 1 for place in places if place.isdecimal())])
