"""Run each solver through the problems in a process of its own, which is started again if it dies."""

import io
import pickle
import signal
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..._util.parameters import require_number, require_whole
from ...core.samples import Samples
from ...errors import InputError, SVMError
from ...solvers.base import Solver, Task
from ...solvers.choice import named
from ...solving import data_for
from ..adapters import Faulted
from ..cases import FIXED
from ..command import words_of
from ..families import CannotJudge
from ..isolation import MOST_JOBS, Ending, Note, forks, run_isolated
from ..loading import find_solver, is_notebook, load
from ..options import VerifierOptions
from ..problems import Problem
from ..submissions import SHORTEST_SILENCE, SILENT_TIMEOUTS
from .entrants import START_UP, Entrant, GivenSolver, is_command, same_problem
from .result import Benchmark, Record
from .timing import REPEATS, Attempt, quickest, runs_towards

GAPS = (1e-2, 1e-4, 1e-6)  # enough for a prediction, what most solvers' defaults reach, and our own default
MEMORY = 4000  # megabytes: room for a few copies of the kernel matrix of 10,000 rows
MOST_REPEATS = 1000  # a larger number is a slip
PYTHON_FILES = (".py", ".ipynb")


def benchmark(
    solvers: Sequence[GivenSolver] | Mapping[str, GivenSolver],
    problems: Iterable[Problem],
    *,
    timeout: float = 10.0,
    tol: float = 1e-6,
    gaps: Iterable[float] | None = None,
    finish: bool = False,
    kind: str | None = None,
    repeats: int = REPEATS,
    jobs: int = 1,
    memory: int = MEMORY,
    done: Callable[[], object] = lambda: None,
) -> Benchmark:
    """Time each solver on each problem, and judge every answer by the certificate.

    A claim of success is false if the answer's relative duality gap, or its infeasibility, is above `tol`. Each solver
    has its own process, with one thread. This needs Linux or macOS, and the main thread.

    Parameters
    ----------
    solvers : a list, or a mapping from the names to show. Each is a name such as "smo", a `Solver`, "FILE.py:NAME",
        a function, estimator or command as for `verify`, or a function `solver(problem) -> (w, b)`.
    problems : such as `problems.hard()`. Each is a `problems.Problem`, or a tuple `(formulation, X, y)`.
    timeout : seconds for each call, without imports and compiling.
    tol : the gap within which a problem is solved.
    gaps : those to time, beside `tol`. By default, those of 1e-2, 1e-4 and 1e-6 that are above it. Names, `Solver`s,
        functions that require `tol` and commands with {tol} are run for each. The rest run as they are.
    finish : whether names and `Solver`s have the polish, which can do a poor solver's work for it.
    kind : what the functions and commands take and return, as for `verify`. By default a trial call finds it.
    repeats : the most calls of which the quickest is taken. With 1, a start-up that is no import may be counted.
    jobs : how many solvers run at a time. More than one disturbs the times.
    memory : megabytes for each process, on Linux.
    done : called once for each solver, when it has been through the problems.

    Returns
    -------
    A `Benchmark`, with `table()`, `details()`, `to_csv()` and `to_latex()`. `plots.profile` draws it.
    """
    if threading.current_thread() is not threading.main_thread():
        raise InputError("benchmark needs the main thread, where it can hear signals")
    VerifierOptions(kind=kind, timeout=timeout)
    require_whole("jobs", jobs, MOST_JOBS)
    require_whole("repeats", repeats, MOST_REPEATS)
    targets = _targets(tol, gaps)
    entered = _named(solvers)
    posed = _checked(problems, tol)
    mixed = len({same_problem(type(problem.formulation).__name__) for problem in posed}) > 1
    silence = max(SHORTEST_SILENCE, SILENT_TIMEOUTS * timeout)
    if forks():  # load the judge's compiled code once, where every process will inherit it
        _ = replace(FIXED[0]).solution
    records: dict[str, list[Record]] = {name: [] for name in entered}
    for first in range(0, len(entered), jobs):
        together = list(entered)[first : first + jobs]
        while unfinished := [name for name in together if len(records[name]) < len(posed)]:
            works = []
            for name in unfinished:
                entrant = Entrant(entered[name], mixed, timeout, finish, kind, tol)
                works.append(partial(_work, entrant, posed[len(records[name]) :], targets, repeats))
            for name, ending in zip(unfinished, run_isolated(works, silence, jobs, memory), strict=True):
                records[name] += _records(ending, len(posed) - len(records[name]))
                if len(records[name]) == len(posed):
                    done()
    return Benchmark(posed, records, tol, targets)


