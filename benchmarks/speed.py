"""Speed, as ratios within one run. Every run's marks are checked.

python -m benchmarks.speed [peers] [fresh] [scale] [cluster] [leakage] [survival]
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.classes import mixed_notebook, three_scores, write_kernels, write_three
from benchmarks.leakage.corpus import lecture_cells
from benchmarks.measuring import ROOT, installed_grader, measured, require, scores_in
from benchmarks.peers import Peers
from grader.demo import solved_cells
from tests import awkward
from tests.support import assignment, marks_in, notebook, results_in, write_files

THREE = ("--course", ROOT / "benchmarks" / "three")


def graded(grade, folder, out, scores, *options, memory=False):
    cost = measured(*grade, folder, "--out", out, *options, memory=memory)
    require(scores_in(Path(out, "grades.csv")) == scores, f"{out} has the known marks")
    return cost


def peers(grade, arguments):
    count, sample, others = 200, arguments.peer_notebooks, Peers(arguments.peers or Path("peers").resolve())
    costs = {}
    for name, run in {"nbgrader": others.nbgrader, "otter-grader": others.otter}.items():
        run(Path(f"{name}-warm").resolve(), 1)
        # Their start-up is taken out and ours is left in, so that a small sample cannot flatter us.
        start_up = run(Path(f"{name}-one").resolve(), 1)
        costs[name] = (run(Path(name).resolve(), sample + 1) - start_up).each(sample)
        print(f"{name} {others.versions[name]}, a notebook: {costs[name]}", flush=True)
    peer = min(costs.values(), key=lambda cost: cost.wall)
    three, kernels = write_three(Path("three"), count), write_kernels(Path("kernels"), count)
    runs = {
        "three questions": (three, "out-three", three_scores(count), *THREE),
        "three questions, --jobs 1": (three, "out-serial", three_scores(count), *THREE, "--jobs", 1),
        "all of kernels": ("kernels", "out-kernels", kernels),
    }
    for name, run in runs.items():
        first, second = graded(grade, *run), graded(grade, *run)
        ours = first.each(count)
        ratios = f"{peer.wall / ours.wall:.1f} times faster, {peer.cpu / ours.cpu:.1f} times less CPU"
        print(f"{name}, a notebook: {ours}; {ratios}; a second run takes {second.wall / first.wall:.1%}", flush=True)


def fresh(grade, arguments):
    """Three rounds in turn, since a machine's speed drifts by more than a tenth within minutes."""
    scores, ratios = write_kernels(Path("hundred"), 100), []
    for turn in range(3):
        forked_out, fresh_out = Path(f"forked{turn}"), Path(f"fresh{turn}")
        forked = graded(grade, "hundred", forked_out, scores)
        anew = graded(grade, "hundred", fresh_out, scores, "--fresh-kernels")
        require(marks_in(forked_out) == marks_in(fresh_out), "forked and fresh kernels give the same marks")
        ratios.append(anew.wall / forked.wall)
        print(f"100 kernels notebooks: forked {forked}; fresh {anew}; {ratios[-1]:.2f} times faster", flush=True)
    print(f"the median round is {statistics.median(ratios):.2f} times faster")


def scale(grade, arguments):
    small, large = (
        graded(grade, write_three(Path(f"n{n}"), n), f"out{n}", three_scores(n), *THREE, memory=True)
        for n in (200, 2000)
    )
    print(f"200 notebooks: {small}, {small.peak_mb:.0f} MB; 2,000: {large}, {large.peak_mb:.0f} MB")
    print(f"{large.wall / small.wall:.1f} times the time, {large.peak_mb / small.peak_mb:.2f} times the memory")


