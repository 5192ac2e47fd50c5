"""The modularity of labels: the weight inside communities, minus the expected weight."""

import math
from typing import Any

import numpy as np

from coterie.core.adjacency import Adjacency, weight_of
from coterie.core.graph import Graph
from coterie.core.partition import Partition, label_bound, rank_by_size, ranking_scratch
from coterie.runtime.arrays import Floats, Indices, Integers, empty_indices
from coterie.runtime.intrinsics import fetch_add, prefetch
from coterie.runtime.jit import compilable, compiled_when_hot, inlined, kernel
from coterie.runtime.threads import (
    CHUNKS_PER_RUN,
    FINISHED,
    RELEASED,
    RESERVED,
    Team,
    chunk_of,
    claim_range,
    one_thread,
    wait_until,
)

# How many edges ahead `weight_to_lower` starts to load the neighbours.
_PREFETCH_DISTANCE = 256
# A thread writes this many nodes' community numbers at a time.
_NUMBERING_CHUNK = 16_384
# With less work than this, Python's calls would cost more than the scoring.
_MAX_COMPILED_WORK = 10_000
# The kinds of null model. `null_model_of` says what each needs beside the strengths.
_UNDIRECTED, _DIRECTED, _SIGNED = range(3)
# Where `_score` keeps its sums: two results, then one for each chunk, then two for each label.
_INSIDE, _EXPECTED, _CHUNK_SUMS, _LABEL_SUMS = 0, 1, 2, 2 + CHUNKS_PER_RUN
_NO_INDICES, _NO_NUMBERS = empty_indices(0), np.empty(0, np.int64)

# The kind, each node's strength, a part of that strength, and the graph's absolute weight.
type NullModel = tuple[int, Floats, Floats, float]
# Each node's community, the weight inside communities without self-loops, and the expected share.
type Scores = tuple[Integers, float, float]


def scored_partition(team: Team, graph: Graph, labels: Indices) -> Partition:
    """Return labels as a `Partition`, numbered by community size and with its modularity."""
    arguments = graph.links, null_model_of(graph), labels
    if _work_of(graph.links) < _MAX_COMPILED_WORK:
        return partition_of(graph, _scores_on_one_thread(*arguments))
    return partition_of(graph, scores_of(team, *arguments))


@compilable
def scores_of(team: Any, links: Adjacency, null_model: NullModel, labels: Indices) -> Scores:
    """Number the communities by size, and sum what their modularity needs."""
    numbered, ranks = np.empty(len(labels), np.int64), np.zeros(label_bound(labels), np.uint32)
    sums, numbering = (
        np.empty(_LABEL_SUMS + 2 * len(labels)),
        (ranks, ranking_scratch(labels), numbered),
    )
    team.run(_work_of(links), _score, links, null_model, labels, sums, numbering)
    return numbered, sums[_INSIDE], sums[_EXPECTED]


@compiled_when_hot
def _scores_on_one_thread(links: Adjacency, null_model: NullModel, labels: Indices) -> Scores:
    return scores_of(one_thread(), links, null_model, labels)


def partition_of(graph: Graph, scores: Scores) -> Partition:
    """Return the `Partition` that has these scores."""
    numbered, inside, expected = scores
    quality = _modularity(graph, inside, expected)
    return Partition(graph.nodes, numbered, quality, checksum=graph.checksum)


def modularity_of_labels(team: Team, graph: Graph, labels: Indices, resolution: float = 1) -> float:
    """Return the modularity of labels that are known to fit the graph."""
    links, sums = graph.links, np.empty(_LABEL_SUMS + 2 * label_bound(labels))
    no_numbering = _NO_INDICES, _NO_INDICES, _NO_NUMBERS
    team.run(_work_of(links), _score, links, null_model_of(graph), labels, sums, no_numbering)
    return _modularity(graph, sums[_INSIDE], resolution * sums[_EXPECTED])


def share_inside(graph: Graph, weight: float) -> float:
    """Return a weight as a share of the graph's absolute weight, or NaN if that is zero."""
    return float(weight / (graph.absolute_weight or math.nan))


def expected_share(graph: Graph, labels: Indices) -> float:
    """Return the share of the weight that the null model expects inside communities."""
    sums = np.empty(2 * label_bound(labels))
    return _expected_share(null_model_of(graph), labels, _NO_INDICES, sums)


def null_model_of(graph: Graph) -> NullModel:
    """Return what kernels need to find the expected share."""
    total = graph.absolute_weight or math.nan
    if graph.signed:
        return _SIGNED, graph.strengths, graph.negative_strengths, total
    if graph.directed or graph.bipartite:
        return _DIRECTED, graph.strengths, graph.out_strengths, total
    return _UNDIRECTED, graph.strengths, graph.strengths, total


