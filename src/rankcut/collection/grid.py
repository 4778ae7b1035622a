"""Evaluations laid out by model and by part, with the inference that their relation allows."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rankcut import text
from rankcut.analysis.checks import reversal, reversed_score
from rankcut.analysis.contrasts import Contrast, joined, reversal_text, verdict_text
from rankcut.analysis.stability import stability_indexes
from rankcut.collection.held_out import HeldOut
from rankcut.core.caching import cached
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.evaluation import Evaluation
from rankcut.inference.assurance import resolve
from rankcut.inference.design import unit_counts
from rankcut.inference.differences import across_folds, difference, holm, independent_difference
from rankcut.inference.intervals import intervals, settle
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.needs import applies, require
from rankcut.metrics.registry import METRICS
from rankcut.progress import tracked
from rankcut.results import Array, Estimate

Relation: TypeAlias = Literal["paired", "disjoint", "folds"]

# With more segments than this, each is compared with the one whose smaller class is largest.
MOST_FOR_ALL_PAIRS = 12


class Key(NamedTuple):
    """A model, and a segment or fold (None where there are none)."""

    model: str
    part: Hashable


@dataclass(frozen=True, eq=False)
class Grid:
    """Models always share their rows. Parts are segments ("disjoint") or folds.

    ``overall`` holds each model's evaluation over all the rows, which folds do not have.
    Segments have ``by``, the names of their columns, and where rows were omitted ``scored``,
    every row that has a score. Folds have ``held_out`` and ``overlap``, which is the size of a
    test set over that of a training set.
    """

    relation: Relation
    cells: Mapping[Key, Evaluation]
    overall: Mapping[str, Evaluation]
    _: KW_ONLY
    by: tuple[str, ...] = ()
    scored: Mapping[Key, Ranking] = field(default_factory=dict)
    held_out: HeldOut | None = None
    overlap: float = 0.0

    @cached
    def models(self) -> list[str]:
        return list(dict.fromkeys(key.model for key in self.cells))

    @cached
    def parts(self) -> list[Hashable]:
        return list(dict.fromkeys(key.part for key in self.cells if key.part is not None))

    @property
    def by_clause(self) -> str:
        """Names the segments' columns, if they have names."""
        return f" by {' and '.join(self.by)}" if any(self.by) else ""

    def name_of(self, part: Hashable) -> str:
        """What to call a model, a segment or a fold. A crossed segment names its columns."""
        if isinstance(part, tuple) and len(self.by) > 1:
            return ", ".join(f"{name}={value}" for name, value in zip(self.by, part, strict=True))
        return f"fold {part}" if self.relation == "folds" and isinstance(part, int) else str(part)

    @classmethod
    def paired(cls, evaluations: Mapping[str, Evaluation]) -> "Grid":
        return cls("paired", {Key(m, None): one for m, one in evaluations.items()}, evaluations)

    def of_model(self, model: str) -> "Grid":
        cells = {key: one for key, one in self.cells.items() if key.model == model}
        overall = {name: one for name, one in self.overall.items() if name == model}
        return replace(self, cells=cells, overall=overall)

    def of_part(self, part: Hashable) -> "Grid":
        return Grid.paired({model: self.cells[Key(model, part)] for model in self.models})

    def unknown(self, *names: Hashable) -> InputError:
        known = text.listing([*self.models, *self.parts], 30)
        return InputError(f"{text.listing(names)}: no such models or parts. There are {known}.")

    def cut_for(self, key: Key, cut: Cut) -> Cut:
        """Segments share the threshold that the cut gives on all the rows. A fold's comes from
        the other folds, if the labels help to choose it.
        """
        if self.relation == "disjoint":
            return Cut(resolve(self.overall[key.model].ranking, cut)[0])
        if self.held_out and isinstance(key.part, int) and cut.reads_labels:
            return Cut(self.held_out.threshold(key.model, key.part, cut, self.cells[key].ranking))
        return cut

    def _in_cell(self, key: Key, measure: Measure) -> Measure:
        return (
            measure if measure.cut is None else measure._replace(cut=self.cut_for(key, measure.cut))
        )

    def _undefined_in_a_fold(self, error: UnreachableError) -> Estimate:
        if self.relation != "folds":
            raise error
        return Estimate(math.nan, reason=str(error).rstrip("."))

    def values(self, measure: Measure) -> dict[Key, Estimate]:
        """Each cell's value, with no interval."""
        found = {}
        for key, one in self.cells.items():
            try:
                asked = self._in_cell(key, measure)
                fixed = asked if asked.cut is None else settle(one.ranking, asked).fixed
                value, reason = fixed.value(one.ranking)
                found[key] = Estimate(value, reason=reason)
            except UnreachableError as error:
                found[key] = self._undefined_in_a_fold(error)
        return found

    def _applicable(self, measures: Mapping[str, Measure]) -> dict[str, dict[str, Measure]]:
        """By model. A metric is skipped for one that it does not apply to, unless that is all."""
        asked: dict[str, dict[str, Measure]] = {model: {} for model in self.models}
        for name, measure in measures.items():
            unfit = {
                k.model: e for k, e in self.cells.items() if not applies(measure.metric, e.ranking)
            }
            if len(unfit) == len(self.models):
                require(measure.metric, unfit[self.models[0]].ranking)
            for model in asked.keys() - unfit.keys():
                asked[model][name] = measure
        return asked

    def estimates(
        self, measures: Mapping[str, Measure], options: IntervalOptions
    ) -> dict[Key, dict[str, Estimate]]:
        """Each cell's estimates; for folds, each model's mean."""
        if self.relation != "folds":
            return self.cell_estimates(measures, options)
        return {
            Key(model, None): {n: self._mean(model, m, options) for n, m in some.items()}
            for model, some in self._applicable(measures).items()
        }

    def cell_estimates(
        self, measures: Mapping[str, Measure], options: IntervalOptions
    ) -> dict[Key, dict[str, Estimate]]:
        asked, found = self._applicable(measures), {}
        for key, one in tracked(self.cells.items(), len(self.cells), "Intervals"):
            try:
                own = {name: self._in_cell(key, m) for name, m in asked[key.model].items()}
                found[key] = intervals(one.ranking, own, options)
            except UnreachableError as error:
                found[key] = dict.fromkeys(asked[key.model], self._undefined_in_a_fold(error))
        return found

    def fold_values(self, model: str, measure: Measure) -> Array:
        return np.array([one.value for one in self.of_model(model).values(measure).values()])

    def _mean(self, model: str, measure: Measure, options: IntervalOptions) -> Estimate:
        values, bounds = self.fold_values(model, measure), measure.metric.bounds
        found = across_folds(values, self.overlap, options.confidence_level, bounds)
        return replace(found, p_value=None)

    def difference(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Estimate:
        """Between two models, or two segments of the one model."""
        if first in self.models and second in self.models:
            return self._between_models(measure, str(first), str(second), options)
        if first not in self.parts or second not in self.parts:
            raise self.unknown(first, second)
        if self.relation == "folds":
            raise NotApplicableError("Folds share training rows, so they cannot be compared.")
        if len(self.models) > 1:
            raise InputError(
                f"Pick a model first, as in parts[{self.models[0]!r}].difference(...)."
            )
        if first == second:
            raise InputError(f"A difference needs two segments, but both are {first!r}.")
        one, other = (self.cells[Key(self.models[0], part)].ranking for part in (first, second))
        return difference(
            one, other, self._in_cell(Key(self.models[0], first), measure), options, paired=False
        )

    def _between_models(
        self, measure: Measure, first: str, second: str, options: IntervalOptions
    ) -> Estimate:
        if self.relation != "folds":
            rankings = self.overall[first].ranking, self.overall[second].ranking
            return difference(*rankings, measure, options, paired=True)
        if options.method not in (None, "corrected-t"):
            raise InputError(f"Folds have one method, corrected-t, not {options.method!r}.")
        width = measure.metric.bounds[1] - measure.metric.bounds[0]
        with np.errstate(invalid="ignore"):
            gaps = self.fold_values(first, measure) - self.fold_values(second, measure)
        return across_folds(gaps, self.overlap, options.confidence_level, (-width, width))

    @property
    def compares_segments(self) -> bool:
        """What `contrasts` runs over: the models if there are several, else the segments."""
        return self.relation == "disjoint" and len(self.models) == 1

    def _pairs(self, reference: Hashable) -> list[tuple[Hashable, Hashable]]:
        names: list[Hashable] = [*(self.parts if self.compares_segments else self.models)]
        if reference is None and self.compares_segments and len(names) > MOST_FOR_ALL_PAIRS:
            sizes = {k.part: min(unit_counts(e.ranking)) for k, e in self.cells.items()}
            reference = max(sizes, key=sizes.__getitem__)
        if reference is None:
            return [(later, earlier) for earlier, later in combinations(names, 2)]
        if reference not in names:
            raise self.unknown(reference)
        return [(name, reference) for name in names if name != reference]

    def contrasts(
        self, measure: Measure, options: IntervalOptions, reference: Hashable = None
    ) -> list[Contrast]:
        pairs = self._pairs(reference)
        if self.compares_segments and not self.overall[self.models[0]].ranking.is_clustered:
            singles = {k.part: e[""] for k, e in self.estimates({"": measure}, options).items()}
            sizes = {key.part: one.n_rows for key, one in self.cells.items()}
            found = [
                independent_difference(singles[a], singles[b], (sizes[a], sizes[b]))
                for a, b in pairs
            ]
        else:
            compared = tracked(pairs, len(pairs), "Differences")
            found = [self.difference(measure, *pair, options) for pair in compared]
        adjusted = holm([math.nan if one.p_value is None else one.p_value for one in found])
        return [
            Contrast(*pair, one, p) for pair, one, p in zip(pairs, found, adjusted, strict=True)
        ]

    def reversed_models(self) -> dict[str, str]:
        """The finding on each model whose score is clearly reversed."""
        if self.relation != "folds":
            found = {model: reversed_score(one.ranking) for model, one in self.overall.items()}
        else:
            auc = Measure(METRICS["roc_auc"], {}, None)
            found = {m: reversal(self._mean(m, auc, IntervalOptions())) for m in self.models}
        return {model: finding for model, finding in found.items() if finding}

    def reversed_segments(self) -> dict[str, str]:
        """The same by name for each segment, unless its model is reversed as a whole."""
        whole = self.reversed_models()
        found = {
            self.label(key): reversed_score(one.ranking, among=len(self.parts))
            for key, one in self.cells.items()
            if self.relation == "disjoint" and key.model not in whole
        }
        return {name: finding for name, finding in found.items() if finding}

    def label(self, key: Key) -> str:
        """What to call a cell in a legend or a message."""
        if key.part is None:
            return key.model
        part = self.name_of(key.part)
        return part if len(self.models) == 1 else f"{key.model}, {part}"

    def verdict(self, measure: Measure, contrasts: list[Contrast]) -> str:
        noun = "segments" if self.compares_segments else "models"
        if reversed_models := self.reversed_models():
            return reversal_text(list(reversed_models), noun)
        values: dict[Hashable, float]
        if self.relation == "folds":
            values = {m: float(self.fold_values(m, measure).mean()) for m in self.models}
        elif self.compares_segments:
            values = {key.part: one.value for key, one in self.values(measure).items()}
        else:
            found = Grid.paired(self.overall).values(measure)
            values = {key.model: one.value for key, one in found.items()}
        words = verdict_text(
            measure.metric,
            {self.name_of(name): value for name, value in values.items()},
            [
                o._replace(first=self.name_of(o.first), second=self.name_of(o.second))
                for o in contrasts
            ],
            noun,
        )
        if self.compares_segments and (reversed_parts := self.reversed_segments()):
            words += f" The score is clearly reversed in {joined(list(reversed_parts))}."
        return words

    def stability(self, reference: Hashable, n_bins: int) -> dict[Key, Estimate]:
        """Each cell's population stability index against its model's reference segment."""
        if self.relation != "disjoint":
            raise NotApplicableError("The stability index compares segments: use rk.segments.")
        reference = self.parts[0] if reference is None else reference
        if reference not in self.parts:
            raise self.unknown(reference)
        found = dict.fromkeys(self.cells, Estimate(math.nan, reason="no row has a score"))
        for model in self.models:
            rankings = {k: r for k, r in self._with_scores(model).items() if not r.is_empty}
            if (base := rankings.get(Key(model, reference))) is None:
                why = f"no row of the reference, {self.name_of(reference)}, has a score"
                found |= dict.fromkeys(rankings, Estimate(math.nan, reason=why))
            else:
                indexes = stability_indexes(base, rankings.values(), n_bins)
                found.update(zip(rankings, map(Estimate, indexes), strict=True))
        return found

    def _with_scores(self, model: str) -> dict[Key, Ranking]:
        """Drift needs no labels. Without them a prevalence cannot be applied, in any segment."""
        judged = {key: one.ranking for key, one in self.cells.items() if key.model == model}
        if self.scored and any(self.scored[key].n_rows > one.n_rows for key, one in judged.items()):
            return {key: self.scored[key] for key in judged}
        return judged
