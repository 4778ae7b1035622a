"""Measure, shorten and wrap text, and keep users' names as plain text in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from matplotlib import font_manager
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from rankcut.support.text import printable

# The font that ships with matplotlib. It is wide, so what fits in it fits in most others.
_MEASURED = font_manager.FontProperties(
    family=["DejaVu Sans"], style="normal", weight="normal", stretch="normal", size=100
)
BOLD = 1.14


def _has_glyph(path: str, character: str) -> bool:
    try:
        return bool(font_manager.get_font(path).get_char_index(ord(character)))
    except OSError, RuntimeError:  # matplotlib's list of fonts can outlive the files
        return False


@cache
def _is_built_in(character: str) -> bool:
    return _has_glyph(font_manager.findfont(_MEASURED), character)


def is_unusual(text: str) -> bool:
    """Whether it needs a font other than matplotlib's own."""
    return not text.isascii() and not all(map(_is_built_in, text))


@cache
def _advance(character: str) -> float:
    if not _is_built_in(character):
        return 0.0 if unicodedata.combining(character) else 1.05
    framed, frame = (
        text_to_path.get_text_width_height_descent(sample, _MEASURED, False)[0]
        for sample in (f"|{character}|", "||")
    )
    return float(framed - frame) / 100


def width(text: str, size: float) -> float:
    """The width of the widest line, in points."""
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


def shortened(name: object, room: float, size: float) -> str:
    """A name on one line. It loses its middle, because long names often differ at the end."""
    text = printable(name)
    kept = min(len(text), 200)
    shown = text
    while kept > 2 and width(shown, size) > room:
        kept -= 1
        shown = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return shown


def _shared_start(names: set[str]) -> str:
    """The whole words that several names begin with."""
    same = takewhile(lambda letters: len({*letters}) == 1, zip(*names, strict=False))
    start = "".join(letters[0] for letters in same) * (len(names) > 1)
    return re.sub(r"[^\W_]*$", "", start)


def all_shortened(names: Iterable[object], room: float, size: float) -> list[str]:
    """Shortened names. Those made alike lose their shared start instead, or else get numbers."""
    whole = [*map(printable, names)]
    shown = [shortened(name, room, size) for name in whole]
    for alike in [name for name, count in Counter(shown).items() if count > 1]:
        own = {at: whole[at] for at, name in enumerate(shown) if name == alike}
        if start := _shared_start({*own.values()}):
            for at, name in own.items():
                shown[at] = shortened(f"…{name.removeprefix(start)}", room, size)
    counts = Counter(shown)
    return [name if counts[name] == 1 else f"{name} ({n})" for n, name in enumerate(shown, 1)]


def wrapped(text: str, room: float, size: float) -> list[str]:
    """Lines that fit ``room`` points."""
    lines: list[str] = []
    for word in (shortened(word, room, size) for word in text.split(" ")):
        if lines and width(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@cache
def _installed_font_for(character: str) -> str | None:
    fonts = [f for f in font_manager.fontManager.ttflist if not f.name.startswith("Last Resort")]
    fonts.sort(key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))
    return next((font.name for font in fonts if _has_glyph(font.fname, character)), None)


def undrawable(text: str) -> set[str]:
    """The characters that no installed font has."""
    return {c for c in text if is_unusual(c) and not _installed_font_for(c)}


def as_plain(label: Text, *, is_bold: bool = False) -> Text:
    """Upright text as it was measured, with no maths or TeX, in fonts that have its script."""
    label.set_parse_math(False)
    label.set_usetex(False)
    label.set_fontweight("bold" if is_bold else "normal")
    label.set_fontstyle("normal")
    _add_fonts_for_scripts(label)
    return label


def use_built_in_font(label: Text) -> None:
    label.set_fontfamily(_MEASURED.get_family())
    _add_fonts_for_scripts(label)


def _add_fonts_for_scripts(label: Text) -> None:
    unusual = [c for c in label.get_text() if is_unusual(c)]
    if fonts := [font for font in map(_installed_font_for, unusual) if font]:
        label.set_fontfamily(list(dict.fromkeys([*label.get_fontfamily(), *fonts])))
