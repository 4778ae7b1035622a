"""Read a file: into memory where its rows fit the budget, else through DuckDB's GROUP BY."""

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import duckdb

from rankcut.core.counted import CountedDesign
from rankcut.errors import InputError, LimitError
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.file import File
from rankcut.inputs.files.cleaning import Clean, clean
from rankcut.inputs.files.formats import open_table
from rankcut.inputs.files.joining import with_labels
from rankcut.inputs.files.loading import load_rows
from rankcut.inputs.files.segments import rekeyed
from rankcut.inputs.files.session import Session, open_session
from rankcut.inputs.files.table import Columns
from rankcut.inputs.memory import SegmentedRows, dataset_of
from rankcut.inputs.named import feature_roles, named_columns, score_roles
from rankcut.inputs.refusals import TooManySegmentsError
from rankcut.inputs.request import Dataset, Request, Unmatched
from rankcut.inputs.rows import Rows


def read_file(request: Request) -> Dataset:
    with ExitStack() as stack:
        cleaned, found, unmatched, budget, session = stack.enter_context(_opened(request))
        dataset = _read(cleaned, found, named_columns(request), budget, session)
        design = next((one.design for one in dataset.rankings.values()), None)
        if isinstance(design, CountedDesign) and design.place:  # comparing reads the file again
            weakref.finalize(design.place.engine, stack.pop_all().close)
    segments = dataset.segments
    positions = rekeyed(segments, [*found.segment_keys.values()], request.date_order)
    if isinstance(segments, SegmentedRows):
        segments = segments.renamed(positions)
    else:
        counted = list(segments.values())
        segments = {name: counted[at] for name, at in positions.items()}
    return dataset._replace(labels=found.labels, segments=segments, unmatched=unmatched)


def read_file_rows(request: Request, purpose: str) -> Rows:
    """For a job that needs the rows themselves."""
    columns = named_columns(request)
    with _opened(request) as (cleaned, found, _, budget, session):
        if found.n_rows > budget.plain_rows(len(columns)):
            raise LimitError(
                f"{purpose} needs the rows themselves, and {found.n_rows:,} do not fit the memory "
                "allowed. Raise memory_limit (--memory-limit in the command), or take a sample."
            )
        scales = {model: found.scales[role] for model, role in score_roles(request).items()}
        rows = load_rows(cleaned, found.table, columns, scales, session)
    roles = feature_roles(request).items()
    features = {name: (rows.features[name][0], found.scales[role]) for name, role in roles}
    if by := rows.by:
        named = rekeyed(by.names, [*found.segment_keys.values()], request.date_order)
        by = by._replace(names=sorted(named, key=named.__getitem__))
    return rows._replace(labels=found.labels, features=features, by=by)


@contextmanager
def _opened(request: Request) -> Iterator[tuple[Request, Clean, Unmatched | None, Budget, Session]]:
    """With the request as it stands for the clean columns."""
    file = request.data if isinstance(request.data, File) else File(request.data)
    budget = Budget.within(file.memory_limit)
    columns = named_columns(request)
    try:
        with open_session(budget) as session:
            if file.labels is None or request.is_drift:
                table, unmatched = open_table(file, columns, session), None
                found = clean(table, columns, request, session, file.decimal)
            else:
                found, unmatched = with_labels(file, columns, request, session)
            cleaned = replace(request, pos_label=None, every=None, awaits_labels=bool(unmatched))
            yield cleaned, found, unmatched, budget, session
    except duckdb.OutOfMemoryException as error:
        raise LimitError(
            "The file cannot be read in the memory allowed. Raise memory_limit "
            "(--memory-limit in the command)."
        ) from error
    except (duckdb.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0].strip()[:300]
        raise InputError(
            f"{os.fspath(file.path)!r} cannot be read: {cause.rstrip('.')}. "
            "Check that it is readable, whole and of the kind that its name says."
        ) from error


def _read(
    request: Request, found: Clean, columns: Columns, budget: Budget, session: Session
) -> Dataset:
    scales = {model: found.scales[role] for model, role in score_roles(request).items()}
    if found.n_rows > budget.rows(len(columns) - 1, request.n_paired):
        from rankcut.inputs.files.large import aggregate_file

        try:
            return aggregate_file(request, found.table, scales, budget, session)
        except TooManySegmentsError:
            if not budget.has_room_for_segments(request, found.n_rows, len(columns) - 1):
                raise
    rows = load_rows(request, found.table, columns, scales, session)
    session.connection.close()  # frees DuckDB's memory for the sort
    return dataset_of(rows)
