"""Segments as one array computation, against each by itself and against scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

import rankcut as rk
from rankcut.api import segment_store
from rankcut.metrics.registry import METRICS
from tests.command import rankcut

pytestmark = pytest.mark.filterwarnings("ignore::rankcut.RankcutWarning")

CUTS = [
    0.5,
    np.inf,
    rk.Cut(top=0.2),
    rk.Cut(top_n=2, each=True),
    rk.Cut(top=0.5, each=True),
    rk.Cut(maximize="f1", each=True),
    rk.Cut(min_precision=0.7, each=True),
    rk.Cut(maximize="profit", min_npv=0.6, each=True),
]


def users(n_rows, n_users, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.35
    user = (rng.random(n_rows) ** 2 * n_users).astype(int)  # a few large, and many tiny
    return rng, pd.DataFrame({"y": y, "s": rng.beta(2 + y, 3), "user": user})


@pytest.mark.parametrize("seed", range(6))
def test_every_metric_is_that_of_each_segment_alone(seed, monkeypatch):
    rng, frame = users(260, 45, seed)
    frame["s"] = frame["s"].round([9, 1, 0][seed % 3]).astype(["f8", "f4"][seed % 2])
    frame = frame.assign(
        w=rng.choice([0, 0.3, 1, 5], len(frame)), n=rng.integers(4, size=len(frame))
    )
    frame = frame.assign(amount=rng.lognormal(size=len(frame)), points=600 - 100 * frame["s"])
    options = [
        {},
        {"sample_weight": "w", "prevalence": 0.1},
        {"counts": "n"},
        {"nan_policy": "omit", "sample_weight": "w"},
        {"logits": True},
        {"direction": "lower", "nan_policy": "omit"},
    ][seed]
    if "nan_policy" in options:
        frame["y"] = frame["y"].astype("boolean").mask(rng.random(len(frame)) < 0.25)
    if seed == 4:
        frame["s"] = (4 * frame["s"] - 2).mask(frame.index % 40 == 0, np.inf)
    score, cuts = ("points", [550, *CUTS[1:]]) if seed == 5 else ("s", CUTS)
    payoff = rk.Payoff(tp="amount", fp=-1)
    parts = rk.segments("y", score, by="user", data=frame, payoff=payoff, **options)
    own = [one for one in METRICS.values() if not one.alias and one.name not in ("ici", "e90")]
    asked = [
        (m.name, None) for m in own if "cut" not in m.needs and (seed < 5 or m.needs_only_order)
    ]
    at_cut = [one.name for one in own if "cut" in one.needs]
    asked += [(n, cut) for cut in cuts for n in ("tp", "share", *rng.choice(at_cut, 4).tolist())]
    together = [parts.metric(name, at=at) for name, at in asked]
    monkeypatch.setattr(segment_store, "_FEW", 1000)
    for (name, at), found in zip(asked, together, strict=True):
        pd.testing.assert_series_equal(found, parts.metric(name, at=at), obj=f"{name} at {at}")


def test_values_are_those_of_scikit_learn_for_several_models():
    _, frame = users(900, 40)
    frame = frame.assign(t=frame["s"].round(1), user="u" + frame["user"].astype(str))
    parts = rk.segments("y", ["s", "t"], by="user", data=frame)
    mixed = [(name, rows) for name, rows in frame.groupby("user") if rows["y"].nunique() == 2]
    for name, peer in (("roc_auc", roc_auc_score), ("average_precision", average_precision_score)):
        found = parts.metric(name)
        for user, rows in mixed:
            for model in "st":
                assert found[user, model] == pytest.approx(peer(rows["y"], rows[model]))


@pytest.fixture(scope="module")
def many():
    frame = users(90_000, 15_000)[1]
    ranks = frame.assign(r=frame.groupby("user")["s"].rank() * frame["y"]).groupby("user")
    rows, positives = ranks.size(), ranks["y"].sum()
    aucs = (ranks["r"].sum() - positives * (positives + 1) / 2) / positives / (rows - positives)
    table = pd.DataFrame({"auc": aucs, "rows": rows, "positives": positives})
    return frame, rk.segments("y", "s", by="user", data=frame), table


def test_the_mean_over_users_gets_the_interval_of_a_sample(many):
    _, parts, table = many
    np.testing.assert_allclose(parts.metric("roc_auc"), table["auc"])
    defined = table.dropna()
    with pytest.warns(
        rk.UndefinedWarning, match=f"{len(table) - len(defined):,} of {len(table):,}"
    ):
        found = parts.average("roc_auc")
    expected = stats.ttest_1samp(defined["auc"], 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-5)
    assert found.method == "t-over-segments"
    for weights in ("rows", "positives"):
        mean = np.average(defined["auc"], weights=defined[weights])
        assert parts.average(weights=weights).value == pytest.approx(mean)


def test_a_giant_segment_brings_its_own_noise_and_a_perfect_mean_has_an_interval():
    y = np.arange(4400) % 2
    user = np.minimum(np.arange(4400) // 2, 1100)
    assert 0.99 < rk.segments(y, y, by=user).average().low < 0.998
    rng = np.random.default_rng(0)
    scores, weight = rng.normal(size=4400) + y, np.where(user == 1100, 1000, 1)
    parts = rk.segments(y, scores, by=user, sample_weight=weight)
    assert parts.average(weights="rows").se >= 0.99 * parts[1100].interval("roc_auc").se


def test_clusters_across_many_segments_get_no_interval(many):
    frame, parts, _ = many
    nested, across = (
        rk.segments("y", "s", by="user", data=frame, cluster=cluster).average()
        for cluster in (2 * frame["user"] + frame.index % 2, frame.index % 50)
    )
    assert nested == parts.average()
    assert (across.value, np.isnan(across.low)) == (nested.value, True)
    assert "must not share clusters" in across.reason


def test_members_are_made_on_demand_from_a_copy(many):
    frame = many[0].copy()
    scores = frame["s"].to_numpy(copy=True)
    parts = pickle.loads(pickle.dumps(rk.segments(frame["y"], scores, by=frame["user"])))
    scores[:] = 0
    own = frame[frame["user"] == 3]
    assert parts[3].metric("roc_auc") == pytest.approx(roc_auc_score(own["y"], own["s"]))
    assert (3 in parts, -1 in parts, [3] in parts) == (True, False, False)
    assert parts.difference("roc_auc", 0, [1, 2]).p_value > 0
    assert f"and {len(parts) - 20:,} more" in repr(parts)
    assert len(parts._members.evaluations._made) < 50  # 20 shown, 20 explained


def test_whatever_lists_the_segments_refuses_too_many_at_once(many, tmp_path):
    frame = many[0]
    parts = rk.segments("y", "s", by="user", data=frame)
    calls = [parts.summary, parts.table, parts.differences, parts.verdict, parts.checks, parts.psi]
    calls += [parts.drift, parts.backtest, lambda: parts.at(0.5), lambda: parts.ratios(at=0.5)]
    for call in (*calls, lambda: rk.report(parts), lambda: rk.plot.segments(parts)):
        with pytest.raises(rk.LimitError, match=r"limit of 10,000.*average\(\)"):
            call()
    assert not parts._members.evaluations._made
    frame.to_parquet(tmp_path / "users.parquet")
    done = rankcut(
        "report", tmp_path / "users.parquet", *["--label", "y", "--score", "s", "--by", "user"]
    )
    assert "more than 10,000 distinct" in done.err


def test_a_million_moments_are_taken_for_a_mistake():
    times = pd.date_range("2026-01-01", periods=12_000, freq="min")
    with pytest.raises(rk.InputError, match="12,000 dates or times"):
        rk.segments(np.arange(12_000) % 2, np.arange(12_000), by=times)


def test_the_pooled_top_items_of_many_users_get_a_jackknife_interval():
    _, frame = users(9000, 1500, 4)
    top = frame.sort_values("s").groupby("user").tail(2).groupby("user")["y"].sum()
    positives = frame.groupby("user")["y"].sum()
    without = (top.sum() - top) / (positives.sum() - positives)
    parts = rk.segments("y", "s", by="user", data=frame)
    found = parts.average("recall", at=rk.Cut(top_n=2, each=True), weights="pooled")
    assert found.value == pytest.approx(top.sum() / positives.sum())
    assert found.se == pytest.approx(without.std(ddof=0) * np.sqrt(len(top) - 1), rel=1e-3)
    assert parts.average("tp", at=rk.Cut(top_n=2, each=True), weights="pooled").value == top.sum()


def test_a_model_that_only_tells_users_apart_loses_within_them():
    rng = np.random.default_rng(5)
    user = rng.integers(1100, size=9000)
    keenness = rng.normal(size=1100)[user]
    y = rng.logistic(size=len(user)) < 2 * keenness
    noise = rng.normal(size=(2, len(user)))
    frame = pd.DataFrame({"y": y, "a": keenness + noise[0] / 99, "b": y + 2 * noise[1], "u": user})
    both = rk.segments("y", ["a", "b"], by="u", data=frame)
    a, b = (both[model].metric("roc_auc").dropna() for model in "ab")
    found = both.difference("roc_auc", "b", "a", weights="equal")
    assert found.value == pytest.approx((b - a).mean())
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_rel(b, a).confidence_interval(), abs=1e-3
    )
    assert both.difference("roc_auc", "b", "a").high < 0 < found.low
    within = f"the mean ROC AUC is {b.mean():.3f} for b against {a.mean():.3f} for a"
    assert within in both.verdict()
    assert within in str(both)
    assert f"the mean ROC AUC is {b.mean():.3f} (" in str(both["b"])
    with pytest.raises(rk.InputError, match="name two models"):
        both["a"].difference("roc_auc", 1, 2, weights="equal")
    with pytest.raises(rk.NotApplicableError, match="needs segments"):
        rk.compare("y", ["a", "b"], data=frame).difference("roc_auc", "a", "b", weights="rows")


def test_beside_a_reversed_score_no_model_wins_within_users():
    _, frame = users(9000, 1500, 6)
    both = rk.segments("y", ["s", "back"], by="user", data=frame.assign(back=1 - frame["s"]))
    for said in (both.verdict(), str(both)):
        assert "back is clearly reversed" in said
        assert "Within a segment" not in said
