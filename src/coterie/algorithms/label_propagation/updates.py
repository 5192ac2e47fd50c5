"""Let nodes choose labels, and find the neighbours that this unsettles.

A node's margin is how far its label leads the next, less all that its neighbours' changes may have
taken from that lead since it voted. Only a node with a negative margin is unsettled, and votes
again. So a hub is not recounted whenever one neighbour changes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.algorithms.label_propagation.ties import KEEPS_LABEL
from coterie.algorithms.label_propagation.votes import (
    BLOCK_SIZE,
    VoteScratch,
    count_votes,
    prefetch_edges,
    scratch_of,
)
from coterie.core.adjacency import Adjacency, weight_of
from coterie.runtime.arrays import NO_INDEX, Indices
from coterie.runtime.grouping import gather_into
from coterie.runtime.intrinsics import bit_count, fetch_add, prefetch
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.random import random_below
from coterie.runtime.simd import LANES, load, store
from coterie.runtime.simd_generic import as_float, select

# How nodes choose in a sweep. They copy the neighbour at their heaviest edge, take a top label,
# or let labels grow (see `_grow_labels`). Settling is voting in the sweeps that may be the last.
COPY, VOTE, GROW, SETTLE = range(4)
# Work is counted in edge ends, and a visit to a node costs as much as this many.
NODE_WORK = 6
# A label stops growing for good once its nodes have this share of all edge ends.
_MAX_GROWN_SHARE = 0.02
_FULL_GROWN = NO_INDEX
# A growing label needs more than this share of the top label's votes. At exactly half, one edge
# would outweigh two, and labels would take over triangles and small cliques.
_MIN_SHARE_OF_TOP_VOTES = 0.51
# Margins are whole numbers, whose sums do not depend on the order of the threads. An edge of
# average weight counts as this many. The limit keeps the sums from overflowing.
_UNITS_PER_EDGE, _MAX_UNITS = 64, 2**20
# A node's row starts loading into the cache this many nodes before its turn.
_PREFETCH_DISTANCE = 8


class Options(NamedTuple):
    """What stays the same for a whole run."""

    ties: int
    max_sweeps: int
    mean_weight: float
    stream: int
    is_synchronous: bool


class Rule(NamedTuple):
    """How the nodes choose in a sweep."""

    phase: int
    ties: int
    # Without margins all nodes stay unsettled, which is quicker while many of them change.
    keeps_margins: bool
    # Whether two threads may settle nodes in one word of `unsettled` at the same time.
    shares_words: bool


class PropagationState(NamedTuple):
    """The labels, and which nodes are unsettled."""

    labels: Indices
    # By node: the label that it has chosen, which its neighbours see once it is applied.
    new_labels: Indices
    margins: NDArray[np.int32]
    # A bit for each node, which is set while its margin is negative.
    unsettled: NDArray[np.uint64]
    # By label: the sum of its nodes' degrees, or `_FULL_GROWN`. It is only kept while labels grow.
    volumes: Indices
    # Scratch, in which each chunk lists its nodes at its own positions.
    queue: Indices
    # The units of a margin for each unit of weight.
    margin_scale: float


@compilable
def new_state(node_count: int, mean_weight: float) -> PropagationState:
    """Return a state that `start_alone` must fill."""
    # One large block gets huge pages from NumPy, which are quicker to touch for the first time.
    rows = np.empty((5, node_count), np.uint32)
    return PropagationState(
        labels=rows[0],
        new_labels=rows[1],
        margins=rows[2].view(np.int32),
        unsettled=np.empty(-(-node_count // 64), np.uint64),
        volumes=rows[3],
        queue=rows[4],
        margin_scale=_UNITS_PER_EDGE / max(mean_weight, 1e-300),
    )


@kernel
def start_alone(links: Adjacency, state: PropagationState, first_word: int, end_word: int) -> None:
    """Give each node in a range of `unsettled` its own label, and unsettle it if it has edges."""
    for word in range(first_word, end_word):
        bits = np.uint64(0)
        for position in range(64 * word, min(64 * word + 64, state.labels.size)):
            node = np.uint32(position)
            degree = links.offsets[node + 1] - links.offsets[node]
            state.labels[node] = state.new_labels[node] = node
            state.volumes[node], state.margins[node] = 0, -np.int32(degree > 0)
            bits |= _bit_of(node) * np.uint64(degree > 0)
        state.unsettled[word] = bits


@inlined
def sum_volumes(links: Adjacency, state: PropagationState, first_word: int, end_word: int) -> None:
    """Add the degree of each node in a range of `unsettled` to the volume of its label."""
    max_volume = _max_volume(links)
    for node in range(np.uint32(64 * first_word), np.uint32(min(64 * end_word, state.labels.size))):
        label, degree = state.labels[node], np.uint32(links.offsets[node + 1] - links.offsets[node])
        # A thread that adds to the mark by a race gets a sum above the limit, and marks it again.
        if state.volumes[label] != _FULL_GROWN and (
            np.int64(fetch_add(state.volumes, label, degree)) + degree >= max_volume
        ):
            state.volumes[label] = _FULL_GROWN


@inlined
def _max_volume(links: Adjacency) -> np.uint32:
    return np.uint32(links.neighbours.size * _MAX_GROWN_SHARE)


@inlined
def can_grow(node_count: int) -> bool:
    """Tell whether a graph is large enough for a label to grow beyond a few nodes."""
    return node_count * _MAX_GROWN_SHARE >= 4


@inlined
def _bit_of(node: Any) -> np.uint64:
    """Return a node's bit in the word `unsettled[node >> 6]`."""
    return np.uint64(1) << np.uint64(node & 63)


