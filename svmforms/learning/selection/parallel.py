"""Running jobs through joblib, on any of its backends."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from ..._util.interrupts import Cancellation
from ..._util.machine import own_threads

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[Sequence[object]], Iterable[object]]  # wraps a list of jobs, as `tqdm` does


def run_all(
    jobs: Sequence[Callable[[], Result]], n_jobs: int | None, thread_safe: bool, progress: Progress
) -> list[Result]:
    """Each job's result. After Ctrl-C or an error, the jobs that are running on threads stop too.

    Unless `n_jobs` or joblib's configuration says how many run at once, it is one for each core if the jobs are
    `thread_safe`, and otherwise one. They run on threads, which start at once, unless another backend was chosen.
    """
    cancellation = Cancellation()
    workers = effective_n_jobs(n_jobs)
    with own_threads() as cores:
        if n_jobs is None and workers == 1 and thread_safe:
            workers = min(len(jobs), cores)
        try:
            parallel = Parallel(workers, prefer="threads", return_as="generator")
        except ValueError:  # the multiprocessing backend returns its results all at once
            parallel = Parallel(workers)
        try:
            results = parallel(delayed(cancellation.run)(job) for job in jobs)
            return [result for _, result in zip(progress(jobs), results, strict=True)]
        finally:
            cancellation.requested = True
