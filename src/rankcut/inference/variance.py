"""Analytic variances, from each row's influence on a metric."""

from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.core.scores import SQUARED, WEIGHT
from rankcut.inference.design import effective_sizes, unit_counts
from rankcut.metrics.measure import Measure
from rankcut.metrics.registry import Influence
from rankcut.results import Array


def is_analytic(measure: Measure) -> bool:
    if measure.cut is None:
        return measure.metric.influence is not None
    return measure.cut.threshold is not None and "payoff" not in measure.metric.needs


def cells_of(counts: Counts) -> Array:
    """tp, fp, fn and tn at a single threshold."""
    return np.concatenate([counts.tp, counts.fp, counts.fn, counts.tn])


def counts_of(cells: Array) -> Counts:
    tp, fp, fn, tn = (cells[..., [index]] for index in range(4))
    return Counts(tp, fp, tp + fn, fp + tn)


def gradient(measure: Measure, cells: Array) -> Array:
    """The slope of a metric along each of the four counts; zero along an empty one."""
    steps = 1e-5 * cells
    up, down = measure.of_counts(counts_of(cells + np.multiply.outer([1, -1], np.diag(steps))))
    with np.errstate(all="ignore"):
        return np.where(cells > 0, (up - down)[:, 0] / (2 * steps), 0.0)


def influence_at(ranking: Ranking, threshold: Any, slopes: Array) -> Influence:
    """A row's influence at a fixed threshold is the slope of the cell that it falls in."""
    found = []
    for part, flagged, passed in zip(ranking.classes, slopes[:2], slopes[2:], strict=True):
        values = np.full(len(part), flagged)
        values[: int(part.first_flagged(threshold))] = passed
        found.append(values)
    return found[0], found[1]


def influence_of(ranking: Ranking, measure: Measure) -> Influence:
    if measure.cut is not None:
        threshold = measure.cut.threshold
        slopes = gradient(measure, cells_of(ranking.counts_at(threshold)))
        return influence_at(ranking, threshold, slopes)
    assert measure.metric.influence is not None
    with np.errstate(all="ignore"):
        return measure.metric.influence(ranking, **measure.options)


def _centred(ranking: Ranking, influence: Influence) -> Influence:
    """Take out what cannot vary: the total weight, or each class's if prevalence was given."""
    sums = [part.weighted_sum(v) for part, v in zip(ranking.classes, influence, strict=True)]
    means = [sum(sums) / ranking.total] * 2
    if ranking.fixed_prevalence:
        means = [total / part.total for total, part in zip(sums, ranking.classes, strict=True)]
    return influence[0] - means[0], influence[1] - means[1]


def cluster_totals(ranking: Ranking, influence: Influence) -> Array:
    """Each cluster's influence, scaled so that the squares add up to an unbiased variance."""
    parts = zip(ranking.classes, _centred(ranking, influence), strict=True)
    codes, values = zip(*((p.clusters, p.column(WEIGHT) * v) for p, v in parts), strict=True)
    n = unit_counts(ranking)[2]
    totals = np.bincount(np.concatenate(codes), np.concatenate(values))
    return totals * np.sqrt(n / max(n - 1, 1))  # type: ignore[no-any-return]


def variance(ranking: Ranking, influence: Influence, *, unbiased: bool = True) -> float:
    """The variance under the sample's design. On a plain sample's AUC this is DeLong's."""
    if ranking.is_clustered:
        return float(np.square(cluster_totals(ranking, influence)).sum())
    total = 0.0
    centred = _centred(ranking, influence)
    for part, values, size in zip(ranking.classes, centred, effective_sizes(ranking), strict=True):
        values *= values
        if part.sums:
            values *= part.column(WEIGHT + SQUARED)
        total += float(values.sum()) * (size / max(size - 1, 1) if unbiased else 1)
    return total


def paired_influence(first: Ranking, second: Ranking, measures: list[Measure]) -> Influence:
    """Each row's influence on first minus second, in the order of the first's entries."""
    rows = [part.rows for part in (*first.classes, *second.classes) if part.rows is not None]
    by_row = np.empty(max(int(some.max(initial=0)) for some in rows) + 1)
    by_row[rows[2]], by_row[rows[3]] = influence_of(second, measures[1])
    positive, negative = influence_of(first, measures[0])
    return positive - by_row.take(rows[0]), negative - by_row.take(rows[1])
