"""Outputs to standard output, each as it comes."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from mdlsel.messages import Note
from mdlsel.report.text import notes_block, title_of

if TYPE_CHECKING:
    from mdlsel.batch.job import Origin
    from mdlsel.batch.task import Form, Output


def show(text: str) -> None:
    """Print for people: bold only on a terminal, and nothing that its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(str.maketrans("▁▂▃▄▅▆▇█•…", "__..::##o~"))
    click.echo(text.encode(encoding, "replace").decode(encoding), color=False if os.environ.get("NO_COLOR") else None)


def print_outputs(form: Form, outputs: Iterator[Output], origins: Sequence[Origin], several_files: bool) -> None:
    """`origins` are those of the samples that are known so far."""
    if form == "json":
        _print_json(outputs)
        return
    results = (output for output in outputs if not output.error)
    if form == "csv":
        _print_csv(results)
    elif form == "brief":
        from mdlsel.report.brief import BriefTable

        table = BriefTable(origins, several_files)
        for output in results:
            show(table.row(output.origin, output.body, output.notes))
        if notes := table.notes():
            show("\n" + notes)
    else:
        for count, output in enumerate(results):
            show("\n" * bool(count) + output.body)


def _print_json(outputs: Iterator[Output]) -> None:
    from mdlsel.report.records import json_line

    for output in outputs:
        click.echo(output.body or json_line(output.origin._asdict(), {"error": output.error}))


def _print_csv(outputs: Iterator[Output]) -> None:
    from mdlsel.tables.writing import write_table

    def batches() -> Iterator[dict[str, Any]]:
        names: list[str] = []
        for output in outputs:
            columns, notes = output.body, output.notes
            names, rows = names or list(columns), len(next(iter(columns.values())))
            if more := ", ".join(name for name in columns if name not in names):
                notes += (Note("columns", f"the header has no place for {more}: run this sample alone"),)
            if notes:
                click.echo(notes_block(notes, title_of(*output.origin)), err=True)
            # A table may have a column of such a name itself.
            place = {f"sample_{key}" if key in names else key: name for key, name in output.origin._asdict().items()}
            cells = {name: columns.get(name, [None] * rows) for name in names}
            yield {key: [name] * rows for key, name in place.items()} | cells

    write_table("-", batches())
