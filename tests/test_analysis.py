"""`significance`, `confidence`, `sweep` and `compare`."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import polars as pl
import pytest
from graphs import (
    BRIEFLY,
    TWO_TRIANGLES,
    H,
    P,
    example_count,
    examples,
    groups,
    multigraphs,
    planted,
    seeds,
    some,
)
from hypothesis import given
from sklearn.metrics import roc_auc_score

import coterie as co
from coterie.cli.main import main
from coterie.methods import registry

KARATE = co.datasets.karate()
RING = nx.ring_of_cliques(30, 5)


def verdict(graph, **options):
    graph = co.as_graph(graph)
    return co.significance(graph, co.leiden(graph), **options)


def with_random_weights(graph, seed):
    weights = np.random.default_rng(seed).lognormal(size=len(graph.edges))
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return graph


def normalised(graph):
    return [(a, b, (graph.degree(a) * graph.degree(b)) ** -0.5) for a, b in graph.edges]


def weighted_by_node(graph, seed, spread=1.5):
    factors = np.random.default_rng(seed).lognormal(0, spread, len(graph))
    return [(a, b, factors[a] * factors[b]) for a, b in graph.edges]


RANDOM_GRAPHS = {
    "uniform": lambda seed: nx.gnm_random_graph(200, 400, seed),
    "heavy-tailed": lambda seed: nx.expected_degree_graph(
        2 + 2 * np.random.default_rng(seed).pareto(1.3, 200), seed, selfloops=False
    ),
    "preferential": lambda seed: nx.barabasi_albert_graph(200, 2, seed),
    "tree": lambda seed: nx.random_labeled_tree(100, seed=seed),
    "weighted": lambda seed: with_random_weights(nx.gnm_random_graph(80, 300, seed), seed),
    "normalised by degree": lambda seed: normalised(RANDOM_GRAPHS["heavy-tailed"](seed)),
    "weighted by node": lambda seed: weighted_by_node(nx.gnm_random_graph(80, 300, seed), seed),
    "directed": lambda seed: nx.gnm_random_graph(80, 300, seed, directed=True),
    "reciprocal": lambda seed: nx.gnm_random_graph(80, 200, seed).to_directed(),
}


@pytest.mark.parametrize("kind", RANDOM_GRAPHS)
def test_at_most_5_of_100_random_graphs_pass(kind):
    drawn = range(example_count(100))
    passed = sum(verdict(RANDOM_GRAPHS[kind](seed)).significant for seed in drawn)
    assert passed <= math.ceil(0.05 * len(drawn))


def test_noise_scores_above_karate_and_is_called_noise():
    noise, club = verdict(nx.gnm_random_graph(200, 400, 0)), verdict(KARATE)
    assert noise.observed > club.observed == pytest.approx(0.4198, abs=1e-4)
    assert str(noise).startswith("No more structure than chance for these degrees")
    assert str(club).startswith("More structure than chance for these degrees")
    scores = club.random_modularities
    assert (len(scores), club.expected) == (20, pytest.approx(np.mean(scores)))
    assert club.z == pytest.approx((club.observed - club.expected) / np.std(scores, ddof=1))
    assert club.p_value < 0.01 < noise.p_value


def test_real_structure_passes(data):
    graphs = [
        data / "classic/football.txt.gz",
        co.datasets.les_miserables(),
        nx.grid_2d_graph(12, 12),
    ]
    graphs += [
        co.generate.lfr(mixing=mixing, seed=seed)[0] for mixing in (0.1, 0.5) for seed in (0, 1)
    ]
    assert all(verdict(graph).significant for graph in graphs)
    assert co.significance(KARATE, "club").significant


@seeds(3)
def test_heavy_nodes_do_not_hide_structure(seed):
    graph = co.generate.planted(400, mixing=0.1, seed=seed)[0].to_networkx()
    assert verdict(weighted_by_node(graph, seed, spread=1)).significant


def test_structure_that_is_only_in_the_weights_passes():
    complete = [(a, b, 3 if a % 3 == b % 3 else 1) for a, b in combinations(range(24), 2)]
    assert verdict(complete).significant
    assert not verdict(co.as_graph(complete, weight=None)).significant


def test_the_same_search_runs_on_the_rewirings(tmp_path):
    halves = co.spectral_bisection(KARATE)
    halves.save(tmp_path / "halves.json")
    assert co.significance(KARATE, halves) == co.significance(KARATE, tmp_path / "halves.json")
    assert (
        co.significance(KARATE, halves).expected
        < co.significance(KARATE, halves.labels).expected - 0.05
    )
    fine = co.leiden(KARATE, resolution=2)
    assert co.significance(KARATE, fine).observed == pytest.approx(
        co.modularity(KARATE, fine, resolution=2)
    )


@examples(12)
@pytest.mark.parametrize("method", sorted(co.METHODS.keys() - {"clique_percolation", "gleam"}))
@given(multigraphs())
def test_any_methods_result_can_be_judged(method, graph):
    found = co.detect(graph, method, **BRIEFLY.get(co.METHODS[method], {}))
    assert 0 <= co.significance(graph, found, runs=3).p_value <= 1
    sure = co.confidence(graph, found, runs=3)
    assert (sure.shape, ((sure >= 0) & (sure <= 1)).all()) == ((len(graph),), True)


@pytest.mark.parametrize("node_count", [0, 3])
def test_nothing_to_judge(node_count):
    graph = nx.empty_graph(node_count)
    assert (verdict(graph).significant, math.isnan(verdict(graph).observed)) == (False, True)
    assert co.confidence(graph, co.leiden(graph)).tolist() == [1] * node_count
    assert co.sweep(graph).resolution is None
    assert co.compare(graph)["error"].is_null().all()


def test_threads_change_nothing(thread_counts):
    graph = co.as_graph(planted(1000, 8000))
    found = co.leiden(graph)

    for judge in (
        lambda threads: co.confidence(graph, found, threads=threads).tolist(),
        lambda threads: co.significance(graph, found, threads=threads),
        lambda threads: co.sweep(graph, threads=threads),
    ):
        thread_counts.clear()
        assert judge(1) == judge(3)
        assert max(thread_counts) > 1


@pytest.mark.parametrize(
    "options",
    some(
        [
            {"n": 1000},
            {"n": 2000, "average_degree": 10, "min_size": 50},
            {"n": 2000, "max_size": 60},
        ]
    ),
)
def test_confidence_tells_right_from_wrong(options):
    areas = []
    for mixing, seed in product(np.arange(0.3, 0.7, 0.0125), range(4)):
        graph, truth = co.generate.lfr(**options, mixing=mixing, seed=seed)
        found = co.leiden(graph)
        shared = np.zeros((len(found), len(truth)))
        np.add.at(shared, (found.labels, truth.labels), 1)
        is_right = shared.argmax(axis=1)[found.labels] == truth.labels
        if 0.7 <= is_right.mean() <= 0.9:
            areas.append(roc_auc_score(is_right, co.confidence(graph, found)))
    assert len(areas) >= 3
    assert np.mean(areas) >= 0.9


def test_confidence_doubts_a_bridge_and_trusts_a_leaf():
    graph = nx.barbell_graph(8, 1)
    graph.add_edge(0, "leaf")
    sure = dict(zip(graph, co.confidence(graph, co.leiden(graph), runs=100), strict=True))
    assert 0.2 < sure.pop(8) < 0.9
    assert min(sure.values()) > 0.9


@pytest.mark.parametrize("k", [2, 4, 20])
def test_confidence_in_plain_communities_is_high(k):
    graph, truth = co.generate.planted(50 * k, k=k, mixing=0.1)
    assert co.confidence(graph, truth).mean() > 0.97


@pytest.mark.parametrize("objective", ["modularity", "cpm"])
def test_sweep_finds_the_cliques_that_modularity_merges(objective):
    found, cliques = (
        co.sweep(RING, objective=objective),
        [range(at, at + 5) for at in range(0, 150, 5)],
    )
    best = found.plateaus[0]
    assert groups(found.partition) == groups(cliques)
    assert best.lowest < best.resolution == found.resolution < best.highest
    assert (best.communities, best.stability) == (30, 1)
    auto = co.leiden(RING, resolution="auto", objective=objective)
    assert (auto, auto.notes) == (found.partition, (found.sentence,))


def test_sweep_on_football(data):
    graph = co.read(data / "classic/football.txt.gz")
    for seed in range(5):
        assert 11 <= len(co.sweep(graph, seed=seed).partition) <= 13
    for method in (co.louvain, co.greedy_modularity):
        assert method(graph, resolution="auto").params["resolution"] == co.sweep(graph).resolution


@examples(40)
@given(multigraphs())
def test_sweep_never_recommends_the_trivial(graph):
    found = co.sweep(graph)
    assert found.partition is None or 1 < len(found.partition) < len(graph)


def test_sweep_where_components_or_nothing_is_the_answer():
    assert len(co.sweep(TWO_TRIANGLES).partition) == 2
    assert len(co.sweep(nx.disjoint_union(KARATE.to_networkx(), nx.path_graph(2))).partition) > 2
    assert co.sweep(nx.complete_graph(6)).resolution is None
    assert "No resolution" in co.leiden(nx.complete_graph(6), resolution="auto").notes[0]


def test_sweep_says_when_nothing_is_stable():
    found = co.sweep(nx.gnm_random_graph(2000, 10_000, seed=0))
    assert found.sentence.startswith("No resolution gives stable communities")
    assert 0.7 < found.resolution < 1.5


def test_sweep_at_given_resolutions():
    table = co.sweep(H, resolutions=[10, 0.1, 0.5, 2]).to_frame()
    assert table["resolution", "communities"].rows() == [(0.1, 1), (0.5, 2), (2, 3), (10, 7)]
    assert table["modularity"][1] == pytest.approx(0.355)
    for bad in ([], 1, "auto", [-1]):
        with pytest.raises(co.CoterieError, match="resolution"):
            co.sweep(H, resolutions=bad)
    with pytest.raises(co.CoterieError, match="resolution"):
        co.modularity(H, P, resolution="auto")


def test_compare_tabulates_every_method(installed_methods):
    rows = {row["method"]: row for row in co.compare(KARATE, truth="club", seed=4).to_dicts()}
    assert rows.keys() == set(installed_methods)
    runs = [co.label_propagation(KARATE, seed=seed) for seed in (4, 5, 6)]
    others = [co.detect(KARATE, name, seed=4) for name in rows if name != "label_propagation"]
    expected = {
        "runs": 3,
        "communities": np.mean(list(map(len, runs))),
        "modularity": np.mean([run.modularity for run in runs]),
        "stability": np.mean([co.nmi(*pair) for pair in combinations(runs, 2)]),
        "agreement": np.mean([co.nmi(runs[0], other) for other in others]),
        "ari": np.mean([co.ari(run, KARATE.attributes["club"]) for run in runs]),
    }
    assert {name: rows["label_propagation"][name] for name in expected} == pytest.approx(expected)
    scores = [row["modularity"] for row in rows.values()]
    assert scores == [*sorted(scores[:-2], reverse=True), None, None]


def test_a_method_that_fails_does_not_stop_the_rest(monkeypatch):
    def ravasz(graph, **_):
        raise MemoryError("out of room")

    monkeypatch.setitem(registry._functions, "ravasz", ravasz)
    graph = co.as_graph(planted(20_000, 100_000))
    errors = dict(
        co.compare(graph, "ravasz, girvan-newman,leiden", runs=1)["method", "error"].rows()
    )
    assert (errors["leiden"], errors["ravasz"]) == (None, "MemoryError: out of room")
    assert "would take roughly" in errors["girvan_newman"]


def test_compare_leaves_out_what_is_slow_and_names_what_is_unknown(monkeypatch, installed_methods):
    for name in co.METHODS:  # what counts here is which methods are chosen
        monkeypatch.setitem(registry._functions, name, co.components)
    assert set(installed_methods) - set(co.compare(planted(2000, 9000), runs=1)["method"]) == {
        "girvan_newman",
        "genetic",
    }
    with pytest.raises(co.CoterieError, match="no method 'lieden'"):
        co.compare(H, [co.louvain, "lieden"])


def test_compare_gives_methods_their_options_and_saves_its_table(tmp_path):
    methods = {"spectral": {"k": 3}, "leiden": {}, "clique_percolation": {"size": 5}}
    table = co.compare(co.datasets.karate(), methods, k=2, runs=1)
    counts = dict(table.select("method", "communities").rows())
    assert counts == {"spectral": 3, "leiden": 2, "clique_percolation": 1}
    with pytest.raises(co.CoterieError, match="leiden has no option 'size'"):
        co.compare(co.datasets.karate(), {"leiden": {"size": 3}})
    path = tmp_path / "table.csv"
    assert main(["compare", "karate", "--methods", "leiden", "-k", "3", "-o", str(path)]) == 0
    assert pl.read_csv(path).select("method", "communities").rows() == [("leiden", 3)]


def test_a_level_of_a_hierarchy_is_judged_at_its_resolution():
    karate = co.datasets.karate()
    level = co.hierarchy(karate, max_size=100, resolution=2).levels[0]
    same = co.leiden(karate, resolution=2)
    assert list(level) == list(same)
    assert co.significance(karate, level) == co.significance(karate, same)
    assert co.confidence(karate, level).tolist() == co.confidence(karate, same).tolist()
