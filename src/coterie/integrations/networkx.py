"""The NetworkX backend, which `backend="coterie"` selects.

Each function has the signature and the meaning of its namesake in NetworkX. Where coterie's result
would mean something else, the function declines by raising `NotImplementedError`, and NetworkX can
fall back on its own code.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import islice, pairwise, starmap, takewhile
from operator import lt, methodcaller
from typing import Any

import networkx as nx
import numpy as np

import coterie as co
from coterie.core.graph import Graph
from coterie.core.nodes import Nodes
from coterie.engine.merging.running_gains import NullModel, merge_by_running_gains
from coterie.io.edges.frames import row_place
from coterie.io.edges.rows import Rows
from coterie.io.objects.networkx import networkx_edges
from coterie.io.read.assemble import assemble
from coterie.io.request import Request
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.grouping import find_roots
from coterie.runtime.progress import report_nothing
from coterie.runtime.threads import Team

# Many callers want only the first splits of Girvan-Newman, so this many are computed one by one,
# before the whole dendrogram is.
_LAZY_SPLITS = 2


def convert_from_nx(graph: Any, **_options: Any) -> Any:
    """Return the graph unconverted. Each call converts it anew, so no cached copy can go stale."""
    return graph


def convert_to_nx(result: Any, **_options: Any) -> Any:
    """Return a result unchanged, since the functions return NetworkX's types already."""
    return result


def _backend_function[**Options, Found](
    function: Callable[Options, Found],
) -> Callable[Options, Found]:
    """Turn a `CoterieError` into `NotImplementedError`, which leaves the call to NetworkX."""

    @wraps(function)
    def run(*args: Options.args, **options: Options.kwargs) -> Found:
        graph = args[0] if args else options["G"]
        # Drop NetworkX's cache of `convert_from_nx`, about which it would warn at the next call.
        (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).pop("coterie", None)
        try:
            return function(*args, **options)
        except co.CoterieError as error:
            raise NotImplementedError(str(error)) from None

    return run


def _decline_if(**reasons: Any) -> None:
    """Decline the call if any of the conditions holds. Its keyword becomes the stated reason."""
    for reason, applies in reasons.items():
        if applies:
            raise NotImplementedError(f"coterie cannot do this with {reason.replace('_', ' ')}.")


def _convert_graph(network: Any, weight: Any, *, is_simple: bool = False) -> Graph:
    """Convert a NetworkX graph, in which an edge without the attribute `weight` weighs 1.

    With `is_simple`, parallel edges become one edge of weight 1.
    """
    _decline_if(a_function_for_weight=callable(weight))
    names, sources, targets, values = networkx_edges(network)
    weights = None
    if weight is not None:
        weights = np.array(list(map(methodcaller("get", weight, 1), values)))
        _decline_if(
            weights_that_are_not_numbers=weights.dtype.kind not in "biuf" or weights.ndim != 1
        )
        weights = weights.astype(np.float64)
    rows = Rows(Nodes(names), sources, targets, weights, row_place, network.is_directed())
    with Team() as team:
        graph = assemble(rows, Request(team, bipartite=False))
    return co.as_graph(graph, weight=None) if is_simple and graph.weighted else graph


def _seed_of(seed: Any) -> int | None:
    """Return a whole number for the random number generator that NetworkX passes as a seed."""
    return int(seed.random() * 2**53) if hasattr(seed, "random") else seed


def _check_max_level(max_level: int | None) -> None:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")


def _louvain_levels(
    network: Any, weight: Any, resolution: float, threshold: float, seed: Any
) -> list[Any]:
    """Return Louvain's levels, up to the first one that gains no more than the threshold."""
    graph = _convert_graph(network, weight)
    levels = co.louvain(graph, resolution=resolution, seed=_seed_of(seed)).levels
    scores = [
        co.modularity(graph, level, resolution=resolution)
        for level in (np.arange(graph.n_nodes), *levels)
    ]
    gaining = list(takewhile(lambda gain: gain > threshold, np.diff(scores)))
    return list(levels[: len(gaining) + 1])


@_backend_function
def louvain_partitions(
    G: Any, weight: Any = "weight", resolution: float = 1, threshold: float = 1e-7, seed: Any = None
) -> Iterator[list[set[Any]]]:
    """Yield Louvain's levels."""
    return map(_ordered_by_first_node, _louvain_levels(G, weight, resolution, threshold, seed))


@_backend_function
def louvain_communities(
    G: Any,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Any]]:
    """Return Louvain's last level."""
    _check_max_level(max_level)
    return _ordered_by_first_node(
        _louvain_levels(G, weight, resolution, threshold, seed)[:max_level][-1]
    )


