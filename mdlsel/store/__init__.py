"""Saved models. docs/saved-models.md specifies the file."""

from mdlsel.store.file import ModelFile, load, save, write
from mdlsel.store.saved import SavedModel, keep

__all__ = ["ModelFile", "SavedModel", "keep", "load", "save", "write"]
