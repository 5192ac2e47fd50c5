"""Label propagation in rounds."""

from collections.abc import Iterator

import numpy as np

from coterie.algorithms.label_propagation.ties import KEEPS_LABEL
from coterie.algorithms.label_propagation.votes import (
    BLOCK_SIZE,
    VoteScratch,
    count_votes,
    new_vote_scratch,
    scratch_of,
)
from coterie.core.adjacency import Adjacency
from coterie.distributed.cluster import Cluster
from coterie.distributed.rounds import Moves, Replica, Rounds, random_batches
from coterie.distributed.shards import Shard, Shards
from coterie.runtime.arrays import Bytes, Flags, Indices, empty_indices, identity
from coterie.runtime.jit import kernel
from coterie.runtime.progress import ProgressCallback

# The number of batches in a sweep.
_ROUNDS = 4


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
    # A worker's shards differ in their largest degrees, so they cannot share this memory.
    scratches, chosen = new_vote_scratch(1, shard.rows), empty_indices(len(labels))
    _choose_labels(links, labels, nodes, KEEPS_LABEL, stream, scratches, chosen, activated)
    movers = nodes[chosen[nodes] != labels[nodes]]
    return Moves(movers, chosen[movers], np.empty(0)), np.empty(0, np.bool_)


@kernel
def _choose_labels(
    links: Adjacency,
    labels: Indices,
    nodes: Indices,
    ties: int,
    stream: int,
    scratches: VoteScratch,
    chosen: Indices,
    activated: Bytes,
) -> None:
    """Choose a top label for each node, and activate the neighbours of those that change."""
    scratch = scratch_of(scratches, 0)
    for first in range(0, nodes.size, BLOCK_SIZE):
        block = nodes[first : first + BLOCK_SIZE]
        count_votes(links, labels, block, ties, stream, scratch)
        for position in range(block.size):
            node = scratch.nodes[position]
            chosen[node] = scratch.winners[position]
            if chosen[node] != labels[node]:
                for edge in range(links.offsets[node], links.offsets[node + 1]):
                    activated[links.neighbours[edge]] = 1
