"""Verify files and commands, each in a process of its own. This contains accidents: it is not a security sandbox."""

import importlib
import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from .._util.parameters import require_number
from .adapters import Submission, adapt
from .cases import FIXED
from .collecting import Collection
from .conditions import has_conditions
from .families import CannotJudge, Family
from .isolation import Ending, Note, forks, run_isolated
from .loading import NoSolver, cells_of, find_solver, is_notebook, load
from .objective import takes_kernels
from .options import VerifierOptions
from .report import Failure, VerificationReport
from .suiting import cases_for
from .verifier import run_cases

HEAVY = {"scipy": "scipy.optimize", "sklearn": "sklearn.svm", "cvxpy": "cvxpy", "pandas": "pandas"}
SILENT_TIMEOUTS = 20  # a process that ignores its own time limit is ended after this many times that limit
SHORTEST_SILENCE = 180  # seconds that it may take in any case, since starting and compiling can need many
SCANNED_CHARACTERS = 1_000_000  # of each file, for the libraries that it uses: far more than a solver's source
IMPORTED = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)
NO_SOLVER = "has no solver"


def verify_command(command: str, options: VerifierOptions, memory: int) -> VerificationReport:
    """The report on a command line. `memory` is in megabytes. Needs the main thread."""
    adapt(command, options.formulation, options.kind)  # so that a bad one is refused here
    _preload([], options)
    (ending,) = run_isolated([partial(_judge, command, options)], _silence(options), 1, memory)
    return _report(ending, options)


def grade(
    files: Collection,
    function: str | None,
    options: VerifierOptions,
    jobs: int,
    memory: int,
    done: Callable[[], object],
) -> tuple[dict[str, VerificationReport], dict[str, str]]:
    """A report for each submission, and the reason for skipping each other file. The rest is as for `run_isolated`."""
    seconds = _silence(options)
    _preload(list(files.code.values()), options)
    works = [partial(_judge_file, path, function, options) for path in files.code.values()]
    endings = run_isolated(works, seconds, jobs, memory, done)
    reports = {name: _report(ending, options) for name, ending in zip(files.code, endings, strict=True)}
    helpers = _helpers(files.code, reports)
    graded = {name: report for name, report in reports.items() if name not in helpers}
    return graded, dict(sorted((files.skipped | helpers).items()))


def _silence(options: VerifierOptions) -> float:
    require_number("timeout", options.timeout)
    return max(SHORTEST_SILENCE, SILENT_TIMEOUTS * options.timeout)


def _helpers(paths: dict[str, Path], reports: dict[str, VerificationReport]) -> dict[str, str]:
    """The files that serve a better one beside them. Two signs are needed, lest a weak submission be taken for one."""
    folders = {name: PurePosixPath(name).parent for name in paths}
    top = PurePosixPath(os.path.commonpath(list(map(str, folders.values())) or ["."]))
    shared = {path.parent for name, path in paths.items() if folders[name] == top and name.endswith("/" + path.name)}
    shared |= {path.parent for name, path in paths.items() if name == path.name}
    imports = {name: set(IMPORTED.findall(_source(path))) for name, path in paths.items()}
    found = {}
    for name, path in paths.items():
        for other in (other for other in paths if paths[other].parent == path.parent):
            if reports[other].score <= reports[name].score:
                continue
            signs = [
                path.parent not in shared,  # a student's own folder
                reports[name].unsupported.startswith(NO_SOLVER),
                path.stem in imports[other],
            ]
            if sum(signs) >= 2:
                found[name] = f"it goes with {other}"
    return found


def _source(path: Path) -> str:
    with suppress(
        OSError, ValueError, LookupError, TypeError, RecursionError
    ):  # its own process will say what is wrong
        if is_notebook(path):
            return "\n".join(cells_of(path))
        with path.open(errors="replace", encoding="utf-8") as stream:
            return stream.read(SCANNED_CHARACTERS)
    return ""


def _preload(paths: list[Path], options: VerifierOptions) -> None:
    """Draw the cases and import the libraries once, where the processes will inherit them."""
    family = Family.of(options.formulation)
    if not forks():
        return
    by_gap = options.gap is not None
    with suppress(CannotJudge):  # each report will say so
        has_kernels = (has_conditions(family) and not by_gap) or takes_kernels(family)
        for kernels in {has_kernels and options.kind in ("dual", None), options.kind == "dual" and has_kernels}:
            cases_for(family, options.seed, options.strict, kernels, by_gap)
    words = {"scipy"} if options.kind not in ("dual", None) else set()
    for path in paths:
        words.update(re.findall(r"\w+", _source(path)))
    for word in sorted(words & HEAVY.keys()):
        importlib.import_module(HEAVY[word])
    if "svmforms" in words:  # compile, or load what is compiled
        for case in (FIXED[2], FIXED[-2]):
            _ = case.solution


def _report(ending: Ending, options: VerifierOptions) -> VerificationReport:
    """The report that the process gave, or else its last one with a failure made from its exit status."""
    if isinstance(ending.news, VerificationReport):
        return ending.news
    if ending.status is None or ending.status == -signal.SIGPROF:
        fault = "hangs", "does not finish", "it ran out of time, and its process had to be ended"
    elif ending.status < 0:
        fault = "crashes", "crashes", f"its process was ended by a signal: {signal.strsignal(-ending.status)}"
    else:
        fault = "exits", "exits instead of returning", f"its process ended with status {ending.status}"
    if not isinstance(ending.news, tuple):
        return _not_imported(*fault[1:], options)
    so_far, call = ending.news
    failure = replace(call, condition=fault[0], message=fault[1], detail=fault[2])
    return replace(so_far, failures=(*(one for one in so_far.failures if one.condition != fault[0]), failure))


def _not_imported(message: str, detail: str, options: VerifierOptions) -> VerificationReport:
    if message == "does not finish":
        detail += '. Put any demonstration under `if __name__ == "__main__":`'
    return VerificationReport((Failure("import", f"cannot be imported: {message}", detail, options),), 0, options)


def _judge(solver: Submission, options: VerifierOptions, note: Note) -> VerificationReport:
    return run_cases(solver, options, lambda so_far, call: note((so_far, call)))


def _judge_file(path: Path, function: str | None, options: VerifierOptions, note: Note) -> VerificationReport:
    """It runs in its own folder, beside its data. If it misses a file there, it has a second try in the teacher's."""
    for folder in dict.fromkeys([path.parent, Path.cwd()]):
        os.chdir(folder)
        module, fault = load(path, options.timeout, partial(note, None))
        if not (fault and "FileNotFoundError" in fault.message) or is_notebook(path):
            break
    if fault and not is_notebook(path):
        return _not_imported(fault.message, fault.detail, options)
    try:
        solver = find_solver(module, function, options.formulation)
        if not (callable(solver) or hasattr(solver, "fit")) or (options.kind == "estimator") > hasattr(solver, "fit"):
            raise NoSolver(f"{function or 'solve'} is not {'an estimator' if callable(solver) else 'a function'}")
    except NoSolver as reason:
        if fault:
            return _not_imported(fault.message, fault.detail, options)
        return VerificationReport((), 0, options, unsupported=f"{NO_SOLVER}: {reason}")
    return _judge(solver, options, note)
