"""Label propagation."""

from typing import Any, Literal

from coterie.algorithms.label_propagation.batched import sweep_in_batches
from coterie.algorithms.label_propagation.ordered import sweep_in_order
from coterie.algorithms.label_propagation.ties import KEEPS_LABEL, TAKES_HIGHEST
from coterie.algorithms.label_propagation.updates import Options
from coterie.core.graph import Graph
from coterie.core.options import Count, Progress, Seed, Threads
from coterie.core.papers import When
from coterie.core.partition import Partition
from coterie.core.wording import counted
from coterie.engine.objectives.modularity import null_model_of, partition_of
from coterie.engine.search import MAX_COMPILED_WORK
from coterie.methods.registry import method
from coterie.runtime.jit import compiled_when_hot
from coterie.runtime.progress import progress_reporter
from coterie.runtime.random import seed_number
from coterie.runtime.threads import Team, one_thread

Mode = Literal["auto", "grow", "semi-sync", "async", "sync"]
Ties = Literal["keep", "random", "highest", "keep-highest"]
_TIE_RULES = {
    "keep": KEEPS_LABEL,
    "random": 0,
    "highest": TAKES_HIGHEST,
    "keep-highest": KEEPS_LABEL | TAKES_HIGHEST,
}

_compiled_sweeps = compiled_when_hot(sweep_in_batches)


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
    mode: Mode = "auto",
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

    The mode "grow" is the quickest, and differs from the papers in its first twelve sweeps. In the
    first, each node copies the neighbour at its heaviest edge. From the third on, a node takes its
    second commonest label if that has more than half the votes of the commonest, covers more of the
    graph, and has never covered 2% of it. Without that, the communities of maps and meshes stay
    tiny. Graphs of fewer than 200 nodes skip this growth.

    >>> result = label_propagation([(0, 1), (1, 2), (2, 0), (3, 4)])
    >>> list(result), result.converged
    ([{0, 1, 2}, {3, 4}], True)

    Args:
        graph: The graph.
        mode: Which nodes choose at the same time: those of one of four random batches (grow), those
            of one colour in a greedy colouring (semi-sync), one node at a time in random order
            (async), or all nodes (sync), which may oscillate. Auto is grow if ties is keep, and
            otherwise semi-sync.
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
    if mode == "auto":
        mode = "grow" if ties == "keep" else "semi-sync"
    links, null_model, end_count = graph.links, null_model_of(graph), len(graph.links.neighbours)
    mean_weight = 2 * graph.total_weight / end_count if links.weight_step and end_count else 1.0
    # Kernels take 64-bit numbers.
    max_sweeps, stream = min(max_sweeps, 2**62), seed_number(seed) % 2**63
    options = Options(_TIE_RULES[ties], max_sweeps, mean_weight, stream, mode == "sync")
    if mode == "grow" and not progress and end_count + len(links.offsets) < MAX_COMPILED_WORK:
        scores, converged, sweeps = _compiled_sweeps(one_thread(), links, null_model, options, None)
    else:
        with Team(threads) as team, progress_reporter(progress) as report:

            def report_sweep(done: int) -> None:
                report(f"Sweep {done + 1}", 1 - 0.8**done)

            scores, converged, sweeps = (
                sweep_in_batches(team, links, null_model, options, report_sweep)
                if mode in ("grow", "sync")
                else sweep_in_order(
                    team, links, null_model, options, mode == "semi-sync", report_sweep
                )
            )
            report(f"Sweep {sweeps}", 1.0)
    return with_convergence(partition_of(graph, scores), converged, sweeps, _params={"mode": mode})


def with_convergence(result: Partition, converged: bool, sweeps: int, **origin: Any) -> Partition:
    """Return the result with `converged` set, and with a note if it did not converge."""
    if not converged:
        origin["notes"] = (f"The labels were still changing after {counted(sweeps, 'sweep')}.",)
    return result.with_origin(converged=converged, **origin)
