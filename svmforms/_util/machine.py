"""How work meets the CPU: compilation, and one pool of threads.

Compiled functions release the GIL and run on ordinary threads, which stays safe under `fork` and under the
caller's own threads, unlike numba's `parallel=True`. BLAS is held to one thread meanwhile, and the number that it
had before is the number that we use, so OMP_NUM_THREADS, threadpoolctl and joblib's limits all apply.
"""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that threadpoolctl finds it)
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from .interrupts import Cancellation, Postponement, checkpoint, ctrl_c_kept, current_cancellation

Result = TypeVar("Result")

WORTH_A_THREAD = 2e5  # nanoseconds: less work than this is quicker than waking a thread
LONGEST_CALL = 5e7  # nanoseconds: Ctrl-C is only noticed between compiled calls
LIMIT_VARIABLES = ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")  # read where no BLAS reports a limit
NO_THREADS = ("disabled", "sequential")  # threadpoolctl's words for a BLAS that was built without them


def _cached(function: Callable[..., object], **options: bool) -> Any:
    common = {"error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **common, **options)
    except RuntimeError:  # neither the package's folder nor the user's cache folder can be written
        return numba.njit(function, **common, **options)


def compiled(function: Callable[..., object]) -> Any:
    """Compile for calls from Python, cached on disk. The cache does not see edits to a callee in another file."""
    return _cached(function, nogil=True)


def compiled_in_place(function: Callable[..., object]) -> Any:
    """The same, for a function that makes no arrays. It then counts no references, which is slow inside a loop."""
    return _cached(function, nogil=True, _nrt=False)


def compiled_briefly(function: Callable[..., object]) -> Any:
    """The same, for a pass or two over the rows. It keeps the GIL, since winning that back can take longer."""
    return _cached(function, nogil=False)


def compiled_part(function: Callable[..., object]) -> Any:
    """Compile for calls from compiled code only. It makes no arrays, and its sums may be reordered to use vectors."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(function, error_model="numpy", fastmath={"contract", "nsz", "reassoc", "nnan"}, **options)


class _BetweenPasses(event.Listener):
    """Lets Ctrl-C into numba only between its passes, each of which takes the compiler's lock.

    LLVM hands over and fetches machine code through callbacks, where an exception is lost, and the code with it.
    """

    postponement = Postponement()

    def on_start(self, _: event.Event) -> None:
        self.postponement.start()

    def on_end(self, _: event.Event) -> None:
        self.postponement.end()


event.register("numba:compiler_lock", _BetweenPasses())


@cache
def _blas() -> list[LibController]:
    """The BLAS libraries that can use threads. One built without, as cvxpy may load, says nothing of the limit."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library for library in libraries if getattr(library, "threading_layer", "") not in NO_THREADS]


@lru_cache(maxsize=1)
def _openmp(modules_imported: int) -> list[LibController]:
    """The search is slow, so it is repeated only once an import may have loaded another library."""
    return ThreadpoolController().select(user_api="openmp").lib_controllers


def _limits_without_blas() -> list[int]:
    """The user's limits where threadpoolctl sees no BLAS, as with Apple's Accelerate."""
    settings = [os.environ.get(name, "").partition(",")[0].strip() for name in LIMIT_VARIABLES]
    limits = [int(setting) for setting in settings if setting.isdecimal() and int(setting) > 0]
    return limits + [library.num_threads for library in _openmp(len(sys.modules))]


def _is_per_thread(library: LibController) -> bool:
    """Whether threadpoolctl sets this library's limit for the calling thread alone, and not for the process."""
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp" and sys.platform != "win32"
    return library.internal_api == "mkl"


def _set_limit(library: LibController, limit: int) -> None:
    """threadpoolctl gives OpenBLAS to the first thread that sets its limit, and ignores the others: give it back."""
    library.set_num_threads(limit)
    OpenBLASController.clear_controlling_thread()


def _hold_blas(per_thread: bool) -> dict[LibController, int]:
    """Limit the libraries of this scope to one thread, and return the limits that they had."""
    limits = {library: library.num_threads for library in _blas() if _is_per_thread(library) == per_thread}
    for library, limit in limits.items():
        if limit > 1:
            _set_limit(library, 1)
    return limits


def _release_blas(limits: dict[LibController, int]) -> None:
    """Put the limits back, except one that the user has changed meanwhile."""
    for library, limit in limits.items():
        if limit > 1 and library.num_threads == 1:
            _set_limit(library, limit)


class _Threads:
    """The pool, the threads that are inside `own_threads`, and the limits that BLAS had before they came."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.allowed: dict[int, int] = {}  # for each thread inside, by its id, the number of threads it was allowed
        self.process_limits: dict[LibController, int] = {}
        self.pool = self._new_pool()

    @staticmethod
    def _new_pool() -> ThreadPoolExecutor:
        helpers = max(1, numba.config.NUMBA_NUM_THREADS - 1)
        return ThreadPoolExecutor(helpers, "svmforms", initializer=partial(_hold_blas, per_thread=True))

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Count this thread among those inside. The first to come holds BLAS, and the last to leave releases it."""
        thread_limits = _hold_blas(per_thread=True)
        try:
            with self.lock:
                if not self.allowed:
                    self.process_limits = _hold_blas(per_thread=False)
                limits = [*thread_limits.values(), *self.process_limits.values()] or _limits_without_blas()
                self.allowed[threading.get_ident()] = min([numba.config.NUMBA_NUM_THREADS, *limits])
            with ctrl_c_kept():
                yield
        finally:
            with self.lock:
                self._forget([threading.get_ident()])
            _release_blas(thread_limits)

    def _forget(self, threads: list[int]) -> None:
        for thread in threads:
            self.allowed.pop(thread, None)
        if not self.allowed:
            _release_blas(self.process_limits)
            self.process_limits = {}

    def before_fork(self) -> None:
        """Wait for the locks that a solve takes: in the child, no other thread would be there to release them."""
        global_compiler_lock.acquire()
        self.lock.acquire()

    def after_fork(self) -> None:
        self.lock.release()
        global_compiler_lock.release()

    def after_fork_in_child(self) -> None:
        """Only the thread that forked lives on."""
        self.after_fork()
        self.pool = self._new_pool()
        self._forget([thread for thread in self.allowed if thread != threading.get_ident()])


_threads = _Threads()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_threads.before_fork, after_in_parent=_threads.after_fork, after_in_child=_threads.after_fork_in_child
    )


