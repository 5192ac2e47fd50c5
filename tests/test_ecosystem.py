"""The NetworkX backend, the scikit-learn clusterer and AnnData."""

import json
import os
import subprocess
import sys
import warnings
from itertools import product
from pathlib import Path

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import H, P, W, either_weight, groups, multigraphs, random_graph, seeded, seeds
from hypothesis import given
from networkx import community
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie as co
from coterie.integrations import networkx as backend
from coterie.integrations.sklearn import CommunityClustering
from coterie_networkx import get_info

OURS = {"backend": "coterie"}
KARATE = nx.karate_club_graph()


@pytest.mark.process
def test_networkxs_own_tests_pass_and_call_every_function(tmp_path):
    settings = {"NETWORKX_TEST_BACKEND": "coterie", "NETWORKX_FALLBACK_TO_NX": "1"}
    settings["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    suites = [
        "networkx.algorithms.community",
        "networkx.algorithms.centrality.tests.test_betweenness_centrality",
    ]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "networkx_suite", "--pyargs", *suites],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout[-5000:]
    assert set(json.loads((tmp_path / "answered.json").read_text())) == set(get_info()["functions"])


@pytest.mark.process
def test_importing_networkx_loads_nothing_of_coterie():
    code = (
        "import sys, networkx as nx; "
        "print({'coterie', 'numba'} & set(sys.modules), "
        "'coterie' in nx.community.modularity.backends)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set() True\n"


@given(multigraphs())
def test_modularity_and_louvain_on_any_kind_of_graph(graph):
    for weight in ("weight", None, "absent"):
        found = community.louvain_communities(graph, weight, 1.5, seed=1, **OURS)
        assert community.modularity(graph, found, weight, 0.5, **OURS) == pytest.approx(
            community.modularity(graph, found, weight, 0.5), abs=1e-12
        )


@seeded
@either_weight
def test_the_deterministic_functions_give_networkxs_answers(seed, weighted):
    graph = random_graph(seed, weighted)
    for function, arguments in (
        (community.k_clique_communities, [3]),
        (community.k_clique_communities, [2]),
        (community.label_propagation_communities, []),
    ):
        assert groups(function(graph, *arguments, **OURS)) == groups(function(graph, *arguments))
    for kind in (graph, nx.DiGraph(list(graph.edges)[::-1])):
        for normalized in (False, True):
            expected = nx.edge_betweenness_centrality(kind, normalized=normalized)
            assert nx.edge_betweenness_centrality(
                kind, normalized=normalized, **OURS
            ) == pytest.approx(expected)


def tied_network(seed, kind):
    """Return a graph with few distinct weights, loops, and names that are not in its own order."""
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 45))
    names = [f"n{at}" if seed % 2 else at for at in random.permutation(count).tolist()]
    weights = [[1, 2, 3], [0.1, 0.2, 0.3], [0, 1], [-0.5, 1, 1, 2]][seed % 4]
    graph = kind()
    graph.add_nodes_from(names)
    for source, target in random.integers(count, size=(random.integers(1, 3 * count), 2)):
        graph.add_edge(names[source], names[target], weight=weights[random.integers(len(weights))])
    graph.add_edge(*names[:2], weight=50)  # keeps the total weight above zero
    return graph


