"""Saving results, whole or not at all, and loading them."""

import math
import os
import re
import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from coterie.core.cover import cover_of
from coterie.core.errors import CoterieError, listed, quoted
from coterie.core.labels import labels_for
from coterie.core.nodes import Nodes
from coterie.core.partition import Partition, numbered_by_size
from coterie.core.result import Result
from coterie.core.table import Table
from coterie.io.convert import GraphLike, as_graph
from coterie.io.faults import reading
from coterie.io.labels import FILE_IN_FOLDER, read_labels
from coterie.io.source import Source, name_of
from coterie.io.writers.description import is_reserved
from coterie.io.writers.saved import write_json, write_parquet
from coterie.io.writers.tables import write_csv, write_excel
from coterie.io.writers.xml import write_gexf, write_graphml
from coterie.profiles.describe import community_table, node_table, profile_of
from coterie.runtime.arrays import Numbers, identity
from coterie.runtime.threads import Team

Destination = str | os.PathLike[str]

EXTENSIONS = (".csv", ".tsv", ".parquet", ".json", ".xlsx", ".graphml", ".gexf")
_is_id = re.compile(r"0|[1-9][0-9]{0,17}").fullmatch
Writer = Callable[[IO[bytes], str], None]


def _file_for(destination: Destination) -> Path:
    """A folder stands for the Parquet file in it."""
    path = Path(destination).expanduser()
    is_folder = os.fspath(destination).endswith(("/", os.sep)) or (
        path.is_dir() and not path.suffix
    )
    return path / FILE_IN_FOLDER if is_folder else path


def checked_destination(destination: Destination, extensions: Sequence[str] = EXTENSIONS) -> Path:
    """Return the file that would be written, or raise if it is plain that it cannot be."""
    if not isinstance(destination, str | os.PathLike):
        raise CoterieError(f"The file to write must be a path, not {quoted(destination)}.")
    given = Path(destination).expanduser()
    path = Path(os.path.realpath(_file_for(destination)))
    is_folder = _file_for(destination) != given
    folder = path.parent.parent if is_folder and not given.exists() else path.parent
    if _file_for(destination).suffix.lower() not in extensions:
        cause = f"the extension picks the format, and must be one of {listed(extensions)}"
        cause += "; a folder's name ends in /" * (".parquet" in extensions and not given.suffix)
    elif not folder.is_dir():
        cause = "its folder does not exist"
    elif path.exists() and not path.is_file():
        cause = "it is not an ordinary file"
    elif is_folder and (
        others := {file.name for file in given.glob("[!._]*.parquet")} - {path.name}
    ):
        cause = f"it holds {listed(sorted(others), 3)}, which would be read as part of the result"
    elif not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        cause = "there is no permission to write it"
    else:
        return path
    raise CoterieError(f"{given}: {cause}.")


def save(result: Result, path: Destination, graph: GraphLike, columns: Mapping[str, Any]) -> None:
    """Write a result, and further columns."""
    if not hasattr(columns, "items"):
        raise CoterieError(f"columns must be a dict of name to values, not {quoted(columns)}.")
    further = {name: _checked_column(name, values, result) for name, values in columns.items()}
    write_whole({path: partial(write_result, result, further, graph)})


def write_whole(
    writers: Mapping[Destination, Writer], extensions: Sequence[str] = EXTENSIONS
) -> None:
    """Call each writer with a file and its extension, and replace none until all are complete."""
    paths = {checked_destination(given, extensions): given for given in writers}
    drafts: dict[Path, Path] = {}
    try:
        for path, given in paths.items():
            beside = path if path.parent.exists() else path.parent
            drafts[path] = beside.with_name(f".coterie-{secrets.token_hex(8)}.tmp")
            with reading(str(given)), drafts[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, drafts[path])
                writers[given](file, _file_for(given).suffix.lower())
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)
    except OSError as error:
        raise CoterieError(
            f"{paths[path]}: it cannot be written ({error.strerror or error})."
        ) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def table_of(result: Result, further: Table) -> Table:
    """Return the rows of a CSV file."""
    positions = result.memberships()[0]
    return result.to_table() | {name: values[positions] for name, values in further.items()}


def _checked_column(name: Any, values: Any, result: Result) -> Numbers:
    if not isinstance(name, str) or is_reserved(name):
        raise CoterieError(f"A further column cannot be called {quoted(name)}.")
    if hasattr(values, "items"):  # a dict or a pandas Series
        by_name = dict(values.items())
        if (
            all(node in by_name for node in result.nodes)
            or type(getattr(values, "index", None)).__name__ != "RangeIndex"
        ):
            values = list(map(by_name.get, result.nodes))
    array = np.asarray(values)
    if array.shape != (len(result.nodes),) or array.dtype.kind not in "biuf":
        raise CoterieError(f"The column {quoted(name)} must have a number for each node.")
    return array


def write_result(
    result: Result, further: Table, graph: GraphLike, file: IO[bytes], extension: str
) -> None:
    """Write to an open file, in the format of an extension."""
    if extension in (".csv", ".tsv"):
        write_csv(file, table_of(result, further), "," if extension == ".csv" else "\t")
    elif extension in (".json", ".parquet"):
        (write_json if extension == ".json" else write_parquet)(file, result, further)
    elif extension == ".xlsx":
        write_excel(file, _sheets(result, further, graph))
    elif graph is None:
        raise CoterieError(f"A {extension} file holds the graph too, so save needs graph=.")
    else:
        (write_gexf if extension == ".gexf" else write_graphml)(
            file, result, further, as_graph(graph)
        )


def _sheets(result: Result, further: Table, graph: GraphLike) -> dict[str, Table]:
    nodes = table_of(result, further)
    if graph is None or not isinstance(result, Partition) or (graph := as_graph(graph)).signed:
        return {"nodes": nodes}
    with Team() as team:
        profile, names = profile_of(team, graph, result)
        rows = profile.graph.nodes.positions(result.nodes)
        described = node_table(profile, names).items()
        nodes |= {name: column[rows] for name, column in described if name not in nodes}
        for name, column in graph.attributes.items():
            nodes[f"original_{name}" if name in nodes else name] = list(
                map(_cell, column[rows].tolist())
            )
        return {"nodes": nodes, "communities": community_table(profile, names)}


def _cell(value: Any) -> Any:
    is_exact = isinstance(value, str | float | None) or (
        isinstance(value, int) and abs(value) < 2**53
    )
    return value if is_exact else str(value)


def load(path: Source) -> Any:
    """Read a saved `Partition` or `Cover`.

    Parquet and JSON give back an equal one. Other tables hold only the labels, so the modularity
    comes back as NaN; they are a cover if they give a node several.
    """
    found = read_labels(path, Nodes([]))
    if isinstance(found, Result):
        return found
    names, given = found.names or [], found.labels.tolist()
    if None in given:
        raise CoterieError(
            f"{name_of(path)}: the node {quoted(names[given.index(None)])} has no label."
        )
    labels = numbered_by_size(labels_for(Nodes(identity(len(given))), found._replace(names=None)))
    nodes, texts = Nodes(dict.fromkeys(names)), set(map(str, given))
    are_ids = len(nodes) == len(names) and all(map(_is_id, texts))
    if are_ids or texts == set(map(str, range(labels.max(initial=-1) + 1))):
        labels = np.array(list(map(int, given)), np.int64)
    if len(nodes) < len(names):
        return cover_of(nodes, nodes.positions(names), labels)
    return Partition(nodes, labels, math.nan)
