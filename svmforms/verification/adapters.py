"""Turn what a user gave as a solver, be it a function, an estimator or a command, into one kind of callable."""

import inspect
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeAlias

import numpy as np

from .._util.arrays import Array
from ..errors import InputError
from .cases import KERNELS, Case
from .families import OTHER_FORMULATION, CannotJudge, Family, GivenFormulation, Settings
from .hinges import Fault

Returned = tuple[Array, float]  # α or w, and b
FEATURE_NAMES = ("x", "data", "features", "samples", "points", "train")  # how a first argument that is not K begins
LABEL_NAMES = ("y", "labels", "_")
TELLING_SETTINGS = ("nu", "budget")  # a function that takes one of these does not solve the penalised soft margin


class Estimator(Protocol):
    """A model in scikit-learn's manner."""

    def fit(self, X: Array, y: Array, /) -> object: ...


Submission: TypeAlias = Callable[..., object] | Estimator | str  # an estimator's class counts, and text is a command


class Faulted(Exception):
    """A solver gave no answer, for the reason in `fault`."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


@dataclass
class Adapter:
    """A solver of any sort, with the formulation that it is held to.

    Attributes
    ----------
    kinds : the calling conventions that it may follow, the likeliest first. "dual" takes K and gives α, "linear-dual"
        takes X and gives α, and "primal" and "estimator" take X and give w.
    """

    family: Family
    kinds: tuple[str, ...]

    keeps_time: ClassVar[bool] = False  # whether `run` obeys its timeout by itself

    def solve(self, kind: str, matrix: Array, y: Array, settings: Settings, timeout: float) -> Returned:
        """α or w, and b. `matrix` is K or X, y is ones for one class, and `settings` are all the formulation's.

        Raises `Faulted` if the result is not such numbers, and lets through whatever the solver raises.
        """
        given_matrix = matrix.copy()
        given_y = y.copy()
        result = self.run(kind, given_matrix, given_y, settings, timeout)
        for name, original, copy in (("K" if kind == "dual" else "X", matrix, given_matrix), ("y", y, given_y)):
            if not np.array_equal(original, copy):
                raise Faulted(Fault("changes input", f"changes its input {name}", f"work on {name}.copy() instead"))
        size = len(y) if gives_alpha(kind) else matrix.shape[1]
        return read_answer(result, vector_name(kind), size, self.family.intercept)

    def run(self, kind: str, matrix: Array, y: Array, settings: Settings, timeout: float) -> object:
        """Whatever the solver returns."""
        raise NotImplementedError

    def call_text(self, kind: str, case: Case) -> list[str]:
        """The lines that call `solver`, once the case's data and settings are defined."""
        raise NotImplementedError

    def code(self, kind: str, case: Case, seed: int | None) -> str:
        """Code that repeats one call. `seed` is for a solver that draws from the global random generators."""
        lines = ["import numpy as np"]
        if seed is not None:
            lines += ["import random", f"random.seed({seed}); np.random.seed({seed})"]
        lines += [f"X = np.array({case.X.tolist()})", f"y = np.array({case.y.tolist()})"]
        lines += [f"{name} = {value!r}" for name, value in case.arguments.items()]
        if kind == "dual":
            lines.append(f"K = {KERNELS[case.kernel]}")
        return "\n".join(lines + self.call_text(kind, case))


def gives_alpha(kind: str | None) -> bool:
    return kind in ("dual", "linear-dual")


def vector_name(kind: str | None) -> str:
    return "alpha" if gives_alpha(kind) else "w"


def adapt(solver: Submission, formulation: "GivenFormulation | None" = None, kind: str | None = None) -> Adapter:
    """The adapter for a function, an estimator or its class, or a command line. It does not run the solver.

    Raises
    ------
    CannotJudge : if it is a solver, but not one that can be given this formulation's problems.
    InputError : if it is no solver at all.
    """
    from .command import Command
    from .estimators import EstimatorAdapter

    if isinstance(solver, str) and kind != "estimator":
        return Command.of(solver, Family.of(formulation), kind)
    if hasattr(solver, "fit"):
        return EstimatorAdapter.of(solver, formulation)
    if kind == "estimator" or not callable(solver):
        wanted = "an estimator with a fit method" if kind == "estimator" else "a function, an estimator or a command"
        raise InputError(f"the solver must be {wanted}, but its type is {type(solver).__name__}")
    return Function.of(solver, Family.of(formulation), kind)


