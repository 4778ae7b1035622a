"""The drift of any column, against PSI and chi-square worked out by hand."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import rankcut as rk
from tests.command import rankcut
from tests.sources import EVERY, as_source

RNG, N = np.random.default_rng(3), 3000
MONTH = np.sort(RNG.integers(1, 5, N))
FRAME = pd.DataFrame(
    {
        "date": [f"2026-{month:02}-15" for month in MONTH],
        "income": np.where(RNG.random(N) < 0.05 + 0.25 * (MONTH == 4), np.nan, RNG.normal(size=N)),
        "channel": np.where(
            RNG.random(N) < 0.4 * (MONTH == 3), "it's new", RNG.choice(["a", "b", None], N)
        ),
        "children": RNG.integers(4, size=N),
        "w": RNG.uniform(1, 3, N),
        "g": RNG.choice(["x", "y"], N),
    }
)
COLUMNS, BY = ["income", "channel", "children"], {"by": "date", "every": "month"}


def bins_by_hand(column):
    values, reference = FRAME[column], FRAME[column][MONTH <= 2].dropna()
    if column != "income":
        return values.fillna("(missing)")
    falling = np.sort(reference)[::-1]
    edges = falling[np.ceil(np.arange(1, 10) * len(falling) / 10).astype(int) - 1][::-1]
    return pd.Series(np.where(values.isna(), -1, edges.searchsorted(values, "right")))


def psi_by_hand(column, month, weights):
    totals = pd.crosstab(bins_by_hand(column), MONTH, weights, aggfunc="sum").fillna(0)
    both = pd.DataFrame({"now": totals[month], "before": totals[1] + totals[2]})
    both = both[both.sum(axis=1) > 0]
    shares = both / both.sum()
    a = shares["now"].replace(0, 0.5 / (month == MONTH).sum())
    b = shares["before"].replace(0, 0.5 / (MONTH <= 2).sum())
    return ((a - b) * np.log(a / b)).sum(), stats.chi2_contingency(both, correction=False).pvalue


@pytest.mark.parametrize("kind", EVERY)
def test_every_source_gives_the_figures_by_hand(kind, tmp_path, monkeypatch):
    data = as_source(kind, pa.Table.from_pandas(FRAME), tmp_path, monkeypatch)
    table = rk.drift(COLUMNS, **BY, data=data, reference="2026-01..2026-02")
    assert table.index.names == ["column", "segment"]
    for column in COLUMNS:
        for month in (3, 4):
            found = table.loc[column, f"2026-{month:02}"]
            wanted = psi_by_hand(column, month, np.ones(N))
            np.testing.assert_allclose(
                [found["psi"], found["p_value"]], wanted, rtol=1e-6, atol=1e-300
            )
            assert found["rows"] == (month == MONTH).sum()
    assert table.loc[("income", "2026-04"), "moved"].startswith("(missing): from ")
    assert table.loc[("channel", "2026-03"), "moved"].startswith("it's new: from 0.0% to ")
    assert table.xs("2026-01", level="segment")["p_value"].isna().all()
    weighted = rk.drift(
        "channel", **BY, data=data, reference=["2026-01", "2026-02"], sample_weight="w"
    )
    assert weighted["psi"].iloc[-1] == pytest.approx(psi_by_hand("channel", 4, FRAME["w"])[0])


def test_the_bins_add_up_and_say_what_they_hold():
    bins = rk.drift(COLUMNS, **BY, data=FRAME, by_bin=True)
    totals = bins.groupby(["column", "segment"], sort=False).sum()
    np.testing.assert_allclose(totals["psi"], rk.drift(COLUMNS, **BY, data=FRAME)["psi"])
    np.testing.assert_allclose(totals[["share", "reference"]], 1)
    own = (
        rk.drift("income", **BY, data=FRAME, by_bin=True, edges=[0, 1])
        .xs("2026-04", level="segment")
        .loc["income"]
    )
    april = FRAME["income"][MONTH == 4]
    assert own["share"].to_dict() == pytest.approx(
        {
            "(missing)": april.isna().mean(),
            "under 0": (april < 0).mean(),
            "0 to under 1": ((april >= 0) & (april < 1)).mean(),
            "1 and over": (april >= 1).mean(),
        }
    )


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_bins_name_selects_its_rows(direction):
    scores = np.where(RNG.random(N) < 0.3, 50, RNG.integers(100, size=N))
    parts = rk.segments(MONTH % 2 ^ (scores % 2), scores, by=MONTH, direction=direction)
    own = scores[MONTH == 2]
    for name, share in parts.drift(by_bin=True).loc[2, "share"].items():
        rule = (
            name.replace("up to ", "<=")
            .replace(" to under ", "&<")
            .replace(" to ", "&<=")
            .replace("under ", "<")
        )
        rule = (
            f">={rule.removesuffix(' and over')}"
            if name.endswith("and over")
            else rule.replace("over ", ">")
        )
        terms = [
            one if one[0] in "<>" else (">=" if "&" in rule else "==") + one
            for one in rule.split("&")
        ]
        assert pd.eval(
            " & ".join(f"(own {one})" for one in terms), local_dict={"own": own}
        ).mean() == pytest.approx(share), name


def test_scores_drift_alike_with_labels_and_without():
    y, scores = RNG.integers(2, size=N), RNG.normal(size=N) + 0.2 * MONTH
    labelled = rk.segments(y, scores, by=MONTH).drift([1, 2])
    pd.testing.assert_frame_equal(
        rk.drift(scores, by=MONTH, reference=[1, 2]).loc["value"], labelled
    )


def test_each_group_drifts_from_its_own_past():
    frame = FRAME.assign(size=RNG.normal(size=N) + 3 * (FRAME["g"] == "y"))
    crossed = rk.drift(
        "size", by=["g", "date"], every="month", data=frame, reference="2026-01..2026-02"
    )
    for group, own in frame.groupby("g"):
        alone = rk.drift("size", **BY, data=own, reference="2026-01..2026-02")
        np.testing.assert_allclose(crossed.xs(group, level="g")["psi"], alone["psi"])


def test_copies_in_a_cluster_add_no_evidence():
    once = rk.drift("children", **BY, data=FRAME)["p_value"]
    copies = FRAME.assign(id=range(N)).loc[FRAME.index.repeat(5)]
    np.testing.assert_allclose(
        rk.drift("children", **BY, data=copies, cluster="id")["p_value"], once, atol=0.1
    )


def test_rare_categories_do_not_pass_for_drift():
    rng, chances = np.random.default_rng(0), 0.6 ** np.arange(30)
    by = np.repeat(np.arange(40), [6000] + [200] * 39)
    found = [
        rk.drift(rng.choice([*map(str, range(30))], len(by), p=chances / chances.sum()), by=by)[
            "p_value"
        ][1:]
        for _ in range(20)
    ]
    assert np.mean(np.array(found) < 0.01) < 0.025


@pytest.mark.parametrize("kind", ["pandas", "csv", "duckdb"])
def test_odd_columns(kind, tmp_path, monkeypatch):
    odd = FRAME.assign(
        none=np.nan,
        late=np.where(MONTH == 1, np.nan, 1.0),
        infinite=np.where(MONTH == 4, -np.inf, FRAME["children"]),
        id=[f"n{at}" for at in range(N)],
    )
    data = as_source(kind, pa.Table.from_pandas(odd), tmp_path, monkeypatch)
    table = rk.drift(["none", "late", "infinite"], **BY, data=data)
    assert table.loc["none", "psi"].eq(0).all()
    assert table.loc[("late", "2026-02"), "psi"] > 10
    assert table.loc[("infinite", "2026-04"), "moved"] == "under 0: from 0.0% to 100.0%"
    with pytest.raises(rk.InputError, match="too many values to be categories"):
        rk.drift("id", **BY, data=data)


@pytest.mark.parametrize("kind", EVERY)
def test_dates_drift_as_numbers(kind, tmp_path, monkeypatch):
    born = pd.Series(
        pd.Timestamp("1968-01-01") + pd.to_timedelta(np.arange(N) * 7 % 9000, unit="D")
    )
    frame = FRAME.assign(born=born.mask(born.index % 50 == 0), written=born.dt.strftime("%Y-%m-%d"))
    data = as_source(kind, pa.Table.from_pandas(frame), tmp_path, monkeypatch)
    bins = rk.drift(["born", "written"], **BY, data=data, by_bin=True, edges=["1972-03-01"])[
        "share"
    ]
    for column in ("born", "written"):
        wanted = (pd.to_datetime(frame[column]) >= "1972-03-01")[MONTH == 2].mean()
        assert bins[column, "2026-02", "1972-03-01 and over"] == pytest.approx(wanted)


def test_the_table_can_be_saved_and_cut_down(tmp_path):
    table = rk.drift(COLUMNS, **BY, data=FRAME)
    table.to_parquet(tmp_path / "drift.parquet")
    months = rk.segments(FRAME["children"] % 2, FRAME["w"], by=FRAME["date"], every="month")
    said = rk.report(months, drift=table.loc[["income"]]).to_text()
    assert ("income has drifted in 2026-04" in said, "channel" in said) == (True, False)
    with pytest.raises(rk.InputError, match=r"table from rk\.drift"):
        rk.report(months, drift=table.loc["income"])


def test_the_command_needs_no_labels(tmp_path):
    FRAME.to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    command = "report", tmp_path / "f.csv", "--by", "date", "--every", "month", "--drift", "income"
    run = rankcut(*command, "--score", "w", "--require", "psi[last]<0.1", "--json")
    assert [(one["subject"], one["passed"]) for one in run.json["requirements"]] == [
        ("w in 2026-04", True),
        ("income in 2026-04", False),
    ]
    wanted = rk.drift("income", **BY, data=FRAME)["psi"].tolist()
    assert [one["psi"] for one in run.json["drift"]["columns"]["income"]] == wanted
    for name in ("d.md", "d.png", "d.html", "d.xlsx"):
        assert "income has drifted" in rankcut(*command, "-o", tmp_path / name).out
    assert "(missing)" in (tmp_path / "d.md").read_text()
    for more in (("--top", "5%"), ("--require", "recall>0.5")):
        assert "--label" in rankcut(*command, *more).err


def test_names_that_end_in_a_year_are_categories():
    cars = [f"Ford Focus {year}" for year in range(2000, 2020)] * 10
    assert rk.drift({"car": cars}, by=["a"] * 100 + ["b"] * 100)["psi"].tolist() == [0, 0]
