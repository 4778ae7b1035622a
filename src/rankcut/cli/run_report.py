"""``rankcut report``: check the options, read the file, and put out what was found."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from rankcut.api.evaluating import collect, named_scores
from rankcut.errors import InputError
from rankcut.findings import gate
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.file import File
from rankcut.inputs.files import input_paths
from rankcut.inputs.request import Payoff, Request
from rankcut.inputs.segments import segment_columns
from rankcut.metrics.cut import FLOORS, Cut
from rankcut.metrics.registry import CELLS
from rankcut.reporting.report import SUFFIXES, report
from rankcut.support.output import check_writable, suffix_among

REQUIREMENT_FAILED = 1


def run_report(given: Mapping[str, Any]) -> int:
    file = File(
        given["file"],
        sheet=given["sheet"],
        encoding=given["encoding"],
        decimal=given["decimal"],
        header=not given["no_header"],
        memory_limit=given["memory_limit"],
    )
    request, cut = _request(given, file), _cut(given)
    # What can be refused without the data is, before a large file is read.
    IntervalOptions(given["confidence"], None, given["n_resamples"], given["seed"])
    for written in given["requirements"]:
        gate.parse(written, list(request.scores), has_segments=bool(request.by))
    _check_output(given, file)
    if request.by is None and (given["reference"] or given["date_order"]):
        raise InputError("--reference and --date-order need segments: add --by.")

    found = report(
        collect(request),
        at=cut,
        reference=given["reference"],
        bins=given["bins"],
        requirements=given["requirements"],
        title=given["title"],
        confidence_level=given["confidence"],
        n_resamples=given["n_resamples"],
        rng=given["seed"],
    )
    shown = json.dumps(found.to_dict(), indent=2) if given["as_json"] else found.to_text(bold=True)
    if given["output"]:
        found.save(given["output"])
    click.echo(shown)
    for outcome in found.require():
        if not outcome:
            click.echo(outcome, err=True)
    return 0 if all(found.require()) else REQUIREMENT_FAILED


def _request(given: Mapping[str, Any], file: File) -> Request:
    return Request(
        label=given["label"],
        scores=named_scores(given["scores"]) or {},
        data=file,
        pos_label=given["positive"],
        sample_weight=given["weight"],
        counts=given["counts"],
        cluster=given["cluster"],
        payoff=None if given["payoff"] is None else _payoff(given["payoff"]),
        by=segment_columns(given["by"], file) if given["by"] else None,
        date_order=given["date_order"],
        prevalence=given["prevalence"],
        nan_policy=given["nan_policy"],
    )


def _payoff(written: str) -> Payoff:
    earned: dict[str, float | str] = {}
    for term in written.split(","):
        outcome, _, value = (part.strip() for part in term.partition("="))
        if outcome not in CELLS or outcome in earned or not value:
            raise InputError(
                f"Cannot read {term!r} in --payoff. Give each of tp, fp, fn and tn at most once, "
                "as in tp=amount,fp=-5."
            )
        try:
            earned[outcome] = float(value)
        except ValueError:
            earned[outcome] = value
    return Payoff(**earned)


def _cut(given: Mapping[str, Any]) -> Cut | None:
    arguments = {
        name: given[name] for name in ("threshold", "top", "top_n", *FLOORS, "maximize", "beta")
    }
    arguments["confidence"] = given["cut_confidence"]
    return Cut(**arguments) if any(value is not None for value in arguments.values()) else None


def _check_output(given: Mapping[str, Any], file: File) -> None:
    output: Path | None = given["output"]
    if given["title"] is not None and output is None:
        raise InputError("--title is for the report or the sheet: add -o report.html.")
    if output is None:
        return
    if output.exists():
        is_stdin = file.path == "-" and os.path.samestat(output.stat(), os.fstat(0))
        if is_stdin or any(output.samefile(path) for path in input_paths(file)):
            raise InputError(f"The output {output} is the input file. Choose another name.")
    suffix_among(output, SUFFIXES)
    check_writable(output)
