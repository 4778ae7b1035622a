"""Slices where a model does worse: searched for in half of the rows, and tested in the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rankcut.core.build import build_ranking
from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT
from rankcut.errors import InputError
from rankcut.inference.assurance import resolve
from rankcut.inference.differences import difference, holm
from rankcut.inference.information import too_little
from rankcut.inference.intervals import interval
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.rows import Rows
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.needs import absent_class, require
from rankcut.metrics.registry import Metric
from rankcut.support.results import Array, Estimate
from rankcut.tables.slice_search import IDEALS, Conditions, Features, Search, badness, mask_of

MAX_FEATURES = 200
_MOST_SEARCHED = 200_000
_MOST_SHARED = 0.7


class FoundSlice(NamedTuple):
    """``rows`` counts all that meet the rule. The figures are of the rows that were held back."""

    rule: str
    rows: int
    estimate: Estimate
    rest: float
    p_adjusted: float
    mask: Array | None = None


class FoundSlices(NamedTuple):
    """``reason`` says why there was no search, and ``flagged`` which rows the cut flags."""

    model: str
    metric: Metric
    slices: list[FoundSlice]
    n_tested: int
    reason: str | None = None
    flagged: str | None = None


def check_metric(metric: Metric) -> None:
    if metric.is_total or "payoff" in metric.needs:
        raise InputError(
            f"A slice cannot be judged by {metric.called}. Use a rate, such as recall."
        )
    if metric.higher_is_better is None and metric.name not in IDEALS:
        raise InputError(
            f"Neither a higher nor a lower {metric.called} is worse, so it finds no slices."
        )


def find(rows: Rows, measure: Measure, options: IntervalOptions) -> FoundSlices:
    """``rows`` hold one model's scores, and the features."""
    (model,) = rows.scores
    whole = _ranking(rows)
    require(measure.metric, whole)
    if reason := absent_class(measure.metric, whole) or too_little(whole, measure.metric.needs):
        return FoundSlices(model, measure.metric, [], 0, reason)
    flagged = None
    if measure.cut is not None:
        threshold = resolve(whole, measure.cut)[0]
        measure = measure._replace(cut=Cut(threshold))
        flagged = whole.scale.rule(whole.threshold_text(threshold))
    given = rows.features
    rows = rows._replace(kept=np.arange(len(rows.is_positive)) if rows.kept is None else rows.kept)
    searched, held = _halves(rows, np.random.default_rng(options.rng))
    candidates = []
    if len(searched.is_positive) and len(held.is_positive):
        features = {name: (values[searched.kept], scale) for name, (values, scale) in given.items()}
        candidates = Search(searched, whole.scale, features, measure).candidates()
    found = _confirmed(candidates, rows, held, measure, options)
    found.sort(key=lambda one: -badness(one.estimate.value, measure))
    return FoundSlices(model, measure.metric, found, len(candidates), flagged=flagged)


def _ranking(rows: Rows) -> Ranking:
    ((model, scores),) = rows.scores.items()
    ids, codes = (
        (None, None) if rows.clusters is None else np.unique(rows.clusters, return_inverse=True)
    )
    return build_ranking(rows.is_positive, scores, rows.sums, None, codes, ids).on(
        rows.scales[model]
    )


def _fingerprints(rows: Rows) -> Array:
    """Of what each row holds, so that the order of the rows changes nothing."""
    found = rows.is_positive.astype(np.uint64)
    features = (
        values if len(values) == len(found) else values[rows.kept]
        for values, _ in rows.features.values()
    )
    with np.errstate(over="ignore"):  # a model's last digits differ from machine to machine
        scores = [values.astype(np.float32) for values in rows.scores.values()]
    for values in (*scores, *rows.sums.values(), *features):
        found ^= np.add(values, 0.0, dtype=np.float64).view(np.uint64)
        found *= np.uint64(0x9E3779B97F4A7C15)
        found ^= found >> np.uint64(29)
    return found


def _halves(rows: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Each class is shared out evenly, or else whole clusters are."""
    keys, size = _fingerprints(rows), len(rows.is_positive)
    if rows.clusters is not None:
        by_cluster = np.zeros(rows.clusters.max() + 1, np.uint64)
        np.add.at(by_cluster, rows.clusters, keys)
        places = np.empty(len(by_cluster))
        places[by_cluster.argsort()] = rng.permutation(len(by_cluster)) / len(by_cluster)
        order = keys.argsort()
        is_searched = (places[rows.clusters] < min(0.5, _MOST_SEARCHED / size))[order]
        return rows.take(order[is_searched]), rows.take(order[~is_searched])
    order = keys.argsort()
    if COUNT in rows.sums:
        counts = rows.sums[COUNT][order]
        drawn = rng.binomial(counts.astype(np.int64), 0.5)
        first, second = (
            _repeated(rows.take(order), own / counts) for own in (drawn, counts - drawn)
        )
        return first, second
    order = order[rng.permutation(size)]
    order = np.concatenate([order[rows.is_positive[order]], order[~rows.is_positive[order]]])
    is_searched = np.arange(size) % max(2, -(-size // _MOST_SEARCHED)) == 0
    return rows.take(order[is_searched]), rows.take(order[~is_searched])


def _repeated(rows: Rows, shares: Array) -> Rows:
    """With those shares of each row's count."""
    sums = {name: values * shares for name, values in rows.sums.items()}
    return rows._replace(sums=sums | {COUNT: np.rint(sums[COUNT])}).take(np.flatnonzero(shares))


def _confirmed(
    candidates: Sequence[Conditions],
    rows: Rows,
    held: Rows,
    measure: Measure,
    options: IntervalOptions,
) -> list[FoundSlice]:
    """A later slice must also be worse outside the earlier ones, or it only repeats them."""
    features: Features = rows.features
    masks = [mask_of(one, features) for one in candidates]

    def part(is_in: Array) -> Ranking:
        return _ranking(held.take(np.flatnonzero(is_in)))

    def p_value(is_in: Array, is_rest: Array) -> float:
        if not (is_in.any() and is_rest.any()):
            return 1.0
        pair = part(is_in), part(is_rest)
        found = difference(pair, [measure] * 2, options, paired=False)
        own, rest = (badness(measure.value(one)[0], measure) for one in pair)
        return 2 * found.tail_at(0) if own > rest and not found.reason else 1.0

    p_values, taken = [], np.zeros(len(held.is_positive), bool)
    risk = 1 - options.confidence_level
    for mask in masks:
        is_in = mask[held.kept]
        p = p_value(is_in & ~taken, ~(is_in | taken))
        if p < risk and taken.any():
            p = 1.0 if taken[is_in].mean() > _MOST_SHARED else max(p, p_value(is_in, ~is_in))
        p_values.append(p)
        if p_values[-1] < risk:
            taken |= is_in
    found = []
    for conditions, mask, p in zip(candidates, masks, holm(p_values), strict=True):
        if p < risk:
            is_in, counts = mask[held.kept], rows.sums.get(COUNT)
            used = mask[rows.kept]
            rule = " and ".join(one.text(features[one.feature][1]) for one in conditions)
            estimate = interval(part(is_in), measure, options)
            size = int(used.sum() if counts is None else counts[used].sum())
            found.append(FoundSlice(rule, size, estimate, measure.value(part(~is_in))[0], p, mask))
    return found
