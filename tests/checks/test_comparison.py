import contextlib
import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from grader.checks import Wrong, as_dates, close, exactly
from grader.portable.checks.judging import apply_check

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


COUNTS = pd.Series([1] * 5 + [0] * 3 + [2] * 2).value_counts()
SQUARE = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
SCORES = pd.Series({"precision": 0.8, "recall": 0.6})
PEOPLE = pd.DataFrame({"name": ["a", "b", None], "age": [30, 10, 20], "day": pd.date_range("2020-01-01", periods=3)})
BY_CLASS = pd.Series([5, 7, 9], pd.Index([0, 1, 2], name="class"))
IN_TOKYO = pd.Series(pd.date_range("2020-01-01", periods=2, tz="Asia/Tokyo"))


@pytest.mark.parametrize("compare", [close, exactly])
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (np.array([2.0]), 2.0),
        ((VECTOR, np.array([[2.0]])), (VECTOR, 2.0)),
        (pd.Series([3]), 3),
        (SCORES[::-1], SCORES),
        ({"recall": 0.6, "precision": 0.8}, SCORES),
        ([0.8, 0.6], SCORES),
        (BY_CLASS[::-1], BY_CLASS),
        (pd.Series({2: 1.0, 5: 3.0}), pd.Series({5: 3.0, 2: 1.0})),
        (PEOPLE[["day", "age", "name"]], PEOPLE),
        ({name: list(column) for name, column in PEOPLE.items()}, PEOPLE),
        (PEOPLE.to_numpy(), PEOPLE),
        (PEOPLE.assign(day=["2020-01-01", "2020-01-02", "2020-01-03"]), PEOPLE),
        (PEOPLE.astype({"name": "category"}), PEOPLE),
        (PEOPLE.set_index("name")[::-1], PEOPLE.set_index("name")),
        (PEOPLE.set_index(["name", "age"])[::-1], PEOPLE.set_index(["name", "age"])),
        (PEOPLE, PEOPLE.set_index("day")),
        (PEOPLE.set_index("day"), PEOPLE),
        (PEOPLE.sort_values("age"), PEOPLE.sort_values("age", ignore_index=True)),
        (PEOPLE.sort_values("age", ignore_index=True), PEOPLE.sort_values("age")),
        (PEOPLE[1:].reset_index(drop=True), PEOPLE[1:]),
        (IN_TOKYO.dt.tz_convert("UTC"), IN_TOKYO),
        (np.array(["a", "b"]), ["a", "b"]),
        (["a", "b"], pd.Index(["a", "b"])),
        ([["a", 1.0], ["b", 2]], [("a", 1), ("b", 2)]),
        ([[1], [2, 3]], [[1], [2, 3]]),
        ({1: "x", 2: {"y"}}, {1: "x", 2: {"y"}}),
        (None, None),
        (np.array([1.5, 4]), (1.5, 4.0)),
        (COUNTS.sort_index(), COUNTS),
        (pd.Series([1, 5, 9]), pd.Series([5, 9, 1], name="count").sort_values()),
        ({2: 2, 0: 3, 1: 5}, COUNTS),
        ([SQUARE[["b", "a"]]] * 2, [SQUARE] * 2),
        (1 + 2j, 1 + 2j),
    ],
)
def test_the_same_data_in_another_form_is_right(compare, answer, expected):
    assert compare(answer, expected)


