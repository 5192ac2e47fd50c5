"""Try every way to cut each small community in two.

Leiden's refinement is greedy, so however often it runs, it may never offer the one subset that
would gain by leaving.
"""

import numpy as np

from coterie.core.adjacency import weight_of
from coterie.engine.level import Level, expected_weight
from coterie.runtime.arrays import Floats, Indices, Integers, empty_indices
from coterie.runtime.grouping import Groups
from coterie.runtime.intrinsics import trailing_zeros
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.parallel_grouping import positions_by_label
from coterie.runtime.threads import Team, claim_range

# A community of this many nodes has 32,767 cuts, which take a tenth of a millisecond.
MAX_SIZE = 16
# A gain below this share of the terms that it was summed from is rounding noise.
_RELATIVE_NOISE = 1e-11


def bisect_small_communities(
    team: Team, level: Level, resolution: float, community: Indices, count: int
) -> bool:
    """Cut each small community where that gains most, in place, and return whether any gained.

    The part that leaves community c gets the label `count + c`.
    """
    groups, place = positions_by_label(team, community, count), empty_indices(len(community))
    sizes = np.diff(groups.offsets).astype(np.int64)
    work, before = int((1 << sizes[sizes <= MAX_SIZE]).sum()), community.copy()
    scratch = np.empty((team.threads_for(work), MAX_SIZE + 2, MAX_SIZE))
    team.run(work, _bisect, level, float(resolution), groups, before, place, scratch, community)
    return not np.array_equal(community, before)


@kernel
def _bisect(
    counters: Integers,
    worker: int,
    level: Level,
    resolution: float,
    groups: Groups,
    before: Indices,
    place: Indices,
    scratch: Floats,
    community: Indices,
) -> None:
    count, surplus = groups.offsets.size - 1, scratch[worker]
    while True:
        first, last = claim_range(counters, count)
        if first == last:
            return
        for label in range(first, last):
            members = groups.members[groups.offsets[label] : groups.offsets[label + 1]]
            if 1 < members.size <= MAX_SIZE:
                noise = _fill_surplus(level, resolution, before, members, place, surplus)
                leaving = _best_subset(surplus, members.size, noise)
                for row, node in enumerate(members):
                    community[node] += count * (leaving >> row & 1)


@inlined
def _fill_surplus(
    level: Level,
    resolution: float,
    community: Indices,
    members: Indices,
    place: Indices,
    surplus: Floats,
) -> float:
    """Fill in each two members' weight minus their expected weight, and return the noise."""
    surplus[:] = magnitude = 0.0
    for row, node in enumerate(members):
        place[node] = row
    for row, node in enumerate(members):
        for column, other in enumerate(members):
            if column != row:
                expected = expected_weight(level.mass[node] * resolution, level.mass[other])
                surplus[row, column], magnitude = -expected, magnitude + abs(expected)
        for edge in range(level.start[node], level.stop[node]):
            if community[level.neighbours[edge]] == community[node]:
                surplus[row, place[level.neighbours[edge]]] += weight_of(level, edge)
                magnitude += abs(np.float64(weight_of(level, edge)))
    return _RELATIVE_NOISE * magnitude


@inlined
def _best_subset(surplus: Floats, size: int, noise: float) -> int:
    """Return the bits of the members whose leaving gains most, or 0 if none gains.

    The subsets come in the order of the Gray code, in which each differs from the last by one node.
    """
    # What each member's leaving would gain, or its return would lose, given the present subset.
    gain_of_leaving = surplus[MAX_SIZE]
    for row in range(size):
        for column in range(MAX_SIZE):
            gain_of_leaving[column] -= surplus[row, column]
    subset, gain, best_subset, best_gain = 0, 0.0, 0, noise
    for step in range(1, 1 << (size - 1)):
        row = trailing_zeros(np.uint64(step))
        subset ^= 1 << row
        sign = 1.0 if subset >> row & 1 else -1.0
        gain += sign * gain_of_leaving[row]
        for column in range(MAX_SIZE):
            gain_of_leaving[column] += 2 * sign * surplus[row, column]
        if gain > best_gain:
            best_subset, best_gain = subset, gain
    return best_subset
