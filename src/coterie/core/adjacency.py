"""Compressed sparse rows, and the threaded sorts and sums that make them."""

from typing import Any, NamedTuple

import numpy as np

from coterie.runtime.arrays import (
    NONE,
    Flags,
    Floats,
    Index,
    Indices,
    Integers,
    Numbers,
    identity,
    new_indices,
)
from coterie.runtime.grouping import add_counts
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.threads import Team, claim_range

# Each part of a sort counts into its own array, as long as the nodes are many.
_MOST_PARTS = 8
_EDGES_AHEAD = 24
_LEAST_SHARE = 1e-150


class Adjacency(NamedTuple):
    """A node's edges are `offsets[node]:offsets[node + 1]`."""

    offsets: Indices
    neighbours: Indices
    # Edge e weighs weights[e * weight_step], so a step of 0 gives all edges one weight.
    # Counts of unweighted edges are uint32, and all other weights float64.
    weights: Numbers
    weight_step: int


def unit_weight() -> Indices:
    """Return the `weights` of edges that all weigh 1."""
    return np.ones(1, np.uint32)


@inlined
def weight_of(rows: Any, edge: Index) -> Any:
    """Return an edge's weight, from anything with `weights` and a `weight_step`."""
    return rows.weights[np.uint32(edge * rows.weight_step)]


def edge_weights(rows: Adjacency) -> Floats:
    """Return a new array with the weight of every edge."""
    return np.broadcast_to(rows.weights, rows.neighbours.shape).astype(np.float64)


def edge_sources(rows: Adjacency) -> Indices:
    """Return the row of every edge."""
    return np.repeat(identity(len(rows.offsets) - 1), np.diff(rows.offsets))


def edges_once(links: Adjacency) -> tuple[Indices, Indices, Floats]:
    """Return the lower end, the higher end and the weight of each edge of symmetric rows."""
    sources = edge_sources(links)
    once = sources < links.neighbours
    return sources[once], links.neighbours[once], edge_weights(links)[once]


def as_matrix(rows: Adjacency, width: int | None = None) -> Any:
    """Return a new SciPy CSR array, which is square unless given a width."""
    from scipy import sparse

    index_type = np.int32 if len(rows.neighbours) < 2**31 else np.int64
    arrays = edge_weights(rows), rows.neighbours.astype(index_type), rows.offsets.astype(index_type)
    height = len(rows.offsets) - 1
    return sparse.csr_array(arrays, shape=(height, height if width is None else width))


def as_rows(matrix: Any) -> Adjacency:
    """Return the rows of a SciPy CSR array, which lends them its weights."""
    if not matrix.nnz:  # kernels may read the first weight
        return Adjacency(matrix.indptr.astype(np.uint32), new_indices(0), np.ones(1), 0)
    return Adjacency(
        matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data, 1
    )


def with_diagonal(rows: Adjacency, diagonal: Floats) -> Adjacency:
    """Return sorted rows that hold these self-loops too."""
    if not diagonal.any():
        return rows
    from scipy import sparse

    return as_rows(as_matrix(rows) + sparse.diags_array(diagonal, format="csr"))


def relative(rows: Adjacency, unit: float | None = None) -> Adjacency:
    """Return the weights as shares of a unit, by default the largest. No product underflows."""
    shares = rows.weights / (unit or rows.weights.max(initial=0))
    return rows._replace(weights=np.maximum(shares, _LEAST_SHARE))


def induced(rows: Adjacency, members: Indices, labels: Indices | None = None) -> Adjacency:
    """Return the edges among some nodes, which are numbered by their place in `members`.

    Given a label for every node, only the edges within a label are kept.
    """
    room = int((rows.offsets[members + 1] - rows.offsets[members]).sum())
    weights = np.empty(room + 1, rows.weights.dtype) if rows.weight_step else rows.weights
    inner = Adjacency(
        new_indices(len(members) + 1), new_indices(room + 1), weights, rows.weight_step
    )
    place = np.zeros(len(rows.offsets) - 1, np.uint32)
    place[members] = identity(len(members)) + 1
    _induce(rows, members, place, new_indices(0) if labels is None else labels, inner)
    length = inner.offsets[-1]
    return inner._replace(
        neighbours=inner.neighbours[:length],
        weights=weights[:length] if rows.weight_step else weights,
    )


