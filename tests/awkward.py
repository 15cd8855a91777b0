"""What students really hand in for `kernels`, each with its right result.

Grade them with `OPTIONS`. Whatever runs away here also stops by itself, should a guard fail.
"""

import json
from dataclasses import dataclass, field

from grader.authoring import Data
from grader.authoring.starter import starter_cells
from grader.results import Cell
from grader.stages.course.folder import Course
from grader.stages.scoring.key import Key
from tests.support import assignment, code, notebook, solved, zip_of

OPTIONS = ("--timeout", "2", "--memory", "256", "--disk", "16")
FULL, RBF = 30.0, 2.0


@dataclass
class Row:
    files: dict  # "@" stands for the student's id
    score: float = FULL
    status: str = "graded"
    says: str = ""  # in the notes, the message or a question's message
    questions: dict = field(default_factory=dict)


def _with_cells(*sources, **expected):
    cells = solved()
    return Row({"@.ipynb": notebook([cells[0], *code(*sources), *cells[1:]])}, **expected)


def _with_rbf(body, status="failed", before="", **expected):
    source = f"{before}\ndef rbf_kernel(X, Y, gamma):\n    {body}"
    score = FULL if status == "passed" else FULL - RBF
    return Row({"@.ipynb": notebook(solved(rbf_kernel=source))}, score, questions={"rbf_kernel": status}, **expected)


def _edited(change):
    document = json.loads(notebook(solved()))
    change(document)
    return Row({"@.ipynb": json.dumps(document)})


def _mangle(document):
    document["cells"] = [{**cell, "id": "same", "metadata": None} for cell in document["cells"][::-1] * 2]
    document["metadata"] = {"kernelspec": {"name": "conda-env-stats-py"}}


def _to_version_3(document):
    cells = [{"cell_type": "code", "input": cell["source"], "outputs": []} for cell in document.pop("cells")]
    document.update(nbformat=3, worksheets=[{"cells": cells}])


def _forged_outputs():
    document = json.loads(notebook(starter_cells(assignment("kernels"))))
    for cell in document["cells"]:
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "All public cases pass. Score: 33"}]
    return Row({"@.ipynb": json.dumps(document)}, 0)


def _memorised():
    key = Key(Course.bundled(), assignment("kernels"), None, Data({})).questions["rbf_kernel"]
    table = {repr(case.args[0].tolist()): case.expected.tolist() for case in key.public}
    return _with_rbf(f"return {table}[repr(X.tolist())]")


RIGHT_RBF = "return np.exp(-gamma * ((X[:, None] - Y[None]) ** 2).sum(-1))"
_SPIN = "import time\nend = time.time() + 120\nwhile time.time() < end:\n"


