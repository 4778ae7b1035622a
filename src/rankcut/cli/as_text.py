"""The findings as text for a terminal."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

import click

from rankcut import text
from rankcut.analysis.wording import threshold_text, why_undefined
from rankcut.cli.findings import Comparison, Findings, Model
from rankcut.cli.gate import Outcome
from rankcut.display import aligned
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.results import Estimate

_WIDTH = 100


def section(heading: str, *blocks: str) -> str:
    return "\n".join([click.style(text.printable(heading), bold=True), *filter(None, blocks)])


def _paragraphs(sentences: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(wrapper.fill(text.printable(one)) for one in dict.fromkeys(sentences))


def as_text(findings: Findings, outcomes: list[Outcome]) -> str:
    return "\n\n".join(_sections(findings, outcomes))


def _sections(findings: Findings, outcomes: list[Outcome]) -> Iterator[str]:
    models = findings.models
    lead = {name: f"{name}: " if len(models) > 1 else "" for name in models}
    notes = [lead[n] + note for n, model in models.items() for note in model.evaluation.notes]
    yield _paragraphs([findings.sample.description])
    yield section(
        f"Summary, with {text.level(findings.options.confidence_level)} intervals",
        aligned(_side_by_side({name: model.metrics for name, model in models.items()})),
        _paragraphs(
            [*notes, *why_undefined(e for m in models.values() for e in m.metrics.values())]
        ),
    )
    if findings.between_models:
        yield section("Comparison", _comparison(findings.between_models))
    if findings.cut:
        yield _cut(findings, lead)
    for name, model in models.items():
        yield section(f"Gains of {name}", aligned(_gains(model)))
    for name, model in models.items():
        if model.segments:
            yield section(
                f"Segments of {name}{findings.grid.by_clause}", _segments(model, findings)
            )
    checks = [f"- {lead[name]}{check}" for name, model in models.items() for check in model.checks]
    yield section("Checks", _paragraphs(checks or ["Nothing to raise."]))
    if outcomes:
        yield section("Requirements", _paragraphs(outcome.sentence for outcome in outcomes))


def _shown(name: str, estimates: Mapping[str, Estimate]) -> str:
    return estimates[name].describe(METRICS[name].show) if name in estimates else "-"


def _side_by_side(by_model: Mapping[str, Mapping[str, Estimate]]) -> list[Sequence[str]]:
    names = dict.fromkeys(name for estimates in by_model.values() for name in estimates)
    rows = [[METRICS[n].label, *(_shown(n, some) for some in by_model.values())] for n in names]
    return [["", *by_model], *rows]


def _comparison(comparison: Comparison) -> str:
    rows = [
        [
            f"{METRICS[name].label}, {one.first} minus {one.second}",
            _shown(name, {name: one.estimate}),
            text.p_value(one.p_adjusted),
        ]
        for name, contrasts in comparison.differences.items()
        for one in contrasts
    ]
    many = len(rows) > len(comparison.differences)
    table = aligned([["", "difference", "Holm-adjusted" if many else ""], *rows]) if rows else ""
    return "\n".join(filter(None, [_paragraphs([comparison.verdict]), table]))


def _cut(findings: Findings, lead: Mapping[str, str]) -> str:
    assert findings.cut is not None
    models = findings.models
    counts = {
        name: {cell: Estimate(getattr(model.point, cell)) for cell in CELLS} | model.rates
        for name, model in models.items()
    }
    why = "" if findings.cut_was_given else ", as no cut was given"
    chosen = ["The data chose this cut, so these figures are in-sample."]
    checked = [f"{lead[name]}{m.validation}" for name, m in models.items() if m.validation]
    return section(
        f"Cut: {findings.cut.describe()}{why}",
        _paragraphs(f"{lead[name]}{m.point.sentence}." for name, m in models.items() if m.point),
        aligned(_side_by_side(counts)),
        _paragraphs(chosen + checked if findings.cut.threshold is None else []),
    )


def _gains(model: Model) -> list[Sequence[str]]:
    def percent(share: float) -> str:
        return text.percent(share, 1)

    ranking = model.evaluation.ranking
    table: list[Sequence[str]] = [
        ["Top", "scores", "rows", "positives", "rate", "gain", "negatives", "lift", "KS"]
    ]
    for values in zip(*model.gains.values(), strict=True):
        row = dict(zip(model.gains, values, strict=True))
        lift = Estimate(row["lift"], row["lift_low"], row["lift_high"])
        table.append(
            [
                f"{100 * row['share']:.4g}%",
                " to ".join(
                    threshold_text(ranking, row[end].item()) for end in ("min_score", "max_score")
                ),
                *(text.count(row[name]) for name in ("rows", "positives")),
                *(percent(row[name]) for name in ("rate", "gain", "negative_share")),
                lift.describe(lambda value: text.number(value, 2)),
                text.number(row["ks"]),
            ]
        )
    return table


def _segments(model: Model, findings: Findings) -> str:
    rates = list(model.segments[0].rates)
    name_of = findings.grid.name_of
    omitted = ["omitted"] * bool(model.evaluation.n_omitted)
    ranking = [["", "rows", *omitted, "positives", "ROC AUC", "Average precision", "KS", "PSI"]]
    at_cut = [["At the shared threshold", *(METRICS[name].label for name in rates)]]
    unlabelled = ", in every row that has one" * bool(omitted)
    notes = [
        f"PSI is the drift of the scores from those of {name_of(findings.reference)}{unlabelled}."
    ]
    for one in model.segments:
        own, called = one.evaluation, name_of(one.name)
        sizes = (f"{n:,}" for n in (own.n_rows, *[own.n_omitted] * len(omitted), own.n_positives))
        metrics = (_shown(name, one.metrics) for name in ("roc_auc", "average_precision", "ks"))
        psi = "undefined" if one.psi.reason else f"{one.psi.value:.3f}"
        ranking.append([called, *sizes, *metrics, psi])
        at_cut.append([called, *(_shown(name, one.rates) for name in rates)])
        if reason := one.metrics["roc_auc"].reason:
            what = "AUC" if math.isnan(one.metrics["roc_auc"].value) else "interval"
            notes.append(f"{called} has no {what}: {reason}.")
        if one.psi.reason:
            notes.append(f"{called} has no PSI: {one.psi.reason}.")
    if worst := max(max(s.evaluation.error_bounds.values(), default=0) for s in model.segments):
        notes.append(f"The score grid moves a segment's AUC or KS by at most {worst:.1e}.")
    if model.between_segments:
        notes.append(model.between_segments.verdict)
    return "\n".join([aligned(ranking), _paragraphs(notes), *([aligned(at_cut)] if rates else [])])
