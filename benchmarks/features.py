"""The parts of speed.py that go over every feature: beside other tools, at ten times the size, and at 1e8 rows."""

import shlex
import subprocess
import sys
from typing import NamedTuple

from timing import MDLSEL, SCRIPTS, Bench, Timing, figure, section

GROWTH_TARGET = 10
LARGE_TARGET, LARGE_MEGABYTES = 3, 500


class Case(NamedTuple):
    title: str
    #: In the arguments, {file} is the data, {model} a saved gamma, {rows} the size and {out} a scratch name.
    arguments: str
    shape: str = "gamma"
    rows: int = 10_000
    #: 'floor', or 'fitdistrplus' or 'scipy' with the arguments of its script.
    other: str = "floor"
    form: str = "csv"


FEATURES = [
    Case("Heavy tail", "select {file}", "heavy", other="fitdistrplus columns {file}"),
    Case("Counts", "select {file}", "counts", other="fitdistrplus counts {file}"),
    Case("Rounded", "select {file}", "rounded", other="fitdistrplus columns {file}"),
    Case("Censored", "select {file} --event event", "censored", other="fitdistrplus censored {file}"),
    Case("Three modes", "select {file}", "modes", other="fitdistrplus columns {file}"),
    Case("200 columns", "select {file}", "columns-200", 1000, "fitdistrplus columns {file}"),
    Case("200 groups", "select {file} --by group", "groups-200", 20_000, "fitdistrplus groups {file}"),
    *(Case(name, f"select {{file}} --criterion {name}") for name in ("bic", "aic", "aicc", "two-part")),
    Case("All of scipy", "select {file} -f all", rows=1000),
    Case("Intervals", "estimate {file} --quantiles 0.5,0.99", rows=1000, other="fitdistrplus intervals {file}"),
    Case("Gate", "goodness-of-fit {file} -f gamma"),
    Case("Tests", "goodness-of-fit {file} -f weibull --tests", rows=1000, other="scipy tests {file}"),
    Case("Drift", "goodness-of-fit {file} --model {model}"),
    Case("Given", "select {file} -c x --given a,b,c", "regression"),
    Case("Joint", "select {file} --joint x,a", "regression"),
    Case("Resolvability", "resolvability {file}", rows=1000),
    Case("Plot", "select {file} --plot {out}.png", other="fitdistrplus plot {file}"),
    Case("Sample", "sample {model} -n {rows} -o {out}.parquet", rows=10**7, other="scipy sample {rows} {out}.parquet"),
    Case(
        "Score", "score {model} {file} -o {out}.parquet", "gamma", 10**7, "scipy score {file} {out}.parquet", "parquet"
    ),
]
#: Each is run at a tenth of its size too.
GROWTH = [
    Case("Rows", "select {file}", rows=10**7),
    Case("Censored rows", "select {file} --event event", "censored", 10**6),
    Case("Columns", "select {file}", "columns-200", 1000),
    Case("Groups", "select {file} --by group", "groups-5000", 500_000),
    Case("Intervals", "estimate {file} --quantiles 0.5,0.99", rows=10**6),
    Case("Tests", "goodness-of-fit {file} -f weibull --tests"),
    Case("Given", "select {file} -c x --given a,b,c", "regression", 10**5),
    Case("Joint", "select {file} --joint x,a", "regression", 10**5),
    *FEATURES[-2:],
]


def filled(bench: Bench, case: Case, template: str) -> list[str]:
    names = {"rows": case.rows, "out": bench.directory / "out", "model": bench.directory / "model.json"}
    if "{file}" in template:
        names["file"] = bench.data(case.rows, case.shape, case.form)
    if "{model}" in template and not names["model"].exists():
        command = [MDLSEL, "estimate", bench.data(10_000), "-f", "gamma", "--save", names["model"]]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return [word.format(**names) for word in shlex.split(template)]


def ours(bench: Bench, case: Case) -> Timing:
    return Timing("mdlsel", [MDLSEL, *filled(bench, case, case.arguments)])


def other(bench: Bench, case: Case) -> Timing:
    tool, *arguments = filled(bench, case, "floor {file}" if case.other == "floor" else case.other)
    if tool == "fitdistrplus":
        return bench.peer(tool, "features.R", *arguments)
    return Timing(tool, [sys.executable, SCRIPTS / ("floor.py" if tool == "floor" else "run_scipy.py"), *arguments])


