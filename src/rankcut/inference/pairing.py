"""Models on the same rows, in a form that tells which rows they share.

Rows in memory already do. For rows in an engine, it is asked for totals that are exact at the
``levels`` given for each model, or without any, that trace the rankings.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rankcut.core.bins import near_the_top, next_above
from rankcut.core.coarse import Coarse
from rankcut.core.counted import CountedDesign, Engine
from rankcut.core.ranking import Ranking
from rankcut.inference.resample import edges_around, edges_for_probabilities
from rankcut.metrics.measure import Measure
from rankcut.support.results import Array

# How many rows from a threshold the ranges end, so that a cut can move in a resample.
_ROWS_AWAY = 16.0 ** np.arange(1, 8)

Levels = Sequence[Any] | None


def levels_of(rankings: Sequence[Ranking], fixed: Sequence[Measure]) -> Levels:
    return [one.level(r) for r, one in zip(rankings, fixed, strict=True)] if fixed[0].cut else None


def _engine(rankings: Sequence[Ranking]) -> Engine | None:
    design = rankings[0].design
    return design.place.engine if isinstance(design, CountedDesign) and design.place else None


def _edges(rankings: Sequence[Ranking], levels: Levels) -> list[Array]:
    if levels is None:
        return [np.union1d(edges_for_probabilities(r), near_the_top(r, 1.3)) for r in rankings]
    return [
        edges_around(ranking, level, ranking.edges_at(level), _ROWS_AWAY)
        for ranking, level in zip(rankings, levels, strict=True)
    ]


def by_row(rankings: Sequence[Ranking], levels: Sequence[Any]) -> list[Ranking]:
    """For counting the rows over, at and under each level."""
    if (engine := _engine(rankings)) is None:
        return list(rankings)
    edges = [ranking.edges_at(level) for ranking, level in zip(rankings, levels, strict=True)]
    return engine.cells(
        rankings,
        [np.union1d(own, next_above(r, own[-2:])) for r, own in zip(rankings, edges, strict=True)],
    )


def for_formulas(rankings: Sequence[Ranking], levels: Levels) -> list[Ranking]:
    engine = _engine(rankings)
    if engine and rankings[0].design.has_independent_rows:
        return engine.cells(rankings, _edges(rankings, levels))
    if engine and levels:
        return list(map(engine.in_blocks, rankings, _edges(rankings, levels), strict=True))
    return list(rankings)


def for_resampling(rankings: Sequence[Ranking], levels: Levels) -> list[Ranking]:
    found = for_formulas(rankings, levels)
    if not (_engine(rankings) and rankings[0].design.has_independent_rows):
        return found
    return list(map(_beside_its_cells, rankings, found, strict=True))


def _beside_its_cells(ranking: Ranking, cells: Ranking) -> Ranking:
    assert isinstance(ranking.design, CountedDesign)
    coarse = map(
        Coarse.of, ranking.classes, cells.classes, cells.design.rows, [None, None], strict=True
    )
    return ranking.drawn_as(replace(ranking.design, coarse=list(coarse)))
