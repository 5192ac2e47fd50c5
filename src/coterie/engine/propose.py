"""The deciding half of local moving: find each node's best community, without moving it.

Labels go up to twice the node count. A node that is best off alone needs an empty community, and
threads cannot agree on a free label without waiting for each other. So the label
`node_count + node` is reserved for each node. Arrays indexed by label have twice as many entries as
there are nodes, and callers renumber the labels afterwards.

Nodes with short rows are decided `LANES` at a time, one in each lane of a vector. Comparing every
two entries of a row then takes the place of a tally, with no table and no branch. That costs the
square of the degree, so longer rows are tallied one at a time. If gains are costly, the lanes then
hold a row's candidates. All ways choose by the same functions, and differ only between equal gains.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.gather import Block, block_of, gather_rows, look_up_labels, new_blocks
from coterie.engine.level import PINNED, Level, is_allowed_load
from coterie.engine.objectives.protocol import Totals
from coterie.engine.tally import (
    Tallies,
    new_tallies,
    open_tally,
    take,
    take_own,
    tallies_of,
    tally_rows,
)
from coterie.runtime.arrays import Flags, Floats, Indices, Integers, Numbers, empty_indices
from coterie.runtime.intrinsics import trailing_zeros
from coterie.runtime.jit import compilable, inlined
from coterie.runtime.simd import (
    LANES,
    broadcast,
    in_lane,
    lane_max,
    lane_numbers,
    load,
    load_from,
    mask_bits,
    store,
)
from coterie.runtime.simd_generic import as_float, select

# Vectors pay for rows of at most this many entries, if there are at least this many such rows.
MAX_LANE_DEGREE, _MIN_LANES = 24, 5
# With more labels than this, the objective's totals outgrow the processor's caches.
_MAX_CACHED_LABELS = 2**15


class Assignment(NamedTuple):
    """A partition of a level in which nodes are moving.

    Attributes:
        community: Each node's label.
        totals: What the objective keeps for each label.
        total_load: The sum of the loads with each label. Empty if the search has no limits.
        within: Empty, or for refinement a second label for each node. A node then sees only the
            neighbours that share its second label.
        on_boundary: Whether each node may have a neighbour in another community, or empty.
    """

    community: Indices
    totals: Totals
    total_load: Integers
    within: Indices
    on_boundary: Flags


class Proposals(NamedTuple):
    """Proposed moves.

    Attributes:
        node: The nodes that would move.
        target: The label that each would take.
        current_weight: Each node's weight to the rest of its current community.
        target_weight: Each node's weight to its target.
    """

    node: Indices
    target: Indices
    current_weight: Floats
    target_weight: Floats


class Workspace(NamedTuple):
    """Scratch space for deciding: a row of everything for each worker, or one worker's rows.

    Attributes:
        block: The rows that are being decided.
        tallies: For long rows.
        labels: A long row's distinct labels. Or for short rows, the vector of their first labels,
            then that of their second, and so on.
        weights: The weights that go with those labels.
    """

    block: Block
    tallies: Tallies
    labels: Indices
    weights: Numbers


class _Choice(NamedTuple):
    """The best community so far, its gain and the weight to it, as scalars or as vectors."""

    target: Any
    gain: Any
    weight: Any


@compilable
def empty_proposals(length: int) -> Proposals:
    """Return room for this many moves, and for a vector to be read from the last of them."""
    return Proposals(
        empty_indices(length + LANES),
        empty_indices(length),
        np.empty(length, np.float64),
        np.empty(length, np.float64),
    )


@compilable
def new_workspace(workers: int, level: Level, label_count: int, max_degree: int) -> Workspace:
    """Return scratch space for each worker, for labels that are mostly below `label_count`."""
    shape = workers, max(min(MAX_LANE_DEGREE, max_degree) * LANES, max_degree) + LANES
    return Workspace(
        new_blocks(workers, level, max_degree),
        new_tallies(workers, level.weights, label_count, max_degree),
        np.empty(shape, np.uint32),
        np.empty(shape, level.weights.dtype),
    )


@inlined
def workspace_of(workspace: Workspace, worker: int) -> Workspace:
    """Return one worker's scratch space."""
    return Workspace(
        block_of(workspace.block, worker),
        tallies_of(workspace.tallies, worker),
        workspace.labels[worker],
        workspace.weights[worker],
    )


