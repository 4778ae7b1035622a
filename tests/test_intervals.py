"""Intervals against textbook formulas and against resampling the rows themselves."""

import numpy as np
import pytest
from scipy import stats

import rankcut as rk
from rankcut.inference.poisson import Redraw
from rankcut.metrics.registry import METRICS
from tests.samples import awkward, rival, scored

N = 3000
Y, SCORES = scored(N, decimals=2)
OTHER = rival(SCORES)
RNG = np.random.default_rng(0)
AMOUNT = RNG.lognormal(3, 1, N)
DESIGNS = {
    "plain": {},
    "weighted": {"sample_weight": RNG.lognormal(0, 0.7, N)},
    "clustered": {"cluster": np.argsort(np.argsort(Y + SCORES + RNG.normal(0, 0.1, N))) // 10},
    "prevalence": {"prevalence": 0.05},
}
ASKED = [
    ("roc_auc", None),
    ("average_precision", None),
    ("partial_auc", None),
    ("log_loss", None),
    ("observed_expected", None),
    ("calibration_slope", None),
    ("precision", 0.5),
    ("mcc", 0.5),
    ("profit", 0.5),
    ("profit", rk.Cut(top=0.3)),
    ("recall", rk.Cut(min_specificity=0.8)),
]


def compare(rows, design):
    options = {name: v[rows] if np.ndim(v) else v for name, v in design.items()}
    payoff = rk.Payoff(tp=AMOUNT[rows], fp=-10)
    return rk.compare(Y[rows], {"a": SCORES[rows], "b": OTHER[rows]}, payoff=payoff, **options)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_standard_errors_match_resampling_the_rows(design):
    rng, draws = np.random.default_rng(1), []
    units = np.argsort(design["cluster"]).reshape(-1, 10) if "cluster" in design else np.c_[:N]
    whole = compare(slice(None), design)
    for _ in range(250):
        both = compare(rng.choice(units, len(units)).ravel(), design)
        values = np.array([[both[m].metric(n, at=at) for n, at in ASKED] for m in "ab"])
        # Profit is stated for a population the size of the one evaluated.
        values[:, 8:10] *= whole["a"]._ranking.total / both["a"]._ranking.total
        draws.append([values[0], values[0] - values[1]])
    single = [whole["a"].interval(name, at=at).se for name, at in ASKED]
    paired = [whole.difference(name, "a", "b", at=at).se for name, at in ASKED]
    np.testing.assert_allclose([single, paired], np.std(draws, axis=0), rtol=0.2)


def test_a_rate_at_a_fixed_threshold_is_wilsons():
    point = rk.evaluate(Y, SCORES).at(0.7)
    found = point.interval("precision", confidence_level=0.9)
    wanted = stats.binomtest(point.tp, point.tp + point.fp).proportion_ci(0.9, "wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wanted))


def test_bands_by_threshold_agree_with_each_points_interval():
    ev = compare(slice(None), DESIGNS["weighted"])["a"]
    for row in ev.band("thresholds").iloc[20:80:20].to_dict("records"):
        for name in ("precision", "recall", "fpr", "profit"):
            wanted = ev.at(row["threshold"]).interval(name)
            found = [row[name], row[f"{name}_low"], row[f"{name}_high"]]
            assert found == pytest.approx(
                [wanted.value, wanted.low, wanted.high], abs=0.5 * wanted.se
            )


def test_copies_in_a_cluster_add_nothing():
    copies = np.arange(N).repeat(5)
    clustered = rk.evaluate(Y[copies], SCORES[copies], cluster=copies)
    for name in ("roc_auc", "ks"):
        wanted = rk.evaluate(Y, SCORES).interval(name).se
        assert clustered.interval(name).se == pytest.approx(wanted, rel=0.08)


@pytest.mark.filterwarnings("ignore::rankcut.RankcutWarning")
@pytest.mark.parametrize("seed", range(18))
def test_intervals_hold_the_value_and_stay_in_range(seed):
    y, scores, weight = awkward(seed)
    ev = rk.evaluate(y, scores, sample_weight=weight, payoff=rk.Payoff(tp=3, fp=-1))
    for name, metric in METRICS.items():
        for at in (0.4, rk.Cut(maximize="f1")) if "cut" in metric.needs else [None]:
            found = ev.interval(name, at=at, n_resamples=100)
            lowest, highest = metric.bounds
            assert found.reason or lowest <= found.low <= found.value <= found.high <= highest, name
    for kind in ("roc", "precision_recall", "gain", "lift"):
        _, value, low, high = ev.band(kind, n_resamples=100).to_numpy().T
        assert ((low <= value + 1e-9) & (value <= high + 1e-9)).all(), kind


@pytest.mark.parametrize(
    "name", ["roc_auc", "gini", "average_precision", "ks", "partial_auc", "recall", "f1", "mcc"]
)
@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_perfect_separation_does_not_collapse(name, method):
    ev = rk.evaluate([0] * 20 + [1] * 20, np.arange(40))
    for at in (20, rk.Cut(maximize="youden")) if "cut" in METRICS[name].needs else [None]:
        found = ev.interval(name, at=at, method=method)
        assert 0.5 < found.low < 0.97
        assert found.value == found.high == 1


def test_one_cluster_gives_no_interval():
    ev = rk.evaluate(Y, SCORES, cluster=np.zeros(N))
    with pytest.warns(rk.UndefinedWarning, match="only one cluster"):
        assert ev.summary()[["low", "high"]].isna().all(axis=None)
    with pytest.warns(rk.UndefinedWarning, match="only one cluster"):
        assert ev.band()["low"].isna().all()


def test_a_simultaneous_band_holds_the_pointwise_one():
    ev = rk.evaluate(Y, OTHER)
    pointwise, whole = ev.band("roc"), ev.band("roc", simultaneous=True)
    assert (pointwise.attrs["band"], whole.attrs["band"]) == ("pointwise", "simultaneous")
    assert (whole["low"] < pointwise["low"])[1:-1].all()
    assert (whole["high"] >= pointwise["high"]).all()


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_the_seed_decides_and_threads_do_not(design, monkeypatch):
    def run(seed):
        return compare(slice(None), design).difference("ks", "a", "b", rng=seed)

    threaded = run(0)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threaded == run(0) != run(1)


def test_summary_and_interval_agree():
    ev = rk.evaluate(Y, SCORES)
    for name, row in ev.summary().iterrows():
        found = ev.interval(name)
        assert row.tolist() == [found.value, found.low, found.high]


def test_redrawn_totals_have_poisson_moments():
    sizes = np.array([1, 2, 2.7, 19, 300, 1e7])
    draws = Redraw(3 * sizes, 9 * sizes)(np.random.default_rng(0), 200_000)
    np.testing.assert_allclose(draws.mean(axis=0), 3 * sizes, rtol=0.01)
    np.testing.assert_allclose(draws.var(axis=0), 9 * sizes, rtol=0.02)
    assert draws.min() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"name": "ROC-AUC"}, "no metric .ROC-AUC.*Did you mean .roc_auc"),
        ({"name": "recall"}, "depends on a cut"),
        ({"at": 0.5}, "takes no cut"),
        ({"name": "ks", "method": "delong"}, "no method 'delong'"),
        ({"confidence_level": 95}, "between 0 and 1"),
        ({"n_resamples": 10**9}, "past the limit"),
        ({"rng": -1}, "rng"),
        ({"max_fpr": 0.1}, "no option 'max_fpr'"),
    ],
)
def test_bad_options_are_named(arguments, words):
    with pytest.raises(rk.InputError, match=words):
        rk.evaluate(Y, SCORES).interval(**{"name": "roc_auc", **arguments})


