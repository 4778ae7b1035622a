"""Turn checked rows into a ranking per model and segment."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from rankcut.core.build import build_ranking
from rankcut.core.ranking import Ranking
from rankcut.errors import InputError
from rankcut.inputs.columns import Categories, OrderedCategories
from rankcut.inputs.request import MISSING_SEGMENT, Dataset
from rankcut.inputs.rows import Rows


def dataset_of(rows: Rows) -> Dataset:
    if len(rows.scores) > 1 and rows.kept is None:
        rows = rows._replace(kept=np.arange(len(rows.is_positive)))
    segments = {} if rows.by is None else _by_segment(rows._replace(by=None), rows.by)
    return Dataset(_by_model(rows), segments, rows.labels, rows.n_omitted)


def _by_model(rows: Rows) -> dict[str, Ranking]:
    pairing = rows.kept if len(rows.scores) > 1 else None
    return {
        model: build_ranking(rows.is_positive, scores, rows.sums, pairing, rows.clusters)
        for model, scores in rows.scores.items()
    }


def _by_segment(rows: Rows, by: Categories) -> dict[Hashable, dict[str, Ranking]]:
    codes = (by.codes + 1).astype(np.uint16)  # 16 bits get NumPy's radix sort
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    found = {
        value: _by_model(rows.take(positions))
        for value, positions in zip([None, *by.values], members, strict=False)
        if len(positions)
    }
    names = segment_names(found, in_order=isinstance(by, OrderedCategories))
    return {name: found[value] for value, name in names.items()}


def segment_names(values: Iterable[Any], *, in_order: bool = False) -> dict[Any, Hashable]:
    """Segment values in display order, each with its name. None is the missing segment."""
    values = list(values)
    present = [value for value in values if value is not None]
    try:
        present = present if in_order else sorted(present)
    except TypeError:
        present.sort(key=str)
    names = {value: value for value in present}
    if len(present) < len(values):
        if MISSING_SEGMENT in names:
            raise InputError(f"A segment is called {MISSING_SEGMENT!r} and others are missing.")
        names[None] = MISSING_SEGMENT
    return names
