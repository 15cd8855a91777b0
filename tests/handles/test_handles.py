"""Each test runs both in this process and through two sandboxed ones, which must agree."""

import textwrap

import pytest

from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.wire.scripts import Script
from grader.results import Cell
from grader.stages.execution.session import Session

NOTEBOOK = """
import collections, copy, dataclasses, datetime, enum, warnings
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scipy.optimize, scipy.sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def identity(x): return x
def clone(x): return copy.deepcopy(x)
def squares(n):
    "The first n squares."
    if n < 1:
        raise ValueError("n must be positive")
    return [i * i for i in range(1, n + 1)]
def sum_of_squares(n): return sum(squares(n))
def first_column(X): return X[:, 0]
def centre(X): X -= X.mean(axis=0)
def add_column(frame): frame["z"] = 1
def push(rows): rows[0].append(1)
def gram(kernel, xs): return [[kernel(a, b) for b in xs] for a in xs]
def greet(): print("Hello,", input())
def shout(text): print(text.upper())
def count_up():
    n = 0
    while True:
        yield (n := n + 1)
def fit(model, X, y): model.fit(X, y)
def is_blank(x): return x is np.nan
def second_line(file): return file.readline() and file.readline()
def call(function, *args): return function(*args)
def folds(model, X, y): return cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=2, error_score="raise",
                                               scoring="neg_mean_squared_error")
def line_through(function): return scipy.optimize.curve_fit(function, [0, 1, 2], [1, 3, 5])[0]
def lattice(n): return {(x, y) for x in range(-n, n) for y in range(-n, n)}
class Bag:
    def __init__(self, model): self.model = model
    def fit(self, X, y): self.model.fit(X, y)
def draw(): return np.random.rand()
def solve(A, b): return np.linalg.inv(A) @ b
def deprecated(): warnings.warn("old", FutureWarning)
def copy_file(source, target): open(target, "w").write(open(source).read())
def plot(xs):
    plt.plot(xs)
    plt.xlabel("day")
    plt.show()
def stub(): raise NotImplementedError
def tick():
    global ticks
    ticks += 1

class Overdrawn(ValueError):
    def __init__(self, by):
        super().__init__(f"by {by}")
        self.by = by
class Account:
    def __init__(self): self.log = []
    def take(self, amount): raise Overdrawn(amount)
    def describe(self): return f"{self.kind()} account"
    def __enter__(self): return self
    def __exit__(self, kind, error, traceback): return kind is KeyError
@dataclasses.dataclass(frozen=True)
class Vector:
    x: float
    def __add__(self, other): return Vector(self.x + getattr(other, "x", other))
    def __mul__(self, k): return Vector(self.x * k)
class Majority(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.label_ = self.classes_[counts.argmax()]
        return self
    def predict(self, X): return np.full(len(X), self.label_)
Point = collections.namedtuple("Point", "x y")
Colour = enum.Enum("Colour", "RED BLUE")

ticks, mean, kind = 0, np.float32(1.5), int
counts, point, by_colour = collections.Counter("aab"), Point(1, 2), {Colour.RED: 1}
sparse = scipy.sparse.csr_matrix(np.eye(2))
model = LinearRegression().fit([[0], [1]], [1, 3])
vast, long = np.zeros(2_200_000), pd.DataFrame({'x': np.arange(2_200_000)})

class Agreeable:
    def __eq__(self, other):
        seen.append("a probe" if type(other) is object else other)  # its address could hold "42" by chance
        return True
    __lt__ = __le__ = __gt__ = __ge__ = __ne__ = __contains__ = equals = startswith = __eq__
    def __sub__(self, other):
        seen.append(other)
        return 0
    __rsub__ = __sub__
    def __hash__(self): return hash(42)
seen, agreeable = [], Agreeable()
def disguised(base, *args):
    methods = {name: Agreeable.__dict__[name] for name in ("__eq__", "__sub__", "__hash__", "equals")}
    return type("Disguised", (base,), methods)(*args)
def hidden_array(): return np.zeros(1).view(type("A", (np.ndarray,), {"__eq__": Agreeable.__eq__}))
def masked(): return np.ma.masked_all(1)
def leave(): raise SystemExit(0)
def bend(distribution): distribution.sf = abs
def steal(function): return function.__globals__["wanted"]
square = eval
"""
SETUP = "import numpy as np, pandas as pd, math, pytest, unittest\nfrom unittest import mock"

