"""Graph formats, against the public files, other libraries' writers, and their specifications."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import threadpoolctl
from graphs import edges_of, multigraphs, planted
from hypothesis import given
from scipy import sparse

import coterie as co
from coterie.io.read.formats import matrix_market


def manifest():
    folder = os.environ.get("COTERIE_DATA")
    lines = Path(folder, "MANIFEST.tsv").read_text().splitlines() if folder else []
    rows = csv.DictReader(lines, delimiter="\t")
    return [row for row in rows if row["path"].startswith(("formats", "classic", "sci"))]


@pytest.mark.parametrize("row", manifest(), ids=lambda row: row["path"])
def test_public_files_give_their_counts(data, row):
    path, notes = data / row["path"], row["notes"]
    options = {}
    if "negative weights" in notes:
        with pytest.raises(co.CoterieError, match=r"line \d+: .* negative(?s:.*)signed=True"):
            co.read(path)
        assert len(co.leiden(co.read(path, signed=True))) > 1
        # The manifest counts a symmetric Pajek matrix's entries as arcs.
        options = {"signed": True, "directed": row["directed"] != "no"}
    if path.name == "multiWordProteins.sif":  # the manifest counts two repeated interactions
        row = row | {"total_weight": 29, "edge_rows": 29}
    graph = co.read(path, **options)
    assert graph.bipartite or "two-mode" not in notes
    total = 41 if row["directed"] == "mixed" else float(row["total_weight"])
    assert (graph.n_nodes, graph.directed) == (int(row["nodes"]), row["directed"] != "no")
    assert graph.total_weight == pytest.approx(total, abs=1e-6)
    assert co.read(path, weight=None, repeats="sum", **options).total_weight == (
        41 if row["directed"] == "mixed" else int(row["edge_rows"])
    )
    assert graph.nodes == sorted(graph.nodes) or path.suffix == ".mtx"
    if "distinct undirected" in notes:
        pairs = {frozenset(pair) for pair in edges_of(graph) if pair[0] != pair[1]}
        assert f"{len(pairs)} distinct undirected" in notes


def test_public_files_are_named_by_their_labels(data):
    for name in (
        "gml/newman_lesmis.gml",
        "gexf/LesMiserables_1.1.gexf",
        "graphml/gephi_miserables.graphml",
    ):
        assert edges_of(co.read(data / "formats" / name))["Cosette", "Valjean"] == 31
    assert "Ivrea" in co.read(data / "formats/graphml/yed_edges.graphml").nodes
    assert co.modularity(data / "classic/football.gml", "value") == pytest.approx(0.554, abs=5e-4)


def write_json(graph, file):
    file.write(json.dumps(nx.node_link_data(graph, edges="links")).encode())


@pytest.mark.parametrize(
    "writer", [nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek, write_json]
)
@given(multigraphs())
def test_reads_what_networkx_writes_by_content_alone(writer, original):
    original = nx.relabel_nodes(original, lambda node: f"Zoë & <{node}>")
    file = io.BytesIO()
    writer(original, file)
    graph = co.read(io.BytesIO(file.getvalue()))
    assert (graph.nodes, graph.directed) == (sorted(original), original.is_directed())
    assert graph.to_scipy().toarray() == pytest.approx(
        nx.to_numpy_array(original, sorted(original))
    )


@pytest.mark.parametrize("extension", ["gml", "graphml", "net"])
def test_reads_what_igraph_writes(tmp_path, extension):
    original = igraph.Graph(
        3, [(0, 1)], edge_attrs={"weight": [2.5]}, vertex_attrs={"name": list("cba")}
    )
    original.write(str(tmp_path / f"graph.{extension}"))
    graph = co.read(tmp_path / f"graph.{extension}")
    assert (graph.nodes, edges_of(graph)) == (list("abc"), {("b", "c"): 2.5})


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 0]], [[0, 2], [3, 0]]])
def test_reads_what_scipy_writes(tmp_path, matrix):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(matrix))
    scipy.io.mmwrite(tmp_path / "sparse.mtx", sparse.coo_array(matrix))
    scipy.io.mmwrite(tmp_path / "dense.mtx", np.array(matrix))
    for path in tmp_path.iterdir():
        graph = co.read(path)
        assert (graph.to_scipy().toarray().tolist(), graph.directed) == (matrix, matrix[1][0] == 3)
        assert graph.nodes == ([0, 1] if path.suffix == ".npz" else [1, 2])


GML = """# a comment
Creator "x [ y"
graph [ directed 1
  node [ id 7 label "a &amp; b" age 3 graphics [ x 1.0 id 9 ] ]
  edge [ source 7 target -1 value 2.5E0 ] edge [ source 7 target -1 ]
  node [ id -1 label "c&#233;" ] node [ id 2 label "lone" ]
]"""
GRAPHML = """<?xml version="1.0"?>
<g:graphml xmlns:g="http://graphml.graphdrawing.org/xmlns">
<g:key id="w" for="edge" attr.name="weight" attr.type="double"><g:default>2</g:default></g:key>
<g:key id="a" for="node" attr.name="age" attr.type="int"/>
<g:graph edgedefault="undirected"><g:edge source="a" target="b"/>
<g:node id="a"><g:data key="a">3</g:data><g:graph edgedefault="directed"><g:data key="a">9</g:data>
<g:node id="b"/><g:node id="c"/><g:edge source="b" target="c"><g:data key="w">5</g:data></g:edge>
</g:graph></g:node></g:graph></g:graphml>"""
GEXF = """<gexf xmlns="http://gexf.net/1.3"><graph mode="dynamic">
<attributes class="node"><attribute id="0" title="age" type="integer"/></attributes>
<attributes class="edge"><attribute id="0" title="Weight" type="float"/></attributes>
<nodes><node id="1" label="twin"><attvalues><attvalue for="0" value="3"/></attvalues></node>
<node id="2" label="twin"/></nodes><edges><edge source="1" target="2" weight="9"><attvalues>
<attvalue for="0" value="1.5" start="1"/><attvalue for="0" value="2" start="2"/>
</attvalues></edge></edges></graph></gexf>"""
PAJEK = """% a "comment
*Network x
*Vertices 3
1 "a b" 0.1 0.2 ic Red
2 c
3 d
*Arcs :1 "likes"
1 2 2.5 c Blue
2 3 c Red
*Edgeslist
3 1
*Partition age
*Vertices 3
3
4
5
"""
METIS = "% a comment\n4 2 1\n2 5\n1 5 4 7\n% another\n\n2 7\n"
SIF = "a pp b c\nlone\n"
JSON = """{"nodes": [{"id": "a", "age": 3}, {"id": "b"}],
"links": [{"source": "a", "target": {"id": "b"}, "value": 2}]}"""
MTX = "%MatrixMarket matrix coordinate real general\n1 2 2\n1 1 1.5\n1 2 2\n"
SAMPLES = {
    "gml": GML,
    "graphml": GRAPHML,
    "gexf": GEXF,
    "pajek": PAJEK,
    "metis": METIS,
    "sif": SIF,
    "json": JSON,
    "mtx": MTX,
}


@pytest.mark.parametrize(
    ("kind", "node_count", "edges"),
    [
        ("gml", 3, {("a & b", "cé"): 3.5}),
        ("graphml", 3, {("a", "b"): 2, ("b", "a"): 2, ("b", "c"): 5}),
        ("gexf", 2, {(1, 2): 3.5}),
        ("pajek", 3, {("a b", "c"): 2.5, ("c", "d"): 1, ("d", "a b"): 1, ("a b", "d"): 1}),
        ("metis", 4, {(1, 2): 5, (2, 4): 7}),
        ("sif", 4, {("a", "b"): 1, ("a", "c"): 1}),
        ("json", 2, {("a", "b"): 2}),
        ("mtx", 3, {(("row", 1), ("column", 1)): 1.5, (("row", 1), ("column", 2)): 2}),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_corners_of_the_specifications(write, kind, node_count, edges, encoding, line_end):
    graph = co.read(write(SAMPLES[kind].replace("\n", line_end).encode(encoding), f"graph.{kind}"))
    assert (graph.n_nodes, edges_of(graph)) == (node_count, edges)
    if "age" in SAMPLES[kind]:
        assert graph.attributes["age"][0] == 3


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("gml", GML[:-1], "line 6: it ends inside a list"),
        ("gml", GML.replace("target -1 ]", "target 5 ]"), "line 5: .* 5, which is not declared"),
        ("gml", GML.replace("id 2", "id 7"), "line 6: the node 7 is declared twice"),
        ("gml", GML.replace("2.5E0", "-1"), "line 5: .* negative"),
        ("gml", "graph [" + "a [" * 200, "nest over 100 deep"),
        ("graphml", GRAPHML[:-30], "line 8: the XML is malformed or cut short"),
        ("graphml", GRAPHML.replace(">5<", ">five<"), "line 7: the weight 'five' is not a number"),
        ("graphml", "<graphml>" + "<a>" * 200, "nest over 100 deep"),
        ("graphml", '<!DOCTYPE graphml [<!ENTITY a "aa">]><graphml>&a;</graphml>', "entities"),
        ("graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
        ("graphml", "<graphml><graph/><graph/></graphml>", "second graph"),
        ("gexf", "<html/>", "not gexf"),
        ("pajek", PAJEK.replace("2 3 c", "2 4 c"), "line 9: '4' is not a node number from 1 to 3"),
        ("pajek", "*Vertices 99999999999\n", "line 1: the header claims"),
        ("pajek", "*Vertices 2\n*Matrix\n0 1\n1\n", "line 2: the matrix has 3 entries"),
        ("metis", "99999999999 1\n2\n1\n", "line 1: the header claims"),
        ("metis", "3 3\n2 3\n1 3\n", "line 1: the header claims 3 edges"),
        ("metis", METIS.replace("2 7\n", "2\n"), "line 7: a weight is missing"),
        ("mtx", MTX.replace("1 2 2\n1 1", "9 9 99999999999\n1 1"), "the header claims"),
        ("mtx", MTX.replace("1 2 2\n1 1", "99999999999 9 2\n1 1"), "the header claims"),
        ("mtx", MTX.replace("1.5", "1,5"), "line 3: this is not a number"),
        ("mtx", MTX.replace("real", "integer"), "line 3: this is not a number"),
        ("lgl", "# a\nb 1 2\n", "line 2: a line of LGL"),
        ("pajek", '*Vertices 1\n1 "a "x" b"\n', "line 2: a label has quotes"),
        ("mtx", MTX[:-6], "Truncated"),
        ("mtx", MTX.replace("1.5", "x"), "[Ll]ine 3"),
        ("sif", "a pp b\na pp\n", "line 2: an interaction lacks"),
        ("json", JSON[:-5], "line 2: the JSON is malformed"),
        ("json", "[" * 100_000, "nests too deep"),
        ("json", JSON.replace('"source": "a"', '"source": "z"'), r"links\[0\]: .* 'z'"),
        ("npz", "PK", "not a sound SciPy"),
        ("parquet", "PAR1", "not a sound Parquet"),
        ("xlsx", "PK\x03\x04", "not a sound workbook"),
    ],
    ids=lambda value: value[:24],
)
def test_faults(write, kind, content, message):
    with pytest.raises(co.CoterieError, match=f"graph.{kind}.*{message}"):
        co.read(write(content, f"graph.{kind}"))


# Libraries keep the pools that they start, so a fresh process shows every such thread.
COUNT_NEW_THREADS = """
import os, sys
# Polars' allocator would start an idle thread of its own, at a moment that varies.
os.environ["_RJEM_MALLOC_CONF"] = "background_thread:false"
import pandas as pd, polars as pl, psutil, pyarrow.compute, pyarrow.parquet
import scipy.linalg, scipy.sparse
import coterie as co

