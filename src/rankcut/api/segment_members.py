"""Members that are segments: separate rows, which add up to a whole."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from rankcut.api.evaluation import Evaluation
from rankcut.api.known import Known
from rankcut.api.members import Key, Levels, Measures, Members, Pair, Values, remembered
from rankcut.api.segment_store import SegmentStore
from rankcut.core.joining import aligned, joined
from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.errors import InputError, LimitError, NotApplicableError, UnreachableError
from rankcut.inference.assurance import level_of, resolve
from rankcut.inference.combining import Judged, inflation
from rankcut.inference.differences import independent_difference
from rankcut.inference.information import unit_counts
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.meaning import for_each_model
from rankcut.inputs.refusals import GROUP_DATES
from rankcut.inputs.request import MAX_LISTED, MISSING_SEGMENT, LeftOut
from rankcut.inputs.segmentation import Segmentation, Several, parts_in
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.needs import applies, require, require_probabilities
from rankcut.metrics.registry import RANK_METRICS
from rankcut.metrics.search import check_applicable
from rankcut.support import text
from rankcut.support.progress import tracked
from rankcut.support.results import Estimate, Table
from rankcut.tables.backtest import Backtest, backtest
from rankcut.tables.contrasts import Contrast
from rankcut.tables.drift import Drift, DriftOptions, adjusted, drift_of
from rankcut.words import verdicts
from rankcut.words.checks import reversed_score

# With more segments than this, each is compared with one: the largest with enough of each class.
_MOST_FOR_ALL_PAIRS = 12
_MOST_UNSCORED = 0.25
_MOST_KEPT = 32
_MOST_WITH_WORKINGS = 32  # segments that may keep what their intervals were made from
_MOST_ONE_BY_ONE = 100_000
_MOST_EXPLAINED = 20
_EACH_CHOSE = "each segment's own labels chose its cut, which flatters their total too much"


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentMembers(Members):
    """The part of a key may also be `Several`, whose rows are pooled when they are asked for."""

    relation: ClassVar[str] = "disjoint"
    noun: ClassVar[str] = "segment"

    evaluations: SegmentStore = field(kw_only=False)
    pooled: Members
    segmentation: Segmentation
    _made: dict[Hashable, Any] = field(default_factory=dict)
    _known: Known = field(default_factory=Known)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_made": {}, "_known": self._known.emptied()}

    def remembering(self) -> Self:
        return replace(self, _known=Known({}))

    def _kept[Made](self, slot: Hashable, make: Callable[[], Made]) -> Made:
        if (found := self._made.get(slot)) is None:
            if len(self._made) >= _MOST_KEPT:
                self._made.clear()
            found = self._made[slot] = make()
        return found

    @cached_property
    def models(self) -> list[str]:
        return self.evaluations.models

    @cached_property
    def parts(self) -> list[Hashable]:
        return list(self.segmentation.parts)

    @property
    def is_listed(self) -> bool:
        return len(self.parts) - (self.parts[-1] == MISSING_SEGMENT) <= MAX_LISTED

    @property
    def whole(self) -> Members:
        return self.pooled

    @property
    def are_periods(self) -> bool:
        return len(self.segmentation.periods) > 1

    @property
    def summary_keys(self) -> list[Key]:
        return list(self.evaluations)

    def evaluation(self, key: Key) -> Evaluation:
        if isinstance(key.part, Several):
            return self._kept(key, lambda: self._together(key.model, parts_in(key.part)))
        return super().evaluation(key)

    def _together(self, model: str, parts: Sequence[Hashable]) -> Evaluation:
        keys = [Key(model, part) for part in parts]
        own = [self.evaluations[key] for key in keys]
        found = joined([one._ranking for one in own])
        if any(one._ranking.scored for one in own):
            found = copy(found)  # it may be a segment's own
            found.scored = joined([*map(self._scored, keys)])
        return Evaluation(model, found, own[0].labels, LeftOut.total(one.left_out for one in own))

    @property
    def has_unlabelled(self) -> bool:
        return self.evaluations.has_unlabelled

    def _scored(self, key: Key) -> Ranking:
        """The rows that have a score, with a label or not."""
        return self.evaluations.scored(key) or self.ranking(key)

    def _every_row(self, key: Key) -> Ranking:
        """A member's ranking. For a model as a whole, with its segments' unlabelled rows."""
        if key.part is not None or not self.has_unlabelled:
            return self.ranking(key)

        def with_scored() -> Ranking:
            found = copy(self.ranking(key))
            found.scored = self.evaluations.every_score(key.model)
            return found

        return self._kept(key, with_scored)

    def of_model(self, model: str) -> Self:
        own = replace(self.evaluations, models=[model])
        return replace(self, evaluations=own, pooled=self.pooled.of_model(model))

    def shown_parts(self, most: int) -> tuple[list[Hashable], list[str]]:
        """The latest periods, or else the largest segments, in their own order."""
        if len(self.parts) <= most:
            return self.parts, []
        rows = {part: self.evaluations[Key(self.models[0], part)].n_rows for part in self.parts}
        places = {period: at for at, period in enumerate(self.segmentation.periods)}

        def claim(part: Hashable) -> tuple[bool, int, int]:
            return rows[part] > 0, places.get(self.segmentation.period_of(part), -1), rows[part]

        kept = set(sorted(self.parts, key=claim, reverse=True)[:most])
        which = "latest" if places else "largest"
        note = f"The {f'{most} ' * (most > 1)}{which} of {len(self.parts):,} segments."
        return [part for part in self.parts if part in kept], [note]

    def labelled(self, part: Hashable) -> float:
        one = self.evaluation(Key(self.models[0], part))
        return _labelled(one.n_rows, one.left_out)

    def volume(self, key: Key) -> int:
        is_one = key.part is not None and not isinstance(key.part, Several)
        return (self._scored(key) if is_one else self.ranking(key)).n_rows

    # Names and words

    def name_of(self, part: Hashable) -> str:
        return self.segmentation.name_of(part)

    def part_levels(self, parts: Sequence[Any]) -> list[tuple[str, Sequence[Any]]]:
        return self.segmentation.levels(parts)

    def levels(self, keys: Iterable[Key] | None = None) -> Levels:
        if keys is None and not self.models[1:]:
            return self._levels(self.models, self.parts)
        return super().levels(keys)

    @property
    def by_clause(self) -> str:
        return self.segmentation.clause

    @property
    def description(self) -> str:
        named = f" {self.by_clause}" * (self.by_clause != "by segment")
        return f"{super().description}; {text.plural(len(self.parts), 'segment')}{named}"

    # Estimates

    def default_metrics(self, *, at_cut: bool) -> list[str]:
        """Segments can be many, so they leave out the probability metrics."""
        return super().default_metrics(at_cut=True) if at_cut else list(RANK_METRICS)

    def _unfit(self, measure: Measure) -> list[Key]:
        """What applies to all the rows applies to any of them."""
        is_fit = all(applies(measure.metric, self.ranking(Key(model))) for model in self.models)
        return [] if is_fit else super()._unfit(measure)

    def cut_for(self, key: Key, cut: Cut) -> Cut:
        """The threshold that the cut gives on all the rows, unless each segment gets its own."""
        cut = super().cut_for(key, cut)
        is_by_volume = self.has_unlabelled and not (cut.reads_labels or cut.each)
        if cut.threshold is not None or (key.part is None and not is_by_volume):
            return cut
        if not cut.each:
            return Cut(resolve(self._every_row(Key(key.model)), cut)[0])
        own, ranking = replace(cut, each=False), self.ranking(key)
        try:
            check_applicable(ranking if own.reads_labels else ranking.scored or ranking, own)
            resolve(ranking, own)
        except (NotApplicableError, UnreachableError) as error:
            require(own.aim, ranking)
            raise UnreachableError(f"{self.label(key)}: {error}") from None
        return own

    def _pools_own_cuts(self, key: Key, measure: Measure) -> bool:
        is_pooled = key.part is None or isinstance(key.part, Several)
        return is_pooled and bool(measure.cut and measure.cut.each)

    def judged(self, key: Key, measure: Measure) -> Judged:
        own = self.ranking(key) if measure.metric.reads_labels else self._every_row(key)
        if measure.cut is None or not self._pools_own_cuts(key, measure):
            return own, self._for_member(key, measure)
        cut, is_scored = measure.cut, measure.subject(own) is own.scored
        ranking = self._kept((key, cut, is_scored), lambda: self._aligned(key, cut, is_scored))
        flagged = ranking.counts_at(0.0).flagged.item()
        is_fixed = cut.reads_labels or is_scored or ranking.is_empty
        return ranking, measure._replace(cut=Cut(0.0) if is_fixed else Cut(top_n=flagged))

    def _aligned(self, key: Key, cut: Cut, is_scored: bool) -> Ranking:
        keys = [Key(key.model, p) for p in (self.parts if key.part is None else parts_in(key.part))]
        _check_one_by_one(len(keys), "The total at each segment's own cut")
        rankings = {k: self._scored(k) if is_scored else self.ranking(k) for k in keys}
        if not (filled := {k: one for k, one in rankings.items() if not one.is_empty}):
            return joined([*rankings.values()]).emptied().on(ScoreScale())
        levels = [level_of(self.ranking(k), self.cut_for(k, cut)) for k in filled]
        return aligned([*filled.values()], levels, self.ranking(key).design)

    def _out_of_reach(self, key: Key, measure: Measure) -> str | None:
        """Where each segment has a cut of its own, one that cannot is NaN and not an error."""
        try:
            if measure.cut and measure.cut.each:
                self.judged(key, measure)
        except UnreachableError as error:
            return str(error).removeprefix(f"{self.label(key)}: ").rstrip(".")
        return None

    def _without_interval(self, key: Key, measure: Measure) -> Limits | None:
        if reason := self._out_of_reach(key, measure):
            return Limits(math.nan, "none", reason=reason)
        if measure.cut and measure.cut.reads_labels and self._pools_own_cuts(key, measure):
            found = self.value(key, measure)
            return Limits(found.value, "none", reason=found.reason or _EACH_CHOSE)
        return None

    def value(self, key: Key, measure: Measure) -> Estimate:
        reason = self._out_of_reach(key, measure)
        return Estimate(math.nan, reason=reason) if reason else super().value(key, measure)

    def values(self, measure: Measure) -> Values:
        by_model = [self._values_of(model, measure) for model in self.models]
        undefined = {key: one for found in by_model for key, one in found.undefined.items()}
        return Values(np.stack([found.values for found in by_model], axis=1).ravel(), undefined)

    def _values_of(self, model: str, measure: Measure) -> Values:
        store, asked = self.evaluations, measure
        require(measure.metric, self.ranking(Key(model)))
        if measure.cut and measure.cut.each:
            require(measure.cut.aim, self.ranking(Key(model)))
        elif measure.cut:
            asked = self._for_member(Key(model, self.parts[0]), measure)
        values, left = store.at_once(model, asked)
        _check_one_by_one(len(left), measure.metric.called)
        undefined = {}
        asked_why = np.union1d(left, np.flatnonzero(np.isnan(values))[:_MOST_EXPLAINED]).tolist()
        for at in tracked(asked_why, len(asked_why), "Segments"):
            found = self.value(key := store.key_at(at, model), measure)
            values[at] = found.value
            if found.reason:
                undefined[key] = found
        return Values(values, undefined)

    def limits(self, key: Key, measures: Measures, options: IntervalOptions) -> dict[str, Limits]:
        if due := self._known.asked_of_all(key, measures, options):
            list(self._at_once([Key(key.model, part) for part in self.parts], due, options))
        return remembered(self._known.limits, self._made_limits, key, measures, options)

    def estimates_of(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> dict[Key, dict[str, Estimate]]:
        level = options.confidence_level
        return self._of_many(keys, measures, options, lambda one: one.estimate(level))

    def limits_of(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> dict[Key, dict[str, Limits]]:
        return self._of_many(keys, measures, options, lambda one: one)

    def _of_many[Kept](
        self,
        keys: Sequence[Key],
        measures: Measures,
        options: IntervalOptions,
        kept: Callable[[Limits], Kept],
    ) -> dict[Key, dict[str, Kept]]:
        """As array computations where they can be, and the rest a segment at a time."""
        found: dict[Key, dict[str, Kept]] = {key: {} for key in keys}
        for key, name, one in self._at_once(keys, measures, options):
            found[key][name] = kept(one)
        left = [key for key, own in found.items() if len(own) < len(measures)]
        for key in tracked(left, len(left), "Intervals"):
            wanted = {name: one for name, one in measures.items() if name not in found[key]}
            found[key] |= {n: kept(one) for n, one in self.limits(key, wanted, options).items()}
        return {key: {name: own[name] for name in measures} for key, own in found.items()}

    def _at_once(
        self, keys: Sequence[Key], measures: Measures, options: IntervalOptions
    ) -> Iterator[tuple[Key, str, Limits]]:
        """Those not yet known that array computations give, in no order."""
        shared = {name: m for name, m in measures.items() if not (m.cut and m.cut.each)}
        wanted = [k for k in self._known.lacking(keys, shared, options) if k in self.evaluations]
        for model in self.models:
            if own := [key for key in wanted if key.model == model]:
                asked = {name: self._for_member(own[0], one) for name, one in shared.items()}
                for key, name, one in self.evaluations.limits_at_once(own, asked, options):
                    self._known.keep(key, measures[name], options, one)
                    yield key, name, one

    def _made_limits(
        self, key: Key, measures: Measures, options: IntervalOptions
    ) -> dict[str, Limits]:
        bare = {n: one for n, m in measures.items() if (one := self._without_interval(key, m))}
        others = {name: one for name, one in measures.items() if name not in bare}
        found = bare | super().limits(key, others, options)
        if key.part is not None and len(self.parts) > _MOST_WITH_WORKINGS:
            self.ranking(key).forget(keep_results=False)
        return found

    @property
    def _has_grid(self) -> bool:
        return not self.evaluations.has_rows and super()._has_grid

    def summary_columns(self, rows: Sequence[tuple[Key, Measure, Estimate]]) -> Table:
        sizes = self.evaluations.sizes()
        n_rows, left_out = zip(*(sizes[key.part] for key, _, _ in rows), strict=True)
        columns = super().summary_columns(rows) | {"rows": n_rows}
        if any(one.omitted for one in left_out):
            columns["omitted"] = [one.omitted for one in left_out]
        if any(one.unlabelled for one in left_out):
            columns["labelled"] = list(map(_labelled, n_rows, left_out, strict=True))
        return columns | {"reason": [estimate.reason for _, _, estimate in rows]}

    def drift(self, options: DriftOptions, edges: Any) -> dict[Key, Drift]:
        """Each member's scores against those of its model's reference."""
        by_model, found = for_each_model(edges, self.models, "edges", None), dict[Key, Drift]()
        for model in self.models:
            own = drift_of(
                model, self.with_scores(model), self.segmentation, options, by_model[model]
            )
            found |= {Key(model, one.part): one for one in adjusted(own)}
        return {key: found[key] for key in self.evaluations}

    def backtests(self, options: IntervalOptions) -> dict[Key, Backtest]:
        """For the models whose scores are probabilities, which one at least must be."""
        fit = [model for model in self.models if self.ranking(Key(model)).is_probability]
        require_probabilities(self.ranking(Key((fit or self.models)[0])), "A backtest")
        return {
            key: backtest(self.ranking(key), options)
            for key in self.evaluations
            if key.model in fit
        }

    def with_scores(self, model: str) -> dict[Hashable, Ranking]:
        """Drift needs no labels. Without them a prevalence cannot be applied, in any segment."""
        keys = [Key(model, part) for part in self.parts]
        if any(self.volume(key) > self.ranking(key).n_rows for key in keys):
            return {key.part: self._scored(key) for key in keys}
        return {key.part: self.ranking(key) for key in keys}

    # Comparisons

    @cached_property
    def compared(self) -> Mapping[Hashable, Key]:
        """The models if there are several, and else the segments."""
        if self.models[1:]:
            return self.pooled.compared
        return {key.part: key for key in self.listed().evaluations}

    def pair(self, first: Any, second: Any) -> tuple[Key, Key]:
        if isinstance(first, Key) or (first in self.models and second in self.models):
            return super().pair(first, second)
        try:
            one, other = map(self.segmentation.find, (first, second))
        except InputError as error:
            raise (self.unknown(first, second) if self.models[1:] else error) from None
        model = self.only_model("difference")
        if shared := set(parts_in(one)).intersection(parts_in(other)):
            name = self.name_of(next(part for part in self.parts if part in shared))
            verb = "are" if one == other else "hold"
            raise InputError(f"This needs two separate segments, but both {verb} {name!r}.")
        return Key(model, one), Key(model, other)

    def gap(
        self, measure: Measure, first: Hashable, second: Hashable, options: IntervalOptions
    ) -> Limits:
        keys = self.pair(first, second)
        if bare := next(filter(None, (self._without_interval(key, measure) for key in keys)), None):
            one, other = (self.value(key, measure).value for key in keys)
            return replace(bare, value=one - other)
        return super().gap(measure, first, second, options)

    def pairs(self, reference: Any) -> list[Pair]:
        self.compared  # noqa: B018  so that too many segments are refused here
        if self.models[1:] and reference is not None and reference not in self.models:
            self.segmentation.find(reference)
            self.only_model("differences")
        if self.models[1:] or (reference is None and len(self.parts) <= _MOST_FOR_ALL_PAIRS):
            return super().pairs(reference)
        if reference is None:
            # Picked for its many positives, it would stand out by that very luck.
            sizes = {key.part: unit_counts(self.ranking(key)) for key in self.evaluations}
            enough = max(map(min, sizes.values())) / 4
            reference = max(sizes, key=lambda part: (min(sizes[part]) >= enough, sizes[part][2]))
        references = self.segmentation.references(reference).items()
        return [(p, own) for p, own in references if own is not None and p not in parts_in(own)]

    @property
    def are_independent(self) -> bool:
        """Whether no cluster can join one segment to another."""
        return self.ranking(Key(self.models[0])).design.has_independent_rows

    def inflation(
        self, measure: Measure, factors: Mapping[Hashable, float], options: IntervalOptions
    ) -> float:
        if self.are_independent:
            return 1.0
        judged = [self.judged(Key(self.models[0], part), measure) for part in factors]
        return inflation(judged, [*factors.values()], options)

    def of_all_rows(self, model: str, measure: Measure, options: IntervalOptions) -> Limits:
        return self.limits(Key(model), {"": measure}, options)[""]

    def differences(
        self, measure: Measure, pairs: list[Pair], options: IntervalOptions
    ) -> list[Estimate]:
        if self.models[1:] or not self.are_independent:
            return super().differences(measure, pairs, options)
        # Independent segments need one interval each, however many pairs they are in.
        singles = self.singles(measure, [part for pair in pairs for part in pair], options)
        sizes = {part: self.ranking(Key(self.models[0], part)).n_rows for part in singles}
        found = (
            independent_difference(singles[a], singles[b], (sizes[a], sizes[b])) for a, b in pairs
        )
        return [self.tested(one, measure, options) for one in found]

    def verdict(self, measure: Measure, contrasts: list[Contrast]) -> str:
        words = super().verdict(measure, contrasts)
        if self.models[1:] or self.reversed_models or not self.reversals or measure.cut:
            return words
        return f"{words} The score is clearly reversed in {verdicts.joined(list(self.reversals))}."

    # Checks

    def checks(self, cut: Cut | None, *, are_tests: bool) -> list[str]:
        """Drift leaves out rows with no score, so a scoring job that failed would look stable."""
        found = super().checks(None if cut and cut.each else cut, are_tests=are_tests)
        has_omitted = self.evaluation(Key(self.models[0])).n_omitted
        for key, one in self.evaluations.items() if has_omitted else ():
            given = one.n_rows + one.n_omitted
            if (lost := given - self.volume(key)) > _MOST_UNSCORED * given:
                found.append(
                    f"{self.label(key)}: {lost:,} of {text.plural(given, 'row')} have no score, "
                    "and are left out of its drift and its other figures."
                )
        if self.segmentation.has_many_moments:
            found.append(f"Each date or time is a segment of its own. For fewer, {GROUP_DATES}.")
        return found

    @cached_property
    def reversals(self) -> dict[str, str]:
        if not self.is_listed:
            return self.reversed_models
        found = {self.label(k): reversed_score(self.ranking(k)) for k in self._reversed_parts()}
        return self.reversed_models | {name: finding for name, finding in found.items() if finding}


def _labelled(n_rows: int, left_out: LeftOut) -> float:
    """Of the rows that lack nothing else, the share that have a label."""
    return n_rows / given if (given := n_rows + left_out.unlabelled) else math.nan


def _check_one_by_one(n_segments: int, what: str) -> None:
    if n_segments > _MOST_ONE_BY_ONE:
        raise LimitError(
            f"{what} is worked out one segment at a time here, and "
            f"{n_segments:,} segments are past the limit of {_MOST_ONE_BY_ONE:,} for that."
        )


def segments_in(members: Members, what: str) -> SegmentMembers:
    if not isinstance(members, SegmentMembers):
        raise NotApplicableError(f"{what} needs segments: use rk.segments (--by in the command).")
    return members
