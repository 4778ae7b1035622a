"""The findings by segment, as text for a terminal. Long lists of periods are shown in brief."""

import math
from collections.abc import Iterator, Sequence

from rankcut.api.drifting import ColumnDrift
from rankcut.findings.findings import Findings
from rankcut.findings.parts import MemberFindings
from rankcut.metrics.registry import HEADLINE_METRICS, METRICS
from rankcut.reporting import segment_tables, tables
from rankcut.reporting.listing import ListedColumn
from rankcut.reporting.terminal import listed, paragraphs, shown
from rankcut.support import text
from rankcut.support.display import aligned
from rankcut.support.progress import tracked
from rankcut.words.verdicts import joined

_MOST_LINES = 14
_FIRST_PERIODS = 2


def segment_sections(findings: Findings) -> Iterator[tuple[str, ...]]:
    drift = findings.column_drift
    for model in findings.models:
        yield f"Segments of {model} {findings.members.by_clause}", _segments(findings, model)
    if drift:
        yield drift_section(drift, [] if findings.is_over_time else drift.sentences)


def drift_section(drift: ColumnDrift, sentences: list[str]) -> tuple[str, ...]:
    return *listed(segment_tables.drift_by_column(drift)), paragraphs(sentences)


def backtest_sections(findings: Findings) -> Iterator[tuple[str, ...]]:
    for listing, said in zip(tables.backtests(findings), findings.backtest_sentences, strict=True):
        rows = listing.rows
        if findings.backtested is findings.measured:
            kept = _kept(findings)
            rows = _with_gaps([rows[at] for at in kept], kept)
        header = [column.name for column in listing.columns]
        yield listing.caption, aligned([header, *rows]), paragraphs([said])


def _kept(findings: Findings) -> list[int]:
    """The places of the segments to show: of many periods, the first few and the latest."""
    parts, segmentation = findings.members.parts, findings.segmentation
    periods = segmentation.periods
    room = max(_MOST_LINES // max(len(segmentation.series), 1), 2 * _FIRST_PERIODS)
    hidden = set(periods[_FIRST_PERIODS : _FIRST_PERIODS + 1 - room] if len(periods) > room else ())
    return [at for at, part in enumerate(parts) if segmentation.period_of(part) not in hidden]


def _with_gaps(rows: Sequence[Sequence[str]], places: list[int]) -> list[tuple[str, ...]]:
    found: list[tuple[str, ...]] = []
    for row, place, before in zip(rows, places, [-1, *places], strict=False):
        if skipped := place - before - 1:
            found.append((f"({skipped:,} more)", *[""] * (len(row) - 1)))
        found.append(tuple(row))
    return found


def _table(
    corner: str, found: list[MemberFindings], columns: list[ListedColumn], kept: list[int]
) -> str:
    rows = zip((one.name for one in found), *(column.shown() for column in columns), strict=True)
    return aligned([[corner, *(column.name for column in columns)], *_with_gaps(list(rows), kept)])


def _figures(found: list[MemberFindings], names: Sequence[str]) -> list[ListedColumn]:
    every = [one.estimates(names) for one in tracked(found, len(found), "Intervals")]
    return [ListedColumn(METRICS[n].label, [shown(n, some) for some in every]) for n in names]


def _small(name: str) -> str:
    return name[:1].lower() + name[1:]


def _segments(findings: Findings, model: str) -> str:
    every, kept = findings.segments(model), _kept(findings)
    found = [every[at] for at in kept]
    sizes = [
        one._replace(name=one.name if one.name.startswith(findings.names[0]) else _small(one.name))
        for one in segment_tables.sizes(findings, found)
    ]
    indexes = ListedColumn(
        "PSI", [findings.drift[one.key].estimate.value for one in found], text.index
    )
    figures = [*_figures(found, HEADLINE_METRICS), indexes]
    groups = [sizes, figures] if findings.is_weighted else [sizes + figures]  # for the width
    blocks = [_table("", found, columns, kept) for columns in groups]
    blocks.append(paragraphs(_notes(findings, model, found)))
    if not findings.shown.is_placeholder:
        corner = "At each one's own cut" if findings.shown.each else "At the shared threshold"
        rates = _figures(found, found[0].rate_names) + segment_tables.own_cuts(findings, found)
        blocks += [_table(corner, found, rates, kept), paragraphs(findings.by_segment[model].gaps)]
    return "\n".join(filter(None, blocks))


def _notes(findings: Findings, model: str, found: list[MemberFindings]) -> Iterator[str]:
    own, every = findings.by_segment[model], findings.segments(model)
    unlabelled = ", in every row that has one" * bool(findings.sample["omitted"])
    explained = f"PSI is how far the scores differ from those of {findings.reference_name}"
    verdict = "" if findings.is_over_time else own.changes.drift_verdict
    yield f"{explained}, over {findings.drift_bins}{unlabelled}. {verdict}".rstrip()
    lacks: dict[tuple[str, str | None], list[str]] = {}
    for one in found:
        auc, drift = one.estimates(["roc_auc"])["roc_auc"], findings.drift[one.key].estimate
        if auc.reason:
            lacks.setdefault(
                ("AUC" if math.isnan(auc.value) else "interval", auc.reason), []
            ).append(one.name)
        if math.isnan(drift.value):
            lacks.setdefault(("PSI", drift.reason), []).append(one.name)
    for (what, reason), names in lacks.items():
        yield f"{joined(names)} {'have' if names[1:] else 'has'} no {what}: {reason}."
    if worst := max(one.grid_error for one in every):
        yield f"The score grid moves a segment's AUC or KS by at most {worst:.1e}."
    if len(found) < len(every):
        yield f"The JSON and the report (-o) list all {len(every):,} segments."
    if len(findings.models) > 1:  # one model's is in the verdict at the top
        yield from own.verdicts[:1]
