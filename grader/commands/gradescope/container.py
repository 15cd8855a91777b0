"""What a notebook may use of the container that Gradescope gives an autograder."""

from dataclasses import dataclass

from grader.stages.execution.limits import MB, Limits

LEAST_MEMORY = 768  # MB, which is also Gradescope's default
_GRADERS_MEMORY = 576  # MB of the container's that the grader and the libraries take
# The budget counts seconds of computing, and Gradescope's limit is on the clock. Its default container has half a
# core, so at most half of the limit can be computed, and starting the grader uses some of that.
_SHARE_OF_THE_TIME = 0.35


@dataclass(frozen=True)
class Container:
    """The time limit and the memory, in MB, that are set on Gradescope."""

    minutes: int
    memory: int

    @property
    def budget(self) -> float:
        return _SHARE_OF_THE_TIME * 60 * self.minutes

    @property
    def limits(self) -> Limits:
        return Limits(memory=(self.memory - _GRADERS_MEMORY) * MB)
