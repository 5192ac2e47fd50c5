"""Cut delimited text into cells.

Polars would be the usual tool, but it hangs after a fork, pads short rows in silence, reports no
line numbers and cannot split on runs of blanks.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from coterie.io.arrow import Strings, strings_of, to_arrow
from coterie.io.faults import InputError
from coterie.io.request import Request
from coterie.runtime.arrays import Bytes, Flags, Indices, Integers, new_indices
from coterie.runtime.jit import inlined, kernel

Result = TypeVar("Result")

WHITESPACE = " "
_BLOCK_BYTES = 2**20
_LARGEST_BLOCK_BYTES = 2**31 - 2
_MOST_DIGITS = 18
_LINE_END_PATTERN = re.compile(rb"\r\n?|\n")

# What a byte is to the splitter. All from _DELIMITER on end a cell.
_ORDINARY, _BLANK, _DELIMITER, _BLANK_DELIMITER, _LINE_END = range(5)
_QUOTE, _HASH, _PERCENT, _CR, _LF, _MINUS, _ZERO = b'"#%\r\n-0'
_UNCLOSED, _NOT_QUOTED = -1, -2


class Cells(NamedTuple):
    """The rows of a block that are not empty. Cell c is `data[offsets[c]:offsets[c + 1]]`."""

    data: Bytes
    offsets: Indices
    # By row: its first cell, its count of cells, that count up to the last one that is not
    # empty, its line, and whether it starts with a # or % that may or may not open a comment.
    first: Indices
    width: Indices
    filled: Indices
    line: Indices
    is_marked: Flags

    def where(self, rows: Flags | slice) -> "Cells":
        """Return some of the rows."""
        return Cells(self.data, self.offsets, *(by_row[rows] for by_row in self[2:]))  # type: ignore[arg-type]

    def rows(self) -> Iterator[list[str]]:
        """Yield each row's cells as Python strings."""
        data = self.data.tobytes()
        for first, width in zip(self.first.tolist(), self.width.tolist(), strict=True):
            bounds = self.offsets[first : first + width + 1].tolist()
            yield [data[start:stop].decode() for start, stop in pairwise(bounds)]

    def strings(self, cells: Indices) -> Strings:
        """Return the text of these cells."""
        return strings_of(self.data, self.offsets).take(to_arrow(cells))

    def integers(self, cells: Indices) -> tuple[Integers, int]:
        """Return these cells as integers, and how many come before one that is no plain integer."""
        values = np.empty(len(cells), np.int64)
        return values, _parse_integers(self.data, self.offsets, cells, values)

    def is_empty(self, cells: Indices) -> Flags:
        """Tell which of these cells are empty."""
        return np.equal(self.offsets.take(cells), self.offsets[1:].take(cells))


class UnclosedQuoteError(InputError):
    """A quoted cell runs past the end of its block."""


def split(
    text: bytes | memoryview, delimiter: str, first_line: int = 1, *, comments: bool = True
) -> Cells:
    """Split text that ends at a line's end.

    Blanks around a cell are dropped. With `comments`, so is a line that starts with # or %
    followed by a blank or another such mark.
    """
    if len(text) > _LARGEST_BLOCK_BYTES:
        raise InputError("over 2 GB of it would have to be read in one piece", f"line {first_line}")
    if text[-1:] not in (b"\n", b"\r"):
        text = bytes(text) + b"\n"
    most_rows = len(text) // 2 + 1
    by_row = (new_indices(most_rows) for _ in range(4))
    cells = Cells(
        np.empty(len(text), np.uint8),
        new_indices(len(text) + 1),
        *by_row,
        np.empty(most_rows, np.bool_),
    )  # type: ignore[call-arg,arg-type]
    row_count, cell_count = _split(
        np.frombuffer(text, np.uint8), _kinds(delimiter), comments, first_line, cells
    )
    if cell_count == _UNCLOSED:
        raise UnclosedQuoteError(
            "a quote is opened and never closed", f"line {cells.line[row_count]}"
        )
    offsets = cells.offsets[: cell_count + 1]
    return cells._replace(data=cells.data[: offsets[-1]], offsets=offsets).where(slice(row_count))


