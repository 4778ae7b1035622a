"""Intervals that need no resampling, and the last touches that every interval gets."""

import math
from dataclasses import replace

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import WEIGHT, ClassScores
from rankcut.inference import information, scales, variance
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import RESOLUTION, edges_at
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.registry import METRICS
from rankcut.support.results import Estimate

_UNSEEN_ROWS = 0.6  # set by simulation, at high AUCs with few positives


def critical_for(ranking: Ranking, measure: Measure, options: IntervalOptions) -> float:
    df = information.degrees_of_freedom(ranking, measure.metric.needs)
    return scales.critical_value(options.tail, df)


def finish(
    ranking: Ranking, measure: Measure, estimate: Estimate, se: float, ends: scales.Ends
) -> Estimate:
    """Keep the ends in range and around the value, and apart when the rows all agree."""
    value, bounds = estimate.value, measure.metric.bounds
    low, high = (float(end) for end in ends)
    if math.isnan(low) or math.isnan(high):
        return replace(estimate, reason="it is undefined in the resamples")
    if measure.cut is None and not all(map(len, ranking.classes)):
        others = _if_the_absent_class_came(ranking, measure, estimate.confidence_level)
        low, high = min(low, *others), max(high, *others)
    if estimate.method != "delong" and high - low <= 1e-12 * abs(value) < math.inf:
        size = information.scarcest_size(ranking, measure.metric.needs)
        critical = scales.critical_value((1 - estimate.confidence_level) / 2)
        low, high = scales.allowing_for_unseen(value, size, critical, bounds)
    low, high = min(max(low, bounds[0]), value), max(min(high, bounds[1]), value)
    return replace(estimate, low=low, high=high, se=float(se))


def _if_the_absent_class_came(ranking: Ranking, measure: Measure, level: float) -> list[float]:
    """The metric if the class that never occurred had the largest share that Wilson's interval
    allows, and the share that the scores predict if that is less.
    """
    most = scales.wilson(
        0.0, information.scarcest_size(ranking, ()), scales.critical_value((1 - level) / 2)
    )[1]
    seen = max(ranking.classes, key=len)
    predicted = (
        seen.weighted_sum(np.abs(seen.scores - float(seen is ranking.positive))) / seen.total
    )

    def value(share: float) -> float:
        present, absent = (
            ClassScores(seen.scores, {WEIGHT: seen.column(WEIGHT) * part})
            for part in (1 - share, share)
        )
        parts = (present, absent) if seen is ranking.positive else (absent, present)
        return float(measure.of(Ranking(*parts, scale=ranking.scale)))

    return [value(most), value(min(predicted, most) or most)]


def by_formula(
    ranking: Ranking, measure: Measure, estimate: Estimate, options: IntervalOptions
) -> Estimate:
    metric, centre = measure.metric, estimate.value
    if metric.name == "ks_gap":  # Youden's J without its sign, which bends at 0
        signed = measure._replace(metric=METRICS["youden"])
        found = by_formula(
            ranking, signed, replace(estimate, value=float(signed.of(ranking))), options
        )
        ends = max(found.low, -found.high), max(found.high, -found.low)
        return finish(ranking, measure, estimate, found.se, ends)
    if measure.cut is not None:
        centre, se = at_threshold(ranking, measure, smooth=estimate.method == "delta")
    elif metric.plain_se and information.is_plain(ranking):
        se = float(metric.plain_se(ranking)) * math.sqrt(ranking.total / ranking.n_rows)
    else:
        se = math.sqrt(variance.variance(ranking, variance.influence_of(ranking, measure)))
    if estimate.method == "delong":
        half_width = scales.critical_value(options.tail) * se
        return finish(ranking, measure, estimate, se, (centre - half_width, centre + half_width))
    critical = critical_for(ranking, measure, options)
    if estimate.method == "wilson":
        critical = max(critical, _critical_for_rate(ranking, measure, options))
        ends = scales.wilson_from_se(centre, se, denominator(ranking, measure), critical)
    else:
        ends = scales.within_bounds(centre, critical * se, metric.bounds)
        if measure.cut is None and se > 1e-12:
            ends = _for_small_samples(ranking, measure, centre, critical * se, ends)
    return finish(ranking, measure, estimate, se, ends)


def _critical_for_rate(ranking: Ranking, measure: Measure, options: IntervalOptions) -> float:
    """A rate's variance rests on the units in its denominator, which may be few or uneven."""
    if information.is_plain(ranking):
        return 0.0
    assert measure.cut is not None
    assert measure.metric.cells is not None
    hits, misses = measure.metric.cells
    size = max(information.effective_size_of(ranking, measure.cut.threshold, hits + misses), 3)
    return scales.critical_value(options.tail, size - 1) * size / (size - 1)


def _for_small_samples(
    ranking: Ranking, measure: Measure, value: float, half_width: float, ends: scales.Ends
) -> scales.Ends:
    """Allow for bias, and for the rare hard rows that a small sample has not met.

    Both allowances shrink as 1/n, faster than the interval.
    """
    metric, (low, high) = measure.metric, ends
    if metric.bias:
        low = scales.within_bounds(value, half_width + metric.bias(ranking), metric.bounds)[0]
    if math.isinf(metric.bounds[1]):
        return low, high
    unseen = _UNSEEN_ROWS / information.scarcest_size(ranking, metric.needs)
    return (
        value - math.hypot(value - low, unseen * (value - metric.bounds[0])),
        value + math.hypot(high - value, unseen * (metric.bounds[1] - value)),
    )


def at_threshold(ranking: Ranking, measure: Measure, *, smooth: bool) -> tuple[float, float]:
    """Centre and standard error by the delta method; ``smooth`` fills an empty cell first."""
    assert measure.cut is not None
    threshold = measure.cut.threshold
    cells = variance.cells_of(ranking.counts_at(threshold))
    # Haldane's correction: half a row in every cell.
    added = np.tile(information.unit_weights(ranking), 2) * (smooth and cells.min() <= 0) / 2
    slopes = variance.gradient(measure, cells + added)
    if ranking.design.has_independent_rows:
        ranking = ranking.pooled(edges_at(ranking, threshold))
    influence = variance.influence_at(ranking, threshold, slopes)
    spread = variance.variance(ranking, influence, unbiased=False)
    centre = measure.of_counts(variance.counts_of(cells + added)).item()
    return centre, math.sqrt(spread + 2 * np.square(added * slopes).sum())


def error_of_a_gap(ranking: Ranking) -> float:
    """The standard error of recall minus FPR where it is largest: with half the rows flagged."""
    scores = ranking.quantile_scores(RESOLUTION)
    middle = scores[np.abs(ranking.counts_at(scores).flagged - ranking.total / 2).argmin()]
    gap = Measure(METRICS["youden"], {}, Cut(middle.item()))
    return at_threshold(ranking, gap, smooth=True)[1]


def denominator(ranking: Ranking, measure: Measure) -> float:
    assert measure.cut is not None
    assert measure.metric.cells is not None
    counts = ranking.counts_at(measure.cut.threshold)
    return float(information.denominator(ranking, counts, measure.metric.cells).item())