@_backend_function
def leiden_communities(
    G: Any,
    weight: Any = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
    *,
    metric: str = "modularity",
    theta: float = 0.01,
) -> list[set[Any]]:
    """Return Leiden's communities. NetworkX 3.7 always passes its `metric`, and 3.6 has none."""
    _check_max_level(max_level)
    if metric not in ("cpm", "modularity"):
        raise nx.NetworkXError(f'The metric must be "cpm" or "modularity", not {metric!r}.')
    _decline_if(a_max_level=max_level is not None, another_theta=theta != 0.01)
    options: dict[str, Any] = {
        "objective": metric,
        "resolution": resolution,
        "seed": _seed_of(seed),
    }
    return _ordered_by_first_node(co.leiden(_convert_graph(G, weight), iterations=2, **options))


@_backend_function
def greedy_modularity_communities(
    G: Any, weight: Any = None, resolution: float = 1, cutoff: int = 1, best_n: int | None = None
) -> list[Any]:
    """Merge communities while modularity does not fall, leaving `cutoff` to `best_n` of them."""
    count = len(G)
    if not G.size():
        return [{node} for node in G]
    for name, value in (("cutoff", cutoff), ("best_n", best_n)):
        if value is not None and not 1 <= value <= count:
            raise ValueError(f"{name} must be between 1 and {count}. Got {value}.")
    if best_n is not None and best_n < cutoff:
        raise ValueError(f"Must have best_n >= cutoff. Got {best_n} < {cutoff}")
    if best_n == 1:
        return [set(G)]
    best_n, position = best_n or count, _positions_by_name(G)
    ends, shares, null = _pairs_and_null_model(G, position, weight, resolution)
    parent = merge_by_running_gains(ends, shares, null, cutoff, best_n)
    # Communities of one size are listed in the graph's order of their highest names.
    roots = find_roots(parent).tolist()
    members: dict[int, list[Any]] = {position[node]: [] for node in G}
    for node, at in position.items():
        members[roots[at]].append(node)
    communities = sorted(map(frozenset, filter(None, members.values())), key=len, reverse=True)
    # With more components than best_n, NetworkX joins the largest.
    joined = max(len(communities) - best_n, 0) + 1
    return [frozenset().union(*communities[:joined]), *communities[joined:]]


def _positions_by_name(network: Any) -> dict[Any, int]:
    """Number the nodes in the order of their names, by which NetworkX breaks ties."""
    try:
        names = sorted(network)
        is_ordered = all(starmap(lt, pairwise(names)))
    except TypeError:
        is_ordered = False
    _decline_if(names_that_have_no_order=not is_ordered)
    return {name: at for at, name in enumerate(names)}


def _pairs_and_null_model(
    network: Any, position: dict[Any, int], weight: Any, resolution: float
) -> tuple[Indices, Floats, NullModel]:
    """Return the linked pairs, their shares of the weight, and the null model.

    The last bits decide ties, so the sums come from NetworkX or are taken in its order.
    """
    _decline_if(a_function_for_weight=callable(weight))
    sources, targets, weights = zip(*network.edges(data=weight, default=1), strict=True)
    kinds = {type(resolution), *map(type, weights)}
    _decline_if(
        numbers_that_round_in_another_way=not all(
            issubclass(kind, int | float | np.int64) for kind in kinds
        )
    )
    total = network.size(weight)
    _decline_if(a_total_weight_that_is_zero_or_not_finite=not 0 < abs(total) < math.inf)
    unit: float = 1 / total

    def shares(degrees: Any) -> Floats:
        return np.fromiter(map(dict(degrees(weight=weight)).get, position), np.float64) * unit

    if network.is_directed():
        outgoing, incoming = shares(network.out_degree), shares(network.in_degree)
    else:
        outgoing = shares(network.degree) / 2
        incoming = outgoing.copy()
    first, second = (np.fromiter(map(position.get, side), np.int64) for side in (sources, targets))
    keys = np.minimum(first, second) * len(position) + np.maximum(first, second)
    keys, pair = np.unique(keys, return_inverse=True)
    ends = np.column_stack(np.divmod(keys, len(position))).astype(np.uint32)
    is_pair = ends[:, 0] != ends[:, 1]
    pair_shares = np.bincount(pair, np.array(weights, float)) * unit
    return ends[is_pair], pair_shares[is_pair], NullModel(float(resolution), outgoing, incoming)


@_backend_function
def label_propagation_communities(G: Any) -> Iterable[set[Any]]:
    """Return the communities of semi-synchronous label propagation."""
    graph = _convert_graph(G, None, is_simple=True)
    _decline_if(self_loops=graph.loop_weight)
    # Parallel edges have one vote, but each counts in the degrees that order the colouring.
    _decline_if(parallel_edges=G.is_multigraph() and G.size() > graph.n_edges)
    found = co.label_propagation(graph, ties="keep-highest")
    return dict(enumerate(_ordered_by_first_node(found))).values()


