"""Find where a model fails."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut.api.summaries import warn_if_reversed
from rankcut.core.build import build_ranking
from rankcut.errors import InputError, LimitError
from rankcut.inference.options import IntervalOptions
from rankcut.inputs import columns
from rankcut.inputs.load import load_rows_for
from rankcut.inputs.meaning import Directions, Grades, Logits, Meaning
from rankcut.inputs.request import NanPolicy, Request
from rankcut.inputs.tensors import on_host
from rankcut.metrics.cut import At, ByModel, Cut
from rankcut.metrics.measure import Measure, measure
from rankcut.metrics.registry import lookup
from rankcut.support.results import Array, Estimate, Seed, estimate_columns
from rankcut.tables.slices import MAX_FEATURES, FoundSlice, FoundSlices, check_metric, find
from rankcut.words.checks import WARN_OF_REVERSAL
from rankcut.words.slices import slices_text

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("rule", "rows", "value", "low", "high", "rest", "p_adjusted")


class Slice(str):
    """A rule from `find_slices`. It is the rule's text, and knows its rows.

    Attributes
    ----------
    mask : ndarray of bool
        Which of the rows that were given meet it.

    Examples
    --------
    >>> import rankcut as rk
    >>> y, shop = [0, 1] * 500, ["north"] * 800 + ["south"] * 200
    >>> scores = y[:800] + [0, 0, 1, 1] * 50
    >>> rule = rk.find_slices(y, scores, features={"shop": shop}).loc[0, "rule"]
    >>> str(rule), int(rule.mask.sum())
    ('shop = south', 200)
    """

    mask: Array


def slices_by_model(
    request: Request, asked: Measure, options: IntervalOptions
) -> list[FoundSlices]:
    check_metric(asked.metric)
    if not 0 < len(request.features) <= MAX_FEATURES:
        kind = LimitError if request.features else InputError
        raise kind(
            f"Slices take from 1 to {MAX_FEATURES} features, not {len(request.features):,}. "
            "Pick those that a reader could act on."
        )
    rows, found = load_rows_for("A search for slices", request), []
    for model, scores in rows.scores.items():
        is_own = asked.cut is not None and isinstance(asked.cut.threshold, ByModel)
        own = asked._replace(cut=Cut(asked.cut.threshold[model])) if asked.cut and is_own else asked
        ranking = build_ranking(rows.is_positive, scores, rows.sums, clusters=rows.clusters)
        warn_if_reversed(ranking.on(rows.scales.get(model)), WARN_OF_REVERSAL)
        found.append(find(rows._replace(scores={model: scores}), own, options))
    return found


def _named_features(features: Any, data: Any) -> dict[str, Any]:
    if isinstance(features, Mapping):
        return {str(name): column for name, column in features.items()}
    if columns.is_table(features):
        names = columns.names_of(features)
        return {str(n): columns.column_of(features, n) for n in names}
    if data is not None and (
        isinstance(features, str) or isinstance(next(iter(features), ""), str)
    ):
        return {name: name for name in ([features] if isinstance(features, str) else features)}
    if isinstance(getattr(features, "name", None), str):
        return {features.name: features}
    if hasattr(features, "toarray") or isinstance(features, str):
        raise InputError(
            "features must be a data frame, a dense array, or names of columns of data=."
        )
    table = np.asarray(on_host(features))
    return {f"x{at}": column for at, column in enumerate(table.reshape(len(table), -1).T)}


def find_slices(
    y_true: Any,
    y_score: Any,
    features: Any,
    *,
    metric: str = "roc_auc",
    at: At | None = None,
    data: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    nan_policy: NanPolicy = "raise",
    direction: Directions = "higher",
    logits: Logits = False,
    grades: Grades = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Seed = 0,
    **options: Any,
) -> "pd.DataFrame":
    """Rules of one or two conditions, under which the model does clearly worse than on the rest.

    Any search finds a worst slice, even in noise. So this searches half of the rows, and reports
    only what the other half confirms.

    Parameters
    ----------
    y_true, y_score
        As for `evaluate`.
    features : data frame, mapping, 2-D array or list of str
        Up to 200 columns of numbers, text or dates, which may have missing values. They need not
        be those that the model was fitted on.
    metric : str, default "roc_auc"
        For ``"observed_expected"`` and the calibration slope and intercept, worse is further from
        the ideal, either way.
    at : Cut, float or Point, optional
        The cut, for a metric that needs one. A rule chooses one threshold on all the rows.
    data, pos_label, sample_weight, counts, cluster, nan_policy, direction, logits, grades
        As for `evaluate`. ``data`` is in memory, or a file that fits there. A cluster stays whole
        in one of the halves.
    confidence_level, n_resamples, rng, **options
        As for `Evaluation.interval`. ``rng`` also seeds the halves.

    Returns
    -------
    DataFrame
        The worst first, and no rows if there is none. ``rule`` is a `Slice`, and ``rows`` counts
        all that meet it. ``value``, ``low``, ``high`` and the figure of the ``rest`` are from the
        half that was held back. ``attrs["verdict"]`` says it in words.

    Notes
    -----
    Each candidate is tested as a difference between segments is, outside the slices found before
    it. ``p_adjusted`` is after Holm's adjustment over the candidates. A slice holds 1% of the rows
    or more.

    References
    ----------
    - Cox (1975). A note on data-splitting for the evaluation of significance levels. *Biometrika*
      62, 441-444.

    Examples
    --------
    >>> import rankcut as rk
    >>> y, shop = [0, 1] * 500, ["north"] * 800 + ["south"] * 200
    >>> scores = y[:800] + [0, 0, 1, 1] * 50
    >>> rk.find_slices(y, scores, features={"shop": shop})[["rule", "rows", "rest"]]
               rule  rows  rest
    0  shop = south   200   1.0
    """
    import pandas as pd

    from rankcut.api.slice_table import SliceTable

    request = Request(
        label=y_true,
        scores={y_score if isinstance(y_score, str) else "score": y_score},
        data=data,
        pos_label=pos_label,
        sample_weight=sample_weight,
        counts=counts,
        cluster=cluster,
        nan_policy=nan_policy,
        meaning=Meaning(direction=direction, logits=logits, grades=grades),
        features=_named_features(features, data),
    )
    how = IntervalOptions(confidence_level, None, n_resamples, rng)
    (found,) = slices_by_model(request, measure(metric, at, **options), how)
    rules = [Slice(one.rule) for one in found.slices]
    for rule, one in zip(rules, found.slices, strict=True):
        rule.mask = one.mask  # type: ignore[assignment]
    figures = estimate_columns(one.estimate for one in found.slices)
    table = SliceTable(
        {
            "rule": pd.Series(rules, dtype=object),
            "rows": np.array([one.rows for one in found.slices], int),
            **figures,
            **{
                name: [getattr(one, name) for one in found.slices]
                for name in ("rest", "p_adjusted")
            },
        }
    )
    table.attrs.update(
        verdict=slices_text(found),
        model=found.model,
        metric=found.metric.called,
        n_tested=found.n_tested,
        reason=found.reason,
        flagged=found.flagged,
        confidence_level=confidence_level,
    )
    return table


def slices_in(table: Any) -> FoundSlices:
    """What is behind a table from `find_slices`, or behind those of its rows that were kept."""
    if isinstance(table, FoundSlices):
        return table
    said = getattr(table, "attrs", {})
    if "n_tested" not in said or not set(_COLUMNS) <= set(getattr(table, "columns", ())):
        raise InputError("This takes the table from rk.find_slices.")
    level = said["confidence_level"]
    rows = [
        FoundSlice(
            str(r.rule),
            r.rows,
            Estimate(r.value, r.low, r.high, confidence_level=level),
            r.rest,
            r.p_adjusted,
        )
        for r in table.itertuples()
    ]
    return FoundSlices(
        said["model"],
        lookup(said["metric"]),
        rows,
        said["n_tested"],
        said["reason"],
        said["flagged"],
    )
