"""The collection that users hold."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from rankcut.api import averages, frames
from rankcut.api.changes import Changes
from rankcut.api.class_members import ClassMembers
from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key, Members, Values
from rankcut.api.point import Point
from rankcut.api.ratios import gap_texts, ratio_contrasts, ratios_of
from rankcut.api.sampled import within_segments
from rankcut.api.segment_members import SegmentMembers, segments_in
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError, NotApplicableError, ReversedScoreWarning, warn
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import At, as_cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.registry import lookup
from rankcut.support import text
from rankcut.support.display import Display, Displayed
from rankcut.support.results import Estimate, Frozen, Seed, announce, frame
from rankcut.tables.contrasts import contrast_table
from rankcut.tables.drift import DriftOptions
from rankcut.tables.net_benefit import net_benefit_difference_table
from rankcut.tables.swaps import swap_table
from rankcut.words.checks import WARN_OF_REVERSAL
from rankcut.words.verdicts import joined

if TYPE_CHECKING:
    import pandas as pd


class UnknownMemberError(InputError, KeyError):
    """A collection has no model, segment or fold of that name."""

    __str__ = InputError.__str__


class Collection(Displayed, Frozen, Mapping[Hashable, Any]):
    """Several evaluations. Get one from `compare`, `segments`, `one_vs_rest` or `cross_validate`.

    It maps the names of its segments, classes or folds, or else of its models, to evaluations.
    With several models and several parts, one name gives a smaller collection and
    ``parts[model, part]`` an evaluation. A list of segments, or a stretch of time such as
    ``"2026-01..2026-06"`` or ``"2026-Q1"``, gives their rows together, here and wherever a segment
    is named.

    Attributes
    ----------
    relation : str
        How the members relate, which decides how they are compared.
    models : list of str
        The names of the models.
    overall : Evaluation or Collection
        The rows of every segment together, or every pair of a row and a class. Folds have none.
    out_of_fold : Evaluation or Collection
        The held-out scores of every fold together. Only folds have them.

    Examples
    --------
    >>> import rankcut as rk
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
    >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
    >>> both = rk.compare(y, {"old": old, "new": new})
    >>> list(both), both.relation
    (['old', 'new'], 'paired')
    >>> both["new"].metric("roc_auc")
    0.9375
    """

    _members: Members

    def __init__(self, members: Members) -> None:
        self._hold(_members=members)

    def _warn_if_reversed(self, names: Iterable[str] = WARN_OF_REVERSAL) -> None:
        if any(lookup(name).name in WARN_OF_REVERSAL for name in names) and self._members.reversals:
            (first, finding), *others = self._members.reversals.items()
            more = f" The same goes for {joined([name for name, _ in others])}." if others else ""
            warn(text.printable(f"{first}: {finding}{more}"), ReversedScoreWarning)

    @property
    def relation(self) -> str:
        """``"paired"`` (same rows), ``"disjoint"`` (segments), ``"classes"`` or ``"folds"``."""
        return self._members.relation

    @property
    def models(self) -> list[str]:
        """The names of the models."""
        return list(self._members.models)

    @property
    def overall(self) -> Any:
        """The evaluation, or paired collection, over the rows of every segment together."""
        return _simplest(self._members.of_part(None))

    @property
    def out_of_fold(self) -> Any:
        """The held-out scores of every fold, pooled: an evaluation, or a paired collection.

        A row that several folds held out counts once, with the first of its scores.
        """
        return _simplest(self._members.out_of_fold)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._members.parts or self._members.models)

    def __len__(self) -> int:
        return len(self._members.parts or self._members.models)

    def __contains__(self, name: object) -> bool:
        members = self._members
        with suppress(TypeError):  # a list cannot be a key
            is_part = name is not None and (members.models[0], name) in members.evaluations
            return is_part or name in members.models or name in members.evaluations
        return False

    def __getitem__(self, name: Any) -> Any:
        members = self._members
        with suppress(TypeError):  # a list cannot be a key
            if name is not None and (members.models[0], name) in members.evaluations:
                return _simplest(members.of_part(name))
            if isinstance(name, str) and name in members.models:
                return _simplest(members.of_model(name))
            if isinstance(name, tuple) and name in members.evaluations:
                return members.evaluations[Key(*name)]
        if isinstance(members, SegmentMembers):
            try:
                return _simplest(members.of_part(members.segmentation.find(name)))
            except InputError as error:
                if not members.models[1:]:
                    raise UnknownMemberError(str(error)) from None
        raise UnknownMemberError(str(members.unknown(name)))

    def metric(self, name: str, *, at: At | None = None, **options: Any) -> "pd.Series":
        """The value of a metric for each member.

        Parameters
        ----------
        name, at, **options
            As for `Evaluation.metric`. The cut applies as in `summary`.

        Returns
        -------
        Series
            Indexed by ``model``, ``segment`` or ``fold``. Several models in several parts give a
            level for each, the model last; crossed segments give a level per column.

        Examples
        --------
        >>> import rankcut as rk
        >>> y, scores = [0, 0, 1, 1, 0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9, 0.2, 0.4, 0.7, 0.8]
        >>> parts = rk.segments(y, scores, by=["north"] * 4 + ["south"] * 4)
        >>> parts.metric("recall", at=0.5).to_dict()
        {'north': 1.0, 'south': 0.5}
        """
        members, asked = self._members, measure(name, at, **options)
        found = members.values(asked)
        self._warn_if_reversed([name])
        return frames.values_series(members, name, found)

    def summary(
        self,
        metrics: Iterable[str] | None = None,
        *,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """Several metrics with their intervals, for each model or segment, or over the folds.

        Parameters
        ----------
        metrics : list of str, optional
            By default as for `Evaluation.summary`, but segments leave out the metrics of
            probabilities.
        at : Cut or float, optional
            The cut, for the metrics that need one. Each model gets its own threshold, and a
            mapping gives each a fixed one. Segments share the one that the cut gives on all the
            rows, unless it has ``each=True``. For a fold, a threshold that the labels help to
            choose comes from the other folds.
        confidence_level, n_resamples, rng
            As for `Evaluation.interval`.

        Returns
        -------
        DataFrame
            The columns ``value``, ``low`` and ``high``. For models and folds the index is
            ``metric``, and several models stand side by side under a first level of columns,
            ``model``. Folds give the mean or the pooled figure (see `cross_validate`), and the
            spread ``std``. For segments the index is that of `metric` and then ``metric``, and the
            columns add ``rows``, any ``omitted``, the share ``labelled`` if that is not all, and
            the ``reason`` for a NaN.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> both.summary(["roc_auc", "recall"], at=0.5).round(2)
        model     old              new
                value  low  high value   low high
        metric
        roc_auc  0.62  0.2  0.93  0.94  0.44  1.0
        recall   0.75  0.3  0.99  1.00  0.51  1.0
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        table = frames.summary_frame(self._members.listed(), metrics, at, options)
        self._warn_if_reversed()
        return table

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
            A row for each metric, and a column for each model or segment. A rate is followed by
            its counts.

        Examples
        --------
        >>> import rankcut as rk
        >>> y, scores = [0, 0, 1, 1, 0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9, 0.2, 0.4, 0.7, 0.8]
        >>> parts = rk.segments(y, scores, by=["north"] * 4 + ["south"] * 4)
        >>> parts.table(["sensitivity"], at=0.5).loc["Sensitivity", "north"]
        '100.0% (17.8 to 100.0), 2/2'
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        self._warn_if_reversed()
        return frames.paper_table(self._members.listed(), metrics, at, options)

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
        each: bool = False,
    ) -> dict[Hashable, Point]:
        """Each member's operating point, at the threshold that `summary` uses.

        Parameters
        ----------
        cut : Cut or float, optional
            A rule or a threshold. Give this or the keywords, not both.
        threshold, top, top_n, maximize, beta
            As for `Evaluation.at`.
        min_precision, min_recall, min_sensitivity, min_specificity, max_fpr, min_npv, confidence
            As for `Evaluation.at`.
        each : bool, default False
            Give each segment a threshold of its own.

        Returns
        -------
        dict
            A `Point` by model, by segment or fold, or if there are both by ``(model, part)``.

        Examples
        --------
        >>> import rankcut as rk
        >>> y, scores = [0, 0, 1, 1, 0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9, 0.2, 0.4, 0.7, 0.8]
        >>> parts = rk.segments(y, scores, by=["north"] * 4 + ["south"] * 4)
        >>> points = parts.at(top=0.5)
        >>> {name: (point.threshold, point.recall) for name, point in points.items()}
        {'north': (0.6, 1.0), 'south': (0.6, 0.5)}
        """
        members = self._members.listed()
        asked = as_cut(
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
            each=each,
        )

        def name(key: Key) -> Hashable:
            return key.model if key.part is None else tuple(key) if members.models[1:] else key.part

        return {
            name(k): one.at(members.cut_for(k, asked)) for k, one in members.evaluations.items()
        }

    def difference(
        self,
        name: str,
        first: Hashable,
        second: Hashable,
        *,
        at: At | None = None,
        weights: str = "pooled",
        margin: float | None = None,
        confidence_level: float = 0.95,
        method: str | None = None,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> Estimate:
        """``first`` minus ``second`` in a metric, with its interval and a test against zero.

        Parameters
        ----------
        name, at, **options
            As for `metric`.
        first, second : hashable
            The names of two models, or of two segments of one model.
        weights : {"pooled", "equal", "rows", "positives"}, default "pooled"
            For two models in segments: compare them over all the rows together, or else compare
            their `average` over the segments. Those are then taken as a sample, as users are.
        margin : float, optional
            Test for non-inferiority instead: that ``first`` is worse by less than this, in the
            metric's own units.
        confidence_level, n_resamples, rng
            As for `Evaluation.interval`.
        method : str, optional
            As for `Evaluation.interval`; ``"delong"`` is pROC's test. Folds have only
            ``"corrected-t"``.

        Returns
        -------
        Estimate
            Its ``p_value`` is two-sided, and under 0.05 just when the 95% interval leaves out 0.
            With a ``margin`` it is one-sided, and under 0.025 just when that interval lies on the
            good side of the margin.

        Notes
        -----
        Two models are compared in pairs of rows: by DeLong's variance for the AUC, by the exact
        McNemar test for a rate at a fixed threshold, and otherwise by the delta method or a
        resampled standard error. Two segments combine their own intervals as Zou and Donner do,
        unless there are clusters, which are then allowed for as in a pair. Over folds, two models
        get Nadeau and Bengio's correction. The manual's page on intervals gives each formula.

        References
        ----------
        - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
          receiver operating characteristic curves: a nonparametric approach. *Biometrics* 44,
          837-845.
        - Fay and Lumbard (2021). Confidence intervals for difference in proportions for matched
          pairs compatible with exact McNemar's or sign tests. *Statistics in Medicine* 40,
          1147-1159.
        - Zou and Donner (2008). Construction of confidence limits about effect measures: a general
          approach. *Statistics in Medicine* 27, 1693-1702.
        - Nadeau and Bengio (2003). Inference for the generalization error. *Machine Learning* 52,
          239-281.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> both.difference("roc_auc", "new", "old")
        0.312 (-0.226 to 0.851), p = 0.162
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng, margin)
        asked = measure(name, at, **options)
        found = averages.gap(self._members, asked, (first, second), weights, how)
        announce({f"the difference in {name}": found})
        self._warn_if_reversed([name])
        return found

    def differences(
        self,
        name: str = "roc_auc",
        *,
        reference: Any = None,
        at: At | None = None,
        margin: float | None = None,
        confidence_level: float = 0.95,
        method: str | None = None,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> "pd.DataFrame":
        """Every `difference` between the models, or between the segments of one model.

        Parameters
        ----------
        name : str, default "roc_auc"
            The metric.
        reference : hashable or list, optional
            Compare each with this one, or with these together. By default every pair is compared;
            but of more than 12 segments, each with the largest that is not short of a class.
        at, margin, confidence_level, method, n_resamples, rng, **options
            As for `difference`.

        Returns
        -------
        DataFrame
            Indexed by ``first`` and ``second``, with ``value``, ``low``, ``high``, ``p_value`` and
            ``p_adjusted``. That is Holm's adjustment; the intervals are not adjusted.

        References
        ----------
        - Holm (1979). A simple sequentially rejective multiple test procedure. *Scandinavian
          Journal of Statistics* 6, 65-70.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> both.differences().round(2)
                      value   low  high  p_value  p_adjusted
        first second
        new   old      0.31 -0.23  0.85     0.16        0.16
        """
        how = IntervalOptions(confidence_level, method, n_resamples, rng, margin)
        found = self._members.contrasts(measure(name, at, **options), how, reference)
        announce({f"{one.first} minus {one.second}": one.estimate for one in found})
        self._warn_if_reversed([name])
        return frame(contrast_table(found), ["first", "second"])

    def ratio(
        self,
        name: str,
        first: Hashable,
        second: Hashable,
        *,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> Estimate:
        """``first`` over ``second`` in a metric, with its interval and a test against 1.

        For ``"approval_rate"`` this is the adverse-impact ratio.

        Parameters
        ----------
        name, first, second, at, confidence_level, n_resamples, rng, **options
            As for `difference`.

        Returns
        -------
        Estimate
            Its ``p_value`` is two-sided, and under 0.05 just when the 95% interval leaves out 1.

        Notes
        -----
        The interval is Donner and Zou's, from the two members' own intervals. Those are first
        stretched or shrunk by what shared rows or clusters do to the ratio's standard error.

        References
        ----------
        - Donner and Zou (2012). Closed-form confidence intervals for functions of the normal mean
          and standard deviation. *Statistical Methods in Medical Research* 21, 347-359.

        Examples
        --------
        >>> import rankcut as rk
        >>> scores = [0.2] * 80 + [0.8] * 20 + [0.2] * 60 + [0.8] * 40
        >>> groups = rk.segments([0, 1] * 100, scores, by=["a"] * 100 + ["b"] * 100)
        >>> groups.ratio("approval_rate", "b", "a", at=0.5)
        0.750 (0.617 to 0.901), p = 0.002
        """
        how = IntervalOptions(confidence_level, None, n_resamples, rng)
        [found] = ratios_of(self._members, measure(name, at, **options), [(first, second)], how)
        announce({f"the ratio of {name}": found})
        self._warn_if_reversed([name])
        return found

    def ratios(
        self,
        name: str = "approval_rate",
        *,
        reference: Any = None,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> "pd.DataFrame":
        """The `ratio` of each segment of one model, or else of each model, to a reference.

        Parameters
        ----------
        name : str, default "approval_rate"
            The metric.
        reference : hashable or list, optional
            By default the one with the highest value, among those with 2% of the rows or more.
            Where groups are crossed with periods, that is within each period.
        at, confidence_level, n_resamples, rng, **options
            As for `difference`.

        Returns
        -------
        DataFrame
            As for `differences`. With the default reference, the adjustment is over every pair.

        Examples
        --------
        >>> import rankcut as rk
        >>> scores = [0.2] * 80 + [0.8] * 20 + [0.2] * 60 + [0.8] * 40
        >>> groups = rk.segments([0, 1] * 100, scores, by=["a"] * 100 + ["b"] * 100)
        >>> groups.ratios(at=0.5)[["value", "low", "high"]].round(2)
                      value   low  high
        first second
        b     a        0.75  0.62   0.9
        """
        how = IntervalOptions(confidence_level, None, n_resamples, rng)
        found = ratio_contrasts(
            self._members.listed(), measure(name, at, **options), reference, how
        )
        announce({f"{one.first} over {one.second}": one.estimate for one in found})
        self._warn_if_reversed([name])
        return frame(contrast_table(found), ["first", "second"])

    def average(
        self,
        name: str = "roc_auc",
        *,
        weights: str = "equal",
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> Estimate:
        """One figure over the classes, or the segments of one model, with its interval.

        Parameters
        ----------
        name : str, default "roc_auc"
            The metric.
        weights : {"equal", "rows", "positives", "pooled"}, default "equal"
            What each segment counts for. ``"pooled"`` takes all the rows together instead, and
            with ``Cut(each=True)`` adds up what each segment's own cut flags. scikit-learn's
            ``"macro"``, ``"weighted"`` and ``"micro"`` stand for the first, the third and the last.
        at, confidence_level, n_resamples, rng, **options
            As for `summary`.

        Returns
        -------
        Estimate
            Segments where the metric is undefined are left out, with a warning that names them.

        Notes
        -----
        The interval is for the average of these very segments, and not of others like them. It
        combines their own intervals as Zou, Huang and Zhang do, allowing for shared rows and
        clusters. More than 1,000 segments, such as users, are taken as a sample instead: the
        interval is Student's, from the spread of their values.

        References
        ----------
        - Zou, Huang and Zhang (2009). A note on confidence interval estimation for a linear
          function of binomial proportions. *Computational Statistics and Data Analysis* 53,
          1080-1085.

        Examples
        --------
        >>> import rankcut as rk
        >>> y, scores = [0, 0, 1, 1, 0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9, 0.2, 0.4, 0.7, 0.8]
        >>> parts = rk.segments(y, scores, by=["north"] * 4 + ["south"] * 4)
        >>> parts.average("roc_auc").value
        0.875
        >>> parts.average("recall", at=rk.Cut(top_n=1, each=True), weights="pooled").value
        0.5
        """
        how = IntervalOptions(confidence_level, None, n_resamples, rng)
        limits = averages.average(self._members, measure(name, at, **options), weights, how)
        found = limits.estimate(confidence_level)
        announce({f"the average of {name}": found})
        self._warn_if_reversed([name])
        return found

    def verdict(
        self,
        name: str | None = None,
        *,
        at: At | None = None,
        confidence_level: float = 0.95,
        n_resamples: int = 2000,
        rng: Seed = 0,
        **options: Any,
    ) -> str:
        """What `differences` comes to, in words.

        A difference is clear if its p-value, after Holm's adjustment, is under
        ``1 - confidence_level``. If a model's score is clearly reversed, no winner is named.
        For classes it gives their average, and the weakest.

        Parameters
        ----------
        name : str, optional
            The metric. By default the AUC; but tests that only say yes or no are compared by
            sensitivity and specificity, with their `agreement`. With a cut, segments are also
            compared by share flagged, recall and FPR, and by their approval `ratios`.
        at, confidence_level, n_resamples, rng, **options
            As for `differences`.

        Returns
        -------
        str
            The conclusion, and the figures behind it.

        References
        ----------
        - Holm (1979). A simple sequentially rejective multiple test procedure. *Scandinavian
          Journal of Statistics* 6, 65-70.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> both.verdict().split(":")[0]
        'There is no clear difference between old and new'
        """
        if isinstance(self._members, ClassMembers):
            how = IntervalOptions(confidence_level, None, n_resamples, rng)
            return self._members.overview(measure(name or "roc_auc", at, **options), how)
        if "margin" in options:
            raise InputError("A verdict takes no margin. For non-inferiority, use difference().")
        members, how = self._members, IntervalOptions(confidence_level, None, n_resamples, rng)
        if name is None and at is None and not options:
            said = members.usual_verdict(lambda asked: members.contrasts(asked, how))
            return " ".join([said, *within_segments(members, how)])
        if name is None and at is not None and isinstance(members, SegmentMembers):
            members.only_model("verdict")
            gaps = gap_texts(members.listed(), as_cut(at), None, how)
            ranking = members.usual_verdict(lambda asked: members.contrasts(asked, how))
            return "\n".join([f"ROC AUC: {ranking}", *gaps]) if gaps else ranking
        asked = measure(name or "roc_auc", at, **options)
        said = members.verdict(asked, members.contrasts(asked, how))
        return " ".join([said, *within_segments(members, how, asked)])

    def _pair(self, first: str, second: str) -> tuple[Ranking, Ranking]:
        members = self._members
        if first not in members.models or second not in members.models:
            raise members.unknown(first, second)
        if first == second:
            raise InputError(f"This needs two models, but both are {first!r}.")
        return members.ranking(Key(first)), members.ranking(Key(second))

    def swap_set(
        self, first: str, second: str, *, at: At, each_row: bool = False
    ) -> "pd.DataFrame":
        """Who is flagged by only one of two models, when both flag the same volume.

        The cut is made on ``second``, the model in use. ``first`` then flags just as much, with
        a tie at its edge shared pro rata.

        Parameters
        ----------
        first, second : str
            The names of the new model and of the one in use.
        at : Cut or float
            The cut on ``second``.
        each_row : bool, default False
            List the swapped rows themselves.

        Returns
        -------
        DataFrame
            Indexed by ``group`` (flagged by only each, both and neither), with ``rows``, ``share``,
            ``positives`` and ``rate``. With ``each_row`` it is indexed by ``position`` in the
            input, with ``group``, ``positive`` and ``rows``, the weight that was swapped.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> both.swap_set("new", "old", at=rk.Cut(top_n=3)).round(2)
                  rows  share  positives  rate
        group
        only new   1.0   0.12        1.0  1.00
        only old   1.0   0.12        0.0  0.00
        both       2.0   0.25        2.0  1.00
        neither    4.0   0.50        1.0  0.25
        """
        rankings = self._pair(first, second)
        cut = self._members.of_model(second).cut_for(Key(second), as_cut(at))
        table = swap_table((first, second), *rankings, cut, each_row=each_row)
        return frame(table, "position" if each_row else "group")

    def agreement(self, first: str, second: str, *, at: At | None = None) -> "pd.DataFrame":
        """The two-by-two table of two models' flags, in each class.

        Parameters
        ----------
        first, second : str
            The names of two models.
        at : Cut or float, optional
            The cut, which each model makes for itself. Tests that say yes or no need none.

        Returns
        -------
        DataFrame
            Indexed by ``class``, with the rows flagged by ``both``, only each, and ``neither``.

        Examples
        --------
        >>> import rankcut as rk
        >>> y, old, new = [1, 1, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0], [1, 1, 0, 0, 0, 0]
        >>> rk.compare(y, {"old": old, "new": new}).agreement("new", "old")
                   both  only new  only old  neither
        class
        positives     1         1         0        1
        negatives     0         0         1        2
        """
        self._pair(first, second)
        if (cut := self._members.yes_or_no_cut if at is None else as_cut(at)) is None:
            raise InputError("Agreement depends on a cut: pass at=, such as at=0.5.")
        return frame(self._members.agreement(first, second, cut), "class")

    def backtest(self, *, confidence_level: float = 0.95) -> "pd.DataFrame":
        """Each segment's rate of positives against the mean of its predicted probabilities.

        Parameters
        ----------
        confidence_level : float, default 0.95
            The level of the observed rate's interval.

        Returns
        -------
        DataFrame
            Indexed as by `metric`, with ``rows``, ``positives``, ``predicted``, ``observed`` with
            its ``low`` and ``high``, and ``p_binomial`` and ``p_jeffreys``. Those are one-sided,
            and small if the prediction is too low. ``attrs["hosmer_lemeshow"]`` is the test over
            all the segments, as an `Estimate`, or for several models a dictionary of them.

        Notes
        -----
        For ``d`` positives in ``n`` rows, ``p_binomial`` is the chance of ``d`` or more, and
        ``p_jeffreys`` the mass of Beta(``d + 1/2``, ``n - d + 1/2``) under the prediction. Both
        take the rows as independent unless there are clusters, and use an effective ``n`` if there
        are weights or clusters. Hosmer and Lemeshow's statistic has a degree of freedom for each
        segment, as is right for rows that the model was not fitted on.

        References
        ----------
        - Brown, Cai and DasGupta (2001). Interval estimation for a binomial proportion.
          *Statistical Science* 16, 101-133.
        - Hosmer and Lemeshow (1980). Goodness of fit tests for the multiple logistic regression
          model. *Communications in Statistics* 9, 1043-1069.

        Examples
        --------
        >>> import rankcut as rk
        >>> y, risk = [0] * 58 + [1] * 2 + [0] * 28 + [1] * 12, [0.03] * 60 + [0.15] * 40
        >>> table = rk.segments(y, risk, by=["A"] * 60 + ["B"] * 40).backtest()
        >>> table[["predicted", "observed", "p_binomial", "p_jeffreys"]].round(3)
                 predicted  observed  p_binomial  p_jeffreys
        segment
        A             0.03     0.033       0.541       0.393
        B             0.15     0.300       0.012       0.007
        """
        found = self._members.listed().backtests(IntervalOptions(confidence_level))
        return frames.backtest_frame(self._members, found)

    def net_benefit_difference(
        self,
        first: str,
        second: str,
        thresholds: Any = None,
        *,
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        rng: Seed = 0,
    ) -> "pd.DataFrame":
        """``first`` minus ``second`` in net benefit, with paired pointwise intervals.

        Parameters
        ----------
        first, second : str
            The names of two models.
        thresholds, confidence_level, n_resamples, rng
            As for `Evaluation.net_benefit`.

        Returns
        -------
        DataFrame
            A row per risk, numbered from 0: ``threshold``, ``difference``, ``low`` and ``high``.
            The interval comes from the standard error over resamples that both models share.

        References
        ----------
        - Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating
          prediction models. *Medical Decision Making* 26, 565-574.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> both.net_benefit_difference("new", "old", [0.2, 0.5])["difference"].round(3).tolist()
        [0.0, 0.25]
        """
        options = IntervalOptions(confidence_level, None, n_resamples, rng)
        return frame(net_benefit_difference_table(*self._pair(first, second), thresholds, options))

    def psi(self, reference: Any = None, *, bins: int = 10, edges: Any = None) -> "pd.Series":
        """Each segment's population stability index: how far its scores have drifted.

        Under 0.1 is commonly read as stable, and over 0.25 as a real shift. It uses every row
        that has a score, with a label or not.

        Parameters
        ----------
        reference : hashable or list, optional
            The segment to measure from, or several together. By default, the first. Where periods
            are crossed with groups, each group is measured from its own rows in those periods.
        bins : int, default 10
            How many of the reference's quantiles to bin by. A tie is never split.
        edges : list, or mapping of models to lists, optional
            Your own bins instead, as for `Evaluation.gains`. Grades get a bin each.

        Returns
        -------
        Series
            Indexed as by `metric`. A reference of one segment gets 0.

        Notes
        -----
        The index is the sum over the bins of ``(a - b) * ln(a / b)``, for the shares ``a`` and
        ``b`` of the two segments. A bin that is empty on one side counts as half a row there. Noise
        alone raises the index of a small segment: `drift` says by how much.

        References
        ----------
        - Yurdakul and Naranjo (2020). Statistical properties of the population stability index.
          *Journal of Risk Model Validation* 14(4), 89-100.

        Examples
        --------
        >>> import rankcut as rk
        >>> scores = [0.2] * 50 + [0.8] * 50 + [0.2] * 30 + [0.8] * 70
        >>> months = rk.segments([0, 1] * 100, scores, by=["jan"] * 100 + ["feb"] * 100)
        >>> months.psi("jan").round(3).to_dict()
        {'jan': 0.0, 'feb': 0.169}
        """
        found = self._members.listed().drift(DriftOptions(reference, bins, None), edges)
        return frames.values_series(
            self._members, "psi", Values.of({key: one.estimate for key, one in found.items()})
        )

    def drift(
        self,
        reference: Any = None,
        *,
        bins: int = 10,
        edges: Any = None,
        by_bin: bool = False,
        confidence_level: float = 0.95,
    ) -> "pd.DataFrame":
        """Each segment's `psi`, with its interval and a test of whether it is more than noise.

        Noise alone gives a small segment a large index, so read it as drift only when it is both
        large and clear.

        Parameters
        ----------
        reference, bins, edges
            As for `psi`.
        by_bin : bool, default False
            Give a row for each ``bin`` instead, with its ``share`` of the segment, its share of the
            ``reference``, and what it adds to ``psi``.
        confidence_level : float, default 0.95
            The level of the intervals.

        Returns
        -------
        DataFrame
            Indexed as by `metric`, with ``psi``, ``low``, ``high``, ``p_value`` and ``p_adjusted``,
            which is Holm's adjustment over a model's segments. The reference has no p-values.
            ``rows`` counts those with a score, and ``moved`` names the bin that adds most.

        Notes
        -----
        The test is Pearson's chi-square on the two segments' counts, in the bins of the larger one,
        with the rarest bins taken together. The index is close to that statistic times
        ``1 / n + 1 / m``, but a test on the index itself rejects too often in small segments.
        Weights and clusters get Rao and Scott's correction. ``low`` is above 0 just when the test
        rejects.

        References
        ----------
        - Yurdakul and Naranjo (2020). Statistical properties of the population stability index.
          *Journal of Risk Model Validation* 14(4), 89-100.
        - Rao and Scott (1981). The analysis of categorical data from complex sample surveys.
          *Journal of the American Statistical Association* 76, 221-230.

        Examples
        --------
        >>> import rankcut as rk
        >>> scores = [0.2] * 50 + [0.8] * 50 + [0.2] * 30 + [0.8] * 70
        >>> months = rk.segments([0, 1] * 100, scores, by=["jan"] * 100 + ["feb"] * 100)
        >>> months.drift("jan")[["psi", "low", "p_value"]].round(3).loc["feb"].tolist()
        [0.169, 0.017, 0.004]
        """
        level = IntervalOptions(confidence_level).confidence_level
        members = self._members.listed()
        found = members.drift(DriftOptions(reference, bins, level), edges)
        announce({f"psi of {members.label(key)}": one.estimate for key, one in found.items()})
        return frames.drift_frame(
            list(found.values()),
            lambda rows: members.levels([Key(one.column, one.part) for one in rows]),
            by_bin=by_bin,
        )

    def checks(self, *, at: At | None = None, reference: Any = None) -> list[str]:
        """`Evaluation.checks` for each model or fold, and what has gone wrong in a segment.

        That is a reversed score or missing labels, and between periods a clear fall or clear drift.

        Parameters
        ----------
        at : Cut or float, optional
            Also look for a large tie at this cut, and for falls in recall and precision.
        reference : hashable or list, optional
            As for `psi`.

        Returns
        -------
        list of str
            The findings, each led by the name of its member if there are several.

        Examples
        --------
        >>> import rankcut as rk
        >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
        >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
        >>> both = rk.compare(y, {"old": old, "new": new})
        >>> for finding in both.checks():
        ...     print(finding.split(".")[0])
        old: The data hold few positives (4 positives), so every figure is rough
        new: The data hold few positives (4 positives), so every figure is rough
        """
        members, cut = self._members.listed(), None if at is None else as_cut(at)
        found = []
        if reference is not None or isinstance(members, SegmentMembers):
            parts = segments_in(members, "A reference")
            for model in parts.models:
                own = parts.of_model(model).remembering()
                drift = partial(own.drift, DriftOptions(reference), None)
                alarms = Changes(own, reference, cut, IntervalOptions(), drift).alarms
                found += [f"{model}: " * bool(parts.models[1:]) + one for one in alarms]
        return members.checks(cut, are_tests=bool(members.yes_or_no_cut)) + found

    def _display(self) -> Display:
        members = self._members
        return (
            members.display() if isinstance(members, ClassMembers) else frames.display_of(members)
        )


def _simplest(members: Members) -> Any:
    is_one = not members.parts and len(members.models) == 1
    return members.evaluation(Key(members.models[0])) if is_one else Collection(members)


def members_of(result: Any) -> Members:
    """What a chart or a report is given, which must have rows to show."""
    if not isinstance(result, Evaluation | Collection):
        raise InputError(
            f"This takes the result of rk.evaluate, rk.compare, rk.segments, rk.one_vs_rest or "
            f"rk.cross_validate, not {type(result).__name__}."
        )
    members = (
        result._members if isinstance(result, Collection) else Members({Key(result._name): result})
    )
    if not any(one.n_rows for one in members.whole.evaluations.values()):
        raise NotApplicableError(f"There is nothing to show: {NO_ROWS}.")
    return members.listed()
