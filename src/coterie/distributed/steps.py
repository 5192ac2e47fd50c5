"""The steps of the engine's search, for levels whose edges are on the cluster."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from coterie.distributed.cluster import Cluster
from coterie.distributed.contraction import aggregate_shards
from coterie.distributed.moving import move_in_rounds, refine_in_rounds
from coterie.distributed.shards import Shard, ShardedLevel, Shards, component_roots, on_one_worker
from coterie.engine.level import Level, level_of
from coterie.engine.move import StoppingRule
from coterie.engine.objectives.masses import MassObjective
from coterie.engine.order import Order, visiting_order
from coterie.engine.steps import LocalSteps, Steps
from coterie.io.read.assemble import MAX_EDGES
from coterie.runtime.arrays import Flags, Indices, Numbers, empty_indices, identity
from coterie.runtime.grouping import sum_by
from coterie.runtime.threads import Team


class ClusterSteps(Steps):
    """Runs the steps of a large level in rounds over all workers.

    A level with at most `finish_edges` edges goes to one worker, which takes the engine's local
    steps.
    """

    def __init__(self, cluster: Cluster, finish_edges: int, streams: Iterator[int]) -> None:
        self._cluster, self._finish_edges, self._streams = cluster, finish_edges, streams

    def level_of(self, shards: Shards, mass: Numbers) -> ShardedLevel:
        """Return the level with these edges and masses, on one worker if it is small."""
        is_small = shards.work <= 2 * min(self._finish_edges, MAX_EDGES)
        shards = on_one_worker(self._cluster, shards) if is_small else shards
        return ShardedLevel(shards, mass, self._cluster.put(mass), is_small)

    def order(self, level: ShardedLevel, stream: int) -> Order:
        # The order depends only on the degrees, so a level without neighbours will do.
        degrees, empty = level.shards.degrees, empty_indices(0)
        start = np.zeros_like(degrees)
        degrees_only = Level(start, degrees, empty, empty, 0, level.mass, level.shards.work)
        return visiting_order(Team(1), degrees_only, stream)

    def move(
        self,
        level: ShardedLevel,
        order: Order,
        objective: MassObjective,
        stop: StoppingRule,
        community: Indices,
        count: int,
        on_boundary: Flags,
    ) -> float:
        if not level.is_small:
            arguments = order, objective.resolution, stop, community, on_boundary
            return move_in_rounds(self._cluster, level, self._streams, *arguments)
        gain, community[:], on_boundary[:] = self._on_worker(
            _move_locally, level, order, objective, stop, community, count, on_boundary
        )
        return float(gain)

    def group(
        self, level: ShardedLevel, order: Order, objective: MassObjective, sweeps: int
    ) -> Indices:
        if level.is_small:
            return np.array(
                self._on_worker(_locally, level, LocalSteps.group, order, objective, sweeps)
            )
        count, stop = len(level.mass), StoppingRule(sweeps, 0.0)
        group = identity(count)
        self.move(level, order, objective, stop, group, count, np.ones(count, np.bool_))
        return group

    def refine(
        self, level: ShardedLevel, order: Order, objective: MassObjective, community: Indices
    ) -> Indices:
        if level.is_small:
            return np.array(
                self._on_worker(_locally, level, LocalSteps.refine, order, objective, community)
            )
        nodes = order.nodes[::-1].copy() if order.hubs_first else order.nodes
        return refine_in_rounds(self._cluster, level, objective.resolution, community, nodes)

    def aggregate(
        self, level: ShardedLevel, group: Indices, count: int, only: Flags | None
    ) -> ShardedLevel:
        shards = aggregate_shards(self._cluster, level.shards, group, count, only, level.is_small)
        return self.level_of(shards, sum_by(group, count, level.mass))

    def parts(self, level: ShardedLevel, community: Indices) -> Indices:
        return component_roots(self._cluster, level.shards, community)

    def _on_worker(self, task: Any, level: ShardedLevel, *arguments: Any) -> Any:
        running = self._cluster.submit(
            0, task, *level.shards.futures, level.remote_mass, *arguments
        )
        return self._cluster.results([running])[0]


def _move_locally(
    shard: Shard,
    mass: Numbers,
    order: Order,
    objective: MassObjective,
    stop: StoppingRule,
    community: Indices,
    count: int,
    on_boundary: Flags,
) -> tuple[float, Indices, Flags]:
    # Dask may run a task again, so the task must not change its arguments.
    level, community, on_boundary = level_of(shard.rows, mass), community.copy(), on_boundary.copy()
    with Team(1) as team:
        gain = LocalSteps(team).move(level, order, objective, stop, community, count, on_boundary)
    return gain, community, on_boundary


def _locally(shard: Shard, mass: Numbers, step: Callable[..., Indices], *arguments: Any) -> Indices:
    with Team(1) as team:
        return step(LocalSteps(team), level_of(shard.rows, mass), *arguments)
