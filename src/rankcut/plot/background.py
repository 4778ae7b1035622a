"""Keep a chart readable on whatever is behind the user's axes.

Charts are drawn in the colours for white paper. On another background, those that would be lost
are then swapped.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.colors import to_hex, to_rgb, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from rankcut.plot import style

type Swaps = dict[str, Any]

# WCAG's least contrast for small text.
_READABLE = 4.5
_COLOURS_OF = {
    Line2D: ("color", "markerfacecolor", "markeredgecolor"),
    Patch: ("facecolor", "edgecolor"),
    Collection: ("facecolor", "edgecolor"),
    Text: ("color",),
}


def _luminance(colour: Any) -> float:
    rgb = np.array(to_rgb(colour))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return float(linear @ (0.2126, 0.7152, 0.0722))


def _contrast(one: Any, other: Any) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _is_dark(colour: Any) -> bool:
    return _contrast(colour, style.ON_DARK[style.INK]) > _contrast(colour, style.INK)


def _over(under: Any, colour: Any) -> tuple[float, float, float]:
    *rgb, alpha = to_rgba(colour)
    return tuple(alpha * np.array(rgb) + (1 - alpha) * np.array(to_rgb(under)))


def _layers(figure: Any, ax: Axes) -> list[Patch]:
    """The patches of the figure and of each subfigure down to the axes."""
    if figure is ax.figure:
        return [figure.patch]
    found = next(filter(None, (_layers(inner, ax) for inner in figure.subfigs)), [])
    return found and [figure.patch, *found]


def _behind(ax: Axes) -> Any:
    # Through a clear figure shows the page that the user chose their text colour for.
    colour: Any = style.PAPER if _is_dark(matplotlib.rcParams["text.color"]) else "black"
    for patch in _layers(ax.figure.figure, ax):
        if patch.get_visible():
            colour = _over(colour, patch.get_facecolor())
    return colour


def _swaps(behind: Any) -> Swaps:
    swaps: Swaps = {}
    if _is_dark(behind):
        swaps = {**style.ON_DARK, style.PAPER: behind, style.GRID: _over(behind, ("white", 0.18))}
    if _contrast(swaps.get(style.MUTED, style.MUTED), behind) < _READABLE:
        swaps[style.MUTED] = swaps.get(style.INK, style.INK)
    return {to_hex(old): new for old, new in swaps.items()}


def _recolour(artist: Artist, swaps: Swaps) -> None:
    if isinstance(artist, Text) and (backing := artist.get_bbox_patch()):
        _recolour(backing, swaps)
    names = next((names for kind, names in _COLOURS_OF.items() if isinstance(artist, kind)), ())
    for name in names:
        colours = to_rgba_array(getattr(artist, f"get_{name}")())
        if len(colours) == 1 and (new := swaps.get(to_hex(colours[0]))):
            artist.set(**{name: to_rgba(new, colours[0, 3])})


def _users_own(ax: Axes) -> set[Artist]:
    """What is on the axes already, apart from the frame, which a chart restyles."""
    frame = {ax.patch, ax.title, *ax.spines.values()}
    others = (one for one in ax.get_children() if one not in frame and not isinstance(one, Axis))
    return {artist for one in others for artist in one.findobj()}


def suits_background[**Arguments](chart: Callable[Arguments, Axes]) -> Callable[Arguments, Axes]:
    """Let a chart take its colours from the figure of the axes that it is given."""

    @wraps(chart)
    def draw(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Axes:
        given = next((one for one in (*args, *kwargs.values()) if isinstance(one, Axes)), None)
        if given is None or not (swaps := _swaps(_behind(given))):
            return chart(*args, **kwargs)
        kept = _users_own(given)
        ax = chart(*args, **kwargs)
        for artist in set(ax.findobj()) - kept:
            _recolour(artist, swaps)
        return ax

    return draw
