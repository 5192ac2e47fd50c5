import csv
import json
import os
import pickle
from pathlib import Path

import igraph
import networkx as nx
import openpyxl
import pandas as pd
import polars as pl
import pytest
from graphs import H, edges_of, multigraphs
from hypothesis import given
from hypothesis import strategies as st

import coterie as co

AWKWARD = [
    "=1+1",
    "'=1",
    "@a",
    "-5",
    "007",
    "7",
    "#x",
    "# y",
    " a ",
    "a;b",
    "a\tb",
    "a\nb",
    '"',
    "node",
    "<r>x</r>",
    "_x0041_",
]
texts = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["C"]), min_size=1)
objects = st.recursive(
    texts | st.integers() | st.floats(-9, 9), lambda inner: st.tuples(inner, inner), max_leaves=3
)


@st.composite
def named_graphs(draw, names):
    graph = draw(multigraphs(8))
    found = draw(st.lists(names, min_size=len(graph), max_size=len(graph), unique=True))
    return co.as_graph(nx.relabel_nodes(graph, dict(enumerate(found))))


@pytest.mark.parametrize("extension", ["json", "parquet"])
@given(st.sampled_from([texts, st.integers(), objects]).flatmap(named_graphs), st.booleans())
def test_saved_whole(tmp_path, extension, graph, with_initial):
    result = co.louvain(graph, seed=2**70, initial=[0] * graph.n_nodes if with_initial else None)
    result.save(tmp_path / f"groups.{extension}")
    loaded = co.load(tmp_path / f"groups.{extension}")
    assert loaded == result
    assert repr(list(loaded.nodes)) == repr(list(result.nodes))


@pytest.mark.parametrize("extension", ["json", "parquet"])
@pytest.mark.parametrize("node_count", [0, 2])
def test_saved_without_edges(tmp_path, extension, node_count):
    result = co.leiden(nx.empty_graph(node_count))
    result.save(tmp_path / f"groups.{extension}")
    assert co.load(tmp_path / f"groups.{extension}") == result


@pytest.mark.parametrize("extension", ["json", "parquet"])
def test_format_version_1_still_opens(extension):
    result = co.load(Path(__file__).with_name("saved") / f"version-1.{extension}")
    assert list(result) == [{-5, 1, "007", (1, 2)}, {"1", "NA", 2**63}]
    assert (result.method, result.modularity) == ("louvain", pytest.approx(0.355))
    assert (result.params["seed"], result.params["initial"]) == (3, tuple(range(7)))
    assert list(result.levels[-1]) == list(result)


def test_a_newer_format_is_refused(tmp_path):
    path = tmp_path / "groups.json"
    co.leiden(H).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 3}))
    with pytest.raises(co.CoterieError, match=r"version 3.*upgrade"):
        co.load(path)


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx"])
@given(named_graphs(texts) | named_graphs(st.integers()))
def test_tables_round_trip(tmp_path, extension, graph):
    result, path = co.leiden(graph), tmp_path / f"groups.{extension}"
    result.save(path)
    loaded = co.load(path)
    assert (list(map(str, loaded.nodes)), list(loaded.labels)) == (
        list(map(str, graph.nodes)),
        list(result.labels),
    )
    assert co.modularity(graph, path) == pytest.approx(result.modularity)


@pytest.mark.parametrize("extension", ["graphml", "gexf"])
@given(named_graphs(texts))
def test_graphs_round_trip(tmp_path, extension, graph):
    result, path = co.leiden(graph), tmp_path / f"groups.{extension}"
    result.save(path, graph=graph)
    loaded = co.read(path)
    order = [list(map(str, loaded.nodes)).index(node) for node in graph.nodes]
    assert (loaded.to_scipy()[order][:, order] != graph.to_scipy()).nnz == 0
    assert list(loaded.attributes["community"][order]) == list(result.labels)
    assert loaded.directed == graph.directed


