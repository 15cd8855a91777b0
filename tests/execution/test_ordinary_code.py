"""Code that works on a student's own machine works in the sandbox. Each example asserts its own result."""

import os
import secrets
from pathlib import Path

import pytest

from grader.stages.execution.client import Kernel
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.outputs import Outputs
from grader.stages.execution.settings import LaunchSettings

PRELUDE = "import multiprocessing as mp, os, shutil, subprocess, sys, time, numpy as np, pandas as pd"
RUN_ALL = "[p.start() for p in ps]; [p.join() for p in ps]\n"
EXAMPLES = {
    "pip through subprocess": """
subprocess.check_call([sys.executable, '-m', 'pip', 'install', '-q', 'a-package'])
subprocess.run('pip3 install a-package', shell=True, check=True)
subprocess.check_output(['conda', 'install', '-c', 'a-channel', 'a-package'])
subprocess.run(['bash', '-c', 'cd . && pip install a-package'], check=True)
assert os.system(f'{sys.executable} -m pip install a-package') == 0
import pip
assert pip.main(['install', 'a-package']) == 0""",
    "pylab, a bar for notebooks, and a figure in a folder that was not handed in": """
%pylab inline
from tqdm.notebook import tqdm
for n in tqdm(range(1)):
    plot(arange(3)); savefig('figures/week 1/line.png')
assert os.path.exists('figures/week 1/line.png')""",
    "other commands still run": """
assert subprocess.check_output(['echo', 'pip', 'install']) == b'pip install\\n'
assert subprocess.check_output([sys.executable, '-c', 'uv = 2; pip = 3; print(uv * pip)']) == b'6\\n'
assert os.system('exit 3') == 3 << 8""",
    "queues and pipes": f"""
def work(n, queue, pipe):
    queue.put(n * n); pipe.send(n)
for queue in (mp.Queue(), mp.SimpleQueue(), mp.JoinableQueue()):
    ours, theirs = mp.Pipe()
    ps = [mp.Process(target=work, args=(n, queue, theirs)) for n in range(3)]
    {RUN_ALL}
    assert sorted(queue.get() for _ in ps) == [0, 1, 4] and sum(ours.recv() for _ in ps) == 3""",
    "locks and shared values": f"""
total, array, event = mp.Value('i', 0), mp.Array('d', 3), mp.Event()
def work(n):
    for _ in range(500):
        with total.get_lock():
            total.value += 1
    array[n] = n; event.set()
ps = [mp.Process(target=work, args=(n,)) for n in range(3)]
{RUN_ALL}assert (total.value, array[:], event.is_set()) == (1500, [0, 1, 2], True)""",
    "spawning": """
mp.set_start_method('spawn')
context = mp.get_context('spawn'); queue = context.Queue()
context.Process(target=lambda: queue.put(1)).start()
assert queue.get() == 1""",
    "a process that outlives its cell": """
jobs, results = mp.Queue(), mp.Queue()
p = mp.Process(target=lambda: (results.put(jobs.get() + 1), time.sleep(20))); p.start()
# next cell
jobs.put(1)
assert results.get(timeout=20) == 2
p.terminate(); p.join()
assert p.exitcode == -15""",
    "a manager": f"""
with mp.Manager() as manager:
    table, items, queue, space = manager.dict(), manager.list(), manager.Queue(), manager.Namespace()
    def work(n):
        table[n] = n * n; items.append(n); queue.put(bytes(10**5)); space.last = 'set'
    ps = [mp.Process(target=work, args=(n,)) for n in range(3)]
    {RUN_ALL}
    assert (dict(table), sorted(items), queue.qsize(), space.last) == ({{0: 0, 1: 1, 2: 4}}, [0, 1, 2], 3, 'set')
    assert len(queue.get()) == 10**5 and sorted(table.values()) == [0, 1, 4]""",
    "shared memory": f"""
from multiprocessing.shared_memory import SharedMemory
block = SharedMemory(create=True, size=4)
def work():
    other = SharedMemory(block.name); other.buf[0] = 7
ps = [mp.Process(target=work)]
{RUN_ALL}assert block.buf[0] == 7
block.close(); block.unlink()""",
    "pools": """
import concurrent.futures, joblib
with mp.Pool(64) as pool, concurrent.futures.ProcessPoolExecutor(64) as executor:
    assert pool.map(abs, [-1]) == list(executor.map(abs, [-1])) == [1]
assert joblib.Parallel(n_jobs=-1)(joblib.delayed(abs)(-n) for n in range(2)) == [0, 1]""",
    "arrays and tables in /tmp": """
np.save('/tmp/x.npy', [1]); np.savetxt('/tmp/x.txt', [1]); np.savez('/var/tmp/x.npz', a=[1])
assert np.load('/tmp/x.npy') == np.loadtxt('/tmp/x.txt') == np.load('/var/tmp/x.npz')['a'] == 1
table = pd.DataFrame({'a': [1]})
for name in ('t.csv', 't.csv.gz', 't.csv.bz2', 't.csv.zip', 't.csv.tar'):
    table.to_csv(f'/tmp/{name}', index=False)
    assert pd.read_csv(f'/tmp/{name}').equals(table)
table.to_hdf('/tmp/t.h5', key='t')
assert pd.read_hdf('/tmp/t.h5').equals(table)
import sqlite3
table.to_sql('t', sqlite3.connect('/tmp/t.db'))
assert os.path.getsize('/tmp/t.db')""",
    "folders in /tmp": """
import glob, pathlib
assert os.listdir('/tmp') == []
os.makedirs('/tmp/a/b'); (pathlib.Path('/tmp') / 'a/b/mine.py').write_text('x = 1')
shutil.copytree('/tmp/a', '/tmp/c'); shutil.move('/tmp/c/b/mine.py', '/tmp/'); shutil.rmtree('/tmp/a')
assert glob.glob('/tmp/**/*.py', recursive=True) == ['/tmp/mine.py']
sys.path.append('/tmp')
import mine
!cp /tmp/mine.py /tmp/copy.py
os.chdir('/tmp')
assert open('copy.py').read() == 'x = 1'""",
    "the user": """
import getpass, pwd
assert getpass.getuser() == os.getlogin() == os.environ['USER'] == pwd.getpwuid(os.getuid()).pw_name == 'student'""",
    "a path to the data in any reader": """
assert np.loadtxt('/content/drive/MyDrive/data.txt') == np.genfromtxt('/tmp/data.txt') == 5""",
}


