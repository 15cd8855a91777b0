import copy
import functools
import json
from dataclasses import asdict

import pytest

from grader.authoring.source import standalone_source
from grader.commands.validation.non_answers import mark_cells, paid_non_answers
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.wire.encoding import encode
from grader.results import QuestionResult
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_assignment
from grader.stages.repair.search import Search
from grader.stages.scoring.key import Key
from tests.support import assignment, code, data_of, grade, notebook, results_in, write_files

NUMPY = "import numpy as np"
DISTANCES = "def distances(X, Y):\n    gaps = X[:, None] + Y\n    return (gaps ** 2).sum(axis=2)"
RBF = "def rbf_kernel(X, Y, gamma):\n    return np.exp(-gamma * distances(X, Y))"
EXPONENTIAL = "def exponential_kernel(X, Y, gamma):\n    return np.exp(-gamma * np.sqrt(distances(X, Y)))"
LINEAR = "def linear_kernel(X, Y):\n    return -X @ Y.T"
SIGMOID = "def sigmoid_kernel(X, Y, gamma, coef0):\n    return np.tanh(gamma * linear_kernel(X, Y) + coef0)"


@functools.cache
def key_of(name, **options):
    changed = copy.copy(assignment(name))
    vars(changed).update(options)
    return Key(Course.bundled(), changed, "secret", data_of(name))


def marked(name, *sources, **options):
    load_assignment(Course.bundled(), name)  # another file's test may have made `reference` mean its own course
    key = key_of(name, **options)
    ids = [id for id in key.questions if any(f"def {id}(" in source for source in sources)]
    return mark_cells(key, [NUMPY, *sources], ids)


@pytest.mark.parametrize(
    ("name", "source", "line", "slip", "after"),
    [
        ("svm", "def margin_width(w):\n    é = np.linalg.norm(w)\n    é; return 2 * é", 3, "operator", "2 / é"),
        ("svm", "def margin_width(w):\n    width = 2 / np.linalg.norm(w)", 2, "not kept", "return width"),
        ("svm", "def margin_width(w):\n    return 2 / sqrt(w @ w)", 2, "misspelt", "np.sqrt"),
        ("svm", "TWO = 3\ndef margin_width(w):\n    return TWO / np.sqrt(w @ w)", 1, "number", "TWO = 2"),
        ("svm", "def margin_width(w):\n    eval = w @ w  # an eval\n    return 3 / np.sqrt(eval)", 3, "number", "2 /"),
        (
            "svm",
            "def margin_width(w):\n    total, i = 0, 1\n    while i < len(w):\n        total += w[i] ** 2\n"
            "        i += 1\n    return 2 / np.float64(total) ** 0.5",
            2,
            "",
            "0, 0",
        ),
        (
            "svm",
            "def ovr_predict(scores):\n    best = []\n    for row in scores:\n        best.append(row.argmax())\n"
            "        return best",
            5,
            "wrong time",
            "    return best",
        ),
        (
            "kernels",
            "def center_gram(K):\n    return (\n        K\n        - K.mean(0)\n        - K.mean(1)[:, None]\n"
            "        - K.mean()\n    )",
            6,
            "sign",
            "+ K.mean()",
        ),
    ],
)
def test_the_faulty_line_is_found_and_the_answer_earns_half(name, source, line, slip, after):
    [result] = marked(name, source).values()
    assert (result.repair.cell, result.repair.line, result.repair.second) == (2, line, None)
    assert slip in result.repair.slip
    assert after in result.repair.after
    assert f"line {line} of cell 2" in result.message
    assert after not in result.message
    assert result.score == result.max_score / 2


def test_a_transposed_answer_earns_the_same_share_in_every_question():
    lda = (
        "def lda_scores(X, means, cov, priors):\n    W = np.linalg.solve(cov, means.T)\n"
        "    return np.array([X @ w - m @ w / 2 + np.log(p) for w, m, p in zip(W.T, means, priors)])"
    )
    results = marked("qda", lda) | marked("kernels", "def linear_kernel(X, Y):\n    return Y @ X.T")
    assert [result.score / result.max_score for result in results.values()] == [0.5, 0.5]


def test_a_class_is_repaired_in_its_method():
    asked = key_of("classifiers", repair_credit=0.5).questions["QDA"].question
    source = standalone_source(asked.reference, "QDA")
    assert source.count("argmax") == 1
    key = key_of("classifiers", repair_credit=0.5)
    result = mark_cells(key, [NUMPY, source.replace("argmax", "argmin")], ["QDA"])["QDA"]
    assert "argmax" in result.repair.after


def test_two_slips_are_both_found_and_survive_storage():
    source = (
        "def kernel_ridge_predict(K, y, K_new, lam):\n    regularised = K - lam * np.eye(len(K))\n"
        "    beta = np.linalg.solve(regularised, y)\n    return K_new * beta"
    )
    [result] = marked("svm", source).values()
    assert [edit.line for edit in result.repair.edits] == [2, 4]
    assert QuestionResult.from_dict(json.loads(json.dumps(asdict(result)))) == result
    assert marked("svm", source)["kernel_ridge_predict"] == result


