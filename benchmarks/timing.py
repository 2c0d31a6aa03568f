"""Commands raced against each other, for speed.py."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent / "peers"
MDLSEL = Path(sys.executable).with_name("mdlsel")

# A command that takes longer than this runs once. One that takes less is never cut off.
QUICK_SECONDS = 8
# A peer is cut off once it has taken this many times as long as the fastest so far.
CUTOFF_MARGIN = 1.25
# fitter's default list takes many minutes, so any peer is also cut off once it has taken both a minute and this many
# times as long as mdlsel. That is beyond every target.
DECISIVE_RATIO = 50
DECISIVE_SECONDS = 60

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Peer:
    """Another tool, and the interpreter that runs its script. The version is None if it is not installed."""

    name: str
    interpreter: str | Path
    version: str | None
    remedy: str


@dataclass
class Timing:
    """One command and the times that it took. `outcome` is "ok", "cut off", "failed" or "missing"."""

    name: str
    command: Command
    is_peer: bool = False
    prints_own_time: bool = False
    outcome: str = "ok"
    #: A file that is piped to the command.
    piped: Path | None = None
    #: The most that any one of its processes has held.
    peak_megabytes: float = 0
    runs: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        """The median of the runs; a lower bound if the command was cut off."""
        return statistics.median(self.runs)

    @property
    def has_time(self) -> bool:
        return self.outcome in ("ok", "cut off") and bool(self.runs)

    def __str__(self) -> str:
        if not self.has_time:
            return self.outcome
        return f"{'> ' if self.outcome == 'cut off' else ''}{figure(self.seconds)}"

    def run(self, limit: float) -> float:
        """Run the command once, for at most `limit` seconds, and return its wall time."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            feed = subprocess.Popen(["cat", self.piped], stdout=subprocess.PIPE) if self.piped else nullcontext()
            with feed as cat:
                stdin = cat.stdout if cat else subprocess.DEVNULL
                process = subprocess.Popen(self.command, stdin=stdin, stdout=output, stderr=errors)
                # wait(timeout) polls, and would add up to 50 ms to the time.
                timer = threading.Timer(limit, process.kill)
                timer.start()
                try:
                    _, status, usage = os.wait4(process.pid, 0)
                finally:
                    timer.cancel()
            elapsed = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
            self.peak_megabytes = max(self.peak_megabytes, megabytes)
            output.seek(0)
            errors.seek(0)
            if process.returncode == 0 or (process.returncode == 1 and "goodness-of-fit" in self.command):
                self.runs.append(float(output.read().split()[-1]) if self.prints_own_time else elapsed)
            elif elapsed >= limit and not self.prints_own_time:
                self.outcome, self.runs = "cut off", [limit]
            else:
                self.outcome = "failed"
                log(f"{self.name} ended with code {process.returncode}:")
                log(errors.read().decode(errors="replace")[-2000:])
        return elapsed


@dataclass
class Bench:
    """The settings of one run, and every timing made so far."""

    options: argparse.Namespace
    peers: dict[str, Peer]
    directory: Path
    timings: list[Timing] = field(default_factory=list)

    def data(self, rows: int, shape: str = "gamma", form: str = "csv") -> Path:
        """A file of one of the shapes in inputs.py. Another process makes it, as a child inherits our peak memory."""
        path = self.directory / f"{shape}-{rows}.{form}"
        if not path.exists():
            subprocess.run([sys.executable, SCRIPTS.parent / "inputs.py", shape, str(rows), path], check=True)
        return path

    def peer(self, name: str, script: str, *arguments: str | Path, prints_own_time: bool = False) -> Timing:
        peer = self.peers[name]
        return Timing(
            name,
            [peer.interpreter, SCRIPTS / script, *arguments],
            is_peer=True,
            prints_own_time=prints_own_time,
            outcome="ok" if peer.version else "missing",
        )

    def race(self, title: str, timings: list[Timing], repeats: int) -> None:
        """Run the commands, mdlsel's first, round after round, so that a change in load falls on all of them."""
        self.timings += timings
        running = [timing for timing in timings if timing.outcome == "ok"]
        log(f"Timing {title}: {', '.join(timing.name for timing in running)}")
        for turn in range(repeats):
            for timing in list(running):
                elapsed = timing.run(self.limit(timing, timings))
                if timing.outcome != "ok" or (turn == 0 and elapsed > QUICK_SECONDS):
                    running.remove(timing)

    def limit(self, timing: Timing, rivals: list[Timing]) -> float:
        """The seconds after which a command is cut off."""
        limits = [self.options.limit]
        if timing.is_peer and not (timing.runs or timing.prints_own_time or self.options.no_cutoff):
            ours = rivals[0]
            limits.append(max(DECISIVE_SECONDS, DECISIVE_RATIO * ours.seconds if ours.has_time else 0))
            if leader := fastest_peer(rivals):
                limits.append(max(QUICK_SECONDS, CUTOFF_MARGIN * leader.seconds))
        return min(limits)


def fastest_peer(timings: Iterable[Timing]) -> Timing | None:
    timed = [timing for timing in timings if timing.is_peer and timing.has_time]
    return min(timed, key=lambda timing: timing.seconds, default=None)


def speed_up(ours: Timing, peer: Timing | None, target: float | None) -> list[str]:
    """The cells for the ratio of the times, its target, and whether that is met."""
    wanted = f"≥ {target}" if target else "none"
    if ours.outcome != "ok" or peer is None or not peer.has_time:
        return ["n/a", wanted, "n/a"]
    ratio = peer.seconds / ours.seconds
    is_bound = peer.outcome == "cut off"
    if target is None:
        met = "n/a"
    elif ratio >= target:
        met = "yes"
    else:
        met = "unknown" if is_bound else "no"
    return [f"{'> ' if is_bound else ''}{figure(ratio)}", wanted, met]


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def section(title: str, text: str, header: list[str], lines: Sequence[Sequence[object]]) -> str:
    table = [header, ["---:"] * len(header), *lines]
    return f"\n## {title}\n\n{text}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in table)


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
