"""Shortcuts from arrays to samples and rankings."""

from pathlib import Path

import numpy as np
import pytest

from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

R = np.random.default_rng
REAL_DATA = Path(__file__).parents[2] / "shared" / "realdata"
needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason="../shared/realdata is absent")


def sample_of(x, high=None, weights=None, **reading):
    arrays = (None if each is None else np.asarray(each, dtype=float) for each in (x, high, weights))
    return make_sample(Summary.of(*arrays), **reading)


def rank(x, *families, criterion="mdl", **reading):
    return select_sample(sample_of(x, **reading), Settings(families, criterion))


def codes(ranking):
    return {note.code for note in ranking.notes}
