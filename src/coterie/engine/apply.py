"""The applying half of local moving: make the proposed moves of a batch, one after another."""

from typing import Any, NamedTuple

from coterie.engine.level import Level, weights_to
from coterie.engine.propose import Assignment, Proposals, may_move
from coterie.runtime.arrays import Bytes, Floats, Indices
from coterie.runtime.intrinsics import prefetch, prefetch_to_write
from coterie.runtime.jit import inlined

# Positions in `Sweeps.gains`.
THIS_SWEEP, EARLIER_SWEEPS = 0, 1
# The row of `Sweeps.disturbed` for nodes whose community a neighbour chose to join.
JOINED = 2


class Sweeps(NamedTuple):
    """What the threads share during the sweeps, beside the `Assignment`.

    The last three arrays hold batch stamps. A stamp is the number of a batch within its sweep,
    counted from 1, and 0 means never. Stamps save work in two ways. First, a sweep visits a node
    only if, in the previous sweep, a neighbour chose to move in the same batch as the node's own
    decision or in a later one. Second, a proposal's weights are recounted before it is applied only
    if both the node and one of its two communities carry the stamp of the current batch. All
    threads write the same stamp during a batch, so the order of their writes does not matter.

    Attributes:
        forms_groups: Whether this is `form_groups`. Most nodes move there, so stamping their
            neighbours would not pay, and `disturbed` and `decided` are empty.
        moves: Room for the proposals of a batch. Those of a chunk start at its offset in the batch.
        ends: Where the proposals of each chunk end.
        gains: The gain of the current sweep, and that of all earlier sweeps together.
        disturbed: For each node, the stamp of the last batch in which a neighbour chose to move or
            its own move was rejected. One row serves even sweeps and one odd sweeps. A neighbour
            that joins the node's community gives it no reason to move, and stamps a third row.
        decided: For each position in the order, the stamp of the batch in which its node decided.
            It is 1 if the sweep skipped the node, so that any disturbance counts.
        changed: For each label, the stamp of the last batch in which it lost or gained a member. A
            stamp left over from an earlier sweep only causes a needless recount.
    """

    forms_groups: bool
    moves: Proposals
    ends: Indices
    gains: Floats
    disturbed: Bytes
    decided: Bytes
    changed: Bytes


@inlined
def apply_moves(
    level: Level,
    assignment: Assignment,
    sweeps: Sweeps,
    first: Any,
    last: Any,
    sweep: int,
    stamp: int,
) -> None:
    """Make each of a chunk's proposed moves that still gains and is still allowed."""
    community, totals, moves = assignment.community, assignment.totals, sweeps.moves
    changed, disturbed = sweeps.changed, sweeps.disturbed[sweep & 1]
    only_lone_nodes = sweeps.forms_groups and sweep == 0
    # A write must first take its cache line from the other cores, so stamps that nobody would read
    # are left out.
    stamps_current = not sweeps.forms_groups
    stamps_target = stamps_current or only_lone_nodes
    for position in range(first, last):
        node, target = moves.node[position], moves.target[position]
        prefetch_to_write(community, node)
        totals.prefetch_to_write(target)
        prefetch(level.mass, node)
        if stamps_target:
            prefetch_to_write(changed, target)
        if only_lone_nodes:
            prefetch(community, target)
        elif disturbed.size:
            prefetch(disturbed, node)
            prefetch(sweeps.disturbed[JOINED], node)
    for position in range(first, last):
        current = community[moves.node[position]]
        totals.prefetch_to_write(current)
        if stamps_current:
            prefetch_to_write(changed, current)

    total_gain = 0.0
    for position in range(first, last):
        node, target = moves.node[position], moves.target[position]
        current = community[node]
        if only_lone_nodes:
            # The target was named after a node, which may since have joined another group.
            target = community[target]
            if changed[node] or target == current:
                continue
        current_weight, weight = moves.current_weight[position], moves.target_weight[position]
        if _needs_recount(assignment, sweeps, node, current, target, sweep, stamp):
            current_weight, weight = weights_to(level, community, node, current, target)
        departure = totals.departure(node, level.mass[node], current, current_weight)
        gain = totals.gain(departure, target, weight)
        if gain > totals.noise(departure, weight) and may_move(level, assignment, node, target):
            if level.loads.size:
                assignment.total_load[current] -= level.loads[node]
                assignment.total_load[target] += level.loads[node]
            totals.apply(departure, current, target, weight)
            community[node] = target
            if stamps_target:
                changed[target] = stamp
            if stamps_current:
                changed[current] = stamp
            total_gain += gain
        elif disturbed.size:
            disturbed[node] = stamp
    sweeps.gains[THIS_SWEEP] += total_gain


@inlined
def _needs_recount(
    assignment: Assignment,
    sweeps: Sweeps,
    node: Any,
    current: Any,
    target: Any,
    sweep: int,
    stamp: int,
) -> Any:
    """Return whether a neighbour may have entered or left either community since the proposal."""
    if sweeps.forms_groups:
        return assignment.within.size > 0 and sweeps.changed[target] == stamp
    has_changed = (sweeps.changed[target] == stamp) | (sweeps.changed[current] == stamp)
    stamps = sweeps.disturbed
    is_disturbed = (stamps[sweep & 1, node] == stamp) | (stamps[JOINED, node] == stamp)
    # The proposal took the node's reserved label to be empty, which it may not be.
    return has_changed & is_disturbed | (target >= assignment.community.size)
