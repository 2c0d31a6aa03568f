"""`mdlsel estimate`."""

from dataclasses import dataclass
from typing import Any

import click

from mdlsel.batch.job import Job, Origin
from mdlsel.cli.analysis import analysis
from mdlsel.cli.options import NUMBERS, build
from mdlsel.engine.questions import CODES, Questions
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError


@dataclass(frozen=True)
class Estimate(Job):
    questions: Questions

    @property
    def tabular(self) -> bool:
        return self.questions.grid is not None or self.questions.code == "table"

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.estimate import estimate_sample

        return estimate_sample(data, self.settings, self.questions)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.estimate import show_estimate

        return show_estimate(result)

    def brief(self, result: Any) -> dict[str, str]:
        from mdlsel.report.estimate import estimate_brief

        if self.questions.code:
            raise MdlselError("a row of the table has no room for --code: add --full or --json")
        return estimate_brief(result)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.estimate import estimate_columns

        return estimate_columns(result)


@analysis(
    "estimate",
    examples=[
        ("the law, with its parameters and moments", "mdlsel estimate sample_data/waits.csv"),
        ("quantiles with intervals", "mdlsel estimate sample_data/waits.csv --quantiles 0.5,0.99"),
        ("the 100-year flood", "mdlsel estimate sample_data/nile.csv -c volume --return-period 100"),
        ("a table of model 0's density", "mdlsel estimate sample_data/bimodal.csv -f model0 --grid 50"),
    ],
)
@click.option("--at", type=NUMBERS, default=(), help="The density and the CDF at these values.")
@click.option("--quantiles", type=NUMBERS, default=(), metavar="P,...", help="Quantiles, with intervals.")
@click.option("--above", type=NUMBERS, default=(), help="The probability of a value above each limit.")
@click.option("--below", type=NUMBERS, default=(), help="The probability of a value below each limit.")
@click.option("--shortfall", type=NUMBERS, default=(), metavar="P,...", help="The mean beyond each quantile.")
@click.option("--return-period", type=NUMBERS, default=(), metavar="T,...", help="The level passed once in T periods.")
@click.option("--rows-per-period", type=float, metavar="N", help="Such as 365.25 for days and years. Default: 1.")
@click.option("--tail-above", type=float, metavar="X", help="Model the values above X apart from the rest.")
@click.option("--average", is_flag=True, help="Average the models by their probabilities.")
@click.option("--level", type=float, metavar="P", help="The level of the intervals. Default: 0.95.")
@click.option("--grid", type=int, metavar="N", help="Print the density and the CDF at N values, as CSV.")
@click.option("--code", type=click.Choice(CODES), help="The law as code to paste, or its inverse CDF as CSV.")
def command(settings: Settings, **options: Any) -> Job:
    """Give the distribution with the shortest description of the data, and answers from it.

    It is a family, a mixture or model 0. With -f it is the best of the named families; -f model0 asks for model 0.
    The intervals of the answers include the doubt about the family, unless -f names just one.
    """
    return Estimate(settings, build(Questions, options))
