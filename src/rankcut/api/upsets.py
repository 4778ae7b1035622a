"""Segments in which the model that loses over all the rows clearly wins."""

import math
from collections.abc import Hashable, Sequence

from rankcut.api.members import Key
from rankcut.api.segment_members import SegmentMembers
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import measure
from rankcut.tables.contrasts import Contrast
from rankcut.words.verdicts import joined

# For a large table, each test is a pass over it.
_MOST_TESTED = 3


def upsets(
    members: SegmentMembers, contrasts: Sequence[Contrast], options: IntervalOptions
) -> list[str]:
    """A sentence, if there are two models. Bonferroni's adjustment is over all the segments."""
    if len(contrasts) != 1 or not contrasts[0].is_clear or members.reversed_models:
        return []
    (contrast,), auc = contrasts, measure("roc_auc")
    loser, winner = map(str, contrast[:2][:: -1 if contrast.estimate.value > 0 else 1])

    def lead(part: Hashable) -> float:
        """The loser's, in units that grow with the evidence."""
        behind, ahead = (members.value(Key(model, part), auc).value for model in (winner, loser))
        classes = members.ranking(Key(loser, part)).classes
        return (ahead - behind) * math.sqrt(min(side.n_rows for side in classes))

    def is_clear(part: Hashable) -> bool:
        gap = members.difference(auc, Key(loser, part), Key(winner, part), options)
        return (gap.p_value or 0) * len(members.parts) < 1 - options.confidence_level

    likeliest = sorted((part for part in members.parts if lead(part) > 0), key=lead)[-_MOST_TESTED:]
    names = [
        members.name_of(part) for part in members.parts if part in likeliest and is_clear(part)
    ]
    more = ", and perhaps others" * (len(names) == _MOST_TESTED)
    return [f"But {loser} is clearly better in {joined(names)}{more}."] if names else []