@_backend_function
def asyn_lpa_communities(G: Any, weight: Any = None, seed: Any = None) -> Iterator[set[Any]]:
    """Yield the communities of asynchronous label propagation."""
    graph = _convert_graph(G, weight, is_simple=weight is None)
    _decline_if(self_loops=graph.loop_weight, directions=graph.directed)
    return iter(co.label_propagation(graph, mode="async", seed=_seed_of(seed)))


@_backend_function
def girvan_newman(G: Any, most_valuable_edge: Any = None) -> Iterator[tuple[set[Any], ...]]:
    """Yield the components after each split. Weights play no part."""
    _decline_if(
        a_most_valuable_edge=most_valuable_edge is not None, parallel_edges=G.is_multigraph()
    )
    graph = _convert_graph(G.to_undirected(as_view=True) if G.is_directed() else G, None)
    return (tuple(_ordered_by_first_node(split)) for split in _splits(graph))


def _splits(graph: Graph) -> Iterator[co.Partition]:
    components = co.components(graph)
    if not graph.n_edges:
        yield components
    counts = iter(range(len(components) + 1, graph.n_nodes + 1))
    for k in islice(counts, _LAZY_SPLITS):
        yield co.girvan_newman(graph, k=k, force=True, progress=report_nothing)
    tree = None
    for k in counts:
        tree = tree or co.girvan_newman(graph, force=True, progress=report_nothing).dendrogram
        yield tree.cut(k)  # type: ignore[union-attr]


def _ordered_by_first_node(partition: co.Partition) -> list[set[Any]]:
    """Return the communities in the order of their first nodes, as NetworkX does."""
    communities = list(partition)
    return [communities[label] for label in dict.fromkeys(partition.labels.tolist())]


@_backend_function
def kernighan_lin_bisection(
    G: Any, partition: Any = None, max_iter: int = 10, weight: Any = "weight", seed: Any = None
) -> tuple[set[Any], set[Any]]:
    """Return two halves. As in NetworkX, the first side of `partition` becomes the second half."""
    graph, count = _convert_graph(G, weight), len(G)
    options: dict[str, Any] = {"sizes": (count // 2, count - count // 2)}
    if partition is not None:
        try:
            first, second = map(set, partition)
        except (TypeError, ValueError) as error:
            raise nx.NetworkXError("partition must be two sets") from error
        if not nx.community.is_partition(G, [first, second]):
            raise nx.NetworkXError("partition invalid")
        options = {"initial": [first, second]}
    larger, smaller = co.kernighan_lin(graph, max_sweeps=max_iter, seed=_seed_of(seed), **options)
    if partition is None:
        return larger, smaller
    grown_from_first = max(
        larger, smaller, key=lambda side: (len(side) == len(first), len(side & first))
    )
    return (smaller, larger) if grown_from_first is larger else (larger, smaller)


@_backend_function
def k_clique_communities(G: Any, k: int, cliques: Any = None) -> Iterator[frozenset[Any]]:
    """Yield the communities of clique percolation."""
    if k < 2:
        raise nx.NetworkXError(f"k={k}, k must be greater than 1.")
    _decline_if(given_cliques=cliques is not None, directions=G.is_directed())
    return map(frozenset, co.clique_percolation(_convert_graph(G, None), size=k))


@_backend_function
def modularity(G: Any, communities: Any, weight: Any = "weight", resolution: float = 1) -> float:
    """Return the modularity."""
    graph = _convert_graph(G, weight)
    # Decline before reading `communities`. If it is an iterator, NetworkX would find it exhausted.
    _decline_if(no_edges=not graph.total_weight, a_negative_resolution=resolution < 0)
    communities = list(communities)
    if not nx.community.is_partition(G, communities, backend="networkx"):
        raise nx.community.quality.NotAPartition(G, communities)
    return co.modularity(graph, list(map(list, communities)), resolution=resolution)


@_backend_function
def edge_betweenness_centrality(
    G: Any, k: int | None = None, normalized: bool = True, weight: Any = None, seed: Any = None
) -> dict[Any, float]:
    """Return each edge's betweenness, where every edge has length 1."""
    _decline_if(
        sampling=k is not None, lengths=weight is not None, parallel_edges=G.is_multigraph()
    )
    found = co.edge_betweenness(_convert_graph(G, None), force=True, progress=report_nothing)
    pairs = len(G) * (len(G) - 1) / (1 if G.is_directed() else 2)
    scale = 1 / pairs if normalized and pairs else 1.0
    return {edge: found[edge] * scale for edge in G.edges}
