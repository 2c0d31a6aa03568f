"""What a subcommand does with one sample.

Results hold lambdas and can't be pickled, so a job travels to the worker and only its renderings come back. The
command line imports this module before it needs numpy: methods import what they use.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mdlsel.engine.settings import Settings

if TYPE_CHECKING:
    from mdlsel.batch.plan import Request


class Origin(NamedTuple):
    """Where a sample came from."""

    source: str | None = None
    column: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Job(ABC):
    """An analysis and its renderings. The defaults suit a result that is a `Ranking`, or has one as `ranking`."""

    settings: Settings
    #: Whether the exit code carries a verdict.
    gate: ClassVar[bool] = False

    @property
    def stands_alone(self) -> bool:
        """Whether it needs no file: `analyse` then runs once, on None."""
        return False

    @property
    def tabular(self) -> bool:
        """Whether the options ask for `table` rather than `show`."""
        return False

    def request(self, asked: Request) -> Request:
        """The columns to read, where the job knows more than the options say."""
        return asked

    @abstractmethod
    def analyse(self, data: Any, origin: Origin) -> Any:
        """A result with `record()` and `notes`, from a `Sample`, or from `Columns` under --given and --joint."""

    def show(self, result: Any) -> list[str]:
        """Blocks of text for people. The heading and the notes are added to them."""
        from mdlsel.report.ranking import show_ranking

        return show_ranking(_ranking(result))

    def brief(self, result: Any) -> dict[str, str]:
        """One row of the table of many samples, by heading."""
        from mdlsel.report.ranking import ranking_brief

        return ranking_brief(_ranking(result))

    def table(self, result: Any) -> dict[str, Any]:
        """The columns that --csv prints."""
        from mdlsel.report.ranking import ranking_columns

        return ranking_columns(_ranking(result))

    def fails(self, result: Any) -> bool:
        """Whether the sample fails the gate."""
        return False

    def afterword(self, origins: Sequence[Origin]) -> str | None:
        """A note on the run as a whole, given its samples."""
        return None

    def keep(self, result: Any) -> Any:
        """The sample's entry in a model file."""
        from mdlsel.store import keep

        return keep(result)

    def draw(self, result: Any, title: str, form: str) -> bytes:
        """A picture, in the form 'png', 'svg' or 'pdf'."""
        from mdlsel.report.plot import draw_ranking

        return draw_ranking(result, title, form)


def _ranking(result: Any) -> Any:
    return getattr(result, "ranking", result)