def _modularity(graph: Graph, weight_inside: float, expected: float) -> float:
    return share_inside(graph, float(weight_inside) + graph.loop_weight) - float(expected)


@compilable
def _work_of(links: Adjacency) -> int:
    return len(links.neighbours) // 4 + len(links.offsets)


@kernel
def _score(
    counters: Integers,
    _worker: int,
    links: Adjacency,
    null_model: NullModel,
    labels: Indices,
    sums: Floats,
    numbering: tuple[Indices, Indices, Integers],
) -> None:
    """Find the weight inside communities and the expected share, and number the communities.

    It is all one kernel, so that a small graph pays for one call, and so that on a large graph the
    first thread to arrive does the serial steps while the others read the edges.
    """
    ranks, scratch, numbered = numbering
    if fetch_add(counters, RESERVED, 1) == 0:
        label_sums = sums[_LABEL_SUMS:]
        if numbered.size:
            label_sums = label_sums[: 2 * rank_by_size(labels, ranks, scratch)]
        fetch_add(counters, RELEASED, 1)
        sums[_EXPECTED] = _expected_share(null_model, labels, ranks, label_sums)
    _sum_inside(counters, links, labels, sums)
    if numbered.size:
        # The counter first says that the ranks are ready, and then deals out the chunks.
        wait_until(counters, RELEASED, 1)
        while True:
            first = (fetch_add(counters, RELEASED, 1) - 1) * _NUMBERING_CHUNK
            if first >= labels.size:
                return
            for node in range(first, min(first + _NUMBERING_CHUNK, labels.size)):
                numbered[np.uint32(node)] = ranks[labels[np.uint32(node)]]


@kernel
def _expected_share(null_model: NullModel, labels: Indices, ranks: Indices, sums: Floats) -> float:
    """Return the expected share. `sums` has two entries for each label, or for each of `ranks`."""
    kind, strengths, parts, total = null_model
    sums[:] = 0.0
    for node in range(labels.size):
        community = ranks[labels[node]] if ranks.size else labels[node]
        sums[np.uint64(2 * community)] += strengths[node]
        if kind != _UNDIRECTED:
            sums[np.uint64(2 * community + 1)] += parts[node]

    first = second = first_total = second_total = 0.0 * total, 0.0
    for community in range(sums.size // 2):
        share, part = sums[2 * community] / total, sums[2 * community + 1] / total
        if kind == _SIGNED:
            positive = share + part
            first, first_total = _add(first, positive**2), _add(first_total, positive)
            second, second_total = _add(second, part**2), _add(second_total, part)
        else:
            out_share = part if kind == _DIRECTED else share / 2
            first = _add(first, out_share * (share - out_share))
    if kind != _SIGNED or math.isnan(total):
        return first[0]
    positive = first[0] / (2 * first_total[0]) if first_total[0] > 0 else 0.0
    return positive - (second[0] / (2 * second_total[0]) if second_total[0] > 0 else 0.0)


@inlined
def _add(total: tuple[float, float], term: float) -> tuple[float, float]:
    """Add to a sum and its rounding error by Kahan's method, so that errors do not pile up."""
    corrected = term - total[1]
    new_total = total[0] + corrected
    return new_total, new_total - total[0] - corrected


@inlined
def _sum_inside(counters: Integers, links: Adjacency, labels: Indices, sums: Floats) -> None:
    """Sum the weight inside communities, counting each edge at its higher end.

    Each chunk has its own entry in `sums`, so that the rounding does not depend on the threads.
    """
    done = 0
    while True:
        first, last = claim_range(counters, labels.size)
        if first == last:
            break
        weight = 0.0
        for node in range(first, last):
            weight += weight_to_lower(links, labels, node)
        sums[_CHUNK_SUMS + chunk_of(first, labels.size)] = weight
        done += int(np.int64(last - first))
    if fetch_add(counters, FINISHED, done) + done == labels.size and (done or not labels.size):
        total = 0.0, 0.0
        for chunk in range(chunk_of(np.uint32(labels.size - 1), labels.size) + 1 if done else 0):
            total = _add(total, sums[_CHUNK_SUMS + chunk])
        sums[_INSIDE] = total[0]


@inlined
def weight_to_lower(links: Adjacency, labels: Indices, node: int) -> Any:
    """Return a node's weight to the neighbours that have its label and a lower number."""
    edge, stop, label = links.offsets[node], links.offsets[node + 1], labels[node]
    prefetch(links.neighbours, edge + _PREFETCH_DISTANCE)
    weight = links.weights[0] * 0
    while edge < stop and links.neighbours[edge] < node:
        weight += weight_of(links, edge) * (labels[links.neighbours[edge]] == label)
        edge = np.uint32(edge + 1)
    return weight
