"""The Infomap method."""

from functools import partial

from coterie.algorithms.components import component_labels
from coterie.core.graph import Graph
from coterie.core.options import Progress, Seed, Threads
from coterie.core.partition import Partition
from coterie.engine.level import Level, total_work
from coterie.engine.multilevel import (
    COMMUNITIES,
    FINEST_TOLERANCE,
    GROUPS_AROUND_HUBS,
    GROUPS_AROUND_LEAVES,
    Run,
    singletons,
    v_cycle,
)
from coterie.engine.objectives.flow import flow_level
from coterie.engine.objectives.map_equation import MapEquation, code_length_bits
from coterie.engine.objectives.modularity import scored_partition
from coterie.engine.steps import LocalSteps
from coterie.methods.cost import engine_seconds
from coterie.methods.registry import method
from coterie.runtime.arrays import Indices, identity
from coterie.runtime.progress import ProgressCallback, progress_reporter
from coterie.runtime.random import SeedLike, random_streams
from coterie.runtime.threads import Team

# V-cycles end once one saves less than this, in nats.
_CYCLE_TOLERANCE, _MAX_CYCLES = 4e-3, 20
_MAX_SMALL_WORK = 20_000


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
        found = _search(team, finest, MapEquation(graph.directed), seed, report)
        # If the graph has no community structure, its components have the shortest code. Local
        # moves may not reach that partition, so it is tried too.
        bits, labels = min(
            ((code_length_bits(team, finest, labels), labels) for labels in (components, found)),
            key=lambda candidate: round(candidate[0], 12),
        )
        note = f"The code length is {bits:.4f} bits."
        return scored_partition(team, graph, labels).with_origin(notes=(note,))


def _search(
    team: Team, finest: Level, objective: MapEquation, seed: SeedLike, report: ProgressCallback
) -> Indices:
    """Merge whole modules as Louvain does, and then move groups between them as Leiden does."""
    steps, found, streams = LocalSteps(team), singletons(len(finest.mass)), random_streams(seed)
    # On a small graph nobody notices the time, so its search goes on for smaller savings.
    scale = 1.0 if total_work(finest) > _MAX_SMALL_WORK else 1e-3
    for cycle in range(_MAX_CYCLES):
        grouping = (GROUPS_AROUND_LEAVES, GROUPS_AROUND_HUBS)[cycle % 2] if cycle else COMMUNITIES
        stage = partial(report, f"Shortening the code, round {cycle + 1}")
        run = Run(steps, objective, scale, next(streams), grouping, stage)
        order = steps.order(finest, run.stream)
        found = v_cycle(run, finest, order, found._replace(gain=0.0), FINEST_TOLERANCE)
        if cycle and found.gain <= _CYCLE_TOLERANCE * scale:
            break
    return found.community
