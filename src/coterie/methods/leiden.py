"""The Leiden method."""

from dataclasses import replace
from typing import Any

import numpy as np

from coterie.core.graph import Graph
from coterie.core.options import Count, Progress, Seed, Threads
from coterie.core.papers import When
from coterie.core.partition import Partition
from coterie.core.wording import quoted
from coterie.engine.constraints.fixed_nodes import leiden_with_fixed_nodes
from coterie.engine.constraints.limits import RequestedLimits
from coterie.engine.constraints.search import LimitedSearch
from coterie.engine.objectives.masses import ObjectiveName
from coterie.engine.objectives.modularity import scored_partition
from coterie.engine.objectives.resolution import resolution_or_default
from coterie.engine.search import Search
from coterie.io.partitions.ids import codes_for, fixed_node_mask, partition_with_ids
from coterie.io.partitions.labels import PartitionLike, as_labels
from coterie.methods.cost import Size, engine_seconds
from coterie.methods.options import CommunityCount, Iterations, Resolution
from coterie.methods.registry import method
from coterie.metrics.matching import inherited_ids
from coterie.runtime.errors import CoterieError
from coterie.runtime.progress import progress_reporter
from coterie.runtime.threads import Team


def _limits_factor(size: Size) -> float:
    """Return roughly how many times longer a search takes with these limits."""
    k, min_size, max_size = map(size.options.get, RequestedLimits._fields)
    return 10 if k or (min_size and max_size) else 3 if min_size else 1


@method(
    cites=[
        "traag2019",
        When("objective", ("modularity",), "newman2004girvan"),
        When("objective", ("cpm",), "traag2011"),
    ],
    signed=True,
    seconds=lambda size: engine_seconds(size) * _limits_factor(size),
)
def leiden(
    graph: Graph,
    *,
    resolution: Resolution | None = None,
    objective: ObjectiveName = "modularity",
    k: CommunityCount | None = None,
    min_size: Count | None = None,
    max_size: Count | None = None,
    initial: PartitionLike | None = None,
    fixed: Any = None,
    iterations: Iterations = 1,
    seed: Seed = 0,
    threads: Threads = None,
    progress: Progress = False,
) -> Partition:
    """Find connected communities of high modularity. The best choice for most graphs.

    Nodes move to the community that gains most, each community is refined into connected groups,
    and the groups become the nodes of a coarser graph, on which this repeats (Traag, Waltman and
    van Eck, 2019). On an undirected graph, the objectives are

        modularity = sum over communities of inside / m - resolution * (strength / 2m)**2
        cpm        = sum over communities of inside - resolution * size * (size - 1) / 2

    where m is the total edge weight, `inside` is the weight within a community, and `strength` is
    the sum of its nodes' weighted degrees. Directed, two-mode and signed graphs use their own forms
    of modularity.

    After any iteration, the communities are connected and no two gain by merging. With
    `iterations=-1`, also no node gains by moving, and no community of up to 16 nodes gains by being
    cut in two; after 16 iterations, a gain below 1e-7 of the total weight counts as none. Negative
    weights, limits and fixed nodes can break these guarantees.

    Three things differ from the paper. The first iteration starts from groups that were formed at a
    higher resolution. Refinement is greedy, with no random choice and no test that groups are well
    connected, so a large community may keep a subset that would gain by leaving. And nodes also
    move on the way back from the coarsest graph.

    >>> import coterie as co
    >>> result = co.leiden(co.datasets.karate())
    >>> result.sizes.tolist(), round(result.modularity, 4)
    ([12, 11, 6, 5], 0.4198)
    >>> len(co.leiden(co.datasets.karate(), k=2))
    2

    Args:
        graph: The graph.
        resolution: Higher values give more and smaller communities. "auto" picks one at which the
            communities are stable. By default 1 for modularity, and the graph's density for cpm.
        objective: What to optimise: modularity, or the Constant Potts Model (cpm), in which the
            resolution is the minimum weight per pair of nodes that holds a community together.
        k: Find exactly this many communities. By default, the method chooses the number.
        min_size: The minimum number of nodes in a community. Smaller communities join their best
            neighbour, and a smaller connected component stays whole.
        max_size: The maximum number of nodes in a community.
        initial: A partition to start from. Without limits, the result is never worse.
        fixed: The nodes that keep their initial label: names, a mask, or a file that lists them.
        iterations: How many times to run the whole algorithm, each time from the last result. -1
            repeats until nothing improves.
        seed: The seed of the random numbers. The same seed gives the same result.
        threads: The number of threads, by default one for each core. It never changes the result.
        progress: True draws a progress bar. A function is called with the stage and the share done.

    Returns:
        A `Partition`, numbered from the largest community. With `fixed`, the communities keep the
        ids that they have in `initial`.

    Raises:
        CoterieError: If `k`, `min_size` and `max_size` cannot all hold, or a fixed node has no
            label.
    """
    request = RequestedLimits(k, min_size, max_size)
    resolution = resolution_or_default(graph, objective, resolution)
    with Team(threads) as team, progress_reporter(progress) as report:
        search = Search(graph, objective, resolution, seed, team, report)
        if fixed is not None:
            found = _with_fixed(graph, search, request, initial, fixed, iterations)
            return found.with_origin(_params=found.params | {"resolution": resolution})
        start = None if initial is None else as_labels(graph, initial)
        params = {
            "resolution": resolution,
            "initial": None if start is None else tuple(start.tolist()),
        }
        limited = LimitedSearch(search, request) if any(request) else None
        labels = (limited or search).leiden(start, iterations)
        notes = limited.notes(labels) if limited else ()
        return scored_partition(team, graph, labels).with_origin(_params=params, notes=notes)


def _with_fixed(
    graph: Graph,
    search: Search,
    request: RequestedLimits,
    initial: Any,
    fixed: Any,
    iterations: int,
) -> Partition:
    """Run Leiden with fixed nodes, and keep the community ids of `initial`.

    `initial` only has to label the fixed nodes.
    """
    if initial is None and not hasattr(fixed, "items"):
        raise CoterieError("fixed needs initial, which gives those nodes their labels.")
    if initial is None:
        initial = dict(fixed.items())
        fixed = list(initial)
    given, notes = partition_with_ids(graph, initial)
    if unknown := given.nodes[graph.nodes.positions(given.nodes) < 0]:
        raise CoterieError(f"initial names {quoted(unknown[0])}, which is not a node.")
    codes, is_fixed = codes_for(graph.nodes, given), fixed_node_mask(graph.nodes, fixed)
    if unlabelled := graph.nodes[is_fixed & (codes < 0)]:
        raise CoterieError(
            f"The node {quoted(unlabelled[0])} is fixed, but initial gives it no label."
        )
    limited, labels = leiden_with_fixed_nodes(graph, search, request, codes, is_fixed, iterations)
    found, ids = scored_partition(search.team, graph, labels), np.append(given.ids, -1)[codes]
    return replace(
        found,
        _labels=inherited_ids(given, codes, found.labels, np.flatnonzero(is_fixed)),
        _params={"initial": tuple(ids.tolist()), "fixed": tuple(graph.nodes[is_fixed])},
        notes=notes + limited.notes(labels),
    )
