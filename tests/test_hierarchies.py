"""Girvan-Newman, greedy modularity, Ravasz, agglomerative clustering, and their dendrograms."""

import pickle
from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pytest
from graphs import H, either_weight, groups, multigraphs, planted, random_graph, seeded, seeds
from hypothesis import given
from scipy.cluster import hierarchy
from scipy.spatial import distance

import coterie as co

KARATE = co.datasets.karate()
every_hierarchy = pytest.mark.parametrize(
    "method", [co.girvan_newman, co.greedy_modularity, co.ravasz, co.agglomerative]
)
every_linkage = pytest.mark.parametrize("linkage", ["average", "single", "complete"])


def merges_of(tree):
    """Yield the groups before each merge, the two that merge, and the height."""
    unmerged = {node: [node] for node in range(len(tree.nodes))}
    for step, (first, second, height, _) in enumerate(tree.linkage, len(tree.nodes)):
        yield list(unmerged.values()), unmerged[first], unmerged[second], height
        unmerged[step] = unmerged.pop(first) + unmerged.pop(second)


@every_hierarchy
@given(multigraphs())
def test_dendrogram_is_valid_and_knows_every_levels_modularity(method, graph):
    result, node_count = method(graph), len(graph)
    tree = result.dendrogram
    assert tree.linkage.shape == (node_count - 1, 4)
    if node_count > 1:
        assert hierarchy.is_valid_linkage(tree.linkage)
        assert hierarchy.is_monotonic(tree.linkage)
        assert hierarchy.to_tree(tree.linkage).count == node_count
    scores = [nx.community.modularity(graph, tree.cut(k)) for k in range(node_count, 0, -1)]
    assert tree.modularities == pytest.approx(scores, abs=1e-12)
    assert result.modularity == tree.cut().modularity == pytest.approx(max(scores), abs=1e-12)
    assert list(result) == list(tree.cut())


@every_hierarchy
def test_cuts_are_scipys_and_record_how_to_repeat_them(method):
    tree = pickle.loads(pickle.dumps(method(KARATE))).dendrogram
    levels = [unmerged for unmerged, *_ in merges_of(tree)]
    for k in (2, 5, 34):
        cut = tree.cut(k)
        assert groups(cut) == groups(levels[34 - k])
        repeated = co.detect(KARATE, cut.method, **cut.params)
        assert (list(repeated), repeated.params) == (list(cut), cut.params)
    assert hierarchy.fcluster(tree.linkage, 1, "maxclust").max() == 1
    for k in (0, 35, 1.5):
        with pytest.raises(co.CoterieError, match="k "):
            tree.cut(k)


@every_hierarchy
def test_components_merge_last(method):
    tree = method(H[:-1]).dendrogram
    assert [len(tree.cut(k)) for k in range(1, 8)] == list(range(1, 8))
    assert list(tree.cut(2)) == [{0, 1, 2, 3}, {4, 5, 6}]


def literal_girvan_newman(graph):
    graph, levels = graph.copy(), {}
    while True:
        parts = groups(nx.connected_components(graph))
        levels.setdefault(len(parts), parts)
        if not graph.edges:
            return levels
        counts = nx.edge_betweenness_centrality(graph, normalized=False)
        scores = {edge: count / graph.edges[edge]["weight"] for edge, count in counts.items()}
        best = max(scores.values()) * (1 - 1e-11)
        graph.remove_edge(*min(sorted(edge) for edge in scores if scores[edge] >= best))


@seeded
@either_weight
def test_girvan_newman_is_the_literal_one(seed, weighted):
    graph = random_graph(seed, weighted)
    tree = co.girvan_newman(graph).dendrogram
    for k, parts in literal_girvan_newman(graph).items():
        assert groups(tree.cut(k)) == groups(co.girvan_newman(graph, k=k)) == parts


def test_girvan_newman_on_threads_agrees_with_igraph():
    edges = np.unique(np.sort(planted(300, 1600)), axis=0)
    graph = co.as_graph(edges[edges[:, 0] != edges[:, 1]], nodes=range(300))
    expected = igraph.Graph(300, np.column_stack(graph.edges()[:2])).community_edge_betweenness()
    assert groups(co.girvan_newman(graph, k=6, threads=2)) == groups(expected.as_clustering(6))


