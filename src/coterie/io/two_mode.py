"""Settle which of two modes each node is in."""

from dataclasses import replace
from typing import Any

import numpy as np

from coterie.core.errors import quoted
from coterie.io.faults import InputError
from coterie.io.request import Request
from coterie.io.rows import Rows, two_mode_nodes
from coterie.runtime.arrays import Flags, Indices, identity
from coterie.runtime.grouping import join, root_of
from coterie.runtime.jit import kernel

# As coterie, NetworkX and igraph call it.
_ATTRIBUTES = ("mode", "bipartite", "type")


def with_own_nodes_for_each_end(rows: Rows) -> Rows:
    """Make the sources one mode and the targets the other, even where they share a name."""
    sides: list[Any] = [
        (identity(len(rows.nodes)), ends)
        if rows.is_matrix
        else np.unique(ends, return_inverse=True)
        for ends in (rows.sources, rows.targets)
    ]
    (first, sources), (second, targets) = sides
    nodes, mode = two_mode_nodes(rows.nodes[first], rows.nodes[second])
    ends = sources.astype(np.uint32), (targets + len(first)).astype(np.uint32)
    parted = Rows(nodes, *ends, rows.weights, rows.place, False, attributes=mode, is_two_mode=True)
    return parted if rows.is_matrix else parted.in_sorted_order()


def with_modes(rows: Rows, request: Request) -> Rows:
    """Return rows that are two-mode, with the attribute `mode`, if declared or asked to be."""
    if request.bipartite is False or not (request.bipartite or rows.is_two_mode):
        return replace(rows, is_two_mode=False)
    for candidate in _candidates(rows):
        if (candidate[rows.sources] != candidate[rows.targets]).all():
            attributes = rows.attributes | {"mode": candidate.astype(np.int64)}
            if "mode" in rows.attributes and not np.array_equal(rows.attributes["mode"], candidate):
                attributes["original_mode"] = rows.attributes["mode"]
            return replace(rows, attributes=attributes, is_two_mode=True)
        if not request.bipartite:
            request.note(
                "Some edges stay within a mode, so the graph is scored as an ordinary one."
            )
            return replace(rows, is_two_mode=False)
    if rows.directed is None and request.nodes is None:
        request.note("The two ends share names, so each has nodes of its own.")
        return with_own_nodes_for_each_end(rows)
    node = rows.nodes[rows.sources[np.argmax(candidate[rows.sources] == candidate[rows.targets])]]
    raise InputError(
        f"bipartite=True needs every edge to join two modes, but the component of {quoted(node)} "
        "has a cycle of odd length"
    )


def _candidates(rows: Rows) -> list[Flags]:
    """Return ways to tell the modes: by an attribute, by the edges' ends, and by alternation."""
    node_count, found = len(rows.nodes), []
    for name in _ATTRIBUTES:
        values = rows.attributes.get(name, np.empty(0)).tolist()
        if len(kinds := sorted({str(value) for value in values if value is not None})) == 2:
            found.append(np.array([str(value) == kinds[1] for value in values]))
    is_target = np.zeros(node_count, np.bool_)
    is_target[rows.targets] = True
    root = identity(2 * node_count)
    _join_across(rows.sources, rows.targets, root)
    return [*found, is_target, root[0::2] > root[1::2]]


@kernel
def _join_across(sources: Indices, targets: Indices, root: Indices) -> None:
    """Item 2v stands for v in one mode, and 2v + 1 for v in the other."""
    for edge in range(sources.size):
        for mode in range(2):
            join(root, root_of(root, 2 * sources[edge] + mode), 2 * targets[edge] + 1 - mode)
    for item in range(root.size):
        root[item] = root[root[item]]
