"""Time whole jobs on generated files: reading, start-up, file to file, and growth with size."""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import networkx as nx
import numpy as np
import polars as pl

import coterie as co
from benchmarks import cluster
from benchmarks.graphs import planted_edges
from benchmarks.measure import process_megabytes, race

_DETECT = [sys.executable, "-m", "coterie", "detect"]
_WRITE_LABELS = """
with open(sys.argv[2], "w") as out:
    out.write("node,community\\n")
    out.writelines(f"{node},{label}\\n" for node, label in enumerate(labels))
"""
# The peers get their fastest readers, which take only numbered nodes.
_SCRIPTS = {
    "igraph": """import sys, igraph
graph = igraph.Graph.Read_Edgelist(sys.argv[1], directed=False)
labels = graph.community_leiden("modularity", n_iterations=2).membership""",
    "networkit": """import sys, networkit as nk
graph = nk.graphio.EdgeListReader(" ", 0).read(sys.argv[1])
labels = nk.community.ParallelLeiden(graph).run().getPartition().getVector()""",
}


def _edge_file(folder: Path, edge_count: int, style: str = "numbered") -> Path:
    path = folder / f"{style}-{edge_count}.txt"
    if path.exists():
        return path
    table = pl.DataFrame(planted_edges(edge_count), schema=["source", "target"])
    if style == "named":
        table = table.select(pl.format("user_{}", name).alias(name) for name in table.columns)
    if style in ("weighted", "untidy"):
        table = table.with_columns(
            weight=np.random.default_rng(0).integers(1, 999, edge_count) / 100
        )
    if style == "untidy":
        padded = table.with_columns(pl.format(" {} ", "target").alias("target"))
        padded.write_csv(
            path, separator=";", decimal_comma=True, line_terminator="\r\n", include_bom=True
        )
    else:
        table.write_csv(path, separator=" ", include_header=style != "numbered")
    return path


def show(title: str, runners: Mapping[str, Callable[[int], Any]], repeats: int) -> None:
    """Print each time, also as a multiple of the first. A runner may return its peak megabytes."""
    timings = race(runners, repeats)
    unit = next(iter(timings.values())).seconds
    print(title)
    for name, (seconds, results) in timings.items():
        memory = f"{max(results):7.0f} MB" if isinstance(results[0], float) else ""
        print(f"  {name:<20}{seconds:9.4f} s {seconds / unit:6.2f}x {memory}", flush=True)


def calling(function: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[int], Any]:
    """Return a runner that passes on only a measured number of megabytes."""

    def run(_seed: int) -> float | None:
        result = function(*arguments, **options)
        return result if isinstance(result, float) else None

    return run


def _reading(folder: Path, edge_count: int, repeats: int) -> None:
    for style in ("numbered", "named", "weighted"):
        path = _edge_file(folder, edge_count, style)
        co.read(path)
        runners = {
            "polars, parse only": calling(
                pl.read_csv, path, separator=" ", has_header=style != "numbered"
            ),
            "coterie": calling(co.read, path),
        }
        if style == "weighted":
            runners["coterie, untidy"] = calling(co.read, _edge_file(folder, edge_count, "untidy"))
        show(f"{edge_count:,} rows, {style}", runners, repeats)


def _formats(folder: Path, edge_count: int, repeats: int) -> None:
    graph = nx.Graph()
    graph.add_edges_from(planted_edges(edge_count).tolist(), weight=1.5)
    paths = {name: folder / f"{edge_count}.{name}" for name in ("gml", "graphml", "gexf", "pajek")}
    for name, path in paths.items():
        if not path.exists():
            getattr(nx, f"write_{name}")(graph, path)
    del graph
    co.read(paths["pajek"])
    for name, path in paths.items():
        runners = {
            "coterie": calling(co.read, path),
            "networkx": calling(getattr(nx, f"read_{name}"), path),
        }
        show(f"{edge_count:,} edges, {name}", runners, repeats)


def _detecting(folder: Path, edge_count: int) -> Callable[[int], Any]:
    return calling(
        process_megabytes, [*_DETECT, _edge_file(folder, edge_count), "-o", folder / "groups.csv"]
    )


def _process(folder: Path, edge_count: int, repeats: int) -> None:
    runners = {"coterie": _detecting(folder, edge_count)}
    runners["coterie"](0)
    for peer, script in _SCRIPTS.items():
        command = [
            sys.executable,
            "-c",
            script + _WRITE_LABELS,
            _edge_file(folder, edge_count),
            folder / "groups.csv",
        ]
        runners[peer] = calling(process_megabytes, command)
    show(f"File to file, {edge_count:,} edges", runners, repeats)


def _scale(folder: Path, edge_count: int, repeats: int) -> None:
    runners = {
        f"{count:,} edges": _detecting(folder, count) for count in (edge_count // 10, edge_count)
    }
    next(iter(runners.values()))(0)
    show("File to file", runners, repeats)


def _startup(_folder: Path, _edge_count: int, repeats: int) -> None:
    warm = calling(process_megabytes, [*_DETECT, "karate"])

    def first_time(seed: int) -> Any:
        with (
            tempfile.TemporaryDirectory() as empty,
            mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty),
        ):
            return warm(seed)

    warm(0)
    show("coterie detect karate", {"warm": warm, "first time": first_time}, repeats)
    show("In Python", {"leiden(karate)": calling(co.leiden, co.datasets.karate())}, 1000)


# Each with its usual count of edges.
BENCHMARKS = {
    "reading": (_reading, 10**7),
    "formats": (_formats, 10**6),
    "process": (_process, 5 * 10**6),
    "scale": (_scale, 10**8),
    "startup": (_startup, 0),
    "cluster-speed": (cluster.speed, 5 * 10**7),
    "cluster-memory": (cluster.memory, 10**8),
}


def run(name: str, edge_count: int | None, folder: Path | None, repeats: int) -> None:
    """Run a benchmark, with its files in `folder` or else in a temporary one."""
    benchmark, usual_count = BENCHMARKS[name]
    with tempfile.TemporaryDirectory() as temporary:
        folder = folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        benchmark(folder, edge_count or usual_count, repeats)
