"""Members that are folds: each has a model of its own, and they share their training rows."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from rankcut.api.evaluation import Evaluation
from rankcut.api.held_out import HeldOut
from rankcut.api.members import Key, Measures, Members
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.inference.differences import across_folds
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measure
from rankcut.support import text
from rankcut.support.results import Array, Estimate, Table
from rankcut.words.checks import reversal


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldMembers(Members):
    """A model as a whole is its mean. ``overlap`` is a test set's size over a training set's."""

    relation: ClassVar[str] = "folds"
    noun: ClassVar[str] = "fold"
    whole_name: ClassVar[str] = "Mean"
    are_repeats: ClassVar[bool] = True

    held_out: HeldOut
    overlap: float

    def evaluation(self, key: Key) -> Evaluation:
        if key.part is None:
            raise NotApplicableError(
                "Each fold has a model of its own, so folds are not pooled. "
                "Pick one fold first, as in folds[0]."
            )
        return self.evaluations[key]

    def name_of(self, part: Hashable) -> str:
        return f"fold {part}"

    @property
    def description(self) -> str:
        rows = sum(one.n_rows for one in self.of_model(self.models[0]).evaluations.values())
        return f"Means over {text.plural(len(self.parts), 'fold')}, with {rows:,} test rows in all"

    def cut_for(self, key: Key, cut: Cut) -> Cut:
        """The threshold comes from the other folds, if the labels help to choose it."""
        if not (cut.reads_labels and isinstance(key.part, int)):
            return cut
        return Cut(self.held_out.threshold(key.model, key.part, cut, self.ranking(key)))

    def _by_fold(self, model: str, measure: Measure) -> Array:
        return np.array([self.value(Key(model, fold), measure).value for fold in self.parts])

    def value(self, key: Key, measure: Measure) -> Estimate:
        if key.part is None:
            return Estimate(float(self._by_fold(key.model, measure).mean()))
        try:
            return super().value(key, measure)
        except UnreachableError as error:
            return Estimate(math.nan, reason=str(error).rstrip("."))

    def estimates(
        self, key: Key, measures: Measures, options: IntervalOptions
    ) -> dict[str, Estimate]:
        if key.part is None:
            return {name: self._mean(key.model, one, options) for name, one in measures.items()}
        try:
            return super().estimates(key, measures, options)
        except UnreachableError:
            return {name: self.value(key, one) for name, one in measures.items()}

    def _mean(self, model: str, measure: Measure, options: IntervalOptions) -> Estimate:
        values, bounds = self._by_fold(model, measure), measure.metric.bounds
        return replace(
            across_folds(values, self.overlap, options.confidence_level, bounds), p_value=None
        )

    def summary_columns(self, rows: Sequence[tuple[Key, Measure, Estimate]]) -> Table:
        values = (self._by_fold(key.model, one) for key, one, _ in rows)
        with np.errstate(invalid="ignore"):
            return {"std": [some.std(ddof=1) if len(some) > 1 else math.nan for some in values]}

    def difference(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Estimate:
        if first in self.parts and second in self.parts:
            raise NotApplicableError("Folds share training rows, so they cannot be compared.")
        if first not in self.models or second not in self.models:
            raise self.unknown(first, second)
        if options.method not in (None, "corrected-t"):
            raise InputError(f"Folds have one method, corrected-t, not {options.method!r}.")
        width = measure.metric.bounds[1] - measure.metric.bounds[0]
        with np.errstate(invalid="ignore"):
            gaps = self._by_fold(str(first), measure) - self._by_fold(str(second), measure)
        return across_folds(gaps, self.overlap, options.confidence_level, (-width, width))

    def _reversal(self, model: str) -> str | None:
        return reversal(self._mean(model, measure("roc_auc"), IntervalOptions()))
