import json
import shutil
import zipfile

import pytest

from grader.commands.audit.projects import find_projects
from grader.portable.errors import UsageError
from grader.stages.files import GRADEBOOK_FILE
from tests.support import code, grade, notebook, write_files, zip_of

IRIS = """\
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
X, y = load_iris(return_X_y=True)
A, B, a, b = train_test_split({}, y)
SVC().fit(A, a).score(B, b)  # <script>"""


def test_a_download_from_the_lms_gets_a_page_for_each_notebook_and_one_for_the_class(tmp_path):
    sources = {"one": IRIS.format("X"), "two": IRIS.format("X - X.mean(0)"), "three": "raise OSError('<script>')"}
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for number, (name, source) in enumerate(sources.items()):
            archive.writestr(f"sample{name}_10{number}_20{number}_project.ipynb", notebook(code(source)))
    result = json.loads(grade("audit", "class.zip", "--out", "pages", "--json", expect=1, cwd=tmp_path).stdout)
    verdicts = sorted(entry["verdict"] for entry in result["notebooks"])
    assert verdicts == ["clean", "leaking", "undecided"]
    pages = {page.name: page.read_text() for page in (tmp_path / "pages").iterdir()}
    assert len(pages) == 4
    assert "(sampleone)" in pages["index.html"]
    assert all(name in pages["index.html"] for name in pages if name != "index.html")
    assert not any("<script>" in page for page in pages.values())


def test_what_the_undecided_notebooks_lack_is_listed_with_the_commonest_first(tmp_path):
    honest = IRIS.format("X")
    sources = {
        "a": "import rare_model\nrare_model.Model().fit()",
        "b": "import common_model\ncommon_model.Model().fit()",
        "c": "from common_model import Model\nModel().fit()\nModel().predict()",
        "d": "import pandas as pd\nrows = pd.read_csv('C:/home/<b>.csv')\nmodel.fit(rows)",
        "e": f"import never_used\n{honest}",
        "f": f"import beside_a_leak\nbeside_a_leak.Model().fit()\n{IRIS.format('X - X.mean(0)')}",
    }
    write_files(tmp_path, {f"class/{name}.ipynb": notebook(code(source)) for name, source in sources.items()})
    done = grade("audit", "class", "--out", "pages", "--json", expect=1, cwd=tmp_path)
    said, page = " ".join(done.stderr.split()), (tmp_path / "pages" / "index.html").read_text()
    assert "Missing packages: common_model (2 notebooks), rare_model (1 notebook). " in said
    assert "Missing files: <b>.csv (1 notebook). " in said
    assert "--fallback-packages" not in said
    assert "<code><bdi>&lt;b&gt;.csv</bdi></code>" in page
    assert json.loads(done.stdout)["notebooks"][1]["missing"] == [{"kind": "package", "name": "common_model"}]


def test_a_notebook_gets_the_data_beside_it_and_no_other_students(tmp_path):
    reading = notebook(code("pd.read_csv('../data/shared.csv')"))
    files = {"a/n.ipynb": reading, "a/own.csv": "1", "b/n.ipynb": reading, "data/shared.csv": "2", "b/other.csv": "3"}
    write_files(tmp_path, files)

    def files_of(path):
        return [sorted(work.files) for project in find_projects(path, None, []) for _, work in project.notebooks()]

    assert files_of(tmp_path) == [["data/shared.csv", "own.csv"], ["data/shared.csv", "other.csv"]]
    assert files_of(tmp_path / "a" / "n.ipynb") == [["data/shared.csv", "own.csv"]]


@pytest.mark.parametrize("name", ["rows.csv.gz", "rows.parquet.gzip"])
def test_a_notebook_gets_compressed_data(tmp_path, name):
    write_files(tmp_path, {"n.ipynb": notebook(code(f"open('{name}')")), name: "1"})
    [project] = find_projects(tmp_path / "n.ipynb", None, [])
    assert [list(work.files) for _, work in project.notebooks()] == [[name]]


