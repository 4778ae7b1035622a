"""Figures of several charts: the dashboard and the one-page sheet."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from rankcut.api.class_members import USUAL_METRICS, ClassMembers
from rankcut.api.members import YES_OR_NO_METRICS, Members
from rankcut.findings.classes import ClassFindings
from rankcut.findings.cuts import ShownCut, shown_cut
from rankcut.findings.findings import Findings, seeded
from rankcut.inputs.meaning import class_names
from rankcut.metrics.cut import as_cut
from rankcut.metrics.registry import HEADLINE_METRICS, METRICS
from rankcut.plot import layout, lettering, style
from rankcut.plot.backtests import backtest
from rankcut.plot.curves import ks, precision_recall, roc
from rankcut.plot.decisions import calibration, net_benefit, profit
from rankcut.plot.figures import detached_figure, drop_style, pyplot_figure
from rankcut.plot.forest import segments
from rankcut.plot.gains import gain, lift
from rankcut.plot.matrix import confusion
from rankcut.plot.saving import rendered
from rankcut.plot.scores import distributions, thresholds
from rankcut.plot.series import (
    MOST_SERIES,
    At,
    Result,
    members_in,
    points_of,
    series_of,
)
from rankcut.plot.squares import ranked
from rankcut.plot.trends import trend
from rankcut.plot.weak_slices import slices
from rankcut.support import text
from rankcut.support.results import Seed

_MARGIN = 24
_WIDTH = 380
_MOST_DRIFTS = 6
_PICTURE = (420, 320)
type _NewFigure = Callable[[tuple[float, float]], Figure]


class _Sentence(NamedTuple):
    words: str
    size: float = 11.5
    colour: str = style.INK


def _page(
    new_figure: _NewFigure,
    lines: list[_Sentence],
    charts: list[Callable[..., Any]],
    columns: int,
    series: int,
) -> Figure:
    """Lines of text, then rows of charts that are taller the more series they hold."""
    height = 320 + 20 * (min(series, MOST_SERIES) - 1)
    width, rows = columns * _WIDTH + 12, math.ceil(len(charts) / columns)
    broken = [
        line._replace(words=words)
        for line in lines
        for words in lettering.wrapped(line.words, width - 2 * _MARGIN, line.size)
    ]
    top = 16 + sum(1.65 * line.size for line in broken) + rows * height + 14
    figure = new_figure((width, top))
    y = top - 16.0
    for line in broken:
        look: style.Look = {"size": line.size, "color": line.colour, "va": "top"}
        lettering.as_plain(figure.text(_MARGIN / width, y / top, line.words, **look))
        y -= 1.65 * line.size
    for index, draw in enumerate(charts):
        row, column = divmod(index, columns)
        bottom = (rows - 1 - row) * height + 6
        draw(ax=layout.add_chart(figure, 6 + column * _WIDTH, bottom, _WIDTH, height))
    return figure


def _lead(name: str, is_needed: bool) -> str:
    return f"{lettering.shortened(name, 200, 11.5)}: " * is_needed


def _cut_lines(members: Members, shown: ShownCut) -> list[_Sentence]:
    series = series_of(members)[0]
    is_stand_in = shown.stand_in and not members.parts
    points = points_of(members, series, shown.cut if is_stand_in else shown.asked)
    lines = [
        _Sentence(
            _lead(one.name, len(series) > 1)
            + shown.sentence(one.key.model, points[one.members[0]]),
            12.5,
        )
        for one in series
        if not one.is_folds
    ]
    if is_stand_in:
        lead = _Sentence(
            f"{shown.origin} {shown.stand_in}, which the charts of all the rows mark:",
            10,
            style.MUTED,
        )
        return [lead, *(line._replace(size=10, colour=style.MUTED) for line in lines)]
    is_shared = members.whole is not members and not shown.each
    origin = shown.origin + " Segments share the threshold." * is_shared
    return lines + [_Sentence(origin.strip(), 10, style.MUTED)] * bool(origin)


def dashboard(result: Result, *, at: At = None, labels: Sequence[str] | None = None) -> Figure:
    """The confusion matrix, the distributions and the ROC curve in a row, at one cut.

    Parameters
    ----------
    result : Evaluation or Collection
        What to draw.
    at : Cut or float, optional
        By default, the KS point.
    labels : pair of str, optional
        What to call the classes, the positive one first.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> figure = rk.plot.dashboard(ev, at=0.5)
    """
    members, names = members_in(result), None if labels is None else class_names(labels, "labels")
    shown = shown_cut(members, at)
    cut, lines = shown.asked, _cut_lines(members, shown)
    charts: list[Callable[..., Any]] = [
        partial(confusion, result, at=cut, labels=names),
        partial(distributions, result, at=cut, labels=names),
        partial(roc, result, at=cut),
    ]
    return _page(pyplot_figure, lines, charts, 3, min(len(members.evaluations), 6))


def sheet(
    result: Result,
    at: At = None,
    *,
    title: str | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Seed = 0,
) -> Figure:
    """One page with the headline figures and every chart that applies.

    Segments get a forest plot, and the other charts show all their rows together.

    Parameters
    ----------
    result : Evaluation or Collection
        What to draw.
    at : Cut or float, optional
        By default, the KS point.
    title : str, optional
        The heading of the page.
    confidence_level, n_resamples, rng
        As for `Evaluation.interval`.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> figure = rk.plot.sheet(ev, at=0.5, title="Loan defaults")
    """
    if isinstance(members := members_in(result), ClassMembers):
        options = seeded(confidence_level, n_resamples, rng)
        own = ClassFindings(members.remembering(), None if at is None else as_cut(at), options)
        said = [f"{members.description}.", *own.sentences, *own.checks]
        return _plain_sheet(pyplot_figure, title or "Each class", said, class_charts(own))
    findings = Findings(
        result,
        at=at,
        title=title or None,
        confidence_level=confidence_level,
        n_resamples=n_resamples,
        rng=rng,
    )
    return sheet_of(findings, pyplot_figure)


def sheet_bytes(findings: Findings, suffix: str) -> bytes:
    """The `sheet` as a ``.png``, ``.svg`` or ``.pdf`` file, without pyplot and on any thread."""
    figure = sheet_of(findings, detached_figure)
    drop_style(figure)
    return rendered(figure, suffix)


def charts_sheet(
    title: str, sentences: list[str], charts: Sequence[Callable[..., Any]], suffix: str
) -> bytes:
    """A sheet that is only some sentences above some charts."""
    figure = _plain_sheet(detached_figure, title, sentences, charts)
    drop_style(figure)
    return rendered(figure, suffix)


def _plain_sheet(
    new_figure: _NewFigure, title: str, sentences: list[str], charts: Sequence[Callable[..., Any]]
) -> Figure:
    lines = [
        _Sentence(text.printable(title), 19),
        *(_Sentence(text.printable(s)) for s in sentences),
    ]
    return _page(new_figure, lines, list(charts), min(len(charts), 2), 6)


def class_charts(findings: ClassFindings) -> list["partial[Any]"]:
    names = [*USUAL_METRICS, *["precision", "recall"] * (findings.cut is not None)]
    charts = [partial(segments, findings.measured, n, at=findings.asked[n].cut) for n in names]
    return [*charts, *(partial(one, findings.measured) for one in (roc, precision_recall))]


def trend_charts(findings: Findings) -> list["partial[Any]"]:
    """Those that a report by period leads with."""
    if not findings.is_over_time:
        return []
    shown, of_models = (
        findings.shown,
        partial(partial, trend, findings.measured, reference=findings.given_reference),
    )
    at_cut = ["recall", "precision", "share"] * shown.is_given
    if shown.each and not shown.each.reads_labels:  # the share flagged then says nothing
        at_cut = at_cut[:2]
    charts = [of_models("roc_auc"), *(of_models(name, at=shown.asked) for name in at_cut)]
    charts += [of_models("psi"), of_models("volume")]
    return charts + [partial(trend, findings.column_drift, "psi")] * bool(findings.column_drift)


def main_charts(findings: Findings) -> list["partial[Any]"]:
    """Those that a workbook holds."""
    cut = None if findings.shown.each else findings.shown.cut
    whole = findings.measured.narrowed(findings.members.whole)
    lead = whole if findings.headline is findings.models else findings.measured
    charts: list[partial[Any]] = [
        *trend_charts(findings),
        *(partial(one, lead, at=cut) for one in (roc, distributions, gain)),
    ]
    is_probability = any(one.evaluation._ranking.is_probability for one in findings.samples)
    if is_probability and not findings.members.yes_or_no_cut:
        charts.append(partial(calibration, lead))
    if len(findings.members.evaluations) > 1:
        charts.append(partial(segments, findings.measured))
    if findings.backtested:
        charts.append(partial(backtest, findings.backtested))
    return charts + [partial(slices, one) for one in findings.slices if one.slices]


def picture_of(draw: Callable[..., Any]) -> tuple[str, bytes]:
    """A chart's title and its PNG file."""
    figure = detached_figure(_PICTURE)
    ax = draw(ax=layout.add_chart(figure, 0, 0, *_PICTURE))
    drop_style(figure)
    return ax.get_title(), rendered(figure, ".png")


