"""Local moves and refinement in rounds (after Hamann, Strasser, Wagner and Zeitz, 2018)."""

from collections.abc import Iterator

import numpy as np

from coterie.distributed.cluster import Cluster
from coterie.distributed.rounds import Moves, Replica, Rounds, batches_in_order, random_batches
from coterie.distributed.shards import Shard, ShardedLevel
from coterie.engine.level import Level, level_of
from coterie.engine.move import StoppingRule
from coterie.engine.objectives.masses import MassTotals, gain_of_move
from coterie.engine.order import Order
from coterie.engine.propose import (
    Assignment,
    Proposals,
    Workspace,
    empty_proposals,
    new_workspace,
    propose_moves,
    workspace_of,
)
from coterie.runtime.arrays import Bytes, Flags, Indices, Numbers, identity
from coterie.runtime.grouping import count_by, sum_by
from coterie.runtime.jit import kernel

# More rounds in a sweep give nodes fresher labels to decide on, but each costs a round trip.
_FIRST_SWEEP_ROUNDS, _LATER_SWEEP_ROUNDS, _REFINING_ROUNDS = 8, 4, 4
# A gain is counted as if no neighbour had moved in the same round, so a sweep's total may never
# fall to 0. This limit ends the sweeps regardless.
_MAX_SWEEPS = 8


def move_in_rounds(
    cluster: Cluster,
    level: ShardedLevel,
    streams: Iterator[int],
    order: Order,
    resolution: float,
    stop: StoppingRule,
    community: Indices,
    on_boundary: Flags,
) -> float:
    """Move nodes to the neighbouring communities that gain most, and return the total gain.

    This is the cluster's form of `move_nodes`. It updates `community` and `on_boundary` in place.
    """
    shards, mass, node_count, total_gain = level.shards, level.mass, len(community), 0.0
    rounds = Rounds(cluster, shards, _propose_moves, level.remote_mass, community.copy())
    total_mass = sum_by(community, 2 * node_count, mass)
    size = count_by(community, 2 * node_count)
    pending = on_boundary.copy()
    for sweep in range(min(stop.sweeps, _MAX_SWEEPS)):
        gain = 0.0
        for batch in (
            random_batches(node_count, _LATER_SWEEP_ROUNDS, next(streams))
            if sweep
            else batches_in_order(order.nodes, shards.degrees, _FIRST_SWEEP_ROUNDS)
        ):
            if not len(nodes := batch[pending[batch]]):
                continue
            pending[nodes] = False
            moves, on_boundary[nodes] = rounds.propose(nodes, resolution, pending)
            was_alone = size[community[moves.node]] == 1
            gain += _apply_moves(moves, was_alone, resolution, mass, community, total_mass, size)
            is_applied = community[moves.node] == moves.target
            pending[moves.node[~is_applied]] = True
            rounds.broadcast(moves.node[is_applied], moves.target[is_applied])
        total_gain += gain
        if gain <= stop.gain:
            break
    on_boundary |= pending
    return total_gain


def refine_in_rounds(
    cluster: Cluster,
    level: ShardedLevel,
    resolution: float,
    community: Indices,
    order: Indices,
) -> Indices:
    """Split each community into small groups for Leiden, and return each node's group.

    Nodes start alone, and each may join a neighbour's group in its own community. The groups are
    connected, since only a node that is still alone moves.
    """
    shards, mass, setting = level.shards, level.mass, (resolution, cluster.put(community))
    group, group_mass, is_alone = identity(len(mass)), mass.copy(), np.ones(len(mass), np.bool_)
    rounds = Rounds(cluster, shards, _propose_merges, level.remote_mass)
    for batch in batches_in_order(order, shards.degrees, _REFINING_ROUNDS):
        if len(nodes := batch[is_alone[batch]]):
            moves, _ = rounds.propose(nodes, setting)
            _apply_merges(moves, resolution, mass, group, group_mass, is_alone)
            joined = moves.node[group[moves.node] != moves.node]
            rounds.broadcast(joined, group[joined])
    return group


