"""Choose a fold's threshold on the other folds, so that no row both chooses and scores it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rankcut.core.build import build_ranking
from rankcut.core.ranking import Ranking
from rankcut.errors import NotApplicableError, UnreachableError
from rankcut.inference.assurance import resolve
from rankcut.inputs.rows import Rows
from rankcut.metrics.cut import Cut
from rankcut.metrics.needs import require
from rankcut.support.results import Array


class HeldOut:
    """Each fold's test rows with their scores, and in ``row_ids`` which rows those are."""

    def __init__(
        self, folds: Sequence[Rows], row_ids: Sequence[Array], prevalence: float | None
    ) -> None:
        self._folds, self._row_ids, self._prevalence = folds, row_ids, prevalence
        self._thresholds: dict[tuple[str, int, Cut], Any] = {}

    def threshold(self, model: str, fold: int, cut: Cut, own: Ranking) -> Any:
        """What the cut gives on the rows that ``fold``, whose ranking is ``own``, did not test."""
        require(cut.aim, own)
        if (model, fold, cut) not in self._thresholds:
            others = self._others(model, fold)
            rule = cut
            if cut.top_n is not None:  # so many rows of this fold are more of the others
                rule = replace(cut, top_n=cut.top_n * others.total / own.total)
            try:
                self._thresholds[model, fold, cut] = resolve(others, rule)[0]
            except NotApplicableError as error:
                raise UnreachableError(f"In the other folds: {error}") from error
        return self._thresholds[model, fold, cut]

    def _others(self, model: str, fold: int) -> Ranking:
        ids = np.concatenate(self._row_ids)
        # A row that several folds tested counts once, and never for a fold that tests it too.
        distinct, firsts = np.unique(ids, return_index=True)
        chosen = firsts[~np.isin(distinct, self._row_ids[fold])]
        if not len(chosen):
            raise UnreachableError(
                "No other fold holds rows to choose the threshold on. Use more folds."
            )

        def pooled(columns: list[Any]) -> Array:
            return np.concatenate(columns).take(chosen)

        first = self._folds[0]
        ranking = build_ranking(
            pooled([rows.is_positive for rows in self._folds]),
            pooled([rows.scores[model] for rows in self._folds]),
            {name: pooled([rows.sums[name] for rows in self._folds]) for name in first.sums},
            clusters=None if first.clusters is None else pooled([r.clusters for r in self._folds]),
        )
        return ranking.at_prevalence(self._prevalence)