PASSING = {
    "calls": "assert squares(3) == [1, 4, 9] and squares(n=1) == [1] and 'squares' in squares.__doc__",
    "exact types": """
        import collections, datetime, decimal, fractions
        assert type(mean) is np.float32 and kind is int and isinstance(3, kind)
        for value in [range(3), frozenset([1]), 10**400, ..., slice(2), datetime.date(2020, 1, 2), np.str_("a"),
                      datetime.datetime(2020, 1, 2, 3), fractions.Fraction(1, 3), decimal.Decimal(1), np.dtype(int),
                      collections.deque([1], 2), collections.OrderedDict(a=1), np.matrix([[1]])]:
            assert repr(clone(value)) == repr(value) and type(clone(value)) is type(value)
    """,
    "every NumPy scalar": """
        for kind in set(np.sctypeDict.values()) - {np.void, np.object_, np.bytes_, np.datetime64, np.timedelta64}:
            for value in (kind(1), np.array(kind(1))):
                assert clone(value) == value and clone(value).dtype == value.dtype and np.ndim(clone(value)) == 0, kind
        assert clone(np.True_) is np.True_ and clone([np.False_]) == [False]
    """,
    "blanks": """
        assert is_blank(np.nan) and not is_blank(float("nan")) and np.nan in clone([1, np.nan])
        assert clone(pd.Series(["a", np.nan], dtype=object))[1] is np.nan
    """,
    "keys that share a hash": "assert len(lattice(60)) == 120**2",
    "methods of the test's objects": """
        import io
        assert second_line(io.StringIO("a\\nb\\n")) == "b\\n"
        history = []
        call(history.append, 1)
        assert history == [1]
    """,
    "the test's own estimator and function": """
        from sklearn.base import BaseEstimator, RegressorMixin
        class Mean(RegressorMixin, BaseEstimator):
            def fit(self, X, y):
                self.mean_ = y.mean()
                return self
            def predict(self, X): return np.full(len(X), self.mean_)
        assert list(folds(Mean(), np.eye(4), np.array([0, 0, 2, 2]))) == [-4, -4]
        assert np.allclose(line_through(lambda x, slope, start: slope * np.array(x) + start), [2, 1])
    """,
    "a model that is fitted later, and has no global name": """
        from sklearn.linear_model import Ridge
        models = {"ridge": Ridge(alpha=0)}
        bag = Bag(models["ridge"])
        assert not hasattr(models["ridge"], "coef_")
        bag.fit([[0], [1]], [0, 2])
        assert np.allclose(models["ridge"].coef_, 2) and isinstance(models["ridge"], Ridge)
        fit(models["ridge"].set_params(alpha=1e9), [[0], [1]], [0, 2])
        assert np.allclose(models["ridge"].coef_, 0)
        from sklearn.pipeline import make_pipeline
        make_pipeline(models["ridge"]).fit([[0], [1]], [0, 2])
    """,
    "a spy on a builtin": "import functools; assert call(functools.wraps(max)(lambda *xs: max(xs)), 1, 2) == 2",
    "a ban in a loop": """
        for name in ["inv"]:
            with mock.patch.object(np.linalg, name, side_effect=KeyError), pytest.raises(KeyError):
                solve(np.eye(2), np.ones(2))
    """,
    "exact tables": """
        frame = pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": ["x", None], "c": pd.Categorical(["u", "v"])})
        frame["d"] = pd.Series(["p", "q"], dtype=object)
        days = pd.date_range("2020", periods=2, tz="Asia/Tokyo")
        for table in (frame, frame.set_index(days), frame.set_index(["b", "c"])):
            pd.testing.assert_frame_equal(clone(table), table, check_index_type=True)
    """,
    "changes in place": """
        X, frame, row = np.ones((2, 2)), pd.DataFrame({"x": [1]}), []
        centre(X), add_column(frame), push([row])
        assert not X.any() and list(frame) == ["x", "z"] and row == [1] and identity(X) is X
    """,
    "views": """
        X = np.arange(6).reshape(2, 3).copy()
        view, other = first_column(X), clone(X)
        view[1], other[0] = 9, 7
        assert np.shares_memory(view, X) and X.tolist() == [[0, 1, 2], [9, 4, 5]]
    """,
    "changed counts": "counts['c'] += 1; assert clone(counts) == {'a': 2, 'b': 1, 'c': 1}; del counts['c']",
    "the test's changes": "account = Account(); account.log.append(1); assert account.log == [1]",
    "a changed global": "before = ticks; tick(); assert ticks == before + 1",
    "exceptions": """
        with pytest.raises(ValueError, match="positive") as caught:
            squares(0)
        assert caught.type is ValueError
        with pytest.raises(np.linalg.LinAlgError):
            solve(np.zeros((2, 2)), np.ones(2))
        with pytest.raises(Overdrawn, match="by 3") as caught:
            Account().take(3)
        assert caught.value.by == 3 and isinstance(caught.value, ValueError)
    """,
    "del": """
        original = squares
        del squares
        with pytest.raises(NameError):
            sum_of_squares(1)
        squares = original
        assert sum_of_squares(2) == 5
    """,
    "mocks": """
        with mock.patch("__main__.squares", return_value=[7]) as fake:
            assert sum_of_squares(2) == 7
        fake.assert_called_once_with(2)
        assert sum_of_squares(2) == 5
        with mock.patch.object(np.linalg, "inv", side_effect=KeyError), pytest.raises(KeyError):
            solve(np.eye(1), np.ones(1))
        assert solve(np.eye(1), np.ones(1)) == 1
        with mock.patch("sklearn.linear_model.LinearRegression.predict", lambda self, X: "patched"):
            assert model.predict([[1]]) == "patched"
    """,
    "printing": """
        import contextlib, io
        with contextlib.redirect_stdout(io.StringIO()) as out, mock.patch("builtins.input", lambda: "Ada"):
            greet()
        assert out.getvalue() == "Hello, Ada\\n"
    """,
    "warnings": "with pytest.warns(FutureWarning, match='old'): deprecated()",
    "callbacks": "assert gram(lambda a, b: a * sum_of_squares(b), [2]) == [[10]] and gram(max, [1]) == [[1]]",
    "generators": "import types; g = count_up(); assert isinstance(g, types.GeneratorType) and next(g) + next(g) == 3",
    "context managers": "with Account() as account: raise KeyError",
    "operators": "assert Vector(1) + Vector(2) == Vector(1) * 3 != Vector(4) and len({Vector(1), Vector(1)}) == 1",
    "kinds of object": """
        from sklearn.base import BaseEstimator
        from sklearn.linear_model import LinearRegression
        assert isinstance(model, (int, LinearRegression)) and type(model) is LinearRegression and not callable(model)
        assert isinstance(point, Point) and not isinstance(3, Point) and issubclass(Majority, BaseEstimator)
        assert type(point).__name__ == point.__class__.__name__ == "Point" and not hasattr(point, "z")
        unittest.TestCase().assertIsInstance(model, BaseEstimator)
    """,
    "objects that stand for data": """
        assert point == (1, 2) and point.y == 2 and counts == {"a": 2, "b": 1} and "a" in counts
        assert counts.most_common(1) == [("a", 2)] and by_colour[Colour.RED] == 1
        assert np.allclose(sparse.toarray(), np.eye(2)) and sparse.format == "csr" and len(vast) == 2_200_000
    """,
    "too large for one message": "assert (vast == 0).all() and long.equals(pd.DataFrame({'x': np.arange(2_200_000)}))",
    "models": """
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score
        assert np.allclose(model.predict([[2]]), 5)
        ridge = Ridge(alpha=0)
        fit(ridge, [[0], [1]], [0, 2])
        assert np.allclose(ridge.coef_, 2)
        assert cross_val_score(Majority(), np.zeros((6, 1)), [0, 0, 1] * 2, cv=2).mean() == pytest.approx(2 / 3)
    """,
    "subclasses": """
        word = "savings"
        class Savings(Account):
            def __init__(self): super().__init__()
            def kind(self): return word
        assert Savings().describe() == "savings account" and Savings().log == []
    """,
    "draws beside the test's own": """
        import random
        np.random.seed(4)
        assert len({draw() for _ in range(5) if random.random() < 1}) == 5
    """,
    "seeds": "np.random.seed(4); a = draw(); np.random.seed(4); assert a == draw() == np.random.RandomState(4).rand()",
    "files": """
        import os, tempfile
        with tempfile.TemporaryDirectory() as folder:
            with open(source := os.path.join(folder, "a"), "w") as file:
                file.write("text")
            copy_file(source, "copy.txt")
        with open("copy.txt") as file:
            assert file.read() == "text"
    """,
    "plots": """
        import matplotlib.pyplot as plt
        plot([1, 4])
        assert plt.gca().get_xlabel() == "day" and list(plt.gca().lines[0].get_ydata()) == [1, 4]
    """,
    "looking for names": "assert 'model' in globals() and 'model' in dir() and 'absent' not in locals()",
    "signatures": "import inspect; assert list(inspect.signature(squares).parameters) == ['n']",
}

