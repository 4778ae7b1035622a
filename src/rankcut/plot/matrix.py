"""The confusion matrix."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from rankcut.api.point import Point
from rankcut.findings.cuts import shown_cut
from rankcut.metrics.registry import METRICS
from rankcut.plot import layout, lettering, style
from rankcut.plot.background import suits_background
from rankcut.plot.chart import Chart
from rankcut.plot.heading import name_panel
from rankcut.plot.panels import bare_panels, named_members, write
from rankcut.plot.scores import MOST_PANELS, names_in
from rankcut.plot.series import At, Result, members_in, value_at
from rankcut.support import text

_CELLS = (("tp", "fn"), ("fp", "tn"))


@suits_background
def confusion(
    result: Result, *, at: At = None, labels: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """The four counts at a cut, each named and shaded by its share of the class.

    Parameters
    ----------
    at : Cut or float, optional
        By default, the KS point.
    result, labels, ax
        As for `distributions`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart, and any panels.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
    >>> ax = rk.plot.confusion(ev, at=0.4)
    """
    chart = Chart(result, ax, shown_cut(members_in(result), at).cut, most=MOST_PANELS)
    names = names_in(chart, labels)
    points = [(name, p) for name, member in named_members(chart) if (p := chart.point(member))]
    if len({(point.threshold, point._ranking.scale.rule()) for _, point in points}) == 1:
        first = points[0][1]
        rule = first._ranking.scale.rule(first.threshold_text, typeset=True)
        chart.notes.append(f"Flagged means {rule}.")
    if at is None and points[0][1].cut.maximize:
        chart.notes.append("The cut is the KS point.")
    if any(point._ranking.is_weighted for _, point in points):
        chart.notes.append("Counts are weighted.")
    layout.fill_margins(chart.ax)
    ax = chart.finish("Confusion matrix")
    panels = bare_panels(ax, len(points), 1 if len(points) < 3 else 2, 110)
    for panel, (name, point) in zip(panels, points, strict=True):
        if len(points) > 1:
            name_panel(panel, name)
        _matrix(panel, point, names, has_margins=len(points) == 1)
    return ax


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
            write(ax, x, y + lines[0] / up, METRICS[cell].label, small)
            write(ax, x, y + lines[1] / up, text.count(counts[cell]), big, is_bold=True)
            if roomy:
                write(ax, x, y + lines[2] / up, f"{text.percent(share)} of the class", small - 1)
        if has_margins:
            side = ("positive", "negative")[row]
            name = f"Actually {side}" if names == ("Positives", "Negatives") else names[row]
            size = min(style.LABEL_SIZE, small, 0.95 * up / lettering.width("Actually negative", 1))
            write(
                ax, -10 / across, row + 0.5, lettering.shortened(name, up, size), size, rotation=90
            )
            size = min(size, 0.95 * across / lettering.width("Predicted negative", 1))
            write(ax, row + 0.5, 2 + 11 / up, f"Predicted {side}", size)
