"""A shortcut through the slowest import, for the command's own process. The Python API never takes it."""

import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_PACKAGE = "scipy.special"


def defer_special() -> None:
    """Make `from scipy import special` load only the compiled functions, and the rest when it is first used.

    The whole package takes ten times as long, nearly all of it to support array libraries other than numpy. The
    functions are the very objects that the package exports, so no result changes.
    """
    if _PACKAGE in sys.modules or not (spec := find_spec(_PACKAGE)):
        return
    stand_in = ModuleType(_PACKAGE)
    vars(stand_in)["__getattr__"] = lambda name: getattr(import_module(_PACKAGE), name)
    # A package that has not been run still lets its modules be found.
    sys.modules[_PACKAGE] = module_from_spec(spec)
    try:
        with suppress(ImportError):  # a scipy that is laid out otherwise loads in the usual way
            compiled = import_module(f"{_PACKAGE}._ufuncs")
            vars(stand_in).update({name: getattr(compiled, name) for name in compiled.__all__})
            vars(sys.modules["scipy"])["special"] = stand_in
    finally:
        del sys.modules[_PACKAGE]
