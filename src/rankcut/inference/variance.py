"""Analytic variances, from each row's influence on a metric."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import COUNT, SQUARED, WEIGHT
from rankcut.inference.resample import edges_for_probabilities, pooled_at, usual_edges
from rankcut.metrics.measure import Measure
from rankcut.metrics.registry import METRICS, Influence
from rankcut.support.results import Array
from rankcut.support.threads import each, spans

_LONG = 1_000_000  # entries
_FINE = 8192  # quantiles of each class
_BLOCK = 65_536


def is_analytic(measure: Measure) -> bool:
    if measure.cut is None:
        return measure.metric.influence is not None
    return measure.cut.threshold is not None and "payoff" not in measure.metric.needs


def cells_of(counts: Counts) -> Array:
    """tp, fp, fn and tn at a single threshold."""
    return np.concatenate([counts.tp, counts.fp, counts.fn, counts.tn], axis=-1)


def counts_of(cells: Array) -> Counts:
    tp, fp, fn, tn = (cells[..., [index]] for index in range(4))
    return Counts(tp, fp, tp + fn, fp + tn)


def gradient(measure: Measure, cells: Array) -> Array:
    """The slope of a metric along each of the four counts; zero along an empty one."""
    steps = 1e-5 * cells
    moves = np.multiply.outer([1, -1], steps[..., None] * np.eye(4))
    up, down = measure.of_counts(counts_of(cells[..., None, :] + moves))
    with np.errstate(all="ignore"):
        return np.where(cells > 0, (up - down)[..., 0] / (2 * steps), 0.0)


def influence_at(ranking: Ranking, threshold: Any, slopes: Array) -> Influence:
    """A row's influence at a fixed threshold is the slope of the cell that it falls in."""
    found = []
    for side, part in enumerate(ranking.classes):
        values = np.full((*slopes.shape[:-1], len(part)), slopes[..., side, None])
        values[..., : int(part.first_flagged(threshold))] = slopes[..., side + 2, None]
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
    return influence[0] - means[0][..., None], influence[1] - means[1][..., None]


def _terms(ranking: Ranking, influence: Influence, unbiased: bool) -> list[Array]:
    return ranking.design.variance_terms(ranking.classes, _centred(ranking, influence), unbiased)


class Spread(NamedTuple):
    """An estimate's standard error and skewness, and the error if its parts shared no rows."""

    se: Any
    skewness: Any = 0.0
    apart: float = math.nan


def skewness(terms: Array, repeats: Array | None = None) -> Any:
    """Of a sum of independent terms, each of which stands for that many equal ones."""
    return _skewness_of(*_powers(terms, repeats))


def _powers(terms: Array, repeats: Array | None) -> tuple[Any, Any]:
    """The totals of the squares and of the cubes."""
    with np.errstate(all="ignore"):
        squares = terms * terms
        each_one = terms if repeats is None else terms / np.sqrt(repeats)
        return squares.sum(axis=-1), np.einsum("...i,...i->...", squares, each_one)


def _skewness_of(squares: Any, cubes: Any) -> Any:
    with np.errstate(all="ignore"):
        found = np.divide(cubes, np.power(squares, 1.5))
    return np.where(np.isfinite(found), found, 0.0)[()]


def spread_of(ranking: Ranking, measure: Measure, edges: Array) -> Spread:
    if measure.metric.name == "gini":
        return _auc_spread(ranking)._replace(se=2 * _auc_spread(ranking).se)
    if measure.metric.name == "roc_auc":
        return _auc_spread(ranking)
    is_long = ranking.design.has_independent_rows and sum(map(len, ranking.classes)) > _LONG
    return _spread(
        _finely_pooled(ranking) if is_long else ranking,
        measure,
        pooled_at(ranking, edges) if ranking.design.has_independent_rows else None,
    )


@memoized
def _auc_spread(ranking: Ranking) -> Spread:
    """DeLong's, from every row."""
    is_independent = ranking.design.has_independent_rows
    pooled = pooled_at(ranking, usual_edges(ranking)) if is_independent else None
    return _spread(ranking, Measure(METRICS["roc_auc"], {}, None), pooled)


@memoized
def _finely_pooled(ranking: Ranking) -> Ranking:
    """Its standard errors are those of the rows to about three digits, for far less work."""
    edges = np.union1d(ranking.quantile_scores(_FINE), edges_for_probabilities(ranking))
    return ranking.pooled(edges)


def _spread(ranking: Ranking, measure: Measure, pooled: Ranking | None) -> Spread:
    """Independent rows give their skewness from ``pooled``, so that every source gives the same."""
    terms = _terms(ranking, influence_of(ranking, measure), True)
    se = np.sqrt(sum(map(_sum_of_squares, terms)))
    if pooled is None:
        return Spread(se, skewness(terms[0]))
    with np.errstate(invalid="ignore"):  # a batch has entries with no rows
        sizes = [p.column(WEIGHT) ** 2 / p.column(WEIGHT + SQUARED) for p in pooled.classes]
    terms = _terms(pooled, influence_of(pooled, measure), False)
    return Spread(se, skewness(np.hstack(terms), np.fmax(np.hstack(sizes), 1)))


def _sum_of_squares(terms: Array) -> Any:
    return np.einsum("...i,...i->...", terms, terms)


def variance(ranking: Ranking, influence: Influence, *, unbiased: bool = True) -> Any:
    """The variance under the sample's design. On a plain sample's AUC this is DeLong's."""
    return sum(map(_sum_of_squares, _terms(ranking, influence, unbiased)))


@memoized
def _latest_terms(ranking: Ranking) -> dict[str, Any]:
    """Each model meets every other in turn, so its terms are kept for the next pair."""
    return {}


def _terms_by_unit(ranking: Ranking, measure: Measure) -> tuple[Array | None, Array, float]:
    """As `Design.by_unit`, and the variance."""
    latest, asked = _latest_terms(ranking), (measure, measure.cut and type(measure.cut.threshold))
    kept_for, found = latest.get("terms", (None, None))
    if kept_for != asked:
        ids, terms = ranking.design.by_unit(_terms(ranking, influence_of(ranking, measure), True))
        found = ids, terms, _sum_of_squares(terms)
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
    size = sum(map(len, rankings[0].classes))
    both = each(lambda at: _terms_by_unit(rankings[at], measures[at]), (0, 1), size)
    (ids, terms, own), (other_ids, other_terms, other) = both
    if ids is not None and other_ids is not None:
        every = np.union1d(ids, other_ids)
        terms, other_terms = (
            np.bincount(every.searchsorted(some), values, len(every))
            for some, values in ((ids, terms), (other_ids, other_terms))
        )
    repeats = None
    if rankings[0].design.has_independent_rows and COUNT in rankings[0].positive.sums:
        counts = [part.column(COUNT) for part in rankings[0].classes]
        repeats = rankings[0].design.by_unit(counts)[1].clip(1)

    def powers(block: slice) -> tuple[float, float]:
        return _powers(
            terms[block] - other_terms[block], None if repeats is None else repeats[block]
        )

    squares, cubes = np.sum(list(each(powers, spans(len(terms), _BLOCK), len(terms))), axis=0)
    return Spread(math.sqrt(squares), _skewness_of(squares, cubes), math.sqrt(own + other))
