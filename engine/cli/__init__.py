"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import sys
from pathlib import Path
lazy import traceback

import click

from engine.cli import classify, fit, inspect, monitor, report, score, study, watch
from engine.errors import StationwatchError

_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 3, 130


def commands() -> click.Group:
    every = [
        inspect.inspect,
        fit.fit,
        score.score,
        report.report,
        classify.train,
        classify.classify,
    ]
    every += [study.study, monitor.monitor, watch.watch, watch.events, watch.backup]
    return click.Group(
        commands=every, help="Is the process in control, and which station is wrong?"
    )


def run(group: click.Group) -> None:
    """Run a command and exit. Status 1 is kept for an alarm; an error gets a line on stderr."""
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    try:
        status = group.main(prog_name="stationwatch", standalone_mode=False, show_default=True)
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message(), file=sys.stderr)
        status = _BAD_INPUT
    except (StationwatchError, click.ClickException) as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        print("stationwatch:", *message.split(), file=sys.stderr)
        status = _BAD_INPUT
    except click.Abort, KeyboardInterrupt:
        status = _INTERRUPTED
    except SystemExit as ending:  # a library's, such as click's when the output is closed
        status = _FAILED if ending.code else 0
    except BaseException as error:  # a panic in polars is no Exception
        print("stationwatch:", *_unexpected(error).split(), file=sys.stderr)
        status = _FAILED
    gc.freeze()  # the system frees it all at once
    sys.exit(status or 0)


def _unexpected(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"An unexpected error ended the command ({type(error).__name__} in "
        f"{Path(place.filename).name}, line {place.lineno}): {error}"
    )
