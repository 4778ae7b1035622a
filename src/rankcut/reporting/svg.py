"""Draw a figure as small inline SVG, whose text stays text.

matplotlib's own SVG backend gives that only through global settings, and its ids are random and
would clash between the charts of a page. This writes no ids at all.
"""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform, Transform

from rankcut.plot import lettering, style
from rankcut.support import text

_COMMANDS = {1: "M", 2: "L", 3: "Q", 4: "C"}
_NEEDLESS = re.compile(r" (?=-)|(?<![\d.])0(?=\.)")
# matplotlib's defaults for dropping points from a line, which a style can change.
_LONG_PATH, _UNSEEN = 128, 0.111111111111
_ANCHORS = {"left": (0, "start"), "center": (0.5, "middle"), "right": (1, "end")}


def _is_bold(font: FontProperties) -> bool:
    return font.get_weight() == "bold"


def _is_line(path: Path) -> bool:
    return path.codes is None or bool(np.asarray(path.codes).max() <= Path.LINETO)


def _paint(what: str, colour: Any, gc: GraphicsContextBase) -> str:
    opacity = gc.get_alpha() if gc.get_forced_alpha() or len(colour) < 4 else colour[3]
    faint = f' {what}-opacity="{opacity:.2g}"' if opacity < 1 else ""
    return f' {what}="{to_hex(colour)}"{faint}'


def _stroke(gc: GraphicsContextBase) -> str:
    if not gc.get_linewidth() or not gc.get_rgb()[3]:
        return ""
    dashes: Any = gc.get_dashes()[1]
    if dashes and not matplotlib.rcParams["lines.scale_dashes"]:
        dashes = [length * gc.get_linewidth() for length in dashes]
    pattern = f' stroke-dasharray="{" ".join(f"{d:.3g}" for d in dashes)}"' if dashes else ""
    return f'{_paint("stroke", gc.get_rgb(), gc)} stroke-width="{gc.get_linewidth():.2g}"{pattern}'


def _outline(path: Path) -> str:
    """Lines go by their steps, which take half the digits that their ends do."""
    pieces, previous, (last_x, last_y) = [], "", (0.0, 0.0)
    codes = np.asarray(path.codes).tolist()
    for (x, y), code in zip(np.asarray(path.vertices).round(1).tolist(), codes, strict=True):
        if code not in _COMMANDS:
            previous = "Z" if code == Path.CLOSEPOLY else ""
            pieces.append(previous)
            continue
        command, numbers = _COMMANDS[code], [x, y]
        if code == Path.LINETO and previous != "Z":
            across, down = round(x - last_x, 1), round(y - last_y, 1)
            command, numbers = ("l", [across, down]) if across else ("v", [down])
            command, numbers = (command, numbers) if down else ("h", [across])
        lead = " " if command == previous != "M" else command
        pieces.append(lead + " ".join(f"{one:zg}" for one in numbers))
        previous, last_x, last_y = command, x, y
    return _NEEDLESS.sub("", "".join(pieces))


class _Renderer(RendererBase):
    """Works in points, for a figure of 72 dots per inch."""

    def __init__(self, width: float, height: float, groups: Mapping[str, str]) -> None:
        super().__init__()
        self.size = width, height
        self.pieces: list[str] = []
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self._groups = groups
        self._closings: list[str] = []

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.size

    def open_group(self, s: str, gid: Any = None) -> None:
        if gid in self._groups:
            self.pieces.append(f"<g {self._groups[gid]}>")
        self._closings.append("</g>" if gid in self._groups else "")

    def close_group(self, s: str) -> None:
        self.pieces.append(self._closings.pop())

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        simplify = rgbFace is None and np.shape(path.vertices)[0] >= _LONG_PATH and _is_line(path)
        if simplify:
            path = Path(path.vertices, path.codes)
            path.simplify_threshold = _UNSEEN
        path = path.cleaned(transform + self._flip, True, curves=True, simplify=simplify)
        fill = "" if rgbFace is None else _paint("fill", rgbFace, gc)
        element = f'<path d="{_outline(path)}"{fill}{_stroke(gc)}/>'
        corners = np.asarray(path.vertices)[np.isin(np.asarray(path.codes), list(_COMMANDS))]
        if len(corners) and (clip := gc.get_clip_rectangle()) is not None:
            low, high = np.sort(self._flip.transform(clip.get_points()), axis=0)
            if (corners < low - 0.5).any() or (corners > high + 0.5).any():
                x, y, across, up = (f"{n:.1f}" for n in (*low, *(high - low)))
                box = f'x="{x}" y="{y}" width="{across}" height="{up}"'
                element = f'<svg {box} viewBox="{x} {y} {across} {up}">{element}</svg>'
        self.pieces.append(element if len(corners) else "")

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        """All in one element, which says how they look just once."""
        places = trans.transform(path.vertices)
        marks = [
            marker_path.transformed(marker_trans + Affine2D().translate(*place))
            for place in places[np.isfinite(places).all(axis=1)]
        ]
        if marks:
            self.draw_path(gc, Path.make_compound_path(*marks), IdentityTransform(), rgbFace)

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        """From our own table of widths: the browser has fonts that matplotlib may lack."""
        size = prop.get_size_in_points()
        return (
            lettering.width(s, size * (lettering.BOLD if _is_bold(prop) else 1)),
            size,
            size / 4.5,
        )

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        # Anchored as it is aligned, so that it stays in place in a narrower font.
        along, anchor = _ANCHORS[mtext.get_horizontalalignment() if mtext else "left"]
        shift = along * self.get_text_width_height_descent(s, prop, ismath)[0]
        place = f'x="{x + shift:.1f}" y="{y:.1f}"'
        if angle:
            place += f' transform="rotate({-angle:g} {x:.1f} {y:.1f})"'
        size = prop.get_size_in_points()
        look = f' font-size="{size:.3g}"' * (size != style.SMALL_SIZE)
        look += f' text-anchor="{anchor}"' * bool(along)
        look += ' font-weight="bold"' * _is_bold(prop) + _paint("fill", gc.get_rgb(), gc)
        self.pieces.append(f"<text {place}{look}>{escape(text.in_order(s))}</text>")


def inline_svg(figure: Figure, description: str, groups: Mapping[str, str]) -> str:
    """The figure as an element. An artist whose gid is in ``groups`` gets those attributes."""
    width, height = figure.bbox.size
    renderer = _Renderer(width, height, groups)
    figure.draw(renderer)
    return (
        f'<svg class="chart" viewBox="0 0 {width:.0f} {height:.0f}" fill="none" role="img" '
        f'font-size="{style.SMALL_SIZE}" aria-label="{escape(description)}">'
        f"{''.join(renderer.pieces)}</svg>"
    )