@pytest.fixture(scope="module")
def launcher():
    with Launcher(LaunchSettings()) as launcher:
        yield launcher


def printed_by(launcher, source):
    kernel, outputs = Kernel(launcher, {}, {"data.txt": b"5"}), Outputs()
    try:
        for number, cell in enumerate([PRELUDE, *source.split("# next cell")], 1):
            assert kernel.run_cell(number, cell, outputs, 60)["failure"] is None
    finally:
        kernel.close()
    return "".join(output.get("text", "") for output in outputs.items)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_works_in_the_sandbox(launcher, name):
    printed_by(launcher, EXAMPLES[name])


def test_a_data_loader_with_workers(launcher):
    pytest.importorskip("torch")
    source = """
import torch
loader = torch.utils.data.DataLoader(torch.arange(6), 3, num_workers=2, persistent_workers=True, timeout=5)
torch.save(list(loader), '/tmp/batches.pt')
print(loader.num_workers, [batch.tolist() for batch in torch.load('/tmp/batches.pt')])"""
    assert printed_by(launcher, source) == "2 [[0, 1, 2], [3, 4, 5]]\n"


def test_tmp_is_not_shared_with_the_machine_or_the_next_notebook(launcher, tmp_path):
    name = f"/tmp/{secrets.token_hex(8)}"
    assert printed_by(launcher, f"open('{name}', 'w').write('mine'); print(open('{name}').read())") == "mine\n"
    assert not os.path.exists(name)
    assert printed_by(launcher, f"print(os.path.exists('{name}'))") == "False\n"
    # The machine has this folder too.
    source = f"os.makedirs('{tmp_path}', exist_ok=True); np.save('{tmp_path}/x', 1); print(os.listdir('{tmp_path}'))"
    assert printed_by(launcher, source) == "['x.npy']\n"
    assert not list(tmp_path.iterdir())


def test_changing_folder_prints_no_error_and_nothing_of_the_instructors(launcher):
    source = """
start = os.getcwd(); os.mkdir('sub')
%cd sub
assert os.getcwd() == start + '/sub'
%cd
%cd /content/drive/MyDrive/homework
%pushd sub
%popd
assert os.getcwd() == start"""
    printed = printed_by(launcher, source)
    assert "Errno" not in printed
    assert f"{Path.home()}/" not in printed