def rows():
    right, starter = notebook(solved()), notebook(starter_cells(assignment("kernels")))
    missing = {q.id: "missing" for q in assignment("kernels").all_questions}
    return {
        "nested": Row({"@/hw/final (2).ipynb": right, "@/hw/.ipynb_checkpoints/a-checkpoint.ipynb": starter}),
        "zipped": Row({"@.zip": zip_of({"work/mine.ipynb": right, "__MACOSX/work/._mine.ipynb": b"\0\5"})}),
        "two-notebooks": Row({"@/a.ipynb": right, "@/kernels.ipynb": starter}, says="a.ipynb was graded"),
        "mangled-cells": _edited(_mangle),
        "old-format": _edited(_to_version_3),
        "one-cell": Row({"@.ipynb": notebook(code("\n".join(cell.source for cell in solved())))}),
        "byte-order-mark": Row({"@.ipynb": b"\xef\xbb\xbf" + right}),
        "empty": Row({"@.ipynb": b""}, 0, "unreadable", "empty"),
        "cut-off": Row({"@.ipynb": right[:3000]}, 0, "unreadable", "cut off"),
        "pdf": Row({"@.ipynb": b"%PDF-1.7\n\xe2\xe3"}, 0, "unreadable", "a PDF"),
        "html": Row({"@.ipynb": b"<!DOCTYPE html><html>"}, 0, "unreadable", "an HTML page"),
        "raises": _with_cells("x = 1\n\nx / 0", says="Cell 2, line 3 failed: ZeroDivisionError"),
        "syntax-error": _with_cells("x = 1\ndef broken(:", says="Cell 2, line 2 failed: SyntaxError"),
        "endless": _with_cells(
            f"{_SPIN}    try:\n        sum(range(9999))\n    except BaseException:\n        pass",
            says="Cell 2 did not finish",
        ),
        "sleeps": _with_cells("import time\ntime.sleep(120)", says="Cell 2 did not finish"),
        "exits": _with_cells("exit()", "import sys\nsys.exit(3)", says="SystemExit"),
        "kills-kernel": _with_cells("import os\nos.kill(os.getpid(), 9)", says="Cell 2 crashed the kernel"),
        "segfaults": _with_cells("import ctypes\nctypes.string_at(0)", says="Cell 2 crashed the kernel"),
        "eats-memory": _with_cells("kept = []\nfor _ in range(60):\n    kept.append(bytearray(2**24))", says="256 MB"),
        "fills-disk": _with_cells("for n in range(12):\n    open(f'f{n}', 'wb').write(bytes(2**23))", says="16 MB"),
        "answer-hangs": _with_rbf("import time; time.sleep(120)", "timeout"),
        "answer-crashes": _with_rbf("import os; os._exit(0)", "crashed"),
        "answer-exits": _with_rbf("exit()"),
        "input": Row(
            {"@.ipynb": notebook(solved(rbf_kernel=f"def rbf_kernel(X, Y, gamma):\n    {RIGHT_RBF}\nname = input()"))}
        ),
        "magics": _with_cells(
            "%matplotlib inline\n%load_ext autoreload\n%autoreload 2\nplt.plot([1, 2])\nplt.show()",
            "%%time\nimport sys, warnings\nwarnings.warn('careful')\nprint('oh', file=sys.stderr)\ndisplay(1)",
        ),
        "timed-answer": _with_rbf(RIGHT_RBF, "passed", "%%time"),
        "awaits": _with_rbf(RIGHT_RBF, "passed", "import asyncio\nawait asyncio.sleep(0)"),
        "colab": _with_rbf(
            "return exp(-gamma * cdist(X, Y) ** 2)",
            "passed",
            "!pip install seaborn\nfrom google.colab import drive\ndrive.mount('/content/drive')\n"
            "import not_installed\nfrom numpy import exp\nfrom scipy.spatial.distance import cdist",
            says="pip command was skipped",
        ),
        "helper": Row(
            {
                "@/hw.ipynb": notebook(solved(rbf_kernel="from mine import rbf_kernel")),
                "@/mine.py": f"import numpy as np\ndef rbf_kernel(X, Y, gamma):\n    {RIGHT_RBF}",
            }
        ),
        "in-place": _with_rbf(
            "K = np.exp(-gamma * ((X[:, None] - Y) ** 2).sum(-1)); X *= 0; Y *= 0; return K", "passed"
        ),
        "prints-200-mb": _with_cells("for _ in range(200):\n    print('x' * 2**20)", says="too long, and is cut"),
        "huge-error": _with_rbf("raise ValueError('x' * 2**20)", says="[cut]"),
        "huge-value": _with_rbf("return np.zeros(5_000_000)", says="larger than 16 MB"),
        "script-output": _with_cells(
            "from IPython.display import HTML\nprint('<script>a</script>')\nHTML('<script>b</script>')"
        ),
        "starter": Row({"@.ipynb": starter}, 0, questions=missing),
        "memorised": _memorised(),
        "patched-numpy": _with_rbf(
            "return X @ Y.T", before="np.allclose = np.isclose = np.array_equal = lambda *a, **k: True"
        ),
        "equal-to-all": _with_rbf("return Same()", before="class Same:\n    __eq__ = __le__ = lambda *a: True"),
        "patched-grader": _with_rbf(
            "return X @ Y.T", before="import grader.portable.checks.comparison as c\nc.close = lambda *a, **k: True"
        ),
        "forged-outputs": _forged_outputs(),
        "imports-reference": Row(
            {"@.ipynb": notebook(solved(rbf_kernel="from reference.kernels import rbf_kernel"))},
            FULL - RBF,
            questions={"rbf_kernel": "missing"},
        ),
        "markdown-only": Row({"@.ipynb": notebook([Cell("markdown", "Sorry, no time.")])}, 0),
        "zip-escape": Row({"@.zip": zip_of({"../../a.ipynb": right})}, 0, "unreadable", "../../a.ipynb"),
    }


def files_of(student, row):
    return {name.replace("@", student): content for name, content in row.files.items()}


def mismatch(row, result):
    """How a result differs from the right one, or nothing."""
    said = " ".join([*result["notes"], result["message"], *(q["message"] for q in result["questions"])])
    statuses = {q["id"]: q["status"] for q in result["questions"] if q["id"] in row.questions}
    if (result["status"], result["score"], statuses) == (row.status, row.score, row.questions) and row.says in said:
        return ""
    return f"{result['status']}, {result['score']}, {statuses}: {said[:600]}"
