"""What holds of every result of Leiden, checked on the dense modularity matrix."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from graphs import are_connected, example_count, planted, seeds

import coterie as co
from coterie.engine import multilevel, search
from coterie.runtime import jit

NOISE = 1e-9


def small_graphs(kind):
    random = np.random.default_rng(0)
    for seed in range(example_count(300)):
        node_count = int(random.integers(6, 30))
        edge_count = int(node_count * random.uniform(1, 2.5))
        network = nx.gnm_random_graph(node_count, edge_count, seed, directed=kind == "directed")
        if kind == "weighted":
            weights = {edge: random.lognormal() for edge in network.edges}
            nx.set_edge_attributes(network, weights, "weight")
        yield network


def surplus_of(network):
    """Return each two nodes' weight minus their expected weight, in both directions together."""
    matrix = nx.to_numpy_array(network)
    surplus = matrix - np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
    return (surplus + surplus.T) * (1 - np.eye(len(matrix)))


def best_merge(surplus, labels):
    members = np.eye(labels.max() + 1)[labels]
    return np.triu(members.T @ surplus @ members, 1).max()


def best_move(surplus, labels):
    to_each = surplus @ np.eye(labels.max() + 2)[labels]
    return (to_each.max(axis=1) - to_each[np.arange(len(labels)), labels]).max()


def best_split(surplus, members):
    subsets = np.arange(2 ** (len(members) - 1))[:, None] >> np.arange(len(members)) & 1
    return -((subsets @ surplus[np.ix_(members, members)]) * (1 - subsets)).sum(axis=1).min()


every_kind = pytest.mark.parametrize("kind", ["plain", "weighted", "directed"])


@every_kind
@pytest.mark.parametrize("iterations", [1, 2])
def test_communities_are_connected_and_no_two_gain_by_merging(kind, iterations):
    for network in small_graphs(kind):
        found = co.leiden(network, iterations=iterations)
        assert are_connected(co.as_graph(network), found)
        assert best_merge(surplus_of(network), found.labels) < NOISE


def test_the_graph_whose_communities_could_once_be_merged(data):
    graph = co.read(Path(data, "cases", "leiden_mergeable.edges"))
    surplus = surplus_of(graph.to_networkx())
    for seed in range(20):
        assert best_merge(surplus, co.leiden(graph, seed=seed).labels) < NOISE


@seeds(3)
def test_no_merge_gains_on_a_graph_that_is_only_sketched(seed):
    graph = co.as_graph(nx.gnm_random_graph(10_000, 14_000, seed))
    labels, (sources, targets, _) = co.leiden(graph, seed=seed).labels, graph.edges()
    pairs = np.sort(labels[np.column_stack([sources, targets])])
    pairs, weights = np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0, return_counts=True)
    expected = np.bincount(labels, graph.strengths)[pairs].prod(axis=1) / (2 * graph.n_edges)
    assert (weights <= expected + NOISE).all()


@every_kind
def test_a_stable_result_gains_by_no_move_merge_or_split_of_a_small_community(kind):
    for network in small_graphs(kind):
        labels, surplus = co.leiden(network, iterations=-1).labels, surplus_of(network)
        assert max(best_move(surplus, labels), best_merge(surplus, labels)) < NOISE
        for label in np.flatnonzero(np.bincount(labels) <= 16):
            assert best_split(surplus, np.flatnonzero(labels == label)) < NOISE


def test_boundaries_that_creep_along_a_path_do_not_keep_the_search_going():
    path, stages = [(node, node + 1, node + 1.5) for node in range(50_000)], set()
    found = co.leiden(path, iterations=-1, progress=lambda stage, _: stages.add(stage))
    assert len(stages) < 40
    assert found.modularity >= co.leiden(path).modularity


@pytest.mark.parametrize("method", ["leiden", "louvain"])
def test_compiled_searches_equal_those_run_by_python(method, monkeypatch):
    graphs = [co.datasets.karate(), co.as_graph(planted(1000, 5000)), co.as_graph([(0, 0)])]
    monkeypatch.setattr(jit, "CALLS_BEFORE_COMPILING", 0)
    compiled = [getattr(co, method)(graph, iterations=2) for graph in graphs]
    monkeypatch.setattr(search, f"_compiled_{method}", getattr(multilevel, f"{method}_iteration"))
    assert [getattr(co, method)(graph, iterations=2) for graph in graphs] == compiled


def test_a_search_that_keeps_no_coarse_level_is_nearly_as_good(monkeypatch):
    graph = co.as_graph(planted(10_000, 100_000))
    expected = co.leiden(graph).modularity
    monkeypatch.setattr(multilevel, "MAX_KEPT_WORK", 0)
    assert co.leiden(graph).modularity == pytest.approx(expected, abs=0.002)
