"""Both classes' sorted scores: the one structure behind every number."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, wraps
from typing import Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.design import Design
from rankcut.core.grid import GridBins
from rankcut.core.placement import Placement
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import IF_FLAGGED, IF_PASSED, WEIGHT, ClassScores
from rankcut.errors import NotApplicableError
from rankcut.support.results import Array

_INDEPENDENT, _PLAIN = Design(), ScoreScale()


class Ranking:
    """The positives and the negatives of one model, whose scores share a dtype.

    Its scores, and the thresholds that its methods take, are levels of ``scale``.
    With a ``grid``, each score is the lowest of its bin. ``origin`` is what a resample was drawn
    from.
    ``finer`` holds the same rows under scores that order those whose probabilities saturate.
    A pooled ranking has ``bins``: the scores that it was pooled to, with rows or without.
    In a segment whose labels are not all in, ``scored`` holds every row that has a score.
    """

    scored: "Ranking | None" = None
    bins: Array

    def __init__(
        self,
        positive: ClassScores,
        negative: ClassScores,
        design: Design = _INDEPENDENT,
        scale: ScoreScale = _PLAIN,
        *,
        grid: GridBins | None = None,
        origin: "Ranking | None" = None,
        finer: "Ranking | None" = None,
    ) -> None:
        self.positive = positive
        self.negative = negative
        self.classes = (positive, negative)
        self.design = design
        self.scale = scale
        self.grid = grid
        self.origin = origin
        self.finer = finer
        self.placement: Placement = (
            origin.placement if origin else Placement(positive.scores, negative.scores)
        )
        self.derived: dict[Callable[[Ranking], Any], Any] = {}  # see `memoized`

    def __getstate__(self) -> dict[str, Any]:
        """Without what was worked out from the rows, which is larger than they are."""
        state = {name: value for name, value in vars(self).items() if name != "table"}
        placement = Placement(self.positive.scores, self.negative.scores)
        return state | {"placement": placement, "derived": {}}

    def forget(self, *, keep_results: bool) -> None:
        """Drop what was worked out from the rows, where a thousand rankings cannot all keep it."""
        vars(self).pop("table", None)
        self.placement = Placement(self.positive.scores, self.negative.scores)
        self.derived = self.derived if keep_results else {}
        for part in self.classes:
            part.forget()

    def on(self, scale: ScoreScale | None) -> "Ranking":
        """Say what the scores of a ranking that was just built mean."""
        self.scale = scale or self.scale
        return self

    def drawn_as(self, design: Design) -> "Ranking":
        """The same rows under another design."""
        return Ranking(self.positive, self.negative, design, self.scale, grid=self.grid)

    @property
    def finest(self) -> "Ranking":
        """The ranking to read where only the order of the rows matters."""
        return self.finer or self

    @property
    def is_empty(self) -> bool:
        """Only a segment can be: one in which no row has both a label and a score."""
        return not (len(self.positive) or len(self.negative))

    @property
    def total(self) -> Any:
        return self.positive.total + self.negative.total

    @property
    def n_rows(self) -> int:
        return self.positive.n_rows + self.negative.n_rows

    @cached_property
    def are_weights_equal(self) -> Any:
        """True or false, or one for each segment of a batch."""
        if not self.is_weighted:
            return np.True_
        squares = sum(part.squared_weight(slice(None)) for part in self.classes)
        rows = self.positive.sizes + self.negative.sizes
        return np.isclose(self.total**2, squares * rows, rtol=1e-9, atol=0)

    @property
    def prevalence(self) -> Any:
        return np.float64(np.nan) if self.is_empty else self.positive.total / self.total

    @property
    def is_weighted(self) -> bool:
        return WEIGHT in self.positive.sums or WEIGHT in self.negative.sums

    @property
    def has_payoff(self) -> bool:
        return IF_FLAGGED in self.positive.sums

    @cached_property
    def score_range(self) -> tuple[Any, Any]:
        present = [part.scores for part in self.classes if len(part)]
        if not present:
            return np.inf, -np.inf
        return min(scores[0] for scores in present), max(scores[-1] for scores in present)

    @property
    def is_probability(self) -> bool:
        return self.scale.holds_probabilities(*self.score_range)

    def as_scores(self, values: Array) -> Array:
        return self.scale.as_scores(values, self.positive.scores.dtype)

    def levels_of(self, probabilities: Array) -> Array:
        return self.as_scores(self.scale.levels_of(probabilities))

    def threshold_text(self, threshold: Any) -> str:
        """A threshold in as few digits as select the same rows."""
        level = self.scale.level(threshold)
        return self.scale.written(level, self.highest_passed(level), self.neighbours(level)[1])

    def highest_passed(self, level: Any) -> Any:
        """Of the rows' own scores, or None. On a grid it may be no lower than the level."""
        passed = self.neighbours(level)[0]
        return self.grid.highest_with(passed) if self.grid and passed is not None else passed

    def counts_from(self, positive_index: Array, negative_index: Array) -> Counts:
        """The counts when each class is flagged from these entries up."""
        positive, negative = self.classes
        money = {}
        if self.has_payoff:

            def gain(part: ClassScores, index: Any) -> Any:
                return part.above(index, IF_FLAGGED) - part.above(index, IF_PASSED)

            caught = gain(positive, positive_index)
            nobody = positive.above([0], IF_PASSED) + negative.above([0], IF_PASSED)
            profit = nobody + caught + gain(negative, negative_index)
            money = {"profit": profit, "caught": caught, "at_stake": gain(positive, [0])}
        tp, fp = positive.above(positive_index), negative.above(negative_index)
        return Counts(tp, fp, positive.above([0]), negative.above([0]), money)

    def counts_at(self, thresholds: Any) -> Counts:
        """The counts at a threshold (an axis of one) or at an array of them."""
        positive, negative = (np.atleast_1d(p.first_flagged(thresholds)) for p in self.classes)
        return self.counts_from(positive, negative)

    @cached_property
    def table(self) -> Counts:
        """The counts for flagging nobody, then at each of ``placement.steps.thresholds``."""
        steps = self.placement.steps
        return self.counts_from(steps.positive, steps.negative)

    def neighbours(self, threshold: Any) -> tuple[Any, Any]:
        """The highest score that ``threshold`` passes and the lowest that it flags, or None."""
        split = [(part.scores, int(part.first_flagged(threshold))) for part in self.classes]
        passed = [scores[index - 1] for scores, index in split if index]
        flagged = [scores[index] for scores, index in split if index < len(scores)]
        return max(passed, default=None), min(flagged, default=None)

    def thresholds_reaching(self, shares: Array) -> Array:
        """For each share, the highest score that flags at least that much of the weight."""
        wanted = shares * self.total * (1 - 1e-12)
        best = np.full(len(shares), self.score_range[0])
        for scores in (part.scores for part in self.classes if len(part)):
            low, high = np.full(len(shares), -1), np.full(len(shares), len(scores))
            for _ in range(len(scores).bit_length()):
                middle = (low + high + 1) >> 1
                tried = scores.take(middle, mode="clip")
                flagged = sum(part.above(part.scores.searchsorted(tried)) for part in self.classes)
                enough = (flagged >= wanted) & (middle < len(scores))
                low, high = np.where(enough, middle, low), np.where(enough, high, middle - 1)
            best = np.where(low >= 0, np.maximum(best, scores.take(low, mode="clip")), best)
        return best

    def quantile_scores(self, resolution: int) -> Array:
        """Ascending quantiles of both classes, closest together in the tails."""
        found = [
            part.scores
            if is_kept_whole(part.n_rows, resolution)
            else part.at_ranks(quantile_ranks(part.n_rows, resolution))
            for part in self.classes
        ]
        return np.unique(np.concatenate(found))

    def edges_at(self, thresholds: Any) -> Array:
        """The fewest edges that keep the counts at ``thresholds`` exact."""
        found = [np.array([self.score_range[0]])]
        for part in self.classes:
            index = np.atleast_1d(part.first_flagged(thresholds))
            found.append(part.scores.take(index[index < len(part)]))
        return np.unique(np.concatenate(found))

    def edges_across(self, edges: Array, level: Any) -> Array:
        """With a bin on each side of a fixed level, even if every row met is on one side."""
        lowest, highest = self.score_range
        if not can_be_crossed(level, edges.dtype) or lowest < level <= highest:
            return edges
        with np.errstate(over="ignore"):
            at = edges.dtype.type(level)
        return np.union1d(edges, np.nextafter(at, edges.dtype.type([-np.inf, np.inf])))

    def pooled(self, edges: Array) -> "Ranking":
        """Round scores down to ascending ``edges``, the first of which is the lowest score."""
        parts = []
        for part in self.classes:
            starts = part.scores.searchsorted(edges)
            occupied = np.diff(starts, append=len(part)) > 0
            parts.append(part.pooled(starts[occupied], edges[occupied]))
        found = Ranking(
            parts[0], parts[1], Design(fixed_prevalence=self.design.fixed_prevalence), self.scale
        )
        found.bins = edges
        return found

    @property
    def is_bin(self) -> Array:
        """Which of a pooled ranking's ``bins`` are its own: all, except in a batch."""
        return np.ones(len(self.bins), bool)

    def emptied(self) -> "Ranking":
        """A ranking of the same kind with no rows."""
        return Ranking(
            self.positive.between(slice(0)), self.negative.between(slice(0)), scale=self.scale
        )

    def factor_for(self, prevalence: float) -> float:
        """What to multiply the negatives' weights by for the positives to make this share."""
        if not (len(self.positive) and len(self.negative)):
            raise NotApplicableError("prevalence needs both classes in the data; one is absent.")
        return float(self.positive.total / self.negative.total * (1 - prevalence) / prevalence)

    def at_prevalence(self, prevalence: float | None) -> "Ranking":
        """Restated for a population with this share of positives, if one is given."""
        if prevalence is None:
            return self
        return self.with_negatives_scaled(self.factor_for(prevalence), fixed_prevalence=True)

    def with_negatives_scaled(self, factor: float, *, fixed_prevalence: bool) -> "Ranking":
        """The one place where a prevalence takes effect."""
        finer = self.finer
        return Ranking(
            self.positive,
            self.negative.scaled(factor),
            replace(self.design, fixed_prevalence=fixed_prevalence),
            self.scale,
            grid=self.grid,
            finer=finer and finer.with_negatives_scaled(factor, fixed_prevalence=fixed_prevalence),
        )


