"""Measure the work and the span of a search, and predict its gain on many cores.

The search runs on one thread while a clock is read at every use of the threads' counters. That
gives each chunk's time, and the serial time between the parallel steps. Brent's bound then gives
the time on more cores. It knows nothing of memory bandwidth or of traffic between the cores.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

import coterie as co
from benchmarks.graphs import load_graph
from coterie.runtime import threads
from coterie.runtime.arrays import Integers
from coterie.runtime.intrinsics import fetch_add
from coterie.runtime.jit import inlined
from coterie.runtime.threads import FINISHED, RELEASED, RESERVED, Team

CORES = 16
# An assumption: the time for the last thread's word to reach all the others.
_BARRIER_SECONDS = 2e-6
# The log follows the counters in their array: its length, and then a counter and a time for each
# use.
_LOG_START, _LOG_CAPACITY = 128, 4_000_000


class Step(NamedTuple):
    """Chunks that threads share, and the serial section that follows them, in seconds."""

    threads: int
    chunks: list[float]
    serial: float


class Prediction(NamedTuple):
    """The seconds on one core, on endlessly many and on `CORES`, and those that are serial."""

    work: float
    span: float
    on_many_cores: float
    serial: float
    barriers: int


def predict(steps: list[Step], between_steps: float, launches: float) -> Prediction:
    """Return the prediction, given the time outside all steps and that of waking the threads."""
    shared = [step for step in steps if step.threads > 1]
    work = between_steps + sum(sum(step.chunks) + step.serial for step in steps)
    serial = work - sum(sum(step.chunks) for step in shared)
    longest = [max(step.chunks, default=0.0) for step in shared]
    span = serial + sum(longest) + _BARRIER_SECONDS * len(shared) + launches
    divided = sum(
        (sum(step.chunks) - chunk) / step.threads
        for step, chunk in zip(shared, longest, strict=True)
    )
    return Prediction(work, span, span + divided, serial, len(shared))


def steps_of(thread_count: int, counters: list[int], times: list[float]) -> Iterator[Step]:
    """Cut the log of one kernel into steps. `times` also has the kernel's start and end.

    A section from `FINISHED` to `RELEASED` is serial and ends a step. Otherwise a chunk ends
    wherever a worker claims more work.
    """
    chunks, start = [], times[0]
    for position, counter in enumerate(counters):
        now = times[position + 1]
        if counter == RELEASED and position and counters[position - 1] == FINISHED:
            finished = times[position]
            yield Step(thread_count, [*chunks, finished - start], now - finished)
            chunks, start = [], now
        elif counter not in (FINISHED, RESERVED):
            chunks, start = [*chunks, now - start], now
    yield Step(thread_count, [*chunks, times[-1] - start], 0.0)


@intrinsic  # type: ignore[untyped-decorator]
def _cycles(_typing: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [])
        clock = cgutils.get_or_insert_function(builder.module, kind, "llvm.readcyclecounter")
        return builder.call(clock, [])

    return types.int64(), generate


@numba.njit  # type: ignore[untyped-decorator]
def _read_clock() -> int:
    return _cycles()  # type: ignore[no-any-return]


@inlined
def _logged_fetch_add(counters: Integers, counter: int, amount: int) -> int:
    if counters.size == _LOG_CAPACITY and counters[_LOG_START] < _LOG_CAPACITY - 2 * _LOG_START:
        counters[_LOG_START] += 2
        end = _LOG_START + counters[_LOG_START]
        counters[end - 1], counters[end] = counter, _cycles()
    return fetch_add(counters, counter, amount)


def _traced(search: Callable[[], Any], launch_seconds: float) -> Prediction:
    logs: list[tuple[int, Integers, int, int]] = []
    counters = np.ones(_LOG_CAPACITY, np.int64)

    def run(team: Team, work: int, task: Callable[..., None], *arguments: Any) -> Integers:
        counters[: _LOG_START + 1] = 0
        start = _read_clock()
        task(counters, 0, *arguments)
        end, log = _read_clock(), counters[_LOG_START + 1 :][: counters[_LOG_START]]
        logs.append((team.threads_for(work), log.copy(), start, end))
        return counters

    original, Team.run = Team.run, run  # type: ignore[assignment]
    started, first_cycle = time.perf_counter(), _read_clock()
    search()
    seconds, cycle_count = time.perf_counter() - started, _read_clock() - first_cycle
    Team.run = original  # type: ignore[method-assign]

    steps, tick = [], seconds / cycle_count
    for thread_count, log, start, end in logs:
        times = (np.concatenate([[start], log[1::2], [end]]) - start) * tick
        steps += steps_of(thread_count, log[::2].tolist(), times.tolist())
    between = seconds - sum(end - start for _, _, start, end in logs) * tick
    return predict(steps, between, launch_seconds * sum(count - 1 for count, *_ in logs))


def _launch_seconds() -> float:
    """Return the time that it takes to start and await one more thread of a team."""
    with Team(CORES) as team:
        times = []
        for _ in range(100):
            started = time.perf_counter()
            team.run(5_000_000, lambda *_: None)
            times.append(time.perf_counter() - started)
    return float(np.median(times)) / CORES


def span(graph_names: list[str], repeats: int) -> None:
    """Print the work, the span and the predicted gain of Leiden on each graph."""
    threads.usable_cores = lambda: CORES  # type: ignore[attr-defined]
    for name, module in list(sys.modules.items()):
        if name.startswith(("coterie.engine", threads.__name__)) and hasattr(module, "fetch_add"):
            module.fetch_add = _logged_fetch_add  # type: ignore[attr-defined]
    launch_seconds = _launch_seconds()
    print(f"{'':24}   work s   span s   serial  barriers  predicted gain on {CORES} cores")
    # These kernels must not take the place of the real ones in their cache.
    with tempfile.TemporaryDirectory() as numba.config.CACHE_DIR:
        for name in graph_names:
            graph = load_graph(name)

            def search(graph: co.Graph = graph) -> Any:
                return co.leiden(graph, threads=CORES)

            found = min(_traced(search, launch_seconds) for _ in range(repeats + 1))
            print(
                f"{Path(name).name:24}{found.work:9.3f}{found.span:9.3f}"
                f"{found.serial / found.work:9.1%}{found.barriers:10,}"
                f"{found.work / found.on_many_cores:8.1f}x",
                flush=True,
            )
