"""Time the measures, the repeated searches and the generator; measure how well confidence sorts."""

import statistics
from pathlib import Path

import numpy as np

import coterie as co
from benchmarks.files import show
from benchmarks.graphs import simple_graph
from benchmarks.measure import race


def _measures(graph_names: list[str], repeats: int) -> None:
    speedups = [_measures_on(name, repeats) for name in graph_names]
    print(
        f"\nmodularity: {statistics.geometric_mean(speedups):.2f}x, at worst {min(speedups):.2f}x"
    )


def _measures_on(name: str, repeats: int) -> float:
    import igraph

    graph = simple_graph(name)
    found, theirs = (
        co.leiden(graph),
        igraph.Graph(graph.n_nodes, np.column_stack(graph.edges()[:2])),
    )
    labels = found.labels.tolist()
    co.describe(graph, found)  # compiles
    runners = {
        "leiden": lambda seed: co.leiden(graph, seed=seed),
        "describe": lambda _: co.describe(graph, found),
        "describe by node": lambda _: co.describe(graph, found, by="node"),
        "score": lambda _: co.score(graph, found),
    }
    show(f"{Path(name).name}: {graph}", runners, repeats)
    ours, peer = race(
        {
            "coterie": lambda _: co.modularity(graph, found),
            "igraph": lambda _: theirs.modularity(labels),
        },
        5 * repeats,
    ).values()
    print(
        f"  modularity takes {1e3 * ours.seconds:.2f} ms, {peer.seconds / ours.seconds:.1f}x igraph"
    )
    return peer.seconds / ours.seconds


def _repeated(graph_names: list[str], repeats: int) -> None:
    for graph_name in graph_names:
        graph = simple_graph(graph_name)
        found = co.leiden(graph)
        for job, arguments in (
            (co.significance, (graph, found)),
            (co.confidence, (graph, found)),
            (co.sweep, (graph,)),
        ):
            job(*arguments)  # compiles
            runners = {
                f"{count} threads": lambda _, job=job, given=arguments, count=count: job(
                    *given, threads=count
                )
                for count in (2, 1)
            }
            show(f"{job.__name__} on {Path(graph_name).name}", runners, repeats)


def _generating(_graph_names: list[str], repeats: int) -> None:
    import networkit as nk

    def theirs(node_count: int) -> object:
        generator = nk.generators.LFRGenerator(node_count)
        generator.generatePowerlawDegreeSequence(20, 200, -2)
        generator.generatePowerlawCommunitySizeSequence(50, 1000, -1)
        generator.setMu(0.3)
        return generator.generate().numberOfEdges()

    options = {"average_degree": 20, "max_degree": 200, "min_size": 50, "max_size": 1000}
    options |= {"degree_exponent": 2, "size_exponent": 1, "mixing": 0.3}
    co.generate.lfr(5000, **options)  # compiles
    for count in (100_000, 500_000):
        runners = {
            "coterie": lambda seed, count=count: (
                co.generate.lfr(count, seed=seed, **options)[0].n_edges
            ),
            "networkit": lambda _, count=count: theirs(count),
        }
        show(f"LFR with {count * 10:,} edges", runners, repeats)


def _sorting(_graph_names: list[str], repeats: int) -> None:
    """A node is placed right if its community's commonest true label is its own."""
    from sklearn.metrics import roc_auc_score

    areas = []
    for node_count, degree, sizes in (
        (1000, 15, (20, 100)),
        (1000, 20, (10, 50)),
        (1000, 6, (50, 200)),
        (3000, 10, (50, 200)),
        (5000, 20, (20, 100)),
        (5000, 20, (100, 400)),
    ):
        own = []
        for mixing in np.arange(0.3, 0.75, 0.025):
            for seed in range(10, 10 + repeats):
                graph, truth = co.generate.lfr(
                    node_count,
                    average_degree=degree,
                    min_size=sizes[0],
                    max_size=sizes[1],
                    mixing=mixing,
                    seed=seed,
                )
                found = co.leiden(graph)
                shared = np.zeros((len(found), len(truth)))
                np.add.at(shared, (found.labels, truth.labels), 1)
                is_right = shared.argmax(axis=1)[found.labels] == truth.labels
                if 0.7 <= is_right.mean() <= 0.9:
                    own.append(roc_auc_score(is_right, co.confidence(graph, found)))
        print(f"{node_count} nodes, degree {degree}, sizes {sizes}: AUC {np.round(sorted(own), 2)}")
        areas += own
    passed = sum(area >= 0.9 for area in areas)
    print(f"Mean {np.mean(areas):.3f}, least {min(areas):.3f}; {passed} of {len(areas)} reach 0.9")


BENCHMARKS = {
    "measures": _measures,
    "repeated": _repeated,
    "generate": _generating,
    "confidence": _sorting,
}
