"""Telling whether a kernel is computing, asleep, or only waiting for a core."""

import contextlib
import sys
from collections import deque

import psutil

# On Windows and macOS, psutil calls a sleeping process "running", so there sleep is inferred from the time it uses.
SYSTEM_REPORTS_SLEEP = sys.platform == "linux"

_LOOKS = 10  # a second's worth: far longer than a scheduler keeps a process waiting that wants to run
_ASLEEP_BELOW = 0.02  # a process that wants to run gets this share of a core even with fifty rivals
_FREE_CORE = 0.5  # with this much of a core idle, nobody was waiting for one


class Activity:
    """Follows one kernel and its processes from each look of the watchdog to the next."""

    def __init__(self) -> None:
        self._cpu = 0.0
        self._idle = 0.0 if SYSTEM_REPORTS_SLEEP else psutil.cpu_times().idle
        self._shares: deque[float] = deque(maxlen=_LOOKS)

    def since_last_look(self, family: dict[int, list[int]], elapsed: float) -> tuple[float, bool]:
        """The seconds that these processes computed, and whether they spent the rest of the time asleep."""
        earlier, self._cpu = self._cpu, sum(map(_cpu_seconds, family))
        computed = max(self._cpu - earlier, 0)
        if SYSTEM_REPORTS_SLEEP:
            return computed, not any(_wants_a_core(thread) for threads in family.values() for thread in threads)
        idle_before, self._idle = self._idle, psutil.cpu_times().idle
        self._shares.append(computed / elapsed)
        used_nothing = len(self._shares) == _LOOKS and sum(self._shares) / _LOOKS < _ASLEEP_BELOW
        return computed, used_nothing or self._idle - idle_before > _FREE_CORE * elapsed


def _cpu_seconds(pid: int) -> float:
    with contextlib.suppress(psutil.Error):
        times = psutil.Process(pid).cpu_times()
        return times.user + times.system + times.children_user + times.children_system
    return 0.0


def _wants_a_core(thread: int) -> bool:
    try:
        return psutil.Process(thread).status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    except psutil.Error:
        return False
