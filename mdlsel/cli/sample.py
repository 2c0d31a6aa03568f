"""mdlsel sample"""

import click

from mdlsel.cli.options import examples_text, reading_options
from mdlsel.cli.saved import PATH, check_paths, groups_column, opened, saved_options, tell, write_rows
from mdlsel.cli.startup import defer_special
from mdlsel.tables.options import ReadOptions

_EXAMPLES = [
    ("fit and keep a model", "mdlsel estimate sample_data/waits.csv -c wait --save model.json"),
    ("ten values", "mdlsel sample model.json -n 10"),
    ("the input of a simulation", "mdlsel sample model.json -n 100000 --seed 7 -o draws.parquet"),
]


@click.command("sample", epilog=examples_text(_EXAMPLES))
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.option("-n", "size", type=click.IntRange(0), metavar="N", help="The number of rows, for each group.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="S", help="Another gives other draws. Default: 0.")
@click.option(
    "-c", "--column", "columns", multiple=True, metavar="NAME", help="Repeatable. Default: all that were saved."
)
@click.option(
    "--round/--no-round", "rounded", default=None, help="To the data's resolution. Default: if they were whole numbers."
)
@click.option(
    "--given", type=PATH, metavar="FILE", help="For a conditional model: one draw for each row of predictors."
)
@saved_options
@reading_options
def command(
    model: str,
    size: int | None,
    seed: int,
    columns: tuple[str, ...],
    rounded: bool | None,
    given: str | None,
    group: str | None,
    source: str | None,
    truncated: bool,
    output: str,
    options: ReadOptions,
) -> None:
    """Draw random values from a model that --save wrote.

    Columns that were fitted apart are drawn apart. The same seed gives the same draws.
    """
    defer_special()
    from mdlsel.batch.draws import Draws
    from mdlsel.store import load

    if (size is None) == (given is None):
        raise click.UsageError(
            "--given draws once for each row, so it takes no -n." if given else "Missing option '-n'."
        )
    check_paths(output, model, given)
    file = load(model)
    named = [each for name in columns or [None] for each in file.matching(name, group, source)]
    draws = Draws(file, tuple(dict.fromkeys(named)), seed, rounded, truncated)
    tell(draws.notes)
    if given:
        with opened(given, options) as table:
            rows = draws.given(table, groups_column(file, group))
            write_rows(output, rows, lambda _: table.progress())
        tell(rows.notes)
    elif size is not None:
        total = max(size, 1) * len({each.group for each in draws.models})
        write_rows(output, draws.batches(size), lambda done: min(done / total, 1))
