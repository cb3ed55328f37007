"""Ctrl-C where Python would not deliver it: during a long call into another library, and on threads but the main."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")

LONG = 1e8  # nanoseconds: a call that should take less is simply made, since nobody notices such a wait
POLL = 0.05  # seconds between looks at a long call, which is how late Ctrl-C may be noticed

abrupt = False  # set by the command, where Ctrl-C may end the process on the spot, since no file is open meanwhile


class _Cancelled(BaseException):
    """Not an Exception, so that no handler of a solver's failures takes it for one."""


@dataclass(eq=False)
class Cancellation:
    """Lets one thread stop the work that it gave to others. Unlike an Event, it can be pickled with that work."""

    requested: bool = False
    within: "Cancellation | None" = None  # that of the work which this is part of

    @property
    def applies(self) -> bool:
        return self.requested or (self.within is not None and self.within.applies)

    def run(self, call: Callable[[], Result]) -> Result | None:
        """call(), or None if it meets a `checkpoint` once `requested` is set."""
        token = _cancellation.set(self)
        try:
            checkpoint()
            return call()
        except _Cancelled:
            return None
        finally:
            _cancellation.reset(token)


_cancellation: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)
current_cancellation = _cancellation.get

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limited(seconds: float | None) -> Iterator[None]:
    """Make `seconds_left` count down from this, or from an enclosing limit if that is sooner."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + (math.inf if seconds is None else seconds)))
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    """A solver that finds none left returns the best answer that it has."""
    return max(0.0, _deadline.get() - time.monotonic())


def checkpoint() -> None:
    """Abandon this thread's work if it has been cancelled. A long loop calls this on each round."""
    cancellation = _cancellation.get()
    if cancellation is not None and cancellation.applies:
        raise _Cancelled


def interruptible(call: Callable[[], Result], nanoseconds: float) -> Result:
    """call(), on a thread of its own, which is left to run out if the wait for it is interrupted.

    `nanoseconds` is roughly how long the call should take.
    """
    checkpoint()
    usual = signal.getsignal(signal.SIGINT)
    if nanoseconds < LONG or usual is None or threading.current_thread() is not threading.main_thread():
        return call()
    handler = signal.SIG_DFL if abrupt and usual is signal.default_int_handler else usual  # which needs no GIL
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    signal.signal(signal.SIGINT, handler)
    try:
        threading.Thread(target=run, daemon=True).start()
        while not wait([outcome], POLL).done:
            signal.signal(signal.SIGINT, handler)  # OSQP puts in its own, and then ignores it while polishing
    finally:
        signal.signal(signal.SIGINT, usual)
    return outcome.result()
