"""The command line. Each command is a module that imports heavy libraries only when it runs."""

import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from timbrel.cli import audit, describe, identify, index, study, train, transcribe
from timbrel.cli.output import WARNING_HANDLER, print_error, print_line
from timbrel.dsp.allocator import tune_allocator
from timbrel.errors import TimbrelError

_INTERRUPTED_STATUS = 130
_THREAD_JOIN_TIMEOUT_S = 0.3

app = typer.Typer(
    help="Recognise the instrument in a note, a solo or a mix, and evaluate across databases.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(study.study)
app.command()(describe.describe)
app.command()(identify.identify)
app.command()(train.train)
app.command()(audit.audit)
app.command()(transcribe.transcribe)
app.command()(study.inspect)
app.command()(index.index)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print_line(f"timbrel {version('timbrel')}")
        raise typer.Exit


@app.callback()
def _configure_logging(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    logger = logging.getLogger("timbrel")
    logger.addHandler(WARNING_HANDLER)
    context.call_on_close(lambda: logger.removeHandler(WARNING_HANDLER))


def main() -> None:
    """Run a command. Bad input and failed I/O give a message and status 1, with no traceback."""
    tune_allocator()
    try:
        app()
    except (TimbrelError, OSError) as error:
        _flush_or_discard_output()
        # An indented line continues a message; any other line break comes from a user's name.
        print_error(*str(error).split("\n  "))
        sys.exit(1)
    except SystemExit as exit_request:
        if exit_request.code == _INTERRUPTED_STATUS:
            _exit_if_threads_remain(_INTERRUPTED_STATUS)
        raise


def _flush_or_discard_output() -> None:
    """Close a standard output that cannot be flushed, or Python reports it again at exit."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


def _exit_if_threads_remain(status: int) -> None:
    """Exit without waiting for worker threads, which Python would join after their sounds."""
    threads = [thread for thread in threading.enumerate() if thread is not threading.main_thread()]
    for thread in threads:
        thread.join(_THREAD_JOIN_TIMEOUT_S / len(threads))
    if any(thread.is_alive() and not thread.daemon for thread in threads):
        os._exit(status)
