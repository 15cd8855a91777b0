"""Lets `multiprocessing` and its users work without `/dev/shm` and sockets, which would let two notebooks meet."""

import _multiprocessing
import concurrent.futures
import contextlib
import copy
import ctypes
import functools
import mmap
import multiprocessing.context
import multiprocessing.dummy
import multiprocessing.pool
import os
import sys
import tempfile
from types import SimpleNamespace
from typing import Any

from ..patching import when_imported
from .manager import Manager


@functools.cache
def keep_parallel_code_working() -> None:
    """Make process pools, managers and data loaders work in the notebook's own process."""
    # A pool of any size gives the same answers with one thread, and grading has one core for each notebook.
    _replace("Pool", _pool)
    concurrent.futures.ProcessPoolExecutor = _executor  # type: ignore[misc, assignment]
    when_imported("torch.utils.data", _load_batches_in_this_process)
    _replace("Manager", Manager)
    if sys.platform == "win32":  # a new process there would know nothing that the notebook has defined
        _replace("Process", _ThreadAsProcess)
        multiprocessing.context.SpawnContext.Process = _ThreadAsProcess
        return
    # For the same reason, a process is forked whichever way the notebook asks for.
    multiprocessing.set_start_method("fork", force=True)
    forking = multiprocessing.get_context("fork")
    _replace("get_context", lambda method=None: forking)
    multiprocessing.set_start_method = lambda *args, **kwargs: None
    _multiprocessing.SemLock = _Semaphore  # type: ignore[misc]
    when_imported("multiprocessing.shared_memory", _share_through_files)


def _replace(name: str, replacement: Any) -> None:
    setattr(multiprocessing, name, replacement)
    setattr(multiprocessing.context.BaseContext, name, staticmethod(replacement))


def _pool(processes: Any = None, initializer: Any = None, initargs: Any = (), *ignored: Any, **also: Any) -> Any:
    return multiprocessing.pool.ThreadPool(1, initializer, initargs)


def _executor(*ignored: Any, initializer: Any = None, initargs: Any = (), **also_ignored: Any) -> Any:
    return concurrent.futures.ThreadPoolExecutor(1, initializer=initializer, initargs=initargs)


class _ThreadAsProcess(multiprocessing.dummy.DummyProcess):
    def __init__(self, *args: Any, daemon: bool | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.daemon, self.pid = True, os.getpid()

    def terminate(self) -> None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(SystemExit))

    kill = terminate


class _Semaphore(_multiprocessing.SemLock):
    """What every lock and queue is made of. Without `/dev/shm`, it lies in memory that forked processes share."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> "_Semaphore":
        with contextlib.suppress(OSError):
            return super().__new__(cls, kind, value, maxvalue, name, unlink)
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), True, value)
        semaphore: Any = cls._rebuild(address, kind, maxvalue, None)  # type: ignore[attr-defined]
        semaphore.memory = memory
        return semaphore


def _share_through_files(shared_memory: Any) -> None:
    shared_memory._posixshmem = SimpleNamespace(
        shm_open=lambda name, flags, mode: os.open(tempfile.gettempdir() + name, flags, mode),
        shm_unlink=lambda name: os.unlink(tempfile.gettempdir() + name),
    )
    shared_memory.resource_tracker = SimpleNamespace(register=lambda *args: None, unregister=lambda *args: None)


def _load_batches_in_this_process(data: Any) -> None:
    """The loader keeps the settings that it was given, since a test may ask for them."""
    batches = data.DataLoader.__iter__

    def without_workers(loader: Any) -> Any:
        alone = copy.copy(loader)
        vars(alone).update(num_workers=0, timeout=0, persistent_workers=False)
        return batches(alone)

    data.DataLoader.__iter__ = without_workers
