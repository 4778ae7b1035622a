"""Analytic variances, from each row's influence on a metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.core.scores import SQUARED, WEIGHT
from rankcut.core.sorting import compact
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


def _terms(ranking: Ranking, influence: Influence, unbiased: bool) -> list[Array]:
    """Values whose squares add up to the variance: one per cluster, or per entry of each class."""
    parts = list(zip(ranking.classes, _centred(ranking, influence), strict=True))
    if ranking.is_clustered:
        codes, values = zip(*((p.clusters, p.column(WEIGHT) * v) for p, v in parts), strict=True)
        n = unit_counts(ranking)[2]
        totals = np.bincount(np.concatenate(codes), np.concatenate(values))
        return [totals * np.sqrt(n / max(n - 1, 1))]
    for (part, terms), size in zip(parts, effective_sizes(ranking), strict=True):
        if part.sums:
            terms *= np.sqrt(part.column(WEIGHT + SQUARED))
        if unbiased:
            terms *= np.sqrt(size / max(size - 1, 1))
    return [terms for _, terms in parts]


def _sum_of_squares(terms: Array) -> float:
    return float(np.einsum("i,i->", terms, terms))


def variance(ranking: Ranking, influence: Influence, *, unbiased: bool = True) -> float:
    """The variance under the sample's design. On a plain sample's AUC this is DeLong's."""
    return sum(map(_sum_of_squares, _terms(ranking, influence, unbiased)))


def _terms_by_unit(ranking: Ranking, measure: Measure) -> Array:
    """The terms, in order of cluster or of input row. The latest are kept for the next pair."""
    key = (measure, measure.cut and type(measure.cut.threshold))
    kept_key, terms = ranking.memo.get("terms by unit", (None, None))
    if kept_key != key:
        found = _terms(ranking, influence_of(ranking, measure), unbiased=True)
        terms = found[0]
        if not ranking.is_clustered:
            rows = compact([part.rows for part in ranking.classes if part.rows is not None])
            terms = np.zeros(max(int(some.max(initial=0)) for some in rows) + 1)
            terms[rows[0]], terms[rows[1]] = found
        ranking.memo["terms by unit"] = key, terms
    return terms  # type: ignore[no-any-return]


def variance_of_difference(rankings: Sequence[Ranking], measures: Sequence[Measure]) -> float:
    """For two rankings that share rows or clusters."""
    terms = [*map(_terms_by_unit, rankings, measures)]
    ids = [ranking.cluster_ids for ranking in rankings if ranking.cluster_ids is not None]
    if not ids:
        return _sum_of_squares(terms[0] - terms[1])
    (few, fewer_terms), (many, gaps) = sorted(zip(ids, terms, strict=True), key=lambda p: len(p[0]))
    places, gaps = many.searchsorted(few).clip(max=len(many) - 1), gaps.copy()
    is_shared = many[places] == few
    gaps[places[is_shared]] -= fewer_terms[is_shared]
    return _sum_of_squares(gaps) + _sum_of_squares(fewer_terms[~is_shared])
