"""Small seeded runs of the simulations. Each bound allows three standard errors of that size."""

import numpy as np
import pytest

from studies import study_bands, study_cuts, study_intervals, study_prevalence
from studies.designs import DESIGNS


def slack(n):
    return 3 * np.sqrt(0.05 * 0.95 / n)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_intervals_cover(design):
    *covered, rejected = study_intervals.outcomes(design, 150).mean(axis=0)
    assert min(covered) >= 0.95 - slack(150)
    assert 0.93 <= np.mean(covered) <= 0.98
    assert rejected <= 0.05 + slack(150)


def test_bands_cover():
    covered = study_bands.outcomes(DESIGNS["200 balanced rows"], 100).mean(axis=0)
    assert covered.min() >= 0.95 - slack(100)


@pytest.mark.parametrize("rate", ["precision", "recall", "specificity"])
def test_assured_cuts_hold_where_plain_ones_do_not(rate):
    plain, _, assured, *_ = study_cuts.outcomes(study_cuts.CASES["20,000 rows"], rate, 120).T
    assert np.mean(plain >= study_cuts.TARGET) < 0.7
    assert np.mean(assured >= study_cuts.TARGET) >= 0.95 - slack(120)


def test_validate_removes_most_of_the_optimism():
    design = study_cuts.Design(400, 0.3, auc=0.9)
    true, *_, seen, expected = study_cuts.outcomes(design, "precision", 400).T
    assert abs(np.nanmean(expected - true)) < np.nanmean(seen - true) / 2


def test_prevalence_recovers_the_full_data():
    assert study_prevalence.outcomes(50).mean(axis=0).min() >= 0.95 - slack(50)
