"""Charts made of cells: the confusion matrix, and the individuals in rank order."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path

from rankcut import text
from rankcut.analysis.squares import squares_table
from rankcut.errors import InputError
from rankcut.evaluation import Evaluation
from rankcut.metrics.registry import METRICS
from rankcut.plot import layout, lettering, style
from rankcut.plot.background import suits_background
from rankcut.plot.chart import Chart
from rankcut.plot.heading import name_panel
from rankcut.plot.scores import CLASS_NAMES, MOST_PANELS, class_names
from rankcut.plot.series import At, Result, as_grid, cut_or_default, value_at
from rankcut.point import Point
from rankcut.results import Array

_CELLS = (("tp", "fn"), ("fp", "tn"))
_NUMBERED = 5
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def _named_members(chart: Chart) -> list[tuple[str, Evaluation]]:
    """A panel for each member, where other charts lay the folds over one another."""
    if chart.grid.relation != "folds":
        return [(one.name, one.members[0]) for one in chart.series]
    folds = chart.grid.parts[: MOST_PANELS // len(chart.series)]
    chart.notes.pop()
    if folds != chart.grid.parts:
        chart.notes.append(f"The first {len(folds)} of {len(chart.grid.parts)} folds.")
    lead = len(chart.series) > 1
    return [
        (f"{one.name}, " * lead + f"fold {fold}", one.members[index])
        for index, fold in enumerate(folds)
        for one in chart.series
    ]


def _bare_panels(ax: Axes, count: int, columns: int, least: float) -> list[Axes]:
    ax.set_axis_off()
    if count == 1:
        return [ax]
    panels = layout.split(ax, count, columns=columns, gap=(12, 4), least=least)
    for panel in panels:
        panel.set_axis_off()
    return panels


@suits_background
def confusion(
    result: Result, *, at: At = None, labels: Sequence[str] = CLASS_NAMES, ax: Axes | None = None
) -> Axes:
    """The four counts at a cut, each named and shaded by its share of the class.

    Parameters
    ----------
    at : Cut or float, optional
        By default, the KS point.
    result, labels, ax
        As for `distributions`.

    Examples
    --------
    >>> ax = rk.plot.confusion(rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]), at=0.4)
    >>> "True positives" in [label.get_text() for label in ax.texts]
    True
    """
    names = class_names(labels)
    chart = Chart(result, ax, cut_or_default(as_grid(result), at)[0], most=MOST_PANELS)
    points = [(name, p) for name, member in _named_members(chart) if (p := chart.point(member))]
    if len({point.threshold for _, point in points}) == 1:
        chart.notes.append(f"Flagged means score ≥ {points[0][1].threshold_text}.")
    if at is None and points[0][1].cut.maximize:
        chart.notes.append("The cut is the KS point.")
    if any(point.ranking.is_weighted for _, point in points):
        chart.notes.append("Counts are weighted.")
    layout.fill_margins(chart.ax)
    ax = chart.finish("Confusion matrix")
    panels = _bare_panels(ax, len(points), 1 if len(points) < 3 else 2, 110)
    for panel, (name, point) in zip(panels, points, strict=True):
        if len(points) > 1:
            name_panel(panel, name)
        _matrix(panel, point, names, has_margins=len(points) == 1)
    return ax


def _write(
    ax: Axes, x: float, y: float, words: str, size: float, *, is_bold: bool = False, **look: Any
) -> None:
    look = {"ha": "center", "va": "center", "color": style.INK} | look
    lettering.as_plain(ax.text(x, y, words, size=size, **look), is_bold=is_bold)


def _matrix(ax: Axes, point: Point, names: tuple[str, str], *, has_margins: bool) -> None:
    margin = 20 * has_margins
    across, up = ((side - margin) / 2 for side in layout.size_of(ax))
    ax.set_xlim(-margin / across, 2)
    ax.set_ylim(2 + margin / up, 0)
    counts = {cell: value_at(point, cell) for row in _CELLS for cell in row}
    widest = max(lettering.width(text.count(n), lettering.BOLD) for n in counts.values())
    big = min(20, 0.36 * up, 0.9 * across / widest)
    small = min(10.5, 0.3 * up, 0.92 * across / lettering.width("False negatives", 1))
    for row, (cells, colour) in enumerate(
        zip(_CELLS, (style.POSITIVE, style.NEGATIVE), strict=True)
    ):
        total = sum(counts[cell] for cell in cells)
        for column, cell in enumerate(cells):
            share = counts[cell] / total if total else 0
            look: style.Look = {
                "facecolor": to_rgba(colour, 0.06 + 0.5 * share),
                "edgecolor": style.PAPER,
            }
            ax.add_artist(Rectangle((column, row), 1, 1, linewidth=3 if margin else 1.5, **look))
            x, y, roomy = column + 0.5, row + 0.5, up > 60 and total
            lines = (-big, 0, big) if roomy else (-0.6 * big, 0.65 * small, 0)
            _write(ax, x, y + lines[0] / up, METRICS[cell].label, small)
            _write(ax, x, y + lines[1] / up, text.count(counts[cell]), big, is_bold=True)
            if roomy:
                _write(ax, x, y + lines[2] / up, f"{text.percent(share)} of the class", small - 1)
        if has_margins:
            side = ("positive", "negative")[row]
            name = f"Actually {side}" if names == CLASS_NAMES else names[row]
            size = min(style.LABEL_SIZE, small, 0.95 * up / lettering.width("Actually negative", 1))
            _write(
                ax, -10 / across, row + 0.5, lettering.shortened(name, up, size), size, rotation=90
            )
            size = min(size, 0.95 * across / lettering.width("Predicted negative", 1))
            _write(ax, row + 0.5, 2 + 11 / up, f"Predicted {side}", size)


@suits_background
def ranked(
    result: Result,
    *,
    references: bool = False,
    max_squares: int = 2000,
    shape: tuple[float, float] | None = None,
    fill: float = 0.8,
    ax: Axes | None = None,
) -> Axes:
    """A square for each individual in rank order, row by row, coloured by its true class.

    A tie's positives are spread evenly through it. A square that stands for several rows is
    filled by its share of positives.

    Parameters
    ----------
    references : bool, default False
        Add the same rows as a perfect and a random classifier would order them.
    max_squares : int, default 2000
        As for `Evaluation.ranked`.
    shape : pair of float, optional
        The grid's width and height, as a ratio. By default it takes the shape of the axes.
    fill : float, default 0.8
        The area of a square, as a share of its cell.
    result, ax
        As for `distributions`.

    Examples
    --------
    >>> rk.plot.ranked(ev, references=True).get_title()
    'Individuals in rank order'
    """
    if not isinstance(fill, Real) or not 0 < fill < math.inf:
        raise InputError(f"The squares' fill must be a number above 0, not {fill!r}.")
    if shape is not None and not (np.shape(shape) == (2,) and min(shape) > 0):
        raise InputError(f"shape must be a width and a height above 0, not {shape!r}.")
    chart = Chart(result, ax, most=MOST_PANELS, size=_figure_size(shape, references))
    members = _named_members(chart)
    tables = [squares_table(member.ranking, max_squares) for _, member in members]
    grids = [(name, table["rate"]) for (name, _), table in zip(members, tables, strict=True)]
    if references:
        whose = f", {members[0][0]}" * bool(chart.grid.parts)
        grids += [(kind.capitalize() + whose, tables[0][kind]) for kind in ("perfect", "random")]
    chart.key(Patch(color=style.POSITIVE, linewidth=1), "Positive")
    chart.key(Patch(color=style.NEGATIVE_TINT, linewidth=1), "Negative")
    chart.notes.append(_square_note([member for _, member in members], [g for _, g in grids]))
    full = _full_at([member for _, member in members], [rates for _, rates in grids])
    if full < 1:
        chart.notes.append(
            f"Positives are rare, so a full square is {text.percent(full)} positive."
        )
    layout.fill_margins(chart.ax)
    ax = chart.finish("Individuals in rank order")
    panels = _bare_panels(ax, len(grids), 2 if len(grids) == 4 else 3, 130)
    for panel, (name, rates) in zip(panels, grids, strict=True):
        if len(grids) > 1:
            name_panel(panel, name)
        _squares(panel, rates / full, math.sqrt(fill), shape)
    return ax


def _figure_size(shape: tuple[float, float] | None, references: bool) -> tuple[float, float]:
    across, up = shape or (4, 3)
    scale = (280 if references else 540) / max(across, up)
    return max(across * scale * (3 if references else 1), 300) + 40, max(up * scale, 60) + 80


def _full_at(members: list[Evaluation], grids: list[Array]) -> float:
    """The rate that fills a square: under 1 where even the richest would be a sliver."""
    richest = max(*(rates.max() for rates in grids), *(4 * one.prevalence for one in members))
    if not 0 < richest <= 0.2 or len(grids[0]) == members[0].n_rows:
        return 1.0
    power = 10.0 ** math.floor(math.log10(richest))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= richest)


def _square_note(members: list[Evaluation], grids: list[Array]) -> str:
    each = {member.n_rows / len(rates) for member, rates in zip(members, grids, strict=False)}
    if any(member.ranking.is_weighted for member in members):
        holds = "an equal share of the weight"
    elif each != {1}:
        rows = each.pop()
        about = "about " * (not rows.is_integer())
        holds = "an equal share of its rows" if each else f"{about}{text.count(rows)} rows"
    else:
        tied = any(len(one.ranking.placement.steps.thresholds) < one.n_rows for one in members)
        return "One square per row." + " A tie's positives are spread evenly." * tied
    return f"A square stands for {holds}."


def _columns(count: int, width: float, height: float) -> int:
    """What gives the largest squares in that shape. A full last row is worth a little size."""
    options = np.arange(1, count + 1)
    sizes = np.minimum(width / options, height / np.ceil(count / options))
    return int(options[(sizes * np.where(count % options, 1, 1.08)).argmax()])


def _squares(ax: Axes, rates: Array, side: float, shape: tuple[float, float] | None) -> None:
    width, height = layout.size_of(ax)
    height = max(height - 18, 10)  # for the label of the last square
    count = len(rates)
    columns = _columns(count, *(shape or (width, height)))
    rows = math.ceil(count / columns)
    cell = min(width / columns, height / rows)
    ax.set(xlim=(0, width / cell), ylim=((height + 18) / cell, 0), aspect="equal", anchor="NW")
    row, column = np.divmod(np.arange(count), columns)
    # Squares that fill their cells are told apart by a hairline.
    seams: style.Look = {"edgecolor": style.PAPER, "linewidth": 0.5 * (side > 0.95), "snap": False}
    top_left = np.column_stack([column, row]) + (1 - side) / 2
    for colour, start, part in (
        (style.NEGATIVE_TINT, 0, 1 - rates),
        (style.POSITIVE, 1 - rates, rates),
    ):
        origin = top_left + np.column_stack([0 * rates, start * side + 0 * rates])
        extent = side * np.column_stack([np.ones(count), part])
        boxes = (origin[:, None] + _CORNERS * extent[:, None])[part > 0]
        outlines = Path.make_compound_path_from_polys(boxes)
        ax.add_artist(PathPatch(outlines, facecolor=colour, **seams))
    for index in range(min(_NUMBERED, count)):
        colour = style.PAPER if rates[index] > 0.6 and side > 0.6 else style.INK
        size = min(0.66 * cell, 16)
        _write(ax, column[index] + 0.5, row[index] + 0.54, str(index + 1), size, color=colour)
    _mark_last(ax, column[-1], rows, cell, is_right=column[-1] * cell > width / 2)


def _mark_last(ax: Axes, column: int, rows: int, cell: float, *, is_right: bool) -> None:
    outline: style.Look = {"fill": False, "color": style.INK, "linewidth": 1, "clip_on": False}
    ax.add_artist(Rectangle((column, rows - 1), 1, 1, **outline))
    words = "Lowest-ranked ↑" if is_right else "↑ Lowest-ranked"
    x = column + 0.5 + (4 if is_right else -4) / cell
    _write(ax, x, rows + 9 / cell, words, style.NOTE_SIZE, ha="right" if is_right else "left")
