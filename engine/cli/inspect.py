"""`stationwatch inspect`: what was read, and how."""

import json
from pathlib import Path
from typing import Any

import click
lazy import polars as pl

import engine
from engine import words
from engine.cli.output import PATH
from engine.cli.reading import with_reading_options
lazy from engine.reading import Table


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_reading_options
def inspect(files: tuple[Path, ...], as_json: bool, reading: dict[str, Any]) -> None:
    """Show what FILES hold, read as one table, and what was inferred or set aside."""
    table = engine.read(files, **reading)
    summary, time = table.summary().fill_nan(None), table.time
    if not as_json:
        _show(table)
        return
    facts = {
        "rows": len(table),
        "stations": table.stations,
        "labels": table.labels.columns,
        "time_column": None if time is None else time.name,
        "first_time": None if time is None else time[0].isoformat(),
        "last_time": None if time is None else time[-1].isoformat(),
        "missing": summary["missing"].sum(),
        "notes": table.notes,
        "summary": summary.to_dicts(),
    }
    print(json.dumps(facts, indent=2))


def _show(table: Table) -> None:
    summary = table.summary()
    print(f"{table.extent()}; {words.count(int(summary['missing'].sum()), 'reading')} missing.")
    for note in table.notes:
        print("-", note)
    shown = summary.with_columns(
        pl.col("station", "unit").fill_null("").str.replace_all(r"\pC", " "),
        pl.col(pl.Float64).round_sig_figs(6),
    )
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_numeric_alignment="RIGHT",
        fmt_str_lengths=60,
        tbl_width_chars=200,
    ):
        print(f"\n{shown}")
