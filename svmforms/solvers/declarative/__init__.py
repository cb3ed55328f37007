"""The declarative path: a formulation's cvxpy problem, solved by OSQP or any other solver that cvxpy has."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._util.interrupts import seconds_left
from ...certificates.conic import require_a_solution
from ...certificates.verdict import Verdict, better
from ...core.candidate import Candidate, ConicPoint
from ...core.cones import ConeProgram
from ...errors import InputError
from ...formulations.classification.on_path import PathFormulation
from ...formulations.classification.penalised import Penalised
from ...formulations.derived import DerivedFormulation
from ...formulations.variables import ConditionedVariables
from ..base import Solver, Task
from .osqp import osqp_points
from .others import solver_points
from .pooling import Pools

LINEAR_ONLY = ("scipy", "glpk", "glpk_mi", "glop", "pdlp", "cbc")
QUADRATIC_ONLY = ("osqp", "highs", "piqp", "proxqp", "daqp", "qpalm")
FIRST_TIGHTENING = 1e-5  # of tol: how far inside a budget to aim at first, which is above an exact solver's rounding
NEARLY = 1e-2  # an answer this close may owe its gap to how far inside the budget it was aimed

POOL_FROM = 600  # rows: with fewer, OSQP solves the whole problem as quickly as several smaller ones
MOST_POOLS = 0.75  # for each row: two rounds with more would cost as much as the whole problem
MOST_ROUNDS = 15  # of pooling, which usually takes four to eight
ROUGH = 0.1  # an answer with a larger gap says too little about the rows' sides to redraw the pools by


@dataclass
class Cvxpy(Solver):
    """The formulation's own cvxpy problem.

    Parameters
    ----------
    solver : the name of any solver that cvxpy has installed.
    """

    solver: str = "osqp"

    @property
    def name(self) -> str:
        return self.solver.lower()

    def validate(self) -> None:
        if self.name not in ("osqp", "clarabel"):
            import cvxpy as cp

            if self.solver.upper() not in cp.installed_solvers():
                known = ", ".join(name.lower() for name in cp.installed_solvers())
                own = "auto, smo, coordinate, newton, interior, primal-dual, hill-climbing"
                raise InputError(f"unknown solver {self.solver!r}: choose {own}, {known}")

    def takes(self, task: Task) -> bool:
        if self.name in LINEAR_ONLY:
            return task.program == "linear"
        return task.program != "cone" or self.name not in QUADRATIC_ONLY

    def points(self, program: ConeProgram, patient: bool) -> Iterator[ConicPoint]:
        """One finite answer after another, for the caller to judge.

        The solver's status is not consulted: it says "optimal" of wrong answers and "infeasible" of sound problems.
        """
        points = osqp_points(program, patient) if self.name == "osqp" else solver_points(self.name, program)
        return (point for point in points if np.isfinite(point.x).all() and np.isfinite(point.z).all())

    def solve(self, task: Task) -> Candidate:
        best = None
        for verdict in self._conditioned(task) if task.derived else self._as_declared(task):
            best = verdict if best is None else better(best, verdict)
            if best.accepted or not seconds_left():
                break
        return Candidate(np.zeros(len(task.samples))) if best is None else task.remember(best)

    def _as_declared(self, task: Task) -> Iterator[Verdict]:
        program = task.conic_judge.declaration.program
        for patient in self._moods(task):
            for point in self.points(program, patient):
                yield task.judge(Candidate(np.zeros(0), conic=point))
                require_a_solution(program, point, repr(task.formulation))

    def _conditioned(self, task: Task) -> Iterator[Verdict]:
        formulation = task.formulation
        assert isinstance(formulation, DerivedFormulation)
        model = _model(task)
        for patient in self._moods(task):
            if patient:
                task.require_feasible()
            share = task.tol * FIRST_TIGHTENING
            for tries in range(3):
                nearest = None
                for verdict in self._attempt(task, formulation.tightened(share), model, patient):
                    yield verdict
                    nearest = verdict if nearest is None else better(nearest, verdict)
                if formulation.tightened(1.0) is formulation or nearest is None or nearest.error > NEARLY:
                    break
                assert nearest.point is not None
                affordable = task.tol / 4 * nearest.classifier.norm2 / (float(nearest.point.dual.linear) or 1)
                share = affordable if tries == 0 else 0.0  # in case the budget has no room inside it at all

    def _moods(self, task: Task) -> tuple[bool, ...]:
        """Whether each attempt is to be patient. OSQP has a slower and surer way, for when no polish will follow."""
        return (False, True) if self.name == "osqp" and not task.will_polish else (False,)

    def _attempt(
        self, task: Task, formulation: DerivedFormulation, model: ConditionedVariables, patient: bool
    ) -> Iterator[Verdict]:
        if self.name == "osqp" and not patient and _worth_pooling(task):
            yield from self._pooled(task, formulation)
        yield from (_snapped(task, candidate) for candidate in self._candidates(formulation, model, patient))

    def _pooled(self, task: Task, formulation: DerivedFormulation) -> Iterator[Verdict]:
        """The same problem on pools of rows. Each answer that keeps every row on its pool's side is judged on all."""
        pools = Pools.first(task.samples)
        while pools.rounds < MOST_ROUNDS and len(pools.samples) <= MOST_POOLS * len(task.samples) and seconds_left():
            small = Task.of(formulation, pools.samples, task.tol)
            for candidate in self._candidates(formulation, _model(small), patient=False):
                if not small.estimate(candidate).error <= ROUGH:
                    continue
                spread = Candidate(pools.spread(candidate.alpha))
                point = task.estimate(spread).point
                assert point is not None
                slack = task.samples.signs * point.residuals
                if pools.strays(slack).any() and seconds_left():
                    pools = pools.redrawn(slack)
                    break
                yield _snapped(task, spread)
            else:
                return

    def _candidates(
        self, formulation: DerivedFormulation, model: ConditionedVariables, patient: bool
    ) -> Iterator[Candidate]:
        import cvxpy as cp

        problem = formulation.problem(model)
        if model.objective_scale != 1:
            problem = cp.Problem(problem.objective * model.objective_scale, problem.constraints)
        program = ConeProgram(problem, model.unit)
        for point in self.points(program, patient):
            program.unpack(point)
            with np.errstate(all="ignore"):
                candidate = formulation.read(model, problem)
            if np.isfinite(candidate.alpha).all():
                yield candidate


