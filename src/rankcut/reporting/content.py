"""What the page shows: the answer, and then a section for each question."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rankcut import plot
from rankcut.api.members import YES_OR_NO_METRICS
from rankcut.errors import NotApplicableError
from rankcut.findings.findings import Findings
from rankcut.plot import lettering
from rankcut.plot.pages import trend_charts
from rankcut.plot.series import MovingCut
from rankcut.reporting import following, segment_tables, tables
from rankcut.reporting.charts import Painter, Picture
from rankcut.reporting.listing import Listing
from rankcut.reporting.method import method_of
from rankcut.reporting.page_tables import PageTable, Tables
from rankcut.reporting.room import room_for
from rankcut.reporting.stops import stops_of
from rankcut.support import text
from rankcut.words.sentences import actual_classes, why_undefined

_STOPS = {
    "Stops": "Each place where the cut can stop is a real threshold, and its figures are exact. On "
    "large data the stops are those of round requests, and the page says when yours has none."
}
_UNNAMED = "score"
_PICKER = (135, 14)  # the room for a name, and its size


class Block(NamedTuple):
    """A pinned block holds at the report's cut alone, and says so.

    Each sentence comes with the model whose turn shows it, or None if it is always shown.
    """

    sentences: Sequence[tuple[int | None, str]] = ()
    pictures: Sequence[Picture] = ()
    tables: Sequence[PageTable] = ()
    is_pinned: bool = False


class Section(NamedTuple):
    """Background starts folded, if other sections answer what the report was asked."""

    title: str
    blocks: list[Block]
    is_background: bool = False


def _always(sentences: Iterable[str]) -> list[tuple[int | None, str]]:
    return [(None, one) for one in sentences]


class Content:
    """Everything that the template writes."""

    def __init__(self, findings: Findings) -> None:
        self.findings, members = findings, findings.members
        self._whole = findings.measured.narrowed(members.whole)
        self._moving = MovingCut(**findings.shown.cut.arguments)
        self._room = room_for(len(findings.samples))
        self.stops = stops_of(findings, self._room.stops)
        self.turns = {o.member.name: o.index for o in self.stops if o.member.key.part is None}
        self.painter = Painter(self.stops)
        is_named = len(members.models) == 1 and members.models[0] != _UNNAMED
        self.tables = Tables(self._room, members.models[0] * is_named)
        self.short_names = lettering.all_shortened([one.name for one in self.stops], *_PICKER)
        self.level = text.level(findings.options.confidence_level)
        self.classes = actual_classes(findings.names)
        # The slider moves one threshold among the labelled rows, so other figures stand apart.
        own = findings.models if findings.shown.stand_in else {}
        self.own_cuts = findings.led({name: [one.sentence] for name, one in own.items()})
        self.checks = [one for one in findings.other_checks if one not in findings.checks_of_cut]
        found = [model.metrics for model in findings.models.values()]
        undefined = why_undefined(one for some in found for one in some.values())
        self.notes = [*findings.led(findings.notes), *undefined]
        if len(self.stops) < len(findings.samples):
            self.notes.append(
                f"The cut can be moved for the first {len(self.stops)} of "
                f"{len(findings.samples)} {members.whole.noun}s."
            )
        self.leading = list(self._leading())
        self._dashboard()
        self.sections = [one for one in self._sections() if any(any(b[:3]) for b in one.blocks)]
        self.has_question = bool(self.leading) or not self.sections[0].is_background
        self.method = method_of(findings, [*found, self.stops[0].intervals]) | _STOPS

    def _at_cut(self, chart: Callable[..., Any]) -> Picture:
        return self.painter.draw(chart, self._whole, at=self._moving)

    def _tables(self, listings: Iterable[Listing]) -> list[PageTable]:
        listings = list(listings)
        return [self.tables.add(one, among=len(listings)) for one in listings]

    def _in_turn(self, by_model: dict[str, list[str]]) -> list[tuple[int | None, str]]:
        turns, led = self.turns, self.findings.led
        return [(turns.get(m), one) for m, some in by_model.items() for one in led({m: some})]

    def _dashboard(self) -> None:
        self.distributions = [
            self.painter.draw(plot.distributions, one.evaluation, at=MovingCut(one.threshold))
            for one in self.stops
        ]
        self.roc = self._at_cut(plot.roc)
        listing = following.metrics(self.stops, "Metrics at the cut")
        self.metrics = self.tables.add(listing)
        # Intervals take too long to work out at every stop, so a moved cut keeps these in view.
        still = [column._replace(follows=()) for column in listing.columns]
        caption = f"Metrics with {self.level} intervals"
        self.intervals = self.tables.add(Listing(caption, "intervals", still))
        whose = len(self.stops) > 1
        self.every_cut = [self.tables.every_cut(one.index, one.name * whose) for one in self.stops]

    def _leading(self) -> Iterator[Section]:
        """What comes before the cut of all the rows."""
        findings = self.findings
        if findings.is_over_time:
            yield self._trends()
        if findings.shown.each:
            own = Block(tables=self._tables([tables.at_the_cut(findings)]), is_pinned=True)
            yield Section("At each segment's own cut", [own])

    def _sections(self) -> Iterator[Section]:
        """Those that the report was asked for, and then the background."""
        findings = self.findings
        if len(findings.samples) > 1:
            yield self._comparison()
        if findings.has_segments and not findings.is_over_time:
            yield self._segments()
        if findings.slices:
            pictures = [self.painter.draw(plot.slices, o) for o in findings.slices if o.slices]
            found = Block(pictures=pictures, tables=self._tables(tables.slices(findings)))
            yield Section("Where it does worse", [found])
        backtest = [self._backtest()] if findings.backtested else []
        yield from (one for one in backtest if not one.is_background)
        if findings.importances:
            picture = self.painter.draw(plot.importance, *findings.importance_tables[:2])
            listings = self._tables([tables.importance(findings.importances)])
            yield Section("Features", [Block(pictures=[picture], tables=listings)])
        if findings.column_drift:
            every = segment_tables.drift_listings(findings.column_drift, findings.is_weighted)
            found = Block(tables=self._tables(every[findings.is_over_time :]))
            yield Section("The columns in detail", [found], is_background=findings.is_over_time)
        yield from (self._ranking(), self._gains(), self._decisions())
        yield from (one for one in backtest if one.is_background)

    def _trends(self) -> Section:
        findings, pictures = self.findings, {False: list[Picture](), True: list[Picture]()}
        for one in trend_charts(findings):
            picture = self.painter.draw(plot.trend, *one.args, **one.keywords)
            pictures["at" in one.keywords].append(picture)
        listings = [segment_tables.segments(findings, with_cut=False)]
        if findings.column_drift:
            listings.insert(0, segment_tables.drift_by_column(findings.column_drift))
        live, pinned = self._segment_rates()
        return Section(
            "Period by period",
            [
                Block(pictures=pictures[False]),
                Block(pictures=pictures[True], tables=pinned, is_pinned=True),
                Block(tables=[*map(self.tables.add, listings), *live]),
            ],
        )

    def _segment_rates(self) -> tuple[list[PageTable], list[PageTable]]:
        """The table that follows the cut, if one can, and one of all that does not."""
        live = following.segment_rates(self.findings, self.stops, self._room.figures)
        pinned = segment_tables.at_the_cut(self.findings, with_rates=live is None)
        return self._tables(filter(None, [live])), self._tables(filter(None, [pinned]))

    def _segments(self) -> Section:
        findings, by_model = self.findings, self.findings.by_segment.items()
        gaps = {model: one.gaps for model, one in by_model}
        told = [*findings.segment_verdict, *(gap for some in gaps.values() for gap in some)]
        said = self._in_turn(
            {m: [s for s in one.sentences if s not in told] for m, one in by_model}
        )
        said += _always(findings.column_drift.sentences if findings.column_drift else [])
        pictures = [self.painter.draw(one, findings.measured) for one in (plot.segments, plot.roc)]
        listing = self.tables.add(segment_tables.segments(findings, with_cut=False))
        live, pinned = self._segment_rates()
        return Section(
            f"Segments {findings.members.by_clause}".removesuffix(" by segment"),
            [
                Block(said, pictures, [listing, *live]),
                Block(self._in_turn(gaps), tables=pinned, is_pinned=True),
            ],
        )

    def _comparison(self) -> Section:
        findings, listings, pinned = self.findings, [], []
        between = findings.between_models
        if findings.members.are_repeats and not findings.shown.is_placeholder:
            pinned.append(tables.mean_rates(findings))
        if between and not between.refusal:  # the verdict gives that
            # Only those that need no resampling, as pairs of models can be many.
            are_tests = findings.members.yes_or_no_cut
            names = YES_OR_NO_METRICS if are_tests else ("roc_auc", "average_precision")
            listings.append(tables.differences(between, names, findings.pooled_clause))
        if findings.agreement:
            listings.append(tables.agreement(findings.agreement, findings))
        swaps = [] if findings.agreement else following.swaps(findings, self.stops)
        shown = self._tables(listings) + [self.tables.add(o, turn) for turn, o in enumerate(swaps)]
        return Section(
            "The models compared" if between else "Fold by fold",
            [
                Block(pictures=[self.painter.draw(plot.segments, self._whole)], tables=shown),
                Block(tables=self._tables(pinned), is_pinned=True),
            ],
        )

    def _backtest(self) -> Section:
        findings = self.findings
        found = Block(
            _always(findings.backtest_sentences),
            [self.painter.draw(plot.backtest, findings.backtested)],
            self._tables(tables.backtests(findings)),
        )
        return Section("Backtest", [found], is_background=findings.backtested is findings.measured)

    def _ranking(self) -> Section:
        squares = 1300 // len(self.stops)
        pictures = [
            self._at_cut(plot.precision_recall),
            self._at_cut(plot.ks),
            self.painter.draw(plot.ranked, self._whole, max_squares=squares),
        ]
        found = Block(pictures=pictures, tables=self._tables([tables.metrics(self.findings)]))
        return Section("How well it ranks", [found], is_background=True)

    def _gains(self) -> Section:
        whose, pooled = len(self.stops) > 1, self.findings.pooled_clause
        listings = [
            self.tables.add(tables.gains(one.member, f" of {one.name}" * whose + pooled), one.index)
            for one in self.stops
        ]
        found = Block(pictures=[self._at_cut(plot.gain), self._at_cut(plot.lift)], tables=listings)
        return Section("Taking rows from the top", [found], is_background=True)

    def _decisions(self) -> Section:
        """The notes at the top of the page say why any of these does not apply."""
        pictures = [self._at_cut(plot.thresholds)] if len(self.stops) == 1 else []
        with suppress(NotApplicableError):
            if not self.findings.members.yes_or_no_cut:
                pictures += [self._at_cut(plot.calibration), self._at_cut(plot.net_benefit)]
        with suppress(NotApplicableError):
            pictures.append(self._at_cut(plot.profit))
        return Section("Acting on the scores", [Block(pictures=pictures)], is_background=True)
