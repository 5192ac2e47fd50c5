"""The greedy method of Clauset, Newman and Moore."""

import numpy as np

from coterie.algorithms.agglomeration.dendrogram import dendrogram_of
from coterie.core.graph import Graph
from coterie.core.options import Progress
from coterie.core.partition import Partition
from coterie.engine.merging.gains import merges_by_gain
from coterie.engine.objectives.masses import finest_level
from coterie.methods.options import CommunityCount, Resolution
from coterie.methods.registry import method
from coterie.runtime.progress import progress_reporter

# A gain below this share of the total weight is rounding noise.
_NOISE = 1e-15


@method(
    cites=["clauset2004"],
    seconds=lambda size: 1e-3 + 4e-6 * size.nodes + 1e-6 * size.edges,
)
def greedy_modularity(
    graph: Graph,
    *,
    k: CommunityCount | None = None,
    resolution: Resolution = 1.0,
    progress: Progress = False,
) -> Partition:
    """Merge the two linked communities that gain most modularity, again and again.

    Each node starts as a community. Merging the communities a and b changes the modularity by

        w(a, b) / m - resolution * K(a) * K(b) / (2 m^2)

    where w(a, b) is the weight between them, K is the sum of a community's strengths, and m is the
    total weight. A directed or two-mode graph gets its own null model, as in `modularity`. Merging
    goes on, even at a loss, until the dendrogram is complete.

    >>> import coterie as co
    >>> round(co.greedy_modularity(co.datasets.karate()).modularity, 4)
    0.3807

    Args:
        graph: The graph.
        k: The number of communities. By default, the number with the highest modularity.
        resolution: Higher values give more and smaller communities; "auto" finds a stable one.
        progress: True draws a progress bar. A function is called with the stage and the share done.

    Returns:
        The cut with `k` communities, or else the cut after the last merge that gains. Its
        `dendrogram` holds all the other cuts.
    """
    with progress_reporter(progress) as report:
        merges = merges_by_gain(finest_level(graph, "modularity"), resolution, report)
    # Once no merge gains, none ever will again.
    gaining_merges = int(np.count_nonzero(merges.scores > _NOISE * graph.total_weight))
    tree = dendrogram_of(graph, merges.firsts, merges.seconds)
    return tree.cut(k or graph.n_nodes - gaining_merges or None)
