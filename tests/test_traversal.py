"""The breadth-first search that all methods share, against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from graphs import groups, multigraphs, planted
from hypothesis import given
from hypothesis import strategies as st

import coterie as co
from coterie.core.traversal import breadth_first, breadth_first_search, spanning_forest
from coterie.engine.objectives.masses import finest_level
from coterie.engine.split import connected_parts
from coterie.runtime.arrays import NO_INDEX
from coterie.runtime.jit import kernel
from coterie.runtime.threads import Team


def rows_of(graph):
    return graph.links.offsets[:-1], graph.links.offsets[1:], graph.links.neighbours


def networkx_within(graph, community):
    """Return the edges inside communities, with each node's neighbours in the same order."""
    start, stop, neighbours = rows_of(graph)
    network = nx.empty_graph(graph.n_nodes, nx.DiGraph)
    for node in range(graph.n_nodes):
        row = neighbours[start[node] : stop[node]].tolist()
        network.add_edges_from(
            (node, other) for other in row if community[other] == community[node]
        )
    return network


def labels_for(graph, data, highest):
    size = graph.n_nodes
    labels = data.draw(st.lists(st.integers(0, highest), min_size=size, max_size=size))
    return np.array(labels, np.uint32)


@kernel
def search_without_parents(start, stop, neighbours, root, labels, new_label, queue):
    return breadth_first_search(start, stop, neighbours, root, labels, new_label, queue, None)


@given(multigraphs(30), st.data())
def test_a_spanning_forest_has_the_order_and_the_parents_of_networkx(network, data):
    graph = co.as_graph(network)
    community = labels_for(graph, data, 2)
    roots = data.draw(st.lists(st.integers(0, graph.n_nodes - 1)))
    within, expected = networkx_within(graph, community), {}
    for root in roots:
        if root not in expected:
            expected |= {root: root} | {
                child: parent for parent, child in nx.bfs_edges(within, root)
            }
    given_community = community.copy()
    order, parent = spanning_forest(*rows_of(graph), np.array(roots, np.uint32), community)
    assert order.tolist() == list(expected)
    assert parent.tolist() == [expected.get(node, NO_INDEX) for node in range(graph.n_nodes)]
    assert np.array_equal(community, given_community)


@pytest.mark.parametrize("node_count", [50, 6000], ids=["small", "with prefetching"])
def test_distances_are_those_of_networkx(node_count):
    graph = co.as_graph(planted(node_count, node_count), nodes=range(node_count))
    network, expected = networkx_within(graph, [0] * node_count), {}
    roots = np.random.default_rng(0).permutation(node_count).astype(np.uint32)
    for root in roots.tolist():
        if root not in expected:
            expected |= nx.single_source_shortest_path_length(network, root)
    order, distances = breadth_first(graph.links, roots)
    assert sorted(order.tolist()) == list(range(node_count))
    assert dict(enumerate(distances.tolist())) == expected


@given(multigraphs(30), st.data())
def test_a_search_ends_when_its_queue_is_full(network, data):
    graph = co.as_graph(network)
    labels, length = labels_for(graph, data, 1), data.draw(st.integers(1, graph.n_nodes))
    expected = list(nx.bfs_tree(networkx_within(graph, labels), 0))[:length]
    expected_labels = labels.copy()
    expected_labels[expected] = 7
    queue = np.empty(length, np.uint32)
    count = search_without_parents(*rows_of(graph), 0, labels, 7, queue)
    assert queue[:count].tolist() == expected
    assert np.array_equal(labels, expected_labels)


@given(multigraphs(30), st.data())
def test_communities_split_into_the_components_of_networkx(network, data):
    graph = co.as_graph(network)
    community = labels_for(graph, data, 3)
    with Team(1) as team:
        part = connected_parts(team, finest_level(graph, "modularity"), community)
    expected = nx.weakly_connected_components(networkx_within(graph, community))
    assert groups(np.flatnonzero(part == label).tolist() for label in set(part)) == groups(expected)
