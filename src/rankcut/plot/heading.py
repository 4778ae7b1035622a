"""The title, notes and legend. All three sit above the axes, so they never cover any data."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from rankcut.plot import layout, lettering
from rankcut.plot.style import INK, MUTED, NOTE_SIZE, SMALL_SIZE, TITLE_SIZE

_HANDLE, _HANDLE_GAP, _COLUMN_GAP = 2.5, 0.5, 1.2
_ROW = 1.5 * SMALL_SIZE
_NOTE_ROW = 1.4 * NOTE_SIZE
_PAD = 5.0
_NOTES = "notes"


class Entry(NamedTuple):
    """A line of the legend. Only ``name`` is shortened to fit."""

    handle: Artist
    name: str
    detail: str = ""


def _labels(entries: Sequence[Entry], room: float) -> list[str]:
    room -= (_HANDLE + _HANDLE_GAP) * SMALL_SIZE
    detail = max(lettering.width(entry.detail, SMALL_SIZE) for entry in entries)
    named = [entry.name for entry in entries if entry.detail]
    names = iter(lettering.all_shortened(named, max(room - detail, 50), SMALL_SIZE))
    return [
        next(names) + entry.detail
        if entry.detail
        else lettering.shortened(entry.name, room, SMALL_SIZE)
        for entry in entries
    ]


def _columns(labels: Sequence[str], room: float) -> int:
    """The fewest columns that give the fewest rows, filled as matplotlib fills them."""
    extra = (_HANDLE + _HANDLE_GAP + _COLUMN_GAP) * SMALL_SIZE
    widths = [lettering.width(label, SMALL_SIZE) + extra for label in labels]
    for rows in range(1, len(labels)):
        count = math.ceil(len(labels) / rows)
        size, longer = divmod(len(labels), count)
        starts = [column * size + min(column, longer) for column in range(count + 1)]
        needed = sum(max(widths[a:b]) for a, b in zip(starts, starts[1:], strict=False))
        if needed - _COLUMN_GAP * SMALL_SIZE <= room:
            return count
    return 1


def _legend(ax: Axes, entries: Sequence[Entry], room: float) -> float:
    """Add to the axes' legend, and return its height."""
    handles = {}
    if earlier := ax.get_legend():
        texts = (label.get_text() for label in earlier.get_texts())
        handles = dict(zip(texts, earlier.legend_handles, strict=True))
    if entries:
        handles |= zip(_labels(entries, room), (e.handle for e in entries), strict=True)
    if not handles:
        return 0
    columns = _columns(list(handles), room)
    lifted = ScaledTranslation(0, _PAD / layout.POINTS_PER_INCH, ax.figure.dpi_scale_trans)
    legend = ax.legend(
        list(handles.values()),
        [" "] * len(handles),  # so that a leading underscore hides nothing
        loc="lower left",
        bbox_to_anchor=(0, 1),
        bbox_transform=ax.transAxes + lifted,
        ncols=columns,
        frameon=False,
        fontsize=SMALL_SIZE,
        labelcolor=INK,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.45,
        handlelength=_HANDLE,
        handletextpad=_HANDLE_GAP,
        columnspacing=_COLUMN_GAP,
    )
    for label, words in zip(legend.get_texts(), handles, strict=True):
        label.set_text(words)
        lettering.as_plain(label)
    return math.ceil(len(handles) / columns) * _ROW


def _notes(ax: Axes, notes: Sequence[str], room: float, above: float) -> float:
    for earlier in [label for label in ax.texts if label.get_gid() == _NOTES]:
        earlier.remove()
    if not notes:
        return 0
    lines = lettering.wrapped(" ".join(dict.fromkeys(notes)), room, NOTE_SIZE)
    label = ax.annotate(
        "\n".join(lines),
        (0, 1),
        (0, above),
        "axes fraction",
        "offset points",
        va="bottom",
        size=NOTE_SIZE,
        color=MUTED,
        gid=_NOTES,
    )
    lettering.as_plain(label)
    return len(lines) * _NOTE_ROW + 1


def head(ax: Axes, title: str, entries: Sequence[Entry] = (), notes: Sequence[str] = ()) -> None:
    """Write the heading, and make room for it by growing our own figure or shrinking the axes."""
    room = layout.size_of(ax)[0] + 8
    pad = _PAD + _legend(ax, entries, room)
    pad += _notes(ax, notes, room, pad) + 3
    earlier = ax.titleOffsetTrans.get_matrix()[1, 2] * layout.POINTS_PER_INCH / ax.figure.dpi  # type: ignore[attr-defined]
    size = max(min(TITLE_SIZE, room / lettering.width(title, lettering.BOLD)), 8)
    style = {"size": size, "weight": "bold", "color": INK, "ha": "left"}
    lettering.as_plain(ax.set_title(title, loc="center", x=0, y=1, pad=pad, **style))
    layout.grow(ax, pad - earlier)
    layout.make_room(ax, top=pad - earlier)


def name_panel(panel: Axes, name: str, detail: str = "") -> None:
    """Write the name of one of several panels."""
    room = layout.size_of(panel)[0] - lettering.width(detail, SMALL_SIZE)
    shown = lettering.shortened(name, max(room, 40), SMALL_SIZE) + detail
    style = {"size": SMALL_SIZE, "weight": "normal", "color": INK, "ha": "left"}
    lettering.as_plain(panel.set_title(shown, loc="center", x=0, y=1, pad=4, **style))