def _model(task: Task) -> ConditionedVariables:
    formulation = task.formulation
    assert isinstance(formulation, DerivedFormulation)
    model = ConditionedVariables(task.samples, formulation.intercept, formulation.power, formulation.rotate)
    if formulation is task.derived and formulation.power == 2:  # a loss, beside ½‖w‖²
        box = task.box_judge.box_for(np.zeros(len(task.samples)))
        model.unit = box.score_scale
        model.objective_scale = 1 / min(1.0, box.multiplier_scale * model.alpha_scale / model.unit)
    return model


def _worth_pooling(task: Task) -> bool:
    is_a_hinge = type(task.derived) is Penalised or isinstance(task.derived, PathFormulation)
    return is_a_hinge and task.samples.gram.features is None and len(task.samples) >= POOL_FROM


def _snapped(task: Task, candidate: Candidate) -> Verdict:
    """These solvers never put α exactly on a bound. Do so, unless that would spoil a certified answer."""
    assert task.derived is not None
    rough = task.estimate(candidate)
    assert rough.point is not None
    box = rough.point.dual.box
    beta = box.snap_by_kkt(box.beta(candidate.alpha), task.derived.kkt_residuals(rough.point))
    verdict = task.judge(replace(candidate, alpha=box.y * beta + 0.0))
    return verdict if verdict.accepted or rough.error >= verdict.error else better(verdict, task.judge(candidate))
