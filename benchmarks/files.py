"""Time whole jobs on generated files: reading, start-up, file to file, and growth with size."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest import mock

import networkx as nx
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

import coterie as co
from benchmarks import cluster
from benchmarks.graphs import planted_edges
from benchmarks.measure import process_megabytes, race
from coterie.core.nodes import Nodes
from coterie.io.arrow import strings_of, to_arrow
from coterie.io.columns import node_names
from coterie.io.edges import frames
from coterie.io.read.formats import edge_table
from coterie.runtime.cores import available_threads
from coterie.runtime.threads import Team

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
    if style == "long names":
        address = "https://example.org/people/{}/profile"
        table = table.select(pl.format(address, name).alias(name) for name in table.columns)
    if style == "sparse integers":
        table = table.select(pl.all().cast(pl.Int64) * 1_000_000_007)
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
    """Return a runner of a call, which drops the result unless that is a number of megabytes."""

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


class _CollectedStrings:
    """Stands in for `StringInterner`, and leaves the strings for `_number_with_arrow` to code."""

    def add(self, data: Any, offsets: Any, picks: Any) -> Any:
        strings = strings_of(data, offsets)
        return strings if len(picks) == len(strings) else strings.take(to_arrow(picks))


def _number_with_arrow(team: Team, chunks: list[Any], part_count: int) -> tuple[Nodes, Any]:
    """Dictionary-encode the chunks in parts, a thread for each, then unify and sort the names."""
    bounds = np.linspace(0, len(chunks), part_count + 1).astype(int)
    parts = [pa.chunked_array(chunks[a:b]) for a, b in pairwise(bounds) if a < b]
    work = sum(map(len, parts))
    encoded = team.map(work, lambda part: part.dictionary_encode().chunks, parts)
    dictionaries = [part[-1].dictionary for part in encoded]
    if len(parts) == 1:
        names, codes = dictionaries[0], np.arange(len(dictionaries[0]))
    else:
        unified = pa.concat_arrays(dictionaries).dictionary_encode()
        names, codes = unified.dictionary, unified.indices.to_numpy()
    order = pc.sort_indices(names)
    rank = np.empty(len(order), np.uint32)
    rank[order.to_numpy()] = np.arange(len(order))
    ranks = np.split(rank[codes], np.cumsum(list(map(len, dictionaries)))[:-1])
    tasks = [(rank, chunk) for rank, part in zip(ranks, encoded, strict=True) for chunk in part]
    positions = team.map(work, lambda task: task[0].take(task[1].indices.to_numpy()), tasks)
    names = names.take(order)
    is_text = names.type == pa.string()
    return Nodes(names.to_pylist() if is_text else names.to_numpy()), np.concatenate(positions)


@contextmanager
def _arrow_for_interning(part_count: int) -> Iterator[None]:
    """Make the readers number their nodes with Arrow in place of `io.columns.interning`."""

    def strings(team: Team, _interner: Any, chunks: list[Any], **_options: Any) -> Any:
        return _number_with_arrow(team, chunks, part_count)

    def integers(team: Team, chunks: list[Any]) -> Any:
        wide = [to_arrow(chunk.astype(np.int64, copy=False)) for chunk in chunks]
        return _number_with_arrow(team, wide, part_count)

    replacements = {"StringInterner": _CollectedStrings, "number_strings": strings}
    with (
        mock.patch.multiple(edge_table, **replacements),
        mock.patch.multiple(frames, **replacements),
        mock.patch.object(node_names, "_number_sparse_integers", integers),
    ):
        yield


def _number_columns(table: Any, threads: int) -> Any:
    with Team(threads) as team:
        return frames.number_nodes(team, table.columns)


def _read_edges(path: Path, threads: int) -> Any:
    graph = co.read(path, threads=threads)
    return graph.nodes, graph.links.neighbours


def _interning(folder: Path, edge_count: int, repeats: int) -> None:
    """Compare `io.columns.interning` with Arrow's `dictionary_encode`, alone and within `read`."""
    for style in ("named", "long names", "sparse integers"):
        path = _edge_file(folder, edge_count, style)
        table = pl.read_csv(path, separator=" ").rechunk().to_arrow()
        jobs = {"numbering": partial(_number_columns, table), "read": partial(_read_edges, path)}
        for threads in sorted({1, available_threads()}):
            for name, job in jobs.items():
                runners = {"interning": calling(job, threads)}
                nodes, positions = job(threads)
                for part_count in sorted({1, threads}):
                    with_arrow = _arrow_for_interning(part_count)(job)
                    arrow_nodes, arrow_positions = with_arrow(threads)
                    if arrow_nodes != nodes or not np.array_equal(arrow_positions, positions):
                        raise AssertionError("Arrow numbered the nodes differently")
                    runners[f"Arrow, parts={part_count}"] = calling(with_arrow, threads)
                show(f"{edge_count:,} rows, {style}, {name}, threads={threads}", runners, repeats)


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


# Each benchmark, with its default number of edges.
BENCHMARKS = {
    "reading": (_reading, 10**7),
    "interning": (_interning, 10**7),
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
