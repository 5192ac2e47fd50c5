"""Move nodes between communities until each has an allowed size.

Nodes diffuse from the communities that have too many to those with spare capacity, from neighbour
to neighbour. What moves is a whole branch of a community's spanning tree, so both sides stay
connected. If diffusion gets stuck, single nodes are reassigned wherever there is capacity, even
though that may leave a community in pieces.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.adjacency import weight_of
from coterie.core.traversal import spanning_forest
from coterie.engine.constraints.limits import Limits
from coterie.engine.constraints.packing import pack_pieces
from coterie.engine.level import PINNED, Level, edges_of
from coterie.engine.search import Search
from coterie.runtime.arrays import Floats, Indices, Integers, Numbers, identity
from coterie.runtime.grouping import renumber, sort_descending, sum_by
from coterie.runtime.jit import kernel

# Diffusion ends after this many rounds, or after this many in a row that are almost idle: together
# they remove less than `_MIN_PROGRESS` of the nodes that are too many or too few. What remains then
# is mostly stuck behind hubs, and passing it to and fro only wears the communities down.
_MAX_ROUNDS, _MAX_IDLE_ROUNDS, _MIN_PROGRESS = 400, 10, 0.1
# A graph with fewer edge ends than this is small. It gets more idle rounds, each with new random
# spanning trees: as many as this much work pays for, up to a limit.
_SMALL_GRAPH_WORK, _MAX_IDLE_ROUNDS_IF_SMALL = 500_000, 60
# On a large graph, the list of adjacent communities is rebuilt only once in this many rounds.
_ROUNDS_PER_AGGREGATION = 5
# In the first rounds, a branch moves only if its top node has at least this much weight to the
# communities downhill for each unit of weight to its own. That makes the cheapest moves go first.
_MIN_CUT_RATIO = (1.0, 0.5, 0.25)
# Communities that could be kept are not dissolved below this point of the range from the fewest
# communities to the most. Any fewer would all be full, and leave diffusion no slack.
_MIN_COUNT_POSITION = 0.3
# The directions of diffusion: out of the communities above a bound, or into those below one.
_SHRINK, _GROW = 1, -1
# The roles that a community can have in a round. It starts with neither.
_SENDER, _RECEIVER = -1, 1


class _Forest(NamedTuple):
    """A spanning tree for each connected piece of a community. Parents come first in `order`."""

    order: Indices
    parent: Indices


class _Round(NamedTuple):
    """What one round of diffusion allows."""

    # For each community, how many more original nodes it may send and receive.
    may_send: Integers
    may_receive: Integers
    # For each community. Nodes only move to a lower potential.
    potential: Floats
    min_cut_ratio: float


def balance_sizes(search: Search, limits: Limits, community: Indices, seed: int) -> Indices:
    """Return communities within all the limits. There must be no fewer than an exact count."""
    level, random = search.level, np.random.default_rng(seed)
    community = community.copy()
    count = renumber(community, 2 * len(community) + 1)
    loads = sum_by(community, count, level.loads)
    min_sizes, max_sizes = np.full(count, limits.min_size), np.full(count, limits.max_size)
    exempt = community[limits.is_exempt]
    min_sizes[exempt] = max_sizes[exempt] = loads[exempt] % PINNED
    may_dissolve = loads < PINNED
    may_dissolve[exempt] = False

    # The smallest communities are dissolved by giving them a size of 0. Some must go if there are
    # too many. Below half of `min_size`, dissolving one also moves fewer nodes than filling it.
    candidates = np.flatnonzero(may_dissolve)
    smallest_first = candidates[np.argsort(loads[candidates], kind="stable")]
    tiny_count = int(np.count_nonzero(2 * loads[candidates] < limits.min_size))
    fewest = limits.min_count + int(_MIN_COUNT_POSITION * (limits.max_count - limits.min_count))
    surplus = smallest_first[: max(count - limits.max_count, min(tiny_count, count - fewest), 0)]
    min_sizes[surplus] = max_sizes[surplus] = 0
    community = _diffuse(search, community, max_sizes, _SHRINK, random)
    # One that could not be dissolved may still be filled, if the count allows.
    optional = surplus[max(count - limits.max_count, 0) :]
    optional = optional[_sizes(level, community, count)[optional] > 0]
    min_sizes[optional], max_sizes[optional] = limits.min_size, limits.max_size
    community = _diffuse(search, community, min_sizes, _GROW, random)
    if not limits.has_exact_count:
        still_small = may_dissolve & (_sizes(level, community, count) < min_sizes)
        min_sizes[still_small] = max_sizes[still_small] = 0
        community = _diffuse(search, community, max_sizes, _SHRINK, random)
    return _reassign_nodes(search, limits, community, min_sizes, max_sizes)


def _sizes(level: Level, community: Indices, count: int) -> Integers:
    return sum_by(community, count, level.loads) % PINNED


def _diffuse(
    search: Search,
    community: Indices,
    bounds: Integers,
    direction: int,
    random: np.random.Generator,
) -> Indices:
    """Shrink the communities to their bounds, or grow them. Return the closest partition found."""
    from scipy.sparse import csgraph, csr_array

    level, count = search.level, len(bounds)
    best, min_violation, idle_rounds = community, np.inf, 0
    max_idle_rounds = np.clip(
        _SMALL_GRAPH_WORK // (level.work + 1), _MAX_IDLE_ROUNDS, _MAX_IDLE_ROUNDS_IF_SMALL
    )
    history: list[float] = []
    for round_number in range(_MAX_ROUNDS):
        search.report("Balancing the sizes", round_number / _MAX_ROUNDS)
        sizes = _sizes(level, community, count)
        excess = direction * (sizes - bounds)
        violations, has_slack = excess.clip(0), excess < 0
        idle_rounds += 1
        if violations.sum() < min_violation:
            best, min_violation, idle_rounds = community, violations.sum(), 0
        history.append(min_violation)
        earlier = history[-max_idle_rounds - 2] if round_number > max_idle_rounds else np.inf
        is_stuck = min_violation > (1 - _MIN_PROGRESS) * earlier
        if not min_violation or is_stuck or not has_slack.any():
            break

        if round_number % _ROUNDS_PER_AGGREGATION == 0 or level.work < _SMALL_GRAPH_WORK:
            sources, targets, _ = edges_of(search.on_groups(community, count).level)
            offsets = np.searchsorted(sources, np.arange(count + 1))
            lengths = csr_array((np.ones(len(targets)), targets, offsets), (count, count))
        # The potential is the distance to a community with slack. After an idle round, random
        # lengths send the nodes along another path.
        lengths.data = 1 + idle_rounds * random.random(len(sources))
        distances = csgraph.dijkstra(lengths, indices=np.flatnonzero(has_slack), min_only=True)
        # A community without slack may pass its bound, and makes up for that in a later round.
        relayed = len(community) if direction == _SHRINK else sizes - 1
        slack = np.where(has_slack, -excess, (bounds > 0) * relayed)
        may_send, may_receive = (violations, slack) if direction == _SHRINK else (slack, violations)
        min_cut_ratio = _MIN_CUT_RATIO[round_number] if round_number < len(_MIN_CUT_RATIO) else 0.0
        allowed = _Round(may_send, may_receive, direction * distances, min_cut_ratio)

        is_sender = np.zeros(count, np.bool_)
        is_sender[sources[(may_send[sources] > 0) & (may_receive[targets] > 0)]] = True
        roots = random.permutation(identity(len(community))[is_sender.take(community)])
        forest = _pin_rooted_forest(level, community, roots)
        previous, community = community, community.copy()
        roles = np.zeros(count, np.int8)
        _move_branches(level, forest, allowed, previous, community, level.loads.copy(), roles)
    return best


def _reassign_nodes(
    search: Search, limits: Limits, community: Indices, min_sizes: Integers, max_sizes: Integers
) -> Indices:
    """Meet the sizes by moving single nodes, in place, whether or not an edge leads that way.

    A community that is too large loses the nodes furthest from its hub. They stay together as far
    as possible, in new communities if the limits allow more.
    """
    level = search.level
    sizes = _sizes(level, community, len(min_sizes))
    target_sizes = sizes.clip(min_sizes, max_sizes)
    if np.array_equal(sizes, target_sizes):
        return community
    kept_count = int(np.count_nonzero(max_sizes))
    left_over = max(int(sizes.sum() - target_sizes.sum()), 0)
    count = np.clip(kept_count + left_over // limits.min_size, limits.min_count, limits.max_count)
    sizes, target_sizes, min_sizes, max_sizes = (
        np.append(values, np.full(max(count - kept_count, 0), value_if_new))
        for values, value_if_new in (
            (sizes, 0),
            (target_sizes, limits.min_size),
            (min_sizes, limits.min_size),
            (max_sizes, limits.max_size),
        )
    )
    is_pinned = level.loads >= PINNED
    with_pin = community[is_pinned]
    min_sizes[with_pin] = min_sizes[with_pin].clip(level.loads[is_pinned] % PINNED)
    # The targets must add up to the nodes. The communities with the most slack adjust first, so
    # that few are disturbed. Among equals those are the new ones, which come last.
    difference = int(sizes.sum() - target_sizes.sum())
    slack = max_sizes - target_sizes if difference > 0 else target_sizes - min_sizes
    order = np.argsort(slack, kind="stable")[::-1]
    slack = slack[order]
    adjustments = (abs(difference) - (slack.cumsum() - slack)).clip(0, slack)
    target_sizes[order] += np.sign(difference) * adjustments

    hubs_first = sort_descending(level.stop - level.start, identity(len(community)))
    outermost_first = _pin_rooted_forest(level, community, hubs_first).order[::-1]
    nodes = outermost_first[np.argsort(community[outermost_first], kind="stable")]
    rank = np.arange(len(nodes)) - np.searchsorted(community[nodes], community[nodes])
    leaving = nodes[rank < (sizes - target_sizes)[community[nodes]]]
    is_leaving = np.zeros(len(community), np.bool_)
    is_leaving[leaving] = True
    piece = search.parts(np.where(is_leaving, community + 1, 0).astype(np.uint32))[leaving]
    community[leaving] = pack_pieces(piece, (target_sizes - sizes).clip(0))
    return community


def _pin_rooted_forest(level: Level, community: Indices, roots: Indices) -> _Forest:
    """Span the communities of the roots. Pinned roots go first, so that no branch holds a pin."""
    roots = np.append(roots[level.loads[roots] >= PINNED], roots)
    return _Forest(*spanning_forest(level.start, level.stop, level.neighbours, roots, community))


@kernel
def _move_branches(
    level: Level,
    forest: _Forest,
    allowed: _Round,
    previous: Indices,
    community: Indices,
    branch_loads: Integers,
    roles: Numbers,
) -> None:
    """Go from the leaves up, and move each branch that can along its top node's heaviest edge.

    In one round, a community either sends or receives. Otherwise the nodes that a branch has just
    been attached to might leave, and cut it off.
    """
    for position in range(forest.order.size - 1, -1, -1):
        node = forest.order[position]
        source, load = previous[node], branch_loads[node]
        target, best_weight, weight_inside, weight_downhill = source, 0.0, 0.0, 0.0
        if roles[source] != _RECEIVER and load <= allowed.may_send[source]:
            for edge in range(level.start[node], level.stop[node]):
                other = community[level.neighbours[edge]]
                weight = np.float64(weight_of(level, edge))
                if other == source:
                    weight_inside += weight
                elif (
                    allowed.potential[other] < allowed.potential[source] and roles[other] != _SENDER
                ):
                    weight_downhill += weight
                    if weight > best_weight and load <= allowed.may_receive[other]:
                        target, best_weight = other, weight
        if target != source and weight_downhill >= allowed.min_cut_ratio * weight_inside:
            community[node], roles[source], roles[target] = target, _SENDER, _RECEIVER
            allowed.may_send[source] -= load
            allowed.may_receive[target] -= load
        elif forest.parent[node] != node:
            branch_loads[forest.parent[node]] += load
    # Only the top node of each branch has moved so far. The others follow their parents.
    for node in forest.order:
        if community[node] == previous[node]:
            community[node] = community[forest.parent[node]]
