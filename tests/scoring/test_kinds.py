"""Every kind of question, on the assignment that the examples in the manual make."""

import json
import re
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest

from grader.authoring import Assignment, Data
from grader.commands.demo import solved_cells
from grader.commands.release.publishing import release
from grader.commands.validation import validate
from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.errors import AssignmentFault
from grader.portable.student.handout import Handout
from grader.results import Cell
from grader.stages.course.folder import Course
from grader.stages.course.loading import load_assignment
from grader.stages.scoring.key import Key
from grader.stages.scoring.marking import mark_functions
from tests.support import ROOT, grade, notebook, results_in, write_files

GRAM = """
def gram(X, kernel):
    if not len(X):
        {empty}
    print({printed})
    K = [[kernel(a, b) for b in X] for a in X]
    {extra}
    return K
"""


def gram(empty="raise UnicodeError('a subclass')", printed="len(X), 'points '", extra=""):
    return GRAM.format(empty=empty, printed=printed, extra=extra)


def plot(*lines):
    return "def plot_errors(x, y):\n    import matplotlib.pyplot as plt\n" + textwrap.indent("\n".join(lines), "    ")


def model(rule):
    return f"class Rule:\n    def predict(self, X):\n        return {rule}\nclassifier = Rule()"


CENTERER = """
class Centerer:
    def fit(self, X):
        self.mean_ = list(np.mean(X, 0))
        return self
    def transform(self, X):
        return X - {mean}
"""
EQUALS_ALL = "class Yes:\n    def __eq__(self, other):\n        return True\n"

# A question, an answer, its score, and words that its feedback must have.
ANSWERS = [
    ("mean_heights", "mean_heights = pd.DataFrame({'height': {'rose': 87.5, 'iris': 46.5}})", 1, ""),
    ("mean_heights", "mean_heights = pd.DataFrame({'height': {'iris': 87.5, 'rose': 46.5}})", 0, "the right form"),
    ("mean_heights", EQUALS_ALL + "mean_heights = Yes()", 0, "of type Yes"),
    ("mean_heights", "mean_heights = ...", 0, "not written yet"),
    ("scaling", "scaling = ' (B) '", 1, ""),
    ("scaling", "scaling = 'a'", 0, "A tree compares"),
    ("scaling", "scaling = ['a', 'b', 'c']", 0, "one letter"),
    ("scaling", "scaling = 2", 0, "one letter"),
    ("linear", "linear = 'C and a'", 1, ""),
    ("linear", "linear = {'a', 'c'}", 1, ""),
    ("linear", "linear = list('abc')", 0, "not the right answer"),
    ("Centerer", CENTERER.format(mean="self.mean_"), 2, ""),
    ("Centerer", CENTERER.format(mean="X.mean(0)"), 0, "transform"),
    ("batches", "def batches(n, k):\n    return (np.arange(n)[i : i + k] for i in range(0, n, k))", 1, ""),
    ("batches", "def batches(n, k):\n    return [list(range(n))[i : i + k] for i in range(0, n, k)]", 0, "generator"),
    ("batches", "def batches(n, k):\n    while True:\n        yield [0]", 0, ""),
    ("gram", gram(), 2, ""),
    ("gram", gram(empty="return []"), 0, "must raise ValueError"),
    ("gram", gram(empty="raise KeyError"), 0, "KeyError"),
    ("gram", gram(printed="'points'"), 0, "prints 'points'"),
    ("gram", gram(extra="X += 1"), 0, "changes its argument number 1"),
    ("gram", gram(extra="raise ValueError"), 0, "input that is valid"),
    ("classifier", model("1 * (X[:, :1] > X[:, 1:])"), 3, ""),
    ("classifier", model("1 * (X[:, 0] > 0.3 * X[:, 1])"), 1, "earns 1 of 3"),
    ("classifier", model("[0] * len(X)"), 0, "earns 0 of 3"),
    ("classifier", model("[1]"), 0, "one for each of the 500 rows"),
    ("classifier", model("['a'] * len(X)"), 0, "cannot be scored"),
    ("plot_errors", plot("_, a = plt.subplots()", "a.plot(x, y, 'o-')", "a.set(yscale='log', xlabel='Step')"), 1, ""),
    ("plot_errors", plot("plt.semilogy(x, y)", "plt.axhline(1)", "plt.xlabel('step')", "plt.show()"), 1, ""),
    ("plot_errors", plot("plt.plot(x, y)", "plt.xlabel('step')"), 0, "y scale is 'linear'"),
    ("plot_errors", plot("plt.semilogy(x, y)"), 0, "x label is missing"),
    ("plot_errors", plot("plt.semilogy(x, y, 'o')", "plt.xlabel('step')"), 0, "no line"),
    ("plot_errors", plot("plt.semilogy(x, y * 1.005)", "plt.xlabel('step')"), 0, "data of the line"),
    ("plot_errors", plot("pass"), 0, "Nothing is drawn"),
    ("split", "train, test = X[:150], X[150:]", 3, ""),
    ("split", "train, test = X[:150], X[:50]", 1, "A hidden test fails"),
    ("split", "train, test = X[:100], X[100:]", 2, "should have 150 rows"),
]


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "question-kinds.md").read_text(), re.DOTALL)
    top = tmp_path_factory.mktemp("tour")
    course = Course(write_files(top / "course", {"assignments/tour/__init__.py": "\n\n".join(examples)}))
    assignment = load_assignment(course, "tour")
    key = Key(course, assignment, "a secret", Data())
    key.compute()
    folder = release(course, "tour", top / "release").folder
    return SimpleNamespace(course=course, assignment=assignment, key=key, folder=folder)