def sheet_of(findings: Findings, new_figure: _NewFigure) -> Figure:
    members, cut = findings.members, findings.shown.cut
    whole = findings.measured.narrowed(members.whole)
    remarks = [*findings.payoff_notes, *findings.led(findings.notes), *findings.other_checks]
    remarks += ["The cut and the curves are of all the rows."] * bool(findings.pooled_clause)
    lines = [
        _Sentence(text.printable(findings.title), 19),
        *_headline(findings),
        *(
            _Sentence(f"{_lead(name, len(findings.models) > 1)}{one.sentence}", 12.5)
            for name, one in list(findings.models.items())[:MOST_SERIES]
            if findings.shown.stand_in
        ),
        *_cut_lines(members.whole, findings.shown),
        *(_Sentence(text.printable(remark), 10, style.MUTED) for remark in remarks),
    ]
    rankings = [one.evaluation._ranking for one in findings.samples]
    at_cut = (confusion, distributions, roc, precision_recall, ks, gain, lift)
    charts: list[Callable[..., Any]] = [partial(draw, whole, at=cut) for draw in at_cut]
    charts.append(partial(ranked, whole, max_squares=400))
    if any(one.is_probability for one in rankings) and not members.yes_or_no_cut:
        charts += [partial(calibration, whole), partial(net_benefit, whole)]
    if rankings[0].has_payoff:
        charts.append(partial(profit, whole, at=cut))
    if len(members.evaluations) > 1 and not findings.is_over_time:
        charts.append(partial(segments, findings.measured))
    if len(charts) < 12:
        charts.insert(8, partial(thresholds, whole, at=cut))
    charts[:0] = trend_charts(findings)
    n_series = max(len(findings.models), min(len(rankings), 4))
    return _page(new_figure, lines, charts, 3 if len(charts) == 9 else 4, n_series)


