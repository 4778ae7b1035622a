"""Give a model only some columns of X, so that each of its parameters keeps its meaning."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from rankcut.errors import ModelError
from rankcut.model.column_parameters import (
    column_references,
    columns_reached,
    count_parameter,
    may_pick_columns,
)
from rankcut.model.features import Features, features_of
from rankcut.model.fitting import is_estimator, refusing_as, takes_pairs, unfitted_copy
from rankcut.model.folds import Folds
from rankcut.model.prediction import Predictor
from rankcut.support.results import Array


class _Encoding(NamedTuple):
    """The columns that some transformers give. ``names`` is empty if they cannot say."""

    width: int
    names: list[str]

    def starts_like(self, other: "_Encoding", size: int) -> bool:
        return self.names[:size] == other.names[:size] if self.names else self.width == other.width


class Narrowing:
    """A model that refers to columns gets them all, with the dropped ones held constant.

    Any other gets only those that are left. A count of columns is lowered to those that arrive.
    """

    def __init__(self, model: Any, table: Features, folds: Folds, *, order_only: bool) -> None:
        if takes_pairs(model):
            raise ModelError(
                "The model takes a precomputed kernel or distances, whose columns are rows and "
                "not features. Pass the features, and a model that computes its own kernel."
            )
        self._model, self._table, self._folds, self._order_only = model, table, folds, order_only
        self._params = {**model.get_params(), **folds.params}
        self._references = dict(column_references(self._params, table.names))
        self._keeps_places = bool(self._references) or may_pick_columns(model)

    def view(self, rows: Array, columns: Array) -> Any:
        table = self._table
        if not self._keeps_places:
            return features_of(table.take(rows)).select(columns.tolist())
        dropped = np.setdiff1d(np.arange(table.n_columns), columns)
        # The rows that give the constants ride along at the end.
        givers, giver_of = np.unique(self._first_present[dropped], return_inverse=True)
        part = features_of(table.take(np.concatenate([rows, givers])))
        everyone = np.arange(part.n_rows)
        for index in range(len(givers)):
            donors = np.full_like(everyone, len(rows) + index)
            part = features_of(part.mixed(everyone, donors, dropped[giver_of == index]))
        return part.take(everyone[: len(rows)])

    @cached_property
    def _first_present(self) -> Array:
        """A missing constant will not do: an imputer would drop its column."""
        return np.array([self._table.first_present(i) for i in range(self._table.n_columns)])

    def places(self, columns: Array, some: Array) -> Array:
        """Where some of ``columns`` are in their `view`."""
        return some if self._keeps_places else columns.searchsorted(some)

    def fit(self, rows: Array, columns: Array) -> Predictor:
        fit = partial(self._folds.fit, positions=rows, order_only=self._order_only)
        if len(columns) == self._table.n_columns:
            return fit(self._model, self.view(rows, columns))
        model = unfitted_copy(self._model)
        with refusing_as(
            f"The model fits with all {self._table.n_columns} features, but not {len(columns)}",
            "Change that step or parameter so that it takes any number of them.",
        ):
            for path, step, before in _steps(model):
                if count := count_parameter(step):
                    width = self._layout(before, rows, columns).width
                    step.set_params(**{count: min(getattr(step, count), width)})
                if before:
                    self._check_places(path, before, rows, columns)
            return fit(model, self.view(rows, columns))

    def _check_places(self, path: str, before: list[Any], rows: Array, columns: Array) -> None:
        """An encoder or a selector gives fewer columns for a constant, which moves the rest."""
        for name, value in self._references.items():
            if path in (name, name.rpartition("__")[0]) and (width := columns_reached(value)):
                whole = self._layout(before, rows, np.arange(self._table.n_columns))
                if not whole.starts_like(self._layout(before, rows, columns), width):
                    raise ModelError(f"{name} refers to places that the steps before it then move.")

    def _layout(self, transformers: list[Any], rows: Array, columns: Array) -> _Encoding:
        from sklearn.pipeline import make_pipeline

        if not transformers:
            return _Encoding(self._table.n_columns if self._keeps_places else len(columns), [])
        pipeline = make_pipeline(*unfitted_copy(transformers))
        width = pipeline.fit_transform(self.view(rows, columns), self._folds.labels(rows)).shape[1]
        try:
            return _Encoding(width, list(pipeline.get_feature_names_out()))
        except AttributeError:
            return _Encoding(width, [])


def _steps(
    model: Any, path: str = "", before: tuple[Any, ...] = ()
) -> Iterator[tuple[str, Any, list[Any]]]:
    """Each estimator that X reaches, with its parameter path and the transformers on the way."""
    yield path, model, list(before)
    prefix = f"{path}__" if path else ""
    params = model.get_params(deep=False)
    if is_estimator(params.get("estimator")):
        yield from _steps(params["estimator"], f"{prefix}estimator", before)
    for kind in ("estimators", "transformer_list", "steps"):
        members = params.get(kind)
        for member in members if isinstance(members, list | tuple) else []:
            if isinstance(member, tuple) and is_estimator(step := member[1]):
                yield from _steps(step, prefix + member[0], before)
                if kind == "steps" and hasattr(step, "transform"):
                    before = (*before, step)
