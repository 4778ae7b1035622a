"""Scorers against scikit-learn's own, and inside the searches that take them."""

import pickle

import numpy as np
import pytest
from mlxtend.feature_selection import SequentialFeatureSelector as FloatingSelector
from scipy.stats import ks_2samp
from sklearn import config_context
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, precision_recall_curve, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import LinearSVC

import rankcut as rk

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
Y = (X @ [0, 2, 0, 2] + RNG.logistic(size=400) > 0).astype(int)
WEIGHTS = RNG.random(400)
MODEL = LogisticRegression().fit(X, Y)
SCORES = MODEL.predict_proba(X)[:, 1]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("name", "at", "theirs"),
    [
        ("roc_auc", None, "roc_auc"),
        ("average_precision", None, "average_precision"),
        ("brier", None, "neg_brier_score"),
        ("log_loss", None, "neg_log_loss"),
        ("f1", 0.5, "f1"),
    ],
)
def test_pickled_scorers_match_scikit_learns(name, at, theirs, weights):
    ours = pickle.loads(pickle.dumps(rk.scorer(name, at=at)))
    expected = get_scorer(theirs)(MODEL, X, Y, sample_weight=weights)
    assert ours(MODEL, X, Y, sample_weight=weights) == pytest.approx(expected)


def test_ks_options_and_money():
    assert rk.scorer("ks")(MODEL, X, Y) == pytest.approx(
        ks_2samp(SCORES[Y == 1], SCORES[Y == 0])[0]
    )
    partial = rk.scorer("partial_auc", max_fpr=0.3)(MODEL, X, Y)
    assert partial == pytest.approx(roc_auc_score(Y, SCORES, max_fpr=0.3))
    profit = rk.scorer("profit", at=0.5, payoff=rk.Payoff(tp=3, fp=-1))(MODEL, X, Y)
    assert profit == np.where(Y, 3, -1)[SCORES >= 0.5].sum()
    assert rk.scorer("precision", at=0, prevalence=0.1)(MODEL, X, Y) == pytest.approx(0.1)


def test_a_cut_scores_its_aim_and_the_worst_when_out_of_reach():
    precision, recall, _ = precision_recall_curve(Y, SCORES)
    found = rk.scorer(rk.Cut(min_precision=0.9))(MODEL, X, Y)
    assert found == pytest.approx(recall[precision >= 0.9].max())
    impossible = rk.Cut(min_precision=1, min_recall=1)
    assert rk.scorer(impossible)(MODEL, X, Y) == 0
    assert rk.scorer("fpr", at=impossible)(MODEL, X, Y) == -1


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_worded_labels(kind):
    words = np.where(Y, "bad", "good")
    model = kind().fit(X, words)
    found = rk.scorer("average_precision", pos_label="bad")(model, X, words)
    assert found == pytest.approx(get_scorer("average_precision")(kind().fit(X, Y), X, Y))
    with pytest.raises(rk.LabelError, match="pos_label"):
        rk.scorer()(model, X, words)


def test_weights_arrive_by_metadata_routing():
    ours = rk.scorer("roc_auc")
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        theirs = get_scorer("roc_auc").set_score_request(sample_weight=True)
        found, expected = (
            cross_val_score(model, X, Y, scoring=one, params={"sample_weight": WEIGHTS})
            for one in (ours, theirs)
        )
    np.testing.assert_allclose(found, expected)
    assert not np.allclose(found, cross_val_score(MODEL, X, Y, scoring=ours))


def test_searches_find_the_better_model():
    scoring = {"loss": rk.scorer("log_loss"), "ks": rk.scorer("ks")}
    weights = {"class_weight": [{0: 1, 1: 50}, None]}
    search = GridSearchCV(MODEL, weights, scoring=scoring, refit="loss").fit(X, Y)
    assert search.best_params_ == {"class_weight": None}
    forward = SequentialFeatureSelector(MODEL, n_features_to_select=2, scoring=rk.scorer("brier"))
    assert forward.fit(X, Y).get_support(indices=True).tolist() == [1, 3]
    floating = FloatingSelector(MODEL, 2, floating=True, scoring=rk.scorer("ks"), cv=3)
    assert floating.fit(X, Y).k_feature_idx_ == (1, 3)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("auk", {}, "no metric"),
        ("recall", {}, "depends on a cut"),
        ("share", {"at": 0.5}, "Neither"),
        (rk.Cut(top=0.1), {}, "Name what to score"),
        (rk.Cut(maximize="profit"), {}, "needs a payoff"),
        ("profit", {"at": 0.5, "payoff": rk.Payoff(tp=WEIGHTS)}, "must be numbers"),
        ("ks", {"sample_weight": WEIGHTS}, "no option"),
    ],
)
def test_mistakes_are_refused_before_any_search(metric, options, message):
    with pytest.raises(rk.InputError, match=message):
        rk.scorer(metric, **options)
