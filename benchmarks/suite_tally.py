"""Counting ties beside sorting them.

The hash tally repeats what the sort does, and stays only while it is twice as fast.
"""

from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np

import rankcut as rk
from benchmarks.harness import scored, versus


def auc(y, scores, weight):
    return rk.evaluate(y, scores, sample_weight=weight).metric("roc_auc")


def by_sorting(*arguments):
    with patch("rankcut.core.build.tally", lambda *arguments: None):
        return auc(*arguments)


def run():
    for is_weighted, n in product((False, True), (10**5, 10**6, 10**7)):
        y, scores = scored(n)
        rows = (
            y,
            scores.round(2),
            np.random.default_rng(1).uniform(0.5, 4, n) if is_weighted else None,
        )
        work = f"{'Weighted ' * is_weighted}AUC of tied scores, {n:,} rows"
        yield versus(work, partial(auc, *rows), {"by sorting": partial(by_sorting, *rows)}, 2)
