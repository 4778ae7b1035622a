"""Choose the fastest way to score shuffled rows that is sure to match the model."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from rankcut.model.features import Features, features_of
from rankcut.model.importance.ensembles import Ensemble, read_ensemble
from rankcut.model.importance.linear import linear_shuffler
from rankcut.model.importance.plain import PlainShuffler, Shuffler, agree
from rankcut.model.importance.probe import Probe
from rankcut.model.importance.trees import can_compile, tree_shuffler
from rankcut.model.pipelines import column_sources, steps_of
from rankcut.model.prediction import Predictor
from rankcut.support.results import Array

# With fewer rows times trees times shuffles, asking the model beats compiling the tree walk.
WORTH_COMPILING = 20_000_000

type Shortcut = Callable[[Features], Shuffler | None]


def choose_shuffler(
    predictor: Predictor,
    table: Features,
    scores: Array,
    groups: Sequence[Array],
    n_repeats: int,
    flags: Callable[[Array], Array],
) -> tuple[Shuffler, list[Array]]:
    """A shuffler, and the groups as columns of the table that it works on.

    ``flags`` says which scores reach the fixed thresholds; rounding may carry none across.
    """
    if predictor.method is None:
        return PlainShuffler(predictor, table, scores), list(groups)
    probe = Probe(predictor, table)
    rest, encoded, sources = _past_encoders(predictor, table)
    encoded_groups = [np.flatnonzero(np.isin(sources, group)) for group in groups]
    ensemble = read_ensemble(rest)
    for build in _shortcuts(rest, scores, ensemble, len(groups) * n_repeats):
        shuffler = build(encoded)
        if (
            shuffler is not None
            and agree(shuffler.baseline, scores)
            and np.array_equal(flags(shuffler.baseline), flags(scores))
            and probe.confirms(partial(_scores_by, build), encoded, sources)
        ):
            return shuffler, encoded_groups
    used = np.ones(len(sources), bool) if ensemble is None else ensemble.used(len(sources))
    is_shortcut = rest.model is not predictor.model or not used.all()
    if is_shortcut and probe.confirms(rest.__call__, encoded, sources, used):
        return PlainShuffler(rest, encoded, scores, used), encoded_groups
    return PlainShuffler(predictor, table, scores), list(groups)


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
    predictor: Predictor, scores: Array, ensemble: Ensemble | None, shuffles: int
) -> Iterator[Shortcut]:
    yield partial(linear_shuffler, predictor, dtype=scores.dtype)
    if ensemble is not None and ensemble.is_walkable:
        work = len(scores) * len(ensemble.trees) * shuffles * ensemble.effort
        if work >= WORTH_COMPILING and can_compile():
            yield partial(tree_shuffler, ensemble)


def _scores_by(build: Shortcut, X: object) -> Array | None:
    shuffler = build(features_of(X))
    return None if shuffler is None else shuffler.baseline
