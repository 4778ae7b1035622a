"""What shuffling one group of columns costs in each metric, and how sure that is.

A row of the test sample plays two parts: it receives other rows' values, and it gives its own
away. Its influence on the importance is the sum over both.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.errors import ModelError, UnreachableError
from rankcut.inference import information, scales, variance
from rankcut.inference.limits import of_difference, symmetric
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample, usual_edges
from rankcut.inference.resolving import Resolved, edges_for, resolve_measure
from rankcut.inference.unmet import ROWS
from rankcut.metrics.measure import Measure
from rankcut.model.importance.sample import Sample
from rankcut.model.objective import needs_only_order
from rankcut.support.results import Array, Estimate

_RESAMPLES = 300
# Resampling holds only the first few shuffles, within this many scores. Leaving the others out
# errs on the wide side.
_MOST_HELD, _MOST_HELD_SCORES = 5, 500_000

type Link = Callable[[Array], Array]


class Loss(NamedTuple):
    estimate: Estimate
    std: float


class Baseline:
    """The metrics before any shuffling. The arguments are those of a `Plan`."""

    def __init__(
        self,
        sample: Sample,
        scores: Array,
        measures: Mapping[str, Measure],
        confidence_level: float | None,
        value_of: Callable[[Measure, Ranking], Any],
        link: Link | None,
    ) -> None:
        self.sample, self.scores, self.confidence_level = sample, scores, confidence_level
        self._value_of = value_of
        self.links = {n: None if needs_only_order(one) else link for n, one in measures.items()}
        self.ranking = sample.ranking(scores)
        linked = self.ranking if link is None else sample.ranking(link(scores))
        self.resolved = {
            name: resolve_measure(linked if self.links[name] else self.ranking, one)
            for name, one in measures.items()
        }
        wanted = [n for n, one in self.resolved.items() if confidence_level and not one.reason]
        self.resampled = [n for n in wanted if not variance.is_analytic(measures[n])]
        self.analytic = [n for n in wanted if n not in self.resampled]
        fitting = max(_MOST_HELD_SCORES // sample.size, 1)
        self.n_held = min(fitting, _MOST_HELD) if self.resampled else 0
        self.before = self.measured(scores)

    def measured(self, scores: Array) -> dict[str, tuple[float, Array | None]]:
        """Each metric's value, with each row's influence where intervals are analytic."""
        found: dict[str, tuple[float, Array | None]] = {}
        rankings: dict[Link | None, Ranking] = {}
        for name, (rule, *_) in self.resolved.items():
            if (link := self.links[name]) not in rankings:
                rankings[link] = self.sample.ranking(link(scores) if link else scores)
            ranking = rankings[link]
            influence = _by_row(ranking, rule) if name in self.analytic else None
            found[name] = float(self._value_of(rule, ranking)), influence
        return found


def _by_row(ranking: Ranking, measure: Measure) -> Array:
    """Each row's influence per unit of weight."""
    found = np.empty(ranking.n_rows)
    for rows, values in zip(
        ranking.design.rows, variance.influence_of(ranking, measure), strict=True
    ):
        found[rows] = values
    return found


