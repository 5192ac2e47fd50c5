"""The resolution that the Constant Potts Model gets when none is given."""

import networkx as nx
import numpy as np
import pytest
from graphs import D, H, P, W, groups

import coterie as co
from coterie.cli.main import main

KARATE = co.datasets.karate()
leiden_and_louvain = pytest.mark.parametrize("method", [co.leiden, co.louvain])


@leiden_and_louvain
@pytest.mark.parametrize(
    ("graph", "density", "expected"),
    [
        (co.as_graph(H), 20 / 49, P),
        (co.as_graph([*H, (0, 0), (9, 9)]), 20 / 49, [*P, {9}]),
        (co.as_graph(W), 60 / 36, [{1, 2}, {3, 4}, {5, 0}]),
        (co.as_graph(D, directed=True), 8 / 36, [{0, 1, 2}, {3, 4, 5}]),
        (co.as_graph(nx.complete_graph(9)), 8 / 9, [set(range(9))]),
        (co.as_graph([(0, 1)]), 1 / 2, [{0, 1}]),
        (co.as_graph(nx.empty_graph(2)), 0, [{0}, {1}]),
        (co.as_graph([(0, 1, 3), (1, 2, -3), (2, 3, 4)], signed=True), 8 / 16, [{0, 1}, {2, 3}]),
        (co.as_graph([(0, 1, 1), (1, 2, -5), (2, 3, 1)], signed=True), 0, [{0, 1}, {2, 3}]),
    ],
)
def test_the_default_is_the_density_and_is_recorded(method, graph, density, expected):
    found = method(graph, objective="cpm")
    assert groups(found) == groups(expected)
    for result in (found, *found.levels):
        assert result.params["resolution"] == pytest.approx(density)
    assert method(graph, **found.params) == found


@leiden_and_louvain
@pytest.mark.parametrize("exponent", [-600, 7, 900])
def test_the_unit_of_the_weights_changes_nothing(method, exponent):
    matrix = co.datasets.les_miserables().to_scipy()
    found = method(matrix * 2.0**exponent, objective="cpm")
    assert np.array_equal(found.labels, method(matrix, objective="cpm").labels)


@leiden_and_louvain
def test_a_given_resolution_and_modularitys_default_are_kept(method):
    assert len(method(KARATE, objective="cpm", resolution=1)) == 34
    assert len(method(KARATE, objective="cpm", resolution=0)) == 1
    assert method(KARATE, objective="cpm").modularity > 0.35
    assert method(KARATE).params["resolution"] == 1


@pytest.mark.parametrize("degree", [8, 40])
def test_planted_communities_are_found_in_sparse_and_dense_graphs(degree):
    graph, truth = co.generate.planted(2000, k=20, average_degree=degree, mixing=0.2)
    assert co.ami(co.leiden(graph, objective="cpm"), truth) > 0.95


def test_it_is_recorded_with_limits_and_fixed_nodes():
    for options in ({"k": 2}, {"fixed": {0: 0, 6: 1}}):
        found = co.leiden(H, objective="cpm", **options)
        assert found.params["resolution"] == pytest.approx(20 / 49)
        assert co.leiden(H, **found.params) == found


def test_update_keeps_a_resolution_only_with_its_objective():
    grown, potts = [*H, (6, 7), (5, 7)], co.leiden(H, objective="cpm")
    for previous, options, resolution in (
        (potts, {}, 20 / 49),
        (potts, {"resolution": None}, 24 / 64),
        (potts, {"objective": "modularity"}, 1),
        (co.leiden(H), {"objective": "cpm"}, 24 / 64),
        (co.leiden(H), {"objective": "cpm", "resolution": 0.3}, 0.3),
        (potts.to_dict(), {"objective": "cpm"}, 24 / 64),
    ):
        found = co.update(grown, previous, **options)
        assert found.params["resolution"] == pytest.approx(resolution)
        assert groups(found) == groups([{0, 1, 2, 3}, {4, 5, 6, 7}])


def test_a_sweep_starts_from_a_sixteenth_of_the_default():
    columns = co.sweep([*H, (9, 9)], objective="cpm").columns
    assert columns["resolution"][0] == pytest.approx(20 / 49 / 16, rel=0.01)


def test_auto_falls_back_on_the_default():
    found = co.leiden(nx.complete_graph(9), objective="cpm", resolution="auto")
    assert (len(found), found.params["resolution"]) == (1, pytest.approx(8 / 9))


def test_the_command_line_has_the_same_default(tmp_path):
    (tmp_path / "h.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in H))
    main(["detect", str(tmp_path / "h.csv"), "--objective", "cpm", "-o", str(tmp_path / "p.json")])
    found = co.load(tmp_path / "p.json")
    assert (groups(found), found.params["resolution"]) == (groups(P), pytest.approx(20 / 49))
