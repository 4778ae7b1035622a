"""Permutation importance against brute force, scikit-learn and simulated truths."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import inspection, metrics
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rankcut as rk
from rankcut.metrics.registry import METRICS
from rankcut.model.importance.sample import Sample
from studies import study_importance as study
from tests.shared import edge_case


def simulated(n=400, intercept=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, (rng.random(n) < expit(intercept + X @ [2, 1, 0])).astype(int)


def risk(rows):
    rows = np.asarray(rows)
    return expit(2 * rows[:, 0] + rows[:, 1])


X, Y = simulated()


@pytest.fixture
def every_permutation(monkeypatch):
    """Makes the 720 repeats of six rows the 720 permutations."""
    orders = np.array(list(permutations(range(6))))
    monkeypatch.setattr(Sample, "donors", lambda self, repeat: orders[repeat])
    return orders


@pytest.mark.parametrize("name", ["categorical", "polars", "read_only"])
def test_edge_cases(name, every_permutation):
    given, expected = edge_case(f"importance_{name}")
    rows = pd.DataFrame(given["X"], given.get("index")).astype({"plan": "category"})
    plan, usage, pro = "plan", "usage", "pro"
    if name == "polars":
        rows = pl.DataFrame(given["X"])
    elif name == "read_only":
        rows = rows.assign(plan=rows["plan"] == "pro").to_numpy(float)
        rows.flags.writeable = False
        plan, usage, pro = np.s_[:, 0], np.s_[:, 1], 1
    table = rk.permutation_importance(
        lambda x: 2.5 * np.asarray(x[plan] == pro) + np.asarray(x[usage]),
        rows,
        given["y"],
        n_repeats=720,
    )
    order = [1, 0, 2] if name == "read_only" else ["usage", "plan", "unused"]
    assert list(table.index) == order
    wanted = sorted(expected["importance"].values(), reverse=True)
    np.testing.assert_allclose(table["importance"], wanted, atol=1e-12)
    assert table.iloc[-1].tolist() == [0, 0, 0, 0]


def test_brute_force_for_a_group_and_for_metrics_that_run_either_way(every_permutation):
    rows, y = X[:6], np.array([1, 0, 1, 0, 0, 1])
    merits = {
        "brier": lambda s: -np.mean((s - y) ** 2),
        "recall": lambda s: y[np.argsort(-s)[:2]].sum() / 3,
    }
    table = rk.permutation_importance(
        risk, rows, y, list(merits), at=rk.Cut(top_n=2), groups={"g": [0, 1]}, n_repeats=720
    )
    for name, merit in merits.items():
        losses = [merit(risk(rows)) - merit(risk(rows[order])) for order in every_permutation]
        found = table.loc["g", name][["importance", "std"]]
        np.testing.assert_allclose(found, [np.mean(losses), np.std(losses)], atol=1e-12)
    assert (table.attrs["metric"], table.attrs["groups"]) == (list(merits), {"g": [0, 1]})


@pytest.mark.parametrize(("ours", "theirs"), [("roc_auc", "roc_auc"), ("log_loss", "neg_log_loss")])
def test_agrees_with_scikit_learn(ours, theirs):
    rows, y = simulated(5000)
    model, weights = LogisticRegression().fit(rows, y), np.random.default_rng(1).random(5000)
    options = {"n_repeats": 20, "sample_weight": weights}
    peer = inspection.permutation_importance(
        model, rows, y, scoring=theirs, random_state=0, **options
    )
    table = rk.permutation_importance(model, rows, y, ours, **options)
    np.testing.assert_allclose(table["importance"], peer.importances_mean, rtol=0.05, atol=1e-4)


@pytest.mark.parametrize("at", [0.5, rk.Cut(top=0.3)])
def test_every_metric_of_the_registry(at):
    payoff = rk.Payoff(tp=3, fp=-1)
    table = rk.permutation_importance(risk, X, Y, METRICS, at=at, payoff=payoff, n_repeats=2)
    for name, metric in METRICS.items():
        strong = table.loc[0, name]
        assert strong["low"] <= strong["importance"] <= strong["high"], name
        assert metric.higher_is_better is None or strong["importance"] > 0, name
    assert (table.loc[2] == 0).all()


def test_several_metrics_give_what_each_gives_alone():
    both = rk.permutation_importance(risk, X, Y, ["partial_auc", "f1"], at=0.4, max_fpr=0.3)
    alone = rk.permutation_importance(risk, X, Y, "partial_auc", max_fpr=0.3)
    pd.testing.assert_frame_equal(both["partial_auc"], alone)
    pd.testing.assert_frame_equal(both["f1"], rk.permutation_importance(risk, X, Y, "f1", at=0.4))
    assert not alone.equals(rk.permutation_importance(risk, X, Y, "partial_auc"))


@pytest.mark.parametrize(
    "container",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        pl.DataFrame,
        lambda rows: pa.table(list(rows.T), [*"abc"]),
        sparse.coo_matrix,
        sparse.csc_array,
    ],
)
def test_containers_agree(container):
    found = rk.permutation_importance(
        lambda rows: risk(rows.toarray() if sparse.issparse(rows) else rows), container(X), Y
    )
    np.testing.assert_array_equal(found, rk.permutation_importance(risk, X, Y))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_dtypes_survive(library):
    frame = pd.DataFrame({"x": X[:, 0].astype("f4"), "flag": Y > 0, "text": Y.astype(str)})
    frame["level"] = pd.Categorical(frame["text"], ["1", "0", "never"], ordered=True)
    frame["count"] = pd.Series(Y, dtype="Int8").where(X[:, 2] > 0)
    frame["when"] = pd.to_datetime(Y, utc=True)
    frame["objects"] = frame["text"].astype(object)
    frame["lists"] = [[one] for one in Y]
    frame = frame.set_axis(np.arange(len(Y)) // 2)
    frame = pl.from_pandas(frame) if library == "polars" else frame
    seen = []
    table = rk.permutation_importance(lambda x: seen.append(list(x.dtypes)) or x["x"], frame, Y)
    assert len(seen) > frame.shape[1]
    assert all(dtypes == list(frame.dtypes) for dtypes in seen)
    assert (table["importance"] != 0).tolist() == [True] + [False] * 7


def test_x_is_safe_from_a_model_that_overwrites_its_input():
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(X * 5, Y)
    rows = X * 5
    table = rk.permutation_importance(model, rows, Y)
    np.testing.assert_array_equal(rows, X * 5)
    asked = rk.permutation_importance(lambda x: model.predict_proba(x)[:, 1], rows, Y)
    np.testing.assert_allclose(table, asked, atol=1e-12)


def test_a_function_of_all_the_rows_gets_all_the_rows():
    rows, offset = X.round(), X[:, 2]
    expected = rk.permutation_importance(lambda x: x[:, 0], rows, Y)
    ranked = rk.permutation_importance(lambda x: pd.Series(x[:, 0]).rank(), rows, Y)
    pd.testing.assert_frame_equal(ranked, expected)
    assert rk.permutation_importance(lambda x: x[:, 0] + offset, rows, Y).loc[0, "low"] > 0


def test_correlated_copies_no_longer_hide_each_other():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "copy": -np.exp(X[:, 0]), "constant": 1})
    frame["word"], frame["synonym"] = (np.where(X[:, 2] > 0, *pair) for pair in ("xy", "qp"))
    frame.loc[:20, "copy"] = np.nan

    def model(rows):
        return rows["a"] + np.log(-rows["copy"]).fillna(0) + rows["b"]

    single = rk.permutation_importance(model, frame, Y)["importance"]
    table = rk.permutation_importance(model, frame, Y, groups="correlated")
    assert table.attrs["groups"] == {
        "a + copy": ["a", "copy"],
        "word + synonym": ["word", "synonym"],
    }
    assert table.loc["a + copy", "low"] > single[["a", "copy"]].max()
    assert table.loc["b", "importance"] == single["b"]


def test_counts_are_repeated_rows():
    counts = np.random.default_rng(0).integers(0, 4, len(Y))
    found = rk.permutation_importance(risk, X, Y, counts=counts)
    pd.testing.assert_frame_equal(
        found, rk.permutation_importance(risk, X.repeat(counts, 0), Y.repeat(counts))
    )


def test_weights_can_be_rescaled_and_zero_or_missing_rows_leave():
    weights = np.random.default_rng(0).random(len(Y)) * (X[:, 2] > -1)
    labels = np.where(X[:, 2] > 1, np.nan, Y)
    kept = (weights > 0) & (X[:, 2] <= 1)
    names = ["roc_auc", "ks"]
    found = rk.permutation_importance(
        risk, X, labels, names, sample_weight=weights, nan_policy="omit"
    )
    expected = rk.permutation_importance(
        risk, X[kept], Y[kept], names, sample_weight=8 * weights[kept]
    )
    pd.testing.assert_frame_equal(found, expected)
    assert found.attrs["n_omitted"] == np.isnan(labels).sum()
    even = rk.permutation_importance(risk, X, Y, sample_weight=np.full(len(Y), 3))
    pd.testing.assert_frame_equal(even, rk.permutation_importance(risk, X, Y))


def test_weights_or_a_prevalence_undo_downsampling():
    rows, y = simulated(100_000, intercept=-5)
    whole = rk.permutation_importance(risk, rows, y, "brier")["importance"]
    kept = (y == 1) | (np.arange(len(y)) % 10 == 0)
    for options in ({"sample_weight": 10 - 9 * y[kept]}, {"prevalence": y.mean()}):
        found = rk.permutation_importance(risk, rows[kept], y[kept], "brier", **options)
        np.testing.assert_allclose(found["importance"], whole, atol=0.003)


@pytest.mark.parametrize("metric", ["roc_auc", "ks"])
def test_copies_within_a_cluster_add_no_certainty(metric):
    def width(*data, **options):
        strong = rk.permutation_importance(risk, *data, metric, **options).loc[0]
        return strong["high"] - strong["low"]

    copies, cluster = (X.repeat(9, 0), Y.repeat(9)), np.arange(len(Y)).repeat(9)
    assert width(*copies, cluster=cluster) == pytest.approx(width(X, Y), rel=0.25)
    assert width(*copies) == pytest.approx(width(X, Y) / 3, rel=0.25)
    assert width(X, Y, confidence_level=0.5) == pytest.approx(width(X, Y) * 0.674 / 1.96, rel=0.01)


def test_max_samples_is_explicit_and_keeps_totals():
    rows, y = simulated(20_000)
    whole = rk.permutation_importance(risk, rows, y, "tp", at=0.5)
    part = rk.permutation_importance(risk, rows, y, "tp", at=0.5, max_samples=0.25)
    assert (whole.attrs["rows"], part.attrs["rows"]) == (20_000, 5000)
    np.testing.assert_allclose(part["importance"], whole["importance"], rtol=0.2)
    assert (
        rk.permutation_importance(risk, X, Y, counts=Y * 1e9 + 1e9, max_samples=50).attrs["rows"]
        == 50
    )


def test_the_seed_decides_and_the_threads_do_not():
    rows, y = simulated(6000)
    model = LogisticRegression().fit(rows, y)
    first, *others = (rk.permutation_importance(model, rows, y, n_jobs=n) for n in (1, None, 3, -1))
    assert all(first.equals(other) for other in others)
    assert not first.equals(rk.permutation_importance(model, rows, y, rng=1))


def test_undefined_is_nan_with_a_reason():
    with pytest.warns(rk.UndefinedWarning, match="no negatives"):
        assert rk.permutation_importance(risk, X, np.ones(len(Y)))["importance"].isna().all()
    with pytest.warns(rk.UndefinedWarning, match="nobody is flagged"):
        table = rk.permutation_importance(risk, X, Y, "precision", at=2.0)
    assert table["importance"].isna().all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_log_loss_is_clipped_as_in_scikit_learn(dtype, every_permutation):
    scores, y = np.array([1, 0, 0.5, 0.25, 1, 1], dtype), np.array([1, 0, 1, 0, 0, 1])
    table = rk.permutation_importance(
        lambda x: x[:, 0], scores[:, None], y, "log_loss", n_repeats=720
    )
    # Over every permutation, each row meets each score equally often.
    expected = metrics.log_loss(y.repeat(6), np.tile(scores, 6)) - metrics.log_loss(y, scores)
    assert table.loc[0, "importance"] == pytest.approx(expected, rel=1e-5)
    assert np.isfinite(table.to_numpy()).all()


def test_saturated_probabilities_keep_their_order_and_a_threshold_its_meaning():
    model = SGDClassifier(loss="modified_huber", random_state=0).fit(X, Y)

    def importance(of, *metric, **options):
        return rk.permutation_importance(of, X, Y, *metric, **options).sort_index()

    by_margin = importance(lambda x: model.decision_function(x))
    assert not np.allclose(by_margin, importance(model.predict_proba))
    np.testing.assert_allclose(importance(model), by_margin, atol=1e-12)
    for of, cut in ((model.predict_proba, 0.5), (model.decision_function, rk.Cut(top=0.1))):
        assert importance(model, "recall", at=cut).equals(importance(of, "recall", at=cut))


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        SGDClassifier(loss="log_loss", random_state=0),
        SGDClassifier(loss="modified_huber", random_state=0),
        GradientBoostingClassifier(n_estimators=5, loss="exponential", random_state=0),
    ],
)
def test_each_metric_gives_what_it_gives_alone(model, positive):
    model.fit(X, Y)
    cuts = {"brier": None, "roc_auc": None, "recall": 0.3, "log_loss": None, "ece": None}
    together = rk.permutation_importance(model, X, Y, list(cuts), at=0.3, pos_label=positive)
    assert together.columns.get_level_values(0)[::4].tolist() == list(cuts)
    for name, at in cuts.items():
        alone = rk.permutation_importance(model, X, Y, name, at=at, pos_label=positive)
        np.testing.assert_allclose(together[name].loc[alone.index], alone, atol=1e-6)


@pytest.mark.parametrize("metric", ["roc_auc", "ks", ["brier", "roc_auc"]])
def test_a_reversed_model_warns_once(metric):
    with pytest.warns(rk.ReversedScoreWarning, match="clearly under 0.5") as caught:
        rk.permutation_importance(LogisticRegression().fit(X, 1 - Y), X, Y, metric)
    assert len(caught) == 1


def test_any_bit_generator_will_do():
    mersenne, pcg = (
        rk.permutation_importance(risk, X, Y, "ks", n_repeats=50, rng=np.random.Generator(kind(0)))
        for kind in (np.random.MT19937, np.random.PCG64)
    )
    np.testing.assert_allclose(mersenne, pcg, atol=0.04)


def test_a_cut_that_shuffling_puts_out_of_reach_flags_nobody():
    cut = rk.Cut(min_precision=0.9, min_recall=0.4)
    table = rk.permutation_importance(risk, X, Y, "recall", at=cut)
    assert table.loc[0, "importance"] == pytest.approx(rk.evaluate(Y, risk(X)).at(cut).recall)


def test_no_row_crossing_the_cut_does_not_make_zero_certain():
    table = rk.permutation_importance(lambda x: risk(x) + x[:, 2] / 1e9, X, Y, "recall", at=0.5)
    assert table.loc[2, "low"] < table.loc[2, "importance"] == 0 < table.loc[2, "high"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": {"g": ["a", "nope"]}}, "unknown column 'nope'.*'a', 'b', 'c'"),
        ({"groups": {"g": []}}, "empty"),
        ({"groups": {"c": ["a", "b"]}}, "named after a column"),
        ({"groups": Y}, "use cluster"),
        ({"groups": "correlated", "min_correlation": 2}, "min_correlation"),
        ({"metric": "auk"}, "no metric 'auk'"),
        ({"metric": []}, "empty"),
        ({"metric": "recall"}, "depends on a cut"),
        ({"metric": "profit", "at": 0.5}, "needs a payoff"),
        ({"at": 0.5}, "takes no cut"),
        ({"random_state": 0}, "no option 'random_state'"),
        ({"n_repeats": 0}, "n_repeats"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"max_samples": 1.5}, "max_samples"),
        ({"counts": Y * 1e9}, "past the limit"),
        ({"nan_policy": "skip"}, "nan_policy"),
        ({"sample_weight": Y[1:]}, "399 rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rk.RankcutError, match=message):
        rk.permutation_importance(risk, pd.DataFrame(X, columns=[*"abc"]), Y, **options)


def test_nan_scores_are_omitted_on_request_but_never_after_a_shuffle():
    rows = np.where(X > 2, np.nan, X)
    kept = ~np.isnan(risk(rows))
    found = rk.permutation_importance(risk, rows, Y, nan_policy="omit")
    pd.testing.assert_frame_equal(found, rk.permutation_importance(risk, rows[kept], Y[kept]))
    with pytest.raises(rk.ModelError, match="together"):
        rk.permutation_importance(
            lambda x: np.where(x[:, 0] == x[:, 1], 1, np.nan), X[:, [0, 0]], Y
        )


@pytest.mark.parametrize("setting", [study.SETTINGS[i] for i in (0, 3, 4)], ids=lambda s: s.name)
def test_coverage(setting):
    shares = study.covered(setting, ["roc_auc", "brier"], 200).mean(axis=0)
    assert shares.min() >= 0.9
    assert 0.925 <= shares.mean() <= 0.98
