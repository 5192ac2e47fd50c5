"""Count nodes' votes: the weight of a node's edges to each label of its neighbours.

The labels with the most votes are the node's top labels. Nodes of about the same low degree are
counted together, one in each lane of a vector, by comparing all pairs of their neighbours' labels.
That has no branch to mispredict. Other nodes use a tally, with the same outcome.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.algorithms.label_propagation.ties import (
    KEEPS_LABEL,
    keyed_hash,
    tie_rank,
    tie_threshold,
)
from coterie.core.adjacency import Adjacency, weight_of
from coterie.engine.gather import Block
from coterie.engine.tally import (
    Tallies,
    new_tallies,
    open_tally,
    take,
    take_own,
    tallies_of,
    tally_rows,
)
from coterie.runtime.arrays import Indices, Numbers
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.simd import LANES, broadcast, lane_numbers, lane_sum, load, load_from, store
from coterie.runtime.simd_generic import as_float, select

# `count_votes` takes at most this many nodes at a time.
BLOCK_SIZE = 2048
# In lanes, a node's row is padded to the first of these lengths that holds it.
_WIDTHS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48], np.uint32)
_MAX_WIDTH, _CLASS_COUNT = int(_WIDTHS[-1]), len(_WIDTHS) + 1
_MAX_PADDING = int(np.diff(_WIDTHS).max()) - 1
_CLASS_OF_DEGREE = _WIDTHS.searchsorted(np.arange(_MAX_WIDTH + 2)).astype(np.uint8)
# A hub whose own label has more than this many times all other votes needs no tally.
_CLEAR_LEAD = 2
# Shorter rows than this lie too close together to be worth prefetching.
_MIN_PREFETCHED_WIDTH = 5
# Beyond this many edges, the processor sees for itself that a row is being read.
_MAX_PREFETCHED_EDGES = 128


class VoteScratch(NamedTuple):
    """Arrays for counting votes: a row for each worker, or one worker's rows.

    The first five hold the outcome of `count_votes`.
    """

    # The nodes, in a new order that the next four arrays share.
    nodes: Indices
    # The top label that the rule for ties chose, and the label with the next most votes.
    winners: Indices
    runners_up: Indices
    winner_votes: Numbers
    # For a hub whose own label is far ahead, these are the votes of all other labels together.
    runner_up_votes: Numbers
    # One more array of that length, for the caller.
    spare: Indices
    # Where the nodes of each width end in `nodes`.
    class_ends: Indices
    # The offsets of a `Block` of one row.
    row_offsets: Indices
    # The neighbours' labels and the edges' weights, of one node or of one node in each lane.
    row_labels: Indices
    row_weights: Numbers
    tallies: Tallies


@compilable
def new_vote_scratch(workers: int, links: Adjacency) -> VoteScratch:
    """Return arrays for each worker, whose size follows the largest degree."""
    degree, node_count = _max_degree(links.offsets), len(links.offsets) - 1
    # Each row ends with padding, which keeps two workers out of each other's cache lines.
    block = workers, min(node_count, BLOCK_SIZE) + 2 * LANES
    # Lanes need the padded width and two more vectors.
    width = min(degree + _MAX_PADDING, _MAX_WIDTH)
    row = workers, max(degree, LANES * (width + 2)) + LANES
    # On a large graph, a slot for each label is only worth its memory where there are hubs.
    has_direct_slots = degree > _MAX_WIDTH or node_count < BLOCK_SIZE
    return VoteScratch(
        np.empty(block, np.uint32),
        np.empty(block, np.uint32),
        np.empty(block, np.uint32),
        np.zeros(block, links.weights.dtype),
        np.zeros(block, links.weights.dtype),
        np.empty(block, np.uint32),
        np.empty((workers, _CLASS_COUNT + LANES), np.uint32),
        np.empty((workers, 2 + LANES), np.uint32),
        np.empty(row, np.uint32),
        np.zeros(row, links.weights.dtype),
        new_tallies(workers, links.weights, node_count if has_direct_slots else 0, degree),
    )


@kernel
def _max_degree(offsets: Indices) -> int:
    degree = np.uint32(0)
    for node in range(offsets.size - 1):
        degree = max(degree, np.uint32(offsets[node + 1] - offsets[node]))
    return int(np.int64(degree))


@inlined
def scratch_of(scratch: VoteScratch, worker: int) -> VoteScratch:
    """Return one worker's rows."""
    return VoteScratch(
        scratch.nodes[worker],
        scratch.winners[worker],
        scratch.runners_up[worker],
        scratch.winner_votes[worker],
        scratch.runner_up_votes[worker],
        scratch.spare[worker],
        scratch.class_ends[worker],
        scratch.row_offsets[worker],
        scratch.row_labels[worker],
        scratch.row_weights[worker],
        tallies_of(scratch.tallies, worker),
    )


