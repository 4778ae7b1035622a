"""Every fast path gives what asking the model gives, and is taken only where it can."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    KBinsDiscretizer,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info
from xgboost import XGBClassifier

import rankcut as rk
from rankcut.model.importance import ensembles, plain, shortcuts, shuffling, trees

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


@pytest.fixture
def taken(monkeypatch):
    """The kinds of engine chosen, with the tree walk allowed however small the job."""
    kinds = []

    def choose(*arguments):
        engine, groups = shortcuts.choose_shuffler(*arguments)
        kinds.append(type(engine).__name__.removesuffix("Shuffler"))
        return engine, groups

    monkeypatch.setattr(shortcuts, "WORTH_COMPILING", 0)
    monkeypatch.setattr(shuffling, "choose_shuffler", choose)
    return kinds


def numbers(seed=0, missing=False, n=600):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6))
    X[:, 2], X[:, 3], X[:, 5] = X[:, 2] > 0, X[:, 3].round(), 1
    y = (X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] / 2 + rng.normal(size=n) > 0).astype(int)
    if missing:
        X[rng.random(n) < 0.1 + 0.3 * y, 0] = np.nan
        X[rng.random(n) < 0.2 * seed, 1] = np.nan  # never missing in training
    return X, y


def mixed(seed=0):
    X, y = numbers(seed, missing=True)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": X[:, 0], "empty": np.nan, "b": X[:, 4], "c": X[:, 3]})
    frame["plan"] = np.where(rng.random(len(y)) < 0.3 + 0.3 * y, "pro", "free")
    frame["city"] = pd.Categorical(rng.choice([*"vwxyz"], len(y), p=[0.5, 0.3, 0.14, 0.03, 0.03]))
    return frame, y


def assert_same_as_asking(model, X, y, tolerance=1e-12, positive=1, method=None, **options):
    def ask(rows):
        if method == "predict_proba" or not hasattr(model, "decision_function"):
            return model.predict_proba(rows)[:, positive]
        return model.decision_function(rows) * (1 if positive else -1)

    options = {"metric": ["roc_auc", "average_precision"], "n_repeats": 3, **options}
    given = getattr(model, method) if method else model
    fast = rk.permutation_importance(given, X, y, pos_label=positive, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain.PlainShuffler, "_scores_rows_alone", lambda self: False)
        slow = rk.permutation_importance(ask, X, y, pos_label=positive, **options)
    assert slow.iloc[0, 0] > 0.01
    np.testing.assert_allclose(fast.loc[slow.index], slow, rtol=0, atol=tolerance)


TREES = {
    "tree": lambda: DecisionTreeClassifier(min_samples_leaf=7, random_state=0),
    "forest": lambda: RandomForestClassifier(12, min_samples_leaf=3, random_state=0),
    "extra": lambda: ExtraTreesClassifier(12, class_weight="balanced", random_state=0),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=12),
    "lightgbm": lambda: LGBMClassifier(n_estimators=12, verbose=-1, n_jobs=1),
    "xgboost": lambda: XGBClassifier(n_estimators=12, n_jobs=1),
}


@pytest.mark.parametrize("method", [None, "predict_proba"])
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("name", TREES)
def test_tree_walk(name, missing, method, taken):
    model = TREES[name]().fit(*numbers(0, missing))
    # XGBoost's scores are float32, where the last digit can make or break a tie.
    tolerance = 1e-5 if name == "xgboost" else 1e-12
    assert_same_as_asking(model, *numbers(1, missing), tolerance, int(missing), method)
    assert taken[0] == "Tree"


def test_tree_walk_with_many_repeats_overlapping_groups_and_threads(taken):
    model = GradientBoostingClassifier(n_estimators=10).fit(*numbers())
    groups = {"first": [0, 1], "second": [1, 2]}
    assert_same_as_asking(model, *numbers(1, n=2100), n_repeats=11, groups=groups, n_jobs=2)
    assert taken[0] == "Tree"


def test_boosters_stop_at_their_best_iteration(taken):
    held_out = numbers(2)
    xgboost = XGBClassifier(early_stopping_rounds=5, n_jobs=1)
    xgboost.fit(*numbers(), eval_set=[held_out], verbose=False)
    assert_same_as_asking(xgboost, *numbers(1), 1e-5)
    lightgbm = LGBMClassifier(verbose=-1, n_jobs=1, learning_rate=0.5, n_estimators=20)
    lightgbm.fit(*numbers()).booster_.best_iteration = 4
    assert_same_as_asking(lightgbm, *numbers(1))
    assert taken[::2] == ["Tree", "Tree"]


@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, zero_as_missing=True),
        LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, linear_tree=True),
        LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, sigmoid=2),
        XGBClassifier(n_estimators=5, n_jobs=1, missing=0),
        XGBClassifier(n_estimators=5, n_jobs=1, booster="gblinear"),
        XGBClassifier(n_estimators=5, n_jobs=1, objective="multi:softprob", num_class=2),
        LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, objective="multiclass", num_class=2),
        GradientBoostingClassifier(n_estimators=5, init=LogisticRegression()),
        SGDClassifier(loss="modified_huber", alpha=0.1, random_state=0),
        make_pipeline(Normalizer(), LogisticRegression()),
        make_pipeline(StandardScaler(), PCA(3), LogisticRegression()),
    ],
)
@pytest.mark.filterwarnings("ignore:.*gblinear.*deprecated")
def test_other_models_are_asked(model, taken):
    assert_same_as_asking(model.fit(*numbers()), *numbers(1), 1e-5, method="predict_proba")
    assert taken[0] == "Plain"


@pytest.mark.parametrize("base", [LogisticRegression, RandomForestClassifier])
def test_a_subclass_is_asked_even_if_it_agrees_before_shuffling(base, taken):
    def predict_proba(self, X):
        return base.predict_proba(self, X) * (X[:, [4]] == X[:, [5]])

    X, y = numbers()
    X[:, 4] = X[:, 5] = X[:, 3]
    model = type(base.__name__, (base,), {"predict_proba": predict_proba})().fit(X, y)
    assert_same_as_asking(model, X, y, method="predict_proba", n_repeats=1)
    assert taken[0] == "Plain"


@pytest.mark.parametrize("name", ["histogram", "lightgbm", "xgboost"])
def test_native_categories_are_asked(name, taken):
    model = TREES[name]().set_params(**({"enable_categorical": True} if name == "xgboost" else {}))
    train, test = (
        mixed(seed)[0].drop(columns="empty").astype({"plan": "category"}) for seed in (0, 1)
    )
    assert_same_as_asking(model.fit(train, mixed()[1]), test, mixed(1)[1])
    assert taken[0] == "Plain"


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), SelectKBest(k=3), LogisticRegression()),
        GridSearchCV(make_pipeline(StandardScaler(), LinearSVC()), {"linearsvc__C": [1]}, cv=2),
        LinearDiscriminantAnalysis(),
        RidgeClassifier(),
        SGDClassifier(loss="log_loss", alpha=0.01, random_state=0),
    ],
)
@pytest.mark.parametrize("positive", [0, 1])
def test_linear(model, positive, taken):
    (X, y), (new_X, new_y) = numbers(), numbers(1)
    assert_same_as_asking(model.fit(X[:, :5], y), new_X[:, :5], new_y, positive=positive)
    assert taken[0] == "Linear"


@pytest.mark.parametrize("scale", [1, 1000])
def test_linear_keeps_the_ties_of_discrete_features_and_of_saturation(scale, taken):
    X, y = numbers()
    X = sparse.csr_array((X > 0) * 0.1)  # sparse products round alike in every row
    model = LogisticRegression().fit(X, y)
    model.coef_ *= scale
    assert_same_as_asking(model, X, y, method="predict_proba")
    assert_same_as_asking(model, X, y)
    assert taken[::2] == ["Linear", "Linear"]


def test_linear_at_a_threshold_that_is_one_of_the_scores(taken):
    X, y = numbers()
    X = sparse.csr_array((X > 0) * 0.1)
    model = LogisticRegression().fit(X, y)
    for score in np.unique(model.predict_proba(X)[:, 1])[8:20]:
        options = {"metric": ["roc_auc", "recall"], "at": score}
        assert_same_as_asking(model, X, y, method="predict_proba", **options)
        found, asked = (
            rk.permutation_importance(one, X, y, **options) for one in (model, model.predict_proba)
        )
        np.testing.assert_allclose(found["recall"], asked["recall"], atol=1e-12)


def test_linear_in_float32_and_with_a_huge_outlier(taken):
    X, y = numbers()
    small = X.astype("f4")
    model = LogisticRegression().fit(small, y)
    assert_same_as_asking(model, small, y, 1e-5, method="predict_proba")
    model = LogisticRegression().fit(X, y)
    X[0, 0] = 1e15
    assert_same_as_asking(model, X, y)
    assert taken[::2] == ["Linear", "Plain"]


@pytest.mark.parametrize("kind", ["Tree", "Plain"])
@pytest.mark.parametrize("name", ["forest", "lightgbm", "xgboost"])
def test_sparse_trees(name, kind, taken, monkeypatch):
    if kind == "Plain":
        monkeypatch.setattr(trees, "_MOST_DENSIFIED_BYTES", 0)
    X, y = numbers()
    X = sparse.csr_matrix(X)
    X.data[np.abs(X.data) < 0.5] = 0  # stored zeros, which XGBoost tells from absent ones
    assert_same_as_asking(TREES[name]().fit(X, y), X, y, 1e-5 if name == "xgboost" else 1e-12)
    assert taken[0] == kind


def encoders(**options):
    return make_column_transformer(
        (OneHotEncoder(min_frequency=0.05, drop="first"), ["city", "plan"]),
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["empty", "a"]),
        (KBinsDiscretizer(3, strategy="uniform"), ["b"]),
        (OrdinalEncoder(), make_column_selector("plan")),
        (TargetEncoder(), [4]),
        remainder="passthrough",
        **options,
    )


@pytest.mark.filterwarnings("ignore:Skipping features without any observed")
@pytest.mark.parametrize("sparse_threshold", [0, 1])
@pytest.mark.parametrize("last", ["Linear", "Tree"])
def test_encoders_run_once(last, sparse_threshold, taken):
    final = LogisticRegression() if last == "Linear" else TREES["forest"]()
    model = make_pipeline(encoders(sparse_threshold=sparse_threshold), final).fit(*mixed())
    X, y = mixed(1)
    assert_same_as_asking(model, X, y, groups={"both": ["b", "plan"]})
    assert_same_as_asking(model, X[X.columns[::-1]], y)
    assert taken[::2] == [last, "Plain"]


def test_encoders_on_polars(taken):
    X, y = mixed()
    X = pl.from_pandas(X[["b", "c", "plan"]])
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), remainder=StandardScaler())
    assert_same_as_asking(make_pipeline(columns, LogisticRegression()).fit(X, y), X, y)
    assert taken[0] == "Linear"


def twins():
    """Columns 0 and 1 are equal, so only a shuffle tells which one a shortcut reads."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 3, (600, 3))
    y = (X[:, 0] + X[:, 2] + rng.normal(size=600) > 3).astype(int)
    return X[:, [0, 0, 2]], X, y


