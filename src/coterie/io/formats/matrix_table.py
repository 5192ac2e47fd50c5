"""Delimited text that holds an adjacency matrix, with or without labels."""

from typing import Any

import numpy as np

from coterie.io.faults import InputError
from coterie.io.matrices import labelled_matrix_rows, matrix_rows
from coterie.io.names import typed
from coterie.io.request import Request
from coterie.io.roles import is_weight_like, named_ends
from coterie.io.rows import Rows
from coterie.io.tables.cells import Cells, map_blocks
from coterie.io.tables.layout import Layout, Row, check_widths
from coterie.io.weights import floats_from_strings, is_number

_WIDEST_EDGE_ROW = 4
_NO_EDGE = ("", "-")


def looks_like_matrix(layout: Layout, request: Request) -> bool:
    """Tell a matrix from a table of edges."""
    header, *body = layout.rows
    if not body or named_ends(header.cells) or (request.source, request.target) != (None, None):
        return False
    values = [cell for row in body for cell in row.cells[1:] if cell not in _NO_EDGE]
    if 2 * sum(map(is_number, values[:1000])) < len(values[:1000]):
        return False
    if _is_unlabelled(layout):
        return _is_square_of_numbers(layout)

    row_names, column_names = [row.cells[0] for row in body], _column_names(header, body)
    if len(set(row_names)) < len(row_names) or len(column_names) < 2:
        return False
    if 2 * len(set(row_names) & set(column_names)) > len(row_names) and len(body) > 1:
        return (
            not any(map(is_number, header.cells[2:3]))
            or not header.cells[0]
            or row_names == column_names[: len(body)]
        )
    return _is_two_mode(header, body, values)


def _is_unlabelled(layout: Layout) -> bool:
    header, *body = layout.rows
    return all(map(is_number, header.cells)) and len(body[0].cells) == len(header.cells)


def _is_square_of_numbers(layout: Layout) -> bool:
    grid = [row.cells for row in layout.rows]
    width = len(grid[0])
    if not layout.is_whole:
        return width >= len(grid) > _WIDEST_EDGE_ROW
    if width < 3 or len(grid) != width or any(len(cells) != width for cells in grid):
        return False
    return width > _WIDEST_EDGE_ROW or grid == [list(column) for column in zip(*grid, strict=True)]


def _is_two_mode(header: Row, body: list[Row], values: list[str]) -> bool:
    row_names = [row.cells[0] for row in body]
    is_incidence = set(values) <= {"0", "1", "0.0", "1.0"}
    is_narrow = len(body[0].cells) <= _WIDEST_EDGE_ROW
    if any(map(is_weight_like, header.cells)) or not all(map(is_number, values[:1000])):
        return False
    if not header.cells[0] or len(header.cells) < len(body[0].cells):
        is_index_column = is_narrow and all(map(is_number, row_names))
        return is_incidence or not is_index_column
    if any(map(is_number, [*row_names, *header.cells[1:2]])) or (is_narrow and not is_incidence):
        return False
    if not is_incidence:
        raise InputError(
            "this may be a two-mode matrix or a table of edges; "
            "say which with format='matrix' or 'edges' (--format)"
        )
    return True


def _column_names(header: Row, body: list[Row]) -> list[str]:
    """Drop the corner cell, unless the header is a cell short, as R writes it."""
    width = max(row.filled for row in body)
    is_short = len(header.cells) == width - 1 and all(len(row.cells) >= width for row in body)
    return header.cells[int(not is_short) : header.filled]


def read_matrix_table(text: bytes, layout: Layout, request: Request) -> Rows:
    """Read a matrix. An empty cell is no edge."""
    from scipy import sparse

    header, *body = layout.rows
    if not body:
        raise InputError("the matrix has only one row", f"line {header.line}")
    is_labelled = not _is_unlabelled(layout) if request.header is None else request.header
    column_names = _column_names(header, body) if is_labelled else header.cells
    width = len(column_names)

    def entries(cells: Cells) -> tuple[Any, ...]:
        cells = cells.where(cells.line >= header.line + is_labelled)
        check_widths(cells, width + is_labelled, width + is_labelled)
        picks = cells.first[:, None] + np.arange(is_labelled, width + is_labelled, dtype=np.uint32)
        starts = cells.offsets[picks]
        lengths = cells.offsets[picks + 1] - starts
        is_nothing = (lengths == 0) | (
            (lengths == 1)
            & np.isin(
                cells.data.take(starts, mode="clip") if len(cells.data) else starts, list(b"0-")
            )
        )
        rows, columns = np.nonzero(~is_nothing)
        values = cells.strings(picks[rows, columns])
        return (
            cells.strings(cells.first.copy()).to_pylist(),
            cells.line.copy(),
            cells.line[rows],
            columns,
            values,
        )

    names, lines, entry_lines, columns, values = zip(
        *map_blocks(text, layout.delimiter, entries, request), strict=True
    )
    row_lines, entry_line = np.concatenate(lines), np.concatenate(entry_lines)
    weights = floats_from_strings(
        list(values),
        lambda entry: f"line {entry_line[entry]}",
        request,
        semicolons=layout.delimiter == ";",
    )
    positions = np.searchsorted(row_lines, entry_line), np.concatenate(columns)
    matrix = sparse.csr_array((weights, positions), shape=(len(row_lines), width))

    def place(row: int) -> str:
        return f"line {row_lines[row]}"

    request.note("The table was read as an adjacency matrix.")
    if not is_labelled:
        return matrix_rows(matrix, request, row_place=place)
    row_names = [name for block in names for name in block]
    all_names = typed(row_names + column_names)
    return labelled_matrix_rows(
        matrix, request, all_names[: len(row_names)], all_names[len(row_names) :], place
    )
