"""What each outcome earns for one row, read back from the totals that a ranking keeps."""

from typing import NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import IF_FLAGGED, IF_PASSED, WEIGHT, ClassScores

_TRIED = 1000


class Earning(NamedTuple):
    mean: float
    varies: bool


def _earning(parts: list[ClassScores], column: str) -> Earning:
    mean = sum(float(p.above(0, column)) for p in parts) / sum(float(p.total) for p in parts)
    # A few entries will do: an odd amount among the others moves the mean away from them.
    tried = [(p, slice(None, None, len(p) // _TRIED + 1)) for p in parts]
    each = np.concatenate([p.sums[column][some] / p.column(WEIGHT)[some] for p, some in tried])
    if np.allclose(each, mean, rtol=1e-8, atol=0):
        return Earning(float(f"{each[0]:.12g}"), varies=False)
    return Earning(mean, varies=True)


def earnings(rankings: list[Ranking]) -> dict[str, Earning]:
    """By outcome, over these separate rows. A class that is absent has no outcomes."""
    found: dict[str, Earning] = {}
    for side, outcomes in enumerate((("tp", "fn"), ("fp", "tn"))):
        if parts := [one.classes[side] for one in rankings if len(one.classes[side])]:
            columns = zip(outcomes, (IF_FLAGGED, IF_PASSED), strict=True)
            found |= {outcome: _earning(parts, column) for outcome, column in columns}
    return found
