"""One question to put to a ranking: a metric, its options and perhaps a cut."""

import inspect
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.batch import Batch
from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking, memoized
from rankcut.errors import InputError
from rankcut.metrics.cut import At, Cut, as_cut
from rankcut.metrics.needs import absent_class, applies, require
from rankcut.metrics.registry import METRICS, Metric, lookup
from rankcut.metrics.search import counts_for
from rankcut.support import text

_ROUNDING = 1e-13
_MOST_KEPT = 64


@memoized
def _counts_by_cut(ranking: Ranking) -> dict[tuple[Cut, type], Counts]:
    return {}


class Measure(NamedTuple):
    metric: Metric
    options: Mapping[str, Any]
    cut: Cut | None

    def subject(self, ranking: Ranking) -> Ranking:
        """The ranking to measure: a finer one if only order matters, and with the unlabelled
        rows if no label does.
        """
        if ranking.scored and not self.metric.reads_labels:
            return ranking.scored
        return ranking.finest if self.metric.needs_only_order else ranking

    def level(self, ranking: Ranking) -> Any:
        """Its fixed threshold, on the ranking's own scale."""
        assert self.cut is not None
        return ranking.scale.level(self.cut.threshold)

    def of(self, ranking: Ranking) -> Any:
        """The value, or one per resample; NaN where undefined, with no warning."""
        ranking = self.subject(ranking)
        if absent_class(self.metric, ranking):
            return np.full(np.shape(ranking.total), np.nan)
        if self.cut is None:
            with np.errstate(all="ignore"):
                return self.metric.function(ranking, **self.options)
        # A threshold's type is part of the key because it decides how float32 scores compare.
        key = (self.cut, type(self.cut.threshold))
        latest = _counts_by_cut(ranking)
        if (counts := latest.get(key)) is None:
            if len(latest) >= _MOST_KEPT:
                latest.clear()
            counts = latest[key] = counts_for(ranking, self.cut)
        return self.of_counts(counts)[..., 0]

    def of_counts(self, counts: Counts) -> Any:
        with np.errstate(all="ignore"):
            return self.metric.function(counts, **self.options)

    def value(self, ranking: Ranking) -> tuple[float, str | None]:
        """The value on the sample, and the reason if it is NaN."""
        value, reason = self.values(ranking)
        return float(value), reason

    def values(self, ranking: Ranking) -> tuple[Any, str | None]:
        """The same, or for a batch the value of each segment. They are all NaN, or none is."""
        require(self.metric, ranking)
        values: Any = self.of(ranking)
        if not (is_batch := isinstance(ranking, Batch)):
            values = float(values)
        if math.isnan(values[0] if is_batch else values):
            why = "among the labelled rows " * bool(ranking.scored) + self.metric.undefined
            return values, absent_class(self.metric, ranking) or why
        return (self.within_bounds(values) if is_batch else float(self.within_bounds(values))), None

    def within_bounds(self, values: Any) -> Any:
        """Sums of weights round, and may land a hair to either side of a bound."""
        lowest, highest = self.metric.bounds
        is_top = (values > highest - _ROUNDING) & (values < highest + _ROUNDING)
        is_under = (values > lowest - _ROUNDING) & (values < lowest)
        if is_top is False and is_under is False:
            return values
        return np.where(is_top, highest, np.where(is_under, lowest, values))


def measure(name: str, at: At | None = None, **options: Any) -> Measure:
    """Check a user's choice of metric, cut and options."""
    metric = lookup("ks_gap" if name == "ks" and at is not None else name)
    if at is None and "cut" in metric.needs:
        raise InputError(f"{name} depends on a cut: pass at=, such as at=0.5 or rk.Cut(top=0.1).")
    if at is not None and "cut" not in metric.needs:
        raise InputError(f"{name} covers every threshold, so it takes no cut. Leave out at=.")
    cut = None if at is None else as_cut(at)
    if options and (unknown := options.keys() - option_names(metric)):
        hint = " Only average() and difference() take it." * ("weights" in unknown)
        raise InputError(f"{name} has no option {text.listing(unknown)}.{hint}")
    if cut is not None and cut.beta and name == "fbeta":
        options = {"beta": cut.beta, **options}
    return Measure(metric, options, cut)


def measures(names: str | Iterable[str], at: At | None) -> dict[str, Measure]:
    """Several metrics by name. The cut goes to those that need one."""
    listed = [names] if isinstance(names, str) else names
    return {name: measure(name, at if "cut" in lookup(name).needs else None) for name in listed}


def option_names(metric: Metric) -> list[str]:
    if not inspect.isfunction(metric.function):
        return []
    return list(inspect.signature(metric.function).parameters)[1:]


def summary_names(ranking: Ranking, *, at_cut: bool) -> list[str]:
    """The metrics listed by default, for the whole ranking or for a cut."""
    return [
        name
        for name, metric in METRICS.items()
        if metric.in_summary and ("cut" in metric.needs) == at_cut and applies(metric, ranking)
    ]
