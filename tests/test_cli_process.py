"""The command as a process: exit codes, streams, terminals and what it imports."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from mdlsel.cli import select

DATA = Path(__file__).parents[1] / "sample_data"
MDLSEL = [sys.executable, "-m", "mdlsel"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def imported(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *MDLSEL[1:], *arguments], text=True, check=True, **PIPES)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", [[], ["select"], ["estimate"], ["goodness-of-fit"], ["resolvability"], ["score"]])
def test_help_needs_no_numpy(command):
    modules = imported(*command, "--help")
    assert "click" in modules and "numpy" not in modules


@pytest.mark.parametrize("file", ["waits.csv", "latency.parquet"])
def test_select_imports_nothing_slow(file):
    slow = {"scipy.stats", "scipy.optimize", "scipy.linalg", "pandas", "matplotlib", "pyarrow.compute", "rich"}
    modules = imported("select", DATA / file)
    assert "numpy" in modules and not modules & (slow | {"concurrent.futures.process", "scipy.special"})


def test_the_shortcut_gives_scipys_own_functions():
    code = """
from mdlsel.cli.startup import defer_special
defer_special()
from scipy import special as quick
loaded = {name: value for name, value in vars(quick).items() if not name.startswith("_")}
assert "gammainc" in loaded and "logsumexp" not in loaded and quick.logsumexp([0.0]) == 0
import scipy.special, scipy.stats
assert all(value is getattr(scipy.special, name) for name, value in loaded.items())
assert abs(scipy.stats.gamma(1).median() - 0.693147) < 1e-6
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("arguments", [["choose"], ["select"], ["select", "x.csv", "--criterion", "best"], []])
def test_a_wrong_call_exits_with_2(cli, arguments):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")


def test_a_bug_exits_with_2_and_costs_only_its_sample(cli, monkeypatch):
    from click.testing import CliRunner

    from mdlsel.cli import main

    monkeypatch.setattr(select.Select, "analyse", lambda *_: 1 / 0)
    result = CliRunner().invoke(main, ["select", "sample_data/engel.csv", "--json"])
    assert result.exit_code == 2 and result.stdout.count("internal error: ZeroDivisionError") == 2
    monkeypatch.setattr(select, "Select", None)
    assert CliRunner().invoke(main, ["select", "sample_data/engel.csv"]).exit_code == 2


def test_a_dead_worker_names_its_sample(cli, monkeypatch):
    analyse = select.Select.analyse
    monkeypatch.setattr(
        select.Select, "analyse", lambda job, data, at: os._exit(1) if at.column == "income" else analyse(job, data, at)
    )
    result = cli("select", "sample_data/engel.csv", "-f", "gamma", "-j", 2, "--json")
    assert result.exit_code == 2 and "engel.csv: income: the worker died" in result.stderr
    assert result.records[1]["best_family"] == "gamma"


@pytest.mark.parametrize(("command", "code"), [("select", 0), ("goodness-of-fit", 2)])
def test_a_closed_pipe_is_quiet_and_passes_no_gate(command, code):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MDLSEL, command, DATA / "waits.csv", "-f", "gamma"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


def test_ctrl_c_exits_with_130_and_ends_the_workers():
    command = [*MDLSEL, "select", *[DATA / "waits.csv"] * 500, "--json", "-j", "2"]
    with subprocess.Popen(command, start_new_session=True, **PIPES) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors) == (130, b"")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def on_terminal(arguments, **environment):
    """What the command writes to a terminal. The progress bar is due at once."""
    ours, theirs = pty.openpty()
    code = "from mdlsel.cli import main, progress; progress._PATIENCE = 0; progress._REDRAW = 0.001; main()"
    environment = {"TERM": "xterm", "LANG": "C.UTF-8", **environment}
    text = b""
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := os.read(ours, 1 << 16):
                text += chunk
    os.close(ours)
    return text.decode()


def test_a_terminal_gets_bold_and_progress_unless_no_color():
    arguments = ["select", DATA / "engel.csv", "-f", "gamma", "-j", "1"]
    text = on_terminal(arguments)
    assert "\x1b[1m" in text and "Fitting" in text
    assert "\x1b[1m" not in on_terminal(arguments, NO_COLOR="1")


def test_the_bytes_do_not_depend_on_workers_or_threads():
    def output(count):
        command = [*MDLSEL, "select", DATA / "engel.csv", "--json", "-j", count]
        return subprocess.run(command, env=os.environ | {"OPENBLAS_NUM_THREADS": count}, check=True, **PIPES).stdout

    assert output("1") == output("2")


def test_an_ascii_stream_gets_a_readable_report():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*MDLSEL, "select", DATA / "waits.csv", "-f", "gamma"], env=environment, check=True, **PIPES)
    assert done.stdout.isascii() and b"####" in done.stdout


def test_the_shell_completes_commands_options_and_families(cli):
    def completions(words):
        environment = {"_MDLSEL_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return [line.partition(",")[2] for line in cli(env=environment).stdout.split()]

    assert completions("mdlsel sel") == ["select"]
    assert completions("mdlsel select --crit") == ["--criterion"]
    assert completions("mdlsel select -f wei") == ["weibull"]
