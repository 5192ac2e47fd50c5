"""Label propagation."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from coterie.core.adjacency import Adjacency, weight_of
from coterie.core.errors import counted
from coterie.core.graph import Graph
from coterie.core.partition import Partition
from coterie.measures.modularity import scored_partition
from coterie.methods.effort import takes_seconds
from coterie.methods.registry import method, sums_directions
from coterie.runtime.arrays import Bytes, Indices, Integers, Numbers, identity, new_indices
from coterie.runtime.grouping import group_by
from coterie.runtime.intrinsics import fetch_add, prefetch
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.progress import Progress, reporter
from coterie.runtime.random import Seed, random_below, random_streams
from coterie.runtime.threads import FINISHED, RESERVED, Team, claim, wait_until
from coterie.structure.coloring import colors_of

Mode = Literal["semi-sync", "async", "sync"]
Ties = Literal["keep", "random", "highest", "keep-highest"]

# Weights that are this close differ by rounding alone.
_TIED = 1 - 1e-12
_CHUNK_WORK = 4000
_NODES_AHEAD = 8


class _Rule(NamedTuple):
    keeps_label: bool
    takes_highest: bool
    is_synchronous: bool


class _Turns(NamedTuple):
    """Chunk c is `nodes[cuts[c]:cuts[c + 1]]`. It starts once `waits_for[c]` chunks are done."""

    nodes: Indices
    cuts: Indices
    waits_for: Indices


class _Votes(NamedTuple):
    """Room to count in: one worker's, or a row for each."""

    # By label, and zero between uses.
    weight_to: Numbers
    # By neighbour.
    cast: Indices
    tied: Indices


class _State(NamedTuple):
    """Nodes read the first of each pair and write the second. Only synchronous sweeps part them."""

    labels: Indices
    new_labels: Indices
    # Whether a node might choose another label than it has.
    unsettled: Bytes
    new_unsettled: Bytes
    # By position in the turns.
    queue: Indices