def _headline(findings: Findings) -> list[_Sentence]:
    level = text.level(findings.options.confidence_level)
    sample = f"{findings.members.description}. Brackets hold {level} intervals."
    sentences = []
    for name, model in list(findings.headline.items())[:MOST_SERIES]:
        found = model.estimates(
            YES_OR_NO_METRICS if findings.members.yes_or_no_cut else HEADLINE_METRICS
        )
        figures = ",  ".join(
            f"{METRICS[name].label} {one.describe(METRICS[name].show)}"
            for name, one in found.items()
        )
        reasons = "; ".join(dict.fromkeys(one.reason for one in found.values() if one.reason))
        lead = _lead(name, len(findings.headline) > 1)
        sentences.append(f"{lead}{figures}{f' ({reasons})' * bool(reasons)}.")
    sentences += [*findings.model_verdicts, *findings.slice_sentences]
    if findings.is_over_time:
        sentences[:0] = findings.segment_sentences
    elif len(findings.members.parts) > 1 and findings.has_segments:
        own = next(iter(findings.by_segment.values()))
        sentences += [*own.verdicts * (len(findings.models) == 1), _drift(findings)]
    return [
        _Sentence(text.printable(sample), 10, style.MUTED),
        *(_Sentence(text.printable(one), 12.5) for one in sentences),
    ]


def _drift(findings: Findings) -> str:
    """The largest indexes, and the undefined ones before them."""
    members = findings.members
    drift = {key: one.estimate.value for key, one in findings.drift.items() if not one.is_reference}
    keys = sorted(drift, key=lambda key: -drift[key] if drift[key] >= 0 else -math.inf)
    whose = {model: f"for {model} " * (len(findings.models) > 1) for model in findings.models}
    shown = "; ".join(
        f"{text.index(drift[key])} {whose[key.model]}in {members.name_of(key.part)}"
        for key in keys[:_MOST_DRIFTS]
    )
    rest = f"; {len(keys) - _MOST_DRIFTS:,} more are no larger" * (len(keys) > _MOST_DRIFTS)
    verdicts = (one.changes.drift_verdict for one in findings.by_segment.values())
    verdict = " ".join(verdicts) if len(findings.models) == 1 else ""
    return f"PSI from {findings.reference_name}: {shown}{rest}. {verdict}".rstrip()
