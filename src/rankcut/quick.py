"""One call from a fitted model to a picture or a table, under the names that blog posts use.

Each takes ``pos_label``, which is needed unless the labels are 0/1, -1/1 or booleans. Those that
draw open a figure of their own, and show it unless ``show=False``.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rankcut import plot
from rankcut.api.evaluation import Evaluation
from rankcut.api.point import Point
from rankcut.errors import InputError
from rankcut.metrics.cut import Cut
from rankcut.model.features import features_of
from rankcut.model.importance.permutation import permutation_importance
from rankcut.model.judging import evaluate_model
from rankcut.tables.gains import LiftEnvelope

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

__all__ = [
    "cm_labeled",
    "evalBinaryClassifier",
    "indiv_plot",
    "permutation_importances",
    "plot_cumlift",
    "plot_ks",
    "plot_prc",
    "plot_roc",
]

_FULL_SQUARE = 2500
_FILE_BACKENDS = ("agg", "cairo", "pdf", "pgf", "ps", "svg", "template")


def _show(drawn: Any, wanted: bool) -> None:
    """With no screen there is nothing to show, and that is no fault to warn the caller of."""
    # Not at the top, where they would come before rankcut.plot has assigned with MPLBACKEND.
    import matplotlib.pyplot as plt
    from matplotlib.backend_bases import NonGuiException

    manager = drawn.figure.canvas.manager
    if not wanted or manager is None:
        return
    if plt.get_backend().lower() in _FILE_BACKENDS:
        try:
            manager.show()
        except NonGuiException:  # which pyplot would turn into a warning
            return
    plt.show()


def plot_roc(
    clf: Any, Xtest: Any, ytest: Any, *, pos_label: Any = None, show: bool = True
) -> "Axes":
    """Draw the ROC curve, with the AUC in the title.

    Examples
    --------
    >>> plot_roc(model, X, y).get_title()[:14]
    'ROC curve: AUC'
    """
    ax = plot.roc(evaluate_model(clf, Xtest, ytest, pos_label=pos_label))
    _show(ax, show)
    return ax


def plot_prc(
    clf: Any,
    Xtest: Any,
    ytest: Any,
    precision: float | None = None,
    recall: float | None = None,
    threshold: float | None = None,
    *,
    pos_label: Any = None,
    show: bool = True,
) -> "Axes":
    """Draw precision across and recall up, and mark the best point for the one target given.

    Examples
    --------
    >>> plot_prc(model, X, y, precision=0.8).get_xlabel()
    'Precision'
    """
    given = sum(target is not None for target in (precision, recall, threshold))
    if given > 1:
        raise InputError("Give only one of precision, recall and threshold.")
    cut = Cut(threshold, min_precision=precision, min_recall=recall) if given else None
    evaluation = evaluate_model(clf, Xtest, ytest, pos_label=pos_label)
    ax = plot.precision_recall(evaluation, at=cut, transpose=True)
    _show(ax, show)
    return ax


def plot_ks(clf: Any, Xtest: Any, ytest: Any, *, pos_label: Any = None, show: bool = True) -> float:
    """Draw the KS chart, and return the exact KS.

    Examples
    --------
    >>> plot_ks(model, X, y) == ev.metric("ks")
    True
    """
    evaluation = evaluate_model(clf, Xtest, ytest, pos_label=pos_label)
    ax = plot.ks(evaluation)
    _show(ax, show)
    return evaluation.metric("ks")


def plot_cumlift(
    clf: Any,
    Xtest: Any,
    ytest: Any,
    show_spf: bool = False,
    *,
    pos_label: Any = None,
    show: bool = True,
) -> LiftEnvelope:
    """Draw cumulative lift, and return its lower envelope, which ``show_spf`` also draws.

    Examples
    --------
    >>> plot_cumlift(model, X, y, show_spf=True)(1.0)
    1.0
    """
    evaluation = evaluate_model(clf, Xtest, ytest, pos_label=pos_label)
    envelope = evaluation.lift_envelope()
    ax = plot.lift(evaluation, envelope=show_spf)
    _show(ax, show)
    return envelope


def indiv_plot(
    clf: Any,
    Xtest: Any,
    ytest: Any,
    width: float = 12,
    height: float = 9,
    fillfactor: float = _FULL_SQUARE,
    *,
    pos_label: Any = None,
    show: bool = True,
) -> "Axes":
    """Draw the individuals in rank order, in a grid of ``width`` by ``height``.

    ``fillfactor`` scales the area of the squares; at 2500 they touch.

    Examples
    --------
    >>> indiv_plot(model, X, y, width=8, height=4).get_title()
    'Individuals in rank order'
    """
    if not all(0 < number < math.inf for number in (width, height, fillfactor)):
        raise InputError("width, height and fillfactor must be numbers above 0.")
    evaluation = evaluate_model(clf, Xtest, ytest, pos_label=pos_label)
    ax = plot.ranked(evaluation, shape=(width, height), fill=fillfactor / _FULL_SQUARE)
    _show(ax, show)
    return ax


def cm_labeled(
    clf: Any, Xtest: Any, ytest: Any, threshold: float = 0.5, *, pos_label: Any = None
) -> "pd.DataFrame":
    """The confusion matrix for ``score >= threshold``, under worded labels.

    Examples
    --------
    >>> list(cm_labeled(model, X, y).index)
    ['Actually positive', 'Actually negative']
    """
    return evaluate_model(clf, Xtest, ytest, pos_label=pos_label).at(threshold).confusion_matrix()


def permutation_importances(
    clf: Any, Xtest: Any, ytest: Any, *, pos_label: Any = None
) -> list[float]:
    """The AUC lost when each column is shuffled, in the order of the columns.

    Examples
    --------
    >>> [lost > 0.01 for lost in permutation_importances(model, X, y)]
    [True, True, False]
    """
    lost = permutation_importance(clf, Xtest, ytest, pos_label=pos_label)["importance"]
    return [float(lost.loc[[name]].item()) for name in features_of(Xtest).names]


def evalBinaryClassifier(
    model: Any,
    x: Any,
    y: Any,
    labels: Sequence[str] = ("Positives", "Negatives"),
    *,
    threshold: float | None = None,
    pos_label: Any = None,
    show: bool = True,
) -> float:
    """Draw the dashboard, print precision, recall and F1, and return F1.

    With no ``threshold`` it describes ``model.predict``.

    Examples
    --------
    >>> f1 = evalBinaryClassifier(model, X, y)  # doctest: +ELLIPSIS
    Precision: 0... | Recall: 0... | F1 Score: 0...
    """
    evaluation = evaluate_model(model, x, y, pos_label=pos_label)
    if threshold is None and hasattr(model, "predict"):
        evaluation, point = _as_predicted(model, x, y, evaluation)
    else:
        point = evaluation.at(0.5 if threshold is None else threshold)
    figure = plot.dashboard(evaluation, at=point.threshold, labels=labels)
    f1 = point.f1
    print(f"Precision: {point.precision:.2f} | Recall: {point.recall:.2f} | F1 Score: {f1:.2f}")
    _show(figure, show)
    return f1


def _as_predicted(model: Any, x: Any, y: Any, scored: Evaluation) -> tuple[Evaluation, Point]:
    """Scores, and the threshold on them that gives the counts of ``model.predict``."""
    positive = scored.labels.positive
    flags = np.ravel(model.predict(x)) == positive
    predicted = evaluate_model(lambda _: flags.astype(float), x, y, pos_label=positive)
    wanted = predicted.at(1)
    for point in (scored.at(0.5), scored.at(0), scored.at(top_n=int(flags.sum()))):
        if (point.tp, point.fp) == (wanted.tp, wanted.fp):
            return scored, point
    # No threshold on the scores gives these predictions, as when an SVC's probabilities disagree
    # with its decisions, so the predictions themselves are what is described.
    return predicted, wanted
