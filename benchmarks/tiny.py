"""Time methods on a graph of 50 nodes, where the cost of a call itself is what counts."""

import statistics
from functools import partial

import coterie as co
from benchmarks.baseline import baseline
from benchmarks.calls import coterie_runner
from benchmarks.measure import race, timed_batch
from benchmarks.peers import PEERS, labels_of
from benchmarks.shapes import graph_of

_USUAL = ("leiden", "louvain", "label_propagation")
# Calls in a row. With a turn for each call, every contender would start with cold caches.
_CALLS = 200


def compare(names: list[str], commit: str | None, repeats: int) -> None:
    """Print the median microseconds of a call with default options, beside igraph's."""
    graph = graph_of("tiny")
    print(f"{graph}; {repeats} turns of {_CALLS} calls")
    for name in names or _USUAL:
        print(name)
        runners = {"coterie": coterie_runner(name, graph, None)}
        is_scored = isinstance(runners["coterie"](0), co.Partition)  # also compiles
        if peer := PEERS.get(name, {}).get("igraph"):
            runners["igraph"] = peer.prepare(graph, 1)
        batches = {who: partial(timed_batch, run) for who, run in runners.items()}
        with baseline(commit, name, graph, None) as ask:
            if ask:
                batches[commit] = partial(ask, timed_batch)
            turns = {who: lambda _, batch=batch: batch(_CALLS) for who, batch in batches.items()}
            timings = race(turns, repeats)
        for who, (seconds, results) in timings.items():
            line = (
                f"  {who:<18}{seconds * 1e6:9.1f} µs {seconds / timings['coterie'].seconds:7.2f}x"
            )
            if is_scored:
                scores = (co.modularity(graph, labels_of(found)) for found in results[0])
                line += f"   Q {statistics.mean(scores):.6f}"
            print(line, flush=True)
