"""rankcut's own figures: white in any style, and shown once in a notebook."""

from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from rankcut.plot import lettering
from rankcut.plot.style import PAPER

POINTS_PER_INCH = 72
_INLINE = ("inline", "module://matplotlib_inline.backend_inline")


class OwnFigure(Figure):
    """A figure that rankcut made and laid out."""

    def set_layout_engine(self, layout: Any = None, **kwargs: Any) -> None:
        # None means the style's engine, and matplotlib asks for it again after each save.
        super().set_layout_engine(layout or "none", **kwargs)

    def savefig(self, fname: Any, *, transparent: bool | None = None, **kwargs: Any) -> None:
        """As matplotlib's, but a style cannot take the paper from under the dark text."""
        if not transparent:
            kwargs.setdefault("facecolor", "auto")
        super().savefig(fname, transparent=bool(transparent), **kwargs)

    def _repr_mimebundle_(self, **_: Any) -> None:
        """IPython is showing the figure, and would again at the cell's end if it stayed open."""
        if self.canvas.manager and matplotlib.get_backend().lower() in _INLINE:
            close(self)


class SingleChart(OwnFigure):
    """A figure with one chart, which may grow to fit what is drawn on it."""


def _options(size: tuple[float, float]) -> dict[str, Any]:
    inches = size[0] / POINTS_PER_INCH, size[1] / POINTS_PER_INCH
    return {"figsize": inches, "facecolor": PAPER, "edgecolor": PAPER, "frameon": True}


def detached_figure(size: tuple[float, float], kind: type[OwnFigure] = OwnFigure) -> Figure:
    """A figure of that size, at a dot per point, that needs no backend and is in no registry."""
    return kind(dpi=POINTS_PER_INCH, **_options(size))


def pyplot_figure(size: tuple[float, float], kind: type[OwnFigure] = OwnFigure) -> Figure:
    """A figure of that size in points, which pyplot shows."""
    import matplotlib.pyplot as plt

    try:
        return plt.figure(FigureClass=kind, **_options(size))
    except ImportError:  # the chosen backend cannot run here, but the figure can still be saved
        return kind(**_options(size))


def close(figure: Figure) -> None:
    """Take a figure out of pyplot, if it is there."""
    if figure.canvas.manager:
        import matplotlib.pyplot as plt

        plt.close(figure)


def drop_style(figure: Figure) -> None:
    """Undo what charts take from the user's style, its font and its effects, for a document."""
    for artist in figure.findobj():
        artist.set_path_effects([])
        artist.set_sketch_params(None)
        if isinstance(artist, Text):
            lettering.use_built_in_font(artist)