@seeds(150)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_greedy_modularity_gives_networkxs_answer(seed, kind):
    graph = tied_network(seed, kind)
    limits = [{"cutoff": len(graph) // 2}, {"best_n": 2}, {"best_n": 1}, {"cutoff": 2, "best_n": 2}]
    for weight, options in product(
        (None, "weight"), [{}, {"resolution": 0.7}, {"resolution": 3}, *limits]
    ):
        found = community.greedy_modularity_communities(graph, weight, **options, **OURS)
        assert found == community.greedy_modularity_communities(graph, weight, **options)


@pytest.mark.parametrize(
    "graph",
    [
        nx.gnm_random_graph(8, 16, 4),
        nx.gnm_random_graph(400, 1200, 0),
        nx.barabasi_albert_graph(400, 2, 0),
        nx.grid_2d_graph(15, 15),
        nx.complete_bipartite_graph(3, 150),
        nx.cycle_graph(99),
        nx.Graph([(0, 0), (1, 1)]),
    ],
)
def test_greedy_modularity_breaks_ties_as_networkx_does(graph):
    found = community.greedy_modularity_communities(graph, **OURS)
    assert found == community.greedy_modularity_communities(graph)


@seeds(60)
@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_label_propagation_gives_networkxs_answer(seed, kind):
    graph = kind(tied_network(seed, nx.Graph))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    found = community.label_propagation_communities(graph, **OURS)
    assert list(found) == list(community.label_propagation_communities(graph))


@seeds(20)
@pytest.mark.parametrize("weight", [None, "weight", "absent"])
def test_asynchronous_propagation_counts_parallel_edges_as_networkx_does(seed, weight):
    graph = tied_network(4 * seed, nx.MultiGraph)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    found = list(community.asyn_lpa_communities(graph, weight, seed, **OURS))
    # Without `weight`, NetworkX gives each neighbour one vote.
    votes = nx.to_numpy_array(graph if weight else nx.Graph(graph), list(graph), weight=weight)
    is_member = np.array([[node in members for members in found] for node in graph])
    votes = votes @ is_member
    assert np.array_equal(votes[is_member], votes.max(axis=1))


def test_girvan_newman_ignores_weights_as_networkx_does():
    found, expected = (
        list(community.girvan_newman(KARATE, backend=name)) for name in ("coterie", "networkx")
    )
    assert (found[:4], len(found)) == (expected[:4], len(expected))


def test_leiden_takes_the_metric_of_networkx_37():
    ring = nx.ring_of_cliques(30, 5)
    assert len(backend.leiden_communities(ring, metric="cpm", resolution=0.5)) == 30
    # NetworkX's default resolution is 1 for the Potts model too, at which no unweighted pair gains.
    assert len(backend.leiden_communities(ring, metric="cpm")) == len(ring)
    assert len(backend.leiden_communities(ring, metric="modularity")) < 30


def test_an_edited_graph_is_read_afresh_without_a_warning():
    graph = nx.Graph()
    graph.add_weighted_edges_from(W)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert {1, 2} in community.louvain_communities(graph, seed=0, **OURS)
        graph[1][2]["weight"] = 0.001
        assert not any(
            {1, 2} <= own for own in community.louvain_communities(graph, seed=0, **OURS)
        )


@pytest.mark.parametrize(
    "call",
    [
        lambda: community.girvan_newman(KARATE, lambda graph: (0, 1), **OURS),
        lambda: community.louvain_communities(nx.Graph([(0, 1, {"weight": -1})]), **OURS),
        lambda: community.leiden_communities(KARATE, max_level=1, **OURS),
        lambda: community.kernighan_lin_bisection(KARATE, weight=lambda *_: 1, **OURS),
        lambda: community.k_clique_communities(KARATE, 3, cliques=[], **OURS),
        lambda: community.label_propagation_communities(nx.Graph([(0, 0), (0, 1)]), **OURS),
        lambda: community.label_propagation_communities(nx.MultiGraph([*H, (0, 1)]), **OURS),
        lambda: community.greedy_modularity_communities(nx.Graph([(0, "a")]), **OURS),
        lambda: community.greedy_modularity_communities(
            nx.Graph([(0, 1, {"weight": np.float32(0.1)})]), "weight", **OURS
        ),
        lambda: nx.edge_betweenness_centrality(KARATE, weight="weight", **OURS),
        lambda: nx.edge_betweenness_centrality(KARATE, k=3, **OURS),
    ],
)
def test_what_would_differ_is_declined(call):
    with pytest.raises(NotImplementedError):
        call()


def test_views_and_multigraphs_convert_as_their_edges_say():
    multi = nx.MultiGraph([*H, (0, 1), (2, 2)])
    for graph in (
        multi,
        KARATE.subgraph(range(33, 5, -2)),
        nx.DiGraph(H).reverse(copy=False),
        multi.subgraph([2, 1, 0]),
    ):
        assert (co.as_graph(graph).to_scipy() != nx.to_scipy_sparse_array(graph)).nnz == 0


@parametrize_with_checks([CommunityClustering(), CommunityClustering("spectral", n_clusters=2)])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_points_and_affinities_are_clustered():
    points, truth = make_moons(300, noise=0.04, random_state=0)
    steps = make_pipeline(StandardScaler(), CommunityClustering(n_clusters=2, n_neighbors=10))
    assert co.ari(steps.fit_predict(points), truth) == 1
    points, truth = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    model = CommunityClustering("louvain", affinity="precomputed").fit(
        rbf_kernel(points, gamma=0.1)
    )
    assert co.ari(model.labels_, truth) == 1
    assert CommunityClustering(options={"max_size": 20}).fit(points).partition_.sizes.max() <= 20
    with pytest.raises(ValueError, match="must be square"):
        model.fit(np.ones((3, 2)))
    with pytest.raises(ValueError, match="overlap"):
        CommunityClustering("gleam").fit(points)


def cells():
    names = [f"cell{9 - at}" for at in range(7)]
    data = anndata.AnnData(
        np.zeros((7, 2)), pd.DataFrame({"batch": pd.Categorical(list("aaaabbb"))}, names)
    )
    data.obsp["connectivities"] = co.as_graph(H).to_scipy().astype(np.float32) / 3
    return data


def test_anndata_is_a_graph_and_takes_the_result(tmp_path):
    data = cells()
    data.obs["leiden"] = co.leiden(data).to_categorical()
    assert co.leiden(data).nodes == list(data.obs_names)
    assert groups(co.leiden(data)) == groups(data.obs_names[list(own)] for own in P)
    data.write_h5ad(tmp_path / "cells.h5ad")
    column = anndata.read_h5ad(tmp_path / "cells.h5ad").obs["leiden"]
    assert (list(column.cat.categories), list(column)) == (["0", "1"], list("0000111"))
    assert (
        co.modularity(data, "batch")
        == co.modularity(data, data.obs["leiden"])
        == pytest.approx(0.355)
    )
    assert co.as_graph(data[:4]).n_edges == 6


def test_anndata_without_a_graph_or_with_twin_names_is_refused():
    data = cells()
    data.obs_names = list("abcdefa")
    with pytest.raises(co.CoterieError, match="'a' names two cells"):
        co.leiden(data)
    data.obsp["distances"] = data.obsp.pop("connectivities")
    with pytest.raises(co.CoterieError, match=r"scanpy\.pp\.neighbors.*'distances'"):
        co.leiden(data)
