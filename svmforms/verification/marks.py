"""Partial credit: each case earns up to 1, and each group of cases counts equally."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .calling import Caller, CallResult, judge
from .cases import GROUPS, Case
from .conditions import ABOUT_B

NEAR_FACTOR = 10  # a near miss passes at this many times the tolerance: it has the method, and stopped a digit short
LOOSEST_NEAR = 0.1  # beyond which an answer is not near, whatever the tolerance
NEAR_CREDIT = 0.75  # more than a wrong b earns, since such a classifier is of use as it stands
WRONG_B_CREDIT = 0.5  # α or w is the half of the answer that is right


class Group(NamedTuple):
    """How a solver did on one group of cases. A case that was not reached earns nothing."""

    name: str
    cases: int
    passed: int
    score: float  # the mean credit


def credit(call: Caller, outcome: CallResult) -> float:
    """1 for a pass, and a part of that for a near miss, for a right α or w with a wrong b, or for both at once."""
    if outcome.fault is None:
        return 1.0
    if outcome.answer is None:
        return 0.0
    tol = call.options.tol
    gap = call.options.gap
    near = judge(outcome.case, outcome.answer, call.kind, _loosened(tol), None if gap is None else _loosened(gap))
    if near is None:
        return NEAR_CREDIT
    if outcome.fault.condition in ABOUT_B:
        return WRONG_B_CREDIT
    return NEAR_CREDIT * WRONG_B_CREDIT if near.condition in ABOUT_B else 0.0


def _loosened(tol: float) -> float:
    return max(tol, min(NEAR_FACTOR * tol, LOOSEST_NEAR))


def groups_of(cases: Sequence[Case], credits: dict[Case, float]) -> tuple[Group, ...]:
    """The groups that have any cases."""
    earned: dict[str, list[float]] = {name: [] for name in GROUPS}
    for case in cases:
        earned[case.group].append(credits.get(case, 0.0))
    return tuple(Group(name, len(each), each.count(1), sum(each) / len(each)) for name, each in earned.items() if each)


def rounded_down(value: float, decimals: int) -> float:
    """So that a mark short of full never prints as full."""
    return math.floor(round(value * 10**decimals, 6)) / 10**decimals
