"""Colours, line styles and type sizes. Nothing here is set globally."""

from typing import Any

from matplotlib.lines import Line2D

# Keyword arguments that say how an artist looks.
type Look = dict[str, Any]

# Okabe and Ito's colour-blind-safe blue and vermilion.
POSITIVE = "#0072B2"
NEGATIVE = "#D55E00"
# Far lighter than the blue, so that areas of the two differ in greyscale too.
NEGATIVE_TINT = "#F4B48C"
PAPER = "#FFFFFF"
INK = "#1F2933"
MUTED = "#5F6B76"
GUIDE = "#8A949E"
GRID = "#E6E9EC"

COLOURS = (
    POSITIVE, "#D99100", "#009E73", "#C2609A", "#332288",
    "#3FA7E0", "#882255", "#8C8C26", "#222222", "#2A9D8F",
)  # fmt: skip
# What stands in for a colour that is lost on a dark background.
ON_DARK = {
    INK: "#F2F4F6",
    MUTED: "#B4BEC8",
    POSITIVE: "#3D9BE0",
    NEGATIVE_TINT: "#7A3F17",
    COLOURS[4]: "#A698F5",
    COLOURS[5]: "#A5DDF7",
    COLOURS[6]: "#F2788F",
    COLOURS[8]: "#DDDDDD",
}
DASHES: tuple[Any, ...] = (
    "solid",
    (0, (4, 1.5)),
    (0, (1, 1.2)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (8, 2)),
    (0, (2, 1)),
    (0, (4, 1, 1, 1, 1, 1)),
    (0, (1, 2.6)),
    (0, (3, 3)),
    (0, (1, 1, 1, 3)),
)
DOTTED = (0, (1, 2))
MARKERS = "osD^vPX<>p"

TITLE_SIZE = 12.5
LABEL_SIZE = 10.5
SMALL_SIZE = 9.5
NOTE_SIZE = 9.0
LINE_WIDTH = 2.0
BAND: dict[str, Any] = {"alpha": 0.16, "linewidth": 0, "zorder": 1}
# matplotlib fills in from the user's style whatever a line leaves unsaid.
LINE: Look = {
    "linewidth": 1.5,
    "linestyle": "solid",
    "marker": "none",
    "markersize": 6,
    "markeredgewidth": 1,
    "markerfacecolor": "auto",
    "fillstyle": "full",
}


class Line(Line2D):
    """A line that looks the same in any style."""

    def __init__(self, x: Any, y: Any, *, color: Any = INK, **look: Any) -> None:
        super().__init__(x, y, color=color, **(LINE | {"markeredgecolor": color} | look))
