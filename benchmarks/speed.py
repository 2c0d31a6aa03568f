"""Time mdlsel beside other tools, in one run, and print Markdown tables. `make bench` runs it.

parts:
  select    the whole process of `mdlsel select FILE` beside fitdistrplus, fitter and distfit
  help      `mdlsel --help` beside `python -c "import click"`
  warm      one sample of 1,000 rows once started, beside distfit
  features  every feature beside another tool that does the same job, or a floor
  all       `mdlsel select -f all` beside fitter's default list (minutes)
  growth    the cost of ten times the rows, columns or groups (minutes)
  large     1e8 rows of Parquet, CSV and a pipe, beside reading and sorting them (minutes; 4 GB of scratch files)

The mdlsel that is timed is the one installed for the Python that runs this script. The exit code is 1 if a command
failed; a missed target or a missing peer is only reported.
"""

import argparse
import importlib.metadata
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from features import time_features, time_growth, time_large
from timing import MDLSEL, QUICK_SECONDS, SCRIPTS, Bench, Peer, Timing, fastest_peer, figure, section, speed_up

# How many times faster than the fastest peer mdlsel should be.
SELECT_TARGETS = {1_000: 2, 100_000: 6, 1_000_000: 40}
ALL_TARGET = 10
WARM_TARGET = 5
# How many times as long as importing click `--help` may take.
HELP_TARGET = 3


def time_select(bench: Bench) -> str:
    names = ["fitdistrplus", "fitter", "distfit"]
    order = names
    lines = []
    for rows in bench.options.rows:
        path = bench.data(rows)
        ours = Timing("mdlsel", [MDLSEL, "select", path])
        floor = Timing("floor", [sys.executable, SCRIPTS / "floor.py", path])
        peers = {
            "fitdistrplus": bench.peer("fitdistrplus", "run_fitdistrplus.R", path),
            "fitter": bench.peer("fitter", "run_fitter.py", "common", path),
            "distfit": bench.peer("distfit", "run_distfit.py", path),
        }
        bench.race(f"select, {rows:,} rows", [ours, floor, *(peers[name] for name in order)], bench.options.repeats)
        leader = fastest_peer(peers.values())
        lines.append([f"{rows:,}", ours, *peers.values(), floor, *speed_up(ours, leader, SELECT_TARGETS.get(rows))])
        if leader:
            # The likely winner goes first at the next size, so that the others are cut off early.
            order = [leader.name, *(name for name in names if name != leader.name)]
    return section(
        "`mdlsel select FILE`",
        "Whole process, one CSV column of gamma(2.5) values. mdlsel fits its default catalogue, fitdistrplus 8\n"
        "families, fitter its common list on one worker, and distfit its default list. The floor imports numpy,\n"
        "scipy.special and pyarrow, reads the file and sorts it. The speed-up is over the fastest peer.",
        ["Rows", "mdlsel", *names, "Floor", "Speed-up", "Target", "Met"],
        lines,
    )


def time_help(bench: Bench) -> str:
    ours = Timing("mdlsel", [MDLSEL, "--help"])
    click = Timing("click", [sys.executable, "-c", "import click"])
    # Runs this short are noisy, and cheap.
    bench.race("help", [ours, click], 4 * bench.options.repeats)
    ratio = met = "n/a"
    if ours.outcome == click.outcome == "ok":
        ratio = figure(ours.seconds / click.seconds)
        met = "yes" if ours.seconds < HELP_TARGET * click.seconds else "no"
    return section(
        "`mdlsel --help`",
        "Whole process.",
        ["mdlsel", '`python -c "import click"`', "Times as long", "Target", "Met"],
        [[ours, click, ratio, f"< {HELP_TARGET}", met]],
    )


def time_warm(bench: Bench) -> str:
    rows, samples = 1000, 7
    arguments = [bench.data(rows * (samples + 1)), str(rows)]
    ours = Timing("mdlsel", [sys.executable, SCRIPTS / "warm.py", "mdlsel", *arguments], prints_own_time=True)
    distfit = bench.peer("distfit", "warm.py", "distfit", *arguments, prints_own_time=True)
    bench.race("warm", [ours, distfit], bench.options.repeats)
    return section(
        "`mdlsel.select(array)`",
        f"For one sample once started: the median over {samples} different samples, beside distfit's default list.",
        ["Rows", "mdlsel", "distfit", "Speed-up", "Target", "Met"],
        [[f"{rows:,}", ours, distfit, *speed_up(ours, distfit, WARM_TARGET)]],
    )


