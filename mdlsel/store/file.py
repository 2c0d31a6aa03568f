"""The model file: all the samples of a run, as one JSON document."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mdlsel import __version__
from mdlsel.families.family import Family
from mdlsel.messages import MdlselError
from mdlsel.store.fields import Damaged, Fields, Json
from mdlsel.store.saved import SavedModel, keep, read_entry
from mdlsel.tables.table import shown, tidy

FORMAT = "mdlsel-model"
VERSION = 1
_FIRST_BYTES = 4096
#: A sample's source, column and group.
Place = tuple[str | None, str | None, str | None]


@dataclass(frozen=True, eq=False)
class ModelFile:
    """The models of a file, in their order. `file["wait"]` and `file["wait", "north"]` pick one."""

    models: tuple[SavedModel, ...]
    #: The column whose values name the groups.
    by: str | None = None

    def __iter__(self) -> Iterator[SavedModel]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, key: int | str | tuple[str | None, str | None]) -> SavedModel:
        if isinstance(key, int):
            return self.models[key]
        return self.find(key) if isinstance(key, str) else self.find(*key)

    @property
    def distribution(self) -> Any:
        """The law of the only model."""
        return self.find().distribution

    def matching(self, column: str | None = None, group: str | None = None, source: str | None = None) -> ModelFile:
        """The models that have these names, exactly or else in another letter case. None matches any."""
        found = self.models
        for key, name in (("column", column), ("group", group), ("source", source)):
            if name is None:
                continue
            names = [getattr(model, key) for model in found]
            same = [own == name for own in names]
            if not any(same):
                same = [own is not None and tidy(own).casefold() == tidy(str(name)).casefold() for own in names]
            if not any(same):
                raise MdlselError(f"there is no saved model for the {key} {shown(str(name))}; {_choices(key, names)}")
            found = tuple(model for model, kept in zip(found, same, strict=True) if kept)
        return ModelFile(found, self.by)

    def find(self, column: str | None = None, group: str | None = None, source: str | None = None) -> SavedModel:
        """The one model that has these names."""
        found = self.matching(column, group, source).models
        for key in ("column", "group", "source"):
            if len(set(names := [getattr(model, key) for model in found])) > 1:
                raise MdlselError(f"several models were saved, so name a {key}: {_choices(key, names)}")
        return found[0]


def _choices(key: str, names: Sequence[str | None]) -> str:
    known = [shown(name) for name in dict.fromkeys(names) if name is not None]
    more = f" and {len(known) - 10:,} more" if len(known) > 10 else ""
    return f"the file has {', '.join(known[:10])}{more}" if known else f"the file names no {key}"


def write(path: str | os.PathLike[str], entries: Iterable[tuple[Place, Json]], by: str | None = None) -> None:
    """Write the entries that `keep` gave. The file appears only once it is whole."""
    from mdlsel.tables.writing import replacing

    models = [dict(zip(("source", "column", "group"), place, strict=True)) | entry for place, entry in entries]
    document = {"format": FORMAT, "version": VERSION, "written_by": f"mdlsel {__version__}", "by": by, "models": models}
    text = json.dumps(document, indent=1, allow_nan=False, default=lambda value: value.tolist())
    # Each list of numbers goes on one line. Text can't be touched, as JSON escapes the line ends within it.
    text = re.sub(r"\[\n[-+\d\s.,enul]+\]", lambda match: "[" + " ".join(match[0][1:-1].split()) + "]", text)
    with replacing(os.fspath(path)) as file:
        file.write(text.encode() + b"\n")


def save(results: Any, path: str | os.PathLike[str]) -> None:
    """Keep the model of a result of `select` or `estimate`, or those of a dict of results by the names of columns."""
    named = results if isinstance(results, Mapping) else {None: results}
    if not named or not all(hasattr(getattr(result, "ranking", result), "best") for result in named.values()):
        raise MdlselError("save takes a result of select, estimate or goodness_of_fit, or a dict of them")
    write(path, [((None, name if name is None else str(name), None), keep(each)) for name, each in named.items()])


def load(path: str | os.PathLike[str], families: Sequence[Family] = ()) -> ModelFile:
    """Open a model file, or '-' for standard input. `families` are your own, where no installed package adds them."""
    name = os.fspath(path)
    try:
        return _read(_document(name), families)
    except OSError as error:
        raise MdlselError(f"{name} can't be read: {error.strerror or error}") from None
    except RecursionError:
        raise MdlselError(f"{name} is damaged: it is nested too deeply") from None
    except Damaged as error:
        raise MdlselError(f"{name} is damaged: {error}") from None
    except MdlselError as error:
        raise MdlselError(f"{name} can't be opened: {error}") from None


def _document(name: str) -> Json:
    foreign = MdlselError("it is not a model file; write one with --save")
    with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
        start = file.read(_FIRST_BYTES)
        # A table given in a model's place may be huge, or endless.
        if not start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
            raise foreign if start else Damaged("it is empty")
        data = start + file.read()
    try:
        document = json.loads(data)
    except ValueError as error:
        raise Damaged(f"it is not valid JSON ({error})") if FORMAT.encode() in data else foreign from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise foreign
    return document


def _read(document: Json, families: Sequence[Family]) -> ModelFile:
    top = Fields(document)
    if (version := top.number("version", 1)) > VERSION:
        raise MdlselError(f"it has format version {version:g}, and this release reads up to {VERSION}; upgrade mdlsel")
    return ModelFile(tuple(read_entry(entry, families) for entry in top.children("models")), top.optional_text("by"))