@kernel
def count_votes(
    links: Adjacency, labels: Indices, nodes: Indices, ties: int, stream: int, scratch: VoteScratch
) -> int:
    """Count the votes of up to `BLOCK_SIZE` nodes with edges, and return their degrees' sum."""
    if nodes.size == 1:  # as in an asynchronous sweep, where sorting would cost the most
        scratch.nodes[0] = node = nodes[0]
        _count_in_tally(links, labels, 0, ties, stream, scratch)
        return int(np.int64(links.offsets[node + 1] - links.offsets[node]))
    edge_count, first = _sort_by_width(links, nodes, scratch), 0
    for width_class in range(_CLASS_COUNT):
        end = int(np.int64(scratch.class_ends[width_class]))
        if width_class < _WIDTHS.size:
            width = int(np.int64(_WIDTHS[width_class]))
            # Lanes take the same time however few of them are used.
            while end - first > 1 + width // 4:
                _gather_lanes(links, labels, scratch.nodes[first:end], width, scratch)
                _count_in_lanes(links, first, width, ties, stream, scratch)
                first = min(first + LANES, end)
        for position in range(first, end):
            node = scratch.nodes[min(position + 2, nodes.size - 1)]
            degree = np.int64(links.offsets[node + 1] - links.offsets[node])
            prefetch_edges(links, node, min(degree + 4, _MAX_PREFETCHED_EDGES))
            _count_in_tally(links, labels, position, ties, stream, scratch)
        first = end
    return edge_count


@inlined
def _sort_by_width(links: Adjacency, nodes: Indices, scratch: VoteScratch) -> int:
    """Fill in the scratch's `nodes` and `class_ends`, and return the sum of the degrees."""
    ends, classes = scratch.class_ends, scratch.winners
    ends[:] = edge_count = 0
    for position in range(nodes.size):
        start, stop = links.offsets[nodes[position]], links.offsets[nodes[position] + 1]
        degree = np.uint32(stop - start)
        prefetch(links.neighbours, start)
        # The last rows use the tally, since their padding could pass the end of the edges.
        is_last = stop + _MAX_PADDING > links.neighbours.size
        classes[position] = _CLASS_OF_DEGREE[
            np.uint32(min(degree + is_last * _MAX_WIDTH, _MAX_WIDTH + 1))
        ]
        edge_count += int(np.int64(degree))
    for width_class in classes[: nodes.size]:
        ends[width_class] += 1
    total = np.uint32(0)
    for width_class in range(_CLASS_COUNT):
        ends[width_class], total = total, np.uint32(total + ends[width_class])
    for position in range(nodes.size):
        width_class, node = classes[position], nodes[position]
        place = ends[width_class]
        ends[width_class], scratch.nodes[place] = place + 1, node
    return edge_count


@inlined
def prefetch_edges(links: Adjacency, node: Any, count: Any) -> None:
    """Start loading this many edges from the start of a node's row."""
    start = np.int64(links.offsets[node])
    for edge in range(start, start + count, 16):
        prefetch(links.neighbours, edge)
    for edge in range(start, start + count * links.weight_step, 8):
        prefetch(links.weights, edge)


