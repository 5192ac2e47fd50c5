"""Time a registered method beside its peers."""

import statistics
from pathlib import Path

import coterie as co
from benchmarks.graphs import simple_graph
from benchmarks.measure import added_megabytes, race
from benchmarks.peers import PEERS, Runner, labels_of
from coterie.methods.registry import options_of

_OURS, _ONE_THREAD = "coterie", "coterie, 1 thread"


def compare(method: str, graph_names: list[str], threads: int, repeats: int) -> None:
    """Print the time, mean modularity and peak memory of each contender on each graph."""
    speedups, gains = [], []
    for name in graph_names:
        graph = simple_graph(name)
        runners = {_OURS: _ours(method, graph, threads), _ONE_THREAD: _ours(method, graph, 1)}
        runners[_OURS](0)  # compiles
        peers = []
        for peer, prepare in PEERS.get(method, {}).items():
            try:
                runners[peer] = prepare(graph, threads)
                peers.append(peer)
            except ImportError as error:
                print(f"Without {peer}: {error}")
        memory = {contender: added_megabytes(runner) for contender, runner in runners.items()}
        timings = race(runners, repeats)

        print(f"{Path(name).name}: {graph}")
        quality = {}
        for contender, (seconds, results) in timings.items():
            quality[contender] = statistics.mean(
                co.modularity(graph, labels_of(found)) for found in results
            )
            print(
                f"  {contender:<18}{seconds:9.4f} s {seconds / timings[_OURS].seconds:6.2f}x"
                f"   Q {quality[contender]:.4f} {memory[contender]:7.0f} MB",
                flush=True,
            )
        if peers:
            speedups.append(min(timings[peer].seconds for peer in peers) / timings[_OURS].seconds)
            gains.append(quality[_OURS] - quality[peers[0]])
            print(f"  {speedups[-1]:.1f}x the fastest peer; Q {gains[-1]:+.4f} against {peers[0]}")
    if speedups:
        print(f"\nSpeed: {statistics.geometric_mean(speedups):.2f}x, at worst {min(speedups):.2f}x")
        print(f"Q: {statistics.mean(gains):+.4f}, at worst {min(gains):+.4f}")


def _ours(method: str, graph: co.Graph, threads: int) -> Runner:
    accepted = options_of(co.METHODS[method])

    def run(seed: int) -> co.Partition:
        options = {"seed": seed, "threads": threads}
        return co.detect(
            graph, method, **{name: options[name] for name in options if name in accepted}
        )

    return run
