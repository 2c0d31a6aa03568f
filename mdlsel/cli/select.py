"""`mdlsel select`."""

from dataclasses import dataclass
from typing import Any

from mdlsel.batch.job import Job, Origin
from mdlsel.cli.analysis import analysis
from mdlsel.engine.settings import Settings


@dataclass(frozen=True)
class Select(Job):
    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.select import select_sample

        return select_sample(data, self.settings)


@analysis(
    "select",
    examples=[
        ("every column of numbers", "mdlsel select sample_data/waits.csv"),
        ("two families only, for a script", "mdlsel select sample_data/waits.csv -f gamma -f weibull --json"),
        ("one row for each group", "mdlsel select sample_data/seattle_weather.csv -c wind --by weather"),
    ],
)
def command(settings: Settings) -> Job:
    """Rank the families and model 0 by the bits that each needs to describe the data.

    FILE is CSV, TSV or Parquet, a folder of Parquet files, or - for standard input. Each file, column and group is
    one sample. Model 0 is a flexible benchmark: where it wins, no candidate is good enough.
    """
    return Select(settings)
