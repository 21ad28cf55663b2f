"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import sys

import click

from engine.cli import classify, fit, inspect, monitor, report, score, watch
from engine.errors import StationwatchError


def commands() -> click.Group:
    every = [
        inspect.inspect,
        fit.fit,
        score.score,
        report.report,
        classify.train,
        classify.classify,
    ]
    every += [monitor.monitor, watch.watch, watch.events, watch.backup]
    return click.Group(
        commands=every, help="Is the process in control, and which station is wrong?"
    )


def run(group: click.Group) -> None:
    """Exit with 2 and one line on standard error for bad input or usage."""
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    try:
        status = group.main(prog_name="stationwatch", standalone_mode=False, show_default=True)
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message(), file=sys.stderr)
        status = 2
    except (StationwatchError, click.ClickException) as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        print("stationwatch:", *message.split(), file=sys.stderr)
        status = 2
    except click.Abort:
        status = 130
    gc.freeze()  # the system frees it all at once
    sys.exit(status or 0)
