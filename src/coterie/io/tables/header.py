"""Tell a header from a first edge."""

import re

from coterie.core.errors import listed
from coterie.io.faults import InputError
from coterie.io.request import Request
from coterie.io.roles import is_weight_like, named_ends, simplified, twin_ends
from coterie.io.tables.cells import split
from coterie.io.tables.layout import Layout, Row, usual_width
from coterie.io.weights import is_number

HEADER_WORDS = frozenset(
    [
        "account",
        "actor",
        "address",
        "airport",
        "alter",
        "article",
        "author",
        "bait",
        "book",
        "buyer",
        "caller",
        "callee",
        "character",
        "child",
        "citing",
        "cited",
        "city",
        "company",
        "country",
        "customer",
        "dest",
        "destination",
        "dst",
        "ego",
        "employee",
        "end",
        "entity",
        "first",
        "followed",
        "followee",
        "follower",
        "friend",
        "from",
        "gene",
        "group",
        "head",
        "id",
        "item",
        "left",
        "manager",
        "member",
        "movie",
        "name",
        "node",
        "object",
        "origin",
        "page",
        "paper",
        "parent",
        "partner",
        "person",
        "player",
        "prey",
        "product",
        "protein",
        "receiver",
        "recipient",
        "right",
        "second",
        "seller",
        "sender",
        "source",
        "src",
        "start",
        "station",
        "student",
        "subject",
        "tail",
        "target",
        "team",
        "term",
        "to",
        "user",
        "vertex",
        "word",
    ]
)
# Below this many rows, a pair of nodes that appears nowhere else is no surprise.
_ROWS_FOR_SURPRISE = 12


def column_names(
    text: bytes, layout: Layout, request: Request
) -> tuple[list[str] | None, list[Row]]:
    """Return the names of the columns, if the table gives them, and the sample's rows of data."""
    first, *body = layout.rows
    if request.header or (request.header is None and _is_header(text, layout, request)):
        names = [first.cells[0].lstrip("#% "), *first.cells[1:]] if first.is_marked else first.cells
        return [""] * _has_row_names(text, first, body) + names, body
    if request.header is None and layout.comments:  # as in SNAP's "# FromNodeId  ToNodeId"
        last_comment = layout.comments[-1].lstrip("#% \t").replace('"', "").encode()
        names = next(split(last_comment, layout.delimiter).rows(), [])
        if len(names) == usual_width(layout.rows) and named_ends(names):
            return names, layout.rows
    return None, layout.rows


def _has_row_names(text: bytes, header: Row, body: list[Row]) -> bool:
    """R quotes its header, and leaves out the name of its first column, the row numbers."""
    return (
        text.startswith(b'"')
        and bool(body)
        and all(len(row.cells) == len(header.cells) + 1 for row in body)
        and len({row.cells[0] for row in body}) == len(body)
    )


def _is_header(text: bytes, layout: Layout, request: Request) -> bool:
    first, *body = layout.rows
    body = [row for row in body if not row.is_marked] or body
    cells, ends = first.cells, first.cells[:2]
    asked = {
        simplified(name)
        for name in (request.source, request.target, request.weight)
        if isinstance(name, str) and not name.isdigit()
    }
    if named_ends(cells) or asked & set(map(simplified, cells)):
        return True
    if first.is_marked and any(map(is_number, [ends[0][1:], *ends[1:]])):
        return False
    if not cells[0] and first.filled > 2:  # an index column
        return True
    if any(map(is_number, ends)) or not all(ends):
        return False
    if any(map(is_weight_like, cells[2:])):
        return True

    is_above_numbers = [_is_above_numbers(cell, at, body) for at, cell in enumerate(cells)]
    if any(is_above_numbers[:2]):
        return True
    if any(cell in row.cells[:2] for row in body for cell in ends):
        return False
    if not layout.is_whole and any(_stands_twice(text, cell) for cell in ends):
        return False
    if any(is_above_numbers):
        return True
    if any(map(is_number, cells)):
        return False
    return _is_header_by_wording(first, body)


def _is_above_numbers(cell: str, column: int, body: list[Row]) -> bool:
    below = [row.cells[column] for row in body if column < len(row.cells) and row.cells[column]]
    # Names may mix words and numbers, but elsewhere a stray word is more likely a fault.
    words_allowed = 0 if column < 2 else len(below) // 3
    words = sum(not is_number(value) for value in below)
    return bool(cell and below) and not is_number(cell) and words <= words_allowed


def _stands_twice(text: bytes, cell: str) -> bool:
    as_whole_cell = re.escape(cell.encode()) + rb'(?=["\s,;|]|$)'
    found = (
        match
        for match in re.finditer(as_whole_cell, text)
        if not match.start() or text[match.start() - 1] in b'"\r\n\t ,;|#%'
    )
    return next(found, None) is not None and next(found, None) is not None


def _shape(name: str) -> str:
    """Reduce `Ann Lee` and `Bob Smith` to `Aa Aa`, and `n12` to `a0`."""
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in name
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _words(cell: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", cell)}


def _is_header_by_wording(first: Row, body: list[Row]) -> bool:
    """Decide on two words that stand nowhere else in a table of words."""
    ends = first.cells[:2]
    names = [cell for row in body for cell in row.cells[:2]]
    words_below = set().union(*map(_words, names))
    own_words = [_words(cell) - words_below for cell in ends]
    if all(words & HEADER_WORDS for words in own_words):
        return True
    if not body:
        return False
    shapes_below = set(map(_shape, names))
    are_codes_below = all("0" in shape for shape in shapes_below)
    stands_out = twin_ends(ends) or (are_codes_below and "0" not in _shape("".join(ends)))
    if stands_out and all(own_words) and not shapes_below.issuperset(map(_shape, ends)):
        return True
    lone_pairs = sum(all(names.count(cell) == 1 for cell in row.cells[:2]) for row in body)
    is_surprise = len(body) >= _ROWS_FOR_SURPRISE and not lone_pairs and all(own_words)
    is_unlike = not any(_shape(cell) in shapes_below for cell in ends) and len(body) > 1
    if is_surprise or is_unlike:
        raise InputError(
            f"{listed(ends)} may be a header or an edge; "
            "say which with header=True or False (--header or --no-header)",
            f"line {first.line}",
        )
    return False
