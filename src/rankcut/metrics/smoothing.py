"""The loess calibration curve, and its distance from the diagonal (Austin and Steyerberg)."""

import math
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking, memoized
from rankcut.metrics.calibration import BinTotals, binned
from rankcut.metrics.registry import POSITIVE, metric
from rankcut.support.results import Array

SPAN = 0.75
_RESOLUTION = 112
_FITTED_AT = 120


class Smoother(NamedTuple):
    """A fit that is linear in each bin's positives: ``fitted = positives @ matrix``."""

    edges: Array
    bins: BinTotals
    predicted: Array
    matrix: Array
    fitted: Array


@memoized
def smoother(ranking: Ranking) -> Smoother:
    return smoother_with(ranking, SPAN)


def smoother_with(ranking: Ranking, span: float) -> Smoother:
    """Local quadratics under tricube weights, at some of the scores, and straight in between."""
    edges = ranking.quantile_scores(_RESOLUTION)
    bins = binned(ranking, edges)
    x, shares = bins.expected / bins.rows, bins.rows / ranking.total
    at = x[np.unique(np.linspace(0, len(x) - 1, _FITTED_AT).round().astype(int))]
    offsets = x - at[:, None]
    order = np.abs(offsets).argsort(axis=1)
    span = math.floor(span * ranking.n_rows) / ranking.n_rows
    last = (shares[order].cumsum(axis=1) >= span - 1e-9).argmax(axis=1)[:, None]
    width = np.abs(np.take_along_axis(offsets, np.take_along_axis(order, last, 1), 1))
    with np.errstate(over="ignore"):
        scaled = (offsets / np.maximum(width, np.finfo(float).tiny)).clip(-1, 1)
    powers = np.stack([np.ones_like(scaled), scaled, scaled * scaled], axis=1)
    near = powers * ((1 - np.abs(scaled) ** 3) ** 3)[:, None]
    inverse = np.linalg.pinv(
        np.einsum("gib,gjb->gij", near * shares, powers), 1e-12, hermitian=True
    )
    local = np.einsum("gi,gib->bg", inverse[:, 0], near) / ranking.total
    between = np.array([np.interp(x, at, one) for one in np.eye(len(at))])
    matrix = np.einsum("bg,gx->bx", local, between)
    return Smoother(edges, bins, x, matrix, np.einsum("b,bx->x", bins.positives, matrix))


def smooth_noise(resamples: Ranking, origin: Ranking) -> tuple[Array, Array]:
    """How far each resample moves the curve, to first order, and its weight in each bin."""
    fit = smoother(origin)
    drawn = binned(resamples, fit.edges)
    residuals = drawn.positives - fit.bins.positives - fit.fitted * (drawn.rows - fit.bins.rows)
    return residuals @ fit.matrix, drawn.rows


def _errors(ranking: Ranking) -> tuple[Array, Array]:
    fit = smoother(ranking.origin or ranking)
    noise, rows = smooth_noise(ranking, ranking.origin) if ranking.origin else (0, fit.bins.rows)
    return fit.fitted + noise - fit.predicted, rows


def mean_size(errors: Array, rows: Array) -> Any:
    return (np.abs(errors) * rows).sum(axis=-1) / rows.sum(axis=-1)


def ninetieth_percentile(errors: Array, rows: Array, further: float = 0.0) -> Any:
    order = np.abs(errors).argsort(axis=-1)
    below = np.take_along_axis(np.broadcast_to(rows, errors.shape), order, -1).cumsum(axis=-1)
    place = (below >= (min(0.9 + further, 1) - 1e-9) * below[..., -1:]).argmax(axis=-1)[..., None]
    return np.abs(np.take_along_axis(errors, np.take_along_axis(order, place, -1), -1))[..., 0]


_TRAITS: dict[str, Any] = {
    "needs": ("probability",),
    "bounds": POSITIVE,  # the curve may leave 0 to 1
    "higher_is_better": False,
    "in_summary": False,
    "is_biased_by_folds": True,
}


@metric("Integrated calibration index", **_TRAITS)
def ici(ranking: Ranking) -> Any:
    return mean_size(*_errors(ranking))


@metric("E90", **_TRAITS)
def e90(ranking: Ranking) -> Any:
    return ninetieth_percentile(*_errors(ranking))
