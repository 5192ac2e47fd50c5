"""Run kernels on several threads, with results that do not depend on the number of threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Concatenate, NamedTuple, Self

import numpy as np

from coterie.runtime.arrays import Integers
from coterie.runtime.cores import available_threads, usable_cores
from coterie.runtime.intrinsics import fetch_add, load_acquire, nap
from coterie.runtime.jit import compilable, inlined, with_methods

# Positions in the array of atomic counters that the workers of `Team.run` share. They are 128 bytes
# apart to avoid false sharing. Each kernel may use the three public ones as it likes.
_COUNTERS_LENGTH, _COUNTER_STEP = 80, 16
_CLAIMED, _STOPPED, FINISHED, RELEASED, RESERVED = range(0, _COUNTERS_LENGTH, _COUNTER_STEP)
# A chunk number beyond every real one, which makes a worker leave its loop.
PAST_ANY_END = 2**60

# Work is counted in visits to edge ends. Below this much, waking a thread costs more than it saves.
_MIN_WORK_PER_THREAD = 30_000
# From this much work on, a kernel runs long enough for users to notice that Ctrl-C has to wait.
_WORK_THAT_DELAYS_CTRL_C = 10_000_000
# `claim_range` cuts a range into at most this many chunks, whatever the number of threads.
CHUNKS_PER_RUN = 256
# How often `wait_until` polls before it sleeps between polls. That takes about as long as a nap.
_SPINS_BEFORE_SLEEPING = 200_000


_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Set the default number of threads for every `Team` that is created inside the block."""
    token = _thread_limit.set(threads or _thread_limit.get())
    try:
        yield
    finally:
        _thread_limit.reset(token)


class Team:
    """A thread pool that lives for one call, so that forks and concurrent calls are safe."""

    def __init__(self, threads: int | None = None) -> None:
        self._requested = threads or _thread_limit.get()
        self._pool: ThreadPoolExecutor | None = None
        self._is_closed = False
        self._parent: Team | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_details: object) -> None:
        self._is_closed = True
        if self._pool:
            self._pool.shutdown(wait=failure is None, cancel_futures=True)

    def check_open(self) -> None:
        """Raise `CancelledError` in a task of `map` if the team has closed, as after Ctrl-C."""
        if self._is_closed or (self._parent and self._parent._is_closed):
            raise CancelledError

    def single_threaded(self) -> Team:
        """Return a one-thread team for use inside a task of `map`. It closes when this one does."""
        team = Team(1)
        team._parent = self
        return team

    @cached_property
    def size(self) -> int:
        """The maximum number of threads that work at once. More than the cores would only wait."""
        if self._requested == 1:
            return 1
        return min(self._requested, usable_cores()) if self._requested else available_threads()

    def threads_for(self, work: int) -> int:
        """Return how many threads share this much work."""
        useful = work // _MIN_WORK_PER_THREAD
        return min(self.size, useful) if useful > 1 else 1

    def scratch_shape(self, work: int, length: int) -> tuple[int, int]:
        """Return the shape of a scratch array with one padded row for each worker."""
        # The padding keeps two workers from writing to the same cache line.
        return self.threads_for(work), length + 16

    def map[Item, Result](
        self, work: int, task: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Return `task(item)` for each item. `work` is that of all the items together."""
        # Only Python code sees Ctrl-C, so the calling thread stays out of long kernels.
        is_short = work < _WORK_THAT_DELAYS_CTRL_C
        if is_short and self.threads_for(work) == 1:
            return [task(item) for item in items]
        self._pool = self._pool or ThreadPoolExecutor(self.size, "coterie")
        # In short work, the calling thread takes the first item itself.
        inline_count = int(is_short and len(items) <= self.size)
        running = [self._pool.submit(task, item) for item in items[inline_count:]]
        return [task(item) for item in items[:inline_count]] + [
            _result(future) for future in running
        ]

    def call[**Arguments, Result](
        self,
        work: int,
        task: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Return `task(*args)`, run on one thread while the caller stays responsive to Ctrl-C."""
        return self.map(work, lambda _: task(*args, **kwargs), [None])[0]

    def run[**Arguments](
        self,
        work: int,
        task: Callable[Concatenate[Integers, int, Arguments], None],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Integers:
        """Call `task(counters, worker, *args)` on `threads_for(work)` threads; return the counters.

        The task takes chunks with `claim_chunk` or `claim_range` until they run out. Which worker
        gets which chunk is unpredictable, so no result may depend on that.
        """
        counters = np.zeros(_COUNTERS_LENGTH, np.int64)

        def run_worker(worker: int) -> None:
            try:
                task(counters, worker, *args, **kwargs)
            except BaseException:
                counters[_STOPPED] = 1  # or the others would wait for this worker's chunk forever
                raise

        try:
            self.map(work, run_worker, range(self.threads_for(work)))
        finally:
            counters[_STOPPED] = 1
        return counters


@with_methods
class OneThread(NamedTuple):
    """What stands in for a `Team` where a `compilable` function runs compiled."""

    counters: Integers

    def threads_for(self, _work: int) -> int:
        """Return 1."""
        return 1

    def run(self, _work: int, task: Any, *arguments: Any) -> Integers:
        """Call `task(counters, 0, *arguments)`, and return the counters."""
        for position in range(0, _COUNTERS_LENGTH, _COUNTER_STEP):
            self.counters[position] = 0
        task(self.counters, np.int64(0), *arguments)
        return self.counters


@compilable
def one_thread() -> OneThread:
    """Return a new `OneThread`."""
    return OneThread(np.empty(_COUNTERS_LENGTH, np.int64))


def _result[Result](future: Future[Result]) -> Result:
    while not future.done():
        wait([future], timeout=0.1)  # on Windows, Ctrl-C cannot end a wait without a timeout
    return future.result()


@inlined
def is_stopped(counters: Integers) -> bool:
    """Return whether the run has been interrupted."""
    return load_acquire(counters, _STOPPED) != 0


@inlined
def claim_chunk(counters: Integers) -> int:
    """Return the number of the next chunk, or `PAST_ANY_END` once the run is interrupted."""
    if is_stopped(counters):
        return PAST_ANY_END
    return fetch_add(counters, _CLAIMED, 1)


@inlined
def claim_range(counters: Integers, length: int) -> tuple[np.uint32, np.uint32]:
    """Return the start and stop of the next chunk of `range(length)`, equal if none is left."""
    size = length // CHUNKS_PER_RUN + 1
    first = min(claim_chunk(counters), CHUNKS_PER_RUN) * size
    return np.uint32(min(first, length)), np.uint32(min(first + size, length))


@inlined
def chunk_of(first: np.uint32, length: int) -> int:
    """Return the number of the chunk that `claim_range` returned with this start."""
    return int(np.int64(first) // (length // CHUNKS_PER_RUN + 1))


@inlined
def wait_until(counters: Integers, counter: int, value: int) -> int:
    """Wait until a counter reaches a value and return it, or `PAST_ANY_END` if interrupted."""
    spins = 0
    while load_acquire(counters, counter) < value:
        spins += 1
        if spins > _SPINS_BEFORE_SLEEPING:
            if is_stopped(counters):
                return PAST_ANY_END
            nap()
    return load_acquire(counters, counter)
