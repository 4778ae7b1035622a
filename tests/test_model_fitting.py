"""Fitting in folds: models that are hard to copy, and parameters that refer to columns."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances, roc_auc_score
from sklearn.model_selection import (
    BaseCrossValidator,
    GridSearchCV,
    KFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import rankcut as rk

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

RNG = np.random.default_rng(0)
# Only the last column matters. The first holds categories.
X = np.c_[RNG.integers(0, 4, 450), RNG.normal(size=(450, 2))]
Y = (3 * X[:, 2] + RNG.logistic(size=450) > 0).astype(int)
FRAME = pd.DataFrame(X, columns=["kind", "noise", "signal"]).astype({"kind": int})
LINEAR = LogisticRegression()


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Fits this small only wait for each other's threads."""
    with threadpool_limits(1):
        yield


def light(**params):
    return LGBMClassifier(n_estimators=5, num_leaves=4, verbose=-1, n_jobs=1, **params)


def extreme(**params):
    return XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1, **params)


def histogram(**params):
    return HistGradientBoostingClassifier(max_iter=3, max_depth=2, **params)


def cat(**params):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return pytest.importorskip("catboost").CatBoostClassifier(
        iterations=5, depth=2, **quiet, **params
    )


def forest(**params):
    return RandomForestClassifier(3, max_depth=3, random_state=0, **params)


def score_of_the_signal_alone(model, rows=X, **options):
    result = rk.select_features(model, rows, Y, cv=3, step=2, n_repeats=1, **options)
    assert result.features in ([2], ["signal"])
    return result.path["score"].iloc[-1]


def cross_validated(model, rows):
    return pytest.approx(cross_val_score(model, rows, Y, cv=3, scoring="roc_auc").mean())


@pytest.mark.filterwarnings("ignore:.*categorical_feature")
@pytest.mark.parametrize(
    ("model", "alone", "rows", "params"),
    [
        (light(categorical_feature=0), light(), X, None),
        (light(cat_column="0"), light(), X, None),
        (light(), light(), X, {"categorical_feature": [0]}),
        (light(), light(), FRAME, {"categorical_feature": ["kind"]}),
        (light(monotone_constraints=[-1, 0, 1]), light(monotone_constraints=[1]), X, None),
        (light(interaction_constraints=[[0, 1], [2]]), light(), X, None),
        (extreme(monotone_constraints="(-1,0,0)"), extreme(), X, None),
        (extreme(monotone_constraints={"kind": -1}), extreme(), FRAME, None),
        (histogram(categorical_features=[0]), histogram(), X, None),
        (histogram(categorical_features=["kind"]), histogram(), FRAME, None),
        (histogram(monotonic_cst=[-1, 0, 0]), histogram(), X, None),
        (GridSearchCV(histogram(), {"monotonic_cst": [[-1, 0, 0]]}, cv=2), histogram(), X, None),
        (make_pipeline(StandardScaler(), histogram(monotonic_cst=[-1, 0, 0])), histogram(), X, {}),
    ],
)
def test_a_parameter_stays_with_its_column(model, alone, rows, params):
    found = score_of_the_signal_alone(model, rows, params=params)
    assert found == cross_validated(alone, X[:, [2]])


@pytest.mark.parametrize(
    ("model", "alone"),
    [
        (make_pipeline(PCA(3), LINEAR), LINEAR),
        (make_pipeline(StandardScaler(copy=False), PCA(3, whiten=True), LINEAR), LINEAR),
        (make_pipeline(SelectKBest(k=2), LINEAR), LINEAR),
        (GridSearchCV(make_pipeline(PCA(), LINEAR), {"pca__n_components": [3]}, cv=2), LINEAR),
        (CalibratedClassifierCV(make_pipeline(PCA(3), LINEAR), cv=2), LINEAR),
        (forest(max_features=3), forest(max_features=1)),
        (BaggingClassifier(LINEAR, 2, max_features=3), LINEAR),
        (make_pipeline(PolynomialFeatures(3, include_bias=False), PCA(3), GaussianNB()),) * 2,
    ],
)
def test_a_count_is_lowered_to_the_columns_that_arrive(model, alone):
    assert score_of_the_signal_alone(model) == cross_validated(alone, X[:, [2]])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_function_still_finds_its_columns(container):
    model = make_pipeline(FunctionTransformer(lambda x: x[:, [1, 2]]), LINEAR)
    assert score_of_the_signal_alone(model, container(X)) == cross_validated(LINEAR, X[:, [2]])


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_a_dropped_column_is_held_at_a_value_that_is_not_missing(container):
    gappy = X.copy()
    gappy[0, :2] = gappy[1, 1] = np.nan
    model = make_pipeline(SimpleImputer(), histogram(monotonic_cst=[-1, -1, 0]))
    result = rk.select_features(model, container(gappy), Y, cv=3, step=2, n_repeats=1)
    assert result.path["score"][1] == cross_validated(histogram(), X[:, [2]])


