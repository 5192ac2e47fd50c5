"""Saving results, whole or not at all, and loading them."""

import math
import os
import secrets
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from coterie.core.cover import cover_of
from coterie.core.errors import CoterieError, listed
from coterie.core.graph import Graph
from coterie.core.labels import labels_for
from coterie.core.nodes import Nodes
from coterie.core.partition import Partition, numbered_by_size
from coterie.core.result import Result
from coterie.io.convert import GraphLike, as_graph
from coterie.io.faults import reading
from coterie.io.labels import read_memberships
from coterie.io.source import Source
from coterie.io.writers.saved import write_json, write_parquet
from coterie.io.writers.tables import write_csv, write_excel, write_tsv
from coterie.io.writers.xml import write_gexf, write_graphml
from coterie.runtime.arrays import identity

Destination = str | os.PathLike[str]

_TABLE_WRITERS: dict[str, Callable[[IO[bytes], Result], None]] = {
    ".csv": write_csv,
    ".tsv": write_tsv,
    ".parquet": write_parquet,
    ".json": write_json,
    ".xlsx": write_excel,
}
_GRAPH_WRITERS: dict[str, Callable[[IO[bytes], Result, Graph], None]] = {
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


def save(result: Result, destinations: Sequence[Destination], graph: GraphLike = None) -> None:
    """Write a result to several files, replacing none until all are complete."""
    paths = {checked_destination(given): Path(given) for given in destinations}
    drafts: dict[Path, Path] = {}
    try:
        for path, given in paths.items():
            drafts[path] = path.with_name(f".coterie-{secrets.token_hex(8)}.tmp")
            with reading(str(given)), drafts[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, drafts[path])
                _write(file, given.suffix.lower(), result, graph)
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


def _write(file: IO[bytes], extension: str, result: Result, graph: GraphLike) -> None:
    if extension in _TABLE_WRITERS:
        _TABLE_WRITERS[extension](file, result)
    elif graph is None:
        raise CoterieError(f"A {extension} file holds the graph too, so save needs graph=.")
    else:
        _GRAPH_WRITERS[extension](file, result, as_graph(graph))


def load(path: Source) -> Any:
    """Read a saved `Partition` or `Cover`.

    Parquet and JSON give back an equal one. Other tables hold only the labels, so the modularity
    comes back as NaN; they are a cover if they give a node several.
    """
    found = read_memberships(path, Nodes([]))
    if isinstance(found, Result):
        return found
    names, given = zip(*found, strict=True) if found else ((), ())
    labels = numbered_by_size(labels_for(Nodes(identity(len(given))), dict(enumerate(given))))
    if set(map(str, given)) == set(map(str, range(labels.max(initial=-1) + 1))):
        labels = np.array(list(map(int, given)), np.int64)
    nodes = Nodes(dict.fromkeys(names))
    if len(nodes) < len(names):
        return cover_of(nodes, nodes.positions(names), labels)
    return Partition(nodes, labels, math.nan)
