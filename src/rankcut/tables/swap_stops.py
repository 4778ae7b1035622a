"""The swap set at many cuts, from one pass over the rows."""

from itertools import pairwise

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import ClassScores
from rankcut.metrics.search import counts_after_nobody
from rankcut.support.results import Array, Table

_NOISE = 1e-12  # of the total weight


def _first_cuts(part: ClassScores, levels: Array) -> Array:
    """For each entry, the first cut that flags it."""
    sizes = -np.diff(part.first_flagged(levels), prepend=len(part))
    return np.arange(1, len(levels) + 1, dtype=np.int16).repeat(sizes)[::-1]


def _flagged_above(part: ClassScores, first_cuts: Array, starts: Array) -> Array:
    """At cut k, the weight that it flags among the entries from each of ``starts[:, k]`` up."""
    bounds, n_cuts = np.union1d(starts, [len(part)]), starts.shape[1]
    totals = np.zeros((len(bounds), n_cuts))
    for row, (start, end) in enumerate(pairwise(bounds.tolist())):
        weight = None if part.weight is None else part.weight[start:end]
        totals[row] = np.bincount(first_cuts[start:end], weight, n_cuts)
    totals = totals[::-1].cumsum(axis=0)[::-1].cumsum(axis=1)
    return totals[bounds.searchsorted(starts), np.arange(n_cuts)]


def swaps_at(names: tuple[str, str], first: Ranking, second: Ranking, levels: Array) -> Table:
    """`swap_table` for flagging nobody and then at each falling level, down to the lowest score.

    Each column has a row for each group, and the cuts along it.
    """
    positions = [one.design.positions("A swap set") for one in (first, second)]
    cut = counts_after_nobody(second, levels)
    edges = first.thresholds_reaching(cut.flagged / first.total)
    # The first model flags all that is above the tie at its edge, and the tie pro rata.
    starts = [
        np.array([part.scores.searchsorted(edges, side) for side in ("right", "left")])
        for part in first.classes
    ]
    flagged = [part.above(own) for part, own in zip(first.classes, starts, strict=True)]
    above, through = flagged[0] + flagged[1]
    part_of_tie = ((cut.flagged - above) / (through - above)).clip(0, 1).round(12)
    mix = np.array([1 - part_of_tie, part_of_tie])
    by_row = np.empty(max(int(rows.max(initial=0)) for rows in positions[1]) + 1, np.int16)
    found = []
    for side, (part, other) in enumerate(zip(first.classes, (cut.tp, cut.fp), strict=True)):
        by_row[positions[1][side]] = _first_cuts(second.classes[side], levels)
        both = (mix * _flagged_above(part, by_row[positions[0][side]], starts[side])).sum(axis=0)
        one = (mix * flagged[side]).sum(axis=0)
        groups = np.array([one - both, other - both, both, part.total - one - other + both])
        found.append(np.where(groups > _NOISE * first.total, groups, 0))
    rows = found[0] + found[1]
    return {
        "group": [f"only {names[0]}", f"only {names[1]}", "both", "neither"],
        "rows": rows,
        "positives": found[0],
        "rate": found[0] / np.where(rows > 0, rows, np.nan),
    }
