"""Sweeps in random batches, all of whose nodes choose from the labels before the batch.

Each sweep deals the nodes into batches anew, so two neighbours cannot swap their labels for ever.
Within a batch the nodes are visited in the order of memory, and no colouring is needed.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coterie.algorithms.label_propagation.updates import (
    COPY,
    GROW,
    NODE_WORK,
    SETTLE,
    VOTE,
    Options,
    PropagationState,
    Rule,
    apply_labels,
    can_grow,
    choose_labels,
    is_equilibrium,
    lowest_node,
    new_state,
    start_alone,
    sum_volumes,
)
from coterie.algorithms.label_propagation.votes import VoteScratch, new_vote_scratch, scratch_of
from coterie.core.adjacency import Adjacency
from coterie.engine.objectives.modularity import NullModel, Scores, scores_of
from coterie.runtime.arrays import Indices, Integers
from coterie.runtime.intrinsics import fetch_add, load_acquire
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.random import random_bits
from coterie.runtime.threads import FINISHED, PAST_ANY_END, is_stopped, wait_until

# A sweep has 2 ** 2 batches, unless it is synchronous.
_BATCH_BITS = 2
# The sweeps in which labels grow, counted from 0. Plain votes come first, so that small and clear
# communities are whole before a larger label can enter them.
_FIRST_GROWTH, _LAST_GROWTH = 2, 11
# Margins are kept once a sweep has changed less than this share of the nodes.
_MAX_SHARE_FOR_MARGINS = 0.4
# Each thread has a range of the nodes, which is cut into this many chunks.
_CHUNKS_PER_THREAD = 4
# A sweep with less work than this is quicker on one thread, without barriers.
_MIN_SHARED_WORK = 60_000
# The kernel returns after this many sweeps or this much work, so that progress is reported.
_SWEEPS_PER_CALL, _WORK_PER_CALL = 16, 30_000_000
# The workers share a table with a row for each of them. The first row starts with these figures.
_SWEEPS, _CONVERGED, _KEEPS_MARGINS, _LAST_WORK, _CALL_WORK = range(5)
# Every row goes on with its range's work and changes in this sweep, each chunk's changes in this
# batch, and the count of claimed chunks in each step.
_WORK, _CHANGES, _CHUNK_CHANGES = range(5, 8)
_CLAIMED = _CHUNK_CHANGES + _CHUNKS_PER_THREAD
_ROW_LENGTH = _CLAIMED + _SWEEPS_PER_CALL * ((2 << _BATCH_BITS) + 2)


class _Start(NamedTuple):
    """Where a call of the kernel takes up the sweeps."""

    sweep: int
    keeps_margins: bool
    # Whether a sweep has enough work for several threads.
    is_shared: bool


@compilable
def sweep_in_batches(
    team: Any,
    links: Adjacency,
    null_model: NullModel,
    options: Options,
    report: Callable[[int], None] | None,
) -> tuple[Scores, bool, int]:
    """Sweep until an equilibrium. Return the scores, whether it was reached, and the sweeps.

    Synchronous sweeps have one batch and plain votes. The others start by letting labels grow.
    """
    sweeps, converged, keeps_margins, work = 0, 0, 0, len(links.neighbours)
    state = new_state(len(links.offsets) - 1, options.mean_weight)
    scratches = new_vote_scratch(team.threads_for(work), links)
    while not converged and sweeps < options.max_sweeps:
        if report is not None:
            report(sweeps)
        table = np.zeros((team.threads_for(work), _ROW_LENGTH), np.int64)
        start = _Start(sweeps, keeps_margins > 0, work >= _MIN_SHARED_WORK)
        team.run(work, _sweep, links, state, scratches, options, start, table)
        sweeps, converged = int(table[0, _SWEEPS]), int(table[0, _CONVERGED])
        keeps_margins, work = int(table[0, _KEEPS_MARGINS]), int(table[0, _LAST_WORK])
    return scores_of(team, links, null_model, state.labels), converged > 0, sweeps


@kernel
def _sweep(
    counters: Integers,
    worker: int,
    links: Adjacency,
    state: PropagationState,
    scratches: VoteScratch,
    options: Options,
    start: _Start,
    table: Integers,
) -> None:
    """Run sweeps until they end, or until another number of threads would suit them.

    A batch has two steps, choosing and applying. Step -1 fills the state before the first sweep,
    and the volumes before the first growth. One more step ends each sweep.
    """
    scratch = scratch_of(scratches, worker)
    batch_bits = 0 if options.is_synchronous else _BATCH_BITS
    own_chunks = _CHUNKS_PER_THREAD if len(table) > 1 else 1
    chunk_count, claims, tasks = own_chunks * len(table), _CLAIMED, 0
    for sweep in range(start.sweep, options.max_sweeps):
        phase = SETTLE if options.is_synchronous else _phase_of(sweep, state.labels.size)
        # A worker that lags may read this too late, but then it finds no chunk to claim.
        keeps_margins = phase >= GROW and (start.keeps_margins or table[0, _KEEPS_MARGINS] > 0)
        rule = Rule(phase, options.ties, keeps_margins, shares_words=False)
        stream = int(np.int64(random_bits(options.stream, sweep)))
        starts_growth = phase == GROW and sweep == _FIRST_GROWTH
        for step in range(-1 if starts_growth or not sweep else 0, 2 << batch_bits):
            while True:
                owner, part = _claim(table, worker, claims, own_chunks)
                if part < 0:
                    break
                row, chunk = table[owner], owner * own_chunks + part
                first = _first_word(links, state, chunk, chunk_count)
                end = _first_word(links, state, chunk + 1, chunk_count)
                queue = state.queue[64 * first :]
                if step < 0 and starts_growth:
                    sum_volumes(links, state, first, end)
                elif step < 0:
                    start_alone(links, state, first, end)
                elif step % 2:
                    apply_labels(links, state, queue[: row[_CHUNK_CHANGES + part]], rule, scratch)
                else:
                    count = _list_batch(state, first, end, step // 2, batch_bits, stream, queue)
                    work, changes = choose_labels(
                        links, state, queue[:count], rule, stream, scratch
                    )
                    row[_CHUNK_CHANGES + part] = changes
                    fetch_add(row, _WORK, work)
                    fetch_add(row, _CHANGES, changes)
                fetch_add(counters, FINISHED, 1)
            claims, tasks = claims + 1, tasks + chunk_count
            if _has_ended(counters, tasks):
                return
        if fetch_add(table[0], claims, 1) == 0:
            is_out_of_sweeps = sweep + 1 == options.max_sweeps
            changes = _sum_up_sweep(links, sweep, rule, table)
            may_end = phase == SETTLE or is_out_of_sweeps or not changes
            converged = may_end and is_equilibrium(links, state, scratches, worker)
            table[0, _CONVERGED] = converged
            ends = converged or is_out_of_sweeps or _needs_caller(table[0], start)
            fetch_add(counters, FINISHED, PAST_ANY_END if ends else 1)
        claims, tasks = claims + 1, tasks + 1
        if _has_ended(counters, tasks):
            return


@inlined
def _has_ended(counters: Integers, tasks: int) -> bool:
    """Wait until this many tasks are done, and tell whether the worker should return."""
    wait_until(counters, FINISHED, tasks)
    return load_acquire(counters, FINISHED) >= PAST_ANY_END or is_stopped(counters)


@inlined
def _phase_of(sweep: int, node_count: int) -> int:
    if not sweep:
        return COPY
    if sweep > _LAST_GROWTH or not can_grow(node_count):
        return SETTLE
    return VOTE if sweep < _FIRST_GROWTH else GROW


@inlined
def _claim(table: Integers, worker: int, claims: int, own_chunks: int) -> tuple[int, int]:
    """Claim a chunk of a step. Return whose range it is in and its place there, or -1 for none.

    A worker starts with its own range, which is in its cache, and then helps the others. So no
    step waits for a worker that has not arrived.
    """
    for turn in range(worker, worker + len(table)):
        owner = turn if turn < len(table) else turn - len(table)
        if load_acquire(table[owner], claims) < own_chunks:
            part = fetch_add(table[owner], claims, 1)
            if part < own_chunks:
                return owner, part
    return -1, -1


@inlined
def _sum_up_sweep(links: Adjacency, sweep: int, rule: Rule, table: Integers) -> int:
    """Record a sweep's figures, and return the count of nodes that changed."""
    figures, work, changes = table[0], 0, 0
    for owner in range(len(table)):
        work, changes = work + table[owner, _WORK], changes + table[owner, _CHANGES]
        table[owner, _WORK] = table[owner, _CHANGES] = 0
    are_few = changes < _MAX_SHARE_FOR_MARGINS * links.offsets.size
    figures[_SWEEPS], figures[_KEEPS_MARGINS] = sweep + 1, rule.keeps_margins or are_few
    # The scratch has rows for no more threads than one pass over the edges takes.
    end_count = links.neighbours.size
    figures[_LAST_WORK] = min(work, end_count) if rule.keeps_margins else end_count
    figures[_CALL_WORK] += work
    return changes


