"""The findings on one member, and on a comparison. Each figure is worked out when first read."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key
from rankcut.api.point import Point
from rankcut.api.segment_members import segments_in
from rankcut.errors import NotApplicableError, quietly
from rankcut.findings.cuts import ShownCut
from rankcut.findings.measured import Measured
from rankcut.inference.differences import holm
from rankcut.inference.information import too_little
from rankcut.inference.validation import Validation, validate
from rankcut.metrics.measure import Measure, measures
from rankcut.metrics.registry import BOTH, CELLS
from rankcut.support.results import Estimate, Table
from rankcut.tables.backtest import Backtest, hosmer_lemeshow
from rankcut.tables.contrasts import Contrast
from rankcut.tables.strategy import gains_or_strategy
from rankcut.words.sentences import in_point_sentence, point_sentence
from rankcut.words.verdicts import backtest_text


@dataclass(frozen=True, eq=False)
class MemberFindings:
    """A model as a whole, or in one segment or fold. The means over folds have no evaluation."""

    _measured: Measured
    key: Key
    _shown: ShownCut
    _bins: int | None
    _edges: Any
    metric_names: list[str]
    rate_names: list[str]

    @property
    def name(self) -> str:
        """Of the part, or else of the model."""
        return (
            self.key.model
            if self.key.part is None
            else self._measured.members.name_of(self.key.part)
        )

    @property
    def has_rows(self) -> bool:
        return self.key.part is not None or not self._measured.members.are_repeats

    @property
    def evaluation(self) -> Evaluation:
        return self._measured.members.evaluation(self.key)

    def estimates(self, names: Iterable[str]) -> dict[str, Estimate]:
        """At the report's cut, for those that need one."""
        return self._measured.estimates(self.key, measures(names, self._shown.asked))

    def value(self, name: str) -> float:
        """For a table that has no room for the interval."""
        return self._measured.members.value(self.key, measures(name, self._shown.asked)[name]).value

    @property
    def metrics(self) -> dict[str, Estimate]:
        return self.estimates(self.metric_names)

    @property
    def rates(self) -> dict[str, Estimate]:
        return {} if self._shown.is_placeholder else self.estimates(self.rate_names)

    @property
    def counts(self) -> dict[str, Estimate]:
        """The confusion matrix, with no intervals."""
        if self.has_point:
            return {cell: Estimate(getattr(self.point, cell)) for cell in CELLS}
        kind = float if self._shown.each is None or self.evaluation._ranking.is_weighted else round
        return {cell: Estimate(kind(self.value(cell))) for cell in CELLS if self.has_rows}

    @property
    def has_point(self) -> bool:
        """Whether one threshold gives its figures."""
        if self._shown.each is None:
            return self.has_rows
        return self.key.part is not None and not math.isnan(self.value("share"))

    @property
    def grid_error(self) -> float:
        """The most that grouping the scores can have moved its AUC or KS."""
        return max(self.evaluation.error_bounds.get(name, 0.0) for name in ("roc_auc", "ks"))

    @property
    def labelled(self) -> float:
        return segments_in(self._measured.members, "This").labelled(self.key.part)

    @cached_property
    def point(self) -> Point:
        return self.evaluation.at(self._measured.members.cut_for(self.key, self._shown.asked))

    @property
    def threshold_text(self) -> str:
        return self._shown.written(self.key.model, self.point)

    @property
    def sentence(self) -> str:
        """What the cut does."""
        if self.has_point and not self._shown.has_unlabelled:
            return self._shown.sentence(self.key.model, self.point)
        ranking = self.evaluation._ranking
        rule = ranking.scale.rule(self.threshold_text) if self.has_point else self._shown.describe()
        figures = {n: self.value(n) for n in in_point_sentence(ranking, self._shown.asked)}
        return f"{point_sentence(rule, figures, ranking.scale.names[0])}."

    @cached_property
    def validation(self) -> Validation | None:
        """The default cut is only a place to look from, so it is not worth validating."""
        ranking = self.evaluation._ranking
        if (
            self._shown.is_given
            and self.has_point
            and self.point.is_chosen
            and not too_little(ranking, BOTH)
        ):
            return validate(ranking, self.point.cut, self._measured.options)
        return None

    @cached_property
    def gains(self) -> Table:
        bins = self._bins if self._edges is None else None
        with quietly():
            return gains_or_strategy(
                self.evaluation._ranking, bins, self._edges, self._measured.options
            )


@dataclass(frozen=True, eq=False)
class Comparison:
    """Between the models, or between one model's segments."""

    _measured: Measured
    _asked: dict[str, Measure]
    _reference: Any = None
    _made: dict[str, list[Contrast]] = field(default_factory=dict)

    def contrasts(self, name: str) -> list[Contrast]:
        if name not in self._made:
            members, options = self._measured.members, self._measured.options
            self._made[name] = members.contrasts(self._asked[name], options, self._reference)
        return self._made[name]

    @cached_property
    def refusal(self) -> str | None:
        """Why there can be no differences, as when only counts per score were read."""
        try:
            self.contrasts(next(iter(self._asked)))
        except NotApplicableError as error:
            return str(error)
        return None

    def differences(self, names: Iterable[str] | None = None) -> dict[str, list[Contrast]]:
        return {} if self.refusal else {name: self.contrasts(name) for name in names or self._asked}

    @cached_property
    def verdict(self) -> str:
        members = self._measured.members
        return self.refusal or members.usual_verdict(lambda one: self.contrasts(one.metric.called))


@dataclass(frozen=True, eq=False)
class BacktestFindings:
    """One model's predictions against what happened, by segment."""

    _measured: Measured
    model: str

    @cached_property
    def by_name(self) -> dict[str, Backtest]:
        name_of, found = self._measured.members.name_of, self._measured.backtests
        return {name_of(key.part): one for key, one in found.items() if key.model == self.model}

    @property
    def is_weighted(self) -> bool:
        return self._measured.members.ranking(Key(self.model)).is_weighted

    @cached_property
    def overall(self) -> tuple[Estimate, int]:
        return hosmer_lemeshow(self.by_name.values())

    @property
    def verdict(self) -> str:
        adjusted = holm([one.p_jeffreys for one in self.by_name.values()])
        risk = 1 - self._measured.options.confidence_level
        too_low = [name for name, p in zip(self.by_name, adjusted, strict=True) if p < risk]
        return backtest_text(
            *self.overall, too_low, self._measured.members.by_clause.removeprefix("by ")
        )
