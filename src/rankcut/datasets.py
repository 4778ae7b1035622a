"""Simulated data for trying rankcut out."""

from typing import TYPE_CHECKING

import numpy as np

from rankcut.errors import InputError
from rankcut.support.results import Seed

if TYPE_CHECKING:
    import pandas as pd


def blobs(n: int = 5000, rng: Seed = 0) -> tuple["pd.DataFrame", "pd.Series"]:
    """Eight normal blobs, in which two features matter only together and the third is noise.

    The blobs have a spread of 0.5 and sit at x, y in {0, 1} and z in {-1, 1}. A row is positive
    where its blob has x equal to y. No model can pass an AUC of 0.817 except by luck.

    Parameters
    ----------
    n : int, default 5000
        How many rows. The blobs share them as evenly as they can.
    rng : int, numpy.random.Generator or None, default 0
        Seeds the draws.

    Returns
    -------
    X : DataFrame
        Columns ``feature1`` to ``feature3``.
    y : Series
        1 for positive, 0 for negative.

    Examples
    --------
    >>> import rankcut as rk
    >>> X, y = rk.datasets.blobs(800)
    >>> X.shape, int(y.sum())
    ((800, 3), 400)
    """
    import pandas as pd

    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n!r}.")
    generator = np.random.default_rng(rng)
    centres = np.array([(x, y, z) for z in (-1, 1) for x in (0, 1) for y in (0, 1)])
    own = centres[generator.permutation(n) % len(centres)]
    features = pd.DataFrame(generator.normal(own, 0.5), columns=[f"feature{i}" for i in (1, 2, 3)])
    return features, pd.Series((own[:, 0] == own[:, 1]).astype(np.int64), name="label")
