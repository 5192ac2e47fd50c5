"""Leiden on a Dask cluster: a scheduler and workers in processes of their own, on loopback."""

import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil

import coterie as co
from benchmarks.graphs import planted_edges, simple_graph
from benchmarks.measure import process_megabytes, race, status_megabytes
from coterie.distributed.methods import job_for, prepared

_DETECT = [sys.executable, "-m", "coterie", "detect"]
_LOW_THRESHOLD = 10_000
_MEMORY_SHARE = 0.4


@contextmanager
def _cluster(workers: int, memory: int = 0) -> Iterator[Any]:
    """Yield a client of one-thread workers that have compiled their kernels."""
    from distributed import Client

    with tempfile.TemporaryDirectory() as folder:
        dask = [sys.executable, "-m", "dask"]
        shared = ["--scheduler-file", f"{folder}/scheduler.json", "--host", "127.0.0.1"]
        shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        sizes = [
            "--nworkers",
            str(workers),
            "--nthreads",
            "1",
            "--memory-limit",
            str(memory or "auto"),
        ]
        processes = [
            subprocess.Popen([*dask, *words, *shared], stderr=subprocess.DEVNULL)
            for words in (["scheduler", "--port", "0"], ["worker", *sizes])
        ]
        try:
            with Client(scheduler_file=f"{folder}/scheduler.json") as client:
                client.wait_for_workers(workers)
                co.distributed.leiden(
                    _parquet(Path(folder), 10**6), client=client, finish_edges=10**5
                )
                yield client
        finally:
            for process in reversed(processes):
                process.terminate()
                process.wait()


def _parquet(folder: Path, edge_count: int, share: float = 1.0) -> Path:
    path = folder / f"planted-{edge_count}-{share}.parquet"
    if not path.exists():
        edges = planted_edges(edge_count)[: int(edge_count * share)]
        pl.DataFrame(edges, schema=["source", "target"]).write_parquet(path, row_group_size=2**20)
    return path


def quality(names: list[str], repeats: int) -> None:
    """Print Q less the local run's, with the ids as they are and shuffled."""
    with _cluster(2) as client, tempfile.TemporaryDirectory() as folder:
        for name in names:
            graph, path, gaps = simple_graph(name), Path(folder, "edges.parquet"), []
            sources, targets, _ = graph.edges()
            for ids in (
                np.arange(graph.n_nodes),
                np.random.default_rng(0).permutation(graph.n_nodes),
            ):
                pl.DataFrame({"source": ids[sources], "target": ids[targets]}).write_parquet(path)
                options = {"client": client, "finish_edges": _LOW_THRESHOLD}
                differences = [
                    co.distributed.leiden(path, seed=seed, **options).modularity
                    - co.leiden(path, seed=seed).modularity
                    for seed in range(repeats)
                ]
                gaps.append(f"{np.mean(differences):+.4f} (at least {min(differences):+.4f})")
            print(f"{Path(name).name:<26}{gaps[0]}, shuffled {gaps[1]}", flush=True)


def _bytes_on_loopback() -> int:
    return int(psutil.net_io_counters(pernic=True)["lo"].bytes_sent)


def _processor_seconds(client: Any) -> np.ndarray:
    """Return those of the client and the scheduler together, and those of all workers."""

    def used() -> float:
        return time.process_time()

    return np.array([used() + client.run_on_scheduler(used), sum(client.run(used).values())])


def _measured_run(client: Any, path: Path, folder: Path) -> str:
    before, seconds, shared = _bytes_on_loopback(), _processor_seconds(client), []
    with job_for(path, client, None, False, {}) as job:
        put = job.cluster.put
        job.cluster.put = lambda value: shared.append(len(pickle.dumps(value))) or put(value)
        result = prepared(co.distributed.leiden, {})(job)
    result.save(f"{folder}/groups/")
    centre, workers = _processor_seconds(client) - seconds
    return (
        f"Q {result.modularity:.4f}, {job.cluster.rounds} rounds, "
        f"{(_bytes_on_loopback() - before) / 1e9:.1f} GB moved, "
        f"{sum(shared) / 1e9:.2f} GB of arrays by node for each worker; "
        f"processor seconds: client and scheduler {centre:.0f}, workers {workers:.0f}"
    )


def speed(folder: Path, edge_count: int, repeats: int) -> None:
    """Time two workers against two threads, from a file to a file."""
    path = _parquet(folder, edge_count)

    def local(_seed: int, path: Path = path) -> str:
        result = co.leiden(co.read(path, threads=2), threads=2)
        result.save(folder / "groups.parquet")
        return f"Q {result.modularity:.4f}"

    local(0, _parquet(folder, 10**6))
    with _cluster(2) as client:
        runners = {
            "two threads": local,
            "two workers": lambda _: _measured_run(client, path, folder),
        }
        timings = race(runners, repeats)
    for name, (seconds, results) in timings.items():
        ratio = seconds / timings["two threads"].seconds
        print(f"{name}: {seconds:.1f} s, {ratio:.2f}x, {results[0]}")


def memory(folder: Path, edge_count: int, _repeats: int) -> None:
    """Run on four workers that each have a share of the memory that the local run needs."""
    path, output = _parquet(folder, edge_count), ["-o", f"{folder}/groups/"]
    local = process_megabytes([*_DETECT, path, *output])
    print(f"One process: {local:.0f} MB, Q {co.load(output[1]).modularity:.4f}", flush=True)
    with _cluster(4, int(local * _MEMORY_SHARE * 1e6)) as client:
        workers = client.nthreads().keys()
        for share in (0.5, 1.0):  # of the edges, among the same nodes
            command = [*_DETECT, _parquet(folder, edge_count, share), *output]
            started, before = time.perf_counter(), _bytes_on_loopback()
            own = process_megabytes([*command, "--scheduler", client.scheduler.address])
            print(
                f"{int(edge_count * share):,} edges: {time.perf_counter() - started:.0f} s, "
                f"Q {co.load(output[1]).modularity:.4f}, "
                f"{(_bytes_on_loopback() - before) / 1e9:.1f} GB moved; MB: client {own:.0f}, "
                f"scheduler {client.run_on_scheduler(status_megabytes, 'VmHWM'):.0f}, "
                f"workers {max(client.run(status_megabytes, 'VmHWM').values()):.0f} of "
                f"{local * _MEMORY_SHARE:.0f}, {len(workers - client.nthreads().keys())} restarted",
                flush=True,
            )
        print(_measured_run(client, path, folder), flush=True)
