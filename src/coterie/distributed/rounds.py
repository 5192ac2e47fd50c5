"""Synchronous rounds, which moving, refinement and label propagation share.

In a round, the workers propose moves for a batch of nodes against frozen labels. The client decides
which moves to make, and broadcasts them. Each worker keeps a replica of the labels, so after the
first round only the batch and the moves of the previous round are sent.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coterie.distributed.cluster import Cluster, Future
from coterie.distributed.shards import Shard, Shards, balanced_cuts
from coterie.runtime.arrays import Bytes, Flags, Floats, Indices, Numbers, identity
from coterie.runtime.grouping import group_by, sum_by

# An estimate of a replica's size, with its scratch arrays.
_BYTES_PER_NODE = 40
# Visiting a node costs about as much as visiting this many edges.
_WORK_PER_NODE = 8.0


class Replica:
    """A worker's copy of the labels, and of the total mass of each label.

    A replica is pickled in its initial state, whether Dask sends it to another worker or spills it
    to disk. `catch_up` then replays all moves, so a lost replica changes no result.
    """

    def __init__(self, node_count: int, initial_labels: Indices | None = None) -> None:
        """Without labels, each node starts alone."""
        self._initial = node_count, initial_labels
        self._lock, self._applied = threading.Lock(), -1
        self._scratch: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Replica, self._initial

    def __sizeof__(self) -> int:
        """Return the eventual size, because Dask asks before the arrays are allocated."""
        return _BYTES_PER_NODE * self._initial[0]

    def catch_up(self, history: list[tuple[Indices, Indices]], mass: Numbers | None) -> None:
        """Apply the rounds of moves that this copy has not seen.

        The labels can change in place, since the client has the results of all earlier rounds.
        """
        with self._lock:
            if self._applied < 0:
                count, first = self._initial
                self.labels, self._applied = identity(count) if first is None else first.copy(), 0
                if mass is not None:
                    self.mass, self.total_mass = mass, sum_by(self.labels, 2 * count, mass)
            for nodes, targets in history[self._applied :]:
                if mass is not None:
                    np.subtract.at(self.total_mass, self.labels[nodes], mass[nodes])
                    np.add.at(self.total_mass, targets, mass[nodes])
                self.labels[nodes] = targets
                self._applied += 1

    def scratch(self, kind: Any, allocate: Callable[[], Any]) -> Any:
        """Return this thread's scratch arrays, which cost more to allocate than to use once."""
        key = threading.get_ident(), kind
        if key not in self._scratch:
            self._scratch[key] = allocate()
        return self._scratch[key]


class Moves(NamedTuple):
    """Proposed moves.

    Attributes:
        node: The nodes that would move.
        target: The label that each would take.
        weight_gained: Each node's weight to the target minus its weight to its current community.
    """

    node: Indices
    target: Indices
    weight_gained: Floats


class Proposals(NamedTuple):
    """One shard's answer in a round.

    Attributes:
        moves: The moves that its nodes propose.
        flags: In the moving step, whether each node of the batch is on a boundary. Otherwise empty.
        activated: A packed bit for each node of the level, set for the neighbours of the nodes that
            would move. It is empty unless the client asked for it.
    """

    moves: Moves
    flags: Flags
    activated: Bytes


# A worker's part of a round: `propose(shard, replica, nodes, activated, setting)`. The array
# `activated` arrives all zero, and the function may set it for the neighbours of moving nodes.
Propose = Callable[[Shard, Replica, Indices, Bytes, Any], tuple[Moves, Flags]]


class Rounds:
    """The rounds of one step on one level."""

    def __init__(
        self,
        cluster: Cluster,
        shards: Shards,
        propose: Propose,
        mass: Future = None,
        labels: Indices | None = None,
    ) -> None:
        self._cluster, self._shards, self._propose, self._mass = cluster, shards, propose, mass
        self._replica = cluster.put(Replica(len(shards.degrees), labels))
        self._history: list[Future] = []

    def propose(
        self, nodes: Indices, setting: Any, pending: Flags | None = None
    ) -> tuple[Moves, Flags]:
        """Run one round, and return the proposed moves and the nodes' flags.

        Args:
            nodes: The batch, in ascending order.
            setting: A value to pass on to the step's `Propose` function.
            pending: If given, the neighbours of the nodes that would move are set in this array.
        """
        parts = np.split(nodes, np.searchsorted(nodes, self._shards.cuts[1:-1].astype(np.uint32)))
        shared = (
            self._replica,
            self._mass,
            self._history,
            self._propose,
            setting,
            pending is not None,
        )
        proposals: list[Proposals] = self._cluster.results(
            [
                self._cluster.submit(slot, _propose_on_worker, shard, part, *shared)
                for slot, (shard, part) in enumerate(zip(self._shards.futures, parts, strict=True))
                if len(part)
            ]
        )
        if pending is not None:
            bits = np.bitwise_or.reduce([proposal.activated for proposal in proposals])
            pending |= np.unpackbits(bits, count=len(pending)).view(np.bool_)
        moves = Moves(
            *map(np.concatenate, zip(*(proposal.moves for proposal in proposals), strict=True))
        )
        return moves, np.concatenate([proposal.flags for proposal in proposals])

    def broadcast(self, nodes: Indices, targets: Indices) -> None:
        """Send the moves that were made, which the replicas apply before the next round."""
        if len(nodes):
            self._history = [*self._history, self._cluster.put((nodes, targets))]


def _propose_on_worker(
    shard: Shard,
    nodes: Indices,
    replica: Replica,
    mass: Numbers | None,
    history: list[tuple[Indices, Indices]],
    propose: Propose,
    setting: Any,
    returns_activated: bool,
) -> Proposals:
    replica.catch_up(history, mass)
    activated = replica.scratch("activated", lambda: np.zeros(len(replica.labels), np.uint8))
    moves, flags = propose(shard, replica, nodes, activated, setting)
    if not returns_activated:
        return Proposals(moves, flags, activated[:0])
    bits = np.packbits(activated)
    activated[:] = 0
    return Proposals(moves, flags, bits)


def batches_in_order(nodes: Indices, degrees: Indices, count: int) -> list[Indices]:
    """Cut a visiting order into batches of about the same work, and sort each batch."""
    cuts = balanced_cuts(degrees[nodes] + _WORK_PER_NODE, count)
    return [np.sort(batch) for batch in np.split(nodes, cuts[1:-1])]


def random_batches(node_count: int, count: int, stream: int) -> list[Indices]:
    """Split the nodes into random batches, so that two neighbours do not always move together."""
    batch = np.random.default_rng(stream).integers(0, count, node_count, np.uint32)
    offsets, nodes = group_by(batch, count, identity(node_count))
    return np.split(nodes, offsets[1:-1])