@pytest.mark.filterwarnings("ignore::rankcut.ReversedScoreWarning")
def test_ks_of_a_weak_flag_is_as_uncertain_as_its_gini():
    rng, held = np.random.default_rng(5), 0
    for flagged, alarms in zip(
        rng.binomial(500, 0.33, 300), rng.binomial(5000, 0.3, 300), strict=True
    ):
        ev = rk.from_counts([0, 1], [500 - flagged, flagged], [5000 - alarms, alarms])
        found = ev.interval("ks", n_resamples=200)
        held += found.low <= 0.03 <= found.high
    assert held >= 0.93 * 300


@pytest.mark.parametrize("flagged", [5, 18, 20, 60])
def test_the_gap_at_a_cut_has_youdens_interval_without_the_sign(flagged):
    point = rk.from_counts([0, 1], [100 - flagged, flagged], [800, 200]).at(1)
    gap, youden = point.interval("ks_gap"), point.interval("youden")
    inside = np.abs(np.linspace(youden.low, youden.high, 10_001))
    assert (gap.low, gap.high) == pytest.approx((inside.min(), inside.max()), abs=1e-4)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_long_sample_gets_its_errors_from_fine_bins(monkeypatch, is_weighted):
    rng = np.random.default_rng(0)
    risk = rng.beta(0.2, 3, 60_000)
    y, weight = rng.random(len(risk)) < risk, rng.lognormal(size=len(risk)) / (0.1 + risk)
    asked = ("roc_auc", "average_precision", "brier", "log_loss", "calibration_slope")

    def errors():
        ev = rk.evaluate(y, risk, sample_weight=weight if is_weighted else None)
        return [ev.interval(name).se for name in asked]

    from_rows = errors()
    monkeypatch.setattr("rankcut.inference.variance._LONG", 1000)
    from_bins = errors()
    assert from_bins[0] == from_rows[0]
    assert from_bins != from_rows
    np.testing.assert_allclose(from_bins, from_rows, rtol=2e-3)
