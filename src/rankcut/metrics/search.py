"""Find the threshold that a cut asks for, in a sample or in each of its resamples."""

import math
from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import IF_FLAGGED, IF_PASSED
from rankcut.core.sorting import run_starts
from rankcut.errors import NotApplicableError, UnreachableError
from rankcut.metrics.cut import Cut
from rankcut.metrics.needs import NO_ROWS, absent_class, require
from rankcut.metrics.rank import widest_gaps
from rankcut.metrics.registry import METRICS
from rankcut.support import text
from rankcut.support.results import Array

# Sums of weights round, so values this close count as equal.
_ROUNDING = 1e-12


def _limits(counts: Counts, cut: Cut) -> dict[str, Array]:
    """For each limit, which thresholds meet it."""
    met = {}
    if cut.top is not None:
        met["top"] = counts.flagged <= cut.top * counts.total * (1 + _ROUNDING)
    if cut.top_n is not None:
        met["top_n"] = counts.flagged <= cut.top_n * (1 + _ROUNDING)
    for name, least in cut.floors.items():
        met[name] = METRICS[name].function(counts) >= least * (1 - _ROUNDING)
    return met


def _all_of(masks: list[Array], allowed: Array) -> Array:
    for mask in masks:
        allowed = allowed & mask
    return allowed


def best_index(counts: Counts, cut: Cut, allowed: Array) -> tuple[Any, Any]:
    """The best of the ``allowed`` thresholds, and whether there is one.

    ``counts`` starts with flagging nobody, which is also the index given when there is none.
    """
    aim = cut.aim
    with np.errstate(all="ignore"):
        met = _limits(counts, cut)
        if aim.name == "profit" and "precision" in met:
            # Flagging nobody has no precision, and so breaks no limit on it.
            met["precision"][..., 0] = met["precision"].any(axis=-1)
        values = aim.function(counts, *([cut.beta] if cut.beta else []))
        values = np.where(_all_of(list(met.values()), allowed), values, np.nan)
        best = np.fmax.reduce(values, axis=-1, keepdims=True)
        optimal = values >= np.fmin(best - _ROUNDING * np.abs(best), best)
    if aim.ties_to_recall:
        found = np.where(optimal, counts.tp, -1.0)
        optimal &= found == found.max(axis=-1, keepdims=True)
    return optimal.argmax(axis=-1), ~np.isnan(best[..., 0])


def possible(ranking: Ranking, size: int) -> Array:
    """Any of ``size`` thresholds, except flagging nobody when a score is infinite."""
    allowed = np.ones(size, bool)
    allowed[0] = ranking.score_range[1] < math.inf
    return allowed


def counts_for(ranking: Ranking, cut: Cut) -> Counts:
    """The counts at a cut, chosen afresh in each resample.

    Where it is out of reach nobody is flagged, or for a limit on NPV, nobody is ruled out.
    """
    if cut.threshold is not None:
        return ranking.counts_at(ranking.scale.level(cut.threshold))
    table = ranking.table
    size = table.tp.shape[-1]
    index, found = best_index(table, cut, possible(ranking, size))
    return table.pick(np.where(found | ("npv" not in cut.floors), index, size - 1))


def check_applicable(ranking: Ranking, cut: Cut) -> None:
    if ranking.is_empty:
        raise NotApplicableError(f"Cannot choose {cut.describe()}: {NO_ROWS}.")
    for metric in (cut.aim, *(METRICS[name] for name in cut.floors)):
        require(metric, ranking)
        if reason := absent_class(metric, ranking):
            raise NotApplicableError(f"Cannot choose {cut.describe()}: {reason}.")


def choose_level(ranking: Ranking, cut: Cut) -> Any:
    """The level of a cut on the sample as it is: an observed score, or infinity."""
    if cut.threshold is not None:
        level = ranking.scale.level(cut.threshold)
        if not ranking.grid:
            return level
        # Between two grid points the counts are unknown, so move up to where they are exact.
        kept = ranking.neighbours(level)[1]
        return math.inf if kept is None else kept.item()
    chosen = _chosen_thresholds(ranking)  # every metric at a cut asks for its threshold
    if cut not in chosen:
        chosen[cut] = _best_threshold(ranking, cut)
    return chosen[cut]