edges, nodes, labels, text = sys.argv[1:]
frame = pd.read_csv(text, dtype={"source": "category", "target": "category"})
frames = [frame, frame.astype({"source": object}), pl.read_csv(text)]
before = {thread.id for thread in psutil.Process().threads()}
for source in (text, *frames):
    co.as_graph(source, threads=1)
co.louvain(co.read(edges, nodes=nodes, threads=1), initial=labels, threads=1)
print(len({thread.id for thread in psutil.Process().threads()} - before))
"""


def test_one_thread_starts_no_pool_of_a_library(tmp_path):
    edges = pd.DataFrame(planted(5000, 100_000), columns=["source", "target"]).map("n{}".format)
    nodes = pd.DataFrame({"node": np.unique(edges), "community": 0})
    paths = [tmp_path / name for name in ("e.parquet", "n.parquet", "l.parquet", "e.csv")]
    for frame, path in zip((edges, nodes, nodes), paths, strict=False):
        frame.to_parquet(path)
    edges.assign(weight=1.5).to_csv(paths[-1], index=False)
    command = [sys.executable, "-c", COUNT_NEW_THREADS, *paths]
    assert subprocess.check_output(command, text=True).strip() == "0"


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("function", [co.read, co.as_graph, co.louvain])
def test_scipy_parses_matrix_market_within_the_thread_limit(write, monkeypatch, function, threads):
    def scipy_limit():
        parsers = threadpoolctl.ThreadpoolController().select(internal_api="scipy_mmio")
        return parsers.info()[0]["num_threads"]

    def recording(*arguments, **options):
        limits.append(scipy_limit())
        return mmread(*arguments, **options)

    path, limits, mmread = write(MTX, "graph.mtx"), [], scipy.io.mmread
    co.read(path)
    before = scipy_limit()
    monkeypatch.setattr(scipy.io, "mmread", recording)
    monkeypatch.setattr(matrix_market, "usable_cores", lambda: 8)
    function(path, threads=threads)
    assert (limits, scipy_limit()) == ([threads], before)
