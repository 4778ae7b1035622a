"""Probabilities that reach exactly 0 or 1 tie rows which the model itself still orders."""

from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.inputs.memory import dataset_of
from rankcut.inputs.rows import Rows
from rankcut.metrics.rank import roc_auc
from rankcut.model.prediction import Predictor
from rankcut.results import Array


def hidden_margins(predictor: Predictor, X: Any, scores: Array) -> Array | None:
    """The decision values, if the probabilities saturate and otherwise rank as they do."""
    if predictor.method != "predict_proba" or not hasattr(predictor.model, "decision_function"):
        return None
    if max(np.count_nonzero(scores == 0), np.count_nonzero(scores == 1)) < 2:
        return None
    margins = predictor._replace(method="decision_function")(X)
    if not np.array_equal(np.isnan(margins), np.isnan(scores)):
        return None
    return None if (np.diff(scores[margins.argsort()]) < -1e-6).any() else margins


def rankings_of(rows: Rows, margins: dict[str, Array | None]) -> dict[str, Ranking]:
    """By model, each with a finer one where ``margins`` for the same rows change its AUC."""
    rankings = dataset_of(rows).rankings
    if all(some is None for some in margins.values()):
        return rankings
    scores = {m: rows.scores[m] if some is None else some for m, some in margins.items()}
    for model, finer in dataset_of(rows._replace(scores=scores)).rankings.items():
        if all(map(len, finer.classes)) and abs(roc_auc(finer) - roc_auc(rankings[model])) > 1e-12:
            rankings[model] = Ranking(*rankings[model].classes, finer=finer)
    return rankings
