"""Backward elimination keeps what matters, and does not flatter itself."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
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