def _targets(tol: float, gaps: Iterable[float] | None) -> tuple[float, ...]:
    require_number("tol", tol)
    if gaps is not None and not isinstance(gaps, Iterable):
        raise InputError(f"gaps must be a list, such as [1e-3, 1e-6], not {gaps!r}")
    targets = [tol, *([gap for gap in GAPS if gap > tol] if gaps is None else gaps)]
    for gap in targets:
        require_number("each of gaps", gap)
        if gap >= 1:
            raise InputError(f"tol and gaps are shares of the optimum, and must be below 1, not {gap!r}")
    return tuple(sorted(set(map(float, targets)), reverse=True))


def _named(solvers: Sequence[GivenSolver] | Mapping[str, GivenSolver]) -> dict[str, GivenSolver]:
    """Each solver, checked as far as it can be without running it, under a name that no other has."""
    if isinstance(solvers, str) or not isinstance(solvers, Sequence | Mapping) or not solvers:
        raise InputError(f'solvers must be a list of one or more, such as ["smo", "osqp"], not {solvers!r:.60}')
    if isinstance(solvers, Mapping):
        pairs = [(str(name), solver) for name, solver in solvers.items()]
    else:
        pairs = [(" ".join(getattr(solver, "__name__", str(solver)).split()), solver) for solver in solvers]
    entered: dict[str, GivenSolver] = {}
    copies: Counter[str] = Counter()
    for name, solver in pairs:
        _check(solver)
        shown = name
        while shown in entered:
            copies[name] += 1
            shown = f"{name} ({copies[name] + 1})"
        entered[shown] = solver
    return entered


def _check(solver: GivenSolver) -> None:
    if isinstance(solver, type) and issubclass(solver, Solver):
        raise InputError(f"give an instance of the solver, as in {solver.__name__}()")
    if not isinstance(solver, str):
        if not (isinstance(solver, Solver) or callable(solver) or hasattr(solver, "fit")):
            raise InputError(f"a solver is a name, a Solver, a function, an estimator or a command, not {solver!r:.60}")
    elif (file := python_file(solver)) is not None:
        if not file[0].is_file():
            raise InputError(f"there is no file named {file[0]}")
    elif is_command(solver) or " " in solver or "/" in solver:
        words_of(solver)
    elif solver != "auto":
        named(solver)


def python_file(solver: object) -> tuple[Path, str | None] | None:
    """The path and the name in "FILE.py:NAME" or "FILE.py"."""
    if not isinstance(solver, str) or is_command(solver):
        return None
    before, _, after = solver.rpartition(":")
    if before.lower().endswith(PYTHON_FILES):
        return Path(before), after
    return (Path(solver), None) if solver.lower().endswith(PYTHON_FILES) else None


def _checked(problems: Iterable[Problem], tol: float) -> tuple[Problem, ...]:
    """Bad data are refused now, rather than counted against every solver."""
    wanted = "problems must be a list of one or more, each a Problem or a tuple (formulation, X, y)"
    if isinstance(problems, str) or not isinstance(problems, Iterable):
        raise InputError(f"{wanted}, such as problems.hard(), not {problems!r:.60}")
    posed = []
    for number, given in enumerate(problems, 1):
        problem = Problem(*given) if isinstance(given, tuple) and 2 <= len(given) <= 4 else given
        if not isinstance(problem, Problem):
            raise InputError(f"{wanted}, but one is a {type(given).__name__}")
        problem = replace(problem, name=str(problem.name or number))
        try:
            data = data_for(problem.formulation, problem.X, problem.y, problem.kernel, None)
            Task.of(problem.formulation, Samples.of(data), tol)
        except InputError as error:
            raise InputError(f"problem {problem.name}: {error}") from None
        posed.append(problem)
    if not posed:
        raise InputError(wanted)
    return tuple(posed)


