"""Headed tables of estimates, for a terminal and for a notebook."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from rankcut.text import printable


class Display(NamedTuple):
    """Sentences above and below a table of text, whose first row is its header."""

    above: Sequence[str]
    table: Sequence[Sequence[str]]
    below: Sequence[str] = ()

    def as_text(self) -> str:
        rows = [[printable(cell) for cell in row] for row in self.table]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*map(printable, self.above), *lines, *map(printable, self.below)])

    def as_html(self) -> str:
        def tags(name: str, texts: Sequence[str]) -> str:
            return "".join(f"<{name}>{html.escape(text)}</{name}>" for text in texts)

        rows = (tags("td" if index else "th", row) for index, row in enumerate(self.table))
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        body = f"{tags('p', self.above)}<table>{table}</table>{tags('p', self.below)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Displayed:
    """Gives a class both reprs from its `display` method."""

    def display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.display().as_text()

    def _repr_html_(self) -> str:
        return self.display().as_html()
