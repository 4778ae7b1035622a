"""What the charts draw, against scikit-learn and brute force."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.patches import PathPatch
from scipy.integrate import trapezoid
from scipy.stats import ks_2samp
from sklearn import metrics

import rankcut as rk
from rankcut.plot.chart import Curve, CutMark
from tests.plotted import ODD_NAMES, result_of, scored, texts_of


def lines_of(ax, kind):
    return [line for line in ax.lines if isinstance(line, kind)]


def guide(ax, label):
    (line,) = [line for line in ax.lines if line.get_label() == label]
    return line


@pytest.fixture
def tied():
    y, score = scored(300, 0.3)
    return y, score.round(1), np.random.default_rng(0).uniform(0.5, 4, 300)


def test_roc_is_scikit_learns(tied):
    y, score, weight = tied
    ax = rk.plot.roc(rk.evaluate(y, score, sample_weight=weight), at=0.4)
    fpr, tpr, _ = metrics.roc_curve(y, score, sample_weight=weight, drop_intermediate=False)
    np.testing.assert_allclose(lines_of(ax, Curve)[0].get_xydata().T, [fpr, tpr])
    assert f"{metrics.roc_auc_score(y, score, sample_weight=weight):.3f}" in ax.get_title()
    flagged = [np.average(score[y == c] >= 0.4, weights=weight[y == c]) for c in (0, 1)]
    np.testing.assert_allclose(lines_of(ax, CutMark)[0].get_xydata()[0], flagged)


def test_the_band_is_the_evaluations_own_and_says_it_is_pointwise():
    ev = result_of("balanced")
    ax = rk.plot.roc(ev, confidence_level=0.8)
    drawn = ax.findobj(PolyCollection)[0].get_paths()[0].vertices
    band = ev.band("roc", confidence_level=0.8).iloc[20]
    assert sorted(drawn[np.isclose(drawn[:, 0], band["fpr"]), 1]) == [band["low"], band["high"]]
    assert "80% pointwise band" in texts_of(ax)
    assert not rk.plot.roc(ev, band=False).collections


def test_precision_recall_steps_add_up_to_average_precision(tied):
    y, score, weight = tied
    ax = rk.plot.precision_recall(rk.evaluate(y, score, sample_weight=weight))
    recall, precision = lines_of(ax, Curve)[0].get_xydata().T
    expected = metrics.average_precision_score(y, score, sample_weight=weight)
    assert trapezoid(precision, recall) == pytest.approx(expected)
    assert guide(ax, "Chance").get_ydata()[0] == pytest.approx(np.average(y, weights=weight))


def test_precision_recall_invents_no_perfect_point_and_labels_its_cut():
    ax = rk.plot.precision_recall(rk.evaluate([0, 1, 0, 1], [0.9, 0.8, 0.7, 0.1]), at=0.7)
    assert max(lines_of(ax, Curve)[0].get_ydata()) == 0.5
    assert "Cut: precision 33%, recall 50%" in texts_of(ax)


@pytest.mark.parametrize("sign", [1, -1])
def test_ks_draws_the_exact_gap_on_more_rows_than_it_has_points(sign):
    y, score = scored(20_000, 0.1)
    ax = rk.plot.ks(rk.evaluate(y, sign * score))
    positives, negatives = (line.get_ydata() for line in lines_of(ax, Curve))
    exact = ks_2samp(score[y], score[~y]).statistic
    assert np.abs(positives - negatives).max() == pytest.approx(exact)
    assert any(words.startswith(f"Widest gap: {exact:.3f}") for words in texts_of(ax))


def test_gain_and_lift_are_the_gains_tables(tied):
    ev = rk.evaluate(*tied[:2], sample_weight=tied[2])
    table = ev.gains(10)
    for name in ("gain", "lift"):
        x, y = lines_of(getattr(rk.plot, name)(ev), Curve)[0].get_xydata().T
        np.testing.assert_allclose(np.interp(table["share"], x, y), table[name])
    bars = [bar.get_height() for bar in rk.plot.lift(ev, bins=10).patches]
    np.testing.assert_allclose(bars, table["bin_lift"])
    np.testing.assert_array_equal(
        rk.plot.lift(ev, envelope=True).lines[-1].get_ydata(), ev.lift_envelope().lift
    )


def test_confusion_puts_each_count_under_its_name(tied):
    y, score, _ = tied
    words = [label.get_text() for label in rk.plot.confusion(rk.evaluate(y, score), at=0.4).texts]
    names = ["True negatives", "False positives", "False negatives", "True positives"]
    counts = [int(words[words.index(name) + 1]) for name in names]
    assert counts == metrics.confusion_matrix(y, score >= 0.4).ravel().tolist()


def test_thresholds_are_exact_at_every_point_drawn(tied):
    y, score, _ = tied
    drawn = rk.plot.thresholds(rk.evaluate(y, score)).lines
    for line, metric in zip(drawn, [metrics.precision_score, metrics.recall_score], strict=False):
        for threshold, value in line.get_xydata()[5:150:20]:
            assert value == pytest.approx(metric(y, score >= threshold))


def test_distributions_match_a_weighted_histogram(tied):
    y, score, weight = tied
    ev = rk.evaluate(y, score, sample_weight=weight)
    table = ev.distributions([0.05, 0.3, 0.5, 0.55])
    ax = rk.plot.distributions(ev, bins=[0.05, 0.3, 0.5, 0.55])
    for patch, name, rows in zip(ax.patches, ["positive", "negative"], [y, ~y], strict=True):
        expected = np.histogram(score[rows], [0, 0.3, 0.5, 1], weights=weight[rows])[0]
        np.testing.assert_allclose(table[f"{name}_share"], expected / weight[rows].sum())
        np.testing.assert_allclose(patch.get_xy()[1:-1:2, 1], table[f"{name}_share"])


@pytest.mark.parametrize(
    "scores",
    [[0, 0, 0], [1e-300, 2e-300, 3e-300], [-1e308, 0, 1e308], [2**62, 2**62 + 1, 2**62 + 2],
     [-np.inf, np.inf, np.inf], [1e-9, 1e-5, 0.9], [-3, -2, 7], np.float32([0.1, 0.7, 0.7])],
)  # fmt: skip
def test_any_scores_get_bins_and_a_page(scores):
    ev = rk.evaluate([0, 1, 1], scores)
    table = ev.distributions()
    assert (table["from_score"] < table["to_score"]).all()
    np.testing.assert_allclose(table[["share", "positive_share", "negative_share"]].sum(), 1)
    assert "Scores in each class" in rk.report(ev, n_resamples=20).html


def test_far_outliers_do_not_squash_the_distributions():
    y, score = scored(2000)
    score[0] = -1e9
    ax = rk.plot.distributions(rk.evaluate(y, score))
    assert ax.get_xlim()[0] > -0.1
    assert any("end bins" in words for words in texts_of(ax))


@pytest.mark.parametrize("seed", range(5))
def test_squares_share_ties_and_weights_pro_rata(seed):
    rng = np.random.default_rng(seed)
    y, score, weight = rng.integers(0, 2, 40), rng.integers(0, 8, 40), rng.integers(1, 4, 40)
    rows = pd.DataFrame({"y": y.repeat(weight), "score": score.repeat(weight)})
    rates = rows.assign(y=rows.groupby("score")["y"].transform("mean")).sort_values("score")["y"]
    rates = rates.to_numpy()[::-1]
    single = rk.evaluate(y, score, counts=weight).ranked()["rate"].to_numpy()
    behind = (rates.cumsum() - single.cumsum()).round(9)
    assert set(single) == {0, 1}
    assert behind.min() == behind[-1] == 0
    assert behind.max() < 1
    pooled = rk.evaluate(y, score, sample_weight=weight).ranked(10)["rate"]
    np.testing.assert_allclose(pooled, rates.repeat(10).reshape(10, -1).mean(axis=1), atol=1e-8)


def test_ranked_draws_rows_in_reading_order():
    ax = rk.plot.ranked(rk.evaluate([1, 0, 0, 1, 0, 0], [6, 5, 4, 3, 2, 1]), shape=(3, 2), fill=1)
    blue = ax.findobj(PathPatch)[-1].get_path().vertices[::5]
    assert blue.tolist() == [[0, 0], [0, 1]]
    assert "A square stands for 4 rows." in texts_of(
        rk.plot.ranked(result_of("balanced"), max_squares=250)
    )


@pytest.mark.parametrize("name", ["roc", "precision_recall", "ks", "gain", "lift", "thresholds"])
def test_the_points_drawn_do_not_grow_with_the_rows(name):
    ax = getattr(rk.plot, name)(rk.evaluate(*scored(100_000)))
    assert 100 < max(len(line.get_xdata()) for line in ax.lines) < 1300


def test_calibration_net_benefit_and_profit_draw_the_evaluations_tables():
    ev = result_of("weighted")
    drawn = lines_of(rk.plot.calibration(ev), Curve)[0].get_xydata()
    np.testing.assert_allclose(drawn, ev.calibration()[["predicted", "observed"]])
    drawn = lines_of(rk.plot.net_benefit(ev, [0.3, 0.1]), Curve)[0].get_ydata()
    np.testing.assert_allclose(drawn, ev.net_benefit([0.1, 0.3])["net_benefit"])
    ax, profits = rk.plot.profit(ev), ev.curve()["profit"]
    assert max(lines_of(ax, Curve)[0].get_ydata()) == pytest.approx(max(profits.max(), 0))
    assert guide(ax, "Flag all").get_ydata()[0] == pytest.approx(profits.iloc[-1])


def test_the_dashboard_moves_all_three_charts_and_says_where_its_cut_came_from():
    y, score = scored(1000)
    ev = result_of("balanced")
    for threshold in (0.5, 0.3):
        matrix, spread, curve = rk.plot.dashboard(ev, at=threshold).axes
        assert str((score[y] >= threshold).sum()) in texts_of(matrix)
        assert lines_of(spread, CutMark)[0].get_xdata()[0] == threshold
        assert lines_of(curve, CutMark)[0].get_ydata()[0] == (score[y] >= threshold).mean()
    assert any("KS point" in words for words in texts_of(rk.plot.dashboard(ev)))


def test_series_differ_without_colour_and_the_rest_are_counted():
    ax = rk.plot.roc(result_of("twelve models"))
    assert len({str(line._unscaled_dash_pattern) for line in lines_of(ax, Curve)}) == 10
    assert "The first 10 of 12 models." in texts_of(ax)


def test_segments_are_marked_at_one_shared_threshold():
    parts = result_of("models and segments")["new"]
    marks = lines_of(rk.plot.roc(parts, at=rk.Cut(top=0.2)), CutMark)
    expected = [point.recall for point in parts.at(top=0.2).values()]
    assert [mark.get_ydata()[0] for mark in marks] == expected


def test_every_fold_gets_a_line():
    folds = result_of("folds")
    ax = rk.plot.roc(folds)
    assert len(lines_of(ax, Curve)) == 6
    assert f"linear: mean {folds['linear'].metric('roc_auc').mean():.3f}" in texts_of(ax)


def test_a_second_call_on_the_same_axes_adds_to_the_first():
    ax = rk.plot.roc(result_of("ratings"), ax=rk.plot.roc(result_of("balanced")))
    first, second = lines_of(ax, Curve)
    assert first.get_color() != second.get_color()
    assert sum(words.startswith("Model") for words in texts_of(ax)) == 2
    assert texts_of(ax).count("Chance") == 1


def test_the_forest_draws_the_summarys_intervals():
    parts = result_of("models and segments")["old"]
    cut = rk.Cut(top=0.3)
    bars = [line.get_xdata() for line in rk.plot.segments(parts, "recall", at=cut).lines[:4:2]]
    np.testing.assert_allclose(bars, parts.summary("recall", at=cut)[["low", "high"]])


def test_hundreds_of_segments_give_the_largest_sorted():
    parts = result_of("many segments")
    names = [label.get_text() for label in rk.plot.segments(parts).get_yticklabels()][:-1]
    values = [parts[name].metric("roc_auc") for name in names]
    assert len(names) == 30
    assert "store 0" in names
    assert values == sorted(values, reverse=True)


def test_importance_lines_two_tables_up_by_feature():
    shuffled = pd.DataFrame(
        {"importance": [0.3, -0.01], "std": 0.0, "low": [0.2, -0.03], "high": [0.4, 0.01]},
        index=ODD_NAMES[:2],
    )
    builtin = pd.DataFrame({"importance": [0.7, 0.3]}, index=ODD_NAMES[1::-1])
    left, right = rk.plot.importance(shuffled, builtin).child_axes
    assert [label.get_text() for label in left.get_yticklabels()] == ODD_NAMES[:2]
    assert [bar.get_width() for bar in left.patches] == [0.3, -0.01]
    assert [bar.get_width() for bar in right.patches] == [0.3, 0.7]


def test_an_undefined_chart_says_why():
    assert "Nothing to draw: there are no positives." in texts_of(
        rk.plot.roc(result_of("no positives"))
    )


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: rk.plot.roc([0, 1]), "rk.evaluate"),
        (lambda: rk.plot.roc(result_of("ratings"), ax=[1]), "one matplotlib Axes"),
        (lambda: rk.plot.roc(result_of("ratings"), at=rk.Cut(min_precision=1)), "best reachable"),
        (lambda: rk.plot.calibration(result_of("ratings")), "not probabilities"),
        (lambda: rk.plot.profit(result_of("ratings")), "needs a payoff"),
        (lambda: rk.plot.lift(result_of("ratings"), envelope=True, bins=5), "not both"),
        (lambda: rk.plot.dashboard(result_of("ratings"), labels="ab"), "two names"),
        (lambda: rk.plot.ranked(result_of("ratings"), fill=0), "above 0"),
        (lambda: rk.plot.importance([0.1]), "permutation_importance"),
        (lambda: rk.plot.selection(None), "select_features"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure_open(draw, message):
    with pytest.raises(rk.RankcutError, match=message):
        draw()
    assert not plt.get_fignums()


def test_a_model_keeps_its_colour_where_another_is_left_out():
    y, scores = scored(300)
    both = rk.compare(y, {"points": 100 * scores, "risk": scores})
    whole, partial = (
        [line.get_color() for line in chart(both).lines if isinstance(line, Curve)]
        for chart in (rk.plot.roc, rk.plot.net_benefit)
    )
    assert partial == whole[1:]


def test_a_cut_beyond_the_decision_curve_is_said_and_not_drawn():
    ax = rk.plot.net_benefit(result_of("rare"), [0.01, 0.1], at=0.5)
    assert not lines_of(ax, CutMark)[0].get_visible()
    assert "The cut lies beyond the axis." in texts_of(ax)


def test_a_band_with_no_upper_end_does_not_fill_the_chart():
    frame = {"month": np.repeat(["2026-01-01", "2026-02-01", "2026-03-01"], 400)}
    frame["channel"] = np.where((np.arange(1200) > 400) & (np.arange(1200) % 3 == 0), "app", "web")
    table = rk.drift(["channel"], by="month", every="month", data=pd.DataFrame(frame))
    ax = rk.plot.trend(table)
    assert "No upper end" in texts_of(ax)
    assert ax.collections[0].get_datalim(ax.transData).y1 == pytest.approx(table["psi"].max())
