"""Make a failing case as small and as round as it can be while it breaks the same condition."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .._util.arrays import Array
from .calling import Caller, CallResult
from .cases import Case
from .suiting import is_fair

MOST_CALLS = 250  # about twice the default level's cases, so that a failure takes not much longer than a pass
MOST_HANGS = 6  # of those calls, since each is waited for
HANG_SECONDS = 1  # in all, for those waits
HANG_FACTOR = 3  # a smaller case that takes this many times the slowest call that ended is taken to hang
SHORTEST_TIMEOUT = 0.1  # seconds: two ticks of the clock that enforces it
FEW_ROWS = 8  # a failure that will not shrink to this many is said to depend on their number
SEPARATION = 100  # coincident points are moved apart in steps of 1 over this: little, but far more than rounding


def shrink(call: Caller, first: CallResult) -> CallResult:
    """The smallest failure found, with a message that names what it seems to depend on."""
    assert first.fault
    condition = first.fault.condition
    smallest = first
    tried: set[tuple[bytes, bytes, str, str]] = set()
    timeout = None
    deadline = call.spent + call.options.timeout  # a slow solver has as long in all as it may have for one call
    hangs_left = 1.0
    if condition == "hangs":
        timeout = min(call.options.timeout, max(SHORTEST_TIMEOUT, HANG_FACTOR * call.slowest))
        hangs_left = min(MOST_HANGS, HANG_SECONDS / timeout)

    def accepted(case: Case) -> bool:
        nonlocal smallest, hangs_left
        key = (case.X.tobytes(), case.y.tobytes(), repr(case.arguments), case.kernel)
        if key in tried or len(tried) >= MOST_CALLS or hangs_left < 1 or call.spent > deadline:
            return False
        if len(case.repeats) > len(smallest.case.repeats):  # that would be another kind of input, with its own faults
            return False
        if not _is_fair(call, case):
            return False
        tried.add(key)
        outcome = call(case, timeout)
        if outcome.fault is None:
            return False
        if outcome.fault.condition == "hangs":
            hangs_left -= 1
        if outcome.fault.condition != condition:
            return False
        smallest = outcome
        return True

    passes: list[Callable[[Case], Iterator[Case]]] = [_fewer_rows, _fewer_features, _plainer, _rounder]
    before = None
    while smallest is not before:
        before = smallest
        for simpler in passes:
            while any(map(accepted, simpler(smallest.case))):
                pass
    fault = smallest.fault
    assert fault
    circumstance = _circumstance(call, smallest.case, timeout)
    if "when" in fault.message:
        circumstance = circumstance.replace("when", "and")
    fault = fault._replace(message=fault.message + circumstance)
    if timeout and smallest is not first:
        fault = fault._replace(detail=f"{fault.detail}, and after {call.options.timeout:g} s before it was shrunk")
    return smallest._replace(fault=fault)


def _is_fair(call: Caller, case: Case) -> bool:
    return len(case.y) > 1 and is_fair(case, call.options.gap is not None)


def _circumstance(call: Caller, case: Case, timeout: float | None) -> str:
    """What the solver passes without."""

    def passes(other: Case) -> bool:
        return _is_fair(call, other) and call(other, timeout).fault is None

    if len(case.repeats):
        apart = case.X.copy()
        apart[case.repeats, 0] += np.arange(1, len(case.repeats) + 1) / SEPARATION
        if passes(replace(case, X=apart)):
            return " when two points coincide"
    if not case.has_ordinary_C and passes(case.with_C(1.0)):
        return f" when C is {'large' if case.C > 1 else 'small'}"
    return f" on {len(case.y)} rows" if len(case.y) > FEW_ROWS else ""


def _without(size: int) -> Iterator[Array]:
    """The indices left by dropping a half, a quarter and so on, down to each single one."""
    length = size // 2
    while length:
        for start in range(0, size, length):
            yield np.delete(np.arange(size), slice(start, start + length))
        length //= 2


def _fewer_rows(case: Case) -> Iterator[Case]:
    return (replace(case, X=case.X[kept], y=case.y[kept]) for kept in _without(len(case.y)))


def _fewer_features(case: Case) -> Iterator[Case]:
    return (replace(case, X=case.X.take(kept, axis=1)) for kept in _without(case.X.shape[1]))


def _plainer(case: Case) -> Iterator[Case]:
    if case.kernel != "linear":
        yield replace(case, kernel="linear")
    if "C" not in case.family.varied:
        return
    power = int(np.log10(case.C))
    for C in (float(f"1e{k}") for k in np.sign(power) * np.arange(abs(power) + 1)):
        if C != case.C:
            yield case.with_C(C)


def _rounder(case: Case) -> Iterator[Case]:
    for X in (case.X.round(digits) + 0.0 for digits in (0, 1, 2)):
        if (X != case.X).any():
            yield replace(case, X=X)
    for y in (case.y.round(digits) + 0.0 for digits in (0, 1)):  # a regression's targets
        if (y != case.y).any():
            yield replace(case, y=y)
    for place, value in np.ndenumerate(case.X):
        for plain in (0.0, np.sign(value), round(value), round(value, 1)):
            if plain == value:
                break
            X = case.X.copy()
            X[place] = plain + 0.0
            yield replace(case, X=X)
