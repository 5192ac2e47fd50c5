"""Read a table that lies in pieces as if it were one file, deciding once what its columns hold."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from coterie.core.errors import listed
from coterie.core.nodes import Nodes
from coterie.distributed.cluster import Cluster
from coterie.distributed.files import File, Piece, files_of, opened
from coterie.io.assemble import with_checked_weights
from coterie.io.column_names import named_ends
from coterie.io.faults import InputError, decoding, reading
from coterie.io.formats.edge_table import (
    Plan,
    as_declared,
    marked_rows,
    note_comments,
    plan_of,
    planned_rows,
    without_repeated_header,
)
from coterie.io.formats.matrix_table import looks_like_matrix
from coterie.io.formats.table import with_plain_weights
from coterie.io.frames import SAMPLE_ROWS, columns_of, roles_of, row_place, rows_in
from coterie.io.kinds import binary_kind, text_kind
from coterie.io.request import Request
from coterie.io.roles import Roles
from coterie.io.rows import Rows
from coterie.io.source import as_utf8, extension_of
from coterie.io.tables.cells import UnclosedQuoteError, end_of_line
from coterie.io.tables.layout import sniff
from coterie.runtime.arrays import new_indices

PIECE_BYTES, PIECE_ROWS = 2**26, 2**22
_TOP_BYTES = 2**16


# The places and cells of some rows that start with # or %, and may be edges or comments.
Marked = list[tuple[str, list[str]]]


class Source(NamedTuple):
    """`read(piece, plan, request, marked)` gives each piece's rows, and adds to `marked`."""

    read: Callable[[Any, Any, Request, Marked], Rows]
    pieces: list[Any]
    plan: Any
    is_text: bool = False
    # What the opening comment of a text file says.
    directed: Any = None


class _Columns(NamedTuple):
    """The names of the columns that are read, and their roles."""

    names: list[Any]
    roles: Roles


def source_of(cluster: Cluster, edges: Any, request: Request, keeps_marked: bool) -> Source:
    """Look at the top of the edges, and cut them into pieces."""
    if hasattr(edges, "to_delayed") and hasattr(edges, "columns"):
        return _frame_source(cluster, edges, request)
    files = files_of(edges)
    with opened(files[0]) as stream:
        top, extension = stream.read(_TOP_BYTES), extension_of(files[0].path)
        kind = binary_kind(top, extension) or text_kind(top, extension)
        if kind not in ("parquet", "table"):
            raise InputError(f"a cluster reads tables in Parquet or text, and this is {kind}")
    if kind == "table":
        return _text_source(files, request, keeps_marked)
    cuts = cluster.results(cluster.map(_parquet_pieces, files, [PIECE_ROWS] * len(files)))
    pieces = [piece for own in cuts for piece in own]
    first = pieces[0] if pieces else Piece(files[0], 0, 0)
    with opened(first.file) as stream, decoding("Parquet file"):
        table = _parquet_file(stream)
        sample = next(table.iter_batches(SAMPLE_ROWS), table.schema_arrow.empty_table())
        return Source(_parquet_rows, pieces or [first], _columns_in(sample, request))


def _columns_in(sample: Any, request: Request) -> _Columns:
    names, columns = columns_of(sample)
    roles = roles_of(names, columns, request)
    used = [column for column in roles if column is not None]
    places: list[Any] = [None if column is None else used.index(column) for column in roles]
    return _Columns([names[column] for column in used], Roles(*places))


def _typed_rows(table: Any, plan: _Columns, request: Request, rows_before: int = 0) -> Rows:
    names, columns = columns_of(table)
    if missing := [name for name in plan.names if name not in names]:
        raise InputError(f"it has no column {listed(missing)}, which the first part has")
    try:
        rows = rows_in([columns[names.index(name)] for name in plan.names], plan.roles, request)
        return with_checked_weights(rows, request)
    except InputError as error:
        raise _further_down(error, rows_before) from None


def _further_down(error: InputError, offset: int) -> InputError:
    """Count a fault's line or row from the top of its file."""
    return InputError(error.cause, re.sub(r"\d+", lambda at: str(int(at[0]) + offset), error.place))


def _frame_source(cluster: Cluster, frame: Any, request: Request) -> Source:
    partitions = cluster.computed(frame.to_delayed())
    for number, partition in enumerate(partitions):
        (sample,) = cluster.results([cluster.submit(number, _head, partition)])
        if len(sample):
            break
    with reading("The data frame"):
        return Source(_frame_rows, list(enumerate(partitions)), _columns_in(sample, request))


def _head(partition: Any) -> Any:
    return partition.head(SAMPLE_ROWS)


def _frame_rows(piece: tuple[int, Any], plan: _Columns, request: Request, _marked: Marked) -> Rows:
    number, partition = piece
    with reading(f"The data frame, partition {number}"):
        return _typed_rows(partition[plan.names], plan, request)


def _parquet_file(stream: Any) -> Any:
    from pyarrow import parquet

    return parquet.ParquetFile(stream)


def _group_sizes(table: Any) -> list[int]:
    return [table.metadata.row_group(group).num_rows for group in range(table.num_row_groups)]


