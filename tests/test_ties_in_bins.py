"""A bin never hides what lies beside a large tie."""

import numpy as np
import pytest

import rankcut as rk
from tests.command import rankcut


def psi(before, after, bins=10, **options):
    scores = np.concatenate([before, after])
    by = np.repeat(["dev", "now"], [len(before), len(after)])
    return rk.segments(np.arange(len(by)) % 2, scores, by=by, **options).psi("dev", bins=bins)[
        "now"
    ]


def by_formula(before, after):
    before, after = (np.divide(counts, np.sum(counts)) for counts in (before, after))
    return ((after - before) * np.log(after / before)).sum()


@pytest.mark.parametrize("values", [(0, 1), (1, 0)])
def test_a_flag_that_moves_is_drift(values, tmp_path):
    before, after = np.repeat(values, [950, 50]), np.repeat(values, [600, 400])
    assert psi(before, after) == pytest.approx(0.889, abs=5e-4)
    rows = [f"{i % 2},{s},{'dev' if i < 1000 else 'now'}" for i, s in enumerate([*before, *after])]
    (tmp_path / "s.csv").write_text("\n".join(["y,s,g", *rows]))
    options = "--label", "y", "--score", "s", "--by", "g", "--require", "psi<0.1"
    assert rankcut("report", tmp_path / "s.csv", *options).status == 1


@pytest.mark.parametrize("seed", range(40))
def test_few_values_get_a_bin_each_wherever_the_largest_tie_is(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 21)
    values = np.sort(rng.normal(size=size))
    before = rng.integers(5, 60, size)
    before[rng.integers(size)] = 3000
    source, target = rng.choice(size, 2, replace=False)
    after = before.copy()
    after[[source, target]] += np.array([-1, 1]) * (before[source] // 2)
    for sign in (1, -1):
        found = psi(np.repeat(sign * values, before), np.repeat(sign * values, after))
        assert found == pytest.approx(by_formula(before, after))


@pytest.mark.parametrize("new", [-1, 0.5, 2])
def test_a_score_that_the_reference_never_held_is_not_folded_into_a_tie(new):
    before = np.repeat([0, 1], 500)
    assert psi(before, np.repeat([0, 1, new], [300, 300, 400])) > 2
    assert psi(np.zeros(1000), np.repeat([0, new], [600, 400])) > 2
    assert psi(before, np.tile(before, 3)) == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_tie_beside_continuous_scores(sign):
    rng = np.random.default_rng(0)
    before, after = (np.append(np.zeros(1000 - n), sign * rng.random(n)) for n in (50, 400))
    assert psi(before, after) == pytest.approx(by_formula([950, 50], [600, 400]))


def test_continuous_scores_keep_their_deciles():
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=5000), rng.normal(0.3, size=3000)
    edges = [-np.inf, *np.sort(before)[500::500], np.inf]
    counts = (np.histogram(scores, edges)[0] for scores in (before, after))
    assert psi(before, after) == pytest.approx(by_formula(*counts))


@pytest.mark.parametrize("mirrored", [False, True])
def test_calibration_beside_a_tie(mirrored):
    ev = rk.from_counts([0, 0.9], [25, 20], [925, 30])
    if mirrored:
        ev = rk.from_counts([1, 0.1], [925, 30], [25, 20])
    assert ev.metric("ece") == pytest.approx(0.05)
    assert sorted(ev.calibration()["rows"]) == [50, 950]


@pytest.mark.parametrize("tie", [0.01, 0.5, 0.99])
def test_a_large_tie_is_alone_in_its_calibration_bin(tie):
    rng = np.random.default_rng(0)
    scores = np.append(np.full(6300, tie), rng.uniform(0.02, 0.98, 3700))
    table = rk.evaluate(rng.random(10_000) < scores, scores).calibration()
    assert table.set_index("min_score").loc[tie, "rows"] == 6300
    assert table["rows"].sum() == 10_000
