"""`update`: stable community ids and events for a graph that changes."""

import json
import pickle
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from graphs import H, are_connected, example_count, multigraphs, planted, seeds
from hypothesis import given
from hypothesis import strategies as st

import coterie as co
from benchmarks.pipelines import rewired
from coterie.cli.main import main


def cliques(*members, bridges=()):
    return [*(edge for clique in members for edge in combinations(clique, 2)), *bridges]


def events(found):
    return found.events.select("event", "community", "other").rows()


@pytest.mark.parametrize("extension", ["parquet", "json", "csv", "xlsx"])
def test_an_unchanged_graph_gives_an_unchanged_result(extension, tmp_path):
    graph = co.as_graph(planted(3000, 12_000))
    rough, stable = co.leiden(graph), co.leiden(graph, iterations=-1)
    # Labels without a checksum cannot show that the graph is the same, so a clear split that gains
    # is still made. Only a stable result has none.
    saved = rough if extension in ("parquet", "json") else stable
    saved.save(path := tmp_path / f"old.{extension}")
    for before, previous in ((rough, rough), (saved, path), (stable, stable.to_dict())):
        after = co.update(graph, previous)
        assert np.array_equal(after.labels, before.labels)
        assert events(after) == []


@pytest.mark.parametrize("name", ["ca-AstroPh", "email-Enron"])
def test_small_changes_change_few_ids_and_keep_up_with_a_fresh_run(data, name):
    graph, random = co.read(data / f"large/{name}.txt.gz"), np.random.default_rng(0)
    before = co.leiden(graph)
    step_count = example_count(50)
    for step in range(step_count):
        graph = rewired(graph, 0.01, random)
        after = co.update(graph, before)
        assert np.mean(after.labels != before.labels) <= 0.02
        if step in (0, step_count - 1):
            assert after.modularity >= co.leiden(graph).modularity - (0.01 if step else 0.005)
        before = after


def test_each_kind_of_event_is_reported_and_no_id_is_reused(tmp_path):
    first = co.leiden(
        cliques(range(12), range(20, 27), range(30, 36), range(40, 45), range(50, 54))
    )
    graph = cliques(
        range(7),
        range(7, 12),
        [*range(20, 27), *range(30, 36)],
        range(40, 46),
        range(60, 63),
        bridges=[(0, 7)],
    )
    second = co.update(graph, first)
    assert second.events.rows() == [
        ("changed", 0, None, 12, 7, 0, 5),
        ("changed", 1, None, 7, 13, 6, 0),
        ("merged", 2, 1, 6, 0, 0, 6),
        ("changed", 3, None, 5, 6, 1, 0),
        ("ended", 4, None, 4, 0, 0, 4),
        ("split", 5, 0, 0, 5, 5, 0),
        ("born", 6, None, 0, 3, 3, 0),
    ]
    assert (second.ids.tolist(), second.sizes.tolist(), len(second)) == (
        [0, 1, 3, 5, 6],
        [7, 13, 6, 5, 3],
        5,
    )
    assert second[6] == list(second)[4] == {60, 61, 62}
    third = co.update(graph[:-4], second)
    for name in ("third.parquet", "third.json"):
        third.save(tmp_path / name)
        assert co.load(tmp_path / name) == third == pickle.loads(pickle.dumps(third))
        assert events(co.load(tmp_path / name)) == events(third) == [("ended", 6, None)]
        assert events(co.update(graph, tmp_path / name)) == [("born", 7, None)]


def test_ids_with_gaps_serve_wherever_a_partition_does(tmp_path):
    found = co.update(H, dict(enumerate([10**15] * 4 + [7] * 3)))
    assert co.modularity(H, found) == found.modularity == pytest.approx(0.355)
    assert co.describe(H, found)["community"].to_list() == [10**15, 7]
    assert co.significance(H, found, runs=2).observed == found.modularity
    assert list(found.to_categorical()) == list(map(str, found.labels))
    found.save(tmp_path / "found.csv")
    assert co.load(tmp_path / "found.csv").to_dict() == found.to_dict()
    with pytest.raises(IndexError):
        found[0]


@seeds(5)
def test_a_real_split_and_a_real_merge_are_found_in_a_large_graph(seed):
    def random_edges(blocks):
        probabilities = np.where(
            np.equal.outer(blocks, blocks), 24 / np.bincount(blocks)[blocks], 0.0005
        )
        return np.argwhere(
            np.triu(np.random.default_rng(seed).random(probabilities.shape) < probabilities, 1)
        )

    blocks = np.arange(3000) // 100
    before = co.leiden(random_edges(blocks))
    assert co.ami(before, blocks) == 1
    blocks[:50], blocks[blocks == 7] = 30, 6
    after = co.update(random_edges(blocks), before)
    assert co.ami(after, blocks) == 1
    assert sorted(after.events["event"]) == ["changed", "changed", "merged", "split"]


def test_a_split_with_some_edges_left_is_found_about_as_often_as_by_a_fresh_run():
    found = fresh = 0
    for seed in range(20):
        graph = nx.planted_partition_graph(10, 100, 0.2, 0.0003, seed=seed)
        before, across = co.leiden(graph), [(a, b) for a, b in graph.edges if a < 50 <= b < 100]
        graph.remove_edges_from(edge for at, edge in enumerate(across) if at % 50)
        found += len(co.update(graph, before)) == 11
        fresh += len(co.leiden(graph)) == 11
    assert found >= fresh - 1 >= 15


