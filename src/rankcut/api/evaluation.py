"""One model's scores against the truth."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING, Any

from rankcut.api.paper import paper_column, paper_frame, paper_measures
from rankcut.api.point import Point
from rankcut.api.summaries import announced, summary_of, warn_if_reversed
from rankcut.core.piles import Pile
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, NotApplicableError, warn
from rankcut.inference.intervals import intervals
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.request import Labels, LeftOut, Unmatched
from rankcut.metrics.bounds import error_bounds
from rankcut.metrics.cut import At, as_cut
from rankcut.metrics.measure import measure, measures, summary_names
from rankcut.metrics.needs import NO_ROWS, absent_class
from rankcut.metrics.registry import METRICS
from rankcut.support.display import Display, Displayed
from rankcut.support.results import Estimate, Frozen, Seed, announce, frame
from rankcut.tables import bands, curves, gains, net_benefit, reliability
from rankcut.tables.distributions import bins_for, distribution_table
from rankcut.tables.gains import LiftEnvelope
from rankcut.tables.squares import squares_table
from rankcut.tables.strategy import gains_or_strategy
from rankcut.words import checks, sentences

if TYPE_CHECKING:
    import pandas as pd


class Evaluation(Displayed, Frozen):
    """One model's scores against the truth. Get one from `evaluate` or `evaluate_model`.

    Evaluations of separate rows merge with ``+`` or ``sum``, in time that follows their rows.

    Attributes
    ----------
    labels : Labels
        The ``positive`` and ``negative`` class.
    left_out : LeftOut
        How many rows were not used: ``unlabelled`` ones that lack only the label, ``incomplete``
        ones that lack another value, and ``weightless`` ones. With `n_rows` they add up to the rows
        given.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
    >>> ev.n_rows, ev.n_positives, round(ev.metric("roc_auc"), 3)
    (6, 3, 0.889)
    >>> (ev + rk.evaluate([0, 1], [0.2, 0.8])).n_rows
    8
    """

    labels: Labels
    left_out: LeftOut
    _name: str
    _given_prevalence: float | None
    _unmatched: Unmatched | None
    _drawn: Ranking | Pile

    def __init__(
        self,
        name: str,
        sample: Ranking | Pile,
        labels: Labels,
        left_out: LeftOut,
        prevalence: float | None = None,
        unmatched: Unmatched | None = None,
    ) -> None:
        self._hold(labels=labels, left_out=left_out, _name=name, _given_prevalence=prevalence)
        self._hold(_drawn=sample, _unmatched=unmatched)
        if isinstance(sample, Ranking):
            self._hold(_ranking=sample.at_prevalence(prevalence))

    @cached_property
    def _ranking(self) -> Ranking:
        """Restated for the prevalence. That of a sum is merged when it is first read."""
        return self._pile.merged().at_prevalence(self._given_prevalence)

    @property
    def _pile(self) -> Pile:
        return Pile(self._drawn) if isinstance(self._drawn, Ranking) else self._drawn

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
        return dict(error_bounds(self._ranking))

    def metric(self, name: str, *, at: At | None = None, **options: Any) -> float:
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

        Notes
        -----
        ``ks`` is the two-sample Kolmogorov-Smirnov statistic (see Hodges), ``partial_auc`` has
        McClish's standardisation, the calibration slope and intercepts are Cox's regression on the
        logit, and the parts of the Brier score are those of Dimitriadis and others.

        References
        ----------
        - Fawcett (2006). An introduction to ROC analysis. *Pattern Recognition Letters* 27,
          861-874.
        - Hodges (1958). The significance probability of the Smirnov two-sample test. *Arkiv för
          Matematik* 3, 469-486.
        - McClish (1989). Analyzing a portion of the ROC curve. *Medical Decision Making* 9,
          190-195.
        - Cox (1958). Two further applications of a model for binary regression. *Biometrika* 45,
          562-565.
        - Dimitriadis, Gneiting and Jordan (2021). Stable reliability diagrams for probabilistic
          classifiers. *Proceedings of the National Academy of Sciences* 118(8).

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> round(ev.metric("roc_auc"), 3)
        0.889
        >>> ev.metric("precision", at=0.4)
        0.75
        >>> ev.metric("recall", at=rk.Cut(top_n=4))
        1.0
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
        at: At | None = None,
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
            The level of the interval, between 0 and 1.
        method : str, optional
            By default, the best-covering one for the metric. ``"delong"`` is pROC's interval
            for the AUC, and ``"bootstrap"`` the percentile bootstrap for any metric.
        n_resamples : int, default 2000
            How many resamples to draw where there is no formula, from 20 to 100,000.
        rng : int, numpy.random.Generator or None, default 0
            Seeds the resamples. None gives different ones each time.

        Returns
        -------
        Estimate
            Its ``method`` names how the interval was made.

        Notes
        -----
        By default the AUC and Gini get DeLong's variance, but on the logit scale. Rates at a fixed
        threshold get Wilson's interval, at the effective sample size. Other smooth metrics get the
        delta method. The rest, and any metric at a cut that the data chose, get a Poisson
        bootstrap of pooled scores, which chooses the cut again in each resample. An interval also
        reaches as far as three rows that the sample has not met could move it (the rule of three).
        The manual's page on intervals gives each formula.

        References
        ----------
        - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
          receiver operating characteristic curves: a nonparametric approach. *Biometrics* 44,
          837-845.
        - Wilson (1927). Probable inference, the law of succession, and statistical inference.
          *Journal of the American Statistical Association* 22, 209-212.
        - Hanley and Lippman-Hand (1983). If nothing goes wrong, is everything all right?
          Interpreting zero numerators. *JAMA* 249, 1743-1745.
        - Hanley and MacGibbon (2006). Creating non-parametric bootstrap samples using Poisson
          frequencies. *Computer Methods and Programs in Biomedicine* 83, 57-62.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.interval("roc_auc")
        0.817 (0.763 to 0.861)
        >>> ev.interval("recall", at=0.5, confidence_level=0.9)
        0.664 (0.589 to 0.731)
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng)
        return announced(self._ranking, {name: measure(name, at, **options)}, how)[name]

    def summary(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """Several metrics with their intervals, each by the default method of `interval`.

        Parameters
        ----------
        metrics : list of str, optional
            By default the usual ones that apply: those over all thresholds, or with ``at`` those
            of the cut.
        at : Cut or float, optional
            The cut, for the metrics that need one.
        confidence_level, n_resamples, rng
            As for `Evaluation.interval`.

        Returns
        -------
        DataFrame
            Indexed by ``metric``, with ``value``, ``low`` and ``high``. When scores were grouped
            on a grid, ``error_bound`` holds the most that this can have moved each value.
            ``attrs["notes"]`` says what was left out, and why.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.summary(["roc_auc", "precision", "recall"], at=0.5).round(2)
                   value   low  high
        metric
        roc_auc     0.82  0.76  0.86
        precision   0.77  0.68  0.84
        recall      0.66  0.57  0.74
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return summary_of(self._ranking, metrics, at, options)

    def table(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """The `summary` as text for a paper, which pandas turns into Markdown or LaTeX.

        Parameters
        ----------
        metrics : list of str, optional
            By default the AUC, and with a cut also ``"threshold"``, sensitivity, specificity, PPV
            and NPV.
        at, confidence_level, n_resamples, rng
            As for `summary`.

        Returns
        -------
        DataFrame
            A row for each metric. A rate is followed by its counts.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0, 1], [16, 84], [180, 20])
        >>> ev.table(["sensitivity"], at=1).loc["Sensitivity"].item()
        '84.0% (75.6 to 89.9), 84/100'
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        found = announced(self._ranking, asked := paper_measures(metrics, at), options)
        cells = paper_column(asked, found, self._ranking, lambda cut: cut)
        return paper_frame({self._name: cells}, asked, options)

    def at(
        self,
        cut: At | None = None,
        /,
        *,
        threshold: float | str | None = None,
        top: float | None = None,
        top_n: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_fpr: float | None = None,
        min_npv: float | None = None,
        maximize: str | None = None,
        beta: float | None = None,
        confidence: float | None = None,
    ) -> Point:
        """The operating point for a `Cut`, a threshold, or the keywords of a cut.

        Parameters
        ----------
        cut : Cut, float or Point, optional
            A rule, a threshold, or a point that was chosen earlier. Give this or the keywords, not
            both.
        threshold : float, optional
            Flag this score or grade, and all that are more likely positive. Takes nothing else.
        top, top_n : float, optional
            Flag at most this share of the rows, or this many.
        min_precision, min_recall, min_sensitivity, min_specificity, min_npv : float, optional
            The least that the rate may be, from 0 to 1. Sensitivity is recall.
        max_fpr : float, optional
            The most that the false positive rate may be.
        maximize : str, optional
            The metric to make as large as the limits allow. ``"ks"`` is where the KS gap falls.
        beta : float, optional
            The weight of recall for ``maximize="fbeta"``.
        confidence : float, optional
            Meet the ``min_`` limits on new data with this probability. `Cut` gives the method,
            and how limits combine.

        Returns
        -------
        Point
            The threshold, and every metric there.

        Raises
        ------
        UnreachableError
            If no threshold meets the limits, or the rows are too few for the ``confidence``.

        References
        ----------
        - Clopper and Pearson (1934). The use of confidence or fiducial limits illustrated in the
          case of the binomial. *Biometrika* 26, 404-413.
        - Wiens (2003). A fixed sequence Bonferroni procedure for testing multiple endpoints.
          *Pharmaceutical Statistics* 2, 211-215.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.at(0.5)
        Flagging the top 50% (score >= 0.5) finds 67% of positives, at 67% precision
        >>> ev.at(min_recall=1).threshold
        0.4
        >>> ev.at(maximize="f1", top_n=3).threshold
        0.7
        """
        if isinstance(cut, Point) and cut._ranking is self._ranking:
            cut = cut.cut  # these are the rows that chose it, so it is still in-sample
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
                min_sensitivity=min_sensitivity,
                min_specificity=min_specificity,
                max_fpr=max_fpr,
                min_npv=min_npv,
                maximize=maximize,
                beta=beta,
                confidence=confidence,
            ),
        )

    def curve(self, *, max_points: int | None = None) -> "pd.DataFrame":
        """The counts and rates at every threshold, from which any curve can be drawn.

        Parameters
        ----------
        max_points : int, optional
            Keep at most this many rows (8 or more), spread to trace the curves. Each stays exact.

        Returns
        -------
        DataFrame
            A row per distinct score, falling, numbered from 0: ``threshold``, ``tp``, ``fp``,
            ``fn``, ``tn``, ``share``, ``precision``, ``recall``, ``fpr``, ``lift``, and with a
            payoff ``profit``.

        Examples
        --------
        >>> import rankcut as rk
        >>> rk.evaluate([0, 1, 0, 1], [0.2, 0.2, 0.5, 0.8]).curve().round(2)
           threshold  tp  fp  fn  tn  share  precision  recall  fpr  lift
        0        0.8   1   0   1   2   0.25        1.0     0.5  0.0   2.0
        1        0.5   1   1   1   1   0.50        0.5     0.5  0.5   1.0
        2        0.2   2   2   0   0   1.00        0.5     1.0  1.0   1.0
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
        """A curve on a grid, with its confidence band.

        Parameters
        ----------
        kind : {"roc", "precision_recall", "gain", "lift", "thresholds"}, default "roc"
            ``"thresholds"`` gives ``precision``, ``recall``, ``fpr`` and any ``profit`` at up to
            ``grid`` fixed thresholds, each with its own ``_low`` and ``_high``.
        grid : int or array-like, default 100
            A number of equal steps, or the points themselves.
        simultaneous : bool, default False
            By default the band is pointwise: it holds at each point taken alone. A simultaneous
            band, for ROC only, holds the whole curve at once. ``attrs["band"]`` says which.
        confidence_level, n_resamples, rng
            As for `interval`, but with 1000 resamples by default.

        Returns
        -------
        DataFrame
            A row per point, numbered from 0. The columns are the curve's two axes (``fpr`` and
            ``recall``; ``recall`` and ``precision``; ``share`` and ``gain``; or ``share`` and
            ``lift``), then ``low`` and ``high``. For ``"thresholds"`` they are ``threshold``,
            ``share``, and each metric with its two ends.

        Notes
        -----
        A rate gets Wilson's interval, at the sample size that its variance in a Poisson bootstrap
        implies. The simultaneous band is rankcut's own: it is widened until it holds whole
        resampled curves, and errs wide.

        References
        ----------
        - Wilson (1927). Probable inference, the law of succession, and statistical inference.
          *Journal of the American Statistical Association* 22, 209-212.
        - Hanley and MacGibbon (2006). Creating non-parametric bootstrap samples using Poisson
          frequencies. *Computer Methods and Programs in Biomedicine* 83, 57-62.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.band("roc", grid=[0.1, 0.5]).round(2)
           fpr  recall   low  high
        0  0.1    0.59  0.45  0.71
        1  0.5    0.88  0.80  0.93
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        table = bands.band_table(self._rows, kind, grid, options, simultaneous=simultaneous)
        return frame(table, band="simultaneous" if simultaneous else "pointwise")

    def gains(
        self,
        bins: Any = None,
        *,
        edges: Any = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """The gains table: a row per bin from the top. A tie across bins is shared pro rata.

        With ``edges``, or for grades, it is a strategy table, whose bands hold whole rows.

        Parameters
        ----------
        bins : int or array-like, optional
            A number of equal bins, or the cumulative share at which each ends. By default ten, or
            a band for each grade.
        edges : list, optional
            Your own bands, in the scores' units: each from an edge up to the next, with one more
            under the first edge. For grades, the grade that starts each band.
        confidence_level, n_resamples, rng
            As for `interval`. The intervals are those of ``band("gain")``.

        Returns
        -------
        DataFrame
            A row per bin, numbered from 0. For the bin alone: ``rows``, ``positives``,
            ``min_score``, ``max_score``, ``rate``, ``bin_lift``. From the top down to it:
            ``share``, ``cumulative_rows``, ``cumulative_positives``, ``cumulative_rate``, ``gain``,
            ``negative_share``, ``lift``, ``ks``, and the intervals ``gain_low``, ``gain_high``,
            ``lift_low``, ``lift_high``.

            A strategy table adds the ``band``, ``rate_low``, ``rate_high`` and ``odds`` (negatives
            per positive). If that band and those before it are declined, ``approval_rate`` is the
            share approved, ``false_omission_rate`` the bad rate among them, and with a payoff
            ``profit`` is the total.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.gains(3)[["share", "rows", "positives", "gain", "lift"]].round(2)
           share  rows  positives  gain  lift
        0   0.33   2.0        2.0  0.67   2.0
        1   0.67   2.0        1.0  1.00   1.5
        2   1.00   2.0        0.0  1.00   1.0
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(gains_or_strategy(self._rows, bins, edges, options))

    def lift_envelope(self, grid: Any = 20) -> LiftEnvelope:
        """The lower convex envelope of cumulative lift.

        Parameters
        ----------
        grid : int or array-like, default 20
            A number of equal steps, or the shares at which to read the lift.

        Returns
        -------
        LiftEnvelope
            A function from the share taken to the lift.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> envelope = ev.lift_envelope()
        >>> round(envelope(0.2), 2)
        2.04
        """
        return gains.lift_envelope(self._ranking, grid)

    def distributions(self, bins: Any = None) -> "pd.DataFrame":
        """The share of each class, and of all rows, in each bin of the scores.

        Parameters
        ----------
        bins : int or array-like, optional
            About how many, or their edges. The end bins also take any scores beyond them.

        Returns
        -------
        DataFrame
            A row per bin, rising, numbered from 0: ``from_score``, ``to_score``, ``share``,
            ``positive_share`` and ``negative_share``.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.distributions([0, 0.5, 1]).round(2)
           from_score  to_score  share  positive_share  negative_share
        0         0.0       0.5    0.5            0.33            0.67
        1         0.5       1.0    0.5            0.67            0.33
        """
        if reason := absent_class(METRICS["roc_auc"], self._rows):
            warn(f"NaN for the shares of one class: {reason}.")
        return frame(distribution_table(self._ranking, bins_for([self._ranking], bins).edges))

    def ranked(self, max_squares: int = 2000) -> "pd.DataFrame":
        """The squares of `rankcut.plot.ranked`, from the top.

        Parameters
        ----------
        max_squares : int, default 2000
            Up to this many rows get a square each. With more, or with weights, each of up to 300
            squares holds an equal share of them.

        Returns
        -------
        DataFrame
            Indexed by ``rank``, from 1. ``rows`` is how many a square holds, and ``rate`` the share
            of it that is positive, with a tie's positives spread evenly. ``perfect`` and
            ``random`` are the same share for those two classifiers.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> ev.ranked()["rate"].tolist()
        [1.0, 1.0, 0.0, 1.0, 0.0, 0.0]
        """
        return frame(squares_table(self._rows, max_squares), "rank")

    def calibration(
        self,
        bins: int = 10,
        *,
        edges: Any = None,
        method: str = "quantile",
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """The reliability curve: the observed rate against the predicted one.

        The scores must lie from 0 to 1.

        Parameters
        ----------
        bins : int, default 10
            Bins of like weight. A tie is never split, so there may be fewer.
        edges : list, optional
            Your own bins instead, as for `gains`.
        method : {"quantile", "isotonic", "smooth"}, default "quantile"
            ``"isotonic"`` fits a rising curve instead, and ``"smooth"`` a loess curve. Each has a
            pointwise band, and ignores ``bins``.
        confidence_level, n_resamples, rng
            As for `interval`, but with 1000 resamples by default.

        Returns
        -------
        DataFrame
            By rising score, numbered from 0: ``predicted``, ``observed``, ``low`` and ``high``.
            Bins also have ``rows``, ``positives``, and ``min_score`` or with edges their ``band``.

        Notes
        -----
        Bins get Wilson's interval. The isotonic curve is that of Dimitriadis and others, but its
        band is not theirs: it is Wilson's interval, at the size that the resampled fits imply.
        The smooth curve is Austin and Steyerberg's: local quadratics with a span of 0.75.

        References
        ----------
        - Wilson (1927). Probable inference, the law of succession, and statistical inference.
          *Journal of the American Statistical Association* 22, 209-212.
        - Dimitriadis, Gneiting and Jordan (2021). Stable reliability diagrams for probabilistic
          classifiers. *Proceedings of the National Academy of Sciences* 118(8).
        - Austin and Steyerberg (2019). The Integrated Calibration Index (ICI) and related metrics
          for quantifying the calibration of logistic regression models. *Statistics in Medicine*
          38, 4051-4065.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.calibration()[["predicted", "observed", "low", "high"]].round(2)
           predicted  observed   low  high
        0        0.1      0.12  0.07  0.20
        1        0.3      0.27  0.19  0.36
        2        0.6      0.66  0.52  0.78
        3        0.9      0.88  0.76  0.94
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(reliability.reliability_table(self._rows, bins, method, options, edges))

    def spiegelhalter(self) -> Estimate:
        """Spiegelhalter's test that the scores, from 0 to 1, are the true probabilities.

        Returns
        -------
        Estimate
            ``value`` is z, and ``p_value`` is two-sided. There is no interval.

        Notes
        -----
        With weights, clusters or a prevalence, the variance is estimated from the sample's design
        in place of the paper's formula.

        References
        ----------
        - Spiegelhalter (1986). Probabilistic prediction in patient management and clinical trials.
          *Statistics in Medicine* 5, 421-433.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.spiegelhalter()
        0.170, p = 0.865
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
        """The decision curve: ``(tp - fp * t / (1 - t)) / rows`` from acting at each risk ``t``.

        The scores must lie from 0 to 1.

        Parameters
        ----------
        thresholds : array-like, optional
            The risks, from 0 to under 1. By default 1% to 99%.
        confidence_level, n_resamples, rng
            As for `interval`, but with 1000 resamples by default.

        Returns
        -------
        DataFrame
            A row per risk, numbered from 0: ``threshold``, ``net_benefit`` with its pointwise
            ``low`` and ``high``, ``treat_all``, ``treat_none`` and ``interventions_avoided`` (net,
            per row).

        Notes
        -----
        The interval is rankcut's addition: a resampled standard error, widened for kinds of row
        that the sample has not met.

        References
        ----------
        - Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating
          prediction models. *Medical Decision Making* 26, 565-574.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> ev.net_benefit([0.2, 0.5])[["threshold", "net_benefit", "treat_all"]].round(3)
           threshold  net_benefit  treat_all
        0        0.2        0.267      0.233
        1        0.5        0.180     -0.227
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(net_benefit.net_benefit_table(self._rows, thresholds, options))

    def checks(self, *, at: At | None = None) -> list[str]:
        """Signs of trouble, in plain words.

        It looks for hard labels as scores, a reversed score, leakage, few rows and miscalibration.

        Parameters
        ----------
        at : Cut or float, optional
            Also look for a large tie at this cut.

        Returns
        -------
        list of str
            A finding for each check that fires.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
        >>> for finding in ev.checks():
        ...     print(finding.split(".")[0])
        The data hold few positives (3 positives), so every figure is rough
        """
        return checks.run_checks(self._ranking, None if at is None else as_cut(at))

    @property
    def description(self) -> str:
        """Who is in the sample, and how they count."""
        return sentences.sample_sentence(self._ranking, self.labels, self.left_out, self._unmatched)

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
        piles = self._pile, other._pile
        samples = piles[0].example, piles[1].example
        if not all(sample.design.has_independent_rows for sample in samples):
            raise NotApplicableError(
                "Evaluations with clusters cannot be merged. Evaluate all their rows in one call."
            )
        negatives = {self.labels.negative, other.labels.negative} - {None}
        for differs, what in (
            (self.labels.positive != other.labels.positive or len(negatives) > 1, "labels"),
            (self._given_prevalence != other._given_prevalence, "prevalence"),
            (
                samples[0].scale != samples[1].scale
                and len({replace(one.scale, response_method=None) for one in samples}) > 1,
                "direction, logits, grades or names",
            ),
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
        left_out = LeftOut(*map(add, self.left_out, other.left_out, strict=True))
        return Evaluation(self._name, Pile(piles), labels, left_out, self._given_prevalence)

    def __radd__(self, other: int) -> "Evaluation":
        return self if other == 0 else NotImplemented
