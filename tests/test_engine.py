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
from coterie.engine.aggregate import aggregate
from coterie.engine.move import StoppingRule, form_groups, move_nodes
from coterie.engine.objectives.masses import MassObjective, finest_level
from coterie.engine.order import visiting_order
from coterie.engine.split import connected_parts
from coterie.runtime.arrays import identity
from coterie.runtime.grouping import renumber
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
