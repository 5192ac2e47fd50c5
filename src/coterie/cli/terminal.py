"""Print text that may hold users' names."""

from collections.abc import Iterable
from typing import TextIO


def say(stream: TextIO, lines: Iterable[str]) -> None:
    """Print lines, spelling out what a terminal would obey or the stream cannot encode."""
    encoding = stream.encoding or "utf-8"
    for line in lines:
        visible = "".join(
            c if c.isprintable() else c.encode("unicode_escape").decode() for c in line
        )
        print(
            visible.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
        )
