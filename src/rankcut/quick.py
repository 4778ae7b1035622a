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

    Parameters
    ----------
    clf : fitted classifier
        Scored as by `rankcut.evaluate_model`.
    Xtest : whatever the model takes
        Rows that it was not fitted on.
    ytest : array-like
        Their true classes.
    pos_label : optional
        The positive class. Needed unless the labels are 0/1, -1/1 or booleans.
    show : bool, default True
        Show the figure, if there is a screen.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> ax = rk.quick.plot_roc(model, X[1000:], y[1000:])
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

    Parameters
    ----------
    clf, Xtest, ytest, pos_label, show
        As for `plot_roc`.
    precision : float, optional
        Mark the best recall with at least this precision.
    recall : float, optional
        Mark the best precision with at least this recall.
    threshold : float, optional
        Mark this threshold. Give at most one of the three.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> ax = rk.quick.plot_prc(model, X[1000:], y[1000:], precision=0.8)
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

    Parameters
    ----------
    clf, Xtest, ytest, pos_label, show
        As for `plot_roc`.

    Returns
    -------
    float
        The two-sample Kolmogorov-Smirnov statistic of the two classes' scores, from 0 to 1.

    References
    ----------
    - Hodges (1958). The significance probability of the Smirnov two-sample test. *Arkiv för
      Matematik* 3, 469-486.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> round(rk.quick.plot_ks(model, X[1000:], y[1000:]), 2)
    0.48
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
    """Draw cumulative lift, and return its lower envelope.

    Parameters
    ----------
    clf, Xtest, ytest, pos_label, show
        As for `plot_roc`.
    show_spf : bool, default False
        Draw the envelope too.

    Returns
    -------
    LiftEnvelope
        A function from the share taken to the lift.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> envelope = rk.quick.plot_cumlift(model, X[1000:], y[1000:], show_spf=True)
    >>> round(envelope(0.2), 2)
    1.75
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
    """Draw the individuals in rank order, as squares coloured by their true class.

    Parameters
    ----------
    clf, Xtest, ytest, pos_label, show
        As for `plot_roc`.
    width, height : float, default 12 and 9
        The shape of the grid. Only their ratio counts.
    fillfactor : float, default 2500
        Scales the area of the squares; at 2500 they touch.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> ax = rk.quick.indiv_plot(model, X[1000:], y[1000:], width=8, height=4)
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

    Parameters
    ----------
    clf, Xtest, ytest, pos_label
        As for `plot_roc`.
    threshold : float, default 0.5
        On ``predict_proba``, or on ``decision_function`` if the model has only that.

    Returns
    -------
    DataFrame
        The true class down the index, and the predicted class across the columns.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> rk.quick.cm_labeled(model, X[1000:], y[1000:])
                       Predicted positive  Predicted negative
    Actually positive                 325                 198
    Actually negative                  84                 393
    """
    return evaluate_model(clf, Xtest, ytest, pos_label=pos_label).at(threshold).confusion_matrix()


def permutation_importances(
    clf: Any, Xtest: Any, ytest: Any, *, pos_label: Any = None
) -> list[float]:
    """The AUC lost when each column is shuffled, by `rankcut.permutation_importance`.

    Parameters
    ----------
    clf, Xtest, ytest, pos_label
        As for `plot_roc`.

    Returns
    -------
    list of float
        The mean loss over five shuffles, in the order of the columns.

    References
    ----------
    - Breiman (2001). Random forests. *Machine Learning* 45, 5-32.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> lost = rk.quick.permutation_importances(model, X[1000:], y[1000:])
    >>> [round(one, 3) for one in lost]
    [0.317, 0.314, -0.002]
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

    Parameters
    ----------
    model, x, y
        As ``clf``, ``Xtest`` and ``ytest`` for `plot_roc`.
    labels : pair of str, default ("Positives", "Negatives")
        What to call the classes, the positive one first.
    threshold : float, optional
        Flag ``score >= threshold``. By default it describes ``model.predict``, or if there is none
        the threshold 0.5.
    pos_label, show
        As for `plot_roc`.

    Returns
    -------
    float
        F1.

    Examples
    --------
    >>> import rankcut as rk
    >>> from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    >>> X, y = rk.datasets.blobs(2000)
    >>> model = QuadraticDiscriminantAnalysis().fit(X[:1000], y[:1000])
    >>> f1 = rk.quick.evalBinaryClassifier(model, X[1000:], y[1000:])
    Precision: 0.79 | Recall: 0.62 | F1 Score: 0.70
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
