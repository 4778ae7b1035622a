"""Choose a cut that meets its limits on new data with a stated probability."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import COUNT
from rankcut.errors import InputError, UnreachableError
from rankcut.inference.information import too_little
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import edges_around, resample
from rankcut.inference.scales import spread
from rankcut.inference.unmet import weight_in_cell
from rankcut.metrics.at_cut import total_of
from rankcut.metrics.cut import Cut, with_floors
from rankcut.metrics.registry import METRICS
from rankcut.metrics.search import (
    best_index,
    choose_level,
    counts_after_nobody,
    possible,
)
from rankcut.support.results import Array

_GROWTH = 1.02
_START_RATIO = 2.5


def resolve(ranking: Ranking, cut: Cut) -> tuple[Any, Cut]:
    """The threshold of any cut, and a cut without ``confidence`` that chooses like it."""
    if cut.each:
        raise InputError(
            "each=True gives every segment a threshold of its own, so it is for the figures of "
            "segments: use rk.segments (--by in the command), and average() for their total."
        )
    if ranking.scored and cut.threshold is None and not cut.reads_labels:
        threshold = resolve(ranking.scored, cut)[0]  # a queue is filled before the labels are in
        return threshold, Cut(threshold)
    if cut.confidence is None:
        threshold = ranking.scale.threshold(choose_level(ranking, cut))
        return threshold, cut if cut.threshold is None else Cut(threshold)
    assured = _assured_cuts(ranking)
    if cut not in assured:
        assured[cut] = _assured(ranking, cut, 1 - cut.confidence)
    return assured[cut]


def level_of(ranking: Ranking, cut: Cut) -> Any:
    """That threshold on the ranking's own scale."""
    return ranking.scale.level(resolve(ranking, cut)[0])


@memoized
def _assured_cuts(ranking: Ranking) -> dict[Cut, tuple[Any, Cut]]:
    return {}


def _assured(ranking: Ranking, cut: Cut, risk: float) -> tuple[Any, Cut]:
    in_sample = choose_level(ranking, replace(cut, confidence=None))
    if cut.floors.keys() & {"precision", "npv"}:
        thresholds = _by_volume(ranking, cut)
    else:
        thresholds = edges_around(ranking, in_sample)[::-1]
    counts = counts_after_nobody(ranking, thresholds)
    allowed = possible(ranking, len(thresholds) + 1)
    for name, least in cut.floors.items():
        p_values = _p_values(ranking, thresholds, counts, name, least)
        share = risk / len(cut.floors)
        if name == "precision":
            starts = _starts(ranking, ranking.positive.total, counts.flagged, least, share)
            allowed &= _in_sequence(p_values, starts, share)
        elif name == "npv":  # the mirror image, from flagging everybody up
            passed = (counts.total - counts.flagged)[::-1]
            starts = _starts(ranking, ranking.negative.total, passed, least, share)
            allowed[:-1] &= _in_sequence(p_values[::-1], starts, share)[:0:-1]
            allowed[-1] = False
        else:  # these move one way with the threshold, so the search costs nothing
            allowed &= p_values <= share
    index, found = best_index(counts, replace(cut, confidence=None), allowed)
    if not found or too_little(ranking, ()):
        raise UnreachableError(
            f"The data are too few to promise {cut.describe()}: {ranking.n_rows:,} rows, "
            f"{ranking.positive.n_rows:,} of them positive. Lower the target or the confidence, "
            "or bring more rows."
        )
    with np.errstate(invalid="ignore"):
        reached = {n: METRICS[n].function(counts.pick(index)).item() for n in cut.floors}
    raised = {name: min(rate, 1) for name, rate in reached.items() if not math.isnan(rate)}
    threshold = thresholds[index - 1].item() if index else math.inf
    return ranking.scale.threshold(threshold), with_floors(cut, cut.floors | raised)


def _by_volume(ranking: Ranking, cut: Cut) -> Array:
    """Falling thresholds that flag ever more rows, picked without a look at the labels."""
    steps = math.log(ranking.n_rows) / math.log(_GROWTH)
    volumes = np.append(np.rint(_GROWTH ** np.arange(steps)), ranking.n_rows)
    if "npv" in cut.floors:
        volumes = np.concatenate([volumes, ranking.n_rows - volumes])
    order = ranking.placement.steps
    flagged = ranking.positive.above(order.positive, COUNT)
    flagged += ranking.negative.above(order.negative, COUNT)
    return order.thresholds.take(np.unique(flagged[1:].searchsorted(volumes)))


def _p_values(
    ranking: Ranking, thresholds: Array, counts: Counts, name: str, least: float
) -> Array:
    """At each threshold, the exact binomial test that the rate is no more than ``least``."""
    from scipy.special import betainc

    metric = METRICS[name]
    assert metric.cells is not None
    hits, misses = (total_of(counts, cells) for cells in metric.cells)
    hit_weight, miss_weight = (
        weight_in_cell(ranking, thresholds, cells[0]) for cells in metric.cells
    )
    with np.errstate(all="ignore"):
        rate = hits / (hits + misses)
        size = (hits + misses) / ((1 - least) * hit_weight + least * miss_weight)
        if not ranking.design.has_independent_rows:
            size /= _design_effect(ranking, thresholds, name, rate * (1 - rate) / size)
        p_values = betainc(rate * size, (1 - rate) * size + 1, least)
    return np.where(hits > 0, p_values, float(least > 0))


def _design_effect(ranking: Ranking, thresholds: Array, name: str, binomial: Array) -> Array:
    """How much clusters inflate the variance; the typical effect where a threshold shows less."""
    found = resample(
        [ranking],
        [ranking.edges_at(thresholds)],
        lambda batch: METRICS[name].function(counts_after_nobody(batch, thresholds)),
        IntervalOptions(),
        money=False,
    )
    effects = spread(found.draws) ** 2 / binomial
    known = effects[np.isfinite(effects)]
    return np.fmax(effects, max(np.median(known), 1) if len(known) else ranking.n_rows)  # type: ignore[no-any-return]


def _in_sequence(p_values: Array, starts: Array, risk: float) -> Array:
    """Wiens's fallback test down the thresholds, which holds ``risk`` over all of them at once.

    Each of ``starts`` gets an equal share of the risk, and a threshold that passes hands what it
    holds on to the next.
    """
    shares = np.bincount(starts, minlength=len(p_values)) * risk / len(starts)
    passed, carried = np.zeros(len(p_values), bool), 0.0
    for index, fresh in enumerate(shares):
        carried += fresh
        passed[index] = 0 < carried >= p_values[index]
        carried *= passed[index]
    passed[0] = passed.any()
    return passed


def _starts(ranking: Ranking, hits: float, taken: Array, least: float, risk: float) -> Array:
    """A few thresholds, from the fewest rows that could pass to the most that could.

    ``taken`` is the weight in the rate's denominator at each, and ``hits`` that of its class.
    """
    enough = 2 * math.log(risk) / math.log(min(max(least, 0.01), 1 - 1e-9))
    most = min(0.6 * hits / max(least, 0.01), ranking.total)
    fewest = min(max(enough, 10) * max(part.weight_per_row for part in ranking.classes), most)
    volumes = np.geomspace(fewest, most, 1 + round(math.log(most / fewest, _START_RATIO)))
    return taken.searchsorted(volumes).clip(1, len(taken) - 1)
