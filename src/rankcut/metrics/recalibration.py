"""Regressions of the outcome on the score: logistic on its logit, and isotonic."""

from typing import NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking, memoized, tail_heavy_shares
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import WEIGHT, ClassScores
from rankcut.metrics.registry import Influence
from rankcut.support.results import Array
from rankcut.support.threads import each, spans

_MOST_STEPS = 60
_START_BINS = 1024
_BLOCK = 65_536


class Fit(NamedTuple):
    """Intercept and slope along the last axis, and the inverse of their information matrix."""

    coefficients: Array
    covariance: Array


def uncertain_entries(ranking: Ranking) -> list[slice]:
    """Each class's entries whose score is neither 0 nor 1, and so has a logit."""
    zero, one = ranking.scale.certain
    return [
        slice(int(part.scores.searchsorted(zero, "right")), int(part.scores.searchsorted(one)))
        for part in ranking.classes
    ]


def _fitted_rows(ranking: Ranking) -> Ranking:
    """Moving a 0 or a 1 inward would invent the very logits that weigh most in the fit."""
    (lowest, highest), (zero, one) = ranking.score_range, ranking.scale.certain
    return ranking if lowest > zero and highest < one else _without_certain(ranking)


@memoized
def _without_certain(ranking: Ranking) -> Ranking:
    positive, negative = map(
        ClassScores.between, ranking.classes, uncertain_entries(ranking), strict=True
    )
    return Ranking(
        positive,
        negative,
        scale=ranking.scale,
        origin=ranking.origin and _without_certain(ranking.origin),
    )


@memoized
def _logits(ranking: Ranking) -> tuple[Array, Array]:
    if ranking.origin:
        return _logits(ranking.origin)
    positive, negative = (ranking.scale.logits(part.scores) for part in ranking.classes)
    return positive, negative


def _fitted(logits: Array, coefficients: Array) -> Array:
    odds_against = logits * -coefficients[..., 1:]
    odds_against -= coefficients[..., :1]
    with np.errstate(over="ignore"):
        np.exp(odds_against, out=odds_against)
    odds_against += 1
    return np.reciprocal(odds_against, out=odds_against)


def _moments(ranking: Ranking, coefficients: Array) -> Array:
    """The gradient (two sums) and the information (three sums) of the log likelihood."""

    every_logit = _logits(ranking)

    def add_up(piece: tuple[int, slice]) -> Array:
        side, block = piece
        weight, logits = ranking.classes[side].weight, every_logit[side][block]
        fitted = _fitted(logits, coefficients)
        residual, variance = -fitted if side else 1 - fitted, fitted * (1 - fitted)
        if weight is not None:
            residual *= weight[..., block]
            variance *= weight[..., block]
        tilted = variance * logits
        tilt, square = (np.einsum("...i,i->...", one, logits) for one in (residual, tilted))
        return np.array(
            [residual.sum(axis=-1), tilt, *(v.sum(axis=-1) for v in (variance, tilted)), square]
        )

    pieces = [(side, b) for side in (0, 1) for b in spans(len(every_logit[side]), _BLOCK)]
    return np.sum(list(each(add_up, pieces, sum(map(len, every_logit)))), axis=0)


def _newton(ranking: Ranking, start: Array, free_slope: bool, last_step: float = 1e-7) -> Fit:
    """What a step leaves to do is about its square."""
    coefficients = np.broadcast_to(start, (*np.shape(ranking.total), 2)).copy()
    for _ in range(_MOST_STEPS):
        level, tilt, a, b, c = _moments(ranking, coefficients)
        zero = np.zeros_like(a)
        inverse = (
            [[c, -b], [-b, a]] / (a * c - b * b) if free_slope else [[1 / a, zero], [zero] * 2]
        )
        covariance = np.moveaxis(np.array(inverse), (0, 1), (-2, -1))
        step = covariance[..., 0] * level[..., None] + covariance[..., 1] * tilt[..., None]
        # The size of a step is how far it moves a typical logit; a long one is cut short.
        size = np.abs(step[..., :1]) + np.abs(step[..., 1:]) * np.sqrt(c / a)[..., None]
        coefficients += step / np.maximum(1, size / (2 + np.abs(coefficients[..., :1]) / 4))
        if not (size > last_step).any():
            break
    return Fit(np.where(size <= last_step, coefficients, np.nan), covariance)


