"""Backward elimination keeps what matters, and does not flatter itself."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import roc_curve
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import rankcut as rk

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 5))
Y = (X @ [0, 2, 0, 2, 0] + RNG.logistic(size=600) > 0).astype(int)
MODEL = LogisticRegression()


@pytest.mark.parametrize("seed", range(3))
def test_the_demo_keeps_its_two_real_features(seed):
    """Although a fully grown forest scores a little higher with the noise than without."""
    result = rk.select_features(RandomForestClassifier(20), *rk.datasets.blobs(2000, seed))
    assert result.features == ["feature1", "feature2"]
    assert result.path["dropped"].tolist()[:2] == [[], ["feature3"]]
    assert result.has_skill
    assert "Keep 2 of 3 features: 'feature1', 'feature2'" in repr(result)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pl.DataFrame])
def test_the_path_is_cross_validation_of_what_is_left(container):
    result = rk.select_features(MODEL, container(X), Y)
    assert result.features == (["column_1", "column_3"] if container is pl.DataFrame else [1, 3])
    path = result.path.set_index("n_features")
    assert list(path.index) == [5, 4, 3, 2, 1]
    for columns in ([0, 1, 2, 3, 4], [1, 3]):
        scores = cross_val_score(MODEL, X[:, columns], Y, scoring="roc_auc")
        folds = rk.cross_validate(MODEL, X[:, columns], Y).values()
        noise = np.mean([fold.interval("roc_auc").se ** 2 for fold in folds])
        expected = scores.mean(), np.sqrt((1 / 5 + 1 / 4) * max(scores.var(ddof=1), noise))
        assert tuple(path.loc[len(columns), ["score", "se"]]) == pytest.approx(expected)


def test_pure_noise_claims_no_skill():
    """Choosing among 30 features on these very rows would give an AUC near 0.65."""
    results = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        noise, y = rng.normal(size=(100, 30)), np.arange(100) % 2
        results.append(rk.select_features(GaussianNB(), noise, y, step=0.6, n_repeats=1))
    assert np.mean([one.score.value for one in results]) == pytest.approx(0.5, abs=0.04)
    assert np.mean([one.path["score"] for one in results]) == pytest.approx(0.5, abs=0.04)
    assert sum(one.has_skill for one in results) <= 1
    assert "not clearly better than chance" in repr(results[0])


@pytest.mark.parametrize(
    "options", [{"metric": "log_loss"}, {"metric": "recall", "at": rk.Cut(min_precision=0.85)}]
)
def test_other_metrics(options):
    result = rk.select_features(MODEL, X, Y, **options)
    assert (result.features, result.metric) == ([1, 3], options["metric"])


def test_many_weak_features_are_kept_for_what_they_add_together():
    rng = np.random.default_rng(1)
    weak = rng.normal(size=(1500, 20))
    y = weak.sum(axis=1) / 3 + rng.logistic(size=1500) > 0
    assert len(rk.select_features(MODEL, weak, y, step=2, n_repeats=2).features) >= 16


def test_one_of_two_copies_is_kept():
    kept = rk.select_features(MODEL, X[:, [1, 1, 3, 0]], Y).features
    assert kept in ([0, 2], [1, 2])


def test_a_pipeline_that_names_its_columns():
    frame = pd.DataFrame({"noise": X[:, 0], "x": X[:, 1], "side": np.where(X[:, 3] > 0, "a", "b")})
    columns = make_column_transformer(
        (OneHotEncoder(), ["side"]), (StandardScaler(), ["noise", "x"])
    )
    assert rk.select_features(make_pipeline(columns, MODEL), frame, Y).features == ["x", "side"]


def test_weights_and_groups_reach_the_scores():
    groups, model = np.arange(600) // 6, DecisionTreeClassifier(max_depth=3, random_state=0)
    options = {"groups": groups, "sample_weight": RNG.random(600)}
    result = rk.select_features(model, X, Y, cv=3, step=3, **options)
    folds = rk.cross_validate(model, X, Y, cv=StratifiedGroupKFold(3), **options)
    assert result.path["n_features"].tolist() == [5, 2, 1]
    assert result.path["score"][0] == pytest.approx(folds.metric("roc_auc").mean())


def test_seeded_whatever_the_model_and_the_processes():
    model = RandomForestClassifier(3)
    first, second = (rk.select_features(model, X, Y, cv=3, step=3, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(first.path, second.path)
    assert model.random_state is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 0}, "step"),
        ({"cv": 1}, "cannot be split"),
        ({"metric": "observed_expected"}, "Neither"),
        ({"metric": "precision", "at": 2.0}, "undefined"),
    ],
)
@pytest.mark.filterwarnings("ignore::rankcut.UndefinedWarning")
def test_refusals(options, message):
    with pytest.raises(rk.RankcutError, match=message):
        rk.select_features(MODEL, X, Y, **options)


@pytest.mark.parametrize(
    ("model", "ours", "theirs"),
    [
        (SGDClassifier(loss="modified_huber", random_state=0), "roc_auc", "roc_auc"),
        (RandomForestClassifier(3, random_state=0), "log_loss", "neg_log_loss"),
    ],
)
def test_probabilities_of_0_and_1_are_scored_as_by_scikit_learn(model, ours, theirs):
    result = rk.select_features(model, X, Y, metric=ours, cv=3, step=3)
    expected = cross_val_score(model, X, Y, scoring=theirs, cv=3).mean()
    assert result.path["score"][0] == pytest.approx(abs(expected))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "precision", "at": 0.9},
        {"metric": "positive_likelihood_ratio", "at": rk.Cut(top=0.2)},
        {"metric": "fn", "at": rk.Cut(min_precision=0.85, min_recall=0.6)},
    ],
)
def test_selecting_goes_on_where_too_few_features_leave_no_finite_value(options):
    result = rk.select_features(MODEL, X, Y, **options)
    assert np.isfinite(result.path[["score", "se", "importance"]].to_numpy()).all()
    assert set(result.features) & {1, 3}


@pytest.mark.parametrize("n_repeats", [1, 2])
def test_a_rule_is_chosen_on_the_rows_that_other_folds_held_out(n_repeats):
    cv = RepeatedStratifiedKFold(n_splits=3, n_repeats=n_repeats, random_state=0)
    splits = list(cv.split(X, Y))
    scores = [LogisticRegression().fit(X[a], Y[a]).decision_function(X[b]) for a, b in splits]
    pooled, expected = np.empty(len(Y)), []
    pooled[np.concatenate([test for _, test in splits[:3]])] = np.concatenate(scores[:3])
    for (others, test), own in zip(splits, scores, strict=True):
        fpr, tpr, thresholds = roc_curve(Y[others], pooled[others])
        flagged = own >= thresholds[np.argmax((tpr - fpr).round(12))]
        expected.append(flagged[Y[test] == 1].mean() - flagged[Y[test] == 0].mean())
    cut = rk.Cut(maximize="youden")
    result = rk.select_features(MODEL, X, Y, metric="youden", at=cut, cv=cv, step=4)
    assert result.path["score"][0] == pytest.approx(np.mean(expected))


def test_a_rule_finds_nothing_in_noise():
    """Chosen on the rows that score it, the cut would give about 0.2."""
    options = {"metric": "youden", "at": rk.Cut(maximize="youden"), "step": 2, "n_repeats": 1}
    noises = np.random.default_rng(0).normal(size=(10, 200, 3))
    found = [rk.select_features(GaussianNB(), x, np.arange(200) % 2, **options) for x in noises]
    assert np.mean([one.score.value for one in found]) == pytest.approx(0, abs=0.05)


def test_a_rule_counts_the_rows_of_one_fold_and_every_repeat_of_a_row():
    cut = rk.Cut(top_n=30, maximize="recall")
    result = rk.select_features(MODEL, X, Y, metric="tp", at=cut, step=4)
    assert result.path["score"][0] == pytest.approx(30, abs=3)
    options = {"metric": "f1", "at": rk.Cut(maximize="f1"), "step": 4}
    options["cv"] = StratifiedKFold(3, shuffle=True, random_state=0)
    counted = rk.select_features(MODEL, X[:20], Y[:20], counts=[30] * 20, **options)
    spelled = rk.select_features(MODEL, X[:20].repeat(30, 0), Y[:20].repeat(30), **options)
    np.testing.assert_allclose(counted.path["score"], spelled.path["score"])


@pytest.mark.parametrize(
    "cut", [rk.Cut(min_precision=1, min_recall=1), rk.Cut(min_precision=0.85, confidence=0.99)]
)
def test_a_cut_out_of_reach_does_not_drop_features_by_their_position(cut):
    result = rk.select_features(MODEL, X, Y, metric="recall", at=cut, step=3)
    assert result.path["dropped"][1] == [0, 2, 4]


def test_a_reversed_model_warns_and_gets_no_credit_from_ks():
    class Reversed(GaussianNB):
        def predict_proba(self, X):
            return super().predict_proba(X)[:, ::-1]

    with pytest.warns(rk.ReversedScoreWarning, match="clearly under 0.5") as caught:
        result = rk.select_features(Reversed(), X, Y, metric="ks", cv=3, step=4)
    assert len(caught) == 1
    assert result.path["score"][0] < 0.05


def test_a_selection_pickles_before_and_after_use():
    result = rk.select_features(MODEL, X, Y, step=3, rng=np.random.Generator(np.random.MT19937(0)))
    before = pickle.loads(pickle.dumps(result))
    assert repr(before) == repr(result) == repr(pickle.loads(pickle.dumps(result)))
    assert before.features == [1, 3]
