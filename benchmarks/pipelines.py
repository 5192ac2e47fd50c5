"""Time the hierarchy, updates, limits, the NetworkX backend and the report."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import coterie as co
from benchmarks.files import show
from benchmarks.graphs import simple_graph
from benchmarks.measure import race

_LEAF_SIZES = (10, 100)
_STEPS = 50


def rewired(graph: co.Graph, share: float, random: np.random.Generator) -> co.Graph:
    """Replace a share of the edges by ones between random nodes."""
    pairs = np.column_stack(graph.edges()[:2]).astype(np.int64)
    chosen = random.choice(len(pairs), round(share * len(pairs)), replace=False)
    pairs[chosen] = random.integers(graph.n_nodes, size=(len(chosen), 2))
    return co.as_graph(np.asarray(graph.nodes)[pairs], nodes=graph.nodes, weight=None)


def _hierarchy(name: str, repeats: int) -> None:
    """The peer takes only named edges, which it numbers itself. Listing them is not timed."""
    from graspologic_native import hierarchical_leiden

    graph = simple_graph(name)
    edges = [(str(a), str(b), 1.0) for a, b in np.column_stack(graph.edges()[:2]).tolist()]
    co.hierarchy(graph, max_size=10)  # compiles
    for size in _LEAF_SIZES:
        runners = {
            "coterie": lambda seed, size=size: co.hierarchy(graph, max_size=size, seed=seed),
            "peer": lambda seed, size=size: hierarchical_leiden(
                edges, max_cluster_size=size + 1, seed=seed
            ),
        }
        ours, theirs = race(runners, repeats).values()
        tree, rows = ours.results[0], theirs.results[0]
        top = {int(row.node): row.cluster for row in rows if row.level == 0}
        leaves = np.bincount([row.cluster for row in rows if row.is_final_cluster])
        top = [top.get(node, -1 - node) for node in range(graph.n_nodes)]
        print(
            f"{Path(name).name}, max_size {size}: {ours.seconds:.2f} s, "
            f"{theirs.seconds / ours.seconds:.1f}x; "
            f"top Q {tree.levels[0].modularity:.4f} against {co.modularity(graph, top):.4f}; "
            f"largest leaf {tree.leaves.sizes.max()} against {leaves.max()}",
            flush=True,
        )


def _updates(name: str, _repeats: int) -> None:
    graph, random = simple_graph(name), np.random.default_rng(0)
    before, changed, gaps, ratios = co.leiden(graph), [], [], []
    co.update(rewired(graph, 0.01, np.random.default_rng(1)), before)  # compiles
    for _ in range(_STEPS):
        graph = rewired(graph, 0.01, random)
        runners = {
            "update": lambda _, graph=graph, before=before: co.update(graph, before),
            "fresh": lambda _, graph=graph: co.leiden(graph),
        }
        graph.checksum  # noqa: B018 (cached, so neither pays for the other)
        (seconds, (after,)), (fresh_seconds, (fresh,)) = race(runners, 1).values()
        changed.append(np.mean(after.labels != before.labels))
        gaps.append(after.modularity - fresh.modularity)
        ratios.append(seconds / fresh_seconds)
        before = after
    print(
        f"{Path(name).name}: ids changed {changed[0]:.2%} at first, {max(changed):.2%} at most; "
        f"Q less a fresh run's {gaps[0]:+.4f} at first, {gaps[-1]:+.4f} at last, "
        f"{min(gaps):+.4f} at worst; "
        f"{statistics.median(ratios):.2f} times its time",
        flush=True,
    )


def _limits(name: str, repeats: int) -> None:
    graph = simple_graph(name)
    tenth = -(-graph.n_nodes // 10)
    requests = (
        {},
        {"k": 20},
        {"max_size": 100},
        {"min_size": 20, "max_size": 100},
        {"k": 10, "max_size": tenth * 21 // 20},
    )
    co.leiden(co.datasets.karate(), k=2, max_size=17)  # compiles
    print(f"{Path(name).name}: {graph}")
    runners = {
        str(own): lambda seed, own=own: co.leiden(graph, seed=seed, **own) for own in requests
    }
    for request, (seconds, (found, *_)) in race(runners, repeats).items():
        print(
            f"  {request:<36}{seconds:7.2f} s  Q {found.modularity:.4f}",
            f"{len(found):,} communities",
            *found.notes,
            flush=True,
        )


def _backend(name: str, repeats: int) -> None:
    from networkx import community

    network = simple_graph(name).to_networkx()
    runners = {
        own: lambda seed, own=own: community.louvain_communities(network, seed=seed, backend=own)
        for own in ("coterie", "networkx")
    }
    runners["coterie"](0)  # compiles
    show(Path(name).name, runners, repeats)


def _report(name: str, repeats: int) -> None:
    """Time writing, with the checks, and opening in Chromium until the map is drawn."""
    from playwright.sync_api import sync_playwright

    graph = simple_graph(name)
    found = co.leiden(graph)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        co.report(co.datasets.karate(), "club", path)  # compiles
        seconds = race({"write": lambda _: co.report(graph, found, path)}, repeats)["write"].seconds
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#labels text")
        page.screenshot()
        print(
            f"{Path(name).name}: {graph}; written in {seconds:.1f} s, "
            f"{path.stat().st_size / 1e6:.1f} MB, "
            f"opened in {time.perf_counter() - started:.2f} s"
        )


BENCHMARKS = {
    "hierarchy": _hierarchy,
    "updates": _updates,
    "limits": _limits,
    "backend": _backend,
    "report": _report,
}
