"""`mdlsel goodness-of-fit`."""

from dataclasses import dataclass
from typing import Any

import click

from mdlsel.batch.job import Job, Origin
from mdlsel.cli.analysis import analysis
from mdlsel.cli.options import build
from mdlsel.engine.questions import Checks
from mdlsel.engine.settings import Settings


@dataclass(frozen=True)
class Gate(Job):
    checks: Checks
    gate = True

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.goodness import goodness_of_sample

        return goodness_of_sample(data, self.settings, self.checks)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.goodness import show_goodness

        return show_goodness(result)

    def brief(self, result: Any) -> dict[str, str]:
        from mdlsel.report.goodness import goodness_brief

        return goodness_brief(result)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.goodness import goodness_columns

        return goodness_columns(result)

    def fails(self, result: Any) -> bool:
        return not result.passed


@analysis(
    "goodness-of-fit",
    examples=[
        ("is a gamma good enough?", "mdlsel goodness-of-fit sample_data/waits.csv -f gamma"),
    ],
)
def command(settings: Settings, **options: Any) -> Job:
    """Tell whether the named families, or the whole catalogue, are good enough. The exit code is 1 if not.

    They are good enough unless model 0, a flexible benchmark, describes the data in fewer bits. With enough rows it
    always does, so --tolerance and --max-cdf-error say how large a misfit you accept.
    """
    return Gate(settings, build(Checks, options))
