"""One model's scores against the truth."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rankcut.api.point import Point
from rankcut.api.summaries import announced, summary_of, warn_if_reversed
from rankcut.core.gridded import combined
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, NotApplicableError, warn
from rankcut.inference.intervals import intervals
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.request import Labels, LeftOut
from rankcut.metrics.cut import Cut, as_cut
from rankcut.metrics.measure import measure, measures, summary_names
from rankcut.metrics.needs import NO_ROWS, absent_class
from rankcut.metrics.registry import METRICS
from rankcut.support.display import Display, Displayed
from rankcut.support.results import Estimate, Frozen, Seed, announce, frame
from rankcut.tables import bands, curves, gains, net_benefit, reliability
from rankcut.tables.distributions import bins_for, distribution_table
from rankcut.tables.gains import LiftEnvelope
from rankcut.tables.squares import squares_table
from rankcut.words import checks, sentences

if TYPE_CHECKING:
    import pandas as pd


class Evaluation(Displayed, Frozen):
    """One model's scores against the truth. Get one from `evaluate` or `evaluate_model`.

    Evaluations of separate rows merge with ``+`` or ``sum``.

    Attributes
    ----------
    labels : Labels
        The ``positive`` and ``negative`` class.
    left_out : LeftOut
        How many rows were not used: ``unlabelled`` ones, ``incomplete`` ones that lack another
        value, and ``weightless`` ones. With `n_rows` they add up to the rows given.

    Examples
    --------
    >>> rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]).metric("roc_auc")
    0.75
    """

    labels: Labels
    left_out: LeftOut
    _name: str
    _sample: Ranking  # as it was drawn, for merging
    _ranking: Ranking  # restated for the prevalence
    _given_prevalence: float | None

    def __init__(
        self,
        name: str,
        sample: Ranking,
        labels: Labels,
        left_out: LeftOut,
        prevalence: float | None = None,
    ) -> None:
        self._hold(labels=labels, left_out=left_out, _name=name, _given_prevalence=prevalence)
        self._hold(_sample=sample, _ranking=sample.at_prevalence(prevalence))

    @property
    def _rows(self) -> Ranking:
        """The ranking, for a table that needs at least one row."""
        if self._ranking.is_empty:
            raise NotApplicableError(f"There is nothing to show: {NO_ROWS}.")
        return self._ranking

    @property
    def n_omitted(self) -> int:
        """How many rows ``nan_policy="omit"`` left out."""
        return self.left_out.omitted

    @property
    def n_rows(self) -> int:
        """The rows used, with ``counts`` but not weights."""
        return self._ranking.n_rows

    @property
    def n_positives(self) -> int:
        """How many of those rows are positive."""
        return self._ranking.positive.n_rows

    @property
    def prevalence(self) -> float:
        """The positives' share of the weight."""
        return float(self._ranking.prevalence)

    @property
    def error_bounds(self) -> dict[str, float]:
        """The most that grouping scores on a grid can have moved a metric; empty when exact."""
        return dict(self._ranking.error_bounds)

    def metric(self, name: str, *, at: Cut | float | None = None, **options: Any) -> float:
        """The value of a metric.

        Parameters
        ----------
        name : str
            Such as ``"roc_auc"``, ``"average_precision"``, ``"ks"`` or ``"recall"``.
        at : Cut or float, optional
            The cut, for a metric of an operating point.
        **options
            ``max_fpr`` for ``partial_auc``; ``beta`` for ``fbeta``.

        Returns
        -------
        float
            NaN, with an `UndefinedWarning`, where the data leave it undefined.

        Examples
        --------
        >>> rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]).metric("recall", at=0.5)
        0.5
        """
        asked = measure(name, at, **options)
        if asked.cut is not None:
            return self.at(asked.cut).metric(name, **asked.options)
        value, reason = asked.value(self._ranking)
        if reason:
            warn(f"NaN for {name}: {reason}.")
        warn_if_reversed(self._ranking, [name])
        return value

    def interval(
        self,
        name: str,
        *,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        method: str | None = None,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> Estimate:
        """A metric with its confidence interval, honouring weights, clusters and prevalence.

        Parameters
        ----------
        name, at, **options
            As for `metric`.
        confidence_level : float, default 0.95
        method : str, optional
            By default, the best-covering one for the metric. ``"delong"`` is pROC's interval
            for the AUC, and ``"bootstrap"`` the percentile bootstrap for any metric.
        n_resamples : int, default 2000
        rng : int, numpy.random.Generator or None, default 0

        Examples
        --------
        >>> ev.interval("roc_auc", method="delong").method
        'delong'
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng)
        return announced(self._ranking, {name: measure(name, at, **options)}, how)[name]

    def summary(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: Cut | float | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """A row per metric, with ``value``, ``low`` and ``high``.

        ``attrs["notes"]`` says what was left out, and why. When scores were grouped on a grid,
        a column ``error_bound`` holds the most that this can have moved each value.

        Examples
        --------
        >>> list(ev.summary().index[:4])
        ['roc_auc', 'gini', 'average_precision', 'ks']
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return summary_of(self._ranking, metrics, at, options)

    def at(
        self,
        cut: Cut | float | None = None,
        /,
        *,
        threshold: float | None = None,
        top: float | None = None,
        top_n: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        min_specificity: float | None = None,
        maximize: str | None = None,
        beta: float | None = None,
        confidence: float | None = None,
    ) -> Point:
        """The operating point for a `Cut`, a threshold, or the keywords of a cut.

        ``at(maximize="ks")`` is where the KS gap falls.

        Examples
        --------
        >>> rk.evaluate([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]).at(min_recall=1).threshold
        0.4
        """
        return Point(
            self._ranking,
            self.labels,
            as_cut(
                cut,
                threshold=threshold,
                top=top,
                top_n=top_n,
                min_precision=min_precision,
                min_recall=min_recall,
                min_specificity=min_specificity,
                maximize=maximize,
                beta=beta,
                confidence=confidence,
            ),
        )

    def curve(self, *, max_points: int | None = None) -> "pd.DataFrame":
        """A row per distinct score, falling, with the counts and rates at that threshold.

        ``max_points`` keeps only that many rows, spread to trace the curves; each stays exact.

        Examples
        --------
        >>> rk.evaluate([0, 1, 1], [0.2, 0.2, 0.8]).curve()[["threshold", "tp", "fp"]]
           threshold  tp  fp
        0        0.8   1   0
        1        0.2   2   1
        """
        if reason := absent_class(METRICS["roc_auc"], self._rows):
            warn(f"NaN for some rates of the curve: {reason}.")
        some = None if max_points is None else curves.thinned_thresholds(self._ranking, max_points)
        return frame(curves.curve_table(self._ranking, some), copy=False)

    def band(
        self,
        kind: str = "roc",
        *,
        grid: Any = 100,
        simultaneous: bool = False,
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """A curve on a grid, with ``low`` and ``high``.

        Parameters
        ----------
        kind : {"roc", "precision_recall", "gain", "lift", "thresholds"}
            ``"thresholds"`` gives ``precision``, ``recall``, ``fpr`` and any ``profit`` at up to
            ``grid`` fixed thresholds, each with its own ``_low`` and ``_high``.
        grid : int or array-like, default 100
            A number of equal steps, or the points themselves.
        simultaneous : bool, default False
            By default the band is pointwise: it holds at each point taken alone. A simultaneous
            band, for ROC only, holds the whole curve at once. ``attrs["band"]`` says which.

        Examples
        --------
        >>> list(ev.band("roc", simultaneous=True).columns)
        ['fpr', 'recall', 'low', 'high']
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        table = bands.band_table(self._rows, kind, grid, options, simultaneous=simultaneous)
        return frame(table, band="simultaneous" if simultaneous else "pointwise")

    def gains(
        self,
        bins: Any = 10,
        *,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """The gains table: a row per bin from the top. A tie across bins is shared pro rata.

        Parameters
        ----------
        bins : int or array-like, default 10
            A number of equal bins, or the cumulative share at which each ends.

        Returns
        -------
        DataFrame
            For the bin alone: ``rows``, ``positives``, ``min_score``, ``max_score``, ``rate``,
            ``bin_lift``. From the top down to it: ``share``, ``cumulative_rows``,
            ``cumulative_positives``, ``cumulative_rate``, ``gain``, ``negative_share``,
            ``lift``, ``ks``, and the intervals ``gain_low``, ``gain_high``, ``lift_low``,
            ``lift_high``.

        Examples
        --------
        >>> rk.evaluate([1, 1, 0, 0], [4, 3, 2, 1]).gains([0.25, 1])["lift"].tolist()
        [2.0, 1.0]
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(gains.gains_table(self._rows, bins, options))

    def lift_envelope(self, grid: Any = 20) -> LiftEnvelope:
        """The lower convex envelope of cumulative lift, by default at 5%, 10%, ... 100%.

        Examples
        --------
        >>> ev.lift_envelope()(0.2) > 1
        True
        """
        return gains.lift_envelope(self._ranking, grid)

    def distributions(self, bins: Any = None) -> "pd.DataFrame":
        """The share of each class, and of all rows, in each bin of the scores.

        Parameters
        ----------
        bins : int or array-like, optional
            About how many, or their edges. The end bins also take any scores beyond them.

        Examples
        --------
        >>> spread = rk.evaluate([0, 1, 1], [0.2, 0.4, 0.8]).distributions([0, 0.5, 1])
        >>> spread["positive_share"].tolist(), spread["negative_share"].tolist()
        ([0.5, 0.5], [1.0, 0.0])
        """
        if reason := absent_class(METRICS["roc_auc"], self._rows):
            warn(f"NaN for the shares of one class: {reason}.")
        return frame(distribution_table(self._ranking, bins_for([self._ranking], bins).edges))

    def ranked(self, max_squares: int = 2000) -> "pd.DataFrame":
        """The squares of `rankcut.plot.ranked`, from the top: one per row, up to ``max_squares``.

        With more rows, or with weights, each of up to 300 squares holds an equal share of them.
        ``rate`` is the share of a square that is positive, with a tie's positives spread evenly;
        ``perfect`` and ``random`` are the same for those two classifiers.

        Examples
        --------
        >>> rk.evaluate([1, 1, 0, 0], [3, 2, 2, 1]).ranked()["rate"].tolist()
        [1.0, 0.0, 1.0, 0.0]
        """
        return frame(squares_table(self._rows, max_squares), "rank")

    def calibration(
        self,
        bins: int = 10,
        *,
        method: str = "quantile",
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """The reliability curve: ``predicted`` against ``observed``, with ``low`` and ``high``.

        Parameters
        ----------
        bins : int, default 10
            Bins of like weight. A tie is never split, so there may be fewer.
        method : {"quantile", "isotonic"}
            ``"isotonic"`` fits a rising curve instead, with a pointwise band.

        Examples
        --------
        >>> rk.evaluate([0, 1, 1, 1], [0.3, 0.3, 0.9, 0.9]).calibration()["observed"].tolist()
        [0.5, 1.0]
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(reliability.reliability_table(self._rows, bins, method, options))

    def spiegelhalter(self) -> Estimate:
        """Spiegelhalter's test of calibration: ``value`` is z, with its ``p_value``.

        Examples
        --------
        >>> ev.spiegelhalter().p_value > 0.01
        True
        """
        found = reliability.spiegelhalter(self._rows)
        announce({"Spiegelhalter's test": found})
        return found

    def net_benefit(
        self,
        thresholds: Any = None,
        *,
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """The decision curve, by default at risks of 1% to 99%.

        Returns
        -------
        DataFrame
            ``threshold``, ``net_benefit`` with its pointwise ``low`` and ``high``,
            ``treat_all``, ``treat_none`` and ``interventions_avoided`` (net, per row).

        Examples
        --------
        >>> rk.evaluate([0, 1, 0, 1], [0.1, 0.6, 0.5, 0.8]).net_benefit([0.5])["net_benefit"].item()
        0.25
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(net_benefit.net_benefit_table(self._rows, thresholds, options))

    def checks(self, *, at: Cut | float | None = None) -> list[str]:
        """What a careful reviewer would raise, in plain words; ``at`` adds checks of that cut.

        Examples
        --------
        >>> ev.checks()
        []
        """
        return checks.run_checks(self._ranking, None if at is None else as_cut(at))

    @property
    def description(self) -> str:
        """Who is in the sample, and how they count."""
        return sentences.sample_sentence(self._ranking, self.labels, self.left_out)

    @property
    def notes(self) -> list[str]:
        """What is left out or approximated, and why."""
        return sentences.sample_notes(self._ranking)

    def _display(self) -> Display:
        found = intervals(
            self._ranking,
            measures(summary_names(self._ranking, at_cut=False), None),
            IntervalOptions(),
        )
        rows = [(METRICS[name].label, str(estimate)) for name, estimate in found.items()]
        reversed_score = checks.reversed_score(self._ranking)
        below = [
            *self.notes,
            *sentences.why_undefined(found.values()),
            *filter(None, [reversed_score]),
        ]
        return Display([self.description], [("", "value (95% interval)"), *rows], below)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        if not isinstance(other, Evaluation):
            return NotImplemented
        samples = self._sample, other._sample
        if not all(sample.design.has_independent_rows for sample in samples):
            raise NotApplicableError(
                "Evaluations with clusters cannot be merged. Evaluate all their rows in one call."
            )
        negatives = {self.labels.negative, other.labels.negative} - {None}
        for differs, what in (
            (self.labels.positive != other.labels.positive or len(negatives) > 1, "labels"),
            (self._given_prevalence != other._given_prevalence, "prevalence"),
            (samples[0].has_payoff != samples[1].has_payoff, "use of a payoff"),
        ):
            if differs:
                raise InputError(
                    f"The evaluations differ in their {what}, so they cannot be merged."
                )
        mine, theirs = (sample.positive.scores.dtype for sample in samples)
        if mine != theirs:
            raise InputError(
                f"One evaluation's scores are {mine} and the other's {theirs}, which a threshold "
                "cuts differently. Give both the same type, or evaluate all the rows in one call."
            )
        labels = Labels(self.labels.positive, next(iter(negatives), None))
        left_out = LeftOut.total([self.left_out, other.left_out])
        return Evaluation(self._name, combined(samples), labels, left_out, self._given_prevalence)

    def __radd__(self, other: int) -> "Evaluation":
        return self if other == 0 else NotImplemented
