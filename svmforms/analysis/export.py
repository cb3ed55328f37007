"""Write a linear or quadratic problem to a file, for solvers in other languages."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._util.arrays import Array, Matrix
from .._util.frames import GivenSamples
from ..core.cones import ConeProgram
from ..data.output import atomic
from ..errors import InputError, Unsupported
from ..formulations.base import Formulation
from ..kernels.base import Kernel
from ..solving import program

SMALLEST_ENTRY = 1e-12  # HiGHS drops a matrix entry of this size or less, and this is the least that it can be set to
NEGLIGIBLE = 1e-9  # of its column's largest entry: dropping less moves the optimum by less than a solver's tolerance
INFINITE = 1e20  # readers of MPS take a cost or a limit of this size to be infinite


class QuadraticProgram(NamedTuple):
    """minimise ½xᵀPx + qᵀx + r subject to lower ≤ Ax ≤ upper. `sign` times that is the formulation's objective."""

    P: Matrix
    q: Array
    r: float
    A: Matrix
    lower: Array
    upper: Array
    sign: float
    names: list[str]  # of the entries of x


def export(
    formulation: Formulation,
    X: GivenSamples,
    y: ArrayLike | None,
    path: str | os.PathLike[str],
    *,
    kernel: Kernel | None = None,
    sample_weight: ArrayLike | None = None,
) -> None:
    """Write the problem that `program` gives: minimise ½xᵀPx + qᵀx + r subject to l ≤ Ax ≤ u.

    Parameters
    ----------
    path : the file, whose name ends in .mps, .npz or .mat. MPS keeps the problem's own sense. The others always
        minimise, and `sign` times their optimum is `solve`'s objective.
    formulation, X, y, kernel, sample_weight : as for `solve`. A one-class problem has None for y.

    Raises
    ------
    Unsupported : if the problem is neither linear nor quadratic.
    """
    writers = {".mps": _write_mps, ".npz": _write_npz, ".mat": _write_mat}
    suffix = Path(path).suffix.lower()
    if suffix not in writers:
        raise InputError(f"cannot write {path}: its name must end in one of {', '.join(writers)}")
    with atomic(path) as temporary:
        cones = ConeProgram(program(formulation, X, y, kernel=kernel, sample_weight=sample_weight))
        if cones.kind == "cone":
            raise Unsupported(
                f"{formulation!r} is a cone program, and only linear and quadratic ones can be exported: "
                "`program` gives it as cvxpy, and `convert` finds a built-in classifier's equivalent `Penalised`"
            )
        writers[suffix](_quadratic(cones), temporary)


def _quadratic(cones: ConeProgram) -> QuadraticProgram:
    lower = np.where(np.arange(len(cones.b)) < cones.cones.zero, cones.b, -np.inf)
    P = sparse.csc_matrix((cones.P + cones.P.T) / 2)
    return QuadraticProgram(P, cones.q, cones.offset, cones.A, lower, cones.b, cones.sign, _names(cones))


def _names(cones: ConeProgram) -> list[str]:
    """w_0, w_1, b and so on, with nothing in them that MPS would take for the end of a name."""
    layout = cones.problem.get_problem_data("CLARABEL", solver_opts={})[0]["param_prob"]
    names: list[str] = []
    for variable in sorted(layout.variables, key=lambda one: layout.var_id_to_col[one.id]):
        name = re.sub(r"\W", "_", variable.name(), flags=re.ASCII)
        names += [f"{name}_{at}" for at in range(variable.size)] if variable.shape else [name]
    return names if len(set(names)) == len(names) else [f"{name}_x{at}" for at, name in enumerate(names)]


def _vectors(qp: QuadraticProgram) -> dict[str, ArrayLike]:
    return {"q": qp.q, "r": qp.r, "l": qp.lower, "u": qp.upper, "sign": qp.sign}


