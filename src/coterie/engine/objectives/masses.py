"""Modularity and the Constant Potts Model, which differ only in the mass of each node.

Both are the weight inside communities, minus the resolution times the weight expected there.
The null model expects the weight `(a * b).real` between two nodes with masses a and b. A
community's mass is the sum of its nodes' masses, so one set of kernels serves every objective of
this form.

Complex masses let that one product express a difference of two, because the real part of
`(x + iy) * (x' + iy')` is `x x' - y y'`. With k for a node's strength and m for the total weight:

    objective   mass                                 expected weight of a pair
    undirected  k / sqrt(2m)                         k k' / 2m
    directed    (k + i (out - in)) / sqrt(2m)        (out in' + in out') / m
    two-mode    as if edges led from mode 0 to 1     k k' / m across the modes, 0 within one
    signed      p / sqrt(2P) + i n / sqrt(2N)        p p' / 2P - n n' / 2N
    Potts       1, or sqrt(2) if directed            1, or 2

Here p and n are a node's positive and negative strength, and P and N the graph's positive and
negative weight, all without signs.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from coterie.core.adjacency import Adjacency, edge_sources, edge_weights
from coterie.core.graph import Graph
from coterie.core.sorting import adjacency_from_edges
from coterie.engine.level import Level, expected_weight, level_of
from coterie.runtime.arrays import Indices, Numbers
from coterie.runtime.grouping import sum_by
from coterie.runtime.intrinsics import prefetch, prefetch_to_write
from coterie.runtime.jit import inlined, with_methods
from coterie.runtime.threads import Team

ObjectiveName = Literal["modularity", "cpm"]

# Up to this many nodes with negative edges, every pair of them gets a zero-weight edge.
_MAX_NODES_TO_LINK_ALL_PAIRS = 64
# A gain below this share of the weights that it was computed from is rounding noise.
_RELATIVE_NOISE = 1e-12


class _Departure(NamedTuple):
    """A node's mass, that times the resolution, and its score where it is, with the terms' size."""

    mass: Any
    scaled_mass: Any
    score: Any
    magnitude: Any


@with_methods
class MassTotals(NamedTuple):
    """The mass of each community; see `Totals` for the methods.

    A node's score in a community is its weight to the other members minus the expected weight.
    """

    resolution: float
    total_mass: Numbers

    @inlined
    def is_costly(self) -> bool:
        return False

    @inlined
    def prefetch(self, label: Any) -> None:
        prefetch(self.total_mass, label)

    @inlined
    def prefetch_to_write(self, label: Any) -> None:
        prefetch_to_write(self.total_mass, label)

    @inlined
    def departure(self, _node: Any, mass: Any, current: Any, weight: Any) -> _Departure:
        scaled_mass, total = mass * self.resolution, self.total_mass[current]
        score = weight - expected_weight(scaled_mass, total - mass)
        magnitude = abs(weight) + abs(expected_weight(scaled_mass, total))
        return _Departure(mass, scaled_mass, score, magnitude)

    @inlined
    def gain(self, departure: _Departure, target: Any, weight: Any) -> Any:
        expected = expected_weight(departure.scaled_mass, self.total_mass[target])
        return weight - expected - departure.score

    @inlined
    def gain_alone(self, departure: _Departure) -> Any:
        return -departure.score

    @inlined
    def noise(self, departure: _Departure, weight: Any) -> Any:
        return (departure.magnitude + abs(weight)) * _RELATIVE_NOISE

    @inlined
    def apply(self, departure: _Departure, current: Any, target: Any, _weight: float) -> None:
        self.total_mass[current] -= departure.mass
        self.total_mass[target] += departure.mass


@with_methods
class MassObjective(NamedTuple):
    """Any objective of this file, at a resolution. The level's masses say which one it is."""

    resolution: float

    def totals(self, _team: Any, level: Level, community: Indices, label_count: int) -> MassTotals:
        """Return the mass of each community."""
        return MassTotals(self.resolution, sum_by(community, label_count, level.mass))


