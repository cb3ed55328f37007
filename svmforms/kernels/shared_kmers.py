"""Products with the weighted-degree kernel's matrix, in time and memory that follow the strings' total length."""

import numpy as np

from .._util.arrays import Array
from .._util.machine import in_parallel
from .compiled.strings import add_through_trees, grow_tree
from .kmers import diagonal_product

GROWING = 200  # rough nanoseconds for each letter
PER_NODE = 2  # rough nanoseconds in a product
PER_LETTER = 0.5  # the same
PLACES_AT_ONCE = 16  # whose sums are added together first. It is fixed, so that the threads cannot change the result


class SharedKmers:
    """For each place, a tree of the k-mers that start there in two strings or more. The rest add only to the diagonal.

    Weights are whole numbers, in units of the longest k-mer's. Whatever the degree, a tree has no more nodes than rows.
    """

    def __init__(self, codes: Array, starts: Array, degree: int) -> None:
        n = len(starts) - 1
        places = int(np.diff(starts).max())
        shares = np.cumsum([0, *range(degree, 0, -1)])
        self.whole = shares[-1]
        self.leaves = np.zeros((places, n), np.uint32)
        self.parents = np.zeros((places, n + 1), np.uint32)
        self.weights = np.zeros((places, n + 1), np.uint16)
        self.sizes = np.zeros(places, np.int64)
        privates = [np.zeros(n)]

        def grow(some: slice) -> None:
            private = np.zeros(n)
            for place in range(some.start, some.stop):
                tree = self.leaves[place], self.parents[place], self.weights[place]
                self.sizes[place] = grow_tree(codes, starts, place, shares, *tree, private)
            privates.append(private)

        in_parallel(grow, places, GROWING * n * places)
        self.private = np.sum(privates, axis=0)
        self.cost = PER_NODE * float(self.sizes.sum()) + PER_LETTER * n * places

    def product(self, rows: Array, columns: Array, coef: Array) -> Array:
        """K[rows, columns] @ coef."""
        if coef.ndim == 2:
            return np.column_stack([self.product(rows, columns, column) for column in coef.T])
        coef = np.array(coef, np.float64)
        sums = np.zeros((1 + len(self.sizes) // PLACES_AT_ONCE, len(rows)))

        def work(groups: slice) -> None:
            for group in range(groups.start, groups.stop):
                some = slice(group * PLACES_AT_ONCE, (group + 1) * PLACES_AT_ONCE)
                trees = self.leaves[some], self.parents[some], self.weights[some], self.sizes[some]
                add_through_trees(*trees, rows, columns, coef, sums[group])

        in_parallel(work, len(sums), self.cost)
        return (sums.sum(axis=0) + diagonal_product(self.private, rows, columns, coef)) / self.whole
