"""Two models' rates on the same rows: the exact McNemar test and the interval that inverts it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT
from rankcut.inference import information, scales, variance
from rankcut.inference.limits import Limits
from rankcut.metrics.measure import Measure

_NODES = np.linspace(-8, 8, 161)  # normal scores over which to integrate


def applies(ranking: Ranking, measure: Measure) -> bool:
    """Rows count alike, and the rate is over rows that do not depend on the model."""
    assert measure.metric.cells is not None
    cells = {*measure.metric.cells[0], *measure.metric.cells[1]}
    is_fixed = ("tp" in cells) == ("fn" in cells) and ("fp" in cells) == ("tn" in cells)
    return is_fixed and information.is_plain(ranking)


def _hits(ranking: Ranking, measure: Measure) -> np.ndarray:
    """By row, how many hits it is."""
    assert measure.metric.cells is not None
    is_hit = np.isin(["tp", "fp", "fn", "tn"], measure.metric.cells[0]).astype(float)
    by_class = variance.influence_at(ranking, measure.level(ranking), is_hit)
    repeated = [
        hit * part.column(COUNT) for hit, part in zip(by_class, ranking.classes, strict=True)
    ]
    return ranking.design.by_unit(repeated)[1]


class _LowEnd:
    """Fay and Lumbard's confidence distribution for the low end of ``(gained - lost) / rows``.

    The difference is the share of the rows that are discordant, times the balance among those.
    """

    def __init__(self, gained: float, lost: float, rows: float) -> None:
        from scipy.special import betaincinv, ndtr

        self._gained, self._lost, self._rows = gained, lost, rows
        discordant, levels = gained + lost, ndtr(_NODES)
        fewest = (discordant, rows - discordant + 1)
        most = (discordant + 1, rows - discordant)
        self._shares = [
            betaincinv(a, b, levels) if a and b else np.ones(len(levels)) for a, b in (fewest, most)
        ]
        self._weights = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()

    def under(self, difference: float) -> float:
        from scipy.special import betainc

        discordant = self._gained + self._lost
        if not self._gained:  # the balance is -1 for certain
            if difference >= 0 or discordant == self._rows:
                return float(difference >= -1)
            return float(betainc(self._rows - discordant, discordant + 1, max(1 + difference, 0)))
        balance = (difference / self._shares[difference < 0]).clip(-1, 1)
        return float(betainc(self._gained, self._lost + 1, (1 + balance) / 2) @ self._weights)

    def at(self, tail: float) -> float:
        def excess(difference: float) -> float:
            return math.log(max(self.under(difference), 1e-320) / tail)

        return -1.0 if excess(-1) >= 0 else scales.root(excess, -1, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Melded(Limits):
    sides: tuple[_LowEnd, _LowEnd]

    def tail_at(self, null: float) -> float:
        return min(self.sides[0].under(null), self.sides[1].under(-null), 0.5)


def paired_rates(rankings: Sequence[Ranking], measures: Sequence[Measure], value: float) -> Limits:
    assert measures[0].metric.cells is not None
    gaps = np.subtract(*map(_hits, rankings, measures, strict=True))
    gained, lost = float(gaps[gaps > 0].sum()), float(-gaps[gaps < 0].sum())
    cells = sum(measures[0].metric.cells, ())
    rows = sum(
        p.n_rows for p, cell in zip(rankings[0].classes, ("tp", "fp"), strict=True) if cell in cells
    )
    sides = _LowEnd(gained, lost, rows), _LowEnd(lost, gained, rows)
    return _Melded(
        value,
        "exact-mcnemar",
        lambda tail: (sides[0].at(tail), -sides[1].at(tail)),
        math.sqrt(max(gained + lost - (gained - lost) ** 2 / rows, 0)) / rows,
        (-1.0, 1.0),
        sides=sides,
    )
