"""What kernels that are made of other kernels have in common."""

import copy
import numbers
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from .._util.arrays import Array, Matrix, take
from .._util.caching import cached_property
from ..errors import InputError
from .base import Kernel
from .custom import Custom, KernelFunction
from .features import FeatureGram
from .fields import Field
from .gram import STRIP, Gram, Spanning
from .rounding import CarefulSums, Rounding
from .samples import equal_rows

Diagonals = Callable[[], tuple[Array, Array]]
PER_FEATURE = 1.5  # rough nanoseconds for each stored feature in a product
SINGLE_RANGE = 1e12  # a product of three values within this factor of 1 is inside float32's range


def as_kernel(kernel: Kernel | KernelFunction, names: tuple[str, ...] | None = None) -> Kernel:
    """A copy of the kernel, with its columns found among `names`. A function becomes a `Custom` kernel."""
    if isinstance(kernel, Kernel):
        return kernel.named(names)
    return Custom(kernel) if _is_function(kernel) else cast(Kernel, kernel)


def _is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, Kernel | type)


def same_fields(one: Kernel, other: object) -> bool:
    """`==` for a kernel that has arrays among its fields."""

    def same(a: Matrix, b: Matrix) -> bool:
        if sparse.issparse(a) or sparse.issparse(b):
            return sparse.issparse(a) and sparse.issparse(b) and a.shape == b.shape and not (a != b).nnz
        return np.array_equal(a, b)

    return type(one) is type(other) and all(same(getattr(one, f.name), getattr(other, f.name)) for f in fields(one))


@dataclass
class Composite(Kernel):
    """Its parts are the fields of type `Kernel`. It hands each of them the samples as `seen_by` gives them."""

    @property
    def parts(self) -> dict[str, Kernel]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.type is Kernel}

    def validate(self) -> None:
        for name, part in self.parts.items():
            if _is_function(part):
                setattr(self, name, Custom(part))
            elif isinstance(part, Kernel) and part.takes_matrix:
                raise InputError(f"Precomputed() cannot be part of {type(self).__name__}: work on the matrix itself")
            elif not isinstance(part, Kernel):
                raise InputError(f"{name} must be a kernel, such as RBF(gamma=0.5), or a function, not {part!r}")

    def set_params(self, **settings: object) -> Self:
        for name, part in self.parts.items():  # one object may be two parts, as in k.on(0) + k.on(1)
            setattr(self, name, copy.copy(part))
        return super().set_params(**settings)

    def viewed(self, X: Matrix) -> Matrix:
        """As much of each sample as its parts read."""
        return X

    def seen_by(self, part: Kernel, X: Matrix) -> Matrix:
        return part.check(self.viewed(X))

    def seen_exactly_by(self, part: Kernel, X: Matrix) -> Matrix:
        """The same, but fractions are not rounded."""
        seen = self.seen_by(part, X)
        if X.dtype != object or seen.dtype == object:
            return seen
        cells = self.viewed(X).reshape(seen.shape)
        rational = np.array([isinstance(cell, numbers.Rational) for cell in cells.flat], bool).reshape(seen.shape)
        return np.where(rational, cells, seen) if rational.any() else seen

    def formula(self, field: Field, values: list[Array], diagonals: Diagonals) -> Array:
        """Its exact values, from those of its parts. `diagonals` gives its first part's, for the rows and columns."""
        raise NotImplementedError

    def exactly(self, A: Matrix, B: Matrix, field: Field) -> Array:
        views = []
        for part in self.parts.values():
            left = self.seen_exactly_by(part, A)
            views.append((part, left, left if B is A else self.seen_exactly_by(part, B)))
        first, rows, columns = views[0]
        values = [part.exactly(left, right, field) for part, left, right in views]
        return self.formula(
            field, values, lambda: (first.exact_diagonal(rows, field), first.exact_diagonal(columns, field))
        )

    def check(self, X: object) -> Matrix:
        """Every part must accept the samples. A table serves those that want its one column too."""
        return max((part.check(X) for part in self.parts.values()), key=lambda samples: samples.ndim)

    def named(self, names: tuple[str, ...] | None) -> Self:
        return self._with(lambda part: as_kernel(part, names))

    def fitted(self, X: Matrix, weights: Array) -> Kernel:
        return self._with(lambda part: part.fitted(self.seen_by(part, X), weights))

    def completed(self, X: Matrix) -> Kernel:
        return self._with(lambda part: part.completed(self.seen_by(part, X)))

    def _with(self, change: Callable[[Kernel], Kernel]) -> Self:
        changed: dict[str, Any] = {name: change(part) for name, part in self.parts.items()}
        return self if all(changed[name] is part for name, part in self.parts.items()) else replace(self, **changed)

    def part_grams(self, X: Matrix, rows: Array) -> list[Gram]:
        return [part.uncentred_gram(self.seen_by(part, X), rows) for part in self.parts.values()]


