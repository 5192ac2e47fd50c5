"""Other libraries' versions of each method. Converting the graph for them is never timed."""

import random
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import coterie as co
from benchmarks.calls import OPTIONS, Runner
from benchmarks.measure import timed

# From a graph and a number of threads to a runner, whose results `labels_of` understands.
Prepare = Callable[[co.Graph, int], Runner]


class Peer(NamedTuple):
    """Another library's version of a method.

    Attributes:
        prepare: Converts the graph.
        directed: Whether it is given directions. Otherwise it is given their sum, and its result
            is scored on the directed graph.
        weighted: Whether it runs on a weighted graph. Otherwise it is left out there.
    """

    prepare: Prepare
    directed: bool = False
    weighted: bool = True


def labels_of(result: Any) -> Any:
    """Return a result as a label for each node."""
    if hasattr(result, "getPartition"):
        return result.getPartition().getVector()
    if hasattr(result, "as_clustering"):
        result = result.as_clustering()
    return getattr(result, "membership", result)


def _networkit_graph(graph: co.Graph, weighted: bool) -> Any:
    import networkit as nk

    sources, targets, weights = graph.edges()
    ends = sources.astype(np.uint64), targets.astype(np.uint64)
    converted = nk.Graph(graph.n_nodes, weighted=weighted, directed=graph.directed)
    converted.addEdges((weights.astype(np.float64), ends) if weighted else ends)
    return converted


def _networkit(algorithm: str) -> Prepare:
    def prepare(graph: co.Graph, threads: int) -> Runner:
        import networkit as nk

        nk.setNumberOfThreads(threads)
        converted = _networkit_graph(graph, graph.weighted)

        def run(seed: int) -> Any:
            nk.setSeed(seed, False)
            return getattr(nk.community, algorithm)(converted).run()

        return run

    return prepare


def _networkit_once(job: Callable[[Any, Any], Any]) -> Prepare:
    """A building block, which ignores weights as ours does."""

    def prepare(graph: co.Graph, threads: int) -> Runner:
        import networkit as nk

        nk.setNumberOfThreads(threads)
        converted = _networkit_graph(graph, weighted=False)
        return lambda _seed: job(nk, converted).run()

    return prepare


def _igraph(method: str, *, reads_weights: bool = True, **options: Any) -> Prepare:
    def prepare(graph: co.Graph, _threads: int) -> Runner:
        import igraph

        sources, targets, weights = graph.edges()
        converted = igraph.Graph(graph.n_nodes, np.column_stack([sources, targets]), graph.directed)
        job = partial(getattr(converted, method), **options)
        if reads_weights and graph.weighted:
            job = partial(job, weights=weights.tolist())

        def run(seed: int) -> Any:
            random.seed(seed)  # which is not timed, as it would show on a tiny graph
            return timed(job)

        return run

    return prepare


def _igraph_leiden(graph: co.Graph, threads: int) -> Runner:
    options: dict[str, Any] = {"objective_function": "modularity"}
    if graph.directed:
        # There, igraph 1.0's "modularity" optimises something else, which would flatter ours.
        # CPM with these node weights is directed modularity.
        options = {
            "objective_function": "CPM",
            "resolution": 1 / graph.total_weight,
            "node_weights": graph.out_strengths.tolist(),
            "node_in_weights": (graph.strengths - graph.out_strengths).tolist(),
        }
    return _igraph("community_leiden", n_iterations=2, **options)(graph, threads)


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

    search = Infomap(two_level=True, directed=graph.directed, silent=True)
    search.add_nodes(range(graph.n_nodes))
    search.add_links(np.column_stack(graph.edges()))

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


PEERS: dict[str, dict[str, Peer]] = {
    "leiden": {
        "igraph": Peer(_igraph_leiden, directed=True),
        "networkit": Peer(_networkit("ParallelLeiden")),
        "piaso": Peer(_piaso),
        "libreville": Peer(_libreville),
    },
    "louvain": {
        "networkit": Peer(_networkit("PLM")),
        "igraph": Peer(_igraph("community_multilevel")),
    },
    "genetic": {"vieclus": Peer(_vieclus, weighted=False)},
    "annealing": {"igraph": Peer(_igraph("community_spinglass"))},
    "infomap": {"infomap": Peer(_infomap, directed=True)},
    # Ours sums the directions too. With them, igraph's would pass labels only along the arcs.
    "label_propagation": {
        "networkit": Peer(_networkit("PLP")),
        "igraph": Peer(_igraph("community_label_propagation")),
    },
    "girvan_newman": {"igraph": Peer(_igraph("community_edge_betweenness", reads_weights=False))},
    "greedy_modularity": {"igraph": Peer(_igraph("community_fastgreedy"))},
    "leading_eigenvector": {"igraph": Peer(_igraph("community_leading_eigenvector"))},
    "spectral": {solver: Peer(_scikit_spectral(solver)) for solver in ("amg", "lobpcg", "arpack")},
    "ravasz": {"scipy": Peer(_scipy_linkage("overlap"), weighted=False)},
    "agglomerative": {"scipy": Peer(_scipy_linkage("cosine"), weighted=False)},
    "kernighan_lin": {
        "networkx": Peer(
            _networkx(
                lambda nx, graph, seed: nx.community.kernighan_lin_bisection(graph, seed=seed)
            )
        )
    },
    "spectral_bisection": {
        "networkx": Peer(
            _networkx(
                lambda nx, graph, seed: nx.spectral_bisection(graph, method="lobpcg", seed=seed)
            )
        )
    },
    "clique_percolation": {
        "networkx": Peer(
            _networkx(lambda nx, graph, _: list(nx.community.k_clique_communities(graph, 3)))
        )
    },
    "components": {
        "igraph": Peer(_igraph("connected_components", reads_weights=False)),
        "networkit": Peer(
            _networkit_once(lambda nk, graph: nk.components.ConnectedComponents(graph))
        ),
    },
    "edge_betweenness": {
        "igraph": Peer(_igraph("edge_betweenness", reads_weights=False), directed=True),
        "networkit": Peer(
            _networkit_once(
                lambda nk, graph: nk.centrality.Betweenness(
                    graph.indexEdges() or graph, False, True
                )
            ),
            directed=True,
        ),
    },
    # Neither peer counts by node, but for its clustering coefficient.
    "triangles": {
        "igraph": Peer(_igraph("transitivity_local_undirected", reads_weights=False)),
        "networkit": Peer(
            _networkit_once(lambda nk, graph: nk.centrality.LocalClusteringCoefficient(graph, True))
        ),
    },
    "maximal_cliques": {
        "igraph": Peer(_igraph("maximal_cliques", reads_weights=False)),
        "networkit": Peer(_networkit_once(lambda nk, graph: nk.clique.MaximalCliques(graph))),
    },
}
