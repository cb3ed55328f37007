"""A smaller problem with the same answer, for a hinge loss with a kernel, whose cost to OSQP is cubic in the rows.

Rows of one class that all lie on one side of the margin act as their weighted mean, in the kernel's feature space. So
the formulation is posed on pools of such rows, and on the rows near the margin one by one. If its answer puts a row on
the other side from its pool, the pools are drawn again. Once none is, it is the answer to the whole problem.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..._util.arrays import Array
from ..._util.caching import cached_property
from ...core.samples import Samples
from ...kernels.stored import StoredGram

# These were found by timing. A factor of two in any of them changes little.
ROWS_IN_A_CLUSTER = 32
LEVEL = 1e-6  # a pool whose mean is this near to the margin is on it, and has no side
ON_THE_MARGIN = 1e-2  # a row this near to it may be on it, for all that a rough answer can tell
NEAREST_SHARE = 0.05  # of the other rows, which also stand alone
KEPT_SHARE = 0.5  # of them, among which a row that stands alone goes on doing so
KEPT_GROWTH = 0.05  # in that share for each round, so that rows cannot come and go for ever


@dataclass(eq=False)
class Pools:
    """`pool` numbers each row's pool. A pool lies within one of the `clusters`, each of which is of one class."""

    whole: Samples
    K: Array
    clusters: Array
    pool: Array
    rounds: int = 0  # how often they have been redrawn

    @classmethod
    def first(cls, samples: Samples) -> "Pools":
        """Each row is pooled with the nearest of some rows of its class, which are drawn at random."""
        K = samples.gram.whole()
        rng = np.random.default_rng(0)
        clusters = np.zeros(len(K), int)
        for sign in (-1, 1):
            rows = (samples.signs == sign).nonzero()[0]
            centres = rng.choice(rows, 1 + len(rows) // ROWS_IN_A_CLUSTER, replace=False)
            clusters[rows] = centres[(K.diagonal()[centres] - 2 * K[np.ix_(rows, centres)]).argmin(axis=1)]
        return cls(samples, K, clusters, _numbered(clusters))

    @cached_property
    def _alone(self) -> Array:
        return np.bincount(self.pool)[self.pool] == 1

    @cached_property
    def _shares(self) -> Array:
        weights = self.whole.weights
        return weights / np.bincount(self.pool, weights)[self.pool]

    @cached_property
    def samples(self) -> Samples:
        """A row for each pool."""
        whole = self.whole
        means = sparse.csr_array((self._shares, (self.pool, np.arange(len(self.pool)))))
        K = means @ (means @ self.K).T
        gram = StoredGram(whole.gram.kernel, (K + K.T) / 2, np.arange(len(K)))
        gram.indefiniteness = whole.gram.indefiniteness
        members = np.unique(self.pool, return_index=True)[1]
        return replace(whole, targets=whole.targets[members]).with_gram(gram, np.bincount(self.pool, whole.weights))

    def spread(self, alpha: Array) -> Array:
        """Each row's multiplier, from its pool's."""
        return alpha[self.pool] * self._shares

    def strays(self, slack: Array) -> Array:
        """The rows for which their pool does not stand, given 1 − margin for each row."""
        mean = np.bincount(self.pool, slack * self._shares)[self.pool]
        return ~self._alone & ((slack * mean <= 0) | (np.abs(mean) < LEVEL))

    def redrawn(self, slack: Array) -> "Pools":
        """Rows near the margin stand alone, as do strays. The rest of each cluster is pooled by its side."""
        n = len(slack)
        distance = np.abs(slack)
        on = np.count_nonzero(distance <= ON_THE_MARGIN)
        rank = (np.argsort(np.argsort(distance)) - on) / (n - on or 1)  # the share of the other rows that are nearer
        alone = (rank < NEAREST_SHARE) | (self._alone & (rank < KEPT_SHARE + KEPT_GROWTH * self.rounds))
        if self.rounds:  # the first pools were blind to the margin
            alone |= self.strays(slack)
        labels = np.where(alone, 2 * n + np.arange(n), 2 * self.clusters + (slack > 0))
        return replace(self, pool=_numbered(labels), rounds=self.rounds + 1)


def _numbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]
