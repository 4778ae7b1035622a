"""Tensors, native models, batches, folds to a threshold, and early stopping."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from scipy.special import expit
from sklearn import metrics
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    cross_val_predict,
)

import rankcut as rk
from rankcut.core import piles

RNG, N = np.random.default_rng(4), 1500
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=[*"abc"])
Y = (RNG.random(N) < expit(2 * X["a"] - X["b"] - 1)).astype(int).to_numpy()
WEIGHT, SCORES = RNG.uniform(0.2, 3, N), expit(X["a"].to_numpy())
FIT, TEST = slice(1000), slice(1000, None)


class Tensor:
    """Refuses what PyTorch's refuses: to export gradients, a far device's memory or bfloat16."""

    def __init__(self, values, has_gradient=True, is_far=True, dtype="torch.bfloat16"):
        self.values, self.has_gradient, self.is_far, self.dtype = (
            values,
            has_gradient,
            is_far,
            dtype,
        )
        self.shape = values.shape

    def detach(self):
        return Tensor(self.values, False, self.is_far, self.dtype)

    def cpu(self):
        return Tensor(self.values, self.has_gradient, False, self.dtype)

    def float(self):
        return Tensor(self.values, self.has_gradient, self.is_far, "torch.float32")

    def __array__(self, dtype=None, copy=None):
        if self.has_gradient or self.is_far or "bfloat16" in self.dtype:
            raise TypeError("cannot be exported")
        return self.values


class Packed:
    """Has DLPack alone."""

    def __init__(self, values):
        self._values = values

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


def test_tensors_go_wherever_arrays_do():
    single, wanted = SCORES.astype(np.float32), metrics.roc_auc_score(Y, SCORES.astype(np.float32))
    logits = np.column_stack([np.zeros(N), single]).astype(np.float32)
    for found in (
        rk.evaluate(Y, Tensor(single)),
        rk.evaluate(Packed(Y), Packed(single)),
        rk.evaluate(Y, Tensor(single[:, None])),
        rk.evaluate(Y, [Tensor(np.asarray(one)) for one in single]),
        rk.evaluate(Y, Tensor(logits), logits=True),
        rk.evaluate_model(lambda rows: Tensor(single), X, Y),
        rk.one_vs_rest(Y, Tensor(logits))[1],
    ):
        assert found.metric("roc_auc") == pytest.approx(wanted)
    assert np.array_equal(rk.evaluate(Y, single).at(0.5).predict(Tensor(single)), single >= 0.5)


def squared_error(margins, data):
    return margins - data.get_label(), np.ones(len(margins))


def native_models():
    quiet, frame = {"verbose": -1}, X.assign(y=Y)
    for objective in ("binary", squared_error):
        booster = lightgbm.train(quiet | {"objective": objective}, lightgbm.Dataset(X, Y), 5)
        yield booster, X, booster.predict(X)
    matrix = xgboost.DMatrix(X, Y)
    for objective in ("binary:logistic", "binary:hinge"):
        booster = xgboost.train({"objective": objective}, matrix, 5)
        for rows in (X, matrix):
            yield booster, rows, booster.predict(matrix, output_margin="hinge" in objective)
    fitted = sm.Logit(Y, sm.add_constant(X)).fit(disp=0)
    yield fitted, sm.add_constant(X), fitted.predict()
    for labels in (frame["y"], frame["y"] == 1):  # given booleans, it predicts False
        yield (
            smf.glm("y ~ a + b + c", frame.assign(y=labels), family=sm.families.Binomial()).fit(),
            X,
            fitted.predict(),
        )


def catboost_models():
    catboost = pytest.importorskip("catboost")
    settings = {"iterations": 5, "verbose": False, "allow_writing_files": False}
    general = catboost.CatBoost(settings | {"loss_function": "Logloss"}).fit(X, Y)
    yield general, catboost.Pool(X), expit(general.predict(X))


@pytest.mark.parametrize("models", [native_models, catboost_models])
def test_native_models(models):
    for model, rows, scores in models():
        found, wanted = rk.evaluate_model(model, rows, Y), rk.evaluate(Y, scores)
        assert found.metric("roc_auc") == pytest.approx(wanted.metric("roc_auc")), model
        assert found.at(0.4).tp == wanted.at(0.4).tp
        if isinstance(rows, pd.DataFrame):
            assert rk.permutation_importance(model, rows, Y, n_repeats=2).index[0] == "a"
        with pytest.raises(rk.InputError, match=r"is a model.*evaluate_model"):
            rk.evaluate(Y, model)


def test_a_model_in_place_of_scores_and_a_booster_of_many_classes():
    forest = RandomForestClassifier(3).fit(X, Y)
    for given in (forest, forest.predict_proba):
        with pytest.raises(rk.InputError, match="is a model or a function"):
            rk.compare(Y, {"a": SCORES, "b": given})
    three = Y + (X["c"] > 1)
    booster = lightgbm.train(
        {"objective": "multiclass", "num_class": 3, "verbose": -1}, lightgbm.Dataset(X, three), 5
    )
    wanted = metrics.roc_auc_score(three, booster.predict(X), multi_class="ovr")
    assert rk.one_vs_rest(three, booster, X=X).average().value == pytest.approx(wanted)
    with pytest.raises(rk.ModelError, match="one_vs_rest"):
        rk.evaluate_model(booster, X, Y)


@pytest.mark.parametrize("most_waiting", [piles._MOST_WAITING, 1000])
@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
def test_batches_add_up_exactly(weight, most_waiting, monkeypatch):
    monkeypatch.setattr(piles, "_MOST_WAITING", most_waiting)
    scores, total, halfway = SCORES.round(2), 0, None
    for at in range(N):
        total += rk.evaluate(
            Y[[at]], scores[[at]], sample_weight=None if weight is None else weight[[at]]
        )
        halfway = total if at == 99 else halfway
    whole = rk.evaluate(Y, scores, sample_weight=weight)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(total)).curve(), whole.curve())
    assert total.interval("roc_auc").low == pytest.approx(whole.interval("roc_auc").low)
    assert (halfway.n_rows, (total + total).n_rows) == (100, 2 * N)


def test_adding_up_merges_each_row_only_a_few_times(monkeypatch):
    merged, original = [], piles.combined
    monkeypatch.setattr(piles, "_MOST_WAITING", 1000)
    monkeypatch.setattr(
        piles, "combined", lambda some: merged.append(sum(r.n_rows for r in some)) or original(some)
    )
    batches = [rk.evaluate(np.arange(300) % 2, RNG.random(300)) for _ in range(500)]
    assert sum(batches).n_rows == 150_000
    assert sum(merged) < 5 * 150_000


@pytest.mark.parametrize(
    "cv",
    [
        LeaveOneOut(),
        GroupKFold(4),
        RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0),
    ],
)
def test_from_folds_to_a_shipped_threshold(cv):
    rows, y, model = X[:80], np.where(Y[:80], "bad", "ok"), LogisticRegression()
    groups = np.arange(80) // 4 if isinstance(cv, GroupKFold) else None
    folds = rk.cross_validate(model, rows, y, cv=cv, groups=groups, pos_label="bad")
    point = folds.out_of_fold.at(maximize="f1")
    assert folds.out_of_fold.n_rows == 80
    if not isinstance(cv, RepeatedStratifiedKFold):
        held_out = cross_val_predict(model, rows, y, cv=cv, groups=groups, method="predict_proba")[
            :, 0
        ]
        assert point.threshold == pytest.approx(
            rk.evaluate(y == "bad", held_out).at(maximize="f1").threshold
        )
    assert 0.6 < folds.summary(["roc_auc"])["low"].item() < 0.95
    with pytest.raises(rk.ModelError, match="fit it on all the rows"):
        point.classifier(model)
    flagged = point.classifier(model.fit(rows, y)).predict(X) == "bad"
    assert np.array_equal(flagged, model.predict_proba(X)[:, 0] >= point.threshold)


def logistic_loss(margins, data):
    chances = expit(margins)
    return chances - data.get_label(), chances * (1 - chances)


def trained(interface, watched, objective=None):
    """The figures that were logged, the best round, and its probabilities."""
    log, valid = {}, (X[TEST], Y[TEST])
    if interface == "lightgbm.train":
        model = lightgbm.train(
            {"objective": objective or "binary", "metric": "None", "verbose": -1},
            lightgbm.Dataset(X[FIT], Y[FIT]),
            valid_sets=[lightgbm.Dataset(*valid, weight=WEIGHT[TEST])],
            feval=watched,
            callbacks=[lightgbm.early_stopping(8, verbose=False), lightgbm.record_evaluation(log)],
        )
        best = model.best_iteration
        return log, best, expit(model.predict(X[TEST], raw_score=True))
    if interface == "LGBMClassifier":
        model = lightgbm.LGBMClassifier(metric="None", verbose=-1)
        given = (
            {"eval_X": valid[0], "eval_y": valid[1]}
            if "eval_X" in model.fit.__doc__
            else {"eval_set": [valid]}
        )
        stop = lightgbm.early_stopping(8, verbose=False)
        model.fit(
            X[FIT],
            Y[FIT],
            **given,
            eval_sample_weight=[WEIGHT[TEST]],
            eval_metric=watched,
            callbacks=[stop],
        )
        return model.evals_result_, model.best_iteration_, model.predict_proba(X[TEST])[:, 1]
    if interface == "xgboost.train":
        matrix = xgboost.DMatrix(*valid, weight=WEIGHT[TEST])
        model = xgboost.train(
            {"objective": "binary:logistic", "disable_default_eval_metric": True},
            xgboost.DMatrix(X[FIT], Y[FIT]), 100, evals=[(matrix, "valid")], obj=objective,
            custom_metric=watched, early_stopping_rounds=8, evals_result=log, verbose_eval=False,
        )  # fmt: skip
        best = model.best_iteration + 1
        return log, best, model.predict(matrix, iteration_range=(0, best))
    model = clone(xgboost.XGBClassifier(eval_metric=watched, early_stopping_rounds=8))
    model.fit(
        X[FIT], Y[FIT], eval_set=[valid], sample_weight_eval_set=[WEIGHT[TEST]], verbose=False
    )
    model = pickle.loads(pickle.dumps(model))
    return model.evals_result(), model.best_iteration + 1, model.predict_proba(X[TEST])[:, 1]


INTERFACES = ["lightgbm.train", "LGBMClassifier", "xgboost.train", "XGBClassifier"]
WATCHED = {
    "precision": (0.5, lambda y, p, **options: metrics.precision_score(y, p >= 0.5, **options)),
    "average_precision": (None, metrics.average_precision_score),
    "brier": (None, metrics.brier_score_loss),
}


@pytest.mark.parametrize("name", WATCHED)
@pytest.mark.parametrize(
    ("interface", "objective"),
    [*((one, None) for one in INTERFACES), *((one, logistic_loss) for one in INTERFACES[::2])],
)
def test_early_stopping_picks_the_best_round(interface, objective, name):
    at, reference = WATCHED[name]
    log, best, chances = trained(interface, rk.eval_metric(name, at=at), objective)
    (logged,) = log.values()
    values = np.abs(logged.get(name) or logged[f"neg_{name}"])
    assert values[best - 1] == (values.min() if name == "brier" else values.max())
    assert values[best - 1] == pytest.approx(
        reference(Y[TEST], chances, sample_weight=WEIGHT[TEST]), abs=1e-5
    )


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_cut_out_of_reach_does_not_end_the_training(interface):
    log, *_ = trained(interface, rk.eval_metric(rk.Cut(min_precision=1, min_recall=0.9)))
    (logged,) = log.values()
    assert np.abs(logged.get("recall") or logged["neg_recall"]).tolist() == [0] * 9


@pytest.mark.filterwarnings("ignore:.*`binary.logitraw` is now deprecated")
@pytest.mark.parametrize("library", ["xgboost", "xgboost's own margins", "lightgbm"])
def test_margins_within_0_to_1_are_still_margins(library):
    y, watched, log = np.maximum(Y, RNG.random(N) < 0.8), rk.eval_metric("log_loss"), {}
    if library == "lightgbm":
        rows = lightgbm.Dataset(X, y)
        settings = {"objective": logistic_loss, "metric": "None", "verbose": -1}
        model = lightgbm.train(
            settings, rows, 1, [rows], feval=watched, callbacks=[lightgbm.record_evaluation(log)]
        )
        margins, logged = model.predict(X), log["training"]["log_loss"]
    else:
        rows, is_custom = xgboost.DMatrix(X, y), library == "xgboost"
        objective = {} if is_custom else {"objective": "binary:logitraw"}
        model = xgboost.train(
            {"eta": 0.05, "base_score": 0.5} | objective,
            rows, 1, evals=[(rows, "all")], obj=logistic_loss if is_custom else None,
            custom_metric=watched, evals_result=log, verbose_eval=False,
        )  # fmt: skip
        margins, logged = model.predict(rows, output_margin=True), log["all"]["log_loss"]
    assert 0 <= margins.min() <= margins.max() <= 1
    assert logged == pytest.approx([metrics.log_loss(y, expit(margins))], abs=1e-5)


class Table(Tensor):
    def __getitem__(self, rows):
        return Table(self.values[rows])

    def detach(self):
        return Table(self.values, False, self.is_far, self.dtype)

    clone = detach

    def new_tensor(self, values):
        return Table(np.array(values))


class Network:
    training = True

    def eval(self):
        self.training = False
        return self

    def __call__(self, rows):
        assert isinstance(rows, Table)
        return Tensor(rows.values[:, 1])


def test_a_network_gets_tensors_and_not_in_training_mode():
    rows = Table(X.to_numpy()[:, [2, 0, 1]])
    for call in (rk.evaluate_model, rk.permutation_importance):
        with pytest.raises(rk.ModelError, match=r"training mode.*eval\(\)"):
            call(Network(), rows, Y)
    assert rk.permutation_importance(Network().eval(), rows, Y).index[0] == 1
    with pytest.raises(rk.ModelError, match=r"rk.evaluate\(y, model\(X\), logits=True\)"):
        rk.evaluate_model(lambda some: some.to_numpy()[:, :2], X, Y)
    with pytest.raises(rk.ModelError, match="not a scikit-learn classifier"):
        rk.evaluate(Y, SCORES).at(0.5).classifier(Network())


def test_leaving_one_out_is_checked_as_a_whole():
    folds = rk.cross_validate(LogisticRegression(), X[:40], Y[:40], cv=LeaveOneOut())
    assert "the same score" not in rk.report(folds).to_text()
