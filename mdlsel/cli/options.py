"""The options that subcommands share, and their types."""

import csv
import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from mdlsel.engine.settings import BENCHMARKS, CRITERIA, MODEL_0
from mdlsel.tables.options import ReadOptions

Built = TypeVar("Built")


class Listed(click.ParamType):
    """Values with commas between them. One that holds a comma goes in double quotes."""

    def __init__(self, name: str, read: Callable[[list[str]], Any], wanted: str) -> None:
        self.name, self._read, self._wanted = name, read, wanted

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return self._read(next(csv.reader([value], skipinitialspace=True)) or [""])
        except (ValueError, csv.Error):
            self.fail(f"expected {self._wanted}, not {value!r}", param, ctx)


def _number(text: str) -> float:
    value = float(text.replace("−", "-"))
    if math.isnan(value):
        raise ValueError(text)
    return value


def _limits(texts: list[str]) -> tuple[float, float]:
    low, high = texts
    return _number(low.strip() or "-inf"), _number(high.strip() or "inf")


NAMES = Listed("A,B", tuple, "names with commas between them")
NUMBERS = Listed("X,...", lambda texts: tuple(map(_number, texts)), "numbers with commas between them")
LIMITS = Listed("LOW,HIGH", _limits, "LOW,HIGH, of which either may be empty")


def examples_text(examples: Sequence[tuple[str, str]]) -> str:
    """The end of a --help, from pairs of a purpose and a command."""
    return "\b\nExamples:\n" + "\n".join(f"  # {purpose}\n  {command}" for purpose, command in examples)


def build(kind: type[Built], values: dict[str, Any], **more: Any) -> Built:
    """A dataclass from the options that are named as its fields. They are taken out of `values`."""
    names = [field.name for field in fields(kind) if field.name in values]  # type: ignore[arg-type]
    given = {name: value for name in names if (value := values.pop(name)) is not None}
    return kind(**given, **more)


def _option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


def _family_names(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    from mdlsel.families.catalogue import CATALOGUE, groups

    return [CompletionItem(name) for name in (*CATALOGUE, *groups(), MODEL_0) if name.startswith(start)]


COLUMN_OPTIONS = [
    _option("-c", "--column", "columns", multiple=True, metavar="NAME", help="Repeatable. Default: all with numbers."),
    _option("--exclude", multiple=True, metavar="NAME", help="Leave a column out of the default. Repeatable."),
    _option("--by", metavar="NAME", help="One sample for each group in this column."),
    _option("--given", type=NAMES, help="Model the column given these others."),
    _option("--joint", type=NAMES, help="Model these columns together."),
]
SAMPLE_OPTIONS = [
    _option("--weights", metavar="NAME", help="A column of frequencies."),
    _option("--event", metavar="NAME", help="A column with 1 for observed, 0 for right-censored."),
    _option("--interval", type=NAMES, metavar="LEFT,RIGHT", help="Two columns of bounds; an empty cell is no bound."),
    _option("--truncate", type=LIMITS, help="Values outside were never recorded. Either may be empty."),
    _option("--bounds", type=LIMITS, help="Values outside are impossible. Either may be empty."),
    _option("--resolution", type=float, metavar="STEP", help="The rounding step. Default: inferred. 0: densities."),
    _option("--serial", is_flag=True, help="The rows are in time order: allow for their dependence."),
]
MODEL_OPTIONS = [
    _option(
        "-f",
        "--family",
        "families",
        multiple=True,
        metavar="SPEC",
        shell_complete=_family_names,
        help="Repeatable: gamma, 'gamma(shape=2)', scipy:ncx2, or a group such as counts or all.",
    ),
    _option("--criterion", type=click.Choice(CRITERIA), help="The code for parameters. Default: mdl."),
    _option("--benchmark", type=click.Choice(BENCHMARKS), help="Model 0's list. Default: auto."),
    _option("--penalty", type=float, metavar="λ", help="Count the model's bits this many times. Default: 1."),
    _option("--constrained", is_flag=True, help="Under two-part, use the constrained estimator."),
]
VERDICT_OPTIONS = [
    _option("--max-p0", type=float, metavar="P", help="Adequate up to this probability of model 0. Default: 0.5."),
    _option("--tolerance", type=float, metavar="BITS", help="Tolerate a misfit of up to so many bits a value."),
    _option("--max-cdf-error", type=float, metavar="SHARE", help="Tolerate a CDF that is off by up to this much."),
]
FILE_OPTIONS = [
    _option("--delimiter", metavar="MARK", help="A mark, 'tab' or 'space'. Default: inferred."),
    _option("--decimal", metavar="MARK", help="'.' or ','. Default: inferred."),
    _option("--header/--no-header", default=None, help="Whether the first row holds names. Default: inferred."),
    _option("--encoding", metavar="NAME", help="Such as utf-8, utf-16 or cp1252. Default: inferred."),
]
OUTPUT_OPTIONS = [
    _option("--json", "as_json", is_flag=True, help="One JSON object for each sample, one a line."),
    _option("--csv", "as_csv", is_flag=True, help="The result as a CSV table."),
    _option("--brief/--full", default=None, help="A row, or a report, for each sample. Default: rows from 5 samples."),
    _option("--save", type=click.Path(dir_okay=False), metavar="MODEL.json", help="Keep the models in a file."),
    _option("--plot", type=click.Path(dir_okay=False), help="Draw the fit as PNG, SVG or PDF."),
    _option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 1024),
        metavar="N",
        envvar="MDLSEL_JOBS",
        help="Processes. Default: one for each core.",
    ),
    _option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
]


def reading_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options on how to read a text file. The function gets them as `options`."""

    @wraps(function)
    def wrapper(**values: Any) -> Any:
        options = build(ReadOptions, values)
        return function(options=options, **values)

    wrapper.__click_params__ = [*FILE_OPTIONS[::-1], *getattr(function, "__click_params__", [])]  # type: ignore[attr-defined]
    return wrapper
