"""Choose the fastest way to score shuffled rows that is sure to match the model."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from rankcut.model.features import Features, features_of
from rankcut.model.importance.ensembles import Ensemble, read_ensemble
from rankcut.model.importance.linear import linear_engine
from rankcut.model.importance.plain import Engine, PlainEngine, agree
from rankcut.model.importance.trees import tree_engine
from rankcut.model.pipelines import column_sources, steps_of
from rankcut.model.prediction import Predictor
from rankcut.results import Array

# With fewer rows times trees times shuffles, asking the model beats compiling the tree walk.
WORTH_COMPILING = 20_000_000


def choose_engine(
    predictor: Predictor,
    table: Features,
    scores: Array,
    groups: Sequence[Array],
    n_repeats: int,
    thresholds: Sequence[Any],
) -> tuple[Engine, list[Array]]:
    """An engine, and the groups as columns of the table that it works on."""
    if predictor.method is None:
        return PlainEngine(predictor, table, scores), list(groups)
    predictor, table, sources = _past_encoders(predictor, table)
    groups = [np.flatnonzero(np.isin(sources, group)) for group in groups]
    ensemble = read_ensemble(predictor)
    for engine in _shortcuts(predictor, table, scores, ensemble, len(groups) * n_repeats):
        if engine is not None and _matches(engine.baseline, scores, thresholds):
            return engine, groups
    used = None if ensemble is None else ensemble.used(table.n_columns)
    return PlainEngine(predictor, table, scores, used), groups


def _past_encoders(predictor: Predictor, table: Features) -> tuple[Predictor, Features, Array]:
    """Run a pipeline's leading column-wise steps once: shuffling their output is the same.

    Gives the rest of the model, its input, and the source in X of each column of that.
    """
    steps, sources = steps_of(predictor.model, exact=True), np.arange(table.n_columns)
    while len(steps) > 1:
        # A ColumnTransformer picks by name, so it accepts columns in another order.
        if list(getattr(steps[0], "feature_names_in_", table.names)) != table.names:
            break
        found = column_sources(steps[0], table.n_columns)
        if found is None:
            break
        encoded = features_of(steps[0].transform(table.take(np.arange(table.n_rows))))
        if encoded.n_columns != len(found):
            break
        steps, table, sources = steps[1:], encoded, sources[found]
    if len(steps) == 1:
        return predictor._replace(model=steps[0]), table, sources
    from sklearn.pipeline import make_pipeline

    return predictor._replace(model=make_pipeline(*steps)), table, sources


def _shortcuts(
    predictor: Predictor, table: Features, scores: Array, ensemble: Ensemble | None, shuffles: int
) -> Iterator[Engine | None]:
    yield linear_engine(predictor, table, scores.dtype)
    if ensemble is not None:
        work = table.n_rows * len(ensemble.trees) * shuffles * ensemble.effort
        if work >= WORTH_COMPILING and find_spec("numba"):
            yield tree_engine(ensemble, table)


def _matches(found: Array, scores: Array, thresholds: Sequence[Any]) -> bool:
    """The model's own scores but for rounding, which carries none across a fixed threshold."""
    return agree(found, scores) and all(
        np.array_equal(found >= threshold, scores >= threshold) for threshold in thresholds
    )
