"""The genetic search, annealing, Infomap and GLEAM."""

import math
from functools import cache

import networkx as nx
import numpy as np
import pytest
from graphs import (
    H,
    P,
    examples,
    groups,
    labelled_graphs,
    multigraphs,
    planted,
    quality,
    random_graph,
    resolutions,
    seeded,
    signed_graphs,
    some,
    two_mode_graphs,
)
from hypothesis import given
from hypothesis import strategies as st
from infomap import Infomap

import coterie as co
from coterie.engine.aggregate import aggregate
from coterie.engine.anneal import anneal, new_chain
from coterie.engine.move import StoppingRule
from coterie.engine.objectives.flow import flow_level
from coterie.engine.objectives.map_equation import (
    MapEquation,
    code_length_bits,
)
from coterie.engine.objectives.masses import finest_level
from coterie.engine.steps import LocalSteps
from coterie.runtime.arrays import identity
from coterie.runtime.grouping import renumber
from coterie.runtime.threads import Team

BEST_KNOWN = {
    "karate": 0.419790,
    "dolphins": 0.528519,
    "polbooks": 0.527237,
    "adjnoun": 0.313367,
    "football": 0.604570,
    "jazz": 0.445144,
    "celegans_metabolic": 0.453248,
    "email": 0.582829,
}


@cache
def all_partitions(node_count):
    found = [[0]]
    for _ in range(node_count - 1):
        found = [[*labels, label] for labels in found for label in range(max(labels) + 2)]
    return np.array(found)


@examples(120)
@given(multigraphs(8) | two_mode_graphs(8) | signed_graphs(8), st.sampled_from([0.5, 1.0, 2.0]))
def test_genetic_finds_what_brute_force_does(graph, resolution):
    graph = co.as_graph(graph)
    count = graph.n_nodes
    apart = quality(graph, np.arange(count), resolution)
    # The objective is a sum over pairs.
    gains = np.zeros((count, count))
    for first, second in zip(*np.triu_indices(count, 1), strict=True):
        labels = np.where(np.arange(count) == first, second, np.arange(count))
        gains[first, second] = quality(graph, labels, resolution) - apart
    every = all_partitions(count)
    best = apart + ((every[:, :, None] == every[:, None, :]) * gains).sum(axis=(1, 2)).max()
    found = co.genetic(graph, resolution=resolution)
    assert quality(graph, found.labels, resolution) == pytest.approx(
        best, abs=1e-9 * graph.absolute_weight
    )


@pytest.mark.parametrize(
    ("method", "name"),
    [
        *((co.genetic, name) for name in some(list(BEST_KNOWN))),
        *((co.annealing, name) for name in some(list(BEST_KNOWN)[:6])),
    ],
)
def test_the_best_known_modularity(data, method, name):
    assert round(method(data / f"classic/{name}.txt.gz").modularity, 6) == BEST_KNOWN[name]


def test_a_time_limit_records_the_generations_that_repeat_it():
    graph = co.as_graph(planted(500, 1500))
    found = co.genetic(graph, time_limit=0.3)
    assert found.params["time_limit"] is None
    assert co.genetic(graph, **found.params) == found
    assert co.genetic(graph, time_limit=0).params["generations"] == 0
    assert co.genetic(graph, time_limit=1000, generations=2).params["generations"] == 2


def test_genetic_is_no_worse_than_its_start():
    graph = co.as_graph(planted(500, 1500))
    start = co.genetic(graph, generations=25)
    assert (
        co.genetic(graph, initial=start, generations=0, seed=1).modularity
        >= start.modularity - 1e-12
    )


@given(
    labelled_graphs(multigraphs() | signed_graphs() | two_mode_graphs()),
    resolutions,
    st.floats(0, 10),
)
def test_annealing_predicts_its_gain(labelled, resolution, temperature):
    graph, labels = labelled
    level, before = finest_level(graph, "modularity"), quality(graph, labels, resolution)
    chain = new_chain(level, resolution, 1, labels)
    gain = anneal(level, chain, np.full(20, temperature), 1)
    assert gain == pytest.approx(
        quality(graph, labels, resolution) - before, abs=1e-9 * graph.absolute_weight
    )
    assert np.array_equal(chain.size, np.bincount(labels, minlength=len(labels) + 1))
    assert temperature or gain >= 0


