"""Rankings of separate rows as one, whether their scores are exact or on a grid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rankcut.core.grid import GridBins
from rankcut.core.ranking import Ranking
from rankcut.core.scores import LOG_LOSS, SQUARED_ERROR, WEIGHT, ClassScores, merged
from rankcut.support.results import Array


def combined(rankings: Sequence[Ranking]) -> Ranking:
    """The rows of all ``rankings``. Bins that overlap become one."""
    scale = rankings[0].scale
    if any(ranking.scale is not scale and ranking.scale != scale for ranking in rankings):
        scale = replace(scale, response_method=None)
    if not any(ranking.grid for ranking in rankings):
        positive, negative = map(merged, zip(*(r.classes for r in rankings), strict=True))
        finer = [ranking.finer for ranking in rankings if ranking.finer]
        return Ranking(
            positive,
            negative,
            scale=scale,
            finer=combined(finer) if len(finer) == len(rankings) else None,
        )
    ends = zip(*map(ranges_in, rankings), strict=True)
    bins = GridBins.covering(*map(np.concatenate, ends))
    keep_losses = scale.holds_probabilities(bins.lowest[0], bins.highest[-1])
    positive, negative = (
        bins.round_down(merged([_losses(r, side, keep_losses) for r in rankings]))
        for side in (0, 1)
    )
    return Ranking(positive, negative, scale=scale, grid=bins)


def ranges_in(ranking: Ranking) -> tuple[Array, Array]:
    """The lowest and highest score that each entry may stand for."""
    scores = np.concatenate([part.scores for part in ranking.classes])
    return scores, ranking.grid.highest_with(scores) if ranking.grid else scores


def _losses(ranking: Ranking, side: int, keep: bool) -> ClassScores:
    """The class with its losses spelled out, or with none. ``side`` is 0 for the positives."""
    part = ranking.classes[side]
    sums = {n: v for n, v in part.sums.items() if keep or n not in (SQUARED_ERROR, LOG_LOSS)}
    if keep and LOG_LOSS not in sums:
        chances, weight = ranking.scale.probabilities(part.scores), part.column(WEIGHT)
        sums[LOG_LOSS] = weight * ranking.scale.log_losses(part.scores, is_positive=not side)
        sums[SQUARED_ERROR] = weight * np.square(chances if side else 1 - chances)
    return ClassScores(part.scores, sums)
