"""Pairs, clusters and error bounds from an engine's totals, against the same rows in memory."""

import gc
import json
import pickle
import tempfile

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

import rankcut as rk
from rankcut.cli import main
from rankcut.inputs.engines import counting
from tests.sources import CONNECTION
from tests.test_engines import assert_close, room, sample, sigmoid, two_models

__all__ = ["room"]

TABLE = two_models(24_000, seed=1)
BY_FORMULA = [
    *((name, None) for name in ("roc_auc", "average_precision", "brier", "calibration_slope")),
    ("precision", 0.4),
    ("mcc", 0.4),
]
RESAMPLED = [("ks", None), ("precision", rk.Cut(top=0.1)), ("profit", 0.4)]
FEWER = {"n_resamples": 1000}


@pytest.fixture(autouse=True)
def counted(room):
    room(200_000)


def both_ways(call, table=TABLE, scores=("a", "b"), **options):
    return [
        call("y", list(scores), data=data, **options)
        for data in (CONNECTION.from_arrow(table), table)
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cluster": "id", "sample_weight": "w", "prevalence": 0.05},
        {"cluster": "few"},
        {"counts": "n", "sample_weight": "w", "direction": "higher"},
    ],
    ids=str,
)
def test_every_kind_of_interval_and_difference(options):
    both = both_ways(rk.compare, payoff=rk.Payoff(tp="amount", fp=-9), **options)
    for asked, tolerance in ((BY_FORMULA, 0.06), (RESAMPLED, 0.15)):
        for name, at in asked:
            assert_close(*(one["a"].interval(name, at=at, **FEWER) for one in both), tolerance)
            assert_close(*(o.difference(name, "b", "a", at=at, **FEWER) for o in both), tolerance)
    assert_close(*(one.ratio("recall", "b", "a", at=0.4) for one in both), 0.06)
    np.testing.assert_allclose(*(one.swap_set("b", "a", at=rk.Cut(top=0.1)) for one in both))


def test_clusters_matter_in_this_table():
    """Or the test above would pass with them ignored."""
    plain, clustered = (rk.compare("y", ["a", "b"], data=TABLE, cluster=c) for c in (None, "id"))
    assert clustered["a"].interval("roc_auc").se > 1.25 * plain["a"].interval("roc_auc").se
    wider, narrower = (one.difference("roc_auc", "a", "b").se for one in (clustered, plain))
    assert wider > 1.08 * narrower


def test_equal_rows_are_not_taken_for_a_cluster():
    grades = TABLE.to_pandas().assign(a=lambda t: (t.a * 5).round(), b=lambda t: -(t.b * 3).round())
    both = both_ways(rk.compare, pa.table(grades), direction={"b": "lower"})
    assert_close(*(one.difference("roc_auc", "a", "b") for one in both), 1e-6)
    at = {"a": 3, "b": -2}
    ours, theirs = (one.difference("recall", "a", "b", at=at) for one in both)
    assert (ours.method, ours.p_value) == ("exact-mcnemar", pytest.approx(theirs.p_value))
    pd.testing.assert_frame_equal(*(one.agreement("a", "b", at=at) for one in both))
    np.testing.assert_allclose(*(one.swap_set("a", "b", at=-2) for one in both))


@pytest.mark.parametrize("cluster", [None, "id"])
def test_a_model_does_not_beat_its_own_order(cluster):
    table = TABLE.append_column("cube", pa.array(TABLE["a"].to_numpy() ** 3))
    found = both_ways(rk.compare, table, ("a", "cube"), cluster=cluster)[0]
    gap = found.difference("roc_auc", "a", "cube")
    assert gap.p_value > 0.9
    assert gap.se < 0.03 * found["a"].interval("roc_auc").se


