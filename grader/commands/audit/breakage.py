"""Statements that only the audit's own changes make fail, such as a check of ranges, or a metric of turned predictions.

Later statements then get variables that were never updated. Those differ from the control's, and that is no leak.
"""

from collections.abc import Collection

from grader.commands.audit.program import Program
from grader.commands.audit.statements import Statement
from grader.portable.leakage.intervening.differences import differing
from grader.portable.leakage.watching.records import Event, Records


class Breakage:
    """`failing` are the statements that fail on the real data too, and `real` is what was recorded there.

    `doubt` is set once a forgotten run may have shown a leak, which a gentler change can miss.
    """

    def __init__(self, program: Program, real: Records, failing: Collection[Statement]) -> None:
        self.failing, self.doubt = set(failing), ""
        self._program, self._real = program, real

    def forget_what_follows(self, failed: Collection[Statement], records: Records) -> None:
        """Take out of a changed run's records every call that depends on a statement that newly failed."""
        sites = {event.site for event in records.events.values()}
        for statement in (statement for statement in failed if statement not in self.failing):
            dependents = set(self._program.dependents(statement))
            lost = {site for site in sites if dependents.intersection(self._program.statements_at([site]))}
            if any(self._starts_otherwise(fit) for fit in records.of_kind("fit") if fit.site in lost and fit.predicts):
                self.doubt = f"cell {statement.cell}, line {statement.node.lineno} fails once the values are changed"
            records.events = {key: event for key, event in records.events.items() if event.site not in lost}

    def forget_variables(self, failed: Collection[Statement], records: Records) -> None:
        """Take out of a tampered run's records what a newly failed statement set. A broken loop has chosen nothing."""
        unfinished = {name for statement in failed if statement not in self.failing for name in statement.writes}
        records.variables = {name: held for name, held in records.variables.items() if name not in unfinished}

    def _starts_otherwise(self, fit: Event) -> bool:
        """Whether even its first training row differs, as it does under a statistic of all rows."""
        real = self._real.events.get(fit.key, fit)
        return real.X[:1].shape != fit.X[:1].shape or bool(differing(real.X[:1], fit.X[:1]).any())
