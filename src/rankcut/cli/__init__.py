"""The ``rankcut`` command. Nothing heavy is imported until a subcommand runs."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click

from rankcut.cli.commands import rankcut
from rankcut.cli.signals import stopping_on_signals
from rankcut.errors import RankcutError, quietly
from rankcut.support.text import printable

# Status 1 is kept for a failed --require, so nothing may escape as an exception.
BAD_INPUT = 2
FAULT = 3


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command. Whatever goes wrong becomes one line and a status of its own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Nothing is drawn on a screen, and a notebook hands down a backend that only it has.
    os.environ.pop("MPLBACKEND", None)
    with stopping_on_signals() as received:
        try:
            sys.exit(_run(sys.argv[1:] if arguments is None else arguments))
        except BaseException as error:
            # A library may turn the interruption into an error of its own.
            if received or isinstance(error, click.Abort | KeyboardInterrupt):
                _stop("Interrupted.", 128 + next(iter(received), 2))
            if not isinstance(error, SystemExit):
                _stop(*_explained(error))
            raise


def _run(arguments: Sequence[str]) -> int:
    if not arguments:
        click.echo(rankcut.get_help(click.Context(rankcut, info_name="rankcut")), err=True)
        return BAD_INPUT
    try:
        with quietly():  # the output gives each reason beside the figure that it concerns
            # Passing the arguments also keeps click from expanding a glob itself on Windows.
            return rankcut.main(list(arguments), "rankcut", standalone_mode=False) or 0
    except SystemExit as stop:
        if stop.code == 1:  # how click answers a closed pipe
            raise OSError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise


def _explained(error: BaseException) -> tuple[str, int]:
    if isinstance(error, click.ClickException):
        return f"Error: {error.format_message()}", BAD_INPUT
    if isinstance(error, RankcutError):
        return f"Error: {error}", BAD_INPUT
    if isinstance(error, MemoryError):
        return "Error: The machine ran out of memory. Lower --memory-limit.", BAD_INPUT
    if isinstance(error, OSError) and error.strerror:
        what = f"use {error.filename}" if error.filename else "write the output"
        return f"Error: Cannot {what}: {error.strerror}.", BAD_INPUT
    return f"Error: rankcut itself failed, with {type(error).__name__}: {error}", FAULT


def _stop(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        click.echo(printable(message), err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # or Python would try again on its way out, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
