"""The ordered map: in this process, on a pool, and on a Dask cluster on the loopback address."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice

import psutil
import pytest

from mdlsel.batch.workers import Workers
from mdlsel.messages import MdlselError


def square(item):
    if item == "refuse":
        raise MdlselError("refused")
    if item == "fatal":
        os._exit(1)
    time.sleep(0.05 * (item == 0))  # so that later items finish first
    return item * item


def die_once(marker, item):
    if item == 3 and not marker.exists():
        marker.touch()
        os._exit(1)
    return square(item)


def lost(item):
    return f"lost {item}"


@pytest.mark.parametrize("jobs", [1, 2, 3])
def test_results_keep_their_order(jobs):
    with Workers(jobs) as workers:
        assert list(workers.map(square, range(60), lost)) == [i * i for i in range(60)]


def test_one_item_starts_no_process():
    with Workers(4) as workers:
        assert list(workers.map(lambda _: os.getpid(), [1], lost)) == [os.getpid()]


def test_results_stream_from_endless_items():
    with Workers(2) as workers:
        assert list(islice(workers.map(square, count(), lost), 3)) == [0, 1, 4]


def test_leaving_while_results_are_on_their_way_does_not_hang():
    for _ in range(5):
        with Workers(2) as workers:
            assert len(next(workers.map(bytes, [5_000_000] * 16, lost))) == 5_000_000


def test_an_error_reaches_the_caller():
    with Workers(2) as workers, pytest.raises(MdlselError, match="refused"):
        list(workers.map(square, [1, "refuse", 2], lost))


def test_a_death_by_chance_loses_nothing(tmp_path):
    with Workers(2) as workers:
        results = list(workers.map(partial(die_once, tmp_path / "died"), range(30), lost))
    assert (tmp_path / "died").exists()
    assert results == [i * i for i in range(30)]


def test_only_the_item_that_kills_its_worker_is_lost():
    with Workers(2) as workers:
        results = list(workers.map(square, [0, 1, "fatal", 3, 4, "fatal", 6], lost))
    assert results == [0, 1, "lost fatal", 9, 16, "lost fatal", 36]


SLEEPERS = """
import time
from mdlsel.batch.workers import Workers
with Workers(2) as workers:
    for result in workers.map(time.sleep, [0, 600, 600], str):
        print("started", flush=True)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(ending):
    command = [sys.executable, "-c", SLEEPERS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.send_signal(ending)
        assert len(children) >= 2
        # The pipe closes only when every process that holds it has ended.
        assert parent.communicate(timeout=60)[0] == b""


def test_a_cluster_takes_the_same_path(cluster):
    with Workers(1, cluster) as workers:
        assert os.getpid() not in set(workers.map(lambda _: os.getpid(), range(4), lost))
        assert list(workers.map(square, [0, 1, "fatal", 3], lost)) == [0, 1, "lost fatal", 9]


def test_a_cluster_that_loses_its_workers_ends_the_run_and_names_the_sample(cli, monkeypatch):
    from distributed import LocalCluster

    from mdlsel.batch import workers

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **settings) as cluster:
        connect = Workers._connect

        def connect_and_lose(self, address):
            connect(self, address)
            cluster.sync(cluster.workers[0].close)
            monkeypatch.setattr(workers, "_PATIENCE", 0.2)

        monkeypatch.setattr(Workers, "_connect", connect_and_lose)
        result = cli("select", "sample_data/engel.csv", "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 2
    assert "no worker" in result.stderr and "sample_data/engel.csv: income" in result.stderr