@kernel
def cut_weight(links: Adjacency, is_second: Flags) -> float:
    """Return the weight between the two sides of symmetric rows."""
    cut = 0.0
    for node in range(is_second.size):
        if is_second[node]:
            for edge in range(links.offsets[node], links.offsets[node + 1]):
                cut += weight_of(links, edge) * np.float64(not is_second[links.neighbours[edge]])
    return cut


@kernel
def checksum_of(words: Indices) -> int:
    """Return a sum in which each word counts by its place, as fast as memory gives them."""
    total = np.uint64(0)
    for place in range(words.size):
        factor = np.uint32(np.uint32(place) * np.uint32(0x9E3779B1))
        total += np.uint64(words[place]) * np.uint64(
            np.uint32(factor ^ (factor >> 15)) | np.uint32(1)
        )
    return total  # type: ignore[return-value]


def row_sums(rows: Adjacency) -> Floats:
    """Return the weight of each node's edges."""
    degrees = np.diff(rows.offsets)
    if not rows.weight_step:
        return degrees * float(rows.weights[0])
    sums, starts = np.zeros(len(degrees)), rows.offsets[:-1][degrees > 0]
    sums[degrees > 0] = np.add.reduceat(rows.weights, starts, dtype=rows.weights.dtype)
    return sums