def _propose_moves(
    shard: Shard, replica: Replica, nodes: Indices, activated: Bytes, resolution: float
) -> tuple[Moves, Flags]:
    return _propose(shard, replica, nodes, activated, resolution, nodes[:0])


def _propose_merges(
    shard: Shard, replica: Replica, nodes: Indices, activated: Bytes, setting: tuple[float, Indices]
) -> tuple[Moves, Flags]:
    # No round follows up on these nodes' neighbours, so they are marked in an array of their own.
    return _propose(shard, replica, nodes, np.empty_like(activated), *setting)


def _propose(
    shard: Shard,
    replica: Replica,
    nodes: Indices,
    activated: Bytes,
    resolution: float,
    within: Indices,
) -> tuple[Moves, Flags]:
    """Return the moves that the nodes propose as one batch, and which nodes are on a boundary."""
    node_count = len(replica.mass)
    level = level_of(shard.as_full_adjacency(node_count), replica.mass)
    max_degree = int((level.stop[nodes] - level.start[nodes]).max(initial=0))
    totals, on_boundary = MassTotals(resolution, replica.total_mass), np.empty(node_count, np.bool_)
    assignment = Assignment(replica.labels, totals, level.loads, within, on_boundary)
    proposals = empty_proposals(len(nodes))
    proposals.node[: len(nodes)] = nodes
    workspace = new_workspace(1, level, node_count, max_degree)
    end = _propose_all(level, assignment, workspace, proposals, activated)
    weight_gained = proposals.target_weight[:end] - proposals.current_weight[:end]
    return Moves(proposals.node[:end], proposals.target[:end], weight_gained), on_boundary[nodes]


@kernel
def _propose_all(
    level: Level,
    assignment: Assignment,
    workspace: Workspace,
    proposals: Proposals,
    activated: Bytes,
) -> np.uint32:
    first, last = np.uint32(0), np.uint32(proposals.target.size)
    end = propose_moves(level, assignment, workspace_of(workspace, 0), proposals, first, last)
    for node in proposals.node[:end]:
        for edge in range(level.start[node], level.stop[node]):
            activated[level.neighbours[edge]] = 1
    return end


@kernel
def _apply_moves(
    moves: Moves,
    was_alone: Flags,
    resolution: float,
    mass: Numbers,
    community: Indices,
    total_mass: Numbers,
    size: Indices,
) -> float:
    """Make the proposed moves that still gain, and return their total gain."""
    total_gain = 0.0
    for position, node in enumerate(moves.node):
        current, target, weight = (
            community[node],
            moves.target[position],
            moves.weight_gained[position],
        )
        # Skip a move to a community that has emptied in this round, and the move of a lone node
        # that another has just joined. Otherwise two lone neighbours would swap communities.
        # The label `community.size + node` is the empty community that a node may start.
        target_has_emptied = size[target] == 0 and target != community.size + node
        if target_has_emptied or (was_alone[position] and size[current] > 1):
            continue
        gain = gain_of_move(total_mass, resolution, mass[node], current, target, weight)
        if gain > 0:
            community[node] = target
            total_mass[current] -= mass[node]
            total_mass[target] += mass[node]
            size[current] -= 1
            size[target] += 1
            total_gain += gain
    return total_gain


@kernel
def _apply_merges(
    moves: Moves,
    resolution: float,
    mass: Numbers,
    group: Indices,
    group_mass: Numbers,
    is_alone: Flags,
) -> None:
    """Let each node that is still alone join the group that its chosen neighbour is in by now."""
    for position, node in enumerate(moves.node):
        target, weight = group[moves.target[position]], moves.weight_gained[position]
        if (
            is_alone[node]
            and gain_of_move(group_mass, resolution, mass[node], node, target, weight) > 0
        ):
            group[node] = target
            group_mass[target] += mass[node]
            is_alone[target] = False
