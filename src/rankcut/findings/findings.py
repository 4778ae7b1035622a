"""Everything that a report says about a result, under one set of settings."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from rankcut.api.collection import members_of
from rankcut.api.drifting import ColumnDrift, drift_in
from rankcut.api.members import YES_OR_NO_METRICS, Key, Members
from rankcut.api.sampled import within_segments
from rankcut.api.segment_members import segments_in
from rankcut.api.slicing import slices_in
from rankcut.api.upsets import upsets
from rankcut.core.scale import ScoreScale
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.findings.cuts import ShownCut, shown_cut
from rankcut.findings.importance import NamedImportance, importance_measures
from rankcut.findings.measured import Measured
from rankcut.findings.parts import BacktestFindings, Comparison, MemberFindings
from rankcut.findings.segments import SegmentFindings
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.meaning import for_each_model
from rankcut.inputs.request import LeftOut
from rankcut.inputs.segmentation import Segmentation, Several
from rankcut.metrics.cut import At, Cut
from rankcut.metrics.measure import measures
from rankcut.metrics.needs import applies
from rankcut.metrics.registry import METRICS, RANK_METRICS
from rankcut.support import text
from rankcut.support.results import Frozen, Seed, Table
from rankcut.tables.curves import shares_grid
from rankcut.tables.drift import Drift
from rankcut.tables.edges import own_bins
from rankcut.tables.payoffs import Earning, earnings
from rankcut.tables.slices import FoundSlices
from rankcut.tables.swaps import swap_table
from rankcut.words.checks import checks_of_cut
from rankcut.words.sentences import payoff_text, ranking_text, yes_or_no_text
from rankcut.words.slices import slices_text
from rankcut.words.verdicts import joined

_DEFAULT_TITLE = "How the classifier performs"
_PART_RATES = ("share", "precision", "recall", "profit")
_COMPARED = (*RANK_METRICS, "brier")
# Rates are compared only at a cut that the user gave: two KS points are not alike.
_COMPARED_AT_CUT = ("precision", "recall", "profit")
_MOST_SIDE_BY_SIDE = 4


def seeded(confidence_level: float, n_resamples: int, rng: Seed) -> IntervalOptions:
    """With one seed for every figure, which the report can state."""
    options = IntervalOptions(confidence_level, None, n_resamples, rng)
    if isinstance(rng, Integral):
        return options
    return replace(options, rng=int(np.random.default_rng(rng).integers(2**31)))


class Findings(Frozen):
    """The settings are checked at once. Each figure is worked out when first read, and kept."""

    members: Members
    measured: Measured
    options: IntervalOptions
    shown: ShownCut
    title: str
    importance_tables: list[Any]
    importances: list[NamedImportance]
    column_drift: ColumnDrift | None
    slices: list[FoundSlices]
    given_reference: Hashable
    _bins: int | None
    _edges: dict[str, Any]
    _backtested: Measured | None

    def __init__(
        self,
        result: Any,
        *,
        at: At | None = None,
        reference: Any = None,
        choose_on: Any = None,
        drift: Any = None,
        bins: int | None = None,
        edges: Any = None,
        backtest: Any = None,
        importance: Any = None,
        slices: Any = None,
        title: str | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> None:
        members, options = (
            members_of(result).remembering(),
            seeded(confidence_level, n_resamples, rng),
        )
        if bins is not None:
            shares_grid(bins, "bins")
        edges = for_each_model(edges, members.models, "edges", None)
        measured = Measured(members, options, edges)
        tables = (
            list(importance)
            if isinstance(importance, tuple | list)
            else [importance] * (importance is not None)
        )
        importance_measures(*tables)
        tables = [table.copy() for table in tables]
        self._hold(
            members=members,
            measured=measured,
            options=options,
            shown=shown_cut(members, at, choose_on),
            title=_DEFAULT_TITLE if title is None else str(title),
            importance_tables=tables,
            importances=importance_measures(*tables),
            slices=[
                *map(
                    slices_in,
                    slices if isinstance(slices, list) else [slices] * (slices is not None),
                )
            ],
            column_drift=None if drift is None else drift_in(drift),
            given_reference=None
            if reference is None
            else segments_in(members, "A reference").segmentation.find(reference),
            _bins=bins,
            _edges=edges,
            _backtested=None if backtest is None else Measured(members_of(backtest), options),
        )
        if drift is not None:
            segments_in(members, "A report with drift")
        if self._backtested:
            self._backtested.backtests  # noqa: B018  so that one with no grades is refused here
        for one in self.samples:
            if (own := edges[one.key.model]) is not None:
                try:
                    own_bins(one.evaluation._ranking, own)
                except InputError as error:
                    hint = " Give edges by model, as {model: edges}." * (len(edges) > 1)
                    raise InputError(f"{one.key.model}: {error}{hint}") from error
            try:
                one.point  # noqa: B018  so that a cut out of reach is refused here
            except UnreachableError as error:
                raise UnreachableError(f"{members.label(one.key)}: {error}") from error

    def _applicable(self, names: Iterable[str], keys: Iterable[Key]) -> list[str]:
        rankings = [self.members.ranking(key) for key in keys]
        return [name for name in names if all(applies(METRICS[name], one) for one in rankings)]

    def _member(self, key: Key, metrics: Iterable[str], rates: Iterable[str]) -> MemberFindings:
        own = [one for one in self.members.whole.evaluations if one.model == key.model]
        names = (self._applicable(some, own) for some in (metrics, rates))
        return MemberFindings(
            self.measured, key, self.shown, self._bins, self._edges[key.model], *names
        )

    @cached_property
    def models(self) -> dict[str, MemberFindings]:
        metrics, rates = (
            self.members.whole.default_metrics(at_cut=at_cut) for at_cut in (False, True)
        )
        return {model: self._member(Key(model), metrics, rates) for model in self.members.models}

    @cached_property
    def parts(self) -> dict[Key, MemberFindings]:
        """Each model in each segment or fold."""
        keys = self.members.evaluations if self.members.parts else {}
        return {key: self._member(key, RANK_METRICS, _PART_RATES) for key in keys}

    @cached_property
    def headline(self) -> dict[str, MemberFindings]:
        """Whom the report leads with: the models, or a few samples beside the reference one."""
        reference = self.given_reference
        if isinstance(reference, Several | None) or len(self.parts) > _MOST_SIDE_BY_SIDE:
            return self.models
        keys = sorted(self.parts, key=lambda key: key.part != reference)
        return {
            self.members.label(key): self._member(
                key, self.models[key.model].metric_names, _PART_RATES
            )
            for key in keys
        }

    @property
    def pooled_clause(self) -> str:
        """For a heading, where figures of all the rows follow those of samples side by side."""
        return "" if self.headline is self.models else ", in all the rows"

    @property
    def ranking_sentences(self) -> dict[str, str]:
        """How well each of those ranks, in words to follow its name."""
        if self.members.yes_or_no_cut:
            return {
                name: yes_or_no_text(one.estimates(YES_OR_NO_METRICS))
                for name, one in self.headline.items()
            }
        return {
            name: ranking_text(one.metrics["roc_auc"], self.names)
            for name, one in self.headline.items()
        }

    @property
    def ranking_lines(self) -> list[str]:
        said, is_one = self.ranking_sentences, len(self.headline) == 1
        return [f"{'The model' if is_one else name} {one}" for name, one in said.items()]

    def segments(self, model: str) -> list[MemberFindings]:
        return [self.parts[Key(model, part)] for part in self.members.parts if self.has_segments]

    @property
    def has_segments(self) -> bool:
        return self.members.whole is not self.members

    @cached_property
    def samples(self) -> list[MemberFindings]:
        """Those that stand for all the rows at one threshold: each model, or each of its folds."""
        if self.shown.stand_in:
            shown = self.shown._replace(each=None, has_unlabelled=False)
            measured = Measured(self.members.whole, self.options)
            return [replace(one, _measured=measured, _shown=shown) for one in self.models.values()]
        keys = self.members.whole.evaluations
        return [self.models[key.model] if key.part is None else self.parts[key] for key in keys]

    @cached_property
    def scales(self) -> dict[str, ScoreScale]:
        return {one.key.model: one.evaluation._ranking.scale for one in self.samples}

    @property
    def names(self) -> tuple[str, str]:
        """The user's words for the positives and the negatives."""
        return self.samples[0].evaluation._ranking.scale.names

    @cached_property
    def sample(self) -> dict[str, Any]:
        """The rows that the models share, added up over any folds."""
        own = [one.evaluation for one in self.samples if one.key.model == self.members.models[0]]
        left_out = LeftOut.total(one.left_out for one in own)
        return {
            "rows": sum(one.n_rows for one in own),
            "positives": sum(one.n_positives for one in own),
            "omitted": left_out.omitted,
            "left_out": left_out._asdict(),
            "unmatched": own[0]._unmatched and own[0]._unmatched._asdict(),
            "pos_label": own[0].labels.positive,
            "prevalence": float(np.mean([one.prevalence for one in own])),
        }

    @property
    def is_weighted(self) -> bool:
        return self.samples[0].evaluation._ranking.is_weighted

    @cached_property
    def payoff(self) -> dict[str, Earning]:
        """What a row earns, by outcome. Empty without a payoff."""
        own = [o.evaluation._ranking for o in self.samples if o.key.model == self.members.models[0]]
        return earnings(own) if own[0].has_payoff else {}

    @property
    def payoff_notes(self) -> list[str]:
        return [payoff_text(self.payoff)] if self.payoff else []

    @cached_property
    def cut_name(self) -> str:
        """The cut, with its thresholds if they are few enough to say."""
        texts = {name: one.threshold_text for name, one in self.models.items() if one.has_point}
        rules = {m: self.scales[m].rule(one) for m, one in (self.shown.frozen or texts).items()}
        said = [f"{rule} for {model}" for model, rule in rules.items() if len(rules) < 3]
        if len(distinct := set(rules.values())) == 1:
            said = [*distinct]
        return self.shown.describe() + (f" ({joined(said)})" if said else "")

    @property
    def drift_bins(self) -> str:
        """What PSI is over, in words."""
        kinds = (
            "the given bands"
            if self._edges[model] is not None
            else "grades"
            if scale.grades
            else "deciles"
            for model, scale in self.scales.items()
        )
        return " or ".join(dict.fromkeys(kinds))

    @property
    def segmentation(self) -> Segmentation:
        return segments_in(self.members, "This").segmentation

    @property
    def is_over_time(self) -> bool:
        return self.members.are_periods

    @property
    def reference(self) -> Hashable:
        """What drift is from: a segment, or the name of several."""
        if not self.has_segments:
            return None
        found = set(self.segmentation.references(self.given_reference).values())
        return found.pop() if len(found) == 1 else self.reference_name

    @property
    def reference_name(self) -> str:
        return self.segmentation.reference_name(self.given_reference)

    @property
    def drift(self) -> dict[Key, Drift]:
        return self.measured.drift(self.given_reference)

    @cached_property
    def between_models(self) -> Comparison | None:
        if len(self.models) < 2:
            return None
        whole = self.members.whole
        names = self._applicable(
            _COMPARED + _COMPARED_AT_CUT * self.shown.is_given, whole.evaluations
        )
        names = [*YES_OR_NO_METRICS] * bool(whole.yes_or_no_cut) + names
        measured = self.measured if self.shown.each else self.measured.narrowed(whole)
        return Comparison(measured, measures(names, self.shown.asked))

    @cached_property
    def by_segment(self) -> dict[str, SegmentFindings]:
        """By model, if there are segments."""
        return {
            model: SegmentFindings(
                self.measured.narrowed(self.members.of_model(model)),
                self.given_reference,
                self.shown,
                lambda: self.drift,
            )
            for model in self.models
            if self.has_segments
        }

    @cached_property
    def model_verdicts(self) -> list[str]:
        """Between the models. Where samples stand side by side, in each of them and then in all."""
        if self.between_models is None:
            return []
        said = [self.between_models.verdict]
        if self.headline is not self.models and not self.between_models.refusal:
            said = [f"In all the rows: {said[0]}"]
            for part in reversed(self.members.parts):
                own = self.members.of_part(part)
                verdict = own.usual_verdict(partial(own.contrasts, options=self.options))
                said.insert(0, f"In {self.members.name_of(part)}: {verdict}")
        elif self.has_segments and not self.between_models.refusal:
            contrasts = self.between_models.differences().get("roc_auc", [])
            said += within_segments(self.members, self.options) or upsets(
                segments_in(self.members, "This"), contrasts, self.options
            )
        return said

    @property
    def segment_verdict(self) -> list[str]:
        """Between the groups, if there is one model. With several, they are the question."""
        found = [*self.by_segment.values()]
        return found[0].verdicts[:1] if len(found) == 1 else []

    @cached_property
    def segment_sentences(self) -> list[str]:
        """How the groups differ, or what has changed over time, and then any columns' drift."""
        said = self.led({model: one.sentences for model, one in self.by_segment.items()})
        return said + (self.column_drift.sentences if self.column_drift else [])

    @property
    def slice_sentences(self) -> list[str]:
        return [f"{one.model}: " * (len(self.slices) > 1) + slices_text(one) for one in self.slices]

    @cached_property
    def backtested(self) -> Measured | None:
        """The grades that were given, or else the segments if some model gives probabilities."""
        rankings = (one.evaluation._ranking for one in self.samples)
        is_fit = self.has_segments and any(one.is_probability for one in rankings)
        return self._backtested or (
            self.measured if is_fit and not self.members.yes_or_no_cut else None
        )

    @cached_property
    def backtests(self) -> dict[str, BacktestFindings]:
        """By model."""
        if self.backtested is None:
            return {}
        models = dict.fromkeys(key.model for key in self.backtested.backtests)
        return {model: BacktestFindings(self.backtested, model) for model in models}

    @property
    def backtest_sentences(self) -> list[str]:
        lead = bool(self.backtested and self.backtested.members.models[1:])
        return [f"{model}: " * lead + one.verdict for model, one in self.backtests.items()]

    @cached_property
    def agreement(self) -> Table | None:
        """For two tests that say yes or no: the second against the first."""
        cut, between = self.members.yes_or_no_cut, self.between_models
        if not cut or not between or between.refusal or len(self.models) != 2:
            return None
        return self.members.agreement(self.members.models[1], self.members.models[0], cut)

    @cached_property
    def swaps(self) -> Table | None:
        """For two models: the second against the first, at the first one's volume."""
        if len(self.models) != 2 or self.shown.each:
            return None
        old, new = self.models.values()
        try:
            rankings = new.evaluation._ranking, old.evaluation._ranking
            return swap_table(
                (new.name, old.name), *rankings, Cut(old.point.threshold), each_row=False
            )
        except NotApplicableError:  # folds, or counts per score
            return None

    @cached_property
    def _own_checks(self) -> dict[str, list[str]]:
        cut = None if self.shown.is_placeholder else self.shown.asked
        are_tests = bool(self.members.yes_or_no_cut)
        return {m: self.members.of_model(m).checks(cut, are_tests=are_tests) for m in self.models}

    @cached_property
    def checks(self) -> dict[str, list[str]]:
        alarms = {model: one.changes.alarms for model, one in self.by_segment.items()}
        return {model: own + alarms.get(model, []) for model, own in self._own_checks.items()}

    @property
    def other_checks(self) -> list[str]:
        """For the formats in which the changes over time have a place of their own."""
        return [
            *self.led(self._own_checks if self.is_over_time else self.checks),
            *self.volume_notes,
        ]

    @cached_property
    def checks_of_cut(self) -> list[str]:
        """Those of `other_checks` that hold at the report's cut alone."""
        whole, cut, endings = self.members.whole, self.shown.asked, [*self.volume_notes]
        for key in () if cut.each else whole.evaluations:
            endings += checks_of_cut(whole.ranking(key), self.members.cut_for(key, cut))
        for one in self.by_segment.values():
            endings += one.changes.raised.get("a low approval ratio", [])
        return [check for check in self.other_checks if check.endswith(tuple(endings))]

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        are_tests = bool(self.members.yes_or_no_cut)  # whose 0 and 1 nobody reads as probabilities
        return {model: [] if are_tests else self.members.notes(model) for model in self.models}

    @cached_property
    def volume_notes(self) -> list[str]:
        """Ties, or drift since the cut was chosen, can keep one model far from another's volume."""
        rule = self.shown.rule or self.shown.asked
        if rule.aim.name != "share" or rule.threshold is not None:
            return []
        shares = [one.value("share") for one in self.models.values()]
        if not min(shares) < 0.9 * max(shares):
            return []
        shown = joined([text.percent(share, 1) for share in shares])
        return [
            f"The models flag different shares at this cut ({shown}), so their rates there are not "
            "like for like. A swap set compares two at the same volume."
        ]

    def led(self, by_model: dict[str, list[str]]) -> list[str]:
        """Sentences in one list, each led by its model's name if there are several."""
        lead = len(self.models) > 1
        return [f"{model}: " * lead + one for model, some in by_model.items() for one in some]
