"""A real scheduler and worker processes on loopback."""

import contextlib
import os
import subprocess
import sys
import time

import distributed
import pytest

from tests.support import COMMAND, grade, marks_in, notebook, solved, write_files

LOCAL = ["--host", "127.0.0.1", "--no-dashboard"]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and a function that adds a worker."""
    with contextlib.ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
        local = stack.enter_context(distributed.LocalCluster(n_workers=0, protocol="tcp://", **options))
        client = stack.enter_context(distributed.Client(local, set_as_default=False))

        def add_worker(**environment):
            count = len(client.nthreads())
            command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, *LOCAL]
            command += ["--nthreads", "1", "--no-nanny", "--local-directory", tmp_path / "scratch"]
            worker = subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL, cwd="/")
            stack.callback(worker.wait)
            stack.callback(worker.kill)
            client.wait_for_workers(count + 1, timeout=60)
            return worker

        yield local.scheduler_address, add_worker


def test_a_killed_worker_costs_nothing_and_an_odd_one_is_refused(cluster, mixed, tmp_path):
    address, add_worker = cluster
    folder, local_marks = mixed

    write_files(tmp_path, {"odd/tables-0.1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tables\nVersion: 0.1\n"})
    add_worker(PYTHONPATH=str(tmp_path / "odd"))
    command = [folder, "--out", tmp_path / "remote", "--scheduler", address]
    assert "tables 0.1, not" in grade(*command, expect=2).stderr

    doomed, _ = add_worker(), add_worker()
    run = subprocess.Popen([*COMMAND, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while len(list(tmp_path.glob("remote/results/*.json"))) < 3 and run.poll() is None:
        time.sleep(0.02)
    doomed.kill()
    said, warned = run.communicate(timeout=200)
    assert "10 graded" in said, warned
    assert "Protection: sandbox" in said
    assert "is refused" in warned
    assert marks_in(tmp_path / "remote") == local_marks


def test_a_scheduler_without_the_grader_gets_one_line(tmp_path):
    absent = "raise ModuleNotFoundError(\"No module named 'grader'\")"
    write_files(tmp_path, {"class/s.ipynb": notebook(solved()), "bare/grader.py": absent})
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *LOCAL, "--port", "0"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=tmp_path / "bare", stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            address = next(line for line in scheduler.stderr if "Scheduler at:" in line).split()[-1]
            said = grade(tmp_path / "class", "--out", tmp_path / "out", "--scheduler", address, expect=2).stderr
        finally:
            scheduler.kill()
    assert said.startswith("grade: the Dask scheduler cannot load the grader (No module named 'grader')")
    assert said.count("\n") == 1


@pytest.mark.parametrize("protocol", ["tls", "pigeon"])
def test_a_scheduler_that_cannot_be_used_gets_one_line(cluster, tmp_path, protocol):
    folder = write_files(tmp_path / "class", {"s.ipynb": notebook(solved())})
    address = cluster[0].replace("tcp", protocol)
    said = grade(folder, "--out", tmp_path / "out", "--scheduler", address, expect=2).stderr
    assert said.startswith(f"grade: cannot reach a Dask scheduler at {address}")
    assert said.count("\n") == 1