def test_places_after_an_encoder_hold_unless_it_moves_them():
    def encoded(encoder):
        return make_column_transformer((encoder, ["kind"]), remainder="passthrough")

    model = make_pipeline(encoded(OrdinalEncoder()), histogram(categorical_features=[0]))
    assert score_of_the_signal_alone(model, FRAME) == cross_validated(histogram(), X[:, [2]])
    for first in (encoded(OneHotEncoder()), VarianceThreshold()):
        model = make_pipeline(first, histogram(categorical_features=[0, 1]))
        with pytest.raises(rk.ModelError, match="categorical_features refers to places"):
            score_of_the_signal_alone(model, FRAME.assign(noise=FRAME["kind"] % 2))


def test_any_other_parameter_that_needs_more_columns_is_named():
    model = make_pipeline(SequentialFeatureSelector(LINEAR, n_features_to_select=2, cv=2), LINEAR)
    with pytest.raises(rk.ModelError, match=r"all 3 features, but not 1: [^\n]*$"):
        score_of_the_signal_alone(model)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: make_pipeline(model)])
def test_catboost_with_categories(wrap):
    rows, expected = FRAME.astype({"kind": str}), []
    for train, test in StratifiedKFold(3).split(rows, Y):
        fitted = cat(cat_features=["kind"]).fit(rows.iloc[train], Y[train])
        expected.append(roc_auc_score(Y[test], fitted.predict_proba(rows.iloc[test])[:, 1]))
    model = wrap(cat(cat_features=["kind"]))
    np.testing.assert_allclose(rk.cross_validate(model, rows, Y, cv=3).metric("roc_auc"), expected)
    assert score_of_the_signal_alone(model, rows) > 0.8


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize(
    ("model", "pairs"),
    [
        (SVC(kernel="precomputed"), X @ X.T),
        (GridSearchCV(SVC(kernel="precomputed"), {"C": [1]}, cv=2), X @ X.T),
        (make_pipeline(KNeighborsClassifier(metric="precomputed")), pairwise_distances(X)),
    ],
)
def test_precomputed_kernels_and_distances(model, pairs, container):
    found = rk.cross_validate(model, container(pairs), Y, cv=3).metric("roc_auc")
    assert found.mean() == cross_validated(model, pairs)
    with pytest.raises(rk.ModelError, match="square"):
        rk.cross_validate(model, X, Y)
    with pytest.raises(rk.ModelError, match="columns are rows"):
        rk.select_features(model, pairs, Y)


def test_a_fit_that_fails_says_why_in_one_line():
    with pytest.raises(
        rk.ModelError, match=r"^LogisticRegression cannot be fitted[^\n]*NaN[^\n]*$"
    ):
        rk.cross_validate(LINEAR, np.where(X > 2, np.nan, X), Y)


def test_splitting_and_fitting_leave_the_warning_filters_alone():
    seen, groups = [], np.arange(450) // 150

    class ByGroup(BaseCrossValidator):
        def get_n_splits(self, X=None, y=None, groups=None):
            return 3

        def _iter_test_masks(self, X, y, groups):
            seen.append(warnings.filters)
            return (groups == one for one in range(3))

    class Watching(GaussianNB):
        def fit(self, X, y):
            seen.append(warnings.filters)
            return super().fit(X, y)

    own, plain = (
        rk.cross_validate(Watching(), X, Y, cv=cv, groups=groups) for cv in (ByGroup(), KFold(3))
    )
    assert own.metric("roc_auc").equals(plain.metric("roc_auc"))
    assert all(filters is warnings.filters for filters in seen)
