"""Run work in processes of its own, under limits of time and memory. This contains accidents: it is not a sandbox.

On Linux the processes are forked from this one, so whatever it has imported or cached is there for them all.
Elsewhere each starts afresh, since macOS's system libraries can crash in a process that forks without exec.
"""

import faulthandler
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, NamedTuple, NoReturn

import cloudpickle
from threadpoolctl import threadpool_limits

from .._util.parameters import require_number, require_whole
from ..errors import InputError
from .clock import BUSY_MACHINE_FACTOR
from .families import CannotJudge

LARGEST_FILE = 100_000_000  # bytes that a process may write to any one file
POLL = 0.01  # seconds between looks at the processes: little beside the quickest verdict
FIRST_POLL = 0.0005  # seconds until the first look at a program, since a small C solver ends in about that
LATENESS = 0.02  # of a program's time so far: the pause between later looks, and so the error in a benchmark's time
MOST_JOBS = 1024  # more than any machine has cores, so a larger number is a slip
MOST_MEGABYTES = 10**7  # likewise: a larger number was meant as bytes
STATM_DATA_FIELD = 5  # of /proc/self/statm: the pages of data and stack, which is what RLIMIT_DATA counts
STOPS = {signal.SIGINT, signal.SIGTERM} | ({signal.SIGHUP} if hasattr(signal, "SIGHUP") else set())

Note = Callable[[object], None]
Work = Callable[[Note], object]

_program_file: Path | None = None  # in an isolated process, where it tells its parent of a program that it is running


class Ending(NamedTuple):
    """How a piece of work ended."""

    finished: bool
    news: object  # what it returned if it finished, and otherwise its last note, or None
    status: int | None  # the exit status: minus a signal's number, or None if its time ran out


@dataclass
class _Job:
    number: int
    notes: Path  # where its process keeps the latest news
    heard_at: float
    version: tuple[int, int] | None = None  # of the notes, when they were last looked at

    def silence(self) -> float:
        """Seconds since the last note."""
        with suppress(FileNotFoundError):
            stat = self.notes.stat()
            if self.version != (stat.st_ino, stat.st_mtime_ns):
                self.version = (stat.st_ino, stat.st_mtime_ns)
                self.heard_at = time.monotonic()
        return time.monotonic() - self.heard_at


def forks() -> bool:
    """Whether the processes inherit what this one has loaded."""
    return sys.platform == "linux"


def run_isolated(
    works: Sequence[Work], seconds: float, jobs: int, memory: int, done: Callable[[], object] = lambda: None
) -> list[Ending]:
    """Call each `work(note)` in a process of its own, with one thread, no input and its output discarded.

    `note(news)` keeps a value that outlives a crash, and starts the time limit afresh. However a process ends, so does
    every one that it started. This needs the main thread, and Ctrl-C ends them all.

    Parameters
    ----------
    seconds : how long, by the wall clock, a process may go without a note.
    jobs : how many run at a time.
    memory : megabytes for each, on Linux.
    done : called as each ends.

    Returns
    -------
    An `Ending` for each, in order. Work that raises has not finished, and its status is 1.
    """
    require_whole("jobs", jobs, MOST_JOBS)
    require_whole("memory", memory, MOST_MEGABYTES)
    require_number("timeout", seconds, infinite=True)
    _require_posix()
    waiting = list(enumerate(works))[::-1]
    running: dict[BaseProcess, _Job] = {}
    endings = {}
    with _deferred_stops() as stops, tempfile.TemporaryDirectory(prefix="svmforms-") as folder, threadpool_limits(1):
        try:
            while (waiting or running) and not stops:
                while waiting and len(running) < jobs:
                    number, work = waiting.pop()
                    job = _Job(number, Path(folder, str(number)), time.monotonic())
                    running[_start(work, job.notes, memory)] = job
                time.sleep(POLL)
                for process, job in list(running.items()):
                    status = process.exitcode
                    if status is not None or job.silence() > seconds:
                        _end(process, running.pop(process))
                        finished, news = pickle.loads(job.notes.read_bytes()) if job.notes.exists() else (False, None)
                        endings[job.number] = Ending(finished, news, status)
                        done()
        finally:
            for process, job in running.items():
                _end(process, job)
    return [endings[number] for number in range(len(works))]


