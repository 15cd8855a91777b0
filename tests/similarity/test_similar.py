"""Disguised copies come first, and what the starter or the whole class has counts for nothing."""

import json

import pytest

from grader.commands.cli import main
from grader.commands.similarity.fragments import code_fragments
from grader.commands.similarity.ranking import Comparison, Writing
from grader.commands.similarity.report import compare_class
from grader.stages.gradebook import Gradebook
from grader.stages.reports import render_notebook
from tests.gradebook.samples import outline, record, result
from tests.support import code, notebook, write_files

ORIGINAL = """
def centre(K):
    n = K.shape[0]
    ones = np.full((n, n), 1.0 / n)
    left = K - ones @ K
    return left - K @ ones + ones @ K @ ones

def spread(X):
    gaps = X[:, None, :] - X[None, :, :]
    return np.sqrt((gaps ** 2).sum(axis=-1)).max() < 3
"""
DISGUISED = '''
%matplotlib inline
def spread(points):  # my own
    """<script>alert(1)</script>"""
    d = (points[:, None, :]
         - points[None, :, :])
    return numpy.sqrt((d**2).sum(axis=-1)).max() < 3

def centre(gram):
    size = gram.shape[0]
    m = numpy.full((size, size), 1 / size)
    part = gram - m @ gram
    return part - gram @ m + m @ gram @ m
'''
OTHERS = [
    "def centre(K):\n    return K - K.mean(0) - K.mean(1)[:, None] + K.mean()",
    "def centre(K):\n    H = np.eye(len(K)) - 1 / len(K)\n    return H @ K @ H",
    "def centre(K):\n    return KernelCenterer().fit_transform(np.asarray(K, float))",
]
ESSAY = "The two classes have the same mean, so only the shape of their clouds can tell them apart, " + (
    "and a straight line is blind to that however much data we go on to collect for it in the future."
)


def pairs_among(sources, **options):
    writings = [Writing(f"s{number}", {1: source}) for number, source in enumerate(sources)]
    return [pair.students for pair in Comparison(writings, **options).pairs()]


def test_a_disguised_copy_is_the_only_pair():
    assert pairs_among([ORIGINAL, *OTHERS, DISGUISED]) == [("s0", "s4")]


def test_the_starter_and_what_many_wrote_alike_are_ignored():
    assert pairs_among([ORIGINAL, DISGUISED, *OTHERS], starter_code=[ORIGINAL]) == []
    assert pairs_among([ORIGINAL] * 5 + OTHERS) == []
    assert pairs_among([]) == pairs_among(["", "def ("]) == []


def test_prose_and_rare_wrong_answers_are_evidence_too():
    wrong = {"f": "one way", "g": "another"}
    writings = [Writing(id, {}, {"why": text}) for id, text in [("a", ESSAY), ("b", f"Well: {ESSAY.upper()}")]]
    writings += [Writing(id, {}, {"why": "It is so."}, wrong | {"h": "usual"}) for id in "cd"]
    writings += [Writing(id, {}, {}, {"h": "usual"}) for id in "efg"]
    found = [(pair.students, pair.prose > 0.5, pair.wrong_answers) for pair in Comparison(writings).pairs()]
    assert found == [(("a", "b"), True, []), (("c", "d"), False, ["f", "g"])]


def test_the_command_writes_the_page_and_changes_no_mark(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for number, source in enumerate([ORIGINAL, *OTHERS, DISGUISED]):
            record(book, result(f"s{number}"), html=render_notebook(code("x = 1", source)))
        before = list(book.grades())
        assert main(["similar", str(tmp_path), "--json"]) == 0
        assert list(book.grades()) == before
    assert [pair["students"] for pair in json.loads(capsys.readouterr().out)["pairs"]] == [["s0", "s4"]]
    page = (tmp_path / "similar.html").read_text()
    assert "<mark>    part = gram - m @ gram</mark>" in page
    assert "<script>" not in page


def test_two_members_copies_of_their_groups_work_are_no_pair(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for number, source in enumerate([ORIGINAL, *OTHERS, ORIGINAL]):
            record(book, result(f"s{number}"), html=render_notebook(code(source)))
        book.set_members("s0", [book.origin("s0"), book.origin("s4")])
    assert main(["similar", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["pairs"] == []


def test_a_cell_of_pasted_data_is_not_parsed():
    assert code_fragments(f"prices = {list(range(100))}")
    assert not code_fragments(f"prices = {list(range(100_000))}")


def test_copies_in_a_small_class_do_not_hide_each_other():
    essays = {trio: " ".join(f"{trio}{number}" for number in range(300)) for trio in "st"}
    writings = [Writing(f"{trio}{number}", {}, {"why": essays[trio]}) for trio in essays for number in range(3)]
    writings += [Writing(f"u{number}", {}) for number in range(4)]
    assert len(Comparison(writings).pairs()) == 6


@pytest.mark.parametrize(("behaviour", "pairs"), [("0a1b2c3d", 1), ("--", 0), ("1 points", 0)])
def test_failing_the_same_tests_is_no_evidence(tmp_path, behaviour, pairs):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for number in range(6):
            marks = result(f"s{number}")
            for question in marks.questions if number < 2 else ():
                question.score, question.behaviour = 0, behaviour
            record(book, marks)
        assert len(compare_class(book)) == pairs


def test_an_earlier_starter_can_be_named(tmp_path, capsys):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for number, source in enumerate([ORIGINAL, *OTHERS, ORIGINAL]):
            record(book, result(f"s{number}"), html=render_notebook(code(source)))
    write_files(tmp_path, {"first.ipynb": notebook(code(ORIGINAL))})
    assert main(["similar", str(tmp_path), "--json", "--starter", str(tmp_path / "first.ipynb")]) == 0
    assert json.loads(capsys.readouterr().out)["pairs"] == []
