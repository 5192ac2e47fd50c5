"""The distributed methods, with each task run in this process. test_dask.py uses real Dask."""

import gzip
import pickle
from contextlib import nullcontext
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import TWO_TRIANGLES, D, H, P, W, are_connected, examples, groups, multigraphs, planted
from hypothesis import given
from hypothesis import strategies as st
from questions import answers

import coterie as co
from coterie.distributed import contraction, methods, text_sources, typed_sources
from coterie.distributed.cluster import Cluster
from coterie.distributed.shards import stack_rows

METHODS = "leiden", "louvain", "label_propagation"


class InProcessCluster(Cluster):
    """Runs each task at once on copies of its arguments, and checks that it changes none."""

    def __init__(self, shard_count):
        self.count = shard_count

    def shard_count(self, _edge_ends):
        return self.count

    def submit(self, _place, task, *arguments):
        copies = pickle.loads(pickle.dumps(arguments))
        before = pickle.dumps(copies)
        result = task(*copies)
        assert pickle.dumps(copies) == before
        return result

    def results(self, futures):
        return list(futures)

    each_result = results


@pytest.fixture(autouse=True)
def _workers_are_shards(monkeypatch):
    monkeypatch.setattr(
        methods, "cluster_of", lambda _, count: nullcontext(InProcessCluster(count or 3))
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def write_parts(rows, count=3, extension="csv", columns=("source", "target", "weight")):
        path = tmp_path_factory.mktemp("edges")
        table = pd.DataFrame(rows, columns=columns[: len(rows[0])])
        for at, (start, stop) in enumerate(
            pairwise(np.linspace(0, len(rows), count + 1, dtype=int))
        ):
            part = table[start:stop]
            getattr(part, f"to_{extension}")(path / f"part-{at:02}.{extension}", index=False)
        return path

    return write_parts


def run(name, edges, finish_edges=0, **options):
    threshold = {} if name == "label_propagation" else {"finish_edges": finish_edges}
    return getattr(co.distributed, name)(edges, **threshold, **options)


def assert_same_graph(edges, expected, workers=3, **options):
    with methods.job_for(edges, None, workers, False, options) as job:
        graph = job.graph
    links = stack_rows([shard.rows for shard in graph.shards.futures])
    assert [(type(name), name) for name in graph.nodes] == [(type(n), n) for n in expected.nodes]
    assert str(graph) == str(expected)
    for sharded, local in zip(links[:2], expected.links[:2], strict=True):
        assert sharded.tolist() == local.tolist()
    weights = [
        np.broadcast_to(rows.weights, rows.neighbours.shape) for rows in (links, expected.links)
    ]
    assert weights[0].tolist() == weights[1].tolist()
    for name in ("loops", "strengths", "out_strengths"):
        assert getattr(graph, name).tolist() == getattr(expected, name).tolist()
    return graph


@examples(60)
@given(
    multigraphs(),
    st.integers(1, 5),
    st.integers(1, 4),
    st.sampled_from(["csv", "parquet"]),
    st.booleans(),
)
def test_rows_mean_what_they_do_on_one_machine(
    folder, network, files, workers, extension, mirrored
):
    rows = list(network.edges(data="weight"))
    rows += [(b, a, weight) for a, b, weight in rows if a != b] * mirrored
    directed = network.is_directed() or None
    expected = co.read(folder(rows, 1, extension) / f"part-00.{extension}", directed=directed)
    graph = assert_same_graph(folder(rows, files, extension), expected, workers, directed=directed)
    assert sorted(graph.notes) == sorted(expected.notes)


@examples(60)
@given(
    st.lists(st.tuples(*[st.integers(0, 5)] * 2, st.sampled_from([0, 0.1, 1, 1, 3])), min_size=1),
    st.integers(1, 4),
    st.fixed_dictionaries(
        {"repeats": st.sampled_from([None, "sum", "max", "mean"])},
        optional={"weight": st.none(), "self_loops": st.booleans(), "directed": st.booleans()},
    ),
)
def test_repeats_and_loops_mean_what_they_do_on_one_machine(folder, rows, workers, options):
    expected = co.read(folder(rows, 1) / "part-00.csv", **options)
    graph = assert_same_graph(folder(rows, 2), expected, workers, **options)
    assert sorted(graph.notes) == sorted(expected.notes)


def test_a_negative_weight_is_asked_about_without_offering_signs(folder):
    (found,) = answers(co.distributed.leiden, folder([(0, 1, -1), (1, 2, 2)], 1))
    assert found.nodes == [0, 1, 2]


TABLES = {
    "numbers until a name": "a,b\n1,2\n2,7\n3,1\n7,007\n10,2\n",
    "names": "from\tto\nNA\tnull\nZoë\tNA\nZoe\u0308\tAl\n#tag\t1\n1\t#tag\n",
    "huge numbers": f"1 2\n2 -3\n{10**12} 1\n{2**70} 2\n",
    "floats": "source,target\n1.0,2.0\n2.0,3.0\n10.0,1.0\n",
    "floats that differ": "source,target\n7,2\n2,3\n3,4\n7.0,4\n",
    "floats until a name": "source,target\n1.0,2.0\n2.0,3.0\n3.0,x\n",
    "a late decimal comma": "source\ttarget\tweight\na\tb\t2\nb\tc\t1.500\nc\td\t2,5\n",
    "zeros and ones": "source,target,count\n1,2,1\n2,3,1\n3,4,0\n4,5,0\n5,6,2\n",
    "partly mirrored": "1 2\n2 1\n3 4\n4 3\n5 6\n7 8\n",
    "declared arcs": "# Directed graph: x\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t3\n",
    "some arcs": "Source,Target,Type\na,b,Undirected\nb,c,Undirected\nc,d,Directed\n",
    "NetworkX's": "1 2 {'weight': 2.5}\n2 3 {}\n3 1 {'weight': 4}\n",
    "Windows": "\ufeffsource;target;weight\r\nÅsa;Bo;1,5\r\nBo;Cy;2\r\nCy;Åsa;3\r\n",
    "cells of two lines": 'source,target,note\na,b,"one\ntwo"\nb,c,x\nc,a,"three\nfour"\n',
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("piece_bytes", [1, 7, 19, 1000])
def test_a_file_is_the_same_in_pieces_of_any_size(write, monkeypatch, table, piece_bytes):
    monkeypatch.setattr(text_sources, "PIECE_BYTES", piece_bytes)
    path = write(TABLES[table])
    graph = assert_same_graph(path, co.read(path))
    assert sorted(graph.notes) == sorted(co.read(path).notes)


@pytest.mark.parametrize("table", [name for name in TABLES if "lines" not in name])
@pytest.mark.parametrize("packed", [False, True])
def test_a_file_is_the_same_with_each_line_in_a_file(write, tmp_path, table, packed):
    (tmp_path / "parts").mkdir()
    for at, line in enumerate(TABLES[table].encode().splitlines(keepends=True)):
        write(gzip.compress(line) if packed else line, f"parts/x{at}" + ".gz" * packed)
    assert_same_graph(tmp_path / "parts", co.read(write(TABLES[table])))


def test_parquet_by_row_groups_with_columns_in_any_order(tmp_path, monkeypatch):
    monkeypatch.setattr(typed_sources, "PIECE_ROWS", 5)
    table = pd.DataFrame(planted(100, 60), columns=["src", "dst"]).astype(str).assign(year=2020)
    (tmp_path / "day=1").mkdir()
    table[:40].to_parquet(tmp_path / "a.parquet", row_group_size=2)
    table[40:][["year", "dst", "src"]].to_parquet(tmp_path / "day=1" / "b.parquet")
    table[:0].to_parquet(tmp_path / "0.parquet")
    for hidden in ("_SUCCESS", ".a.parquet.crc"):
        (tmp_path / hidden).write_text("x")
    assert_same_graph(tmp_path, co.as_graph(table), directed=None)
    assert_same_graph(f"{tmp_path}/[0a].parquet", co.as_graph(table[:40]))
    assert_same_graph([tmp_path / "day=1"], co.as_graph(table[40:], directed=True), directed=True)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {}, "holds no edges"),
        ({"a.csv": "1,2\n", "README.md": "x"}, {}, "several kinds"),
        (
            {"a.csv": "source,target\n1,2\n", "b.csv": "target,source\n1,2\n"},
            {},
            "b.csv, line 1: its header",
        ),
        ({"a.csv": "1,2\n" * 30 + "3\n"}, {}, "a.csv, line 31: this row has 1 field"),
        ({"a.csv": "1,2\n" * 9, "b.csv": "1,2,3\n"}, {}, "b.csv, line 1: this row has 3 fields"),
        (
            {"a.csv": "1,2,1\n" * 30 + "3,4,-1\n"},
            {},
            "line 31: the edge from 3 to 4 has the weight -1",
        ),
        ({"a.csv": "a,b,weight\n1,2,1\n"}, {"weight": "wieght"}, "no column 'wieght'"),
        ({"a.gml": "graph [ ]"}, {}, "tables in Parquet or text"),
        ({"a.parquet": "1,2\n"}, {}, "not a sound Parquet file"),
        ({"a.csv.gz": "1,2\n"}, {}, "not a sound gzip file"),
        ({"a.txt": "% bip unweighted\n1 2\n"}, {}, "two-mode"),
        ({"a.csv": "1,2\n"}, {"k": 2}, "no option 'k'"),
        (
            {"a.csv": "1,2\n"},
            {"resolution": "auto"},
            "resolution must be a finite number from 0, not 'auto'",
        ),
        ({"a.csv": "1,2\n"}, {"finish_edges": -1}, "finish_edges must be"),
    ],
)
def test_bad_input(write, tmp_path, monkeypatch, files, options, message):
    monkeypatch.setattr(text_sources, "PIECE_BYTES", 50)
    for name, text in files.items():
        write(text, name)
    with pytest.raises(co.CoterieError, match=message):
        co.distributed.leiden(tmp_path, **options)


