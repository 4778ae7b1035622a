"""Several segments' rankings as one, with their clusters and their pairing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rankcut.core.bins import total_above
from rankcut.core.counted import CountedDesign
from rankcut.core.design import ClusterDesign, Design
from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import ClassScores, concatenated, in_order
from rankcut.support.results import Array

_GOLDEN = 0.6180339887498949


def joined(rankings: Sequence[Ranking]) -> Ranking:
    rankings = [one for one in rankings if not one.is_empty] or rankings[:1]
    if len(rankings) == 1:
        return rankings[0]
    by_class = zip(*(one.classes for one in rankings), strict=True)
    classes, orders = zip(*(in_order(concatenated(parts)) for parts in by_class), strict=True)
    design = _design_of_all(rankings, orders)
    return Ranking(classes[0], classes[1], design, rankings[0].scale, grid=rankings[0].grid)


def _design_of_all(rankings: Sequence[Ranking], orders: Sequence[Array]) -> Design:
    design, *others = (one.design for one in rankings)
    if isinstance(design, CountedDesign):
        return design.with_others(others, orders)

    def carried(by_ranking: Sequence[Sequence[Array]]) -> list[Array]:
        by_class = zip(*by_ranking, strict=True)
        return [
            np.concatenate(some).take(order) for some, order in zip(by_class, orders, strict=True)
        ]

    rows = carried([one.design.rows for one in rankings]) if design.rows else ()
    if design.has_independent_rows:
        return Design(rows=rows)
    units = carried([[ids for ids, _ in one.design.units(one.classes)] for one in rankings])
    ids, codes = np.unique(np.concatenate(units), return_inverse=True)
    return ClusterDesign(rows=rows, clusters=np.split(codes, [len(units[0])]), ids=ids)


def aligned(rankings: Sequence[Ranking], levels: Sequence[Any], like: Design) -> Ranking:
    """All the rows, scored by where each stands to its own segment's cut: flagged from 0 up.

    Taking more or fewer rows from its top then moves every segment's cut in proportion.
    """
    own = [
        _from_the_cut(one, level, at * _GOLDEN % 1)
        for at, (one, level) in enumerate(zip(rankings, levels, strict=True))
    ]
    found = joined(own)
    design = replace(found.design, fixed_prevalence=like.fixed_prevalence)
    if isinstance(design, CountedDesign):  # the engine does not know these scores
        design = replace(design, place=None)
    return found.drawn_as(design)


def _from_the_cut(ranking: Ranking, level: Any, offset: float) -> Ranking:
    """``offset`` places each row within its own weight, so that segments do not tie."""
    flagged = ranking.counts_at(level).flagged.item()
    unit = flagged or ranking.total / ranking.n_rows
    classes = []
    for part in ranking.classes:
        through, before = (
            total_above(ranking, part.scores, inclusive=one) for one in (True, False)
        )
        standing = (flagged - through + 0.99 * offset * (through - before)) / unit
        first = int(part.first_flagged(level))  # so that no rounding moves a row across the cut
        standing[:first], standing[first:] = (
            standing[:first].clip(max=-1e-12),
            standing[first:].clip(0),
        )
        classes.append(ClassScores(standing, part.sums))
    return Ranking(classes[0], classes[1], ranking.design, ScoreScale(names=ranking.scale.names))
