"""Metrics that depend only on the order of the scores."""

from numbers import Real
from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking, memoized
from rankcut.errors import InputError
from rankcut.metrics.registry import Influence, also_called, metric
from rankcut.support.results import Array


def _negatives_above(ranking: Ranking) -> Array:
    """For each positive, the weight of the negatives that outrank it; a tie counts half."""
    placement, negative = ranking.placement, ranking.negative
    tied, ends = placement.ties
    if not len(tied):
        return negative.above(placement.negatives_below)
    # The ties come first, so that their scratch space is free again for the result.
    midway = (negative.above(placement.negatives_below.take(tied)) + negative.above(ends)) / 2
    above = negative.above(placement.negatives_below)
    above[..., tied] = midway
    return above


def _over_positives_below(ranking: Ranking, below: Array, values: Array | None) -> Array:
    """For each negative entry, the sum of ``values`` over the positives under it."""
    under = np.bincount(below, minlength=len(ranking.negative) + 1)[:-1].cumsum()
    if values is None:
        return under.astype(float)
    running = np.zeros((*values.shape[:-1], len(below) + 1))
    np.cumsum(values, axis=-1, out=running[..., 1:])
    return running.take(under, axis=-1)


def _auc_influence(ranking: Ranking) -> Influence:
    """DeLong's placement values, centred and scaled."""
    positive, placement, auc = ranking.positive, ranking.placement, roc_auc(ranking)[..., None]
    positives, negatives = (part.total[..., None] for part in ranking.classes)
    pairs = positives * negatives
    beaten = _over_positives_below(ranking, placement.negatives_below, positive.weight)
    if len(placement.ties[0]):
        beaten += _over_positives_below(ranking, placement.negatives_not_above, positive.weight)
        beaten /= 2
    return (
        ((1 - auc) * negatives - _negatives_above(ranking)) / pairs,
        ((1 - auc) * positives - beaten) / pairs,
    )


@metric("ROC AUC", influence=_auc_influence)
@memoized
def roc_auc(ranking: Ranking) -> Any:
    pairs = ranking.positive.total * ranking.negative.total
    return (pairs - ranking.positive.weighted_sum(_negatives_above(ranking))) / pairs


def _gini_influence(ranking: Ranking) -> Influence:
    positive, negative = _auc_influence(ranking)
    return 2 * positive, 2 * negative


@metric("Gini", bounds=(-1.0, 1.0), influence=_gini_influence)
def gini(ranking: Ranking) -> Any:
    return 2 * roc_auc(ranking) - 1


@metric("Partial AUC", in_summary=False, is_biased_by_folds=True)
def partial_auc(ranking: Ranking, max_fpr: float = 0.1) -> Any:
    """The area up to ``max_fpr``, standardised after McClish so that chance is one half."""
    if not isinstance(max_fpr, Real) or not 0 < max_fpr <= 1:
        raise InputError(f"max_fpr must be above 0 and at most 1, not {max_fpr!r}.")
    negative, placement = ranking.negative, ranking.placement
    # Each positive lifts the curve, evenly over the false positives that it is tied with.
    start = negative.above(placement.negatives_not_above) / negative.above([0])
    end = negative.above(placement.negatives_below) / negative.above([0])
    start_seen, end_seen = np.minimum(start, max_fpr), np.minimum(end, max_fpr)
    rising = (end_seen - start_seen) ** 2 / np.maximum(2 * (end - start), np.finfo(float).tiny)
    area = ranking.positive.weighted_sum(max_fpr - end_seen + rising) / ranking.positive.total
    chance = max_fpr**2 / 2
    return (1 + (area - chance) / (max_fpr - chance)) / 2


def at_each_positive(ranking: Ranking) -> tuple[Array, Array]:
    """True and false positives with the threshold at each positive's score."""
    return (
        ranking.positive.above(ranking.placement.own_ties[0]),
        ranking.negative.above(ranking.placement.negatives_below),
    )


def _average_precision_influence(ranking: Ranking) -> Influence:
    positive, placement = ranking.positive, ranking.placement
    tp, fp = at_each_positive(ranking)
    flagged, positives = tp + fp, positive.total[..., None]
    pull = positive.column("weight") / flagged / flagged / positives
    raised = (pull * fp).cumsum(axis=-1).take(placement.own_ties[1] - 1, axis=-1)
    return (
        (tp / flagged - average_precision(ranking)[..., None]) / positives + raised,
        -_over_positives_below(ranking, placement.negatives_below, pull * tp),
    )


@metric(
    "Average precision",
    needs=("positives",),
    influence=_average_precision_influence,
    is_biased_by_folds=True,
)
@memoized
def average_precision(ranking: Ranking) -> Any:
    tp, flagged = at_each_positive(ranking)
    flagged += tp
    if ranking.origin:  # a resample may have drawn nothing at the top
        np.maximum(flagged, np.finfo(float).tiny, out=flagged)
    tp /= flagged
    return ranking.positive.weighted_sum(tp) / ranking.positive.total


def gaps_at(ranking: Ranking, positive_index: Array, negative_index: Array) -> Array:
    """Recall minus the false positive rate."""
    gaps = ranking.positive.above(positive_index)
    gaps /= ranking.positive.above([0])
    passed = ranking.negative.above(negative_index)
    passed /= ranking.negative.above([0])
    gaps -= passed
    return gaps


@memoized
def every_gap(ranking: Ranking) -> Array:
    """With nobody flagged, and then at each score."""
    steps = ranking.placement.steps
    return gaps_at(ranking, steps.positive, steps.negative)


def largest_size(gaps: Array) -> Any:
    """``abs(gaps).max(axis=-1)``, without the copy."""
    return np.maximum(gaps.max(axis=-1), 0.0 - gaps.min(axis=-1))


@memoized
def widest_gaps(ranking: Ranking) -> tuple[Any, Any]:
    """The gap peaks at a positive's score, and is most negative just above one."""
    if ranking.origin:  # whose few scores are quicker taken all at once
        return every_gap(ranking).max(axis=-1), 0.0 - every_gap(ranking).min(axis=-1)
    placement = ranking.placement
    start, end = placement.own_ties
    ahead = gaps_at(ranking, start, placement.negatives_below).max(axis=-1)
    return ahead, 0.0 - gaps_at(ranking, end, placement.negatives_not_above).min(axis=-1)


@metric("KS", is_biased_by_folds=True)
def ks(ranking: Ranking) -> Any:
    return np.maximum(*widest_gaps(ranking))


@metric(
    "Equal error rate",
    higher_is_better=False,
    in_summary=False,
    is_share=True,
    is_biased_by_folds=True,
)
def eer(ranking: Ranking) -> Any:
    """Where the ROC curve, with straight lines across ties, misses as much as it falsely flags."""
    table = ranking.table
    fpr = table.fp / table.negatives
    excess = fpr - table.fn / table.positives
    after = np.maximum((excess >= 0).argmax(axis=-1), 1)[..., None]
    (low, high), (under, over) = (
        [np.take_along_axis(values, index, -1)[..., 0] for index in (after - 1, after)]
        for values in (fpr, excess)
    )
    return low + (high - low) * under / (under - over)


also_called("roc_auc", auc="AUC", auroc="AUROC", c_statistic="C-statistic")
also_called("gini", accuracy_ratio="Accuracy ratio", somers_d="Somers' D")
