"""Scoring a fitted model, and the importances that it keeps itself."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import rankcut as rk

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 3)), columns=["noise", "weak", "strong"])
Y = (X @ [0, 1, 3] + RNG.normal(size=300) > 0).astype(int)
WORDS = Y.map({1: "fraud", 0: "ok"})
MODEL = LogisticRegression().fit(X, Y)
SCORES = MODEL.predict_proba(X)[:, 1]


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_the_positive_class_is_found_through_classes(kind, positive):
    model = make_pipeline(StandardScaler(), kind()).fit(X, WORDS)
    expected = roc_auc_score(WORDS == "ok", model.decision_function(X))
    for given in (model, model.decision_function):
        found = rk.evaluate_model(given, X, WORDS, pos_label=positive).metric("roc_auc")
        assert found == pytest.approx(expected)


def test_every_option_of_evaluate_is_passed_on():
    data = pd.DataFrame({"y": Y.where(Y.index > 2), "w": RNG.random(300), "id": Y.index // 3})
    options = {
        "data": data,
        "sample_weight": "w",
        "counts": RNG.integers(0, 3, 300),
        "cluster": "id",
        "prevalence": 0.1,
        "payoff": rk.Payoff(tp="w", fp=-1),
        "nan_policy": "omit",
    }
    found, expected = (
        rk.evaluate_model(MODEL, X, "y", **options),
        rk.evaluate("y", SCORES, **options),
    )
    assert found.n_omitted == expected.n_omitted
    assert found.interval("profit", at=0.5) == expected.interval("profit", at=0.5)


def test_a_callable_is_called_once():
    calls = []
    ev = rk.evaluate_model(lambda rows: calls.append(rows) or rows["weak"], X, Y)
    assert ev.metric("roc_auc") == pytest.approx(roc_auc_score(Y, X["weak"]))
    assert len(calls) == 1


def test_sparse_rows_and_raw_text():
    rows = sparse.csr_array(X.to_numpy())
    ev = rk.evaluate_model(LogisticRegression().fit(rows, Y), rows, Y)
    assert ev.metric("roc_auc") == pytest.approx(roc_auc_score(Y, SCORES))
    texts, spam = ["buy now", "hello there", "buy it", "hello you"], [1, 0, 1, 0]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, spam)
    assert rk.evaluate_model(model, texts, spam).metric("roc_auc") == 1


def test_one_class_present():
    model = LogisticRegression().fit(X, 2 * Y - 1)
    ev = rk.evaluate_model(model, X[Y == 1], Y[Y == 1])
    assert ev.metric("brier") == pytest.approx(np.mean((1 - SCORES[Y == 1]) ** 2))


@pytest.mark.parametrize("function", [rk.evaluate_model, rk.permutation_importance])
@pytest.mark.parametrize(
    ("model", "y", "error", "message"),
    [
        (LogisticRegression(), Y, rk.ModelError, "not fitted"),
        (make_pipeline(StandardScaler(), LinearSVC()), Y, rk.ModelError, "not fitted"),
        (GridSearchCV(LinearSVC(), {}), Y, rk.ModelError, "not fitted"),
        (XGBClassifier(), Y, rk.ModelError, "not fitted"),
        (LGBMClassifier(), Y, rk.ModelError, "not fitted"),
        (LogisticRegression, Y, rk.ModelError, "is a class"),
        (LogisticRegression().fit(X, Y.index % 3), Y.index % 3, rk.ModelError, "multiclass"),
        (RandomForestClassifier(2).fit(X, np.c_[Y, Y]), Y, rk.ModelError, "several outputs"),
        (LinearRegression().fit(X, Y), Y, rk.ModelError, "neither predict_proba"),
        (lambda rows: [1, 2], Y, rk.ModelError, "2 scores for 300 rows"),
        (lambda rows: rows["weak"].shift(), Y, rk.MissingValueError, "1 missing value"),
        (MODEL, Y[:-1], rk.InputError, "y has 299 rows, but X has 300"),
        (MODEL, Y[::-1], rk.InputError, "different pandas indexes"),
        (LogisticRegression().fit(X, WORDS), WORDS, rk.LabelError, "pos_label"),
        (LogisticRegression().fit(X, WORDS), Y, rk.LabelError, "classes are 'fraud', 'ok'"),
    ],
)
def test_refusals(function, model, y, error, message):
    with pytest.raises(error, match=message):
        function(model, X, y)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(10, random_state=0),
        LGBMClassifier(n_estimators=5, importance_type="gain", verbose=-1, n_jobs=1),
        XGBClassifier(n_estimators=5, n_jobs=1),
    ],
)
def test_builtin_importance_is_named_sorted_and_shared_out(model):
    table = rk.builtin_importance(model.fit(X, Y))
    assert (table.index.name, list(table.index)) == ("feature", list(X.columns[::-1]))
    own = model.feature_importances_[::-1]
    np.testing.assert_allclose(table["importance"], own / own.sum(), rtol=1e-6)
    assert list(rk.builtin_importance(model.fit(X.to_numpy(), Y)).index) == [2, 1, 0]
    assert list(rk.builtin_importance(model, feature_names=[*"abc"]).index) == [*"cba"]


def test_builtin_importance_follows_names_through_a_pipeline():
    def names(rows, *steps):
        model = make_pipeline(*steps, RandomForestClassifier(10, random_state=0))
        return list(rk.builtin_importance(GridSearchCV(model, {}, cv=2).fit(rows, Y)).index)

    assert names(X, StandardScaler(), SelectKBest(k=2)) == ["strong", "weak"]
    assert names(X.to_numpy(), StandardScaler(), SelectKBest(k=2)) == [2, 1]
    assert names(X, FunctionTransformer(np.tanh)) == list(X.columns[::-1])
    columns = make_column_transformer((OneHotEncoder(), ["word"]))
    found = names(X.assign(word=WORDS), columns, "passthrough")
    assert sorted(found) == ["onehotencoder__word_fraud", "onehotencoder__word_ok"]


def test_builtin_importance_refusals():
    with pytest.raises(rk.ModelError, match="not fitted"):
        rk.builtin_importance(RandomForestClassifier())
    with pytest.raises(rk.ModelError, match="permutation_importance"):
        rk.builtin_importance(HistGradientBoostingClassifier(max_iter=2).fit(X, Y))
    with pytest.raises(rk.InputError, match="1 names for 3"):
        rk.builtin_importance(RandomForestClassifier(2).fit(X, Y), feature_names=["a"])


@pytest.mark.parametrize("named", [True, False])
def test_builtin_importance_of_native_boosters(named):
    rows = X.assign(noise=0.0) if named else X.assign(noise=0.0).to_numpy()
    light = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(rows, Y)
    extreme = XGBClassifier(n_estimators=5, n_jobs=1).fit(rows, Y)
    for model, booster in ((light, light.booster_), (extreme, extreme.get_booster())):
        found = rk.builtin_importance(booster)["importance"]
        own = model.feature_importances_
        np.testing.assert_allclose(found[X.columns if named else [0, 1, 2]], own / own.sum(), 1e-6)


@pytest.mark.parametrize("named", [True, False])
def test_builtin_importance_of_catboost(named, tmp_path):
    classifier = pytest.importorskip("catboost").CatBoostClassifier
    model = classifier(5, verbose=0, allow_writing_files=False, thread_count=1)
    for function in (rk.evaluate_model, rk.permutation_importance):
        with pytest.raises(rk.ModelError, match="not fitted"):
            function(model, X, Y)
    with pytest.raises(rk.ModelError, match="not fitted"):
        rk.builtin_importance(model)
    model.fit(X if named else X.to_numpy(), Y).save_model(str(tmp_path / "model"))
    for one in (model, classifier().load_model(str(tmp_path / "model"))):
        found = rk.builtin_importance(one)["importance"][X.columns if named else [0, 1, 2]]
        np.testing.assert_allclose(found, model.feature_importances_ / 100)


@pytest.mark.filterwarnings("ignore:.*gblinear.*deprecated")
def test_builtin_importance_refuses_what_are_no_shares_of_a_binary_model():
    linear = XGBClassifier(booster="gblinear", n_estimators=3, n_jobs=1).fit(X, Y)
    for model in (linear, linear.get_booster()):
        with pytest.raises(rk.ModelError, match=r"gblinear.*permutation_importance"):
            rk.builtin_importance(model)
    with pytest.raises(rk.ModelError, match="negative"):
        rk.builtin_importance(type("Own", (), {"feature_importances_": [2, -1]})())
    three = Y.index.to_numpy() % 3
    for booster in (
        xgboost.train({"num_class": 3, "nthread": 1}, xgboost.DMatrix(X, three), 1),
        lightgbm.train(
            {"objective": "multiclass", "num_class": 3, "verbose": -1, "num_threads": 1},
            lightgbm.Dataset(X, three),
            1,
        ),
    ):
        with pytest.raises(rk.ModelError, match="multiclass"):
            rk.builtin_importance(booster)