BOUNDARY = """def qda_boundary(means, covs, priors):
    A, B = np.linalg.inv(covs)
    W = {W}
    w = {w}
    volumes = np.linalg.slogdet(covs)[1]
    b = (means[1] @ B @ means[1] - means[0] @ A @ means[0] + volumes[1] - volumes[0]) / 2
    return W, w, b + np.log(priors[0] / priors[1])"""
BEYOND_REPAIR = "np.cos(A + B) @ np.sin(means[0] * means[1])"


def test_the_one_line_that_feeds_a_wrong_part_is_pointed_at_but_earns_nothing_more():
    [result] = marked("qda", BOUNDARY.format(W="(B - A) / 2", w=BEYOND_REPAIR)).values()
    assert (result.repair.line, result.repair.after, result.repair.is_complete) == (4, "", False)
    assert "line 4 of cell 2" in result.message
    assert result.score == pytest.approx(result.max_score * 2 / 3, abs=0.01)


def test_of_two_slips_the_one_that_an_edit_mends_is_pointed_at():
    [result] = marked("qda", BOUNDARY.format(W="(B + A) / 2", w=BEYOND_REPAIR)).values()
    assert (result.repair.line, result.repair.after.strip()) == (3, "W = (B - A) / 2")
    assert not result.repair.is_complete
    assert "something else is wrong too" in result.message
    assert result.score == pytest.approx(result.max_score / 3, abs=0.01)


def test_an_edit_that_only_switches_the_faulty_code_off_is_no_lead():
    """Without its `volume`, this answer would make a known mistake."""
    source = """def qda_scores(X, means, covs, priors):
    D = X[:, None] - means
    distance = np.einsum("nki,kij,nkj->nk", D, np.linalg.inv(covs), D)
    volume = np.cos(np.sin(covs).sum(axis=(1, 2)))
    return np.log(priors) - distance / 2 - volume / 2"""
    [result] = marked("qda", source).values()
    assert (result.status, result.repair) == ("failed", None)


def test_a_slip_in_a_shared_helper_is_charged_once():
    first, second = marked("kernels", DISTANCES, RBF, EXPONENTIAL).values()
    assert (first.score, first.repair.cell, first.repair.line) == (1, 2, 2)
    assert (second.status, second.repair.charged_to) == ("passed", "rbf_kernel")
    assert "charged to `rbf_kernel`" in second.message


def test_an_answer_pays_for_its_own_slip_but_not_for_the_one_it_calls():
    assert marked("kernels", SIGMOID, LINEAR)["sigmoid_kernel"].status == "passed"
    own = marked("kernels", LINEAR, SIGMOID.replace("+ coef0", "- coef0"))["sigmoid_kernel"]
    assert (own.score, own.repair.cell, own.repair.charged_to) == (0.5, 3, "")


@pytest.mark.parametrize("change", ["for k in range(4): pass", "k += 2", "k, other = 3, 0"])
def test_a_constant_keeps_the_value_that_the_notebook_later_gave_it(change):
    scaled = "k = 1\n" + SIGMOID.replace("return ", "return k * ")
    assert marked("kernels", LINEAR, scaled, change)["sigmoid_kernel"].score == 0.5  # it pays for its factor


def test_a_line_that_does_not_belong_is_one_slip():
    source = "def center_gram(K):\n    C = K - K.mean(0)\n    C -= C.mean(1)[:, None]\n    C = np.where(C > 0, 1, -1)\n"
    [result] = marked("kernels", source + "    return C").values()
    assert (result.repair.line, result.repair.slip) == (4, "something is there that does not belong")


def test_the_search_is_sent_no_expected_value_and_no_hidden_input(monkeypatch):
    key, sent, apply, ask = key_of("kernels").questions["linear_kernel"], [], LocalCaller.apply, LocalCaller.ask

    def recorded_apply(self, function, *args, **options):
        sent.append((function.__name__, encode(args)))
        return apply(self, function, *args, **options)

    def recorded_ask(self, requests):
        sent.extend(("hidden", b"") for request in requests if request == key.hidden.request)
        return ask(self, requests)

    marked("kernels", LINEAR)  # runs the known mistakes, which happens outside the kernel
    monkeypatch.setattr(LocalCaller, "apply", recorded_apply)
    monkeypatch.setattr(LocalCaller, "ask", recorded_ask)
    assert marked("kernels", LINEAR)["linear_kernel"].repair
    steps, content = [step for step, _ in sent], b"".join(data for _, data in sent)
    assert "run_all" not in steps[steps.index("hidden") :]
    assert key.shown.cases[1].args[0].tobytes() in content
    assert key.hidden.cases[1].args[0].tobytes() not in content
    assert not any(case.expected.tobytes() in content for case in key.shown.cases + key.hidden.cases)

    sent.clear()
    marked("kernels", LINEAR.replace("-", ""))
    assert [step for step, _ in sent] == ["hidden"]


