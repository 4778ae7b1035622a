"""The functions that turn labels and scores into evaluations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rankcut.api.collection import Collection
from rankcut.api.evaluation import Evaluation
from rankcut.api.members import Key, Members
from rankcut.api.segment_members import SegmentMembers
from rankcut.api.segment_store import SegmentStore
from rankcut.errors import InputError
from rankcut.inputs import columns, rules
from rankcut.inputs.chronology import DateOrder
from rankcut.inputs.load import load
from rankcut.inputs.meaning import Directions, Grades, Logits, Meaning, Names
from rankcut.inputs.periods import Every
from rankcut.inputs.request import MAX_SEGMENTS, Dataset, NanPolicy, Payoff, Request
from rankcut.inputs.rows import ColumnReader
from rankcut.inputs.segmentation import Segmentation
from rankcut.inputs.segments import segment_columns
from rankcut.support import text


def evaluate(
    y_true: Any,
    y_score: Any,
    *,
    data: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    nan_policy: NanPolicy = "raise",
    direction: Directions = "higher",
    logits: Logits = False,
    grades: Grades = None,
    names: Names = None,
) -> Evaluation:
    """Judge one model's scores against the truth.

    Parameters
    ----------
    y_true : array-like or str
        Two classes. With ``data``, this and any other per-row argument may name a column.
    y_score : array-like or str
        Real numbers, or grades. Higher means more likely positive, unless ``direction`` says not.
    data : data frame, path or lazy table, optional
        A pandas, Polars or PyArrow table, a file, a DuckDB relation, a Polars LazyFrame or a
        PySpark DataFrame.
    pos_label : optional
        The positive class. Needed unless the labels are 0/1, -1/1 or booleans.
    sample_weight : array-like or str, optional
        Sampling weights: how many of the population each row stands for. They do not make the
        sample larger. Zero drops the row.
    counts : array-like or str, optional
        How many identical rows each row is.
    cluster : array-like or str, optional
        Which rows belong together, such as a patient's. Intervals then treat whole clusters as
        the independent units.
    prevalence : float, optional
        The share of positives in the real population. Every output is restated for it, by
        reweighting the negatives.
    payoff : Payoff, optional
        What each outcome earns. Adds the metrics ``profit`` and ``money_caught``.
    nan_policy : {"raise", "omit"}, default "raise"
        Refuse missing values, or leave their rows out and record how many.
    direction : {"higher", "lower"}, default "higher"
        Which scores are the more likely positive. With ``"lower"``, as for a scorecard's points,
        flagged means ``score <= threshold``. Every output stays in the scores' own units.
    logits : bool, default False
        The scores are log odds. They rank and are cut as they are, and metrics of probabilities
        use their sigmoid. Two columns are taken as the second minus the first.
    grades : list, optional
        The grades that the scores are in, lowest first. An ordered categorical has its own.
    names : pair of str, optional
        Your words for the positives and the negatives, in the plural, for sentences and charts.

    Returns
    -------
    Evaluation
        Gives metrics, intervals, tables and operating points.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> ev.metric("roc_auc")
    0.75
    >>> import pandas as pd
    >>> claims = pd.DataFrame({"kind": ["ok", "fraud", "ok"], "risk": [0.1, 0.9, 0.4]})
    >>> rk.evaluate("kind", "risk", data=claims, pos_label="fraud").at(0.3).precision
    0.5
    """
    name = y_score if isinstance(y_score, str) else "score"
    request = Request(
        label=y_true,
        scores={name: y_score},
        data=data,
        pos_label=pos_label,
        sample_weight=sample_weight,
        counts=counts,
        cluster=cluster,
        prevalence=prevalence,
        payoff=payoff,
        nan_policy=nan_policy,
        meaning=Meaning(direction=direction, logits=logits, grades=grades, names=names),
    )
    dataset = load(request)
    return _overall(name, dataset, prevalence)


def compare(
    y_true: Any,
    y_scores: Any,
    *,
    data: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    nan_policy: NanPolicy = "raise",
    direction: Directions = "higher",
    logits: Logits = False,
    grades: Grades = None,
    names: Names = None,
) -> Collection:
    """Judge several models on the same rows.

    Parameters
    ----------
    y_true : array-like or str
        As for `evaluate`.
    y_scores : mapping or list of str
        Scores by model name, or the names of columns of ``data``.
    data, pos_label, sample_weight, counts, cluster, prevalence, payoff, nan_policy
        As for `evaluate`. A row omitted for one model is omitted for all.
    direction, logits, grades, names
        As for `evaluate`. The first three may also be mappings, with a value for some models.

    Returns
    -------
    Collection
        An evaluation per model, by name. Differences between them are paired.

    Examples
    --------
    >>> import rankcut as rk
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
    >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
    >>> both = rk.compare(y, {"old": old, "new": new})
    >>> both.metric("roc_auc").to_dict()
    {'old': 0.625, 'new': 0.9375}
    >>> both.difference("roc_auc", "new", "old")
    0.312 (-0.226 to 0.851), p = 0.162
    """
    scores = named_scores(y_scores)
    if scores is None or len(scores) < 2:
        raise InputError("compare needs two or more models, as {name: scores} or column names.")
    return collect(
        Request(
            label=y_true,
            scores=scores,
            data=data,
            pos_label=pos_label,
            sample_weight=sample_weight,
            counts=counts,
            cluster=cluster,
            prevalence=prevalence,
            payoff=payoff,
            nan_policy=nan_policy,
            meaning=Meaning(direction=direction, logits=logits, grades=grades, names=names),
        )
    )


def segments(
    y_true: Any,
    y_score: Any,
    *,
    by: Any,
    every: Every | None = None,
    data: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    nan_policy: NanPolicy = "raise",
    direction: Directions = "higher",
    logits: Logits = False,
    grades: Grades = None,
    names: Names = None,
    date_order: DateOrder | None = None,
) -> Collection:
    """Judge one model, or several, in each segment of the rows.

    Parameters
    ----------
    y_true : array-like or str
        As for `evaluate`.
    y_score : array-like, str, mapping or list of str
        One model as for `evaluate`, or several as for `compare`.
    by : array-like or str, or a list of them
        Each row's segment. Rows without one form the segment ``"(missing)"``. Several columns
        are crossed, and each segment's name is then a tuple.
    every : {"day", "week", "month", "quarter", "year"}, optional
        Group the dates in ``by`` into periods, with names such as ``"2026-03"``, ``"2026-W10"`` and
        ``"2026-Q1"``. A time counts in its own zone.
    data, pos_label, sample_weight, counts, cluster, prevalence, payoff, nan_policy
        As for `evaluate`. ``prevalence`` is that of all segments together.
    direction, logits, grades, names
        As for `compare`.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read dates such as ``"01/02/2026"``. Needed only if it decides their order or their
        periods.

    Returns
    -------
    Collection
        By segment: an evaluation, or with several models a collection of them. `metric` and
        `average` take up to 10 million segments, and whatever lists them takes 10,000.

    Examples
    --------
    >>> import rankcut as rk
    >>> y, scores = [0, 0, 1, 1, 0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9, 0.2, 0.4, 0.7, 0.8]
    >>> parts = rk.segments(y, scores, by=["north"] * 4 + ["south"] * 4)
    >>> parts.metric("roc_auc").to_dict()
    {'north': 1.0, 'south': 0.75}
    >>> parts.overall.metric("roc_auc")
    0.875
    """
    scores = named_scores(y_score) or {y_score if isinstance(y_score, str) else "score": y_score}
    return collect(
        Request(
            label=y_true,
            scores=scores,
            data=data,
            pos_label=pos_label,
            sample_weight=sample_weight,
            counts=counts,
            cluster=cluster,
            prevalence=prevalence,
            payoff=payoff,
            nan_policy=nan_policy,
            meaning=Meaning(direction=direction, logits=logits, grades=grades, names=names),
            by=segment_columns(by, data),
            every=every,
            date_order=date_order,
            most_segments=MAX_SEGMENTS,
        )
    )


def from_counts(
    scores: Any,
    positives: Any,
    negatives: Any,
    *,
    data: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    direction: Directions = "higher",
    logits: Logits = False,
    grades: Grades = None,
    names: Names = None,
) -> Evaluation:
    """Judge a model from counts per score, such as the result of your own GROUP BY.

    Parameters
    ----------
    scores, positives, negatives : array-like or str
        Each score, and how many positive and negative rows have it.
    data : data frame, optional
        Holds the columns, if the three are names.
    prevalence, payoff
        As for `evaluate`; the payoff's four values must be numbers.
    direction, logits, grades, names
        As for `evaluate`.

    Returns
    -------
    Evaluation
        The same as from the rows one by one, with 1 as the positive class.

    Examples
    --------
    >>> import rankcut as rk
    >>> ratings = rk.from_counts([1, 2, 3, 4, 5], [3, 2, 2, 11, 33], [33, 6, 6, 11, 2])
    >>> ratings.n_rows, round(ratings.metric("roc_auc"), 3)
    (109, 0.893)
    """
    if isinstance(payoff, Payoff) and any(v is not None for _, v in payoff.terms().values()):
        raise InputError("Counts have no rows to hold a payoff each: give four numbers.")
    reader = ColumnReader(data)
    scale = Meaning(logits=logits, grades=grades).scales(["score"])["score"]
    values, _, scale = reader.scores(scores, "scores", scale)
    counts = [
        reader.amounts(column, name, rules.COUNTS)
        for column, name in ((positives, "positives"), (negatives, "negatives"))
    ]
    if reader.missing:
        reader.incomplete(None, "raise")
    return evaluate(
        np.repeat([1, 0], len(values)),
        np.tile(values if scale.grades is None else np.take(scale.grades, values.astype(int)), 2),
        counts=np.concatenate(counts),
        prevalence=prevalence,
        payoff=payoff,
        direction=direction,
        logits=logits,
        grades=scale.grades,
        names=names,
    )


def named_scores(scores: Any) -> dict[str, Any] | None:
    """Several models' scores by name, or None if this is one model's."""
    if isinstance(scores, Mapping):
        pairs = [(str(name), values) for name, values in scores.items()]
    elif isinstance(scores, list | tuple) and all(isinstance(name, str) for name in scores):
        pairs = [(name, name) for name in scores]
    elif columns.is_table(scores) and scores.shape[1] > 1:
        pairs = [(str(name), scores[name]) for name in columns.names_of(scores)]
    else:
        return None
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"Each model needs its own name: {text.listing(n for n, _ in pairs)}.")
    return dict(pairs)


def _overall(model: str, dataset: Dataset, prevalence: float | None) -> Evaluation:
    ranking = dataset.rankings[model]
    return Evaluation(
        model, ranking, dataset.labels, dataset.left_out, prevalence, dataset.unmatched
    )


def collect(request: Request) -> Collection:
    """Evaluate every model and segment of a request."""
    dataset, prevalence = load(request), request.prevalence
    pooled = Members({Key(m): _overall(m, dataset, prevalence) for m in dataset.rankings})
    if request.by is None:
        return Collection(pooled)
    factor = prevalence and next(iter(dataset.rankings.values())).factor_for(prevalence)
    segmentation = Segmentation.of(request, dataset)
    store = SegmentStore(
        dataset.segments, segmentation.parts, pooled.models, dataset.labels, factor
    )
    return Collection(SegmentMembers(store, pooled=pooled, segmentation=segmentation))