@inlined
def gain_of_move(
    total_mass: Numbers, resolution: float, mass: Any, current: Any, target: Any, weight: float
) -> float:
    """Return the gain of a move, given the node's mass and the `weight` that it gains inside."""
    totals = MassTotals(resolution, total_mass)
    return float(totals.gain(totals.departure(0, mass, current, 0.0), target, weight))


def finest_level(graph: Graph, objective: ObjectiveName) -> Level:
    """Return the graph as the first level of a search, with the objective's masses."""
    links = (
        _with_zero_weight_edges(graph) if is_signed_modularity(graph, objective) else graph.links
    )
    return level_of(links, masses_of(graph, objective))


def masses_of(graph: Graph, objective: ObjectiveName) -> Numbers:
    """Return each node's mass."""
    return _modularity_mass(graph) if objective == "modularity" else _potts_mass(graph)


def is_signed_modularity(graph: Graph, objective: ObjectiveName) -> bool:
    """Return whether the objective is modularity on a graph with negative weights.

    The expected weight between two nodes with negative edges can then be negative. Such nodes may
    gain by sharing a community even if no edge links them.
    """
    return graph.signed and objective == "modularity"


def _with_zero_weight_edges(graph: Graph) -> Adjacency:
    """Link nodes that have negative edges by edges of weight zero.

    A node only considers the communities of its neighbours, so without these edges it would miss
    the gains that `is_signed_modularity` describes.
    """
    sources, targets, weights = (
        edge_sources(graph.links),
        graph.links.neighbours,
        edge_weights(graph.links),
    )
    negative_nodes = np.flatnonzero(graph.negative_strengths).astype(np.uint32)
    if len(negative_nodes) <= _MAX_NODES_TO_LINK_ALL_PAIRS:
        first, second = negative_nodes[np.array(np.triu_indices(len(negative_nodes), 1))]
    else:
        # All pairs would be too many. Link each node's negative neighbours in a path, and link all
        # nodes with negative edges in one more path.
        negative_sources, negative_neighbours = sources[weights < 0], targets[weights < 0]
        is_same_row = negative_sources[1:] == negative_sources[:-1]
        first, second = (
            np.append(negative_neighbours[:-1][is_same_row], negative_nodes[:-1]),
            np.append(negative_neighbours[1:][is_same_row], negative_nodes[1:]),
        )
    ends = np.concatenate([sources, first, second]), np.concatenate([targets, second, first])
    # A tally needs a weight of zero as -0.0; see `add_and_tell_if_first` in `runtime.intrinsics`.
    with Team(1) as team:
        return adjacency_from_edges(
            team, graph.n_nodes, *ends, np.append(weights, np.full(2 * len(first), -0.0))
        )


def complex_strengths(graph: Graph, exponent: int = 0) -> Numbers:
    """Return each node's strength k, times `2 ** exponent`.

    In a directed or two-mode graph, k is replaced by the complex number `k + i (out - in)`.
    """
    strength: Numbers = np.ldexp(graph.strengths, exponent) if exponent else graph.strengths
    if not (graph.directed or graph.bipartite):
        return strength
    leaving: Numbers = np.ldexp(graph.out_strengths, exponent)
    return np.asarray(strength + 1j * (2 * leaving - strength))


def _modularity_mass(graph: Graph) -> Numbers:
    """Return the masses for modularity.

    Each is divided by the square root of 2m in advance, so that no product of two overflows.
    """
    if graph.signed:
        return _signed_mass(graph)
    return complex_strengths(graph) / (math.sqrt(2 * graph.total_weight) or 1.0)


def _signed_mass(graph: Graph) -> Numbers:
    """Return masses whose real part is from positive edges, and imaginary part from negative."""
    negative = graph.negative_strengths
    positive = np.maximum(graph.strengths + negative, 0)
    real, imaginary = (part / (math.sqrt(part.sum()) or 1.0) for part in (positive, negative))
    return np.asarray(real + 1j * imaginary)


def _potts_mass(graph: Graph) -> Numbers:
    """Return masses by which two nodes expect one edge between them, or one arc each way."""
    return np.full(graph.n_nodes, np.sqrt(2.0) if graph.directed else 1.0)