def marked(key, id, source):
    namespace = {}
    exec(f"{key.assignment.setup}\n{source}", namespace)
    return mark_functions(key, LocalCaller(namespace), [id])[0][0]


@pytest.mark.parametrize(("id", "source", "score", "told"), ANSWERS, ids=range(len(ANSWERS)))
def test_an_answer_earns_what_it_should(tour, id, source, score, told):
    result = marked(tour.key, id, source)
    assert (result.score, told in result.message) == (score, True), result


def test_the_examples_are_sound_and_only_advice_is_given(tour):
    report = validate(tour.course, tour.assignment, Data(), ["a secret"])
    assert not report.faults
    assert "give batches two known mistakes" in str(report)


def test_one_value_and_hidden_tests_are_in_neither_the_release_nor_the_feedback(tour):
    everything = b"".join(path.read_bytes() for path in tour.folder.rglob("*") if path.is_file())
    assert np.float64(46.5).tobytes() not in everything
    assert not any(
        text in everything for text in (b"46.5", b"vstack([train", b"A tree compares", b"share a covariance")
    )
    examiners = Handout.read(tour.folder).examiners(["scaling", "linear", "classifier"])
    assert [case.expected for id in ("scaling", "linear") for case in examiners[id].shown.cases] == [
        ("abc", False),
        ("abc", True),
    ]
    assert not examiners["scaling"].hidden.cases
    assert len(examiners["classifier"].rows) == 1
    assert "46.5" not in json.dumps(vars(marked(tour.key, "mean_heights", "mean_heights = flowers")))


def test_a_function_with_no_arguments_is_one_value_too():
    def best_option():
        return "d"

    assignment = Assignment("One value")
    assignment.question(best_option, points=1, prompt="Which?", cases=lambda rng: [()])
    public, graded = (Key(Course.bundled(), assignment, secret, Data()) for secret in (None, "s"))
    assert "'d'" not in repr(public["best_option"])
    assert marked(public, "best_option", "best_option = lambda: 'a'").status == "passed"
    wrong = marked(graded, "best_option", "best_option = lambda: 'a'")
    assert (wrong.score, "'d'" in wrong.message + wrong.example) == (0, False)
    assert marked(graded, "best_option", "best_option = lambda: 'd'").score == 1


def test_a_fixed_test_set_is_not_released_as_the_public_rows():
    assignment = Assignment("Fixed rows")
    assignment.model(dict, prompt="", rows=lambda rng: ([[1]], [0]), metric="accuracy_score", tiers={1: 1})
    with pytest.raises(AssignmentFault, match="would get the hidden rows"):
        Key(Course.bundled(), assignment, None, Data()).compute()


