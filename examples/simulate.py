"""Write the simulated data that the examples read: ``python simulate.py [TRANSACTIONS]``."""

import sys

import duckdb
import numpy as np
import pandas as pd
from scipy.special import expit

rng = np.random.default_rng(0)


def loans(n=40_000):
    """Every bad loan, and one good loan in four with a weight of 4."""
    seen, unseen = rng.normal(size=(2, n))
    term = rng.choice([36, 60], n, p=[0.7, 0.3])
    risk = -3.4 + 0.9 * seen + 0.3 * (term == 60)
    bad = rng.random(n) < expit(risk + 0.45 * unseen)
    every = pd.DataFrame(
        {
            "status": np.where(bad, "bad", "good"),
            "champion": expit(np.round(risk * 2) / 2),  # a few grades, so heavily tied
            "challenger": expit(risk + 0.45 * unseen),
            "weight": np.where(bad, 1, 4),
            "term": [f"{months} months" for months in term],
        }
    )
    return every[bad | (rng.random(n) < 0.25)]


def visits(patients=500):
    """One to four visits each. Half the patients are cases, against 8% of the population."""
    case = rng.random(patients) < 0.5
    patient = np.arange(patients).repeat(rng.integers(1, 5, patients))
    noise = (
        rng.normal(size=(2, patients))[:, patient] + rng.normal(size=(2, len(patient)))
    ) / 2**0.5
    evidence = 0.95 * (noise + 0.95 * (case[patient] - 0.5))
    prior = np.log(0.08 / 0.92)
    return pd.DataFrame(
        {
            "patient": patient,
            "disease": case[patient],
            "standard": expit(prior + evidence[0]),
            "biomarker": expit(prior + evidence.sum(axis=0)),
        }
    )


def transactions(n):
    """Half a year with 0.2% fraud. The scores drift in the last month."""
    fraud, month = rng.random(n) < 0.002, rng.integers(1, 7, n)
    evidence = 2.6 * (rng.normal(size=n) + 2.6 * (fraud - 0.5) + 0.25 * (month == 6))
    return pd.DataFrame(
        {
            "fraud": fraud,
            "risk": expit(np.log(0.002 / 0.998) + evidence),
            "amount": rng.lognormal(4 + 0.8 * fraud, 1).round(2),
            "month": month,
        }
    )


if __name__ == "__main__":
    loans().to_csv("loans.csv", index=False)
    visits().to_csv("visits.csv", index=False)
    n_transactions = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000_000
    duckdb.from_df(transactions(n_transactions)).write_parquet("transactions.parquet")
