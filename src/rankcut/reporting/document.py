"""What the formats without a moving cut hold: the answer, the tables and the method."""

from collections.abc import Iterator
from typing import NamedTuple

from rankcut import __version__
from rankcut.api.drifting import ColumnDrift
from rankcut.findings.classes import ClassFindings
from rankcut.findings.findings import Findings
from rankcut.findings.gate import Outcome
from rankcut.reporting import segment_tables, tables
from rankcut.reporting.listing import Listing
from rankcut.reporting.method import method_of, method_of_classes
from rankcut.support.results import Estimate
from rankcut.words.sentences import why_undefined


class Document(NamedTuple):
    """``statements`` are sentences under headings, the answer first."""

    title: str
    statements: dict[str, list[str]]
    listings: list[Listing]
    method: dict[str, str]


def document_of(findings: Findings, outcomes: list[Outcome]) -> Document:
    models = findings.models.values()
    found: list[dict[str, Estimate]] = [some for one in models for some in (one.metrics, one.rates)]
    statements = {
        "What changed": findings.segment_sentences if findings.is_over_time else [],
        "The answer": list(_answer(findings)),
        "Worth checking": findings.other_checks,
        "Requirements": [str(one) for one in outcomes],
        "Notes": [
            *findings.led(findings.notes),
            *why_undefined(e for some in found for e in some.values()),
        ],
    }
    return Document(
        findings.title,
        {heading: said for heading, said in statements.items() if said},
        list(_listings(findings)),
        method_of(findings, found),
    )


def drift_document(drift: ColumnDrift, outcomes: list[Outcome], title: str | None) -> Document:
    statements = {
        "The answer": [f"{drift.description}.", *drift.sentences],
        "Requirements": [str(one) for one in outcomes],
    }
    return Document(
        title or "How the columns have moved",
        {heading: said for heading, said in statements.items() if said},
        segment_tables.drift_listings(drift),
        {"Version": f"rankcut {__version__}"},
    )


def classes_document(
    findings: ClassFindings, outcomes: list[Outcome], title: str | None
) -> Document:
    statements = {
        "The answer": [f"{findings.members.description}.", *findings.sentences],
        "Worth checking": findings.checks,
        "Requirements": [str(one) for one in outcomes],
    }
    return Document(
        title or "How the classifier performs on each class",
        {heading: said for heading, said in statements.items() if said},
        [tables.class_averages(findings), tables.classes(findings)],
        method_of_classes(findings),
    )


def _answer(findings: Findings) -> Iterator[str]:
    yield f"{findings.members.description}."
    yield from findings.ranking_lines
    yield from findings.model_verdicts
    if not findings.is_over_time:
        yield from findings.segment_sentences
    yield from findings.slice_sentences
    yield from findings.backtest_sentences
    if not findings.shown.is_placeholder:
        cuts = {n: [one.sentence] for n, one in findings.models.items() if one.has_rows}
        yield from filter(None, [*findings.led(cuts), findings.shown.origin])
    yield from findings.payoff_notes


def _by_segment(findings: Findings) -> Iterator[Listing]:
    yield segment_tables.segments(findings)
    if findings.column_drift:
        yield from segment_tables.drift_listings(findings.column_drift, findings.is_weighted)


def _listings(findings: Findings) -> Iterator[Listing]:
    if findings.is_over_time:
        yield from _by_segment(findings)
    yield tables.metrics(findings)
    if not findings.shown.is_placeholder:
        yield tables.at_the_cut(findings)
    between = findings.between_models
    if between and not between.refusal:
        yield tables.differences(between, list(between.differences()), findings.pooled_clause)
    if findings.agreement:
        yield tables.agreement(findings.agreement, findings)
    elif findings.swaps:
        yield tables.swaps(findings.swaps, findings, findings.members.models[0])
    for name, member in findings.headline.items():
        if member.has_rows and not findings.members.yes_or_no_cut and member.evaluation.n_rows:
            yield tables.gains(member, f" of {name}" * (len(findings.headline) > 1))
    if findings.has_segments and not findings.is_over_time:
        yield from _by_segment(findings)
    yield from tables.slices(findings)
    yield from tables.backtests(findings)
    if findings.importances:
        yield tables.importance(findings.importances)
