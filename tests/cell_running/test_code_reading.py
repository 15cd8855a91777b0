"""What a cell is seen to define, without running it."""

import ast

import pytest

from grader.portable.code_reading import bound_by


@pytest.mark.parametrize(
    ("source", "names"),
    [("y = [y for _, y in points]", {"y"}), ("x = {a: b for a, b in pairs}", {"x"}), ("[c for c in d]", set())],
)
def test_a_comprehensions_variable_is_its_own(source, names):
    assert bound_by(ast.parse(source).body[0]) == names
