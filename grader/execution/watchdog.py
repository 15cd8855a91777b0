"""Watching a kernel's time, memory and disk from outside."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import psutil

from grader.execution import scratch
from grader.execution.launcher import KernelProcess, LaunchFailure
from grader.execution.limits import DISK_HEADROOM, MB, MEMORY_HEADROOM, Limits
from grader.execution.processes import kill

Cause = Literal["time", "memory", "disk", "output", "death"]

_TICK = 0.1
_LEAST_CHARGE = 0.02  # of wall time, so that a process stuck in the operating system still runs out
_MOST_UNREAD = 512 * MB


class Watchdog:
    """Ends a kernel that passes a limit, and calls `on_end` when it has ended for any reason.

    Time is what the kernel computes or sleeps. Waiting for a core is free, so a busy machine changes no mark.
    """

    def __init__(self, process: KernelProcess, folder: Path, limits: Limits, on_end: Callable[[], object]) -> None:
        self.process = process
        self.folder = folder
        self.limits = limits
        self.cause: Cause = "death"
        self.failure: LaunchFailure | None = None
        self._on_end = on_end
        self._lock = threading.Lock()
        self._stopping = False
        self._baseline: tuple[int, float, int] | None = None
        self._allowance, self._used, self._cpu, self._began = float("inf"), 0.0, 0.0, time.monotonic()
        self._ourselves = psutil.Process()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def take_baseline(self) -> None:
        """What is in use before the notebook starts is not the notebook's."""
        with contextlib.suppress(psutil.Error):
            self._kernel = psutil.Process(self.process.pid)
            self._cpu = self._cpu_seconds([self.process.pid])
            self._baseline = self._memory([]), scratch.bytes_used(self.folder, []), self._ourselves.memory_info().rss

    def begin_step(self, allowance: float) -> None:
        with self._lock:
            self._allowance, self._used, self._began = allowance, 0.0, time.monotonic()

    def end_step(self) -> float:
        """The seconds to charge for the step."""
        with self._lock:
            self._allowance = float("inf")
            return self._used or min(time.monotonic() - self._began, _TICK)

    def passes_inspection(self) -> bool:
        """After a step: end what it left running, and check what it left in use."""
        for pid in self.process.family().keys() - {self.process.pid}:
            kill(pid)
        if excess := self._excess([self.process.pid], 0, 0):
            self.stop(excess)
        return not excess

    def stop(self, cause: Cause = "death") -> None:
        with self._lock:
            if self._stopping:
                return
            self._stopping, self.cause = True, cause
        self.process.ask_to_stop()

    def close(self) -> None:
        """Returns when nothing of the kernel's is running. Raises if we cannot be sure of that."""
        self.stop()
        self._thread.join()
        if self.failure:
            raise self.failure

    def _watch(self) -> None:
        try:
            last = time.monotonic()
            while not self.process.has_ended(_TICK):
                elapsed, last = time.monotonic() - last, time.monotonic()
                if self._baseline:
                    family = self.process.family()
                    cause = self._charge(family, elapsed) or self._excess(list(family), MEMORY_HEADROOM, DISK_HEADROOM)
                    if cause or self._ourselves.memory_info().rss > self._baseline[2] + _MOST_UNREAD:
                        self.stop(cause or "output")
        except Exception as error:
            self.failure = LaunchFailure(str(error))
        finally:
            self._on_end()

    def _charge(self, family: dict[int, list[int]], elapsed: float) -> Cause | None:
        cpu, earlier = self._cpu_seconds(list(family)), self._cpu
        self._cpu = cpu
        asleep = not any(_wants_a_core(thread) for threads in family.values() for thread in threads)
        with self._lock:
            in_step = min(elapsed, time.monotonic() - self._began)
            computed = (cpu - earlier) * in_step / elapsed
            self._used += max(computed, min(in_step, _TICK) if asleep else 0, in_step * _LEAST_CHARGE)
            return "time" if self._used > self._allowance else None

    def _excess(self, pids: list[int], spare_memory: int, spare_disk: int) -> Cause | None:
        memory, disk, _ = self._baseline or (0, 0, 0)
        if self._memory([pid for pid in pids if pid != self.process.pid]) > memory + self.limits.memory + spare_memory:
            return "memory"
        return "disk" if scratch.bytes_used(self.folder, pids) > disk + self.limits.disk + spare_disk else None

    def _memory(self, children: list[int]) -> int:
        total = 0
        with contextlib.suppress(psutil.Error):
            # On Linux the hard limit is on address space, so that is what must leave room for later steps.
            usage = self._kernel.memory_info()
            total += usage.vms if sys.platform == "linux" else usage.rss
        for pid in children:
            with contextlib.suppress(psutil.Error):
                child = psutil.Process(pid).memory_full_info()
                total += getattr(child, "pss", child.uss)
        return total

    @staticmethod
    def _cpu_seconds(pids: list[int]) -> float:
        total = 0.0
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                total += sum(psutil.Process(pid).cpu_times()[:4])
        return total


def _wants_a_core(thread: int) -> bool:
    try:
        return psutil.Process(thread).status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    except psutil.Error:
        return False
