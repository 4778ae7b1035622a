"""The ``rankcut`` command. Nothing heavy is imported until a subcommand runs."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from rankcut.cli.commands import rankcut
from rankcut.errors import RankcutError, RankcutWarning
from rankcut.text import printable

BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command. Whatever is wrong with the input becomes one line and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            # The output gives each reason beside the figure that it concerns.
            warnings.simplefilter("ignore", RankcutWarning)
            sys.exit(rankcut.main(arguments, "rankcut", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        sys.exit(BAD_INPUT)
    except click.ClickException as error:
        _stop(f"Error: {error.format_message()}", BAD_INPUT)
    except RankcutError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except click.Abort:
        _stop("Interrupted.", INTERRUPTED)


def _stop(message: str, status: int) -> NoReturn:
    click.echo(printable(message), err=True)
    sys.exit(status)
