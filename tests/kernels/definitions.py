"""Every kernel beside its definition, written for one pair of samples and for clarity alone."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

import svmforms as sf


def linear(x, z):
    return float((x * z).sum())


def polynomial(degree, gamma=1.0, coef0=1.0):
    return lambda x, z: (gamma * linear(x, z) + coef0) ** degree


def rbf(gamma):
    return lambda x, z: math.exp(-gamma * linear(x - z, x - z))


def kmers(string, k):
    return [string[at : at + k] for at in range(len(string) - k + 1)]


def spectrum(k):
    def kernel(x, z):
        counts = Counter(kmers(z, k))
        return sum(counts[kmer] for kmer in kmers(x, k))

    return kernel


def beta(k, longest):
    return 2 * (longest - k + 1) / (longest * (longest + 1))


def mixed_spectrum(longest):
    return lambda x, z: sum(beta(k, longest) * spectrum(k)(x, z) for k in range(1, longest + 1))


def weighted_degree(degree):
    def matches(x, z, k):
        return sum(u == v for u, v in zip(kmers(x, k), kmers(z, k), strict=False))

    return lambda x, z: sum(beta(k, degree) * matches(x, z, k) for k in range(1, degree + 1))


def cosine(kernel):
    return lambda x, z: kernel(x, z) / (math.sqrt(kernel(x, x) * kernel(z, z)) or math.inf)


def heat(adjacency, beta):
    return linalg.expm(-beta * (np.diag(adjacency.sum(axis=1)) - adjacency))


def table_of(kernel, A, B):
    A, B = (X.toarray() if sparse.issparse(X) else X for X in (A, B))
    return np.array([[kernel(x, z) for z in B] for x in A], float).reshape(len(A), len(B))


def rbf_function(A, B):
    return table_of(rbf(0.3), A, B)


def pair_function(x, z):
    return polynomial(2)(x, z)


def strings(rng, n, alphabet="ACGT", shortest=12, longest=12):
    lengths = rng.integers(shortest, longest + 1, n)
    return np.array(["".join(alphabet[i] for i in rng.integers(len(alphabet), size=m)) for m in lengths], object)


def samples(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    match kind:
        case "dense":
            return rng.normal(size=(n, 7)) / 2
        case "narrow":
            return rng.normal(size=(n, 1))
        case "wide":
            return rng.normal(size=(n, 130)) / 10
        case "far":
            return rng.normal(size=(n, 3)) + 1e4
        case "sparse":  # large enough to stay sparse inside, with a row of zeros
            X = rng.normal(size=(n, 12_000)) * (rng.random((n, 12_000)) < 3 / np.arange(1, 12_001)) / 4
            X[n // 2] *= n == 1
            return sparse.csr_array(X)
        case "dna":
            return strings(rng, n)
        case "ragged":
            return strings(rng, n, "aé\0🧬", 0, 14)
        case "nodes":
            return rng.integers(len(GRAPH), size=n)
        case "table":
            return np.column_stack([rng.normal(size=(n, 2)).astype(object), strings(rng, n)])


class Case(NamedTuple):
    kernel: Any
    definition: Any  # None for an approximation, whose definition depends on its landmarks
    kinds: tuple[str, ...]


GRAPH = np.triu(np.random.default_rng(0).random((40, 40)) < 0.1, 1) * np.arange(1, 41) / 20
GRAPH += GRAPH.T
HEAT = heat(GRAPH, 0.7)
NUMBERS, TEXT = ("dense", "sparse", "narrow", "wide", "far"), ("dna", "ragged")

CASES = {
    "linear": Case(sf.Linear(), linear, NUMBERS),
    "polynomial": Case(sf.Polynomial(3, 0.5, 2), polynomial(3, 0.5, 2), NUMBERS),
    "homogeneous": Case(sf.Polynomial(2, coef0=0), polynomial(2, 1, 0), NUMBERS),
    "rbf": Case(sf.RBF(0.3), rbf(0.3), NUMBERS),
    "function": Case(sf.Custom(rbf_function), rbf(0.3), NUMBERS),
    "pairwise": Case(sf.Custom(pair_function, pairwise=True), polynomial(2), NUMBERS),
    "sum": Case(sf.RBF(0.3) + sf.Linear(), lambda x, z: rbf(0.3)(x, z) + linear(x, z), NUMBERS),
    "sum of features": Case(sf.Linear().on(0) + 2 * sf.Linear(), lambda x, z: x[0] * z[0] + 2 * linear(x, z), NUMBERS),
    "product": Case(sf.RBF(0.3) * sf.Linear(), lambda x, z: rbf(0.3)(x, z) * linear(x, z), NUMBERS),
    "multiple": Case(3 * sf.RBF(0.3), lambda x, z: 3 * rbf(0.3)(x, z), NUMBERS),
    "cosine": Case(sf.Linear().normalised(), cosine(linear), NUMBERS),
    "cosine polynomial": Case(sf.Polynomial(5, coef0=0).normalised(), cosine(polynomial(5, 1, 0)), NUMBERS),
    "columns": Case(sf.RBF(0.3).on([-1, 0]), lambda x, z: rbf(0.3)(x[[-1, 0]], z[[-1, 0]]), NUMBERS),
    "nystroem": Case(sf.Nystroem(sf.RBF(0.3), 4, seed=1), None, NUMBERS),
    "nystroem of strings": Case(sf.Nystroem(sf.WeightedDegree(2), 6), None, TEXT),
    "spectrum": Case(sf.Spectrum(3), spectrum(3), TEXT),
    "mixed spectrum": Case(sf.MixedSpectrum(4), mixed_spectrum(4), TEXT),
    "weighted degree": Case(sf.WeightedDegree(3), weighted_degree(3), TEXT),
    "window": Case(sf.Spectrum(2).normalised().window(0, -2), lambda x, z: cosine(spectrum(2))(x[:-2], z[:-2]), TEXT),
    "diffusion": Case(sf.Diffusion(GRAPH, 0.7), lambda u, v: HEAT[u, v], ("nodes",)),
    "numbers and strings": Case(
        sf.RBF(0.3).on([0, 1]) + 0.1 * sf.WeightedDegree(2).on(2),
        lambda x, z: rbf(0.3)(x[:2], z[:2]) + 0.1 * weighted_degree(2)(x[2], z[2]),
        ("table",),
    ),
}
