"""The generated pages are up to date, and the examples in the manual and in --help run."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mdlsel.cli import COMMANDS

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(encoding="utf-8"))


def test_generated_pages_are_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `make docs`"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_examples_in_help_run(cli, command):
    examples = re.findall(r"(?m)^ +mdlsel (.*)", cli(*command.split(), "--help").stdout.partition("Examples:")[2])
    assert examples
    for example in examples:
        result = cli(*shlex.split(example))
        assert result.exit_code == 0, f"{example}: {result.output}"


SCRIPTS = [*blocks("recipes.md", "sh"), *blocks("samples.md", "sh"), *blocks("../README.md", "sh")[1:]]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda text: text[:60])
def test_shell_examples_run(cli, script):
    if "jq " in script and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout or Path(script.split()[-1]).stat().st_size


def test_the_readme_shows_what_its_first_command_prints(cli):
    command = blocks("../README.md", "sh")[0].splitlines()[-1]
    assert cli(*shlex.split(command)[1:]).stdout.startswith(blocks("../README.md", "text")[0])


def test_python_examples_run(cli, capsys):
    exec("\n".join(blocks("python.md", "python")), {})
    assert capsys.readouterr().out.startswith("gamma {'shape': ")


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name


def test_every_note_code_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "mdlsel").rglob("*.py"))
    codes = set(re.findall(r'(?:\bNote|_note_once)\(\s*"([a-z-]+)"', source))
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("notes.md", "files.md", "samples.md"))
    assert {"mass", "gzip", "multiline"} <= codes
    assert not {code for code in codes if f"`{code}`" not in pages}