@given(multigraphs(20), multigraphs(20), st.data())
def test_limits_hold_and_the_events_account_for_every_change(earlier, later, data):
    later = co.as_graph(later)
    limits = {
        "max_size": data.draw(st.none() | st.integers(4, 9)),
        "min_size": data.draw(st.none() | st.integers(1, 2)),
    }
    if not limits["max_size"] and not limits["min_size"]:
        limits["k"] = data.draw(st.none() | st.integers(1, min(len(earlier), later.n_nodes)))
    before = co.leiden(earlier, **limits)
    after = co.update(later, before)
    assert after.sizes.max() <= (limits["max_size"] or 99)
    assert len(after) == (limits.get("k") or len(after))
    components = list(nx.connected_components(later.to_networkx().to_undirected()))
    assert all(
        len(community) >= (limits["min_size"] or 1) or community in components
        for community in after
    )
    if after.checksum != before.checksum:
        assert are_connected(later, after) or "pieces" in after.notes[-1]
    old, new = (dict(zip(found.ids.tolist(), found, strict=True)) for found in (before, after))
    assert set(after.events["community"]) == {
        community for community in old | new if old.get(community) != new.get(community)
    }
    for row in after.events.iter_rows(named=True):
        was, now = old.get(row["community"], set()), new.get(row["community"], set())
        assert (row["joined"], row["left"], row["size"]) == (
            len(now - was),
            len(was - now),
            len(now),
        )
    assert all(community in old or community >= before.next_id for community in new)
    assert co.update(later, before, **after.params) == after
    assert np.array_equal(co.update(later, after).labels, after.labels)


@pytest.mark.parametrize(("count", "fused"), [(20, 5), (20, 8), (150, 6)])
def test_a_split_into_many_parts_is_found(count, fused):
    ring = nx.ring_of_cliques(count, 20)
    before = co.leiden([*ring.edges, *combinations(range(20 * fused), 2)])
    assert (len(before), len(co.update(ring, before))) == (count - fused + 1, count)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"max_size": 5}, {"max_size": None}),
        ({"k": 20}, {"k": None}),
        ({"resolution": 4}, {"resolution": 1}),
    ],
)
def test_other_options_take_effect_at_once(earlier, later):
    graph = co.datasets.les_miserables()
    after = co.update(graph, co.leiden(graph, **earlier), **later)
    assert after.modularity > co.leiden(graph).modularity - 0.02


def test_the_same_graph_in_another_order_is_unchanged():
    graph = nx.powerlaw_cluster_graph(3000, 3, 0.5, seed=1)
    shuffled = nx.empty_graph(np.random.default_rng(0).permutation(3000).tolist())
    shuffled.add_edges_from(graph.edges)
    assert events(co.update(shuffled, co.leiden(graph))) == []


def test_only_limits_that_were_asked_of_leiden_carry_over():
    for previous in (co.hierarchy(H, max_size=2).levels[0], co.ravasz(H)):
        after = co.update([*H, (7, 8)], previous)
        assert after.sizes.tolist() == [4, 3, 2]


def test_an_update_saved_in_format_version_1_opens_whole():
    saved = co.load(Path(__file__).parent / "saved" / "version-1-update.json")
    assert (saved.to_dict(), saved.next_id) == ({0: 0, 1: 0, 2: 0, 8: 3, 9: 3}, 4)
    assert events(saved) == [("ended", 1, None), ("ended", 2, None), ("born", 3, None)]
    assert saved.checksum == co.as_graph([(0, 1), (1, 2), (2, 0), (8, 9)]).checksum


def test_a_new_cap_applies_to_an_unchanged_graph_and_can_be_lifted():
    capped = co.update(H, co.leiden(H), max_size=3)
    assert (capped.sizes.max(), capped.params["max_size"]) == (3, 3)
    assert co.update(H, capped, max_size=None).sizes.max() == 4


@pytest.mark.parametrize(
    ("previous", "options", "cause"),
    [
        ({"a": 0}, {}, "none of the graph's nodes"),
        ([0, 1], {}, "2 labels, but the graph has 7 nodes"),
        ([{0, 1}, {1, 2}], {}, "do not overlap"),
        ([0] * 7, {"initial": [0] * 7}, "update has no option 'initial'"),
        ([0] * 7, {"resolution": "auto"}, "cannot be 'auto'"),
        ("old.parquet", {}, "neither a file"),
    ],
)
def test_bad_input_is_named(previous, options, cause):
    with pytest.raises(co.CoterieError, match=cause):
        co.update(H, previous, **options)


def test_the_command_line_updates_a_file_in_place(write, tmp_path, capsys):
    def table(edges):
        return str(write("".join(f"n{source},n{target}\n" for source, target in edges)))

    saved = str(tmp_path / "groups.parquet")
    assert main(["detect", table(H), "--max-size", "4", "-o", saved]) == 0
    grown = table([*H, *cliques(range(10, 18))])
    assert main(["detect", grown, "--previous", saved, "-o", saved]) == 0
    assert "since the previous result: 2 born." in capsys.readouterr().out
    assert co.load(saved).sizes.tolist() == [4, 3, 4, 4]
    assert main(["detect", grown, "--previous", saved, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["events"] == []
    assert main(["detect", grown, "--previous", saved, "-m", "louvain"]) == 2


@seeds(4)
def test_new_nodes_do_not_break_up_full_communities(seed):
    network = co.generate.lfr(1000, mixing=0.2, seed=seed)[0].to_networkx()
    before = co.leiden(network, max_size=30)
    for new, host in enumerate(range(825, 1000, 25), 1000):
        network.add_edges_from((new, node) for node in [host, *list(network[host])[:4]])
    after = co.update(network, before)
    assert after.sizes.max() <= 30
    assert len(after) <= len(before) + 7
    assert after.modularity > before.modularity - 0.005