@inlined
def _gather_lanes(
    links: Adjacency, labels: Indices, nodes: Indices, width: int, scratch: VoteScratch
) -> None:
    """Copy the rows of the first `LANES` nodes into a vector for each column.

    A short row is padded with the edges that follow it. After the columns come a vector of the
    nodes' own labels and one of their degrees.
    """
    row_labels, row_weights = scratch.row_labels, scratch.row_weights
    own_labels, degrees = row_labels[width * LANES :], row_labels[(width + 1) * LANES :]
    count = min(nodes.size, LANES)
    for lane in range(count):
        if width >= _MIN_PREFETCHED_WIDTH and lane + LANES < nodes.size:
            prefetch_edges(links, nodes[lane + LANES], width + 4)
        node = nodes[lane]
        start = links.offsets[node]
        own_labels[lane], degrees[lane] = labels[node], links.offsets[node + 1] - start
        for column in range(width):
            cell, edge = np.uint64(column * LANES + lane), np.uint64(start + column)
            row_labels[cell] = links.neighbours[edge]
            if links.weight_step:
                row_weights[cell] = links.weights[edge]
    # Loading the labels in a loop of their own lets the cache misses overlap.
    for column in range(width):
        cells = row_labels[column * LANES :]
        for lane in range(count):
            cells[lane] = labels[cells[lane]]


@inlined
def _count_in_lanes(
    links: Adjacency, first: int, width: int, ties: int, stream: int, scratch: VoteScratch
) -> None:
    """Count the gathered votes of the nodes from position `first` on. Unused lanes hold garbage."""
    row_labels, row_weights = scratch.row_labels, scratch.row_weights
    own, degrees = load(row_labels, width), load(row_labels, width + 1)
    zero = own_votes = top_votes = broadcast(_zero_of(row_weights))
    # The padding gets no weight.
    for column in range(width):
        weights = load(row_weights, column) if links.weight_step else broadcast(links.weights[0])
        store(row_weights, column, select(degrees > column, weights, zero))

    # A label's first column gets all its votes, and later ones fewer.
    for column in range(width):
        label, votes = load(row_labels, column), load(row_weights, column)
        own_votes += select(label == own, votes, zero)
        for later in range(column + 1, width):
            votes += select(label == load(row_labels, later), load(row_weights, later), zero)
        store(row_weights, column, votes)
        top_votes = select(votes > top_votes, votes, top_votes)
    threshold = tie_threshold(top_votes, row_weights[0])

    keys = keyed_hash(load_from(scratch.nodes, first), broadcast(np.uint32(stream)))
    winner, best = own, broadcast(np.uint32(0))
    for column in range(width):
        label, votes = load(row_labels, column), load(row_weights, column)
        rank = tie_rank(label, ties, keys)
        loses = (threshold > votes) | (best > rank)
        winner, best = select(loses, winner, label), select(loses, best, rank)
    if ties & KEEPS_LABEL:
        winner = select(threshold > own_votes, winner, own)

    own_votes = select(own_votes > threshold, threshold, own_votes)
    runner_up, runner_up_votes = own, select(own == winner, zero, own_votes)
    for column in range(width):
        label, votes = load(row_labels, column), load(row_weights, column)
        votes = select(label == winner, zero, select(votes > threshold, threshold, votes))
        runner_up = select(votes > runner_up_votes, label, runner_up)
        runner_up_votes = select(votes > runner_up_votes, votes, runner_up_votes)
    store(scratch.winners[first:], 0, winner)
    store(scratch.runners_up[first:], 0, runner_up)
    store(scratch.winner_votes[first:], 0, threshold)
    store(scratch.runner_up_votes[first:], 0, runner_up_votes)


@inlined
def _count_in_tally(
    links: Adjacency, labels: Indices, position: int, ties: int, stream: int, scratch: VoteScratch
) -> None:
    """Count the votes of the node at this position."""
    node = scratch.nodes[position]
    own, start = labels[node], np.uint64(links.offsets[node])
    degree, listed = links.offsets[node + 1] - start, scratch.row_labels
    # Loading the labels in a loop of their own lets the cache misses overlap.
    for column in range(degree):
        listed[column] = labels[links.neighbours[start + column]]
    weights = links.weights[np.int64(start) * links.weight_step :]
    row = Block(scratch.row_offsets, listed, weights, links.weight_step)
    row.offsets[0], row.offsets[1] = 0, degree
    if degree > _MAX_WIDTH:
        own_votes, other_votes = _own_and_other_votes(row, own)
        if own_votes > _CLEAR_LEAD * other_votes:
            _set_outcome(scratch, position, own, own, own_votes, other_votes)
            return

    label_count, own_total, top_votes = _tally(row, own, labels.size, scratch)
    threshold = tie_threshold(top_votes, weights[0])
    has_top_label = own_total >= threshold
    runner_up, runner_up_votes = own, select(has_top_label, _zero_of(weights), own_total)
    tie_count = np.uint64(0)
    for entry in range(label_count):
        votes = scratch.row_weights[entry]
        if votes > runner_up_votes:
            if votes < threshold:
                runner_up, runner_up_votes = listed[entry], votes
            else:
                listed[tie_count], tie_count = listed[entry], tie_count + np.uint64(1)

    key = keyed_hash(node, np.uint32(stream))
    winner, best = own, tie_rank(own, ties, key) if has_top_label else np.uint32(0)
    for label in listed[: 0 if has_top_label and ties & KEEPS_LABEL else np.int64(tie_count)]:
        rank = tie_rank(label, ties, key)
        winner, best = winner if best > rank else label, max(best, rank)
    if tie_count + has_top_label > 1:
        is_own = has_top_label and winner != own
        runner_up = own if is_own else listed[np.uint32(listed[0] == winner)]
        runner_up_votes = threshold
    _set_outcome(scratch, position, winner, runner_up, threshold, runner_up_votes)


