"""Replacements for the modules that nbgrader and otter notebooks import, so that they run without those tools."""

import re
from collections.abc import Callable
from typing import Any

from ..stand_in_modules import install_module


def install_peer_modules(check: Callable[..., Any] | None = None) -> None:
    """Make `otter`, `nose.tools` and `nbgrader.tests` importable. `grader.check("q1")` then calls `check("q1")`.

    They are replaced even where they are installed: otter would look for its own tests and write zips and PDFs,
    and nose cannot be imported since Python 3.12.
    """

    class Notebook:
        def __init__(self, *args: Any, **kwargs: Any) -> None: ...

        def check(self, question: str, *args: Any, **kwargs: Any) -> Any:
            return check(question) if check else None

        def check_all(self) -> Any:
            return check() if check else None

        export = to_pdf = run_plugin = add_plugin_files = submit = staticmethod(lambda *args, **kwargs: None)

    install_module("otter", Notebook=Notebook, __version__="7.0.0")
    install_module("nose", tools=install_module("nose.tools", __getattr__=_test_helper))
    install_module("nbgrader", tests=install_module("nbgrader.tests", __getattr__=_test_helper))


def _test_helper(name: str) -> Any:
    """nose's helpers are unittest's assertions under other names, such as `assert_equal` for `assertEqual`."""
    if name.startswith("__") and name != "__all__":
        raise AttributeError(name)
    import unittest

    case = unittest.TestCase()
    methods = [method for method in dir(case) if re.fullmatch("assert[A-Za-z]+", method)]
    helpers = {re.sub("([A-Z])", r"_\1", method).lower(): getattr(case, method) for method in methods}
    for stem in ("assert_equal", "assert_not_equal", "assert_almost_equal", "assert_not_almost_equal"):
        helpers[f"{stem}s"] = helpers[stem]
    helpers |= {"ok_": case.assertTrue, "eq_": case.assertEqual, "assert_items_equal": case.assertCountEqual}
    helpers |= {"assert_raises_regexp": case.assertRaisesRegex, "assert_regexp_matches": case.assertRegex}
    helpers["raises"] = lambda *errors: lambda test: lambda *a, **k: case.assertRaises(errors, test, *a, **k)
    helpers["nottest"] = helpers["istest"] = lambda function: function
    if name == "__all__":
        return list(helpers)
    if name not in helpers:
        raise AttributeError(name)
    return helpers[name]
