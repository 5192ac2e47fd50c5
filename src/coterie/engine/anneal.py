"""Simulated annealing: moves, merges and splits, accepted by the Metropolis criterion."""

import math
from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import edge_weights, weight_of
from coterie.core.graph import Graph
from coterie.engine.level import Level, expected_weight, weights_to
from coterie.engine.objectives.masses import gain_of_move
from coterie.runtime.arrays import Floats, Indices, Integers, Numbers, empty_indices
from coterie.runtime.grouping import sum_by
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.random import random_below, random_bits

# Positions in `Chain.counts`.
_DRAW_COUNT, _FREE_COUNT = 0, 1
# One proposal in this many moves the node to a new community of its own.
_PROPOSALS_PER_SINGLETON = 16
# The sweeps in which nodes may change sides after a random split.
_SPLIT_SWEEPS = 4
# A loss of more than this many times the temperature is rejected without computing the exponential.
# Its probability would be about 1 in 2 ** 32 or less.
_MAX_LOSS_IN_TEMPERATURES = 22


class Chain(NamedTuple):
    """The state of a Markov chain over partitions.

    There is one more label than there are nodes, so that an empty community always exists.

    Attributes:
        resolution: The factor on the null model.
        stream: The key of the chain's random numbers.
        community: Each node's label.
        total_mass: The sum of the masses with each label.
        size: The number of nodes with each label.
        free_labels: A stack of the labels without members.
        members: Scratch space for the members of one community.
        counts: The number of random draws so far, and the height of the stack.
    """

    resolution: float
    stream: int
    community: Indices
    total_mass: Numbers
    size: Indices
    free_labels: Indices
    members: Indices
    counts: Integers


def temperature_scale(graph: Graph) -> float:
    """Return the unit of temperature: roughly how much the gains of a node's moves vary.

    It is the square root of the mean, over nodes with edges, of a node's sum of squared weights.
    """
    weights = np.abs(edge_weights(graph.links))
    unit, linked_count = (
        float(weights.max(initial=0)),
        np.count_nonzero(np.diff(graph.links.offsets)),
    )
    # Dividing by the largest weight keeps the squares from overflowing.
    return unit and unit * math.sqrt(float(((weights / unit) ** 2).sum()) / linked_count)


def new_chain(level: Level, resolution: float, stream: int, community: Indices) -> Chain:
    """Return a chain that starts from these labels, and changes them in place."""
    label_count = len(community) + 1
    size = np.bincount(community, minlength=label_count).astype(np.uint32)
    free_labels, unused = empty_indices(label_count), np.flatnonzero(size == 0)
    free_labels[: len(unused)] = unused
    mass, counts = sum_by(community, label_count, level.mass), np.array([0, len(unused)], np.int64)
    return Chain(
        resolution, stream, community, mass, size, free_labels, empty_indices(label_count), counts
    )


@kernel
def anneal(level: Level, chain: Chain, temperatures: Floats, sweeps: int) -> float:
    """At each temperature, propose `sweeps` moves for each node, then a merge and a split.

    Return the gain in units of edge weight.
    """
    gain, node_count = 0.0, chain.community.size
    for temperature in temperatures:
        for _ in range(sweeps):
            for node in range(np.uint32(node_count)):
                if _draw_below(chain, _PROPOSALS_PER_SINGLETON):
                    target = _random_neighbour_label(level, chain, node)
                else:
                    target = chain.free_labels[chain.counts[_FREE_COUNT] - 1]
                if target != chain.community[node]:
                    gain += _try_move(level, chain, node, target, temperature)
        node = _draw_below(chain, node_count)
        target = _random_neighbour_label(level, chain, node)
        gain += _try_merge(level, chain, chain.community[node], target, temperature)
        gain += _try_split(
            level, chain, chain.community[_draw_below(chain, node_count)], temperature
        )
    return gain


@inlined
def _draw_below(chain: Chain, bound: Any) -> Any:
    """Return the chain's next random whole number below `bound`."""
    chain.counts[_DRAW_COUNT] += 1
    return random_below(chain.stream, chain.counts[_DRAW_COUNT], bound)


