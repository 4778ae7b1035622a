"""Slices where a model does worse."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import rankcut as rk
from tests.command import rankcut
from tests.plotted import layout_faults

RNG, N = np.random.default_rng(9), 30_000
X = pd.DataFrame(
    {
        "age": RNG.integers(18, 78, N),
        "channel": RNG.choice(["web", "phone", "</b> $shop$"], N),
        "income": np.where(RNG.random(N) < 0.1, np.nan, RNG.lognormal(10, 1, N)),
        "date": pd.Timestamp("2026-01-01") + pd.to_timedelta(RNG.integers(60, size=N), unit="D"),
        "other": RNG.normal(size=N),
    }
)
Y, NOISE = RNG.random(N) < 0.3, RNG.normal(size=N)
PLANTED = {
    "age < 30 and channel = phone": (X["age"] < 30) & (X["channel"] == "phone"),
    "income is missing": X["income"].isna(),
    "date >= 2026-02-20": X["date"] >= "2026-02-20",
    "channel = </b> $shop$ and income is missing": (X["channel"] == "</b> $shop$")
    & X["income"].isna(),
    "42 <= age < 48": X["age"].between(42, 47),
}
RULE = "age < 30 and channel = phone"


def scores_without(*rules):
    return NOISE + 2 * Y * ~np.logical_or.reduce([PLANTED[rule] for rule in rules])


SCORES = scores_without(RULE)
FOUND = rk.find_slices(Y, SCORES, features=X)


@pytest.mark.parametrize("rule", PLANTED)
def test_a_planted_slice_is_found_once_and_with_nothing_added(rule):
    scores = scores_without(rule)
    table = rk.find_slices(Y, scores, features=X)
    assert table.columns.tolist() == ["rule", "rows", "value", "low", "high", "rest", "p_adjusted"]
    assert table["rule"].tolist() == [rule]
    (row,), mask = table.itertuples(), PLANTED[rule].to_numpy()
    assert (row.rule.mask.tolist(), row.rows) == (mask.tolist(), mask.sum())
    # Half of its rows give the figure, which lies within four of their errors of that of all.
    assert abs(row.value - roc_auc_score(Y[mask], scores[mask])) < 0.72 * (row.high - row.low)
    assert row.rest == pytest.approx(roc_auc_score(Y[~mask], scores[~mask]), abs=0.01)


def test_several_slices_and_a_copy_of_a_feature():
    rules = [RULE, "income is missing", "date >= 2026-02-20"]
    table = rk.find_slices(Y, scores_without(*rules), features=X.assign(months=X["age"] * 12))
    assert sorted(one.replace("months < 360", "age < 30") for one in table["rule"]) in (
        sorted(rules),
        sorted(["channel = phone and age < 30", *rules[1:]]),
    )
    assert table["value"].is_monotonic_increasing


def test_nothing_found_says_so():
    table = rk.find_slices(Y, NOISE + Y, features=X)
    assert table.empty
    assert repr(table).startswith("No slice has a clearly worse ROC AUC")
    assert table.attrs["verdict"] in rk.report(rk.evaluate(Y, NOISE + Y), slices=table).html
    assert layout_faults(rk.plot.slices(table).figure) == []
    assert "no positives" in repr(rk.find_slices([0] * 9, range(9), features={"a": range(9)}))
    assert rk.find_slices([0, 1, 0, 1], [1, 2, 3, 4], features={"a": [1, 1, 1, 1]}).empty


def test_other_metrics():
    assert rk.find_slices(Y, SCORES, X, metric="recall", at=rk.Cut(top=0.3))["rule"].tolist() == [
        RULE
    ]
    risk = expit(NOISE - 1)
    for factor in (0.5, 1.6):
        y = RNG.random(N) < risk * np.where(X["income"].isna(), factor, 1)
        table = rk.find_slices(y, risk, X, metric="observed_expected")
        assert table["rule"].tolist() == ["income is missing"]
        assert table["value"][0] == pytest.approx(factor, rel=0.15)
    for name, at in (("share", 1), ("tp", 1)):
        with pytest.raises(rk.InputError, match=name):
            rk.find_slices(Y, SCORES, X, metric=name, at=at)


@pytest.mark.parametrize(
    "name", ["ks", "average_precision", "brier", "log_loss", "partial_auc", "f1", "fnr"]
)
def test_the_registry_works(name):
    at = 0.4 if name in ("f1", "fnr") else None
    table = rk.find_slices(
        Y[:12_000], expit(2 * SCORES - 2.85)[:12_000], X[:12_000].iloc[:, :2], metric=name, at=at
    )
    assert (table["rule"][0].mask == PLANTED[RULE][:12_000]).mean() > 0.98


def test_the_order_of_the_rows_and_the_container_change_nothing():
    order = RNG.permutation(N)
    for table in (
        rk.find_slices(Y[order], SCORES[order], X.iloc[order]),
        rk.find_slices(Y, SCORES, pl.from_pandas(X)),
        rk.find_slices("y", "s", [*X], data=X.assign(y=Y, s=SCORES)),
    ):
        assert table.to_numpy().tolist() == FOUND.to_numpy().tolist()
    assert rk.find_slices(Y, -SCORES, X, direction="lower").equals(FOUND)
    unnamed = rk.find_slices(
        Y, scores_without("income is missing"), X[["age", "income"]].to_numpy()
    )
    assert unnamed["rule"].tolist() == ["x1 is missing"]


def test_weights_and_omitted_rows():
    y, weight = np.where(np.arange(N) % 9 == 0, np.nan, Y), RNG.uniform(1, 2, N)
    table = rk.find_slices(y, SCORES, X, sample_weight=weight, nan_policy="omit")
    assert (table["rule"].tolist(), len(table["rule"][0].mask)) == ([RULE], N)
    assert table["rows"][0] == (PLANTED[RULE] & ~np.isnan(y)).sum()


def test_a_table_of_counts():
    counted = X[["age", "channel"]].assign(y=Y, s=SCORES.round()).value_counts().reset_index()
    table = rk.find_slices("y", "s", ["age", "channel"], data=counted, counts="count")
    assert table.loc[0, ["rule", "rows"]].tolist() == [RULE, PLANTED[RULE].sum()]


def test_one_bad_cluster_is_no_slice():
    shop = RNG.integers(40, size=N)
    scores, features = NOISE + 2 * Y * (shop != 7), {"floor space": RNG.permutation(40)[shop]}
    assert not rk.find_slices(Y, scores, features).empty
    assert all(
        rk.find_slices(Y, scores, features, cluster=shop, rng=seed).empty for seed in range(4)
    )


def test_limits_and_keeping_the_table(tmp_path):
    with pytest.raises(rk.LimitError, match="200 features"):
        rk.find_slices(Y[:9], SCORES[:9], np.zeros((9, 201)))
    with pytest.raises(rk.InputError, match="29,999 rows"):
        rk.find_slices(Y, SCORES, X[1:])
    assert pickle.loads(pickle.dumps(FOUND))["rule"][0].mask.sum() == FOUND["rows"][0]
    FOUND.to_parquet(tmp_path / "slices.parquet")
    assert layout_faults(rk.plot.slices(pd.read_parquet(tmp_path / "slices.parquet")).figure) == []


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_command(suffix, tmp_path):
    scores = scores_without("date >= 2026-02-20", RULE)
    frame, path = X.assign(y=Y, s=scores, fine=NOISE + Y), tmp_path / f"s{suffix}"
    frame.to_csv(path) if suffix == ".csv" else frame.to_parquet(path)
    command = (
        "report",
        path,
        "--label",
        "y",
        "--score",
        "s",
        "--score",
        "fine",
        "--slices",
        ",".join(X),
    )
    found = rankcut(*command, "--json", "-o", tmp_path / "r.html").json["slices"]
    wanted = rk.find_slices(Y, scores, X)
    assert [[one["rule"], one["low"]] for one in found["s"]["slices"]] == wanted[
        ["rule", "low"]
    ].to_numpy().tolist()
    assert found["fine"]["slices"] == []
    assert "age &lt; 30 and channel = phone" in (tmp_path / "r.html").read_text("utf-8")
    assert "need one cut" in rankcut(*command, "--slices-metric", "recall").err


def test_a_slice_that_beats_the_rest_is_not_reported():
    """Outside the first slice it is the worse part, but that slice weighs the rest down."""
    first, second = X["channel"] == "phone", (X["channel"] != "phone") & (X["age"] < 40)
    features = {"first": first, "second": second}
    table = rk.find_slices(Y, NOISE + Y * np.select([first, second], [0, 1.8], 2.6), features)
    assert len(table)
    assert (table["value"] < table["rest"]).all()


def test_the_cut_behind_a_slice_is_stated():
    table = rk.find_slices(Y, SCORES, X, metric="recall", at=1.25)
    assert "Flagging score >= 1.25." in rk.report(rk.evaluate(Y, SCORES), slices=table).to_text()


def test_a_number_with_a_bad_cell_is_not_taken_for_categories(tmp_path):
    table = X[["age"]].astype(object).assign(y=Y, s=SCORES)
    table.loc[5, "age"] = "#DIV/0!"
    table.to_csv(tmp_path / "a.csv", index=False)
    for data in (table, tmp_path / "a.csv"):
        with pytest.raises(rk.InputError, match="mostly numbers, but has '#DIV/0!'"):
            rk.find_slices("y", "s", ["age"], data=data)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d %H:%M"])
def test_dates_in_other_spellings_are_not_taken_for_categories(spelling):
    with pytest.raises(rk.InputError, match="holds dates as text"):
        rk.find_slices(Y, SCORES, {"date": X["date"].dt.strftime(spelling)})


def test_a_reversed_score_is_warned_of():
    y = np.arange(400) % 2
    with pytest.warns(rk.ReversedScoreWarning):
        rk.find_slices(y, np.random.default_rng(0).normal(size=400) - y, {"x": np.arange(400)})


def test_the_last_digits_of_the_scores_do_not_change_the_slices():
    scores = NOISE + 1.5 * Y * (X["other"] < 1).to_numpy()
    found = [rk.find_slices(Y, one, features=X) for one in (scores, np.nextafter(scores, 9))]
    assert len(found[0])
    assert found[0][["rule", "value"]].equals(found[1][["rule", "value"]])
