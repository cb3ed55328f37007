"""Run a Python file or a notebook, and find the solver in it. This is for a process of its own."""

import ast
import inspect
import json
import re
import sys
import types
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import cloudpickle

from .adapters import Submission, adapt
from .calling import survived
from .families import CannotJudge, GivenFormulation
from .hinges import Fault

MODULE = "submission"  # its name, which is not "__main__", so that a guarded demonstration does not run
MAGIC = re.compile(r"^([ \t]*)(?:[\w, ]+=\s*)?[%!].*$", re.MULTILINE)  # a line for IPython or the shell


class NoSolver(CannotJudge):
    """The file ran, but nothing in it is clearly the solver."""


def cells_of(path: Path) -> list[str]:
    """A notebook's code."""
    notebook = json.loads(path.read_bytes())
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def new_module(path: Path, name: str) -> types.ModuleType:
    """An empty module for a file's code. What it defines can be sent to a process that has not run it."""
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path.absolute())
    cloudpickle.register_pickle_by_value(module)
    return module


def run_source(path: Path, module: types.ModuleType) -> None:
    exec(compile(path.read_bytes(), str(path.absolute()), "exec", dont_inherit=True), vars(module))


def load(path: Path, timeout: float, alive: Callable[[], None]) -> tuple[types.ModuleType, Fault | None]:
    """The module, and the first thing that went wrong. Its folder comes last on the path, so cannot hide `random`.

    As in Jupyter, a notebook goes on after an error. Each statement has `timeout` seconds, and `alive` is told of it.
    """
    sys.path.append(str(path.parent))
    sys.argv = [str(path)]
    sys.dont_write_bytecode = True
    module = new_module(path, MODULE)
    if not is_notebook(path):
        return module, survived(partial(run_source, path, module), timeout, alone=True)[1]
    cells, first = survived(partial(cells_of, path), timeout, alone=True)
    if first:
        return module, Fault("import", "is not a notebook", first.detail)
    for number, cell in enumerate(cells or [], 1):
        place = f"cell {number}"
        statements, fault = survived(partial(_statements, cell, place), timeout, alone=True)
        for statement in statements or []:
            alive()  # this is not `alone`, under which a long demonstration would cost the whole submission
            _, failed = survived(partial(_run_statement, statement, module), timeout, alone=False)
            fault = fault or failed
        first = first or fault
    return module, first


def _statements(cell: str, place: str) -> list[types.CodeType]:
    try:
        tree = ast.parse(cell, place)
    except SyntaxError:
        tree = ast.parse(MAGIC.sub(r"\1pass", cell), place)
    return [compile(ast.Module([statement], []), place, "exec", dont_inherit=True) for statement in tree.body]


def _run_statement(statement: types.CodeType, module: types.ModuleType) -> None:
    exec(statement, vars(module))


def find_solver(module: types.ModuleType, name: str | None, formulation: "GivenFormulation | None") -> Submission:
    """The named object. Without a name: `solve`, or the only class with `fit`, or the only function that fits."""
    if hasattr(module, name or "solve"):
        return getattr(module, name or "solve")
    if name:
        raise NoSolver(f"nothing in the file is named {name}")
    own = {
        key: value
        for key, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", None) == module.__name__ and not key.startswith("_")
    }
    classes = [key for key, value in own.items() if isinstance(value, type) and hasattr(value, "fit")]
    functions = []
    for key, value in own.items():
        if inspect.isfunction(inspect.unwrap(value)):
            with suppress(CannotJudge):
                adapt(value, formulation)
                functions.append(key)
    likely = [key for key in functions if {"y", "Y", "labels"} & inspect.signature(own[key]).parameters.keys()]
    exact = [key for key in likely if {"C", "budget", "nu"} & inspect.signature(own[key]).parameters.keys()]
    for able in (exact, classes, likely, functions):  # so that a helper such as clip(a, low, high) is passed over
        if len({id(own[key]) for key in able}) == 1:
            return own[able[0]]
    able = classes + functions
    others = f"it could be any of {', '.join(able)}" if able else "no class has fit, and no function takes the problem"
    raise NoSolver(f"nothing in the file is named solve, and {others}")
