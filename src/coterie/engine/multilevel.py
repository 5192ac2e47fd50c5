"""The multilevel algorithm for any objective, put together from the engine's steps.

Every function here is `compilable`, so that one call of compiled code can search a small graph.
Functions that take labels may overwrite them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coterie.engine.move import StoppingRule
from coterie.engine.order import Order
from coterie.engine.steps import Steps
from coterie.runtime.arrays import Flags, Indices, identity
from coterie.runtime.grouping import gather, label_groups, renumber
from coterie.runtime.jit import compilable

# Local moving stops once a sweep gains less than a tolerance, given as a share of `Run.scale`.
# The finest level costs most, and coarser levels repair what it leaves undone, so its tolerance is
# the loosest.
FINEST_TOLERANCE = 3e-3
# Each coarser level multiplies the tolerance by this factor, down to `_COARSEST_TOLERANCE`.
_TOLERANCE_FACTOR = 0.1
_COARSEST_TOLERANCE = 1e-7
# The tolerance on the way back from the coarsest level to the finest.
_UNCOARSENING_TOLERANCE = 5e-4
# The tolerance on the first level of a sketch's V-cycle, where nodes start alone and most move.
_SKETCH_TOLERANCE = 2e-2
# The most sweeps in one call of local moving.
_MAX_SWEEPS = 100
# The edges between communities survive every aggregation, so the levels together can take more
# memory than the graph. A coarse level with more edge ends than this is therefore not kept.
MAX_KEPT_WORK = 2**25

# What `coarsen` aggregates: whole communities as in Louvain, or refined groups as in Leiden. With
# high degrees first, groups form around hubs and the levels shrink fast. The other order offers
# groups that this one does not.
COMMUNITIES, GROUPS_AROUND_HUBS, GROUPS_AROUND_LEAVES = range(3)


class Run(NamedTuple):
    """What all levels of a search share.

    Attributes:
        steps: Where and how the edges are read.
        objective: What to improve; see `objectives.protocol`.
        scale: The size of the objective, of which the tolerances are shares.
        stream: The key of the random numbers.
        grouping: One of `COMMUNITIES`, `GROUPS_AROUND_HUBS` and `GROUPS_AROUND_LEAVES`.
        report: Called with the share of a V-cycle that is done. `None` in compiled code.
    """

    steps: Steps
    objective: Any
    scale: float
    stream: int
    grouping: int
    report: Callable[[float], None] | None


class Found(NamedTuple):
    """A partition of a level, and how much it gained over the one from which it was found.

    Attributes:
        community: Each node's label, numbered from 0 without gaps.
        count: The number of communities.
        on_boundary: True at least for each node with a neighbour in another community.
        gain: The gain.
    """

    community: Indices
    count: int  # type: ignore[assignment]
    on_boundary: Flags
    gain: float


class Stage(NamedTuple):
    """A stage of a sketch: some sweeps with an objective that favours far smaller communities."""

    objective: Any
    sweeps: int


class _Coarsening(NamedTuple):
    """A level that was aggregated, its order, and the coarse node of each of its nodes."""

    level: Any
    order: Order
    group: Indices


@compilable
def start_from(community: Indices) -> Found:
    """Return labels below twice the node count as the start of a search."""
    count = renumber(community, 2 * len(community))
    return Found(community, count, np.ones(len(community), np.bool_), 0.0)


@compilable
def singletons(count: int) -> Found:
    """Return the start of a search in which every node is alone."""
    return Found(identity(count), count, np.ones(count, np.bool_), 0.0)


@compilable
def moved(run: Run, level: Any, order: Order, start: Found, tolerance: float) -> Found:
    """Move nodes until a sweep gains less than the tolerance, beginning with the boundary."""
    community, count, on_boundary, gain = start
    stop = StoppingRule(_MAX_SWEEPS, tolerance * run.scale)
    gain += run.steps.move(level, order, run.objective, stop, community, count, on_boundary)
    return Found(community, renumber(community, 2 * len(community)), on_boundary, gain)


@compilable
def coarsen(
    run: Run, level: Any, order: Order, start: Found, tolerance: float
) -> tuple[list[_Coarsening], Found]:
    """Move nodes and aggregate, level by level, until every community is a single node.

    Return the levels that were aggregated, and the partition of the coarsest level.
    """
    coarsenings = [_Coarsening(level, order, start.community)][:0]  # Numba needs an item's type
    depth = 0
    while True:
        # The number of levels is unknown, so the bar approaches three quarters geometrically.
        _report(run.report, 0.75 * (1 - 0.6**depth))
        found = moved(run, level, order, start, tolerance)
        if found.count == len(found.community):
            return coarsenings, found
        group, count = _groups(run, level, order, found)
        _remember(run, coarsenings, _Coarsening(level, order, group))
        level, depth = run.steps.aggregate(level, group, count, None), depth + 1
        order = run.steps.order(level, run.stream ^ depth)
        community = label_groups(group, count, found.community)
        start = Found(community, found.count, np.ones(count, np.bool_), found.gain)
        tolerance = max(tolerance * _TOLERANCE_FACTOR, _COARSEST_TOLERANCE)


@compilable
def _remember(run: Run, coarsenings: list[_Coarsening], new: _Coarsening) -> None:
    """Keep a level for the way back, or let the level below it skip it if it is huge."""
    if len(coarsenings) and new.level.work > MAX_KEPT_WORK and run.grouping != COMMUNITIES:
        level, order, group = coarsenings.pop()
        new = _Coarsening(level, order, gather(new.group, group))
    coarsenings.append(new)


@compilable
def _groups(run: Run, level: Any, order: Order, found: Found) -> tuple[Indices, int]:
    """Return the groups to aggregate, numbered from 0, and their count."""
    if run.grouping != COMMUNITIES:
        turned = Order(*order[:3], run.grouping == GROUPS_AROUND_HUBS)
        group = run.steps.refine(level, turned, run.objective, found.community)
        count = renumber(group, len(group))
        # If no two nodes gain by joining, the next level would equal this one.
        if count < len(group):
            return group, count
    return found.community, found.count


@compilable
def v_cycle(run: Run, level: Any, order: Order, start: Found, tolerance: float) -> Found:
    """Coarsen, then uncoarsen and move the boundary nodes on each level."""
    coarsenings, found = coarsen(run, level, order, start, tolerance)
    return _uncoarsen(run, coarsenings, found)


@compilable
def _uncoarsen(run: Run, coarsenings: list[_Coarsening], found: Found) -> Found:
    while len(coarsenings):
        level, order, group = coarsenings.pop()
        _report(run.report, 0.75 + 0.25 * 0.5 ** (len(coarsenings) + 1))
        found = moved(run, level, order, _projected(found, group), _UNCOARSENING_TOLERANCE)
    return found


@compilable
def _projected(coarse: Found, group: Indices) -> Found:
    """Return a partition of groups as a partition of their nodes."""
    community, on_boundary = gather(coarse.community, group), gather(coarse.on_boundary, group)
    return Found(community, coarse.count, on_boundary, coarse.gain)


@compilable
def sketch(run: Run, level: Any, order: Order, stages: tuple[Stage, ...]) -> Found:
    """Return a good partition cheaply, from a V-cycle over small groups of nodes.

    When local moving starts from singletons, hubs gather whole regions that later steps cannot
    separate again. The sketch avoids that. Each stage in turn forms small, tight groups, which
    are aggregated, and the V-cycle runs on the graph of the last groups.
    """
    coarsenings = [_Coarsening(level, order, order.nodes)][:0]
    for objective, sweeps in stages:
        _report(run.report, 0.0)
        group = run.steps.group(level, order, objective, sweeps)
        count = renumber(group, 2 * len(group))
        if count < len(group):
            _remember(run, coarsenings, _Coarsening(level, order, group))
            level = run.steps.aggregate(level, group, count, None)
            order = run.steps.order(level, run.stream)
    found = v_cycle(run, level, order, singletons(len(level.mass)), _SKETCH_TOLERANCE)
    return _uncoarsen(run, coarsenings, found)


@compilable
def split(run: Run, level: Any, found: Found) -> Found:
    """Split each community into its connected parts. The gain of that is not counted."""
    part = run.steps.parts(level, found.community)
    return Found(part, renumber(part, len(part)), found.on_boundary, found.gain)


@compilable
def merged(run: Run, level: Any, found: Found) -> Found:
    """Merge neighbouring communities until no two gain by it. That gain is not counted.

    This is refinement on the graph of the communities, which keeps them connected.
    """
    community, count, on_boundary, gain = found
    coarse, group = run.steps.aggregate(level, community, count, on_boundary), identity(count)
    while True:
        order = run.steps.order(coarse, run.stream)
        joined = run.steps.refine(coarse, order, run.objective, np.zeros(count, np.uint32))
        count = renumber(joined, count)
        if count == len(joined):
            break
        coarse, group = run.steps.aggregate(coarse, joined, count, None), gather(joined, group)
    if count < found.count:
        community = gather(group, community)
    return Found(community, count, on_boundary, gain)


class Plan(NamedTuple):
    """What happens in one iteration of Leiden.

    Attributes:
        sketches: Whether to start from a sketch, and not from the given labels.
        climbs: Whether to run a V-cycle from the finest level.
        splits: Whether to split communities into their connected parts.
        merges: Whether to merge communities until no two gain by it.
    """

    sketches: bool
    climbs: bool
    splits: bool
    merges: bool


@compilable
def leiden_iteration(
    run: Run, level: Any, community: Indices, plan: Plan, stages: tuple[Stage, ...]
) -> tuple[Indices, int, float]:
    """Return the communities after one iteration, their count, and the gain of the moves."""
    order = run.steps.order(level, run.stream)
    found = sketch(run, level, order, stages) if plan.sketches else start_from(community)
    if plan.climbs:
        found = v_cycle(run, level, order, found, FINEST_TOLERANCE)
    if plan.splits:
        found = split(run, level, found)
    if plan.merges:
        found = merged(run, level, found)
    return found.community, found.count, found.gain


@compilable
def louvain_iteration(run: Run, level: Any, community: Indices) -> tuple[list[Indices], float]:
    """Return the nested partitions of one iteration, finest first, and its gain."""
    order = run.steps.order(level, run.stream)
    coarsenings, coarsest = coarsen(run, level, order, start_from(community), FINEST_TOLERANCE)
    partitions = [community]
    for depth in range(1, len(coarsenings)):
        partitions.append(gather(coarsenings[depth].group, partitions[-1]))
    return partitions, coarsest.gain


@compilable
def _report(report: Callable[[float], None] | None, share: float) -> None:
    if report is not None:
        report(share)
