"""Make a failing case as small and as round as it can be while it breaks the same condition."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .calling import Caller, Outcome
from .cases import Case

MOST_CALLS = 250
MOST_HANGS = 6  # of those calls, since each is waited for


def shrink(call: Caller, worst: Outcome) -> Outcome:
    """The smallest failure found, with a message that names what it seems to depend on."""
    assert worst.fault
    first, condition, tried = worst, worst.fault.condition, set[tuple[object, ...]]()
    timeout = min(call.options.timeout, max(0.1, 3 * call.slowest)) if condition == "hangs" else None
    patience = min(MOST_HANGS, 1 / timeout) if timeout else 1

    def accepted(case: Case) -> bool:
        nonlocal worst, patience
        key = case.X.tobytes(), case.y.tobytes(), case.C, case.kernel
        if key in tried or len(tried) >= MOST_CALLS or patience < 1 or call.tired or len(set(case.y)) < 2:
            return False
        if len(case.repeats) > len(worst.case.repeats):  # that would be another kind of input, with its own faults
            return False
        tried.add(key)
        outcome = call(case, timeout)
        patience -= bool(outcome.fault and outcome.fault.condition == "hangs")
        if outcome.fault is None or outcome.fault.condition != condition:
            return False
        worst = outcome
        return True

    passes: list[Callable[[Case], Iterator[Case]]] = [_fewer_rows, _fewer_features, _plainer, _rounder]
    before = None
    while worst is not before:
        before = worst
        for simpler in passes:
            while any(map(accepted, simpler(worst.case))):
                pass
    assert worst.fault
    message, circumstance = worst.fault.message, _circumstance(call, worst.case, timeout)
    fault = worst.fault._replace(message=message + circumstance.replace("when", "and" if "when" in message else "when"))
    if timeout and worst is not first:
        fault = fault._replace(detail=f"{fault.detail}, and after {call.options.timeout:g} s before it was shrunk")
    return worst._replace(fault=fault)


def _circumstance(call: Caller, case: Case, timeout: float | None) -> str:
    """What the solver passes without."""
    if len(case.repeats):
        apart = case.X.copy()
        apart[case.repeats, 0] += np.arange(1, len(case.repeats) + 1) / 100
        if call(replace(case, X=apart), timeout).fault is None:
            return " when two points coincide"
    if not 0.01 < case.C < 100 and call(replace(case, C=1.0), timeout).fault is None:
        return f" when C is {'large' if case.C > 1 else 'small'}"
    return f" on {len(case.y)} rows" if len(case.y) > 8 else ""


def _without(size: int) -> Iterator[np.ndarray]:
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
    power = int(np.log10(case.C))
    for C in (float(f"1e{k}") for k in np.sign(power) * np.arange(abs(power) + 1)):
        if C != case.C:
            yield replace(case, C=C)


def _rounder(case: Case) -> Iterator[Case]:
    for X in (case.X.round(digits) + 0.0 for digits in (0, 1, 2)):
        if (X != case.X).any():
            yield replace(case, X=X)
    for place, value in np.ndenumerate(case.X):
        for plain in (0.0, np.sign(value), round(value), round(value, 1)):
            if plain == value:
                break
            X = case.X.copy()
            X[place] = plain + 0.0
            yield replace(case, X=X)