@pytest.mark.parametrize("worth", [0, np.inf])
def test_misread_trees_are_caught_on_shuffled_rows(worth, taken, monkeypatch):
    """Either walked, or only read for the columns that they use."""

    def misread(predictor):
        found = ensembles.read_ensemble(predictor)
        moved = [t._replace(column=np.where(t.column == 0, 1, t.column)) for t in found.trees]
        return found._replace(trees=moved)

    X, train, y = twins()
    monkeypatch.setattr(shortcuts, "WORTH_COMPILING", worth)
    monkeypatch.setattr(shortcuts, "read_ensemble", misread)
    assert_same_as_asking(TREES["tree"]().fit(train, y), X, y)
    assert taken[0] == "Plain"


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("sources", [[0, 1, 2], [1, 0, 2]])
def test_a_misread_encoder_is_caught_on_shuffled_rows(sources, container, taken, monkeypatch):
    X, train, y = twins()
    model = make_pipeline(StandardScaler(with_mean=False), LogisticRegression())
    monkeypatch.setattr(shortcuts, "column_sources", lambda step, width: np.array(sources))
    assert_same_as_asking(model.fit(container(train), y), container(X), y)
    assert taken[0] == ("Linear" if sources == [0, 1, 2] else "Plain")


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_depth=4, random_state=0),
        RandomForestClassifier(5, max_depth=4, random_state=0),
        ExtraTreesClassifier(5, max_depth=4, random_state=0),
        GradientBoostingClassifier(n_estimators=5, random_state=0),
    ],
)
def test_scikit_learns_trees_are_asked_where_they_take_categories(model, taken):
    X, y = numbers()
    X[:, 3] = np.abs(X[:, 3]) + 4 * (X[:, 0] > 0)
    takes_categories = "categorical_features" in model.get_params()  # from scikit-learn 1.10
    model.set_params(**({"categorical_features": [3]} if takes_categories else {}))
    assert_same_as_asking(model.fit(X, y), X, y)
    assert taken[0] == ("Plain" if takes_categories else "Tree")


