"""From pieces of a table to shards, with the meanings that one machine gives the rows."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import row_sums
from coterie.core.errors import CoterieError
from coterie.core.nodes import Nodes
from coterie.distributed.cluster import Cluster, Future
from coterie.distributed.files import files_of, opened
from coterie.distributed.graph import Facts, ShardedGraph
from coterie.distributed.naming import column_of, nodes_of, numbers_below, union_of
from coterie.distributed.shards import Shard, Shards, even_cuts, shard_of
from coterie.distributed.sources import Marked, Source
from coterie.distributed.text_sources import TOP_BYTES, text_source
from coterie.distributed.typed_sources import frame_source, parquet_source
from coterie.io.assemble import (
    check_total,
    note_loops,
    note_repeats,
    sorted_arcs,
    sums_of,
    with_one_direction,
)
from coterie.io.faults import InputError, reading
from coterie.io.formats.edge_table import are_marks_names
from coterie.io.frames import Column, row_place
from coterie.io.kinds import binary_kind, text_kind
from coterie.io.request import Request
from coterie.io.rows import Rows
from coterie.io.source import extension_of
from coterie.io.spellings import one_spelling, used_by_column
from coterie.io.weights import DECIMAL_COMMA_NOTE
from coterie.runtime.arrays import Floats, Indices, Integers, Numbers, identity
from coterie.runtime.grouping import group_by
from coterie.runtime.progress import Report
from coterie.runtime.threads import Team

# Labels run to twice the count of nodes, in 32 bits.
_MOST_NODES = 2**31 - 32
# The shards' ranges are made of about this many smaller ones.
_BUCKET_BITS = 14


class _Report(NamedTuple):
    """What a shard's task tells the client."""

    degrees: Indices
    loops: Floats
    facts: Facts
    row_count: int
    is_mirrored: bool


class _Ends(NamedTuple):
    """Rows without their names."""

    sources: Indices
    targets: Indices
    weights: Floats | None
    directed: Any = None

    def as_rows(self, node_count: int = 0) -> Rows:
        nodes = Nodes(np.broadcast_to(0, node_count))
        return Rows(nodes, self.sources, self.targets, self.weights, row_place, self.directed)


def sharded_graph(
    cluster: Cluster,
    edges: Any,
    asked: Request,
    report: Report,
    keeps_marked: bool = False,
    may_mirror: bool = True,
) -> ShardedGraph:
    """Read the edges. What only all pieces together can show may mean reading them again."""
    report("Reading", 0.0)
    request = replace(asked, notes=[], counts=Counter())
    source = _source_of(cluster, edges, request, keeps_marked)
    names, ends, said = _read(cluster, source, asked)
    union = union_of(cluster, names, source.is_text)
    is_text, declared, tables = source.is_text, source.directed, cluster.results(said)
    del names, source
    for own, _, _ in tables:
        request.take_notes(own)
    if DECIMAL_COMMA_NOTE in request.notes and asked.decimal is None:
        return sharded_graph(cluster, edges, replace(asked, decimal=","), report, keeps_marked)

    nodes, position = nodes_of(*cluster.results([union.names])), None
    union = union._replace(names=None)
    if len(nodes) > _MOST_NODES:
        raise CoterieError(f"The graph has more than the {_MOST_NODES:,} nodes that it can hold.")
    marked = [row for _, _, own in tables for row in own]
    with reading("The edges"):
        if marked and are_marks_names(nodes, marked):
            return sharded_graph(cluster, edges, asked, report, keeps_marked=True)
    if is_text:
        nodes, position = one_spelling(
            nodes, partial(_used, cluster, ends, union, len(nodes)), request
        )
    everyone = identity(len(nodes)) if position is None else position
    numbers = numbers_below(cluster, union, cluster.put(everyone))
    has_arcs = bool(declared) or any(own for _, own, _ in tables)
    directed = has_arcs if asked.directed is None else asked.directed
    count, shift = len(ends), max(len(nodes).bit_length() - _BUCKET_BITS, 0)
    settled = [(replace(asked, directed=directed), declared, shift, len(nodes))] * count
    ends, said = _both(cluster, cluster.map(_numbered, ends, numbers, settled))
    del numbers, union

    report("Building the graph", 0.0)
    tables = cluster.results(said)
    for own, _ in tables:
        request.take_notes(own)
    work = np.sum([work for _, work in tables], axis=0)
    cuts = even_cuts(work, cluster.shard_count(int(work.sum())))
    ranges = list(pairwise(np.minimum(cuts << shift, len(nodes)).tolist()))
    parcels = cluster.map(_parcels, ends, [cuts] * count, [shift] * count)
    parcels = cluster.shuffled(parcels, len(ranges))
    how = [(len(nodes), directed, may_mirror, work.sum() >= 2**32)] * len(ranges)
    futures, said = _both(cluster, cluster.map(_shard, parcels, ranges, how))
    del ends, parcels
    reports: list[_Report] = cluster.results(said)

    mirrored = {own.is_mirrored for own in reports if own.degrees.any()}
    if len(mirrored) > 1:
        del futures, said
        return sharded_graph(cluster, edges, asked, report, keeps_marked, may_mirror=False)
    shards = Shards(futures, np.minimum(cuts << shift, len(nodes)), _all(reports, "degrees"))
    return _put_together(nodes, shards, reports, mirrored == {True}, request)


