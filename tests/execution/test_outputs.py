"""What a marker sees of a cell that prints a great deal, or redraws what it shows."""

import pytest

from grader.portable.results import Cell
from grader.stages.execution.client import Kernel
from grader.stages.execution.launcher import Launcher
from grader.stages.execution.limits import MAX_CELL_CHARACTERS
from grader.stages.execution.outputs import Outputs
from grader.stages.execution.settings import LaunchSettings
from grader.stages.reports import render_notebook


@pytest.fixture(scope="module")
def kernel():
    with Launcher(LaunchSettings()) as launcher:
        kernel = Kernel(launcher, {}, {})
        kernel.run_cell(1, "import sys\nfrom IPython.display import clear_output", Outputs(), 60)
        yield kernel
        kernel.close()


def shown_by(kernel, source):
    kernel.run_cell(2, source, outputs := Outputs(), 60)
    return [item.get("text") or item["data"]["text/plain"] for item in outputs.items]


def test_a_long_output_keeps_its_start_and_its_end(kernel):
    [text] = shown_by(kernel, "for epoch in range(9000):\n    print('epoch', epoch)\nprint('RMSE 0.1')")
    assert text.startswith("epoch 0\n") and text.endswith("epoch 8999\nRMSE 0.1\n")
    assert len(text) < MAX_CELL_CHARACTERS


def test_a_progress_bar_does_not_use_up_the_outputs(kernel):
    source = "for fold in range(99):\n    print(fold)\n    print('#', end='', file=sys.stderr)\n'done'"
    assert shown_by(kernel, source) == ["".join(f"{fold}\n" for fold in range(99)), "#" * 99, "'done'"]


@pytest.mark.parametrize(
    "source",
    [
        "for epoch in range(100):\n    clear_output(wait=True)\n    display(epoch)",
        "for epoch in range(100):\n    display(epoch)\n    clear_output(wait=True)",
        "live = display(0, display_id=True)\nfor epoch in range(100):\n    live.update(epoch)",
    ],
)
def test_a_live_display_ends_in_its_last_state(kernel, source):
    assert shown_by(kernel, source) == ["99"]


def test_an_output_that_cannot_be_shown_is_announced(kernel):
    kernel.run_cell(2, "display({'application/vnd.plotly.v1+json': {}}, raw=True)", outputs := Outputs(), 60)
    assert "cannot be shown" in render_notebook([Cell("code", "chart", outputs.items)])


def test_a_command_of_several_lines_does_not_shift_the_lines_after_it(kernel):
    _, line = kernel.run_cell(2, "!pip install numpy \\\n  pandas \\\n  scipy\n1 / 0", Outputs(), 60)["failure"]
    assert line == 4


def test_a_string_that_looks_like_such_a_command_stays_as_it_is(kernel):
    assert shown_by(kernel, 'print(len("""\n!a\\\nb"""))') == ["4\n"]