@memoized
def _chosen_thresholds(ranking: Ranking) -> dict[Cut, Any]:
    return {}


def _best_threshold(ranking: Ranking, cut: Cut) -> Any:
    check_applicable(ranking, cut)
    thresholds, table = _candidates(ranking, cut)
    allowed = possible(ranking, len(thresholds) + 1)
    index, found = best_index(table, cut, allowed)
    if not found:
        raise UnreachableError(_nearest_miss(table, cut, allowed))
    return thresholds[index - 1].item() if index else math.inf


def _is_best_at_a_corner(ranking: Ranking, cut: Cut) -> bool:
    """Whether every positive flagged helps and no negative does, so that the best cut stops at a
    positive with a negative next below it.
    """
    name, (positive, negative) = cut.aim.name, ranking.classes
    if cut.arguments.keys() != {"maximize"} or not (len(positive) and len(negative)):
        return False
    if ranking.score_range[1] == math.inf:  # flagging nobody is then no choice
        return False
    if name == "ks_gap":
        ahead, behind = widest_gaps(ranking)
        return bool(ahead > behind + _ROUNDING)
    if name == "mcc":  # a negative one may be best beside a corner where it is undefined
        return bool(widest_gaps(ranking)[0] > _ROUNDING)
    if name == "profit":
        pays = [part.sums[IF_FLAGGED] > part.sums[IF_PASSED] for part in ranking.classes]
        return bool(pays[0].all() and not pays[1].any())
    return name in ("f1", "youden", "balanced_accuracy", "accuracy")


def _candidates(ranking: Ranking, cut: Cut) -> tuple[Array, Counts]:
    """Falling thresholds among which the best one lies, with their counts."""
    if _is_best_at_a_corner(ranking, cut):
        below = ranking.placement.negatives_below
        corners = run_starts(below)[::-1]
        entries = map(
            np.append, map(len, ranking.classes), (corners, below.take(corners)), strict=True
        )
        return ranking.positive.scores.take(corners), ranking.counts_from(*entries)
    if cut.aim.name != "share":
        return ranking.placement.steps.thresholds, ranking.table
    by_count = 1 if cut.top_n is None else cut.top_n / ranking.total
    ceiling = min(1 if cut.top is None else cut.top, by_count)
    crossing = ranking.thresholds_reaching(np.array([ceiling]))[0]
    nearby = []
    for part in ranking.classes:
        above = part.scores.searchsorted(crossing, "right")
        nearby.append(part.scores[max(above - 1, 0) : above + 1])
    thresholds = np.unique(np.concatenate(nearby))[::-1]
    return thresholds, counts_after_nobody(ranking, thresholds)


def counts_after_nobody(ranking: Ranking, thresholds: Array) -> Counts:
    """The counts for flagging nobody, then at each of ``thresholds``."""
    positive, negative = (np.append(len(p), p.first_flagged(thresholds)) for p in ranking.classes)
    return ranking.counts_from(positive, negative)


def _nearest_miss(counts: Counts, cut: Cut, allowed: Array) -> str:
    """Say how far each lower limit can go while the other limits hold."""
    reachable = []
    with np.errstate(all="ignore"):
        met = _limits(counts, cut)
        for name in cut.floors:
            others = _all_of([mask for other, mask in met.items() if other != name], allowed)
            values = METRICS[name].function(counts)[others]
            if not np.isnan(values).all():
                best = np.nanmax(values)
                shown = f"{best:.4f} ({text.percent(best, 1)})"
                if round(best, 3) >= cut.floors[name]:  # rounded, it would seem to be met
                    shown = text.apart_from(best, cut.floors[name])
                reachable.append(f"{name} is {shown}")
    problem = f"No threshold gives {cut.describe()}"
    if not reachable:
        return f"{problem}: the top scores are tied or the limits contradict. Relax a limit."
    context = " within the other limits" if len(met) > 1 else ""
    return f"{problem}. The best reachable {' and '.join(reachable)}{context}."
