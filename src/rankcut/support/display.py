"""Headed tables of estimates, for a terminal and for a notebook."""

import html
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from rankcut.support.text import printable


def aligned(table: Sequence[Sequence[str]]) -> str:
    """Rows of text in columns: the first to the left, and the figures to the right."""
    columns = []
    for index, column in enumerate(zip(*table, strict=True)):
        shown = [printable(words) for words in column]
        widest = max(map(_width, shown))
        gaps = [" " * (widest - _width(words)) for words in shown]
        pairs = zip(gaps, shown, strict=True) if index else zip(shown, gaps, strict=True)
        columns.append(map("".join, pairs))
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _width(words: str) -> int:
    """Terminal columns, of which an East Asian character takes two."""
    return len(words) + sum(unicodedata.east_asian_width(character) in "WF" for character in words)


class Display(NamedTuple):
    """Sentences above and below a table of text, whose first row is its header."""

    above: Sequence[str]
    table: Sequence[Sequence[str]]
    below: Sequence[str] = ()

    def as_text(self) -> str:
        lines = [*map(printable, self.above), aligned(self.table), *map(printable, self.below)]
        return "\n".join(lines)

    def as_html(self) -> str:
        def tags(name: str, texts: Sequence[str]) -> str:
            return "".join(f"<{name}>{html.escape(text)}</{name}>" for text in texts)

        rows = (tags("td" if index else "th", row) for index, row in enumerate(self.table))
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        body = f"{tags('p', self.above)}<table>{table}</table>{tags('p', self.below)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Displayed:
    """Gives a class both reprs from its `_display` method."""

    def _display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._display().as_text()

    def _repr_html_(self) -> str:
        return self._display().as_html()