@pytest.mark.parametrize("compare", [close, exactly])
@pytest.mark.parametrize(
    ("answer", "expected", "said"),
    [
        (pd.Series({"recall": 0.8, "precision": 0.6}), SCORES, "2 of 2 values"),
        (pd.Series({"precision": 0.8, "f1": 0.6}), SCORES, "Missing: recall. Extra: f1."),
        ({"a": 2, "b": 1}, {"a": 2}, "The key 'b' does not belong"),
        ({"a": 2}, {}, "The key 'a' does not belong"),
        ({0: 5, 1: 3, 2: 2}, COUNTS, "2 of 3 values"),
        ({7: 5, 8: 3, 9: 2}, COUNTS, "Extra: 7, 8, 9"),
        ([SQUARE.set_axis(["b", "a"], axis=1)] * 2, [SQUARE] * 2, "the column a"),
        (pd.DataFrame({"b": [1], "a": [2]}), pd.DataFrame({"a": [1], "b": [2]}), "the column a"),
        (BY_CLASS.set_axis(BY_CLASS.index[::-1]), BY_CLASS, "At 0 it has 9"),
        (PEOPLE.assign(name=["a", "c", None]), PEOPLE, "the column name at [1] is 'c'"),
        (PEOPLE.assign(day=PEOPLE["day"][::-1].to_numpy()), PEOPLE, "the column day"),
        (PEOPLE.drop(columns="age"), PEOPLE, "Missing: age"),
        (PEOPLE[:2], PEOPLE, "There are 2 rows"),
        (PEOPLE, PEOPLE.sort_values("age"), "not in the expected order"),
        (PEOPLE.T, PEOPLE, "transposed"),
        (IN_TOKYO.dt.tz_localize(None), IN_TOKYO, "Asia/Tokyo"),
        (["b", "a"], ["a", "b"], "is 'b'"),
        ("ab", ["a", "b"], "A sequence was expected"),
        ([1, 2], ["1", "2"], "is 1, but '1'"),
        ({0: 1.0}, {0: 1.0, 1: 2.0}, "missing from the answer: 1"),
        (np.array([2.0, 2.0]), 2.0, "not a single number"),
        (0, None, "None was expected"),
    ],
)
def test_labelled_data_and_text_are_told_where_they_differ(compare, answer, expected, said):
    with pytest.raises(Wrong) as caught:
        compare(answer, expected)
    assert said in caught.value.reason


def test_the_order_of_labelled_rows_can_be_asked_for():
    with pytest.raises(Wrong, match="order"):
        close(SCORES[::-1], SCORES, ordered=True)


def test_large_whole_numbers_are_compared_digit_for_digit():
    with pytest.raises(Wrong):
        exactly(2**60 + 1, 2**60)


def test_the_largest_difference_comes_first_and_right_parts_are_known():
    with pytest.raises(Wrong) as caught:
        close((1.01, 2, 75), (1, 2, 3))
    assert caught.value.reason.index("part 3") < caught.value.reason.index("part 1")
    assert caught.value.right_parts == {"part 2": pytest.approx(1 / 3)}


def test_no_plain_value_crashes_a_comparison():
    odd = [None, 1, 10**200, 1j, "a", b"a", [], {}, {1}, [[1], "a"], [{"a": [1]}], {"a": [1, 2], "b": [1]}, VECTOR]
    odd += [pd.NaT, pd.Timestamp(2020, 1, 1), pd.Timedelta(1), np.array("a"), np.empty((0, 2)), pd.DataFrame()]
    odd += [SCORES, PEOPLE, PEOPLE.T, BY_CLASS, IN_TOKYO, PEOPLE.set_index(["name", "age"]), PEOPLE.set_index("day")]
    odd += [pd.Series([[1], [2]], [1, 1]), PEOPLE[["age", "age"]], pd.Series([1, 2], [{1}, {2}]), (1, "a")]
    for at, answer in enumerate(odd[:-2] + odd[-1:]):
        assert close(answer, answer), at
    for answer, expected in itertools.product(odd, odd[:-2]):
        with contextlib.suppress(Wrong):
            close(answer, expected)


def test_a_part_that_is_zero_up_to_rounding_forgives_other_rounding_and_no_more():
    assert close((0.0, 1.0), (1.7e-17, 1.0))
    wave, turns = np.sin(np.arange(8) * np.pi / 4), np.outer(np.arange(8), np.arange(8))
    assert close(np.exp(-2j * np.pi * turns / 8) @ wave, np.fft.fft(wave))
    for answer, expected in [((1e-9, 1.0), (1.7e-17, 1.0)), ((2e-9, 1.0), (1e-9, 1.0)), ((3e12, 0.0), (3e12, 0.012))]:
        with pytest.raises(Wrong):
            close(answer, expected)