def test_a_lone_notebook_gets_what_it_names_from_the_data_folder_beside_its_own(tmp_path):
    reading = notebook(code("pd.read_csv('/content/train.csv'), pd.read_csv('grades.csv')"))
    others = ["data/processed/train.csv", "data/unnamed.csv", "grades.csv", "course/term/grades.csv"]
    write_files(tmp_path, {"notebooks/n.ipynb": reading, **dict.fromkeys(others, "1")})
    [project] = find_projects(tmp_path / "notebooks" / "n.ipynb", None, [])
    assert [list(work.files) for _, work in project.notebooks()] == [["data/processed/train.csv"]]


@pytest.mark.parametrize(
    ("place", "mark", "expected"),
    [
        ("work/notebooks", "README.md", ["data/train.csv"]),
        ("work/notebooks", "notes.md", []),
        ("work/models/rnn", "README.md", ["data/train.csv"]),
        ("work", "README.md", ["test.csv", "data/train.csv"]),
    ],
)
def test_a_lone_notebook_gets_what_it_names_from_the_top_of_its_project(tmp_path, place, mark, expected):
    reading = notebook(code("pd.read_csv('train.csv'), pd.read_csv('test.csv')"))
    write_files(tmp_path, {f"{place}/n.ipynb": reading, **dict.fromkeys([mark, "data/train.csv", "test.csv"], "1")})
    [project] = find_projects(tmp_path / place / "n.ipynb", None, [])
    assert [list(work.files) for _, work in project.notebooks()] == [expected]


@pytest.mark.parametrize(
    ("place", "expected"), [("notebooks", ["config.py", "outputs/data/prices.csv"]), ("submissions", [])]
)
def test_a_notebook_in_its_projects_folder_of_notebooks_may_reach_the_rest(tmp_path, place, expected):
    reading = notebook(code("sys.path.append('..')\nimport config\npd.read_csv('../outputs/data/prices.csv')"))
    files = dict.fromkeys(["README.md", "config.py", "main.py", "outputs/data/prices.csv", "outputs/other.csv"], "1")
    write_files(tmp_path, {f"{place}/n.ipynb": reading, **files})
    [project] = find_projects(tmp_path / place / "n.ipynb", None, [])
    assert [sorted(work.files) for _, work in project.notebooks()] == [expected]


@pytest.mark.parametrize(("folder", "is_given"), [("0_Data", True), ("raw data", True), ("answers", False)])
def test_a_lone_notebook_gets_what_it_names_from_a_data_folder_between_it_and_the_top(tmp_path, folder, is_given):
    file = f"{folder}/2024/train.csv"
    reading = notebook(code("pd.read_csv('train.csv')"))
    write_files(tmp_path, {"part/models/rnn/n.ipynb": reading, "README.md": "1", f"part/{file}": "1"})
    [project] = find_projects(tmp_path / "part/models/rnn/n.ipynb", None, [])
    assert [list(work.files) for _, work in project.notebooks()] == [[file] * is_given]


def test_a_lone_notebook_gets_the_files_of_a_data_folder_that_it_names(tmp_path):
    reading = notebook(code("[np.load(Path('..') / 'data' / 'made' / f'rows_{n}.npy') for n in (1, 5)]"))
    files = ["data/made/rows_1.npy", "data/raw/rows_5.npy", "made/rows_5.npy"]
    write_files(tmp_path, {"notebooks/n.ipynb": reading, **dict.fromkeys(files, "1")})
    [project] = find_projects(tmp_path / "notebooks" / "n.ipynb", None, [])
    assert [list(work.files) for _, work in project.notebooks()] == [files[:1]]


