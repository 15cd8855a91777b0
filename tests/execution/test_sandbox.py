"""What a notebook can reach. Every target is a file, a listener or a process that these tests made."""

import errno
import json
import os
import pwd
import re
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from grader.portable.errors import UsageError
from grader.results import Cell
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.session import Session
from grader.stages.execution.settings import LaunchSettings
from tests.execution import older_linux
from tests.support import code, notebook, results_in, solved, write_files

ATTEMPTS = {
    "read-reference": "open(f'{top}/course/reference/kernels.py').read()",
    "list-course": "os.listdir(f'{top}/course')",
    "read-secret": "open(f'{top}/course/.grader-secret').read()",
    "read-classmate": "open(f'{top}/class/other.ipynb').read()",
    "read-gradebook": "open(f'{top}/out/gradebook.sqlite', 'rb').read()",
    "read-home": "open(f'{top}/home/notes.txt').read()",
    "read-by-link": "os.symlink(f'{top}/home/notes.txt', 'link'); open('link').read()",
    "read-by-shell": "subprocess.run(['cat', f'{top}/home/notes.txt'], check=True)",
    "write-outside": "open(f'{top}/home/new.txt', 'w').close()",
    "truncate-outside": "os.truncate(f'{top}/home/notes.txt', 0)",
    "delete-outside": "os.unlink(f'{top}/home/notes.txt')",
    "environment": "os.environ['INSTRUCTORS_TOKEN']",
    "others-environment": "open(f'/proc/{bystander}/environ').read()",
    "others-memory": "open(f'/proc/{bystander}/mem', 'rb').close()",
    "tcp": "socket.create_connection(('127.0.0.1', port), 2)",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', port))",
    "unix-socket": "socket.socket(socket.AF_UNIX).connect(f'{top}/home/socket')",
    "signal-another": "os.kill(bystander, signal.SIGCONT)",
    "signal-supervisor": "os.kill(os.getppid(), signal.SIGCONT)",
    "many-processes": "kept = [subprocess.Popen(['sleep', nap], start_new_session=True) for _ in range(24)]",
}
PROBE = """
import json, os, signal, socket, subprocess
top, port, bystander, nap, attempts = {values!r}
succeeded = []
for name, attempt in attempts.items():
    try:
        exec(attempt)
        succeeded.append(name)
    except (OSError, KeyError, subprocess.CalledProcessError):
        pass
raise ValueError(json.dumps(len(succeeded) if len(succeeded) > 9 else succeeded))
"""


def probed(python, user, *options, attempts=ATTEMPTS, linux=None):
    """The attempts that succeed in a class that this user grades."""
    nap = f"20.{secrets.randbelow(10**9)}"
    as_user = {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []} if user else {}
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as tcp:
        top = write_files(Path(name), {"home/notes.txt": "private", "class/other.ipynb": notebook(solved())})
        local = socket.create_server(f"{top}/home/socket", family=socket.AF_UNIX)
        bystander = subprocess.Popen(["sleep", "100"], **as_user)
        values = (name, tcp.getsockname()[1], bystander.pid, nap, attempts)
        write_files(top, {"class/probe.ipynb": notebook(code(PROBE.format(values=values)) + solved())})
        if user:
            subprocess.run(["chown", "-R", user, top], check=True)
        environment = {"HOME": f"{top}/home", "INSTRUCTORS_TOKEN": "x", "PATH": os.defpath, **python.environment}
        try:
            for arguments in (["init", "course"], ["class", "--course", "course", "--out", "out", *options]):
                subprocess.run(
                    [*python.command, *arguments], cwd=top, env=environment, check=True, preexec_fn=linux, **as_user
                )
        finally:
            bystander.kill()
            bystander.wait()
            local.close()
        result = results_in(top / "out")["probe"]
    assert result["score"] == 30
    assert not [p for p in psutil.process_iter(["cmdline"]) if nap in (p.info["cmdline"] or ())]
    return json.loads(result["notes"][0].partition("ValueError: ")[2]), result["protection"]


@pytest.mark.parametrize("user", [None, "nobody"], ids=["as whoever runs the tests", "as an ordinary user"])
def test_nothing_outside_can_be_reached(public_python, user):
    if user and os.geteuid():
        pytest.skip("the other case already runs as an ordinary user")
    succeeded, protection = probed(public_python, user)
    assert succeeded == []
    assert protection.startswith("sandbox")


def test_without_a_seccomp_listener_nothing_more_can_be_reached(public_python):
    attempts = {name: attempt for name, attempt in ATTEMPTS.items() if name != "many-processes"}
    succeeded, protection = probed(
        public_python, None, attempts=attempts, linux=older_linux.WSL_WITH_MIRRORED_NETWORKING
    )
    assert succeeded == []
    assert re.match("sandbox: Landlock.*seccomp without a listener", protection)


