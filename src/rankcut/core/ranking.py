"""Both classes' sorted scores: the one structure behind every number."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from rankcut.core.caching import cached
from rankcut.core.counts import Counts
from rankcut.core.placement import Placement
from rankcut.core.scores import IF_FLAGGED, IF_PASSED, WEIGHT, ClassScores
from rankcut.errors import NotApplicableError
from rankcut.results import Array

Value = TypeVar("Value")


class Ranking:
    """The positives and the negatives of one model, whose scores share a dtype.

    ``fixed_prevalence`` says that the ratio of the classes was given rather than sampled.
    ``error_bounds`` is empty unless scores were rounded down onto a grid; it then holds the most
    that this can have moved each metric it names. ``origin`` is what a resample was drawn from.
    ``finer`` holds the same rows under scores that order those whose probabilities saturate.
    ``cluster_ids`` gives the id behind each cluster code, where a segment has renumbered them.
    """

    def __init__(
        self,
        positive: ClassScores,
        negative: ClassScores,
        *,
        fixed_prevalence: bool = False,
        error_bounds: Mapping[str, float] | None = None,
        origin: "Ranking | None" = None,
        finer: "Ranking | None" = None,
        cluster_ids: Array | None = None,
    ) -> None:
        self.positive = positive
        self.negative = negative
        self.classes = (positive, negative)
        self.fixed_prevalence = fixed_prevalence
        self.error_bounds = error_bounds or {}
        self.origin = origin
        self.finer = finer
        self.cluster_ids = cluster_ids
        self.placement: Placement = (
            origin.placement if origin else Placement(positive.scores, negative.scores)
        )
        self.memo: dict[object, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Without what was worked out from the rows, which is larger than they are."""
        state = {name: value for name, value in vars(self).items() if name != "table"}
        placement = Placement(self.positive.scores, self.negative.scores)
        return state | {"placement": placement, "memo": {}}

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

    @property
    def prevalence(self) -> Any:
        return np.float64(np.nan) if self.is_empty else self.positive.total / self.total

    @property
    def is_weighted(self) -> bool:
        return WEIGHT in self.positive.sums or WEIGHT in self.negative.sums

    @property
    def is_clustered(self) -> bool:
        return self.positive.clusters is not None

    @property
    def has_payoff(self) -> bool:
        return IF_FLAGGED in self.positive.sums

    @cached
    def score_range(self) -> tuple[Any, Any]:
        present = [part.scores for part in self.classes if len(part)]
        if not present:
            return np.inf, -np.inf
        return min(scores[0] for scores in present), max(scores[-1] for scores in present)

    @property
    def is_probability(self) -> bool:
        return bool(self.score_range[0] >= 0 and self.score_range[1] <= 1)

    def as_scores(self, values: Array) -> Array:
        """Numbers in the scores' own type, as NumPy casts a Python number to compare it."""
        with np.errstate(over="ignore"):
            return values.astype(np.result_type(self.positive.scores.dtype, 0.5))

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

    @cached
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

    def landmarks(self, resolution: int) -> Array:
        """Ascending scores that outline both classes, closest together in the tails.

        A class of up to twice ``resolution`` rows gives all its scores.
        """
        shares = np.sin(np.linspace(0, np.pi / 2, resolution)) ** 2
        found = [
            part.scores
            if part.n_rows <= 2 * resolution
            else part.at_ranks(np.rint(shares * (part.n_rows - 1)))
            for part in self.classes
        ]
        return np.unique(np.concatenate(found))

    def pooled(self, edges: Array) -> "Ranking":
        """Round scores down to ascending ``edges``, the first of which is the lowest score."""
        parts = []
        for part in self.classes:
            starts = part.scores.searchsorted(edges)
            occupied = np.diff(starts, append=len(part)) > 0
            parts.append(part.pooled(starts[occupied], edges[occupied]))
        return Ranking(*parts, fixed_prevalence=self.fixed_prevalence)

    def emptied(self) -> "Ranking":
        """A ranking of the same kind with no rows."""
        return Ranking(*(part.between(slice(0)) for part in self.classes))

    def factor_for(self, prevalence: float) -> float:
        """What to multiply the negatives' weights by for the positives to make this share."""
        if not (len(self.positive) and len(self.negative)):
            raise NotApplicableError("prevalence needs both classes in the data; one is absent.")
        return float(self.positive.total / self.negative.total * (1 - prevalence) / prevalence)

    def with_negatives_scaled(self, factor: float, *, fixed_prevalence: bool) -> "Ranking":
        """Restate for another population: the one place where a prevalence takes effect."""
        return Ranking(
            self.positive,
            self.negative.scaled(factor),
            fixed_prevalence=fixed_prevalence,
            error_bounds=self.error_bounds,
            finer=self.finer
            and self.finer.with_negatives_scaled(factor, fixed_prevalence=fixed_prevalence),
            cluster_ids=self.cluster_ids,
        )


def memoized(compute: Callable[[Ranking], Value]) -> Callable[[Ranking], Value]:
    """Keep a function's result with the ranking that it was computed from."""
    key = f"{compute.__module__}.{compute.__name__}"

    @wraps(compute)
    def remembered(ranking: Ranking) -> Value:
        if key not in ranking.memo:
            ranking.memo[key] = compute(ranking)
        return ranking.memo[key]  # type: ignore[no-any-return]

    return remembered
