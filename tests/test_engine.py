"""The engine's steps, each against the objective's definition."""

import networkx as nx
import numpy as np
import pytest
from graphs import (
    D,
    H,
    W,
    are_connected,
    groups,
    labelled_graphs,
    multigraphs,
    objectives,
    planted,
    quality,
    resolutions,
    signed_graphs,
    two_mode_graphs,
)
from hypothesis import given
from hypothesis import strategies as st

import coterie as co
from coterie.engine import tally
from coterie.engine.aggregate import aggregate
from coterie.engine.move import StoppingRule, form_groups, move_nodes
from coterie.engine.objectives.masses import MassObjective, finest_level
from coterie.engine.order import visiting_order
from coterie.engine.propose import new_workspace
from coterie.engine.split import connected_parts
from coterie.runtime.arrays import identity
from coterie.runtime.grouping import renumber
from coterie.runtime.jit import kernel
from coterie.runtime.simd import LANES, load, store
from coterie.runtime.simd_generic import log
from coterie.runtime.threads import Team

TEAM = Team(1)
every_kind = pytest.mark.parametrize("kind", [multigraphs(), signed_graphs(), two_mode_graphs()])


def move(level, labels, resolution, visited, sweeps):
    order, stop = visiting_order(TEAM, level, 0), StoppingRule(sweeps, 0.0)
    objective = MassObjective(resolution)
    return move_nodes(TEAM, level, order, objective, stop, labels, len(labels), visited)


def sets_of(labels):
    return groups(nx.utils.groups(dict(enumerate(labels.tolist()))).values())


def check_each_single_move(graph, labels, resolution, objective):
    level, before = finest_level(graph, objective), quality(graph, labels, resolution, objective)
    close = {"abs": 1e-9 * graph.absolute_weight}
    for node in range(graph.n_nodes):
        moved, only = labels.copy(), np.arange(graph.n_nodes) == node
        options = [np.where(only, label, labels) for label in (*labels, graph.n_nodes)]
        best = max(quality(graph, option, resolution, objective) for option in options)
        gain = move(level, moved, resolution, only, sweeps=1)
        assert gain == pytest.approx(quality(graph, moved, resolution, objective) - before, **close)
        assert gain == pytest.approx(best - before, **close)


@pytest.mark.parametrize(("edges", "directed"), [(H, False), (W, False), (D, True)])
@pytest.mark.parametrize("group_count", [1, 2, 3, 6])
def test_gains_on_the_small_graphs_with_loops(edges, directed, group_count):
    graph = co.as_graph([*edges, (0, 0), (4, 4, 2)], directed=directed)
    check_each_single_move(graph, identity(graph.n_nodes) % group_count, 1.0, "modularity")


@every_kind
@given(drawn=st.data(), resolution=resolutions, objective=objectives)
def test_a_node_makes_its_best_move_and_predicts_the_gain(kind, drawn, resolution, objective):
    check_each_single_move(*drawn.draw(labelled_graphs(kind)), resolution, objective)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("sweeps", [1, 2, 50])
def test_moves_decided_in_batches_still_predict_their_gain(directed, sweeps):
    graph = co.as_graph(planted(1500, 40_000), directed=directed)
    labels, everyone = identity(graph.n_nodes), np.ones(graph.n_nodes, bool)
    before = quality(graph, labels)
    gain = move(finest_level(graph, "modularity"), labels, 1.0, everyone, sweeps)
    assert gain == pytest.approx(quality(graph, labels) - before, rel=1e-9)
    sources, targets, _ = graph.edges()
    crossing = labels[sources] != labels[targets]
    assert everyone[sources[crossing]].all()
    assert everyone[targets[crossing]].all()


@every_kind
@given(drawn=st.data(), resolution=resolutions, objective=objectives)
def test_aggregation_keeps_the_objective(kind, drawn, resolution, objective):
    graph, group = drawn.draw(labelled_graphs(kind))
    level, count = finest_level(graph, objective), renumber(group, graph.n_nodes)
    coarse = aggregate(TEAM, level, group, count)

    expected = np.eye(count)[group].T @ graph.to_scipy().toarray() @ np.eye(count)[group]
    expected = (expected + expected.T * graph.directed) * (1 - np.eye(count))
    found = np.zeros((count, count))
    for node, edges in enumerate(map(slice, coarse.start, coarse.stop, strict=False)):
        found[node, coarse.neighbours[edges]] = coarse.weights[edges]
    assert found == pytest.approx(expected, abs=1e-9)

    labels = identity(count)
    gain = move(coarse, labels, resolution, np.ones(count, bool), sweeps=10)
    before, after = (
        quality(graph, found, resolution, objective) for found in (group, labels[group])
    )
    assert gain == pytest.approx(after - before, abs=1e-9 * graph.absolute_weight)


