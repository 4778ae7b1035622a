"""A measure with its cut chosen on the sample, and the bins in which to redraw it."""

from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.inference import information
from rankcut.inference.assurance import resolve
from rankcut.inference.resample import edges_around, edges_for_probabilities, pooled_at, usual_edges
from rankcut.metrics.at_cut import youden
from rankcut.metrics.calibration import ece_bins
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.needs import require
from rankcut.support.results import Array

_ERRORS_AWAY, _KEPT_ONE_IN = 4, 16


class Resolved(NamedTuple):
    """A measure whose cut has been chosen on the sample."""

    rule: Measure  # chooses the cut again in each resample
    fixed: Measure  # stays at the threshold that was chosen
    value: Any  # one for each segment of a batch
    reason: str | None  # why there can be no interval


def resolve_measure(ranking: Ranking, measure: Measure) -> Resolved:
    require(measure.metric, ranking)
    rule = fixed = measure
    own = measure.subject(ranking)
    if measure.cut is not None:
        threshold, cut = resolve(ranking if measure.cut.reads_labels else own, measure.cut)
        rule, fixed = measure._replace(cut=cut), measure._replace(cut=Cut(threshold))
        if own is ranking.scored:  # which has no labels to choose again by
            rule = fixed
    value, reason = fixed.values(ranking)
    return Resolved(rule, fixed, value, reason or information.too_little(own, measure.metric.needs))


def edges_for(ranking: Ranking, resolved: Resolved) -> Array:
    """Where to pool the scores so that resamples of the measure lose nothing that matters."""
    if resolved.rule.cut is not None and resolved.fixed.cut is not None:
        level, is_chosen = resolved.fixed.level(ranking), resolved.rule.cut.threshold is None
        return edges_around(ranking, level) if is_chosen else ranking.edges_at(level)
    is_probability = "probability" in resolved.rule.metric.needs
    edges = (edges_for_probabilities if is_probability else usual_edges)(ranking)
    return (
        np.union1d(edges, ece_bins(ranking).edges) if resolved.rule.metric.name == "ece" else edges
    )


def edges_to_redraw(ranking: Ranking, resolved: Resolved) -> Array:
    """As `edges_for`, but for KS few where the gap is too narrow to be a resample's widest."""
    edges = edges_for(ranking, resolved)
    if resolved.rule.metric.name != "ks":
        return edges
    pooled = pooled_at(ranking, edges)
    gaps = np.abs(youden(pooled.counts_at(pooled.bins)))
    largest_error = np.sqrt(np.reciprocal(information.effective_sizes(ranking)).sum(axis=0)) / 2
    is_near = gaps > (gaps.max(axis=-1) - _ERRORS_AWAY * largest_error)[..., None]
    is_edge = pooled.is_bin
    return edges.compress((is_near | (is_edge.cumsum(axis=-1) % _KEPT_ONE_IN == 1))[is_edge])
