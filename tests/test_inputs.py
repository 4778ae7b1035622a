"""Containers, labels, missing values and refusals."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rankcut as rk
from tests.samples import scored

Y, SCORES = scored(60, decimals=2)
WORDS = np.where(Y, "bad", "good")
CONTAINERS = {
    "list": lambda values: values.tolist(),
    "tuple": lambda values: tuple(values.tolist()),
    "object array": lambda values: values.astype(object),
    "column": lambda values: values[:, None],
    "strided": lambda values: values.repeat(2)[::2],
    "big-endian": lambda values: values.astype(values.dtype.newbyteorder(">")),
    "masked": np.ma.array,
    "series": pd.Series,
    "index": pd.Index,
    "frame": lambda values: pd.DataFrame({"only": values}),
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "arrow-backed": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "polars frame": lambda values: pl.DataFrame({"only": values}),
    "arrow": pa.array,
    "chunked": lambda values: pa.chunked_array([values[:7], values[7:]]),
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("labels", "positive"), [(Y, None), (Y == 1, None), (2 * Y - 1, None), (WORDS, "bad")]
)
def test_every_container(container, labels, positive):
    wrap, weight, cluster = CONTAINERS[container], np.arange(60) % 3 + 1, np.arange(60) // 2
    wanted = rk.evaluate(Y, SCORES, sample_weight=weight, cluster=cluster)
    found = rk.evaluate(
        wrap(labels),
        wrap(SCORES),
        pos_label=positive,
        sample_weight=wrap(weight),
        cluster=wrap(cluster),
    )
    pd.testing.assert_frame_equal(found.summary(n_resamples=20), wanted.summary(n_resamples=20))


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_by_name(table):
    data = table({"status": WORDS, "risk": SCORES})
    ev = rk.evaluate("status", "risk", data=data, pos_label="bad")
    assert ev.metric("roc_auc") == rk.evaluate(Y, SCORES).metric("roc_auc")
    with pytest.raises(rk.InputError, match="'status', 'risk'"):
        rk.evaluate("status", "rsik", data=data, pos_label="bad")


@pytest.mark.parametrize(
    "column",
    [
        [1, None, 0, 1],
        [1.0, np.nan, 0.0, 1.0],
        [True, pd.NA, False, True],
        np.ma.array([1, 0, 0, 1], mask=[0, 1, 0, 0]),
        pd.Series([1, None, 0, 1], dtype="Int64"),
        pd.Series([True, None, False, True], dtype="boolean"),
        pd.Series([1, None, 0, 1], dtype="float32[pyarrow]"),
        pd.Series([1, None, 0, 1], dtype="category"),
        pl.Series([1, None, 0, 1]),
        pl.Series([True, None, False, True]),
        pl.Series([1.0, np.nan, 0.0, 1.0]),
        pa.array([1, None, 0, 1]),
        pa.array([Decimal(1), None, Decimal(0), Decimal(1)]),
    ],
)
@pytest.mark.parametrize("role", ["y_true", "y_score", "sample_weight", "cluster"])
def test_missing_values(column, role):
    arguments = {"y_true": [1, 1, 0, 0], "y_score": [4, 3, 2, 1], role: column}
    with pytest.raises(rk.MissingValueError, match=f"{role} has 1 missing value.*position 1"):
        rk.evaluate(**arguments)
    assert rk.evaluate(**arguments, nan_policy="omit").n_omitted == 1


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, pa.array, pd.Categorical])
def test_a_missing_word_is_not_a_third_label(wrap):
    labels = wrap(["a", np.nan if wrap is list else None, "b"])
    assert rk.evaluate(labels, [3, 2, 1], pos_label="a", nan_policy="omit").metric("roc_auc") == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y_true": ["a", "b", "a"]}, "'a', 'b': say which is positive"),
        ({"y_true": [1, 2, 1]}, "say which is positive"),
        ({"y_true": [0, -1, 0]}, "say which is positive"),
        ({"y_true": [0, 1, 2]}, "two classes, but the labels are 0, 1, 2"),
        ({"y_true": [0, 0.5, 1]}, "two classes"),
        ({"pos_label": 2}, "2 is not among the labels"),
        ({"y_true": ["1"] * 3, "pos_label": 1}, "not among the labels"),
        ({"y_score": ["0.1", "0.2", "0.3"]}, "real numbers, but has '0.1' at position 0"),
        ({"y_score": [1j, 2j, 3j]}, "real numbers"),
        ({"y_score": pd.date_range("2020", periods=3)}, "real numbers"),
        ({"y_score": [1, 2]}, "2 rows, but y_true has 3"),
        ({"y_score": [[1], [2, 3], [4]]}, "differ in length"),
        ({"y_score": "risk"}, "pass data="),
        ({"y_score": None}, "one value per row"),
        ({"y_true": [], "y_score": []}, "no rows"),
        ({"sample_weight": [0, 0, 0]}, "no rows"),
        ({"sample_weight": [1, np.inf, 1]}, "finite"),
        ({"sample_weight": [1e-200] * 3}, "Rescale"),
        ({"counts": [1, 1.5, 1]}, "whole numbers"),
        ({"nan_policy": "drop"}, "nan_policy"),
        ({"prevalence": 1}, "prevalence must be between 0 and 1"),
        ({"prevalence": 0.1, "y_true": [0, 0, 0]}, "both classes"),
        ({"payoff": {"tp": 1}}, "must be a Payoff"),
        ({"payoff": rk.Payoff(tp=[1, 2])}, "payoff tp has 2 rows"),
        ({"payoff": rk.Payoff(fn=[1, None, 2])}, "payoff fn has 1 missing value"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(rk.RankcutError, match=words):
        rk.evaluate(**{"y_true": [0, 1, 1], "y_score": [0.1, 0.2, 0.3], **arguments})


def test_negligible_weights_are_as_good_as_none():
    tiny, dropped = (
        rk.evaluate(Y, SCORES, sample_weight=np.where(np.arange(60) % 5, 1, w)) for w in (1e-200, 0)
    )
    assert tiny.interval("ks").se == pytest.approx(dropped.interval("ks").se, rel=0.1)
    assert tiny.metric("roc_auc") == pytest.approx(dropped.metric("roc_auc"))


def test_zero_can_be_the_positive_class():
    assert rk.evaluate([0, 0, 1], [3, 2, 1], pos_label=0).metric("roc_auc") == 1


def test_inputs_are_neither_changed_nor_kept():
    arrays = [Y.astype(bool), SCORES.copy(), np.arange(60) % 4 + 1.0, np.arange(60) // 3]
    copies = [array.copy() for array in arrays]
    late, early = (rk.evaluate(y, s, sample_weight=w, cluster=c) for y, s, w, c in (arrays, copies))
    for array, copy in zip(arrays, copies, strict=True):
        np.testing.assert_array_equal(array, copy)
        array[:] = 0
    curve = late.curve()
    curve.iloc[0] = 0.0
    pd.testing.assert_frame_equal(late.summary(), early.summary())
    pd.testing.assert_frame_equal(late.curve(), early.curve())


def test_from_counts_equals_the_rows():
    table = pd.crosstab(SCORES, Y)
    ev = rk.from_counts(table.index, table[1], table[0])
    pd.testing.assert_frame_equal(ev.summary(), rk.evaluate(Y, SCORES).summary())
    with pytest.raises(rk.InputError, match="negatives must be whole numbers"):
        rk.from_counts([1, 2], [1, 1], [1, -1])


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"pos_label": 0}, "labels"),
        ({"prevalence": 0.1}, "prevalence"),
        ({"cluster": Y}, "clusters"),
    ],
)
def test_unlike_evaluations_do_not_merge(other, words):
    with pytest.raises(rk.RankcutError, match=words):
        rk.evaluate(Y, SCORES) + rk.evaluate(Y, SCORES, **other)


def test_results_survive_pickling():
    both = rk.compare(Y, {"a": SCORES, "b": SCORES**2})
    point = both["a"].at(top=0.2)
    shown = repr(both), repr(point), repr(both["a"])
    copies = pickle.loads(pickle.dumps((both, point, both["a"])))
    assert tuple(map(repr, copies)) == shown


def test_names_stay_text_in_reprs():
    ev = rk.evaluate(np.where(Y, "<b>\x1b[2J", "no"), SCORES, pos_label="<b>\x1b[2J")
    assert "\x1b" not in repr(ev)
    assert "<b>" not in ev._repr_html_()
    assert "&lt;b&gt;" in ev._repr_html_()
