"""One failure of a notebook, with the statements that are lost through it."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.commands.audit.program import SCORING
from grader.commands.audit.reruns import Failure
from grader.commands.audit.result import Missing
from grader.commands.audit.statements import Statement

TRAINING = {
    "fit",
    "partial_fit",
    "fit_generator",
    "train",
    "search",
    "cross_val_score",
    "cross_validate",
    "cross_val_predict",
}
TESTING = {
    "predict",
    "predict_classes",
    "predict_proba",
    "decision_function",
    "score",
    "evaluate",
    "forecast",
    "get_forecast",
}
_INTERFACES = ("gradio", "streamlit", "ipywidgets")
# Packages that hold no model, so that a notebook is seen whole without them.
_NO_MODELS = {
    *_INTERFACES,
    *("dotenv", "pyngrok", "git", "shap", "lime", "eli5", "dtreeviz", "aequitas"),
    *("opendatasets", "kaggle", "gdown", "wget", "pydrive", "boto3", "xlwt", "xlsxwriter", "fpdf", "reportlab"),
    *("dataprep", "dtale", "autoviz", "phik", "pingouin", "pymannkendall"),
}


def uses_a_model(statement: Statement) -> bool:
    """Whether it calls anything by the name of a fit, a prediction or a model's score."""
    return bool(statement.calls & (TRAINING | TESTING))


@dataclass
class Cause:
    """A failure that does not merely follow from an earlier one."""

    failure: Failure
    dependents: list[Statement]
    rejected: Sequence[ast.keyword]  # if there are any, the call was made again without the first, and succeeded
    new_code: str = ""  # what the error advised, and was done

    @property
    def place(self) -> str:
        return f"cell {self.failure.statement.cell}, line {self.failure.line or self.failure.statement.node.lineno}"

    @property
    def missing_package(self) -> str | None:
        missing = re.match(r"ModuleNotFoundError: No module named '(\w+)'", self.failure.error)
        return missing and missing[1]

    @property
    def missing(self) -> Missing | None:
        """The package or the file for want of which it failed."""
        if self.missing_package:
            return Missing("package", self.missing_package)
        file = re.match("FileNotFoundError: no file named (.+) is beside the notebook", self.error)
        return file and Missing("file", file[1])

    @property
    def error(self) -> str:
        error = " ".join(self.failure.error.split())
        if self.missing_package:
            return f"the package {self.missing_package} is not installed (ModuleNotFoundError)"
        if error.startswith("ChainedAssignmentError"):
            return "today's pandas ignores a change that is made through `df[column]` (ChainedAssignmentError)"
        return error[:200].rstrip(".")

    @property
    def is_used(self) -> bool:
        """Whether anything but a plot needs what the statement would have made."""
        return any(not statement.draws for statement in self.dependents)

    def as_note(self) -> str:
        outcome = "but no model depends on it"
        if self.new_code:
            outcome = f"so it was run with `{self.new_code}`"
        elif self.rejected:
            outcome = f"so the call was made without `{self.rejected[0].arg}`"
        return f"{self.place.capitalize()} fails here, {outcome}: {self.error}."

    def reaches_a_model(self, is_tested: bool) -> bool:
        """`is_tested` says that every model was seen to be scored on held-out rows."""
        if self.missing_package and self.missing_package not in _NO_MODELS and self.is_used:
            return True  # it may train a model of its own, under any name
        if is_tested and not self.is_used and _only_fits(self.failure.statement):
            return False  # nothing reads the model that it would have made
        is_scored = any(re.search(f"{SCORING}|score|evaluate|confusion|curve", call) for call in self.lost_calls())
        # A prediction for a typed row only demonstrates the model. So does one in a window, or beside a real test.
        is_typed, is_in_a_window = (self.failure.error.startswith(error) for error in ("EOFError", "TclError"))
        is_in_a_window |= self.missing_package in _INTERFACES
        demonstrates = is_typed or ((is_in_a_window or is_tested) and not is_scored)
        return bool(self.lost_calls() & (TRAINING if demonstrates else TRAINING | TESTING))

    def lost_calls(self) -> set[str]:
        return {call for statement in [self.failure.statement, *self.dependents] for call in statement.calls}


def _only_fits(statement: Statement) -> bool:
    """Whether it is a plain `model.fit(X, y)`, which scores nothing as it goes."""
    call = statement.node.value if isinstance(statement.node, ast.Expr) else None
    return isinstance(call, ast.Call) and statement.calls == {"fit"} and not call.keywords
