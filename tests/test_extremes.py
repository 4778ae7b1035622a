"""Estimates at the edges: certain scores, no events, complements, and merging unlike scores."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit

import rankcut as rk
from tests.samples import awkward, scored

pytestmark = pytest.mark.filterwarnings("ignore::rankcut.ReversedScoreWarning")


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_the_calibration_slope_leaves_out_certain_scores(method):
    rng = np.random.default_rng(0)
    risks = rng.beta(0.2, 0.6, 20_000)
    y, scores = rng.random(20_000) < risks, risks.round(1)
    inner = (scores > 0) & (scores < 1)
    fit = sm.Logit(y[inner], sm.add_constant(logit(scores[inner]))).fit(disp=0)
    ev = rk.evaluate(y, scores)
    found = ev.interval("calibration_slope", method=method)
    assert found.value == pytest.approx(fit.params[1], abs=1e-4)
    assert found.low < 1 < found.high
    alone = rk.evaluate(y[inner], scores[inner]).interval("calibration_slope")
    assert found.se == pytest.approx(alone.se, rel=0.1)
    wrong = np.count_nonzero(scores[~inner] != y[~inner])
    assert f"leave out {(~inner).sum():,} rows" in ev.notes[0]
    assert f"wrong in {wrong:,} of them" in ev.notes[0]


def test_weighted_fits_leave_them_out_too():
    y, scores = scored(500)
    weight = np.random.default_rng(0).uniform(1, 3, 504)
    padded = rk.evaluate([*y, 0, 1, 0, 1], [*scores, 0, 0, 1, 1], sample_weight=weight)
    plain = rk.evaluate(y, scores, sample_weight=weight[:500])
    for name in ("calibration_slope", "calibration_intercept"):
        found, expected = padded.interval(name), plain.interval(name)
        assert (found.value, found.se) == pytest.approx((expected.value, expected.se), rel=1e-3)
    with pytest.warns(rk.UndefinedWarning, match="between 0 and 1"):
        assert np.isnan(rk.evaluate([0, 1, 0, 1], [0, 0, 1, 1]).metric("calibration_slope"))


def test_an_infinite_loss_says_how_many_rows_caused_it():
    ev = rk.evaluate([0, 1, 0, 1, 1, 0], [1, 0, 0, 0.6, 1, 0.3], counts=[2, 5, 1, 1, 1, 1])
    with pytest.warns(rk.UndefinedWarning, match="log_loss is infinite.*7 rows"):
        assert "7 rows" in repr(ev.interval("log_loss"))
    assert "wrong in 7 of them, which makes log loss infinite" in repr(ev)


def test_no_events_give_no_certainty():
    ev = rk.evaluate([0] * 200, [0.001] * 200)
    exact = 1 - 0.025 ** (1 / 200)  # Clopper and Pearson's bound on the rate
    found = ev.interval("observed_expected")
    assert (found.low, found.high) == pytest.approx((0, exact / 0.001), rel=0.04)
    assert ev.interval("log_loss").high == pytest.approx(-exact * np.log(0.001), rel=0.05)
    assert ev.interval("brier").high == pytest.approx(exact, rel=0.04)
    assert ev.interval("ece").low == pytest.approx(0, abs=1e-12)
    mirror = rk.evaluate([1] * 200, [0.999] * 200)
    assert mirror.interval("observed_expected").low == pytest.approx((1 - exact) / 0.999, abs=1e-3)


@pytest.mark.parametrize("seed", range(27))
def test_complementary_metrics_have_mirrored_intervals(seed):
    y, scores, weight = awkward(seed)
    cluster = np.arange(len(y)) // 2 if seed % 4 == 3 else None
    ev = rk.evaluate(y, scores, sample_weight=weight, cluster=cluster)
    cuts = (
        0.5,
        rk.Cut(maximize="ks"),
        rk.Cut(maximize="youden"),
        rk.Cut(top=0.2),
        rk.Cut(min_recall=0.8),
    )
    for cut in cuts:
        names = "specificity", "fpr", "youden", "balanced_accuracy"
        specificity, fpr, youden, balanced = (
            ev.interval(n, at=cut, n_resamples=300) for n in names
        )
        assert (fpr.low, fpr.high) == pytest.approx((1 - specificity.high, 1 - specificity.low))
        assert (youden.low, youden.high) == pytest.approx(
            (2 * balanced.low - 1, 2 * balanced.high - 1)
        )
    auc, gini = ev.interval("roc_auc"), ev.interval("gini")
    assert (gini.low, gini.high) == pytest.approx((2 * auc.low - 1, 2 * auc.high - 1))


def test_a_tiny_end_block_leaves_the_isotonic_band_narrow():
    rng = np.random.default_rng(0)
    risks = rng.random(50_000) * 0.9
    table = rk.evaluate(rng.random(50_000) < risks, risks).calibration(method="isotonic")
    row = table.loc[(table["predicted"] - 0.8).abs().idxmin()]
    assert (row["low"], row["high"]) == pytest.approx((0.77, 0.83), abs=0.01)


@pytest.mark.parametrize("bits", [np.random.MT19937, np.random.Philox, np.random.SFC64])
@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(400) // 2}])
def test_any_bit_generator_gives_the_same_interval(bits, options):
    ev = rk.evaluate(*scored(), **options)
    found, usual = (ev.interval("ks", rng=rng) for rng in (np.random.Generator(bits(0)), 0))
    assert (found.low, found.high) == pytest.approx((usual.low, usual.high), abs=0.012)


def test_scores_of_two_types_are_not_merged():
    narrow, wide = (rk.evaluate([0, 1], np.array([0.1, 0.7], t)) for t in (np.float32, np.float64))
    assert (narrow + narrow).at(0.7).tp == (wide + wide).at(0.7).tp == 2
    for other in (narrow, rk.evaluate([0, 1], [2**60, 2**60 + 1])):
        with pytest.raises(rk.InputError, match="same type"):
            wide + other


@pytest.mark.parametrize(
    ("scores", "words"), [((0.1, 1.00001), "to 1.00001"), ((-1e-9, 1), "-1e-09 to 1,")]
)
def test_a_near_probability_is_shown_as_it_is(scores, words):
    with pytest.raises(rk.NotApplicableError, match=words):
        rk.evaluate([0, 1], scores).metric("brier")