def _source_of(cluster: Cluster, edges: Any, request: Request, keeps_marked: bool) -> Source:
    """Look at the top of the edges, and cut them into pieces."""
    if hasattr(edges, "to_delayed") and hasattr(edges, "columns"):
        return frame_source(cluster, edges, request)
    files = files_of(edges)
    with opened(files[0]) as stream:
        top, extension = stream.read(TOP_BYTES), extension_of(files[0].path)
        kind = binary_kind(top, extension) or text_kind(top, extension)
        if kind not in ("parquet", "table"):
            raise InputError(f"a cluster reads tables in Parquet or text, and this is {kind}")
    if kind == "table":
        return text_source(files, request, keeps_marked)
    return parquet_source(cluster, files, request)


def _all(parts: Any, field: str) -> Numbers:
    return np.concatenate([getattr(part, field) for part in parts])


def _put_together(
    nodes: Nodes, shards: Shards, reports: list[_Report], is_mirrored: bool, request: Request
) -> ShardedGraph:
    parts, loops = [own.facts for own in reports], _all(reports, "loops")
    leaving = None if parts[0].leaving is None else _all(parts, "leaving")
    facts = Facts(
        _all(parts, "linked"),
        leaving,
        sum(own.pair_count for own in parts) // (2 if leaving is None else 1),
        any(own.is_weighted for own in parts),
    )
    with reading("The edges"):
        check_total(facts.linked / 2 + loops)
    row_count = sum(own.row_count for own in reports)
    note_repeats(request, row_count, facts.pair_count, loops, is_mirrored)
    note_loops(request, loops)
    nowhere: Any = None
    notes = tuple(request.notes)
    return ShardedGraph(nodes, nowhere, nowhere, loops, notes, shards=shards, facts=facts)


def _both(cluster: Cluster, pairs: list[Future]) -> list[list[Future]]:
    """Part the results of tasks that return two values."""
    return [cluster.map(getitem, pairs, [at] * len(pairs)) for at in range(2)]


def _read(cluster: Cluster, source: Source, request: Request) -> list[list[Future]]:
    count = len(source.pieces)
    read = cluster.map(_piece, source.pieces, [(source.read, source.plan, request)] * count)
    return [cluster.map(getitem, read, [at] * count) for at in range(3)]


def _own(request: Request) -> Request:
    return replace(request, team=Team(1), notes=[], counts=Counter())


def _piece(
    piece: Any, how: tuple[Any, Any, Request]
) -> tuple[Column, _Ends, tuple[Request, bool, Marked]]:
    read, plan, request = how
    request = _own(request)
    marked: Marked = []
    with request.team:
        rows = read(piece, plan, request, marked)
    ends = _Ends(rows.sources, rows.targets, rows.weights, rows.directed)
    return (
        column_of(rows.nodes),
        ends,
        (replace(request, team=Team(1)), bool(np.any(rows.directed)), marked),
    )