@given(labelled_graphs(), resolutions, objectives)
def test_refinement_gives_connected_groups_inside_communities(labelled, resolution, objective):
    graph, labels = labelled
    level, alone = finest_level(graph, objective), identity(graph.n_nodes)
    order = visiting_order(TEAM, level, 0)
    group = form_groups(TEAM, level, order, MassObjective(resolution), 1, labels)
    assert (labels[group] == labels).all()
    assert are_connected(graph, [graph.nodes[np.array(list(found))] for found in sets_of(group)])
    before, after = (quality(graph, found, resolution, objective) for found in (alone, group))
    assert after >= before - 1e-9


@given(labelled_graphs())
def test_parts_are_the_components_of_each_community(labelled):
    graph, labels = labelled
    parts = connected_parts(TEAM, finest_level(graph, "modularity"), labels)
    whole = nx.Graph(graph.to_scipy() + graph.to_scipy().T)
    components = (nx.connected_components(whole.subgraph(found)) for found in sets_of(labels))
    assert sets_of(parts) == groups(part for found in components for part in found)


@pytest.mark.parametrize("directed", [False, True])
def test_hashed_tallies_give_the_results_of_direct_ones(directed, monkeypatch):
    edges = planted(8000, 60_000)
    edges[:6000, 1] = np.arange(6000) % 3  # hubs, whose rows need larger tables
    weights = np.random.default_rng(0).integers(1, 9, len(edges)) / 3
    graph = co.as_graph(np.column_stack([edges, weights]), directed=directed)
    expected = co.leiden(graph)
    monkeypatch.setattr(tally, "MAX_DIRECT_BYTES", 0)
    assert co.leiden(graph) == expected


@pytest.mark.parametrize("kind", ["plain", "weighted", "directed", "signed"])
def test_nodes_decide_alike_in_lanes_and_one_by_one(kind):
    """Loads, here without any limit on them, make every node decide on its own."""
    random, edges = np.random.default_rng(0), planted(3000, 6000)
    if kind != "plain":
        signs = np.where(random.random(len(edges)) < 0.2 * (kind == "signed"), -1, 1)
        edges = np.column_stack([edges, signs * random.lognormal(size=len(edges))])
    graph = co.as_graph(edges, directed=kind == "directed", signed=kind == "signed")
    level, count = finest_level(graph, "modularity"), graph.n_nodes
    loaded = level._replace(loads=np.ones(count, np.int64), max_size=count)
    in_lanes, one_by_one = identity(count), identity(count)
    gain = move(level, in_lanes, 1.0, np.ones(count, bool), 3)
    assert 0 < gain == move(loaded, one_by_one, 1.0, np.ones(count, bool), 3)
    assert np.array_equal(in_lanes, one_by_one)


def test_a_threads_memory_follows_the_degree_and_not_the_node_count():
    level = finest_level(co.as_graph(planted(3000, 6000)), "modularity")
    block, tallies, *buffers = new_workspace(1, level, 10**8, 100)
    assert sum(array.nbytes for array in (*block[:3], *tallies[1:], *buffers)) < 50_000


@kernel
def take_logs(numbers, by_vector, by_scalar):
    for position in range(numbers.size // LANES):
        store(by_vector, position, log(load(numbers, position)))
    for position in range(numbers.size):
        by_scalar[position] = log(numbers[position])


def test_the_logarithm_of_vectors_and_scalars_is_right_to_the_last_digits():
    random = np.random.default_rng(0)
    numbers = np.concatenate([10 ** random.uniform(-300, 300, 800), random.uniform(0.5, 2, 800)])
    numbers[:3] = 1, np.sqrt(0.5), np.sqrt(2)
    by_vector, by_scalar = np.empty((2, len(numbers)))
    take_logs(numbers, by_vector, by_scalar)
    assert np.array_equal(by_vector, by_scalar)
    np.testing.assert_allclose(by_vector, np.log(numbers), rtol=1e-15)
