"""Turn any description of a partition into one label for each of a graph's nodes."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from coterie.core.errors import CoterieError, counted, quoted
from coterie.core.nodes import Nodes
from coterie.core.partition import Partition
from coterie.runtime.arrays import Indices, Numbers, new_indices
from coterie.runtime.grouping import renumber


def labels_for(nodes: Nodes, partition: Any) -> Indices:
    """Return new labels, numbered by first appearance, so that every form gives the same ones."""
    try:
        labels = _codes_in_node_order(nodes, partition)
    except TypeError:
        raise CoterieError(
            "A partition is a Partition, a label for each node, a dict of node to label, or a "
            f"list of sets of nodes, not {quoted(partition)}."
        ) from None
    renumber(labels, int(labels.max(initial=0)) + 1)
    return labels


def _codes_in_node_order(nodes: Nodes, partition: Any) -> Indices:
    if isinstance(partition, Partition):
        codes = _codes(partition.labels)
        return codes if partition.nodes == nodes else _matched(nodes, partition.nodes, codes)
    if isinstance(partition, Mapping):
        return _matched(nodes, partition.keys(), _codes(partition.values()))
    if {"node", "community"} <= set(getattr(partition, "columns", ())):
        return _matched(
            nodes, partition["node"].to_list(), _codes(partition["community"].to_list())
        )
    if _is_indexed_by_node(nodes, partition):
        return _matched(nodes, partition.index, _codes(np.asarray(partition)))

    items = np.asarray(partition) if hasattr(partition, "__array__") else list(partition)
    if len(items) and isinstance(items[0], Collection) and not isinstance(items[0], str | bytes):
        codes = np.repeat(np.arange(len(items)), [len(members) for members in items])
        return _matched(nodes, list(chain.from_iterable(items)), _codes(codes))
    if len(items) != len(nodes):
        raise CoterieError(
            f"The partition has {counted(len(items), 'label')}, "
            f"but the graph has {counted(len(nodes), 'node')}."
        )
    return _codes(items)


def _is_indexed_by_node(nodes: Nodes, partition: Any) -> bool:
    """Tell a pandas Series of labels by name from one whose index only counts its rows."""
    if not hasattr(partition, "iloc"):
        return False
    return type(partition.index).__name__ != "RangeIndex" or all(
        name in nodes for name in partition.index
    )


def _codes(labels: Iterable[Hashable] | Numbers) -> Indices:
    if isinstance(labels, np.ndarray):
        if labels.dtype.kind in "iu" and ((labels >= 0) & (labels < len(labels))).all():
            return labels.astype(np.uint32)
        labels = labels.tolist()
    code_of: dict[Hashable, int] = {}
    codes = np.fromiter((code_of.setdefault(label, len(code_of)) for label in labels), np.uint32)
    if any(label is None or label != label for label in code_of):  # finds NaN
        raise CoterieError("The partition leaves some nodes without a label (None or NaN).")
    return codes


def _matched(nodes: Nodes, names: Collection[Hashable], codes: Indices) -> Indices:
    positions = nodes.positions(names)
    mentions = np.bincount(positions[positions >= 0], minlength=len(nodes))
    faults = [
        f"{verb} {counted(len(found), 'node')}{clause} (such as {quoted(list(pool)[found[0]])})"
        for verb, clause, pool, found in (
            ("names", " that the graph lacks", names, np.flatnonzero(positions < 0)),
            ("leaves out", "", nodes, np.flatnonzero(mentions == 0)),
            ("repeats", "", nodes, np.flatnonzero(mentions > 1)),
        )
        if len(found)
    ]
    if faults:
        raise CoterieError(f"The partition {' and '.join(faults)}.")
    labels = new_indices(len(nodes))
    labels[positions] = codes
    return labels
