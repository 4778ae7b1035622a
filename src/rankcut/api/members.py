"""The evaluations of a collection, and the inference that the way they relate allows."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rankcut.api.evaluation import Evaluation
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, LimitError, NotApplicableError
from rankcut.inference.combining import Judged
from rankcut.inference.differences import difference
from rankcut.inference.intervals import all_limits
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resolving import resolve_measure
from rankcut.inputs.request import MAX_LISTED
from rankcut.metrics.bounds import error_bound
from rankcut.metrics.cut import ByModel, Cut
from rankcut.metrics.measure import Measure, measures, summary_names
from rankcut.metrics.needs import applies, require
from rankcut.support import text
from rankcut.support.progress import tracked
from rankcut.support.results import Array, Estimate, Table
from rankcut.tables.backtest import Backtest
from rankcut.tables.contrasts import Contrast, contrasts_of
from rankcut.tables.drift import Drift, DriftOptions
from rankcut.tables.swaps import agreement_table
from rankcut.words.checks import is_yes_or_no, reversed_score, run_checks
from rankcut.words.verdicts import agreement_text, reversal_text, verdict_text

Measures = Mapping[str, Measure]
Levels = list[tuple[str, Sequence[Any]]]
Pair = tuple[Hashable, Hashable]

YES_OR_NO_METRICS = ("sensitivity", "specificity")


class Key(NamedTuple):
    """A model in one segment or fold. With no part, the model as a whole."""

    model: str
    part: Hashable = None


class Values(NamedTuple):
    """One for each member, and why for those that are NaN, or for the first few of them."""

    values: Array
    undefined: dict[Key, Estimate]

    @classmethod
    def of(cls, found: Mapping[Key, Estimate]) -> "Values":
        values = np.array([one.value for one in found.values()], float)
        return cls(values, {key: one for key, one in found.items() if one.reason})


def slot_of(key: Key, asked: Measure, options: IntervalOptions) -> Hashable:
    """What tells one interval from another."""
    return key, asked.metric.name, asked.cut, *asked.options.items(), options


def remembered(
    known: dict[Hashable, Limits] | None,
    make: Callable[[Key, Measures, IntervalOptions], dict[str, Limits]],
    key: Key,
    measures: Measures,
    options: IntervalOptions,
) -> dict[str, Limits]:
    """A member's intervals, of which only those not yet ``known`` are made."""
    known = {} if known is None else known
    slots = {name: slot_of(key, one, options) for name, one in measures.items()}
    wanted = {name: one for name, one in measures.items() if slots[name] not in known}
    known.update({slots[name]: one for name, one in make(key, wanted, options).items()})
    return {name: known[slot] for name, slot in slots.items()}