def test_an_edit_that_passes_only_the_shown_cases_earns_nothing():
    widths = {float(case.args[0][0]): case.expected for case in key_of("svm").questions["margin_width"].shown.cases}
    source = f"WIDTHS = dict(list({widths}.items()))\ndef margin_width(w):\n    return -WIDTHS.get(w[0], 1.0)"
    [result] = marked("svm", source).values()
    assert (result.score, result.repair) == (0, None)


def test_by_default_a_repair_is_shown_but_changes_no_mark():
    results = marked("kernels", LINEAR, SIGMOID, repair_credit=0.0, credit_by_parts=False)
    assert [(r.score, r.repair.cell, r.repair.charged_to) for r in results.values()] == [(0, 2, "")] * 2


@pytest.mark.parametrize(("turns", "runs"), [(6_000, 250), (12_000, 30), (50_000, 0)])
def test_a_slow_answer_gets_fewer_runs_from_the_first_batch_on(monkeypatch, turns, runs):
    searches, run = [], Search.run
    monkeypatch.setattr(Search, "run", lambda search: searches.append(search) or run(search))
    slow = f"def margin_width(w):\n    for _ in range({turns}):\n        pass\n    return np.sin(w).sum() + w.max()"
    marked("svm", slow)
    assert searches[0]._runner.allowed == runs
    assert runs <= searches[0]._runner.spent <= runs + 20


def test_the_search_can_be_turned_off():
    [result] = marked("kernels", LINEAR, find_repairs=False).values()
    assert (result.score, result.repair) == (0, None)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("kernels", "def linear_kernel(X, Y):\n    return X + Y"),
        ("kernels", "def linear_kernel(X, Y):\n    return X * 1 + 0"),
        ("svm", "def ovr_predict(scores):\n    return np.asarray(scores)"),
        ("svm", "def ovr_predict(scores):\n    best = scores.T.T + 0\n    return best"),
        ("svm", "def margin_width(w):\n    return np.linalg.norm(w)"),
        ("kernels", "def linear_kernel(X, Y):\n    print(X[:3], Y[-1])\n    return X + Y"),
    ],
)
def test_an_edit_that_writes_the_answer_earns_nothing(name, source):
    [result] = marked(name, source, show_repairs=True).values()
    assert result.score == 0
    assert not (result.repair and result.repair.students_see_edit)


def test_validation_notices_a_returned_input_that_earns_by_parts(monkeypatch):
    key = key_of("svm")
    assert not list(paid_non_answers(key, key.questions["ovr_predict"]))
    monkeypatch.setattr("grader.stages.scoring.credit.always_right", lambda judgements: {"shape": 0.5})
    assert "`return scores` earns 0.5 of 1" in paid_non_answers(key, key.questions["ovr_predict"])


@pytest.mark.parametrize(
    ("name", "source", "score"),
    [
        (
            "qda",
            "def qda_boundary(means, covs, priors):\n    P, Q = np.linalg.inv(covs)\n"
            "    return (Q - P) / 2, P @ means[0] - Q @ means[1], None",
            8 / 3,
        ),
        (
            "svm",
            "from reference.svm import solve_svm_dual as solve\n"
            "def solve_svm_dual(K, y, C):\n    return solve(K, y, C)[0], 7.0",
            3,
        ),
    ],
)
def test_the_right_parts_earn_their_share(name, source, score):
    [result] = marked(name, source, find_repairs=False).values()
    assert result.score == pytest.approx(score, abs=1e-3)
    [as_stored] = marked(name, source, find_repairs=False, credit_by_parts=False).values()
    assert as_stored.score == 0 or as_stored.mistake


def test_wrong_values_are_reported_before_one_extra_row():
    source = (
        "from reference.stocks import past_features\ndef make_features(prices):\n    f = past_features(prices)\n"
        "    f['volatility_20d_t'] = f['close'].rolling(20).std()\n"
        "    f = f.assign(future_return_t1=f['return_t'].shift(-1), target_date_t1=f['date'].shift(-1)).dropna()\n"
        "    return f.assign(down_t1=f['future_return_t1'] < 0)"
    )
    [result] = marked("stocks", source, find_repairs=False).values()
    assert 0 < result.message.index("volatility_20d_t") < result.message.index("rows in the table")


def test_in_the_sandbox_a_crashing_edit_costs_nothing(tmp_path):
    crashes_when_edited = (
        "import os\ndef center_gram(K):\n    if K.shape[0] < 1:\n        os._exit(1)\n    return K - K.mean() * 7"
    )
    cells = code(NUMPY, crashes_when_edited, "\n%time 1\n" + DISTANCES, RBF, EXPONENTIAL, LINEAR.replace("-", ""))
    write_files(tmp_path / "in", {"sample.ipynb": notebook(cells)})
    grade(tmp_path / "in", "--assignment", "kernels", "--out", tmp_path / "out")
    questions = {q["id"]: q for q in results_in(tmp_path / "out")["sample"]["questions"]}
    assert (questions["rbf_kernel"]["repair"]["cell"], questions["rbf_kernel"]["repair"]["line"]) == (3, 4)
    scores = [questions[id]["score"] for id in ("linear_kernel", "rbf_kernel", "exponential_kernel", "center_gram")]
    assert scores == [1, 1, 1, 0]
    assert questions["center_gram"]["status"] == "failed"
