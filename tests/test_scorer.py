"""Scorers against scikit-learn's own, and inside the searches that take them."""

import pickle
from itertools import permutations

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from mlxtend.feature_selection import SequentialFeatureSelector as FloatingSelector
from scipy.stats import ks_2samp
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import (
    check_scoring,
    f1_score,
    get_scorer,
    make_scorer,
    matthews_corrcoef,
    precision_recall_curve,
    precision_score,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_score
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import rankcut as rk

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
Y = (X @ [0, 2, 0, 2] + RNG.logistic(size=400) > 0).astype(int)
WORDS = np.where(Y, "bad", "good")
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


@pytest.mark.parametrize("kind", [LogisticRegression(), RandomForestClassifier(3, random_state=0)])
def test_each_scorer_gives_what_it_gives_alone(kind):
    model = kind.fit(X, WORDS)
    scorers = {
        "theirs": get_scorer("roc_auc"),
        "bad": rk.scorer("average_precision", pos_label="bad"),
        "good": rk.scorer("average_precision", pos_label="good"),
        "recall": rk.scorer("recall", at=0.3, pos_label="bad"),
    }
    alone = {name: one(model, X, WORDS) for name, one in scorers.items()}
    assert rk.scorer(pos_label="bad")(model, X, WORDS) == pytest.approx(alone["theirs"])
    for order in permutations(scorers):
        assert check_scoring(model, {n: scorers[n] for n in order})(model, X, WORDS) == alone


def test_a_search_over_forests_gets_a_finite_log_loss():
    scoring = {"ours": rk.scorer("log_loss"), "theirs": "neg_log_loss"}
    forest, grid = RandomForestClassifier(random_state=0), {"n_estimators": [1, 5]}
    search = GridSearchCV(forest, grid, scoring=scoring, refit="ours", cv=2).fit(X, Y)
    found = search.cv_results_
    np.testing.assert_allclose(found["mean_test_ours"], found["mean_test_theirs"])
    assert search.best_params_ == {"n_estimators": 5}


def test_float32_probabilities_are_clipped_as_in_scikit_learn():
    model = XGBClassifier(n_estimators=1, learning_rate=30, n_jobs=1).fit(X, Y)
    expected = get_scorer("neg_log_loss")(model, X, Y)
    assert rk.scorer("log_loss")(model, X, Y) == pytest.approx(expected, rel=1e-4)


def test_a_cut_out_of_reach_gets_the_worst_that_the_rows_allow():
    impossible, positives, negatives = rk.Cut(min_precision=1, min_recall=1), sum(Y), sum(1 - Y)
    assert rk.scorer("fp", at=impossible)(MODEL, X, Y) == -negatives
    assert rk.scorer("fn", at=impossible)(MODEL, X, Y) == -positives
    profit = rk.scorer("profit", at=impossible, payoff=rk.Payoff(tp=3, fp=-1, fn=-2))
    assert profit(MODEL, X, Y) == -negatives - 2 * positives
    ratio = rk.scorer("negative_likelihood_ratio", at=impossible)
    assert ratio(MODEL, X, Y) == pytest.approx(-negatives / 0.5)


def test_a_ratio_with_no_false_positives_counts_half_of_one():
    recall = np.mean(SCORES[Y == 1] > SCORES[Y == 0].max())
    found = rk.scorer("positive_likelihood_ratio", at=rk.Cut(min_specificity=1))(MODEL, X, Y)
    assert found == pytest.approx(recall / (0.5 / sum(1 - Y)))


@pytest.mark.parametrize(
    ("name", "at", "expected"),
    [
        ("precision", 0.9, 0),
        ("lift", 0.9, 0),
        ("mcc", 0.9, 0),
        ("npv", 0.1, 0),
        ("positive_likelihood_ratio", 0.9, 1),
        ("negative_likelihood_ratio", 0.1, -1),
    ],
)
def test_flagging_nobody_or_everybody_can_be_compared(name, at, expected):
    with pytest.warns(rk.UndefinedWarning, match="the search counts it as"):
        assert rk.scorer(name, at=at)(DummyClassifier().fit(X, Y), X, Y) == expected


def test_an_absent_class_is_nan_for_every_model():
    with pytest.warns(rk.UndefinedWarning, match="no positives"):
        assert np.isnan(rk.scorer("recall", at=0.5)(MODEL, X[Y == 0], Y[Y == 0]))


def test_saturated_probabilities_keep_their_order_and_a_threshold_its_meaning():
    model = SGDClassifier(loss="modified_huber", random_state=0).fit(X, Y)
    for name in ("roc_auc", "average_precision"):
        assert rk.scorer(name)(model, X, Y) == pytest.approx(get_scorer(name)(model, X, Y))
    top = np.argsort(-model.decision_function(X))[:20]
    assert rk.scorer("tp", at=rk.Cut(top_n=20))(model, X, Y) == Y[top].sum()
    flagged = model.predict_proba(X)[:, 1] >= 0.8
    assert rk.scorer("recall", at=0.8)(model, X, Y) == pytest.approx(recall_score(Y, flagged))
    with pytest.raises(rk.ModelError, match="no predict_proba"):
        rk.scorer("brier")(LinearSVC().fit(X, Y), X, Y)


@pytest.mark.parametrize("aim", ["ks", rk.Cut(maximize="ks")])
def test_a_reversed_model_gets_no_credit_from_ks(aim):
    for model in (MODEL, LogisticRegression().fit(X, 1 - Y)):
        scores = model.decision_function(X)
        lead = ks_2samp(scores[Y == 1], scores[Y == 0], alternative="less")[0]
        assert rk.scorer(aim)(model, X, Y) == pytest.approx(lead)
    assert lead < 0.01


@pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("positive", [0, 1])
def test_lightgbm_with_a_custom_loss(positive):
    def squared(y, margin):
        return margin - (4 * y - 2), np.ones(len(y))

    model = LGBMClassifier(objective=squared, n_estimators=5, verbose=-1, n_jobs=1).fit(X, Y)
    expected = roc_auc_score(Y, model.predict(X, raw_score=True))
    assert rk.scorer(pos_label=positive)(model, X, Y) == pytest.approx(expected)
    for name, at in (("brier", None), ("recall", 0.5)):
        with pytest.raises(rk.ModelError, match="custom loss"):
            rk.scorer(name, at=at, pos_label=positive)(model, X, Y)
        with pytest.raises(rk.ModelError, match="custom loss"):
            rk.permutation_importance(model, X, Y, name, at=at, pos_label=positive)


def tuned(scoring, y):
    return TunedThresholdClassifierCV(MODEL, scoring=scoring, cv=3, thresholds=20).fit(X, y)


@pytest.mark.parametrize(("y", "positive"), [(Y, 0), (Y, 1), (2 * Y - 1, -1), (WORDS, "bad")])
def test_tuning_a_threshold(y, positive):
    def mcc(y, predicted, pos_label):
        return matthews_corrcoef(y, predicted)

    def precise_recall(y, predicted, pos_label):
        is_precise = precision_score(y, predicted, pos_label=pos_label) >= 0.85
        return is_precise * recall_score(y, predicted, pos_label=pos_label)

    for metric, at, theirs in (
        ("f1", 0.5, f1_score),
        ("mcc", 2.0, mcc),
        ("recall", rk.Cut(min_precision=0.85), precise_recall),
    ):
        found = pickle.loads(pickle.dumps(tuned(rk.scorer(metric, at=at, pos_label=positive), y)))
        expected = tuned(make_scorer(theirs, pos_label=positive), y)
        assert found.best_threshold_ == expected.best_threshold_
        assert found.best_score_ == pytest.approx(expected.best_score_)
        assert (found.predict(X) == expected.predict(X)).all()


def test_tuning_to_a_limit_with_confidence_leaves_a_margin():
    plain, assured = (
        tuned(rk.scorer(rk.Cut(min_precision=0.75, confidence=level)), Y) for level in (None, 0.9)
    )
    assert assured.best_threshold_ > plain.best_threshold_
    assert 0.5 < assured.best_score_ < plain.best_score_


# What version 0.1.0 pickled of a scorer, without the part that belongs to scikit-learn.
SAVED = (
    b"(crankcut.model.scoring\nrankcut_metric\np0\n(Vpredict_proba\np1\nVdecision_function\np2\n"
    b"tp3\n(dp4\nVmetric\np5\nVprofit\np6\nsVat\np7\nccopy_reg\n_reconstructor\np8\n"
    b"(crankcut.metrics.cut\nCut\np9\nc__builtin__\nobject\np10\nNtp11\nRp12\n(dp13\nVthreshold\n"
    b"p14\nNsVtop\np15\nF0.3\nsVtop_n\np16\nNsVmin_precision\np17\nNsVmin_recall\np18\n"
    b"NsVmin_specificity\np19\nNsVmaximize\np20\nNsVbeta\np21\nNsVconfidence\np22\nNsbsVpos_label\n"
    b"p23\nI0\nsVpayoff\np24\ng8\n(crankcut.inputs.request\nPayoff\np25\ng10\nNtp26\nRp27\n(dp28\n"
    b"Vtp\np29\nI3\nsVfp\np30\nI-1\nsVfn\np31\nF0.0\nsVtn\np32\nF0.0\nsbstp33\n."
)


def test_a_saved_scorer_still_scores():
    function, methods, arguments = pickle.loads(SAVED)
    saved = make_scorer(function, response_method=methods, **arguments)
    assert saved(MODEL, X, Y) == np.where(Y, -1, 3)[np.argsort(SCORES)[:120]].sum()
