"""Bring communities up to date with a graph that has changed, and change them little."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.analysis.changes import worthwhile_changes
from coterie.core.errors import CoterieError, listed, quoted
from coterie.core.graph import Graph
from coterie.core.partition import History, Partition
from coterie.io.convert import GraphLike, as_graph
from coterie.io.ids import codes_for, with_ids
from coterie.io.labels import PartitionLike
from coterie.limits.request import Request
from coterie.limits.search import LimitedSearch
from coterie.measures.matching import continued, events_between, inherited_ids
from coterie.measures.modularity import modularity_of_labels, scored_partition
from coterie.methods.leiden import leiden
from coterie.methods.registry import checked_options, options_of
from coterie.multilevel.search import Search
from coterie.runtime.arrays import Indices, Integers
from coterie.runtime.progress import reporter
from coterie.runtime.threads import Team

_INHERITED = ("resolution", "objective", "k", "min_size", "max_size", "seed")
_TAKEN = (*_INHERITED, "threads", "progress")
# The share of the nodes that may move for lesser gains, and its ratio to the share of Q lost.
_LEAST_ALLOWANCE, _ALLOWANCE_BY_LOSS = 0.014, 1.1
# Labels alone do not tell whether the graph has changed, so below this gain in Q it has not.
_LEAST_GAIN_OF_BARE_LABELS = 0.003


def update(graph: GraphLike, previous: PartitionLike, **options: Any) -> Partition:
    """Return Leiden's communities for a changed graph, with the ids that they had before.

    Nodes change community only where that gains enough, and new communities get ids that were
    never used. The result's `events` say what has happened. `resolution`, `objective`, `k`,
    `min_size`, `max_size` and `seed` are those of `previous` unless given; `threads` and
    `progress` are as for `leiden`.

    >>> import coterie as co
    >>> before = co.leiden([(0, 1), (1, 2), (2, 0), (3, 4)])
    >>> after = co.update([(0, 1), (1, 2), (2, 0), (8, 9)], before)
    >>> after.to_dict(), after.events.select("event", "community").rows()
    ({0: 0, 1: 0, 2: 0, 8: 2, 9: 2}, [('ended', 1), ('born', 2)])
    """
    given, graph = update_options(options), as_graph(graph)
    previous, notes = with_ids(graph, previous)
    inherited = _inherited(previous)
    params = inherited | {name: given[name] for name in _INHERITED if name in given}
    old = codes_for(graph.nodes, previous)
    if len(previous.nodes) and graph.n_nodes and old.max() < 0:
        raise CoterieError(
            "The previous result has none of the graph's nodes: it has "
            f"{quoted(previous.nodes[0])}, and the graph {quoted(graph.nodes[0])}."
        )
    with Team(given.get("threads")) as team, reporter(given.get("progress", False)) as report:
        if (previous.checksum, inherited, previous.nodes) == (graph.checksum, params, graph.nodes):
            labels = old.astype(np.uint32)
        else:
            search = Search(
                graph, params["objective"], params["resolution"], params["seed"], team, report
            )
            labels, said = _updated(graph, search, params, previous, old)
            notes += said
        found = scored_partition(team, graph, labels)
    found = replace(found, _labels=inherited_ids(previous, old, found.labels))
    events = events_between(previous.ids, previous.sizes, old, found.ids, found.codes)
    history = History(events, max(previous.next_id, found.next_id))
    return replace(found, history=history, method="update", _params=params, notes=notes)


def update_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options as plain values, or raise."""
    if unknown := [name for name in given if name not in _TAKEN]:
        raise CoterieError(f"update has no option {unknown[0]!r}; it takes {listed(_TAKEN)}.")
    checked = checked_options(leiden, given)
    if checked.get("resolution") == "auto":
        raise CoterieError("update keeps one resolution, so it cannot be 'auto'.")
    return checked


def _inherited(previous: Partition) -> dict[str, Any]:
    defaults = {name: options_of(leiden)[name].default for name in _INHERITED}
    recorded = {name: value for name, value in previous.params.items() if name in _INHERITED}
    if previous.method not in ("leiden", "update"):
        recorded.pop("k", None)  # a dendrogram's cut records it unasked
    return defaults | checked_options(leiden, recorded)


def _allowance(graph: Graph, team: Team, previous: Partition, current: Indices) -> int:
    """Return how many nodes may move. The Q that the old communities have lost tells of change."""
    lost = 0.0
    if previous.modularity > 0 and graph.absolute_weight:
        lost = 1 - modularity_of_labels(team, graph, current) / previous.modularity
    return int(graph.n_nodes * max(_LEAST_ALLOWANCE, _ALLOWANCE_BY_LOSS * lost))


def _updated(
    graph: Graph, search: Search, params: Mapping[str, Any], previous: Partition, old: Integers
) -> tuple[Indices, tuple[str, ...]]:
    """Let Leiden propose changes, and take those that are worth their upheaval."""
    request = Request(params["k"], params["min_size"], params["max_size"])
    limited = LimitedSearch(search, request)
    old_count, is_new = int(old.max(initial=-1)) + 1, old < 0
    current = np.where(is_new, old_count + is_new.cumsum() - 1, old).astype(np.uint32)
    allowance = _allowance(graph, search.team, previous, current)
    proposed = limited.improved(current)
    sources = continued(old, proposed)
    target = np.where(sources < 0, old_count + np.arange(len(sources)), sources).astype(np.uint32)[
        proposed
    ]
    is_free = is_new | (np.bincount(current) > limited.limits.most)[current]
    current[is_free] = target[is_free]
    least_gain = _LEAST_GAIN_OF_BARE_LABELS * (previous.checksum is None)
    most_size = limited.limits.most
    changed = worthwhile_changes(graph, search, most_size, current, target, allowance, least_gain)
    labels = limited.mended(changed)
    return labels, limited.notes(
        labels, search.parts(labels)
    ) if request.k or request.min_size else ()
