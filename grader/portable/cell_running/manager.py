"""`multiprocessing.Manager` without its server, which needs a socket. Shared values are kept in files instead."""

import contextlib
import multiprocessing
import pickle
import queue
import tempfile
from collections import deque
from collections.abc import Callable
from operator import methodcaller
from types import SimpleNamespace
from typing import Any


class _Shared:
    """Each use loads the value, acts on it and saves it, so that all of a notebook's processes see one value."""

    _lock: Any
    _file: Any

    def __init__(self, value: Any) -> None:
        vars(self).update(_lock=multiprocessing.RLock(), _file=tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        pickle.dump(value, self._file)

    def _use(self, action: Callable[[Any], Any]) -> Any:
        with self._lock:
            self._file.seek(0)
            value = pickle.loads(self._file.read())
            result = action(value)
            self._file.seek(0)
            self._file.write(pickle.dumps(value))
            return result

    def __reduce__(self) -> Any:
        return self._use(lambda value: (pickle.loads, (pickle.dumps(value),)))


class _SharedAttributes(_Shared):
    def __getattr__(self, name: str) -> Any:
        return self._use(lambda value: getattr(value, name))

    def __setattr__(self, name: str, new: Any) -> None:
        self._use(lambda value: setattr(value, name, new))


class _SharedContainer(_Shared):
    def __getattr__(self, name: str) -> Any:
        self._use(lambda value: getattr(value, name))
        return lambda *args, **kwargs: self._use(lambda value: getattr(value, name)(*args, **kwargs))


for _special in ("len", "iter", "contains", "getitem", "setitem", "delitem", "add", "repr"):
    # Python looks these up on the class, past `__getattr__`.
    setattr(_SharedContainer, f"__{_special}__", property(methodcaller("__getattr__", f"__{_special}__")))


class _SharedQueue(queue.Queue[Any]):
    """Unlike `multiprocessing.Queue`, it holds an item as soon as `put` returns, and any amount of them."""

    def __init__(self, maxsize: int = 0) -> None:
        self._unfinished = multiprocessing.RawValue("q", 0)
        super().__init__(maxsize)
        lock: Any = multiprocessing.Lock()
        conditions = {name: multiprocessing.Condition(lock) for name in ("not_empty", "not_full", "all_tasks_done")}
        vars(self).update(conditions, mutex=lock, queue=_SharedContainer(deque()))

    unfinished_tasks: Any = property(
        lambda self: self._unfinished.value, lambda self, count: setattr(self._unfinished, "value", count)
    )


class Manager(contextlib.AbstractContextManager["Manager"]):
    Queue = JoinableQueue = _SharedQueue

    def __getattr__(self, name: str) -> Any:
        """Locks, events, arrays and pools need no manager."""
        return getattr(multiprocessing, name)

    def list(self, *items: Any) -> Any:
        return _SharedContainer(list(*items))

    def dict(self, *items: Any, **named: Any) -> Any:
        return _SharedContainer(dict(*items, **named))

    def Namespace(self, **named: Any) -> Any:
        return _SharedAttributes(SimpleNamespace(**named))

    def Value(self, typecode: Any, value: Any, lock: bool = True) -> Any:
        return self.Namespace(value=value)

    def shutdown(self, *exception: object) -> None:
        """There is no server to stop."""

    __exit__ = shutdown
