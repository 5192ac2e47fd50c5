"""Work out a table's delimiter, width and first row from its opening lines."""

import re
from collections import Counter
from typing import NamedTuple

from coterie.core.errors import counted, quoted
from coterie.io.faults import InputError
from coterie.io.request import Request
from coterie.io.roles import named_ends
from coterie.io.tables.cells import WHITESPACE, Cells, UnclosedQuoteError, end_of_line, split
from coterie.io.weights import is_number

_SAMPLE_BYTES = 2**15
_SAMPLE_ROWS, _LEAST_SAMPLE_ROWS = 200, 8
_MOST_TITLE_ROWS = 30
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "whitespace": WHITESPACE}
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[\r\n]', re.IGNORECASE)


class Row(NamedTuple):
    """A row of the sample."""

    line: int
    cells: list[str]
    filled: int
    is_marked: bool


class Layout(NamedTuple):
    """A table's opening rows, from its header or first data on."""

    delimiter: str
    rows: list[Row]
    # The comment lines above the table, as they stand.
    comments: list[str]
    is_whole: bool


def sniff(text: bytes, request: Request) -> Layout:
    """Look at the top of a table."""
    hint = _EXCEL_HINT.match(text)
    asked = request.delimiter or (hint[1].decode(errors="replace") if hint else None)
    delimiters = [_checked(asked)] if asked else ["\t", ";", ",", "|", WHITESPACE]
    size = _SAMPLE_BYTES
    while True:
        top = text[: end_of_line(text, size)]
        samples = {delimiter: _sample(top, delimiter, request) for delimiter in delimiters}
        delimiter = _likeliest(samples)
        rows = [row for row in samples[delimiter] if not (hint and row.line == 1)]
        if len(rows) >= _LEAST_SAMPLE_ROWS or len(top) == len(text):
            break
        size *= 8
    if len(top) == len(text):
        split(top, delimiter, comments=request.comments is not False)  # reports an open quote
    is_whole = len(top) == len(text) and len(rows) < _SAMPLE_ROWS
    rows = _without_titles(rows, request)
    above = top.splitlines()[: rows[0].line - 1] if rows else []
    comments = [line.decode().strip() for line in above if line.lstrip().startswith((b"#", b"%"))]
    return Layout(delimiter, rows, comments, is_whole)


def usual_width(rows: list[Row]) -> int:
    """Return the commonest count of filled cells."""
    plain = [row for row in rows if not row.is_marked] or rows
    return Counter(row.filled for row in plain).most_common(1)[0][0] if rows else 0


def check_widths(cells: Cells, least: int, most: int) -> None:
    """Refuse a row with fewer cells than `least`, or with more filled ones than `most`."""
    is_ragged = (cells.width < least) | (cells.filled > most)
    if is_ragged.any():
        row = is_ragged.argmax()
        found = counted(int(cells.width[row]), "field")
        raise InputError(
            f"this row has {found}, but the table has {least}", f"line {cells.line[row]}"
        )


def _checked(delimiter: str) -> str:
    delimiter = _DELIMITER_NAMES.get(delimiter, delimiter)
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise InputError(f"the delimiter must be one ASCII character, not {quoted(delimiter)}")
    return delimiter


def _sample(top: bytes, delimiter: str, request: Request) -> list[Row]:
    comments = request.comments is not False
    try:
        cells = split(top, delimiter, comments=comments)
    except UnclosedQuoteError:  # perhaps only by this delimiter, or only within the sample
        cells = split(top + b'"', delimiter, comments=comments)
    cells = cells.where(slice(_SAMPLE_ROWS))
    by_row = cells.line.tolist(), cells.rows(), cells.filled.tolist(), cells.is_marked.tolist()
    return [Row(*fields) for fields in zip(*by_row, strict=True)]


def _likeliest(samples: dict[str, list[Row]]) -> str:
    """Prefer a delimiter that reveals a header, then marks to blanks, which names may hold."""
    if len(samples) == 1:
        return next(iter(samples))
    for delimiter, rows in samples.items():
        if any(named_ends(row.cells) and not row.is_marked for row in rows[:_MOST_TITLE_ROWS]):
            return delimiter
    blanks = _unmarked(samples[WHITESPACE])
    are_blanks_even = len({row.filled for row in blanks}) == 1 and blanks[0].filled > 1
    if are_blanks_even and all(_is_numbers_between_blanks(row.cells) for row in blanks):
        return WHITESPACE
    for delimiter, sample in samples.items():
        rows = _unmarked(sample)
        widths = [len(row.cells) for row in rows]
        if 2 * sum(width > 1 for width in widths) < len(rows) or not rows:
            continue
        is_doubtful = delimiter == "|" or (delimiter == "\t" and len(set(widths)) > 1)
        if not (is_doubtful and are_blanks_even):
            return delimiter
    return WHITESPACE


def _unmarked(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.is_marked] or rows


def _is_numbers_between_blanks(cells: list[str]) -> bool:
    """Accept `1 2<tab>3` and `a b 0,5`, which a tab or a comma would split wrongly."""
    ends, rest = cells[:2], cells[2:]
    if any(mark in end for end in ends for mark in ",;") or not all(map(is_number, rest)):
        return False
    return all(map(is_number, ends)) or any("," in cell for cell in rest)


def _without_titles(rows: list[Row], request: Request) -> list[Row]:
    """Drop what stands above a header, or above numbers. Other short rows are ragged data."""
    width = usual_width(rows[len(rows) // 2 :])
    top = rows[:_MOST_TITLE_ROWS]
    start = next((at for at, row in enumerate(top) if _is_header_line(row, width)), None)
    if start is None or any(
        _is_full(row, width) and is_number(row.cells[0]) for row in top[:start]
    ):
        start = next((at for at, row in enumerate(top) if not _may_be_title(row, width)), 0)
    titles = [row for row in rows[:start] if not row.is_marked]
    if titles:
        request.note(
            f"Skipped {counted(len(titles), 'line')} above the table, from {quoted(titles[0].cells[0])}."
        )
    return rows[start:]


def _is_header_line(row: Row, width: int) -> bool:
    return named_ends(row.cells) is not None and not (row.is_marked and row.filled != width)


def _is_full(row: Row, width: int) -> bool:
    return row.filled == width and not row.is_marked


def _may_be_title(row: Row, width: int) -> bool:
    if row.is_marked:
        return row.filled != width
    filled = [cell for cell in row.cells if cell]
    if any(map(is_number, filled[:1])):
        return False
    return (
        (len(filled) == 1 and width > 1 and len(filled[0].split()) > 1)
        or row.filled > 2 * width + 1
        or (len(filled) == 1 and width > 2)
    )