def time_all(bench: Bench) -> str:
    rows = 1000
    ours = Timing("mdlsel", [MDLSEL, "select", bench.data(rows), "-f", "all"])
    fitter = bench.peer("fitter", "run_fitter.py", "default", bench.data(rows))
    bench.race("all", [ours, fitter], bench.options.repeats)
    return section(
        "`mdlsel select FILE -f all`",
        "Whole process, beside fitter's default list on one worker. As by default, fitter gives up a fit after 30 s.",
        ["Rows", "mdlsel", "fitter", "Speed-up", "Target", "Met"],
        [[f"{rows:,}", ours, fitter, *speed_up(ours, fitter, ALL_TARGET)]],
    )


PARTS = {"select": time_select, "help": time_help, "warm": time_warm, "all": time_all}
PARTS |= {"features": time_features, "growth": time_growth, "large": time_large}
DEFAULT_PARTS = ("select", "help", "warm", "features")


def find_peers(environment: Path) -> dict[str, Peer]:
    """Ask each peer for its version. Loading it also fills the caches that its first timed run would pay for."""

    def find(name: str, interpreter: str | Path, arguments: list[str], remedy: str) -> Peer:
        try:
            version = subprocess.run([interpreter, *arguments], capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            return Peer(name, interpreter, None, remedy)
        return Peer(name, interpreter, version.split()[-1], remedy)

    peers = [
        find(
            "fitdistrplus",
            "Rscript",
            ["-e", 'library(fitdistrplus); cat(format(packageVersion("fitdistrplus")))'],
            'install R and the package: `apt-get install r-cran-fitdistrplus`, or `install.packages("fitdistrplus")`',
        )
    ]
    for name in ("fitter", "distfit"):
        code = f"import {name}, importlib.metadata as m; print(m.version('{name}'))"
        remedy = "`make bench` installs it from benchmarks/peers/requirements.txt"
        peers.append(find(name, environment.absolute() / "bin" / "python", ["-c", code], remedy))
    return {peer.name: peer for peer in peers}


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.machine())


def preamble(bench: Bench) -> str:
    """The machine, the versions, and whatever limits the comparison."""
    versions = [f"{name} {importlib.metadata.version(name)}" for name in ("mdlsel", "numpy", "scipy", "pyarrow")]
    versions += [f"{peer.name} {peer.version}" for peer in bench.peers.values() if peer.version]
    lines = [
        "# Speed\n",
        f"- {processor()}, {os.cpu_count()} cores, {platform.system()}; load {os.getloadavg()[0]:.1f} at the start.",
        f"- Python {platform.python_version()}, {', '.join(versions)}.",
        f"- Wall seconds: the median of interleaved runs, or one run of a command that takes over {QUICK_SECONDS} s.",
        '- "> t": cut off after t seconds.',
    ]
    lines += [f"- **{peer.name} is missing**: {peer.remedy}." for peer in bench.peers.values() if not peer.version]
    origin = json.loads(importlib.metadata.distribution("mdlsel").read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        lines.append("- **This is an editable install**, which may start more slowly than the one `make bench` times.")
    return "\n".join(lines)


def count(text: str) -> int:
    """A positive whole number, which may be written as 1e5."""
    value = float(text)
    if value < 1 or not value.is_integer():
        raise ValueError(text)
    return int(value)


def counts(text: str) -> list[int]:
    return [count(item) for item in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="the parts to run (default: the first four)")
    add("--rows", type=counts, default=list(SELECT_TARGETS), help="sizes for `select` (default: 1e3,1e5,1e6)")
    add("--large-rows", type=count, default=10**8, metavar="ROWS", help="the size for `large` (default: 1e8)")
    add("--only", default="", metavar="TEXT", help="only the rows of `features` and `growth` that have this text")
    add("--repeats", type=count, default=5, help="runs of each quick command (default: 5)")
    add("--peers", type=Path, default=Path(".venv-bench"), metavar="VENV", help="where fitter and distfit are")
    add("--no-cutoff", action="store_true", help="let slow peers run to their end, or to --limit")
    add("--limit", type=count, default=600, metavar="SECONDS", help="cut off any command after this (default: 600)")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"no part is called {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if not MDLSEL.exists():
        parser.error(f"mdlsel is not installed for {sys.executable}: run `make bench`")
    return options


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(options, find_peers(options.peers), Path(directory))
        print(preamble(bench), flush=True)
        for part in options.parts or DEFAULT_PARTS:
            print(PARTS[part](bench), flush=True)
    return int(any(timing.outcome == "failed" for timing in bench.timings))


if __name__ == "__main__":
    sys.exit(main())
