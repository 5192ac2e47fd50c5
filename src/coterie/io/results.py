"""Saving results, whole or not at all, and loading them."""

import math
import os
import secrets
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from coterie.core.errors import CoterieError, listed
from coterie.core.graph import Graph
from coterie.core.labels import labels_for
from coterie.core.nodes import Nodes
from coterie.core.partition import Partition, numbered_by_size
from coterie.io.convert import GraphLike, as_graph
from coterie.io.faults import reading
from coterie.io.labels import read_labels
from coterie.io.source import Source
from coterie.io.writers.saved import write_json, write_parquet
from coterie.io.writers.tables import write_csv, write_excel, write_tsv
from coterie.io.writers.xml import write_gexf, write_graphml

Destination = str | os.PathLike[str]

_TABLE_WRITERS: dict[str, Callable[[IO[bytes], Partition], None]] = {
    ".csv": write_csv,
    ".tsv": write_tsv,
    ".parquet": write_parquet,
    ".json": write_json,
    ".xlsx": write_excel,
}
_GRAPH_WRITERS: dict[str, Callable[[IO[bytes], Partition, Graph], None]] = {
    ".graphml": write_graphml,
    ".gexf": write_gexf,
}
EXTENSIONS = (*_TABLE_WRITERS, *_GRAPH_WRITERS)


def checked_destination(destination: Destination) -> Path:
    """Return the file that would be written, or raise if it is plain that it cannot be."""
    given = Path(destination).expanduser()
    path = Path(os.path.realpath(given))
    if given.suffix.lower() not in EXTENSIONS:
        cause = f"the extension picks the format, and must be one of {listed(EXTENSIONS)}"
    elif not path.parent.is_dir():
        cause = "its folder does not exist"
    elif path.exists() and not path.is_file():
        cause = "it is not an ordinary file"
    elif not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        cause = "there is no permission to write it"
    else:
        return path
    raise CoterieError(f"{given}: {cause}.")


def save(
    partition: Partition, destinations: Sequence[Destination], graph: GraphLike = None
) -> None:
    """Write a result to several files, replacing none until all are complete."""
    paths = {checked_destination(given): Path(given) for given in destinations}
    drafts: dict[Path, Path] = {}
    try:
        for path, given in paths.items():
            drafts[path] = path.with_name(f".coterie-{secrets.token_hex(8)}.tmp")
            with reading(str(given)), drafts[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, drafts[path])
                _write(file, given.suffix.lower(), partition, graph)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise CoterieError(
            f"{paths[path]}: it cannot be written ({error.strerror or error})."
        ) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _write(file: IO[bytes], extension: str, partition: Partition, graph: GraphLike) -> None:
    if extension in _TABLE_WRITERS:
        _TABLE_WRITERS[extension](file, partition)
    elif graph is None:
        raise CoterieError(f"A {extension} file holds the graph too, so save needs graph=.")
    else:
        _GRAPH_WRITERS[extension](file, partition, as_graph(graph))


def load(path: Source) -> Partition:
    """Read a saved result.

    Parquet and JSON give back an equal one. Other tables hold only the labels, so the modularity
    comes back as NaN.
    """
    found = read_labels(path, Nodes([]))
    if isinstance(found, Partition):
        return found
    nodes = Nodes(found)
    labels = numbered_by_size(labels_for(nodes, found))
    if set(map(str, found.values())) == set(map(str, range(labels.max(initial=-1) + 1))):
        labels = np.array([int(label) for label in found.values()], np.int64)
    return Partition(nodes, labels, math.nan)
