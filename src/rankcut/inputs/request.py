"""What a caller asks to have read, and what every kind of source gives back."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal, NamedTuple

from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.errors import InputError, LimitError
from rankcut.inputs.chronology import DATE_ORDERS, DateOrder
from rankcut.inputs.meaning import Meaning
from rankcut.inputs.periods import EVERY, Every
from rankcut.support import text

type NanPolicy = Literal["raise", "omit"]

MAX_MODELS = 100
MAX_SEGMENTS = 10_000_000
# For whatever lists the segments one by one, and for those that an engine counts.
MAX_LISTED = 10_000
MISSING_SEGMENT = "(missing)"

_SCALED_COLUMN = re.compile(
    r"(?P<sign>-?)(?:(?P<factor>\d*\.?\d+(?:e-?\d+)?)\s*\*\s*)?(?P<name>.+)"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Payoff:
    """What each outcome earns. A cost is negative.

    Parameters
    ----------
    tp, fp, fn, tn : float, array-like or str, default 0
        A number, one number per row, or with ``data=`` a column. A column may carry a sign and
        a factor: ``"-amount"``, ``"0.1*amount"``.

    Examples
    --------
    >>> import rankcut as rk
    >>> payoff = rk.Payoff(tp=[0, 90, 0, 40], fp=-5)
    >>> ev = rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8], payoff=payoff)
    >>> ev.at(maximize="profit").profit
    125.0
    """

    tp: Any = 0.0
    fp: Any = 0.0
    fn: Any = 0.0
    tn: Any = 0.0

    def __post_init__(self) -> None:
        for outcome, value in vars(self).items():
            if value is None or (isinstance(value, Real) and not math.isfinite(value)):
                raise InputError(f"The payoff {outcome} must be a finite number, not {value}.")

    def terms(self) -> dict[str, tuple[float, Any]]:
        """Each outcome as a factor and what it multiplies.

        Returns
        -------
        dict
            By outcome, a pair: the factor, and an array, a column's name or None.

        Examples
        --------
        >>> import rankcut as rk
        >>> terms = rk.Payoff(tp="0.1*amount", fp=-5).terms()
        >>> terms["tp"], terms["fp"]
        ((0.1, 'amount'), (-5.0, None))
        """
        return {outcome: _term(value) for outcome, value in vars(self).items()}


def _term(value: Any) -> tuple[float, Any]:
    if isinstance(value, Real):
        return float(value), None
    if isinstance(value, str) and (found := _SCALED_COLUMN.fullmatch(value)):
        return float(found["sign"] + (found["factor"] or "1")), found["name"]
    return 1.0, value


@dataclass(frozen=True, eq=False, kw_only=True)
class Request:
    """What to read. Each per-row argument is an array or names a column of ``data``.

    ``scores``, ``by`` and ``features`` hold several such arguments, by name. With ``is_drift``
    there is no label, and the scores are features. With ``awaits_labels`` a label may be missing.
    """

    label: Any = None
    scores: Mapping[str, Any] = field(default_factory=dict)
    data: Any = None
    pos_label: Any = None
    sample_weight: Any = None
    counts: Any = None
    cluster: Any = None
    prevalence: float | None = None
    payoff: Payoff | None = None
    nan_policy: NanPolicy = "raise"
    by: Mapping[str, Any] | None = None
    every: Every | None = None
    date_order: DateOrder | None = None
    meaning: Meaning = field(default_factory=Meaning)
    features: Mapping[str, Any] = field(default_factory=dict)
    is_drift: bool = False
    awaits_labels: bool = False
    most_segments: int = MAX_LISTED

    def __post_init__(self) -> None:
        share = self.prevalence
        if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
            raise InputError(f"prevalence must be between 0 and 1, such as 0.002, not {share!r}.")
        if self.nan_policy not in ("raise", "omit"):
            raise InputError(f'nan_policy must be "raise" or "omit", not {self.nan_policy!r}.')
        if self.payoff is not None and not isinstance(self.payoff, Payoff):
            raise InputError("payoff must be a Payoff, such as rk.Payoff(tp=100, fp=-5).")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f'date_order must be "dmy", "mdy" or "ymd", not {self.date_order!r}.')
        if self.every not in (None, *EVERY):
            raise InputError(f"every must be one of {text.listing(EVERY)}, not {self.every!r}.")
        if len(self.scores) > MAX_MODELS and not self.is_drift:
            raise LimitError(f"{len(self.scores):,} models are past the limit of {MAX_MODELS}.")
        self.scales  # noqa: B018  so that what the scores mean is checked before they are read

    @property
    def n_paired(self) -> int:
        """How many scores must keep track of each other's rows."""
        return 1 if self.is_drift else len(self.scores)

    @cached_property
    def scales(self) -> dict[str, ScoreScale]:
        """By model. A source may add grades that a column declares itself."""
        return self.meaning.scales(self.scores)


class Labels(NamedTuple):
    """The two classes as the user spells them. One that never occurs may be None."""

    positive: Any
    negative: Any


class LeftOut(NamedTuple):
    """How many rows were not used, by reason. The first two need ``nan_policy="omit"``."""

    unlabelled: int = 0
    incomplete: int = 0
    weightless: int = 0

    @property
    def omitted(self) -> int:
        return self.unlabelled + self.incomplete

    @classmethod
    def total(cls, parts: Iterable[Sequence[float]]) -> "LeftOut":
        return cls(*(int(sum(counts)) for counts in zip(*parts, strict=True)))


class Unmatched(NamedTuple):
    """With labels from a second file: the rows that found no label, and the labels no row."""

    rows: int
    labels: int


class SegmentRankings(NamedTuple):
    """A segment's rankings by model.

    Where any row was omitted, ``scored`` holds every row that has the model's score, as one class.
    """

    rankings: dict[str, Ranking]
    left_out: LeftOut
    scored: dict[str, Ranking]


class Dataset(NamedTuple):
    """Rankings by model over all rows, and (with ``by``) the segments in display order."""

    rankings: dict[str, Ranking]
    segments: Mapping[Hashable, SegmentRankings]
    labels: Labels
    left_out: LeftOut
    unmatched: Unmatched | None = None
