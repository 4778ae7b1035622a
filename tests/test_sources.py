"""Every source gives the same answer or the same refusal, and accounts for every row."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import rankcut as rk
from tests.sources import CONNECTION, EVERY, IN_MEMORY, LAZY, TYPED, as_source, gappy

pytestmark = pytest.mark.filterwarnings("ignore::rankcut.RankcutWarning")


@pytest.fixture
def source(tmp_path, monkeypatch):
    return lambda kind, columns: as_source(kind, pa.table(columns), tmp_path, monkeypatch)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", EVERY)
def test_rows_are_used_or_counted_and_segments_add_up(source, kind, seed):
    columns = gappy(seed)
    options = {"by": ["month", "shop"], "sample_weight": "w", "counts": "n", "nan_policy": "omit"}
    parts = rk.segments("y", ["a", "b"], data=source(kind, columns), **options)
    frame = pa.table(columns).to_pandas().fillna({"shop": "(missing)"})
    weightless = frame["w"].eq(0)
    used = frame[["y", "a", "b", "w"]].notna().all(axis=1) & ~weightless
    unlabelled = frame["y"].isna() & frame[["a", "b", "w"]].notna().all(axis=1) & ~weightless
    fates = [used, unlabelled, ~(used | unlabelled | weightless), weightless]

    def expected(rows):
        return [frame["n"][fate & rows].sum() for fate in fates]

    whole = parts.overall["a"]
    assert [whole.n_rows, *whole.left_out] == expected(True)
    assert whole.n_rows + sum(whole.left_out) == frame["n"].sum()
    for (month, shop), one in parts["a"].items():
        rows = frame["month"].eq(month) & frame["shop"].eq(shop)
        assert [one.n_rows, *one.left_out] == expected(rows)
        own = frame[rows & used & frame["n"].gt(0)]
        if own["y"].nunique() == 2:
            auc = roc_auc_score(own["y"], own["a"], sample_weight=own["w"] * own["n"])
            assert one.metric("roc_auc") == pytest.approx(auc)
    assert sum(one.n_rows for one in parts["a"].values()) == whole.n_rows
    assert sum(one.n_omitted for one in parts["a"].values()) == whole.n_omitted
    assert list(parts)[:4] == [(1, "-"), (1, "x"), (1, "y:1"), (1, "(missing)")]
    for model in "ab":
        scored = frame.dropna(subset=[model, "w"]).assign(y=0)
        scored = scored.replace({"shop": {"(missing)": None}})
        drift = rk.segments("y", model, data=scored, **options).psi()
        pd.testing.assert_series_equal(parts[model].psi().dropna(), drift)


@pytest.mark.parametrize("kind", EVERY)
@pytest.mark.parametrize(
    ("changed", "error", "words"),
    [
        ({"w": [1e-200] * 4}, rk.LimitError, "largest weight is 1e-200"),
        ({"w": [1, 1e-200] * 2}, rk.LimitError, "largest weight is 1e-200"),
        ({"w": [1, 1, 1e200, 1]}, rk.LimitError, "largest weight is 1e.200"),
        ({"w": [1, -1, 1, 1]}, rk.InputError, "not negative"),
        ({"w": [0] * 4}, rk.InputError, "no rows"),
        ({"y": [0, 1, 2, 1]}, rk.LabelError, "two classes"),
        ({"y": [0, 1, None, 1]}, rk.MissingValueError, "1 missing"),
        ({"g": ["01/02/2026", "02/01/2026"] * 2}, rk.InputError, "date_order"),
    ],
)
def test_the_same_refusal(source, kind, changed, error, words):
    columns = {"y": [0, 1, 0, 1], "s": [0.1, 0.4, 0.5, 0.8], "w": [1] * 4, "g": [1] * 4} | changed
    with pytest.raises(error, match=words):
        rk.segments("y", "s", by="g", sample_weight="w", data=source(kind, columns))


MONTH_STARTS = pd.date_range("2026-02-01", periods=3, freq="MS", tz="Europe/Paris")
NANOSECONDS = [pd.Timestamp("2026-01-01") + pd.Timedelta(n, "ns") for n in (1, 2, 1001)]
DAYS = [datetime.date(2025, 12, 31), datetime.date(2026, 1, 1), datetime.date(2026, 1, 10)]
SEGMENTS = {
    "zeros": (pa.array([0.0, -0.0, 1.5]), [0, 1.5]),
    "zoned": (pa.array(MONTH_STARTS), list(MONTH_STARTS)),
    "nanoseconds": (pa.array(pd.Series(NANOSECONDS)), NANOSECONDS),
    "days": (pa.array(DAYS[::-1]), DAYS),
    "text dates": (pa.array(["1/15/2026", "11/15/2025", "12/15/2025"]), None),
}


@pytest.mark.parametrize("kind", TYPED)
@pytest.mark.parametrize("form", SEGMENTS)
def test_typed_segments_are_as_from_a_data_frame(source, kind, form):
    values, names = SEGMENTS[form]
    columns = {"y": [0] * 3 + [1] * 3, "s": range(6), "g": pa.concat_arrays([values] * 2)}
    parts = rk.segments("y", "s", by="g", data=source(kind, columns))
    assert list(parts) == (names or ["11/15/2025", "12/15/2025", "1/15/2026"])
    assert sum(one.n_rows for one in parts.values()) == 6
    if form == "zoned":
        assert [str(name)[:10] for name in parts] == ["2026-02-01", "2026-03-01", "2026-04-01"]


GRADES = pl.DataFrame(
    {
        "y": ["ok", "bad", "ok", "bad", "bad", "ok"],
        "s": [1, 4, 2, 5, 3, 4],
        "grade": pl.Series(["low", "high", None] * 2, dtype=pl.Enum(["low", "unused", "high"])),
        "shop": pl.Series(["b", "a", None] * 2, dtype=pl.Categorical),
        "wait": [datetime.timedelta(days=days) for days in (10, 9, 10)] * 2,
        "nest": [{"p": 0.5}] * 6,
    }
)


def polars_forms():
    return {"eager": GRADES, "lazy": GRADES.lazy(), "exported": pa.table(GRADES)}


@pytest.mark.parametrize("form", polars_forms())
def test_polars_types(form):
    options = {"data": polars_forms()[form], "pos_label": "bad"}
    assert rk.evaluate("y", "s", **options).metric("roc_auc") == pytest.approx(7.5 / 9)
    assert list(rk.segments("y", "s", by="shop", **options)) == ["a", "b", "(missing)"]
    assert [wait.days for wait in rk.segments("y", "s", by="wait", **options)] == [9, 10]
    with pytest.raises(rk.InputError, match=r"real numbers.*Convert"):
        rk.evaluate("y", "wait", **options)
    for roles in ({"y_score": "nest", "by": "shop"}, {"y_score": "s", "by": "nest"}):
        with pytest.raises(rk.InputError, match=r"single values.*field"):
            rk.segments("y", **roles, **options)


def test_a_given_order_is_kept():
    ordered = pd.Categorical(GRADES["grade"].to_list(), ["low", "unused", "high"], ordered=True)
    frame = pd.DataFrame({"y": GRADES["y"].to_list(), "s": GRADES["s"].to_list(), "grade": ordered})
    relation = CONNECTION.sql(
        "SELECT y, s, grade::ENUM('low', 'unused', 'high') AS grade FROM "
        "(VALUES ('ok', 1, 'high'), ('bad', 2, 'low'), ('ok', 3, NULL)) t(y, s, grade)"
    )
    for data in (frame, pa.table(frame), GRADES, GRADES.lazy(), relation):
        parts = rk.segments("y", "s", by="grade", data=data, pos_label="bad")
        assert list(parts) == ["low", "high", "(missing)"]


@pytest.mark.parametrize("kind", EVERY)
def test_large_integers_beside_a_gap_do_not_tie(source, kind):
    columns = {"y": [0, 1, 0, 1, 1], "s": [2**60, 2**60 + 1, 2**60 + 2, 2**60 + 3, None]}
    found = rk.evaluate("y", "s", data=source(kind, columns), nan_policy="omit")
    assert (found.metric("roc_auc"), found.n_omitted) == (0.75, 1)
    assert found.at(top_n=1).threshold == 2**60 + 3


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("start", [0, 2**60, 2**63])
def test_integers_of_128_bits(lazy, start):
    scores = pl.Series([start, start + 1, start + 2, start + 3, None], dtype=pl.Int128)
    table = pl.DataFrame({"y": pl.Series([0, 1, 0, 1, 1], dtype=pl.Int128), "s": scores})
    found = rk.evaluate("y", "s", data=table.lazy() if lazy else table, nan_policy="omit")
    assert found.metric("roc_auc") == 0.75


@pytest.mark.parametrize("kind", [*IN_MEMORY, *LAZY, "csv"])
def test_a_segment_with_no_scores_stays(source, kind):
    columns = {"y": [0, 1, 0, 1], "s": [0.2, 0.7, None, None], "g": ["a", "a", "b", "b"]}
    parts = rk.segments("y", "s", by="g", data=source(kind, columns), nan_policy="omit")
    assert (parts["b"].n_rows, parts["b"].n_omitted) == (0, 2)
    with pytest.warns(rk.UndefinedWarning, match="no row has a score"):
        assert parts.psi().isna().tolist() == [False, True]
    with pytest.warns(rk.UndefinedWarning, match="no row of the reference, b"):
        assert parts.psi("b").isna().all()


def test_vectors_in_a_column_get_the_way_out():
    frame = pd.DataFrame({"y": [0, 1], "p": [np.array([0.9, 0.1]), np.array([0.2, 0.8])]})
    with pytest.raises(rk.InputError, match="item from each"):
        rk.evaluate("y", "p", data=frame)
