"""`mdlsel goodness-of-fit`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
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

        return goodness_brief(result, self.checks.tests)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.goodness import goodness_columns

        return goodness_columns(result)

    def fails(self, result: Any) -> bool:
        return not result.passed


@dataclass(frozen=True)
class DriftGate(Gate):
    path: str
    #: When the file was last changed. Each worker reads it once.
    stamp: int

    def request(self, asked: Any) -> Any:
        """The baseline's columns, groups, weights and events, unless others were named."""
        saved = _saved(self.path, self.stamp)
        if not (asked.columns or asked.interval):
            names = (model.column for model in saved if model.column not in (None, *asked.exclude))
            asked = replace(asked, columns=tuple(dict.fromkeys(names)))
        details: Any = next((model.details for model in saved), {})
        usual = {part: details[part] for part in ("weights", "event") if isinstance(details.get(part), str)}
        return replace(asked, by=asked.by or saved.by, usual=usual)

    def afterword(self, origins: Sequence[Origin]) -> str | None:
        seen = {origin.group for origin in origins} | {None}
        absent = list(dict.fromkeys(m.group for m in _saved(self.path, self.stamp) if m.group not in seen))
        names = ", ".join(map(repr, absent[:10])) + ", ..." * (len(absent) > 10)
        return f"the baseline's groups without new rows were not checked: {names}" if absent else None

    def analyse(self, data: Any, origin: Origin) -> Any:
        from mdlsel.engine.drift import baseline_for, drift_of_sample

        baseline = baseline_for(_saved(self.path, self.stamp), *origin)
        return drift_of_sample(data, baseline, self.settings, self.checks)

    def show(self, result: Any) -> list[str]:
        from mdlsel.report.drift import show_drift

        return show_drift(result)

    def brief(self, result: Any) -> dict[str, str]:
        from mdlsel.report.drift import drift_brief

        return drift_brief(result)

    def table(self, result: Any) -> dict[str, Any]:
        from mdlsel.report.drift import drift_columns

        return drift_columns(result)


@lru_cache(maxsize=1)
def _saved(path: str, stamp: int) -> Any:
    from mdlsel.store import load

    return load(path)


@analysis(
    "goodness-of-fit",
    examples=[
        ("is a gamma good enough?", "mdlsel goodness-of-fit sample_data/waits.csv -f gamma"),
        ("with the classical tests", "mdlsel goodness-of-fit sample_data/waits.csv -f gamma --tests"),
        ("keep a baseline", "mdlsel estimate sample_data/waits.csv --save base.json"),
        (
            "gate on drift from it",
            "mdlsel goodness-of-fit sample_data/waits.csv --model base.json --max-increase p99=10%",
        ),
    ],
)
@click.option("--tests", is_flag=True, help="Add the Kolmogorov–Smirnov, Cramér–von Mises and Anderson–Darling tests.")
@click.option("--draws", type=int, metavar="N", help="Simulated samples for their p-values. Default: 999.")
@click.option("--seed", type=int, metavar="S", help="The seed of those samples. Default: 0.")
@click.option(
    "--model",
    type=click.Path(exists=True, dir_okay=False),
    metavar="MODEL.json",
    help="Test for drift from this saved baseline.",
)
@click.option("--max-increase", multiple=True, metavar="p99=10%", help="Fail if a quantile rose by more. Repeatable.")
@click.option("--max-decrease", multiple=True, metavar="p1=0.5", help="Fail if a quantile fell by more. Repeatable.")
@click.option("--level", type=float, metavar="P", help="The level of their intervals. Default: 0.95.")
def command(settings: Settings, model: str | None, **options: Any) -> Job:
    """Tell whether the named families, or the whole catalogue, are good enough. The exit code is 1 if not.

    They are good enough unless model 0, a flexible benchmark, describes the data in fewer bits. With enough rows it
    always does, so --tolerance and --max-cdf-error say how large a misfit you accept.

    With --model, it tells whether the rows follow the same law as those that the model was fitted to.
    """
    checks = build(Checks, options)
    checks.check_baseline(given=model is not None, families=bool(settings.families))
    if model is None:
        return Gate(settings, checks)
    gate = DriftGate(settings, checks, os.path.abspath(model), os.stat(model).st_mtime_ns)
    _saved(gate.path, gate.stamp)  # a damaged file is one error, not one for each sample
    return gate
