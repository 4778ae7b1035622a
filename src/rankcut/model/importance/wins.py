"""The unweighted AUC and each row's influence on it, from one sort of all the rows.

With a quick model, the metric is most of the work of importance. This gives what the registry's
``roc_auc`` gives in under half the time, because it never has to part the rows by class.
"""

import numpy as np

from rankcut.core.sorting import run_starts, sort_with_order
from rankcut.support.results import Array


class Wins:
    """A row wins each pair with the other class that is in the right order, and half a tie."""

    def __init__(self, is_positive: Array) -> None:
        self._labels = is_positive.astype(np.int32)
        self._positives = int(np.count_nonzero(is_positive))
        negatives = len(is_positive) - self._positives
        self._pairs = self._positives * negatives
        self._opponents = np.where(is_positive, negatives, self._positives) / self._pairs
        self._lead = np.arange(1, len(is_positive) + 1, dtype=np.int32) - np.int32(self._positives)

    def auc_and_influence(self, scores: Array) -> tuple[float, Array]:
        ordered, order = sort_with_order(scores)
        labels = self._labels.take(order)
        positives_so_far = labels.cumsum(dtype=np.int32)
        if (ordered[1:] == ordered[:-1]).any():
            edges = np.append(run_starts(ordered), len(ordered))
            before = np.concatenate([[0], positives_so_far.take(edges[1:] - 1)])
            middle, so_far = (
                ((v[1:] + v[:-1]) / 2).repeat(np.diff(edges)) for v in (edges, before)
            )
            wins = labels * (middle - self._positives) - so_far
        else:
            wins = labels * self._lead
            wins -= positives_so_far
        # A negative beats the positives above it, and a positive the negatives below it.
        wins += self._positives
        auc = float(wins.sum()) / 2 / self._pairs
        influence = np.empty(len(scores))
        influence[order] = wins * (1 / self._pairs)
        influence -= auc * self._opponents
        return auc, influence
