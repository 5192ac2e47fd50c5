"""The Louvain method."""

from coterie.core.graph import Graph
from coterie.core.options import Progress, Seed, Threads
from coterie.core.papers import When
from coterie.core.partition import Partition
from coterie.engine.objectives.masses import ObjectiveName
from coterie.engine.objectives.modularity import scored_partition
from coterie.engine.objectives.resolution import resolution_or_default
from coterie.engine.search import Search
from coterie.methods.options import InitialPartition, Iterations, Resolution
from coterie.methods.registry import method
from coterie.runtime.progress import progress_reporter
from coterie.runtime.threads import Team


@method(
    cites=[
        "blondel2008",
        When("objective", ("modularity",), "newman2004girvan"),
        When("objective", ("cpm",), "traag2011"),
    ],
    signed=True,
)
def louvain(
    graph: Graph,
    *,
    resolution: Resolution | None = None,
    objective: ObjectiveName = "modularity",
    initial: InitialPartition | None = None,
    iterations: Iterations = 1,
    seed: Seed = 0,
    threads: Threads = None,
    progress: Progress = False,
) -> Partition:
    """Merge communities level by level. Quicker than Leiden, and rougher.

    Nodes move to the community that gains most, and the communities become the nodes of a coarser
    graph, on which this repeats (Blondel, Guillaume, Lambiotte and Lefebvre, 2008). The objectives
    are those of `leiden`. There is no refinement, so a community may come out disconnected.

    >>> import coterie as co
    >>> result = co.louvain(co.datasets.karate())
    >>> len(result.levels[0]) > len(result.levels[-1]) == len(result)
    True

    Args:
        graph: The graph.
        resolution: Higher values give more and smaller communities. "auto" picks one at which the
            communities are stable. By default 1 for modularity, and the graph's density for cpm.
        objective: What to optimise: modularity, or the Constant Potts Model (cpm), in which the
            resolution is the minimum weight per pair of nodes that holds a community together.
        initial: A partition to start from. The result is never worse.
        iterations: How many times to run the whole algorithm, each time from the last result. -1
            repeats until nothing improves.
        seed: The seed of the random numbers. The same seed gives the same result.
        threads: The number of threads, by default one for each core. It never changes the result.
        progress: True draws a progress bar. A function is called with the stage and the share done.

    Returns:
        A `Partition`. Its `levels` holds the nested partitions, from the finest to the result
        itself.
    """
    resolution = resolution_or_default(graph, objective, resolution)
    with Team(threads) as team, progress_reporter(progress) as report:
        found = Search(graph, objective, resolution, seed, team, report).louvain(
            initial, iterations
        )
        levels = tuple(scored_partition(team, graph, labels) for labels in found)
    return levels[-1].with_origin(levels=levels, _params={"resolution": resolution})