def test_other_libraries_read_our_files(tmp_path):
    graph = co.as_graph(nx.karate_club_graph())
    result = co.leiden(graph)
    for extension in ("graphml", "gexf", "parquet", "csv"):
        result.save(tmp_path / f"a.{extension}", graph=graph)
    for read, name in [(nx.read_graphml, "a.graphml"), (nx.read_gexf, "a.gexf")]:
        theirs = read(tmp_path / name, node_type=int)
        assert dict(theirs.nodes(data="community")) == result.to_dict()
        assert theirs.nodes[0]["club"] == "Mr. Hi"
        assert {(u, v): weight for u, v, weight in theirs.edges(data="weight")} == edges_of(graph)
    theirs = igraph.Graph.Read_GraphML(str(tmp_path / "a.graphml"))
    assert theirs.modularity(list(map(int, theirs.vs["community"])), "weight") == pytest.approx(
        result.modularity
    )
    assert pl.read_parquet(tmp_path / "a.parquet").equals(result.to_frame())
    assert pl.read_csv(tmp_path / "a.csv").equals(result.to_frame())


def test_an_earlier_community_attribute_is_kept(tmp_path):
    graph = co.as_graph(H, nodes=pl.DataFrame({"node": range(7), "community": list("abcdefg")}))
    co.leiden(graph).save(tmp_path / "a.graphml", graph=graph)
    assert list(co.read(tmp_path / "a.graphml").attributes["original_community"]) == list("abcdefg")


def test_names_stay_text_in_spreadsheets(tmp_path):
    risky = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =1", "-cmd|' /C calc'!A0"]
    harmless = ["@alice", "-5", "+4477", "007", "O'Neil", "'quoted'"]
    result = co.leiden(nx.path_graph(risky + harmless))
    result.save(tmp_path / "a.csv")
    result.save(tmp_path / "a.xlsx")
    written = [row["node"] for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())]
    assert written == [f"'{name}" for name in risky] + harmless
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (name, "s") for name in result.nodes
    ]


