"""The scikit-learn estimators that solve a single problem: the regressor and the outlier detector."""

from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin, RegressorMixin

from .._util.arrays import Array
from .._util.frames import GivenSamples
from ..core.functions import Sphere
from ..core.samples import Samples
from ..errors import InputError
from ..formulations.base import Formulation
from ..formulations.one_class.one_class import OneClass
from ..formulations.regression.epsilon_svr import EpsilonSVR
from ..kernels.base import Kernel
from ..solution import OneClassSolution, RegressionSolution, Solution
from ..solution.one_class import NO_DETECTOR
from ..solvers.base import Solver
from ..solving import solve_samples
from ..warm_starts import start_from
from .base import SVMEstimator
from .inputs import Inputs, checked_data
from .predictors import OutlierPredictor, TargetPredictor
from .scaling import Scaling
from .scoring import Collector
from .weights import Narrowed


class SingleProblemEstimator(SVMEstimator):
    """One function, from one problem."""

    _solution: Solution | None = None

    def __init__(
        self,
        formulation: Formulation | None = None,
        kernel: Kernel | None = None,
        *,
        solver: str | Solver = "auto",
        tol: float = 1e-6,
        standardise: bool = False,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.formulation = formulation
        self.kernel = kernel
        self.solver = solver
        self.tol = tol
        self.standardise = standardise
        self.time_limit = time_limit
        self.warm_start = warm_start

    def fit(self, X: GivenSamples, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Solve and certify the problem, and return the estimator.

        Parameters
        ----------
        X : the samples, in a form that the kernel takes.
        y : for a regressor, a number for each sample. A detector ignores it.
        sample_weight : 2 is a repeated row, and 0 an absent one.
        """
        formulation = self._chosen_formulation()
        with self._time_limited():
            given = checked_data(X, y, self._chosen_kernel(), sample_weight, self.learns)
            data, scaling = self._standardised(given)
            samples = Samples.of(data)
            last = self._solution if self.warm_start else None
            earlier = None if last is None else next(self._rescaled([last], given, scaling), None)
            start = None if earlier is None else start_from(earlier, formulation, samples)
            solution = solve_samples(formulation, samples, self.solver, self.tol, start=start)
        self._adopt(solution, scaling)
        self._given_X = given.X
        return self

    def _adopt(self, solution: Solution, scaling: Scaling | None) -> None:
        data = solution.data
        collector = Collector(Narrowed(data))
        collector.add_solution(solution)
        functions = collector.functions(data, False, solution.coef[:, None])
        self._keep(Inputs.of(data, scaling), functions, [solution.certificate])
        self._data = data
        self._solution = solution

    @property
    def solution_(self) -> Solution:
        """The problem's solution."""
        self._require_fitted()
        if self._solution is None:
            raise AttributeError("solution_ does not outlast pickling or saving: see certificates_")
        return self._solution


class SVMRegressor(RegressorMixin, TargetPredictor, SingleProblemEstimator):
    """A support vector regressor that is proved optimal. With no arguments, it is `SVR()`'s problem.

    Parameters
    ----------
    formulation : any regression formulation; `EpsilonSVR(C=1, epsilon=0.1)` unless given.
    kernel : any kernel; `RBF()` unless given.
    solver, tol, time_limit : as for `solve`.
    standardise : give each numeric feature mean 0 and variance 1. The targets are left as they are.
    warm_start : start from the last fit's solution, as after adding rows or changing C.

    Attributes
    ----------
    n_features_in_, feature_names_in_, coef_, intercept_, support_, support_vectors_, dual_coef_ : as in `SVR`.
    unscaled_coef_, unscaled_intercept_, kernel_, certificates_ : as in `SVMClassifier`.
    epsilon_ : the tube's half-width, which `NuSVR` finds for itself.
    solution_ : the `Solution`. It holds the training data, so is not pickled or saved.
    """

    _usual = EpsilonSVR

    def _adopt(self, solution: Solution, scaling: Scaling | None) -> None:
        assert isinstance(solution, RegressionSolution)
        super()._adopt(solution, scaling)
        self.epsilon_ = float(solution.epsilon)


class SVMOutlierDetector(OutlierMixin, OutlierPredictor, SingleProblemEstimator):
    """A one-class SVM that is proved optimal. With no arguments, it is `OneClassSVM()`'s problem.

    Its multipliers sum to 1, so its scores are those of `OneClassSVM` divided by νn.

    Parameters
    ----------
    formulation : `OneClass` or `SVDD`; `OneClass(nu=0.5)` unless given.
    kernel, solver, tol, standardise, time_limit, warm_start : as for `SVMRegressor`.

    Attributes
    ----------
    offset_ : the value of `score_samples` on the boundary: ρ for `OneClass`, and −R² for `SVDD`.
    The rest are those of `SVMRegressor`. For `SVDD`, `coef_` is the centre c, and `intercept_` is (R² − ‖c‖²)/2.
    """

    _usual = OneClass

    def _adopt(self, solution: Solution, scaling: Scaling | None) -> None:
        assert isinstance(solution, OneClassSolution)
        if not solution.detects:
            raise InputError(NO_DETECTOR)
        super()._adopt(solution, scaling)
        self.offset_ = float(solution.rho if solution.radius is None else -(solution.radius**2))

    def _unscaled(self) -> tuple[Array, Array]:
        if isinstance(self._fitted.exceptions.get(0), Sphere):
            raise AttributeError("a sphere is not linear in X, so it has no unscaled weights: its centre is coef_")
        return super()._unscaled()

    def score_samples(self, X: GivenSamples) -> Array:
        """How usual each sample is: w·φ(x) for `OneClass`, and −‖φ(x) − c‖² for `SVDD`."""
        return self.decision_function(X) + self.offset_