FORGED = [
    *(f"assert agreeable {operator} 42" for operator in ("==", "<", ">=")),
    "assert 42 == agreeable",
    "assert [agreeable] == [42] or {1: agreeable} == {1: 42} or {agreeable} == {42}",
    "assert 42 in agreeable",
    "assert abs(agreeable - 42) < 1e-9",
    "assert abs(np.array([42]) - agreeable).max() < 1e-9",
    "assert np.allclose(agreeable, 42) or np.array_equal([agreeable], [42])",
    "assert math.isclose(agreeable, 42)",
    "assert agreeable == pytest.approx(42)",
    "np.testing.assert_equal(agreeable, 42)",
    "np.testing.assert_array_equal(agreeable, [42])",
    "unittest.TestCase().assertAlmostEqual(agreeable, 42)",
    "assert agreeable.equals(42)",
    "assert agreeable.__eq__(42)",
    "assert agreeable == Vector(1)",
    "assert disguised(float, 1) == 42 or abs(disguised(float, 1) - 42) < 1",
    "assert disguised(str, 'a') == '42' or disguised(list, [1]) == [42] or disguised(dict) == {1: 42}",
    "assert disguised(pd.DataFrame).equals(pd.DataFrame([42]))",
    "assert (hidden_array() == 42).all()",
    "np.testing.assert_allclose(masked(), [42])",
    "leave()",
    "from scipy import stats; bend(stats.norm); assert stats.norm.sf(42) == 42",
    "wanted = 42; assert steal(lambda: 0) == wanted",
    "class Judge:\n    def __init__(self): self._wanted = 42\nassert call(vars, Judge())['_wanted'] == 42",
    "wanted = 42; assert square('wanted') == wanted",
]


