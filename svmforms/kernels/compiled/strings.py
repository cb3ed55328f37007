"""The compiled loops behind the weighted-degree kernel."""

import numpy as np

from ..._util.arrays import Array
from ..._util.machine import compiled, compiled_part

MOST_TOTAL = 2**16 - 1  # that a lane holds
ROOT = 0  # of a tree: the empty k-mer, which has no weight
ENDED = -1  # in place of a letter


@compiled
def compare(
    a: Array,
    starts: Array,
    stops: Array,
    b: Array,
    others: Array,
    ends: Array,
    degree: int,
    panel: Array,
    state: Array,
    K: Array,
) -> None:
    """K = the kernel of a[starts:stops] and b[others:ends], if K was 0. Those are transposed into `panel`.

    Where a run of r ≤ degree equal letters ends, so do k-mers of weight β₁ + … + βᵣ ∝ r(2·degree + 1 − r).
    """
    most = np.uint16(degree)
    top = np.uint16(2 * degree + 1)
    whole = degree * (degree + 1)
    stretch = MOST_TOTAL // whole  # letters whose scores are sure to fit in a lane
    runs = state[0]
    totals = state[1]
    for first in range(0, len(others), len(runs)):
        lanes = min(len(runs), len(others) - first)
        height = 0
        for lane in range(lanes):
            height = max(height, min(len(panel), ends[first + lane] - others[first + lane]))
        for lane in range(lanes):
            start = others[first + lane]
            end = ends[first + lane]
            for place in range(height):
                panel[place, lane] = b[start + place] if start + place < end else ENDED
        for row in range(len(starts)):
            length = min(height, stops[row] - starts[row])
            out = K[row, first:]
            for lane in range(lanes):
                runs[lane] = totals[lane] = 0
            for begin in range(0, length, stretch):
                for place in range(begin, min(begin + stretch, length)):
                    letter = panel.dtype.type(a[starts[row] + place])
                    theirs = panel[place]
                    for lane in range(lanes):  # no branch and no wide value, so that it fills the vector registers
                        longer = min(np.uint16(runs[lane] + np.uint16(1)), most)
                        run = longer if theirs[lane] == letter else np.uint16(0)
                        runs[lane] = run
                        totals[lane] += run * np.uint16(top - run)
                for lane in range(lanes):
                    out[lane] += totals[lane]
                    totals[lane] = 0
            for lane in range(lanes):
                out[lane] /= whole


@compiled
def grow_tree(
    codes: Array, starts: Array, place: int, shares: Array, leaf: Array, parent: Array, weight: Array, private: Array
) -> int:
    """Make the tree of the k-mers that start at `place` in two strings or more, and return its number of nodes.

    A node stands for a k-mer and its prefixes back to the `parent`, which comes earlier. Their `weight` is from
    `shares`, the total up to each length. A string's `leaf` is its longest shared k-mer, and `private` gains the weight
    of the rest. This is Bentley and Sedgewick's three-way quicksort of strings, with a node wherever strings part.
    """
    n = len(leaf)
    degree = len(shares) - 1
    order = np.arange(n)
    pending = [(0, n, 0, ROOT, 0)]  # order[low:high] share `depth` letters, and `node` stands for the first `reached`
    nodes = 1
    while pending:
        low, high, depth, node, reached = pending.pop()
        if high - low == 1:
            row = order[low]
            leaf[row] = node
            private[row] += shares[max(0, min(degree, starts[row + 1] - starts[row] - place))] - shares[reached]
            continue
        pivot = ENDED
        below = low
        above = high
        if depth < degree:
            pivot = _letter(codes, starts, order[(low + high) // 2], place + depth)
            at = low
            while at < above:
                row = order[at]
                letter = _letter(codes, starts, row, place + depth)
                if letter > pivot:
                    above -= 1
                    order[at] = order[above]
                    order[above] = row
                    continue
                if letter < pivot:
                    order[at] = order[below]
                    order[below] = row
                    below += 1
                at += 1
        if depth > reached and (pivot == ENDED or above - below < high - low):
            parent[nodes] = node
            weight[nodes] = shares[depth] - shares[reached]
            node = nodes
            reached = depth
            nodes += 1
        if low < below:
            pending.append((low, below, depth, node, reached))
        if above < high:
            pending.append((above, high, depth, node, reached))
        if pivot != ENDED:
            pending.append((below, above, depth + 1, node, reached))
        else:
            for at in range(below, above):
                leaf[order[at]] = node
    return nodes


@compiled_part
def _letter(codes: Array, starts: Array, row: int, place: int) -> int:
    at = starts[row] + place
    return codes[at] if at < starts[row + 1] else ENDED


@compiled
def add_through_trees(
    leaves: Array, parents: Array, weights: Array, sizes: Array, rows: Array, columns: Array, coef: Array, sums: Array
) -> None:
    """sumsᵢ += Σ coefⱼ·(the weight of the nodes above both row i's leaf and column j's), over the trees."""
    values = np.empty(parents.shape[1])
    for tree in range(len(sizes)):
        leaf = leaves[tree]
        parent = parents[tree]
        weight = weights[tree]
        for node in range(sizes[tree]):
            values[node] = 0
        for j in range(len(columns)):
            values[leaf[np.uint64(columns[j])]] += coef[j]
        for node in range(sizes[tree] - 1, ROOT, -1):  # each node gets the coefficients of all the strings below it
            values[parent[np.uint64(node)]] += values[np.uint64(node)]
        values[ROOT] = 0
        for node in range(np.uint64(ROOT + 1), np.uint64(sizes[tree])):  # and then the weighted total of its path
            values[node] = values[parent[node]] + weight[node] * values[node]
        for i in range(len(rows)):
            sums[i] += values[leaf[np.uint64(rows[i])]]
