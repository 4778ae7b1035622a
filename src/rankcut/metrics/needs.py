"""Whether the data can answer a metric, and the words for when they cannot."""

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.errors import NotApplicableError
from rankcut.metrics.registry import BOTH, CELLS, Metric
from rankcut.support import text
from rankcut.support.results import Array

NO_ROWS = "there are no labelled scores"


def not_probabilities(ranking: Ranking) -> str | None:
    if ranking.is_probability:
        return None
    if ranking.scale.grades:
        return "the scores are grades, and not probabilities"
    if ranking.scale.is_lower:
        return "a lower score is the more positive, so the scores are not probabilities"
    lowest, highest = (text.apart_from(end, 0, 1) for end in ranking.score_range)
    return f"the scores run from {lowest} to {highest}, so they are not probabilities"


def require_probabilities(ranking: Ranking, what: str) -> None:
    if reason := not_probabilities(ranking):
        raise NotApplicableError(f"{what} needs scores from 0 to 1, but {reason}.")


def applies(metric: Metric, ranking: Ranking) -> bool:
    return ("probability" not in metric.needs or ranking.is_probability) and (
        "payoff" not in metric.needs or ranking.has_payoff
    )


def require(metric: Metric, ranking: Ranking) -> None:
    """Refuse a metric that this kind of data can never give."""
    if "probability" in metric.needs:
        require_probabilities(ranking, metric.name)
    if "payoff" in metric.needs and not ranking.has_payoff:
        raise NotApplicableError(
            f"{metric.name} needs a payoff: pass payoff=rk.Payoff(...), or --payoff in the command."
        )


def absent_class(metric: Metric, ranking: Ranking) -> str | None:
    if ranking.is_empty and metric.name not in CELLS:
        return NO_ROWS
    if not len(ranking.positive.scores) and "positives" in metric.needs:
        return "there are no positives"
    if not len(ranking.negative.scores) and "negatives" in metric.needs:
        return "there are no negatives"
    return None


def lacks_a_class(metric: Metric, batch: Ranking) -> Array:
    """As `absent_class`, for each of a batch."""
    needed = (part for name, part in zip(BOTH, batch.classes, strict=True) if name in metric.needs)
    return np.any([np.zeros(len(batch.total), bool), *(part.total == 0 for part in needed)], axis=0)