@dataclass
class Transformed(Composite):
    """A composite that has an explicit feature map if its parts all have one, and is then solved through it."""

    def transform(self, *features: Matrix) -> Matrix:
        """Its features, from those of its parts."""
        raise NotImplementedError

    def combined(self, X: Matrix, *parts: Gram) -> Gram:
        """Its Gram matrix, from those of its parts."""
        raise NotImplementedError

    def features(self, X: Matrix) -> Matrix:
        return self.transform(*(part.features(self.seen_by(part, X)) for part in self.parts.values()))

    def gram(self, X: Matrix, rows: Array) -> Gram:
        parts = self.part_grams(X, rows)
        X = take(X, rows)
        explicit = self.explicit_gram(X, parts)
        return self.combined(X, *parts) if explicit is None else explicit

    def feature_error(self, *parts: FeatureGram) -> float | None:
        """A bound on the relative error of each entry of `transform`, or None if underflow could spoil it."""
        return max(part.feature_error for part in parts)

    def explicit_gram(self, X: Matrix, parts: list[Gram]) -> FeatureGram | None:
        """Its Gram matrix through explicit features, if every part's has them."""
        explicit = [part for part in parts if isinstance(part, FeatureGram)]
        error = self.feature_error(*explicit) if len(explicit) == len(parts) else None
        if error is None:
            return None
        features = self.transform(*(part.X for part in parts))
        return FeatureGram(self, features, samples=X, feature_error=error, implicit=partial(self.combined, X, *parts))


def _for_blocks(part: Gram) -> Gram:
    """Sparse features are slow to give blocks of kernel values, so the kernel's own way is taken where it has one."""
    if isinstance(part, FeatureGram) and sparse.issparse(part.features) and part._implicit is not None:
        return part._implicit
    return part


def _product_cost(part: Gram) -> float:
    return part.product_cost if part.features is None else factored_cost(part.features)


def factored_cost(features: Matrix) -> float:
    """`Gram.product_cost` for a product through these features."""
    return PER_FEATURE * features.size / (features.shape[0] * STRIP)


class CompositeGram(Gram):
    """A Gram matrix that its parts compute. By itself, it is that of its only part."""

    kernel: Composite

    def __init__(self, kernel: Composite, X: Matrix, *parts: Gram) -> None:
        self.kernel = kernel
        self.X = X
        self._given_parts = parts
        self.parts = parts = tuple(map(_for_blocks, parts))
        self.diagonal = parts[0].diagonal
        self.cost = sum(part.cost for part in parts) + 0.5 * (len(parts) - 1)
        self.precision = sum(part.precision for part in parts)
        self.indefiniteness = parts[0].indefiniteness
        sizes = np.concatenate([part.diagonal for part in self.parts])
        self._fits_single = bool(((sizes == 0) | ((sizes > 1 / SINGLE_RANGE) & (sizes < SINGLE_RANGE))).all())

    @property
    def product_cost(self) -> float:
        return sum(map(_product_cost, self.parts))

    @cached_property
    def separates(self) -> bool:
        return all(part.separates for part in self.parts)

    @cached_property
    def rounding(self) -> Rounding:
        return self.parts[0].rounding

    def depth(self, columns: int) -> int:
        return max(part.depth(columns) for part in self.parts)

    def careful_sums(self, coef: Array) -> CarefulSums:
        return self.parts[0].careful_sums(coef)

    def exactly(self, rows: Array, columns: Array, field: Field) -> Array:
        values = [part.exactly(rows, columns, field) for part in self.parts]
        first = self.parts[0]

        def diagonal(some: Array) -> Array:
            return field.remembered(id(first), some, lambda some: first.exact_diagonal(some, field))

        return self.kernel.formula(field, values, lambda: (diagonal(rows), diagonal(columns)))

    def spanning(self, field: Field) -> Spanning | None:
        return self.parts[0].spanning(field)

    def explicit(self) -> FeatureGram | None:
        if not isinstance(self.kernel, Transformed):
            return None
        return self.kernel.explicit_gram(self.X, [(part.explicit() or part).uncentred() for part in self._given_parts])

    def working(self, dtype: DTypeLike) -> DTypeLike:
        """The type to ask of the parts, whose values may be out of float32's range though the result is not."""
        return dtype if self._fits_single else np.float64

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        return self.parts[0].block(rows, columns, dtype)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        return self.parts[0].product(rows, columns, coef, dtype)

    def twins(self) -> Array:
        return equal_rows(np.column_stack([part.twins() for part in self.parts]))