def test_a_fault_in_parquet_names_its_row_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(typed_sources, "PIECE_ROWS", 2)
    table = pd.DataFrame({"source": range(9), "target": 1, "weight": [1.0] * 8 + [np.inf]})
    table.to_parquet(tmp_path / "a.parquet", row_group_size=2)
    with pytest.raises(co.CoterieError, match=r"a\.parquet, row 8: .* not a finite number"):
        co.distributed.leiden(tmp_path)


@pytest.mark.parametrize("name", METHODS[:2])
@pytest.mark.parametrize(
    ("rows", "options", "best", "quality"),
    [
        (H, {}, P, 71 / 200),
        (W, {}, [{1, 2}, {3, 4}, {5, 0}], 17 / 30),
        (D, {"directed": True}, [{0, 1, 2}, {3, 4, 5}], 9 / 32),
        ([*H, (0, 0)], {}, P, 83 / 242),
        ([*H, (0, 1), (1, 0)], {}, P, 95 / 288),
        (TWO_TRIANGLES, {}, [{0, 1, 2}, {3, 4, 5}], 1 / 2),
        ([(*edge, 1e-200) for edge in H], {}, P, 0.355),
        ([(*edge, 1e300) for edge in H], {}, P, 0.355),
        ([(0, 1)], {}, [{0, 1}], 0),
        ([(0, 0), (1, 1)], {}, [{0}, {1}], 1 / 2),
        ([(0, 1, 0), (1, 2, 0)], {}, [{0}, {1}, {2}], np.nan),
        (H, {"resolution": 10}, [{node} for node in range(7)], -0.15),
    ],
)
def test_known_answers(folder, name, rows, options, best, quality):
    result = run(name, folder(rows), **options)
    assert groups(result) == groups(best)
    assert result.modularity == pytest.approx(quality, nan_ok=True)


