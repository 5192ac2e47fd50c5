"""Time and peak memory, of a call or of a whole process. Memory is measured on Linux only."""

import ctypes
import math
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

_STATUS = Path("/proc/self/status")
# A child's peak starts at its parent's size, so a small process in between does the measuring.
_WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Timing(NamedTuple):
    """The median time of some runs, and what each returned."""

    seconds: float
    results: list[Any]


class Timed(NamedTuple):
    """A result with its time. A runner returns one to leave its own overhead out."""

    seconds: float
    result: Any


def timed(function: Callable[..., Any], *arguments: Any) -> Timed:
    """Time one call, unless it reports its own time."""
    started = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - started
    return result if isinstance(result, Timed) else Timed(seconds, result)


def timed_batch(runner: Callable[[int], Any], calls: int) -> Timed:
    """Return the median time of calls in a row with the seeds 0, 1, ..., and all their results."""
    seconds, results = zip(*(timed(runner, seed) for seed in range(calls)), strict=True)
    return Timed(statistics.median(seconds), results)


def race(runners: Mapping[str, Callable[[int], Any]], repeats: int) -> dict[str, Timing]:
    """Call each runner with the seeds 0, 1, ..., taking turns so that all share the noise."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    results: dict[str, list[Any]] = {name: [] for name in runners}
    for seed in range(repeats):
        # Shuffled, because a run gains from the memory that the one before it has just freed.
        for name, runner in random.Random(seed).sample(list(runners.items()), len(runners)):
            seconds, result = timed(runner, seed)
            times[name].append(seconds)
            results[name].append(result)
    return {name: Timing(statistics.median(times[name]), results[name]) for name in runners}


def added_megabytes(runner: Callable[[int], Any]) -> float:
    """Return how far one call raises this process's resident memory at its peak."""
    if not _STATUS.exists():
        return math.nan
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status_megabytes("VmRSS")
    runner(0)
    return status_megabytes("VmHWM") - before


def process_megabytes(command: Sequence[str | Path]) -> float:
    """Run a command, and return its peak resident memory."""
    watched = subprocess.run(
        [sys.executable, "-S", "-c", _WATCHER, *command], check=True, capture_output=True
    )
    return int(watched.stdout) * 1024 / 1e6 if sys.platform == "linux" else math.nan


def status_megabytes(field: str) -> float:
    """Return a figure of this process's memory, such as its peak, VmHWM."""
    return int(re.findall(rf"{field}:\s+(\d+)", _STATUS.read_text())[0]) * 1024 / 1e6
