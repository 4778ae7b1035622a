"""Metrics that read the scores as probabilities and average something over the rows."""

from collections.abc import Callable
from typing import Any

from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import COUNT, LOG_LOSS, SQUARED_ERROR, WEIGHT
from rankcut.metrics.registry import POSITIVE, Influence, metric
from rankcut.support import text
from rankcut.support.results import Array

PerEntry = Callable[[Ranking], tuple[Array, Array]]


def probabilities(ranking: Ranking) -> tuple[Array, Array]:
    """The positives' and the negatives' probabilities, in 64 bits."""
    positive, negative = (ranking.scale.probabilities(part.scores) for part in ranking.classes)
    return positive, negative


def mean(ranking: Ranking, values: tuple[Array, Array]) -> Any:
    totals = ranking.positive.weighted_sum(values[0]) + ranking.negative.weighted_sum(values[1])
    return totals / ranking.total


def influence_of_mean(per_entry: PerEntry) -> Callable[[Ranking], Influence]:
    def influence(ranking: Ranking) -> Influence:
        positive, negative = values = per_entry(ranking)
        centre, total = mean(ranking, values)[..., None], ranking.total[..., None]
        return (positive - centre) / total, (negative - centre) / total

    return influence


def _kept_losses(ranking: Ranking, name: str) -> tuple[Array, Array] | None:
    """Mean losses taken before the scores were rounded onto a grid, if they were."""
    if name not in ranking.positive.sums:
        return None
    positive, negative = (part.sums[name] / part.column(WEIGHT) for part in ranking.classes)
    return positive, negative


def _squared_errors(ranking: Ranking) -> tuple[Array, Array]:
    positive, negative = probabilities(ranking)
    return _kept_losses(ranking, SQUARED_ERROR) or ((1 - positive) ** 2, negative**2)


def _log_losses(ranking: Ranking) -> tuple[Array, Array]:
    losses, (positive, negative) = ranking.scale.log_losses, ranking.classes
    return _kept_losses(ranking, LOG_LOSS) or (
        losses(positive.scores, is_positive=True),
        losses(negative.scores, is_positive=False),
    )


_LOSS: dict[str, Any] = {"needs": ("probability",), "higher_is_better": False}


@metric("Brier score", influence=influence_of_mean(_squared_errors), **_LOSS)
@memoized
def brier(ranking: Ranking) -> Any:
    return mean(ranking, _squared_errors(ranking))


def certain_rows(ranking: Ranking) -> tuple[int, int]:
    """How many rows score exactly 0 or 1, and how many of those are of the other class."""
    zero, one = ranking.scale.certain
    if ranking.score_range[0] > zero and ranking.score_range[1] < one:
        return 0, 0
    (wrong_zeros, right_ones), (right_zeros, wrong_ones) = (
        (
            part.n_rows - int(part.above(part.scores.searchsorted(zero, "right"), COUNT)),
            int(part.above(part.scores.searchsorted(one), COUNT)),
        )
        for part in ranking.classes
    )
    wrong = wrong_zeros + wrong_ones
    return wrong + right_zeros + right_ones, wrong


def _why_infinite(ranking: Ranking) -> str:
    return f"a score of exactly 0 or 1 was wrong in {text.plural(certain_rows(ranking)[1], 'row')}"


@metric(
    "Log loss",
    bounds=POSITIVE,
    infinite=_why_infinite,
    influence=influence_of_mean(_log_losses),
    **_LOSS,
)
def log_loss(ranking: Ranking) -> Any:
    return mean(ranking, _log_losses(ranking))


def _observed_expected_influence(ranking: Ranking) -> Influence:
    positive, negative = values = probabilities(ranking)
    expected = (mean(ranking, values) * ranking.total)[..., None]
    ratio = ranking.positive.total[..., None] / expected
    return (1 - ratio * positive) / expected, -ratio * negative / expected


@metric(
    "Observed / expected",
    needs=("probability",),
    bounds=POSITIVE,
    higher_is_better=None,
    undefined="every score is 0 and there are no positives",
    influence=_observed_expected_influence,
)
def observed_expected(ranking: Ranking) -> Any:
    return ranking.prevalence / mean(ranking, probabilities(ranking))
