"""Count one model's rows per score: exactly where that fits, else on a grid refined to a bound."""

import math
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT, LOG_LOSS, SQUARED_ERROR
from rankcut.errors import LimitError
from rankcut.inputs import refusals
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.engines.grid import BIN, FINEST, Grid, fit_grid
from rankcut.inputs.engines.groups import OVERALL, Groups, joined, segment_codes
from rankcut.inputs.engines.source import POSITIVE, SEGMENT, Frame, Source
from rankcut.inputs.engines.survey import Counted
from rankcut.metrics.bounds import bin_errors
from rankcut.support.results import Array

TOLERANCE = 9e-5
_LOOSER_FOR_PRECISION = 10
_SAMPLE = 20_000
_FEW_ROWS = 200_000  # refining these is not worth another grid
_MOST_SPLIT = 1024
_LARGEST_EXACT_INTEGER = 2**53
_ROWS = "n_rows"


class Counter:
    """The queries for one score. ``codes`` numbers the key of each segment."""

    def __init__(
        self, source: Source, counted: Counted, codes: dict[str, int], budget: Budget
    ) -> None:
        self._source = source
        self._counted = counted
        self._role = counted.role
        self._codes = codes
        self._budget = budget
        self._keys = [POSITIVE, SEGMENT] if codes else [POSITIVE]
        low, high = counted.score_range
        self._is_probability = low >= 0 and high <= 1
        self._as_floats = isinstance(low, int) and max(-low, high) <= _LARGEST_EXACT_INTEGER
        self._n_rows = sum(counted.sizes)

    def rankings(self) -> dict[int, Ranking]:
        """As `Groups.rankings`."""
        frame, sums = self._counted.frame, dict(self._counted.sums)
        room = self._room(sums)
        one_in = self._n_rows // _SAMPLE + 1
        sample = self._distinct_scores(one_in) if self._n_rows > room else np.empty(0)
        # The sample only estimates how many are distinct, so a close call gets a try.
        if len(sample) * one_in <= 1.1 * room and (
            found := self._group(frame, None, sums, room, self._n_rows)
        ):
            return found[0].rankings(bool(self._codes))
        self._refuse_if_hopeless(min(len(sample) * one_in / self._n_rows, 1), room)
        if self._counted.has_probabilities:
            frame, losses = self._with_losses(frame)
            sums |= losses
        room = self._room(sums)
        grid = fit_grid(sample, one_in, self._is_probability, self._counted.sizes, room * 3 // 4)
        return self._refine(frame, grid, sums, room)

    def _refuse_if_hopeless(self, distinct: float, room: int) -> None:
        """A segment's AUC needs ``1 / (2 * TOLERANCE)`` bins if its classes mix and none tie.

        Half as many are asked for here, as both can fail. ``distinct`` is a share of the rows.
        """
        sizes = distinct * np.array(self._counted.sizes)
        if self._codes and np.minimum(sizes, distinct**2 / (4 * TOLERANCE)).sum() > room:
            raise self._does_not_fit()

    def _does_not_fit(self) -> LimitError:
        return LimitError(
            f"{self._source.columns[self._role].title} cannot be counted to within 0.0001 in "
            "the memory allowed. Take fewer segments or models at a time, round the scores, or "
            "for a file raise memory_limit (--memory-limit in the command)."
        )

    def _room(self, sums: dict[str, nw.Expr]) -> int:
        return self._budget.groups(len(sums) + 2 * bool(self._codes))

    def _distinct_scores(self, one_in: int) -> Array:
        frame = self._counted.frame.select(*self._keys, self._role)
        frame = self._source.natively(self._source.backend.thin, frame, one_in)
        return self._source.arrays(frame.unique().select(self._role))[self._role]

    def _with_losses(self, frame: Frame) -> tuple[Frame, dict[str, nw.Expr]]:
        """The losses to add up, and the frame with what they are computed from."""
        score, truth = (nw.col(name).cast(nw.Float64) for name in (self._role, POSITIVE))
        if self._counted.is_logit:
            chance = 1.0 / (1.0 + ((1.0 - 2.0 * truth) * score).clip(-700.0, 700.0).exp())
            frame = frame.with_columns(error=1.0 - chance, chance=chance)
        else:
            if not self._is_probability:  # only some segment's scores are
                score = score.clip(0.0, 1.0)
            chance = truth * score + (1.0 - truth) * (1.0 - score)
            frame = frame.with_columns(error=truth - score, chance=chance)
        error = nw.col("error")
        losses = {SQUARED_ERROR: error * error, LOG_LOSS: nw.col("chance").log() * -1.0}
        return frame, {name: self._source.weighted(values) for name, values in losses.items()}

    def _refine(
        self, frame: Frame, first: Grid, sums: dict[str, nw.Expr], room: int
    ) -> dict[int, Ranking]:
        """Group on the grid, then split the bins that hide too much until none does."""
        n_rows = self._n_rows
        grid: Grid | None = first
        finished: list[Groups] = []
        while found := self._group(frame, grid, sums, room, n_rows):
            groups, bins, sizes = found
            rankings = joined([*finished, groups]).rankings(bool(self._codes))
            coarse = np.unique(bins[_too_coarse(rankings, groups)])
            if grid is None or not len(coarse):
                return rankings
            del rankings
            again = np.isin(bins, coarse)
            finished.append(groups.take(~again))
            room -= finished[-1].size
            if 2 * np.count_nonzero(sizes[again] > 1) > room:
                break
            frame = self._within(frame, groups.lowest[again].min(), groups.highest[again].max())
            frame = grid.numbered(self._source, frame, self._role).filter(
                nw.col(BIN).is_in(coarse.tolist())
            )
            n_rows = int(sizes[again].sum())
            grid = _finer(grid, sizes[again], room)
        raise self._does_not_fit()

    def _within(self, frame: Frame, lowest: Any, highest: Any) -> Frame:
        """Coarse bins mostly lie near the KS point, and this spares numbering the other rows."""
        if not (math.isfinite(lowest) and math.isfinite(highest)):
            return frame
        slack = 1e-6 * max(abs(float(lowest)), abs(float(highest)))  # an engine may round them
        score = nw.col(self._role).cast(nw.Float64)
        return frame.filter(score.is_between(float(lowest) - slack, float(highest) + slack))

    def _group(
        self, frame: Frame, grid: Grid | None, sums: dict[str, nw.Expr], room: int, n_rows: int
    ) -> tuple[Groups, Array, Array] | None:
        """Groups by bin, or by score, with each one's bin and rows. None if there is no room."""
        score = nw.col(self._role)
        totals = [nw.len().alias(_ROWS), *(nw.col(name).sum() for name in sums)]
        if grid is None:
            frame = frame.select(*self._keys, score.alias(BIN), **sums)
        else:
            frame = grid.numbered(self._source, frame, self._role).select(
                *self._keys, score, BIN, **sums
            )
            totals += [score.min().alias("lowest"), score.max().alias("highest")]
        frame = frame.group_by(*self._keys, BIN).agg(totals)
        found = self._source.arrays(frame.head(room + 1) if n_rows > room else frame)
        bins, sizes = found[BIN], found[_ROWS]
        if len(bins) > room:
            return None
        if sizes.sum() != n_rows:
            raise refusals.table_changed()
        lowest, highest = (found.get(name, bins) for name in ("lowest", "highest"))
        if self._as_floats:
            lowest, highest = lowest.astype(np.float64), highest.astype(np.float64)
        segments = np.zeros(len(bins), np.uint16)
        if self._codes:
            segments[:] = segment_codes(found[SEGMENT], self._codes)
        added = {COUNT: sizes.astype(np.float64)} | {name: found[name] for name in sums}
        return Groups(found[POSITIVE], segments, lowest, highest, added), bins, sizes


def _too_coarse(rankings: dict[int, Ranking], newest: Groups) -> Array:
    """Which of the ``newest`` groups to split, for every ranking to come within the tolerance."""
    if not (grid := rankings[OVERALL].grid):
        return np.zeros(newest.size, bool)
    owners = grid.holding(newest.lowest)
    is_new, split = np.zeros((2, len(grid.lowest)), bool)
    is_new[owners] = True
    for ranking in rankings.values():
        index, errors = grid.holding(ranking.positive.scores), bin_errors(ranking)
        ranking.forget(keep_results=False)
        split[index[errors.ks > TOLERANCE]] = True
        for each in (errors.roc_auc, errors.average_precision / _LOOSER_FOR_PRECISION):
            if each.sum() > TOLERANCE:
                # What stays may use most of the tolerance that earlier rounds left, never all.
                new = is_new[index]
                allowance = 0.7 * (TOLERANCE - each[~new].sum())
                order = np.flatnonzero(new)[each[new].argsort(kind="stable")]
                split[index[order[each[order].cumsum() > allowance]]] = True
    return split[owners]


def _finer(grid: Grid, sizes: Array, room: int) -> Grid | None:
    """The next grid for groups of these ``sizes``, or None to take each score by itself."""
    wanted = min(room // 2, max(_FEW_ROWS, 8 * len(sizes)))
    if sizes.sum() <= wanted or grid.steps >= FINEST:
        return None
    split = min(max(wanted / len(sizes), 2), _MOST_SPLIT)
    return grid._replace(steps=min(grid.steps * 2 ** math.floor(math.log2(split)), FINEST))