def run_program(words: Sequence[str], seconds: float, errors: IO[bytes]) -> int | None:
    """Run a program with no shell, and end whatever it started. Gives its exit status, or None if its time ran out."""
    _require_posix()
    began = time.monotonic()
    try:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True
        )
    except OSError as error:
        raise CannotJudge(f"{words[0]} cannot be run: {error.strerror}") from None
    try:
        if _program_file:
            _program_file.write_text(str(process.pid))
        while process.poll() is None:
            wall = time.monotonic() - began
            if wall > seconds and (wall - _queueing(process.pid) > seconds or wall > BUSY_MACHINE_FACTOR * seconds):
                return None
            time.sleep(min(max(FIRST_POLL, LATENESS * wall), POLL))
        return process.returncode
    finally:
        _end_group(process.pid)
        process.wait()
        if _program_file:
            _program_file.unlink(missing_ok=True)


def _queueing(pid: int) -> float:
    """The seconds that a process has spent waiting for a core, where Linux says."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    return 0.0


def _require_posix() -> None:
    if not hasattr(os, "setsid"):
        raise InputError("this needs Linux or macOS: on Windows, use WSL, or give svmforms.verify a Python function")


@contextmanager
def _deferred_stops() -> Iterator[list[int]]:
    """List the requests to stop, and obey at the end, so that none comes between a fork and the noting of its id."""
    stops: list[int] = []
    heeded = (number for number in STOPS if signal.getsignal(number) not in (signal.SIG_IGN, None))
    before = {number: signal.signal(number, lambda number, _: stops.append(number)) for number in heeded}
    try:
        yield stops
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if stops:
        raise KeyboardInterrupt


def _start(work: Work, notes: Path, memory: int) -> BaseProcess:
    context = multiprocessing.get_context("fork") if forks() else multiprocessing.get_context("spawn")
    process = context.Process(target=_live, args=(work if forks() else cloudpickle.dumps(work), notes, memory))
    process.start()
    return process


def _end(process: BaseProcess, job: _Job) -> None:
    """End a process and any that it started."""
    assert process.pid is not None
    process.kill()
    _end_group(process.pid)
    process.join()
    process.close()
    with suppress(FileNotFoundError, ValueError):
        _end_group(int(job.notes.with_suffix(".program").read_text()))


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _live(work: Work | bytes, notes: Path, memory: int) -> NoReturn:
    """The whole life of a process."""
    global _program_file
    _program_file = notes.with_suffix(".program")

    def note(news: object, finished: bool = False) -> None:
        draft = notes.with_suffix(".new")
        draft.write_bytes(cloudpickle.dumps((finished, news)))
        draft.replace(notes)

    try:
        _detach()
        tempfile.tempdir = str(notes.parent)  # which is removed, even if this process is killed
        loaded = pickle.loads(work) if isinstance(work, bytes) else work
        if isinstance(work, bytes):
            threadpool_limits(1)
        _limit(memory)
        note(loaded(note), finished=True)
        os._exit(0)
    finally:
        os._exit(1)


def _detach() -> None:
    """Leave the terminal, its signals and its streams behind."""
    os.setsid()
    faulthandler.disable()
    for number in (signal.SIGPROF, *STOPS):
        signal.signal(number, signal.SIG_DFL)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    sys.stdin = open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    os.environ.update(MPLBACKEND="agg", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def _limit(memory: int) -> None:
    """Allow no core dump, no huge file, and `memory` megabytes more than the process has now."""
    import resource

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: LARGEST_FILE}
    if sys.platform == "linux":  # macOS does not enforce a limit on memory
        inherited = int(Path("/proc/self/statm").read_text().split()[STATM_DATA_FIELD]) * resource.getpagesize()
        limits[resource.RLIMIT_DATA] = inherited + memory * 2**20
    for which, limit in limits.items():
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(which, (limit, limit))
