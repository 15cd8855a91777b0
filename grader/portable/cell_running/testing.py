"""Running an instructor's tests on a kernel. `replaying.py` decides when each has its turn.

A test runs in a second process, the *tester*, so that the kernel never sees an expected value. The two have no
connection of their own: every message between them is passed on here.
"""

from collections.abc import Iterable

from ..wire.calls import read_script_reply
from ..wire.scripts import Script, ScriptOutcome
from .actions import FOR_THE_KERNEL, OUTCOME, order
from .budget import Budget
from .hosts import Host, Kernel, KernelLost

_IMPORT_SECONDS = 120.0  # for the instructor's own imports, which are not charged to the student


class Tests:
    """The tests of one notebook, and the first outcome of each that has run."""

    def __init__(self, host: Host, scripts: Iterable[Script], budget: Budget) -> None:
        self.scripts = list(scripts)
        self.outcomes: dict[Script, ScriptOutcome] = {}
        self._host, self._budget = host, budget
        self._lost_a_kernel: set[Script] = set()  # these tests are not repeated in a replay
        self._tester: Kernel | None = None
        self._tested: Kernel | None = None  # the kernel whose names the tester knows

    def add(self, scripts: Iterable[Script]) -> None:
        self.scripts += [script for script in scripts if script not in self.scripts]

    def waiting(self, hidden: bool) -> list[Script]:
        """The hidden tests, or the public ones, that have not run yet."""
        return [script for script in self.scripts if script.hidden == hidden and script not in self.outcomes]

    def is_due(self, script: Script, with_hidden: bool) -> bool:
        """A test runs once, unless it is a cell of the notebook, which every replay repeats.

        A replay for hidden tests repeats the public ones too, since they may build on what those did to an object.
        """
        if script.hidden and not with_hidden:
            return False
        if script not in self.outcomes:
            return True
        is_repeated = script.is_cell or (with_hidden and not script.hidden)
        return is_repeated and script not in self._lost_a_kernel

    def record(self, script: Script, outcome: ScriptOutcome, kernel_survived: bool) -> None:
        self.outcomes.setdefault(script, outcome)
        if not kernel_survived:
            self._lost_a_kernel.add(script)

    def run(self, script: Script, kernel: Kernel, allowance: float) -> ScriptOutcome:
        """Raises `KernelLost` if either process is lost. The allowance is for the two together."""
        left_at_deadline = self._budget.left - allowance

        def send(process: Kernel, message: bytes) -> bytes:
            if self._budget.left <= left_at_deadline:
                raise KernelLost("time")
            try:
                return process.request(self._budget.left - left_at_deadline, message, inspect=False)
            finally:
                self._budget.charge_message(process.seconds)

        if script.inside:
            return read_script_reply(send(kernel, order("test_inside", vars(script))))
        tester = self._tester or self._start_tester()
        is_new_kernel = self._tested is not kernel
        self._tested = kernel
        message = send(tester, order("test", vars(script), is_new_kernel, self._host.tests_have_own_folder))
        is_first = True
        while message.startswith(FOR_THE_KERNEL):
            request = message.removeprefix(FOR_THE_KERNEL)
            # After the first order the kernel is inside `be_tested`, and reads the test's messages as they are.
            answer = send(kernel, order("be_tested", request) if is_first else request)
            message = send(tester, answer)
            is_first = False
        return read_script_reply(message[len(OUTCOME) :])

    def drop_tester(self) -> None:
        """End the tester. The next test starts a new one."""
        tester, self._tester = self._tester, None
        if tester:
            tester.close()

    def _start_tester(self) -> Kernel:
        self._tester = tester = self._host.start_tester()
        self._tested = None
        setups = list(dict.fromkeys(script.setup for script in self.scripts if not script.inside))
        tester.request(_IMPORT_SECONDS, order("import_libraries", setups))
        return tester
