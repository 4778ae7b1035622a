"""See inside pipelines: their steps, and which input column each encoded column comes from."""

from typing import Any

import numpy as np

from rankcut.support.results import Array

_ONE_TO_ONE = {
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "OrdinalEncoder",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
    "TargetEncoder",
}
_SELECTORS = {"RFE", "RFECV", "SelectFromModel", "SelectKBest", "VarianceThreshold"}


def exact_type(estimator: Any, library: str = "sklearn") -> str | None:
    """The name of the estimator's class if the library itself defines it, so not a subclass."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.partition(".")[0] == library else None


def library_of(estimator: Any, *libraries: str) -> str | None:
    """Which of some libraries defines the estimator's class, or a class that it extends."""
    found = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((library for library in found if library in libraries), None)


def steps_of(model: Any, *, exact: bool = False) -> list[Any]:
    """The estimators that X passes through, with pipelines, searches and freezing unwrapped.

    With ``exact`` only scikit-learn's own wrappers are opened, as others may do anything.
    """
    if exact and exact_type(model) is None:
        return [model]
    if exact_type(model) == "FrozenEstimator":
        return steps_of(model.estimator, exact=exact)
    if hasattr(model, "best_estimator_"):
        return steps_of(model.best_estimator_, exact=exact)
    if not hasattr(model, "steps"):
        return [model]
    active = (step for _, step in model.steps if step not in (None, "passthrough"))
    return [inner for step in active for inner in steps_of(step, exact=exact)]


def is_one_to_one(step: Any) -> bool:
    """Whether each value that a step gives is decided by the same value of its input."""
    kind = exact_type(step)
    return kind in _ONE_TO_ONE or (kind == "FunctionTransformer" and step.func is None)


def column_sources(step: Any, width: int) -> Array | None:
    """For each column that a fitted step gives, the one input column that decides it.

    None unless the step is known to work column by column and row by row.
    """
    kind, own = exact_type(step), np.arange(width)
    if is_one_to_one(step):
        return own
    if kind in _SELECTORS:
        return np.flatnonzero(step.get_support())
    if kind == "OneHotEncoder":
        return own.repeat(_one_hot_widths(step))
    if kind == "KBinsDiscretizer":
        return own if step.encode == "ordinal" else own.repeat(step.n_bins_)
    if kind == "SimpleImputer":
        fills = step.statistics_
        kept = own if step.keep_empty_features else own[fills == fills]
        return np.concatenate([kept, step.indicator_.features_]) if step.add_indicator else kept
    if kind == "ColumnTransformer":
        return _side_by_side(step, width)
    return _in_turn(steps_of(step, exact=True), own) if kind == "Pipeline" else None


def _one_hot_widths(encoder: Any) -> list[int]:
    none = [None] * len(encoder.categories_)
    rare = getattr(encoder, "infrequent_categories_", none)
    dropped = none if encoder.drop_idx_ is None else encoder.drop_idx_
    return [
        len(levels) - (0 if pooled is None else len(pooled) - 1) - (drop is not None)
        for levels, pooled, drop in zip(encoder.categories_, rare, dropped, strict=True)
    ]


def _in_turn(steps: list[Any], sources: Array) -> Array | None:
    for step in steps:
        found = column_sources(step, len(sources))
        if found is None:
            return None
        sources = sources[found]
    return sources


def _side_by_side(transformer: Any, width: int) -> Array | None:
    import pandas as pd
    from sklearn.utils import _safe_indexing  # public, despite its name

    names = getattr(transformer, "feature_names_in_", None)
    positions = pd.DataFrame([range(width)], columns=names)
    parts = [np.zeros(0, int)]
    for name, step, selection in transformer.transformers_:
        place = transformer.output_indices_[name]
        if place.start == place.stop:
            continue
        taken = np.ravel(_safe_indexing(positions, selection, axis=1))
        found = _in_turn([step], taken)
        if found is None or len(found) != place.stop - place.start:
            return None
        parts.append(found)
    return np.concatenate(parts)
