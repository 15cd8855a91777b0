"""The order in which a notebook is marked.

Everything that may be shown is asked first. After that the kernel has seen hidden inputs, and only sentences of
our own or the author's reach the student.
"""

import contextlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from .examiner import Arrangement, Attempt, Examiner, Notebook

Guard = Callable[[Attempt], AbstractContextManager[object]]


class Marking:
    """The marking of one notebook. Call `ask_public`, `ask_hidden` and `conclude` in turn, and then read `attempts`.

    `guard(attempt)` surrounds each step. A student's errors arrive as outcomes, so an exception is the author's.
    """

    def __init__(
        self, examiners: Mapping[str, Examiner], arrangement: Arrangement, guard: Guard = contextlib.nullcontext
    ) -> None:
        self.arrangement, self._guard = arrangement, guard
        self.attempts = {id: examiners[id].begin(arrangement) for id in arrangement.questions}
        # The notebook is given these before it runs, so that it can run each at its place.
        self.scripts = [script for attempt in self.attempts.values() for script in attempt.scripts]
        self.functions = [name for id in arrangement.questions for name in examiners[id].definitions]
        placed = [attempt for attempt in self.attempts.values() if attempt.place is not None]
        self._placed = sorted(placed, key=lambda attempt: attempt.place or 0)
        self._at_end = [attempt for attempt in self.attempts.values() if attempt.place is None]

    def ask_public(self, notebook: Notebook) -> None:
        """Ask all that feedback may quote, from the top of the notebook down, so that the cells run only once."""
        self._ask(self._placed, notebook, hidden=False)
        notebook.run_notebook()
        self._run_scripts(notebook, hidden=False)
        self._ask(self._at_end, notebook, hidden=False)

    def ask_hidden(self, notebook: Notebook) -> None:
        """Ask the hidden part. The end comes first: the notebook is there already, and going back runs it again."""
        self._ask(self._at_end, notebook, hidden=True)
        self._ask(self._placed, notebook, hidden=True)
        self._run_scripts(notebook, hidden=True)

    def conclude(self) -> None:
        """Give each attempt its score and its message."""
        for attempt in self.attempts.values():
            self._step(attempt, attempt.conclude)

    def _ask(self, attempts: list[Attempt], notebook: Notebook, hidden: bool) -> None:
        for attempt in attempts:
            self._step(attempt, attempt.ask, notebook, hidden)
        for attempt in attempts:
            self._step(attempt, attempt.experiment, notebook, hidden)

    def _run_scripts(self, notebook: Notebook, hidden: bool) -> None:
        if scripts := [script for script in self.scripts if script.hidden == hidden]:
            outcomes = dict(zip(scripts, notebook.run_scripts(scripts), strict=True))
            for attempt in self.attempts.values():
                for script in attempt.scripts:
                    if script in outcomes:
                        attempt.script_outcomes[script] = outcomes[script]

    def _step(self, attempt: Attempt, step: Callable[..., None], *args: object) -> None:
        if not attempt.settled:
            with self._guard(attempt):
                step(*args)
