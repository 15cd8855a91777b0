"""The self-check must match a saved notebook's cells as grading does."""

import json

import pytest

from grader.portable.student.saved import cells_in


@pytest.mark.parametrize("fields", [{"id": "q1", "metadata": {"id": "other"}}, {"metadata": {"id": "q1"}}])
def test_a_cell_keeps_its_id_from_jupyter_or_colab(fields):
    [cell] = cells_in(json.dumps({"cells": [{"cell_type": "code", "source": "x = 1", **fields}]}))
    assert cell.id == "q1"
