"""Members that are classes: each is judged against the rest, on the same rows."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from rankcut.api.averages import average
from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key, Measures, Members, Pair, Values, remembered
from rankcut.core.build import build_ranking
from rankcut.core.design import ClusterDesign
from rankcut.core.joining import aligned
from rankcut.core.ranking import Ranking
from rankcut.core.scores import COUNT
from rankcut.errors import InputError, LimitError, NotApplicableError, UnreachableError, quietly
from rankcut.inference.assurance import level_of, resolve
from rankcut.inference.combining import inflation_by_formula
from rankcut.inference.differences import independent_difference
from rankcut.inference.intervals import limits
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.classes import ClassRows
from rankcut.inputs.request import Labels
from rankcut.metrics.cut import ByModel, Cut
from rankcut.metrics.measure import Measure, measure, measures
from rankcut.metrics.needs import require
from rankcut.metrics.search import check_applicable
from rankcut.support import text
from rankcut.support.display import Display
from rankcut.support.results import Estimate, Table
from rankcut.support.threads import each
from rankcut.words.sentences import left_out_clause
from rankcut.words.verdicts import joined

MODEL = "score"
USUAL_METRICS = ("roc_auc", "average_precision")
MAX_POOLED = 100_000_000
_MOST_FOR_ALL_PAIRS = 12
_MOST_DISPLAYED = 12
_FEW = 10
_EACH_CHOSE = "each class's own labels chose its cut, which flatters their total too much"


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassMembers(Members):
    """The model as a whole is the macro average, and its evaluation that of the micro average."""

    relation: ClassVar[str] = "classes"
    noun: ClassVar[str] = "class"
    whole_name: ClassVar[str] = "Average"

    rows: ClassRows
    _known: dict[Hashable, Limits] | None = None

    @classmethod
    def of(cls, rows: ClassRows) -> Self:
        labels = [Labels(1, 0) if rows.is_multilabel else Labels(name, None) for name in rows.names]
        evaluations = {
            Key(MODEL, name): Evaluation(str(name), ranking, own, rows.left_out)
            for name, ranking, own in zip(rows.names, rows.rankings(), labels, strict=True)
        }
        return cls(evaluations, rows=rows)

    def remembering(self) -> Self:
        return replace(self, _known={})

    @property
    def summary_keys(self) -> list[Key]:
        return list(self.evaluations)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: at for at, name in enumerate(self.rows.names)}

    @property
    def n_rows(self) -> int:
        return next(iter(self.evaluations.values())).n_rows

    @cached_property
    def worst_first(self) -> list[Hashable]:
        """By AUC. Those that have none come last."""
        aucs = dict(zip(self.parts, self.values(measure("roc_auc")).values, strict=True))
        return sorted(aucs, key=lambda part: (math.isnan(aucs[part]), aucs[part]))

    def shown_parts(self, most: int) -> tuple[list[Hashable], list[str]]:
        if len(self.parts) <= most:
            return self.parts, []
        note = f"The {f'{most} ' * (most > 1)}weakest of {len(self.parts):,} classes, by AUC."
        return self.worst_first[:most], [note]

    # Every pair of a row and a class

    @cached_property
    def _units(self) -> tuple[Any, Any, dict[str, Any]]:
        """Each repeat of a row, the unit that it belongs to, and its weight."""
        rows, sums = np.arange(self.rows.scores.shape[1]), dict(self.rows.sums)
        counts = sums.pop(COUNT, None)
        if self.n_rows * len(self.parts) > MAX_POOLED:
            raise LimitError(
                f"{self.n_rows:,} rows of {len(self.parts):,} classes are past the limit of "
                f"{MAX_POOLED:,} pairs for a pooled figure. Take a sample of the rows."
            )
        if counts is not None:
            rows = rows.repeat(counts.astype(int))
            sums = {name: (values / counts)[rows] for name, values in sums.items()}
        units = np.arange(len(rows)) if self.rows.clusters is None else self.rows.clusters[rows]
        return rows, units.astype(np.int32), sums

    def _by_unit(self, places: Sequence[int]) -> Ranking:
        """Those classes in one ranking, in which a row's pairs are one cluster."""
        (rows, units, sums), count = self._units, len(places)
        is_whole = count == len(self.parts) and COUNT not in self.rows.sums
        scores = self.rows.scores if is_whole else self.rows.scores[np.ix_(places, rows)]
        is_positive = np.concatenate([self.rows.is_positive(at)[rows] for at in places])
        tiled = {name: np.tile(values, count) for name, values in sums.items()}
        found = build_ranking(is_positive, scores.ravel(), tiled, None, np.tile(units, count))
        return found.on(self.rows.scale)

    def evaluation(self, key: Key) -> Evaluation:
        if key.part is not None:
            return self.evaluations[key]
        pooled = self._by_unit(range(len(self.parts)))  # too large to keep
        return Evaluation(MODEL, pooled, Labels(1, 0), self.rows.left_out)

    def of_all_rows(self, model: str, measure: Measure, options: IntervalOptions) -> Limits:
        cut = measure.cut
        if cut is None or not isinstance(cut.threshold, ByModel | None):
            return limits(self.ranking(Key(model)), measure, options)
        try:
            levels = [
                level_of(e._ranking, self.cut_for(k, cut)) for k, e in self.evaluations.items()
            ]
        except UnreachableError as error:
            return Limits(math.nan, "none", reason=str(error).rstrip("."))
        own = [self._by_unit([at]) for at in range(len(levels))]
        ranking = aligned(own, levels, ClusterDesign(clusters=()))
        fixed = measure._replace(cut=Cut(0.0))
        if cut.reads_labels:
            value, reason = fixed.value(ranking)
            return Limits(value, "none", reason=reason or _EACH_CHOSE)
        by_volume = measure._replace(cut=Cut(top_n=ranking.counts_at(0.0).flagged.item()))
        return limits(ranking, by_volume if cut.threshold is None else fixed, options)

    # Names and words

    @property
    def description(self) -> str:
        kind = "labels" if self.rows.is_multilabel else "classes"
        rows = text.plural(self.n_rows, "row")
        if (clusters := self.rows.clusters) is not None:
            rows += f" in {text.plural(len(np.unique(clusters)), 'cluster')}"
        left_out = left_out_clause(self.rows.left_out)
        return f"{rows}; {len(self.parts):,} {kind}, each against the rest{left_out}"

    def notes(self, model: str) -> list[str]:
        return []

    def overview(self, asked: Measure, options: IntervalOptions) -> str:
        metric, (values, undefined) = asked.metric, self.values(asked)
        found = dict(zip(self.parts, values.tolist(), strict=True))
        defined = [part for part, value in found.items() if not math.isnan(value)]
        if not defined:
            return f"No class has a value: {next(iter(undefined.values())).reason}."
        lower = (max if metric.higher_is_better is False else min)(defined, key=found.__getitem__)
        mean, worst = (
            self.estimates(Key(MODEL, part), {"": asked}, options)[""].describe(metric.show)
            for part in (None, lower)
        )
        word = "lowest" if metric.higher_is_better is None else "weakest"
        left_out = [str(part) for part in found if math.isnan(found[part])]
        rest = f" That leaves out {joined(left_out)}, where it is undefined." if left_out else ""
        return (
            f"Over {len(defined):,} classes the mean {metric.in_a_sentence} is {mean}.{rest} The "
            f"{word} is {lower}, at {worst}."
        )

    def display(self) -> Display:
        options, asked = IntervalOptions(), measures(USUAL_METRICS, None)
        parts, notes = self.shown_parts(_MOST_DISPLAYED)
        rows = [
            [
                str(part),
                f"{self.evaluations[key].n_positives:,}",
                *map(str, self.estimates(key, asked, options).values()),
            ]
            for part in parts
            for key in [Key(MODEL, part)]
        ]
        header = ["95% intervals", "positives", *(one.metric.label for one in asked.values())]
        if not math.isnan(mean := self.value(Key(MODEL), asked["roc_auc"]).value):
            notes.append(f"The mean AUC is {text.number(mean)}; average() gives its interval.")
        return Display(
            [self.description],
            [header, *rows],
            [*notes, *self.checks(None, are_tests=False)],
        )

    # Estimates

    def default_metrics(self, *, at_cut: bool) -> list[str]:
        return ["share", "precision", "recall", "f1"] if at_cut else list(USUAL_METRICS)

    def cut_for(self, key: Key, cut: Cut) -> Cut:
        """Each class gets a threshold of its own."""
        if isinstance(cut.threshold, ByModel):
            if str(key.part) not in cut.threshold:
                raise InputError(
                    f"{key.part!r} has no threshold, unlike {text.listing(cut.threshold)}."
                )
            return Cut(cut.threshold[str(key.part)])
        own, ranking = replace(cut, each=False), self.ranking(key)
        try:
            if own.threshold is None:
                check_applicable(ranking, own)
                resolve(ranking, own)
        except (NotApplicableError, UnreachableError) as error:
            require(own.aim, ranking)
            raise UnreachableError(f"In class {key.part}: {error}") from None
        return own

    def value(self, key: Key, measure: Measure) -> Estimate:
        if key.part is None:
            values = [one for one in self.values(measure).values if not math.isnan(one)]
            return Estimate(float(np.mean(values)) if values else math.nan)
        try:
            return super().value(key, measure)
        except UnreachableError as error:
            return Estimate(math.nan, reason=str(error).partition(": ")[2].rstrip("."))
        finally:
            if measure.cut or self.rows.sums:
                self.ranking(key).forget(keep_results=True)

    def values(self, measure: Measure) -> Values:
        is_long = self.rows.scores.shape[1] > 200_000  # or the threads would only take turns
        found = each(
            lambda key: self.value(key, measure), self.evaluations, self.rows.scores.size * is_long
        )
        return Values.of(dict(zip(self.evaluations, found, strict=True)))

    def limits(self, key: Key, measures: Measures, options: IntervalOptions) -> dict[str, Limits]:
        make = self._averages if key.part is None else self._of_class
        return remembered(self._known, make, key, measures, options)

    def _averages(self, _: Key, measures: Measures, options: IntervalOptions) -> dict[str, Limits]:
        with quietly():  # the checks name the classes that are left out
            return {name: average(self, one, "equal", options) for name, one in measures.items()}

    def _of_class(
        self, key: Key, measures: Measures, options: IntervalOptions
    ) -> dict[str, Limits]:
        at_cuts = {name: self.value(key, one) for name, one in measures.items() if one.cut}
        why = {name: one.reason for name, one in at_cuts.items() if math.isnan(one.value)}
        made = super().limits(key, {n: m for n, m in measures.items() if n not in why}, options)
        self.ranking(key).forget(keep_results=False)
        return made | {
            name: Limits(math.nan, "none", reason=reason) for name, reason in why.items()
        }

    def inflation(
        self, measure: Measure, factors: Mapping[Hashable, float], options: IntervalOptions
    ) -> float:
        judged = (
            (
                self.rows.ranking(self._places[part], is_paired=True),
                self._for_member(Key(MODEL, part), measure),
            )
            for part in factors
        )
        return inflation_by_formula(judged, factors.values())

    def summary_columns(self, rows: Sequence[tuple[Key, Measure, Estimate]]) -> Table:
        return {
            "positives": [self.evaluations[key].n_positives for key, _, _ in rows],
            "reason": [estimate.reason for _, _, estimate in rows],
        }

    # Comparisons

    @cached_property
    def compared(self) -> Mapping[Hashable, Key]:
        return {key.part: key for key in self.evaluations}

    def pair(self, first: Any, second: Any) -> tuple[Key, Key]:
        if first not in self._places or second not in self._places or first == second:
            raise self.unknown(first, second)
        return Key(MODEL, first), Key(MODEL, second)

    def pairs(self, reference: Any) -> list[Pair]:
        if reference is None and len(self.parts) > _MOST_FOR_ALL_PAIRS:
            raise InputError(f"Of more than {_MOST_FOR_ALL_PAIRS} classes, name one as reference=.")
        return super().pairs(reference)

    def gap(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Limits:
        keys = self.pair(first, second)
        one, other = (self.limits(key, {"": measure}, options)[""] for key in keys)
        if not (one.reason or other.reason):
            factor = self.inflation(measure, {first: 1.0, second: -1.0}, options)
            one, other = (own.stretched(factor, "mover") for own in (one, other))
        return independent_difference(one, other, (self.n_rows,) * 2)

    # Checks

    def _reversal(self, model: str) -> str | None:
        return None

    @cached_property
    def reversals(self) -> dict[str, str]:
        finding = "The AUC is clearly under 0.5. Check the order of the columns."
        return {f"class {key.part}": finding for key in self._reversed_parts()}

    def checks(self, cut: Cut | None, *, are_tests: bool) -> list[str]:
        positives = {str(key.part): one.n_positives for key, one in self.evaluations.items()}
        named = {
            "No row belongs to {}, which the averages of most metrics leave out.": [
                n for n, k in positives.items() if not k
            ],
            f"There are under {_FEW} rows of {{}}, so those figures are rough.": [
                n for n, k in positives.items() if 0 < k < _FEW
            ],
            "The AUC is clearly under 0.5 for {}. Check the order of the columns.": [
                *self.reversals
            ],
        }
        return [words.format(joined(names)) for words, names in named.items() if names]
