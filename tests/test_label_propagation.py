"""Label propagation, in each mode and with each rule for ties."""

from collections import Counter

import networkx as nx
import numba
import numpy as np
import pytest
from graphs import either_weight, groups, multigraphs, planted, random_graph, seeded
from hypothesis import given
from scipy.spatial import KDTree
from sklearn.metrics import normalized_mutual_info_score

import coterie as co
from coterie.algorithms.label_propagation import votes
from coterie.algorithms.label_propagation.ties import KEEPS_LABEL, TAKES_HIGHEST

every_tie_rule = pytest.mark.parametrize("ties", ["keep", "random", "highest", "keep-highest"])
every_mode = pytest.mark.parametrize("mode", ["grow", "semi-sync", "async", "sync"])


def top_labels(graph, labels, node):
    tally = Counter()
    for _, other, weight in graph.edges(node, data="weight"):
        if other != node:
            tally[labels[other]] += weight
    threshold = max(tally.values(), default=0) * (1 - 1e-12)
    return [label for label in tally if tally[label] >= threshold] or [labels[node]]


def is_equilibrium(graph, labels):
    return all(labels[node] in top_labels(graph, labels, node) for node in graph)


@every_mode
@every_tie_rule
@given(multigraphs())
def test_converged_means_equilibrium(mode, ties, graph):
    graph = nx.MultiGraph(list(graph.edges(data=True)))
    result = co.label_propagation(graph, mode=mode, ties=ties, max_sweeps=50)
    assert result.converged is is_equilibrium(graph, result.to_dict())
    assert result.converged or mode == "sync"
    assert (result.notes == co.as_graph(graph).notes) is result.converged


@seeded
@either_weight
@pytest.mark.parametrize("mode", ["semi-sync", "sync"])
@pytest.mark.parametrize("ties", ["highest", "keep-highest"])
def test_deterministic_rules_match_a_naive_implementation(seed, weighted, mode, ties):
    graph = random_graph(seed, weighted, most_nodes=80)
    colors = nx.greedy_color(graph) if mode == "semi-sync" else dict.fromkeys(graph, 0)
    labels = {node: node for node in graph}
    for _ in range(30):
        if is_equilibrium(graph, labels):
            break
        for color in sorted(set(colors.values())):
            tied = {
                node: top_labels(graph, labels, node) for node in graph if colors[node] == color
            }
            for node, best in tied.items():
                if ties == "highest" or labels[node] not in best:
                    labels[node] = max(best)
    result = co.label_propagation(graph, mode=mode, ties=ties, max_sweeps=30)
    assert groups(result) == groups(nx.utils.groups(labels).values())


def test_keep_highest_on_threads_matches_networkx():
    graph = nx.empty_graph(10_000)
    graph.add_edges_from(edge for edge in planted(10_000, 60_000).tolist() if edge[0] != edge[1])
    result = co.label_propagation(graph, ties="keep-highest", threads=3)
    assert groups(result) == groups(nx.community.label_propagation_communities(graph))


@every_mode
@every_tie_rule
def test_threads_change_nothing_in_any_mode(mode, ties):
    graph, options = (
        co.as_graph(planted(10_000, 60_000)),
        {"mode": mode, "ties": ties, "max_sweeps": 9},
    )
    assert len({co.label_propagation(graph, threads=count, **options) for count in (1, 2, 5)}) == 1


@every_tie_rule
@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.star_graph(9), nx.complete_graph(3)])
@pytest.mark.parametrize("mode", ["grow", "semi-sync", "async"])
def test_nothing_oscillates(mode, graph, ties):
    for seed in range(10):
        result = co.label_propagation(graph, mode=mode, ties=ties, seed=seed)
        assert (len(result), result.converged) == (1, True)


def test_synchronous_oscillation_is_reported():
    result = co.label_propagation([(0, 1)], mode="sync")
    assert result.converged is False
    assert result.notes == ("The labels were still changing after 1,000 sweeps.",)


@pytest.mark.parametrize(("ties", "shares"), [("random", [1, 1, 1]), ("highest", [0, 0, 3])])
def test_ties_are_broken_as_asked(ties, shares):
    # After one synchronous sweep, the leaves have the labels 1, 2 and 3, and the hub one of them.
    graph = co.as_graph([(0, 1), (0, 2), (0, 3), (1, 4), (2, 5), (3, 6)])
    options = {"mode": "sync", "ties": ties, "max_sweeps": 1}
    runs = [co.label_propagation(graph, seed=seed, **options).labels for seed in range(300)]
    joined = np.sum([labels[4:] == labels[0] for labels in runs], axis=0)
    assert joined == pytest.approx(np.multiply(shares, 100), rel=0.25)


def uneven_graph(weights, node_count=3000):
    """Return a graph with groups, whose degrees run from 1 to hundreds."""
    random = np.random.default_rng(0)
    network = nx.powerlaw_cluster_graph(node_count, 4, 0.8, seed=0)
    network.add_edges_from((node_count + leaf, leaf) for leaf in range(100))
    draw = {
        "none": lambda: 1,
        "whole": lambda: int(random.integers(1, 4)),
        "tenths": lambda: random.integers(1, 4) / 10,
        "wide": lambda: float(np.exp(random.normal(0, 20))),
        "tiny": lambda: random.integers(1, 4) * 1e-305,
    }[weights]
    nx.set_edge_attributes(network, {edge: draw() for edge in network.edges}, "weight")
    return network


every_weight = pytest.mark.parametrize("weights", ["none", "whole", "tenths", "wide", "tiny"])


