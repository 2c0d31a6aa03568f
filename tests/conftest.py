"""Fixtures for running the command."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from mdlsel.cli import main

# As in the command's own process. It has to come before numpy is imported, which mdlsel.cli does not do.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

ROOT = Path(__file__).parents[1]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run mdlsel in this process, in a scratch folder that has `sample_data`. JSON lines become `records`."""
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MDLSEL_JOBS", "1")

    def run(*arguments, stdin=None, **settings):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False, **settings)
        assert "Traceback" not in result.stderr, result.stderr
        if "--json" in arguments:
            result.records = [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture(scope="module")
def cluster():
    """The address of a Dask cluster of two processes on this machine."""
    import dask
    from distributed import LocalCluster

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
        ) as local,
    ):
        yield local.scheduler_address