@inlined
def _own_and_other_votes(row: Block, own: Any) -> tuple[float, float]:
    """Return the votes for a node's own label, and for all others. The row must fill a vector."""
    degree = int(np.int64(row.offsets[1]))
    if not row.weight_step:
        count = np.uint32(0)
        for column in range(degree):
            count = np.uint32(count + (row.labels[column] == own))
        return float(row.weights[0]) * count, float(row.weights[0]) * (degree - count)
    zero = own_votes = other_votes = broadcast(0.0)
    for column in range(0, degree, LANES):
        # The last vector ends with the row, and leaves out the lanes that the one before it had.
        first = min(column, degree - LANES)
        weights = as_float(load_from(row.weights, first))
        weights = select(lane_numbers() + 1 > column - first, weights, zero)
        own_weights = select(load_from(row.labels, first) == own, weights, zero)
        own_votes, other_votes = own_votes + own_weights, other_votes + (weights - own_weights)
    return lane_sum(own_votes), lane_sum(other_votes)


@inlined
def _tally(row: Block, own: Any, node_count: int, scratch: VoteScratch) -> tuple[int, Any, Any]:
    """List the labels and their votes in the scratch's `row_labels` and `row_weights`.

    Return the list's length, the votes for `own`, and the most votes that any label has. In the
    list, `own` and any repeats of a label have no votes.
    """
    tallies, degree, totals = scratch.tallies, row.offsets[1], scratch.tallies.weight
    if node_count > tallies.direct_labels:
        hash_bits, own_slot = open_tally(tallies, degree, own)
        count = tally_rows(tallies, hash_bits, own_slot, 0, row, node_count - 1, 0, 1)
        top_votes = own_votes = row.weights.dtype.type(take_own(tallies, own_slot))
        for entry in range(count):
            scratch.row_labels[entry], votes = take(tallies, tallies.seen_slots[entry])
            scratch.row_weights[entry], top_votes = votes, max(top_votes, votes)
        return count, own_votes, top_votes

    # Each label is its own slot, so the row can serve as the list. Keeping another list would make
    # each addition wait for the one before it.
    next_label = row.labels[0]
    for entry in range(degree):
        # Some processors hold a load back until the addresses of all earlier stores are known, so
        # each label is read ahead of the last one's store.
        label, next_label = next_label, row.labels[np.uint32(entry + 1)]
        totals[label] += weight_of(row, entry)
    top_votes = own_votes = totals[own]
    totals[own], next_label = 0, row.labels[0]
    for entry in range(degree):
        label, next_label = next_label, row.labels[np.uint32(entry + 1)]
        votes, totals[label] = totals[label], 0
        scratch.row_weights[entry], top_votes = votes, max(top_votes, votes)
    return int(np.int64(degree)), own_votes, top_votes


@inlined
def _zero_of(weights: Numbers) -> Any:
    return weights.dtype.type(0)


@inlined
def _set_outcome(
    scratch: VoteScratch, position: int, winner: Any, runner_up: Any, votes: Any, next_votes: Any
) -> None:
    scratch.winners[position], scratch.runners_up[position] = winner, runner_up
    scratch.winner_votes[position], scratch.runner_up_votes[position] = votes, next_votes
