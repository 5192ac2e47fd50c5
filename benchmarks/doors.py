"""Time each way into the library. Any method adds its own time to that of the way in."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import igraph
import networkx as nx
import polars as pl
from scipy.sparse import csr_matrix

import coterie as co
from benchmarks.files import calling, show
from benchmarks.measure import race
from benchmarks.shapes import SHAPES

_USUAL = ("tiny", "usual", "large", "weighted", "directed", "named")


def _leiden(converted: igraph.Graph) -> Any:
    weights = "weight" if converted.is_weighted() else None
    return converted.community_leiden("modularity", weights=weights, n_iterations=2)


def doors(shapes: list[str], repeats: int) -> None:
    """Run Leiden from each kind of input, beside igraph from the same."""
    for shape in shapes or _USUAL:
        frame, directed = SHAPES[shape](), shape == "directed"
        graph, rows = co.as_graph(frame, directed=directed), list(frame.itertuples(False, None))
        network, matrix = graph.to_networkx(), csr_matrix(graph.to_scipy())
        mode = "directed" if directed else "upper"
        ways = {
            "NetworkX": (network, igraph.Graph.from_networkx),
            "SciPy": (matrix, lambda m, mode=mode: igraph.Graph.Weighted_Adjacency(m, mode)),
            "pandas": (frame, lambda f, d=directed: igraph.Graph.DataFrame(f, d, use_vids=False)),
            "Polars": (pl.from_pandas(frame), None),
            "list": (
                rows,
                lambda r, d=directed: igraph.Graph.TupleList(r, d, weights=len(r[0]) > 2),
            ),
            "igraph": (igraph.Graph.from_networkx(network), lambda same: same),
        }
        runners = {"Graph": calling(co.leiden, graph)}
        for name, (given, convert) in ways.items():
            options = {"directed": directed}
            runners[name] = lambda _, g=given, o=options: co.leiden(co.as_graph(g, **o))
            if convert:
                runners[f"  igraph, {name}"] = lambda _, g=given, c=convert: _leiden(c(g))
        runners["backend, Louvain"] = calling(
            nx.community.louvain_communities, network, backend="coterie"
        )
        for runner in runners.values():
            runner(0)
        show(f"{shape}: {graph}", runners, repeats)


def commands(methods: list[str], repeats: int) -> None:
    """Run `coterie detect` from a file of 50 nodes to a file, the first time and later."""
    for method in methods or co.METHODS:
        with tempfile.TemporaryDirectory() as folder:
            SHAPES["tiny"]().to_csv(Path(folder, "edges.csv"), index=False)
            words = ["detect", "edges.csv", "-m", method, "-o", "groups.csv"]
            run = calling(
                subprocess.run,
                [sys.executable, "-m", "coterie", *words],
                cwd=folder,
                env=os.environ | {"NUMBA_CACHE_DIR": folder},
                capture_output=True,
                check=True,
            )
            cold, warm = (race({"": run}, count)[""].seconds for count in (1, repeats))
        print(f"{method:<22}first {cold:5.1f} s, later {warm:5.2f} s", flush=True)
