"""What the subcommands that analyse samples have in common: their options, and the choice of a job."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import click

from mdlsel.batch.job import Job
from mdlsel.cli import options as shared
from mdlsel.cli.startup import defer_special
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError
from mdlsel.tables.options import ReadOptions

#: Each of these options hands the work to the module of its name.
_SEVERAL_COLUMNS = ("given", "joint")


class Analysis(click.Command):
    """A command whose help lists its options in sections."""

    sections: dict[str, list[click.Parameter]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, params in self.sections.items():
            if records := [record for param in params if (record := param.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)


def analysis(
    name: str, examples: Sequence[tuple[str, str]] = (), files_required: bool = True
) -> Callable[[Callable[..., Job]], click.Command]:
    """Make a subcommand of a function that takes `settings` and its own options, and returns a `Job`."""

    def decorate(make_job: Callable[..., Job]) -> click.Command:
        command = click.command(name, cls=Analysis, epilog=shared.examples_text(examples))(make_job)
        modules = {part: import_module(f"mdlsel.cli.{part}") for part in _SEVERAL_COLUMNS}
        extras = {part: module.OPTIONS.get(name, []) for part, module in modules.items()}
        own = {param.name for param in command.params}
        command.sections = {
            "Options": command.params,
            "Columns": [*shared.COLUMN_OPTIONS],
            "How the values were recorded": [*shared.SAMPLE_OPTIONS],
            "Models": [*shared.MODEL_OPTIONS],
            "Verdict": [*shared.VERDICT_OPTIONS],
            **{f"With --{part}": params for part, params in extras.items()},
            "Text files": [*shared.FILE_OPTIONS],
            "Output and workers": [*shared.OUTPUT_OPTIONS],
        }
        files = click.Argument(
            ["files"],
            nargs=-1,
            required=files_required,
            type=click.Path(readable=False, allow_dash=True),
            metavar="FILE..." if files_required else "[FILE...]",
        )
        by_name = {param.name: param for params in command.sections.values() for param in params}
        command.params = [files, *by_name.values()]

        def callback(**values: Any) -> None:
            defer_special()
            settings = shared.build(Settings, values)
            part = next((part for part in _SEVERAL_COLUMNS if values[part]), None)
            _refuse_strays(extras, part)
            names = own | {param.name for params in extras.values() for param in params}
            options = {str(key): values.pop(str(key)) for key in names}
            if part:
                job = modules[part].job(name, settings, options)
            else:
                job = make_job(settings, **{key: value for key, value in options.items() if key in own})
            _run(job, values)

        command.callback = callback
        return command

    return decorate


def _refuse_strays(extras: dict[str, list[click.Option]], chosen: str | None) -> None:
    ctx, allowed = click.get_current_context(), {param.name for param in extras.get(chosen or "", ())}
    for part, params in extras.items():
        for param in params:
            if param.name not in allowed and ctx.get_parameter_source(str(param.name)).name == "COMMANDLINE":  # type: ignore[union-attr]
                raise MdlselError(f"{param.opts[-1]} needs --{part}")


def _run(job: Job, values: dict[str, Any]) -> None:
    from mdlsel.batch.plan import Request
    from mdlsel.cli.run import Run
    from mdlsel.engine.inputs import Reading

    if job.stands_alone == bool(values["files"]):
        raise click.UsageError("These options take no FILE." if job.stands_alone else "Missing argument 'FILE...'.")
    request = job.request(shared.build(Request, values, reading=shared.build(Reading, values), strict=job.gate))
    options = shared.build(ReadOptions, values)
    click.get_current_context().exit(Run(job, request, options, **values).finish())