@inlined
def lowest_node(word: Any, bits: Any) -> np.uint32:
    """Return the node of the lowest bit that is set in this word of `unsettled`."""
    return np.uint32(64 * word + bit_count(~bits & (bits - np.uint64(1))))


@kernel
def choose_labels(
    links: Adjacency,
    state: PropagationState,
    nodes: Indices,
    rule: Rule,
    stream: int,
    scratch: VoteScratch,
) -> tuple[int, int]:
    """Set the new labels of these nodes, and their margins if the rule keeps those.

    Return the work done and the count of nodes that change, which move to the front of `nodes`.
    """
    max_volume = _max_volume(links)
    work, change_count = NODE_WORK * nodes.size, np.uint32(0)
    for first in range(0, nodes.size, BLOCK_SIZE):
        block = nodes[first : first + BLOCK_SIZE]
        if rule.phase == COPY:
            _copy_neighbours(links, state.labels, block, stream, scratch)
        else:
            work += count_votes(links, state.labels, block, rule.ties, stream, scratch)
        block, chosen = scratch.nodes[: block.size], scratch.winners[: block.size]
        if rule.phase == GROW:
            _grow_labels(state.volumes, max_volume, block.size, scratch)
        if rule.keeps_margins:
            _set_margins(state, block, rule, scratch)

        # The loads have a loop of their own, so that their cache misses overlap.
        old, earlier_count = scratch.spare, np.uint32(change_count)
        for position in range(block.size):
            old[position] = state.labels[block[position]]
        for position in range(block.size):
            node, label = block[position], chosen[position]
            changes = label != old[position]
            state.new_labels[node], nodes[change_count] = label, node
            change_count = np.uint32(change_count + changes)
        if rule.phase == GROW:
            for node in nodes[earlier_count:change_count]:
                _mark_if_full_grown(state.volumes, state.new_labels[node], max_volume)
    return work, int(np.int64(change_count))


@inlined
def _copy_neighbours(
    links: Adjacency, labels: Indices, nodes: Indices, stream: int, scratch: VoteScratch
) -> None:
    """Let the label at each node's heaviest edge win, as it would if all labels differed."""
    for position in range(nodes.size):
        if links.weight_step:
            _prefetch_upcoming(links, nodes, position)
        scratch.nodes[position] = nodes[position]
        scratch.winners[position] = _heaviest_edge(links, nodes[position], stream)
    gather_into(links.neighbours, scratch.winners[: nodes.size], scratch.winners)
    gather_into(labels, scratch.winners[: nodes.size], scratch.winners)


@inlined
def _set_margins(state: PropagationState, nodes: Indices, rule: Rule, scratch: VoteScratch) -> None:
    """Set the margins of the nodes that have voted, and clear the bits of those that settle."""
    margins = scratch.spare.view(np.int32)
    for position in range(nodes.size):
        lead = float(scratch.winner_votes[position]) - float(scratch.runner_up_votes[position])
        units = np.int32(min(max(lead * state.margin_scale, 0.0), _MAX_UNITS))
        # A node that need not keep its label in a tie is unsettled by a lead of 0.
        margins[position] = units - ((lead < 0) | (not rule.ties & KEEPS_LABEL))
    for position in range(nodes.size):
        node, margin = nodes[position], margins[position]
        state.margins[node], bit = margin, _bit_of(node) * np.uint64(margin >= 0)
        if rule.shares_words:
            fetch_add(state.unsettled, node >> 6, np.uint64(0) - bit)
        else:
            state.unsettled[node >> 6] -= bit


@inlined
def _mark_if_full_grown(volumes: Indices, label: Any, max_volume: Any) -> None:
    # Other threads may be reading the volume, but they treat all from `max_volume` on alike.
    if np.uint32(volumes[label] - max_volume) < np.uint32(_FULL_GROWN - max_volume):
        volumes[label] = _FULL_GROWN


@inlined
def _prefetch_upcoming(links: Adjacency, nodes: Indices, position: int) -> None:
    prefetch_edges(links, nodes[np.uint32(min(position + _PREFETCH_DISTANCE, nodes.size - 1))], 24)


@inlined
def _heaviest_edge(links: Adjacency, node: Any, stream: int) -> np.uint32:
    """Return one of a node's heaviest edges, looking from a random edge on."""
    start, stop = links.offsets[node], links.offsets[node + 1]
    heaviest = first = np.uint32(start + random_below(stream, node, stop - start))
    if links.weight_step:
        max_weight = links.weights[first]
        for part_start, part_stop in (first, stop), (start, first):
            for edge in range(part_start, part_stop):
                if links.weights[edge] > max_weight:
                    heaviest, max_weight = np.uint32(edge), links.weights[edge]
    return heaviest


