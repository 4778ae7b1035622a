"""What the numbers of each role must obey: one table, for NumPy and the engines alike."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rankcut.errors import LimitError

LIGHTEST = 1e-100


class Rule(NamedTuple):
    """Finite numbers from ``lowest`` up, and perhaps only whole ones."""

    words: str
    lowest: float = -math.inf
    is_whole: bool = False

    def broken_by(self, values: Any, has_fraction: Callable[[Any], Any]) -> Any:
        """Which values of an array or an engine's expression break it. A missing one does not."""
        wrong = (values == math.inf) | (values == -math.inf) | (values < self.lowest)
        return wrong | has_fraction(values) if self.is_whole else wrong


WEIGHTS = Rule("finite and not negative", 0)
COUNTS = Rule("whole numbers, not negative", 0, is_whole=True)
PAYOFFS = Rule("finite")


def check_heaviest(by_class: Iterable[float]) -> None:
    """Variances add up each class's squared weights, which must neither overflow nor vanish."""
    for heaviest in by_class:
        if 0 < heaviest < LIGHTEST or heaviest > 1 / LIGHTEST:
            raise LimitError(
                f"In one class the largest weight is {heaviest:g}. Rescale them to be nearer 1."
            )
