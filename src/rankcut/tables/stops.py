"""A bounded set of real thresholds to move a cut between, and the metrics at each."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.metrics.needs import applies
from rankcut.metrics.registry import METRICS
from rankcut.metrics.search import counts_after_nobody
from rankcut.support.results import Array, Table
from rankcut.tables.distributions import automatic_bins

_SLACK = 1e-12


class Detail(NamedTuple):
    """Which requests count as round, where there are more than ``all_up_to`` distinct scores.

    ``thresholds``, ``shares`` and ``counts`` are leading digits, taken in each power of ten.
    ``steps`` bounds the even steps of the threshold, and ``tenths`` are of a percent flagged.
    """

    all_up_to: int
    steps: int
    thresholds: Sequence[float]
    shares: Sequence[float]
    counts: Sequence[float]
    tenths: Sequence[int]
    rate_step: int


FINE = Detail(
    all_up_to=600,
    steps=150,
    thresholds=range(1, 10),
    shares=(1.5, 2.5, *range(1, 10)),
    counts=(1.2, 1.5, 2.5, 3.5, 4.5, 7.5, *range(1, 10)),
    tenths=(*range(10, 100, 2), *range(15, 100, 10)),
    rate_step=1,
)
COARSE = Detail(
    all_up_to=200,
    steps=30,
    thresholds=(1, 5),
    shares=(1, 2, 5),
    counts=(1, 2, 5),
    tenths=(25,),
    rate_step=5,
)


def metrics_at(ranking: Ranking, thresholds: Array, names: Iterable[str]) -> Table:
    """Those of the named metrics that apply, for flagging nobody and then at each level.

    ``threshold`` is its place on an axis in the user's units.
    """
    counts = counts_after_nobody(ranking, thresholds)
    metrics = {name: METRICS[name] for name in names if applies(METRICS[name], ranking)}
    with np.errstate(all="ignore"):
        table = {name: metric.function(counts) for name, metric in metrics.items()}
    return {"threshold": ranking.scale.mirrored(np.concatenate([[np.inf], thresholds])), **table}


class RoundValues(NamedTuple):
    """Round values of one kind, and for each the row of the ranking's table that answers it."""

    values: Array
    rows: Array


class ChosenStops(NamedTuple):
    """``rows`` of the ranking's table, rising from flagging nobody, and the requests they answer.

    The requests are named ``threshold``, ``rows``, and in percent ``share``, ``precision`` and
    ``recall``.
    """

    rows: Array
    requests: dict[str, RoundValues]


def _multiples(digits: Iterable[float], powers: Iterable[int]) -> Array:
    """From their decimals, so that each is the float that a reader would type."""
    pairs = product(digits, powers)
    return np.unique([float(f"{digit}e{power}") for digit, power in pairs])


def row_of(ranking: Ranking, level: Any) -> int:
    """The row of the ranking's table that flags what this level does."""
    lowest = ranking.neighbours(level)[1]
    every = ranking.placement.steps.thresholds
    return 0 if lowest is None else bisect_left(every, True, key=lambda score: score < lowest)


def _round_thresholds(ranking: Ranking, detail: Detail) -> RoundValues:
    """Even steps across the scores, and finer ones towards 0 and, for probabilities, 1."""
    low, high = automatic_bins([ranking], 100).edges[[0, -1]].tolist()
    is_share = ranking.is_probability and not ranking.scale.is_logit
    if is_share and high > 0.1:
        low, high = 0.0, 1.0
    rough = high / detail.steps - low / detail.steps
    power = math.floor(math.log10(rough))
    digit = next(one for one in (1, 5, 10) if one * 10.0**power >= rough)
    step = digit * 10.0**power
    even = _multiples(range(digit * int(low / step), digit * int(high / step) + 2, digit), [power])
    largest = math.floor(math.log10(max(-low, high)))
    small = _multiples(detail.thresholds, range(largest - 5, largest + 1))
    near_one = (1 - _multiples(detail.thresholds, [-4, -3])).round(4) if is_share else small
    values = np.unique(np.concatenate([even, small, -small, near_one]))
    ends = sorted(map(ranking.scale.mirrored, ranking.score_range))
    values = values[(values >= ends[0]) & (values <= ends[1])]
    rows = [row_of(ranking, ranking.scale.mirrored(one)) for one in values.tolist()]
    return RoundValues(values, np.array(rows, int))


def _within(ranking: Ranking, ceilings: Array) -> Array:
    return ranking.table.flagged.searchsorted(ceilings * (1 + _SLACK), "right") - 1


def _round_volumes(ranking: Ranking, detail: Detail) -> dict[str, RoundValues]:
    """What ``top=`` and ``top_n=`` choose, dense near the top."""
    tiny = _multiples(detail.shares, range(-6, 0))
    percents = np.union1d(np.append(tiny, _multiples(detail.tenths, [-1])), np.arange(101))
    counts = _multiples(detail.counts, range(math.ceil(math.log10(max(ranking.total, 1)))))
    counts = counts[counts % 1 == 0]
    return {
        "share": RoundValues(percents, _within(ranking, percents / 100 * ranking.total)),
        "rows": RoundValues(counts, _within(ranking, counts)),
    }


def _round_rates(ranking: Ranking, detail: Detail) -> dict[str, RoundValues]:
    """What ``min_precision=`` and ``min_recall=`` choose."""
    table = ranking.table
    rising = np.flatnonzero(table.tp[1:] > table.tp[:-1]) + 1
    if not len(rising):
        return {}
    precision = table.tp[rising] / table.flagged[rising]
    best_later = np.append(np.maximum.accumulate(precision[::-1])[::-1][1:], 0)
    undominated = precision > best_later * (1 + _SLACK)
    front, precision = rising[undominated], precision[undominated]
    percents = np.arange(detail.rate_step, 101, detail.rate_step)
    # With the best precision, so that the stops can tell what is out of reach.
    reachable = np.append(
        percents[percents * (1 - _SLACK) <= 100 * precision[0]], 100 * precision[0]
    )
    by_precision = (-precision).searchsorted(-reachable / 100 * (1 - _SLACK), "right") - 1
    by_recall = table.tp[front].searchsorted(percents / 100 * (1 - _SLACK) * ranking.positive.total)
    return {
        "precision": RoundValues(reachable, front.take(by_precision, mode="clip")),
        "recall": RoundValues(percents, front.take(by_recall, mode="clip")),
    }


def select_stops(ranking: Ranking, detail: Detail, including: Iterable[int]) -> ChosenStops:
    """Every row of the ranking's table, or else those that round requests choose."""
    last = len(ranking.placement.steps.thresholds)
    if last <= detail.all_up_to:
        return ChosenStops(np.arange(last + 1), {})
    requests = {
        "threshold": _round_thresholds(ranking, detail),
        **_round_volumes(ranking, detail),
        **_round_rates(ranking, detail),
    }
    rows = [np.array([0, 1, last, *including]), *(one.rows for one in requests.values())]
    return ChosenStops(np.unique(np.concatenate(rows)), requests)
