"""Count nodes' votes: the weight of a node's edges to each label of its neighbours.

The labels with the most votes are the node's top labels. Nodes of about the same low degree are
counted together, one in each lane of a vector, by comparing all pairs of their neighbours' labels.
That has no branch to mispredict. Other nodes use a hash table, with the very same outcome.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import Adjacency
from coterie.runtime.arrays import Indices, Numbers
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.simd import LANES, broadcast, load, store
from coterie.runtime.simd_select import add_where_equal, keyed_hash, where_equal, where_greater

# The bits of a rule for ties. A node keeps its label if that is a top label, and it takes the
# highest top label in place of a random one.
KEEPS_LABEL, TAKES_HIGHEST = 1, 2
# `count_votes` takes at most this many nodes at a time.
BLOCK_SIZE = 2048
# A label ties with the best at this share of its votes, since the rest may be rounding.
_TIE_RATIO = 1 - 1e-12
# In lanes, a node's row is padded to the first of these lengths that holds it.
_WIDTHS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48], np.uint32)
_MAX_WIDTH, _CLASS_COUNT = int(_WIDTHS[-1]), len(_WIDTHS) + 1
_MAX_PADDING = int(np.diff(_WIDTHS).max()) - 1
_CLASS_OF_DEGREE = _WIDTHS.searchsorted(np.arange(_MAX_WIDTH + 2)).astype(np.uint8)
# A hub whose own label has more than this many times all other votes needs no tally.
_CLEAR_LEAD = 2
# The compiler turns arithmetic on a truth value into a branch, but not a look-up in these tables.
_ONE_IF = np.array([0, 1], np.uint8)
_ALL_BITS_IF = np.array([0, 2**32 - 1], np.uint32)
# Shorter rows than this lie too close together to be worth prefetching.
_MIN_PREFETCHED_WIDTH = 5
# Beyond this many edges, the processor sees for itself that a row is being read.
_MAX_PREFETCHED_EDGES = 128
# A hash table has at least this many slots for each label, and as many more as fit in the cache,
# because each collision costs a mispredicted branch.
_MIN_SLOTS_PER_LABEL, _MAX_SLOTS_PER_LABEL, _CACHED_SLOTS = 2, 16, 4096


# A row of indices and one of weights for each worker, which `scratch_of` cuts up, and the lengths
# of a block and of a node's row. Python hands a plain tuple to a kernel quicker than a named one.
type VoteMemory = tuple[Indices, Numbers, int, int]


class VoteScratch(NamedTuple):
    """One worker's arrays. The first five hold the outcome of `count_votes`."""

    # The nodes, in a new order that the next four arrays share.
    nodes: Indices
    # The top label that the rule for ties chose, and the label with the next most votes.
    winners: Indices
    runners_up: Indices
    winner_votes: Numbers
    # For a hub whose own label is far ahead, these are the votes of all other labels together.
    runner_up_votes: Numbers
    # Two more arrays of that length, for the caller.
    spare: tuple[Indices, Indices]
    # Where the nodes of each width end in `nodes`.
    class_ends: Indices
    # The neighbours' labels and the edges' weights, of one node or of one node in each lane.
    row_labels: Indices
    row_weights: Numbers
    # The hash table. Its votes are all zero between nodes.
    slot_labels: Indices
    slot_votes: Numbers


