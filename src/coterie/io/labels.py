"""Partitions from files and from node attributes."""

import os
from typing import Any, TypeAlias

from coterie.core.errors import CoterieError, listed, quoted
from coterie.core.graph import Graph
from coterie.core.labels import labels_for
from coterie.core.nodes import Nodes
from coterie.core.result import Result
from coterie.io.column_names import simplified
from coterie.io.faults import InputError, reading
from coterie.io.formats.node_link import parse_json
from coterie.io.keyed_table import LABEL_NAMES, matched_names, table_from_file
from coterie.io.kinds import binary_kind, text_kind
from coterie.io.request import Request
from coterie.io.source import Source, as_utf8, bytes_of, extension_of, name_of
from coterie.io.writers.saved import from_json, from_parquet
from coterie.runtime.arrays import Indices
from coterie.runtime.threads import Team

# A `Partition`, a label for each node, a dict of node to label, a list of sets of nodes, the name
# of a node attribute, or the path of a label file.
PartitionLike: TypeAlias = Any


def as_labels(graph: Graph, partition: PartitionLike) -> Indices:
    """Return a new array with a label for each node, numbered by first appearance."""
    if not isinstance(partition, str | os.PathLike):
        return labels_for(graph.nodes, partition)
    if partition in graph.attributes:
        return labels_for(graph.nodes, graph.attributes[str(partition)])
    if partition != "-" and not os.path.exists(os.path.expanduser(partition)):
        attributes = listed(graph.attributes) or "none"
        raise CoterieError(
            f"{os.fspath(partition)} is neither a file nor a node attribute "
            f"(the graph has {attributes})."
        )
    found = read_labels(partition, graph.nodes)
    try:
        return labels_for(graph.nodes, found)
    except CoterieError as error:
        raise CoterieError(
            f"{os.fspath(partition)}: {str(error)[0].lower()}{str(error)[1:]}"
        ) from None


def read_labels(path: Source, nodes: Nodes) -> dict[Any, Any]:
    """Return the one label that a file gives each of its nodes, whose names follow `nodes`."""
    found = read_memberships(path, nodes)
    if isinstance(found, Result):
        positions, communities = found.memberships()
        names = matched_names(found.nodes[positions], nodes)
        found = list(zip(names, communities.tolist(), strict=True))
    label_of = dict(found)
    if len(label_of) < len(found):
        twice = next(name for name, label in found if label != label_of[name])
        raise CoterieError(f"{name_of(path)}: the node {quoted(twice)} has more than one label.")
    return label_of


def read_memberships(path: Source, nodes: Nodes) -> Result | list[tuple[Any, Any]]:
    """Return a saved result whole, and any other file as distinct pairs of node and label."""
    with Team() as team, reading(name_of(path)):
        data, extension, request = bytes_of(path), extension_of(path), Request(team)
        kind = binary_kind(data, extension) or text_kind(data, extension)
        if kind == "parquet" and (saved := from_parquet(data)) is not None:
            return saved
        if kind == "json":
            document = parse_json(as_utf8(data, request))
            if not isinstance(document, dict):
                raise InputError("it is neither a saved result nor an object of node to label")
            if (saved := from_json(document)) is not None:
                return saved
            names, labels = (
                matched_names(list(document), nodes, is_text=True),
                list(document.values()),
            )
        else:
            table = table_from_file(data, extension, nodes, request)
            names, labels = table.keys, table.columns[_label_column(list(table.columns))]
        pairs = list(zip(names, labels, strict=True))
        for name, label in pairs:
            if label in (None, "") or isinstance(label, list | dict):
                raise InputError(f"the node {quoted(name)} has no label")
        return list(dict.fromkeys(pairs))


def _label_column(names: list[str]) -> str:
    by_simple_name = {simplified(name): name for name in names}
    likely = [by_simple_name[name] for name in LABEL_NAMES if name in by_simple_name]
    if len(likely) > 1:  # beside a class, Gephi's Label is the node's name
        likely = [name for name in likely if simplified(name) != "label"]
    if likely or len(names) == 1:
        return (likely or names)[0]
    if not names:
        raise InputError("a label file needs a column of nodes and a column of labels")
    raise InputError(f"any of {listed(names)} may hold the labels; name that column 'community'")
