"""Small seeded runs of the simulations. Each bound allows three standard errors of that size."""

from pathlib import Path

import numpy as np
import pytest

from rankcut.inference import corrections
from studies import (
    study_bands,
    study_classes,
    study_corrections,
    study_cuts,
    study_hard,
    study_intervals,
    study_monitoring,
    study_prevalence,
    study_random,
)
from studies.designs import DESIGNS


def slack(n):
    return 3 * np.sqrt(0.05 * 0.95 / n)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_intervals_cover(design):
    *covered, rejected = study_intervals.outcomes(design, 150, n_resamples=500).mean(axis=0)
    assert min(covered) >= 0.95 - slack(150)
    assert 0.93 <= np.mean(covered) <= 0.98
    assert rejected <= 0.05 + slack(150)


@pytest.mark.parametrize("name", study_hard.TRIALS)
def test_hard_designs_hold(name):
    for figure, rate in study_hard.outcomes(name, 60).items():
        if figure != "assured cut, if granted":  # which is not promised
            assert rate.wrong <= 0.05 + slack(60), figure
            assert rate.declined == 0, figure


@pytest.mark.parametrize("name", study_monitoring.TRIALS)
def test_alarms_ratios_and_averages_hold(name):
    n = 12 if "month" in name or "lower" in name else 40
    for figure, rate in study_monitoring.outcomes(name, n).items():
        assert rate.wrong >= 0.5 if figure == "found" else rate.wrong <= 0.05 + slack(n), figure


@pytest.mark.parametrize(
    "name", ["6 labels, 600 rows", "No slice, 250 clusters of 20", "A planted slice, 30% positives"]
)
def test_averages_of_classes_and_slices_hold(name, monkeypatch):
    monkeypatch.setattr(study_classes, "POPULATION", 400_000)
    n = 10 if "planted" in name else 40
    for figure, rate in study_classes.outcomes(name, n).items():
        assert rate.wrong >= 0.8 if figure == "first" else rate.wrong <= 0.05 + slack(n), figure


def test_random_designs_hold():
    results = [study_random.outcomes(number, 12, seed=0)[1] for number in range(16)]
    wrong = np.array([[rate.wrong for rate in found.values()] for found in results])
    assert 0.02 <= np.nanmean(wrong) <= 0.06
    assert np.nanmean(wrong, axis=0).max() <= 0.05 + slack(12 * 16)


def test_every_correction_is_studied_and_in_the_manual():
    own = {
        name
        for name, f in vars(corrections).items()
        if getattr(f, "__module__", "") == corrections.__name__
    }
    assert own == study_corrections.CASES.keys() - {"reach"}
    manual = (Path(__file__).parents[1] / "docs" / "intervals.md").read_text("utf-8")
    assert [name for name in own if f"| `{name}` |" not in manual] == []
    without, with_it = study_corrections.outcomes("reach", 300)
    assert without.wrong > 0.3 > 0.1 > with_it.wrong


def test_bands_cover():
    covered = study_bands.outcomes(DESIGNS["200 balanced rows"], 100).mean(axis=0)
    assert covered.min() >= 0.95 - slack(100)


@pytest.mark.parametrize("rate", ["precision", "recall", "specificity"])
def test_assured_cuts_hold_where_plain_ones_do_not(rate):
    design = study_cuts.CASES["20,000 rows"]
    plain, _, assured, *_ = study_cuts.outcomes(design, rate, 120, validate=False).T
    assert np.mean(plain >= study_cuts.TARGET) < 0.7
    assert np.mean(assured >= study_cuts.TARGET) >= 0.95 - slack(120)


def test_validate_removes_most_of_the_optimism():
    design = study_cuts.Design(400, 0.3, auc=0.9)
    true, *_, seen, expected = study_cuts.outcomes(design, "precision", 400).T
    assert abs(np.nanmean(expected - true)) < np.nanmean(seen - true) / 2


def test_prevalence_recovers_the_full_data():
    assert study_prevalence.outcomes(50).mean(axis=0).min() >= 0.95 - slack(50)
