"""Sharing out one submission's time between its cells and its questions."""

DEFAULT_TIMEOUT = 30.0  # seconds for one cell or question
_TIMEOUTS_IN_BUDGET = 20  # unless the instructor sets it, a whole submission gets this many times as long
DEFAULT_BUDGET = _TIMEOUTS_IN_BUDGET * DEFAULT_TIMEOUT

_RESTART_SECONDS = 1.0  # charged for each lost kernel, so that crashing cannot go on for ever
_RESTART_SHARE = 0.05  # when time is short, a lost kernel costs only this share of what is left
_REPLAY_SHARE = 0.25  # a replayed cell is charged this share of its time, since most replays are not its fault
_SHARE_WHEN_SHORT = 0.25  # once an answer has hung, a question gets at most this share of what is left
_LEAST_CELL_SECONDS = 1.0  # once the cells' time is used up, a cell still gets this long for its definitions
_LEAST_SECONDS = 0.2  # a shorter allowance could not be told from a busy machine
# A test may send thousands of messages. One that short is timed by the clock, which also counts the wait for a core.
_SHORT_MESSAGE_SECONDS = 0.1
_SHORT_MESSAGE_SHARE = 1 / 3


def default_budget(timeout: float) -> float:
    """The seconds for a whole submission. They grow with a longer `timeout` for each cell, but never shrink."""
    return max(DEFAULT_BUDGET, _TIMEOUTS_IN_BUDGET * timeout)


class Budget:
    """The seconds that a submission has left. Each step gets an *allowance* of them, and is then charged its time.

    `timeout` is for one cell or question, and `total` for all of them. Half of the total is kept for the questions.
    """

    def __init__(self, timeout: float, total: float) -> None:
        self.timeout, self.total = timeout, total
        self.total_for_cells = total / 2
        self.left, self.left_for_cells = total, self.total_for_cells
        self.has_hung = False
        self.replays_are_free = False  # when the grader, and not the notebook, has made them necessary

    @property
    def why_unasked(self) -> str:
        return f"The submission's {self.total:g} seconds ran out before this question had its turn."

    def restore(self, earlier: "Budget") -> None:
        """Undo every charge since `earlier` was copied from this budget."""
        vars(self).update(vars(earlier))

    def cell_allowance(self, first_run: bool) -> float:
        """The seconds that a cell may take. In a replay it may also use the time that is kept for the questions."""
        available = max(self.left_for_cells, _LEAST_CELL_SECONDS) if first_run else self.left
        return min(self.timeout, available)

    def question_allowance(self) -> float:
        """The seconds that an answer may take. Those that hang get less and less, which leaves time for the rest."""
        share = max(self.left * _SHARE_WHEN_SHORT, _LEAST_SECONDS) if self.has_hung else self.left
        return min(self.timeout, share)

    def charge_cell(self, seconds: float, first_run: bool) -> None:
        if first_run:
            self.left_for_cells -= seconds
            self.left -= seconds
        elif not self.replays_are_free:
            self.left -= seconds * _REPLAY_SHARE

    def charge_message(self, seconds: float) -> None:
        self.left -= seconds * (_SHORT_MESSAGE_SHARE if seconds <= _SHORT_MESSAGE_SECONDS else 1)

    def charge_restart(self) -> None:
        self.replays_are_free = False
        self.left -= min(_RESTART_SECONDS, max(self.left * _RESTART_SHARE, _LEAST_SECONDS / 2))
