from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from grader.checks import Wrong, as_dates, close
from grader.checks.judging import apply_check

VECTOR, MATRIX = np.array([1.0, 2, 4]), np.array([[1.0, 2], [3, 5]])


@pytest.mark.parametrize(
    "answer", [[1, 2, 4], (1.0, 2, 4), pd.Series(VECTOR, [7, 8, 9]), VECTOR.astype("f4"), VECTOR + 0j]
)
def test_any_container_of_the_same_values_is_the_same_answer(answer):
    assert close(answer, VECTOR)


@pytest.mark.parametrize(
    ("answer", "expected", "difference"),
    [
        (VECTOR[:, None], VECTOR, "shape"),
        (1.0, np.ones(3), "shape"),
        (np.ones((3, 2)), np.ones((2, 3)), "transposed"),
        (MATRIX.T, MATRIX, "transposed"),
        (-VECTOR, VECTOR, "sign"),
        (2 * VECTOR, VECTOR, "scale"),
        (VECTOR + 1, VECTOR, "offset"),
        ([1, np.nan, 4], VECTOR, "nan"),
        (VECTOR, [1, np.nan, 4], "nan"),
        (np.zeros(3), VECTOR * 1e-12, "values"),
        (None, VECTOR, "type"),
        (["1", "2", "4"], VECTOR, "type"),
        ([Fraction(1), [2], 4], VECTOR, "type"),
    ],
)
def test_a_wrong_answer_is_told_how_it_differs(answer, expected, difference):
    with pytest.raises(Wrong) as caught:
        close(answer, expected)
    assert caught.value.difference == difference


def test_a_check_that_forgets_to_say_true_gives_no_mark():
    with pytest.raises(TypeError):
        apply_check(lambda *given: None, 1, 1, ())


def test_dates_may_be_text_but_not_numbers():
    assert as_dates(["2020-01-31"])[0] == pd.Timestamp(2020, 1, 31)
    for wrong in ([1, 2], ["soon"], [pd.NaT], None):
        with pytest.raises(Wrong):
            as_dates(wrong)
