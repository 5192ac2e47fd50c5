"""One level of the multilevel hierarchy, and how kernels read it."""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import Adjacency, weight_of
from coterie.runtime.arrays import Flags, Index, Indices, Integers, Numbers, empty_indices
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import compilable, inlined, kernel

# Prefetch distances, in nodes. Loading from memory takes about as long as visiting `_ROWS_AHEAD`
# nodes. The labels of a node's neighbours can only be loaded after its row.
_ROWS_AHEAD = 6
_LABELS_AHEAD = 3
# With more nodes than this, arrays with an entry for each node outgrow the processor's caches.
_MAX_CACHED_NODES = 2**15
# Visiting a node costs about as much as visiting this many edge ends.
WORK_PER_NODE = 8

# A load packs two counts into one integer. The low 32 bits, `load & (PINNED - 1)`, count original
# nodes. The bits above count pins: a node that stands for the fixed nodes of one label has `PINNED`
# added to its load. Adding loads adds both counts at once, so a load of `2 * PINNED` or more means
# that nodes fixed to different labels would share a community.
PINNED = 2**32


class Level(NamedTuple):
    """An undirected graph without self-loops, whose nodes stand for groups of the finer level.

    Self-loops are left out, because they never change the gain of a move.

    Attributes:
        start: Where each node's edges start. Rows may lie in any order, with gaps between them.
        stop: Where each node's edges stop.
        neighbours: The target of each edge. Every edge is stored at both ends.
        weights: The edges' weights, as in an `Adjacency`.
        weight_step: 0 if all edges share one weight, and otherwise 1; see `Adjacency`.
        mass: What the objective must know of each node, as a real or complex number. A group's
            mass is the sum of its nodes' masses.
        work: The number of edge ends.
        loads: Each node's size and pin, as described at `PINNED`. Empty if the search has no
            limits.
        max_size: With loads, no community may hold more original nodes than this, or two pins.
        min_size: With loads, no move may leave a community with fewer original nodes than this.
    """

    start: Indices
    stop: Indices
    neighbours: Indices
    weights: Numbers
    weight_step: int
    mass: Numbers
    work: int
    loads: Integers = np.empty(0, np.int64)
    max_size: int = 0
    min_size: int = 0


def level_of(links: Adjacency, mass: Numbers) -> Level:
    """Return a level that shares the arrays of symmetric rows."""
    offsets, neighbours, weights, weight_step = links
    return Level(offsets[:-1], offsets[1:], neighbours, weights, weight_step, mass, len(neighbours))


@compilable
def total_work(level: Level) -> int:
    """Return the cost of visiting every node, in visits to edge ends."""
    return level.work + WORK_PER_NODE * len(level.mass)


@compilable
def only_rows(level: Level, is_kept: Flags) -> Level:
    """Return the level with the rows of all other nodes emptied."""
    stop = empty_indices(len(is_kept))
    work = _stop_of_kept_rows(level, is_kept, stop)
    limits = level.loads, level.max_size, level.min_size
    edges = level.neighbours, level.weights, level.weight_step
    return Level(level.start, stop, *edges, level.mass, work, *limits)


@kernel
def _stop_of_kept_rows(level: Level, is_kept: Flags, stop: Indices) -> int:
    work = 0
    for node in range(np.uint32(stop.size)):
        degree = np.uint32(np.uint32(level.stop[node] - level.start[node]) * is_kept[node])
        stop[node], work = level.start[node] + degree, work + int(np.int64(degree))
    return work


def edges_of(level: Level) -> tuple[Integers, Indices, Numbers]:
    """Return the source, target and weight of each edge, at both ends."""
    degrees = level.stop.astype(np.int64) - level.start
    sources = np.repeat(np.arange(len(degrees)), degrees)
    edges = np.arange(len(sources)) + (level.stop - degrees.cumsum())[sources]
    return sources, level.neighbours[edges], level.weights[edges * level.weight_step]


@inlined
def expected_weight(mass: Any, other_mass: Any) -> Any:
    """Return the weight that the null model puts between two masses, real or complex."""
    return (mass * other_mass).real


@inlined
def is_allowed_load(level: Level, load: int) -> bool:
    """Return whether a community with this load has at most one pin and `max_size` nodes."""
    return load < 2 * PINNED and load & (PINNED - 1) <= level.max_size


@inlined
def weights_to(
    level: Level, community: Indices, node: Any, current: Any, target: Any
) -> tuple[float, float]:
    """Return a node's edge weight to each of two communities."""
    current_weight = target_weight = level.weights.dtype.type(0)
    for edge in range(level.start[node], level.stop[node]):
        label, weight = community[level.neighbours[edge]], weight_of(level, edge)
        current_weight += weight * (label == current)
        target_weight += weight * (label == target)
    return np.float64(current_weight), np.float64(target_weight)


@inlined
def prefetch_node(level: Level, node: int, labels: Indices) -> None:
    """Start loading a node's row bounds, mass and label."""
    prefetch(level.start, node)
    prefetch(level.stop, node)
    prefetch(level.mass, node)
    prefetch(labels, node)


@inlined
def prefetch_rows(
    level: Level, nodes: Indices, position: Index, end: Index, labels: Indices
) -> None:
    """Start loading the nodes that are visited soon after `nodes[position]`, and their edges."""
    last = end - 1
    prefetch_node(level, nodes[np.uint32(min(position + 2 * _ROWS_AHEAD, last))], labels)
    edge = level.start[nodes[np.uint32(min(position + _ROWS_AHEAD, last))]]
    # Load about the first two cache lines of the row's neighbours and weights.
    prefetch(level.neighbours, edge)
    prefetch(level.neighbours, edge + 16)
    prefetch(level.weights, edge * level.weight_step)
    prefetch(level.weights, (edge + 12) * level.weight_step)


@inlined
def prefetch_labels(
    level: Level, nodes: Indices, position: Index, end: Index, labels: Indices
) -> None:
    """On a large level, start loading the labels of an upcoming node's neighbours."""
    if labels.size > _MAX_CACHED_NODES and position + _LABELS_AHEAD < end:
        node = nodes[np.uint32(position + _LABELS_AHEAD)]
        for edge in range(level.start[node], level.stop[node]):
            prefetch(labels, level.neighbours[edge])
