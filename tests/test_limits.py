"""Leiden within limits, and the hierarchy."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from graphs import (
    H,
    P,
    are_connected,
    groups,
    multigraphs,
    planted,
    seeds,
    signed_graphs,
    two_mode_graphs,
)
from hypothesis import given
from hypothesis import strategies as st

import coterie as co
from coterie.cli.main import main
from coterie.engine.constraints.packing import pack_pieces
from coterie.engine.level import PINNED
from coterie.engine.merging.gains import merge_down_to
from coterie.engine.merging.smallest_first import dissolve_small_groups
from coterie.engine.objectives.masses import finest_level

KARATE, LES_MISERABLES = co.datasets.karate(), co.datasets.les_miserables()


def components_of(graph):
    return list(nx.connected_components(graph.to_networkx().to_undirected()))


@pytest.mark.parametrize(
    "graph", [nx.star_graph(12), nx.complete_graph(60), KARATE, LES_MISERABLES]
)
def test_the_cap_is_hard(graph):
    found = co.leiden(graph, max_size=5)
    assert found.sizes.max() <= 5
    assert are_connected(co.as_graph(graph), found)


@given(multigraphs(30), st.integers(1, 8), st.booleans())
def test_a_cap_alone_keeps_communities_connected(network, max_size, starts_as_one):
    graph = co.as_graph(network)
    found = co.leiden(
        graph, max_size=max_size, initial=[0] * len(network) if starts_as_one else None
    )
    assert found.sizes.max() <= max_size
    assert are_connected(graph, found)


@given(multigraphs(30), st.data())
def test_an_exact_count_is_connected_unless_there_are_more_components(network, data):
    graph, k = co.as_graph(network), data.draw(st.integers(1, len(network)))
    found = co.leiden(graph, k=k)
    assert len(found) == k
    assert (
        are_connected(graph, found)
        == (k >= len(components_of(graph)))
        == (found.notes == graph.notes)
    )


@given(multigraphs(30), st.integers(2, 9))
def test_small_groups_join_a_neighbour_and_small_components_stay(network, min_size):
    graph = co.as_graph(network)
    found, small = (
        co.leiden(graph, min_size=min_size),
        [c for c in components_of(graph) if len(c) < min_size],
    )
    assert groups(members for members in found if len(members) < min_size) == groups(small)
    assert are_connected(graph, found)
    assert any("smaller than min_size" in note for note in found.notes) == bool(small)


@given(multigraphs(24) | signed_graphs(24) | two_mode_graphs(24), st.data())
def test_any_limits_are_met_or_refused_exactly_when_no_sizes_add_up(network, data):
    graph = co.as_graph(network)
    k, min_size, max_size = (
        data.draw(st.none() | st.integers(1, top)) for top in (graph.n_nodes, 6, 12)
    )
    options = {"k": k, "min_size": min_size, "max_size": max_size}
    min_size, max_size = min_size or 1, max_size or 99
    linked = graph if not graph.signed else None
    small = (
        [members for members in components_of(linked) if len(members) < min_size]
        if linked
        else None
    )
    try:
        found = co.leiden(graph, **options)
    except co.CoterieError:
        if small is not None:
            rest = graph.n_nodes - sum(map(len, small))
            counts = [k - len(small)] if k else range(rest + 1)
            assert min_size > max_size or not any(
                count * min_size <= rest <= count * max_size for count in counts
            )
        return
    assert len(found) == (k or len(found))
    assert found.sizes.max() <= max_size
    if small is not None:
        assert groups(members for members in found if len(members) < min_size) == groups(small)
        assert are_connected(graph, found) != any("pieces" in note for note in found.notes)
    assert co.detect(graph, found.method, **found.params) == found


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (nx.path_graph(60), {"min_size": 6, "max_size": 6}),
        (nx.path_graph(50_000), {"k": 10, "max_size": 5001}),
        (nx.cycle_graph(40), {"k": 4, "max_size": 10}),
        (nx.grid_2d_graph(20, 20), {"k": 8, "max_size": 52}),
        (nx.grid_2d_graph(20, 20), {"min_size": 18, "max_size": 22}),
        (nx.complete_graph(12), {"k": 3, "min_size": 4}),
        (KARATE, {"k": 2, "max_size": 17}),
        (KARATE, {"min_size": 4, "max_size": 10}),
        (LES_MISERABLES, {"min_size": 8, "max_size": 16}),
    ],
)
def test_tight_limits_leave_communities_connected_where_they_can_be(graph, options):
    found = co.leiden(graph, **options)
    assert options.get("min_size", 1) <= found.sizes.min()
    assert found.sizes.max() <= options.get("max_size", 12)
    assert are_connected(co.as_graph(graph), found)


def test_groups_that_are_stranded_behind_a_hub_stay_whole():
    sizes = np.random.default_rng(0).integers(8, 36, 120).tolist()
    network = nx.disjoint_union_all([*map(nx.complete_graph, sizes), nx.empty_graph(3000)])
    cliques = [members for members in nx.connected_components(network) if len(members) > 1]
    network.add_edges_from([(-1, min(members)) for members in nx.connected_components(network)])
    found = co.leiden(network, min_size=40, max_size=50)
    assert 40 <= found.sizes.min() <= found.sizes.max() <= 50
    label = found.to_dict()
    # Only the hub's own community can reach a clique, and so draw nodes from it.
    assert sum(len({label[node] for node in clique}) > 1 for clique in cliques) <= 6


@pytest.mark.parametrize(
    ("name", "reached"), [("email-Enron", 0.31), ("com-dblp", 0.65), ("web-NotreDame", 0.46)]
)
def test_a_tight_range_on_a_large_graph_takes_few_rounds(data, name, reached):
    stages = []
    found = co.leiden(
        data / "large" / f"{name}.txt.gz",
        min_size=40,
        max_size=50,
        progress=lambda stage, _: stages.append(stage),
    )
    assert found.sizes.max() <= 50
    assert found.modularity > reached
    assert 0 < stages.count("Balancing the sizes") < 350


@seeds(20)
def test_packing_meets_every_demand_and_cuts_no_piece_that_lone_nodes_can_pad(seed):
    random = np.random.default_rng(seed)
    demands = np.append(random.integers(10, 14, 30), 0)
    for sizes in (random.integers(2, 11, 30), random.integers(2, 30, 9)):
        piece = np.repeat(np.arange(len(sizes)), sizes)
        piece = random.permutation([*piece, *range(30, 30 + demands.sum() - len(piece))])
        community = pack_pieces(piece.astype(np.uint32), demands)
        assert np.array_equal(np.bincount(community, minlength=31), demands)
        if sizes.max() <= 10:
            assert len(set(zip(piece, community, strict=True))) == len(set(piece))


@pytest.mark.parametrize(("k", "best"), [(2, 0.3718), (3, 0.4020), (4, 0.4198)])
def test_an_exact_count_reaches_the_best_known_modularity(k, best):
    assert co.leiden(KARATE, k=k).modularity == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("options", [{"k": 40}, {"max_size": 50}, {"min_size": 50, "max_size": 50}])
def test_limits_that_the_truth_meets_give_the_truth(options):
    graph, truth = co.generate.planted(2000, k=40, average_degree=12, mixing=0.15)
    assert co.ami(co.leiden(graph, **options), truth) > 0.98


@pytest.mark.parametrize("k", [2, 7, 20, 300])
def test_an_exact_count_on_a_large_sparse_graph(k):
    graph = co.as_graph(nx.powerlaw_cluster_graph(20_000, 2, 0.6, seed=0))
    found = co.leiden(graph, k=k)
    assert (len(found), co.score(graph, found).disconnected_share) == (k, 0)


@given(multigraphs(20), st.data())
def test_a_connected_start_that_meets_the_limits_is_not_spoilt(network, data):
    k = data.draw(
        st.integers(nx.number_connected_components(network.to_undirected()), len(network))
    )
    start = co.greedy_modularity(network, k=k)
    assert co.leiden(network, k=k, initial=start).modularity >= start.modularity - 1e-12


class LiteralMerging:
    """A graph without ties, with some fixed nodes, whose groups merge in dense tables."""

    def __init__(self, seed, max_size, *, hub=False, directed=False, pins=3):
        random, count = np.random.default_rng(seed), 400 if hub else 60
        matrix = 1.0 * (random.random((count, count)) < 0.7 / count)
        matrix[0] += hub
        np.fill_diagonal(matrix, 1)  # gives even a lone node a mass of its own
        matrix *= random.uniform(0.1, 5, matrix.shape)
        matrix = matrix if directed else matrix + matrix.T
        self.loads = np.ones(count, np.int64)
        self.loads[1 : 1 + pins] += PINNED
        level = finest_level(co.as_graph(matrix), "modularity")
        self.level = level._replace(loads=self.loads.copy(), max_size=max_size)
        self.gains = matrix + matrix.T if directed else matrix
        self.is_linked = self.gains > 0
        self.gains = self.gains - np.outer(level.mass, level.mass).real
        self.members = {node: [node] for node in range(count)}

    def allowed_gains(self, *, needs_edge=True):
        loads, is_live = self.loads[:, None] + self.loads, self.loads > 0
        is_allowed = (loads < 2 * PINNED) & (loads % PINNED <= self.level.max_size)
        is_allowed &= np.outer(is_live, is_live) & (self.is_linked | (not needs_edge))
        np.fill_diagonal(is_allowed, False)
        return np.where(is_allowed, self.gains, -np.inf)

    def merge(self, first, second):
        for table in (self.gains, self.gains.T, self.is_linked, self.is_linked.T, self.loads):
            table[first] += table[second]
        self.loads[second] = 0
        self.members[first] += self.members.pop(second)

    def merge_down_to(self, count, *, needs_edge=True):
        while len(self.members) > count:
            gains = self.allowed_gains(needs_edge=needs_edge)
            if gains.max() == -np.inf:
                break
            self.merge(*np.unravel_index(gains.argmax(), gains.shape))

    def agrees_with(self, labels):
        found = (np.flatnonzero(labels == label).tolist() for label in set(labels))
        return groups(found) == groups(self.members.values())


@seeds(3)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("hub", "max_size"), [(False, 6), (False, 99), (True, 90), (True, 999)])
def test_merging_takes_the_best_pair_that_fits(seed, directed, hub, max_size):
    literal = LiteralMerging(seed, max_size, hub=hub, directed=directed)
    literal.merge_down_to(20)
    assert literal.agrees_with(merge_down_to(literal.level, 1.0, 20, np.empty(0, np.uint32)))


@seeds(6)
def test_merging_across_components_takes_the_best_of_all_pairs(seed):
    literal = LiteralMerging(seed, 99, pins=0)
    literal.merge_down_to(3, needs_edge=False)
    assert literal.agrees_with(merge_down_to(literal.level, 1.0, 3, np.arange(60, dtype=np.uint32)))


@seeds(6)
@pytest.mark.parametrize("min_count", [1, 45])
def test_the_smallest_group_joins_its_best_neighbour_that_fits(seed, min_count):
    literal = LiteralMerging(seed, 7)
    edge_ends = literal.level.stop - literal.level.start
    while len(literal.members) > min_count:
        gains, sizes = literal.allowed_gains(), literal.loads % PINNED
        waiting = np.flatnonzero((sizes < 5) & (gains.max(axis=1) > -np.inf))
        if not len(waiting):
            break
        smallest = waiting[sizes[waiting].argmin()]
        pair = [gains[smallest].argmax(), smallest]
        literal.merge(
            *sorted(pair, key=lambda group: -int(edge_ends[literal.members[group]].sum()))
        )
    assert literal.agrees_with(dissolve_small_groups(literal.level, 1.0, 5, min_count))


def test_an_exact_count_on_a_large_star():
    assert co.leiden(nx.star_graph(20_000), k=4).sizes.tolist() == [19_998, 1, 1, 1]


@pytest.mark.parametrize("options", [{"k": 30}, {"min_size": 20, "max_size": 45}])
def test_limits_do_not_depend_on_threads_or_scale(options):
    matrix = co.as_graph(planted(10_000, 100_000)).to_scipy()
    found = co.leiden(matrix, threads=1, **options)
    assert found == co.leiden(matrix, threads=8, **options)
    assert np.array_equal(found.labels, co.leiden(matrix * 2.0**-700, **options).labels)


@given(multigraphs(20), st.data())
def test_fixed_nodes_keep_their_labels(network, data):
    labels = st.sampled_from([0, 3, 7, 10**12])
    initial = {node: data.draw(labels) for node in network}
    fixed = data.draw(st.sets(st.sampled_from(list(network))))
    limits = {
        "k": data.draw(st.none() | st.integers(1, len(network))),
        "max_size": data.draw(st.none() | st.integers(2, 9)),
        "min_size": data.draw(st.none() | st.integers(1, 2)),
    }
    try:
        found = co.leiden(network, initial=initial, fixed=fixed, **limits)
    except co.CoterieError:
        assert any(limits.values())
        return
    assert all(found.to_dict()[node] == initial[node] for node in fixed)
    assert (len(found), True) == (
        limits["k"] or len(found),
        found.sizes.max() <= (limits["max_size"] or 99),
    )
    assert found.modularity == pytest.approx(nx.community.modularity(network, found), abs=1e-12)
    assert co.detect(network, "leiden", **found.params) == found


def test_a_few_labelled_nodes_name_their_communities(tmp_path):
    found = co.leiden(KARATE, fixed={0: 10, 33: 20}, k=2)
    assert (found.ids.tolist(), 0 in found[10], 33 in found[20]) == ([10, 20], True, True)
    assert found.modularity == pytest.approx(0.3718, abs=1e-4)
    for name in ("found.json", "found.parquet"):
        found.save(tmp_path / name)
        assert co.load(tmp_path / name) == found
    by_club = co.leiden(KARATE, initial="club", fixed=np.arange(34) % 33 == 0)
    assert "0, 1, ... stand for 'Mr. Hi', 'Officer'" in by_club.notes[-1]
    assert by_club.labels[[0, 33]].tolist() == [0, 1]


def test_masks_and_labels_by_name_follow_their_names():
    path, initial = nx.path_graph("abcd"), {"a": 5, "b": 5, "c": 7, "d": 7}
    mask = {"d": True, "c": False, "b": False, "a": False}
    for fixed in (mask, pd.Series(mask), pd.Series(["d"], [9]), [False, False, False, True], "d"):
        assert co.leiden(path, initial=initial, fixed=fixed).params["fixed"] == ("d",)
    assert co.leiden(path, fixed=pd.Series({"d": 4, "a": 9})).labels.tolist() == [9, 9, 4, 4]


def test_fixed_nodes_are_kept_apart_and_together_against_the_edges():
    apart = co.leiden(H, initial=[0, 1, 0, 0, 2, 2, 2], fixed=[0, 1])
    assert apart.labels[:2].tolist() == [0, 1]
    ring = co.as_graph(nx.ring_of_cliques(8, 5))
    together = co.leiden(ring, fixed={2: 5, 17: 5})
    assert {2, 17} <= together[5]
    assert are_connected(ring, together)
    assert "in several pieces" in co.leiden(ring, fixed={2: 5, 17: 5}, max_size=6).notes[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 2, "max_size": 3}, "k is 2, but 7 nodes need 3 at max_size 3"),
        ({"k": 3, "min_size": 3}, "k is 3, but with min_size 3, there can be at most 2"),
        ({"min_size": 4, "max_size": 3}, "more than max_size"),
        ({"min_size": 4, "max_size": 5}, "No communities of 4 to 5 nodes add up to 7 nodes"),
        ({"max_size": 0}, "max_size must be"),
        ({"fixed": {0: 3}, "initial": P}, "both give labels"),
        ({"fixed": [0]}, "fixed needs initial"),
        ({"fixed": [9], "initial": P}, "fixed names 9, which is not a node"),
        ({"fixed": [True], "initial": P}, "1 flag, but the graph has 7 nodes"),
        ({"fixed": [1], "initial": {0: 0}}, "1 is fixed, but initial gives it no label"),
        ({"fixed": [0, 1, 2], "initial": P, "max_size": 2}, "3 fixed nodes share a label"),
        ({"fixed": [0, 6], "initial": P, "k": 1}, "the fixed nodes have 2 labels"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(options, cause):
    with pytest.raises(co.CoterieError, match=cause):
        co.leiden(H, **options)


def test_limits_on_the_command_line(write, capsys):
    initial, fixed = (
        write("node,community\nValjean,7\nJavert,4\n"),
        write("Valjean\nJavert\n", "fixed.txt"),
    )
    limits = ["-k", "5", "--min-size", "8", "--max-size", "25", "--initial", str(initial)]
    for listing in (str(fixed), "Valjean, Javert"):
        assert main(["detect", "les-miserables", *limits, "--fixed", listing, "--no-check"]) == 0
        table = pl.read_csv(capsys.readouterr().out.encode())
        sizes = table["community"].value_counts()["count"]
        assert (len(sizes), sizes.min() >= 8, sizes.max() <= 25) == (5, True, True)
        assert [dict(table.rows())[name] for name in ("Valjean", "Javert")] == [7, 4]


@given(multigraphs(40) | two_mode_graphs(30), st.integers(1, 9))
def test_a_hierarchy_splits_just_what_is_too_large(network, max_size):
    graph = co.as_graph(network)
    tree = co.hierarchy(graph, max_size=max_size)
    assert list(tree.levels[0]) == list(co.leiden(graph))
    assert tree.leaves.sizes.max() <= max_size
    for upper, lower in pairwise(tree.levels):
        assert are_connected(graph, lower)
        for community, members in zip(lower.ids.tolist(), lower, strict=True):
            parent = upper[tree.parents[community]]
            assert members < parent if len(parent) > max_size else members == parent
    table = tree.to_frame()
    assert len(table) == graph.n_nodes * len(tree.levels)
    assert dict(table.select("community", "parent").rows()) == tree.parents
    assert table.filter(level=len(tree.levels) - 1)["is_leaf"].all()


def test_a_hierarchy_finds_groups_below_the_resolution_limit():
    ring = nx.ring_of_cliques(400, 5)
    tree = co.hierarchy(ring, max_size=5)
    assert len(tree.levels[0]) < 100
    assert groups(tree.leaves) == groups(range(first, first + 5) for first in range(0, 2000, 5))
    assert co.hierarchy(nx.empty_graph(0), max_size=1).to_frame().shape == (0, 5)


def test_a_hierarchy_on_the_command_line(tmp_path, capsys):
    outputs = ["-o", str(tmp_path / "tree.parquet"), "-o", str(tmp_path / "tree.csv")]
    assert main(["hierarchy", "les-miserables", "--max-size", "6", *outputs]) == 0
    expected = co.hierarchy(LES_MISERABLES, max_size=6).to_frame()
    assert pl.read_parquet(tmp_path / "tree.parquet").equals(expected)
    assert pl.read_csv(tmp_path / "tree.csv").equals(expected)
    assert main(["hierarchy", "karate"]) == 2
    assert "needs --max-size" in capsys.readouterr().err


@pytest.mark.parametrize("max_size", [None, 2600])
def test_thousands_of_components_are_shared_out_evenly(max_size):
    pairs = np.arange(10_000).reshape(-1, 2)
    result = co.leiden(co.as_graph(pairs, nodes=range(10_200)), k=4, max_size=max_size)
    assert len(result) == 4
    assert result.sizes.max() <= (max_size or 10_200)
    assert result.modularity > 0.72


def test_the_command_line_lifts_a_limit_that_a_result_records(tmp_path):
    path = str(tmp_path / "groups.json")
    co.leiden(co.datasets.karate(), max_size=5).save(path)
    assert main(["detect", "karate", "--previous", path, "--max-size", "none", "-o", path]) == 0
    assert co.load(path).sizes.max() > 5