@inlined
def _grow_labels(volumes: Indices, max_volume: Any, count: int, scratch: VoteScratch) -> None:
    """Let the runner-up win where it is the larger label and has over half the winner's votes.

    On a mesh, plain votes freeze as soon as the borders between tiny groups are smooth. This lets
    the larger groups take over their neighbours. A full-grown label has no such advantage, or it
    would flood any graph in which all nodes are close.
    """
    # The last vector's unused lanes are looked up too.
    scratch.winners[count : count + LANES] = scratch.runners_up[count : count + LANES] = 0
    for vector in range(-(-count // LANES)):
        winner, runner_up = load(scratch.winners, vector), load(scratch.runners_up, vector)
        votes = load(scratch.winner_votes, vector)
        next_votes = load(scratch.runner_up_votes, vector)
        volume = volumes[runner_up]
        may_grow = max_volume > volume
        is_close = as_float(next_votes) > as_float(votes) * _MIN_SHARE_OF_TOP_VOTES
        grows = may_grow & is_close & (volume > volumes[winner])
        store(scratch.winners, vector, select(grows, runner_up, winner))
        # The margin is the lead over a near tie. It is negative if a node has no top label.
        needed = select(may_grow, next_votes + next_votes, next_votes)
        store(scratch.winner_votes, vector, select(grows, next_votes, votes))
        store(scratch.runner_up_votes, vector, select(grows | (needed > votes), votes, needed))


@kernel
def apply_labels(
    links: Adjacency, state: PropagationState, nodes: Indices, rule: Rule, scratch: VoteScratch
) -> None:
    """Give these nodes their new labels, which differ from their old ones."""
    if rule.phase == GROW:
        _move_volumes(links, state, nodes)
    if rule.keeps_margins:
        for position in range(nodes.size):
            _prefetch_upcoming(links, nodes, position)
            _lower_margins(links, state, nodes[position], scratch.row_labels)
    # An atomic addition waits for all earlier stores, which are slow where other threads have read.
    for node in nodes:
        state.labels[node] = state.new_labels[node]


@inlined
def _move_volumes(links: Adjacency, state: PropagationState, nodes: Indices) -> None:
    """Move each node's degree from the volume of its old label to that of its new one."""
    for position in range(nodes.size):
        upcoming = nodes[np.uint32(min(position + _PREFETCH_DISTANCE, nodes.size - 1))]
        prefetch(state.volumes, state.labels[upcoming])
        prefetch(state.volumes, state.new_labels[upcoming])
        node = nodes[position]
        old, new = state.labels[node], state.new_labels[node]
        degree = np.uint32(links.offsets[node + 1] - links.offsets[node])
        # Large labels are left out, so that the threads do not queue for their counts.
        if state.volumes[old] != _FULL_GROWN:
            fetch_add(state.volumes, old, np.uint32(-np.int64(degree)))
        if state.volumes[new] != _FULL_GROWN:
            fetch_add(state.volumes, new, degree)


@inlined
def _lower_margins(links: Adjacency, state: PropagationState, node: Any, edges: Indices) -> None:
    """Take from each settled neighbour's margin what the node's change may have cost it."""
    old, new, count = state.labels[node], state.new_labels[node], np.uint64(0)
    for edge in range(links.offsets[node], links.offsets[node + 1]):
        neighbour, edges[count] = links.neighbours[edge], edge
        count += np.uint64((state.new_labels[neighbour] != new) & (state.margins[neighbour] >= 0))
    for edge in edges[:count]:
        neighbour = links.neighbours[edge]
        units = math.ceil(min(max(weight_of(links, edge) * state.margin_scale, 1), _MAX_UNITS + 1))
        # A neighbour with the old label loses a vote, and its runner-up may gain one.
        loss = np.int32(units << (state.new_labels[neighbour] == old))
        if 0 <= fetch_add(state.margins, neighbour, np.int32(-loss)) < loss:
            fetch_add(state.unsettled, neighbour >> 6, _bit_of(neighbour))


@kernel
def is_equilibrium(
    links: Adjacency, state: PropagationState, scratches: VoteScratch, worker: int
) -> bool:
    """Tell whether every node has one of its top labels."""
    scratch, count = scratch_of(scratches, worker), 0
    for word in range(state.unsettled.size):
        bits = state.unsettled[word]
        while bits:
            state.queue[count] = lowest_node(word, bits)
            count, bits = count + 1, bits & (bits - np.uint64(1))
        # A few nodes at a time are enough, since the first ones nearly always decide the answer.
        if count >= LANES or word + 1 == state.unsettled.size:
            # Numba would compile the kernel again for literal arguments.
            ties, stream = int(np.int64(KEEPS_LABEL)), int(np.int64(0))
            count_votes(links, state.labels, state.queue[:count], ties, stream, scratch)
            for position in range(count):
                if scratch.winners[position] != state.labels[scratch.nodes[position]]:
                    return False
            count = 0
    return True
