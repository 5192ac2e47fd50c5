"""The resolution that an objective gets when the user gives none."""

import numpy as np

from coterie.core.graph import Graph
from coterie.engine.objectives.masses import ObjectiveName


def resolution_or_default(
    graph: Graph, objective: ObjectiveName, resolution: float | None
) -> float:
    """Return the given resolution, or else the one at which the whole graph scores about zero.

    For modularity that is 1. For the Potts model it is the graph's density, so that a community
    must be denser than the graph. Self-loops and nodes without neighbours change no move, so they
    do not count. Where negative weights outweigh the others, they alone keep communities apart.
    """
    if resolution is not None:
        return resolution
    if objective == "modularity":
        return 1.0
    strengths = graph.strengths - 2 * graph.loops
    has_neighbours = np.diff(graph.links.offsets) if graph.signed else strengths
    # With n * (n - 1) pairs, no two nodes of a complete graph would gain by joining.
    pair_count = int(np.count_nonzero(has_neighbours)) ** 2 * (2 if graph.directed else 1)
    return max(0.0, float(strengths.sum())) / (pair_count or 1)
