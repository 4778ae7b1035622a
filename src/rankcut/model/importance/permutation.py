"""Permutation importance, from the user's arguments to the table."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.errors import InputError, ReversedScoreWarning, warn
from rankcut.inference.options import IntervalOptions
from rankcut.inputs import refusals
from rankcut.inputs.request import LeftOut, NanPolicy, Payoff, Request
from rankcut.inputs.rows import Rows
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure, measure, option_names
from rankcut.metrics.registry import lookup
from rankcut.model.features import Features, features_of
from rankcut.model.importance.groups import column_groups
from rankcut.model.importance.linear import quiet_scores
from rankcut.model.importance.losses import Loss
from rankcut.model.importance.passes import passes
from rankcut.model.importance.sample import Sample, single_rows
from rankcut.model.importance.shuffling import Plan, importances
from rankcut.model.native import fed_like
from rankcut.model.objective import clipped, needs_only_order
from rankcut.model.prediction import Predictor, binary_classes, predictor_of
from rankcut.model.truth import outcomes_beside, unscored_rows
from rankcut.support import text
from rankcut.support.results import Array, Seed, announce
from rankcut.words.checks import reversed_score

if TYPE_CHECKING:
    import pandas as pd


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    metric: str | Iterable[str] = "roc_auc",
    *,
    at: Cut | float | None = None,
    n_repeats: int = 5,
    groups: Mapping[Any, Any] | str | None = None,
    min_correlation: float = 0.7,
    max_samples: float | None = None,
    confidence_level: float = 0.95,
    n_jobs: int | None = None,
    rng: Seed = 0,
    data: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    prevalence: float | None = None,
    payoff: Payoff | None = None,
    nan_policy: NanPolicy = "raise",
    **options: Any,
) -> "pd.DataFrame":
    """How much worse a fitted model does when each feature is shuffled. Use held-out rows.

    Parameters
    ----------
    model : classifier, pipeline or callable
        As for `evaluate_model`, but where only the order of the scores matters it is scored by
        ``decision_function`` if it has one, since probabilities tie where they saturate.
    X : NumPy array, pandas, Polars or PyArrow table, or sparse matrix
        Never changed. The model gets the same container with the same dtypes.
    y : array-like or str
        The true classes, or the name of a column of ``data``.
    metric : str or list of str, default "roc_auc"
        Several metrics share the shuffles. The log loss is clipped as in scikit-learn.
    at : Cut or float, optional
        The cut, for the metrics that need one. A rule such as ``Cut(top=0.1)`` chooses its
        threshold again after each shuffle.
    n_repeats : int, default 5
        How many times each feature is shuffled.
    groups : mapping or "correlated", optional
        Columns to shuffle together, as ``{"name": [columns]}``; the others stay single.
        ``"correlated"`` finds the groups by clustering on rank correlation.
    min_correlation : float, default 0.7
        How strongly, on average, the columns of a ``"correlated"`` group go together.
    max_samples : int or float, optional
        Use only this many rows, or this share of them, drawn at random. By default, all.
    confidence_level : float, default 0.95
        The level of ``low`` and ``high``.
    n_jobs : int, optional
        Threads; -1 is every core. By default the model itself is called from one thread only.
        The result is the same for any number.
    rng : int, numpy.random.Generator or None, default 0
        Seeds the shuffles, and any drawing of rows.
    data, pos_label, sample_weight, counts, cluster, prevalence, payoff, nan_policy
        As for `evaluate`. With weights or a prevalence, the shuffled values too are drawn from
        the population that the rows stand for.
    **options
        ``max_fpr`` for ``partial_auc``; ``beta`` for ``fbeta``.

    Returns
    -------
    DataFrame
        Indexed by ``feature``, the most important first. ``importance`` is the mean loss in the
        metric, positive when shuffling hurts; for a metric with no better direction it is the fall.
        ``std`` is its spread over the repeats. ``low`` and ``high`` cover the noise of both the
        shuffling and the test sample, for this fitted model. A list of metrics gives two levels of
        columns, metric first, with the rows in the order of the first metric. ``attrs["groups"]``
        names the columns of each group.

    Notes
    -----
    The measure is Breiman's, but on the rows given in place of a forest's out-of-bag rows, and for
    any metric. The interval is rankcut's addition: it comes from each row's influence on the loss,
    or from resampling where the metric has no formula for that.

    References
    ----------
    - Breiman (2001). Random forests. *Machine Learning* 45, 5-32.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> table = rk.permutation_importance(model, X[1000:], y[1000:])  # feature3 is noise
    >>> table.round(3)
              importance    std    low   high
    feature
    feature1       0.317  0.008  0.289  0.345
    feature2       0.314  0.011  0.284  0.344
    feature3      -0.002  0.002 -0.006  0.002
    """
    names = [metric] if isinstance(metric, str) or not isinstance(metric, Iterable) else [*metric]
    plan = Plan(_measures(names, at, options), check_repeats(n_repeats), confidence_level, n_jobs)
    generator = np.random.default_rng(IntervalOptions(confidence_level, rng=rng).rng)
    binary_classes(model)
    request = Request(
        label=y,
        data=data,
        pos_label=pos_label,
        sample_weight=sample_weight,
        counts=counts,
        cluster=cluster,
        prevalence=prevalence,
        payoff=payoff,
        nan_policy=nan_policy,
    )
    truth = outcomes_beside(X, request)
    predictors = {
        order_only: predictor_of(fed_like(X, model), truth, order_only=order_only)
        for order_only in map(needs_only_order, plan.measures.values())
    }
    rows = single_rows(
        unscored_rows(X, request), max_samples, generator, keep_totals=at is not None
    )
    table, rows, scores = scored_rows(predictors.values(), features_of(X), rows, nan_policy)
    named = column_groups(table, groups, min_correlation)
    sample = Sample(rows, prevalence, generator)
    done = [
        importances(predictor, table, scores[predictor.method], sample, [*named.values()], part)
        for predictor, part in passes(predictors, scores, plan)
    ]
    if reversal := reversed_score(done[0].unshuffled):
        warn(reversal, ReversedScoreWarning)
    by_metric = {
        name: [group[name] for group in one.by_group] for one in done for name in one.by_group[0]
    }
    found = {name: by_metric[name] for name in plan.measures}
    result = _table(list(named), found, several=not isinstance(metric, str))
    columns = table.names
    result.attrs.update(
        metric=metric if isinstance(metric, str) else list(plan.measures),
        confidence_level=confidence_level,
        rows=sample.size,
        n_omitted=rows.left_out.omitted,
        groups={n: [columns[i] for i in some] for n, some in named.items() if len(some) > 1},
    )
    return result


def check_repeats(n_repeats: Any) -> int:
    if not isinstance(n_repeats, Integral) or n_repeats < 1:
        raise InputError(f"n_repeats must be a whole number from 1 up, not {n_repeats!r}.")
    return int(n_repeats)


def _measures(names: Sequence[str], at: Any, options: Mapping[str, Any]) -> dict[str, Measure]:
    """The cut and each option go to the metrics that take them, and must go to at least one."""
    if not names:
        raise InputError('metric is empty. Name at least one, such as "roc_auc".')
    metrics = [lookup(name) for name in names]
    if unknown := options.keys() - {name for one in metrics for name in option_names(one)}:
        raise InputError(f"There is no option {text.listing(unknown)} for {', '.join(names)}.")
    at_cut = [one for one in metrics if "cut" in one.needs] or metrics
    return {
        one.called: clipped(
            measure(
                one.called,
                at if one in at_cut else None,
                **{name: value for name, value in options.items() if name in option_names(one)},
            )
        )
        for one in metrics
    }


def scored_rows(
    predictors: Iterable[Predictor], table: Features, rows: Rows, nan_policy: NanPolicy
) -> tuple[Features, Rows, dict[str | None, Array]]:
    """The rows in use, as features and as truth, with the model's scores for them by method."""
    kept = rows.kept
    assert kept is not None
    by_method = {one.method: one for one in predictors}
    scores = {method: quiet_scores(one, table, kept) for method, one in by_method.items()}
    if (missing := np.isnan(list(scores.values())).any(axis=0)).any():
        if nan_policy == "raise":
            where = f"position {kept[missing.argmax()]:,}"
            raise refusals.missing_values("The model's output", int(missing.sum()), where)
        if missing.all():
            raise refusals.no_rows()
        rows = rows._replace(left_out=LeftOut.total([rows.left_out, (0, int(missing.sum()), 0)]))
        return scored_rows(by_method.values(), table, rows.take(np.flatnonzero(~missing)), "raise")
    if not np.array_equal(kept, np.arange(table.n_rows)):
        table = features_of(table.take(kept))
    return table, rows, scores


def _table(
    features: list[Hashable], found: dict[str, list[Loss]], *, several: bool
) -> "pd.DataFrame":
    import pandas as pd

    index = pd.Index(features, name="feature", tupleize_cols=False)
    tables = {}
    for name, own in found.items():
        announce({f"{feature}": one.estimate for feature, one in zip(features, own, strict=True)})
        rows = [(one.value, std, one.low, one.high) for one, std in own]
        tables[name] = pd.DataFrame(rows, index, ["importance", "std", "low", "high"])
    first = next(iter(tables.values()))
    order = np.argsort(-first["importance"].to_numpy(), kind="stable")
    return (pd.concat(tables, axis=1, names=["metric", None]) if several else first).take(order)
