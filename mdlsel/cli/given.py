"""The subcommands under --given."""

from dataclasses import dataclass
from typing import Any, ClassVar

import click

from mdlsel.batch.job import Job, Origin
from mdlsel.cli import options as shared
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError
from mdlsel.tables.options import ReadOptions

_TERMS = click.Option(
    ["--terms"],
    metavar="TERMS",
    help="Fix the mean's terms: linear, or such as 'x^2 + log(z) + spline(t,5) + a:b'. Default: searched.",
)
_SPREAD = click.Option(
    ["--spread"],
    metavar="TERMS",
    help="The spread's terms, constant, or auto. Default: auto, but constant with --terms and in goodness-of-fit.",
)
_PREDICT = click.Option(
    ["--predict"],
    type=click.Path(exists=True),
    metavar="FILE",
    help="New rows of the predictors: give the mean, --quantiles and --at for each, or the class.",
)
OPTIONS = {command: [_TERMS, _SPREAD] for command in ("select", "goodness-of-fit", "resolvability")}
OPTIONS["estimate"] = [_TERMS, _SPREAD, _PREDICT]


@dataclass(frozen=True)
class Select(Job):
    terms: str | None = None
    spread: str | None = None

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.given import select_given

        return select_given(data, self.settings, self.terms, self.spread)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.given import show_selection

        return show_selection(result)

    def keep(self, result: Any) -> Any:
        from mdlsel.store import keep

        return keep(*self._subject(result))

    def draw(self, result: Any, title: str, form: str) -> bytes:
        from mdlsel.report.plot.given import draw_given

        return draw_given(*self._subject(result), title, form)

    def _subject(self, result: Any) -> tuple[Any, Any]:
        """The ranking, and the model that is saved and drawn."""
        from mdlsel.engine.given.estimate import chosen_model

        ranking = getattr(result, "ranking", result)
        return ranking, chosen_model(ranking)


@dataclass(frozen=True)
class Gate(Select):
    gate: ClassVar[bool] = True

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.given import goodness_given

        return goodness_given(data, self.settings, self.terms, self.spread)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.given import show_gate

        return show_gate(result)

    def fails(self, result: Any) -> bool:
        return bool(result.verdict == "poor")


@dataclass(frozen=True)
class Estimate(Select):
    predict: str | None = None
    at: tuple[float, ...] = ()
    quantiles: tuple[float, ...] = ()
    #: How to read the new rows, and the column of their groups.
    reading: ReadOptions | None = None
    by: str | None = None

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.batch.given_files import read_new_rows
        from mdlsel.engine.given.estimate import estimate_given

        estimate = estimate_given(data, self.settings, self.terms, self.spread)
        if self.predict is None:
            return estimate
        group = (self.by, origin.group) if self.by and origin.group is not None else None
        new = read_new_rows(self.predict, self.reading or ReadOptions(), estimate.distribution, group)
        return estimate.for_rows(new, self.at, self.quantiles)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.given import show_estimate

        return show_estimate(result)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.given import coefficient_columns, prediction_columns

        return prediction_columns(result.predictions) if result.predictions else coefficient_columns(result.model)


@dataclass(frozen=True)
class Resolve(Job):
    #: The job for one column, whose renderings serve here too.
    plain: Any
    terms: str | None = None
    spread: str | None = None

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.given.resolvability import resolvability_given

        return resolvability_given(data, self.settings, self.plain.plan, self.terms, self.spread)

    def show(self, result: Any) -> list[str]:
        return list(self.plain.show(result))

    def brief(self, result: Any) -> dict[str, str]:
        return dict(self.plain.brief(result))

    def table(self, result: Any) -> dict[str, Any]:
        return dict(self.plain.table(result))

    def draw(self, result: Any, title: str, form: str) -> bytes:
        return bytes(self.plain.draw(result, title, form))


def job(command: str, settings: Settings, options: dict[str, Any]) -> Job:
    from mdlsel.engine.given import check_settings
    from mdlsel.engine.given.estimate import check_questions

    check_settings(settings)
    ctx = click.get_current_context()
    chosen: Job
    if command == "estimate":
        chosen = shared.build(
            Estimate,
            options,
            settings=settings,
            reading=shared.build(ReadOptions, dict(ctx.params)),
            by=ctx.params["by"],
        )
        check_questions(chosen.at, chosen.quantiles, chosen.predict is not None)
    elif command == "resolvability":
        from mdlsel.cli import resolvability
        from mdlsel.engine.resolvability_plan import Plan

        plan = Plan(n=options.pop("n"), accuracy=options.pop("accuracy"))
        plain = resolvability.Resolve(settings, plan, None, (None, None), alone=False)
        chosen = shared.build(Resolve, options, settings=settings, plain=plain)
    else:
        chosen = shared.build({"select": Select, "goodness-of-fit": Gate}[command], options, settings=settings)
    for param in ctx.command.params:
        if param.name in options and ctx.get_parameter_source(param.name) is click.core.ParameterSource.COMMANDLINE:
            raise MdlselError(f"{param.opts[-1]} is not available with --given")
    return chosen
