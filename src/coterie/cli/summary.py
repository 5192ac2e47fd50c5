"""What `coterie detect` says of its result, as data and as lines for a person."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from coterie.core.errors import counted
from coterie.core.graph import Graph
from coterie.core.partition import Partition
from coterie.io.source import name_of
from coterie.measures.modularity import inner_strengths
from coterie.runtime.threads import Team

_COMMUNITIES_SHOWN = 8
_MEMBERS_SHOWN = 4
_LONGEST_NAME = 32


def summarise(
    source: str, graph: Graph, partition: Partition, outputs: list[str]
) -> dict[str, Any]:
    """Return the summary as JSON values."""
    with Team(1) as team:
        inner = inner_strengths(team, graph, partition.labels.astype(np.uint32))
    largest = []
    for community, size in enumerate(partition.sizes[:_COMMUNITIES_SHOWN].tolist()):
        members = np.flatnonzero(partition.labels == community)
        leaders = members[np.argsort(-inner[members], kind="stable")[:_MEMBERS_SHOWN]]
        largest.append(
            {"community": community, "size": size, "best_connected": graph.nodes[leaders]}
        )
    params = partition.params
    params.pop("initial", None)  # a label for each node is too long for a summary
    return {
        "graph": name_of(source),
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "total_weight": graph.total_weight,
        "directed": graph.directed,
        "notes": list(graph.notes),
        "method": partition.method,
        "params": params,
        "n_communities": len(partition),
        "modularity": None if math.isnan(partition.modularity) else partition.modularity,
        "sizes": partition.sizes.tolist(),
        "largest": largest,
        "outputs": outputs,
    }


def summary_lines(summary: dict[str, Any], graph: Graph) -> Iterator[str]:
    """Yield the summary for a person to read."""
    yield f"{summary['graph']}: {graph}"
    yield from (f"  {note}" for note in summary["notes"])
    sizes, quality = summary["sizes"], summary["modularity"]
    score = "no edges, so no modularity" if quality is None else f"modularity Q = {quality:.4f}"
    yield ""
    yield f"{summary['method']} found {counted(len(sizes), 'community', 'communities')}; {score}"
    if sizes:
        yield f"  {'community':>9}  {'nodes':>9}  best connected"
    for row in summary["largest"]:
        names = ", ".join(_shortened(str(name)) for name in row["best_connected"])
        yield f"  {row['community']:>9}  {row['size']:>9,}  {names}"
    if rest := sizes[_COMMUNITIES_SHOWN:]:
        span = f"{rest[-1]:,} to " * (rest[0] != rest[-1]) + counted(rest[0], "node")
        yield f"  and {len(rest):,} more, of {span}"
    if summary["outputs"]:
        yield ""
        yield f"Wrote {', '.join(summary['outputs'])}"


def _shortened(name: str) -> str:
    short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
    return f'"{short}"' if "," in short else short