def test_annealing_merges_and_splits_where_no_move_gains():
    graph = co.as_graph(nx.ring_of_cliques(4, 8))
    level = finest_level(graph, "modularity")
    for resolution, start, count in ((1.0, np.arange(32) // 16, 4), (0.01, np.arange(32) // 8, 1)):
        labels = start.astype(np.uint32)
        anneal(level, new_chain(level, resolution, 0, labels), np.zeros(400), 0)
        assert len(set(labels)) == count


def test_annealing_refuses_what_would_take_hours():
    with pytest.raises(co.CoterieError, match=r"would take roughly.*genetic.*force=True"):
        co.annealing(H, restarts=10**8)


def infomaps(graph):
    search = Infomap(two_level=True, directed=graph.directed, silent=True)
    search.add_nodes(range(graph.n_nodes))
    search.add_links(list(zip(*(column.tolist() for column in graph.edges()), strict=True)))
    result = search.run()
    return [result.modules()[node] for node in range(graph.n_nodes)], result.codelength


@examples(60)
@given(multigraphs(25))
def test_code_length_is_the_infomap_packages(network):
    graph = co.as_graph(network)
    labels, bits = infomaps(graph)
    assert co.code_length(graph, labels) == pytest.approx(bits, abs=1e-8)


@pytest.mark.parametrize("name", ["jazz.txt.gz", "power.txt.gz", "polblogs.gml", "netscience.gml"])
def test_infomap_is_as_short_as_the_packages(data, name):
    graph = co.read(data / "classic" / name)
    found = co.infomap(graph)
    bits = co.code_length(graph, found)
    assert bits <= 1.002 * infomaps(graph)[1]
    assert found.notes == (*graph.notes, f"The code length is {bits:.4f} bits.")


def test_infomap_finds_nothing_in_dense_noise():
    assert len(co.infomap(nx.gnm_random_graph(200, 3000, seed=0))) == 1
    assert math.isnan(co.code_length(nx.empty_graph(2), [0, 1]))


@given(labelled_graphs())
def test_a_move_predicts_its_saving_and_aggregation_keeps_the_code_length(labelled):
    graph, labels = labelled
    finest, count = flow_level(graph), renumber(labels, graph.n_nodes)
    steps, objective = LocalSteps(Team(1)), MapEquation(graph.directed)
    coarse = aggregate(steps.team, finest, labels, count)
    for level, group, start in (
        (finest, identity(len(labels)), labels),
        (coarse, labels, identity(count)),
    ):
        # Single nodes, and then all at once, which share vectors and batches.
        for visited in (*np.eye(len(start), dtype=bool), np.ones(len(start), bool)):
            moved, order, stop = start.copy(), steps.order(level, 0), StoppingRule(1, 0.0)
            saved = steps.move(level, order, objective, stop, moved, len(start), visited)
            before, after = (
                code_length_bits(steps.team, finest, found[group]) for found in (start, moved)
            )
            assert saved / math.log(2) == pytest.approx(before - after, abs=1e-9)


@seeded
def test_gleams_disjoint_stage_is_a_nash_equilibrium(seed):
    network = random_graph(seed, weighted=seed % 2, most_nodes=120)
    cover = co.gleam(network, min_share=1, seed=seed)
    assert (cover.counts == 1).all()
    matrix = nx.to_numpy_array(network)
    rows = matrix + np.diag(matrix.max(axis=1))
    lengths = np.linalg.norm(rows, axis=1).clip(1e-9)
    alike = rows @ rows.T / np.outer(lengths, lengths) * (matrix > 0)
    surplus = (
        alike
        - cover.params["resolution"] * np.outer(alike.sum(axis=0), alike.sum(axis=0)) / alike.sum()
    )
    np.fill_diagonal(surplus, 0)
    labels = cover.memberships()[1]
    payoffs = surplus @ np.eye(len(cover) + 1)[labels]
    assert (payoffs.max(axis=1) <= payoffs[np.arange(len(labels)), labels] + 1e-9).all()


@pytest.mark.parametrize(
    ("node_count", "count", "overlap", "p_in", "p_out"),
    [(400, 8, 0.15, 0.25, 0.01), (400, 8, 0.15, 0.5, 0.03), (1000, 40, 0.3, 0.4, 0.004)],
)
def test_gleam_finds_overlaps_better_than_clique_percolation(
    node_count, count, overlap, p_in, p_out
):
    random = np.random.default_rng(7)
    is_in = np.eye(count, dtype=bool)[np.arange(node_count) % count]
    twice = np.flatnonzero(random.random(node_count) < overlap)
    is_in[twice, (twice + random.integers(1, count, len(twice))) % count] = True
    edges = np.triu(random.random((node_count,) * 2) < np.where(is_in @ is_in.T, p_in, p_out), 1)
    graph, truth = (
        co.as_graph(edges | edges.T),
        [set(np.flatnonzero(own).tolist()) for own in is_in.T],
    )
    best = max(co.nmi(co.clique_percolation(graph, size=size), truth) for size in range(3, 8))
    assert co.nmi(co.gleam(graph), truth) > max(best, 0.85)


def test_gleam_keeps_every_node():
    assert list(co.gleam(co.as_graph(H, nodes=[7]))) == [*P, {7}]
    assert [len(co.gleam(nx.empty_graph(count))) for count in (0, 1, 3)] == [0, 1, 3]
    assert groups(co.gleam(H, resolution=0.01)) == groups([range(7)])
