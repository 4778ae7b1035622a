"""Colours, line styles and type sizes. Nothing here is set globally."""

from typing import Any, TypeAlias

# Keyword arguments that say how an artist looks.
Look: TypeAlias = dict[str, Any]

# Okabe and Ito's colour-blind-safe blue and vermilion.
POSITIVE = "#0072B2"
NEGATIVE = "#D55E00"
# Far lighter than the blue, so that areas of the two differ in greyscale too.
NEGATIVE_TINT = "#F4B48C"
INK = "#1F2933"
MUTED = "#5F6B76"
GUIDE = "#8A949E"
GRID = "#E6E9EC"

COLOURS = (
    POSITIVE, "#D99100", "#009E73", "#C2609A", "#332288",
    "#3FA7E0", "#882255", "#8C8C26", "#222222", "#2A9D8F",
)  # fmt: skip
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
