"""Turn the penalised soft margin's cases into ones that suit another formulation: feasible, and no harder."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from .._util.arrays import Array
from .cases import Case, cases, well_scaled, with_C_limited
from .conditions import has_conditions
from .families import CannotJudge, Family
from .objective import reference_of

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)  # of the largest useful budget or ν. At 1, LIBSVM's b is infinite
EPSILONS = (0.1, 0.5, 0.0, 0.1, 0.25, 0.02, 1.0)  # beside targets that spread over about 3
DIFFICULTY = 500  # the most α·max Kᵢᵢ at the default level, as for the penalised cases
STRICT_DIFFICULTY = 1e8  # the most at the strict level: budgets and ν lose digits sooner than C does
LOSS_DIFFICULTY = 100  # the most C·max Kᵢᵢ for another loss, for which no data are known to be easy at a large C
STOCHASTIC_DIFFICULTY = 100  # the most n·C·max Kᵢᵢ when judging by the gap: Pegasos's steps grow with that product
LARGEST_NU_C = 1  # of the matching penalised problem: on the margins, LIBSVM's ν tolerance is C times what it says
FEWEST_CASES = 10  # a pass on fewer would mean little
SEPARATION = 0.25  # each class is moved this far from a boundary, beside coordinates of up to 2


def cases_for(family: Family, seed: int, strict: bool, kernels: bool, by_gap: bool) -> tuple[Case, ...]:
    """Every case of a level. Without `kernels`, all of them are linear."""
    try:
        hash(family)
    except TypeError:  # a setting is a list or an array
        return _cases_for.__wrapped__(family, seed, strict, kernels, by_gap)
    return _cases_for(family, seed, strict, kernels, by_gap)


@lru_cache(maxsize=8)
def _cases_for(family: Family, seed: int, strict: bool, kernels: bool, by_gap: bool) -> tuple[Case, ...]:
    found = []
    for number, base in enumerate(cases(seed, strict, kernels)):
        if by_gap and not base.strict:
            base = with_C_limited(base, STOCHASTIC_DIFFICULTY / len(base.y))
        suited = next((one for one in _variants(family, base, number) if is_fair(one, by_gap)), None)
        found += [] if suited is None else [suited]
    if len(found) < FEWEST_CASES:
        raise CannotJudge(f"{family.name} has an optimum on only {len(found)} of the cases, with these settings")
    return tuple(found)


def is_fair(case: Case, by_gap: bool) -> bool:
    """Whether the case has an optimum, which a sound solver can be expected to find and we can recognise."""
    family = case.family
    if family.learns == "classification" and len(set(case.y)) < 2:
        return False
    if (by_gap or not has_conditions(family)) and reference_of(case) is None:
        return False
    if family.is_a("OneClass"):
        return case.solution is not None and case.solution.margin < math.inf  # w = 0 detects nothing
    if family.is_a("SVDD"):
        return case.C * len(case.y) > 1  # or the printed dual is infeasible
    if family.is_a("HardMargin", "Budget", "MaxMargin", "Nu") or case.settings.get("C") == math.inf:
        if case.solution is None or not case.solution.certificate:
            return False
        limit = case.solution.alpha.max()
        if family.is_a("Nu"):
            limit = _matching_C(case)
            if case.settings["nu"] * len(case.y) >= _most_slack(case.y) or (limit > LARGEST_NU_C and not case.strict):
                return False
        return limit * case.K.diagonal().max() <= (STRICT_DIFFICULTY if case.strict else DIFFICULTY)
    return True


def _variants(family: Family, base: Case, number: int) -> Iterator[Case]:
    """The cases that could stand for `base`, the nearest first. Its `number` takes the settings in turn."""
    rows = len(base.y)
    shares = SHARES[number % len(SHARES) :]

    def posed(data: Case, **chosen: float) -> Case:
        rounded = {name: float(f"{value:.2g}") for name, value in chosen.items()}
        return replace(data, family=family, settings=family.settings(**{"C": data.C} | rounded))

    if not (family.is_a("Penalised", "KernelDual") or base.strict):
        base = with_C_limited(base, LOSS_DIFFICULTY)
    if family.learns == "regression":
        data = replace(base, y=_targets(base, number))
        yield posed(data, epsilon=EPSILONS[number % len(EPSILONS)], nu=shares[0])
    elif family.learns == "one-class":
        data = replace(base, y=np.ones(rows))
        share = max(shares[0], 1 / (rows + 1))
        for moved in (data, replace(data, X=data.X - data.X.min(axis=0) + SEPARATION)):  # away from the origin
            moved = moved if base.strict else well_scaled(moved)
            yield posed(moved, nu=share, C=1 / (share * rows) if family.is_a("SVDD") else data.C)
    else:
        for data in (base, _separated(base, family.intercept)):
            most = _most_slack(data.y)
            if "budget" in family.varied:
                # One in thirteen has enough for w = 0. One strict case in seven has a budget of 0, which leaves no
                # strictly feasible point, as interior-point methods need.
                ends = [0.0] * (base.strict and number % 7 == 6) + [1.5] * (number % 13 == 12)
                yield from (posed(data, budget=share * most) for share in (*ends, *shares))
            elif family.is_a("Nu"):
                yield from (_with_small_C(posed(data, nu=share * most / rows)) for share in shares)
            else:
                yield posed(data)


def _most_slack(y: Array) -> float:
    """The total slack of w = 0."""
    return 2.0 * min(np.count_nonzero(y > 0), np.count_nonzero(y < 0))


def _targets(base: Case, number: int) -> Array:
    """In turn: the labels, which tie; a noisy slope; the same with an offset; and a slope with almost no noise."""
    first = base.X[:, 0] - base.X[:, 0].mean()
    slope = first / (np.abs(first).max() or 1)
    noise = base.y * np.abs(np.sin(np.arange(1, len(first) + 1)))
    return (base.y, slope + noise, 5 + slope + noise, 2 * slope + noise / 20)[number % 4].round(2) + 0.0


def _separated(base: Case, intercept: bool) -> Case:
    """The rows labelled by their side of a plane, which keeps duplicates and ties, and moved back from it."""
    side = base.X.sum(axis=1)
    y = np.where(side > (side.mean() if intercept else 0), 1.0, -1.0)
    X = base.X.copy()
    X[:, 0] += y * SEPARATION * (np.ptp(base.X) if base.strict else 1)
    return replace(base, X=X, y=y)


def _matching_C(case: Case) -> float:
    """For ν, it is Σα/(νn)."""
    assert case.solution is not None
    return float(case.solution.alpha.sum() / (case.settings["nu"] * len(case.y)))


def _with_small_C(case: Case) -> Case:
    """Doubling X quarters the matching C, and changes nothing else."""
    if case.kernel != "linear" or case.strict or case.solution is None or not case.solution.certificate:
        return case
    doublings = math.ceil(math.log(_matching_C(case) / LARGEST_NU_C, 4))
    return replace(case, X=case.X * 2**doublings) if doublings > 0 else case
