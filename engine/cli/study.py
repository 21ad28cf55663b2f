"""`stationwatch study`: the stored studies of everyone, for whoever runs the server."""

from pathlib import Path

import click
lazy import polars as pl

import engine
from engine import words
from engine.cli.output import PATH, check_output, write_table
from engine.errors import WorkspaceError
lazy from engine.stored.files import whole_file
lazy from engine.workspace import StoredStudy, Studies, export_study, import_study, is_study


@click.group()
def study() -> None:
    """List, export, import and delete the dashboard's studies."""


@study.command("list")
def listing() -> None:
    """Write them as CSV. One without an owner was made on an unshared dashboard."""
    found = sorted((one for _, one in _every()), key=lambda one: one.used_at, reverse=True)
    rows = [
        (s.id, s.name, s.owner, s.named, s.used_at, s.size, " ".join(s.shared_with)) for s in found
    ]
    names = ["id", "name", "owner", "named", "last_used", "bytes", "shared_with"]
    write_table(pl.DataFrame(rows, names, orient="row"), None)


@study.command()
@click.argument("which", metavar="STUDY")
@click.option("--output", "-o", type=PATH, required=True, help="The .zip file to write.")
def export(which: str, output: Path) -> None:
    """Write a STUDY, given by its id or name, as one file with all its data."""
    studies, found = _find(which)
    check_output(output)
    if output.is_file() and output.stat().st_size and not is_study(output):
        raise WorkspaceError(f"'{output}' is there, and is no exported study; give a new name.")
    with whole_file(output) as file:
        export_study(studies, found.id, file)
    print(f"Exported {words.quoted(found.name)} to {output}.")


@study.command("import")
@click.argument("file", type=PATH)
@click.option("--owner", help="On a shared server: whose it is to be, as they sign in.")
def take_in(file: Path, owner: str | None) -> None:
    """Make a study of an exported one."""
    saved = import_study(engine.Workspace().studies(owner), file)
    print(f"Imported {words.quoted(saved.study.name)}; its address ends in ?study={saved.study.id}")
    if saved.dropped:
        print(f"To stay within the quota, these were dropped: {words.names(saved.dropped)}.")


@study.command()
@click.argument("which", metavar="STUDY")
@click.option("--yes", is_flag=True, help="Do not ask.")
def delete(which: str, yes: bool) -> None:
    """Delete a STUDY, given by its id or name, with its copies of files."""
    studies, found = _find(which)
    if yes or click.confirm(f"Delete {words.quoted(found.name)} with its copies of files?"):
        studies.delete(found.id)
        print(f"Deleted {words.quoted(found.name)}.")


def _every() -> list[tuple[Studies, StoredStudy]]:
    """Each study, with its owner's way to it."""
    workspace = engine.Workspace()
    reaches = map(workspace.studies, workspace.study_owners())
    return [(studies, one) for studies in reaches for one in studies.all() if one.is_own]


def _find(which: str) -> tuple[Studies, StoredStudy]:
    found = [(studies, one) for studies, one in _every() if which in (one.id, one.name)]
    if len(found) != 1:
        problem = f"{len(found)} studies are called" if found else "There is no study"
        raise WorkspaceError(
            f"{problem} {words.quoted(which)}; give an id from 'stationwatch study list'."
        )
    return found[0]
