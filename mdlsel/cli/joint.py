"""The subcommands under --joint."""

from dataclasses import dataclass
from typing import Any, ClassVar

import click

from mdlsel.batch.job import Job, Origin
from mdlsel.cli import options as shared
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError

_MARGINAL = click.Option(
    ["--marginal", "marginals"],
    multiple=True,
    metavar="[COLUMN=]SPEC",
    help="The families of one column, or of all, in independent and gaussian-copula. Repeatable. Default: searched.",
)
_RESPONSE = click.Option(["--response"], metavar="NAME", help="The Y of f(y|x) and E[Y|X]. Default: the last column.")
_WHEN = click.Option(
    ["--when"],
    type=shared.NUMBERS,
    default=(),
    help="Values of the other columns, point after point: the response's mean and --quantiles there.",
)
OPTIONS = {"select": [_MARGINAL], "goodness-of-fit": [_MARGINAL], "estimate": [_MARGINAL, _RESPONSE, _WHEN]}


@dataclass(frozen=True)
class Select(Job):
    marginals: tuple[str, ...] = ()

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.joint import select_joint

        return select_joint(data, self.settings, self.marginals)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.joint import show_selection

        return show_selection(result)

    def keep(self, result: Any) -> Any:
        from mdlsel.engine.joint.estimate import chosen_model
        from mdlsel.store import keep

        return keep(result, chosen_model(getattr(result, "ranking", result)))

    def draw(self, result: Any, title: str, form: str) -> bytes:
        from mdlsel.report.plot.joint import draw_joint

        return draw_joint(result, title, form)


@dataclass(frozen=True)
class Gate(Select):
    gate: ClassVar[bool] = True

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.joint import goodness_joint

        return goodness_joint(data, self.settings, self.marginals)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.joint import show_gate

        return show_gate(result)

    def fails(self, result: Any) -> bool:
        return not result.passed


@dataclass(frozen=True)
class Estimate(Select):
    asked: Any = None

    @property
    def tabular(self) -> bool:
        return self.asked.grid is not None

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.joint.estimate import estimate_joint

        return estimate_joint(data, self.settings, self.asked, self.marginals)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.joint import show_estimate

        return show_estimate(result)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.joint import estimate_columns

        return estimate_columns(result)


def job(command: str, settings: Settings, options: dict[str, Any]) -> Job:
    from mdlsel.engine.joint import NO_RESOLVABILITY, check_settings
    from mdlsel.engine.joint.estimate import Asked
    from mdlsel.engine.joint.rows import check_names

    if command == "resolvability":
        raise MdlselError(NO_RESOLVABILITY)
    ctx = click.get_current_context()
    names, marginals = ctx.params["joint"], options.pop("marginals")
    check_names(names)
    check_settings(settings)
    if ctx.params["plot"] and len(names) > 2:
        raise MdlselError(f"with --joint, --plot draws the contours of two columns, not of {len(names)}")
    chosen: Job = (Gate if command == "goodness-of-fit" else Select)(settings, marginals)
    if command == "estimate":
        chosen = Estimate(settings, marginals, asked := shared.build(Asked, options))
        asked.check(names)
    for param in ctx.command.params:
        if param.name in options and ctx.get_parameter_source(param.name) is click.core.ParameterSource.COMMANDLINE:
            raise MdlselError(f"{param.opts[-1]} is not available with --joint")
    return chosen
