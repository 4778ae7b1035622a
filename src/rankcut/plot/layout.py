"""Figures and the room on them, worked out in points without a trial drawing."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.transforms import Bbox

from rankcut.errors import InputError
from rankcut.plot.figures import POINTS_PER_INCH, SingleChart, pyplot_figure
from rankcut.support.results import Array

# Around each chart, for its ticks, axis labels and title.
LEFT, RIGHT, TOP, BOTTOM = 60, 20, 30, 46
CHART_SIZE = (440, 330)
TITLE_PAD = 6.0


def add_chart(figure: Figure, x: float, y: float, across: float, up: float) -> Axes:
    """Axes with their margins, in a box that is given in points from the bottom left."""
    width, height = figure.get_size_inches() * POINTS_PER_INCH
    grid = figure.add_gridspec(
        left=(x + LEFT) / width,
        right=(x + across - RIGHT) / width,
        bottom=(y + BOTTOM) / height,
        top=(y + up - TOP) / height,
    )
    ax = figure.add_subplot(grid[0])
    ax.set_title("", pad=TITLE_PAD)  # the heading makes room from here on
    return ax


def axes_or_new(ax: Any, size: tuple[float, float] = CHART_SIZE) -> Axes:
    if ax is None:
        return add_chart(pyplot_figure(size, SingleChart), 0, 0, *size)
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    return ax


def size_of(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes, in points."""
    box, scale = ax.get_position(original=True), POINTS_PER_INCH / ax.figure.dpi
    return box.width * ax.figure.bbox.width * scale, box.height * ax.figure.bbox.height * scale


class _PartOfSubplot(SubplotSpec):
    """A subplot less the room made in it, which `tight_layout` would otherwise take back."""

    def __init__(self, spec: SubplotSpec, shift: Array) -> None:
        super().__init__(spec.get_gridspec(), spec.num1, spec.num2)
        self._spec, self._shift = spec, shift

    def get_position(self, figure: Figure) -> Bbox:
        return Bbox(self._spec.get_position(figure).get_points() + self._shift)

    def get_topmost_subplotspec(self) -> SubplotSpec:
        return self._spec.get_topmost_subplotspec()


def _move(ax: Axes, bounds: tuple[float, float, float, float]) -> None:
    if spec := ax.get_subplotspec():
        shift = Bbox.from_bounds(*bounds).get_points() - ax.get_position(original=True).get_points()
        ax.set_subplotspec(_PartOfSubplot(spec, shift))
    in_layout = ax.get_in_layout()
    ax.set_position(bounds)
    ax.set_in_layout(in_layout)


def grow(ax: Axes, points: float) -> None:
    """Make the axes taller, or shorter, if the figure is ours to resize."""
    figure = ax.figure
    if isinstance(figure, SingleChart):
        old = figure.get_figheight() * POINTS_PER_INCH
        x, y, across, up = ax.get_position(original=True).bounds
        figure.set_figheight((old + points) / POINTS_PER_INCH)
        _move(ax, (x, y * old / (old + points), across, (up * old + points) / (old + points)))


def make_room(
    ax: Axes, *, top: float = 0, left: float = 0, right: float = 0, bottom: float = 0
) -> None:
    """Give up points at each side, as a colour bar does. Constrained layout redoes this."""
    width, height = size_of(ax)
    x, y, across, up = ax.get_position(original=True).bounds
    narrower, shorter = min((left + right) / width, 0.75), min((top + bottom) / height, 0.7)
    x, y = x + across * left / width, y + up * bottom / height
    _move(ax, (x, y, across * (1 - narrower), up * (1 - shorter)))


def fill_margins(ax: Axes) -> None:
    """Spread a chart that has no ticks into the margins that our own figures leave for them."""
    if isinstance(ax.figure, SingleChart):
        make_room(ax, left=RIGHT - LEFT, bottom=RIGHT / 2 - BOTTOM)


def split(
    ax: Axes, count: int, *, columns: int, gap: tuple[float, float], least: float
) -> list[Axes]:
    """Panels in place of ``ax``, each with room above for a name and ``least`` high if it can."""
    columns = min(columns, count)
    rows, heading = math.ceil(count / columns), 20
    spare = rows * heading + (rows - 1) * gap[1]
    grow(ax, max(rows * least + spare - size_of(ax)[1], 0))
    width, height = size_of(ax)
    across = max((width - (columns - 1) * gap[0]) / columns, 1) / width
    up = max((height - spare) / rows, 1) / height
    ax.set_axis_off()
    return [
        ax.inset_axes(
            (
                column * (across + gap[0] / width),
                (rows - 1 - row) * (up + (heading + gap[1]) / height),
                across,
                up,
            )
        )
        for row, column in (divmod(index, columns) for index in range(count))
    ]
