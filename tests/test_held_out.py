"""Thresholds carried to other rows or to a model, and probabilities that saturate."""

import re

import numpy as np
import pytest
from sklearn import model_selection as selection
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import brier_score_loss, get_scorer, roc_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import rankcut as rk
from tests.command import rankcut

RNG = np.random.default_rng(0)
X = RNG.normal(size=(560, 5))
Y = (X[:, 0] + X[:, 1] + RNG.logistic(size=560) > 0).astype(int)
WORDS = np.where(Y, "bad", "good")
YOUDEN = rk.Cut(maximize="youden")


def test_a_folds_threshold_comes_from_the_other_folds():
    folds = rk.cross_validate(LogisticRegression(), X, Y, cv=4)
    scores = selection.cross_val_predict(LogisticRegression(), X, Y, cv=4, method="predict_proba")
    scores, expected = scores[:, 1], []
    for fold, (others, own) in enumerate(selection.StratifiedKFold(4).split(X, Y)):
        fpr, recall, thresholds = roc_curve(Y[others], scores[others], drop_intermediate=False)
        threshold = thresholds[(recall - fpr).round(12).argmax()]
        assert folds.at(YOUDEN)[fold].threshold == pytest.approx(threshold)
        flags = scores[own] >= threshold
        expected.append(flags[Y[own] == 1].mean() - flags[Y[own] == 0].mean())
    np.testing.assert_allclose(folds.metric("youden", at=YOUDEN), expected)
    assert folds.summary(["youden"], at=YOUDEN)["value"].item() == pytest.approx(np.mean(expected))
    assert folds.metric("share", at=rk.Cut(top=0.1)).tolist() == [0.1] * 4
    capped = folds.metric("share", at=rk.Cut(maximize="f1", top_n=28))
    assert capped.mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    "cv", [10, selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)]
)
def test_noise_gains_nothing_from_a_chosen_cut(cv):
    found = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        noise = rng.normal(size=(300, 5)), rng.integers(2, size=300)
        folds = rk.cross_validate(LogisticRegression(), *noise, cv=cv)
        found.append(folds.metric("youden", at=YOUDEN).mean())
    assert abs(np.mean(found)) < 0.05


def test_one_split_cannot_both_choose_and_score():
    folds = rk.cross_validate(
        LogisticRegression(), X, Y, cv=[(np.arange(300), np.arange(300, 560))]
    )
    with pytest.warns(rk.UndefinedWarning, match="No other fold"):
        assert folds.metric("youden", at=YOUDEN).isna().all()


@pytest.mark.parametrize("positive", ["bad", "good"])
@pytest.mark.parametrize(
    ("model", "method"),
    [
        (LogisticRegression(), None),
        (LogisticRegression(), "decision_function"),
        (LogisticRegression(), "predict_proba"),
        (LinearSVC(), None),
        (KNeighborsClassifier(7), None),
        (SGDClassifier(loss="modified_huber", random_state=0), None),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_classifier_flags_the_rows_of_its_point(model, method, positive, dtype):
    rows = X.astype(dtype)
    fitted = model.fit(rows, WORDS)
    ev = rk.evaluate_model(
        getattr(fitted, method) if method else fitted, rows, WORDS, pos_label=positive
    )
    for point in (ev.at(top=0.1), ev.at(maximize="f1"), ev.at(0.7), ev.at(top=0)):
        flags = point.classifier(fitted).predict(rows) == positive
        assert (flags.sum(), flags[positive == WORDS].sum()) == (point.tp + point.fp, point.tp)


def test_a_threshold_on_another_scale_is_refused():
    linear, svm = LogisticRegression().fit(X, Y), LinearSVC().fit(X, Y)
    margins = rk.evaluate(Y, linear.decision_function(X)).at(top=0.1)
    for point, model in (
        (margins, linear),
        (rk.evaluate_model(linear, X, Y).at(top=0.1), svm),
        (rk.evaluate_model(svm, X, Y).at(top=0.1), RandomForestClassifier(2).fit(X, Y)),
        (rk.evaluate(Y, linear.predict_proba(X)[:, 1]).at(top=0.1), svm),
    ):
        with pytest.raises(rk.ModelError, match="threshold"):
            point.classifier(model)
    assert margins.classifier(linear, response_method="decision_function").predict(X).sum() == 56
    assert (
        rk.evaluate(Y, svm.decision_function(X)).at(top=0.1).classifier(svm).predict(X).sum() == 56
    )


@pytest.mark.parametrize("seed", range(30))
def test_a_threshold_selects_the_same_rows_however_it_is_carried(seed):
    rng = np.random.default_rng(seed)
    centre, spread = [(0, 1), (1, 1e-6), (1e6, 0.5), (1e-9, 1e-12), (2**60, 0)][seed % 5]
    scores = (centre + spread * rng.normal(size=200)).astype([np.float32, np.float64][seed % 2])
    scores = scores if spread else centre + rng.integers(100, size=200)
    point = rk.evaluate(rng.integers(2, size=200), scores).at(top=rng.uniform(0.1, 0.9))
    printed = re.search(r"score >= (\S+)\)", repr(point))[1]
    flags = scores >= (float(printed) if spread else int(printed))
    assert flags.sum() == point.tp + point.fp
    np.testing.assert_array_equal(point.predict(scores), flags)


def test_the_command_prints_and_takes_thresholds_that_keep_their_rows(tmp_path):
    path = tmp_path / "s.csv"
    path.write_text("y,s\n" + "".join(f"{i % 2},{1e6 + i / 8}\n" for i in range(20)))
    out = rankcut("report", path, "--label", "y", "--score", "s", "--bins", "2").out
    assert "1000001.2 to 1000002.3" in out
    path.write_text("y,s\n" + "".join(f"{i % 2},{2**60 + i}\n" for i in range(20)))
    run = rankcut(
        "report", path, "--label", "y", "--score", "s", "--threshold", 2**60 + 15, "--json"
    )
    assert run.json["models"]["s"]["point"]["share"] == 0.25


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_saturated_probabilities_keep_the_models_ranking(name):
    model = SGDClassifier(loss="modified_huber", random_state=0)
    expected = selection.cross_val_score(model, X, Y, scoring=name, cv=3)
    np.testing.assert_allclose(rk.cross_validate(model, X, Y, cv=3).metric(name), expected)
    risks = model.fit(X, Y).predict_proba(X)[:, 1]
    ev = rk.evaluate_model(model, X, Y, prevalence=Y.mean())
    assert ev.metric(name) == pytest.approx(get_scorer(name)(model, X, Y))
    assert ev.metric(name) > rk.evaluate_model(model.predict_proba, X, Y).metric(name) + 0.02
    margins = rk.evaluate_model(model.decision_function, X, Y, prevalence=Y.mean())
    assert ev.interval(name) == margins.interval(name)
    assert ev.interval("ks") == margins.interval("ks")
    assert ev.metric("brier") == pytest.approx(brier_score_loss(Y, risks))
    assert ev.at(0.5).share == pytest.approx((risks >= 0.5).mean())
    assert any("saturate" in note for note in ev.notes)
