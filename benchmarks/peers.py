"""Other libraries' versions of each method. Converting the graph for them is never timed."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as co

# From a seed to anything that `labels_of` understands.
Runner = Callable[[int], Any]


def labels_of(result: Any) -> Any:
    """Return a result as a label for each node."""
    if hasattr(result, "getPartition"):
        return result.getPartition().getVector()
    return getattr(result, "membership", result)


def _networkit_graph(graph: co.Graph) -> Any:
    import networkit as nk

    sources, targets, _ = graph.edges()
    converted = nk.Graph(graph.n_nodes)
    converted.addEdges((sources.astype(np.uint64), targets.astype(np.uint64)))
    return converted


def _networkit(algorithm: str) -> Callable[[co.Graph, int], Runner]:
    def prepare(graph: co.Graph, threads: int) -> Runner:
        import networkit as nk

        nk.setNumberOfThreads(threads)
        converted = _networkit_graph(graph)

        def run(seed: int) -> Any:
            nk.setSeed(seed, False)
            return getattr(nk.community, algorithm)(converted).run()

        return run

    return prepare


def _igraph_leiden(graph: co.Graph, _threads: int) -> Runner:
    import igraph

    converted = igraph.Graph(graph.n_nodes, np.column_stack(graph.edges()[:2]))

    def run(seed: int) -> Any:
        random.seed(seed)
        return converted.community_leiden("modularity", n_iterations=2)

    return run


def _piaso(graph: co.Graph, threads: int) -> Runner:
    from piaso._piaso import leiden_csr

    matrix = graph.to_scipy()
    arrays = matrix.indptr.astype(np.int64), matrix.indices, matrix.data
    return lambda seed: leiden_csr(
        *arrays, graph.n_nodes, n_iterations=2, seed=seed, n_threads=threads
    )[0]


def _libreville(graph: co.Graph, threads: int) -> Runner:
    from cluster_libreville import leiden

    matrix = graph.to_scipy()
    arrays = matrix.indptr.astype(np.int64), matrix.indices, matrix.data
    return lambda seed: leiden(
        arrays, n_iterations=2, seed=seed, threads=threads, check_symmetry=False
    )


# The first peer of each method is the one whose quality it is held to.
PEERS: dict[str, dict[str, Callable[[co.Graph, int], Runner]]] = {
    "leiden": {
        "igraph": _igraph_leiden,
        "networkit": _networkit("ParallelLeiden"),
        "piaso": _piaso,
        "libreville": _libreville,
    },
    "louvain": {"networkit": _networkit("PLM")},
}
