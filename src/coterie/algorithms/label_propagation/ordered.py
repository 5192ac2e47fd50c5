"""Sweeps in which no two neighbours choose at once: colour by colour, or node by node."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.algorithms.coloring import colors_of
from coterie.algorithms.label_propagation.updates import (
    NODE_WORK,
    SETTLE,
    Options,
    PropagationState,
    Rule,
    apply_labels,
    choose_labels,
    is_equilibrium,
    new_state,
    start_alone,
)
from coterie.algorithms.label_propagation.votes import (
    VoteScratch,
    new_vote_scratch,
    prefetch_edges,
    scratch_of,
)
from coterie.core.adjacency import Adjacency
from coterie.engine.objectives.modularity import NullModel, Scores, scores_of
from coterie.runtime.arrays import Indices, Integers, identity
from coterie.runtime.grouping import group_by
from coterie.runtime.intrinsics import fetch_add, prefetch
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.random import random_streams
from coterie.runtime.threads import FINISHED, RESERVED, Team, claim_chunk, wait_until

# A chunk, which a thread claims at once, has about this much work.
_CHUNK_WORK = 4000
# A node's row starts loading into the cache this many nodes before its turn.
_PREFETCH_DISTANCE = 4


class Schedule(NamedTuple):
    """The order of a sweep, cut into chunks for the threads.

    Chunk c is `nodes[bounds[c]:bounds[c + 1]]`. It may start once `waits_for[c]` chunks are done.
    """

    nodes: Indices
    bounds: Indices
    waits_for: Indices


def sweep_in_order(
    team: Team,
    links: Adjacency,
    null_model: NullModel,
    options: Options,
    is_colored: bool,
    report: Callable[[int], None],
) -> tuple[Scores, bool, int]:
    """Sweep until an equilibrium. Return the scores, whether it was reached, and the sweeps."""
    node_count, sweeps, work = len(links.offsets) - 1, 0, len(links.neighbours)
    state, streams = new_state(node_count, options.mean_weight), random_streams(options.stream)
    scratches = new_vote_scratch(team.threads_for(work), links)
    start_alone(links, state, 0, len(state.unsettled))
    rule = Rule(SETTLE, options.ties, keeps_margins=True, shares_words=True)
    if is_colored:
        schedule = _schedule_of(links, *colors_of(links))
    while (
        not (converged := is_equilibrium(links, state, scratches, 0))
        and sweeps < options.max_sweeps
    ):
        report(sweeps)
        if not is_colored:
            order = np.random.default_rng(next(streams)).permutation(identity(node_count))
            # Each node is a chunk that waits for all before it, so one thread is enough.
            schedule, work = Schedule(order, identity(node_count + 1), identity(node_count)), 0
        counters = team.run(work, _sweep, links, state, scratches, schedule, rule, next(streams))
        # The work of this sweep decides how many threads share the next.
        sweeps, work = sweeps + 1, min(int(counters[RESERVED]), len(links.neighbours))
    return scores_of(team, links, null_model, state.labels), converged, sweeps


def _schedule_of(links: Adjacency, colors: Indices, order: Indices) -> Schedule:
    """Schedule the colours one after another. The chunks of one colour may run at the same time."""
    nodes = group_by(colors, int(colors.max(initial=0)) + 1, order).members
    bounds, waits_for = np.zeros((2, len(nodes) + 1), np.uint32)
    count = _cut_into_chunks(links, colors, Schedule(nodes, bounds, waits_for))
    return Schedule(nodes, bounds[: count + 1], waits_for[:count])


@kernel
def _cut_into_chunks(links: Adjacency, colors: Indices, schedule: Schedule) -> int:
    """Fill in the schedule's chunks, none of which spans two colours, and return their count."""
    count = work = first_of_color = 0
    for position in range(schedule.nodes.size):
        node = schedule.nodes[position]
        work += int(np.int64(links.offsets[node + 1] - links.offsets[node])) + NODE_WORK
        ends_color = (
            position + 1 == colors.size or colors[schedule.nodes[position + 1]] != colors[node]
        )
        if ends_color or work >= _CHUNK_WORK:
            schedule.waits_for[count], schedule.bounds[count + 1] = first_of_color, position + 1
            count, work = count + 1, 0
            first_of_color = count if ends_color else first_of_color
    return count


@kernel
def _sweep(
    counters: Integers,
    worker: int,
    links: Adjacency,
    state: PropagationState,
    scratches: VoteScratch,
    schedule: Schedule,
    rule: Rule,
    stream: int,
) -> None:
    """Let each unsettled node choose a label. The work done is added to `counters[RESERVED]`."""
    scratch = scratch_of(scratches, worker)
    while True:
        chunk = claim_chunk(counters)
        if chunk >= schedule.waits_for.size:
            return
        wait_until(counters, FINISHED, schedule.waits_for[chunk])
        first, last = schedule.bounds[chunk], schedule.bounds[chunk + 1]
        if last == first + 1:  # a chunk of one node cannot prefetch for itself
            _prefetch_ahead(links, state, schedule.nodes, first)
        queue, count = state.queue[first:last], 0
        for node in schedule.nodes[first:last]:
            queue[count] = node
            count += state.margins[node] < 0
        if count:
            work, changed = choose_labels(links, state, queue[:count], rule, stream, scratch)
            apply_labels(links, state, queue[:changed], rule, scratch)
            fetch_add(counters, RESERVED, work)
        fetch_add(counters, FINISHED, 1)


@inlined
def _prefetch_ahead(
    links: Adjacency, state: PropagationState, nodes: Indices, position: int
) -> None:
    """Start loading what the coming nodes need, in two stages since rows are found by offsets."""
    node = nodes[min(position + 2 * _PREFETCH_DISTANCE, nodes.size - 1)]
    prefetch(state.margins, node)
    prefetch(links.offsets, node)
    node = nodes[min(position + _PREFETCH_DISTANCE, nodes.size - 1)]
    if state.margins[node] < 0:
        prefetch_edges(links, node, 24)
        prefetch(state.labels, node)
        prefetch(state.new_labels, node)
