"""`modularity`, and the forms of partition that it takes."""

import math
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import D, H, P, multigraphs, resolutions
from hypothesis import given
from hypothesis import strategies as st

import coterie as co
from coterie.core.partition import numbered_by_size
from coterie.engine.objectives.modularity import scored_partition
from coterie.runtime.threads import Team

TWO_PAIRS = [(0, 1), (2, 3)]
FOUR_PAIRS = [*TWO_PAIRS, (4, 5), (6, 7)]


@pytest.mark.parametrize(
    ("graph", "partition", "expected"),
    [
        (TWO_PAIRS, [{0, 1}, {2, 3}], 0.5),
        (TWO_PAIRS, [{0, 2}, {1, 3}], -0.5),
        (FOUR_PAIRS, list(map(set, FOUR_PAIRS)), 0.75),
        (FOUR_PAIRS, [{0, 2, 4, 6}, {1, 3, 5, 7}], -0.5),
        (H, P, 71 / 200),
        ([*H, (0, 0)], P, 83 / 242),
        ([*H, (0, 1), (1, 0)], P, 95 / 288),
        (D, [{0, 1, 2}, {3, 4, 5}], 1 / 4),
        (nx.DiGraph(D), [{0, 1, 2}, {3, 4, 5}], 9 / 32),
    ],
)
def test_known_values(graph, partition, expected):
    assert co.modularity(graph, partition) == pytest.approx(expected, abs=1e-15)


@given(multigraphs(), resolutions, st.randoms())
def test_equals_networkx(graph, resolution, random):
    labels = {node: random.randrange(4) for node in graph}
    communities = nx.utils.groups(labels).values()
    expected = nx.community.modularity(graph, communities, resolution=resolution)
    assert co.modularity(graph, labels, resolution=resolution) == pytest.approx(expected, abs=1e-12)


def test_the_clubs_of_karate():
    karate, weighted = co.datasets.karate(), nx.karate_club_graph()
    assert co.modularity(karate, karate.attributes["club"]) == pytest.approx(0.3582, abs=5e-5)
    assert co.modularity(weighted, "club") == pytest.approx(0.3914, abs=5e-5)


def test_is_nan_without_edges():
    assert math.isnan(co.modularity(nx.empty_graph(2), [0, 1]))


@pytest.mark.parametrize(
    "partition",
    [
        [0, 0, 0, 0, 1, 1, 1],
        np.array([-1] * 4 + [10**12] * 3),
        np.array([0.5] * 4 + [2.0] * 3),
        list("aaaabbb"),
        {node: node > 3 for node in reversed(range(7))},
        pd.Series([1, 1, 1, 0, 0, 0, 0], index=range(6, -1, -1)),
        [[4, 5, 6], [], [0, 1, 2, 3]],
        co.leiden(nx.Graph(H[::-1])),
        co.leiden(nx.Graph(H[::-1])).to_frame(),
    ],
)
def test_every_form_of_partition(partition):
    assert co.modularity(H, partition) == pytest.approx(0.355)


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        ([0, 1], "2 labels, but the graph has 7 nodes"),
        ([{0, 1, 2, 3}, {4, 5}], r"leaves out 1 node \(such as 6\)"),
        ([{0, 1, 2, 3, 4}, {4, 5, 6}], r"repeats 1 node \(such as 4\)"),
        ([*P, {"x"}], r"1 node that the graph lacks \(such as 'x'\)"),
        ([0.0] * 6 + [math.nan], "without a label"),
        (np.zeros((7, 2)), "leaves out"),
        (3, "A partition is"),
        ("club", "neither a file nor a node attribute"),
    ],
)
def test_bad_partitions(partition, message):
    with pytest.raises(co.CoterieError, match=message):
        co.modularity(H, partition)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("node_count", [1, 300, 150_000])
def test_results_are_numbered_by_size_and_then_by_first_node(node_count, threads):
    random = np.random.default_rng(node_count)
    # The sizes run from 1 to beyond 2 ** 16, with many ties, and the labels have gaps.
    names = random.permutation(2 * node_count).astype(np.uint32)
    labels = names[random.zipf(1.8, node_count) % node_count]
    edges = random.integers(node_count, size=(node_count, 2))
    graph = co.as_graph(edges, nodes=range(node_count), format="edges")
    with Team(threads) as team:
        result = scored_partition(team, graph, labels)
    ranks = {label: rank for rank, (label, _) in enumerate(Counter(labels.tolist()).most_common())}
    expected = [ranks[label] for label in labels.tolist()]
    assert result.labels.tolist() == numbered_by_size(labels).tolist() == expected
    inside = np.mean(labels[edges[:, 0]] == labels[edges[:, 1]])
    shares = np.bincount(labels[edges.ravel()]) / edges.size
    assert result.modularity == pytest.approx(inside - (shares**2).sum(), abs=1e-14)
    assert result.modularity == co.modularity(graph, result)
    assert result.modularity == scored_partition(Team(1), graph, labels).modularity
