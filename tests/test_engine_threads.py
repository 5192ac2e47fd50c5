"""The engine's steps on several threads, on graphs large enough for batches of many chunks."""

from functools import cache

import numpy as np
import pytest
from graphs import planted, seeds
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import coterie as co
from coterie.engine.level import edges_of
from coterie.engine.move import StoppingRule
from coterie.engine.objectives.masses import MassObjective, finest_level
from coterie.engine.steps import LocalSteps
from coterie.runtime.arrays import identity
from coterie.runtime.grouping import renumber
from coterie.runtime.threads import Team

NODES, THREADS = 6000, 4
pytestmark = pytest.mark.parametrize(
    "kind", ["plain", "weighted", "directed", "signed", "two-mode"]
)
every_seed = seeds(3)


@cache
def case(kind, seed):
    """Return a graph with hubs and loops, some labels and a resolution."""
    random = np.random.default_rng(seed)
    edges = planted(NODES, 80_000, seed)
    edges[:2000, 1] = random.integers(0, 3, 2000)
    if kind == "two-mode":
        edges = [(f"a{source // 2}", f"b{target // 2}") for source, target in edges]
    elif kind != "plain":
        signs = np.where(random.random(len(edges)) < 0.2 * (kind == "signed"), -1, 1)
        edges = np.column_stack([edges, signs * random.integers(1, 9, len(edges)) / 3])
    graph = co.as_graph(
        edges, directed=kind == "directed", signed=kind == "signed", bipartite=kind == "two-mode"
    )
    labels = random.integers(0, [graph.n_nodes, 300, 20][seed], graph.n_nodes).astype(np.uint32)
    renumber(labels, graph.n_nodes)
    return graph, labels, [1.0, 0.5, 3.0][seed]


def membership(labels):
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def quality(graph, labels, resolution):
    """Return modularity in units of edge weight, from the matrix between the communities."""
    matrix = graph.to_scipy()
    if graph.bipartite:
        matrix = sparse.diags_array(1.0 - graph.attributes["mode"]) @ matrix
    elif not graph.directed:
        matrix = (matrix + sparse.diags_array(matrix.diagonal())) / 2
    total = 0.0
    for sign in (1, -1):
        between = membership(labels).T @ (sign * matrix).maximum(0) @ membership(labels)
        by_chance = between.sum(axis=0) @ between.sum(axis=1) / (between.sum() or 1)
        total += sign * (between.trace() - resolution * by_chance)
    return total


def components_within(level, labels):
    sources, targets, _ = edges_of(level)
    inside = labels[sources] == labels[targets]
    entries = np.ones(inside.sum()), (sources[inside], targets[inside])
    return connected_components(sparse.csr_array(entries, shape=(len(labels),) * 2))[1]


@pytest.fixture
def on_threads(thread_counts):
    """Run a step on one thread and on several, check that they agree, and return the outcome."""

    def run(graph, step):
        level, outcomes = finest_level(graph, "modularity"), []
        for count in (1, THREADS):
            thread_counts.clear()
            with Team(count) as team:
                outcomes.append(step(LocalSteps(team), level))
            assert (max(thread_counts) > 1) == (count > 1)
        np.testing.assert_equal(*outcomes)
        return outcomes[1]

    return run


@every_seed
@pytest.mark.parametrize("sweeps", [1, 50])
def test_moves_gain_what_they_predict(kind, seed, sweeps, on_threads):
    graph, labels, resolution = case(kind, seed)

    def move(steps, level):
        moved, order = labels.copy(), steps.order(level, seed)
        assert len(order.cuts) > 32 * THREADS
        everyone = np.ones(len(labels), bool)
        return steps.move(
            level,
            order,
            MassObjective(resolution),
            StoppingRule(sweeps, 0.0),
            moved,
            int(labels.max()) + 1,
            everyone,
        ), moved

    gain, moved = on_threads(graph, move)
    before, after = (quality(graph, found, resolution) for found in (labels, moved))
    assert 0 < gain == pytest.approx(after - before, rel=1e-9)


@every_seed
def test_refinement_gains_with_connected_groups_inside_communities(kind, seed, on_threads):
    graph, labels, resolution = case(kind, seed)
    alone = identity(len(labels))
    group = on_threads(
        graph,
        lambda steps, level: steps.refine(
            level, steps.order(level, seed), MassObjective(resolution), labels
        ),
    )
    assert (labels[group] == labels).all()
    assert co.ari(group, components_within(finest_level(graph, "modularity"), group)) == 1
    assert quality(graph, group, resolution) > quality(graph, alone, resolution)


@every_seed
def test_aggregation_sums_the_edges_between_groups(kind, seed, on_threads):
    graph, labels, _ = case(kind, seed)
    count = int(labels.max()) + 1
    sources, targets, weights = on_threads(
        graph, lambda steps, level: edges_of(steps.aggregate(level, labels, count, None))
    )
    expected = membership(labels).T @ graph.to_scipy() @ membership(labels)
    expected = expected + expected.T * graph.directed
    expected -= sparse.diags_array(expected.diagonal())
    found = sparse.csr_array((weights.astype(float), (sources, targets)), shape=(count, count))
    assert abs(found - expected).max() < 1e-9


@every_seed
def test_parts_are_the_components_of_each_community(kind, seed, on_threads):
    graph, labels, _ = case(kind, seed)
    parts = on_threads(graph, lambda steps, level: steps.parts(level, labels))
    assert co.ari(parts, components_within(finest_level(graph, "modularity"), labels)) == 1
