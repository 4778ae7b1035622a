"""Members that are folds: each has a model of its own, and they share their training rows."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from rankcut.api.evaluation import Evaluation
from rankcut.api.held_out import HeldOut
from rankcut.api.members import Key, Measures, Members
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.inference.folds import across_folds, no_narrower_than, pooled_over_folds
from rankcut.inference.intervals import limits
from rankcut.inference.limits import Limits, of_difference
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measure
from rankcut.support import text
from rankcut.support.results import Array, Estimate, Table
from rankcut.words.checks import reversal


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldMembers(Members):
    """A model as a whole is its mean, or for a metric that small folds bias its ``pooled`` rows.

    ``overlap`` is a test set's size over a training set's.
    """

    relation: ClassVar[str] = "folds"
    noun: ClassVar[str] = "fold"
    whole_name: ClassVar[str] = "All folds"
    are_repeats: ClassVar[bool] = True

    held_out: HeldOut
    pooled: Members
    overlap: float

    @property
    def out_of_fold(self) -> Members:
        return self.pooled

    def of_model(self, model: str) -> Self:
        return replace(super().of_model(model), pooled=self.pooled.of_model(model))

    @cached_property
    def _fold_share(self) -> float:
        """A fold's share of the rows that were held out."""
        sizes = [self.evaluations[Key(self.models[0], fold)].n_rows for fold in self.parts]
        return float(np.mean(sizes)) / self.pooled.evaluation(Key(self.models[0])).n_rows

    def evaluation(self, key: Key) -> Evaluation:
        if key.part is None:
            raise NotApplicableError(
                "Each fold has a model of its own. Pick one fold first, as in folds[0], or take "
                "the held-out scores of all, as folds.out_of_fold."
            )
        return self.evaluations[key]

    def name_of(self, part: Hashable) -> str:
        return f"fold {part}"

    @property
    def description(self) -> str:
        rows = sum(one.n_rows for one in self.of_model(self.models[0]).evaluations.values())
        return f"{text.plural(len(self.parts), 'fold')}, with {rows:,} test rows in all"

    def cut_for(self, key: Key, cut: Cut) -> Cut:
        """The threshold comes from the other folds, if the labels help to choose it."""
        cut = super().cut_for(key, cut)
        if not (cut.reads_labels and isinstance(key.part, int)):
            return cut
        return Cut(self.held_out.threshold(key.model, key.part, cut, self.ranking(key)))

    @cached_property
    def _are_single_rows(self) -> bool:
        return all(one.n_rows == 1 for one in self.evaluations.values())

    def _needs_pooling(self, measure: Measure) -> bool:
        """Leaving one out, no fold has both classes, or a cut of its own."""
        metric = measure.metric
        return metric.is_biased_by_folds or (self._are_single_rows and not metric.is_total)

    def _by_fold(self, model: str, measure: Measure) -> Array:
        return np.array([self.value(Key(model, fold), measure).value for fold in self.parts])

    def value(self, key: Key, measure: Measure) -> Estimate:
        if key.part is None and self._needs_pooling(measure):
            return self.pooled.value(key, measure)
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
            return {name: self._overall(key.model, one, options) for name, one in measures.items()}
        try:
            return super().estimates(key, measures, options)
        except UnreachableError:
            return {name: self.value(key, one) for name, one in measures.items()}

    def _overall(self, model: str, measure: Measure, options: IntervalOptions) -> Estimate:
        return self._over_folds(
            measure,
            measure.metric.bounds,
            lambda: self._by_fold(model, measure),
            lambda asked: limits(
                self.pooled.ranking(Key(model)), self._for_member(Key(model), asked), options
            ),
        ).estimate(options.confidence_level)

    def _over_folds(
        self,
        measure: Measure,
        bounds: tuple[float, float],
        by_fold: Callable[[], Array],
        of_pooled: Callable[[Measure], Limits],
    ) -> Limits:
        share, cut = self._fold_share, measure.cut
        if self._needs_pooling(measure):
            return pooled_over_folds(of_pooled(measure), self.overlap / share)
        with np.errstate(invalid="ignore"):
            mean = across_folds(by_fold(), self.overlap, bounds)
        if mean.reason or measure.metric.is_users:  # which may be a total, or may not
            return mean
        if cut is not None and cut.top_n is not None:
            measure = measure._replace(cut=replace(cut, top_n=cut.top_n / share))
        try:
            return no_narrower_than(
                mean, of_pooled(measure), share if measure.metric.is_total else 1
            )
        except UnreachableError:
            return mean

    def summary_columns(self, rows: Sequence[tuple[Key, Measure, Estimate]]) -> Table:
        values = (self._by_fold(key.model, one) for key, one, _ in rows)
        with np.errstate(invalid="ignore"):
            return {"std": [some.std(ddof=1) if len(some) > 1 else math.nan for some in values]}

    def gap(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Limits:
        if first in self.parts and second in self.parts:
            raise NotApplicableError("Folds share training rows, so they cannot be compared.")
        if first not in self.models or second not in self.models:
            raise self.unknown(first, second)
        if options.method not in (None, "corrected-t"):
            raise InputError(f"Folds have one method, corrected-t, not {options.method!r}.")
        own = replace(options, method=None)
        return self._over_folds(
            measure,
            of_difference(measure.metric.bounds),
            lambda: self._by_fold(str(first), measure) - self._by_fold(str(second), measure),
            lambda asked: self.pooled.gap(asked, first, second, own),
        )

    def checks(self, cut: Cut | None, *, are_tests: bool) -> list[str]:
        if self._are_single_rows:
            return self.pooled.checks(cut, are_tests=are_tests)
        return super().checks(cut, are_tests=are_tests)

    def _reversal(self, model: str) -> str | None:
        return reversal(
            self._overall(model, measure("roc_auc"), IntervalOptions()),
            self.pooled.ranking(Key(model)).scale,
        )
