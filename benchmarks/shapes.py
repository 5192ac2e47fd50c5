"""Inputs that no constant was chosen on, as tables of edges."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import coterie as co


def _table(sources: np.ndarray, targets: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"source": sources, "target": targets}, dtype=np.int64)


def _groups(node_count: int) -> pd.DataFrame:
    """Five edges a node, most of them within a window whose width has a long tail."""
    random = np.random.default_rng(1)
    sources = np.arange(5 * node_count) // 5
    width = 2 ** (3 + random.geometric(0.5, len(sources)).clip(max=24))
    targets = (sources // width * width + random.integers(0, width)) % node_count
    pairs = np.unique(np.sort([sources, targets], axis=0)[:, sources != targets], axis=1)
    return _table(*random.permutation(node_count)[random.permutation(pairs.T)].T)


def _weighted() -> pd.DataFrame:
    table = _groups(20_000)
    return table.assign(weight=np.random.default_rng(1).lognormal(size=len(table)))


def _hub() -> pd.DataFrame:
    return pd.concat([_groups(20_000), _table(np.full(100_000, 100_000), np.arange(100_000))])


def _grid(side: int = 320) -> pd.DataFrame:
    nodes = np.arange(side * side).reshape(side, side)
    return _table(np.append(nodes[:-1], nodes[:, :-1]), np.append(nodes[1:], nodes[:, 1:]))


def _components() -> pd.DataFrame:
    nodes = np.arange(300_000)
    return _table(nodes, nodes // 3 * 3 + (nodes + 1) % 3)


def _dense() -> pd.DataFrame:
    return _table(*np.nonzero(np.triu(np.random.default_rng(1).random((700, 700)) < 0.5, 1)))


SHAPES: dict[str, Callable[[], pd.DataFrame]] = {
    "tiny": lambda: _groups(50),
    "usual": lambda: _groups(20_000),
    "large": lambda: _groups(200_000),
    "weighted": _weighted,
    "directed": lambda: _groups(20_000),
    "named": lambda: _groups(20_000).astype(str).radd("user "),
    "hub": _hub,
    "path": lambda: _table(np.arange(100_000), np.arange(1, 100_001)),
    "grid": _grid,
    "components": _components,
    "dense": _dense,
}


def graph_of(shape: str) -> co.Graph:
    """Return a shape as a graph."""
    return co.as_graph(SHAPES[shape](), directed=shape == "directed")
