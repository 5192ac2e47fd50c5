"""How many cores this process has, and how many threads it uses by default."""

import os
from functools import cache

# Schedulers and process pools set these to tell every library in a process its share of the cores.
_THREAD_VARIABLES = "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    return os.process_cpu_count() or 1


def available_threads() -> int:
    """Return the default number of threads: the least of the cores, quota and variables."""
    limits = [usable_cores(), _cores_in_quota()]
    for name in _THREAD_VARIABLES:
        # OpenMP allows a list, such as "4,2", whose first number is for the outermost loop.
        value = os.environ.get(name, "").partition(",")[0].strip()
        if value.isdecimal() and int(value):
            limits.append(int(value))
    return min(limits)


@cache
def _cores_in_quota() -> int:
    """Return how many cores a container's CPU quota pays for."""
    import joblib

    return int(joblib.cpu_count())