@inlined
def propose_moves(
    level: Level,
    assignment: Assignment,
    workspace: Workspace,
    moves: Proposals,
    first: np.uint32,
    last: np.uint32,
) -> np.uint32:
    """Decide the nodes `moves.node[first:last]`, and keep from `first` on those that would move.

    Return the position where those moves end.
    """
    block, community, end = workspace.block, assignment.community, first
    while first < last:
        block_end = gather_rows(block, level, moves.node, first, last, community)
        nodes = moves.node[first:block_end]
        if assignment.within.size:
            _hide_outsiders(block, nodes, assignment.within)
        label_bound = look_up_labels(block, nodes.size, community)
        if label_bound > _MAX_CACHED_LABELS:
            for entry in range(block.offsets[nodes.size]):
                assignment.totals.prefetch(block.labels[entry])
        for row in range(0, nodes.size, LANES):
            count = min(LANES, nodes.size - row)
            _, degrees = _rows_in_lanes(block, row, count)
            if count < _MIN_LANES or level.loads.size or mask_bits(degrees > MAX_LANE_DEGREE):
                for one in range(row, row + count):
                    node = nodes[np.uint32(one)]
                    end = _decide(level, assignment, workspace, label_bound, node, one, moves, end)
            else:
                end = _decide_in_lanes(level, assignment, workspace, nodes, row, count, moves, end)
        first = block_end
    return end


@inlined
def _hide_outsiders(block: Block, nodes: Indices, within: Indices) -> None:
    """For refinement, replace each neighbour that has another second label by the node itself."""
    for row, node in enumerate(nodes):
        second_label = within[node]
        for entry in range(block.offsets[row], block.offsets[row + 1]):
            neighbour = block.labels[entry]
            block.labels[entry] = select(within[neighbour] == second_label, neighbour, node)


@inlined
def _better(
    totals: Totals, departure: Any, best: _Choice, label: Any, weight: Any, is_candidate: Any
) -> _Choice:
    """Return the choice of this label if it gains more than the best so far, or else that one."""
    gain = totals.gain(departure, label, as_float(weight))
    is_better = (gain > best.gain) & is_candidate
    return _Choice(
        select(is_better, label, best.target),
        select(is_better, gain, best.gain),
        select(is_better, weight, best.weight),
    )


@inlined
def _is_worthwhile(totals: Totals, departure: Any, best: _Choice, current: Any) -> Any:
    return (best.gain > totals.noise(departure, as_float(best.weight))) & (best.target != current)


@inlined
def _decide(
    level: Level,
    assignment: Assignment,
    workspace: Workspace,
    label_bound: Any,
    node: Any,
    row: int,
    moves: Proposals,
    end: np.uint32,
) -> np.uint32:
    """Decide the node in one row of the block. Add its move at `end`, and return the new end."""
    totals, tallies, current = assignment.totals, workspace.tallies, assignment.community[node]
    hash_bits, own_slot = open_tally(tallies, level.stop[node] - level.start[node], current)
    seen_count = tally_rows(
        tallies, hash_bits, own_slot, 0, workspace.block, label_bound, row, row + 1
    )
    # In refinement the node is alone, and its own slot has summed the hidden neighbours.
    current_weight = take_own(tallies, own_slot) * (not assignment.within.size)

    departure = totals.departure(node, level.mass[node], current, current_weight)
    # With a minimum size, a new community would be too small.
    gain_alone = -np.inf if level.min_size else totals.gain_alone(departure)
    reserved, zero = np.uint32(assignment.community.size + node), level.weights.dtype.type(0)
    best = _Choice(reserved, gain_alone, zero)
    if totals.is_costly() and seen_count >= _MIN_LANES and not level.loads.size:
        best = _best_of_tally_in_lanes(totals, departure, best, workspace, seen_count)
    else:
        for position in range(np.uint32(seen_count)):
            label, weight = take(tallies, tallies.seen_slots[position])
            is_allowed = may_move(level, assignment, node, label)
            best = _better(totals, departure, best, label, weight, is_allowed)

    is_moving = _is_worthwhile(totals, departure, best, current)
    if assignment.on_boundary.size:
        assignment.on_boundary[node] = (seen_count > 0) | is_moving
    _write(moves, end, node, best.target, current_weight, best.weight)
    return np.uint32(end + is_moving)


