"""What a cut chosen from the data will do on rows that played no part in the choice."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.core.counts import Counts
from rankcut.core.ranking import Ranking
from rankcut.errors import NotApplicableError
from rankcut.inference import scales
from rankcut.inference.assurance import resolve
from rankcut.inference.information import too_little
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import edges_around, resample
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import applies
from rankcut.metrics.registry import BOTH, METRICS, Metric
from rankcut.metrics.search import best_index, possible
from rankcut.support import text
from rankcut.support.results import Array, Estimate, frame

if TYPE_CHECKING:
    import pandas as pd

_REPORTED = ("share", "precision", "recall", "specificity", "f1", "lift", "profit", "money_caught")
_SAID = ("precision", "recall", "profit", "money_caught")


@dataclass(frozen=True, repr=False)
class Validation:
    """A cut, chosen again in each resample and scored on the rows left out.

    Get one from `Point.validate`.

    Attributes
    ----------
    in_sample, expected : dict
        By metric: the figure on the rows that chose the cut, and the one to expect on new rows.
    threshold : Estimate
        The threshold, and the range in which the resamples put it. For grades, these are grades.
    reachable : float
        The share of resamples in which some threshold met the limits.
    limited : tuple of str
        The rates that the cut limits.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> checked = rk.evaluate_model(model, X[1000:], y[1000:]).at(maximize="f1").validate()
    >>> round(checked.optimism["f1"], 2), checked.reachable
    (0.01, 1.0)
    """

    in_sample: dict[str, float]
    expected: dict[str, float]
    threshold: Estimate
    reachable: float
    limited: tuple[str, ...] = ()

    @property
    def optimism(self) -> dict[str, float]:
        """By metric, the in-sample figure minus the expected one."""
        return {name: value - self.expected[name] for name, value in self.in_sample.items()}

    def summary(self) -> "pd.DataFrame":
        """The in-sample figures beside those to expect on new rows.

        Returns
        -------
        DataFrame
            Indexed by ``metric``, with ``in_sample``, ``expected`` and ``optimism``.

        Examples
        --------
        >>> import rankcut as rk
        >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
        >>> X, y = rk.datasets.blobs(2000)
        >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
        >>> checked = rk.evaluate_model(model, X[1000:], y[1000:]).at(maximize="f1").validate()
        >>> checked.summary().loc[["precision", "f1"]].round(2)
                   in_sample  expected  optimism
        metric
        precision       0.70      0.69      0.01
        f1              0.77      0.76      0.01
        """
        columns = {
            n: list(getattr(self, n).values()) for n in ("in_sample", "expected", "optimism")
        }
        return frame({"metric": list(self.expected), **columns}, "metric")

    def __repr__(self) -> str:
        names = [name for name in self.expected if name in (*_SAID, *self.limited)]
        is_flattered = any(abs(gap) > 0 for gap in self.optimism.values())
        figures = ", ".join(
            f"{metric.in_a_sentence} {metric.show(self.expected[metric.called])}"
            + f" (in-sample {metric.show(self.in_sample[metric.called])})" * is_flattered
            for metric in (METRICS[name] for name in names)
        )
        same = "" if is_flattered else ", as on these rows: there is no optimism to remove"
        low, high = self.threshold.low, self.threshold.high
        where = f"{low} and {high}"
        if not (isinstance(low, str) or isinstance(high, str)):
            # Enough digits that two scores which differ are not shown as one.
            digits = next((n for n in range(4, 17) if f"{low:.{n}g}" != f"{high:.{n}g}"), 6)
            where = f"{low:.{digits}g} and {high:.{digits}g}"
        misses = (
            f" The limits were out of reach in {text.percent(1 - self.reachable)} of resamples."
        )
        return (
            f"On new data, expect {figures}{same}. Chosen again, the threshold falls between "
            f"{where} {text.level(self.threshold.confidence_level)} of the time."
        ) + (misses if self.reachable < 1 else "")


def validate(ranking: Ranking, cut: Cut, options: IntervalOptions) -> Validation:
    if reason := too_little(ranking, BOTH):
        raise NotApplicableError(f"A cut cannot be validated when {reason}.")
    chosen_threshold, rule = resolve(ranking, cut)
    threshold = ranking.scale.level(chosen_threshold)
    aim = [] if rule.threshold is not None else [rule.aim.name]
    names = [
        n for n in dict.fromkeys([*_REPORTED, *aim, *cut.limited]) if applies(METRICS[n], ranking)
    ]
    measures = [measure(name, rule) for name in names]

    def choose_and_score(drawn: Ranking, left: Ranking) -> Any:
        if rule.threshold is not None:
            chosen = np.full(np.shape(drawn.total), threshold)
            inside, counts = drawn.counts_at(threshold), left.counts_at(threshold)
        else:
            thresholds = np.concatenate([[math.inf], drawn.placement.steps.thresholds])
            index, found = best_index(drawn.table, rule, possible(drawn, len(thresholds)))
            chosen = np.where(found, thresholds[index], np.nan)
            inside, counts = drawn.table.pick(index), left.table.pick(index)
        bases = (_base(one.metric, inside) for one in measures)
        scored = counts.tp, counts.fp, counts.positives, counts.negatives, *counts.money.values()
        return np.stack([chosen, *(one[..., 0] for one in (*bases, *scored))], axis=-1)

    edges = [edges_around(ranking, threshold)]
    draws = resample([ranking], edges, choose_and_score, options, left_out=True).draws
    reached = draws[~np.isnan(draws[:, 0])]
    bases, scored = np.hsplit(reached[np.isfinite(reached[:, 1:]).all(axis=1), 1:], [len(names)])
    counts = ranking.counts_at(threshold)
    expected = [
        one.of_counts(_pooled(scored, base, counts)).item()
        for one, base in zip(measures, bases.T, strict=True)
    ]
    levels = scales.quantiles(draws[:, 0], [options.tail, 1 - options.tail]).tolist()
    low, high = map(ranking.scale.threshold, levels[:: -1 if ranking.scale.is_lower else 1])
    se = float(scales.spread(draws[:, 0]))
    seen = {name: one.of_counts(counts).item() for name, one in zip(names, measures, strict=True)}
    return Validation(
        seen,
        # A cut that looks at no label has no optimism to remove.
        dict(zip(names, expected, strict=True)) if rule.reads_labels else dict(seen),
        Estimate(chosen_threshold, low, high, se, "bootstrap", options.confidence_level),
        len(reached) / len(draws),
        tuple(cut.limited),
    )


def _base(metric: Metric, counts: Counts) -> Array:
    """What a rate is a share of."""
    if not metric.cells:
        return np.ones_like(counts.tp)
    hits, misses = metric.cells
    return np.asarray(sum(getattr(counts, cell) for cell in (*hits, *misses)))


def _pooled(scored: Array, base: Array, like: Counts) -> Counts:
    """The mean counts left out, as a rate among the few rows of one resample is biased.

    They are taken per unit of ``base``, so that a resample does not count more for flagging more.
    """
    weights = np.divide(1, base, out=np.zeros_like(base), where=base > 0)
    with np.errstate(invalid="ignore"):
        tp, fp, positives, negatives, *money = (weights @ scored / weights.sum())[:, None]
    return Counts(tp, fp, positives, negatives, dict(zip(like.money, money, strict=True)))