@pytest.mark.parametrize(
    ("edges", "name", "message"),
    [
        ([(1, "1")], "a.csv", "two nodes would both be written '1'"),
        ([(frozenset(), 1)], "a.json", "not text, a number or a tuple"),
        (H, "a.graphml", "needs graph="),
        (H, "a.pickle", "extension"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(write, tmp_path, edges, name, message):
    path = write("precious", name)
    with pytest.raises(co.CoterieError, match=message):
        co.leiden(edges).save(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


def test_a_full_disk_leaves_the_old_file(write, tmp_path, monkeypatch):
    def fail(_descriptor):
        raise OSError(28, "No space left on device")

    path, result = write("precious"), co.leiden(H)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(co.CoterieError, match="No space left"):
        result.save(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_links_and_permissions_survive(write, tmp_path):
    target = write("old")
    target.chmod(0o600)
    (tmp_path / "link.csv").symlink_to(target)
    co.leiden(H).save(tmp_path / "link.csv")
    assert target.read_text().startswith("node,community")
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("extension", ["json", "parquet"])
@pytest.mark.parametrize("method", co.METHODS.values())
@pytest.mark.parametrize("graph", [nx.DiGraph(H), nx.Graph(), nx.empty_graph(1), nx.empty_graph(3)])
def test_every_methods_result_is_saved_whole(tmp_path, extension, method, graph):
    result = method(
        graph, **{"sizes": (3, 4)} if graph.edges and method is co.kernighan_lin else {}
    )
    result.save(tmp_path / f"groups.{extension}")
    loaded = co.load(tmp_path / f"groups.{extension}")
    assert loaded == result
    for part in ("notes", "converged", "dendrogram"):
        assert getattr(loaded, part, None) == getattr(result, part, None)
    if getattr(result, "dendrogram", None):
        assert loaded.dendrogram.cut() == result.dendrogram.cut()


@pytest.mark.parametrize("group", [-1, 0.5, 7, 99, None, "again"])
def test_damaged_merges_are_refused(tmp_path, group):
    path = tmp_path / "groups.json"
    co.ravasz(H).save(path)
    saved = json.loads(path.read_text())
    firsts = saved["columns"]["merge_first"]
    firsts[0] = firsts[1] if group == "again" else group
    path.write_text(json.dumps(saved))
    with pytest.raises(co.CoterieError, match="do not form a dendrogram"):
        co.load(path)


BOW_TIE = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "e"), ("e", "c"), ("e", "f")]


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx"])
def test_a_cover_has_a_row_for_each_membership(tmp_path, extension):
    co.clique_percolation(BOW_TIE).save(tmp_path / f"cover.{extension}")
    loaded = co.load(tmp_path / f"cover.{extension}")
    assert (type(loaded), list(loaded)) == (co.Cover, [set("abc"), set("cde")])
    with pytest.raises(co.CoterieError, match=r"repeats 1 node \(such as 'c'\)"):
        co.modularity(BOW_TIE, tmp_path / f"cover.{extension}")


@pytest.mark.parametrize(
    ("extension", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)]
)
def test_a_cover_beside_its_graph(tmp_path, extension, read):
    co.clique_percolation(BOW_TIE).save(tmp_path / f"cover.{extension}", graph=BOW_TIE)
    found = nx.get_node_attributes(read(tmp_path / f"cover.{extension}"), "community")
    assert found == {"a": "0", "b": "0", "c": "0 1", "d": "1", "e": "1"}


def test_further_columns_follow_their_nodes(tmp_path):
    result, path = co.leiden(H), tmp_path / "groups.csv"
    by_name = {node: 10 * node for node in reversed(range(7))}
    for values in (by_name, pd.Series(by_name), [0, 10, 20, 30, 40, 50, 60]):
        result.save(path, columns={"tens": values})
        assert pl.read_csv(path)["tens"].to_list() == [0, 10, 20, 30, 40, 50, 60]
    for bad in ([1], {"tens": [1]}, {"tens": {0: 1}}, {"community": range(7)}):
        with pytest.raises(co.CoterieError, match="column"):
            result.save(path, columns=bad)


def test_a_folder_holds_one_parquet_file_or_is_not_made(tmp_path):
    result = co.leiden(co.datasets.karate())
    with pytest.raises(co.CoterieError, match="not text, a number or a tuple"):
        co.leiden([(frozenset(), 1)]).save(f"{tmp_path}/groups/")
    assert list(tmp_path.iterdir()) == []
    result.save(f"{tmp_path}/groups/")
    assert co.load(tmp_path / "groups") == result
    (tmp_path / "groups" / "part-1.parquet").touch()
    with pytest.raises(co.CoterieError, match=r"holds 'part-1\.parquet'"):
        result.save(tmp_path / "groups")


def test_pickles_of_release_0_1_0_still_open():
    saved = pickle.loads((Path(__file__).parent / "saved" / "version-1.pickle").read_bytes())
    graph = saved["graph"]
    assert graph.checksum == co.as_graph(H).checksum
    for name in ("leiden", "louvain", "greedy_modularity", "clique_percolation"):
        assert saved[name] == co.detect(graph, name)
    assert saved["greedy_modularity"].dendrogram.cut(3) == co.greedy_modularity(H, k=3)
    assert saved["update"].events.equals(co.update([*H, (7, 8)], saved["leiden"]).events)
    assert saved["gnn"].params["features"].matrix.shape == (7, 7)


def test_the_changelogs_step_opens_the_other_pickles_of_release_0_1_0(tmp_path, monkeypatch):
    tests, names = Path(__file__).parent, {}
    step = (tests.parent / "CHANGELOG.md").read_text("utf-8").split("```py\n")[1].split("```")[0]
    (tmp_path / "result.pickle").write_bytes(
        (tests / "saved" / "version-1-other.pickle").read_bytes()
    )
    monkeypatch.chdir(tmp_path)
    exec(step, names)
    embedding, tree, verdict, sweep, scores, fiedler = pickle.loads(pickle.dumps(names["result"]))
    assert (embedding.vectors.shape, list(embedding.cluster(2))) == ((7, 32), list(co.leiden(H)))
    # That release broke the tie in the clique in this way.
    levels = [level.labels.tolist() for level in tree.levels]
    assert levels == [[0, 0, 0, 0, 1, 1, 1], [2, 4, 2, 2, 3, 3, 3]]
    assert tree.levels[0] == co.hierarchy(H, max_size=3).levels[0]
    assert len(tree.to_frame()) == 14
    assert (
        verdict.observed
        == scores.modularity
        == sweep.plateaus[0].modularity
        == pytest.approx(0.355)
    )
    assert fiedler.vector == pytest.approx(co.fiedler(H).vector)
