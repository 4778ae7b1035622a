"""From a table in an engine to rankings."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.core.counted import CountedDesign, Place
from rankcut.core.grid import GridBins
from rankcut.core.gridded import ranges_in
from rankcut.core.ranking import Ranking
from rankcut.inputs.columns import position_of
from rankcut.inputs.engines.backends import Backend
from rankcut.inputs.engines.blocks import Blocks
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.engines.counting import Counter
from rankcut.inputs.engines.groups import OVERALL
from rankcut.inputs.engines.loading import fetch_rows
from rankcut.inputs.engines.recounting import Recounter, Table
from rankcut.inputs.engines.source import Source
from rankcut.inputs.engines.survey import Counted, Survey, survey, survey_for_loading
from rankcut.inputs.memory import dataset_of
from rankcut.inputs.named import named_columns
from rankcut.inputs.refusals import TooManySegmentsError
from rankcut.inputs.request import Dataset, LeftOut, Request, SegmentRankings
from rankcut.inputs.segments import SegmentColumn, Values, segment_names


def read_engine(request: Request, backend: Backend, budget: Budget) -> Dataset:
    """As rows where they fit, and else as counts per score."""
    present = backend.names(request.data)
    positions = {role: position_of(c.name, present) for role, c in named_columns(request).items()}
    source = Source(request, backend, backend.pick(request.data, positions))
    try:
        found = survey(source)
    except TooManySegmentsError:
        [(n_rows,)] = source.rows(source.frame.select(nw.len()))
        if not budget.has_room_for_segments(request, n_rows, len(positions) - 1):
            raise
        found = survey_for_loading(source)
    else:
        if found.n_rows > budget.rows(len(positions) - 1, request.n_paired):
            return aggregate(source, found, budget)
    return dataset_of(fetch_rows(source, found))._replace(labels=found.labels)


def aggregate(source: Source, found: Survey, budget: Budget) -> Dataset:
    numbered = {values: code for code, values in enumerate(dict.fromkeys(found.segments.values()))}
    codes = {key: numbered[values] for key, values in found.segments.items()}
    share = Budget(budget.size // (len(found.used) + len(found.scored)))
    blocks = None
    if source.request.cluster is not None:
        sizes = next(iter((found.scored or found.used).values())).sizes
        blocks = Blocks(source, found.frame, sizes, share)
    engine = Recounter(Table(source, found.used, codes, blocks))

    def rankings(
        model: str, rows: Counted, *, is_paired: bool, labelled: Ranking | None = None
    ) -> dict[int, Ranking]:
        if model in found.scored:  # so that the two grids are of one kind, and nest
            rows = rows._replace(score_range=found.scored[model].score_range)
        counted = Counter(source, rows, codes, share).rankings()
        if labelled and labelled.grid:
            counted = _splitting_none_of(labelled.grid, counted)
        designs = blocks.designs(rows, counted, codes) if blocks else {}
        for code, ranking in counted.items():
            ranking.on(source.scales[model]).design = designs.get(code, ranking.design)
            if is_paired:
                design = designs.get(code) or CountedDesign(place=None)
                place = Place(engine, model, frozenset({code} - {OVERALL}))
                ranking.design = replace(design, place=place)
        return counted

    is_paired = source.request.n_paired > 1
    used = {model: rankings(model, rows, is_paired=is_paired) for model, rows in found.used.items()}
    overall = {model: own[OVERALL] for model, own in used.items()}
    scored = {
        model: rankings(model, rows, is_paired=False, labelled=overall[model])
        for model, rows in found.scored.items()
    }
    left_out: dict[int, list[LeftOut]] = {code: [] for code in codes.values()}
    for key, code in codes.items():
        left_out[code].append(found.left_out[key])
    segments = {}
    for values, name in _names(source, numbered).items():
        code = numbered[values]
        one = SegmentRankings(
            _of_segment(used, code), LeftOut.total(left_out[code]), _of_segment(scored, code)
        )
        if one.left_out.omitted or code in next(iter(used.values())):
            segments[name] = one
    return Dataset(overall, segments, found.labels, LeftOut.total(found.left_out.values()))


def _splitting_none_of(bins: GridBins, scored: dict[int, Ranking]) -> dict[int, Ranking]:
    """A cut by volume is chosen on every score, and must count the labelled rows exactly too."""
    ends = zip(bins, ranges_in(scored[OVERALL]), strict=True)
    wider = GridBins.covering(*map(np.concatenate, ends))
    return {
        code: Ranking(wider.round_down(one.positive), wider.round_down(one.negative), grid=wider)
        for code, one in scored.items()
    }


def _names(source: Source, found: Iterable[Values]) -> dict[Values, Hashable]:
    by = [
        SegmentColumn(source.columns[r].title, one.order) for r, one in source.segment_keys.items()
    ]
    return segment_names(found, by, source.request.date_order)


def _of_segment(models: dict[str, dict[int, Ranking]], code: int) -> dict[str, Ranking]:
    return {model: some.get(code) or some[OVERALL].emptied() for model, some in models.items()}
