"""The two formats that hold a result whole, JSON and Parquet, and their way back."""

import json
import math
from collections.abc import Mapping
from typing import IO, Any

import numpy as np

from coterie.core.errors import quoted
from coterie.core.nodes import Nodes
from coterie.core.partition import Partition
from coterie.io.faults import InputError, decoding
from coterie.io.formats.node_link import json_name, parse_json
from coterie.io.formats.parquet import parquet_table
from coterie.runtime.arrays import Integers

FORMAT = "coterie.partition"
FORMAT_VERSION = 1
_METADATA_KEY = b"coterie"


def write_json(file: IO[bytes], partition: Partition) -> None:
    """Write one object, with the description and a list for each column."""
    description, columns = _taken_apart(partition)
    names = [_json_value(name) for name in partition.nodes]
    lists = {"node": names} | {name: values.tolist() for name, values in columns.items()}
    file.write(json.dumps(description | {"columns": lists}, allow_nan=False).encode() + b"\n")


def write_parquet(file: IO[bytes], partition: Partition) -> None:
    """Write a row for each node, and the description as the file's metadata."""
    import pyarrow as pa
    from pyarrow import parquet

    description, columns = _taken_apart(partition)
    names = list(partition.nodes)
    kinds = set(map(type, names))
    is_numbered = kinds == {int} and max(map(abs, names)) < 2**63
    if not is_numbered and kinds != {str}:  # a column has one type
        description["node_encoding"] = "json"
        names = [json.dumps(_json_value(name)) for name in names]
    table = pa.table(
        {"node": pa.array(names, pa.int64() if is_numbered else pa.large_string())} | columns
    )
    parquet.write_table(
        table.replace_schema_metadata({_METADATA_KEY: json.dumps(description)}), file
    )


def from_json(document: dict[str, Any]) -> Partition | None:
    """Return the result that a JSON object holds, if it is one of ours."""
    if document.get("format") != FORMAT:
        return None
    with decoding("saved result"):
        return _put_together(document, document.get("columns", {}))


def from_parquet(data: bytes) -> Partition | None:
    """Return the result that a Parquet file holds, if it is one of ours."""
    table = parquet_table(data)
    metadata = (table.schema.metadata or {}).get(_METADATA_KEY)
    if metadata is None:
        return None
    with decoding("saved result"):
        description, columns = parse_json(metadata), table.to_pydict()
        if description.get("node_encoding") == "json":
            columns["node"] = map(json.loads, columns["node"])
        return _put_together(description, columns)


def _json_value(name: Any) -> Any:
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        return [_json_value(item) for item in name]
    if isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name)):
        return name
    raise InputError(f"the name {quoted(name)} is not text, a number or a tuple of those")


def _taken_apart(partition: Partition) -> tuple[dict[str, Any], dict[str, Integers]]:
    params, columns = partition.params, {"community": partition.labels}
    if params.get("initial") is not None:
        columns["initial"] = np.array(params.pop("initial"), np.int64)
    columns |= {f"level_{at}": level.labels for at, level in enumerate(partition.levels)}
    scores = [
        None if math.isnan(part.modularity) else part.modularity
        for part in (partition, *partition.levels)
    ]
    description = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "method": partition.method,
        "params": params,
        "modularity": scores[0],
        "level_modularities": scores[1:],
    }
    return description, columns


def _put_together(description: Mapping[str, Any], columns: Mapping[str, Any]) -> Partition:
    if description["version"] != FORMAT_VERSION:
        raise InputError(
            f"it has format version {quoted(description['version'])}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade coterie"
        )
    nodes = Nodes(map(json_name, columns["node"]))
    if len(set(nodes)) < len(nodes):
        raise InputError("it lists a node twice")

    def labels(column: str) -> Integers:
        values = columns[column]
        if len(values) != len(nodes) or not all(
            type(v) is int and 0 <= v < len(nodes) for v in values
        ):
            raise InputError(f"the column {column!r} does not hold a label for each node")
        return np.array(values, np.int64)

    method, params = str(description["method"]), dict(description["params"])
    if "initial" in columns:
        params["initial"] = tuple(labels("initial").tolist())

    def result(column: str, score: float | None, levels: tuple[Partition, ...] = ()) -> Partition:
        quality = math.nan if score is None else float(score)
        return Partition(nodes, labels(column), quality, method, params, levels)

    scores = enumerate(description["level_modularities"])
    levels = tuple(result(f"level_{at}", score) for at, score in scores)
    return result("community", description["modularity"], levels)
