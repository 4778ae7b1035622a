"""Users' own metrics."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rankcut.api.point import Point
from rankcut.core.counts import Counts
from rankcut.errors import InputError
from rankcut.metrics.registry import METRICS, Metric

# A metric of a cut is an attribute of a point, and a word in a requirement.
_TAKEN = {*dir(Point), *Point.__annotations__, "psi"}
_ROUNDING = 1e-9


def register_metric(
    function: Callable[[Any], Any] | None = None,
    *,
    name: str | None = None,
    label: str | None = None,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    higher_is_better: bool | None = True,
    is_share: bool = False,
) -> Callable[[Any], Any]:
    """Add a metric of a cut, for this process. Can be used as a decorator.

    It becomes an attribute of every `Point`, gets intervals, and can be named wherever a metric of
    a cut can: in ``maximize``, a difference, a scorer or a requirement. A summary lists it only if
    asked to.

    Parameters
    ----------
    function : callable
        Takes counts with the attributes ``tp``, ``fp``, ``fn`` and ``tn``, and gives the metric.
        They are weighted, and may be arrays of many thresholds or resamples, so use arithmetic and
        NumPy's elementwise functions, not ``if`` or ``max``.
    name : str, optional
        An identifier; by default the function's name. It may replace a metric that you added, but
        not one of rankcut's own.
    label : str, optional
        What charts and sentences call it. By default it is made from the name.
    bounds : pair of float, optional
        The lowest and highest value that it can take; unbounded by default. Intervals stay within
        them, and a value outside them is refused.
    higher_is_better : bool or None, default True
        None if neither way is better. A cut can maximize it only if this is True.
    is_share : bool, default False
        Write it as a percentage.

    Returns
    -------
    callable
        ``function``, unchanged. Without one, a decorator that takes it.

    Examples
    --------
    >>> import rankcut as rk
    >>> @rk.register_metric
    ... def jaccard(counts):
    ...     return counts.tp / (counts.tp + counts.fp + counts.fn)
    >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
    >>> ev.at(0.5).jaccard
    0.5
    >>> ev.at(maximize="jaccard").threshold
    0.4
    """
    lowest, highest = map(float, bounds)
    if not lowest < highest:
        raise InputError(f"bounds must be the lowest value and then the highest, not {bounds!r}.")

    def register(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        known = name or function.__name__
        if known in METRICS and not METRICS[known].is_users:
            raise InputError(f"{known!r} is one of rankcut's own metrics. Pass another name=.")
        if not known.isidentifier() or known.startswith("_") or known in _TAKEN:
            raise InputError(f'{known!r} cannot name a metric. Pass name=, such as "jaccard".')
        METRICS[known] = Metric(
            known,
            label or known.replace("_", " ").capitalize(),
            partial(_within, function, known, lowest, highest),
            ("cut",),
            (lowest, highest),
            higher_is_better,
            in_summary=False,
            is_share=is_share,
            is_users=True,
        )
        return function

    return register if function is None else register(function)


def _within(
    function: Callable[[Any], Any], name: str, lowest: float, highest: float, counts: Counts
) -> Any:
    """Intervals are cut off at the bounds, so wrong ones would give wrong intervals."""
    try:
        values = np.asarray(function(counts), float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} failed: {error} The counts may be arrays, so use NumPy rather than if or max."
        ) from error
    if (outside := values[(values < lowest - _ROUNDING) | (values > highest + _ROUNDING)]).size:
        raise InputError(
            f"{name} gave {outside[0]:g}, outside its bounds of {lowest:g} to {highest:g}. "
            "Register it with other bounds=."
        )
    return values
