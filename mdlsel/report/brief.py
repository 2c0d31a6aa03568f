"""Many samples as one table, a row at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mdlsel.messages import Note, counted
from mdlsel.report.text import bold, fitted, notes_block, paragraph, printable, table_line, title_of, width_of

Origin = tuple[str | None, str | None, str | None]

#: Rows are printed before the later ones are known, so columns get room for what may come.
_ROOM = {"Rows": 7, "Best family": 22, "Model": 22, "Prob.": 6, "Error": 5, "Verdict": 9}
#: Notes on a file, which every one of its samples carries.
_SHARED = ("left-out", "no-group")


class BriefTable:
    def __init__(self, origins: Sequence[Origin], several_files: bool) -> None:
        """`origins` are those that are known so far."""
        self._several_files = several_files
        self._only_groups = not several_files and len({origin[1] for origin in origins}) == 1
        self._name_width = max(6, *(width_of(self._name(origin)) for origin in origins))
        self._widths: list[int] = []
        self._align = ""
        self._rows = 0
        self._shared: dict[Note, None] = {}
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[str, str]] = {}

    def _name(self, origin: Origin) -> str:
        source, column, group = origin
        if self._only_groups and group is not None:
            return printable(group)
        return printable(title_of(source if self._several_files else None, column, group))

    def row(self, origin: Origin, cells: Mapping[str, str], notes: Sequence[Note]) -> str:
        """A sample's line, under the headings if it is the first."""
        name, lines = self._name(origin), []
        if not self._widths:
            self._align = "<" + "".join("<" if cell[:1].isalpha() else ">" for cell in cells.values())
            widths = (max(len(heading), len(cell), _ROOM.get(heading, 9)) for heading, cell in cells.items())
            self._widths = fitted([self._name_width + 2 * self._several_files, *widths], self._align)
            title = title_of(None if self._several_files else origin[0], origin[1] if self._only_groups else None, None)
            lines = [bold(paragraph(title))] if title else []
            lines.append(bold(table_line(["Sample", *cells], self._widths, self._align)))
        self._rows += 1
        self._shared |= dict.fromkeys(note for note in notes if note.code in _SHARED)
        for code, message in {note.code: note.message for note in notes if note.code not in _SHARED}.items():
            self._counts[code] += 1
            self._first.setdefault(code, (name, message))
        return "\n".join([*lines, table_line([name, *map(printable, cells.values())], self._widths, self._align)])

    def notes(self) -> str:
        """Each kind of note once, from the first sample that had it."""
        notes = list(self._shared)
        for code, (name, message) in self._first.items():
            others = self._counts[code] - 1
            more = f" (and {counted(others, 'other')})" if others else ""
            notes.append(Note(code, f"{name}{more}: {message}"))
        ending = paragraph("--full gives each sample's parameters, ranking and notes.") if self._rows else ""
        return "\n".join(filter(None, [notes_block(notes), ending]))
