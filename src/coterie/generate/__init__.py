"""Random graphs. `lfr` and `planted` each return a graph and its true partition."""

from coterie.generate.benchmark import lfr
from coterie.generate.blocks import planted

__all__ = ["lfr", "planted"]
