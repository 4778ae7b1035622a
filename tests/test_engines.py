"""One suite over every engine, against the answers in memory. test_spark.py runs it on Spark."""

import datetime
import itertools
import math
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import rankcut as rk
from rankcut.inputs.engines import budget, counting

BOUNDED = ("roc_auc", "gini", "average_precision", "ks")


@pytest.fixture(params=["duckdb", "polars"])
def engine(request):
    """Puts an Arrow table into an engine."""
    if request.param == "duckdb":
        return duckdb.connect().from_arrow
    return lambda table: pl.from_arrow(table).lazy()


@pytest.fixture(params=["loaded", "counted"])
def both_paths(request, monkeypatch):
    if request.param == "counted":
        monkeypatch.setattr(budget.Budget, "rows", lambda *_: 0)


@pytest.fixture
def room(monkeypatch):
    """Sets how many groups may come back, so that a small table needs a grid."""

    def allow(n_groups):
        monkeypatch.setattr(budget.Budget, "rows", lambda *_: 0)
        monkeypatch.setattr(budget.Budget, "groups", lambda self, n_columns: n_groups)
        monkeypatch.setattr(counting, "_FEW_ROWS", n_groups // 20)

    return allow


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.3
    return rng, y, rng.normal(size=n) + y


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def two_models(n, seed=0):
    """Rows in clusters of about four, which share much of their risk and of b's advantage."""
    rng = np.random.default_rng(seed)
    ids = rng.integers(n // 4, size=n)
    shared, hidden = rng.normal(size=(2, n // 4))[:, ids]
    z = shared + 0.5 * rng.normal(size=n)
    y = z + hidden + 0.3 * rng.normal(size=n) > 1
    a, b = (sigmoid(z + k * hidden + 0.5 * rng.normal(size=n) - 1) for k in (0, 0.3))
    columns = {"y": y, "a": a, "b": b, "id": ids, "few": (hidden * 4).round().astype(int)}
    columns |= {"part": rng.integers(3, size=n), "w": rng.choice([0.5, 1, 3], n)}
    return pa.table(columns | {"amount": rng.lognormal(3, 1, n), "n": rng.integers(1, 4, n)})


def assert_close(found, expected, tolerance):
    """The same value, and a standard error and a width within a share of those in memory."""
    assert found.value == pytest.approx(expected.value, rel=1e-9)
    assert found.se == pytest.approx(expected.se, rel=tolerance)
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=tolerance)


def assert_same(found, expected):
    assert (found.n_rows, found.n_omitted) == (expected.n_rows, expected.n_omitted)
    assert found.labels == expected.labels
    assert not found.error_bounds
    assert found._ranking.positive.scores.dtype == expected._ranking.positive.scores.dtype
    np.testing.assert_array_equal(found.curve()["threshold"], expected.curve()["threshold"])
    np.testing.assert_allclose(found.curve(), expected.curve(), rtol=1e-9, atol=1e-9)
    ours, theirs = found.interval("roc_auc"), expected.interval("roc_auc")
    assert (ours.value, ours.se) == pytest.approx((theirs.value, theirs.se), rel=1e-9)


def assert_within_bounds(found, y, scores, weight=None):
    exact = rk.evaluate(y, scores, sample_weight=weight)
    for name in BOUNDED:
        assert abs(found.metric(name) - exact.metric(name)) <= found.error_bounds[name] + 1e-12
    thresholds = np.concatenate([part.scores for part in found._ranking.classes])
    assert thresholds.dtype == exact._ranking.positive.scores.dtype
    assert np.isin(thresholds, scores).all()
    kept, true = (one._ranking.counts_at(thresholds) for one in (found, exact))
    np.testing.assert_allclose([kept.tp, kept.fp], [true.tp, true.fp], rtol=1e-9)


def assert_tight(found):
    assert max(found.error_bounds["roc_auc"], found.error_bounds["ks"]) < 1e-4


class TestEveryEngine:
    def test_every_option_together(self, engine, both_paths):
        rng, y, z = sample(3000)
        table = pa.table(
            {
                "the.label": pa.array(np.where(y, "bad", "ok"), mask=rng.random(3000) < 0.02),
                "*": np.where(rng.random(3000) < 0.02, np.nan, sigmoid(z).round(2)),
                'new "`score': pa.array(z.astype(np.float32), mask=rng.random(3000) < 0.02),
                "w [kg]": rng.choice([0, 0.5, 3, np.nan], 3000, p=[0.1, 0.5, 0.38, 0.02]),
                "^n$": rng.integers(0, 4, 3000),
                "amount": rng.normal(50, 40, 3000),
                "region": rng.choice(np.array(["", "007", "NA", None]), 3000).tolist(),
            }
        )
        options = {
            "by": "region",
            "pos_label": "bad",
            "sample_weight": "w [kg]",
            "counts": "^n$",
            "payoff": rk.Payoff(tp="0.5*amount", fp=-3, fn="-amount"),
            "prevalence": 0.1,
            "nan_policy": "omit",
        }
        models = ["*", 'new "`score']
        found, expected = (
            rk.segments("the.label", models, data=data, **options)
            for data in (engine(table), table)
        )
        assert list(found._members.evaluations) == list(expected._members.evaluations)
        pairs = [(found.overall[m], expected.overall[m]) for m in models]
        pairs += zip(
            found._members.evaluations.values(), expected._members.evaluations.values(), strict=True
        )
        for ours, theirs in pairs:
            assert_same(ours, theirs)
            assert ours.at(0.5).profit == pytest.approx(theirs.at(0.5).profit)
            for a, b in zip(ours._ranking.classes, theirs._ranking.classes, strict=True):
                name = "if_flagged_squared"
                assert a.column(name).sum() == pytest.approx(b.column(name).sum())

    @pytest.mark.parametrize(
        ("labels", "scores"),
        [
            ([0, 1, 0, 1, 0, 1], [-math.inf, -0.0, 0.0, math.inf, 5e-324, 1.0]),
            ([-1.0, 1.0, math.nan, 1.0, -1.0, None, 1.0], [1, 2, 3, math.nan, 5, 6, 7]),
            ([False, True] * 3, [2**60 + step for step in (0, 1, 2, 3, 5, 4)]),
            ([0, 1] * 3, [Decimal(f"0.{d}234567890123456789012") for d in (1, 2, 3, 4, 6, 5)]),
            ([0, 1] * 3, [False, True, True, True, False, False]),
            ([0, 1] * 3, [1, 2, 2, 3, None, 1]),
        ],
        ids=["infinity", "nan", "wide integers", "decimals", "booleans", "integers"],
    )
    def test_types(self, engine, labels, scores):
        found = rk.evaluate(
            "y", "s", data=engine(pa.table({"y": labels, "s": scores})), nan_policy="omit"
        )
        assert_same(found, rk.evaluate(labels, scores, nan_policy="omit"))

    @pytest.mark.parametrize(
        ("change", "options", "error", "message"),
        [
            ({"y": [0, 1, 2]}, {}, rk.LabelError, "labels are 0, 1, 2"),
            ({"y": ["a", "b", "a"]}, {}, rk.LabelError, "say which is positive"),
            ({"s": [0.1, math.nan, None]}, {}, rk.MissingValueError, "'s' has 2 missing"),
            ({"s": ["1", "2", "3"]}, {}, rk.InputError, "'s' must hold real numbers"),
            ({"w": [1, -2, 1]}, {"sample_weight": "w"}, rk.InputError, "not negative.*-2"),
            ({"w": [1, math.inf, 1]}, {"counts": "w"}, rk.InputError, "whole.*inf"),
            ({"w": [1, 1.5, 1]}, {"counts": "w"}, rk.InputError, "whole.*1.5"),
            ({"w": [0, 0, 0]}, {"sample_weight": "w"}, rk.InputError, "no rows"),
            ({}, {"counts": "n"}, rk.InputError, "No column is named 'n'.*'y', 's'"),
            ({}, {"counts": [1, 1, 1]}, rk.InputError, "must name a column"),
        ],
    )
    def test_refusals(self, engine, change, options, error, message):
        table = pa.table({"y": [0, 1, 0], "s": [0.1, 0.2, 0.3]} | change)
        with pytest.raises(error, match=message):
            rk.evaluate("y", "s", data=engine(table), **options)

    def test_many_segments_need_rows_that_fit_and_none_are_refused(self, engine, monkeypatch):
        rng, y, z = sample(40_000)
        table = pa.table({"y": y, "s": z, "user": rng.integers(12_000, size=len(y))})
        found, expected = (
            rk.segments("y", "s", by="user", data=data).metric("tp", at=0.5)
            for data in (engine(table), table)
        )
        assert found.equals(expected)
        monkeypatch.setattr(budget.Budget, "has_room_for_segments", lambda *_: False)
        with pytest.raises(rk.LimitError, match="10,000 distinct"):
            rk.segments("y", "s", by="user", data=engine(table))
        with pytest.raises(rk.InputError, match="no rows"):
            rk.evaluate("y", "s", data=engine(table.slice(0, 0)))

    @pytest.mark.parametrize("ids", [lambda n: n, lambda n: n.astype(str)])
    def test_a_table_that_fits_gets_pairs_and_clusters(self, engine, ids):
        rng, y, z = sample(2000)
        patients = pa.array(ids(rng.integers(300, size=2000)), mask=rng.random(2000) < 0.01)
        table = pa.table({"y": y, "a": z, "b": z + rng.normal(size=2000), "id": patients})
        found, expected = (
            rk.compare("y", ["a", "b"], data=data, cluster="id", nan_policy="omit")
            for data in (engine(table), table)
        )
        for name in ("roc_auc", "ks"):
            ours, theirs = (both.difference(name, "a", "b") for both in (found, expected))
            assert (ours.value, ours.se) == pytest.approx((theirs.value, theirs.se), rel=1e-9)
        assert found["a"].left_out == expected["a"].left_out

    @pytest.mark.parametrize(("cluster", "tolerance"), [(None, 0.03), ("few", 0.02), ("id", 0.05)])
    def test_one_that_does_not_fit_gets_them_too(self, engine, room, cluster, tolerance):
        room(200_000)
        table = two_models(30_000)
        found, expected = (
            rk.compare("y", ["a", "b"], data=data, cluster=cluster)
            for data in (engine(table), table)
        )
        assert_close(found["a"].interval("roc_auc"), expected["a"].interval("roc_auc"), tolerance)
        for name, at in (("roc_auc", None), ("recall", 0.3)):
            ours, theirs = (both.difference(name, "a", "b", at=at) for both in (found, expected))
            assert_close(ours, theirs, tolerance)
        swaps = (both.swap_set("a", "b", at=0.3) for both in (found, expected))
        np.testing.assert_allclose(*swaps)

    def test_a_grid_is_refined_around_ties_and_keeps_losses_exact(self, engine, room):
        room(110_000)
        rng, y, z = sample(200_000)
        scores = sigmoid(3 * z - 9)
        scores[:40_000] = 1e-3
        scores[40_000:50_000] = 1e-3 + rng.normal(size=10_000) * 1e-12
        scores[np.flatnonzero(y)[-1]], scores[np.flatnonzero(~y)[-1]] = 1, 0
        weight = rng.lognormal(size=len(y))
        table = pa.table({"y": y, "s": scores, "w": weight})
        found = rk.evaluate("y", "s", data=engine(table), sample_weight="w")
        assert_within_bounds(found, y, scores, weight)
        assert_tight(found)
        for name, peer in (("brier", brier_score_loss), ("log_loss", log_loss)):
            expected = peer(y, scores, sample_weight=weight)
            assert found.metric(name) == pytest.approx(expected, rel=1e-9)

    def test_a_grid_over_any_real_scores(self, engine, room):
        room(110_000)
        _, y, z = sample(200_000)
        scores = z.astype(np.float32)
        scores[:6] = -np.inf, np.inf, 0, 3e38, -1e-45, 1
        found = rk.evaluate("y", "s", data=engine(pa.table({"y": y, "s": scores})))
        assert_within_bounds(found, y, scores)
        assert_tight(found)


SHAPES = {
    "piled near 0": lambda z: np.exp(40 * (z - 8)),
    "piled near 1": lambda z: sigmoid(2 * z + 18),
    "narrow and far out": lambda z: 1e9 + z * 1e-1,
    "narrow around a half": lambda z: 0.5 + z * 1e-9,
    "two distant clumps": lambda z: z + 1e7 * (np.arange(len(z)) % 2),
    "heavy tails": lambda z: np.sinh(30 * z),
    "integers": lambda z: (z * 1e6).astype(np.int64),
    "wide integers": lambda z: (z * 1e9).astype(np.int64) + 2**60,
    "just past 1": lambda z: sigmoid(4 * z) * 1.000001,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_grid_adapts(room, shape):
    room(120_000)
    _, y, z = sample(200_000, seed=len(shape))
    scores = SHAPES[shape](z)
    found = rk.evaluate("y", "s", data=pl.LazyFrame({"y": y, "s": scores}))
    assert_within_bounds(found, y, scores)
    assert_tight(found)
    assert found._ranking.is_probability == (scores.min() >= 0 and scores.max() <= 1)


def test_many_rows_with_few_scores_stay_exact(engine, room):
    room(3000)
    _, y, z = sample(100_000)
    table = pa.table({"y": y, "s": z.round(2)})
    assert_same(rk.evaluate("y", "s", data=engine(table)), rk.evaluate(y, z.round(2)))


def test_segments_share_a_grid_and_each_has_its_bound(engine, room):
    room(200_000)
    rng, y, z = sample(300_000)
    part = rng.choice(4, len(y), p=[0.6, 0.39, 0.0097, 0.0003])
    scores = np.where(part == 1, sigmoid(z), z)
    table = pa.table({"y": y, "s": scores, "part": part})
    found = rk.segments("y", "s", by="part", data=engine(table))
    kept = found.overall.curve()["threshold"]
    for value in range(4):
        assert_within_bounds_of_part(found[value], y[part == value], scores[part == value])
        assert found[value].curve()["threshold"].isin(kept).all()
    expected = brier_score_loss(y[part == 1], scores[part == 1])
    assert found[1].metric("brier") == pytest.approx(expected, rel=1e-10)


def assert_within_bounds_of_part(found, y, scores):
    assert_tight(found)
    error = abs(found.metric("roc_auc") - roc_auc_score(y, scores))
    assert error <= found.error_bounds["roc_auc"] + 1e-12
    point = found.at(0.6)
    assert point.tp == np.count_nonzero(y & (scores >= point.threshold))


def test_a_bound_that_does_not_fit_is_refused(room):
    room(2000)
    _, y, z = sample(50_000)
    with pytest.raises(rk.LimitError, match="fewer segments"):
        rk.evaluate("y", "s", data=pl.LazyFrame({"y": y, "s": z}))


@pytest.mark.filterwarnings("ignore::rankcut.ReversedScoreWarning")  # a third of them are
@pytest.mark.parametrize("seed", range(25))
def test_bounds_hold_on_coarse_grids(monkeypatch, room, seed):
    """Errors are large here, so a bound that is too small shows."""
    room(60)
    monkeypatch.setattr(counting, "TOLERANCE", 1)
    rng, y, z = sample(400, seed)
    scores = sigmoid(z * rng.choice([-1, 0.3, 1]) + rng.normal(size=400) * y * (seed % 3))
    weight = rng.lognormal(size=400)
    table = pl.LazyFrame({"y": y, "s": scores, "w": weight})
    found = rk.evaluate("y", "s", data=table, sample_weight="w")
    exact = rk.evaluate(y, scores, sample_weight=weight)
    assert found.error_bounds["roc_auc"] > 1e-3
    for name in ("gini", "ks"):
        assert abs(found.metric(name) - exact.metric(name)) <= found.error_bounds[name] + 1e-12


@pytest.mark.parametrize("transform", [sigmoid, np.positive])
def test_gridded_and_exact_days_add_up(room, transform):
    room(100_000)
    _, y, z = sample(401_000)
    scores = transform(z + np.linspace(0, 1, len(z)))
    table = pl.LazyFrame({"y": y, "s": scores})
    days = [rk.evaluate("y", "s", data=table.slice(at, 200_000)) for at in (0, 200_000, 400_000)]
    assert [bool(day.error_bounds) for day in days] == [True, True, False]
    total = sum(days)
    assert_within_bounds(total, y, scores)
    assert total.error_bounds["roc_auc"] < 1e-4
    if transform is sigmoid:
        assert total.metric("log_loss") == pytest.approx(log_loss(y, scores), rel=1e-10)


def test_everything_works_on_a_grid(room):
    room(100_000)
    _, y, z = sample(200_000)
    scores = sigmoid(z)
    table = pl.LazyFrame({"y": y, "s": scores})
    found = rk.evaluate("y", "s", data=table, payoff=rk.Payoff(tp=5, fp=-2))
    exact = rk.evaluate(y, scores, payoff=rk.Payoff(tp=5, fp=-2))
    summary = found.summary(n_resamples=200)
    assert summary.loc["ks", "error_bound"] == found.error_bounds["ks"]
    np.testing.assert_allclose(summary["value"], exact.summary(n_resamples=200)["value"], atol=2e-3)
    np.testing.assert_allclose(found.gains()["lift"], exact.gains()["lift"], atol=1e-3)
    for cut in (rk.Cut(0.3), rk.Cut(top=0.01), rk.Cut(maximize="profit")):
        point = found.at(cut)
        assert point.tp == np.count_nonzero(y & point.predict(scores))
        assert point.profit == pytest.approx(5 * point.tp - 2 * point.fp)
    assert "grid" in repr(found)
    assert rk.plot.roc(found).lines


def test_segments_keep_their_type(engine):
    days = [datetime.date(2024, 1, day) for day in (2, 2, 10, 10)]
    table = pa.table(
        {
            "y": pa.array(["a", "b"] * 2).dictionary_encode(),
            "s": [1, 2, 3, 4],
            "day": days,
            "level": [0.0, -0.0, math.nan, None],
        }
    )
    for by, names in (("day", days[1:3]), ("level", [0, "(missing)"])):
        assert list(rk.segments("y", "s", by=by, data=engine(table), pos_label="b")) == names


def test_a_table_that_changes_is_refused(both_paths):
    sizes = itertools.count(4)

    def growing():
        return pl.DataFrame({"s": range(next(sizes))}).with_columns(y=pl.col("s") % 2)

    with pytest.raises(rk.InputError, match="changed between two readings"):
        rk.evaluate("y", "s", data=pl.defer(growing, schema={"s": pl.Int64, "y": pl.Int64}))
