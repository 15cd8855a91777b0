"""Watching a kernel's time, memory and disk from outside."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

import psutil

from grader.portable.cell_running.hosts import Cause
from grader.stages.execution import scratch
from grader.stages.execution.activity import Activity
from grader.stages.execution.limits import DISK_HEADROOM, MAX_PROCESSES, MEMORY_HEADROOM, STOP_SECONDS, Limits
from grader.stages.execution.processes import KernelProcess, LaunchFailure, kill

_TICK = 0.1  # seconds between two looks at the kernel
# This share of the time on the clock is always charged, so that a process stuck in the operating system runs out too.
_LEAST_CHARGE = 0.02
# This many processes may outlive their cell. The other half is left for later cells and for experiments.
_MOST_SPARED = MAX_PROCESSES // 2
# The limit where no sandbox refuses new processes. It is doubled, since on Windows each comes with a launcher.
_MOST_PROCESSES = 2 * MAX_PROCESSES


class Watchdog:
    """Ends a kernel that passes a limit. `cause` then says which.

    Time is what the kernel computes or sleeps. Waiting for a core is free, so a busy machine changes no mark.
    """

    def __init__(self, process: KernelProcess, folder: Path, limits: Limits) -> None:
        self.process = process
        self.folder = folder
        self.limits = limits
        self.cause: Cause = "death"
        self._failure: LaunchFailure | None = None
        self._lock = threading.Lock()
        self._stopped_at: float | None = None
        self._ended = False
        self._baseline: tuple[int, float] | None = None
        self._allowance, self._used, self._began = float("inf"), 0.0, time.monotonic()
        self._activity = Activity()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def take_baseline(self) -> None:
        """What is in use before the notebook starts is not the notebook's."""
        with contextlib.suppress(psutil.Error):
            self._kernel = psutil.Process(self.process.pid)
            self._baseline = self._kernel_memory(), scratch.bytes_used(self.folder, [])

    def begin_step(self, allowance: float) -> None:
        with self._lock:
            self._allowance, self._used, self._began = allowance, 0.0, time.monotonic()

    def end_step(self) -> float:
        """The seconds to charge for the step."""
        with self._lock:
            self._allowance = float("inf")
            return self._used or min(time.monotonic() - self._began, _TICK)

    def passes_inspection(self, spared: Collection[object] = (), copy: object = None) -> bool:
        """After a step: end the processes that it left running, except those `spared`, and check what is in use.

        The `copy` that experiments share stays too. As with any copy, its memory is checked at each tick.
        """
        others = [pid for pid in sorted(self.process.family()) if pid not in (self.process.pid, copy)]
        kept = [pid for pid in others if pid in spared][:_MOST_SPARED]
        for pid in set(others) - set(kept):
            kill(pid)
        if excess := self._excess([self.process.pid, *kept], 0, 0):
            self.stop(excess)
        return not excess

    def has_ended(self) -> bool:
        """Whether the watch is over, so that nobody may wait for this kernel any longer."""
        return self._ended

    def stop(self, cause: Cause = "death") -> None:
        with self._lock:
            if self._stopped_at is not None:
                return
            self._stopped_at, self.cause = time.monotonic(), cause
        self.process.ask_to_stop()

    def close(self) -> None:
        """Returns when nothing of the kernel's is running. Raises if we cannot be sure of that."""
        self.stop()
        self._thread.join()
        if self._failure:
            raise self._failure

    def _watch(self) -> None:
        try:
            last = time.monotonic()
            while not self.process.has_ended(_TICK):
                elapsed, last = time.monotonic() - last, time.monotonic()
                if self._stopped_at is None:
                    family = self.process.family()
                    cause = self._charge(family, elapsed) or self._excess(list(family), MEMORY_HEADROOM, DISK_HEADROOM)
                    if cause:
                        self.stop(cause)
                elif last - self._stopped_at > STOP_SECONDS:
                    raise TimeoutError("a kernel could not be ended")
        except Exception as error:
            self._failure = LaunchFailure(str(error))
        finally:
            self._ended = True

    def _charge(self, family: dict[int, list[int]], elapsed: float) -> Cause | None:
        """Add the time since the last look to the step. Returns "time" once the step has used its allowance."""
        computed, asleep = self._activity.since_last_look(family, elapsed)
        with self._lock:
            in_step = min(elapsed, time.monotonic() - self._began)
            slept = min(in_step, _TICK) if asleep else 0
            self._used += max(computed * in_step / elapsed, slept, in_step * _LEAST_CHARGE)
            return "time" if self._used > self._allowance else None

    def _excess(self, pids: list[int], spare_memory: int, spare_disk: int) -> Cause | None:
        """The limit that these processes have passed by more than the spare amounts, if any."""
        if self._baseline is None:
            return None
        memory, disk = self._baseline
        if len(pids) > _MOST_PROCESSES:
            return "processes"
        room = memory + self.limits.memory + spare_memory - self._kernel_memory()
        if _use_more_than([pid for pid in pids if pid != self.process.pid], room):
            return "memory"
        return "disk" if scratch.bytes_used(self.folder, pids) > disk + self.limits.disk + spare_disk else None

    def _kernel_memory(self) -> int:
        with contextlib.suppress(psutil.Error):
            # On Linux the hard limit is on address space, so that is what must leave room for later steps.
            usage = self._kernel.memory_info()
            return usage.vms if sys.platform == "linux" else usage.rss
        return 0


def _use_more_than(pids: list[int], room: int) -> bool:
    """A shared page counts once. Finding those is slow, so it is done only if counting them for each is too much."""
    return _total(pids, _resident_memory) > room and _total(pids, _own_memory) > room


def _total(pids: list[int], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            total += measure(psutil.Process(pid))
    return total


def _resident_memory(process: psutil.Process) -> int:
    return process.memory_info().rss


def _own_memory(process: psutil.Process) -> int:
    usage = process.memory_full_info()
    return getattr(usage, "pss", usage.uss)
