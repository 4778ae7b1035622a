"""The cut that is shown: the one that was given, or else the default."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from rankcut.api.members import Key, Members
from rankcut.api.point import Point
from rankcut.api.segment_members import SegmentMembers, segments_in
from rankcut.errors import InputError, NotApplicableError, UnreachableError
from rankcut.inputs.meaning import for_each_model
from rankcut.metrics.cut import KS_POINT, At, Cut, as_cut
from rankcut.metrics.measure import measure
from rankcut.words.sentences import frozen_text


class ShownCut(NamedTuple):
    """``origin`` says how it was chosen. A placeholder only gives charts a place to mark.

    If ``each`` segment has a cut of its own, ``cut`` is one for all the rows that flags as many,
    for the charts of all the rows. A ``rule`` may have chosen ``cut`` in the segment ``chosen_on``.
    ``frozen`` has each model's fixed threshold, as it is written for all of that model's rows.
    """

    cut: Cut
    origin: str
    is_given: bool = False
    is_placeholder: bool = False
    each: Cut | None = None
    rule: Cut | None = None
    chosen_on: Hashable = None
    has_unlabelled: bool = False
    frozen: Mapping[str, str] | None = None

    @property
    def stand_in(self) -> str:
        """What the charts of all the rows show, if that is not quite what the cut does."""
        if self.each:
            return "For comparison, one threshold for all the rows"
        return "Among the labelled rows alone" * self.has_unlabelled

    @property
    def asked(self) -> Cut:
        """The cut that figures are given at."""
        return self.each or self.cut

    def describe(self) -> str:
        return (self.rule or self.asked).describe() + ", as chosen earlier" * (
            self.chosen_on is not None
        )

    def written(self, model: str, point: Point) -> str:
        return self.frozen[model] if self.frozen else point.threshold_text

    def sentence(self, model: str, point: Point) -> str:
        return f"{point.sentence.replace(point.threshold_text, self.written(model, point), 1)}."


def _chosen_earlier(members: Members, rule: Cut, name: Any) -> ShownCut:
    parts = segments_in(members, "choose_on")
    if rule.threshold is not None or rule.each:
        raise InputError(
            "choose_on (--choose-on in the command) picks one threshold in a segment, so it needs "
            "a rule such as top=0.05, without a threshold and without each."
        )
    part = parts.segmentation.find(name)
    called = parts.name_of(part)
    try:
        found = {m: parts.evaluation(Key(m, part)).at(rule).threshold for m in parts.models}
    except (NotApplicableError, UnreachableError) as error:
        raise type(error)(f"In {called}: {error}") from None
    origin = (
        f"This cut ({rule.describe()}) was chosen on {called}, and then frozen. Only the figures "
        "of those rows are flattered by the choice."
    )
    cut = Cut(found if parts.models[1:] else found[parts.models[0]])
    return ShownCut(cut, origin, is_given=True, rule=rule, chosen_on=part)


def _for_each(members: Members, cut: Cut) -> ShownCut:
    parts = segments_in(members, "each=True")
    for key, one in parts.evaluations.items():
        if one.n_rows:
            parts.cut_for(key, cut)  # so that one out of reach is refused here
    first = Key(parts.models[0])
    flagged = sum(parts.value(first, measure(cell, cut)).value for cell in ("tp", "fp"))
    share = min(flagged / float(parts.ranking(first).total), 1.0)
    origin = "Each segment has a threshold of its own"
    origin += ", which its labels chose, so the figures are in-sample." if cut.reads_labels else "."
    return ShownCut(Cut(top=share), origin, is_given=True, each=cut)


def shown_cut(members: Members, at: At | None, choose_on: Any = None) -> ShownCut:
    shown = _as_asked(members, at, choose_on)
    if isinstance(members, SegmentMembers) and members.has_unlabelled:
        shown = _of_every_row(members, shown)
    return (
        shown if shown.asked.threshold is None else shown._replace(frozen=_frozen(members, shown))
    )


def _frozen(members: Members, shown: ShownCut) -> dict[str, str]:
    """From a point, since on a grid that moves the threshold to where the counts are known."""
    found = {}
    for model in members.models:
        first = next(key for key in members.whole.evaluations if key.model == model)
        point = members.evaluation(first).at(members.cut_for(first, shown.cut))
        own = [members.ranking(key) for key in members.evaluations if key.model == model]
        found[model] = frozen_text(point.threshold, own)
    return found


def _of_every_row(members: Members, shown: ShownCut) -> ShownCut:
    rule = shown.asked
    if shown.is_given and rule.threshold is None and not (rule.reads_labels or rule.each):
        found = {model: members.cut_for(Key(model), rule).threshold for model in members.models}
        cut = Cut(found if members.models[1:] else found[members.models[0]])
        shown = ShownCut(cut, f"This cut ({rule.describe()}) is of every row.", True, rule=rule)
    counted = "The share flagged counts the unlabelled rows too, and the other figures do not."
    return shown._replace(origin=f"{shown.origin} {counted}".strip(), has_unlabelled=True)


def _as_asked(members: Members, at: At | None, choose_on: Any) -> ShownCut:
    cut = KS_POINT if at is None else as_cut(at)
    if isinstance(at, Point) and [at._ranking] == [
        *map(members.ranking, members.whole.evaluations)
    ]:
        cut = at.cut  # these are the rows that chose it
    if choose_on is not None:
        return _chosen_earlier(members, cut, choose_on)
    if cut.each:
        return _for_each(members, cut)
    if isinstance(cut.threshold, Mapping):
        for_each_model(cut.threshold, members.models, "The threshold", None)
    is_held_out = members.are_repeats and cut.reads_labels
    figures = (
        "Each fold's threshold comes from the other folds."
        if is_held_out
        else "Its figures are in-sample."
    )
    if at is not None:
        origin = f"The data chose this cut ({cut.describe()})"
        origin += f". {figures}" if is_held_out else ", so its figures are in-sample."
        return ShownCut(cut, origin if cut.threshold is None else "", is_given=True)
    if members.yes_or_no_cut:
        return ShownCut(members.yes_or_no_cut, "", is_given=True)
    return _by_default(members, figures)


def _by_default(members: Members, figures: str) -> ShownCut:
    cut = KS_POINT
    whole, why = members.whole, "with one class there is no KS point"
    rankings = [whole.ranking(key) for key in whole.evaluations]
    if all(len(part) for ranking in rankings for part in ranking.classes):
        why = "the folds leave no other rows to choose one on"
        with suppress(UnreachableError):
            for key in whole.evaluations:
                whole.cut_for(key, cut)
            where = "this is the KS point, where the classes are furthest apart"
            return ShownCut(cut, f"No cut was given, so {where}. {figures}")
    cut = (
        Cut(0.5)
        if all(
            one.is_probability and not (one.scale.is_logit or one.scale.is_lower)
            for one in rankings
        )
        else Cut(top=0.5)
    )
    instead = "the threshold is 0.5" if cut.threshold else "the top half is flagged"
    return ShownCut(cut, f"No cut was given, and {why}, so {instead}.", is_placeholder=True)
