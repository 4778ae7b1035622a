"""Choose the fastest way to score shuffled rows that is sure to match the model."""

from collections.abc import Sequence
from typing import Any

from rankcut.model.features import Features
from rankcut.model.importance.plain import Engine, PlainEngine
from rankcut.model.prediction import Predictor
from rankcut.results import Array


def choose_engine(
    predictor: Predictor,
    table: Features,
    baseline: Array,
    groups: Sequence[Array],
    n_repeats: int,
    thresholds: Any,
) -> tuple[Engine, list[Array]]:
    return PlainEngine(predictor, table, baseline), list(groups)