@numba.njit(_nrt=False)
def count_votes(links, labels, nodes, ties, memory, outcome):
    scratch = votes.scratch_of(memory, 0)
    votes.count_votes(links, labels, nodes, ties, np.int64(7), scratch)
    for position in range(nodes.size):
        row = outcome[scratch.nodes[position]]
        row[0], row[1] = scratch.winners[position], scratch.runners_up[position]
        row[2], row[3] = scratch.winner_votes[position], scratch.runner_up_votes[position]


@every_weight
@pytest.mark.parametrize("ties", range(4))
@pytest.mark.parametrize("label_count", [2, 9, 1500])
@pytest.mark.parametrize("is_hashed", [False, True])
def test_lanes_and_the_tally_count_the_same_votes_as_a_counter(
    weights, ties, label_count, is_hashed, monkeypatch
):
    if is_hashed:
        monkeypatch.setattr("coterie.engine.tally.MAX_DIRECT_BYTES", 0)
    network = uneven_graph(weights, 1400)
    links, nodes = co.as_graph(network).links, np.arange(len(network), dtype=np.uint32)
    labels = np.random.default_rng(0).integers(label_count, size=len(nodes), dtype=np.uint32)
    memory, (together, alone) = votes.new_vote_scratch(1, links), np.zeros((2, len(nodes), 4))
    count_votes(links, labels, nodes, ties, memory, together)
    for node in nodes:
        count_votes(links, labels, nodes[node : node + 1], ties, memory, alone)
    assert np.array_equal(together, alone)
    for node, (winner, runner_up, winner_votes, next_votes) in enumerate(together):
        tied, tally = top_labels(network, labels, node), Counter({labels[node]: 0})
        for other, values in network[node].items():
            tally[labels[other]] += values["weight"]
        if ties & KEEPS_LABEL and labels[node] in tied:
            assert winner == labels[node]
        else:
            assert winner == max(tied) if ties & TAKES_HIGHEST else winner in tied
        assert winner_votes == pytest.approx(tally.pop(winner), rel=1e-9, abs=0)
        second = max(tally.values(), default=0)
        assert next_votes >= second * (1 - 1e-9)
        if runner_up != winner:
            assert [next_votes, tally[runner_up]] == pytest.approx([second] * 2, rel=1e-9, abs=0)


@every_weight
@pytest.mark.parametrize("mode", ["grow", "semi-sync", "async"])
@pytest.mark.parametrize("max_sweeps", [1, 5, 11, 14, 1000])
def test_no_skipped_node_lacks_a_top_label(weights, mode, max_sweeps):
    network = uneven_graph(weights)
    result = co.label_propagation(network, mode=mode, max_sweeps=max_sweeps)
    assert result.converged is is_equilibrium(network, result.to_dict())
    assert result.converged or max_sweeps < 1000


@pytest.mark.parametrize("weights", ["none", "tenths"])
def test_threads_change_nothing_where_labels_grow(weights):
    graph = co.as_graph(uneven_graph(weights, 20_000))
    for seed in range(3):
        assert len({co.label_propagation(graph, threads=n, seed=seed) for n in (1, 2, 5)}) == 1


def nearest_neighbours(count):
    points = np.random.default_rng(0).random((count, 3))
    nearest = KDTree(points).query(points, 11)[1]
    pairs = np.column_stack([np.repeat(nearest[:, 0], 10), nearest[:, 1:].ravel()])
    return co.as_graph(pairs, weight=None)


@pytest.mark.parametrize(
    "build", [lambda: nx.grid_2d_graph(80, 80), lambda: nearest_neighbours(20_000)]
)
def test_labels_grow_on_meshes(build):
    graph = co.as_graph(build())
    grown, plain = co.label_propagation(graph), co.label_propagation(graph, mode="semi-sync")
    assert grown.converged
    assert grown.modularity > plain.modularity + 0.15


@pytest.mark.parametrize("weight", [1, 0.1])
@pytest.mark.parametrize("size", [3, 4, 5])
def test_growth_spares_small_cliques(size, weight):
    ring = nx.ring_of_cliques(1000, size)
    nx.set_edge_attributes(ring, weight, "weight")
    grown, plain = (len(co.label_propagation(ring, mode=mode)) for mode in ("grow", "semi-sync"))
    # Any mode merges a few of the cliques, when a node first copies across a bridge.
    assert grown > (0.9 if size == 3 else 0.95) * plain


def test_growth_spares_weak_planted_communities():
    graph, truth = co.generate.lfr(10_000, mixing=0.6)
    grown, plain = (
        normalized_mutual_info_score(truth.labels, co.label_propagation(graph, mode=mode).labels)
        for mode in ("grow", "semi-sync")
    )
    assert grown > plain - 0.02


@every_tie_rule
def test_the_result_records_the_mode_that_auto_chose(ties):
    graph, mode = planted(500, 2000), "grow" if ties == "keep" else "semi-sync"
    assert co.label_propagation(graph, ties=ties) == co.label_propagation(
        graph, ties=ties, mode=mode
    )


def test_the_scratch_memory_follows_the_degree_and_not_the_node_count():
    small, large = (co.as_graph(nx.cycle_graph(count)).links for count in (5000, 50_000))
    sizes = [
        [np.size(part) for part in (*scratch[:-1], *scratch.tallies)]
        for scratch in (votes.new_vote_scratch(1, links) for links in (small, large))
    ]
    assert sizes[0] == sizes[1]


@seeded
@either_weight
def test_a_small_graph_gives_one_result_with_and_without_progress(seed, weighted):
    graph, stages = random_graph(seed, weighted), []
    reported = co.label_propagation(
        graph, seed=seed, progress=lambda stage, _: stages.append(stage)
    )
    assert stages
    assert co.label_propagation(graph, seed=seed) == reported
