"""mdlsel score"""

import math

import click

from mdlsel.cli.options import examples_text, reading_options
from mdlsel.cli.saved import PATH, check_paths, groups_column, opened, saved_options, tell, write_rows
from mdlsel.cli.startup import defer_special
from mdlsel.messages import MdlselError
from mdlsel.tables.options import ReadOptions

_EXAMPLES = [
    ("fit and keep a model", "mdlsel estimate sample_data/waits.csv -c wait --save model.json"),
    ("each row, beside its ticket", "mdlsel score model.json sample_data/waits.csv --keep ticket"),
    ("for anomalies on either side", "mdlsel score model.json sample_data/waits.csv --two-sided -o scores.parquet"),
]


@click.command("score", epilog=examples_text(_EXAMPLES))
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.argument("file", type=PATH)
@click.option(
    "-c", "--column", "columns", multiple=True, metavar="NAME", help="Repeatable. Default: all that were saved."
)
@click.option("--keep", "kept", multiple=True, metavar="NAME", help="Copy this column to the output. Repeatable.")
@click.option("--two-sided", is_flag=True, help="The tail is twice the smaller of P(X <= x) and P(X >= x).")
@click.option("--resolution", type=float, metavar="STEP", help="For the surprise. Default: the fit's. 0: densities.")
@click.option("--by", metavar="NAME", help="The column of groups. Default: that of the fit.")
@saved_options
@reading_options
def command(
    model: str,
    file: str,
    columns: tuple[str, ...],
    kept: tuple[str, ...],
    two_sided: bool,
    resolution: float | None,
    by: str | None,
    group: str | None,
    source: str | None,
    truncated: bool,
    output: str,
    options: ReadOptions,
) -> None:
    """Give each row's probability under a model that --save wrote.

    For each value x, in the order of FILE: `cdf` is P(X <= x), `tail` is P(X >= x), and `surprise_bits` is -log2 of
    the probability of recording x. An impossible value has an infinite surprise, and an empty cell has empty scores.
    """
    defer_special()
    from mdlsel.batch.scores import Scoring
    from mdlsel.store import load

    if resolution is not None and not 0 <= resolution < math.inf:
        raise MdlselError(f"--resolution takes a number of 0 or more, not {resolution:g}")
    check_paths(output, model, file)
    saved = load(model).matching(None, group, source)
    scoring, by = Scoring(saved, columns, resolution, two_sided, truncated), groups_column(saved, group, by)
    with opened(file, options) as table:
        rows = scoring.of(table, by, kept)
        write_rows(output, rows, lambda _: table.progress())
    tell([*scoring.notes, *rows.notes])