def _parquet_pieces(file: File, most_rows: int) -> list[Piece]:
    with opened(file) as stream, decoding("Parquet file"):
        sizes = _group_sizes(_parquet_file(stream))
    pieces, start, rows = [], 0, 0
    for stop, size in enumerate(sizes, 1):
        rows += size
        if rows and (stop == len(sizes) or rows + sizes[stop] > most_rows):
            pieces.append(Piece(file, start, stop))
            start, rows = stop, 0
    return pieces


def _parquet_rows(piece: Piece, plan: _Columns, request: Request, _marked: Marked) -> Rows:
    with opened(piece.file) as stream:
        with decoding("Parquet file"):
            whole = _parquet_file(stream)
            table = whole.read_row_groups(range(piece.start, piece.stop), plan.names, False)
            table.validate(full=True)
        return _typed_rows(table, plan, request, sum(_group_sizes(whole)[: piece.start]))


def _text_source(files: list[File], request: Request, keeps_marked: bool) -> Source:
    """Plan by the top of the files joined, so that a short first file decides nothing alone."""
    text, is_wide = b"", False
    for file in files:
        with opened(file) as stream:
            top = stream.read(_TOP_BYTES)
            # In UTF-16, a line does not end at a line feed's byte.
            is_wide |= 0 in top
            own = as_utf8(top if is_wide else top + stream.readline(), replace(request, notes=[]))
        first_line = end_of_line(own, 0)
        text += (own[first_line:] if text.startswith(own[:first_line]) else own) + b"\n"
        if len(text) >= _TOP_BYTES or len(top) == _TOP_BYTES:
            break
    with reading(files[0].path):
        text = with_plain_weights(text, request)
        if len(top) == _TOP_BYTES and text.count(b'"') % 2:  # the top ends inside a cell
            text = text[: text.rfind(b"\n", 0, text.rfind(b'"')) + 1]
        layout = sniff(text, request)
        if not layout.rows or looks_like_matrix(layout, request):
            raise InputError("a cluster needs a table with a row for each edge")
        plan = plan_of(text, layout, request)._replace(keeps_marked=keeps_marked)
        nothing = Rows(Nodes([]), new_indices(0), new_indices(0), None, row_place)
        if (declared := as_declared(nothing, layout, request)).is_two_mode:
            raise InputError("a cluster cannot read a two-mode graph")
    is_whole = is_wide or any("\n" in cell for row in layout.rows for cell in row.cells)
    pieces = [
        Piece(file, start, min(start + step, file.size))
        for file in files
        for step in [file.size if is_whole or file.is_packed else PIECE_BYTES]
        for start in range(0, file.size, step)
    ]
    return Source(_text_rows, pieces, (plan, layout.rows[0].cells), True, declared.directed)


def _text_rows(
    piece: Piece, planned: tuple[Plan, list[str]], request: Request, marked: Marked
) -> Rows:
    """Read the lines that start within the piece."""
    with opened(piece.file) as stream:
        if piece.start:
            stream.seek(piece.start - 1)
            stream.readline()
        start, is_last = stream.tell(), piece.stop == piece.file.size
        data = stream.read(-1 if is_last else max(piece.stop - start, 0))
        data += b"" if is_last or data[-1:] in b"\n" else stream.readline()
        try:
            text = with_plain_weights(as_utf8(data, request), request)
            first_line = 1 if piece.start else _first_edge_line(text, *planned, request)
            plan = planned[0]._replace(first_line=first_line)
            rows, doubtful = planned_rows(
                without_repeated_header(text, plan, request), plan, request
            )
            note_comments(doubtful, request)
            for line, cells in islice(marked_rows(doubtful), SAMPLE_ROWS):
                where = f"{piece.file.path}, {line}" + f" from byte {start:,}" * bool(start)
                marked.append((where, cells))
            return with_checked_weights(rows, request)
        except InputError as error:
            if isinstance(error, UnclosedQuoteError) and not is_last:
                error.cause += "; if the cell has several lines, use Parquet or gzipped files"
            stream.seek(0)
            steps = np.diff([*range(0, start, PIECE_BYTES), start]).tolist()
            lines = sum(stream.read(step).count(b"\n") for step in steps)
            raise _further_down(error, lines) from None


def _first_edge_line(text: bytes, plan: Plan, first_cells: list[str], request: Request) -> int:
    """Skip the titles and the header of a file, which may also have neither."""
    rows = sniff(text, replace(request, delimiter=plan.delimiter, notes=[])).rows
    if not rows:
        return 1
    if plan.header and rows[0].cells == first_cells:
        return rows[0].line + 1
    is_reordered = plan.header and sorted(rows[0].cells) == sorted(first_cells)
    if rows[0].cells != first_cells and (is_reordered or named_ends(rows[0].cells)):
        cause = f"its header is {listed(rows[0].cells)}, but the first file starts with"
        raise InputError(f"{cause} {listed(first_cells)}", f"line {rows[0].line}")
    return rows[0].line if rows[0].cells == first_cells else 1
