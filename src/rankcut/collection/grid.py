"""Evaluations laid out by model and by part, with the inference that their relation allows."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rankcut import text
from rankcut.analysis.contrasts import Contrast, verdict_text
from rankcut.analysis.stability import stability_indexes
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
from rankcut.progress import tracked
from rankcut.results import Array, Estimate

Relation: TypeAlias = Literal["paired", "disjoint", "folds"]

# With more segments than this, each is compared with the one whose smaller class is largest.
MOST_FOR_ALL_PAIRS = 12


class Key(NamedTuple):
    """A model, and a segment or fold (None where there are none)."""

    model: str
    part: Hashable


class Grid:
    """Models always share their rows. Parts are segments ("disjoint") or folds.

    ``overall`` holds each model's evaluation over all the rows, which folds do not have.
    ``overlap`` is the size of a fold's test set over that of its training set.
    """

    def __init__(
        self,
        relation: Relation,
        cells: Mapping[Key, Evaluation],
        overall: Mapping[str, Evaluation],
        overlap: float = 0.0,
    ) -> None:
        self.relation = relation
        self.cells = dict(cells)
        self.overall = dict(overall)
        self.overlap = overlap
        self.models = list(dict.fromkeys(key.model for key in cells))
        self.parts = list(dict.fromkeys(key.part for key in cells if key.part is not None))

    @classmethod
    def paired(cls, evaluations: Mapping[str, Evaluation]) -> "Grid":
        return cls("paired", {Key(m, None): one for m, one in evaluations.items()}, evaluations)

    def of_model(self, model: str) -> "Grid":
        cells = {key: one for key, one in self.cells.items() if key.model == model}
        overall = {name: one for name, one in self.overall.items() if name == model}
        return Grid(self.relation, cells, overall, self.overlap)

    def of_part(self, part: Hashable) -> "Grid":
        return Grid.paired({model: self.cells[Key(model, part)] for model in self.models})

    def unknown(self, *names: Hashable) -> InputError:
        known = text.listing([*self.models, *self.parts], 30)
        return InputError(f"{text.listing(names)}: no such models or parts. There are {known}.")

    def shared(self, measure: Measure, model: str) -> Measure:
        """Segments share the threshold that the cut gives on all the rows."""
        if measure.cut is None or self.relation != "disjoint":
            return measure
        return measure._replace(cut=Cut(resolve(self.overall[model].ranking, measure.cut)[0]))

    def values(self, measure: Measure) -> dict[Key, Estimate]:
        """Each cell's value, with no interval."""
        found = {}
        by_model = {model: self.shared(measure, model) for model in self.models}
        for key, one in self.cells.items():
            asked = by_model[key.model]
            try:
                fixed = asked if asked.cut is None else settle(one.ranking, asked).fixed
                value, reason = fixed.value(one.ranking)
            except UnreachableError as error:
                if self.relation != "folds":
                    raise
                value, reason = math.nan, str(error).rstrip(".")
            found[key] = Estimate(value, reason=reason)
        return found

    def estimates(
        self, measures: Mapping[str, Measure], options: IntervalOptions
    ) -> dict[Key, dict[str, Estimate]]:
        """Each cell's estimates; for folds, each model's mean. A metric is skipped for a model
        that it does not apply to, unless it applies to none.
        """
        asked: dict[str, dict[str, Measure]] = {model: {} for model in self.models}
        for name, measure in measures.items():
            unfit = {
                k.model: e for k, e in self.cells.items() if not applies(measure.metric, e.ranking)
            }
            if len(unfit) == len(self.models):
                require(measure.metric, unfit[self.models[0]].ranking)
            for model in asked.keys() - unfit.keys():
                asked[model][name] = self.shared(measure, model)
        if self.relation == "folds":
            return {
                Key(model, None): {n: self._mean(model, m, options) for n, m in some.items()}
                for model, some in asked.items()
            }
        cells = tracked(self.cells.items(), len(self.cells), "Intervals")
        return {key: intervals(one.ranking, asked[key.model], options) for key, one in cells}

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
        return difference(one, other, self.shared(measure, self.models[0]), options, paired=False)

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

    def verdict(self, measure: Measure, contrasts: list[Contrast]) -> str:
        values: dict[Hashable, float]
        if self.relation == "folds":
            values = {m: float(self.fold_values(m, measure).mean()) for m in self.models}
        elif self.compares_segments:
            values = {key.part: one.value for key, one in self.values(measure).items()}
        else:
            found = Grid.paired(self.overall).values(measure)
            values = {key.model: one.value for key, one in found.items()}
        noun = "segments" if self.compares_segments else "models"
        return verdict_text(measure.metric, values, contrasts, noun)

    def stability(self, reference: Hashable, n_bins: int) -> dict[Key, float]:
        """Each cell's population stability index against its model's reference segment."""
        if self.relation != "disjoint":
            raise NotApplicableError("The stability index compares segments: use rk.segments.")
        reference = self.parts[0] if reference is None else reference
        if reference not in self.parts:
            raise self.unknown(reference)
        found: dict[Key, float] = {}
        for model in self.models:
            rankings = {key: one.ranking for key, one in self.of_model(model).cells.items()}
            indexes = stability_indexes(rankings[Key(model, reference)], rankings.values(), n_bins)
            found.update(zip(rankings, indexes, strict=True))
        return {key: found[key] for key in self.cells}
