import functools
import random

import numpy as np
import pytest

from benchmarks.leakage import grade_forecasts
from grader.portable.cell_running.local_caller import LocalCaller
from tests.leakage import training_statistics
from tests.leakage.forecasts import ANSWERS, source_of

KEY = functools.cache(lambda: grade_forecasts.stocks_key("s"))
STATISTICS = dict([*training_statistics.honest_answers(), *training_statistics.back_filled_answers()])


def marked(name, caller=LocalCaller):
    result, findings = grade_forecasts.marked(STATISTICS.get(name) or source_of(name), KEY(), caller)
    return result.score, [finding.kind for finding in findings]


def wanted(name):
    label = ANSWERS[name][0]
    return {"honest": (10, []), "no answer": (0, [])}.get(label, (3, [label]))


@pytest.mark.parametrize("name", ANSWERS)
def test_a_forecast_earns_its_marks_by_being_real_and_not_leaking(name):
    assert marked(name) == wanted(name)


@pytest.mark.parametrize(
    "name",
    [
        "exponential, standardised, blanks dropped",
        "exponential, ranked, blanks median",
        "running sum, standardised, blanks zero",
        "running peak, clipped, blanks dropped",
        "one return: unscaled",
        "exponential: standardised",
        "then a ratio: standardised",
    ],
)
def test_a_statistic_of_the_training_rows_is_honest_and_a_back_fill_is_not(name):
    assert name in STATISTICS
    assert marked(name) == ((3, ["look-ahead-feature"]) if ":" in name else (10, []))


def test_a_calibration_may_saturate_and_turn_its_model_round():
    source = grade_forecasts.read_answers("honest-dev.txt")["platt-on-later-rows"]
    assert grade_forecasts.marked(source, grade_forecasts.stocks_key("secret 1"))[0].score == 10


def test_a_refit_on_everything_after_validation_is_named():
    answers = grade_forecasts.read_answers("leaking-unseen.txt")
    [refit] = [code for name, code in answers.items() if name.startswith("refit-on-everything")]
    assert "label-crosses-boundary" in [finding.kind for finding in grade_forecasts.marked(refit, KEY())[1]]


def test_a_forecast_that_cannot_be_examined_is_held():
    guard = "    assert (r.abs() > 12).rolling(2).sum().max() < 2, 'a faulty close'\n"
    source = source_of("once").replace("    return pd.Series", f"{guard}    return pd.Series")
    result, findings = grade_forecasts.marked(source, KEY())
    assert (result.status, result.score, findings) == ("held", 3, [])


def test_a_generator_that_is_seeded_above_the_function_is_no_fault():
    source = source_of("unseeded generator").replace("np.random.default_rng()", "rng")
    assert grade_forecasts.marked(f"{source}\nrng = np.random.default_rng(0)", KEY())[0].score == 10


class Forging(LocalCaller):
    """Sends the records of an honest function."""

    def experiment(self, function, args, watch=None):
        outcome = super().experiment(function, args, watch)
        exec(source_of("once"), honest := {"__name__": "notebook"})
        outcome.records = LocalCaller(honest).experiment(function, args, watch).records
        return outcome


@pytest.mark.parametrize("name", ["no purge", "tomorrow's return"])
def test_forged_records_cannot_overrule_an_intervention(name):
    assert marked(name, caller=Forging) == wanted(name)


def test_damaged_records_neither_break_the_check_nor_clear_a_leak():
    chance = random.Random(0)
    junk = [None, -1, 10**30, "x", [], [[]], {}, np.nan, np.zeros((3, 1)), np.full((400, 3), np.nan), np.zeros(2, "i4")]

    class Damaging(LocalCaller):
        def experiment(self, function, args, watch=None):
            outcome = super().experiment(function, args, watch)
            part = chance.choice([outcome.records, outcome.records["arrays"], *outcome.records["events"]])
            part[chance.choice(list(part))] = chance.choice(junk)
            return outcome

    for _ in range(6):
        assert marked("no purge", caller=Damaging)[0] in (0, 3)  # records can convict, and never acquit