@inlined
def _metropolis_accepts(chain: Chain, gain: float, temperature: float) -> bool:
    """Accept any gain, and accept a loss with the probability `exp(gain / temperature)`."""
    if gain >= 0 or gain < -_MAX_LOSS_IN_TEMPERATURES * temperature:
        return gain >= 0
    chain.counts[_DRAW_COUNT] += 1
    return bool(
        random_bits(chain.stream, chain.counts[_DRAW_COUNT]) < 2**32 * math.exp(gain / temperature)
    )


@inlined
def _random_neighbour_label(level: Level, chain: Chain, node: Any) -> Any:
    degree = level.stop[node] - level.start[node]
    return chain.community[
        level.neighbours[level.start[node] + _draw_below(chain, degree)] if degree else node
    ]


@inlined
def _gain(level: Level, chain: Chain, node: Any, target: Any) -> float:
    current, mass = chain.community[node], level.mass[node]
    current_weight, target_weight = weights_to(level, chain.community, node, current, target)
    gained = target_weight - current_weight
    return gain_of_move(chain.total_mass, chain.resolution, mass, current, target, gained)


@inlined
def _move(level: Level, chain: Chain, node: Any, target: Any) -> None:
    """Move a node. If the target is empty, it must be the top of the stack of free labels."""
    current = chain.community[node]
    chain.counts[_FREE_COUNT] -= chain.size[target] == 0
    chain.community[node] = target
    chain.size[target] += 1
    chain.size[current] -= 1
    chain.total_mass[target] += level.mass[node]
    chain.total_mass[current] -= level.mass[node]
    if not chain.size[current]:
        chain.total_mass[current], chain.free_labels[chain.counts[_FREE_COUNT]] = 0, current
        chain.counts[_FREE_COUNT] += 1


@inlined
def _try_move(level: Level, chain: Chain, node: Any, target: Any, temperature: float) -> float:
    """Move a node if the Metropolis criterion accepts that, and return the gain."""
    gain = _gain(level, chain, node, target)
    if not _metropolis_accepts(chain, gain, temperature):
        return 0.0
    _move(level, chain, node, target)
    return gain


@inlined
def _list_members(chain: Chain, label: Any) -> int:
    """Write a community's nodes to `chain.members`, and return their number."""
    count = 0
    for node in range(chain.community.size):
        if chain.community[node] == label:
            chain.members[count] = node
            count += 1
    return count


@inlined
def _try_merge(level: Level, chain: Chain, label: Any, target: Any, temperature: float) -> float:
    """Merge two communities if the Metropolis criterion accepts that, and return the gain."""
    if label == target:
        return 0.0
    members, gain = chain.members[: _list_members(chain, label)], 0.0
    for node in members:
        for edge in range(level.start[node], level.stop[node]):
            gain += weight_of(level, edge) * (chain.community[level.neighbours[edge]] == target)
    gain -= expected_weight(chain.total_mass[label] * chain.resolution, chain.total_mass[target])
    if not _metropolis_accepts(chain, gain, temperature):
        return 0.0
    for node in members:
        _move(level, chain, node, target)
    return float(gain)


@inlined
def _try_split(level: Level, chain: Chain, label: Any, temperature: float) -> float:
    """Halve a community at random, let its nodes change sides, and return the gain.

    The split is undone unless the Metropolis criterion accepts it as a whole.
    """
    members, other, gain = (
        chain.members[: _list_members(chain, label)],
        chain.free_labels[chain.counts[_FREE_COUNT] - 1],
        0.0,
    )
    # Sweep 0 makes the random halves: at an infinite temperature, every move is accepted.
    for sweep in range(_SPLIT_SWEEPS + 1):
        for node in members:
            current = chain.community[node]
            if chain.size[current] > 1 and (sweep or _draw_below(chain, 2)):
                target = other if current == label else label
                gain += _try_move(level, chain, node, target, temperature if sweep else np.inf)
    if _metropolis_accepts(chain, gain, temperature):
        return gain
    for node in members:
        if chain.community[node] == other:
            _move(level, chain, node, label)
    return 0.0