@pytest.mark.parametrize("name", METHODS)
def test_a_header_alone_is_an_empty_graph(write, name):
    assert len(run(name, write("source,target\n"))) == 0


def weighted_rows(edge_count):
    weights = np.random.default_rng(0).random(edge_count)
    return [
        (*pair, w)
        for pair, w in zip(planted(edge_count // 5, edge_count).tolist(), weights, strict=True)
    ]


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("directed", [False, True])
def test_neither_workers_nor_files_nor_the_order_of_rows_change_a_result(folder, name, directed):
    rows = weighted_rows(4000)
    results = [
        run(name, folder(order, files, extension), 100, workers=workers, directed=directed)
        for order, files, extension, workers in [
            (rows, 1, "parquet", 1),
            (rows[::-1], 8, "csv", 2),
            (rows, 3, "parquet", 5),
        ]
    ]
    assert results[0] == results[1] == results[2]
    graph = co.as_graph(rows, directed=directed)
    assert results[0].modularity == pytest.approx(co.modularity(graph, results[0]))


@pytest.mark.parametrize("name", METHODS[:2])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "cpm"},
        {"objective": "cpm", "resolution": 0.02, "iterations": 2, "seed": 5},
    ],
)
def test_a_graph_that_fits_one_worker_gets_the_local_result(folder, name, options):
    rows = weighted_rows(4000)
    result = run(name, folder(rows), 4000, **options)
    local = co.detect(rows, name, **options)
    assert result.params["resolution"] == pytest.approx(local.params["resolution"])
    assert [level.to_dict() for level in (result, *result.levels)] == [
        level.to_dict() for level in (local, *local.levels)
    ]


@examples(40)
@given(multigraphs(30), st.integers(0, 3))
def test_leidens_communities_are_connected_and_modularity_is_networkxs(folder, network, seed):
    rows, directed = list(network.edges(data="weight")), network.is_directed()
    path, graph = folder(rows, 2, "parquet"), co.as_graph(rows, directed=directed)
    result = run("leiden", path, seed=seed, directed=directed)
    assert are_connected(graph, result)
    assert co.distributed.modularity(
        path, result, resolution=2, directed=directed
    ) == pytest.approx(nx.community.modularity(graph.to_networkx(), result, resolution=2))


