import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import coterie as co
from benchmarks.baseline import baseline
from benchmarks.graphs import load_graph, simple_graph
from benchmarks.measure import Timed, race, timed, timed_batch
from benchmarks.methods import Outcome, peer_runners, summary
from benchmarks.peers import labels_of


def edges_of(graph):
    return set(zip(*(column.tolist() for column in graph.edges()), strict=True))


def labels_from(name, peer, graph):
    return labels_of(timed(peer_runners(name, [peer], graph, 1, None)[peer], 0).result)


@pytest.fixture
def heavy_pairs():
    """A complete graph, whose only structure is in its weights."""
    pairs = nx.complete_graph(8).edges
    return co.as_graph([(a, b, 50.5 if b == a + 4 else 0.5) for a, b in pairs])


def test_an_archive_of_edges_keeps_weights_and_directions_but_no_loops(tmp_path):
    path = str(tmp_path / "edges.npz")
    ends = {"sources": [0, 1, 1, 4], "targets": [1, 0, 3, 4]}
    np.savez(path, **ends, weights=[2.0, 0.5, 3.0, 7.0], directed=True)
    graph = load_graph(path)
    assert (graph.n_nodes, graph.directed) == (5, True)
    assert edges_of(graph) == {(0, 1, 2), (1, 0, 0.5), (1, 3, 3)}
    assert edges_of(simple_graph(path)) == {(0, 1, 1), (1, 3, 1)}

    np.savez(path, **ends, directed=True)
    assert edges_of(load_graph(path)) == {(0, 1, 1), (1, 0, 1), (1, 3, 1)}
    np.savez(path, sources=[0, 3], targets=[1, 1], directed=False)
    assert edges_of(load_graph(path)) == {(0, 1, 1), (1, 3, 1)}


@pytest.mark.parametrize("name", ["leiden", "louvain", "label_propagation", "infomap"])
def test_peers_are_given_the_weights(name, heavy_pairs):
    peer = "infomap" if name == "infomap" else "igraph"
    assert co.ari(labels_from(name, peer, heavy_pairs), [0, 1, 2, 3] * 2) == 1


@pytest.mark.parametrize("name", ["leiden", "louvain", "label_propagation"])
def test_networkit_is_given_the_weights(name, heavy_pairs):
    pytest.importorskip("networkit")
    assert co.ari(labels_from(name, "networkit", heavy_pairs), [0, 1, 2, 3] * 2) == 1


def test_a_peer_gets_the_directions_or_their_sum(capsys):
    network = nx.gnm_random_graph(30, 200, seed=0, directed=True)
    graph = co.as_graph(network)
    found = timed(peer_runners("leiden", ["igraph"], graph, 1, None)["igraph"], 0).result
    assert found.graph.is_directed()
    assert set(found.graph.get_edgelist()) == set(network.edges)
    assert found.quality == pytest.approx(nx.community.modularity(network, list(found)))
    assert not capsys.readouterr().out

    found = timed(peer_runners("louvain", ["igraph"], graph, 1, None)["igraph"], 0).result
    summed = nx.community.modularity(nx.MultiGraph(list(network.edges)), list(found))
    assert found.modularity == pytest.approx(summed)
    assert "igraph is given the sum" in capsys.readouterr().out


def test_a_peer_without_weights_is_left_out(heavy_pairs, capsys):
    assert not peer_runners("ravasz", ["scipy"], heavy_pairs, 1, None)
    assert "Without scipy" in capsys.readouterr().out


def test_a_runner_may_report_its_own_time():
    def runner(seed):
        return Timed([5.0, 90.0, 7.0][seed], -seed)

    assert race({"own": runner}, 3)["own"] == (7, [0, -1, -2])
    assert timed_batch(runner, 3) == (7, (0, -1, -2))


def test_the_summary_keeps_the_baseline_apart_from_the_libraries():
    def row(**contenders):
        return {who: Outcome(seconds, {"Q": q}) for who, (seconds, q) in contenders.items()}

    table = [
        row(coterie=(1, 0.5), old=(1, 0.5), igraph=(9, 0.2), other=(2, 0.5)),
        row(coterie=(2, 0.5), old=(8, 0.5), igraph=(16, 0.6)),
    ]
    assert summary(table, ["igraph", "other"], "old") == [
        "Speed against old: 2.00x, at worst 1.00x, on 2 of 2 graphs",
        "Speed against the fastest other library: 4.00x, at worst 2.00x, on 2 of 2 graphs",
        "Our Q less old's: +0.000000, at worst +0.000000, on 2 of 2 graphs",
        "Our Q less igraph's: +0.100000, at worst -0.100000, on 2 of 2 graphs",
        "Our Q less other's: +0.000000, at worst +0.000000, on 1 of 2 graphs",
    ]


# Its "labels" show what the method was called with.
STAND_IN = """
class Graph: pass
class Partition:
    def __init__(self, labels): self.labels = labels
def as_graph(matrix, directed): return matrix.toarray().tolist(), directed
def leiden(graph, *, seed, threads): return Partition((graph, seed, threads))
def louvain(graph): raise ValueError
"""


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A repository whose only commit holds a stand-in for coterie."""
    (tmp_path / "src/coterie").mkdir(parents=True)
    (tmp_path / "src/coterie/__init__.py").write_text(STAND_IN)
    (tmp_path / "benchmarks").symlink_to(Path(__file__).parent.parent / "benchmarks")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "src"], [*author, "commit", "-m", "Start"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "src/coterie/__init__.py").write_text("raise ImportError('not committed')")
    monkeypatch.setattr("benchmarks.baseline._REPOSITORY", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.process
@pytest.mark.usefixtures("repository")
def test_the_baseline_runs_the_commits_code_on_the_same_graph():
    graph = co.as_graph([(0, 1, 2.5), (1, 0, 4)], directed=True)
    with baseline("HEAD", "leiden", graph, 3) as ask:
        for seed in (7, 8):
            assert ask(timed, seed).result == (([[0, 2.5], [4, 0]], True), seed, 3)


@pytest.mark.process
@pytest.mark.usefixtures("repository")
def test_a_missing_baseline_is_left_out_and_a_failing_one_raises(heavy_pairs, capsys):
    for commit, name in [(None, "leiden"), ("unknown", "leiden"), ("HEAD", "infomap")]:
        with baseline(commit, name, heavy_pairs, 1) as ask:
            assert ask is None
    assert capsys.readouterr().out.splitlines() == [
        "  Without unknown: git does not have it",
        "  Without HEAD: it has no infomap",
    ]
    failing = baseline("HEAD", "louvain", heavy_pairs, 1)
    with pytest.raises(RuntimeError, match="louvain of HEAD failed"), failing:
        pass
