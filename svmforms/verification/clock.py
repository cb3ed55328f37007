"""A time limit on a call in this process. It needs signals, so it works in the main thread, and not on Windows."""

import signal
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

TICK = 0.05  # seconds
LONGEST_SETUP = 120.0  # seconds that a call may spend importing libraries and compiling


class Overdue(BaseException):
    """Not an Exception, so that a solver's own `except Exception` lets it through."""


def limited(call: Callable[[], Any], seconds: float, fatal: bool = False) -> Any:
    """Raise `Overdue` once the call has computed or slept for `seconds`. A busy machine does not count against it.

    Compiled code and a bare `except:` can ignore that. If `fatal`, they end the process with SIGPROF a second later.
    """
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread() or seconds > 1e6:
        return call()
    began = started = time.monotonic()
    used, running, interrupted, warnings = time.thread_time(), True, False, 0

    def restart() -> None:
        nonlocal started, used
        started, used = time.monotonic(), time.thread_time()
        if fatal:
            signal.setitimer(signal.ITIMER_PROF, seconds + 1)

    def tick(_: int, frame: FrameType | None) -> None:
        nonlocal warnings
        if not running:
            return
        if interrupted:
            raise KeyboardInterrupt
        wall, busy = time.monotonic() - started, time.thread_time() - used
        if _setting_up(frame) and time.monotonic() - began < LONGEST_SETUP:
            restart()
        elif busy > seconds or wall > seconds * (1 if busy < wall / 20 else 5):
            warnings += 1
            if fatal and warnings * TICK > 1:
                signal.raise_signal(signal.SIGPROF)
            raise Overdue

    def interrupt(*_: Any) -> None:
        nonlocal interrupted
        interrupted = True
        if running:
            raise KeyboardInterrupt

    handlers: dict[int, Any] = {signal.SIGALRM: tick}
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        handlers[signal.SIGINT] = interrupt  # remembered, in case the solver swallows it
    delay, interval = signal.setitimer(signal.ITIMER_REAL, 0)
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        restart()
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 0.5), TICK)
        return call()
    finally:
        running = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        if fatal:
            signal.setitimer(signal.ITIMER_PROF, 0)
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if delay:  # the caller's own alarm
            signal.setitimer(signal.ITIMER_REAL, max(delay - (time.monotonic() - began), 1e-3), interval)
        if interrupted:
            raise KeyboardInterrupt
        if warnings:  # an answer that came from swallowing the exception is no answer
            raise Overdue


def _setting_up(frame: FrameType | None) -> bool:
    """Whether the call is importing an installed library, or waiting for numba to compile."""
    while frame is not None and frame.f_code is not limited.__code__:
        library = frame.f_code.co_name == "<module>" and "-packages" in frame.f_code.co_filename
        if library or frame.f_globals.get("__name__") == "numba.core.dispatcher":
            return True
        frame = frame.f_back
    return False
