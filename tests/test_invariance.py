"""What must not change a result, for every metric in the registry."""

import numpy as np
import pytest

import rankcut as rk
from rankcut.metrics.registry import CELLS, METRICS
from tests.samples import rival, scored

Y, SCORES = scored(300, decimals=2)
OTHER = rival(SCORES)
RNG = np.random.default_rng(0)
WEIGHT, COUNTS, AMOUNT = RNG.uniform(0.5, 4, 300), RNG.integers(0, 4, 300), RNG.uniform(1, 90, 300)
CLUSTER = RNG.integers(0, 80, 300)
TOTALS = (*CELLS, "profit")

every_metric = pytest.mark.parametrize("name", METRICS)


def estimates(name, rows=slice(None), transform=lambda scores: scores, **columns):
    """Value and interval, at a chosen and a fixed cut, alone and as a paired difference."""
    both = rk.compare(
        Y[rows],
        {"a": transform(SCORES[rows]), "b": transform(OTHER[rows])},
        payoff=rk.Payoff(tp=AMOUNT[rows], fp=-20, fn=-3),
        **{option: values[rows] for option, values in columns.items()},
    )
    cuts = [rk.Cut(top=0.3), transform(0.5)] if "cut" in METRICS[name].needs else [None]
    found = [both["a"].interval(name, at=cut, n_resamples=100) for cut in cuts]
    found += [both.difference(name, "a", "b", at=cut, n_resamples=100) for cut in cuts]
    return np.array([(one.value, one.low, one.high) for one in found])


def same(first, second):
    assert np.isfinite(first).all()
    np.testing.assert_allclose(first, second, rtol=1e-6, atol=1e-9)


@every_metric
@pytest.mark.parametrize("columns", [{}, {"sample_weight": WEIGHT, "cluster": CLUSTER}])
def test_row_order(name, columns):
    shuffled = np.random.default_rng(1).permutation(300)
    same(estimates(name, **columns), estimates(name, shuffled, **columns))


@pytest.mark.parametrize("name", [n for n, m in METRICS.items() if "probability" not in m.needs])
def test_monotone_transform(name):
    same(estimates(name), estimates(name, transform=lambda scores: np.exp(8 * scores) - 50))


@every_metric
def test_counts_are_repeated_rows(name):
    counted, repeated = (
        estimates(name, counts=COUNTS),
        estimates(name, np.arange(300).repeat(COUNTS)),
    )
    same(counted[:, 0], repeated[:, 0])
    single = slice(len(counted) // 2)
    same(counted[single], repeated[single])
    # Paired resamples draw a counted row once and its repeats one by one: alike, not identical.
    np.testing.assert_allclose(np.diff(counted[:, 1:]), np.diff(repeated[:, 1:]), rtol=0.3)


@every_metric
@pytest.mark.parametrize("factor", [1e-4, 1000])
def test_rescaled_weights(name, factor):
    scaled = estimates(name, sample_weight=WEIGHT * factor) / (factor if name in TOTALS else 1)
    same(estimates(name, sample_weight=WEIGHT), scaled)


@every_metric
def test_equal_weights_are_no_weights(name):
    weighted = estimates(name, sample_weight=np.full(300, 7.0)) / (7 if name in TOTALS else 1)
    same(estimates(name), weighted)


@every_metric
def test_parts_add_up_to_the_whole(name):
    def evaluate(rows):
        payoff = rk.Payoff(tp=AMOUNT[rows], fp=-20)
        return rk.evaluate(
            Y[rows], SCORES[rows], sample_weight=WEIGHT[rows], payoff=payoff, prevalence=0.1
        )

    at = 0.4 if "cut" in METRICS[name].needs else None
    whole, merged = evaluate(slice(None)), sum(evaluate(slice(i, None, 3)) for i in range(3))
    found = [ev.interval(name, at=at, n_resamples=100) for ev in (whole, merged)]
    same(*([one.value, one.low, one.high] for one in found))