class _Progress(NamedTuple):
    """What a process has done, in case it dies."""

    finished: bytes  # the records, pickled one after another, since to pickle them all for each note would be slow
    in_hand: Record
    judging: bool  # whether it is in our code, and not the solver's


def _work(entrant: Entrant, problems: Sequence[Problem], gaps: Sequence[float], repeats: int, note: Note) -> object:
    warnings.simplefilter("ignore")
    if (file := python_file(entrant.solver)) is not None:
        try:
            entrant = replace(entrant, solver=_loaded(*file, note))
        except CannotJudge as reason:
            return [Record((), "error", str(reason))] * len(problems)
    records = []
    finished = b""

    def tell(record: Record, judging: bool) -> None:
        note(_Progress(finished, record, judging))

    for problem in problems:
        records.append(_record(entrant, problem, gaps, repeats, tell))
        finished += pickle.dumps(records[-1])
    return records


def _loaded(path: Path, name: str | None, note: Note) -> GivenSolver:
    module, fault = load(path.absolute(), START_UP, partial(note, None))
    if fault is not None and not is_notebook(path):
        raise CannotJudge(f"it cannot be imported: {fault.detail or fault.message}")
    solver = find_solver(module, name, None)
    try:
        _check(solver)
    except InputError as reason:
        raise CannotJudge(str(reason)) from None
    return solver


def _record(
    entrant: Entrant, problem: Problem, gaps: Sequence[float], repeats: int, tell: Callable[[Record, bool], None]
) -> Record:
    """One solver on one problem."""
    record = Record(())

    def attempt(tol: float) -> Attempt:
        tell(record, False)
        made = attempter(tol)
        return made._replace(gap=partial(judged, made))

    def judged(made: Attempt) -> float:
        tell(record, True)
        return made.gap()

    tell(record, False)
    try:
        attempter = entrant.attempter(problem)
        if not entrant.takes_tolerance:
            return Record((quickest(attempt, entrant.tol, repeats, is_first=True),))
        for run in runs_towards(gaps, attempt, repeats):
            record = Record((*record.runs, run))
    except CannotJudge as reason:
        return Record(record.runs, "unsupported", str(reason))
    except Faulted as error:
        fault = error.fault
        detail = ": ".join(filter(None, [f"it {fault.message}", fault.detail]))
        return Record(record.runs, "timeout" if fault.condition == "hangs" else "error", detail)
    except (SVMError, MemoryError) as error:  # the solver's own are faults, so these are the judge's
        return Record(record.runs, "not judged", str(error) or "there is too little memory")
    return record


def _records(ending: Ending, count: int) -> list[Record]:
    """Those that a process finished and, if it died, that of the problem in hand. `count` is how many it was given."""
    if isinstance(ending.news, list):
        return ending.news
    if ending.status is None or ending.status == -signal.SIGPROF:
        stop, detail = "timeout", "it ran out of time, and its process had to be ended"
    elif ending.status < 0:
        stop, detail = "error", f"its process was ended by a signal: {signal.strsignal(-ending.status)}"
    else:
        stop, detail = "error", f"its process ended with status {ending.status}"
    if not isinstance(ending.news, _Progress):  # it died while it was being loaded, and would again
        return [Record((), stop, detail)] * count
    stream = io.BytesIO(ending.news.finished)
    finished = []
    while stream.tell() < len(ending.news.finished):
        finished.append(pickle.load(stream))
    return [*finished, Record(ending.news.in_hand.runs, "not judged" if ending.news.judging else stop, detail)]
