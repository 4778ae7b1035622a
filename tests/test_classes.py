"""Each class against the rest, beside scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC

import rankcut as rk
from tests.command import rankcut
from tests.plotted import CHARTS, layout_faults

RNG, N, NAMES = np.random.default_rng(16), 600, ["ant", "bee", "cat", "dog"]
CODES = RNG.choice(4, N, p=[0.4, 0.3, 0.2, 0.1])
Y, ONE_HOT, WEIGHT = np.array(NAMES)[CODES], np.eye(4, dtype=int)[CODES], RNG.uniform(1, 4, N)
LOGITS = RNG.normal(size=(N, 4)) + ONE_HOT * [2, 1.5, 0.4, 1] + RNG.normal(size=(N, 1))
P = softmax(LOGITS, axis=1).round(2)
TAGS = (RNG.random((N, 4)) < P).astype(int)
CLASSES = rk.one_vs_rest(Y, P)
AUCS = metrics.roc_auc_score(ONE_HOT, P, average=None)


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize(("labels", "truth"), [(Y, ONE_HOT), (TAGS, TAGS)], ids=["one", "several"])
def test_averages_are_scikit_learns(labels, truth, average, weight):
    classes, options = (
        rk.one_vs_rest(labels, P, sample_weight=weight),
        {"average": average, "sample_weight": weight},
    )
    wanted = {
        ("roc_auc", None): metrics.roc_auc_score(truth, P, **options),
        ("average_precision", None): metrics.average_precision_score(truth, P, **options),
        ("f1", 0.3): metrics.f1_score(truth, P >= 0.3, **options),
    }
    for (name, at), value in wanted.items():
        found = classes.average(name, weights=average, at=at)
        assert found.low < found.value == pytest.approx(value)


def test_a_class_is_its_binary_evaluation():
    options = {"sample_weight": WEIGHT, "cluster": np.arange(N) // 3}
    found, alone = (
        rk.one_vs_rest(Y, P, **options)["cat"],
        rk.evaluate(Y == "cat", P[:, 2], **options),
    )
    pd.testing.assert_frame_equal(found.summary(), alone.summary())


def test_every_way_to_name_the_columns(tmp_path):
    frame, order = pd.DataFrame(P, columns=NAMES), [2, 0, 3, 1]
    frame.assign(y=Y).to_csv(tmp_path / "p.csv")
    for found in (
        rk.one_vs_rest(Y.tolist(), P.tolist()),
        rk.one_vs_rest(Y, P[:, order], np.array(NAMES)[order]),
        rk.one_vs_rest(pd.Series(Y, dtype="category"), frame.iloc[:, order]),
        rk.one_vs_rest(Y, pl.from_pandas(frame)),
        rk.one_vs_rest(Y, dict(zip(NAMES, P.T, strict=True))),
        rk.one_vs_rest("y", NAMES[::-1], data=frame.assign(y=Y)),
        rk.one_vs_rest("y", NAMES[::-1], data=tmp_path / "p.csv"),
        rk.one_vs_rest(pd.DataFrame(ONE_HOT, columns=NAMES).iloc[:, order], frame),
        rk.one_vs_rest(sparse.csr_array(ONE_HOT), P, NAMES),
        rk.one_vs_rest(ONE_HOT.tolist(), frame),
    ):
        np.testing.assert_allclose(found.metric("roc_auc")[NAMES], AUCS)


@pytest.mark.parametrize(
    ("labels", "scores", "words"),
    [
        (
            Y,
            pd.DataFrame(P, columns=["p_dog", "p_cat", "p_bee", "p_ant"]),
            "which class each column",
        ),
        (CODES.clip(1), P, "which class each column"),
        (Y, P[:, :3], "which class each column"),
        (Y, P[:, 0], "rk.evaluate"),
        (Y[1:], P, "599 rows"),
        (2 * TAGS, P, "0 and 1"),
        (Y, np.where(np.arange(N)[:, None] == 7, np.nan, P), "position 7"),
        (Y[:2], np.zeros((2, 10_001)), "past the limit"),
        (Y, LogisticRegression(), "X="),
    ],
)
def test_what_is_in_doubt_is_refused(labels, scores, words):
    with pytest.raises(rk.InputError, match=words):
        rk.one_vs_rest(labels, scores)


def test_rows_left_out_and_counts(tmp_path):
    holed, counts = P.copy(), RNG.integers(3, size=N)
    holed[:10, 1] = np.nan
    frame = pd.DataFrame(holed, columns=NAMES).assign(
        y=np.where(np.arange(N) == 20, None, Y), n=counts
    )
    frame.to_csv(tmp_path / "p.csv")
    kept = np.arange(N).repeat(counts * frame.notna().all(axis=1))
    spelled_out = rk.one_vs_rest(Y[kept], P[kept])
    for data in (frame, tmp_path / "p.csv"):
        found = rk.one_vs_rest("y", NAMES, data=data, counts="n", nan_policy="omit")
        assert found["ant"].n_rows + found["ant"].n_omitted == counts.sum()
        for kind in ("macro", "micro"):
            ours, theirs = (one.average(weights=kind) for one in (found, spelled_out))
            assert [ours.value, ours.se] == pytest.approx([theirs.value, theirs.se])


def test_the_input_is_neither_changed_nor_kept():
    logits = LOGITS.copy()
    found = rk.one_vs_rest(Y, logits, logits=True)
    assert np.array_equal(logits, LOGITS)
    logits[:] = 0
    wanted = rk.one_vs_rest(Y, softmax(LOGITS, axis=1))
    for name in ("roc_auc", "brier"):
        assert found.average(name).low == pytest.approx(wanted.average(name).low, abs=1e-3)
    saturated = rk.one_vs_rest(Y, 60 * LOGITS, logits=True)
    assert len(saturated["ant"].curve()) == N
    assert pickle.loads(pickle.dumps(CLASSES)).average() == CLASSES.average()


def test_a_class_without_rows_is_left_out_by_name():
    classes = rk.one_vs_rest(CODES, np.column_stack([P, P[:, 0]]))
    with pytest.warns(rk.UndefinedWarning, match="no positives"):
        assert classes.summary().loc[(4, "roc_auc"), "reason"] == "there are no positives"
    with pytest.warns(rk.UndefinedWarning, match="leaves out 1 class .4"):
        assert classes.average().value == pytest.approx(AUCS.mean())
    assert "No row belongs to 4" in rk.report(classes, at=rk.Cut(maximize="f1")).to_text()


def test_each_class_has_a_cut_of_its_own():
    points = CLASSES.at(maximize="f1")
    assert [points[name].threshold for name in NAMES] == [
        rk.evaluate(name == Y, P[:, at]).at(maximize="f1").threshold
        for at, name in enumerate(NAMES)
    ]
    flagged = np.greater_equal(P, [points[name].threshold for name in NAMES])
    for kind in ("macro", "micro"):
        assert CLASSES.average("f1", at=points, weights=kind).value == pytest.approx(
            metrics.f1_score(ONE_HOT, flagged, average=kind)
        )
    top = CLASSES.average("recall", at=rk.Cut(top_n=50), weights="micro")
    assert top.low < top.value == pytest.approx(CLASSES.metric("tp", at=rk.Cut(top_n=50)).sum() / N)


@pytest.mark.parametrize("name", ["roc_auc", "ks"])
def test_copies_of_a_label_add_nothing(name):
    copies = rk.one_vs_rest(TAGS[:, [0] * 5], P[:, [0] * 5])
    assert copies.average(name).se == pytest.approx(copies[0].interval(name).se, rel=0.01)
    assert copies.difference(name, 0, 1).value == 0


def test_fitted_models():
    for model in (LogisticRegression().fit(LOGITS, Y), LinearSVC().fit(LOGITS, Y)):
        scores = getattr(model, "predict_proba", model.decision_function)(LOGITS)
        wanted = metrics.roc_auc_score(ONE_HOT, scores, average=None)
        np.testing.assert_allclose(
            rk.one_vs_rest(Y, model, X=LOGITS).metric("roc_auc")[NAMES], wanted
        )
    for model in (
        OneVsRestClassifier(LogisticRegression()),
        RandomForestClassifier(5, max_depth=2),
    ):
        assert rk.one_vs_rest(TAGS, model.fit(LOGITS, TAGS), X=LOGITS).average().low > 0.6
    with pytest.raises(rk.ModelError, match="pairs of classes"):
        rk.one_vs_rest(Y, SVC(decision_function_shape="ovo").fit(LOGITS, Y), X=LOGITS)


def test_a_third_label_points_here():
    with pytest.raises(rk.LabelError, match="one_vs_rest"):
        rk.evaluate(Y, P[:, 0])


def many():
    y, scores = np.arange(1200) % 60, RNG.normal(size=(1200, 60))
    scores[np.arange(1200), y] += np.where(y == 41, 0, 2.5)
    return rk.one_vs_rest(y, scores)


def test_many_classes_lead_with_the_weakest():
    classes = many()
    assert rk.plot.segments(classes).get_yticklabels()[0].get_text() == "41"
    assert "The weakest is 41" in classes.verdict()
    assert repr(classes).splitlines()[2].startswith("41 ")
    assert len(rk.report(classes).to_text().splitlines()) < 40


@pytest.mark.parametrize("chart", [name for name in CHARTS if name != "profit"])
def test_every_chart_takes_classes(chart):
    options = {"at": rk.Cut(top=0.2)} if chart == "confusion" else {}
    assert layout_faults(getattr(rk.plot, chart)(CLASSES, **options).figure) == []


def test_the_command_is_the_report(tmp_path):
    pd.DataFrame(P, columns=NAMES).add_prefix("p ").assign(y=Y).to_csv(tmp_path / "p.csv")
    scores = [word for name in NAMES for word in ("--score", f"{name}=p {name}")]
    gate = f"roc_auc[each]>{AUCS.min() + 0.001:.3f}", "f1>=0.3"
    command = "report", tmp_path / "p.csv", "--one-vs-rest", "--label", "y", *scores, "--top", "20%"
    run = rankcut(*command, "--require", gate[0], "--require", gate[1], "--json")
    report = rk.report(CLASSES, at=rk.Cut(top=0.2), requirements=gate)
    assert (run.status, run.json) == (1, report.to_dict())
    assert [one.subject for one in report.require() if not one] == ["class cat"]
    assert run.json["averages"]["macro"]["roc_auc"]["low"] == CLASSES.average().low
    for suffix in (".html", ".md", ".svg"):
        assert "The weakest is cat" in report.save(tmp_path / f"r{suffix}").read_text("utf-8")
    assert (
        pd.read_excel(report.save(tmp_path / "r.xlsx"), "Classes", engine="openpyxl")["Class"][0]
        == "cat"
    )
    assert "does not go with --by" in rankcut(*command, "--by", "y").err


def test_labels_meet_the_scores_that_are_named_after_them():
    labels = pd.DataFrame(TAGS, columns=[f"is_{name}" for name in NAMES])
    scores = pd.DataFrame(P, columns=[f"p_{name}" for name in NAMES]).iloc[:, ::-1]
    found = rk.one_vs_rest(labels, scores).metric("roc_auc")[labels.columns]
    assert found.to_numpy() == pytest.approx(metrics.roc_auc_score(TAGS, P, average=None))
    with pytest.raises(rk.LabelError, match="named in another order"):
        rk.one_vs_rest(Y, scores, classes=NAMES)


def test_one_hot_labels_take_the_softmax_too():
    found = rk.one_vs_rest(ONE_HOT, LOGITS, logits=True).metric("roc_auc").to_numpy()
    assert found == pytest.approx(metrics.roc_auc_score(ONE_HOT, softmax(LOGITS, 1), average=None))


def test_probabilities_are_no_logits():
    model, chances = LogisticRegression().fit(LOGITS, Y), softmax(LOGITS[:, :2], axis=1)
    for call in (
        lambda: rk.one_vs_rest(Y, model, X=LOGITS, logits=True),
        lambda: rk.one_vs_rest(Y, model.predict_proba(LOGITS), logits=True),
        lambda: rk.evaluate(CODES == 1, chances, logits=True),
    ):
        with pytest.raises(rk.InputError, match=r"probabilities\. Leave out logits=True"):
            call()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("y", "CAT", "The labels 'CAT' have no column"),
        ("bee", "#DIV/0!", "'bee'.* has '#DIV/0!'"),
        ("bee", "", "'bee'.* data row 8"),
    ],
)
def test_a_bad_cell_in_a_file_is_named(column, value, message, tmp_path):
    table = pd.DataFrame(P, columns=NAMES).assign(y=Y).astype(object)
    table.loc[7, column] = value
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(rk.InputError, match=message):
        rk.one_vs_rest("y", NAMES, data=tmp_path / "a.csv")


def test_a_chart_of_few_classes_leads_with_the_weakest_too():
    names = [label.get_text() for label in rk.plot.segments(CLASSES).get_yticklabels()]
    assert names[:4] == [NAMES[at] for at in AUCS.argsort()]


def test_the_report_says_why_a_micro_average_has_no_interval():
    said = " ".join(rk.report(CLASSES, at=rk.Cut(maximize="f1")).to_text().split())
    assert "at the cut have no interval: each class's own labels chose its cut" in said
