"""The command line: subcommands that load when they are called, and the exit codes."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from mdlsel import __version__
from mdlsel.messages import MdlselError

DONE, POOR, FAILED, INTERRUPTED = 0, 1, 2, 130

#: Each is the `command` of the module of its name. The summaries are here so that --help imports none of them.
COMMANDS = {
    "select": "Rank the families and model 0.",
    "estimate": "Find the best distribution, and answer questions from it.",
    "goodness-of-fit": "Tell whether a family is good enough: a gate for CI.",
    "resolvability": "Tell how accurate an estimate can be with so many rows.",
    "families": "List the catalogue.",
    "sample": "Draw values from a saved model.",
    "score": "Give each row's probability under a saved model.",
    "schema": "Print the JSON Schema of --json.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        command.short_help = COMMANDS[cmd_name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_codes():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with _exit_codes():
            if sys.stdout is None:
                raise MdlselError("standard output is closed")
            super().invoke(ctx)
            sys.stdout.flush()

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """Run as a process of its own, which may be tuned in ways that a library may not."""
        # As in engine/threads.py, but set before numpy is imported, which then starts no threads at all.
        for library in ("OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
            os.environ[f"{library}_THREADS"] = "1"
        # Imports make many objects and no garbage, and neither does the end of the process need to look for any.
        gc.set_threshold(200_000)
        try:
            self.main(*args, **kwargs)
        finally:
            gc.freeze()


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Python and click end many failures with 1, which here means a poor fit and nothing else."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        error.exit_code = FAILED  # type: ignore[misc]
        raise
    except (KeyboardInterrupt, click.Abort):
        raise click.exceptions.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        drop_output()
        raise click.exceptions.Exit(DONE) from None
    except (MdlselError, OSError, MemoryError) as error:
        complain(str(error) or "there is not enough memory")
        if isinstance(error, OSError):
            drop_output()
        raise click.exceptions.Exit(FAILED) from None
    except Exception:
        sys.excepthook(*sys.exc_info())
        raise click.exceptions.Exit(FAILED) from None


def complain(message: str) -> None:
    from mdlsel.report.text import printable

    click.echo(f"Error: {printable(message)}", err=True)


def drop_output() -> None:
    """Python flushes standard output once more as it ends, and would report the same fault again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    "mdlsel",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nExamples:\n  mdlsel select sample_data/waits.csv\n"
    "  mdlsel estimate sample_data/waits.csv --quantiles 0.5,0.99\n"
    "  mdlsel goodness-of-fit sample_data/waits.csv -f gamma\n\n"
    "Exit codes: 0 done, 1 a poor fit in goodness-of-fit, 2 an error, 130 interrupted.",
)
@click.version_option(__version__, prog_name="mdlsel")
def main() -> None:
    """Which probability distribution describes your data, and is any of them good enough?"""
