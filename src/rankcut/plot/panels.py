"""A bare panel for each member, for the charts that have no axes."""

from typing import Any

from matplotlib.axes import Axes

from rankcut.api.evaluation import Evaluation
from rankcut.plot import layout, lettering, style
from rankcut.plot.chart import Chart
from rankcut.plot.scores import MOST_PANELS


def named_members(chart: Chart) -> list[tuple[str, Evaluation]]:
    """A panel for each member, where other charts lay the folds over one another."""
    if not chart.series[0].is_folds:
        return [(one.name, one.members[0]) for one in chart.series]
    folds, chart.notes[-1:] = chart.measured.members.shown_parts(MOST_PANELS // len(chart.series))
    lead = len(chart.series) > 1
    return [
        (f"{one.name}, " * lead + f"fold {fold}", one.members[index])
        for index, fold in enumerate(folds)
        for one in chart.series
    ]


def bare_panels(ax: Axes, count: int, columns: int, least: float) -> list[Axes]:
    ax.set_axis_off()
    if count == 1:
        return [ax]
    panels = layout.split(ax, count, columns=columns, gap=(12, 4), least=least)
    for panel in panels:
        panel.set_axis_off()
    return panels


def write(
    ax: Axes, x: float, y: float, words: str, size: float, *, is_bold: bool = False, **look: Any
) -> None:
    look = {"ha": "center", "va": "center", "color": style.INK} | look
    lettering.as_plain(ax.text(x, y, words, size=size, **look), is_bold=is_bold)