@pytest.mark.parametrize("cluster", [None, "id"])
def test_infinite_scores_and_wide_integers(cluster):
    frame = TABLE.to_pandas()
    frame["a"] = np.select([frame.a < 0.02, frame.a > 0.9], [-np.inf, np.inf], frame.a).astype("f4")
    frame["b"] = (frame.b * 1e6).astype("i8") + 2**60
    both = both_ways(rk.compare, pa.table(frame), cluster=cluster)
    assert_close(*(one.difference("roc_auc", "a", "b") for one in both), 0.06)


def test_segments_that_share_clusters():
    both = both_ways(rk.segments, by="part", cluster="id")
    assert_close(*(one[1].difference("roc_auc", "a", "b") for one in both), 0.06)
    assert_close(*(one[[0, 2]].difference("recall", "a", "b", at=0.4) for one in both), 0.06)
    assert_close(*(one["a"].difference("roc_auc", [0, 1], 2) for one in both), 0.06)
    assert_close(*(one["a"].average("recall", at=0.4) for one in both), 0.06)
    queue = {"at": rk.Cut(top_n=500, each=True), "weights": "pooled", **FEWER}
    assert_close(*(one["a"].average("recall", **queue) for one in both), 0.15)
    ours, theirs = (one["a"].drift()["high"].iloc[1:] for one in both)
    np.testing.assert_allclose(ours, theirs, rtol=0.15)


def test_segments_with_late_labels_and_independent_rows():
    frame = TABLE.to_pandas()
    table = pa.table(frame.assign(y=frame.y.astype("boolean").mask(frame.part + frame.n > 3)))
    for cluster in (None, "id"):
        both = both_ways(rk.segments, table, by="part", nan_policy="omit", cluster=cluster)
        assert_close(*(one[[1, 2]].difference("roc_auc", "a", "b") for one in both), 0.06)
        assert_close(*(one["a"].difference("share", 0, 2, at=0.4) for one in both), 0.06)


@pytest.mark.parametrize("outlier", [0.5, 7.0])
def test_a_cut_by_volume_counts_the_labelled_rows_above_its_threshold(room, monkeypatch, outlier):
    room(600)
    monkeypatch.setattr(counting, "TOLERANCE", 1)
    rng, y, z = sample(8000, 3)
    frame = pd.DataFrame({"y": y * 1.0, "s": sigmoid(z), "part": rng.integers(2, size=len(y))})
    frame.loc[:500, "y"], frame.loc[0, "s"] = np.nan, outlier
    data = pl.from_pandas(frame).lazy()
    found = rk.segments("y", "s", by="part", data=data, nan_policy="omit")
    assert found[0].error_bounds
    for n in range(200, 3000, 70):
        point = found.at(rk.Cut(top_n=n, each=True))[0]
        flagged = frame.y[(frame.part == 0) & (frame.s >= point.threshold)]
        assert (point.tp, point.fp) == ((flagged == 1).sum(), (flagged == 0).sum())
        assert n / 4 < len(flagged) <= n


def test_a_cut_is_validated_by_cluster():
    ours, theirs = (
        one["a"].at(maximize="f1").validate() for one in both_ways(rk.compare, cluster="few")
    )
    assert ours.optimism["f1"] == pytest.approx(theirs.optimism["f1"], abs=0.01)
    assert ours.threshold.se == pytest.approx(theirs.threshold.se, rel=0.2)


def test_clusters_are_counted_exactly_if_few_and_else_roughly():
    ours, theirs = (one["a"].description for one in both_ways(rk.compare, cluster="few"))
    assert ours == theirs
    said = both_ways(rk.compare, cluster="id")[0]["a"].description
    count = int(said.split("in about ")[1].split()[0].replace(",", ""))
    assert count == pytest.approx(len(TABLE["id"].unique()), rel=0.05)


