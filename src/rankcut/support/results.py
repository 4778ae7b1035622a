"""The shapes that answers come in."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import FrozenInstanceError, dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from rankcut.errors import warn
from rankcut.support import text

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

type Array = NDArray[Any]
type Seed = int | np.random.Generator | None
# Columns by name. Tables stay in this form inside, so that the command never imports pandas.
type Table = dict[str, Any]


class Frozen:
    """A result whose attributes cannot be changed, since the rest was worked out from them."""

    def _hold(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    if not TYPE_CHECKING:  # a type checker would take these as leave to set any attribute

        def __setattr__(self, name, value=None):
            raise FrozenInstanceError(
                f"{type(self).__name__}.{name} cannot be changed. Ask for a new result instead."
            )

        __delattr__ = __setattr__


@dataclass(frozen=True, repr=False)
class Estimate:
    """A value with its confidence interval.

    ``float(estimate)`` is the value. A format, as in ``f"{estimate:.1%}"``, applies to the value
    and to both ends, and leaves out any p-value.

    Attributes
    ----------
    value, low, high : float
        The estimate and the ends of its interval.
    se : float
        The standard error.
    method : str
        How the interval was made.
    confidence_level : float
        The level of the interval.
    p_value : float or None
        Two-sided, against zero, for a difference or a test.
    reason : str or None
        Why the value or the interval is NaN or infinite.
    margin : float or None
        If there is one, the p-value is one-sided, for being worse by less than this.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> recall = ev.interval("recall", at=0.5)
    >>> recall
    0.664 (0.574 to 0.743)
    >>> round(recall.low, 3), recall.method
    (0.574, 'wilson')
    >>> f"{recall:.1%}"
    '66.4% (57.4% to 74.3%)'
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    se: float = math.nan
    method: str = "none"
    confidence_level: float = 0.95
    p_value: float | None = None
    reason: str | None = None
    margin: float | None = None

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        tested = self.p_value is not None and not math.isnan(self.p_value)
        within = (
            ""
            if self.margin is None
            else f" (one-sided) for being worse by less than {self.margin:g}"
        )
        return self.describe() + (f", {text.p_value(self.p_value or 0)}{within}" if tested else "")

    def __repr__(self) -> str:
        return f"{self}: {self.reason}" if self.reason else str(self)

    def __format__(self, spec: str) -> str:
        return self.describe(lambda number: format(number, spec)) if spec else str(self)

    def describe(self, show: Callable[[float], str] = text.number) -> str:
        """The value and its interval in words.

        Parameters
        ----------
        show : callable, optional
            Writes one number as text. By default, as when the estimate is printed.

        Returns
        -------
        str
            The value, with the interval in brackets if there is one.

        Examples
        --------
        >>> import rankcut as rk
        >>> rk.Estimate(1250, 900, 1600).describe("€{:,.0f}".format)
        '€1,250 (€900 to €1,600)'
        """
        if any(isinstance(end, str) for end in (self.value, self.low, self.high)):  # grades
            return f"{self.value} ({self.low} to {self.high})"
        if math.isnan(self.low) or self.low == math.inf:
            return show(self.value)
        if show is text.number and abs(self.value) < 0.01 and 0 < self.high - self.low < 0.001:
            show = "{:.3g}".format  # three decimals would show no interval at all
        return f"{show(self.value)} ({show(self.low)} to {show(self.high)})"


def announce(estimates: Mapping[str, Estimate]) -> None:
    """Warn once for each distinct reason that left some of ``estimates`` undefined."""
    names: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        if estimate.reason and math.isinf(estimate.low):
            warn(f"{text.printable(name)} is infinite: {estimate.reason}.")
        elif estimate.reason:
            what = name if math.isnan(estimate.value) else f"the interval of {name}"
            names.setdefault(estimate.reason, []).append(what)
    for reason, undefined in names.items():
        shown = ", ".join(undefined[:8]) + (" and more" if len(undefined) > 8 else "")
        warn(f"NaN for {text.printable(shown)}: {reason}.")


def frame(
    table: Table, index: str | list[str] | None = None, *, copy: bool = True, **attrs: object
) -> "pd.DataFrame":
    """A table as users get it, on its own copy of the data unless the table owns its arrays."""
    import pandas as pd

    result = pd.DataFrame(table, copy=copy)
    if index:
        result = result.set_index(index)
    result.attrs.update(attrs)
    return result


def estimate_columns(estimates: Iterable[Estimate]) -> Table:
    """Estimates as the columns ``value``, ``low`` and ``high``."""
    listed = list(estimates)
    return {name: [getattr(one, name) for one in listed] for name in ("value", "low", "high")}