@method
@takes_seconds(
    lambda size: (5e-4 + 1e-7 * size.edges) * (1 if size.options.get("mode") != "sync" else 100)
)
@sums_directions
def label_propagation(
    graph: Graph,
    *,
    mode: Mode = "semi-sync",
    ties: Ties = "keep",
    max_sweeps: int = 1000,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Partition:
    """Let each node take its neighbours' commonest label, until none would change. The quickest.

    It stops at an equilibrium, where only ties could still change a label (Raghavan, Albert and
    Kumara, 2007); the result's `converged` says whether it got there. One label may flood a graph
    whose communities are weak.

    >>> result = label_propagation([(0, 1), (1, 2), (2, 0), (3, 4)])
    >>> list(result), result.converged
    ([{0, 1, 2}, {3, 4}], True)

    Args:
        graph: The graph.
        mode: Who chooses at once: the nodes of one colour (Cordasco and Gargano, 2010), one node at
            a time in random order, or all nodes, which may oscillate.
        ties: Which of the commonest labels to take: one's own if it is among them, and otherwise a
            random one; a random one; the highest; or one's own and otherwise the highest.
        max_sweeps: Give up after this many sweeps over the nodes.
        seed: The same seed gives the same result.
        threads: How many to use, by default one for each core. It never changes the result.
        progress: Whether to draw a bar, or a function to call with the stage and its share done.
    """
    links, node_count, streams = graph.links, graph.n_nodes, random_streams(seed)
    rule = _Rule(ties.startswith("keep"), ties.endswith("highest"), mode == "sync")
    labels, unsettled = identity(node_count), (np.diff(links.offsets) > 0).view(np.uint8)
    state = _State(labels, labels, unsettled, unsettled, new_indices(node_count))
    if mode == "sync":
        state = state._replace(new_labels=labels.copy(), new_unsettled=np.zeros_like(unsettled))
    as_one = np.zeros(node_count, np.uint32), identity(node_count)
    turns = _turns(links, *(colors_of(links) if mode == "semi-sync" else as_one))

    with Team(threads) as team, reporter(progress) as report:
        shape = team.size_for(len(links.neighbours)), node_count + 16
        room = _Votes(np.zeros(shape, links.weights.dtype), *np.empty((2, *shape), np.uint32))
        sweeps, work = 0, len(links.neighbours)
        while not (converged := _is_equilibrium(links, room, state)) and sweeps < max_sweeps:
            report(f"Sweep {sweeps + 1}", 1 - 0.8**sweeps)
            if mode == "async":
                order = np.random.default_rng(next(streams)).permutation(identity(node_count))
                turns, work = _Turns(order, identity(node_count + 1), identity(node_count)), 0
            counters = team.run(work, _sweep, links, room, rule, turns, state, next(streams))
            sweeps, work = sweeps + 1, min(int(counters[RESERVED]), len(links.neighbours))
            if mode == "sync":
                labels[:], unsettled[:] = state.new_labels, state.new_unsettled
                state.new_unsettled[:] = 0
        report(f"Sweep {sweeps}", 1.0)
        result = scored_partition(team, graph, labels)
    note = f"The labels were still changing after {counted(sweeps, 'sweep')}."
    return replace(result, converged=converged, notes=() if converged else (note,))


def _turns(links: Adjacency, colors: Indices, order: Indices) -> _Turns:
    """Take the colours one after another. The chunks of one colour may run at once."""
    nodes = group_by(colors, int(colors.max(initial=0)) + 1, order).members
    cuts, waits_for = np.zeros((2, len(nodes) + 1), np.uint32)
    count = _cut(links, colors, _Turns(nodes, cuts, waits_for))
    return _Turns(nodes, cuts[: count + 1], waits_for[:count])


@kernel
def _cut(links: Adjacency, colors: Indices, turns: _Turns) -> int:
    count = work = first_of_color = 0
    for position in range(turns.nodes.size):
        node = turns.nodes[position]
        work += int(np.int64(links.offsets[node + 1] - links.offsets[node])) + 4
        ends_color = (
            position + 1 == colors.size or colors[turns.nodes[position + 1]] != colors[node]
        )
        if ends_color or work >= _CHUNK_WORK:
            turns.waits_for[count], turns.cuts[count + 1] = first_of_color, position + 1
            count, work = count + 1, 0
            first_of_color = count if ends_color else first_of_color
    return count


@kernel
def _sweep(
    counters: Integers,
    worker: int,
    links: Adjacency,
    room: _Votes,
    rule: _Rule,
    turns: _Turns,
    state: _State,
    stream: int,
) -> None:
    """Let each unsettled node choose, and count the work at RESERVED."""
    votes = _Votes(room.weight_to[worker], room.cast[worker], room.tied[worker])
    while True:
        chunk = claim(counters)
        if chunk >= turns.waits_for.size:
            return
        wait_until(counters, FINISHED, turns.waits_for[chunk])
        first, last = turns.cuts[chunk], turns.cuts[chunk + 1]
        end, work = first, 0
        for node in turns.nodes[first:last]:
            state.queue[end] = node
            end = np.uint32(end + state.unsettled[node])
        for position in range(first, end):
            _look_ahead(links, state, position, end)
            work += _choose(links, rule, state, state.queue[position], stream, votes)
        fetch_add(counters, RESERVED, work)
        fetch_add(counters, FINISHED, 1)


@inlined
def _look_ahead(links: Adjacency, state: _State, position: int, end: Any) -> None:
    prefetch(links.offsets, state.queue[np.uint32(min(position + 2 * _NODES_AHEAD, end - 1))])
    coming = state.queue[np.uint32(min(position + _NODES_AHEAD, end - 1))]
    prefetch(links.neighbours, links.offsets[coming])
    prefetch(links.neighbours, links.offsets[coming] + 16)
    prefetch(state.labels, coming)


@inlined
def _choose(
    links: Adjacency, rule: _Rule, state: _State, node: int, stream: int, votes: _Votes
) -> Any:
    current = state.labels[node]
    tied, is_content = _commonest(links, state.labels, node, votes)
    if rule.keeps_label and is_content:
        chosen = current
    elif rule.takes_highest:
        chosen = votes.tied[0]
        for label in votes.tied[1:tied]:
            chosen = max(chosen, label)
    else:
        chosen = votes.tied[random_below(stream, node, tied)]

    start, stop = links.offsets[node], links.offsets[node + 1]
    if not rule.is_synchronous:
        state.unsettled[node] = 0
    if tied > 1 and not (rule.keeps_label or rule.takes_highest):
        state.new_unsettled[node] = 1
    if chosen != current:
        state.new_labels[node], disturbed = chosen, np.uint32(0)
        for edge in range(start, stop):
            agrees = votes.cast[np.uint32(edge - start)] == chosen
            votes.tied[disturbed] = links.neighbours[edge]
            disturbed = np.uint32(disturbed + (rule.is_synchronous | (not agrees)))
        for neighbour in votes.tied[:disturbed]:
            state.new_unsettled[neighbour] = 1
    return np.int64(stop - start) + 4


@inlined
def _commonest(links: Adjacency, labels: Indices, node: int, votes: _Votes) -> tuple[Any, bool]:
    """List the commonest labels; return their count and whether the node has one of them."""
    start, stop, weight_to = links.offsets[node], links.offsets[node + 1], votes.weight_to
    # Apart from the sums, these loads need not wait for each other.
    for edge in range(start, stop):
        label = labels[links.neighbours[edge]]
        votes.cast[np.uint32(edge - start)] = label
        prefetch(weight_to, label)
    most = weight_to[0]
    for edge in range(start, stop):
        label = votes.cast[np.uint32(edge - start)]
        weight_to[label] += weight_of(links, edge)
        most = max(most, weight_to[label])
    enough, tied = most * _TIED, np.uint32(0)
    is_content = weight_to[labels[node]] >= enough
    for label in votes.cast[: stop - start]:
        votes.tied[tied] = label
        tied = np.uint32(tied + (weight_to[label] >= enough))
        weight_to[label] = 0
    return tied, is_content


@kernel
def _is_equilibrium(links: Adjacency, room: _Votes, state: _State) -> bool:
    votes = _Votes(room.weight_to[0], room.cast[0], room.tied[0])
    for node in range(state.labels.size):
        if state.unsettled[node]:
            _, is_content = _commonest(links, state.labels, node, votes)
            if not is_content:
                return False
    return True
