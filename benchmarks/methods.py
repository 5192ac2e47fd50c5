"""Time a method or a building block beside its peers and an earlier commit."""

import multiprocessing
import statistics
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import coterie as co
from benchmarks.baseline import baseline
from benchmarks.calls import Runner, coterie_runner, takes
from benchmarks.graphs import load_graph, simple_graph, undirected
from benchmarks.measure import added_megabytes, race, timed
from benchmarks.peers import PEERS, labels_of

NAMES = list(dict.fromkeys([*co.METHODS, *PEERS]))
_OURS, _ONE_THREAD = "coterie", "coterie, 1 thread"
_SCORE_FORMATS = {"Q": "Q {:.6f}", "bits": "{:.4f} bits", "cut": "cut {:8,.0f}"}


class Outcome(NamedTuple):
    """A contender's median time on one graph, and its mean scores."""

    seconds: float
    scores: dict[str, float]


def compare(
    name: str,
    graph_names: list[str],
    *,
    peers: list[str],
    commit: str | None,
    threads: int,
    repeats: int,
    memory: bool,
    limit: float | None,
    simple: bool,
) -> None:
    """Print the time, mean scores and peak memory of each contender on each graph."""
    table = []
    for graph_name in graph_names:
        graph = (simple_graph if simple else load_graph)(graph_name)
        print(f"{Path(graph_name).name}: {graph}")
        runners = {_OURS: coterie_runner(name, graph, threads)}
        if takes(name, "threads"):
            runners[_ONE_THREAD] = coterie_runner(name, graph, 1)
        is_scored = isinstance(runners[_OURS](0), co.Partition)  # also compiles
        runners |= peer_runners(name, peers, graph, threads, limit)
        megabytes = {who: added_megabytes(run) for who, run in runners.items() if memory}
        with baseline(commit, name, graph, threads) as ask:
            if ask:
                runners[commit] = partial(ask, timed)
                if memory:
                    megabytes[commit] = ask(added_megabytes)
            timings = race(runners, repeats)

        outcomes = {}
        for who, (seconds, results) in timings.items():
            scores = _mean_scores(name, graph, results) if is_scored else {}
            outcomes[who] = Outcome(seconds, scores)
            line = f"  {who:<18}{seconds:9.4f} s {seconds / timings[_OURS].seconds:7.2f}x"
            line += "".join(f"   {_SCORE_FORMATS[key].format(scores[key])}" for key in scores)
            print(line + (f" {megabytes[who]:7.0f} MB" if memory else ""), flush=True)
        table.append(outcomes)
    print("", *summary(table, peers, commit), sep="\n")


def summary(table: list[dict[str, Outcome]], peers: list[str], commit: str | None) -> list[str]:
    """Return lines on our speed and scores, over the graphs on which each rival ran."""
    lines = []
    for title, rivals in {commit: [commit], "the fastest other library": peers}.items():
        speeds = [
            min(times) / row[_OURS].seconds
            for row in table
            if (times := [row[rival].seconds for rival in rivals if rival in row])
        ]
        if speeds:
            mean = statistics.geometric_mean(speeds)
            lines.append(
                f"Speed against {title}: {mean:.2f}x, at worst {min(speeds):.2f}x, "
                f"on {len(speeds)} of {len(table)} graphs"
            )
    for score, worst in {"Q": min, "bits": max}.items():
        for rival in [commit, *peers]:
            gaps = [
                row[_OURS].scores[score] - row[rival].scores[score]
                for row in table
                if rival in row and score in row[rival].scores
            ]
            if gaps:
                lines.append(
                    f"Our {score} less {rival}'s: {statistics.mean(gaps):+.6f}, "
                    f"at worst {worst(gaps):+.6f}, on {len(gaps)} of {len(table)} graphs"
                )
    return lines


def _mean_scores(name: str, graph: co.Graph, results: list[Any]) -> dict[str, float]:
    scorers = {"Q": partial(co.modularity, graph)}
    if name == "infomap":
        scorers["bits"] = partial(co.code_length, graph)
    if takes(name, "sizes"):
        scorers["cut"] = lambda labels: co.score(graph, labels).edge_cut
    found = [labels_of(result) for result in results]
    return {key: statistics.mean(map(scorer, found)) for key, scorer in scorers.items()}


def peer_runners(
    name: str, peers: Iterable[str], graph: co.Graph, threads: int, limit: float | None
) -> dict[str, Runner]:
    """Give each peer as much of the graph as it takes, and say what it is not given."""
    runners, summed = {}, None
    for who in peers:
        peer, given = PEERS[name][who], graph
        if not peer.directed:
            given = summed = undirected(graph) if summed is None else summed
        if given.weighted and not peer.weighted:
            print(f"  Without {who}: it is run without weights only, as with --simple")
            continue
        if limit and (fault := _trial(name, who, given, threads, limit)):
            print(f"  Without {who}: it {fault}")
            continue
        try:
            runners[who] = peer.prepare(given, threads)
        except ImportError as error:
            print(f"  Without {who}: {error}")
            continue
        if given is not graph:
            print(f"  {who} is given the sum of the two directions")
    return runners


def _trial(name: str, peer: str, graph: co.Graph, threads: int, limit: float) -> str | None:
    """A peer's own routine cannot be interrupted, so a first run is in another process."""
    trial = multiprocessing.get_context("spawn").Process(
        target=_run_peer, args=(name, peer, graph, threads)
    )
    trial.start()
    trial.join(limit)
    status = trial.exitcode
    trial.kill()
    if status is None:
        return f"took over {limit:g} s"
    return "failed" if status else None


def _run_peer(name: str, peer: str, graph: co.Graph, threads: int) -> None:
    PEERS[name][peer].prepare(graph, threads)(0)
