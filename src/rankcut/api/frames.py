"""Estimates as the data frames and displays that users get."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from rankcut.api import paper
from rankcut.api.members import YES_OR_NO_METRICS, Key, Levels, Measures, Members, Values
from rankcut.api.sampled import within_segments
from rankcut.errors import InputError, NotApplicableError
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import At
from rankcut.metrics.measure import measures
from rankcut.metrics.registry import HEADLINE_METRICS, METRICS
from rankcut.support.display import Display
from rankcut.support.results import Estimate, announce, estimate_columns, frame
from rankcut.tables.backtest import Backtest, hosmer_lemeshow
from rankcut.tables.drift import Drift, bins_table, drift_table

if TYPE_CHECKING:
    import pandas as pd

_MOST_DISPLAYED = 20


def _index(members: Members, keys: list[Key], **more: list[str]) -> "pd.Index":
    return _index_of([*members.levels(keys), *more.items()])


def _index_of(levels: Levels) -> "pd.Index":
    import pandas as pd

    names, values = zip(*levels, strict=True)
    if len(names) == 1:
        return pd.Index(values[0], name=names[0], tupleize_cols=False)
    return pd.MultiIndex.from_arrays(values, names=names)


def _estimates(
    members: Members, by_model: Mapping[str, Measures], options: IntervalOptions
) -> dict[Key, dict[str, Estimate]]:
    """Of those that a summary lists, and in its order."""
    keys, found = members.summary_keys, dict[Key, dict[str, Estimate]]()
    for model, asked in by_model.items():
        found |= members.estimates_of([key for key in keys if key.model == model], asked, options)
    return {key: found[key] for key in keys}


def summary_frame(
    members: Members,
    names: Iterable[str] | None,
    at: At | None,
    options: IntervalOptions,
) -> "pd.DataFrame":
    """Parts get a row each, and models stand side by side."""
    names = members.default_metrics(at_cut=at is not None) if names is None else names
    if not (wanted := measures(names, at)):
        raise InputError("The list of metrics is empty. Name one, or leave it out for the usual.")
    asked, keys = members.applicable(wanted), members.summary_keys
    found = _estimates(members, asked, options)
    rows = [(key, asked[key.model][name], one) for key in keys for name, one in found[key].items()]
    announce({f"{m.metric.called} of {members.label(k)}": one for k, m, one in rows if one.reason})
    index = _index(members, [row[0] for row in rows], metric=[row[1].metric.called for row in rows])
    table = frame(
        estimate_columns(row[2] for row in rows) | members.summary_columns(rows)
    ).set_axis(index)
    if keys[0].part is None:
        import pandas as pd

        by_model = {model: table.loc[model] for model in members.models}
        table = (
            pd.concat(by_model, axis=1, names=["model", None])
            if len(by_model) > 1
            else table.droplevel(0)
        )
    table.attrs["notes"] = _notes(members)
    return table


def paper_table(
    members: Members,
    names: Iterable[str] | None,
    at: At | None,
    options: IntervalOptions,
) -> "pd.DataFrame":
    if cut := members.yes_or_no_cut:
        names, at = paper.AT_A_CUT if names is None else names, cut if at is None else at
    asked, columns = paper.paper_measures(names, at), {}
    for key, found in _estimates(members, members.applicable(asked), options).items():
        announce({f"{name} of {members.label(key)}": one for name, one in found.items()})
        ranking = None if members.are_repeats else members.ranking(key)
        columns[members.label(key)] = paper.paper_column(
            asked, found, ranking, partial(members.cut_for, key)
        )
    return paper.paper_frame(columns, asked, options)


def _notes(members: Members) -> list[str]:
    if members.yes_or_no_cut:  # the notes would all be on reading 0 and 1 as probabilities
        return []
    return list(dict.fromkeys(note for model in members.models for note in members.notes(model)))


def values_series(members: Members, name: str, found: Values) -> "pd.Series":
    announce({f"{name} of {members.label(key)}": one for key, one in found.undefined.items()})
    return frame({name: found.values})[name].set_axis(_index_of(members.levels()))


def drift_frame(
    found: list[Drift], levels: Callable[[list[Drift]], Levels], *, by_bin: bool
) -> "pd.DataFrame":
    if not by_bin:
        return frame(drift_table(found)).set_axis(_index_of(levels(found)))
    owners, table = bins_table(found)
    if not owners:
        raise NotApplicableError(f"There are no bins: {found[0].estimate.reason}.")
    names = table.pop("bin")
    return frame(table).set_axis(_index_of([*levels(owners), ("bin", names)]))


def backtest_frame(members: Members, found: Mapping[Key, Backtest]) -> "pd.DataFrame":
    announce({f"the rate in {members.label(key)}": one.observed for key, one in found.items()})
    rows = list(found.values())
    observed = estimate_columns(one.observed for one in rows)
    table = frame(
        {name: [getattr(one, name) for one in rows] for name in ("rows", "positives", "predicted")}
        | {"observed": observed.pop("value"), **observed}
        | {name: [getattr(one, name) for one in rows] for name in ("p_binomial", "p_jeffreys")}
    ).set_axis(_index(members, list(found)))
    tests = {
        model: hosmer_lemeshow(one for key, one in found.items() if key.model == model)[0]
        for model in dict.fromkeys(key.model for key in found)
    }
    table.attrs["hosmer_lemeshow"] = tests if members.models[1:] else tests[members.models[0]]
    return table


def display_of(members: Members) -> Display:
    options, cut = IntervalOptions(), members.yes_or_no_cut
    keys = members.summary_keys if members.is_listed else members.evaluations
    asked = measures(YES_OR_NO_METRICS if cut else HEADLINE_METRICS, cut)
    shown = list(islice(keys, None if next(iter(keys)).part is None else _MOST_DISPLAYED))
    rows = [
        [members.label(key), *map(str, members.estimates(key, asked, options).values())]
        for key in shown
    ]
    below = [f"... and {len(keys) - len(shown):,} more"] * (len(keys) > len(shown)) + _notes(
        members
    )
    means = within_segments(members, options)
    if members.models[1:] or (members.is_listed and not means and len(members.compared) > 1):
        try:
            below.append(members.usual_verdict(lambda one: members.contrasts(one, options)))
        except NotApplicableError as error:
            below.append(str(error))
    else:
        below += members.reversed_models.values()
    header = ["95% intervals", *(METRICS[name].label for name in asked)]
    return Display([members.description], [header, *rows], below + means)