@pytest.mark.parametrize("cluster", [None, "id"])
def test_neither_order_nor_partitions_change_a_result(cluster):
    frame = pl.from_arrow(TABLE)
    shuffled = frame.sample(fraction=1, shuffle=True, seed=0)
    parted = pl.concat([some.lazy() for some in shuffled.iter_slices(5000)])
    first, second = (
        rk.compare("y", ["a", "b"], data=data, cluster=cluster) for data in (frame.lazy(), parted)
    )
    second.difference("recall", "b", "a", at=0.7)  # nor does what was asked before
    for name in ("roc_auc", "ks"):
        gaps = (one.difference(name, "a", "b", n_resamples=200) for one in (first, second))
        assert_close(*gaps, 1e-9)


def test_a_table_out_of_reach_is_named_as_the_cause():
    connection = duckdb.connect()
    connection.from_arrow(TABLE).create("kept")
    both = rk.compare("y", ["a", "b"], data=connection.table("kept"))
    said = both.verdict()
    copied = pickle.loads(pickle.dumps(both))
    assert copied.verdict() == said
    with pytest.raises(rk.NotApplicableError, match="pickled"):
        copied.swap_set("a", "b", at=0.5)
    with pytest.raises(rk.NotApplicableError, match="Listing each row needs the rows"):
        both.swap_set("a", "b", at=0.5, each_row=True)
    connection.sql("UPDATE kept SET a = 1 - a WHERE part = 0")
    with pytest.raises(rk.InputError, match="changed between two readings"):
        both.swap_set("a", "b", at=0.5)
    connection.close()
    with pytest.raises(rk.NotApplicableError, match="reads their table again"):
        both.swap_set("a", "b", at=0.5)


def test_a_file_gives_a_verdict_and_leaves_nothing_behind(tmp_path, monkeypatch, capsys):
    path, scratch = tmp_path / "rows.parquet", tmp_path / "scratch"
    pyarrow.parquet.write_table(TABLE, path)
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    options = "--label y --score a --score b --cluster id --top 10% --n-resamples 100 --json"
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(path), *options.split(), "--require", "b-a:roc_auc.low>0"])
    assert "b is clearly better than a" in json.dumps(json.loads(capsys.readouterr().out))
    gc.collect()
    assert not list(scratch.iterdir())


def test_too_many_segments_for_a_grid_are_refused_before_it_is_counted(room, monkeypatch):
    room(5000)
    monkeypatch.setattr(counting.Counter, "_group", None)
    table = TABLE.append_column("shop", pa.array(np.arange(len(TABLE)) % 50))
    with pytest.raises(rk.LimitError, match="fewer segments"):
        rk.segments("y", "a", by="shop", data=CONNECTION.from_arrow(table))


@pytest.mark.filterwarnings("ignore::rankcut.ReversedScoreWarning")
@pytest.mark.parametrize("seed", range(12))
def test_every_bound_holds_on_a_coarse_grid(room, monkeypatch, seed):
    room(150)
    monkeypatch.setattr(counting, "TOLERANCE", 1)
    rng, y, z = sample(1500, seed)
    scores = sigmoid(z * rng.choice([-1, 0.5, 1]) + rng.normal())
    table = pl.DataFrame({"y": y, "s": scores, "w": rng.lognormal(size=len(y)) * scores})
    options = {
        "sample_weight": "w" if seed % 2 else None,
        "prevalence": [None, 0.05, 0.7][seed % 3],
    }
    found, exact = (rk.evaluate("y", "s", data=d, **options) for d in (table.lazy(), table))
    others = ["partial_auc", "eer", "calibration_joint_intercept", "brier_miscalibration"]
    names = [*found.error_bounds, *others, "brier_discrimination", "ici", "e90"]
    assert set(found.error_bounds) == set(exact.summary(n_resamples=20).index)
    summary = found.summary(names, n_resamples=20)
    errors = (summary["value"] - [exact.metric(name) for name in names]).abs()
    assert errors.max() > 1e-3
    assert (errors <= summary["error_bound"] + 1e-12).all(), summary.assign(error=errors)
