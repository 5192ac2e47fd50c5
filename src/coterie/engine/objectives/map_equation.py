"""The two-level map equation (Rosvall and Bergstrom, 2008), as an objective of the engine.

A node's mass is a pair of numbers in one complex number: its visit rate, and its outflow minus its
inflow. An edge's weight is the flow across it, both ways together. Gains are savings, in nats.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import weight_of
from coterie.engine.level import Level
from coterie.runtime.arrays import Floats, Indices, Integers, entropy_terms
from coterie.runtime.intrinsics import prefetch, prefetch_to_write
from coterie.runtime.jit import inlined, kernel, with_methods
from coterie.runtime.simd_generic import log, select
from coterie.runtime.threads import Team, claim_range

# The columns of `Modules.table`: a module's visit rate, its exit flow minus its entry flow, its
# exit flow plus its entry flow, and its own term of the code length.
_VISITS, _NET, _CROSSING, _COST = range(4)
# A smaller saving than this, in nats, is rounding noise.
_MIN_SAVING = 1e-13


class _Departure(NamedTuple):
    """A node that has left its module.

    Attributes:
        mass: The node's mass.
        flow: The flow across all the node's edges.
        crossing_change: The change of the module's crossing flow.
        cost: The module's term of the code length without the node.
        total_crossing: The crossing flow of all modules without the node.
        saving: What the module's term saves, plus the index codebook's term before the move.
    """

    mass: Any
    flow: Any
    crossing_change: Any
    cost: Any
    total_crossing: Any
    saving: Any


@with_methods
class Modules(NamedTuple):
    """The flows of each module, which is Infomap's word for a community; see `Totals`.

    Attributes:
        table: A row for each label, with the four columns named above.
        whole: The sum of all modules' crossing flows, and the index codebook's term for that sum.
        node_flow: The flow across all the edges of each node.
        is_directed: Whether any module's exit and entry flows can differ.
    """

    table: Floats
    whole: Floats
    node_flow: Floats
    is_directed: bool

    @inlined
    def is_costly(self) -> bool:
        return True

    @inlined
    def prefetch(self, label: Any) -> None:
        prefetch(self.table, 4 * label)

    @inlined
    def prefetch_to_write(self, label: Any) -> None:
        prefetch_to_write(self.table, 4 * label)

    @inlined
    def departure(self, node: Any, mass: Any, current: Any, weight: Any) -> _Departure:
        flow = self.node_flow[node]
        change = weight * 2 - flow
        cost = _cost_with(self, current, -mass, change)
        saving = self.table[current, _COST] - cost + self.whole[1]
        return _Departure(mass, flow, change, cost, change + self.whole[0], saving)

    @inlined
    def gain(self, departure: _Departure, target: Any, weight: Any) -> Any:
        crossing = departure.flow - weight * 2
        cost = _cost_with(self, target, departure.mass, crossing)
        index_cost = _x_log_x((departure.total_crossing + crossing) * 0.5)
        return departure.saving + self.table[target, _COST] - cost - index_cost

    @inlined
    def gain_alone(self, departure: _Departure) -> Any:
        mass, flow = departure.mass, departure.flow
        cost = _module_cost(mass.real, mass.imag, flow, self.is_directed)
        return departure.saving - cost - _x_log_x((departure.total_crossing + flow) * 0.5)

    @inlined
    def noise(self, _departure: _Departure, _weight: Any) -> Any:
        return _MIN_SAVING

    @inlined
    def apply(self, departure: _Departure, current: Any, target: Any, weight: float) -> None:
        crossing = departure.flow - weight * 2
        target_cost = _cost_with(self, target, departure.mass, crossing)
        index_cost = _x_log_x((departure.total_crossing + crossing) * 0.5)
        _add(self.table, current, -departure.mass, departure.crossing_change)
        _add(self.table, target, departure.mass, crossing)
        self.table[current, _COST], self.table[target, _COST] = departure.cost, target_cost
        self.whole[0], self.whole[1] = departure.total_crossing + crossing, index_cost


class MapEquation(NamedTuple):
    """The objective, for a level from `flow_level`."""

    is_directed: bool

    def totals(self, team: Team, level: Level, community: Indices, label_count: int) -> Modules:
        """Return the flows of these modules."""
        node_flow, crossing = np.empty((2, len(community)))
        modules = Modules(np.zeros((label_count, 4)), np.zeros(2), node_flow, self.is_directed)
        team.run(level.work, _sum_flows, level, community, modules.node_flow, crossing)
        _fill(level, community, crossing, modules)
        return modules


def code_length_bits(team: Team, finest: Level, labels: Indices) -> float:
    """Return the code length, in bits, of a partition of the finest level."""
    modules = MapEquation(bool(finest.mass.imag.any())).totals(
        team, finest, labels, int(labels.max()) + 1
    )
    entropy = entropy_terms(finest.mass.real).sum()
    return float(modules.table[:, _COST].sum() + modules.whole[1] + entropy) / math.log(2)


@inlined
def _x_log_x(share: Any) -> Any:
    return share * log(select(share > 0, share, 1.0))


@inlined
def _module_cost(visits: Any, net: Any, crossing: Any, is_directed: bool) -> Any:
    """Return a module's term of the code length, in nats."""
    leaving = (crossing + net if is_directed else crossing) * 0.5
    leaving_term = _x_log_x(leaving)
    entering_term = _x_log_x(crossing - leaving) if is_directed else leaving_term
    return _x_log_x(leaving + visits) - leaving_term - entering_term


@inlined
def _cost_with(modules: Modules, label: Any, mass: Any, crossing: Any) -> Any:
    """Return what a module's term would be after adding this mass and crossing flow."""
    table, is_directed = modules.table, modules.is_directed
    return _module_cost(
        table[label, _VISITS] + mass.real,
        table[label, _NET] + mass.imag,
        table[label, _CROSSING] + crossing,
        is_directed,
    )


@inlined
def _add(table: Floats, label: Any, mass: Any, crossing: float) -> None:
    """Add a mass and a crossing flow to a module. The caller updates its cost."""
    table[label, _VISITS] += mass.real
    table[label, _NET] += mass.imag
    table[label, _CROSSING] += crossing


@kernel
def _sum_flows(
    counters: Integers, _worker: int, level: Level, labels: Indices, flow: Floats, crossing: Floats
) -> None:
    """Sum the flow across each node's edges, and across those that leave its module."""
    while True:
        first, last = claim_range(counters, labels.size)
        if first == last:
            return
        for node in range(first, last):
            label, across_all, leaving = labels[node], 0.0, 0.0
            for edge in range(level.start[node], level.stop[node]):
                across_all += weight_of(level, edge)
                leaving += weight_of(level, edge) * (labels[level.neighbours[edge]] != label)
            flow[node], crossing[node] = across_all, leaving


@kernel
def _fill(level: Level, labels: Indices, crossing: Floats, modules: Modules) -> None:
    highest, total_crossing = 0, 0.0
    for node in range(labels.size):
        _add(modules.table, labels[node], level.mass[node], crossing[node])
        highest, total_crossing = max(highest, labels[node]), total_crossing + crossing[node]
    for label in range(min(highest + 1, len(modules.table))):
        modules.table[label, _COST] = _cost_with(modules, label, 0j, 0.0)
    modules.whole[0], modules.whole[1] = total_crossing, _x_log_x(total_crossing / 2)
