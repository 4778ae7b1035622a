"""The rows of models that an engine counted, kept within reach for when they are compared."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.core.counted import BlockDesign, CountedDesign, Place
from rankcut.core.design import Design
from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, MONEY, SQUARED, WEIGHT, ClassScores
from rankcut.errors import NotApplicableError, RankcutError
from rankcut.inputs.engines.blocks import Blocks
from rankcut.inputs.engines.source import SEGMENT, Source
from rankcut.inputs.engines.survey import Counted
from rankcut.inputs.engines.totals import Totals, totals_of
from rankcut.support.results import Array

_MOST_KEPT = 8


@dataclass(frozen=True, eq=False)
class Table:
    """``used`` holds the rows by model, and ``codes`` numbers the key of each segment."""

    source: Source
    used: Mapping[str, Counted]
    codes: Mapping[Any, int]
    blocks: Blocks | None

    def rows_at(self, place: Place) -> Counted:
        counted = self.used[place.model]
        if not place.segments:
            return counted
        keys = [key for key, code in self.codes.items() if code in place.segments]
        return counted._replace(frame=counted.frame.filter(nw.col(SEGMENT).is_in(keys)))


@dataclass(eq=False)
class Recounter:
    """The `rankcut.core.counted.Engine`. A table cannot be pickled, but the latest answers are."""

    table: Table | None
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"table": None}

    def _asked[Found](self, question: Hashable, query: Callable[[Table], Found]) -> Found:
        if question in self._kept:
            return self._kept[question]  # type: ignore[no-any-return]
        if self.table is None:
            raise NotApplicableError(
                "Comparing these models reads their table again, which a pickled or copied result "
                "cannot do. Call rk.compare on the table."
            )
        try:
            found = query(self.table)
        except RankcutError:
            raise
        except Exception as error:  # each engine has errors of its own
            cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
            raise NotApplicableError(
                f"Comparing these models reads their table again, which failed: {cause}. Keep the "
                "file in place, and the connection open, while you use the result."
            ) from error
        if len(self._kept) >= _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[question] = found
        return found

    def in_blocks(self, ranking: Ranking, edges: Array) -> Ranking:
        place = _place_of(ranking)

        def query(table: Table) -> BlockDesign:
            assert table.blocks is not None
            rows = table.rows_at(place)
            return table.blocks.design(rows, ranking, edges, is_whole=not place.segments)

        design = self._asked((place[1:], edges.tobytes()), query)
        return ranking.drawn_as(replace(design, fixed_prevalence=ranking.design.fixed_prevalence))

    def cells(self, rankings: Sequence[Ranking], edges: Sequence[Array]) -> list[Ranking]:
        places = list(map(_place_of, rankings))
        by_model = {p.model: (r, own) for p, r, own in zip(places, rankings, edges, strict=True)}
        by_model = dict(sorted(by_model.items()))  # so that either order gives the same cells

        def query(table: Table) -> dict[str, Ranking]:
            rows, roles = table.rows_at(places[0]), {m: table.used[m].role for m in by_model}
            ranges = {roles[model]: own for model, (_, own) in by_model.items()}
            totals = totals_of(table.source, rows.frame, ranges, rows.sums)
            for model, (ranking, own) in by_model.items():
                totals.check(roles[model], own, ranking)
            totals = _with_unequal_amounts(totals)
            return {model: _paired(totals, role, ranges[role]) for model, role in roles.items()}

        asked = tuple((model, own.tobytes()) for model, (_, own) in by_model.items())
        found = self._asked((places[0].segments, asked), query)
        return [_restated(found[p.model], r) for p, r in zip(places, rankings, strict=True)]


def _place_of(ranking: Ranking) -> Place:
    assert isinstance(ranking.design, CountedDesign)
    assert ranking.design.place is not None
    return ranking.design.place


def _paired(totals: Totals, role: str, edges: Array) -> Ranking:
    (positive, negative), cells = zip(*totals.classes(role, edges), strict=True)
    return Ranking(positive, negative, Design(rows=cells))


def _restated(cells: Ranking, like: Ranking) -> Ranking:
    """For any prevalence that the ranking was restated for."""
    cells = cells.on(like.scale)
    if WEIGHT not in like.negative.sums or not len(like.negative):
        return cells
    factor = like.negative.total / cells.negative.total
    return cells.with_negatives_scaled(factor, fixed_prevalence=like.design.fixed_prevalence)


def _with_unequal_amounts(totals: Totals) -> Totals:
    """A cell of unequal payoffs becomes two halves, a standard deviation to each side of its mean.

    Drawn apart, they vary as much as its rows would.
    """
    if MONEY[0] not in totals.sums:
        return totals
    cells = ClassScores(totals.sums[COUNT], totals.sums)
    weight, squares, spreads = cells.column(WEIGHT), cells.column(WEIGHT + SQUARED), {}
    for name in MONEY:
        mean, mean_square = cells.sums[name] / weight, cells.sums[name + SQUARED] / squares
        variance = mean_square - mean**2
        spreads[name] = np.copysign(np.sqrt(variance * (variance > 1e-9 * mean_square) + 0.0), mean)
    is_split = np.any([spread != 0 for spread in spreads.values()], axis=0)
    positions = np.append(np.arange(len(cells)), np.flatnonzero(is_split))
    sides = np.append(-1.0 * is_split, np.ones(len(positions) - len(cells)))
    keys, sums = totals.take(positions)
    sums = {name: values / (1 + np.abs(sides)) for name, values in sums.items()}
    for name, spread in spreads.items():
        sums[name] += sides * (spread * weight).take(positions) / 2
    return Totals(keys, sums)
