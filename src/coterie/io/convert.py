"""`as_graph`: from the graph objects of other libraries to a `Graph`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from coterie.core.errors import CoterieError, quoted
from coterie.core.graph import Graph
from coterie.io.assemble import assemble
from coterie.io.column_names import named_ends
from coterie.io.faults import InputError, reading
from coterie.io.frames import columns_of, frame_rows, listed_rows, row_place
from coterie.io.matrices import labelled_matrix_rows, matrix_rows
from coterie.io.read import read
from coterie.io.records import Records, attribute_weights
from coterie.io.request import AUTO, ColumnName, Request, WeightChoice
from coterie.io.rows import Rows
from coterie.runtime.threads import Team

# A `Graph`, a path, or anything else that `as_graph` takes.
GraphLike: TypeAlias = Any

_EDGE_LENGTHS = (2, 3)


def as_graph(
    graph: GraphLike,
    *,
    source: ColumnName | None = None,
    target: ColumnName | None = None,
    weight: WeightChoice = AUTO,
    directed: bool | None = None,
    nodes: Any = None,
) -> Graph:
    """Convert a path, a NetworkX or igraph graph, a matrix, a data frame or a list of edges.

    A square array is an adjacency matrix, and any other with two or three columns is a list of
    edges. The options are those of `read`.

    >>> as_graph([("a", "b", 2.5), ("b", "c", 1)])
    <Graph: 3 nodes, 2 edges, undirected, total weight 3.5>
    """
    if isinstance(graph, Graph) and weight is AUTO and directed is None and nodes is None:
        return graph
    if isinstance(graph, str | os.PathLike):
        return read(
            graph, source=source, target=target, weight=weight, directed=directed, nodes=nodes
        )
    with Team() as team, reading(f"The {type(graph).__name__}"):
        request = Request(team, source, target, weight, directed, nodes)
        return assemble(_rows(graph, request), request)


def _rows(graph: Any, request: Request) -> Rows:
    # By what the object can do, since importing each library to ask would take seconds.
    if isinstance(graph, Graph):
        return _own_rows(graph, request)
    if hasattr(graph, "is_multigraph"):
        return _networkx_rows(graph, request)
    if hasattr(graph, "get_edgelist"):
        return _igraph_rows(graph, request)
    if hasattr(graph, "tocoo"):
        return matrix_rows(graph, request)
    if isinstance(graph, np.ndarray):
        return _array_rows(np.asarray(graph), request)
    if hasattr(graph, "iloc") and hasattr(graph, "columns"):
        return _pandas_rows(graph, request)
    if hasattr(graph, "collect_schema") and hasattr(graph, "collect"):
        graph = graph.collect()
    if hasattr(graph, "__arrow_c_stream__") and hasattr(graph, "columns"):
        return frame_rows(*columns_of(graph), request)
    if isinstance(graph, Iterable) and not isinstance(graph, Mapping | bytes):
        return _list_rows(list(graph), request)
    raise CoterieError(
        "A graph is a path, a NetworkX or igraph graph, a matrix, a data frame or a list of "
        f"edges, not {quoted(graph)}."
    )


def _own_rows(graph: Graph, request: Request) -> Rows:
    if request.weight not in (AUTO, None, "weight"):
        raise InputError(f"its weights are already chosen, so there is no {quoted(request.weight)}")
    request.notes.extend(graph.notes)
    sources, targets, weights = graph.edges()
    rows = Rows(graph.nodes, sources, targets, weights, row_place, graph.directed)
    if request.weight is None:
        request.note("The weights were then dropped, as asked.")
        rows = replace(rows, weights=None)
    return replace(rows, attributes=dict(graph.attributes))


def _networkx_rows(graph: Any, request: Request) -> Rows:
    records = Records(row_place, "edge {}".format, list(graph), list(graph.nodes.values()))
    for source, target, values in graph.edges(data=True):
        records.sources.append(source)
        records.targets.append(target)
        records.edge_values.append(values)
    return records.rows(graph.is_directed(), request)


def _igraph_rows(graph: Any, request: Request) -> Rows:
    def values_of(items: Any) -> list[Mapping[Any, Any]]:
        names = items.attributes()
        columns = [items[name] for name in names]
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    names = graph.vs["name"] if "name" in graph.vs.attributes() else []
    is_named = len(set(names) - {None}) == graph.vcount()
    ids = names if is_named else list(range(graph.vcount()))
    records = Records(row_place, "edge {}".format, ids, values_of(graph.vs))
    for source, target in graph.get_edgelist():
        records.sources.append(ids[source])
        records.targets.append(ids[target])
    records.edge_values = values_of(graph.es) or [{}] * graph.ecount()
    return records.rows(graph.is_directed(), request)


def _array_rows(array: Any, request: Request) -> Rows:
    if array.ndim == 2 and array.shape[1] in _EDGE_LENGTHS:
        is_matrix = array.shape[0] == array.shape[1] and array.dtype.kind in "biufc"
        if not is_matrix or request.source is not None:
            return listed_rows(range(array.shape[1]), list(array.T), request)
    return matrix_rows(array, request)


def _pandas_rows(frame: Any, request: Request) -> Rows:
    """Take numbers as a matrix if the index names the columns, or the frame is a cross table."""
    columns = list(frame.columns)
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    if columns and is_numeric and not named_ends(columns) and request.source is None:
        by_text = {str(name): name for name in frame.index[: len(columns) + 1].tolist()}
        is_square = by_text.keys() == set(map(str, columns))
        if is_square or (frame.index.name is not None and frame.columns.name is not None):
            names = [by_text[str(name)] for name in columns] if is_square else columns
            return labelled_matrix_rows(
                frame.to_numpy(np.float64), request, frame.index.tolist(), names
            )
    return frame_rows(*columns_of(frame), request)


def _list_rows(edges: list[Any], request: Request) -> Rows:
    for row, edge in enumerate(edges):
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) not in _EDGE_LENGTHS:
            raise InputError(f"an edge is a pair or a triple, not {quoted(edge)}", row_place(row))
    columns = [[edge[0] for edge in edges], [edge[1] for edge in edges]]
    thirds = [edge[2] if len(edge) == 3 else None for edge in edges]
    if any(isinstance(third, Mapping) for third in thirds):  # as from NetworkX's edges(data=True)
        values = [third if isinstance(third, Mapping) else {} for third in thirds]
        rows = listed_rows(range(2), columns, replace(request, weight=None))
        return replace(rows, weights=attribute_weights(values, row_place, request))
    if any(len(edge) == 3 for edge in edges):
        columns.append([edge[2] if len(edge) == 3 else 1 for edge in edges])
    return listed_rows(range(len(columns)), columns, request)
