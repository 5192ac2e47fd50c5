"""One run's use of a Dask cluster.

Every value there is the result of a pure task, so Dask can compute it again if its worker dies.
"""

import math
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from operator import getitem
from typing import Any, TypeAlias
from uuid import uuid4

from coterie.core.errors import CoterieError
from coterie.distributed.connecting import check_versions, client_for
from coterie.runtime.jit import source_digest

# Dask's handle of a value on the cluster.
Future: TypeAlias = Any

_POLL_SECONDS = 0.5
_SECONDS_WITHOUT_WORKERS = 60
# A shard's tasks need several times its size, and a worker holds several shards.
_MEMORY_PER_EDGE_END = 200
_MOST_ENDS_IN_SHARD = 2**28


class Cluster:
    """Submits tasks, and remembers them so that all can be freed.

    Attributes:
        rounds: How often the client has waited for results.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self.rounds = 0
        workers = self._awaited_workers(_POLL_SECONDS * 10)
        check_versions(client)
        self._homes = sorted(workers)
        self._threads: int = sum(worker["nthreads"] for worker in workers.values())
        memory = min((w["memory_limit"] or math.inf) / w["nthreads"] for w in workers.values())
        self._shard_ends = int(min(memory / _MEMORY_PER_EDGE_END, _MOST_ENDS_IN_SHARD))

    def shard_count(self, edge_ends: int) -> int:
        """Return how many shards fit the workers' memory and fill their threads evenly."""
        return self._threads * (edge_ends // (self._shard_ends * self._threads) + 1)

    def submit(self, place: int, task: Callable[..., Any], *arguments: Any) -> Future:
        """Start a task. Those with the same place run on the same worker, while it lives."""
        home = self._homes[place % len(self._homes)]
        return self._kept(
            self._client.submit(
                _checked,
                source_digest(),
                task,
                *arguments,
                key=f"coterie_{task.__name__.strip('_')}-{uuid4().hex}",
                workers=[home],
                allow_other_workers=True,
            )
        )

    def map(self, task: Callable[..., Any], *columns: Sequence[Any]) -> list[Future]:
        """Start a task for each row of the columns, whose number is its place."""
        rows = enumerate(zip(*columns, strict=True))
        return [self.submit(place, task, *arguments) for place, arguments in rows]

    def put(self, value: Any) -> Future:
        """Send a value that many tasks read. Unlike a scattered one, it outlives any worker."""
        return self.submit(0, getitem, [value], 0)

    def computed(self, collections: Sequence[Any]) -> list[Future]:
        """Start computing Dask's delayed values."""
        return list(map(self._kept, self._client.compute(list(collections))))

    def shuffled(self, parcels: Sequence[Future], count: int) -> list[list[Future]]:
        """From a list of parcels for each sender, return a list for each of `count` receivers."""
        senders = list(enumerate(parcels))
        return [
            [self.submit(sender, getitem, sent, receiver) for sender, sent in senders]
            for receiver in range(count)
        ]

    def results(self, futures: Sequence[Future]) -> list[Any]:
        """Wait for small values, and fetch them together."""
        self._wait(futures)
        return list(self._client.gather(futures))

    def each_result(self, futures: list[Future]) -> Iterator[Any]:
        """Fetch large values one at a time, and empty the list."""
        self._wait(futures)
        while futures:
            yield futures.pop(0).result()

    def free(self) -> None:
        """Stop all tasks and forget all values, even those that a traceback still refers to."""
        futures = list(self._futures)
        with suppress(OSError, RuntimeError):  # the scheduler may be gone
            self._client.cancel(futures)
        for future in futures:
            future.release()

    def _kept(self, future: Future) -> Future:
        self._futures.add(future)
        return future

    def _wait(self, futures: Sequence[Future]) -> None:
        from distributed import wait

        self.rounds += 1
        for future in futures:
            while not future.done():
                try:
                    with self._client.as_current():
                        wait([future], _POLL_SECONDS)
                except TimeoutError:
                    self._awaited_workers(_SECONDS_WITHOUT_WORKERS)
            if future.status == "error":
                future.result()

    def _awaited_workers(self, seconds: float) -> dict[str, Any]:
        """Return the workers. Without any, Dask would wait for ever."""
        deadline = time.monotonic() + seconds
        while not (workers := self._client.scheduler_info(n_workers=-1).get("workers")):
            if time.monotonic() > deadline:
                raise CoterieError(f"The Dask cluster has had no worker for {seconds:g} seconds.")
            time.sleep(_POLL_SECONDS / 5)
        return dict(workers)


def _checked(digest: str, task: Callable[..., Any], *arguments: Any) -> Any:
    """A worker may have joined since the versions were compared."""
    if digest != source_digest():
        raise CoterieError("A worker with another version of coterie has joined the cluster.")
    return task(*arguments)


@contextmanager
def cluster_of(client: Any, workers: int | None = None) -> Iterator[Cluster]:
    """Yield the cluster of a client or an address, or a new one of local workers."""
    with ExitStack() as stack:
        client = stack.enter_context(client_for(client, workers))
        from concurrent.futures import CancelledError

        import dask
        from distributed import KilledWorker

        # Arrays by node go through the scheduler on purpose.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"})
        )
        try:
            cluster = Cluster(client)
            stack.callback(cluster.free)
            yield cluster
        except KilledWorker:
            raise CoterieError(
                "One task has killed several Dask workers, most likely by filling their memory; "
                "give them more, or lower finish_edges (--finish-edges)."
            ) from None
        except (CancelledError, OSError):
            if client.status == "running":
                raise
            raise CoterieError("The connection to the Dask scheduler was lost.") from None
