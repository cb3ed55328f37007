"""The path's segments, each proved optimal before it is used."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..certificates.box import BoxJudge
from ..certificates.infeasibility import LeastSlack
from ..certificates.verdict import Verdict
from ..core.box import BoxDual
from ..core.candidate import Candidate
from ..core.samples import Samples
from ..errors import NotCertified
from ..formulations.classification.penalised import Penalised
from ..kernels.stored import StoredGram
from ..solvers.active_set.polish import polish_box
from ..solvers.base import Stalled
from ..solvers.homotopy import Homotopy, Segment
from ..solvers.homotopy.scans import TIE
from .breakpoints import Breakpoints

PATH_TOL = 1e-8  # the gap that is proved at every breakpoint
MOST_W_ERROR = 1e-2  # and the relative error in w, which a small gap does not bound where the loss dwarfs ‖w‖²
MOST_RESIDUAL = 1e-6  # and each row's KKT violation, at its own weight's scale, since the gap hardly feels a light row
FEWEST_SEGMENTS = 1000
SEGMENTS_FOR_EACH_ROW = 100  # a row comes and goes a few times at most, so this many means cycling
LONGEST_RUN = 128  # segments that are found before any of them is proved: enough for BLAS to reach its speed
FAR = 1e12  # times C: how far to prove a last segment point by point, where it cannot be proved to be the last


class Segments:
    """Along a segment every KKT residual is linear, so it is optimal throughout if it is at both ends.

    For the `whole` path, upwards from C = 0, a kernel matrix is held, and the segments are proved in runs.
    """

    def __init__(self, samples: Samples, sign: int = 1, whole: bool = False) -> None:
        self.samples = samples
        self.sign = sign
        gram = samples.gram
        K = gram.whole() if whole and gram.features is None else None
        held = None if K is None else StoredGram(gram.kernel, K, np.arange(len(K)))
        self.homotopy = Homotopy(samples if held is None else samples.with_gram(held), sign, K)
        self.breakpoints = Breakpoints(samples, held) if whole else None

    def walk(
        self, C: float = 0.0, start: Candidate | None = None, wanted: Callable[[Segment], bool] = lambda _: True
    ) -> Iterator[Segment]:
        """From the exact solution `start` at C, for as long as the segments are `wanted`.

        They end with an infinite one or at C = 0, unless one cannot be proved: then `NotCertified` is raised.
        """
        point = start or self.homotopy.origin()
        left = FEWEST_SEGMENTS + SEGMENTS_FOR_EACH_ROW * len(self.samples)
        count = 1
        while left > 0:
            run = self._run(C, point, count)
            count = 1 if self.breakpoints is None else min(2 * count, LONGEST_RUN)
            for found, clear in zip(run, self._clearly_proved(run), strict=True):
                if not wanted(found):
                    return
                segment = found
                proved = clear or self._is_proved(segment)
                if not proved and segment.C > 0:  # rounding may have built up on the way here
                    self.homotopy.refresh()
                    segment = self.homotopy.segment(segment.C, self._polished(segment.C, segment.start))
                    if not wanted(segment):
                        return
                    proved = self._is_proved(segment)
                if not proved:
                    yield from self._as_far_as_proved(segment)
                yield segment
                left -= 1
                if self._is_final(segment):
                    return
                if segment is not found:  # the rest of the run followed from the one that it replaces
                    count = 1
                    break
            C, point = self._end(segment)
        raise NotCertified(f"the path makes no progress at C = {C:.6g}: standardise the features")

    def _run(self, C: float, point: Candidate, count: int) -> list[Segment]:
        """From one to `count` segments in a row, none of which is proved yet."""
        run = [self.homotopy.segment(C, point)]
        with suppress(NotCertified):  # the next run will raise it again, unless a polish comes first
            while len(run) < count and not self._is_final(run[-1]):
                run.append(self.homotopy.segment(*self._end(run[-1])))
        return run

    def _end(self, segment: Segment) -> tuple[float, Candidate]:
        return segment.C + self.sign * segment.length, segment.after(segment.length)

    def _is_final(self, segment: Segment) -> bool:
        return segment.length == np.inf or TIE * segment.length >= segment.C + self.sign * segment.length

    def _clearly_proved(self, run: list[Segment]) -> list[bool]:
        """For each segment, whether the quick bounds on its end are enough. If not, the full certificate decides."""
        finite = [segment for segment in run if segment.length < np.inf]
        bounds = self.breakpoints.bounds(finite) if self.breakpoints is not None and finite else []
        clear = [one.gap <= PATH_TOL and one.w_error <= MOST_W_ERROR and one.kkt <= MOST_RESIDUAL for one in bounds]
        return clear + [False] * (len(run) - len(clear))

    def _is_proved(self, segment: Segment) -> bool:
        if segment.length == np.inf:
            return self._is_last(segment)
        reaches_zero = self.sign < 0 and segment.C - segment.length <= TIE * segment.length
        return self._holds_at(segment, segment.length * (1 - PATH_TOL**0.5) if reaches_zero else segment.length)

    def _as_far_as_proved(self, segment: Segment) -> Iterator[Segment]:
        """Yield as much of a segment as holds, in steps of ten, and then give up."""
        length = min(segment.length / 10, FAR * segment.C)
        while length > segment.C and not self._holds_at(segment, length):
            length /= 10
        if length > segment.C:
            yield replace(segment, length=length)
        raise NotCertified(f"the path cannot be proved beyond C = {segment.C + length * (length > segment.C):.6g}")

    def _verdict(self, C: float, point: Candidate) -> Verdict:
        return BoxJudge(Penalised(), self.samples, BoxDual.hinge(self.samples, C), PATH_TOL).examine(point)

    def _holds_at(self, segment: Segment, distance: float) -> bool:
        C = segment.C + self.sign * distance
        point = segment.after(distance)
        verdict = self._verdict(C, point)
        assert verdict.point is not None
        if not verdict.accepted or (verdict.classifier.norm2 > 0 and verdict.certificate.w_error > MOST_W_ERROR):
            return False
        inside = self.samples.signs * verdict.point.residuals
        off = np.abs(inside) > MOST_RESIDUAL
        limits = C * self.samples.weights[off]
        room = np.where(inside[off] > 0, limits - point.alpha[off], point.alpha[off])
        return bool((np.abs(room) <= MOST_RESIDUAL * np.minimum(limits, point.alpha.max())).all())

    def _is_last(self, segment: Segment) -> bool:
        """A classifier that is optimal at some C, and has the least slack of any, is optimal at every larger C."""
        samples = self.samples
        distance = segment.C or 1 / (float(samples.gram.diagonal.max()) or 1) / samples.size
        if not (segment.flat and self._holds_at(segment, distance)):
            return False
        point = self._verdict(segment.C + distance, segment.after(distance)).point
        assert point is not None
        if not segment.slope.alpha.any():  # the hard margin
            return point.shortfall <= PATH_TOL
        least = LeastSlack(samples, guess=(segment.slope.alpha, np.abs(point.residuals))).proved.least_budget
        return bool(point.slack < least * (1 + PATH_TOL))

    def _polished(self, C: float, point: Candidate) -> Candidate:
        try:
            return polish_box(BoxDual.hinge(self.samples, C), Candidate(point.alpha, point.w))
        except Stalled:
            return point
