"""What a score means: which rows a threshold flags, and which probability a score stands for."""

import math
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any, ClassVar

import numpy as np

from rankcut.support.results import Array


@dataclass(frozen=True)
class ScoreScale:
    """Higher is more positive. ``response_method`` is the model's method that gave the scores."""

    sign: ClassVar[str] = ">="
    glyph: ClassVar[str] = "≥"

    response_method: str | None = None

    def flags(self, scores: Any, threshold: Any) -> Any:
        """Exactly as NumPy decides it on the user's own array."""
        return scores >= threshold

    def rule(self, threshold: str = "threshold", *, typeset: bool = False) -> str:
        return f"score {self.glyph if typeset else self.sign} {threshold}"

    def as_scores(self, values: Array, dtype: Any) -> Array:
        """A user's numbers in the scores' type, as NumPy casts a Python number to compare it."""
        with np.errstate(over="ignore"):
            return values.astype(np.result_type(dtype, 0.5))

    def written(self, threshold: Any, passed: Any = None, flagged: Any = None) -> str:
        """A threshold as text. Given the highest score that it passes and the lowest that it
        flags, in as few digits (four at least) as part them.
        """
        if isinstance(threshold, int | np.integer) or math.isinf(threshold):
            return str(threshold)
        for digits in range(4, 17) if flagged is not None else ():
            rounded = float(Context(digits, ROUND_FLOOR).plus(Decimal(str(flagged))))
            if self.flags(flagged, rounded) and (passed is None or not self.flags(passed, rounded)):
                return repr(rounded).removesuffix(".0")
        return repr(float(threshold)).removesuffix(".0")

    def holds_probabilities(self, lowest: Any, highest: Any) -> bool:
        return bool(lowest >= 0 and highest <= 1)

    def probabilities(self, scores: Array) -> Array:
        return np.asarray(scores, np.float64)
