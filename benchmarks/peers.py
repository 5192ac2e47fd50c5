"""Other libraries' versions of each method. Converting the graph for them is never timed."""

import random
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import coterie as co

# From a seed to anything that `labels_of` understands.
Runner = Callable[[int], Any]
# From a graph and a number of threads to a runner.
Prepare = Callable[[co.Graph, int], Runner]

OPTIONS: dict[str, dict[str, Any]] = {"spectral": {"k": 10}, "genetic": {"time_limit": 2}}


def labels_of(result: Any) -> Any:
    """Return a result as a label for each node."""
    if hasattr(result, "getPartition"):
        return result.getPartition().getVector()
    if hasattr(result, "as_clustering"):
        result = result.as_clustering()
    return getattr(result, "membership", result)


def _networkit_graph(graph: co.Graph) -> Any:
    import networkit as nk

    sources, targets, _ = graph.edges()
    converted = nk.Graph(graph.n_nodes)
    converted.addEdges((sources.astype(np.uint64), targets.astype(np.uint64)))
    return converted


def _networkit(algorithm: str) -> Prepare:
    def prepare(graph: co.Graph, threads: int) -> Runner:
        import networkit as nk

        nk.setNumberOfThreads(threads)
        converted = _networkit_graph(graph)

        def run(seed: int) -> Any:
            nk.setSeed(seed, False)
            return getattr(nk.community, algorithm)(converted).run()

        return run

    return prepare


def _networkit_once(job: Callable[[Any, Any], Any]) -> Prepare:
    def prepare(graph: co.Graph, threads: int) -> Runner:
        import networkit as nk

        nk.setNumberOfThreads(threads)
        converted = _networkit_graph(graph)
        return lambda _seed: job(nk, converted).run()

    return prepare


def _igraph(job: Callable[[Any], Any]) -> Prepare:
    def prepare(graph: co.Graph, _threads: int) -> Runner:
        import igraph

        converted = igraph.Graph(graph.n_nodes, np.column_stack(graph.edges()[:2]))

        def run(seed: int) -> Any:
            random.seed(seed)
            return job(converted)

        return run

    return prepare


def _networkx(job: Callable[[Any, Any, int], Any]) -> Prepare:
    def prepare(graph: co.Graph, _threads: int) -> Runner:
        import networkx as nx

        return partial(job, nx, graph.to_networkx())

    return prepare


def _scikit_spectral(solver: str) -> Prepare:
    def prepare(graph: co.Graph, _threads: int) -> Runner:
        from sklearn.cluster import spectral_clustering

        warnings.filterwarnings("ignore", module="sklearn")
        options = {"n_clusters": OPTIONS["spectral"]["k"], "eigen_solver": solver}
        matrix = graph.to_scipy()
        return lambda seed: spectral_clustering(matrix, random_state=seed, **options)

    return prepare


def _scipy_linkage(measure: str) -> Prepare:
    """Average linkage on the dense matrix, cut where coterie cuts."""

    def prepare(graph: co.Graph, _threads: int) -> Runner:
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        matrix, degrees = graph.to_scipy(), graph.strengths
        count = len((co.ravasz if measure == "overlap" else co.agglomerative)(graph))

        def run(_seed: int) -> Any:
            alike = (matrix @ matrix + matrix * (measure == "overlap")).tocoo()
            first, second = degrees[alike.row], degrees[alike.col]
            if measure == "overlap":
                alike.data /= np.minimum(first, second) + 1 - matrix[alike.row, alike.col]
            else:
                alike.data /= np.sqrt(first * second)
            apart = 1 - squareform(alike.toarray(), checks=False)
            return fcluster(linkage(apart.clip(0), "average"), count, "maxclust")

        return run

    return prepare


def _infomap(graph: co.Graph, _threads: int) -> Runner:
    from infomap import Infomap

    search = Infomap(two_level=True, silent=True)
    search.add_nodes(range(graph.n_nodes))
    search.add_links(np.column_stack(graph.edges()[:2]).tolist())

    def run(seed: int) -> list[int]:
        modules = search.run(seed=seed + 1).modules()
        return [modules[node] for node in range(graph.n_nodes)]

    return run


def _vieclus(graph: co.Graph, _threads: int) -> Runner:
    import vieclus

    matrix = graph.to_scipy()
    arrays = [1] * graph.n_nodes, matrix.indptr.tolist(), [1] * matrix.nnz, matrix.indices.tolist()
    return lambda seed: vieclus.cluster(*arrays, seed=seed, time_limit=20)[1]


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
PEERS: dict[str, dict[str, Prepare]] = {
    "leiden": {
        "igraph": _igraph(lambda graph: graph.community_leiden("modularity", n_iterations=2)),
        "networkit": _networkit("ParallelLeiden"),
        "piaso": _piaso,
        "libreville": _libreville,
    },
    "louvain": {"networkit": _networkit("PLM")},
    "genetic": {"vieclus": _vieclus},
    "annealing": {"igraph": _igraph(lambda graph: graph.community_spinglass())},
    "infomap": {"infomap": _infomap},
    "label_propagation": {"networkit": _networkit("PLP")},
    "girvan_newman": {"igraph": _igraph(lambda graph: graph.community_edge_betweenness())},
    "greedy_modularity": {"igraph": _igraph(lambda graph: graph.community_fastgreedy())},
    "leading_eigenvector": {"igraph": _igraph(lambda graph: graph.community_leading_eigenvector())},
    "spectral": {solver: _scikit_spectral(solver) for solver in ("amg", "lobpcg", "arpack")},
    "ravasz": {"scipy": _scipy_linkage("overlap")},
    "agglomerative": {"scipy": _scipy_linkage("cosine")},
    "kernighan_lin": {
        "networkx": _networkx(
            lambda nx, graph, seed: nx.community.kernighan_lin_bisection(graph, seed=seed)
        )
    },
    "spectral_bisection": {
        "networkx": _networkx(
            lambda nx, graph, seed: nx.spectral_bisection(graph, method="lobpcg", seed=seed)
        )
    },
    "clique_percolation": {
        "networkx": _networkx(
            lambda nx, graph, _: list(nx.community.k_clique_communities(graph, 3))
        )
    },
    "components": {
        "igraph": _igraph(lambda graph: graph.connected_components()),
        "networkit": _networkit_once(lambda nk, graph: nk.components.ConnectedComponents(graph)),
    },
    "edge_betweenness": {
        "igraph": _igraph(lambda graph: graph.edge_betweenness()),
        "networkit": _networkit_once(
            lambda nk, graph: nk.centrality.Betweenness(graph.indexEdges() or graph, False, True)
        ),
    },
    # Neither peer counts by node, but for its clustering coefficient.
    "triangles": {
        "igraph": _igraph(lambda graph: graph.transitivity_local_undirected()),
        "networkit": _networkit_once(
            lambda nk, graph: nk.centrality.LocalClusteringCoefficient(graph, True)
        ),
    },
    "maximal_cliques": {
        "igraph": _igraph(lambda graph: graph.maximal_cliques()),
        "networkit": _networkit_once(lambda nk, graph: nk.clique.MaximalCliques(graph)),
    },
}
