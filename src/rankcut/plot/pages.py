"""Figures of several charts: the dashboard and the one-page sheet."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from matplotlib.figure import Figure

from rankcut import text
from rankcut.collection import Collection
from rankcut.collection.grid import Grid
from rankcut.inference.options import IntervalOptions, Seed
from rankcut.metrics.cut import Cut
from rankcut.metrics.registry import METRICS
from rankcut.plot import captions, layout, lettering, style
from rankcut.plot.cells import confusion, ranked
from rankcut.plot.curves import ks, precision_recall, roc
from rankcut.plot.decisions import calibration, net_benefit, profit
from rankcut.plot.figures import detached_figure, drop_style, pyplot_figure
from rankcut.plot.forest import segments
from rankcut.plot.gains import gain, lift
from rankcut.plot.saving import rendered
from rankcut.plot.scores import CLASS_NAMES, class_names, distributions, thresholds
from rankcut.plot.series import (
    MOST_SERIES,
    At,
    Result,
    as_grid,
    cut_or_default,
    point_of,
    series_of,
)

_MARGIN = 24
_WIDTH = 380
_NewFigure: TypeAlias = Callable[[tuple[float, float]], Figure]


class _Line(NamedTuple):
    words: str
    size: float = 11.5
    colour: str = style.INK


def _page(
    new_figure: _NewFigure,
    lines: list[_Line],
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


def _cut_lines(grid: Grid, at: At) -> tuple[Cut, list[_Line]]:
    cut, origin = cut_or_default(grid, at)
    series = series_of(grid)[0]
    points = [[point_of(grid, member, cut) for member in one.members] for one in series]
    lines = [
        _Line(f"{_lead(one.name, len(series) > 1)}{found[0].sentence}.", 12.5)
        for one, found in zip(series, points, strict=True)
        if not one.is_folds
    ]
    if grid.relation == "disjoint":
        origin += " Segments share the threshold."
    return cut, lines + [_Line(origin.strip(), 10, style.MUTED)] * bool(origin)


def dashboard(result: Result, *, at: At = None, labels: Sequence[str] = CLASS_NAMES) -> Figure:
    """The confusion matrix, the distributions and the ROC curve in a row, at one cut.

    Parameters
    ----------
    result : Evaluation or Collection
    at : Cut or float, optional
        By default, the KS point.
    labels : pair of str, default ("Positives", "Negatives")

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> [ax.get_title()[:9] for ax in rk.plot.dashboard(ev, at=0.3).axes]
    ['Confusion', 'Scores in', 'ROC curve']
    """
    grid, names = as_grid(result), class_names(labels)
    cut, lines = _cut_lines(grid, at)
    charts: list[Callable[..., Any]] = [
        partial(confusion, result, at=cut, labels=names),
        partial(distributions, result, at=cut, labels=names),
        partial(roc, result, at=cut),
    ]
    return _page(pyplot_figure, lines, charts, 3, min(len(grid.cells), 6))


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
    at : Cut or float, optional
        By default, the KS point.
    title : str, optional
    confidence_level, n_resamples, rng
        As for `Evaluation.interval`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> len(rk.plot.sheet(ev, rk.Cut(top=0.1)).axes)
    11
    """
    options = IntervalOptions(confidence_level, None, n_resamples, rng)
    return _sheet(pyplot_figure, result, at, title, options)


def sheet_bytes(
    result: Result,
    suffix: str,
    at: At = None,
    *,
    title: str | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Seed = 0,
) -> bytes:
    """The `sheet` as a ``.png``, ``.svg`` or ``.pdf`` file, without pyplot and on any thread."""
    options = IntervalOptions(confidence_level, None, n_resamples, rng)
    figure = _sheet(detached_figure, result, at, title, options)
    drop_style(figure)
    return rendered(figure, suffix)


def _sheet(
    new_figure: _NewFigure, result: Result, at: At, title: str | None, options: IntervalOptions
) -> Figure:
    grid = as_grid(result)
    whole = Grid.paired(grid.overall) if grid.relation == "disjoint" else grid
    shown = Collection(whole)
    cut, cut_lines = _cut_lines(whole, at)
    remarks = [*captions.notes_of(grid), *Collection(grid).checks(at=cut)]
    lines = [
        _Line(text.printable(title or captions.DEFAULT_TITLE), 19),
        *_headline(grid, options),
        *cut_lines,
        *(_Line(text.printable(remark), 10, style.MUTED) for remark in remarks),
    ]
    sure: dict[str, Any] = {"confidence_level": options.confidence_level, "rng": options.rng}
    rankings = [one.ranking for one in whole.cells.values()]
    charts: list[Callable[..., Any]] = [
        *(partial(draw, shown, at=cut) for draw in (confusion, distributions)),
        *(partial(draw, shown, at=cut, **sure) for draw in (roc, precision_recall, ks, gain, lift)),
        partial(ranked, shown, max_squares=400),
    ]
    if any(ranking.is_probability for ranking in rankings):
        charts += [partial(draw, shown, **sure) for draw in (calibration, net_benefit)]
    if rankings[0].has_payoff:
        charts.append(partial(profit, shown, at=cut, **sure))
    if len(grid.cells) > 1:
        charts.append(partial(segments, result, n_resamples=options.n_resamples, **sure))
    if len(charts) < 12:
        charts.insert(8, partial(thresholds, shown, at=cut, **sure))
    return _page(
        new_figure,
        lines,
        charts,
        3 if len(charts) == 9 else 4,
        max(len(whole.models), min(len(whole.cells), 4)),
    )


def _headline(grid: Grid, options: IntervalOptions) -> list[_Line]:
    level = text.level(options.confidence_level)
    lines = [
        _Line(f"{captions.sample_text(grid)} Brackets hold {level} intervals.", 10, style.MUTED)
    ]
    for model in grid.models[:MOST_SERIES]:
        found = captions.model_estimates(grid, model, captions.RANK_METRICS, options)
        figures = ",  ".join(f"{METRICS[name].label} {one}" for name, one in found.items())
        reasons = "; ".join(dict.fromkeys(one.reason for one in found.values() if one.reason))
        lead = _lead(model, len(grid.models) > 1)
        lines.append(_Line(f"{lead}{figures}{f' ({reasons})' * bool(reasons)}.", 12.5))
    if len(grid.models) > 1 or grid.compares_segments:
        lines.append(_Line(text.printable(captions.verdict_text(grid, options)), 12.5))
    return lines
