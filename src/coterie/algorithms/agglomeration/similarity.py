"""Similarities between the rows of an adjacency matrix, as sparse rows.

Overlap, cosine and Jaccard similarity are zero for nodes that are more than two steps apart. Only
the Euclidean measure needs an entry for every pair of nodes.
"""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

from coterie.core.adjacency import Adjacency, edge_sources, edge_weights, row_sums, weight_of
from coterie.core.cost import check_memory
from coterie.engine.merging.groups import Rows, row_capacity
from coterie.engine.tally import tally
from coterie.runtime.arrays import Floats, Indices, Integers, empty_indices
from coterie.runtime.grouping import sum_by
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.threads import Team, claim_range, is_stopped

Measure = Literal["overlap", "cosine", "jaccard", "euclidean"]
# The kernels' codes for the measures, in the same order.
_OVERLAP, _COSINE, _JACCARD, _EUCLIDEAN = range(4)
# An entry is a 32-bit node and a 64-bit similarity.
_BYTES_PER_ENTRY = 12
# Positions in the rows have 32 bits.
_MAX_ENTRIES = 2**32 - 1


class _Comparison(NamedTuple):
    """The inputs and the scratch arrays of the kernel that compares rows."""

    measure: int
    # Symmetric rows, with weights of at most 1.
    links: Adjacency
    # By node: the sum of its weights, or of their squares for the cosine and Euclidean measures.
    totals: Floats
    # The similarity at distance zero.
    max_similarity: float
    # Scratch, with a row for each worker. For the node in hand, they hold what it shares with each
    # other node, the weight of its edge to each, and the list of nodes to compare it with.
    shared: Floats
    direct: Floats
    candidates: Indices


def similarities(team: Team, links: Adjacency, measure: Measure) -> tuple[Rows, float]:
    """Return the similarities that are not zero, and the similarity at distance zero.

    The distance between two nodes is the second result minus their similarity.
    """
    node_count, code = len(links.offsets) - 1, get_args(Measure).index(measure)
    degrees = np.diff(links.offsets).astype(np.int64)
    work, totals, max_similarity = int(degrees @ degrees), row_sums(links), 1.0
    if code in (_COSINE, _EUCLIDEAN):
        totals = sum_by(edge_sources(links), node_count, edge_weights(links) ** 2)
    if code == _EUCLIDEAN:
        work, max_similarity = work + node_count**2, 2 * float(totals.max(initial=1)) ** 0.5
        min_entries = node_count * (node_count - 1)
    else:
        max_degree = int(degrees.max(initial=0))
        min_entries = max_degree * (max_degree - 1)
    _checked_capacity(min_entries, node_count, measure)

    shape = team.scratch_shape(work, node_count)
    comparison = _Comparison(
        code,
        links,
        totals,
        max_similarity,
        np.zeros(shape),
        np.zeros(shape),
        np.empty(shape, np.uint32),
    )
    # A first run, given empty arrays, only counts the entries of each row.
    start, lengths = np.zeros((2, node_count), np.uint32)
    team.run(work, _fill_rows, comparison, Rows(start, lengths, empty_indices(0), np.empty(0)))
    capacity = _checked_capacity(int(lengths.sum(dtype=np.int64)), node_count, measure)
    stop = np.cumsum(lengths, dtype=np.uint32)
    rows = Rows(stop - lengths, stop, empty_indices(capacity), np.empty(capacity))
    team.run(work, _fill_rows, comparison, rows)
    return rows, max_similarity


def _checked_capacity(entry_count: int, node_count: int, measure: Measure) -> int:
    """Return the length of the arrays for this many entries, or raise if memory is too small."""
    capacity = row_capacity(entry_count, node_count)
    advice = "greedy_modularity for a dendrogram, or leiden"
    if measure == "euclidean":
        advice = f"metric='cosine', which compares only nodes that share a neighbour, or {advice}"
    check_memory(
        capacity * _BYTES_PER_ENTRY,
        f"Comparing {entry_count // 2:,} or more pairs of nodes",
        f"use {advice}",
        max_bytes=_MAX_ENTRIES * _BYTES_PER_ENTRY,
    )
    return capacity


@kernel
def _fill_rows(counters: Integers, worker: int, comparison: _Comparison, rows: Rows) -> None:
    """Write each node's similarities from `rows.start[node]` on, and set `rows.stop[node]`."""
    links, measure = comparison.links, comparison.measure
    shared, direct = comparison.shared[worker], comparison.direct[worker]
    candidates = comparison.candidates[worker]
    while True:
        first, last = claim_range(counters, rows.start.size)
        if first == last:
            return
        for node in range(first, last):
            if is_stopped(counters):
                return
            candidate_count = _tally_shared(comparison, node, shared, direct, candidates)
            if measure == _EUCLIDEAN:
                candidate_count = rows.start.size
                for other in range(candidate_count):
                    candidates[other] = other
            end = rows.start[node]
            for other in candidates[:candidate_count]:
                if other != node:
                    if rows.neighbours.size:
                        similarity = _similarity(
                            comparison, node, other, shared[other], direct[other]
                        )
                        rows.neighbours[end], rows.values[end] = other, similarity
                    end = np.uint32(end + 1)
                shared[other] = 0.0
            rows.stop[node] = end
            for edge in range(links.offsets[node], links.offsets[node + 1]):
                direct[links.neighbours[edge]] = 0.0


@inlined
def _tally_shared(
    comparison: _Comparison, node: int, shared: Floats, direct: Floats, candidates: Indices
) -> int:
    """Sum what a node shares with each node within two steps, and return how many it listed.

    A common neighbour adds the product of its two weights, or for Jaccard their minimum. For the
    overlap, a direct edge adds its weight too.
    """
    links, candidate_count = comparison.links, 0
    for edge in range(links.offsets[node], links.offsets[node + 1]):
        middle, weight = links.neighbours[edge], weight_of(links, edge)
        if comparison.measure == _OVERLAP:
            direct[middle] = weight
            candidate_count = tally(shared, candidates, candidate_count, middle, weight)
        for second_edge in range(links.offsets[middle], links.offsets[middle + 1]):
            second_weight = weight_of(links, second_edge)
            common = (
                min(weight, second_weight)
                if comparison.measure == _JACCARD
                else weight * second_weight
            )
            candidate_count = tally(
                shared, candidates, candidate_count, links.neighbours[second_edge], common
            )
    return candidate_count


@inlined
def _similarity(
    comparison: _Comparison, node: int, other: int, shared: float, direct: float
) -> float:
    total, other_total = float(comparison.totals[node]), float(comparison.totals[other])
    if comparison.measure == _OVERLAP:
        return shared / (min(total, other_total) + 1 - direct)
    if comparison.measure == _COSINE:
        return shared / (math.sqrt(total) * math.sqrt(other_total))
    if comparison.measure == _JACCARD:
        return shared / (total + other_total - shared)
    return comparison.max_similarity - math.sqrt(max(total + other_total - 2 * shared, 0.0))