@inlined
def _needs_caller(figures: Integers, start: _Start) -> bool:
    """Tell whether it is time to report progress, or to change the number of threads."""
    return bool(
        figures[_CALL_WORK] >= _WORK_PER_CALL
        or figures[_SWEEPS] - start.sweep == _SWEEPS_PER_CALL
        or start.is_shared != (figures[_LAST_WORK] >= _MIN_SHARED_WORK)
    )


@inlined
def _first_word(links: Adjacency, state: PropagationState, chunk: int, chunk_count: int) -> int:
    """Return where a chunk starts in `unsettled`, so that all chunks have about the same work."""
    if chunk in (0, chunk_count):
        return state.unsettled.size if chunk else 0
    wanted = (links.neighbours.size + NODE_WORK * state.labels.size) * chunk // chunk_count
    low, high = 0, state.unsettled.size
    while low < high:
        middle = (low + high) // 2
        if links.offsets[64 * middle] + NODE_WORK * 64 * middle < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _list_batch(
    state: PropagationState,
    first_word: int,
    end_word: int,
    batch: int,
    batch_bits: int,
    stream: int,
    nodes: Indices,
) -> int:
    """List a batch's unsettled nodes in a range of words, and return their count."""
    count = 0
    for word in range(first_word, end_word):
        bits = state.unsettled[word]
        if not bits:
            continue
        # Each random word gives one bit of the batch's number for 64 nodes.
        for bit in range(batch_bits):
            item = 2 * (word * batch_bits + bit)
            coins = np.uint64(random_bits(stream, item)) << np.uint64(32)
            coins |= random_bits(stream, item + 1)
            bits &= coins if batch >> bit & 1 else ~coins
        while bits:
            nodes[np.uint32(count)] = lowest_node(word, bits)
            count, bits = count + 1, bits & (bits - np.uint64(1))
    return count
