"""What `sample` and `score` have in common: picking saved models, and writing a table."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from mdlsel.cli.progress import Progress
from mdlsel.messages import MdlselError, Note
from mdlsel.report.text import notes_block, title_of

if TYPE_CHECKING:
    from mdlsel.store import ModelFile
    from mdlsel.tables import ReadOptions, Table

PATH = click.Path(readable=False, allow_dash=True)


def saved_options(function: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("--group", metavar="NAME", help="Use this group's model alone."),
        click.option("--source", metavar="FILE", help="Use the models that were fitted to this file."),
        click.option("--truncated", is_flag=True, help="Keep to the range that --truncate gave in the fit."),
        click.option(
            "-o",
            "--output",
            type=click.Path(dir_okay=False, readable=False, allow_dash=True),
            default="-",
            help="A .csv, .tsv or .parquet file. Default: CSV on standard output.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def check_paths(output: str, *inputs: str | None) -> None:
    if inputs.count("-") > 1:
        raise MdlselError("standard input can be read only once")
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise MdlselError(f"{output} can't be written: its folder does not exist")
    if output != "-" and os.path.realpath(output) in (os.path.realpath(path) for path in inputs if path):
        raise MdlselError(f"{output} is being read, so it can't be written")


def groups_column(file: ModelFile, group: str | None, by: str | None = None) -> str | None:
    """The column that says which model answers a row, if the models are of groups and none was named."""
    grouped = any(model.group is not None for model in file)
    if by and (group or not grouped):
        raise MdlselError(
            "--by and --group are two ways to pick a group: use one" if group else "the saved models have no groups"
        )
    return by or file.by if grouped and group is None else None


@contextmanager
def opened(source: str, options: ReadOptions) -> Iterator[Table]:
    """A table, whose name goes before the errors that arise while it is read."""
    from mdlsel.tables import open_table

    try:
        with open_table(source, options) as table:
            yield table
    except MdlselError as error:
        raise MdlselError(f"{title_of(source, None, None)}: {error}") from None


def write_rows(output: str, batches: Iterable[Mapping[str, Any]], share: Callable[[int], float | None]) -> None:
    """`share` tells how far the work is, from the number of rows written."""
    from mdlsel.tables import write_table

    def watched(progress: Progress) -> Iterator[Mapping[str, Any]]:
        rows = 0
        for batch in batches:
            yield batch
            rows += len(next(iter(batch.values())))
            progress.writing(output, share(rows))

    with Progress() as progress:
        write_table(output, batches if output == "-" else watched(progress))


def tell(notes: Iterable[Note]) -> None:
    if text := notes_block(notes):
        click.echo(text, err=True)
