"""The graphs that the command line names: files, or generated ones."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import coterie as co

_NODES = 200_000


def load_graph(name: str) -> co.Graph:
    """Return a generated graph or a file's, without self-loops, which peers count in other ways."""
    generate = {"lfr": _lfr, "knn": _nearest_neighbours}.get(name)
    graph = co.as_graph(generate(), weight=None) if generate else _read(name)
    sources, targets, weights = graph.edges()
    kept = sources != targets
    return _numbered(graph.n_nodes, sources[kept], targets[kept], weights[kept], graph.directed)


def simple_graph(name: str) -> co.Graph:
    """Return a graph without weights and directions either, for peers that take neither."""
    graph = undirected(load_graph(name))
    return _numbered(graph.n_nodes, *graph.edges()[:2])


def undirected(graph: co.Graph) -> co.Graph:
    """Return a graph with the weights of each edge's two directions summed."""
    return _numbered(graph.n_nodes, *graph.edges()) if graph.directed else graph


def _read(path: str) -> co.Graph:
    """Read any file, or an .npz of `sources`, `targets`, `directed` and perhaps `weights`."""
    if path.endswith(".npz"):
        with np.load(path) as arrays:
            if "sources" in arrays:
                ends = arrays["sources"], arrays["targets"]
                node_count = int(max(column.max() for column in ends)) + 1
                return _numbered(node_count, *ends, arrays.get("weights"), bool(arrays["directed"]))
    return co.read(path)


def _numbered(
    node_count: int, sources: Any, targets: Any, weights: Any = None, directed: bool = False
) -> co.Graph:
    columns = {"source": sources, "target": targets}
    if weights is not None:
        columns["weight"] = weights
    return co.as_graph(pl.DataFrame(columns), directed=directed, nodes=range(node_count))


def planted_edges(edge_count: int) -> NDArray[np.int32]:
    """Return rows with 10 edges a node, 80% inside groups of 200, with names in random order."""
    random, node_count = np.random.default_rng(0), max(edge_count // 2000, 1) * 200
    sources = random.integers(0, node_count, edge_count, np.int32)
    inside = sources // 200 * 200 + random.integers(0, 200, edge_count, np.int32)
    anywhere = random.integers(0, node_count, edge_count, np.int32)
    targets = np.where(random.random(edge_count, np.float32) < 0.8, inside, anywhere)
    return random.permutation(node_count).astype(np.int32)[np.column_stack([sources, targets])]


def _lfr() -> NDArray[np.int64]:
    import networkit as nk

    threads = nk.getMaxNumberOfThreads()
    nk.setNumberOfThreads(1)  # or the seed would not fix the graph
    nk.setSeed(1, False)
    generator = nk.generators.LFRGenerator(_NODES)
    generator.generatePowerlawDegreeSequence(20, 200, -2)
    generator.generatePowerlawCommunitySizeSequence(50, 1000, -1)
    generator.setMu(0.3)
    edges = np.array(list(generator.generate().iterEdges()))
    nk.setNumberOfThreads(threads)
    return edges


def _nearest_neighbours() -> NDArray[np.int64]:
    from scipy.spatial import KDTree

    points = np.random.default_rng(0).random((_NODES, 4))
    nearest = KDTree(points).query(points, 19, workers=-1)[1]
    return np.column_stack([np.repeat(nearest[:, 0], 18), nearest[:, 1:].ravel()])
