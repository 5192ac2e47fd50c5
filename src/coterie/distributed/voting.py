"""Label propagation in rounds."""

from collections.abc import Iterator

import numpy as np

from coterie.algorithms.label_propagation import (
    PropagationState,
    Schedule,
    UpdateRule,
    new_vote_scratch,
    update_labels,
)
from coterie.distributed.cluster import Cluster
from coterie.distributed.rounds import Moves, Replica, Rounds, random_batches
from coterie.distributed.shards import Shard, Shards
from coterie.runtime.arrays import Bytes, Flags, Indices, empty_indices, identity
from coterie.runtime.progress import ProgressCallback
from coterie.runtime.threads import Team

# The number of batches in a sweep.
_ROUNDS = 4
# A node keeps its label in a tie, and all nodes of a batch choose at once.
_RULE = UpdateRule(keeps_label=True, takes_highest=False, is_synchronous=True)


def propagate_in_rounds(
    cluster: Cluster,
    shards: Shards,
    max_sweeps: int,
    streams: Iterator[int],
    report: ProgressCallback,
) -> tuple[Indices, bool, int]:
    """Return the labels, whether they have converged, and the number of sweeps.

    Random batches keep two neighbours from swapping their labels for ever.
    """
    labels, pending, sweeps = identity(len(shards.degrees)), shards.degrees > 0, 0
    rounds = Rounds(cluster, shards, _propose_labels)
    while pending.any() and sweeps < max_sweeps:
        report(f"Sweep {sweeps + 1}", 1 - 0.8**sweeps)
        for batch in random_batches(len(labels), _ROUNDS, next(streams)):
            if len(nodes := batch[pending[batch]]):
                pending[nodes] = False
                moves, _ = rounds.propose(nodes, next(streams), pending)
                labels[moves.node] = moves.target
                rounds.broadcast(moves.node, moves.target)
        sweeps += 1
    unchecked = np.flatnonzero(pending).astype(np.uint32)
    # The sweeps may have run out just as the labels settled, so ask whether any node would move.
    would_move = len(unchecked) and len(rounds.propose(unchecked, 0, pending)[0].node)
    return labels, not would_move, sweeps


def _propose_labels(
    shard: Shard, replica: Replica, nodes: Indices, activated: Bytes, stream: int
) -> tuple[Moves, Flags]:
    links, labels = shard.as_full_adjacency(len(activated)), replica.labels
    votes = replica.scratch(links.weights.dtype, lambda: new_vote_scratch(Team(1), links))
    chosen, is_active = empty_indices(len(labels)), np.empty_like(activated)
    chosen[nodes], is_active[nodes] = labels[nodes], 1
    turns = Schedule(nodes, np.array([0, len(nodes)], np.uint32), np.zeros(1, np.uint32))
    state = PropagationState(labels, chosen, is_active, activated, empty_indices(len(nodes)))
    with Team(1) as team:
        team.run(0, update_labels, links, votes, _RULE, turns, state, stream)
    movers = nodes[chosen[nodes] != labels[nodes]]
    return Moves(movers, chosen[movers], np.empty(0)), np.empty(0, np.bool_)
