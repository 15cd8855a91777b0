"""No step outlasts the watchdog, whatever state the kernel is in. Whatever runs away here also stops by itself."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from grader.portable.cell_running.hosts import KernelLost
from grader.stages.execution import activity, scratch
from grader.stages.execution.channel import BadMessage, Channel
from grader.stages.execution.client import Kernel
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.limits import MB
from grader.stages.execution.outputs import Outputs
from grader.stages.execution.processes import LaunchFailure
from grader.stages.execution.settings import LaunchSettings


@pytest.fixture(scope="module")
def launcher():
    with Launcher(LaunchSettings(sandbox=False)) as launcher:
        yield launcher


@pytest.fixture
def kernel(launcher):
    with contextlib.closing(Kernel(launcher, {}, {})) as kernel:
        yield kernel


def value_of(kernel, source):
    kernel.run_cell(1, source, outputs := Outputs(), 60)
    return int(outputs.items[-1]["data"]["text/plain"])


def cause_of_loss(step, *arguments):
    with pytest.raises(KernelLost) as lost:
        step(*arguments)
    return lost.value.cause


@pytest.mark.parametrize(("sent", "cause"), [(signal.SIGKILL, "death"), (signal.SIGSTOP, "time")])
def test_sending_to_a_kernel_that_is_gone_or_does_not_read(kernel, sent, cause):
    os.kill(value_of(kernel, "import os; os.getpid()"), sent)
    assert cause_of_loss(kernel.request, 0.3, bytes(20 * MB)) == cause


def test_a_kernel_that_dies_while_its_child_keeps_the_connection_open(kernel):
    source = "import os, time\nif os.fork():\n    os._exit(1)\ntime.sleep(60)"
    assert cause_of_loss(kernel.run_cell, 1, source, Outputs(), 30) == "death"


def test_waiting_for_a_busy_core_is_not_charged(kernel):
    work = "import time\nend = time.process_time() + 0.7\nwhile time.process_time() < end:\n    pass\n1"
    spin = [sys.executable, "-c", "import time\nend = time.time() + 60\nwhile time.time() < end: pass"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(4)]
    try:
        for pid in (value_of(kernel, "import os; os.getpid()"), *(rival.pid for rival in rivals)):
            os.sched_setaffinity(pid, {min(os.sched_getaffinity(0))})
        kernel.run_cell(2, work, outputs := Outputs(), 1.5)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert outputs.items[-1]["data"]["text/plain"] == "1"


def test_the_death_of_a_supervisor_is_not_the_students():
    with Launcher(LaunchSettings(fresh=True)) as launcher:
        kernel = Kernel(launcher, {}, {})
        os.kill(value_of(kernel, "import os; os.getppid()"), signal.SIGKILL)
        cause_of_loss(kernel.run_cell, 2, "import time; time.sleep(60)", Outputs(), 30)
        with pytest.raises(LaunchFailure):
            kernel.close()


@pytest.mark.parametrize("idle_core", [True, False], ids=["on a quiet machine", "on a busy one"])
def test_sleep_is_charged_where_the_system_calls_it_running(launcher, monkeypatch, idle_core):
    monkeypatch.setattr(activity, "SYSTEM_REPORTS_SLEEP", False)
    monkeypatch.setattr(activity, "_FREE_CORE", -1 if idle_core else float("inf"))
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    with contextlib.closing(Kernel(launcher, {}, {})) as kernel:
        assert cause_of_loss(kernel.run_cell, 1, "import time; time.sleep(12)", Outputs(), 0.5) == "time"


def test_runaway_processes_are_ended_where_nothing_refuses_them(kernel):
    source = "import subprocess\n[p.wait() for p in [subprocess.Popen(['sleep', '20']) for _ in range(40)]]"
    assert cause_of_loss(kernel.run_cell, 1, source, Outputs(), 30) == "processes"


def test_the_two_kernels_of_a_launcher_cannot_reach_each_other():
    with (
        Launcher(LaunchSettings(fresh=True)) as launcher,
        contextlib.closing(Kernel(launcher, {}, {})) as students,
        contextlib.closing(Kernel(launcher.for_tests(), {"expected": b"1"}, {})) as tests,
    ):
        pid = value_of(tests, "import os; os.getpid()")
        folder = psutil.Process(pid).cwd()
        for attempt in (f"open('{folder}/expected')", f"open('/proc/{pid}/mem')", f"import os; os.kill({pid}, 0)"):
            assert students.run_cell(1, attempt, Outputs(), 60)["failure"][0].startswith("PermissionError")


def test_a_kernel_without_a_supervisor_ends_when_the_grader_is_killed(tmp_path):
    cell = f"import os, time; open('{tmp_path}/pid', 'w').write(str(os.getpid()))\n"
    cell += "os.kill(os.getppid(), 9); time.sleep(60)"
    script = f"""
from grader.stages.execution.client import Kernel, Outputs
from grader.stages.execution.launcher import Launcher, LaunchSettings
Kernel(Launcher(LaunchSettings(sandbox=False, fresh=True)), {{}}, {{}}).run_cell(1, {cell!r}, Outputs(), 60)"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    with contextlib.suppress(psutil.NoSuchProcess):
        kernel, deadline = psutil.Process(int((tmp_path / "pid").read_text())), time.monotonic() + 30
        while kernel.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize("head", [b"not JSON", b"[]", b"\xff", b"[" * 5000, b"{}" + b" " * 10_000])
def test_nonsense_on_the_channel_is_refused(head):
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(BadMessage):
        Channel(theirs).send(head)
        Channel(ours).receive(longest_head=10_000)


@pytest.mark.parametrize(("platform", "size"), [("linux", float("inf")), ("win32", 0)])
def test_on_windows_a_folder_that_is_being_deleted_is_no_full_disk(tmp_path, monkeypatch, platform, size):
    def refuse(path):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(scratch.os, "scandir", refuse)
        patch.setattr(scratch.sys, "platform", platform)
        used = scratch.bytes_used(tmp_path, [])
    assert used == size
