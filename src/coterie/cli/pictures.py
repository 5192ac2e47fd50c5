"""`-o` for the commands whose only files are pictures."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from coterie.cli.terminal import written_lines
from coterie.plot.canvas import PICTURE_EXTENSIONS, write_picture
from coterie.saving import write_whole


def save_pictures(parsed: argparse.Namespace, plot: Callable[..., Any], subject: Any) -> list[str]:
    """Draw a plot into each file, and return the lines that say so."""
    writer = partial(write_picture, [partial(plot, subject)])
    write_whole(dict.fromkeys(parsed.output, writer), PICTURE_EXTENSIONS)
    return written_lines(parsed.output)
