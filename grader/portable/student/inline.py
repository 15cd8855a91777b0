"""`check()` inside a running notebook. It tries the answers that are in memory, so it needs no notebook file."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

from IPython import get_ipython
from IPython.display import display

from ..cell_running.peer_modules import install_peer_modules
from ..cell_running.state import generators_kept
from ..errors import UsageError
from ..handles.figures import closing_new_figures, remember_figures
from ..leakage import recorder
from ..marking.examiner import Answer, Arrangement
from ..marking.packages import undeclared_import_warnings
from ..wire.invoke import generator_states, set_generator_states
from .checking import begin_marking, try_public
from .handout import Handout
from .live import LiveNotebook, waiting_sentence
from .saved import find_saved
from .wording import notebook_html, notebook_text

_UNSEEN = Answer(note="A person marks it. Save the notebook and run `python check.py` to see whether it is found.")


class NotebookCheck:
    """`check("name")` tries one of your answers on the public cases, and `check()` tries them all.

    A ready-made cell that met an unwritten answer calls `check(error)`, which says what the cell is waiting for.
    """

    def __init__(self, folder: Path) -> None:
        self._handout = Handout.read(folder)
        self._notebook: LiveNotebook | None = None  # kept, as a test may use what an earlier one defined
        if self._handout.looks_at_plots:
            remember_figures()  # Jupyter closes a figure at the end of its cell, before the test under it runs
        if self._handout.imported:
            install_peer_modules(self._check_main)
        if self._handout.watches_fits:
            recorder.install()  # now, before the notebook imports the functions that it wraps

    def __call__(self, *questions: Any) -> None:
        self._check(sys._getframe(1).f_globals, questions)

    def _check_main(self, *questions: Any) -> None:
        self._check(vars(sys.modules["__main__"]), questions)

    def _check(self, namespace: dict[str, Any], questions: tuple[Any, ...]) -> None:
        if questions and isinstance(questions[0], Exception):
            print(waiting_sentence(questions[0], namespace))
            return
        try:
            ids = self._known([getattr(question, "__name__", question) for question in questions])
            marking = begin_marking(self._handout, Arrangement([], ids, answers=self._written_answers(ids)))
        except UsageError as error:
            print(error, file=sys.stderr)
            return
        if self._notebook is None or self._notebook.namespace is not namespace:
            self._notebook = LiveNotebook(namespace)
        notebook = self._notebook
        with _random_state_kept(namespace), _figures_unshown():
            attempts = try_public(marking, notebook)
            for attempt in attempts:
                notebook.quote_line(attempt)
        history = [source for source in namespace.get("In", []) if isinstance(source, str)]
        warnings = undeclared_import_warnings(history, self._handout.folder, self._handout.packages)
        if get_ipython() is None:
            print(notebook_text(attempts, warnings))
        else:
            shown = {"text/html": notebook_html(attempts, warnings), "text/plain": notebook_text(attempts, warnings)}
            display(shown, raw=True)

    def _known(self, ids: list[Any]) -> list[str]:
        for id in ids:
            if not isinstance(id, str) or id not in self._handout.questions:
                raise UsageError(f"There is no question {id!r:.60}. Choose from: {', '.join(self._handout.questions)}.")
        return ids or self._handout.questions

    def _written_answers(self, ids: list[str]) -> dict[str, Answer]:
        """A kernel cannot see the notebook's prose, so this reads the saved file, where there is one."""
        answers = {id: _UNSEEN for id in ids if id in self._handout.written}
        if answers and "google.colab" not in sys.modules:  # there the folder holds only the untouched starter
            with contextlib.suppress(UsageError):
                for saved in find_saved(self._handout):
                    answers |= saved.arrangement.answers
        return answers


@contextlib.contextmanager
def _random_state_kept(namespace: Mapping[str, Any]) -> Iterator[None]:
    """Calls are seeded as in grading. What the notebook draws next must not depend on having been checked."""
    with generators_kept(namespace), contextlib.ExitStack() as stack:
        stack.callback(set_generator_states, generator_states())
        yield


@contextlib.contextmanager
def _figures_unshown() -> Iterator[None]:
    """A function that plots is called many times, and its figures would bury the verdict."""
    with contextlib.ExitStack() as stack:
        if shell := get_ipython():
            stack.enter_context(mock.patch.object(shell.display_pub, "publish", lambda *args, **kwargs: None))
        stack.enter_context(closing_new_figures())
        yield
