"""Decision curves: what acting on the model gains, at each exchange rate between its errors."""

from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, warn
from rankcut.inference import information, pairing, scales, unmet
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample, usual_edges
from rankcut.metrics.needs import require_probabilities
from rankcut.support.results import Array, Table
from rankcut.tables.curves import shares_grid


def _risks(thresholds: Any) -> Array:
    risks = np.arange(1, 100) / 100 if thresholds is None else thresholds
    shares_grid(np.atleast_1d(risks), "thresholds", from_zero=True)
    if np.max(risks) >= 1:
        raise InputError("Net benefit needs thresholds below 1.")
    return np.atleast_1d(np.asarray(risks, float))


def _net_benefit(ranking: Ranking, risks: Array) -> Array:
    counts = ranking.counts_at(ranking.levels_of(risks))
    return (counts.tp - counts.fp * (risks / (1 - risks))) / counts.total  # type: ignore[no-any-return]


def _standard_error(rankings: list[Ranking], risks: Array, options: IntervalOptions) -> Array:
    """Of one model's net benefit, or of the first's minus the second's."""
    if reason := information.too_little(rankings[0], ("positives",)):
        warn(f"NaN for the interval of net benefit: {reason}.")
        return risks * np.nan

    def statistic(first: Ranking, second: Ranking | None = None) -> Any:
        return _net_benefit(first, risks) - (_net_benefit(second, risks) if second else 0)

    edges = [ranking.edges_at(ranking.levels_of(risks)) for ranking in rankings]
    rankings = pairing.for_resampling(rankings, None) if rankings[1:] else rankings
    found = resample(rankings, edges, statistic, options, paired=len(rankings) > 1, money=False)
    return scales.spread(found.draws)  # type: ignore[no-any-return]


def _unmet(ranking: Ranking, risks: Array) -> Array:
    """How far down, and up, rows that the sample has not met would move it."""
    cuts = ranking.edges_at(ranking.levels_of(risks))
    edges = np.union1d(cuts, usual_edges(ranking))
    return np.array(unmet.reach(ranking, edges, lambda batch: _net_benefit(batch, risks)))


def _ends(value: Array, half_width: Array, reach: Any, options: IntervalOptions) -> scales.Ends:
    return scales.with_unmet(value, (value - half_width, value + half_width), reach, options.tail)


def _critical(ranking: Ranking, options: IntervalOptions) -> float:
    return scales.critical_value(
        options.tail, information.degrees_of_freedom(ranking, ("positives",))
    )


def net_benefit_table(ranking: Ranking, thresholds: Any, options: IntervalOptions) -> Table:
    require_probabilities(ranking, "Net benefit")
    risks = _risks(thresholds)
    odds = risks / (1 - risks)
    value = _net_benefit(ranking, risks)
    half_width = _critical(ranking, options) * _standard_error([ranking], risks, options)
    low, high = _ends(value, half_width, _unmet(ranking, risks), options)
    treat_all = ranking.prevalence - (1 - ranking.prevalence) * odds
    return {
        "threshold": risks,
        "net_benefit": value,
        "low": low,
        "high": np.minimum(high, 1),
        "treat_all": treat_all,
        "treat_none": np.zeros(len(risks)),
        "interventions_avoided": (value - treat_all) / np.where(odds > 0, odds, np.nan),
    }


def net_benefit_difference_table(
    first: Ranking, second: Ranking, thresholds: Any, options: IntervalOptions
) -> Table:
    for ranking in (first, second):
        require_probabilities(ranking, "Net benefit")
    risks = _risks(thresholds)
    value = _net_benefit(first, risks) - _net_benefit(second, risks)
    half_width = _critical(first, options) * _standard_error([first, second], risks, options)
    low, high = _ends(
        value, half_width, _unmet(first, risks) + _unmet(second, risks)[::-1], options
    )
    return {"threshold": risks, "difference": value, "low": low, "high": high}
