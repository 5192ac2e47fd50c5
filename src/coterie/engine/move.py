"""Local moving: each node in turn joins the community that gains most.

A sweep visits the nodes in batches (see `Order`). Threads decide the moves of a batch against a
frozen state (see `propose`). The thread that finishes the batch applies them in order, each only if
it still gains (see `apply`). So the objective never falls, and the result does not depend on the
threads.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.apply import EARLIER_SWEEPS, JOINED, THIS_SWEEP, Sweeps, apply_moves
from coterie.engine.level import Level, prefetch_node, total_work
from coterie.engine.objectives.protocol import Objective
from coterie.engine.order import Order, batch_of, longest_batch, positions_of
from coterie.engine.propose import (
    Assignment,
    Workspace,
    empty_proposals,
    new_workspace,
    propose_moves,
    workspace_of,
)
from coterie.runtime.arrays import Flags, Indices, Integers, empty_indices, identity
from coterie.runtime.grouping import sum_by
from coterie.runtime.intrinsics import fetch_add
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.simd_generic import select
from coterie.runtime.threads import FINISHED, PAST_ANY_END, RELEASED, claim_chunk, wait_until


class StoppingRule(NamedTuple):
    """Stop after `sweeps` sweeps, or after a sweep that gains no more than `gain`."""

    sweeps: int
    gain: float


@compilable
def move_nodes(
    team: Any,
    level: Level,
    order: Order,
    objective: Objective,
    stop: StoppingRule,
    community: Indices,
    count: int,
    on_boundary: Flags,
) -> float:
    """Improve `community`, whose labels are below `count`, in place, and return the gain.

    Only nodes flagged `on_boundary`, and those whose neighbours move, are visited. Afterwards
    the flags cover every node with a neighbour in another community, and labels need renumbering.
    """
    return _sweep(team, level, order, objective, stop, community, count, on_boundary, community[:0])


@compilable
def form_groups(
    team: Any, level: Level, order: Order, objective: Objective, sweeps: int, within: Indices
) -> Indices:
    """Return the groups that form from singletons, with labels that need renumbering.

    In the first sweep, only a node that is still alone moves, which keeps the groups connected.
    One such sweep with a community for each node in `within` is Leiden's refinement: a node then
    joins only a group in its own community. With `within` empty, the groups are just a start for a
    search, so a move's gain is checked against the new totals but its weights are not recounted.
    """
    count, stop = len(level.mass), StoppingRule(sweeps, 0.0)
    group = identity(count)
    _sweep(team, level, order, objective, stop, group, count, np.empty(0, np.bool_), within)
    return group


@compilable
def _sweep(
    team: Any,
    level: Level,
    order: Order,
    objective: Objective,
    stop: StoppingRule,
    community: Indices,
    count: int,
    on_boundary: Flags,
    within: Indices,
) -> float:
    node_count, work = len(community), total_work(level)
    if not node_count:
        return 0.0
    assignment = Assignment(
        community,
        objective.totals(team, level, community, 2 * node_count),
        sum_by(community, 2 * node_count, level.loads) if len(level.loads) else level.loads,
        within,
        on_boundary,
    )
    sweeps = Sweeps(
        len(on_boundary) == 0,
        empty_proposals(longest_batch(order)),
        empty_indices(len(order.cuts)),
        np.zeros(2, np.float64),
        np.zeros((3, len(on_boundary)), np.uint8),
        np.zeros(len(on_boundary), np.uint8),
        np.zeros(2 * node_count, np.uint8),
    )
    workspaces = new_workspace(team.threads_for(work), level, count, order.degree_bound)
    team.run(work, _run_sweeps, workspaces, level, order, stop, assignment, sweeps)
    return float(sweeps.gains[EARLIER_SWEEPS])


@kernel
def _run_sweeps(
    counters: Integers,
    worker: int,
    workspaces: Workspace,
    level: Level,
    order: Order,
    stop: StoppingRule,
    assignment: Assignment,
    sweeps: Sweeps,
) -> None:
    """Claim and decide chunks. The last worker to finish a batch applies its moves.

    Chunks are numbered consecutively across sweeps. The counter `FINISHED` counts decided chunks.
    `RELEASED` counts applied ones, and a batch may start once all chunks before it are applied.
    """
    workspace, chunk_count = workspace_of(workspaces, worker), order.cuts.size - 1
    while True:
        sweep, chunk = divmod(claim_chunk(counters), chunk_count)
        if sweep >= stop.sweeps:
            return
        stamp, first, last = batch_of(order, chunk)
        if wait_until(counters, RELEASED, sweep * chunk_count + first) >= PAST_ANY_END:
            return

        batch_start, _ = positions_of(order, first, last)
        start, end = positions_of(order, chunk, chunk + 1)
        offset = np.uint32(start - batch_start)
        end = _list_pending(order, assignment, sweeps, start, end, offset, sweep, stamp)
        # `prefetch_rows` loads nodes 12 positions in advance, so it misses the first 12.
        for position in range(offset, min(end, np.uint32(offset + 12))):
            prefetch_node(level, sweeps.moves.node[position], assignment.community)
        end = propose_moves(level, assignment, workspace, sweeps.moves, offset, end)
        sweeps.ends[chunk] = end
        if not sweeps.forms_groups:
            _stamp_neighbours(level, assignment.community, sweeps, offset, end, sweep & 1, stamp)

        if fetch_add(counters, FINISHED, 1) + 1 == sweep * chunk_count + last:
            for decided in range(first, last):
                offset = np.uint32(positions_of(order, decided, decided + 1)[0] - batch_start)
                apply_moves(level, assignment, sweeps, offset, sweeps.ends[decided], sweep, stamp)
            is_done = last == chunk_count and _end_sweep(assignment, sweeps, stop, sweep)
            fetch_add(counters, RELEASED, PAST_ANY_END if is_done else last - first)


@inlined
def _list_pending(
    order: Order,
    assignment: Assignment,
    sweeps: Sweeps,
    start: Any,
    end: Any,
    offset: np.uint32,
    sweep: int,
    stamp: int,
) -> np.uint32:
    """List from `offset` on the nodes of a chunk that must decide, and return where they end."""
    disturbed_in_last_sweep = sweeps.disturbed[1 - (sweep & 1)]
    for position in range(start, end):
        node = order.nodes[position]
        if sweeps.forms_groups:
            is_pending = sweep > 0 or sweeps.changed[node] == 0
        else:
            if sweep:
                is_pending = disturbed_in_last_sweep[node] >= sweeps.decided[position]
            else:
                is_pending = assignment.on_boundary[node]
            sweeps.decided[position] = select(is_pending, stamp, 1)
        sweeps.moves.node[offset] = node
        offset = np.uint32(offset + is_pending)
    return offset


@inlined
def _stamp_neighbours(
    level: Level, community: Indices, sweeps: Sweeps, first: Any, last: Any, row: int, stamp: int
) -> None:
    """Stamp the neighbours of the nodes that would move as disturbed."""
    for position in range(first, last):
        node, target = sweeps.moves.node[position], sweeps.moves.target[position]
        for edge in range(level.start[node], level.stop[node]):
            neighbour = level.neighbours[edge]
            chosen_row = select(community[neighbour] == target, JOINED, row)
            sweeps.disturbed[np.uint32(chosen_row), neighbour] = stamp


@inlined
def _end_sweep(assignment: Assignment, sweeps: Sweeps, stop: StoppingRule, sweep: int) -> bool:
    """Prepare the next sweep, and return whether the stopping rule says to skip it."""
    gain = sweeps.gains[THIS_SWEEP]
    sweeps.gains[THIS_SWEEP] = 0.0
    sweeps.gains[EARLIER_SWEEPS] += gain
    disturbed, next_disturbed = sweeps.disturbed[sweep & 1], sweeps.disturbed[1 - (sweep & 1)]
    for node in range(np.uint32(disturbed.size)):
        assignment.on_boundary[node] |= disturbed[node] > 0
        next_disturbed[node] = 0
    return bool(gain <= stop.gain)