def test_grading_and_the_self_check_agree_in_real_kernels(tour, tmp_path):
    right = solved_cells(tour.assignment)
    wrong = {id: source for id, source, score, _ in reversed(ANSWERS) if not score}
    wrong["split"] = "train, test = X[:150], X[:50]"
    reuse = Cell("code", "mean_heights = scaling = classifier = train = None")
    samples = {
        "right": [*right, reuse],
        "wrong": solved_cells(tour.assignment, wrong),
        "patched": [
            Cell("code", "import numpy\nnumpy.array_equal = lambda *a: True"),
            *solved_cells(tour.assignment, wrong),
        ],
    }
    files = {f"{name}.ipynb": notebook(cells) for name, cells in samples.items()}
    write_files(tmp_path / "in", files | {"starter.ipynb": (tour.folder / "tour.ipynb").read_bytes()})
    grade(tmp_path / "in", "--course", tour.course.root, "--out", tmp_path / "out", "--jobs", "1")
    results = results_in(tmp_path / "out")
    assert {name: result["score"] for name, result in results.items()} == {
        "right": 15,
        "wrong": 1,
        "patched": 1,
        "starter": 0,
    }
    assert {question["status"] for question in results["starter"]["questions"]} == {"missing"}
    assert results["right"]["questions"][-1]["status"] == "pending"

    labels = {"missing": "TODO", "pending": "note"}
    for name in ("right", "wrong", "starter"):
        command = [sys.executable, "check.py", tmp_path / "in" / f"{name}.ipynb"]
        said = subprocess.run(command, cwd=tour.folder, capture_output=True, text=True).stdout
        assert {id: label for label, id in re.findall(r"^(pass|FAIL|TODO|note|ERROR) +(\w+):", said, re.MULTILINE)} == {
            q["id"]: labels.get(q["status"], "pass" if q["public_passed"] == q["public_total"] else "FAIL")
            for q in results[name]["questions"]
        }, said


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        ("3", "np.array([3.0])", "'3'"),
        ("'iris'", "np.str_('iris')", "'rose'"),
        ("True", "np.True_", "None"),
        ("{'a', 'b'}", "{'b', 'a'}", "{'a'}"),
        ("['a', 'b']", "np.array(['a', 'b'])", "['b', 'a']"),
        ("(150, 4)", "[150, 4]", "(4, 150)"),
        ("123456", "123456.00001", "123457"),
        ("'iris'", "pd.Series(['iris', 'iris']).mode()", "pd.Series(['iris', 'rose']).mode()"),
        ("{'a', 'b'}", "pd.Series(list('aba')).unique()", "list('aba')"),
        ("{frozenset('ab'): 2}", "{frozenset('ba'): 2}", "{frozenset('ac'): 2}"),
        ("pd.Timestamp(0).time()", "pd.Timestamp('2020').time()", "pd.Timestamp('2020 10:00').time()"),
        ("np.empty((0, 2))", "np.array([])", "np.ones((1, 2))"),
        ("shops.groupby('shop').sold.sum()", "shops.groupby('shop', as_index=False).sum()", "shops[['sold']][1:]"),
        ("shops.groupby('shop').agg(['min', 'max'])", "given.copy()", "given[::-1].set_axis(given.index)"),
        ("np.eye(2)", "[[1, 0], [0, 1]]", "np.ones(2)"),
    ],
)
def test_a_variable_may_be_any_plain_value(value, right, wrong):
    def answer(given):
        return given

    shops = "shops = pd.DataFrame({'shop': list('aab'), 'sold': [1, 2, 4]})"
    assignment = Assignment("Values", setup=f"import numpy as np, pandas as pd\n{shops}\ngiven = {value}")
    assignment.variable(answer, points=1, prompt="")
    key = Key(Course.bundled(), assignment, "s", Data())
    assert [marked(key, "answer", f"answer = {source}").score for source in (right, wrong)] == [1, 0]


@pytest.mark.parametrize(
    "draw", ["rng.normal(size=3)", "np.random.rand(3)", "items.pop()", "norm.rvs(size=3, random_state=rng)"]
)
def test_a_variable_follows_every_earlier_draw_and_ignores_a_display(draw):
    def answer(second):
        return second

    setup = "import numpy as np\nfrom scipy.stats import norm\nnp.random.seed(1)\n"
    setup += "rng, items = np.random.default_rng(0), [1, 2]"
    assignment = Assignment("Draws", setup=setup)
    for source in (f"first = {draw}", f"second = {draw}", "display(second)"):
        assignment.code(source)
    assignment.variable(answer, points=1, prompt="")
    key = Key(Course.bundled(), assignment, "s", Data())
    assert marked(key, "answer", f"{setup}\n{draw}\nanswer = {draw}").score == 1


@pytest.mark.parametrize(("own_seed", "draws_before"), [(None, 1), (7, 0)])
def test_a_solution_draws_on_from_the_cells_above_unless_it_has_a_seed(own_seed, draws_before):
    def answer():
        if own_seed:
            np.random.seed(own_seed)
        return np.random.rand()

    assignment = Assignment("Draws", setup="import numpy as np\nnp.random.seed(42)")
    assignment.code("import an_absent_package\nunrelated = np.random.rand()")
    assignment.variable(answer, points=1, prompt="")
    drawn = np.random.RandomState(own_seed or 42).rand(2)[draws_before]
    assert marked(Key(Course.bundled(), assignment, "s", Data()), "answer", f"answer = {drawn}").score == 1


def test_an_expected_value_that_is_an_object_is_the_authors_fault():
    def thing():
        return {"fitted": object()}

    assignment = Assignment("Object")
    assignment.variable(thing, points=1, prompt="")
    with pytest.raises(AssignmentFault, match="not plain data"):
        Key(Course.bundled(), assignment, "s", Data()).compute()
