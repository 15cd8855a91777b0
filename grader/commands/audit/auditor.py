"""Auditing one notebook after another: with the installed packages, and with others if it does not run with those."""

import contextlib
import importlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.commands.audit.fallbacks import Fallback
from grader.commands.audit.options import Options
from grader.commands.audit.result import Audit
from grader.stages.execution.launcher import Launcher, start_supervisors
from grader.stages.execution.limits import MB, Limits
from grader.stages.execution.processes import LaunchFailure
from grader.stages.execution.settings import LaunchSettings
from grader.stages.intake import Work

# TensorFlow alone maps 1.4 GB, and each run works in a copy of the notebook's files.
LIMITS = Limits(memory=4096 * MB, disk=1024 * MB)


@dataclass(frozen=True)
class Auditor:
    """`launcher` starts kernels with the installed packages, and each of `fallbacks` with those of its folder."""

    options: Options
    launcher: Launcher
    fallbacks: Sequence[tuple[Fallback, Launcher]] = ()

    def audit(self, name: str, work: Work) -> Audit:
        """If a failing cell leaves the notebook undecided, the first fallback that decides it gives the verdict."""
        first = self._attempt(self.launcher, name, work)
        if not first.may_need_other_packages:
            return first
        for fallback, launcher in self.fallbacks:
            audit = self._attempt(launcher, name, work)
            if audit.verdict != "undecided":
                audit.notes.insert(0, f"It was audited with {fallback}. With the installed ones, {first.failure}.")
                return audit
            first.notes.append(f"It could not be judged with {fallback} either, because {audit.doubts[0]}.")
        return first

    def _attempt(self, launcher: Launcher, name: str, work: Work) -> Audit:
        from grader.commands.audit.notebooks import audit_notebook

        try:
            return audit_notebook(launcher, name, work, self.options)
        except LaunchFailure as failure:
            doubt = str(failure)
        except Exception as error:  # one strange notebook must not stop the class
            doubt = f"the audit itself failed: {error!r:.200}"
        return Audit(name, doubts=[doubt], protection=launcher.protection)


@contextlib.contextmanager
def auditors(options: Options, sandbox: bool, count: int, private: Sequence[Path] = ()) -> Iterator[list[Auditor]]:
    """So many auditors, which can work at the same time. No notebook can read the `private` paths."""
    fallbacks = [Fallback.read(folder) for folder in options.fallback_packages]
    installed = LaunchSettings(sandbox, private, limits=LIMITS)
    every_setting = [installed, *(replace(installed, packages=[fallback.folder]) for fallback in fallbacks)]
    started = [(settings, start_supervisors(settings, count)) for settings in every_setting]
    importlib.import_module("grader.commands.audit.notebooks")  # which is slow, so it is done while they warm up

    with contextlib.ExitStack() as stack:

        def new_auditor() -> Auditor:
            launcher, *others = (
                stack.enter_context(Launcher(settings, supervisors.pop() if supervisors else None))
                for settings, supervisors in started
            )
            return Auditor(options, launcher, list(zip(fallbacks, others, strict=True)))

        yield [new_auditor() for _ in range(count)]
