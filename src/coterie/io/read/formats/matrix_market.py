"""Matrix Market files."""

import io
import os
import re
import threading
from dataclasses import replace
from typing import Any

from coterie.io.edges.matrices import matrix_rows
from coterie.io.edges.rows import MAX_UNLISTED_NODES, Rows, check_declared_count
from coterie.io.errors import InputError, decoding
from coterie.io.read.formats.lines import with_line_feeds
from coterie.io.read.formats.table import read_table
from coterie.io.request import Request
from coterie.runtime.cores import usable_cores
from coterie.runtime.threads import Team

# Network Repository writes the banner with one percent sign.
_BANNER = re.compile(rb"\A\s*%+\s*MatrixMarket", re.IGNORECASE)
_COMMENTS = re.compile(rb"(?:\s*%[^\n]*)+")
_ENTRY = re.compile(rb"^[ \t]*([0-9]+)[ \t]+([0-9]+)", re.MULTILINE)
_SIZE = re.compile(rb"\s*+([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*\n")
_PAIR = re.compile(rb"\s*+[0-9]+[ \t]+[0-9]+[ \t]*\n")
_LINE_FEED = ord("\n")

# SciPy's thread limit belongs to the whole process, so one call at a time may set and restore it.
_limit_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while it is held
    os.register_at_fork(
        before=_limit_lock.acquire,
        after_in_parent=_limit_lock.release,
        after_in_child=_limit_lock.release,
    )


def read_matrix_market(text: bytes, request: Request) -> Rows:
    """Read a matrix, whose nodes are numbered from 1 as in the file."""
    text = with_line_feeds(text) + b"\n"
    if _BANNER.match(text):
        return _matrix_rows(_with_size_line(_BANNER.sub(b"%%MatrixMarket", text)), request)
    start = _comments_end(text)
    size = _SIZE.match(text, start)
    if not (size and int(size[3]) == _row_count(text, size.end())):
        return read_table(text, request)  # Network Repository gives plain lists this extension too
    field = b"pattern" if _PAIR.match(text, size.end()) else b"real"
    banner = b"%%MatrixMarket matrix coordinate " + field + b" general\n"
    rows = _matrix_rows(banner + text, request, added_lines=1)
    # Only a banner can tell one triangle of a symmetric matrix from a directed graph.
    return replace(rows, is_matrix=False)


def _comments_end(text: bytes) -> int:
    comments = _COMMENTS.match(text)
    return comments.end() if comments else 0


def _row_count(text: bytes, start: int) -> int:
    return len(_ENTRY.findall(text, start))


def _with_size_line(text: bytes) -> bytes:
    """Restore the line with the size, which Network Repository has turned into a comment."""
    end = _comments_end(text)
    start = text.rfind(b"%", 0, end)
    comment = _SIZE.fullmatch(text, start + 1, end + 1)
    if not comment:
        return text
    count, size = _row_count(text, end), _SIZE.match(text, end)
    if size and int(size[3]) == count - 1:
        return text
    numbers = list(comment.groups())
    if int(numbers[0]) == count != int(numbers[2]):  # KONECT puts the number of entries first
        numbers.append(numbers.pop(0))
    return text[:start].rstrip(b"%") + b" ".join(numbers) + text[end:]


def _matrix_rows(text: bytes, request: Request, added_lines: int = 0) -> Rows:
    from scipy.io import mminfo

    with decoding("Matrix Market file"):
        height, width, entries, _, field, _ = mminfo(io.BytesIO(text))
        _refuse_stray_characters(text, field, added_lines)
        check_declared_count(entries, "entries", 2 * len(text))
        check_declared_count(max(height, width), "nodes", MAX_UNLISTED_NODES + len(text))
        matrix = _parse(text, request.team)
    column_names = None if height == width else range(1, width + 1)
    rows = matrix_rows(matrix, request, range(1, height + 1), column_names)

    def place(entry: int) -> str:
        # In a two-mode matrix, the nodes of the columns follow those of the rows.
        first_column = 0 if height == width else height
        pair = int(rows.sources[entry]) + 1, int(rows.targets[entry]) + 1 - first_column
        _, *listed = _ENTRY.finditer(text)
        found = (match for match in listed if (int(match[1]), int(match[2])) in (pair, pair[::-1]))
        match = next(found, None)
        return _line_at(text, match.start(), added_lines) if match else rows.place(entry)

    return replace(rows, place=place)


def _parse(text: bytes, team: Team) -> Any:
    """Return the matrix, parsed on no more threads than the team has.

    Call `mminfo` first. It loads SciPy's parser, which threadpoolctl cannot find before that.
    """
    from scipy.io import mmread
    from threadpoolctl import ThreadpoolController

    if team.size >= usable_cores():
        return mmread(io.BytesIO(text), spmatrix=False)
    parser = ThreadpoolController().select(internal_api="scipy_mmio")
    with _limit_lock, parser.limit(limits=team.size):
        return mmread(io.BytesIO(text), spmatrix=False)


def _line_at(text: bytes, position: int, added_lines: int) -> str:
    return f"line {text.count(_LINE_FEED, 0, position) + 1 - added_lines}"


def _refuse_stray_characters(text: bytes, field: str, added_lines: int) -> None:
    """Refuse stray characters, at which SciPy would stop reading a value and take 1,5 for 1."""
    start = _comments_end(text)
    allowed = b"0123456789+- \t\n"
    if field != "integer":
        allowed += b".eEnaNAifIFtyTY"  # as in 1.5e3, NaN and Infinity
    if strays := text[start:].translate(None, allowed):
        place = _line_at(text, text.index(strays[:1], start), added_lines)
        raise InputError(f"this is not a number of the type {field!r}", place)