class _Influence:
    """Running totals of each row's influence on the loss."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._totals = np.zeros(sample.size)
        self._squares = 0.0

    def add(self, change: Array, donors: Array) -> None:
        weight = self._sample.weight
        if weight is None:
            change -= change.mean()
        else:
            change -= np.einsum("i,i", change, weight) / weight.sum()
            change *= weight
        self._squares += float(np.einsum("i,i", change, change))
        self._totals += change
        np.add.at(self._totals, donors, change)

    def standard_error(self, ranking: Ranking, n_repeats: int) -> float:
        weight = self._sample.weight
        totals = self._totals if weight is None else self._totals / weight
        positive, negative = (totals[rows] for rows in ranking.design.rows)
        spread = variance.variance(ranking, (positive, negative))
        # Each pairing of two rows has been counted at both its ends, so take one count off.
        return math.sqrt(max(spread - self._squares, spread / 2)) / n_repeats


class Losses:
    """Takes one group's shuffled scores as they come, and keeps only running totals."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._values: dict[str, list[float]] = {name: [] for name in baseline.resolved}
        self._influence = {name: _Influence(baseline.sample) for name in baseline.analytic}
        self._held: list[tuple[Array, Array]] = []
        self._has_moved = False

    def add(self, shuffled: Iterable[Array], all_donors: Array) -> None:
        base = self._baseline
        for scores, donors in zip(shuffled, all_donors, strict=True):
            if len(self._held) < base.n_held:
                self._held.append((scores.copy(), donors.copy()))
            if np.array_equal(scores, base.scores):
                for name, (value, _) in base.before.items():
                    self._values[name].append(value)
            else:
                self._add_changed(scores, donors)

    def _add_changed(self, scores: Array, donors: Array) -> None:
        base, self._has_moved = self._baseline, True
        if np.isnan(scores.min()):
            raise ModelError(
                "The model gave NaN for rows with a shuffled column. If some columns make sense "
                'only together, shuffle them together with groups={"name": [columns]}.'
            )
        for name, (value, influence) in base.measured(scores).items():
            self._values[name].append(value)
            if influence is not None and name in self._influence:
                with np.errstate(invalid="ignore"):
                    influence -= base.before[name][1]
                    self._influence[name].add(influence, donors)

    def finish(self) -> dict[str, Loss]:
        return {name: self._importance(name) for name in self._values}

    def _importance(self, name: str) -> Loss:
        base, resolved = self._baseline, self._baseline.resolved[name]
        metric = resolved.rule.metric
        with np.errstate(invalid="ignore"):
            losses = base.before[name][0] - np.array(self._values[name])
            losses = 0.0 - losses if metric.higher_is_better is False else losses
            value, std = float(losses.mean()), float(losses.std())
        estimate = Estimate(value, reason=resolved.reason)
        if not resolved.reason and not math.isfinite(value):
            reason = f"{name} is undefined or infinite, before or after shuffling"
            estimate = replace(estimate, reason=reason)
        if estimate.reason or base.confidence_level is None:
            return Loss(estimate, std)
        estimate = replace(estimate, confidence_level=base.confidence_level)
        return Loss(self._with_interval(name, estimate), std)

    def _with_interval(self, name: str, estimate: Estimate) -> Estimate:
        if not self._has_moved:
            return replace(estimate, low=0.0, high=0.0, se=0.0)
        ranking, metric = self._baseline.ranking, self._baseline.resolved[name].rule.metric
        if name in self._influence:
            se = self._influence[name].standard_error(ranking, len(self._values[name]))
        else:
            se = self._resampled_error(name)
        if math.isnan(se):
            return replace(estimate, reason="it is undefined in the resamples")
        value, bounds = estimate.value, of_difference(metric.bounds)
        df = information.degrees_of_freedom(ranking, metric.needs)
        found = symmetric(value, estimate.method, se, df, bounds)
        if not se > 1e-12:  # every row agrees, and three more might not
            share = ROWS / (ROWS + information.scarcest_size(ranking, metric.needs))
            far = (share * abs(end - value) if math.isfinite(end) else 0 for end in bounds)
            found = found.allowing_for_unmet(*far)
        return found.estimate(estimate.confidence_level)

    def _resampled_error(self, name: str) -> float:
        """Half of each pairing follows its receiver and half its donor, so noise comes halved."""
        base, sample = self._baseline, self._baseline.sample
        shuffled, donors = (np.stack(some) for some in zip(*self._held, strict=True))
        owners = np.concatenate([np.broadcast_to(np.arange(sample.size), donors.shape), donors])
        link = base.links[name]
        rankings = [
            sample.shared_ranking(link(scores) if link else scores, owners)
            for scores in (np.broadcast_to(base.scores, owners.shape), np.tile(shuffled, (2, 1)))
        ]
        resolved = base.resolved[name]
        draws = resample(
            rankings,
            [_edges(ranking, resolved) for ranking in rankings],
            lambda before, after: resolved.rule.of(before) - resolved.rule.of(after),
            IntervalOptions(n_resamples=_RESAMPLES, rng=sample.seed),
            paired=True,
        ).draws
        return 2 * float(scales.spread(draws))


def _edges(ranking: Ranking, resolved: Resolved) -> Array:
    """Where to pool a ranking's scores; a rule's threshold moves with the shuffle."""
    try:
        return edges_for(
            ranking, resolve_measure(ranking, resolved.rule) if resolved.rule.cut else resolved
        )
    except UnreachableError:
        return usual_edges(ranking)
