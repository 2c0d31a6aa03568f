"""Write the reference pages from the code: `make docs`. A test fails if they are out of date."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from mdlsel.cli import COMMANDS, main
from mdlsel.families.catalogue import CATALOGUE, groups
from mdlsel.report.catalogue import by_domain
from mdlsel.report.schema import SECTIONS

MARK = "<!-- Written by docs/generate.py. Edit the code, and run `make docs`. -->"

COMMANDS_START = """# Commands

## Exit codes and streams

| Code | Meaning |
|---|---|
| 0 | Done |
| 1 | `goodness-of-fit` failed a sample. Nothing else gives 1 |
| 2 | Something could not be done, even if other samples were. It outranks 1 |
| 130 | Interrupted |

Results go to standard output, and errors and progress to standard error. With `--csv`, notes go there too. Bold text
and progress bars appear only on a terminal, and `NO_COLOR` turns off bold and colour. The same input gives the same
bytes.

With several samples, `--plot fit.png` writes a file for each, such as `fit-wait-north.png`, and `--save` writes one
file for all.

## Shell completion

Commands, options, choices and family names complete with one of these lines in the shell's start-up file:

```text
eval "$(_MDLSEL_COMPLETE=bash_source mdlsel)"    # ~/.bashrc
eval "$(_MDLSEL_COMPLETE=zsh_source mdlsel)"     # ~/.zshrc
_MDLSEL_COMPLETE=fish_source mdlsel | source     # ~/.config/fish/completions/mdlsel.fish
```"""

JSON_START = """# JSON

`--json` prints one object for each sample, one a line, in the order of the input, and nothing else on standard output.
Numbers are at full precision. One that is infinite or undefined is `null`. `mdlsel schema` prints the JSON Schema.
[Notes](notes.md) lists the codes of `notes`."""


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def commands() -> list[str]:
    """Each command's help. A section that `select` has too is given once."""
    root = click.Context(main, info_name="mdlsel", terminal_width=110, **main.context_settings)
    blocks, shared = [COMMANDS_START], []
    for name in COMMANDS:
        command = main.get_command(root, name)
        sections = click.Context(command, root, name).get_help().split("\n\n")
        own = [each for each in sections if each not in shared]
        same = [each.partition(":")[0] for each in sections if each in shared]
        blocks += [f"## `mdlsel {name}`", "```text\n" + "\n\n".join(own) + "\n```"]
        blocks += [f"It also takes these sections of `select`'s options: {'; '.join(same)}."] if same else []
        shared = shared or sections
    return blocks


def catalogue() -> list[str]:
    blocks = ["# Catalogue", "`-f` takes these names. [Families](families.md) gives the conventions, and SPECs."]
    for heading, rows in by_domain(CATALOGUE.values()).items():
        blocks += [f"## {heading}", table(("Family", "Parameters", "Other names"), [(f"`{a}`", *b) for a, *b in rows])]
    everything = {
        "default": "Every family above, and the mixtures",
        "all": "Those, the laws of scipy.stats, and your own",
        "single": "Every family above",
        "continuous": "Every family above but those of counts and whole numbers",
    }
    rows = [(f"`{name}`", everything.get(name) or ", ".join(members)) for name, members in groups().items()]
    return [*blocks, "## Groups", table(("Name", "Members"), rows)]


def json_keys() -> list[str]:
    blocks = [JSON_START]
    for heading, keys in SECTIONS.items():
        blocks += [f"## {heading}", table(("Key", "Type", "Meaning"), list(key_rows(keys, "")))]
    return blocks


def key_rows(keys: dict, path: str) -> Iterator[tuple[str, str, str]]:
    """A row for each key. An object whose keys explain themselves takes just one."""
    for name, node in keys.items():
        inner = node.get("items", node).get("properties", {})
        nested = bool(inner) and all("description" in each for each in inner.values())
        meaning = [node.get("description"), f"Present {node['$comment']}" if "$comment" in node else None]
        meaning += ["Keys: " + ", ".join(f"`{key}`" for key in inner)] if inner and not nested else []
        yield f"`{path}{name}`", type_name(node), ". ".join(filter(None, meaning))
        if nested:
            yield from key_rows(inner, f"{path}{name}{'[]' if 'items' in node else ''}.")


def type_name(node: dict) -> str:
    if "type" not in node:
        return ", ".join(f"`{each}`" for each in node.get("enum") or [node["const"]])
    return " or ".join(node["type"]) if isinstance(node["type"], list) else node["type"]


def pages() -> dict[Path, str]:
    made = {"commands": commands(), "catalogue": catalogue(), "json": json_keys()}
    return {
        Path(__file__).with_name(f"{name}.md"): "\n\n".join([*blocks, MARK]) + "\n" for name, blocks in made.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
