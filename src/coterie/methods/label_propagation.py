"""Label propagation."""

from typing import Literal

import numpy as np

from coterie.algorithms.coloring import colors_of
from coterie.algorithms.label_propagation import (
    PropagationState,
    Schedule,
    UpdateRule,
    is_equilibrium,
    new_vote_scratch,
    schedule_of,
    update_labels,
)
from coterie.core.graph import Graph
from coterie.core.options import Count, Progress, Seed, Threads
from coterie.core.papers import When
from coterie.core.partition import Partition
from coterie.core.wording import counted
from coterie.engine.objectives.modularity import scored_partition
from coterie.methods.registry import method
from coterie.runtime.arrays import empty_indices, identity
from coterie.runtime.progress import progress_reporter
from coterie.runtime.random import random_streams
from coterie.runtime.threads import RESERVED, Team

Mode = Literal["semi-sync", "async", "sync"]
Ties = Literal["keep", "random", "highest", "keep-highest"]


@method(
    cites=["raghavan2007", When("mode", ("semi-sync",), "cordasco2010")],
    seconds=lambda size: (
        (5e-4 + 1e-7 * size.edges) * (1 if size.options.get("mode") != "sync" else 100)
    ),
    sums_directions=True,
)
def label_propagation(
    graph: Graph,
    *,
    mode: Mode = "semi-sync",
    ties: Ties = "keep",
    max_sweeps: Count = 1000,
    seed: Seed = 0,
    threads: Threads = None,
    progress: Progress = False,
) -> Partition:
    """Let each node take its neighbours' commonest label, until none would change.

    Every node starts with a label of its own, and its neighbours' labels count by the weights of
    the edges. The sweeps end at an equilibrium, where every node has one of the commonest labels
    among its neighbours. On a graph whose communities are weak, one label may spread to most of the
    nodes.

    >>> result = label_propagation([(0, 1), (1, 2), (2, 0), (3, 4)])
    >>> list(result), result.converged
    ([{0, 1, 2}, {3, 4}], True)

    Args:
        graph: The graph.
        mode: Which nodes choose at the same time: those of one colour in a greedy colouring
            (semi-sync), one node at a time in random order (async), or all nodes (sync), which may
            oscillate.
        ties: Which of several commonest labels a node takes: its own if that is among them and
            otherwise a random one (keep), a random one (random), the highest (highest), or its own
            and otherwise the highest (keep-highest).
        max_sweeps: Give up after this many sweeps over the nodes.
        seed: The seed of the random numbers. The same seed gives the same result.
        threads: The number of threads, by default one for each core. It never changes the result.
        progress: True draws a progress bar. A function is called with the stage and the share done.

    Returns:
        A `Partition`, whose `converged` tells whether the labels reached an equilibrium.
    """
    links, node_count, streams = graph.links, graph.n_nodes, random_streams(seed)
    rule = UpdateRule(
        keeps_label=ties.startswith("keep"),
        takes_highest=ties.endswith("highest"),
        is_synchronous=mode == "sync",
    )
    labels, unsettled = identity(node_count), (np.diff(links.offsets) > 0).view(np.uint8)
    state = PropagationState(labels, labels, unsettled, unsettled, empty_indices(node_count))
    if mode == "sync":
        state = state._replace(new_labels=labels.copy(), new_unsettled=np.zeros_like(unsettled))
    one_color = np.zeros(node_count, np.uint32), identity(node_count)
    schedule = schedule_of(links, *(colors_of(links) if mode == "semi-sync" else one_color))

    with Team(threads) as team, progress_reporter(progress) as report:
        scratch = new_vote_scratch(team, links)
        sweeps, work = 0, len(links.neighbours)
        while not (converged := is_equilibrium(links, scratch, state)) and sweeps < max_sweeps:
            report(f"Sweep {sweeps + 1}", 1 - 0.8**sweeps)
            if mode == "async":
                order = np.random.default_rng(next(streams)).permutation(identity(node_count))
                # Each node is a chunk that waits for all before it, so one thread is enough.
                schedule = Schedule(order, identity(node_count + 1), identity(node_count))
                work = 0
            counters = team.run(
                work, update_labels, links, scratch, rule, schedule, state, next(streams)
            )
            # The work of this sweep decides how many threads share the next.
            sweeps, work = sweeps + 1, min(int(counters[RESERVED]), len(links.neighbours))
            if mode == "sync":
                labels[:], unsettled[:] = state.new_labels, state.new_unsettled
                state.new_unsettled[:] = 0
        report(f"Sweep {sweeps}", 1.0)
        result = scored_partition(team, graph, labels)
    return with_convergence(result, converged, sweeps)


def with_convergence(result: Partition, converged: bool, sweeps: int) -> Partition:
    """Return the result with `converged` set, and with a note if it did not converge."""
    if converged:
        return result.with_convergence(True, ())
    note = f"The labels were still changing after {counted(sweeps, 'sweep')}."
    return result.with_convergence(False, (note,))