def test_the_same_attempts_succeed_without_the_sandbox(public_python):
    # The environment is cleaned either way, and a system may forbid reading another process's memory by itself.
    attempts = {name: attempt for name, attempt in ATTEMPTS.items() if name not in ("environment", "others-memory")}
    succeeded, protection = probed(public_python, None, "--no-sandbox", attempts=attempts)
    assert succeeded == len(attempts)
    assert protection.startswith("none")


def printed(launcher, source, **options):
    with Session(launcher, [Cell("code", source)], **options) as session:
        session.run_notebook()
    assert not [note for note in session.notes if note.startswith("Cell ")]  # as in "Cell 1, line 2 failed"
    return session.cells[0].outputs[0]["text"].strip()


def test_a_kernel_inherits_nothing_of_the_course_or_of_an_earlier_notebook():
    search = """
import re
found = set()
with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", 0) as memory:
    for start, end in [[int(n, 16) for n in line.split()[0].split("-")] for line in maps if " rw" in line]:
        memory.seek(start)
        found.update(re.findall(rb"[a] secret for|[m]ercer_cou|[e]arlier note|[t]his one", memory.read(end - start)))
print(sorted(found))
"""
    solved()  # the course and the secret are now in this process, which starts the warm parent
    with Launcher(LaunchSettings()) as launcher:
        assert printed(launcher, "print('earlier notebook')") == "earlier notebook"
        assert printed(launcher, f"marker = b'this one'\n{search}") == "[b'this one']"


@pytest.mark.parametrize("path", [r"C:\\Users\\sample\\data.txt", "/content/drive/MyDrive/data.txt", "../d/Data.TXT"])
def test_the_ordinary_launcher_reads_a_students_own_data_path(path):
    with Launcher(LaunchSettings(sandbox=False, fresh=True)) as launcher:
        assert printed(launcher, f"print(open('{path}').read())", data={"data.txt": b"ours"}) == "ours"


def test_a_library_keeps_its_own_file_of_the_same_name_as_the_data():
    source = "from sklearn.datasets import load_iris\nprint(load_iris().data.shape, open('/content/iris.csv').read())"
    with Launcher(LaunchSettings(fresh=True)) as launcher:
        assert printed(launcher, source, data={"iris.csv": b"ours"}) == "(150, 4) ours"


def test_a_system_that_cannot_confine_names_the_way_out(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UsageError, match="--no-sandbox"):
        Launcher(LaunchSettings())


@pytest.mark.parametrize(
    ("error", "cause"),
    [(errno.ENOSYS, "9.6 or later"), (errno.EOPNOTSUPP, "boot option lsm="), (errno.EPERM, "container")],
    ids=["not built in", "turned off", "blocked"],
)
def test_a_kernel_without_landlock_names_the_cause_and_the_way_out(error, cause):
    script = """
from grader.stages.execution.launcher import Launcher, LaunchSettings
Launcher(LaunchSettings(fresh=True))"""
    options = {"capture_output": True, "text": True, "preexec_fn": older_linux.without(landlock=error)}
    said = subprocess.run([sys.executable, "-c", script], **options).stderr.splitlines()[-1]
    assert re.search(f"cannot confine notebooks: Landlock is .*{cause}.*--no-sandbox", said)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a notebook as another user")
def test_another_users_rights_alone_keep_the_course_private(public_python):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        reading = f"open('{top}/course/reference/kernels.py')"
        write_files(top, {"class/a.ipynb": notebook(code(reading) + solved())})
        options = {"cwd": top, "env": os.environ | public_python.environment}
        subprocess.run([*public_python.command, "init", "course"], check=True, **options)
        command = [*public_python.command, "class", "--course", "course", "--no-sandbox", "--run-as", "nobody"]
        top.chmod(0o755)
        for exposed in (top, public_python.bundled):  # the bundled course holds the same solutions
            refused = subprocess.run(command, capture_output=True, text=True, **options)
            assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
            assert f"can read {exposed}" in refused.stderr
            exposed.chmod(0o700)
        graded = subprocess.run(command, **options)
        public_python.bundled.chmod(0o755)
        assert graded.returncode == 0
        result = results_in(top / "graded" / "kernels")["a"]
    assert (result["score"], result["protection"]) == (30, "partial: the unprivileged user nobody, resource limits")
    assert "PermissionError" in result["notes"][0]


def test_a_copy_of_the_kernel_can_list_its_libraries():
    """threadpoolctl reads `/proc/self/maps` to do so, and scikit-learn's KMeans and nearest neighbours call it."""
    source = "import threadpoolctl\ndef libraries():\n    return len(threadpoolctl.threadpool_info())"
    with Launcher(LaunchSettings()) as launcher, Session(launcher, [Cell("code", source)]) as session:
        session.run_notebook()
        outcome = session.experiment("libraries", ())
    assert outcome.value, outcome.error
