"""The Infomap method."""

from coterie.algorithms.components import component_labels
from coterie.core.graph import Graph
from coterie.core.options import Progress, Seed, Threads
from coterie.core.partition import Partition
from coterie.engine.level import Level
from coterie.engine.multilevel import GROUPS_AROUND_HUBS, COMMUNITIES, Run, singletons, start_from, v_cycle
from coterie.engine.steps import LocalSteps
from coterie.engine.objectives.flow import flow_level
from coterie.engine.objectives.map_equation import MapEquation, code_length_bits
from coterie.engine.objectives.modularity import scored_partition
from coterie.methods.cost import engine_seconds
from coterie.methods.registry import method
from coterie.runtime.arrays import Indices, identity
from coterie.runtime.progress import ProgressCallback, progress_reporter
from coterie.runtime.random import SeedLike, random_streams
from coterie.runtime.threads import Team


@method(cites=["rosvall2008"], seconds=lambda size: 5 * engine_seconds(size))
def infomap(
    graph: Graph, *, seed: Seed = 0, threads: Threads = None, progress: Progress = False
) -> Partition:
    """Find the communities that trap a random walk, and so make its description shortest.

    This minimises the two-level map equation (Rosvall and Bergstrom, 2008), which `code_length`
    measures in bits per step:

        L = q * H(Q) + sum over communities c of p_c * H(P_c)

    Here q is the rate at which the walk enters a community, and H(Q) is the entropy of which one it
    enters. p_c is the rate at which it visits a node of c or leaves c, and H(P_c) is the entropy of
    those events. On a directed graph, the walk follows the arcs and teleports with probability
    0.15. Infomap usually finds smaller communities than modularity does.

    >>> import coterie as co
    >>> karate = co.datasets.karate()
    >>> round(co.code_length(karate, co.infomap(karate)), 4)
    4.3118

    Args:
        graph: The graph.
        seed: The seed of the random numbers. The same seed gives the same result.
        threads: The number of threads, by default one for each core. It never changes the result.
        progress: True draws a progress bar. A function is called with the stage and the share done.

    Returns:
        A `Partition`, whose `notes` give the code length.

    Raises:
        CoterieError: If the graph has negative weights.
    """
    with Team(threads) as team, progress_reporter(progress) as report:
        if not graph.total_weight:
            return scored_partition(team, graph, identity(graph.n_nodes))
        finest, components = flow_level(graph), component_labels(graph.links)
        found = _search(team, finest, graph.directed, seed, report)
        # If the graph has no community structure, its components have the shortest code. Local
        # moves may not reach that partition, so it is tried too.
        bits, labels = min(
            ((code_length_bits(team, finest, labels), labels) for labels in (components, found)),
            key=lambda candidate: round(candidate[0], 12),
        )
        note = f"The code length is {bits:.4f} bits."
        return scored_partition(team, graph, labels).with_origin(notes=(note,))


_SCALE, _FIRST, _ROUND_TOLERANCE, _MAX_ROUNDS, _LATER = 1.0, 0, 3e-3, 20, 1
def _search(team: Team, finest: Level, is_directed: bool, seed: SeedLike, report: ProgressCallback) -> Indices:
    steps, found = LocalSteps(team), singletons(len(finest.mass))
    for cycle, stream in zip(range(_MAX_ROUNDS), random_streams(seed)):
        run = Run(steps, MapEquation(is_directed), _SCALE, stream, _LATER if cycle else _FIRST, None)
        if _SKETCH and not cycle:
            from coterie.engine.multilevel import sketch
            found = sketch(run, finest, steps.order(finest, stream), (run.objective,) * _SKETCH)
            continue
        found = v_cycle(run, finest, steps.order(finest, stream), found._replace(gain=0.0) if _KEEP else start_from(found.community), 3e-3)
        if found.gain <= _ROUND_TOLERANCE:
            break
    return found.community
_KEEP=0
_SKETCH=0
