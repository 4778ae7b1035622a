"""Copy and fit an estimator, whichever library it is from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rankcut.errors import ModelError


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def unfitted_copy(model: Any) -> Any:
    """scikit-learn's ``clone``, also for a model that copies its parameters, as CatBoost does."""
    from sklearn.base import clone

    try:
        return clone(model, safe=False)
    except RuntimeError:
        if isinstance(model, list | tuple):
            return type(model)(unfitted_copy(one) for one in model)
        if not is_estimator(model):
            raise
        params = model.get_params(deep=False)
        return type(model)(**{name: unfitted_copy(value) for name, value in params.items()})


def fitted_copy(model: Any, X: Any, y: Any, params: Mapping[str, Any]) -> Any:
    with refusing_as(f"{type(model).__name__} cannot be fitted to a fold's training rows"):
        copy = unfitted_copy(model)
        copy.fit(X, y, **params)
    return copy


@contextmanager
def refusing_as(problem: str, way_out: str = "") -> Iterator[None]:
    """Turn whatever a library raises into a `ModelError` of one line that quotes it."""
    try:
        yield
    except MemoryError, Warning:
        raise
    except Exception as error:
        cause = (error.__cause__ or error) if isinstance(error, ModelError) else error
        said = " ".join(str(cause).split()).rstrip(".") or type(cause).__name__
        raise ModelError(f"{problem}: {said}. {way_out}".rstrip()) from cause


def takes_pairs(model: Any) -> bool:
    """Whether X is a kernel or distances, with a column for each training row."""
    try:
        return bool(model.__sklearn_tags__().input_tags.pairwise)
    except AttributeError:  # it, or a step of it, has no tags
        return False
