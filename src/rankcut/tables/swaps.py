"""The rows on which two models disagree when they flag the same volume."""

from typing import Any

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import WEIGHT
from rankcut.inference.assurance import level_of
from rankcut.inference.pairing import by_row
from rankcut.metrics.cut import Cut
from rankcut.support.results import Array, Table


def _by_row(ranking: Ranking, values: list[Any]) -> Array:
    """One value per entry of each class, put in the order of the input rows."""
    rows = np.concatenate(ranking.design.positions("A swap set"))
    present = np.zeros(int(rows.max()) + 1, bool)
    present[rows] = True
    joined = np.concatenate(values)
    spread = np.empty(len(present), joined.dtype)
    spread[rows] = joined
    return spread.compress(present)


def _flags_at_volume(ranking: Ranking, volume: float, edge: Any) -> Array:
    """How much of each row is flagged: all or none, except pro rata in the tie at the edge."""
    above = sum(part.above(part.scores.searchsorted(edge, "right")) for part in ranking.classes)
    tied = ranking.counts_at(edge).flagged.item() - above
    part_of_tie = round(float(np.clip((volume - above) / tied, 0, 1)), 12)
    return _by_row(
        ranking, [(p.scores > edge) + part_of_tie * (p.scores == edge) for p in ranking.classes]
    )


def swap_table(
    names: tuple[str, str], first: Ranking, second: Ranking, cut: Cut, *, each_row: bool
) -> Table:
    """The cut is made on ``second``; ``first`` then flags just as much."""
    volume = second.counts_at(level_of(second, cut)).flagged.item()
    edges = [r.thresholds_reaching(np.array([volume / r.total]))[0] for r in (first, second)]
    if each_row:
        first.design.positions("Listing each row")
    first, second = by_row((first, second), edges)
    one, other = map(_flags_at_volume, (first, second), (volume, volume), edges, strict=True)
    groups = {
        f"only {names[0]}": one * (1 - other),
        f"only {names[1]}": (1 - one) * other,
        "both": one * other,
        "neither": (1 - one) * (1 - other),
    }
    weight = _by_row(first, [part.column(WEIGHT) for part in first.classes])
    is_positive = _by_row(first, [np.full(len(p), p is first.positive) for p in first.classes])
    if each_row:
        swapped = np.flatnonzero(one != other)
        return {
            "position": _by_row(first, list(first.design.rows))[swapped],
            "group": np.where(one[swapped] > other[swapped], *list(groups)[:2]),
            "positive": is_positive[swapped],
            "rows": (weight * np.abs(one - other))[swapped],
        }
    rows = np.array([(weight * member).sum() for member in groups.values()])
    positives = np.array([(weight * member).sum(where=is_positive) for member in groups.values()])
    rate = positives / np.where(rows > 0, rows, np.nan)
    share = rows / first.total
    return {
        "group": list(groups),
        "rows": rows,
        "share": share,
        "positives": positives,
        "rate": rate,
    }


def agreement_table(names: tuple[str, str], rankings: list[Ranking], cuts: list[Cut]) -> Table:
    """For each class, the rows that both flag, that only one does, and that neither does."""
    levels = list(map(level_of, rankings, cuts, strict=True))
    rankings = by_row(rankings, levels)
    first, second = (
        _by_row(r, [np.arange(len(p)) >= p.first_flagged(level) for p in r.classes])
        for r, level in zip(rankings, levels, strict=True)
    )
    classes = rankings[0].classes
    weight = _by_row(rankings[0], [part.column(WEIGHT) for part in classes])
    side = _by_row(rankings[0], [np.full(len(part), index) for index, part in enumerate(classes)])
    totals = np.bincount(4 * side + 2 * ~first + ~second, weight, 8).reshape(2, 4)
    groups = ("both", f"only {names[0]}", f"only {names[1]}", "neither")
    totals = totals if rankings[0].is_weighted else totals.astype(np.int64)
    return {"class": list(rankings[0].scale.names), **dict(zip(groups, totals.T, strict=True))}