def test_a_result_can_be_judged_and_reported_on_one_machine(folder, tmp_path):
    karate = co.datasets.karate()
    result = run("leiden", folder(list(karate.to_networkx().edges)))
    assert co.significance(karate, result).significant
    co.report(karate, result, tmp_path / "report.html")
    assert "co.distributed.leiden(edges" in (tmp_path / "report.html").read_text("utf-8")


def test_split_communities_are_found_across_shards(folder):
    path = folder(list(nx.path_graph(40).edges))
    labels = (np.arange(40) // 7 % 2).astype(np.uint32)
    with methods.job_for(path, None, 4, False, {}) as job:
        search = methods._search(job, 1.0, "modularity", 0, 0)
        assert search.parts(labels).tolist() == (np.arange(40) // 7).tolist()


def test_a_group_too_large_for_a_shard_is_summed_in_parts(folder, monkeypatch):
    monkeypatch.setattr(contraction, "MAX_GROUP_EDGE_ENDS", 50)
    rows = planted(200, 1500).tolist()
    group = (np.arange(200) // 70).astype(np.uint32)
    with methods.job_for(folder(rows), None, 3, False, {}) as job:
        coarse = contraction.aggregate_shards(job.cluster, job.graph.shards, group, 3, None, False)
    found = co.core.adjacency.as_matrix(
        stack_rows([shard.rows for shard in coarse.futures])
    ).toarray()
    members = np.eye(3)[group]
    expected = members.T @ co.as_graph(rows).to_scipy() @ members
    assert found.tolist() == (expected * (1 - np.eye(3))).tolist()


@pytest.mark.parametrize("rows", [[(0, 1)], list(nx.star_graph(9).edges), weighted_rows(2000)])
def test_label_propagation_ends_where_each_node_has_a_commonest_label(folder, rows):
    result = run("label_propagation", folder(rows))
    network, label = co.as_graph(rows).to_networkx(), result.to_dict()
    network.remove_edges_from(nx.selfloop_edges(network))
    assert result.converged
    for node in network:
        votes = np.zeros(len(result))
        for other, values in network[node].items():
            votes[label[other]] += values["weight"]
        assert votes[label[node]] == pytest.approx(votes.max())


def test_label_propagation_says_when_it_gave_up(folder):
    result = run("label_propagation", folder(weighted_rows(2000)), max_sweeps=1)
    assert (result.converged, result.notes[-1]) == (
        False,
        "The labels were still changing after 1 sweep.",
    )


@pytest.mark.parametrize("name", ["ca-AstroPh", "knn-tabula-muris"])
def test_rounds_reach_the_quality_of_one_machine(data, monkeypatch, name):
    monkeypatch.setattr(
        InProcessCluster, "submit", lambda _self, _place, task, *arguments: task(*arguments)
    )
    path = data / "large" / f"{name}.txt.gz"
    result = run("leiden", path, 1000)
    assert result.modularity > co.leiden(path).modularity - 0.005
    assert are_connected(co.read(path), result)


@pytest.mark.parametrize("pattern", ["", "**", "**/*", "**/*.parquet", "*/*.parquet"])
def test_each_file_is_read_once_and_no_hidden_one(tmp_path, pattern):
    table = pd.DataFrame(H, columns=["source", "target"])
    for folder, rows in (
        ("edges/day=1", table[:4]),
        ("other", table[4:]),
        ("edges/_temporary", table),
    ):
        (tmp_path / folder).mkdir(parents=True)
        rows.to_parquet(tmp_path / folder / "part.parquet")
    if pattern:
        (tmp_path / "other").rename(tmp_path / "edges" / "day=2")
    else:
        (tmp_path / "edges" / "day=2").symlink_to(tmp_path / "other")
    assert_same_graph(f"{tmp_path}/edges/{pattern}", co.as_graph(table))


def test_no_parquet_part_or_weight_is_passed_over_in_silence(tmp_path):
    table = pd.DataFrame(W, columns=["source", "target", "weight"])
    table.to_parquet(tmp_path / "by_weight", partition_cols=["weight"])
    with pytest.raises(co.CoterieError, match="'weight' is in the names of its folders"):
        co.distributed.leiden(tmp_path / "by_weight")
    table[["source", "target"]].to_parquet(tmp_path / "a.parquet")
    table.to_parquet(tmp_path / "b.parquet")
    with pytest.raises(co.CoterieError, match=r"b\.parquet: it has the column 'weight'"):
        co.distributed.leiden(tmp_path / "*.parquet")
    (tmp_path / "b.parquet").write_bytes(b"")
    with pytest.raises(co.CoterieError, match=r"b\.parquet: this is not a sound Parquet file"):
        co.distributed.leiden(tmp_path / "*.parquet")
