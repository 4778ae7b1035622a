"""Choose a cut that meets its limits on new data with a stated probability."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, SQUARED, WEIGHT
from rankcut.errors import UnreachableError
from rankcut.inference.design import too_little
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import edges_around, edges_at, resample
from rankcut.inference.scales import spread
from rankcut.metrics.at_cut import total_of
from rankcut.metrics.cut import Cut
from rankcut.metrics.registry import METRICS
from rankcut.metrics.search import (
    best_index,
    choose_threshold,
    counts_after_nobody,
    possible,
)
from rankcut.results import Array

_GROWTH = 1.02


def resolve(ranking: Ranking, cut: Cut) -> tuple[Any, Cut]:
    """The threshold of any cut, and a cut without ``confidence`` that chooses like it."""
    if cut.confidence is None:
        threshold = choose_threshold(ranking, cut)
        return threshold, cut if cut.threshold is None else Cut(threshold)
    if (cut, "resolved") not in ranking.memo:
        ranking.memo[cut, "resolved"] = _assured(ranking, cut, 1 - cut.confidence)
    return ranking.memo[cut, "resolved"]  # type: ignore[no-any-return]


def _assured(ranking: Ranking, cut: Cut, risk: float) -> tuple[Any, Cut]:
    in_sample = choose_threshold(ranking, replace(cut, confidence=None))
    if "precision" in cut.floors:
        thresholds = _by_volume(ranking)
    else:
        thresholds = edges_around(ranking, in_sample)[::-1]
    counts = counts_after_nobody(ranking, thresholds)
    allowed = possible(ranking, len(thresholds) + 1)
    for name, least in cut.floors.items():
        p_values = _p_values(ranking, thresholds, counts, name, least)
        share = risk / len(cut.floors)
        # Recall and specificity move one way with the threshold, so searching costs nothing.
        allowed &= (
            _in_sequence(p_values, counts, share) if name == "precision" else p_values <= share
        )
    index, found = best_index(counts, replace(cut, confidence=None), allowed)
    if not found or too_little(ranking, ()):
        raise UnreachableError(
            f"The data are too few to promise {cut.describe()}: {ranking.n_rows:,} rows, "
            f"{ranking.positive.n_rows:,} of them positive. Lower the target or the confidence, "
            "or bring more rows."
        )
    with np.errstate(invalid="ignore"):
        reached = {n: METRICS[n].function(counts.pick(index)).item() for n in cut.floors}
    raised: dict[str, Any] = {
        f"min_{n}": min(v, 1) for n, v in reached.items() if not math.isnan(v)
    }
    threshold = thresholds[index - 1].item() if index else math.inf
    return threshold, replace(cut, confidence=None, **raised)


def _by_volume(ranking: Ranking) -> Array:
    """Falling thresholds that flag ever more rows, picked without a look at the labels."""
    steps = math.log(ranking.n_rows) / math.log(_GROWTH)
    volumes = np.append(np.rint(_GROWTH ** np.arange(steps)), ranking.n_rows)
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
    hit_weight, miss_weight = (_row_weight(ranking, thresholds, cells[0]) for cells in metric.cells)
    with np.errstate(all="ignore"):
        rate = hits / (hits + misses)
        size = (hits + misses) / ((1 - least) * hit_weight + least * miss_weight)
        if ranking.is_clustered:
            size /= _design_effect(ranking, thresholds, name, rate * (1 - rate) / size)
        p_values = betainc(rate * size, (1 - rate) * size + 1, least)
    return np.where(hits > 0, p_values, float(least > 0))


def _row_weight(ranking: Ranking, thresholds: Array, cell: str) -> Any:
    """What one row of a cell weighs: the larger of what is seen there and in its whole class."""
    part = ranking.positive if cell in ("tp", "fn") else ranking.negative
    index = np.append(len(part), part.first_flagged(thresholds))
    totals = [part.above(index, name) for name in (WEIGHT + SQUARED, WEIGHT)]
    if cell in ("fn", "tn"):
        totals = [values[-1] - values for values in totals]
    with np.errstate(all="ignore"):
        seen = np.where(totals[1] > 1e-9 * part.total, totals[0] / totals[1], 0)
    return np.maximum(seen, part.weight_per_row)


def _design_effect(ranking: Ranking, thresholds: Array, name: str, binomial: Array) -> Array:
    """How much clusters inflate the variance; the typical effect where a threshold shows less."""
    found = resample(
        [ranking],
        [edges_at(ranking, thresholds)],
        lambda batch: METRICS[name].function(counts_after_nobody(batch, thresholds)),
        IntervalOptions(),
    )
    effects = spread(found.draws) ** 2 / binomial
    known = effects[np.isfinite(effects)]
    return np.fmax(effects, max(np.median(known), 1) if len(known) else ranking.n_rows)  # type: ignore[no-any-return]


def _in_sequence(p_values: Array, counts: Counts, risk: float) -> Array:
    """Wiens's fallback test down the thresholds, which holds ``risk`` over all of them at once.

    A threshold that passes hands its share of the risk on to the next. Fresh shares enter each
    time the volume doubles, so that one failure among the first few rows does not end the search.
    """
    volumes = counts.flagged[1:] / counts.flagged[-1]
    doublings = np.floor(np.log2(volumes / volumes[min(15, len(volumes) - 1)]).clip(-1))
    starts = np.diff(doublings, prepend=-1 if len(volumes) > 64 else -2) > 0
    if len(volumes) <= 64:
        starts[:] = True
    passed, carried = np.zeros(len(p_values), bool), 0.0
    for index, fresh in enumerate(starts * risk / starts.sum(), 1):
        carried += fresh
        passed[index] = 0 < carried >= p_values[index]
        carried *= passed[index]
    passed[0] = passed.any()
    return passed
