"""Merge a level's nodes by their gain in the objective, as Clauset, Newman and Moore do."""

import numpy as np

from coterie.engine.level import Level, edges_of
from coterie.engine.merging.agglomerate import GAIN, Merges, agglomerate
from coterie.engine.merging.groups import Rows, row_capacity
from coterie.engine.merging.limits import MergeLimits, lightest_first
from coterie.engine.merging.long_row import MIN_LONG_ROW
from coterie.runtime.arrays import Indices, empty_indices, identity
from coterie.runtime.grouping import union_pairs
from coterie.runtime.progress import ProgressCallback, report_nothing


def merges_by_gain(level: Level, resolution: float, report: ProgressCallback) -> Merges:
    """Merge a level's nodes until each component is one group, and return the merges."""
    return agglomerate(_copied_rows(level), GAIN, level.mass, resolution, report)


def merge_down_to(level: Level, resolution: float, count: int, need_no_edge: Indices) -> Indices:
    """Merge the nodes of a level with loads until `count` groups remain or no pair fits the cap.

    Args:
        level: The level.
        resolution: The weight of the null model.
        count: The number of groups at which to stop.
        need_no_edge: The nodes that may merge with each other even if no edge joins them.

    Returns:
        For each node, the lowest node of its group.
    """
    node_count = len(level.mass)
    limits = MergeLimits(
        max_merges=node_count - count,
        loads=np.append(level.loads, np.zeros_like(level.loads)),
        max_size=level.max_size,
        lightest=lightest_first(level.mass, need_no_edge) if len(need_no_edge) else np.empty(0),
    )
    rows = _copied_rows(level)
    merges = agglomerate(rows, GAIN, level.mass, float(resolution), report_nothing, limits)
    labels = identity(node_count)
    union_pairs(labels, merges.firsts, merges.seconds)
    return labels


def _copied_rows(level: Level) -> Rows:
    """Return rows that merging may overwrite, with the spare capacity that it needs."""
    degrees = level.stop - level.start
    stop = degrees.cumsum(dtype=np.uint32)
    used = int(stop.max(initial=0))
    capacity = row_capacity(used + used // 4, len(stop))
    rows = Rows(stop - degrees, stop, empty_indices(capacity), np.empty(capacity))
    # The gaps between a coarse level's rows depend on the threads, and the result must not.
    has_gaps = not np.array_equal(stop, level.stop)
    rows.neighbours[:used], rows.values[:used] = (
        edges_of(level)[1:] if has_gaps else (level.neighbours[:used], level.weights[:used])
    )
    if np.iscomplexobj(level.mass):
        # A hub's incoming and outgoing neighbours can take turns to be best. If they lay mixed in
        # its row, each turn would change the winner of most matches in `long_row`.
        for node in np.flatnonzero(degrees >= MIN_LONG_ROW):
            row = slice(rows.start[node], rows.stop[node])
            order = np.argsort(np.angle(level.mass[rows.neighbours[row]]), kind="stable")
            for column in (rows.neighbours[row], rows.values[row]):
                column[:] = column[order]
    return rows