@inlined
def _best_of_tally_in_lanes(
    totals: Totals, departure: Any, so_far: _Choice, workspace: Workspace, count: int
) -> _Choice:
    """Empty the tally, and return the best choice among its labels and the one so far."""
    for position in range(np.uint32(count)):
        label, weight = take(workspace.tallies, workspace.tallies.seen_slots[position])
        workspace.labels[position], workspace.weights[position] = label, weight
    best = _Choice(broadcast(so_far.target), broadcast(so_far.gain), broadcast(so_far.weight))
    for first in range(0, count, LANES):
        is_used = count > lane_numbers() + first
        labels = select(is_used, load_from(workspace.labels, first), workspace.labels[0])
        weights = select(is_used, load_from(workspace.weights, first), 0)
        best = _better(totals, departure, best, labels, weights, is_used)
    gain = lane_max(best.gain)
    lane = trailing_zeros(mask_bits(best.gain == gain)) % LANES
    return _Choice(in_lane(best.target, lane), gain, in_lane(best.weight, lane))


@inlined
def _rows_in_lanes(block: Block, row: int, count: int) -> tuple[Any, Any]:
    """Return the first entries and the lengths of some rows. The lanes after them get zeros."""
    is_used = broadcast(np.uint32(count)) > lane_numbers()
    starts = select(is_used, load_from(block.offsets, row), 0)
    return starts, select(is_used, load_from(block.offsets, row + 1), 0) - starts


@inlined
def _decide_in_lanes(
    level: Level,
    assignment: Assignment,
    workspace: Workspace,
    block_nodes: Indices,
    row: int,
    count: int,
    moves: Proposals,
    end: np.uint32,
) -> np.uint32:
    """Decide the nodes in `count` rows of the block at once, as `_decide` would one by one."""
    totals, block, zero = assignment.totals, workspace.block, level.weights.dtype.type(0)
    is_used = broadcast(np.uint32(count)) > lane_numbers()
    nodes = select(is_used, load_from(block_nodes, row), block_nodes[row])
    starts, degrees = _rows_in_lanes(block, row, count)
    current = assignment.community[nodes]

    # Transpose the rows. The shorter ones are filled up with edges of weight zero.
    weight_inside, length, on_boundary = broadcast(zero), 0, 0
    while mask_bits(degrees > length):
        label = select(degrees > length, block.labels[starts + length], current)
        weight = (
            block.weights[starts + length] if block.weight_step else broadcast(block.weights[0])
        )
        weight = select(degrees > length, weight, zero)
        weight_inside += select(label == current, weight, zero)
        on_boundary |= mask_bits(label != current)
        store(workspace.labels, length, label)
        store(workspace.weights, length, weight)
        length += 1
    current_weight = as_float(weight_inside) * (not assignment.within.size)

    departure = totals.departure(nodes, level.mass[nodes], current, current_weight)
    best = _Choice(nodes + assignment.community.size, totals.gain_alone(departure), broadcast(zero))
    for candidate in range(length):
        label, weight = load(workspace.labels, candidate), broadcast(zero)
        if mask_bits(label != current):
            for other in range(length):
                is_same = load(workspace.labels, other) == label
                weight += select(is_same, load(workspace.weights, other), zero)
            best = _better(totals, departure, best, label, weight, label != current)

    moving = mask_bits(_is_worthwhile(totals, departure, best, current) & is_used)
    if assignment.on_boundary.size:
        for lane in range(count):
            node = block_nodes[np.uint32(row + lane)]
            assignment.on_boundary[node] = (on_boundary | moving) >> lane & 1
    while moving:
        lane, moving = trailing_zeros(moving), moving & (moving - 1)
        node, target = in_lane(nodes, lane), in_lane(best.target, lane)
        _write(moves, end, node, target, in_lane(current_weight, lane), in_lane(best.weight, lane))
        end = np.uint32(end + 1)
    return end


@inlined
def _write(
    moves: Proposals, position: Any, node: Any, target: Any, current_weight: float, weight: Any
) -> None:
    moves.node[position], moves.target[position] = node, target
    moves.current_weight[position], moves.target_weight[position] = current_weight, weight


@inlined
def may_move(level: Level, assignment: Assignment, node: Any, target: Any) -> bool:
    """Return whether the size limits and the pins allow a move."""
    if not level.loads.size:
        return True
    load, total_load = level.loads[node], assignment.total_load
    size_left = (total_load[assignment.community[node]] - load) & (PINNED - 1)
    # Refinement's groups are not communities, so they may be of any small size.
    may_leave = size_left >= level.min_size or assignment.within.size > 0
    return may_leave and is_allowed_load(level, total_load[target] + load)