@dataclass
class Function(Adapter):
    """solver(K or X, y, *settings). A one-class solver need not take y."""

    function: Callable[..., object]
    first: str  # its first argument's name
    takes_y: bool
    keywords: dict[str, str]  # for each setting that is not passed by position, the argument's name

    @classmethod
    def of(cls, function: Callable[..., object], family: Family, kind: str | None) -> "Function":
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):  # compiled code need not have one
            signature = inspect.signature(lambda *arguments: None)
        names = list(signature.parameters)
        first = names[0] if names else ""
        takes_y = family.learns != "one-class" or "".join(names[1:2]).lower() in LABEL_NAMES
        data = ["K", "y"][: 1 + takes_y]
        slots = _slots(signature, len(data), family)
        family = family.taking(slots, f"the solver{signature}")
        in_order = names[len(data) : len(data) + len(slots)]
        is_positional = all(signature.parameters[name].kind != inspect.Parameter.KEYWORD_ONLY for name in in_order)
        keywords = {name: slot for name, slot in slots.items() if slot}
        keywords = {} if list(keywords.values()) == in_order[: len(keywords)] and is_positional else keywords
        try:
            positional = [name for name in slots if name not in keywords]
            signature.bind(*data, *positional, **dict.fromkeys(keywords.values()))
        except TypeError as error:
            call = ", ".join([*data, *family.arguments])
            raise CannotJudge(
                f"the solver{signature} cannot be called as ({call}): {error}. {OTHER_FORMULATION}"
            ) from None
        if family.kind is None and slots["C"] in TELLING_SETTINGS:
            raise CannotJudge(f"the solver takes {slots['C']} in place of C. {OTHER_FORMULATION}")
        kinds = ("primal", "linear-dual", "dual") if first.lower().startswith(FEATURE_NAMES) else ("dual",)
        return cls(family, kinds if kind is None else (kind,), function, first, takes_y, keywords)

    def run(self, kind: str, matrix: Array, y: Array, settings: Settings, timeout: float) -> object:
        positional = [settings[name] for name in self.family.arguments if name not in self.keywords]
        named = {argument: settings[name] for name, argument in self.keywords.items()}
        return self.function(*[matrix, y][: 1 + self.takes_y], *positional, **named)

    def call_text(self, kind: str, case: Case) -> list[str]:
        arguments = ["K" if kind == "dual" else "X", "y"][: 1 + self.takes_y]
        arguments += [name for name in self.family.arguments if name not in self.keywords]
        arguments += [f"{argument}={name}" for name, argument in self.keywords.items()]
        result = f"{vector_name(kind)}, b" if self.family.intercept else "answer"
        return [f"{result} = solver({', '.join(arguments)})"]


def _slots(signature: inspect.Signature, skipped: int, family: Family) -> dict[str, str]:
    """For each setting that the function takes, its argument: the one of that name, or the next. "" is `*args`."""
    parameters = list(signature.parameters.values())
    has_rest = any(one.kind == one.VAR_POSITIONAL for one in parameters)
    named = [one for one in parameters[skipped:] if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    spare = [one for one in named if one.name not in family.arguments and one.kind != one.KEYWORD_ONLY]
    slots = {}
    for name in family.arguments:
        if any(one.name == name for one in named):
            slots[name] = name
        elif spare and (name in family.varied or spare[0].default is spare[0].empty):
            slots[name] = spare.pop(0).name
        elif has_rest:
            slots[name] = ""
        elif any(one.kind == one.VAR_KEYWORD for one in parameters):
            slots[name] = name
    return slots


def read_answer(result: object, name: str, size: int, intercept: bool) -> Returned:
    """The answer in whatever a solver returned. Lists, rows and columns all count as vectors."""
    try:
        is_pair = isinstance(result, tuple | list) and len(result) == 2 and (size != 2 or np.ndim(result[0]) > 0)
        vector, b = (np.array(part) for part in (result if intercept or is_pair else (result, 0.0)))  # type: ignore[attr-defined]
        if vector.dtype.kind not in "fiuO" or b.dtype.kind not in "fiuO" or None in (*vector.flat, *b.flat):
            raise TypeError
        vector = vector.astype(float)
        b = b.astype(float)
    except Exception:
        detail = f"it returns {' '.join(reprlib.repr(result).split())}"
        if intercept and isinstance(result, np.ndarray) and result.size == size:
            detail += ". If it has no b, give a formulation with intercept=False"
        raise Faulted(Fault("shape", f"does not return real numbers as ({name}, b)", detail)) from None
    if vector.size == 1 < b.size == size:
        raise Faulted(Fault("shape", f"returns (b, {name}) instead of ({name}, b)"))
    if vector.shape not in ((size,), (size, 1), (1, size)) and not vector.size == size == 1:
        raise Faulted(Fault("shape", f"{name} has the wrong shape", f"it is {vector.shape}, and should be ({size},)"))
    if b.size != 1:
        raise Faulted(Fault("shape", "b has the wrong shape", f"it is {b.shape}, and should be one number"))
    return vector.ravel(), b.item()