def cluster(grade, arguments):
    """The CPU that each further notebook costs the two processes of which a cluster has only one."""
    dask, local = [*grade[:-2], "-m"], ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
    commands = [[*dask, "distributed.cli.dask_scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *local]]
    commands += [[*dask, "distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny", *local]] * 2
    processes = [psutil.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        while not Path("scheduler.json").exists():
            time.sleep(0.5)
        time.sleep(5)
        address = Path("scheduler.json").read_text().partition('"address": "')[2].partition('"')[0]
        spent = []
        for count in (20, 220):
            scores, before = write_kernels(Path(f"c{count}"), count), sum(processes[0].cpu_times()[:2])
            command = [*grade, f"c{count}", "--out", f"o{count}", "--scheduler", address]
            run = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            while run.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.1)
            spent.append((sum(run.cpu_times()[:2]), sum(processes[0].cpu_times()[:2]) - before))
            require(
                run.wait() == 0 and scores_in(f"o{count}/grades.csv") == scores, "the cluster gives the known marks"
            )
    finally:
        for process in processes:
            process.kill()
            process.wait()
    coordinator, scheduler = (1000 * (more - fewer) / 200 for fewer, more in zip(*spent, strict=True))
    print(f"CPU for each notebook: {coordinator:.1f} ms in the coordinator, {scheduler:.1f} ms in the scheduler")


def leakage(grade, arguments):
    if not (arguments.lecture and arguments.prices):
        print("leakage: skipped, as it needs --lecture and --prices")
        return
    cells, data = lecture_cells(arguments.lecture), ("--data", arguments.prices)
    shutil.copy(arguments.prices, "prices.h5")
    baseline = {}
    for name, chosen in {"fuyao": cells[:2], "both": cells}.items():
        text = notebook(chosen).decode()
        write_files(Path(), {f"{name}.ipynb": text, "local.ipynb": text.replace(_lecture_path(text), "prices.h5")})
        script = "import nbclient, nbformat; nbclient.execute(nbformat.read('local.ipynb', 4))"
        baseline[name] = min(measured(sys.executable, "-c", script).wall for _ in range(3))
    audit = measured(*grade, "audit", "fuyao.ipynb", *data).wall
    print(
        f"audit of Fuyao: {audit:.1f} s, {audit / baseline['fuyao']:.1f} times a fresh run of {baseline['fuyao']:.1f} s"
    )
    full, costs = notebook(solved_cells(assignment("stocks"))), []
    for count in (1, 4):
        folder = write_files(Path(f"stocks{count}"), {f"{n}.ipynb": full for n in range(count)})
        scores = dict.fromkeys(map(str, range(count)), 42)
        costs.append(graded(grade, folder, f"out-stocks{count}", scores, *data, "--jobs", 1).wall)
    print(f"a fresh run of both pipelines: {baseline['both']:.1f} s")
    for name, cost in {
        "each stocks notebook of a class": (costs[1] - costs[0]) / 3,
        "one, with start-up": costs[0],
    }.items():
        print(f"{name}: {cost:.1f} s, {cost / baseline['both']:.1f} times that")


def _lecture_path(text):
    return text.partition('price_path = Path(\\"')[2].partition('\\"')[0]


def survival(grade, arguments):
    """A class of 200, a third of it awkward, graded once undisturbed and once killed at ten random moments."""
    table, chance, folder = list(awkward.rows().values()), random.Random(0), Path("rough")
    rows = {f"s{n:03}": table[n // 3 % len(table)] for n in range(0, 200, 3)}
    for number in range(200):
        content, score = mixed_notebook("kernels", number)
        row = rows.setdefault(f"s{number:03}", awkward.Row({"@.ipynb": content}, score))
        write_files(folder, awkward.files_of(f"s{number:03}", row))
    whole = measured(*grade, folder, "--out", "whole", *awkward.OPTIONS).wall
    progress = []
    for _ in range(10):
        run = subprocess.Popen([*grade, folder, "--out", "killed", *awkward.OPTIONS], stderr=subprocess.DEVNULL)
        time.sleep(chance.uniform(0.5, 0.2 * whole))
        require(run.poll() is None, "the run is still going when it is killed")
        run.kill()
        run.wait()
        progress.append(len(list(Path("killed").glob("results/*.json"))))
    measured(*grade, folder, "--out", "killed", *awkward.OPTIONS)
    for out in ("whole", "killed"):
        results = results_in(Path(out))
        wrong = {student: how for student, row in rows.items() if (how := awkward.mismatch(row, results[student]))}
        require(not wrong, f"every mark in {out} is right: {wrong}")
    print(f"all 200 marks are right, undisturbed ({whole:.0f} s) and after kills at {progress} results")


def main():
    parts = {part.__name__: part for part in (peers, fresh, scale, cluster, leakage, survival)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--peer-notebooks", type=int, default=20)
    for option in ("--peers", "--lecture", "--prices"):
        parser.add_argument(option, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        grade = installed_grader(Path(work))
        graded(grade, write_three(Path("warm"), 2), "out-warm", three_scores(2), *THREE)  # builds the font cache
        for part in arguments.parts:
            parts[part](grade, arguments)


if __name__ == "__main__":
    main()