@dataclass(frozen=True, eq=False)
class Members:
    """Models on the same rows. Subclasses part the rows as well, and say what follows from that."""

    relation: ClassVar[str] = "paired"
    noun: ClassVar[str] = "model"
    whole_name: ClassVar[str] = "All rows"
    # Whether parts are repeats of one thing, to be drawn over one another and never pooled.
    are_repeats: ClassVar[bool] = False

    evaluations: Mapping[Key, Evaluation]

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(key.model for key in self.evaluations))

    @cached_property
    def parts(self) -> list[Hashable]:
        return list(dict.fromkeys(key.part for key in self.evaluations if key.part is not None))

    @property
    def whole(self) -> "Members":
        """What stands for all the rows."""
        return self

    @property
    def are_periods(self) -> bool:
        return False

    @property
    def out_of_fold(self) -> "Members":
        raise NotApplicableError("Only folds have out-of-fold scores: use rk.cross_validate.")

    @property
    def summary_keys(self) -> list[Key]:
        """Whose estimates a summary lists."""
        return [Key(model) for model in self.models]

    @property
    def is_listed(self) -> bool:
        """Whether the members are few enough to go through one by one."""
        return True

    def listed(self) -> Self:
        """These members, for a job that goes through them all."""
        if not self.is_listed:
            raise LimitError(
                f"{text.plural(len(self.parts), self.noun)} are past the limit of {MAX_LISTED:,} "
                "for summaries, tables, comparisons and charts. metric() and average() take them "
                "all, and each can be looked up by its name."
            )
        return self

    def evaluation(self, key: Key) -> Evaluation:
        return (self if key.part is not None else self.whole).evaluations[key]

    def ranking(self, key: Key) -> Ranking:
        return self.evaluation(key)._ranking

    def of_model(self, model: str) -> Self:
        return replace(
            self, evaluations={k: e for k, e in self.evaluations.items() if k.model == model}
        )

    def remembering(self) -> Self:
        """These members, for a job that asks for the same intervals many times."""
        return self

    def of_part(self, part: Hashable) -> "Members":
        return Members({Key(model): self.evaluation(Key(model, part)) for model in self.models})

    def shown_parts(self, most: int) -> tuple[list[Hashable], list[str]]:
        """At most that many parts for a chart, and a note if there are more."""
        notes = [f"The first {most} of {text.plural(len(self.parts), self.noun)}."]
        return self.parts[:most], notes * (len(self.parts) > most)

    # Names and words

    def name_of(self, part: Hashable) -> str:
        return str(part)

    def label(self, key: Key) -> str:
        """What to call a member in a legend or a message."""
        if key.part is None:
            return key.model
        return f"{key.model}, " * (len(self.models) > 1) + self.name_of(key.part)

    def part_levels(self, parts: Sequence[Any]) -> list[tuple[str, Sequence[Any]]]:
        """The named levels of an index that tell parts apart."""
        return [(self.noun, parts)]

    def levels(self, keys: Iterable[Key] | None = None) -> Levels:
        """The levels of an index that tell ``keys`` apart: by default, every member."""
        models, parts = zip(*(self.evaluations if keys is None else keys), strict=True)
        return self._levels(models, parts)

    def _levels(self, models: Sequence[str], parts: Sequence[Hashable]) -> Levels:
        levels = [] if parts[0] is None else self.part_levels(parts)
        return [*levels, ("model", models)] if self.models[1:] or not levels else levels

    @property
    def by_clause(self) -> str:
        return f"by {self.noun}"

    @property
    def description(self) -> str:
        return self.evaluation(Key(self.models[0])).description

    def notes(self, model: str) -> list[str]:
        own = self.whole.of_model(model).evaluations.values()
        return next(iter(own)).notes

    def unknown(self, *names: Hashable) -> InputError:
        known = text.listing([*self.models, *self.parts], 30)
        return InputError(f"{text.listing(names)}: no such models or parts. There are {known}.")

    # Estimates

    def default_metrics(self, *, at_cut: bool) -> list[str]:
        rankings = map(self.ranking, self.whole.evaluations)
        return list(dict.fromkeys(n for r in rankings for n in summary_names(r, at_cut=at_cut)))

    def applicable(self, measures: Measures) -> dict[str, Measures]:
        """By model. A metric is skipped for one that it does not apply to, unless that is all."""
        asked: dict[str, Any] = {model: {} for model in self.models}
        for name, measure in measures.items():
            unfit = {k.model: k for k in self._unfit(measure)}
            if len(unfit) == len(self.models):
                require(measure.metric, self.ranking(unfit[self.models[0]]))
            for model in asked.keys() - unfit.keys():
                asked[model][name] = measure
        return asked

    def _unfit(self, measure: Measure) -> list[Key]:
        return [key for key in self.evaluations if not applies(measure.metric, self.ranking(key))]

    def cut_for(self, key: Key, cut: Cut) -> Cut:
        """The cut as it holds for one member."""
        if isinstance(cut.threshold, ByModel):
            if key.model not in cut.threshold:
                raise InputError(
                    f"There are thresholds for {text.listing(cut.threshold)}, but none for "
                    f"{key.model!r}."
                )
            return Cut(cut.threshold[key.model])
        if cut.threshold is not None and self._units_differ:
            raise InputError(
                "The models' scores are in different units, so one threshold cannot cut them all. "
                "Give one for each, as at={model: threshold} (--threshold MODEL=VALUE), or a rule "
                "such as top=0.1."
            )
        return cut

    @cached_property
    def _units_differ(self) -> bool:
        scales = (one._ranking.scale for one in self.whole.evaluations.values())
        return len({(one.is_lower, one.is_logit, one.grades) for one in scales}) > 1

    def _for_member(self, key: Key, measure: Measure) -> Measure:
        return measure._replace(cut=self.cut_for(key, measure.cut)) if measure.cut else measure

    def judged(self, key: Key, measure: Measure) -> Judged:
        """The ranking that answers a measure for a member, and the measure as it holds there."""
        return self.ranking(key), self._for_member(key, measure)

    def value(self, key: Key, measure: Measure) -> Estimate:
        """With no interval."""
        ranking, asked = self.judged(key, measure)
        value, reason = (resolve_measure(ranking, asked).fixed if asked.cut else asked).value(
            ranking
        )
        return Estimate(value, reason=reason)

    def values(self, measure: Measure) -> Values:
        return Values.of({key: self.value(key, measure) for key in self.evaluations})

    def estimates(
        self, key: Key, measures: Measures, options: IntervalOptions
    ) -> dict[str, Estimate]:
        found = self.limits(key, measures, options)
        return {name: found[name].estimate(options.confidence_level) for name in measures}

    def estimates_of(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> dict[Key, dict[str, Estimate]]:
        shown = tracked(keys, len(keys), "Intervals")
        return {key: self.estimates(key, measures, options) for key in shown}

    def limits_of(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> dict[Key, dict[str, Limits]]:
        shown = tracked(keys, len(keys), "Intervals")
        return {key: self.limits(key, measures, options) for key in shown}

    def limits(self, key: Key, measures: Measures, options: IntervalOptions) -> dict[str, Limits]:
        by_ranking: dict[Ranking, dict[str, Measure]] = {}
        for name, measure in measures.items():
            ranking, own = self.judged(key, measure)
            by_ranking.setdefault(ranking, {})[name] = own
        found = (all_limits(ranking, some, options) for ranking, some in by_ranking.items())
        return {name: one for some in found for name, one in some.items()}

    @property
    def _has_grid(self) -> bool:
        return any(one._ranking.grid for one in self.evaluations.values())

    def summary_columns(self, rows: Sequence[tuple[Key, Measure, Estimate]]) -> Table:
        """What a summary shows beside each estimate."""
        if not self._has_grid:
            return {}
        return {"error_bound": [error_bound(self.ranking(key), asked) for key, asked, _ in rows]}

    def drift(self, options: DriftOptions, edges: Any) -> dict[Key, Drift]:
        raise NotApplicableError("The stability index compares segments: use rk.segments.")

    def backtests(self, options: IntervalOptions) -> dict[Key, Backtest]:
        raise NotApplicableError("A backtest is by grade: use rk.segments(y, risk, by=grade).")

    # Averages

    def only_model(self, method: str) -> str:
        """The one model, whose segments or classes are asked about."""
        if not self.parts or self.are_repeats:
            raise NotApplicableError(
                f"{method}() is for segments or classes: use rk.segments or rk.one_vs_rest."
            )
        if self.models[1:]:
            raise InputError(f"Pick a model first, as in parts[{self.models[0]!r}].{method}(...).")
        return self.models[0]

    def singles(
        self, measure: Measure, parts: Sequence[Hashable], options: IntervalOptions
    ) -> dict[Hashable, Limits]:
        """The one model's interval in each of these parts."""
        keys = [Key(self.models[0], part) for part in dict.fromkeys(parts)]
        return {k.part: one[""] for k, one in self.limits_of(keys, {"": measure}, options).items()}

    def inflation(
        self, measure: Measure, factors: Mapping[Hashable, float], options: IntervalOptions
    ) -> float:
        """What shared rows or clusters do to the standard error of a weighted sum of parts."""
        raise NotImplementedError

    def of_all_rows(self, model: str, measure: Measure, options: IntervalOptions) -> Limits:
        raise NotImplementedError

    # Comparisons

    @cached_property
    def yes_or_no_cut(self) -> Cut | None:
        """Where they say yes, if the models are several tests that only say yes or no."""
        if len(self.models) < 2 or self.are_repeats:
            return None
        rankings = [self.ranking(Key(model)) for model in self.models]
        if not all(map(is_yes_or_no, rankings)):
            return None
        yes = [one.scale.threshold(float(one.score_range[1])) for one in rankings]
        return Cut(dict(zip(self.models, yes, strict=True)) if self._units_differ else yes[0])

    def usual_verdict(self, contrasts: Callable[[Measure], list[Contrast]]) -> str:
        """On the AUC, or for tests that say yes or no, on sensitivity and specificity."""
        if not (cut := self.yes_or_no_cut) or self.reversed_models:
            (auc,) = measures("roc_auc", None).values()
            return self.verdict(auc, contrasts(auc))
        said = [
            f"{asked.metric.label}: {self.verdict(asked, contrasts(asked))}"
            for asked in measures(YES_OR_NO_METRICS, cut).values()
        ]
        if len(self.models) == 2:
            said.append(agreement_text(self.agreement(self.models[1], self.models[0], cut)))
        return " ".join(said)

    def agreement(self, first: str, second: str, cut: Cut) -> Table:
        keys = Key(first), Key(second)
        cuts = [self.cut_for(key, cut) for key in keys]
        return agreement_table((first, second), [*map(self.ranking, keys)], cuts)

    @property
    def compared(self) -> Mapping[Hashable, Key]:
        """Whom `contrasts` compares, by name."""
        return {model: Key(model) for model in self.models}

    def difference(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Estimate:
        return self.tested(self.gap(measure, first, second, options), measure, options)

    def tested(self, found: Limits, measure: Measure, options: IntervalOptions) -> Estimate:
        higher_is_better = measure.metric.higher_is_better
        if options.margin is not None and higher_is_better is None:
            raise InputError(
                f"A margin says how much worse is tolerable, but neither a higher nor a lower "
                f"{measure.metric.name} is better. Read the interval of the difference instead."
            )
        if options.margin is not None and options.margin >= found.bounds[1]:
            raise InputError(
                f"A margin of {options.margin:g} cannot fail for {measure.metric.called}. Give it "
                "in the metric's own units, such as 0.05 for five points."
            )
        return found.tested(options, higher_is_better=bool(higher_is_better))

    def gap(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Limits:
        """``first`` minus ``second``, at every level."""
        keys = self.pair(first, second)
        rankings, asked = zip(*(self.judged(key, measure) for key in keys), strict=True)
        return difference(rankings, asked, options, paired=keys[0].part == keys[1].part)

    def pair(self, first: Any, second: Any) -> tuple[Key, Key]:
        """Two members that can be compared, by their names or their keys."""
        if isinstance(first, Key):
            return first, second
        if first not in self.models or second not in self.models:
            raise self.unknown(first, second)
        return Key(first), Key(second)

    def pairs(self, reference: Any) -> list[Pair]:
        if reference is None:
            return [(later, earlier) for earlier, later in combinations(self.compared, 2)]
        if reference not in self.compared:
            raise self.unknown(reference)
        return [(name, reference) for name in self.compared if name != reference]

    def differences(
        self, measure: Measure, pairs: list[Pair], options: IntervalOptions
    ) -> list[Estimate]:
        return [
            self.difference(measure, *pair, options)
            for pair in tracked(pairs, len(pairs), "Differences")
        ]

    def contrasts(
        self, measure: Measure, options: IntervalOptions, reference: Any = None
    ) -> list[Contrast]:
        pairs = self.pairs(reference)
        return contrasts_of(pairs, self.differences(measure, pairs, options))

    def verdict(self, measure: Measure, contrasts: list[Contrast]) -> str:
        keys = {**self.compared} | {o.second: self.pair(*o[:2])[1] for o in contrasts}
        noun = "models" if next(iter(keys.values())).part is None else f"{self.noun}s"
        if self.reversed_models:
            return reversal_text(list(self.reversed_models), noun)
        called = {name: self.label(key) for name, key in keys.items()}
        values = {called[name]: self.value(key, measure).value for name, key in keys.items()}
        named = [
            one._replace(first=called[one.first], second=called[one.second]) for one in contrasts
        ]
        return verdict_text(measure.metric, values, named, noun)

    # Checks

    def _reversal(self, model: str) -> str | None:
        return reversed_score(self.ranking(Key(model)))

    def _reversed_parts(self) -> list[Key]:
        """Whose AUC is clearly under a half, unless its whole model's is.

        Checking many makes each check stricter (Bonferroni).
        """
        asked, strictly = measures("roc_auc", None), IntervalOptions(1 - 0.05 / len(self.parts))
        low = compress(self.evaluations, self.values(asked["roc_auc"]).values < 0.5)
        under = [key for key in low if key.model not in self.reversed_models]
        found = self.estimates_of(under, asked, strictly)
        return [key for key in under if found[key]["roc_auc"].high < 0.5]

    @cached_property
    def reversed_models(self) -> dict[str, str]:
        """The finding on each model whose score is clearly reversed."""
        return {model: finding for model in self.models if (finding := self._reversal(model))}

    @property
    def reversals(self) -> dict[str, str]:
        """Those findings, and any on a part, by name."""
        return self.reversed_models

    def checks(self, cut: Cut | None, *, are_tests: bool) -> list[str]:
        """Each finding is led by the name of its member, if there are several."""
        members = self.whole.evaluations
        found = [
            f"{self.label(key)}: " * (len(members) > 1) + check
            for key, one in members.items()
            for check in run_checks(
                one._ranking, cut and self.cut_for(key, cut), is_a_test=are_tests
            )
        ]
        return found + [
            f"{n}: {c}" for n, c in self.reversals.items() if n not in self.reversed_models
        ]