@pytest.mark.parametrize("error", ["ImportError", "OSError"])
def test_a_numba_that_cannot_be_imported(error, taken, monkeypatch, tmp_path):
    (tmp_path / "numba.py").write_text(f"raise {error}('built for another NumPy')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    assert_same_as_asking(TREES["forest"]().fit(*numbers()), *numbers(1))
    assert taken[0] == "Plain"


def test_the_threads_of_blas_are_left_alone(monkeypatch):
    X, y = numbers()
    model, seen = LogisticRegression().fit(X, y), []
    predict = model.decision_function
    monkeypatch.setattr(
        model, "decision_function", lambda X: seen.append(threadpool_info()) or predict(X)
    )
    rk.permutation_importance(model, X, y)
    assert seen[0] == seen[-1] == threadpool_info()


def test_batches_and_tiles_change_nothing(monkeypatch):
    X, y = numbers()
    model = TREES["tree"]().fit(X, y)
    whole = rk.permutation_importance(model, *numbers(1), ["roc_auc", "ks"], n_repeats=7)
    monkeypatch.setattr(plain, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(shuffling, "TILE_SCORES", 10_000)
    cut_up = rk.permutation_importance(model, *numbers(1), ["roc_auc", "ks"], n_repeats=7, n_jobs=3)
    pd.testing.assert_frame_equal(cut_up, whole, check_exact=True)


def test_unchanged_rows_and_unused_columns_are_not_predicted(monkeypatch):
    X, y = numbers()
    model = DecisionTreeClassifier(max_depth=1).fit(np.where(np.arange(6) == 2, X, 0), y)
    sizes, predict = [], model.predict_proba
    monkeypatch.setattr(model, "predict_proba", lambda X: sizes.append(len(X)) or predict(X))
    rk.permutation_importance(model, X, y, n_repeats=10)
    assert len(sizes) == 5  # the baseline, three probes, and one batch for the one column
    assert sizes[-1] == pytest.approx(10 * len(y) / 2, rel=0.1)


def test_without_numba_and_on_small_jobs_nothing_is_compiled():
    script = """
import sys
from sklearn.ensemble import RandomForestClassifier
import rankcut as rk
from rankcut.model.importance import shortcuts
X, y = rk.datasets.blobs(1250)
model = RandomForestClassifier().fit(X, y)
small = rk.permutation_importance(model, X, y)
assert "numba" not in sys.modules
sys.modules["numba"], shortcuts.WORTH_COMPILING = None, 0
assert rk.permutation_importance(model, X, y).equals(small)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
