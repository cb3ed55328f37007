"""Synthetic data whose shape, difficulty and settings are all drawn from one generator."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

CLUSTERS = 3  # for each class
LATENT = 8  # the most dimensions in which the clusters lie, before they are mixed into all the features
VOCABULARY = 100_000
WORDS = 120  # in a document, on average


def between(rng, low, high):
    """A whole number, uniform in its logarithm."""
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def clusters(rng, n, p, classes=2):
    """Overlapping Gaussian clusters in a few dimensions, seen through correlated, noisy features."""
    latent = min(p, LATENT)
    centres = rng.normal(size=(classes * CLUSTERS, latent)) * rng.uniform(1.0, 2.0)
    cluster = rng.permutation(n) % len(centres)
    hidden = centres[cluster] + rng.normal(size=(n, latent))
    X = hidden @ rng.normal(size=(latent, p)) + rng.normal(size=(n, p))
    return standardised(X), cluster % classes


def curve(rng, n, p):
    """A smooth function of the features, with noise."""
    X, _ = clusters(rng, n, p)
    first, second, third = standardised(X @ rng.normal(size=(p, 3))).T
    return X, standardised(np.sin(2 * first) + second * third / 2 + rng.uniform(0.1, 0.4) * rng.normal(size=n))


def plane(rng, n, p):
    """A linear function of correlated features, with noise. Its sign serves as a label."""
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, LATENT)) @ rng.normal(size=(LATENT, p)) / 4
    X = standardised(X)
    return X, standardised(X @ rng.normal(size=p)) + rng.uniform(0.1, 0.6) * rng.normal(size=n)


def text(rng, n, classes=2):
    """tf-idf rows. Words follow Zipf's law, and a share of each document's come from its class's own ranking."""
    y = rng.integers(classes, size=n)
    rows = np.repeat(np.arange(n), 1 + rng.gamma(3, WORDS / 3, n).astype(int))
    words = (VOCABULARY ** rng.random(len(rows))).astype(int) - 1
    topical = rng.random(len(rows)) < rng.uniform(0.03, 0.08)
    rankings = np.array([rng.permutation(VOCABULARY) for _ in range(classes)])
    words[topical] = rankings[y[rows[topical]], (words[topical] + 20) % VOCABULARY]
    places = rows.astype(np.int32), words.astype(np.int32)
    counts = sparse.csr_matrix((np.ones(len(rows)), places), (n, VOCABULARY))
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts), y


def dna(rng, n, length=60):
    """Random sequences. Half have a motif near the middle, with a fifth of its letters changed."""
    letters = rng.integers(4, size=(n, length))
    y = rng.integers(2, size=n)
    motif = rng.integers(4, size=10)
    places = length // 2 + rng.integers(-2, 2, size=(n, 1)) + np.arange(len(motif))
    planted = (y[:, None] == 1) & (rng.random(places.shape) < 0.8)
    np.put_along_axis(letters, places, np.where(planted, motif, np.take_along_axis(letters, places, 1)), 1)
    return ["".join(row) for row in np.array(list("ACGT"))[letters]], y
