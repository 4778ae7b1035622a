"""Every adjustment to an interval that is rankcut's own, and has no published source.

Each was set by simulation. Its last line is the share of 95% intervals that miss without it and
with it, on a design that needs it, from ``studies/study_corrections.py``. The one other method of
our own is the list of rows in `unmet`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, SQUARED, WEIGHT, ClassScores
from rankcut.inference import scales
from rankcut.metrics.calibration import binned, calibration_errors, ece_bins
from rankcut.metrics.rank import at_each_positive, every_gap, largest_size
from rankcut.support.results import Array


def degrees_of_freedom(size: Any, units: Any) -> Any:
    """``size ** 2 / units``, from 8 up to ``size - 1``, for Kish's effective size.

    A variance rests on squared weights, which are more uneven than the weights are.
    Misses 6.2% without it and 5.3% with it: AUC, 40 unequal clusters.
    """
    return np.maximum(np.minimum(size - 1, np.maximum(size**2 / units, 8)), 1)


def rate_size(size: Any, units: Any) -> Any:
    """Wilson's size times ``(1 - 1 / units) ** 2``, for the effective units in a denominator.

    One factor makes a variance unbiased; the second is for units of unequal size.
    Misses 7.4% without it and 4.9% with it: recall, 40 unequal clusters.
    """
    return size * (1 - 1 / units) ** 2


def average_precision_bias(ranking: Ranking) -> Any:
    """The mean over the positives of ``(a * fp + b * tp) * (fp + h) / (n + 4 * h) / n ** 2``.

    ``n`` is ``tp + fp`` at the positive's score, ``a`` and ``b`` are what a positive and a negative
    weigh, and ``h`` is a quarter of any excess of ``b`` over ``a``. Each positive counts itself in
    its own precision, and a stretch with no heavy negative in the sample may still hide some.
    Misses 30.2% without it and 4.2% with it: average precision, 1 negative in 20 kept.
    """
    positive = ranking.positive
    tp, fp = at_each_positive(ranking)
    flagged = tp + fp
    light, heavy = (np.asarray(part.weight_per_row)[..., None] for part in ranking.classes)
    hidden = np.maximum(heavy - light, 0) / 4
    excess = (light * fp + heavy * tp) * (fp + hidden) / (flagged + 4 * hidden)
    return positive.weighted_sum(excess / flagged / flagged) / positive.total


def ks_excess(resamples: Ranking, origin: Ranking) -> Array:
    """How much noise adds to KS in each resample, under a truth to which it adds the most.

    That truth has the sample's gaps cut off at ``KS - sqrt(1 / n + 1 / m) / 2``, or at 0 if KS is
    under the 97th percentile of noise. Noise picks the best of all the thresholds whose true gap
    may be as wide as the widest.
    Misses 10.3% without it and 1.5% with it: KS, 8 positives.
    """
    gaps = every_gap(origin).astype(every_gap(resamples).dtype)
    noise = every_gap(resamples) - gaps
    spread = np.sqrt(sum(part.weight_per_row / part.total for part in origin.classes)) / 2
    widest = largest_size(gaps)
    is_real = widest > scales.quantiles(largest_size(noise), [0.97])[0]
    plateau = (np.maximum(widest - spread, 0) * is_real).astype(gaps.dtype)
    noise += gaps.clip(-plateau[..., None], plateau[..., None])
    return largest_size(noise) - plateau  # type: ignore[no-any-return]


def ece_excess(resamples: Ranking, origin: Ranking) -> Array:
    """How much noise adds to ECE in each resample, under a truth to which it adds the most.

    In that truth a bin has no error unless the sample's is over 2.81 standard errors, which is
    Bonferroni's bound for ten. Where there is none, noise can only add. Bins that hold one class
    show no noise, so up to three rows' worth of their error is added as well.
    Misses 40.1% without it and 1.8% with it: ECE, calibrated scores.
    """
    errors = calibration_errors(origin)
    noise = calibration_errors(resamples) - errors
    real = np.where(np.abs(errors) > 2.81 * np.nanstd(noise, axis=0), errors, 0)
    bins = binned(origin, ece_bins(origin).edges)
    unproven = sum(
        min(
            np.abs(errors[met <= 1e-12 * bins.rows]).sum(),
            3 * (part if len(part) else other).weight_per_row / origin.total,
        )
        for part, other, met in zip(
            origin.classes,
            origin.classes[::-1],
            (bins.positives, bins.rows - bins.positives),
            strict=True,
        )
    )
    return np.abs(real + noise).sum(axis=-1) - np.abs(real).sum() + unproven  # type: ignore[no-any-return]


def lowered_on_arcsine(value: float, half_width: float) -> float:
    """``sin(asin(value) - half_width / sqrt(1 - value ** 2))``, for the low end of KS and ECE.

    A value near 1 understates its own noise.
    Misses 6.0% without it and 3.7% with it: KS, 13 clusters with a positive.
    """
    if value >= 1 - 1e-12:
        return value
    return math.sin(max(math.asin(value) - half_width / math.sqrt(1 - value**2), 0))


def ks_ceiling(value: float, critical: float, error_of_a_gap: Callable[[], float]) -> float:
    """While KS's interval holds 0: KS plus the margin of error of a gap with half the rows flagged.

    Resamples fold at 0, and so show less noise than there is.
    Misses 15.8% without it and 2.1% with it: KS of a weak flag.
    """
    return value + critical * error_of_a_gap()


def percentile_shift(bias: float, *, is_maximum: bool) -> float:
    """Percentiles also reach as far as they would if moved back by twice the resamples' bias, or
    for a maximum three times.

    Resamples add the estimate's own bias to it once more, but for a maximum show only part of it.
    Misses 26.5% without it and 8.3% with it: best F1, 16 weighted positives.
    """
    return (3 if is_maximum else 2) * bias


def unmet_amount(part: ClassScores, name: str) -> float:
    """``m * r ** (1 + 6 / ln(n + 1))``, up to three times the root of the sum of squares.

    ``m`` is the mean size of the ``n`` amounts, and ``r`` their mean square over ``m ** 2``. The
    more uneven the amounts met, the further past them the largest that was not.
    Misses 26.7% without it and 3.1% with it: profit, heavy-tailed amounts.
    """
    rows, size = part.column(COUNT), part.n_rows
    mean = np.average(np.abs(part.column(name)) / part.column(WEIGHT), weights=rows)
    if not mean:
        return 0.0
    squares = part.column(name + SQUARED) / part.column(WEIGHT + SQUARED)
    mean_square = np.average(squares, weights=rows)
    grown = mean * max(mean_square / mean**2, 1) ** (1 + 6 / math.log(size + 1))
    return math.copysign(min(grown, 3 * math.sqrt(size * mean_square)), part.column(name).sum())


def share_of_unmet(se: float, apart: float) -> float:
    """``sqrt(se / apart)``: a paired difference's standard error over what it would be unpaired.

    Two models that agree on the rows met will mostly agree on the others too.
    Misses 12.0% without it and 0.0% with it: paired Brier score, 11 weighted positives.
    """
    return math.sqrt(min(se / apart, 1)) if apart > 1e-12 else 1.0


def away_from_the_edges(rate: Array, se: Array) -> scales.Ends:
    """A band's low end starts from at most ``1 - se``, and its high end from at least ``se``.

    A rate closer to an edge than its own noise would imply next to no rows, and a huge band.
    Misses 3.2% without it and 3.2% with it: ROC band near full recall.
    """
    return np.minimum(rate, 1 - se), np.maximum(rate, se)


def simultaneous_ends(
    ends: scales.Ends, recall_at: Callable[[Array], Array], fpr: Array, sizes: Any, critical: float
) -> scales.Ends:
    """The band also holds a box of Wilson intervals around each point of the ROC curve, at a third
    of the critical value, and then half a positive more.

    Resamples misjudge the slope where a few negatives set the threshold, and this far out Wilson's
    interval is too bold about small counts.
    Misses 6.2% without it and 2.2% with it: whole ROC curve, 100 clusters.
    """
    (positives, negatives), each_way = sizes, critical / 3
    half_width = each_way * np.sqrt(fpr * (1 - fpr) / negatives)
    left, right = (recall_at((fpr + step).clip(0)).clip(0, 1) for step in (-half_width, half_width))
    floor = scales.wilson(np.where(fpr > half_width, left, 0), positives, each_way)[0]
    ceiling = scales.wilson(right, positives, each_way)[1]
    low, high = np.minimum(ends[0], floor), np.maximum(ends[1], ceiling)
    return (low - 0.5 / positives).clip(0), (high + 0.5 / positives).clip(max=1)
