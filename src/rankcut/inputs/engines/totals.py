"""An engine's totals by class and by wide range of scores, of one model or of several at once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, ClassScores
from rankcut.inputs import refusals
from rankcut.inputs.engines.source import POSITIVE, SEGMENT, Frame, Source
from rankcut.support.results import Array

_ROWS = "n_rows"


class Totals(NamedTuple):
    """``keys`` holds what the rows were grouped by, with a model's range under its role."""

    keys: dict[str, Array]
    sums: dict[str, Array]

    def take(self, positions: Array) -> "Totals":
        return Totals(*({name: v[positions] for name, v in some.items()} for some in self))

    def classes(self, role: str, edges: Array) -> list[tuple[ClassScores, Array]]:
        """By class: the totals in the order of one model's ranges, and their positions here."""
        found = []
        for is_member in (self.keys[POSITIVE], ~self.keys[POSITIVE]):
            members = np.flatnonzero(is_member)
            members = members.take(self.keys[role].take(members).argsort(kind="stable"))
            sums = {name: values.take(members) for name, values in self.sums.items()}
            found.append((ClassScores(edges.take(self.keys[role].take(members)), sums), members))
        return found

    def check(self, role: str, edges: Array, ranking: Ranking) -> None:
        """That each range holds the rows which it held when the scores were counted."""
        for is_member, part in zip((True, False), ranking.classes, strict=True):
            own = self.sums[COUNT] * (self.keys[POSITIVE] == is_member)
            counted = -np.diff(part.above(part.scores.searchsorted(edges), COUNT), append=0)
            if not np.array_equal(np.bincount(self.keys[role], own, len(edges)), counted):
                raise refusals.table_changed()


def totals_of(
    source: Source,
    frame: Frame,
    edges: Mapping[str, Array],
    sums: Mapping[str, nw.Expr],
    keys: Sequence[str] = (),
    lowest: Sequence[str] = (),
) -> Totals:
    """In the order of their keys, however the engine parted the work. ``edges`` go by role.

    The least of each column in ``lowest`` comes back among the keys.
    """
    frame = frame.select(POSITIVE, *keys, *lowest, *edges, **sums)
    for role, own in edges.items():
        frame = source.natively(source.backend.in_ranges, frame, role, own, f"range_{role}")
    frame = frame.drop(*edges).rename({f"range_{role}": role for role in edges})
    keys = [POSITIVE, *edges, *keys]
    added = [*(nw.col(name).sum() for name in sums), *(nw.col(name).min() for name in lowest)]
    found = source.arrays(frame.group_by(keys).agg(nw.len().alias(_ROWS), *added))
    order = np.lexsort([found[name] for name in keys[::-1] if name != SEGMENT])
    return Totals(
        {name: found[name] for name in (*keys, *lowest)},
        {COUNT: found[_ROWS].astype(np.float64)} | {name: found[name] for name in sums},
    ).take(order)