@compilable
def new_vote_memory(worker_count: int, links: Adjacency) -> VoteMemory:
    """Return the workers' memory, whose size follows the largest degree."""
    degree = _max_degree(links.offsets)
    slots = max(degree * _MIN_SLOTS_PER_LABEL, min(degree * _MAX_SLOTS_PER_LABEL, _CACHED_SLOTS))
    block_length = min(len(links.offsets), BLOCK_SIZE) + LANES
    # A hub needs its labels and their slots. Lanes need the padded width and three more vectors.
    row_length = max(2 * degree + 1, LANES * (min(degree, _MAX_WIDTH) * 5 // 4 + 4))
    shape = worker_count, 5 * block_length + row_length + slots + _CLASS_COUNT
    weights = np.zeros(shape, links.weights.dtype)
    return np.empty(shape, np.uint32), weights, block_length, row_length


@kernel
def _max_degree(offsets: Indices) -> int:
    degree = np.uint32(0)
    for node in range(offsets.size - 1):
        degree = max(degree, np.uint32(offsets[node + 1] - offsets[node]))
    return int(np.int64(degree))


@inlined
def scratch_of(memory: VoteMemory, worker: int) -> VoteScratch:
    """Return one worker's arrays."""
    all_indices, all_weights, block, row_length = memory
    indices, weights = all_indices[worker], all_weights[worker]
    rows = 5 * block + _CLASS_COUNT
    slots = rows + row_length
    return VoteScratch(
        indices[:block],
        indices[block : 2 * block],
        indices[2 * block : 3 * block],
        weights[block : 2 * block],
        weights[2 * block : 3 * block],
        (indices[3 * block : 4 * block], indices[4 * block : 5 * block]),
        indices[5 * block : rows],
        indices[rows:slots],
        weights[rows:slots],
        indices[slots:],
        weights[slots:],
    )


@kernel
def count_votes(
    links: Adjacency, labels: Indices, nodes: Indices, ties: int, stream: int, scratch: VoteScratch
) -> int:
    """Count the votes of up to `BLOCK_SIZE` nodes with edges, and return their degrees' sum."""
    if nodes.size == 1:  # as in an asynchronous sweep, where sorting would cost the most
        scratch.nodes[0] = node = nodes[0]
        _count_in_table(links, labels, 0, ties, stream, scratch)
        return int(np.int64(links.offsets[node + 1] - links.offsets[node]))
    edge_count, first = _sort_by_width(links, nodes, scratch), 0
    for width_class in range(_CLASS_COUNT):
        end = int(np.int64(scratch.class_ends[width_class]))
        if width_class < _WIDTHS.size:
            width = int(np.int64(_WIDTHS[width_class]))
            # Lanes take the same time however few of them are used.
            while end - first > width // 8:
                count = min(end - first, LANES)
                if width >= _MIN_PREFETCHED_WIDTH:
                    for node in scratch.nodes[first + count : min(first + count + LANES, end)]:
                        prefetch_edges(links, node, width + 4)
                _count_in_lanes(links, labels, first, count, width, ties, stream, scratch)
                first += count
        for position in range(first, end):
            node = scratch.nodes[min(position + 2, nodes.size - 1)]
            degree = np.int64(links.offsets[node + 1] - links.offsets[node])
            prefetch_edges(links, node, min(degree + 4, _MAX_PREFETCHED_EDGES))
            _count_in_table(links, labels, position, ties, stream, scratch)
        first = end
    return edge_count


@inlined
def _sort_by_width(links: Adjacency, nodes: Indices, scratch: VoteScratch) -> int:
    """Fill in the scratch's `nodes` and `class_ends`, and return the sum of the degrees."""
    ends, classes = scratch.class_ends, scratch.winners
    ends[:] = edge_count = 0
    for position in range(nodes.size):
        stop = links.offsets[nodes[position] + 1]
        degree = np.uint32(stop - links.offsets[nodes[position]])
        # The last rows use the table, since their padding could pass the end of the edges.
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
def _count_in_lanes(
    links: Adjacency,
    labels: Indices,
    first: int,
    count: int,
    width: int,
    ties: int,
    stream: int,
    scratch: VoteScratch,
) -> None:
    """Count the votes of `count` nodes from position `first` on. The other lanes hold rubbish."""
    row_labels, row_weights = scratch.row_labels, scratch.row_weights
    own_labels, lengths = row_labels[width * LANES :], row_labels[(width + 1) * LANES :]
    starts, nodes = row_labels[(width + 2) * LANES :], scratch.nodes[first:]
    for lane in range(count):
        node = nodes[lane]
        own_labels[lane], starts[lane] = labels[node], links.offsets[node]
        lengths[lane] = links.offsets[node + 1] - links.offsets[node]
    for column in range(width):
        cells, neighbours = row_labels[column * LANES :], links.neighbours[column:]
        for lane in range(count):
            cells[lane] = labels[neighbours[starts[lane]]]
        if links.weight_step:
            weight_cells, edge_weights = row_weights[column * LANES :], links.weights[column:]
            for lane in range(count):
                weight_cells[lane] = edge_weights[starts[lane]]
    # A short row is padded with the edges that follow it, but without their weights.
    own, degrees = load(row_labels, width), load(row_labels, width + 1)
    none = own_votes = top_votes = broadcast(_zero_of(row_weights))
    for column in range(width):
        weights = load(row_weights, column) if links.weight_step else broadcast(links.weights[0])
        columns = broadcast(np.uint32(column))
        store(row_weights, column, where_greater(degrees, columns, weights, none))

    # A label's first column gets all its votes, and later ones fewer.
    for column in range(width):
        label, votes = load(row_labels, column), load(row_weights, column)
        own_votes = add_where_equal(label, own, own_votes, votes)
        for later in range(column + 1, width):
            votes = add_where_equal(label, load(row_labels, later), votes, load(row_weights, later))
        store(row_weights, column, votes)
        top_votes = where_greater(votes, top_votes, votes, top_votes)
    threshold = _tie_threshold(top_votes, row_weights[0])

    keys = keyed_hash(load(scratch.nodes[first:], 0), broadcast(np.uint32(stream)))
    winner, best = own, broadcast(np.uint32(0))
    for column in range(width):
        label, votes = load(row_labels, column), load(row_weights, column)
        rank = label if ties & TAKES_HIGHEST else keyed_hash(label, keys)
        winner = where_greater(threshold, votes, winner, where_greater(best, rank, winner, label))
        best = where_greater(threshold, votes, best, where_greater(best, rank, best, rank))
    if ties & KEEPS_LABEL:
        winner = where_greater(threshold, own_votes, winner, own)

    own_votes = where_greater(own_votes, threshold, threshold, own_votes)
    runner_up, runner_up_votes = own, where_equal(own, winner, none, own_votes)
    for column in range(width):
        label, votes = load(row_labels, column), load(row_weights, column)
        votes = where_equal(label, winner, none, where_greater(votes, threshold, threshold, votes))
        runner_up = where_greater(votes, runner_up_votes, label, runner_up)
        runner_up_votes = where_greater(votes, runner_up_votes, votes, runner_up_votes)
    store(scratch.winners[first:], 0, winner)
    store(scratch.runners_up[first:], 0, runner_up)
    store(scratch.winner_votes[first:], 0, threshold)
    store(scratch.runner_up_votes[first:], 0, runner_up_votes)


@inlined
def _count_in_table(
    links: Adjacency, labels: Indices, position: int, ties: int, stream: int, scratch: VoteScratch
) -> None:
    """Count the votes of the node at this position."""
    node = scratch.nodes[position]
    own, start = labels[node], np.uint64(links.offsets[node])
    degree, listed = links.offsets[node + 1] - start, scratch.row_labels
    # Loading the labels in a loop of their own lets the cache misses overlap.
    for column in range(degree):
        listed[column] = labels[links.neighbours[start + column]]
    own_votes, other_votes = _own_votes(links, start, listed[:degree], own)
    if degree > _MAX_WIDTH and own_votes > _CLEAR_LEAD * other_votes:
        _set_outcome(scratch, position, own, own, own_votes, other_votes)
        return

    threshold = _tie_threshold(_tally(links, start, degree, scratch), links.weights[0])
    has_top_label = own_votes >= threshold
    runner_up, runner_up_votes = own, own_votes * np.uint32(not has_top_label)
    tie_count, slots = np.uint64(0), listed[degree:]
    next_slot = slots[0]
    for column in range(degree):
        slot, next_slot = next_slot, slots[column + np.uint64(1)]
        votes, scratch.slot_votes[slot] = scratch.slot_votes[slot], 0
        if votes > runner_up_votes:
            label = scratch.slot_labels[slot]
            if votes < threshold:
                runner_up, runner_up_votes = label, votes
            elif label != own:
                listed[tie_count], tie_count = label, tie_count + np.uint64(1)

    key = keyed_hash(node, np.uint32(stream))
    winner, best = own, _rank(own, ties, key) if has_top_label else np.uint32(0)
    for label in listed[: 0 if has_top_label and ties & KEEPS_LABEL else np.int64(tie_count)]:
        rank = _rank(label, ties, key)
        winner, best = winner if best > rank else label, max(best, rank)
    if tie_count + has_top_label > 1:
        is_own = has_top_label and winner != own
        runner_up = own if is_own else listed[np.uint32(listed[0] == winner)]
        runner_up_votes = threshold
    _set_outcome(scratch, position, winner, runner_up, threshold, runner_up_votes)


@inlined
def _own_votes(links: Adjacency, start: Any, row_labels: Indices, own: Any) -> tuple[Any, Any]:
    """Return the votes for a node's own label, and for all others."""
    if not links.weight_step:
        count = np.uint32(0)
        for column in range(row_labels.size):
            count = np.uint32(count + (row_labels[column] == own))
        return links.weights[0] * count, links.weights[0] * np.uint32(row_labels.size - count)
    own_votes = other_votes = _zero_of(links.weights)
    for column in range(np.uint64(row_labels.size)):
        weight = links.weights[start + column]
        own_weight = weight * _ONE_IF[np.uint32(row_labels[column] == own)]
        own_votes, other_votes = own_votes + own_weight, other_votes + (weight - own_weight)
    return own_votes, other_votes


@inlined
def _tally(links: Adjacency, start: Any, degree: Any, scratch: VoteScratch) -> Any:
    """Add a row's weights to the hash table, and return the most votes that a label has."""
    listed, slots = scratch.row_labels, scratch.row_labels[degree:]
    labels, votes = scratch.slot_labels, scratch.slot_votes
    slot_count = np.uint32(min(np.uint64(labels.size), degree * np.uint64(_MAX_SLOTS_PER_LABEL)))
    for column in range(degree):
        bits = np.uint32(listed[column] * np.uint32(0x9E3779B1))
        slots[column] = np.uint64(bits) * np.uint64(slot_count) >> np.uint64(32)
    max_votes, weight, next_slot = _zero_of(votes), links.weights[0], slots[0]
    for column in range(degree):
        # Some processors hold a load back until the addresses of all earlier stores are known, so
        # each slot is read ahead of the last one's stores.
        label, slot, next_slot = listed[column], next_slot, slots[column + np.uint64(1)]
        while _is_taken(labels[slot], votes[slot], label):
            slots[column] = slot = np.uint32(slot + 1 if slot + 1 < slot_count else 0)
        total = votes[slot] + (links.weights[start + column] if links.weight_step else weight)
        labels[slot], votes[slot] = label, total
        max_votes = max(max_votes, votes[slot])
    return max_votes


@inlined
def _is_taken(slot_label: Any, votes: Any, label: Any) -> bool:
    """Tell whether a slot has votes for another label."""
    # The table lookup makes one branch of two tests, of which neither is predictable alone.
    return bool(np.uint32(slot_label ^ label) & _ALL_BITS_IF[np.uint32(votes != 0)])


@inlined
def _rank(label: Any, ties: int, key: Any) -> Any:
    """Return a number by which a label wins a tie if it is the highest."""
    return label if ties & TAKES_HIGHEST else keyed_hash(label, key)


@inlined
def _tie_threshold(top_votes: Any, sample: Any) -> Any:
    """Return the fewest votes that tie with the most, for weights of the type of `sample`."""
    if isinstance(sample, float):
        return top_votes * _TIE_RATIO
    return top_votes


@inlined
def _zero_of(weights: Numbers) -> Any:
    return weights.dtype.type(0)


@inlined
def _set_outcome(
    scratch: VoteScratch, position: int, winner: Any, runner_up: Any, votes: Any, next_votes: Any
) -> None:
    scratch.winners[position], scratch.runners_up[position] = winner, runner_up
    scratch.winner_votes[position], scratch.runner_up_votes[position] = votes, next_votes
