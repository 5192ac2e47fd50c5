"""The objectives, which differ only in the mass that they give each node."""

import math
from typing import Literal

import numpy as np

from coterie.core.graph import Graph
from coterie.multilevel.level import Level
from coterie.runtime.arrays import Numbers

Objective = Literal["modularity", "cpm"]


def finest_level(graph: Graph, objective: Objective) -> Level:
    """Return the graph as the engine sees it. It shares the graph's edge arrays."""
    offsets, neighbours, weights, weight_step = graph.links
    mass = _modularity_mass(graph) if objective == "modularity" else _potts_mass(graph)
    return Level(offsets[:-1], offsets[1:], neighbours, weights, weight_step, mass, len(neighbours))


def two_way_strengths(graph: Graph, exponent: int = 0) -> Numbers:
    """Return each node's k, or k + i(out - in) with directions or modes, times 2 ** exponent."""
    strength: Numbers = np.ldexp(graph.strengths, exponent) if exponent else graph.strengths
    if not (graph.directed or graph.bipartite):
        return strength
    leaving: Numbers = np.ldexp(graph.out_strengths, exponent)
    return np.asarray(strength + 1j * (2 * leaving - strength))


def _modularity_mass(graph: Graph) -> Numbers:
    """Two nodes expect k k' / 2m between them, or (out in' + in out') / m with directions.

    The second is the real part of the product of their two-way strengths, over 2m. Each mass takes
    the root of the divisor, so that no product overflows.
    """
    if graph.signed:
        return _signed_mass(graph)
    return two_way_strengths(graph) / (math.sqrt(2 * graph.total_weight) or 1.0)


def _signed_mass(graph: Graph) -> Numbers:
    """The negative edges' expectation is taken off, which is what an imaginary mass does."""
    negative = graph.negative_strengths
    positive = np.maximum(graph.strengths + negative, 0)
    real, imaginary = (part / (math.sqrt(part.sum()) or 1.0) for part in (positive, negative))
    return np.asarray(real + 1j * imaginary)


def _potts_mass(graph: Graph) -> Numbers:
    """Two nodes expect one edge between them, or an arc each way."""
    return np.full(graph.n_nodes, np.sqrt(2.0) if graph.directed else 1.0)
