"""Generated graphs."""

import numpy as np
from numpy.typing import NDArray

import coterie as co

_NODES = 200_000


def simple_graph(name: str) -> co.Graph:
    """Return a generated graph, or a file's, without the weights and loops that peers lack."""
    generate = {"lfr": _lfr, "knn": _nearest_neighbours}.get(name)
    graph = co.as_graph(generate() if generate else name, directed=False)
    sources, targets, _ = graph.edges()
    pairs = np.column_stack([sources, targets])[sources != targets]
    return co.as_graph(pairs, nodes=range(graph.n_nodes))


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