def test_a_notebook_gets_the_modules_that_it_imports_but_no_solutions_or_grades(tmp_path):
    importing = notebook(
        code("import tools, scripts.train, reference.qda, private\nfrom pack.steps import *\nopen('../grades.csv')")
    )
    files = {
        "notebooks/n.ipynb": importing,
        "notebooks/tools.py": "import numpy\nimport more",
        "notebooks/more.py": "",
        "scripts/train.py": "",
        "src/pack/steps.py": "",
        **dict.fromkeys(["notebooks/unused.py", "notebooks/reference/qda.py", "private.py"], "SECRET"),
        **dict.fromkeys(["graded/grades.csv", f"graded/{GRADEBOOK_FILE}"], "SECRET"),
    }
    write_files(tmp_path, files)
    [project] = find_projects(tmp_path / "notebooks" / "n.ipynb", None, [])
    assert [sorted(work.files) for _, work in project.notebooks()] == [
        ["more.py", "pack/steps.py", "scripts/train.py", "tools.py"]
    ]


@pytest.mark.parametrize(
    ("line", "is_found"),
    [
        ("sys.path.append('../my tools/')", True),
        (r"sys.path.insert(0, 'C:\\work\\my tools')", True),
        ("sys.path.append(str(Path.cwd().parent / 'my tools'))", True),
        ("print('my tools')", False),
    ],
)
def test_a_module_is_found_in_a_folder_that_the_notebook_adds_to_the_path(tmp_path, line, is_found):
    importing = notebook(code(f"{line}\nimport steps"))
    write_files(tmp_path, {"sample/notebooks/n.ipynb": importing, "sample/my tools/steps.py": ""})
    [project] = find_projects(tmp_path, None, [])
    assert ["steps.py" in work.files for _, work in project.notebooks()] == [is_found]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_class_shares_its_data_and_modules_but_no_students_work(tmp_path, is_zipped):
    source = "import course_tools, src.steps, {}\nopen('houses.csv'), open('extra.zip'), open('e.zip')"
    files = {
        **{f"{name}.ipynb": notebook(code(source.format(other))) for name, other in ("ag", "bh")},
        **dict.fromkeys(["houses.csv", "course_tools.py", "src/steps.py", "g.py"], "1"),
        **dict.fromkeys(["c/project.py", "c/own.csv", "d/report.pdf", "d/other.csv"], "1"),
    }
    write_files(path := tmp_path / "class", files)
    for name, member in {"extra.zip": "rows.csv", "e.zip": "work.ipynb"}.items():
        with zipfile.ZipFile(path / name, "w") as archive:
            archive.writestr(member, notebook(code("1")))
    if is_zipped:
        path = tmp_path / shutil.make_archive(tmp_path / "all", "zip", path)
    said = []
    projects = {own.submission.origin.student: own for own in find_projects(path, None, [], said.append)}
    assert list(projects) == ["a", "b", "c", "d", "e", "g"]
    [(_, work)] = projects["a"].notebooks()
    assert sorted(work.files) == ["course_tools.py", "extra.zip", "houses.csv", "src/steps.py"]
    assert said[0].endswith(": course_tools.py, extra.zip, houses.csv, src.")


def test_a_folder_with_nothing_but_common_files_is_refused(tmp_path):
    write_files(tmp_path, {"src/steps.py": "", "data/rows.csv": "1"})
    with pytest.raises(UsageError, match="no notebooks"):
        find_projects(tmp_path, None, [])


def test_the_pages_are_not_written_among_the_notebooks(tmp_path):
    write_files(tmp_path, {"a.ipynb": notebook(code("1"))})
    assert "--out must not be" in grade("audit", ".", "--out", ".", expect=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("student", "files"),
    [
        ("c", {"c.zip": zip_of({"report.pdf": "1", "rows.csv": "1"})}),
        ("DataTeam", {"DataTeam/steps.py": "1"}),
        ("pandas", {"pandas.py": "1"}),
    ],
)
def test_work_that_only_looks_like_a_common_file_stays_its_students(tmp_path, student, files):
    importing = notebook(code("import pandas, DataTeam.steps\nopen('c.zip')"))
    write_files(tmp_path, {"a.ipynb": importing, "b.ipynb": importing, **files})
    projects = {own.submission.origin.student: own for own in find_projects(tmp_path, None, [])}
    assert student in projects
    assert [work.files for _, work in projects["a"].notebooks()] == [{}]
