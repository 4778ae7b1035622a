"""A measure in each of many segments, by the same functions that serve one."""

import math

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.stack import Stack
from rankcut.metrics.measure import Measure
from rankcut.metrics.needs import lacks_a_class
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.metrics.search import best_index
from rankcut.support.results import Array

_MEANS = ("brier", "log_loss", "observed_expected", "brier_uncertainty")


def can_stack(asked: Measure) -> bool:
    """The others fit a curve, or run a test, in each segment."""
    if asked.cut:
        return asked.cut.confidence is None
    return asked.metric.needs_only_order or asked.metric.name in _MEANS


def stacked_values(stack: Stack, asked: Measure) -> Array:
    """NaN where it is undefined, or where a segment's own cut is out of reach."""
    metric, cut = asked.metric, asked.cut

    def defined(batch: Ranking, values: Array) -> Array:
        return np.where(lacks_a_class(metric, batch), np.nan, values)

    def at_own_cut(batch: Ranking, highest: Array) -> Array:
        assert cut is not None
        allowed = np.ones(batch.table.tp.shape, bool)
        allowed[:, 0] = highest < math.inf
        index, is_reached = best_index(batch.table, cut, allowed)
        for needed in (cut.aim, *(METRICS[name] for name in cut.floors)):
            is_reached &= ~lacks_a_class(needed, batch)
        values = asked.of_counts(batch.table.pick(index))[:, 0]
        return defined(batch, np.where(is_reached, values, np.nan))

    if cut is None and metric.needs_only_order:
        values = stack.in_order(lambda batch, _: defined(batch, asked.of(batch)))
    elif cut is None:
        values = stack.unordered(lambda batch: defined(batch, asked.of(batch)))
    elif cut.threshold is None:
        values = stack.in_order(at_own_cut)
    else:
        batch = stack.at_level(stack.scale.level(cut.threshold))
        values = defined(batch, asked.of_counts(batch.counts_at(1.0))[:, 0])
        values[(batch.total == 0) & (metric.name not in CELLS)] = np.nan
    return asked.within_bounds(values)  # type: ignore[no-any-return]
