"""The one-call functions, against scikit-learn and SciPy."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import FigureManagerBase
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC

import rankcut as rk
from rankcut import quick
from rankcut.plot.chart import CutMark
from tests.plotted import layout_faults, texts_of

DRAWING = ["plot_roc", "plot_prc", "plot_ks", "plot_cumlift", "indiv_plot", "evalBinaryClassifier"]
ALL_X, ALL_Y = rk.datasets.blobs(900)
X, Y = ALL_X[600:], ALL_Y[600:]
FOREST = RandomForestClassifier(10, random_state=0).fit(ALL_X[:600], ALL_Y[:600])
SCORES = FOREST.predict_proba(X)[:, 1]


def test_roc_and_ks():
    assert f"{metrics.roc_auc_score(Y, SCORES):.3f}" in quick.plot_roc(FOREST, X, Y).get_title()
    exact = ks_2samp(SCORES[Y == 1], SCORES[Y == 0]).statistic
    assert quick.plot_ks(FOREST, X, Y) == pytest.approx(exact)


def test_prc_marks_the_best_point_for_its_one_target():
    precision, recall, _ = (v[:-1] for v in metrics.precision_recall_curve(Y, SCORES))

    def marked(**target):
        return quick.plot_prc(FOREST, X, Y, **target).findobj(CutMark)[0].get_xydata()[0]

    assert marked(precision=0.7)[1] == pytest.approx(recall[precision >= 0.7].max())
    assert marked(recall=0.8)[0] == pytest.approx(precision[recall >= 0.8].max())
    assert marked(threshold=0.5)[0] == pytest.approx(metrics.precision_score(Y, SCORES >= 0.5))
    with pytest.raises(rk.InputError, match="only one"):
        marked(precision=0.7, recall=0.5)


def test_cumlift_returns_the_envelope():
    envelope = quick.plot_cumlift(FOREST, X, Y, True)
    table = rk.evaluate(Y, SCORES).gains(20)
    assert (envelope(table["share"]) <= table["lift"] + 1e-12).all()
    assert envelope(1) == pytest.approx(1)


def test_indiv_plot_takes_its_shape_and_fill():
    def first_row(**options):
        ax = quick.indiv_plot(FOREST, X, Y, **options)
        assert layout_faults(ax.figure) == []
        corners = np.concatenate([patch.get_path().vertices for patch in ax.patches[:2]])
        return np.ceil(corners.max(axis=0)).tolist(), corners[1, 0] - corners[0, 0]

    assert first_row() == ([20, 15], 1)
    assert first_row(width=3, height=1, fillfactor=625) == ([30, 10], 0.5)


def test_cm_labeled_flags_a_score_on_the_threshold():
    table = quick.cm_labeled(FOREST, X, Y)
    assert list(table.columns) == ["Predicted positive", "Predicted negative"]
    np.testing.assert_array_equal(table, metrics.confusion_matrix(Y, SCORES >= 0.5, labels=[1, 0]))


@pytest.mark.parametrize("as_given", [lambda frame: frame, np.asarray])
def test_importances_come_in_column_order(as_given):
    features = as_given(ALL_X[["feature3", "feature1", "feature2"]])
    y = ALL_X["feature1"] + 3 * ALL_X["feature2"] > 2
    lost = quick.permutation_importances(LogisticRegression().fit(features, y), features, y)
    assert isinstance(lost, list)
    assert lost[0] < 0.01 < lost[1] < lost[2]


class Contrary(LogisticRegression):
    """Its predictions are no threshold on its probabilities."""

    def predict(self, X):
        return (np.asarray(X)[:, 0] > 0.4).astype(int)


@pytest.mark.parametrize(
    "model",
    [
        FOREST,
        LinearSVC().fit(X, Y),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.47).fit(X, Y),
        Contrary().fit(X, Y),
    ],
)
def test_eval_describes_predict(model, capsys):
    assert (SCORES == 0.5).any()
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        Y, model.predict(X), average="binary"
    )
    assert quick.evalBinaryClassifier(model, X, Y) == pytest.approx(f1)
    line = f"Precision: {precision:.2f} | Recall: {recall:.2f} | F1 Score: {f1:.2f}\n"
    assert capsys.readouterr().out == line


def test_eval_takes_a_threshold_and_labels():
    f1 = quick.evalBinaryClassifier(FOREST, X, Y, ("Sick", "Well"), threshold=0.3)
    assert f1 == pytest.approx(metrics.f1_score(Y, SCORES >= 0.3))
    assert {"Sick", "Well"} <= set(texts_of(plt.gcf()))


def test_eval_refuses_a_multiclass_model():
    with pytest.raises(ValueError, match="binary"):
        quick.evalBinaryClassifier(LogisticRegression().fit(X, np.arange(300) % 3), X, Y)


def test_the_first_class_can_be_the_positive_one():
    words = ALL_Y.map({1: "bad", 0: "good"})
    model = RandomForestClassifier(10, random_state=0).fit(ALL_X[:600], words[:600])
    expected = metrics.f1_score(words[600:], model.predict(X), pos_label="bad")
    found = quick.evalBinaryClassifier(model, X, words[600:], pos_label="bad")
    assert found == pytest.approx(expected)
    with pytest.raises(rk.LabelError):
        quick.plot_roc(model, X, words[600:])


@pytest.mark.parametrize("name", DRAWING)
def test_each_opens_its_own_figure_and_shows_it_if_asked(name, monkeypatch):
    shown = []
    monkeypatch.setattr(FigureManagerBase, "show", lambda _: None)  # as if there were a screen
    monkeypatch.setattr(plt, "show", lambda: shown.append(len(plt.get_fignums())))
    getattr(quick, name)(FOREST, X, Y, show=False)
    getattr(quick, name)(FOREST, X, Y)
    assert shown == [2]


def test_a_backend_that_cannot_show_is_silent_with_no_change_of_filters(monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")  # without one, matplotlib is silent by itself on Linux
    ax = quick.plot_roc(FOREST, X, Y)
    with pytest.warns(UserWarning, match="non-interactive"):
        plt.show()
    with monkeypatch.context() as patch:
        patch.delattr(warnings, "catch_warnings")
        quick._show(ax, True)
