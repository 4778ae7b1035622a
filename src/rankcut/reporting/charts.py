"""The page's charts: drawn by `rankcut.plot`, with the marks of the cut made movable."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import IdentityTransform

from rankcut import plot
from rankcut.plot import figures, layout
from rankcut.plot.chart import CutMark
from rankcut.plot.series import members_in
from rankcut.reporting.stops import Stops
from rankcut.reporting.svg import inline_svg

_SIZE, _WIDE = (380, 280), (620, 280)

HOW_TO_READ: dict[Callable[..., Axes], str] = {
    plot.distributions: "Everything on or {side} of the line is flagged; the less the two shapes "
    "overlap, the better the model.",
    plot.roc: "Each point is a cut, trading false alarms (across) for positives found (up); "
    "nearer the top left is better.",
    plot.precision_recall: "Finding more of the positives (across) lowers the share of flagged "
    "rows that are truly positive (up); higher is better.",
    plot.thresholds: "{Raising} the threshold flags fewer rows, which usually raises precision and "
    "lowers recall.",
    plot.ks: "Going down the ranking, positives should be found much sooner than negatives; the "
    "wider the gap, the better.",
    plot.gain: "Take a share of the rows from the top (across) and read off the share of all "
    "positives among them (up).",
    plot.lift: "A lift of 2 means that the rows taken hold positives at twice the overall rate.",
    plot.ranked: "Read it like text, from the top of the ranking down; a good model puts the "
    "blue first.",
    plot.calibration: "On the diagonal the scores can be taken as probabilities; below it they "
    "overstate the risk, and above it they understate it.",
    plot.net_benefit: "At the risk where you would act (across), the highest line is the best "
    "policy. A cut beyond the axis is not drawn.",
    plot.profit: "The peak is the cut that paid best on these rows.",
    plot.segments: "Each dot is an estimate and its bar the range that the data leave plausible; "
    "small groups have long bars.",
    plot.trend: "Small periods swing widely by chance alone; the grey stretch is the reference.",
    plot.slices: "Each rule was found in half of the rows; these figures are from the other half.",
    plot.backtest: "A prediction left of its bar is too low, and one right of it too high.",
    plot.importance: "The longer a feature's bar, the more the model leans on it.",
}

_OF_TRENDS = {
    "recall": "The share of each period's positives that the cut finds.",
    "precision": "The share of each period's flagged rows that are positive, which also follows "
    "how common positives are.",
    "share": "This needs no labels, so it is often the first sign of a change.",
    "psi": "How far each period is from the grey reference: under 0.1 is commonly read as stable, "
    "and over 0.25 as a real shift.",
    "volume": "Rows with no label yet count toward the volume, the share flagged and PSI alone.",
}
_BY_SCORE = (plot.distributions, plot.thresholds)


class Picture(NamedTuple):
    """``wide_svg`` takes the place of ``svg`` wherever there is room."""

    svg: str
    caption: str
    wide_svg: str = ""


def _caption(chart: Callable[..., Axes], arguments: Sequence[Any]) -> str:
    if chart is plot.trend:
        return _OF_TRENDS.get(arguments[1], HOW_TO_READ[chart])
    if chart not in _BY_SCORE:
        return HOW_TO_READ[chart]
    scale = next(iter(members_in(arguments[0]).evaluations.values()))._ranking.scale
    side, raising = ("left", "Lowering") if scale.is_lower else ("right", "Raising")
    return HOW_TO_READ[chart].format(side=side, Raising=raising)


class Painter:
    """Draws charts, and keeps for each mark of the cut its place at every stop."""

    def __init__(self, stops: Sequence[Stops]) -> None:
        self._stops = {one.evaluation: (index, one) for index, one in enumerate(stops)}
        self.marks: list[dict[str, Any]] = []

    def draw(self, chart: Callable[..., Axes], *arguments: Any, **options: Any) -> Picture:
        drawing = partial(chart, *arguments, **options)
        wide = self._svg(drawing, _WIDE) if chart is plot.slices else ""  # for its long rules
        return Picture(self._svg(drawing, _SIZE), _caption(chart, arguments), wide)

    def _svg(self, drawing: Callable[..., Axes], size: tuple[int, int]) -> str:
        figure = figures.detached_figure(size, figures.SingleChart)
        ax = drawing(ax=layout.add_chart(figure, 0, 0, *size))
        figure.set_frameon(False)
        figures.drop_style(figure)
        groups = {}
        for mark in (line for line in ax.lines if isinstance(line, CutMark)):
            mark.set_visible(mark.member in self._stops)
            if mark.get_visible():
                mark.set_gid(gid := str(len(self.marks)))
                groups[gid] = f'data-mark="{gid}" {self._make_movable(ax, mark)}'
        legend = ax.get_legend()
        names = [label.get_text() for label in legend.get_texts()] if legend else []
        return inline_svg(figure, "; ".join([ax.get_title(), *names]), groups)

    def _make_movable(self, ax: Axes, mark: CutMark) -> str:
        """Redraw a mark at the origin, and give the attribute that moves it to the first cut."""
        index, stops = self._stops[mark.member]
        x = stops.values[mark.x].astype(float)
        y = np.full(len(x), ax.get_ylim()[0]) if mark.y is None else stops.values[mark.y]
        pixels = ax.transData.transform(np.column_stack([x, y]))
        low, high = ax.bbox.padded(1).get_points()
        inside = ((pixels >= low) & (pixels <= high)).all(axis=1).tolist()
        across, up = (
            [round(one) if is_inside else None for one, is_inside in zip(some, inside, strict=True)]
            for some in pixels.T.tolist()
        )
        mark.set_data(([0], [0]) if mark.y else ([0, 0], [0, ax.bbox.height]))
        mark.set_transform(IdentityTransform())
        self.marks.append({"model": index, "across": across, "up": up})
        if not inside[stops.start]:
            return 'visibility="hidden"'
        return f'transform="translate({across[stops.start]} -{up[stops.start]})"'