def map_blocks(
    text: bytes, delimiter: str, convert: Callable[[Cells], Result], request: Request
) -> list[Result]:
    """Split a text block by block on all threads, and return what `convert` makes of each."""
    cuts = [0]
    while cuts[-1] < len(text):
        cuts.append(end_of_line(text, cuts[-1] + _BLOCK_BYTES))
    view, team = memoryview(text), request.team
    blocks = [view[start:stop] for start, stop in pairwise(cuts)]
    line_counts = team.map(len(text) // 16, _count_lines, blocks)
    first_lines = np.cumsum([1, *line_counts]).tolist()

    def work_on(block: int, stop: int | None = None) -> Result:
        request.report("Reading", block / len(blocks))
        piece = view[cuts[block] : stop or cuts[block + 1]]
        return convert(
            split(piece, delimiter, first_lines[block], comments=request.comments is not False)
        )

    def attempt(block: int) -> Result | InputError:
        try:
            return work_on(block)
        except InputError as error:
            return error

    results: list[Result] = []
    for block, result in enumerate(team.map(len(text) // 4, attempt, range(len(blocks)))):
        if isinstance(result, UnclosedQuoteError):  # the cut may have hit a cell of several lines
            return [*results, work_on(block, len(text))]
        if isinstance(result, InputError):
            raise result
        results.append(result)
    return results


def end_of_line(text: bytes, position: int) -> int:
    """Return the position after the line end that follows a position."""
    match = _LINE_END_PATTERN.search(text, position)
    return match.end() if match else len(text)


@cache
def _kinds(delimiter: str) -> Bytes:
    kinds = np.full(256, _ORDINARY, np.uint8)
    kinds[list(b" \t")] = _BLANK_DELIMITER if delimiter == WHITESPACE else _BLANK
    if delimiter != WHITESPACE:
        kinds[ord(delimiter)] = _DELIMITER
    kinds[[_CR, _LF]] = _LINE_END
    return kinds


def _count_lines(block: memoryview) -> int:
    return _count_line_ends(np.frombuffer(block, np.uint8), 0, len(block))


@kernel
def _count_line_ends(text: Bytes, start: int, stop: int) -> int:
    count = np.int64(start < stop and text[start] in (_CR, _LF))
    for position in range(np.uint64(start + 1), np.uint64(stop)):
        byte, before = text[position], text[position - np.uint64(1)]
        count += (byte == _CR) | ((byte == _LF) & (before != _CR))
    return int(count)


@kernel
def _split(text: Bytes, kinds: Bytes, comments: bool, line: int, cells: Cells) -> tuple[int, int]:
    """Fill `cells`, and return the counts of rows and of cells. The text ends in a line end."""
    position = row = cell = 0
    cells.offsets[0] = 0
    while position < text.size:
        position = _skip_blanks(text, kinds, position)
        first, filled = cell, 0
        cells.line[row] = line
        cells.is_marked[row] = comments and _is_mark(_at(text, position))
        is_open = not (comments and _opens_comment(text, kinds, position))
        while is_open:
            start, written = position, np.int64(cells.offsets[np.uint32(cell)])
            end = _NOT_QUOTED
            if _at(text, position) == _QUOTE:
                position, end = _copy_quoted(text, kinds, start, cells.data, written)
                if end == _UNCLOSED:
                    return row, _UNCLOSED
                line += _count_line_ends(text, start, position)
            if end == _NOT_QUOTED:
                position, end = _copy_bare(text, kinds, start, cells.data, written)
            cell += 1
            cells.offsets[np.uint32(cell)] = end
            filled = cell - first if end > written else filled

            kind = kinds[_at(text, position)]
            is_open = kind != _LINE_END
            if is_open:
                position = _skip_blanks(text, kinds, position + 1)
            if kind == _BLANK_DELIMITER:
                is_remark = _at(text, position) == _HASH and kinds[_at(text, position + 1)] == kind
                is_open = kinds[_at(text, position)] != _LINE_END and not (comments and is_remark)

        while kinds[_at(text, position)] != _LINE_END:
            position += 1
        position += 1
        if position < text.size and _at(text, position - 1) == _CR and _at(text, position) == _LF:
            position += 1
        line += 1
        cells.first[row], cells.width[row], cells.filled[row] = first, cell - first, filled
        row += filled > 0
        cell = cell if filled else first
    return row, cell


@inlined
def _at(text: Bytes, position: int) -> int:
    return text[np.uint32(position)]  # type: ignore[no-any-return]


@inlined
def _is_mark(byte: int) -> bool:
    return (byte == _HASH) | (byte == _PERCENT)


@inlined
def _is_blank(kind: int) -> bool:
    return (kind == _BLANK) | (kind == _BLANK_DELIMITER)


@inlined
def _skip_blanks(text: Bytes, kinds: Bytes, position: int) -> int:
    while _is_blank(kinds[_at(text, position)]):
        position += 1
    return position


@inlined
def _opens_comment(text: Bytes, kinds: Bytes, position: int) -> bool:
    if not _is_mark(_at(text, position)):
        return False
    following = _at(text, position + 1)
    return _is_mark(following) or _is_blank(kinds[following]) or kinds[following] == _LINE_END


@inlined
def _copy_bare(
    text: Bytes, kinds: Bytes, position: int, data: Bytes, written: int
) -> tuple[int, int]:
    """Copy up to the cell's end. Return where that is, and where the copy ends less its blanks."""
    end = written
    while kinds[_at(text, position)] < _DELIMITER:
        data[np.uint32(end)] = _at(text, position)
        position += 1
        end += 1
    while end > written and kinds[_at(data, end - 1)] == _BLANK:
        end -= 1
    return position, end


@inlined
def _copy_quoted(text: Bytes, kinds: Bytes, start: int, data: Bytes, end: int) -> tuple[int, int]:
    """Do as `_copy_bare` from an opening quote. In `"Big" Joe` the quotes are part of the text."""
    position = start + 1
    while position < text.size:
        if _at(text, position) == _QUOTE:
            position += 1
            if _at(text, position) != _QUOTE:
                while kinds[_at(text, position)] == _BLANK:
                    position += 1
                is_cell_end = kinds[_at(text, position)] >= _DELIMITER
                return (position, end) if is_cell_end else (start, _NOT_QUOTED)
        data[np.uint32(end)] = _at(text, position)
        position += 1
        end += 1
    return position, _UNCLOSED


@kernel
def _parse_integers(data: Bytes, offsets: Indices, cells: Indices, values: Integers) -> int:
    for position in range(cells.size):
        start, stop = offsets[cells[position]], offsets[cells[position] + 1]
        is_negative = start < stop and data[start] == _MINUS
        first_digit = np.uint32(start + is_negative)
        digits = np.int64(stop) - first_digit
        if not 0 < digits <= _MOST_DIGITS or (data[first_digit] == _ZERO and stop - start > 1):
            return position
        value, is_stray = 0, False
        for byte in range(first_digit, stop):
            digit = np.uint8(data[byte] - _ZERO)
            is_stray |= digit > 9
            value = value * 10 + digit
        if is_stray:
            return position
        values[position] = -value if is_negative else value
    return cells.size
