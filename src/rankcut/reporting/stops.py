"""Where the page's cut can stop for each model, with everything that is shown there."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from rankcut.api.members import Key
from rankcut.errors import NotApplicableError, UnreachableError
from rankcut.findings.findings import Findings
from rankcut.findings.parts import MemberFindings
from rankcut.metrics.cut import KS_POINT, Cut
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.plot.series import MOST_SERIES
from rankcut.reporting.listing import Live, csv_field, weighted
from rankcut.support import text
from rankcut.support.results import Array
from rankcut.tables.stops import Detail, metrics_at, row_of, select_stops
from rankcut.words.sentences import in_point_sentence, point_sentence

RATES = (
    "share", "precision", "recall", "specificity", "npv", "accuracy", "f1", "mcc", "lift",
    "profit", "money_caught",
)  # fmt: skip
_SEARCHED = ("rows", "share", "precision", "recall")
_OPTIMA = {
    "KS point": KS_POINT,
    "Best F1": Cut(maximize="f1"),
    "Best MCC": Cut(maximize="mcc"),
    "Best profit": Cut(maximize="profit"),
}
_SLOT = "{threshold}"  # which the script fills with the threshold as the reader typed it


class Stops:
    """One evaluation's stops, from flagging nobody to flagging everybody.

    ``code`` is how Python reaches the evaluation, and ``start`` the stop of the report's own cut.
    """

    def __init__(
        self, index: int, name: str, code: str, member: MemberFindings, detail: Detail
    ) -> None:
        self.index, self.name, self.code, self.member = index, text.printable(name), code, member
        self.evaluation = evaluation = member.evaluation
        self.ranking = ranking = evaluation._ranking
        scale, point = ranking.scale, member.point
        self.threshold, level = point.threshold, scale.level(point.threshold)
        start, optima = row_of(ranking, level), {}
        for label, aim in _OPTIMA.items():
            with suppress(NotApplicableError, UnreachableError):
                optima[label] = row_of(ranking, scale.level(evaluation.at(aim).threshold))
        rows, self._requests = select_stops(ranking, detail, [start, *optima.values()])
        self.levels = ranking.placement.steps.thresholds[rows[1:] - 1]
        # An infinite score is flagged at any threshold, so flagging nobody is out of reach.
        self._reachable = slice(int(ranking.score_range[1] == math.inf), None)
        self._rows = rows[self._reachable]
        self.start = int(self._rows.searchsorted(start))
        self.optima = {label: int(self._rows.searchsorted(row)) for label, row in optima.items()}

        self._said = in_point_sentence(ranking, point.cut)
        table = metrics_at(ranking, self.levels, [*CELLS, *RATES, "fpr", *self._said])
        self.values = {name: column[self._reachable] for name, column in table.items()}
        self.values["threshold"][self.start] = scale.mirrored(level)
        self.values["risk"] = scale.probabilities(scale.mirrored(self.values["threshold"]))
        self.values["rows"] = self.values["tp"] + self.values["fp"]
        self.rates = [name for name in RATES if name in table]
        self.intervals = member.estimates(self.rates)

        self._every = [math.inf, *self.levels.tolist()][self._reachable]
        self.thresholds = [ranking.threshold_text(scale.threshold(one)) for one in self._every]
        self.thresholds[self.start] = member.threshold_text
        self.shown = {"threshold": self.thresholds, "sentence": self._sentences()}
        for name in self.figures:
            self.shown[name] = list(map(show_of(name), self.values[name].tolist()))

    @property
    def figures(self) -> list[str]:
        return ["rows", *CELLS, *self.rates]

    def follow(self, name: str, values: Array, show: Callable[[float], str]) -> tuple[float, Live]:
        """Show one more figure, given for nobody and then each of ``levels``. Gives its start."""
        reachable = values[self._reachable].tolist()
        self.shown[name] = list(map(show, reachable))
        return reachable[self.start], Live(self.index, name)

    def _sentences(self) -> list[str]:
        scale = self.ranking.scale
        rules = (scale.rule(one if scale.grades else _SLOT) for one in self.thresholds)
        figures = zip(*(self.values[name].tolist() for name in self._said), strict=True)
        said = (
            point_sentence(rule, dict(zip(self._said, own, strict=True)), scale.names[0])
            for rule, own in zip(rules, figures, strict=True)
        )
        return [text.in_order(f"{one}.") for one in said]

    @property
    def _grades(self) -> tuple[str, ...]:
        return self.ranking.scale.grades or ()

    def at_start(self, name: str) -> str:
        return self.shown[name][self.start].replace(_SLOT, self.thresholds[self.start], 1)

    @property
    def line(self) -> str:
        """The Python that gives the report's own cut."""
        threshold = self.at_start("threshold")
        if threshold in self._grades:
            return f"{self.code}.at({json.dumps(threshold, ensure_ascii=False)})"
        return f"{self.code}.at({f'float({threshold!r})' if 'inf' in threshold else threshold})"

    @property
    def rule(self) -> str:
        """The Python that chooses that cut, whose intervals include the choosing."""
        arguments = (f"{name}={value!r}" for name, value in self.member.point.cut.arguments.items())
        return f"{self.code}.at({', '.join(arguments)})" * self.member.point.is_chosen

    @property
    def _why_inexact(self) -> str:
        """Why a request may have no stop of its own. Empty if each has."""
        if self.ranking.grid:
            return "The scores were grouped on a fine grid"
        possible = len(self.ranking.placement.steps.thresholds)
        held = f"This page holds {len(self.levels):,} of the {possible:,} possible cuts"
        return held * (len(self.levels) < possible)

    def _answers(self) -> dict[str, list[list[float]]]:
        """For each kind of request its round values, and the stop that answers each exactly."""
        found = {}
        for name, (values, rows) in self._requests.items():
            kept = rows >= self._rows[0]
            found[name] = [values[kept].tolist(), self._rows.searchsorted(rows[kept]).tolist()]
        if self.ranking.grid:  # between two points of a grid the counts are unknown
            found.pop("threshold", None)
        return found

    def _digits(self, name: str) -> int:
        """Where a search of the stops is to give Python's own answer, it needs them all."""
        if name in _SEARCHED and not self._why_inexact:
            return 12
        return 6 if name in self.rates and name != "profit" else 9

    def for_script(self) -> dict[str, Any]:
        """What the page's script looks up. Strict JSON has no NaN and no infinity."""
        scale, levels = self.ranking.scale, np.array(self._every, float)
        values: dict[str, Any] = {
            n: _rounded(self.values[n], self._digits(n)) for n in self.figures
        }
        if scale.grades:
            values["threshold"] = [*map(csv_field, self.thresholds)]
        else:
            levels = np.fmax(levels, scale.mirrored(np.array(self.thresholds, float)))
        is_weighted = self.ranking.is_weighted
        headers = {n: weighted(n, is_weighted and n in ("rows", *CELLS)) for n in self.figures}
        return {
            "name": self.name,
            "code": self.code,
            "sign": scale.mirrored(1),
            "grades": self._grades,
            "isProbability": self.ranking.is_probability and not (scale.is_logit or scale.is_lower),
            "start": self.start,
            "optima": self.optima,
            "answers": self._answers(),
            "whyInexact": self._why_inexact,
            "levels": np.nan_to_num(levels).tolist(),
            "headers": {"threshold": "threshold", **headers},
            "shown": self.shown,
            "values": values,
        }


def show_of(name: str) -> Callable[[float], str]:
    return text.count if name == "rows" else METRICS[name].show


def _rounded(values: Array, digits: int) -> list[float | None]:
    """Whole numbers keep every digit."""
    return [
        int(one) if one.is_integer() else float(f"{one:.{digits}g}") if math.isfinite(one) else None
        for one in values.tolist()
    ]


def _code(findings: Findings, key: Key) -> str:
    names = [key.model] * (len(findings.models) > 1) + [key.part] * (key.part is not None)
    lead = "result.overall" if findings.has_segments else "result" if names else "ev"
    return f"{lead}[{', '.join(map(repr, names))}]" if names else lead


def stops_of(findings: Findings, detail: Detail) -> list[Stops]:
    """For each model over all its rows, or for each of the first folds."""
    return [
        Stops(index, findings.members.label(one.key), _code(findings, one.key), one, detail)
        for index, one in enumerate(findings.samples[:MOST_SERIES])
    ]