def chosen(bench: Bench, cases: list[Case]) -> list[Case]:
    return [case for case in cases if bench.options.only.lower() in case.title.lower()]


def ratio(first: Timing, second: Timing) -> float | None:
    return first.seconds / second.seconds if first.outcome == second.outcome == "ok" else None


def verdict(times: float | None, met: bool) -> list[str]:
    return [figure(times), "yes" if met else "no"] if times else ["n/a", "n/a"]


def command_cell(case: Case) -> str:
    return "`" + case.arguments.format(file="FILE", model="MODEL", out="OUT", rows="N") + "`"


def time_features(bench: Bench) -> str:
    lines = []
    for case in chosen(bench, FEATURES):
        pair = [ours(bench, case), other(bench, case)]
        bench.race(case.title, pair, min(3, bench.options.repeats))
        times = ratio(*pair)
        facts = [pair[0], f"{pair[0].peak_megabytes:.0f}", pair[1].name, pair[1], figure(times) if times else "n/a"]
        lines.append([case.title, command_cell(case), f"{case.rows:,}", *facts])
    return section(
        "Every feature",
        "Whole process. A ratio below 1 means that mdlsel is ahead. It fits its whole catalogue and model 0 on all\n"
        "cores. fitdistrplus fits 8 families (3 to counts, 7 to censored rows) on one core, and bootstraps a known\n"
        "gamma 200 times for intervals. scipy's test is one statistic with 999 draws. The floor imports numpy,\n"
        "scipy.special and pyarrow, reads the file and sorts it.",
        ["Feature", "Command", "Rows", "mdlsel", "Peak MB", "Beside", "Its time", "mdlsel ÷ it"],
        lines,
    )


def tenth(case: Case) -> Case:
    kind, _, count = case.shape.partition("-")
    shape = f"{kind}-{int(count) // 10}" if count else kind
    return case._replace(shape=shape, rows=case.rows if kind == "columns" else case.rows // 10)


def time_growth(bench: Bench) -> str:
    lines = []
    for case in chosen(bench, GROWTH):
        small, large = ours(bench, tenth(case)), ours(bench, case)
        bench.race(case.title, [small, large], 1)
        kind, _, count = case.shape.partition("-")
        size = f"{int(count):,} {kind}" if count else f"{case.rows:,} rows"
        times, memory = ratio(large, small), f"{small.peak_megabytes:.0f}, {large.peak_megabytes:.0f}"
        lines.append([command_cell(case), size, small, large, memory, *verdict(times, (times or 0) <= GROWTH_TARGET)])
    return section(
        "Ten times the size",
        f"Whole process, one run each. The target is a ratio of at most about {GROWTH_TARGET}.",
        ["Command", "Size", "A tenth", "The whole", "Peak MB", "Ratio", "Met"],
        lines,
    )


def time_large(bench: Bench) -> str:
    rows, lines = bench.options.large_rows, []
    for shape in ("gamma", "sorted"):
        for form in ("parquet", "csv", "pipe"):
            path = bench.data(rows, shape, "parquet" if form == "parquet" else "csv")
            source, piped = ("-", path) if form == "pipe" else (path, None)
            select = Timing("mdlsel", [MDLSEL, "select", source, "--jobs", "1"], piped=piped)
            floor = Timing("floor", [sys.executable, SCRIPTS / "floor.py", source], piped=piped)
            spread = [Timing("mdlsel", [MDLSEL, "select", source])] if form == "parquet" else []
            bench.race(f"{shape} {form}", [select, floor, *spread], 1)
            times = ratio(select, floor)
            met = (times or 0) <= LARGE_TARGET and select.peak_megabytes < LARGE_MEGABYTES
            order = "sorted" if shape == "sorted" else "random"
            lines.append([form, order, select, f"{select.peak_megabytes:.0f}", floor, *verdict(times, met)])
            lines[-1].append(spread[0] if spread else "the same")
            if form != "csv":
                path.unlink()
    return section(
        f"`mdlsel select FILE --jobs 1` on {rows:,} rows",
        "One gamma(2.5) column, in one process, so that its peak is all the memory used. The floor reads the\n"
        f"file and sorts each batch. The target is under {LARGE_MEGABYTES} MB, and a ratio of at most {LARGE_TARGET}.",
        ["Input", "Order", "mdlsel", "Peak MB", "Floor", "Ratio", "Met", "On all cores"],
        lines,
    )