@lru_cache(maxsize=8)
def tail_heavy_shares(size: int) -> Array:
    """From 0 to 1, closest together at both ends."""
    shares: Array = np.sin(np.linspace(0, np.pi / 2, size)) ** 2
    shares.flags.writeable = False
    return shares


def is_kept_whole(n_rows: Any, resolution: int) -> Any:
    """Whether a class is so small that it gives all its scores, and not quantiles."""
    return n_rows <= 2 * resolution


def quantile_ranks(n_rows: Any, resolution: int) -> Array:
    return np.rint(np.multiply.outer(n_rows - 1, tail_heavy_shares(resolution)))  # type: ignore[no-any-return]


def can_be_crossed(level: Any, dtype: np.dtype[Any]) -> bool:
    """Whether there are scores of this type just under the level, and just over it."""
    return math.isfinite(level) and dtype.kind == "f"


def memoized[Value](compute: Callable[[Ranking], Value]) -> Callable[[Ranking], Value]:
    """Keep a function's result with the ranking that it was computed from.

    A module that keeps something for each cut gets a dictionary of its own in this way.
    """

    @wraps(compute)
    def remembered(ranking: Ranking) -> Value:
        if compute not in ranking.derived:
            ranking.derived[compute] = compute(ranking)
        return ranking.derived[compute]  # type: ignore[no-any-return]

    return remembered
