"""Metrics of how well the scores match the observed rate of positives."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.bins import quantile_bins
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import WEIGHT
from rankcut.metrics.probability import brier, probabilities
from rankcut.metrics.recalibration import (
    Fit,
    fit_influence,
    intercept_fit,
    isotonic_rates,
    slope_fit,
)
from rankcut.metrics.registry import BOTH, UNBOUNDED, metric
from rankcut.support.results import Array

ECE_BINS = 10


def _coefficient(fit: Callable[[Ranking], Fit], which: int) -> dict[str, Any]:
    return {
        "needs": (*BOTH, "probability"),
        "bounds": UNBOUNDED,
        "higher_is_better": None,
        "undefined": "the classes' scores between 0 and 1 do not overlap, or are all equal",
        "influence": lambda ranking: fit_influence(ranking, fit(ranking), which),
        "plain_se": lambda ranking: np.sqrt(fit(ranking).covariance[which, which]),
    }


@metric("Calibration intercept", **_coefficient(intercept_fit, 0))
def calibration_intercept(ranking: Ranking) -> Any:
    return intercept_fit(ranking).coefficients[..., 0]


@metric("Calibration slope", **_coefficient(slope_fit, 1))
def calibration_slope(ranking: Ranking) -> Any:
    return slope_fit(ranking).coefficients[..., 1]


@metric("Intercept beside the slope", in_summary=False, **_coefficient(slope_fit, 0))
def calibration_joint_intercept(ranking: Ranking) -> Any:
    return slope_fit(ranking).coefficients[..., 0]


class BinTotals(NamedTuple):
    """Weighted totals for each score bin, ascending."""

    positives: Array
    rows: Array
    expected: Array


def binned(ranking: Ranking, edges: Array) -> BinTotals:
    weights, expected = [], []
    for part, scores in zip(ranking.classes, probabilities(ranking), strict=True):
        starts = part.scores.searchsorted(edges)
        occupied = np.diff(starts, append=len(part)) > 0
        weights.append(-np.diff(part.above(np.append(starts, len(part)))))
        products = scores if part.weight is None else part.column(WEIGHT) * scores
        expected.append(np.zeros_like(weights[-1]))
        expected[-1][..., occupied] = np.add.reduceat(products, starts[occupied], axis=-1)
    return BinTotals(weights[0], weights[0] + weights[1], expected[0] + expected[1])


@memoized
def ece_edges(ranking: Ranking) -> Array:
    return ece_edges(ranking.origin) if ranking.origin else quantile_bins(ranking, ECE_BINS).edges


@memoized
def _calibration_errors(ranking: Ranking) -> Array:
    bins = binned(ranking, ece_edges(ranking))
    return (bins.positives - bins.expected) / ranking.total[..., None]  # type: ignore[no-any-return]


def _ece_noise_bias(resamples: Ranking) -> Array:
    """A bin whose error is within its noise may truly have none, and then noise only adds."""
    errors = _calibration_errors(resamples.origin or resamples)
    noise = _calibration_errors(resamples) - errors
    real = np.where(np.abs(errors) > 2 * np.nanstd(noise, axis=0), errors, 0)
    return np.abs(real + noise).sum(axis=-1) - np.abs(real).sum()  # type: ignore[no-any-return]


@metric(
    "Calibration error (ECE)",
    needs=("probability",),
    higher_is_better=False,
    noise_bias=_ece_noise_bias,
)
def ece(ranking: Ranking) -> Any:
    return np.abs(_calibration_errors(ranking)).sum(axis=-1)


def _recalibrated_brier(ranking: Ranking) -> Any:
    rates = isotonic_rates(ranking)
    return (np.diff(ranking.table.flagged) * rates * (1 - rates)).sum(axis=-1) / ranking.total


_PART: dict[str, Any] = {"needs": ("probability",), "in_summary": False}


@metric("Brier: miscalibration", higher_is_better=False, **_PART)
def brier_miscalibration(ranking: Ranking) -> Any:
    return np.maximum(brier(ranking) - _recalibrated_brier(ranking), 0)


@metric("Brier: discrimination", bounds=(0.0, 0.25), **_PART)
def brier_discrimination(ranking: Ranking) -> Any:
    return np.maximum(brier_uncertainty(ranking) - _recalibrated_brier(ranking), 0)


@metric("Brier: uncertainty", bounds=(0.0, 0.25), higher_is_better=None, **_PART)
def brier_uncertainty(ranking: Ranking) -> Any:
    return ranking.prevalence * (1 - ranking.prevalence)
