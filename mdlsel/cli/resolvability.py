"""`mdlsel resolvability`."""

from dataclasses import dataclass
from typing import Any

import click

from mdlsel.batch.job import Job, Origin
from mdlsel.cli.analysis import analysis
from mdlsel.cli.options import COLUMN_OPTIONS, NUMBERS, SAMPLE_OPTIONS, VERDICT_OPTIONS
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError


@dataclass(frozen=True)
class Resolve(Job):
    plan: Any
    truth: str | None
    #: The column and the group of a saved model.
    place: tuple[str | None, str | None]
    alone: bool

    @property
    def stands_alone(self) -> bool:
        return self.alone

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.resolvability import resolvability_of, stated_source

        truth = data if self.truth is None else stated_source(self.truth, *self.place)
        return resolvability_of(truth, self.settings, self.plan)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.resolvability import show_resolvability

        return show_resolvability(result)

    def brief(self, result: Any) -> dict[str, str]:
        from mdlsel.report.resolvability import resolvability_brief

        return resolvability_brief(result)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.resolvability import resolvability_columns

        return resolvability_columns(result)

    def draw(self, result: Any, title: str, form: str) -> bytes:
        from mdlsel.report.plot.curve import draw_curve

        return draw_curve(result, title, form)


@analysis(
    "resolvability",
    files_required=False,
    examples=[
        ("a stated law", "mdlsel resolvability --truth 'gamma(shape=1.2,scale=1)'"),
        ("the rows needed for data like these", "mdlsel resolvability sample_data/waits.csv --accuracy 0.001"),
        ("check the bounds", "mdlsel resolvability --truth 'poisson(3.3)' -n 100 --simulate 5"),
        ("Jeffreys' prior", "mdlsel resolvability --minimax 'normal(mean=-1:1,sd=0.5:2)'"),
    ],
)
@click.option("--truth", metavar="SPEC", help="A law with all its parameters, a weighted sum of laws, or a MODEL.json.")
@click.option("--group", metavar="NAME", help="With -c, picks one of several models in a MODEL.json.")
@click.option("-n", "n", type=NUMBERS, default=(), metavar="N,...", help="Sample sizes. Default: 10 to 1e6 or more.")
@click.option("--accuracy", type=float, metavar="H2", help="Find the n that guarantees this squared Hellinger error.")
@click.option("--simulate", type=click.IntRange(1, 10**6), metavar="K", help="Measure both errors on K samples.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="S", help="For --simulate. Default: 0.")
@click.option("--minimax", metavar="SPEC", help="The minimax length for a family with ranges: 'poisson(mean=1:10)'.")
def command(settings: Settings, truth: str | None, group: str | None, simulate: int | None, **asked: Any) -> Job:
    """Say how accurate an estimate can be with n rows, and which model they will support.

    The index of resolvability R_n is the least complexity plus approximation error of any law in the two-part code.
    The truth is --truth, or else the estimate from FILE. --family restricts the list to the named families; add
    `-f model0` or a --benchmark to keep model 0.
    """
    from mdlsel.engine.resolvability_plan import Plan, names_a_file

    given = click.get_current_context().params
    if truth is not None and given["files"]:
        raise click.UsageError("Give a FILE or --truth, not both.")
    if truth is None and not given["files"] and asked["minimax"] is None:
        raise click.UsageError("Give a FILE, --truth or --minimax.")
    saved = truth is not None and names_a_file(truth)
    if group is not None and not saved:
        raise MdlselError("--group picks a saved model, so it needs --truth MODEL.json")
    if saved and len(given["columns"]) > 1:
        raise MdlselError("the truth is one saved model: name one column")
    if given["save"] is not None:
        raise MdlselError("--save does not apply: resolvability gives a curve, which --json or --csv prints")
    _refuse(VERDICT_OPTIONS, "resolvability gives no verdict")
    if not given["files"]:
        _refuse([*COLUMN_OPTIONS[saved:], *SAMPLE_OPTIONS], "there is no FILE")
    place = (next(iter(given["columns"]), None), group)
    return Resolve(settings, Plan(simulate=simulate or 0, **asked), truth, place, not given["files"])


def _refuse(options: list[click.Option], reason: str) -> None:
    for option in options:
        if click.get_current_context().get_parameter_source(str(option.name)) is click.core.ParameterSource.COMMANDLINE:
            raise MdlselError(f"{option.opts[-1]} does not apply: {reason}")
