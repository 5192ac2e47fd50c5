"""Time every job on every shape of input, and rank those that are not well ahead of a peer."""

import math
import os
import signal
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import coterie as co
from benchmarks.calls import OPTIONS
from benchmarks.peers import PEERS
from benchmarks.shapes import SHAPES, graph_of
from coterie.saving import EXTENSIONS

# From a graph, its Leiden communities and a folder to write in.
Job = Callable[[co.Graph, co.Partition, Path], Any]
# A peer is stopped once it has taken this many times as long.
_ENOUGH = 2.0
_PEERS_WITH_A_BUDGET = ("genetic",)


def _on_graph(function: Callable[..., Any], **options: Any) -> Job:
    return lambda graph, _groups, _folder: function(graph, **options)


def _on_both(function: Callable[..., Any], **options: Any) -> Job:
    return lambda graph, groups, _folder: function(graph, groups, **options)


def _drawn(plot: Job) -> Job:
    def draw(graph: co.Graph, groups: co.Partition, folder: Path) -> None:
        plot(graph, groups, folder).figure.savefig(folder / "plot.png")
        plt.close("all")

    return draw


def _save(extension: str, graph: co.Graph, groups: co.Partition, folder: Path) -> None:
    groups.save(folder / f"groups{extension}", graph=graph)


def _load(extension: str, _graph: co.Graph, _groups: co.Partition, folder: Path) -> None:
    """Read what `_save` wrote. Without that, it shows as refused."""
    (co.read if extension in (".graphml", ".gexf") else co.load)(folder / f"groups{extension}")


_BLOCKS = "edge_betweenness greedy_coloring triangles maximal_cliques fiedler random_walks sweep"
JOBS: dict[str, Job] = {
    **{name: _on_graph(method) for name, method in co.METHODS.items()},
    "spectral": _on_graph(co.spectral, **OPTIONS["spectral"]),
    **{name: _on_graph(getattr(co, name)) for name in _BLOCKS.split()},
    **{name: _on_graph(co.embed, method=name) for name in ("pca", "nmf")},
    "percolation-4": _on_graph(co.clique_percolation, size=4),
    "leiden-k": _on_graph(co.leiden, k=5),
    "leiden-sizes": _on_graph(co.leiden, min_size=10, max_size=40),
    "hierarchy": _on_graph(co.hierarchy, max_size=10),
    **{
        name: _on_both(getattr(co, name))
        for name in ("modularity", "code_length", "score", "describe", "significance", "confidence")
    },
    "update": lambda graph, groups, _: co.update(graph, groups, seed=1),
    "from-dict": lambda graph, groups, _: co.modularity(graph, groups.to_dict()),
    "from-sets": lambda graph, groups, _: co.modularity(graph, list(groups)),
    **{
        name: lambda _, groups, __, name=name: getattr(co, name)(groups, groups.labels[::-1])
        for name in ("nmi", "ami", "ari")
    },
    **{f"save{extension}": partial(_save, extension) for extension in EXTENSIONS},
    **{f"load{extension}": partial(_load, extension) for extension in EXTENSIONS},
    "plot.graph": _drawn(_on_both(co.plot.graph)),
    "plot.matrix": _drawn(_on_both(co.plot.matrix)),
    "plot.dendrogram": _drawn(lambda graph, *_: co.plot.dendrogram(co.greedy_modularity(graph))),
    "report": lambda graph, groups, folder: co.report(
        graph, groups, folder / "r.html", check=False
    ),
}


def _seconds(run: Callable[[], Any], limit: float) -> float:
    """Return infinity beyond the limit, and NaN for a refusal. A quick job runs twice."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    best = math.inf
    try:
        for _ in range(2):
            started = time.perf_counter()
            signal.setitimer(signal.ITIMER_REAL, limit)
            run()
            best = min(best, time.perf_counter() - started)
            if best > limit / 8:
                break
    except KeyboardInterrupt:
        if signal.getitimer(signal.ITIMER_REAL)[0]:
            raise
    except co.CoterieError:
        best = math.nan
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return best


def _peer_seconds(prepare: Callable[[], Any], limit: float) -> float:
    """A peer's own routine cannot be interrupted, so it runs in a process that the alarm kills."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(5)
            run = prepare()
            for _ in range(1 + (limit < 0.1)):
                signal.setitimer(signal.ITIMER_REAL, limit + 0.05)
                started = time.perf_counter()
                run(0)
                os.write(writer, f"{time.perf_counter() - started} ".encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with os.fdopen(reader) as answers:
        return min(map(float, answers.read().split()), default=math.inf)


def survey(names: list[str], limit: float) -> None:
    """Print milliseconds for the jobs and shapes named, or for all. A peer's follow a slash."""
    import igraph  # noqa: F401 (once, and not in every fork)
    import networkit  # noqa: F401

    shapes = [name for name in SHAPES if name in names] or list(SHAPES)
    graphs = {shape: graph_of(shape) for shape in shapes}
    found = {shape: co.leiden(graph) for shape, graph in graphs.items()}
    plt.switch_backend("agg")
    print(f"{'':<20}" + "".join(f"{shape:>12}" for shape in shapes))
    gaps = []
    with tempfile.TemporaryDirectory() as temporary:
        for name in [name for name in JOBS if name in names] or JOBS:
            cells = []
            for shape, graph in graphs.items():
                (folder := Path(temporary, shape)).mkdir(exist_ok=True)
                if shape in (shapes[0], "weighted", "directed"):  # these may need other kernels
                    small = co.as_graph(SHAPES[shape]()[:200], directed=graph.directed)
                    _seconds(partial(JOBS[name], small, co.leiden(small), Path(temporary)), 60)
                own = _seconds(partial(JOBS[name], graph, found[shape], folder), limit)
                is_plain = shape not in ("weighted", "directed", "named") and not math.isnan(own)
                peers = PEERS.get(name, {}) if is_plain and name not in _PEERS_WITH_A_BUDGET else {}
                patience = min(own * _ENOUGH, limit)
                times = [
                    _peer_seconds(partial(peer.prepare, graph, 2), patience)
                    for peer in peers.values()
                ]
                cell = "refused" if math.isnan(own) else f"{own * 1000:.{int(own < 0.01)}f}"
                if (best := min(times, default=math.inf)) < patience:
                    gaps.append((best / own, name, shape))
                    cell += f"/{best * 1000:.{int(best < 0.01)}f}"
                cells.append(f"{cell:>12}")
            print(f"{name:<20}{''.join(cells)}", flush=True)
    print(f"\nUnder {_ENOUGH:g}x the best peer:")
    for speed, name, shape in sorted(gaps):
        print(f"  {name} on {shape}: {speed:.2f}x")
