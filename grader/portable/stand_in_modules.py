"""Modules that are made on the spot, in the place of a package that a notebook imports."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def install_module(name: str, **members: Any) -> ModuleType:
    """Make `import name` give a module with these members, whether or not the real one is installed."""
    module = sys.modules[name] = ModuleType(name)
    # Notebooks ask `importlib.util.find_spec` whether a package is there, and it fails on a module without a spec.
    vars(module).update(members, __spec__=ModuleSpec(name, None), __path__=[])
    return module