def test_girvan_newman_on_known_graphs():
    result = co.girvan_newman(KARATE)
    assert round(result.modularity, 4) == 0.4013
    assert result.dendrogram.cut(2).sizes.tolist() == [19, 15]
    cycle = [(node, (node + 1) % 6, 1 if node in (1, 4) else 9) for node in range(6)]
    assert groups(co.girvan_newman(cycle, k=2)) == groups([{5, 0, 1}, {2, 3, 4}])


def test_girvan_newman_stops_at_k():
    stages = []
    result = co.girvan_newman(H, k=2, progress=lambda stage, _: stages.append(stage))
    assert (stages[-1], result.dendrogram) == ("Removed 1 edge", None)


@pytest.mark.parametrize("options", [{}, {"k": 10}])
def test_girvan_newman_refuses_a_large_graph_unless_forced(options):
    graph = co.as_graph(planted(30_000, 300_000))
    with pytest.raises(co.CoterieError, match=r"roughly [\d,]+ (hours|days).*leiden.*force=True"):
        co.girvan_newman(graph, **options)

    def interrupt(_stage, _share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        co.girvan_newman(graph, force=True, progress=interrupt, **options)


@seeded
@either_weight
@pytest.mark.parametrize("resolution", [1, 0.4])
@pytest.mark.parametrize("directed", [False, True])
def test_greedy_always_takes_the_best_linked_pair(seed, weighted, resolution, directed):
    matrix = nx.to_numpy_array(random_graph(seed, weighted, most_nodes=25))
    matrix = np.triu(matrix) + np.tril(matrix) * (0.5 if directed else 1)
    q_terms = matrix - resolution * np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
    q_terms, gaining = q_terms + q_terms.T, 0
    result = co.greedy_modularity(co.as_graph(matrix), resolution=resolution)
    for unmerged, first, second, _ in merges_of(result.dendrogram):
        pairs = [np.ix_(*pair) for pair in combinations(unmerged, 2)]
        if gains := [q_terms[pair].sum() for pair in pairs if matrix[pair].any()]:
            assert q_terms[np.ix_(first, second)].sum() == pytest.approx(max(gains), abs=1e-12)
            gaining += max(gains) > 1e-12
    assert len(result) == len(matrix) - gaining


def test_greedy_on_a_larger_graph_agrees_with_networkx():
    edges = planted(1500, 6000)
    graph = co.as_graph(np.column_stack([edges, np.random.default_rng(0).random(len(edges))]))
    expected = nx.community.greedy_modularity_communities(graph.to_networkx(), weight="weight")
    assert groups(co.greedy_modularity(graph)) == groups(expected)


def hub_matrix(shape, random):
    """Return 420 nodes with a few random edges, and hubs whose rows are long enough to index."""
    matrix = 1.0 * (random.random((420, 420)) < 0.001)
    if shape == "one in, one out":
        matrix[0], matrix[:300, 1] = 1, 1
    elif shape == "shared leaves":
        matrix[:3, 2:] = 1
    elif shape == "mixed directions":
        is_outgoing = random.random((4, 420)) < 0.5
        matrix[:4], matrix[:, :4] = is_outgoing, ~is_outgoing.T
    elif shape == "leaves with tails":
        matrix[:2, 2:211], matrix[range(2, 211), range(211, 420)] = 1, 0.2
    else:  # the leaves also merge with each other, in between the merges of the hubs
        matrix[:5] = random.random((5, 420)) < 0.6
        matrix += (random.random((420, 420)) < 0.004) * random.uniform(0.2, 1.2, (420, 420))
    return matrix


@either_weight
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("resolution", [0, 0.3, 1, 2.5])
@pytest.mark.parametrize(
    "shape",
    ["one in, one out", "shared leaves", "mixed directions", "leaves with tails", "linked leaves"],
)
def test_greedy_takes_the_best_pair_at_hubs_too(weighted, directed, resolution, shape):
    random = np.random.default_rng(0)
    matrix = hub_matrix(shape, random)
    matrix *= random.uniform(0.1, 5, matrix.shape) if weighted else 1
    matrix = matrix if directed else matrix + matrix.T
    np.fill_diagonal(matrix, 0)
    linkage = co.greedy_modularity(matrix, resolution=resolution).dendrogram.linkage
    q_terms = matrix - resolution * np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
    q_terms, is_linked, row_of = q_terms + q_terms.T, matrix + matrix.T > 0, list(range(420))
    for pair in linkage[:, :2].astype(int):
        first, second = (row_of[group] for group in pair)
        assert q_terms[first, second] == pytest.approx(q_terms[is_linked].max(), abs=1e-9)
        for table in (q_terms, q_terms.T, is_linked, is_linked.T):
            table[first] += table[second]
        is_linked[second] = is_linked[:, second] = is_linked[first, first] = False
        row_of.append(first)


@either_weight
@pytest.mark.parametrize("hub_count", [1, 2, 5])
def test_greedy_does_not_scan_a_hubs_row_for_each_leaf(weighted, hub_count):
    hubs, leaves = np.divmod(np.arange(hub_count * 50_000), 50_000)
    weights = 1 + weighted * np.random.default_rng(0).integers(100, size=len(hubs))
    graph, shares = co.as_graph(np.column_stack([hubs, hub_count + leaves, weights])), []
    co.greedy_modularity(graph, progress=lambda _, share: shares.append(share))
    # Progress is reported after a fixed amount of work, so the reports measure the work.
    assert 2 <= len(shares) < 15


def test_greedy_on_known_graphs(data):
    assert round(co.greedy_modularity(KARATE).modularity, 4) == 0.3807
    books = co.read(data / "sci_fi_final_edgelist.csv", weight=None)
    assert round(co.greedy_modularity(books).modularity, 6) == 0.476163


def distances(matrix, metric):
    if metric == "overlap":
        matrix = matrix / matrix.max()
        strengths = matrix.sum(axis=1)
        return 1 - (matrix @ matrix + matrix) / (
            np.minimum.outer(strengths, strengths) + 1 - matrix
        )
    with np.errstate(invalid="ignore"):
        if metric == "jaccard":
            pairs = matrix[:, None], matrix[None]
            found = 1 - np.minimum(*pairs).sum(axis=2) / np.maximum(*pairs).sum(axis=2)
        else:
            found = distance.cdist(matrix, matrix, metric)
    return np.nan_to_num(found, nan=1)


def clustered(graph, metric, linkage):
    if metric == "overlap":
        return co.ravasz(graph, linkage=linkage).dendrogram
    return co.agglomerative(graph, metric=metric, linkage=linkage).dendrogram


every_metric = pytest.mark.parametrize("metric", ["overlap", "cosine", "jaccard", "euclidean"])


@seeds(8)
@either_weight
@every_linkage
@every_metric
def test_linkage_always_takes_the_closest_pair(seed, weighted, linkage, metric):
    graph = random_graph(seed, weighted, most_nodes=25)
    if metric != "overlap":
        graph.add_edge(0, 0, weight=1)
    pairwise = distances(nx.to_numpy_array(graph), metric)
    combine = {"average": np.mean, "single": np.min, "complete": np.max}[linkage]
    for unmerged, first, second, height in merges_of(clustered(graph, metric, linkage)):
        closest = min(combine(pairwise[np.ix_(*pair)]) for pair in combinations(unmerged, 2))
        assert [height, combine(pairwise[np.ix_(first, second)])] == pytest.approx([closest] * 2)


@every_linkage
@every_metric
def test_heights_on_a_larger_graph_are_scipys(linkage, metric):
    edges = planted(200, 1500)
    edges = np.column_stack([edges, np.random.default_rng(0).random(len(edges))])
    graph = co.as_graph(edges[edges[:, 0] != edges[:, 1]])
    pairwise = distance.squareform(distances(graph.to_scipy().toarray(), metric), checks=False)
    expected = hierarchy.linkage(pairwise, linkage)
    assert clustered(graph, metric, linkage).linkage[:, 2] == pytest.approx(expected[:, 2])


def test_groups_with_nothing_in_common_merge_along_edges():
    graph = nx.path_graph(12)
    halves = co.ravasz(graph, linkage="complete", k=2)
    assert all(nx.is_connected(graph.subgraph(half)) for half in halves)


@pytest.mark.parametrize("metric", ["overlap", "cosine", "euclidean"])
def test_quadratic_memory_is_refused_with_an_estimate(metric):
    star = np.column_stack([np.zeros(100_000, int), np.arange(1, 100_001)])
    with pytest.raises(co.CoterieError, match=r"about 135\.0 GB.*greedy_modularity"):
        clustered(star, metric, "average")
