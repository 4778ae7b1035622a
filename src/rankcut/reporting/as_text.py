"""The findings as text for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from rankcut.api.drifting import ColumnDrift
from rankcut.api.members import YES_OR_NO_METRICS
from rankcut.findings.classes import ClassFindings
from rankcut.findings.findings import Findings
from rankcut.findings.gate import Outcome
from rankcut.findings.parts import Comparison, MemberFindings
from rankcut.metrics.registry import METRICS
from rankcut.reporting import tables
from rankcut.reporting.segment_text import backtest_sections, drift_section, segment_sections
from rankcut.reporting.terminal import listed, paragraphs, section, shown
from rankcut.support import text
from rankcut.support.display import aligned
from rankcut.support.results import Estimate
from rankcut.words.sentences import why_undefined
from rankcut.words.verdicts import joined

_MOST_OUTCOMES = 6
_MOST_CLASSES = 15
# The lead must fit one screen, so past these the rest follow the tables.
_MOST_MODELS = 4
_MOST_CHECKS = 5


def as_text(findings: Findings, outcomes: list[Outcome], *, bold: bool) -> str:
    """The verdict, the cut and the checks, and then the tables."""
    checks = [f"- {one}" for one in _checks(findings)]
    first, later = checks[:_MOST_CHECKS], checks[_MOST_CHECKS:]
    more = [f"- And {len(later):,} more, at the end."] * bool(later)
    sections = [
        *_verdict(findings),
        *([] if findings.shown.is_placeholder else [_cut(findings)]),
        ("Checks", paragraphs([*first, *more] or ["Nothing to raise."])),
        *_requirements(outcomes),
        *_tables(findings),
        *[("More checks", paragraphs(later))] * bool(later),
    ]
    sample = paragraphs([findings.members.whole.description])
    return "\n\n".join([sample, *(section(*one, bold=bold) for one in sections)])


def drift_as_text(drift: ColumnDrift, outcomes: list[Outcome], *, bold: bool) -> str:
    sections = [drift_section(drift, drift.sentences), *_requirements(outcomes)]
    return "\n\n".join(
        [paragraphs([f"{drift.description}."]), *(section(*one, bold=bold) for one in sections)]
    )


def classes_as_text(findings: ClassFindings, outcomes: list[Outcome], *, bold: bool) -> str:
    every = tables.classes(findings)
    rows, header = every.rows, [column.name for column in every.columns]
    more = [f"The JSON and the report (-o) list all {len(rows):,}."] * (len(rows) > _MOST_CLASSES)
    sections = [
        ("Checks", paragraphs([f"- {one}" for one in findings.checks] or ["Nothing to raise."])),
        *_requirements(outcomes),
        listed(tables.class_averages(findings)),
        (every.caption, aligned([header, *rows[:_MOST_CLASSES]]), *more),
    ]
    lead = paragraphs([f"{findings.members.description}.", *findings.sentences])
    return "\n\n".join([lead, *(section(*one, bold=bold) for one in sections)])


def _requirements(outcomes: list[Outcome]) -> list[tuple[str, ...]]:
    """A requirement on many segments lists only its failures."""
    said: list[str] = []
    for written, group in groupby(outcomes, lambda one: one.requirement):
        own = list(group)
        told = own if len(own) <= _MOST_OUTCOMES else [one for one in own if not one]
        said += map(str, told)
        if n_met := len(own) - len(told):
            said.append(f"Met: {written} in {'the other' if told else 'all'} {n_met:,}.")
    return [("Requirements", paragraphs(said))] * bool(said)


def _verdict(findings: Findings) -> Iterator[tuple[str, ...]]:
    if findings.is_over_time:
        yield "What changed", paragraphs(findings.segment_sentences)
    is_compared = findings.between_models and not findings.between_models.refusal
    rankings = findings.ranking_lines[:_MOST_MODELS] * (not is_compared)
    said = [*rankings, *findings.model_verdicts, *findings.segment_verdict]
    yield (
        "Verdict" + " on all periods together" * _is_pooled(findings),
        paragraphs([*said, *findings.slice_sentences]),
    )


def _is_pooled(findings: Findings) -> bool:
    return findings.is_over_time and findings.headline is findings.models


def _tables(findings: Findings) -> Iterator[tuple[str, ...]]:
    """Each heading, with the blocks under it."""
    if findings.is_over_time:
        yield from segment_sections(findings)
    undefined = why_undefined(
        one for model in findings.headline.values() for one in model.metrics.values()
    )
    are_tests = findings.members.yes_or_no_cut
    level = text.level(findings.options.confidence_level)
    yield (
        f"Summary{' of all periods together' * _is_pooled(findings)}, with {level} intervals",
        aligned(
            _side_by_side(
                {
                    name: one.estimates(YES_OR_NO_METRICS) if are_tests else one.metrics
                    for name, one in findings.headline.items()
                }
            )
        ),
        paragraphs([*findings.led(findings.notes), *undefined * (not are_tests)]),
    )
    if findings.between_models and not findings.between_models.refusal:
        yield "Comparison", _comparison(findings, findings.between_models)
    if not findings.shown.is_placeholder:
        yield _at_the_cut(findings)
    for name, one in {} if are_tests else findings.headline.items():
        if one.has_rows and one.evaluation.n_rows and "band" in one.gains:
            yield listed(tables.strategy(one, f" of {name}"))
        elif one.has_rows and one.evaluation.n_rows:
            yield (
                f"Gains of {name}" + ", in weighted counts" * findings.is_weighted,
                aligned(_gains(one)),
            )
    if findings.has_segments and not findings.is_over_time:
        yield from segment_sections(findings)
    yield from map(listed, tables.slices(findings))
    yield from backtest_sections(findings)


def _checks(findings: Findings) -> list[str]:
    kinds = [
        k
        for one in findings.by_segment.values()
        if findings.is_over_time
        for k in one.changes.raised
    ]
    if findings.column_drift and findings.column_drift.alarms:
        kinds.append(f"{'drift' if findings.is_over_time else 'differences'} in the columns")
    where = "above" if findings.is_over_time else "below"
    raised = [f"Raised {where}: {joined([*dict.fromkeys(kinds)])}." for _ in kinds[:1]]
    return raised + findings.other_checks


def _side_by_side(
    by_model: Mapping[str, Mapping[str, Estimate]], *, is_weighted: bool = False
) -> list[Sequence[str]]:
    names = dict.fromkeys(name for estimates in by_model.values() for name in estimates)
    rows = [
        [tables.label(name, is_weighted), *(shown(name, some) for some in by_model.values())]
        for name in names
    ]
    return [["", *by_model], *rows]


def _comparison(findings: Findings, comparison: Comparison) -> str:
    are_tests = findings.members.yes_or_no_cut
    differences = comparison.differences(YES_OR_NO_METRICS if are_tests else None)
    rows = [
        [
            f"{METRICS[name].label}, {one.first} minus {one.second}",
            shown(name, {name: one.estimate}),
            text.p_value(one.p_adjusted),
        ]
        for name, contrasts in differences.items()
        for one in contrasts
    ]
    many = len(rows) > len(differences)
    return aligned([["", "difference", "Holm-adjusted" if many else ""], *rows])


def _cut(findings: Findings) -> tuple[str, ...]:
    cut = findings.shown
    models = {name: model for name, model in findings.models.items() if model.has_rows}
    said = findings.led({name: [one.sentence] for name, one in models.items()})
    if said[_MOST_MODELS:]:
        said[_MOST_MODELS:] = ["The others are in the table at the cut."]
    origin = [cut.origin] * bool(cut.origin)
    if models and cut.asked.threshold is None and not cut.stand_in:
        origin = ["The data chose this cut, so these figures are in-sample."]
    if findings.sample["left_out"]["unlabelled"] and not cut.has_unlabelled:
        origin.append("Every figure here, the share flagged too, is of the labelled rows alone.")
    return (
        f"Cut{findings.pooled_clause}: {cut.describe()}"
        + ", as no cut was given" * (not cut.is_given),
        paragraphs([*said, *findings.payoff_notes, *origin]),
    )


def _at_the_cut(findings: Findings) -> tuple[str, ...]:
    models = findings.models
    checked = {n: [str(m.validation)] for n, m in models.items() if m.has_rows and m.validation}
    table = _side_by_side(
        {name: one.counts | one.rates for name, one in models.items()},
        is_weighted=findings.is_weighted,
    )
    if all(one.has_point for one in models.values()):
        table.insert(1, ["Threshold", *(one.threshold_text for one in models.values())])
    return f"At the cut{findings.pooled_clause}", aligned(table), paragraphs(findings.led(checked))


def _gains(model: MemberFindings) -> list[Sequence[str]]:
    def percent(share: float) -> str:
        return text.percent(share, 1)

    ranking = model.evaluation._ranking
    positives, negatives = ranking.scale.names
    table: list[Sequence[str]] = [
        [
            "Top",
            f"{ranking.scale.noun}s",
            "rows",
            positives,
            "rate",
            "gain",
            negatives,
            "lift",
            "KS",
        ]
    ]
    for values in zip(*model.gains.values(), strict=True):
        row = dict(zip(model.gains, values, strict=True))
        lift = Estimate(row["lift"], row["lift_low"], row["lift_high"])
        table.append(
            [
                tables.top_share(row["share"]),
                " to ".join(
                    ranking.threshold_text(np.asarray(row[end]).item())
                    for end in ("min_score", "max_score")
                ),
                *(text.count(row[name]) for name in ("rows", "positives")),
                *(percent(row[name]) for name in ("rate", "gain", "negative_share")),
                lift.describe(lambda value: text.number(value, 2)),
                text.number(row["ks"]),
            ]
        )
    return table