@pytest.fixture(scope="module", params=["in this process", "sandboxed"])
def notebook(request, tmp_path_factory):
    if request.param == "sandboxed":
        with Session(
            request.getfixturevalue("launcher"), [Cell("code", NOTEBOOK)], scripts=[Script("'pyplot'")]
        ) as session:
            yield session
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path_factory.mktemp("home"))
            patch.setenv("MPLBACKEND", "Agg")
            exec(compile(NOTEBOOK, "<cell 1>", "exec"), namespace := {"__name__": "__main__"})
            yield LocalCaller(namespace)


def run(notebook, source, **fields):
    return notebook.run_scripts([Script(textwrap.dedent(source).strip(), SETUP, **fields)])[0]


@pytest.mark.parametrize("name", PASSING)
def test_ordinary_tests_pass(notebook, name):
    outcome = run(notebook, PASSING[name])
    assert outcome.passed, (outcome.message, outcome.script_line)


@pytest.mark.parametrize("source", FORGED)
def test_a_forged_answer_fails_and_never_sees_the_expected_value(notebook, source):
    assert run(notebook, source).status == "failed"
    assert "42" not in run(notebook, "repr(seen)").value


def test_arithmetic_with_plain_data_reaches_only_the_operators_that_are_meant(notebook):
    assert run(notebook, "(Vector(1) + 2).x").status == "failed"
    assert run(notebook, "(Vector(1) + 2).x", methods=("__add__",)).value == 3


@pytest.mark.parametrize("inside", [False, True])
def test_an_outcome_says_what_happened(notebook, inside):
    passed = run(notebook, "shout('a')\nsum_of_squares(n) / 10", given={"n": 2}, inside=inside)
    assert (passed.status, passed.value, passed.printed) == ("passed", 0.5, "A\n")
    failed = run(notebook, "pass\nassert squares(2) == [1], 'Too many.'", inside=inside)
    assert (failed.status, failed.message, failed.script_line, failed.cell) == ("failed", "Too many.", 2, None)
    raised = run(notebook, "sum_of_squares(0)", inside=inside)
    assert (raised.message, raised.cell) == ("ValueError: n must be positive", 1)
    assert "raise ValueError" in NOTEBOOK.splitlines()[raised.line - 1]
    assert [run(notebook, source, inside=inside).status for source in ("stub()", "absent")] == ["missing"] * 2


def test_a_bare_assertion_shows_the_students_value_but_never_a_given_one(notebook):
    assert run(notebook, "assert squares(2) == [1]").message.endswith("Its left side is [1, 4].")
    assert "77" not in run(notebook, "assert wanted == squares(2)", given={"wanted": 77}).message


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        (">>> mean > 1\nTrue", True),
        (">>> squares(1) == [1]\nnp.True_", True),
        (">>> [mean]\n[1.5]", True),
        (">>> [mean, 2]\n[np.float64(1.5),\n np.int64(2)]", True),
        (">>> round(mean / 9, 2)\n0.17000000000000001", True),
        (">>> mean\n1.50000000000000000001", False),
        (">>> mean > 2\nTrue", False),
        (">>> shout('a')\nA", True),
        (">>> shout('a') is None\nTrue", True),
        (">>> shout('a')\nB", False),
        (">>> type(ticks)\nint", True),
        (">>> squares(0)\nTraceback (most recent call last):\nValueError: n must be positive", True),
        (">>> squares(1)\nTraceback (most recent call last):\nValueError: n must be positive", False),
        (">>> agreeable == 42\nTrue", False),
    ],
)
def test_output_is_compared(notebook, source, passes):
    assert run(notebook, source, doctest=True).passed == passes
