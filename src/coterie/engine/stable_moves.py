"""Choose which of a search's changes `update` makes, so that few nodes change community.

A change is a connected group of nodes that goes from one community to another. Its score is its
gain in Q divided by the share of all nodes that it moves.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.adjacency import induced_subgraph, weight_of
from coterie.core.graph import Graph
from coterie.engine.level import Level, expected_weight, level_of
from coterie.engine.search import Search
from coterie.engine.split import connected_parts
from coterie.runtime.arrays import NO_INDEX, Floats, Indices, Integers, Numbers, dot, identity
from coterie.runtime.grouping import Groups, group_by, intersect_labels, renumber, sum_by
from coterie.runtime.jit import inlined, kernel

# A change with at least this score is always made.
_ALWAYS_ACCEPTED_SCORE = 0.5
# Other changes need the minimum score, and are made best first until this share of the nodes has
# moved.
_MIN_SCORE, _MOVE_BUDGET_SHARE = 0.01, 0.014
# If the changes together gain more Q than this, the old communities are out of date, and any number
# of nodes may move.
_OUTDATED_GAIN = 0.02
# A split gains little Q, so any gain is enough for a clear one. In a clear split, a group starts a
# new community, and its weight to the rest of the old one is at most this ratio of its inner
# weight.
_MAX_SPLIT_CUT_RATIO = 0.15
# The group must also hold this share of the old community's nodes, or have at most this share of
# the expected weight to the rest.
_SPLIT_SHARE = 0.25


class _Changes(NamedTuple):
    """The proposed changes, and the partition to which they are applied.

    Attributes:
        groups: The nodes of each change.
        change_of: The change of each node, or `NO_INDEX`.
        current: Each node's community.
        target: The community to which its change would take each node.
        masses: The mass of each community.
        sizes: The number of nodes in each community.
        resolution: The factor on the null model.
        max_size: No change may make a community larger than this.
        weight_per_node: The graph's absolute weight divided by its number of nodes.
    """

    groups: Groups
    change_of: Indices
    current: Indices
    target: Indices
    masses: Numbers
    sizes: Integers
    resolution: float
    max_size: int
    weight_per_node: float


def apply_worthwhile_changes(
    graph: Graph,
    search: Search,
    max_size: int,
    current: Indices,
    target: Indices,
    min_gain: float,
) -> Indices:
    """Move `current` toward `target` by the changes that score enough, and return it.

    If all changes together gain less Q than `min_gain`, only those that are always accepted are
    made.
    """
    moved, count = np.flatnonzero(current != target).astype(np.uint32), len(current)
    if not len(moved) or not graph.absolute_weight:
        return current
    label_count = int(max(current.max(), target.max())) + 1
    pair = current[moved]
    intersect_labels(pair, target[moved])
    moved_level = level_of(induced_subgraph(graph.links, moved), search.level.mass[moved])
    parts = connected_parts(search.team, moved_level, pair)
    change_count = renumber(parts, len(parts))
    groups, change_of = (
        group_by(parts, change_count, identity(len(parts))),
        np.full(count, NO_INDEX),
    )
    change_of[moved] = parts
    changes = _Changes(
        groups._replace(members=moved[groups.members]),
        change_of,
        current,
        target,
        sum_by(current, label_count, search.level.mass),
        np.bincount(current, minlength=label_count),
        search.resolution,
        max_size,
        graph.absolute_weight / count,
    )
    scores = np.empty(change_count)
    _score_all(search.level, changes, scores)
    total_gain = dot(scores.clip(0), np.diff(groups.offsets)) / count
    if total_gain > _OUTDATED_GAIN:
        move_budget = count
    else:
        move_budget = int(_MOVE_BUDGET_SHARE * count) if total_gain >= min_gain else 0
    order = np.argsort(-scores, kind="stable")
    # Each change is tried twice, because it may only gain after others have been made.
    _apply_changes(search.level, changes, np.append(order, order), move_budget)
    return current


@inlined
def _score(level: Level, changes: _Changes, change: int) -> float:
    """Return a change's score in the current state, or -inf if it is done or not allowed."""
    members = changes.groups.members[
        changes.groups.offsets[change] : changes.groups.offsets[change + 1]
    ]
    source, target = changes.current[members[0]], changes.target[members[0]]
    if source == target or changes.sizes[target] + members.size > changes.max_size:
        return -np.inf
    mass, inside, to_source, to_target = level.mass[members[0]] * 0, 0.0, 0.0, 0.0
    for node in members:
        mass += level.mass[node]
        for edge in range(level.start[node], level.stop[node]):
            neighbour, weight = level.neighbours[edge], np.float64(weight_of(level, edge))
            if changes.change_of[neighbour] == change:
                inside += weight / 2
            else:
                to_source += weight * (changes.current[neighbour] == source)
                to_target += weight * (changes.current[neighbour] == target)
    expected_to_source = expected_weight(mass * changes.resolution, changes.masses[source] - mass)
    gain = to_target - expected_weight(mass * changes.resolution, changes.masses[target])
    gain -= to_source - expected_to_source
    score: float = gain / changes.weight_per_node / members.size
    is_split = not changes.sizes[target] and (
        members.size >= _SPLIT_SHARE * changes.sizes[source]
        or to_source <= _SPLIT_SHARE * expected_to_source
    )
    is_cut_off = to_source == 0 and members.size < changes.sizes[source]
    is_needed = is_cut_off or (is_split and to_source <= _MAX_SPLIT_CUT_RATIO * inside)
    return max(score, _ALWAYS_ACCEPTED_SCORE) if is_needed and gain > 0 else score


@kernel
def _score_all(level: Level, changes: _Changes, scores: Floats) -> None:
    for change in range(scores.size):
        scores[change] = _score(level, changes, change)


@kernel
def _apply_changes(level: Level, changes: _Changes, order: Integers, move_budget: int) -> None:
    for change in order:
        members = changes.groups.members[
            changes.groups.offsets[change] : changes.groups.offsets[change + 1]
        ]
        score = _score(level, changes, change)
        if score >= _ALWAYS_ACCEPTED_SCORE or (score >= _MIN_SCORE and members.size <= move_budget):
            move_budget -= members.size
            for node in members:
                source, target = changes.current[node], changes.target[node]
                changes.masses[source] -= level.mass[node]
                changes.masses[target] += level.mass[node]
                changes.sizes[source] -= 1
                changes.sizes[target] += 1
                changes.current[node] = target
