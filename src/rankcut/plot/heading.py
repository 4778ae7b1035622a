"""The title, notes and legend. All three sit above the axes, so they never cover any data."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import ScaledTranslation

from rankcut.plot import layout, lettering
from rankcut.plot.figures import POINTS_PER_INCH
from rankcut.plot.style import INK, MUTED, NOTE_SIZE, SMALL_SIZE, TITLE_SIZE, Look

_HANDLE, _HANDLE_GAP, _COLUMN_GAP = 2.5, 0.5, 1.2
_ROW = 1.5 * SMALL_SIZE
_NOTE_ROW = 1.4 * NOTE_SIZE
_PAD = layout.TITLE_PAD
# Fonts for other scripts have taller lines.
_TALLER = 4.0
_NOTES = "notes"


class Entry(NamedTuple):
    """A line of the legend. A series has a ``detail``, if only a space, which is never cut."""

    handle: Artist
    name: str
    detail: str = ""


def _labels(entries: Sequence[Entry], room: float) -> list[str]:
    room -= (_HANDLE + _HANDLE_GAP) * SMALL_SIZE
    detail = max(lettering.width(entry.detail, SMALL_SIZE) for entry in entries)
    named = [entry.name for entry in entries if entry.detail]
    names = iter(lettering.all_shortened(named, max(room - detail, 50), SMALL_SIZE))
    return [
        next(names) + entry.detail.rstrip()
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
        needed = sum(max(widths[a:b]) for a, b in pairwise(starts))
        if needed - _COLUMN_GAP * SMALL_SIZE <= room:
            return count
    return 1


def _rows(labels: Collection[str], room: float) -> int:
    return math.ceil(len(labels) / _columns(list(labels), room))


def _take_legends(ax: Axes) -> dict[str, Any]:
    """Remove what an earlier call on these axes put in the legend, to be laid out again."""
    legends = [child for child in ax.get_children() if isinstance(child, Legend)][::-1]
    for legend in legends:
        legend.remove()
    pairs = (zip(one.get_texts(), one.legend_handles, strict=True) for one in legends)
    return {label.get_text(): handle for some in pairs for label, handle in some}


def _legends(ax: Axes, entries: Sequence[Entry], room: float) -> float:
    """Draw the legend, with the names in a block of their own if that saves rows."""
    labels = _labels(entries, room) if entries else []
    pairs = list(zip(labels, entries, strict=True))
    keys = {label: entry.handle for label, entry in pairs if not entry.detail}
    names = {label: handle for label, handle in _take_legends(ax).items() if label not in keys}
    names |= {label: entry.handle for label, entry in pairs if entry.detail}
    if _rows(names | keys, room) <= _rows(names, room) + _rows(keys, room):
        names, keys = names | keys, {}
    height = 0.0
    for block in filter(None, (keys, names)):
        if below := ax.get_legend():
            ax.add_artist(below).set_clip_on(False)
        height += _legend(ax, block, room, _PAD + height)
    return height


def _legend(ax: Axes, handles: dict[str, Any], room: float, above: float) -> float:
    """Draw one block of the legend, and return its height."""
    lifted = ScaledTranslation(0, above / POINTS_PER_INCH, ax.figure.dpi_scale_trans)
    legend = ax.legend(
        list(handles.values()),
        [" "] * len(handles),  # so that a leading underscore hides nothing
        loc="lower left",
        bbox_to_anchor=(0, 1),
        bbox_transform=ax.transAxes + lifted,
        ncols=_columns(list(handles), room),
        frameon=False,
        shadow=False,
        numpoints=1,
        markerscale=1,
        handleheight=0.7,
        fontsize=SMALL_SIZE,
        labelcolor=INK,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.4,
        handlelength=_HANDLE,
        handletextpad=_HANDLE_GAP,
        columnspacing=_COLUMN_GAP,
    )
    for label, words in zip(legend.get_texts(), handles, strict=True):
        label.set_text(words)
        lettering.as_plain(label)
    rows = _rows(handles, room)
    return rows * _ROW + _TALLER * min(rows, sum(map(lettering.is_unusual, handles)))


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
    return len(lines) * _NOTE_ROW + _TALLER * sum(map(lettering.is_unusual, lines)) + 1


def head(ax: Axes, title: str, entries: Sequence[Entry] = (), notes: Sequence[str] = ()) -> None:
    """Write the heading, and make room for it by growing our own figure or shrinking the axes."""
    room = layout.size_of(ax)[0] + 8
    pad = _PAD + _legends(ax, entries, room)
    pad += _notes(ax, notes, room, pad) + 3
    earlier = ax.titleOffsetTrans.get_matrix()[1, 2] * POINTS_PER_INCH / ax.figure.dpi  # type: ignore[attr-defined]
    size = max(min(TITLE_SIZE, room / lettering.width(title, lettering.BOLD)), 8)
    look: Look = {"size": size, "color": INK, "ha": "left"}
    lettering.as_plain(ax.set_title(title, loc="center", x=0, y=1, pad=pad, **look), is_bold=True)
    layout.grow(ax, pad - earlier)
    layout.make_room(ax, top=pad - earlier)


def name_panel(panel: Axes, name: str, detail: str = "") -> None:
    """Write the name of one of several panels."""
    room = layout.size_of(panel)[0] - lettering.width(detail, SMALL_SIZE)
    shown = lettering.shortened(name, max(room, 40), SMALL_SIZE) + detail
    look: Look = {"size": SMALL_SIZE, "color": INK, "ha": "left"}
    lettering.as_plain(panel.set_title(shown, loc="center", x=0, y=1, pad=6, **look))