def _fit(ranking: Ranking, free_slope: bool) -> Fit:
    if ranking.origin:
        start = (slope_fit if free_slope else intercept_fit)(ranking.origin).coefficients
        return _newton(ranking, start, free_slope)
    start = np.array([np.log(ranking.positive.total / ranking.negative.total), 0.0])
    if not free_slope:
        start = np.array([0.0, 1.0])
    if sum(map(len, ranking.classes)) > 20 * _START_BINS:
        binned = _fit(_at_mean_logits(ranking), free_slope).coefficients
        if np.isfinite(binned).all():
            return _newton(ranking, binned, free_slope, 1e-5)
    return _newton(ranking, start, free_slope)


@memoized
def _at_mean_logits(ranking: Ranking) -> Ranking:
    """Pooled so finely that its fit is one short step from that of the rows."""
    classes = []
    for part, logits in zip(ranking.classes, _logits(ranking), strict=True):
        starts = np.unique(tail_heavy_shares(_START_BINS) * (len(part) - 1) // 1).astype(np.intp)
        weight = np.add.reduceat(part.column(WEIGHT), starts)
        totals = np.add.reduceat(logits if part.weight is None else logits * part.weight, starts)
        classes.append(ClassScores(totals / weight, {WEIGHT: weight}))
    return Ranking(classes[0], classes[1], scale=ScoreScale(is_logit=True))


def _no_fit(ranking: Ranking) -> Fit:
    shape = np.shape(ranking.total)
    return Fit(np.full((*shape, 2), np.nan), np.full((*shape, 2, 2), np.nan))


@memoized
def intercept_fit(ranking: Ranking) -> Fit:
    """The intercept with the slope held at 1."""
    rows = _fitted_rows(ranking)
    return _fit(rows, free_slope=False) if all(map(len, rows.classes)) else _no_fit(ranking)


@memoized
def slope_fit(ranking: Ranking) -> Fit:
    """Intercept and slope together; NaN unless the classes overlap, as no maximum exists."""
    rows = _fitted_rows(ranking)
    positive, negative = (part.scores for part in rows.classes)
    if all(map(len, rows.classes)) and positive[0] < negative[-1] and negative[0] < positive[-1]:
        return _fit(rows, free_slope=True)
    return _no_fit(ranking)


def fit_influence(ranking: Ranking, fit: Fit, which: int) -> Influence:
    constant, per_logit = fit.covariance[which]
    found = []
    for outcome, part, entries, logits in zip(
        (1, 0),
        ranking.classes,
        uncertain_entries(ranking),
        _logits(_fitted_rows(ranking)),
        strict=True,
    ):
        values = (outcome - _fitted(logits, fit.coefficients)) * (constant + per_logit * logits)
        left_out = entries.start, len(part) - entries.stop
        found.append(np.pad(values, left_out) if any(left_out) else values)
    return found[0], found[1]


def rising_fit(rates: Array, rows: Array) -> Array:
    """The isotonic regression along the last axis."""
    from scipy.optimize import isotonic_regression

    fitted, rows = rates.copy(), np.broadcast_to(rows, rates.shape)
    for index in np.ndindex(rates.shape[:-1]):
        if np.isfinite(rates[index]).all():
            fitted[index] = isotonic_regression(rates[index], weights=rows[index]).x
    return fitted


@memoized
def isotonic_rates(ranking: Ranking) -> Array:
    """The rate of positives at each distinct score, falling, made monotone."""
    positives, rows = np.diff(ranking.table.tp), np.diff(ranking.table.flagged)
    rows = np.maximum(rows, 1e-12 * ranking.table.total)  # a resample leaves some scores out
    return (-rising_fit(-positives / rows, rows)).clip(0, 1)
