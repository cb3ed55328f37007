"""Call a solver on one case, survive whatever it does, and judge what it returns."""

import random
import reprlib
import time
import traceback
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from .adapters import Adapter, Faulted, Returned, gives_alpha, vector_name
from .cases import Case
from .clock import Overdue, limited
from .conditions import has_conditions, judge_dual, judge_primal
from .families import CannotJudge
from .hinges import Fault
from .objective import judge_objective
from .options import VerifierOptions

LONGEST_ERROR = 300  # characters of a solver's exception, so that one that quotes an array does not fill the report

Result = TypeVar("Result")


class CallResult(NamedTuple):
    """What came of one call."""

    case: Case
    fault: Fault | None
    answer: Returned | None = None
    used_random: bool = False  # whether the solver drew from a global random generator


class Caller:
    """`announce` is for a process of its own: it hears of each case first, and a call that will not stop is fatal."""

    def __init__(
        self, solver: Adapter, options: VerifierOptions, announce: Callable[[Case], None] | None = None
    ) -> None:
        self.solver = solver
        self.options = options
        self.kind = options.kind or solver.kinds[0]
        self.announce = announce
        self.slowest = 0.0  # seconds, of the calls that ended
        self.spent = 0.0  # seconds, in all of them
        self.first_draws = (random.Random(int(options.seed)).random(), np.random.RandomState(options.seed).random())

    def __call__(self, case: Case, timeout: float | None = None) -> CallResult:
        if self.announce:
            self.announce(case)
        random.seed(int(self.options.seed))
        np.random.seed(self.options.seed)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            answer, fault = self._run(case, timeout or self.options.timeout)
            used_random = (random.random(), np.random.random()) != self.first_draws
            if answer is not None:
                fault = judge(case, answer, self.kind, self.options.tol, self.options.gap)
        return CallResult(case, fault, answer, used_random)

    def _run(self, case: Case, timeout: float) -> tuple[Returned | None, Fault | None]:
        matrix = case.K if self.kind == "dual" else case.X
        call = partial(self.solver.solve, self.kind, matrix, case.y, case.settings, timeout)
        clock = time.monotonic if self.solver.keeps_time else time.thread_time
        began = clock()
        answer, fault = survived(call, timeout, self.announce is not None, self.solver.keeps_time)
        seconds = clock() - began
        if not (fault and fault.condition == "hangs"):
            self.slowest = max(self.slowest, seconds)
            self.spent += seconds
        return answer, fault


@np.errstate(all="ignore")
def judge(case: Case, answer: Returned, kind: str, tol: float, gap: float | None) -> Fault | None:
    """What is wrong with an answer, if anything."""
    vector, b = answer
    for part, values in ((vector_name(kind), vector), ("b", b)):
        if not np.isfinite(values).all():
            return Fault("not finite", f"returns {'NaN' if np.isnan(values).any() else 'infinity'} in {part}")
    if not case.family.intercept and abs(b) > tol:
        return Fault("intercept", "b is not 0", f"the formulation has no intercept, but b = {b:.6g}")
    if gap is not None or not has_conditions(case.family):
        return judge_objective(case, vector, b * case.family.intercept, gives_alpha(kind), tol, gap)
    return (judge_dual if gives_alpha(kind) else judge_primal)(case, vector, b, tol)


def survived(
    call: Callable[[], Result], timeout: float, alone: bool, keeps_time: bool = False
) -> tuple[Result | None, Fault | None]:
    """The result, or why there is none. Ctrl-C gets through, unless the process is `alone` and so cannot be sent it."""
    try:
        return call() if keeps_time else limited(call, timeout, fatal=alone), None
    except Overdue:
        return None, Fault("hangs", "does not finish", f"it was still running after {timeout:.2g} s")
    except Faulted as error:
        return None, error.fault
    except CannotJudge:
        raise
    except SystemExit as error:
        return None, Fault("exits", "exits instead of returning", f"it calls exit({reprlib.repr(error.code)})")
    except MemoryError:
        return None, Fault("memory", "runs out of memory")
    except BaseException as error:
        if not (alone or isinstance(error, Exception)):
            raise
        return None, _raised(error)


def _raised(error: BaseException) -> Fault:
    """The exception's own words, and the last line that it passed through in the solver's file."""
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if Path(frame.filename).parent != Path(__file__).parent]
    own = [frame for frame in outside if frame.filename == outside[0].filename]
    place = f" (line {own[-1].lineno} of {Path(own[-1].filename).name})" if own else ""
    said = " ".join("".join(traceback.format_exception_only(error)).split())
    return Fault("raises", f"raises {type(error).__name__}", said[:LONGEST_ERROR] + place)
