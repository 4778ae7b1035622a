"""``rankcut report``: check the options, read the file, and put out what was found."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from rankcut.api import collect, named_scores
from rankcut.cli import gate
from rankcut.cli.as_json import as_json
from rankcut.cli.as_text import as_text
from rankcut.cli.findings import examine
from rankcut.collection import Collection
from rankcut.errors import InputError
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.file import File
from rankcut.inputs.files import input_paths
from rankcut.inputs.request import Payoff, Request
from rankcut.inputs.segments import segment_columns
from rankcut.metrics.cut import FLOORS, Cut
from rankcut.metrics.registry import CELLS
from rankcut.output import PAGE_SUFFIXES, REPORT_SUFFIXES, check_writable, suffix_among, write_whole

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
    options = IntervalOptions(given["confidence"], None, given["n_resamples"], given["seed"])
    requirements = [gate.parse(one, list(request.scores)) for one in given["requirements"]]
    _check_output(given, file)
    if request.by is None and (
        given["reference"] or given["date_order"] or any(r.metric == "psi" for r in requirements)
    ):
        raise InputError(
            "--reference, --date-order and a requirement on psi need segments: add --by."
        )

    collection = collect(request, given["prevalence"])
    findings = examine(collection.grid, cut, options, given["bins"], given["reference"])
    outcomes = [outcome for one in requirements for outcome in gate.judge(one, findings)]
    if given["output"]:
        _write(collection, cut, options, given["output"], given["title"])
    click.echo(as_json(findings, outcomes) if given["as_json"] else as_text(findings, outcomes))
    failed = [outcome for outcome in outcomes if not outcome.passed]
    for outcome in failed:
        click.echo(outcome.sentence, err=True)
    return REQUIREMENT_FAILED if failed else 0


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
    suffix_among(output, REPORT_SUFFIXES)
    check_writable(output)


def _write(
    collection: Collection, cut: Cut | None, options: IntervalOptions, path: Path, title: str | None
) -> None:
    result = collection if collection.grid.parts else collection.overall
    how: dict[str, Any] = {
        "at": cut,
        "title": title,
        "confidence_level": options.confidence_level,
        "n_resamples": options.n_resamples,
        "rng": options.rng,
    }
    if path.suffix.lower() in PAGE_SUFFIXES:
        from rankcut.reporting import report

        report(result, **how).save(path)
    else:
        from rankcut.plot.pages import sheet_bytes

        write_whole(path, sheet_bytes(result, path.suffix, **how))
