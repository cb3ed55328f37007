"""Which fits may run at the same time, on threads."""

from ..kernels.base import Kernel
from ..kernels.composite import Composite
from ..kernels.custom import Custom


def is_thread_safe(kernel: Kernel) -> bool:
    """Whether the kernel runs only this package's code. A user's may keep state between calls."""
    if isinstance(kernel, Custom) or not type(kernel).__module__.startswith("svmforms."):
        return False
    return not isinstance(kernel, Composite) or all(map(is_thread_safe, kernel.parts.values()))