def _used(cluster: Cluster, ends: list[Future], union: Any, count: int) -> list[Numbers]:
    numbers = numbers_below(cluster, union, cluster.put(identity(count)))
    is_used = np.zeros((2, count), np.bool_)
    for sources, targets in cluster.each_result(cluster.map(_used_in_piece, ends, numbers)):
        is_used[0, sources] = is_used[1, targets] = True
    return list(map(np.flatnonzero, is_used))


def _used_in_piece(ends: _Ends, numbers: Indices) -> list[Numbers]:
    return [numbers[used] for used in used_by_column(ends.as_rows())]


def _numbered(
    ends: _Ends, numbers: Indices, settled: tuple[Request, Any, int, int]
) -> tuple[_Ends, tuple[Request, Integers]]:
    """Return the rows by the whole graph's numbers, and the edge ends in each bucket of nodes."""
    request, declared, shift, node_count = settled
    request, directed = _own(request), ends.directed if declared is None else declared
    ends = _Ends(numbers[ends.sources], numbers[ends.targets], ends.weights, directed)
    rows = with_one_direction(ends.as_rows(), request) if len(ends.sources) else ends.as_rows()
    buckets = (node_count >> shift) + 1
    work = sum(np.bincount(end >> shift, minlength=buckets) for end in (rows.sources, rows.targets))
    return _Ends(rows.sources, rows.targets, rows.weights), (request, np.asarray(work))


def _parcels(ends: _Ends, cuts: Integers, shift: int) -> list[tuple[_Ends, _Ends]]:
    """Return for each shard the rows that start in it and, reversed, those that end in it."""
    receiver_of = np.repeat(identity(len(cuts) - 1), np.diff(cuts))

    def by_receiver(own: Indices, other: Indices) -> list[_Ends]:
        offsets, rows = group_by(receiver_of[own >> shift], len(cuts) - 1, identity(len(own)))
        return [
            _Ends(own[some], other[some], None if ends.weights is None else ends.weights[some])
            for some in np.split(rows, offsets[1:-1])
        ]

    both_ways = by_receiver(ends.sources, ends.targets), by_receiver(ends.targets, ends.sources)
    return list(zip(*both_ways, strict=True))


def _shard(
    parcels: list[tuple[_Ends, _Ends]], bounds: tuple[int, int], how: tuple[int, bool, bool, bool]
) -> tuple[Shard, _Report]:
    node_count, directed, may_mirror, outgrows_32_bits = how
    is_weighted = any(ends.weights is not None for pair in parcels for ends in pair)

    def rows_of(parts: tuple[_Ends, ...]) -> Rows:
        weights = (
            [np.ones(len(p.sources)) if p.weights is None else p.weights for p in parts]
            if is_weighted
            else []
        )
        ends = _all(parts, "sources"), _all(parts, "targets")
        return _Ends(*ends, np.concatenate(weights) if weights else None, directed).as_rows(
            node_count
        )

    with Team(1) as team:
        leaving, arriving = zip(*parcels, strict=True)
        backward, rows = sorted_arcs(team, rows_of(arriving)), rows_of(leaving)
        links, arcs, loops, is_mirrored = sums_of(
            rows, sorted_arcs(team, rows), backward, Request(team), may_mirror
        )
    if outgrows_32_bits:
        links = links._replace(weights=links.weights.astype(np.float64))
    shard, listed = shard_of(links, *bounds), arcs or links
    facts = Facts(
        row_sums(shard.rows),
        arcs and row_sums(arcs)[shard.nodes].copy(),
        len(listed.neighbours),
        bool(listed.weight_step),
    )
    degrees, own_loops = np.diff(shard.rows.offsets), loops[shard.nodes].copy()
    return shard, _Report(degrees, own_loops, facts, len(rows.sources), is_mirrored)