def _write_npz(qp: QuadraticProgram, path: Path) -> None:
    """The format has no sparse matrices, so each is stored as the three arrays of its compressed columns."""
    arrays = _vectors(qp) | {"names": np.array(qp.names)}
    for name, matrix in {"P": qp.P, "A": qp.A}.items():
        arrays |= {f"{name}_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
    with path.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)


def _write_mat(qp: QuadraticProgram, path: Path) -> None:
    from scipy.io import savemat

    arrays = _vectors(qp) | {"P": qp.P, "A": qp.A, "names": np.array(qp.names, object)}
    savemat(path, arrays, appendmat=False, do_compression=True, oned_as="column")


def _write_mps(qp: QuadraticProgram, path: Path) -> None:
    import highspy

    _require_in_range(qp)
    A, lower, upper, least, greatest = _with_bounds(qp)
    model = highspy.HighsModel()
    lp = model.lp_
    lp.model_name_ = "svmforms"
    lp.num_row_, lp.num_col_ = A.shape
    lp.sense_ = highspy.ObjSense.kMinimize if qp.sign > 0 else highspy.ObjSense.kMaximize
    lp.col_cost_ = qp.sign * qp.q
    lp.offset_ = qp.sign * qp.r
    lp.col_names_ = qp.names
    lp.col_lower_, lp.col_upper_ = least, greatest
    lp.row_names_ = [f"row_{at}" for at in range(len(upper))]
    lp.row_lower_, lp.row_upper_ = lower, upper
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = A.indptr, A.indices, A.data
    if qp.P.nnz:
        triangle = sparse.tril(qp.sign * qp.P, format="csc")
        hessian = model.hessian_
        hessian.dim_ = len(qp.q)
        hessian.start_, hessian.index_, hessian.value_ = triangle.indptr, triangle.indices, triangle.data

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("small_matrix_value", SMALLEST_ENTRY)
    highs.setOptionValue("large_matrix_value", INFINITE)
    failed = highspy.HighsStatus.kError
    if highs.passModel(model) == failed or highs.writeModel(str(path)) == failed:
        raise InputError("HiGHS could not write this problem as MPS: write .npz or .mat")


def _with_bounds(qp: QuadraticProgram) -> tuple[Matrix, Array, Array, Array, Array]:
    """A and its limits, less each row that only says ±xⱼ ≤ u, and then the least and greatest x that those allow."""
    A = sparse.csr_matrix(qp.A)
    A.eliminate_zeros()
    single = np.flatnonzero((np.diff(A.indptr) == 1) & np.isinf(qp.lower))
    single = single[np.abs(A.data[A.indptr[single]]) == 1]
    columns = A.indices[A.indptr[single]]
    caps = A.data[A.indptr[single]] > 0
    least = np.full(len(qp.q), -np.inf)
    greatest = np.full(len(qp.q), np.inf)
    np.maximum.at(least, columns[~caps], 0.0 - qp.upper[single[~caps]])
    np.minimum.at(greatest, columns[caps], qp.upper[single[caps]])
    rest = np.setdiff1d(np.arange(A.shape[0]), single)
    return A[rest].tocsc(), qp.lower[rest], qp.upper[rest], least, greatest


def _require_in_range(qp: QuadraticProgram) -> None:
    """HiGHS would write another problem, with no word of it."""
    remedy = "scale the data, or write .npz or .mat"
    if max(np.abs(part).max(initial=0) for part in (qp.P.data, qp.q, qp.A.data, qp.upper)) >= INFINITE:
        raise InputError(f"the problem has a number of {INFINITE:g} or more, which is infinite in MPS: {remedy}")
    for matrix in (qp.P, qp.A):
        sizes = np.abs(matrix.data)
        columns = np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
        largest = np.zeros(matrix.shape[1])
        np.maximum.at(largest, columns, sizes)
        if ((sizes <= SMALLEST_ENTRY) & (sizes > NEGLIGIBLE * largest[columns])).any():
            raise InputError(f"HiGHS drops entries of {SMALLEST_ENTRY:g} or less, and here they matter: {remedy}")