@contextmanager
def own_threads() -> Iterator[int]:
    """Hold BLAS to one thread until the last caller leaves. Yields this caller's share of the threads."""
    checkpoint()
    thread = threading.get_ident()
    with nullcontext() if thread in _threads.allowed else _threads.entered():
        yield max(1, _threads.allowed[thread] // len(_threads.allowed))


@contextmanager
def blas_threads() -> Iterator[None]:
    """Lend this caller's threads back to BLAS, for a large call that cannot be cut up. Only a lone caller has any."""
    with own_threads() as threads:
        libraries = _blas() if threads > 1 and len(_threads.allowed) == 1 else []
        try:
            for library in libraries:
                _set_limit(library, threads)
            yield
        finally:
            for library in libraries:
                _set_limit(library, 1)


def in_parallel(work: Callable[[slice], object], size: int, nanoseconds: float, multiple: int = 1) -> None:
    """Call `work` on slices that cover range(size), on as many threads as are allowed and worth waking.

    `nanoseconds` is a rough total, which decides how to cut. Each slice starts at a multiple of `multiple`.
    """
    checkpoint()
    if nanoseconds < WORTH_A_THREAD:
        work(slice(0, size))
        return
    with own_threads() as threads:
        pieces = threads * (1 + int(nanoseconds / (threads * LONGEST_CALL)))
        length = multiple * max(1, math.ceil(size / (pieces * multiple)))
        _share_out(
            [partial(work, slice(start, min(start + length, size))) for start in range(0, size, length)], threads
        )


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Each job's result, from as many threads as are allowed. The jobs then share them, and any time limit.

    The error that is raised is that of the first job to have one, as if they had run in turn.
    """
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}
    cancellation = Cancellation(within=current_cancellation())
    context = copy_context()

    def run(number: int) -> None:
        try:
            if not errors:
                with own_threads():
                    results[number] = jobs[number]()
        except Exception as error:
            errors[number] = error

    with own_threads() as threads:
        pieces = [partial(context.copy().run, cancellation.run, partial(run, number)) for number in range(len(jobs))]
        _share_out(pieces, threads, cancellation)
    checkpoint()
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(jobs))]


def _share_out(pieces: Sequence[Callable[[], object]], threads: int, cancellation: Cancellation | None = None) -> None:
    """Call each piece, in order, on this thread or the pool's. If this one is interrupted, the others are cancelled."""
    queue = deque(pieces)

    def drain() -> None:
        while True:
            try:
                piece = queue.popleft()
            except IndexError:
                return
            checkpoint()
            piece()

    helpers = [_threads.pool.submit(drain) for _ in range(min(threads, len(queue)) - 1)]
    try:
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        queue.clear()
        if cancellation is not None:
            cancellation.requested = True
        wait([helper for helper in helpers if not helper.cancel()])
        raise
