"""Tables with a row for each node: attributes, labels and saved results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from coterie.core.errors import quoted
from coterie.core.nodes import Nodes
from coterie.io.faults import InputError
from coterie.io.formats.excel import sheet_as_table
from coterie.io.formats.parquet import parquet_table
from coterie.io.frames import as_list, columns_of
from coterie.io.kinds import binary_kind
from coterie.io.names import is_plain_integer, typed
from coterie.io.request import Request
from coterie.io.roles import simplified
from coterie.io.source import as_utf8
from coterie.io.spreadsheet_text import unguarded
from coterie.io.tables.cells import split
from coterie.io.tables.layout import check_widths, sniff, usual_width
from coterie.io.weights import is_number

_KEY_NAMES = ("node", "id", "nodeid", "name", "vertex", "label")
LABEL_NAMES = ("community", "label", "cluster", "group", "class", "partition", "modularityclass")
_SHEET_NAMES = ("nodes", "communities", "vertices", "labels")


class KeyedTable(NamedTuple):
    """The nodes' names, and the other columns by name."""

    keys: list[Any]
    columns: dict[str, list[Any]]
    # Whether the values are text from a file, which has no types.
    is_text: bool


def table_from_file(data: bytes, extension: str, nodes: Nodes, request: Request) -> KeyedTable:
    """Read delimited text, a workbook or Parquet, naming nodes as `nodes` does."""
    kind = binary_kind(data, extension)
    if kind == "parquet":
        return table_from_frame(parquet_table(data), nodes)
    if kind == "excel":
        text, request = sheet_as_table(data, request, _SHEET_NAMES)
    else:
        text = as_utf8(data, request)
    names, columns = _text_columns(text, nodes, request, is_guarded=kind != "excel")
    return _keyed(names, columns, nodes, is_text=True)


def table_from_frame(frame: Any, nodes: Nodes) -> KeyedTable:
    """Read a data frame. A pandas index that is more than a row count is a column too."""
    if hasattr(frame, "iloc") and type(frame.index).__name__ != "RangeIndex":
        frame = frame.reset_index(allow_duplicates=True)
    names, columns = columns_of(frame)
    return _keyed(list(map(str, names)), list(map(as_list, columns)), nodes, is_text=False)


def _text_columns(
    text: bytes, nodes: Nodes, request: Request, *, is_guarded: bool
) -> tuple[list[str], list[list[Any]]]:
    known = set(map(str, nodes))
    layout = sniff(text, request)
    lines = [line.decode().strip().strip('"') for line in text.splitlines()[1:20]]
    if lines and known.issuperset(filter(None, lines)):  # one column, whose names may hold blanks
        layout = sniff(text, replace(request, delimiter="\t"))
    if not layout.rows:
        raise InputError("it is empty")
    first = layout.rows[0]
    words = {simplified(cell) for cell in first.cells}
    has_header = (words >= {"node", "community"}) or (
        not is_number(first.cells[0])
        and (
            not known.intersection(map(unguarded, first.cells[:2]))
            if known
            else not words.isdisjoint(_KEY_NAMES)
        )
    )
    width = first.filled if has_header else usual_width(layout.rows)
    cells = split(text, layout.delimiter)
    is_comment = cells.is_marked & ((cells.width < width) | (cells.filled > width))
    cells = cells.where((cells.line >= first.line + has_header) & ~is_comment)
    check_widths(cells, width, width)
    columns = [cells.strings(cells.first + column).to_pylist() for column in range(width)]
    if is_guarded:
        columns = [list(map(unguarded, column)) for column in columns]
    return (first.cells[:width] if has_header else [str(at + 1) for at in range(width)]), columns


def _keyed(
    names: Sequence[str], columns: list[list[Any]], nodes: Nodes, *, is_text: bool
) -> KeyedTable:
    """Take as the key the likely column that names the most nodes."""
    if not names:
        raise InputError("it has no columns")
    known = set(map(str, nodes))
    simple = list(map(simplified, names))
    candidates = [simple.index(name) for name in _KEY_NAMES[:-1] if name in simple] or [0]
    if names[0] != "1":
        candidates += range(len(names))
    key = max(candidates, key=lambda at: len(known & set(map(str, columns[at]))))
    keys = columns[key]
    if None in keys or ("" in keys and "" not in known and known):
        raise InputError(f"a row has no node in the column {quoted(names[key])}")
    others = {name: columns[at] for at, name in enumerate(names) if at != key and name}
    if len(others) < sum(bool(name) for at, name in enumerate(names) if at != key):
        raise InputError("two columns have the same name")
    return KeyedTable(matched_names(keys, nodes, is_text=is_text), others, is_text)


def matched_names(names: list[Any], nodes: Nodes, *, is_text: bool = False) -> list[Any]:
    """Return each name as the node that is spelt the same, so that '7' finds the node 7."""
    for name in names:
        if isinstance(name, list | dict):
            raise InputError(f"{quoted(name)} cannot name a node")
    if is_text and all(isinstance(node, int) for node in nodes):
        return (
            [int(name) if is_plain_integer(name) else name for name in names]
            if nodes
            else typed(names)
        )
    by_text = {str(node): node for node in nodes}
    return [name if name in nodes else by_text.get(str(name), name) for name in names]
