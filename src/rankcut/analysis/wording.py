"""A sample and an operating point in plain words."""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from rankcut import text
from rankcut.core.ranking import Ranking
from rankcut.inference.design import unit_counts
from rankcut.inputs.request import Labels
from rankcut.metrics.needs import not_probabilities
from rankcut.metrics.registry import METRICS


def threshold_text(ranking: Ranking, threshold: Any, *, shorten: bool = True) -> str:
    """A threshold in as few digits (four at least) as select the same rows."""
    if isinstance(threshold, int | np.integer) or math.isinf(threshold):
        return str(threshold)
    passed, flagged = ranking.neighbours(threshold)
    shortest = repr(float(threshold))
    if shorten and flagged is not None and not ranking.error_bounds:
        for digits in range(4, 17):
            rounded = float(Context(digits, ROUND_FLOOR).plus(Decimal(str(flagged))))
            if flagged >= rounded and (passed is None or passed < rounded):
                shortest = repr(rounded)
                break
    return shortest.removesuffix(".0")


def point_sentence(threshold: str, share: float, recall: float, precision: float) -> str:
    if not share:
        return f"Flagging nobody (score >= {threshold}) finds no positives"
    who = "everybody" if share == 1 else f"the top {text.percent(share)}"
    found = "no positives" if math.isnan(recall) else f"{text.percent(recall)} of positives"
    purity = text.percent(precision)
    return f"Flagging {who} (score >= {threshold}) finds {found}, at {purity} precision"


def money_clause(share: float, profit: float, caught: float) -> str:
    """What a payoff adds to `point_sentence`."""
    clause = f", for a profit of {text.number(profit, 2)}"
    if share and not math.isnan(caught):
        clause += f" ({text.percent(caught)} of the money at stake on positives)"
    return clause


def sample_sentence(ranking: Ranking, labels: Labels, n_omitted: int) -> str:
    """Who is in the sample, and how they count."""
    rate = text.percent(ranking.prevalence, 1)
    parts = [
        text.plural(ranking.n_rows, "row"),
        f"{ranking.positive.n_rows:,} positive ({text.printable(labels.positive)})",
    ]
    if ranking.is_clustered:
        parts[0] += f" in {text.plural(unit_counts(ranking)[2], 'cluster')}"
    if ranking.fixed_prevalence:
        parts.append(f"restated for a prevalence of {rate}")
    else:
        parts.append(f"{rate} of the {'weight' if ranking.is_weighted else 'rows'}")
    omitted = f"; {text.plural(n_omitted, 'row')} with missing values omitted" if n_omitted else ""
    return ", ".join(parts) + omitted


def sample_notes(ranking: Ranking) -> list[str]:
    """What was left out or approximated, and why."""
    notes = []
    if reason := not_probabilities(ranking):
        notes.append(f"Brier score, log loss, calibration and net benefit are left out: {reason}.")
    if ranking.error_bounds:
        bounds = (f"{METRICS[n].label} by at most {b:.1e}" for n, b in ranking.error_bounds.items())
        notes.append(f"Scores were grouped on a fine grid, which moves {', '.join(bounds)}.")
    return notes
