import numpy as np
import pandas as pd
import pytest

from grader.portable.wire.calls import read_reply, read_script_reply
from grader.portable.wire.encoding import encode


def statuses_read(of_call, of_test):
    [call] = read_reply(encode([(of_call, b"", "", None, None, b"", None)]), 1)
    test = read_script_reply(encode([of_test, "", None, "", None, None, None, ""]))
    return call.status, test.status


def test_a_known_status_is_read():
    assert statuses_read("returned", "passed") == ("returned", "passed")


@pytest.mark.parametrize("status", ["unasked", None, np.array([1, 2]), np.array(["missing"]), pd.Series([1])])
def test_any_other_status_counts_as_a_crash(status):
    assert statuses_read(status, status) == ("crashed", "crashed")
