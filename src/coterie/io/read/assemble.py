"""Build a `Graph` from `Rows`. Weights, repeated edges and directions are interpreted only here."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coterie.core.graph import Graph
from coterie.core.sorting import transposed
from coterie.core.wording import counted, quoted
from coterie.io.columns.column_names import are_paired
from coterie.io.columns.weights import IGNORE_WEIGHTS, missing_weight
from coterie.io.edges.repeats import (
    combine_edges,
    counts_zeros,
    note_repeats,
    repeats_rule,
    sorted_arcs,
    without_zeros,
)
from coterie.io.edges.rows import Rows
from coterie.io.edges.two_mode import (
    has_ends_as_modes,
    has_modes_in_attribute,
    with_ends_as_modes,
    with_modes,
)
from coterie.io.errors import InputError
from coterie.io.notes import NoteKind, Notes
from coterie.io.questions import AmbiguityError, Reading, read_or_ask
from coterie.io.read.node_table import with_node_table
from coterie.io.request import Request
from coterie.runtime.arrays import Floats
from coterie.runtime.errors import CoterieError
from coterie.runtime.memory import release_free_memory

# Parsing leaves its freed blocks in the heap, where the graph's large arrays cannot reuse them.
# From this many rows on, they are worth giving back.
_MANY_ROWS = 20_000_000
# Edge ends are counted in 32 bits, and the engine needs an eighth of that range to spare.
MAX_EDGES = 1_800_000_000
_COMBINED = {"sum": "summed", "max": "merged", "mean": "averaged"}
_BARBER_NOTE = "Its modularity is Barber's, which expects no edges within a mode."


def assemble_or_ask(rows_of: Callable[[Request], Rows], request: Request) -> Graph:
    """Return the graph of the rows, or raise with the readings that work and their sizes."""
    return read_or_ask(
        lambda request: assemble(rows_of(request), request),
        request,
        lambda graph: f"{counted(graph.n_nodes, 'node')} and {counted(graph.n_edges, 'edge')}",
    )


def assemble(rows: Rows, request: Request) -> Graph:
    """Check the rows and combine them into a graph."""
    request.report("Building the graph", 0.0)
    rows = with_modes(with_checked_weights(_with_all_nodes(rows, request), request), request)
    is_signed = rows.weights is not None and rows.weights.min(initial=0) < 0
    if rows.is_two_mode and (is_signed or request.directed):
        if request.bipartite:
            raise InputError("a two-mode graph can have neither negative weights nor directions")
        request.note("With negative weights or directions, it is scored as an ordinary graph.")
        rows = replace(rows, is_two_mode=False)
    if rows.is_two_mode:
        request.note(_BARBER_NOTE)
        request = replace(request, directed=False)
    rows = with_one_direction(rows, request)
    if len(rows.sources) > MAX_EDGES:
        raise InputError(f"it has more than the {MAX_EDGES:,} edges that a graph can hold")

    if len(rows.sources) > _MANY_ROWS:
        release_free_memory()
    forward = sorted_arcs(request.team, rows)
    request.report("Building the graph", 0.5)
    links, arcs, loops, is_mirrored, zero_count = combine_edges(
        rows, forward, transposed(request.team, forward), request
    )
    if not rows.is_matrix:
        pair_count = len(arcs.neighbours) if arcs else len(links.neighbours) // 2
        note_repeats(request, len(rows.sources), pair_count, loops, is_mirrored, zero_count)
    elif not (rows.directed or is_mirrored):
        outcome = "the graph is directed"
        if not arcs:
            outcome = f"its two directions were {_COMBINED[repeats_rule(request)]}"
        request.note(f"The matrix is not symmetric, so {outcome}.")
    note_loops(request, loops)
    if is_signed:
        links, arcs = without_zeros(links), arcs and without_zeros(arcs)
    graph = Graph(rows.nodes, links, arcs, loops, (), rows.attributes, rows.is_two_mode)
    if is_signed and (note := modularity_note(graph)):
        request.note(note)
    return replace(graph, notes=tuple(request.notes))


def _with_all_nodes(rows: Rows, request: Request) -> Rows:
    """Give each end nodes of its own if the ends are the modes, and add the node table."""
    if has_ends_as_modes(rows, request) and not _has_modes_in_node_table(rows, request):
        rows = with_ends_as_modes(rows)
    if request.nodes is not None:
        rows = with_node_table(rows, request)
    if rows.is_two_mode and (titles := rows.nodes.column_titles):
        request.note(
            f"{' and '.join(map(quoted, titles))} share ids, so each node is a pair such as "
            f"{quoted(rows.nodes[0])}."
        )
    return rows


def _has_modes_in_node_table(rows: Rows, request: Request) -> bool:
    """Tell whether the node table takes each name for one node, and gives it a mode that fits."""
    if request.nodes is None or (rows.end_titles and not are_paired(*rows.end_titles)):
        return False
    try:
        trial = with_node_table(rows, replace(request, notes=Notes()))
    except CoterieError:  # it may list an id once for each column
        return False
    return has_modes_in_attribute(trial, request)


def modularity_note(graph: Graph) -> str | None:
    """Return the note that says which modularity scores a graph, unless it is the ordinary one."""
    if graph.bipartite:
        return _BARBER_NOTE
    if not graph.signed:
        return None
    directions = ", with directions summed" if graph.directed else ""
    return f"Its modularity is the signed one{directions}."


def note_loops(request: Request, loops: Floats) -> None:
    """Add a note with the number of self-loops, if there are any."""
    if loops.any():
        request.note(f"Kept {counted(int(np.count_nonzero(loops)), 'self-loop')}.")


def check_total(weights: Floats) -> None:
    """Refuse weights whose sums would overflow."""
    with np.errstate(over="ignore"):
        if np.isinf(weights.sum() * 4):
            raise InputError("the weights add up to more than a float can hold; scale them down")


def without_unwanted_loops(rows: Rows, request: Request) -> Rows:
    """Drop the rows from a node to itself, if the user asked for that. The nodes stay."""
    if request.self_loops is not False or (kept := rows.sources != rows.targets).all():
        return rows
    request.note(NoteKind.DROPPED_LOOPS, int((~kept).sum()))
    return rows.where(kept)


def with_checked_weights(rows: Rows, request: Request) -> Rows:
    """Refuse invalid weights, drop the rows that add nothing, and drop the weights if all are 1."""
    rows = without_unwanted_loops(rows, request)
    weights = rows.weights
    if weights is None:
        return rows
    lowest, highest = weights.min(initial=1), weights.max(initial=1)
    min_allowed = -np.finfo(np.float64).max if request.signed else 0
    if not (lowest >= min_allowed and highest < np.inf):
        raise _bad_weight(rows, weights, min_allowed, request)
    check_total(np.abs(weights) if lowest < 0 else weights)
    if lowest == highest:
        return replace(rows, weights=None)
    if lowest > 0 or weights.all() or (counts_zeros(request) and not rows.is_matrix):
        return rows
    kept = weights != 0
    request.note(NoteKind.ZERO_WEIGHTS, int((~kept).sum()))
    return rows.where(kept)


def _bad_weight(rows: Rows, weights: Floats, min_allowed: float, request: Request) -> InputError:
    row = int(np.argmin((weights >= min_allowed) & np.isfinite(weights)))
    source, target = (quoted(rows.nodes[ends[row]]) for ends in (rows.sources, rows.targets))
    weight, place = weights[row], rows.place(row)
    cause = f"the edge from {source} to {target} has the weight {weight:g}, which is"
    # Without its weights, a matrix would still not say whether the edge exists.
    if np.isnan(weight) and not (rows.is_matrix or (rows.is_two_mode and not rows.end_titles)):
        return missing_weight(f"{cause} not a finite number", place)
    if not np.isfinite(weight):
        return InputError(f"{cause} not a finite number", place)
    readings = [IGNORE_WEIGHTS]
    if request.can_be_signed and not request.bipartite:
        readings.insert(0, Reading("Negative weights are negative ties.", {"signed": True}))
    return AmbiguityError(f"{cause} negative", readings, place=place)


def with_one_direction(rows: Rows, request: Request) -> Rows:
    """Make all rows directed or all undirected. An undirected edge among arcs becomes two arcs."""
    has_arcs = rows.directed is not None and bool(np.any(rows.directed))
    directed = has_arcs if request.directed is None else request.directed
    if has_arcs and not directed:
        request.note("The directions of the edges were dropped, as asked.")
    if not directed or rows.directed is None or np.all(rows.directed):
        return replace(rows, directed=directed)
    request.note("Each undirected edge became an arc in each direction.")
    two_way = np.logical_not(rows.directed) & (rows.sources != rows.targets)
    return replace(
        rows,
        sources=np.concatenate([rows.sources, rows.targets[two_way]]),
        targets=np.concatenate([rows.targets, rows.sources[two_way]]),
        weights=None if rows.weights is None else np.append(rows.weights, rows.weights[two_way]),
        directed=True,
    )