def rows_of(
    team: Team, node_count: int, sources: Indices, targets: Indices, weights: Numbers | None
) -> Adjacency:
    """Sort edges by source, and otherwise keep their order."""
    edge_count = len(sources)
    part_count = min(team.size_for(edge_count), _MOST_PARTS)
    parts = range(part_count)
    cuts = [edge_count * part // part_count for part in range(part_count + 1)]
    cursors = np.zeros((part_count, node_count), np.uint32)
    team.map(
        edge_count,
        lambda part: add_counts(sources[cuts[part] : cuts[part + 1]], cursors[part]),
        parts,
    )

    edges = Adjacency(
        new_indices(node_count + 1),
        targets,
        unit_weight() if weights is None else weights,
        int(weights is not None),
    )
    _counts_to_cursors(cursors, edges.offsets)
    rows = edges._replace(neighbours=new_indices(edge_count))
    if weights is not None:
        rows = rows._replace(weights=np.empty_like(weights))
    team.map(
        edge_count,
        lambda part: _scatter(sources, edges, cuts[part], cuts[part + 1], cursors[part], rows),
        parts,
    )
    return rows


def transposed(team: Team, rows: Adjacency) -> Adjacency:
    """Reverse every edge. The new rows come out sorted."""
    weights = rows.weights if rows.weight_step else None
    return rows_of(team, len(rows.offsets) - 1, rows.neighbours, edge_sources(rows), weights)


def summed(team: Team, first: Adjacency, second: Adjacency | None = None) -> Adjacency:
    """Add up sorted rows: one entry for each pair, and none for loops."""
    if second is None:
        second = first._replace(offsets=np.zeros_like(first.offsets))
    offsets = first.offsets + second.offsets
    room = int(offsets[-1])
    total = Adjacency(offsets, new_indices(room), np.empty(room, first.weights.dtype), 1)
    stops = new_indices(len(offsets) - 1)
    team.run(room, _merge_rows, first, second, total, stops)
    (length,) = team.map(room, lambda rows: _close_gaps(rows, stops), [total])
    neighbours, weights = total.neighbours[:length], total.weights[:length]
    if weights.min(initial=1) == weights.max(initial=1) == 1:
        return Adjacency(offsets, neighbours, unit_weight(), 0)
    return Adjacency(offsets, neighbours, weights, 1)


@kernel
def _induce(
    rows: Adjacency, members: Indices, place_from_1: Indices, labels: Indices, inner: Adjacency
) -> None:
    inner.offsets[0] = end = np.uint32(0)
    for position, node in enumerate(members):
        for edge in range(rows.offsets[node], rows.offsets[node + 1]):
            place = place_from_1[rows.neighbours[edge]]
            inner.neighbours[end] = place - 1
            if rows.weight_step:
                inner.weights[end] = rows.weights[edge]
            is_inside = not labels.size or labels[rows.neighbours[edge]] == labels[node]
            end = np.uint32(end + ((place > 0) & is_inside))
        inner.offsets[position + 1] = end


@kernel
def _counts_to_cursors(counts: Indices, offsets: Indices) -> None:
    placed = 0
    for node in range(counts.shape[1]):
        offsets[node] = placed
        for part in range(counts.shape[0]):
            count = counts[part, node]
            counts[part, node] = placed
            placed += count
    offsets[counts.shape[1]] = placed


@kernel
def _scatter(
    sources: Indices, edges: Adjacency, first: int, last: int, cursors: Indices, rows: Adjacency
) -> None:
    for edge in range(np.uint32(first), np.uint32(last)):
        if edge + 2 * _EDGES_AHEAD < last:
            prefetch(cursors, sources[edge + 2 * _EDGES_AHEAD])
            coming = cursors[sources[edge + _EDGES_AHEAD]]
            prefetch(rows.neighbours, coming)
            prefetch(rows.weights, coming * rows.weight_step)
        place = cursors[sources[edge]]
        cursors[sources[edge]] = place + 1
        rows.neighbours[place] = edges.neighbours[edge]
        if rows.weight_step:
            rows.weights[place] = edges.weights[edge]


@kernel
def _merge_rows(
    counters: Integers,
    _worker: int,
    first: Adjacency,
    second: Adjacency,
    total: Adjacency,
    stops: Indices,
) -> None:
    while True:
        first_node, last_node = claim_range(counters, stops.size)
        if first_node == last_node:
            return
        for node in range(first_node, last_node):
            left, left_stop = first.offsets[node], first.offsets[node + 1]
            right, right_stop = second.offsets[node], second.offsets[node + 1]
            place = np.int64(total.offsets[node]) - 1
            previous, left_weight, right_weight = NONE, 0.0, 0.0
            # Which side is next cannot be predicted, so each step selects instead of branching.
            for _ in range(total.offsets[node], total.offsets[node + 1]):
                left_neighbour, left_addend = _peek(first, left, left_stop)
                right_neighbour, right_addend = _peek(second, right, right_stop)
                is_left = left_neighbour <= right_neighbour
                neighbour = min(left_neighbour, right_neighbour)
                left, right = np.uint32(left + is_left), np.uint32(right + (not is_left))
                if neighbour == node:
                    continue
                if neighbour != previous:
                    previous, left_weight, right_weight = neighbour, 0.0, 0.0
                    place += 1
                # Summing each side apart makes u-v and v-u round alike.
                left_weight += left_addend * is_left
                right_weight += right_addend * (not is_left)
                total.neighbours[np.uint32(place)] = neighbour
                total.weights[np.uint32(place)] = left_weight + right_weight
            stops[node] = place + 1


@inlined
def _peek(rows: Adjacency, edge: Any, stop: Any) -> tuple[Any, float]:
    """Return an edge's neighbour and weight, or a neighbour past all others at the row's end."""
    inside = np.uint32(min(edge, np.uint32(rows.neighbours.size - 1)))
    neighbour = rows.neighbours[inside] | (NONE * np.uint32(edge >= stop))
    return np.uint32(neighbour), np.float64(weight_of(rows, inside))


@kernel
def _close_gaps(rows: Adjacency, stops: Indices) -> int:
    place = np.int64(0)
    for node in range(stops.size):
        start = rows.offsets[node]
        rows.offsets[node] = place
        if start != place:
            for edge in range(start, stops[node]):
                rows.neighbours[np.uint32(place + edge - start)] = rows.neighbours[edge]
                rows.weights[np.uint32(place + edge - start)] = rows.weights[edge]
        place += np.int64(stops[node] - start)
    rows.offsets[stops.size] = place
    return int(place)
