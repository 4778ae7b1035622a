"""Analytic variances, from each row's influence on a metric."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import COUNT, SQUARED, WEIGHT
from rankcut.inference.resample import pooled_at
from rankcut.metrics.measure import Measure
from rankcut.metrics.registry import Influence
from rankcut.support.results import Array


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
        threshold = measure.level(ranking)
        slopes = gradient(measure, cells_of(ranking.counts_at(threshold)))
        return influence_at(ranking, threshold, slopes)
    assert measure.metric.influence is not None
    with np.errstate(all="ignore"):
        return measure.metric.influence(ranking, **measure.options)


def _centred(ranking: Ranking, influence: Influence) -> Influence:
    """Take out what cannot vary: the total weight, or each class's if prevalence was given."""
    sums = [part.weighted_sum(v) for part, v in zip(ranking.classes, influence, strict=True)]
    means = [sum(sums) / ranking.total] * 2
    if ranking.design.fixed_prevalence:
        means = [total / part.total for total, part in zip(sums, ranking.classes, strict=True)]
    return influence[0] - means[0], influence[1] - means[1]


def _terms(ranking: Ranking, influence: Influence, unbiased: bool) -> list[Array]:
    return ranking.design.variance_terms(ranking.classes, _centred(ranking, influence), unbiased)


class Spread(NamedTuple):
    """An estimate's standard error and skewness, and the error if its parts shared no rows."""

    se: float
    skewness: float = 0.0
    apart: float = math.nan


def skewness(terms: Array, repeats: Any = 1.0) -> float:
    """Of a sum of independent terms, each of which stands for that many equal ones."""
    with np.errstate(all="ignore"):
        squares = terms * terms
        third = np.einsum("i,i->", squares, terms / np.sqrt(repeats))
        return float(np.nan_to_num(third / squares.sum() ** 1.5, posinf=0, neginf=0))


def spread_of(ranking: Ranking, measure: Measure, edges: Array) -> Spread:
    """Independent rows give their skewness from bins, so that every source gives the same."""
    terms = _terms(ranking, influence_of(ranking, measure), True)
    se = math.sqrt(sum(map(_sum_of_squares, terms)))
    if not ranking.design.has_independent_rows:
        return Spread(se, skewness(terms[0]))
    pooled = pooled_at(ranking, edges)
    sizes = [p.column(WEIGHT) ** 2 / p.column(WEIGHT + SQUARED) for p in pooled.classes]
    terms = _terms(pooled, influence_of(pooled, measure), False)
    return Spread(se, skewness(np.concatenate(terms), np.concatenate(sizes)))


def _sum_of_squares(terms: Array) -> float:
    return float(np.einsum("i,i->", terms, terms))


def variance(ranking: Ranking, influence: Influence, *, unbiased: bool = True) -> float:
    """The variance under the sample's design. On a plain sample's AUC this is DeLong's."""
    return sum(map(_sum_of_squares, _terms(ranking, influence, unbiased)))


@memoized
def _latest_terms(ranking: Ranking) -> dict[str, Any]:
    """Each model meets every other in turn, so its terms are kept for the next pair."""
    return {}


def _terms_by_unit(ranking: Ranking, measure: Measure) -> tuple[Array | None, Array]:
    latest, asked = _latest_terms(ranking), (measure, measure.cut and type(measure.cut.threshold))
    kept_for, found = latest.get("terms", (None, None))
    if kept_for != asked:
        found = ranking.design.by_unit(_terms(ranking, influence_of(ranking, measure), True))
        latest["terms"] = asked, found
    return found  # type: ignore[no-any-return]


def errors_of_a_sum(weighted: Iterable[tuple[Ranking, Measure, float]]) -> tuple[float, float]:
    """The standard error of a weighted sum over rankings that share units, and if they did not.

    They are taken one at a time, so that a thousand need no more memory than one.
    """
    totals, apart = np.zeros(0), 0.0
    for ranking, measure, factor in weighted:
        ids, terms = ranking.design.by_unit(_terms(ranking, influence_of(ranking, measure), True))
        terms = factor * terms
        if (size := len(terms) if ids is None else int(ids.max()) + 1) > len(totals):
            totals = np.append(totals, np.zeros(size - len(totals)))
        totals[slice(len(terms)) if ids is None else ids] += terms
        apart += _sum_of_squares(terms)
    return math.sqrt(_sum_of_squares(totals)), math.sqrt(apart)


def spread_of_difference(rankings: Sequence[Ranking], measures: Sequence[Measure]) -> Spread:
    """For two rankings that share rows or clusters."""
    (ids, terms), (other_ids, other_terms) = map(_terms_by_unit, rankings, measures)
    if ids is None or other_ids is None:
        gaps = terms - other_terms
    else:
        places = np.unique(np.concatenate([ids, other_ids]), return_inverse=True)[1]
        gaps = np.bincount(places, np.concatenate([terms, -other_terms]))
    repeats: Any = 1.0
    if rankings[0].design.has_independent_rows and COUNT in rankings[0].positive.sums:
        counts = [part.column(COUNT) for part in rankings[0].classes]
        repeats = rankings[0].design.by_unit(counts)[1].clip(1)
    apart = math.sqrt(_sum_of_squares(terms) + _sum_of_squares(other_terms))
    return Spread(math.sqrt(_sum_of_squares(gaps)), skewness(gaps, repeats), apart)
