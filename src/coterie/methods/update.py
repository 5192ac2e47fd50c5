"""Bring communities up to date with a graph that has changed, and change them little."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.core.graph import Graph
from coterie.core.papers import When
from coterie.core.partition import MODULARITY_TOLERANCE, History, Partition
from coterie.core.public import options_of, public, refuse_unknown
from coterie.core.wording import quoted
from coterie.engine.constraints.limits import RequestedLimits
from coterie.engine.constraints.search import LimitedSearch
from coterie.engine.objectives.modularity import modularity_of_labels, scored_partition
from coterie.engine.objectives.resolution import resolution_or_default
from coterie.engine.search import Search
from coterie.engine.stable_moves import apply_worthwhile_changes
from coterie.io.objects.convert import GraphLike, as_graph
from coterie.io.partitions.ids import codes_for, partition_with_ids
from coterie.io.partitions.labels import PartitionLike
from coterie.methods.leiden import leiden
from coterie.methods.registry import method_named
from coterie.metrics.matching import events_between, inherited_ids, match_predecessors
from coterie.runtime.arrays import Indices, Integers
from coterie.runtime.errors import CoterieError
from coterie.runtime.progress import progress_reporter
from coterie.runtime.threads import Team, thread_limit

_SEARCH_OPTIONS = ("resolution", "objective", "seed")
_INHERITED_OPTIONS = (*_SEARCH_OPTIONS, *RequestedLimits._fields)
_ALL_OPTIONS = (*_INHERITED_OPTIONS, "threads", "progress")
# Without a usable checksum, the graph counts as unchanged if a search gains less Q than this.
_MIN_GAIN_WITHOUT_CHECKSUM = 0.003


@public(
    cites=[
        "traag2019",
        When("objective", ("modularity",), "newman2004girvan"),
        When("objective", ("cpm",), "traag2011"),
        "greene2010",
    ]
)
def update(graph: GraphLike, previous: PartitionLike, **options: Any) -> Partition:
    """Return Leiden's communities for a changed graph, with the ids that they had before.

    Leiden searches from the previous communities, but nodes change community only where that gains
    enough modularity for the number of nodes moved. A community keeps the id of the one that it
    continues, and new communities get ids that were never used.

    >>> import coterie as co
    >>> before = co.leiden([(0, 1), (1, 2), (2, 0), (3, 4)])
    >>> after = co.update([(0, 1), (1, 2), (2, 0), (8, 9)], before)
    >>> after.to_dict(), after.events.select("event", "community").rows()
    ({0: 0, 1: 0, 2: 0, 8: 2, 9: 2}, [('ended', 1), ('born', 2)])

    Args:
        graph: The graph as it is now. It may have gained or lost nodes and edges.
        previous: The earlier communities, as any form of partition or as a saved file.
        **options: Any of `resolution`, `objective`, `k`, `min_size`, `max_size`, `seed`, `threads`
            and `progress`, as for `leiden`. The first six default to the values that `previous`
            records; the three limits do so only if it came from `leiden` or `update`, and the
            resolution only if the objective stays the same.

    Returns:
        A `Partition` whose ids may have gaps. Its `events` list the communities that were born,
        ended, split, merged or changed.

    Raises:
        CoterieError: If `previous` has none of the graph's nodes or has overlapping communities, if
            an option is unknown, or if `resolution` is "auto".
    """
    given = update_options(options)
    with thread_limit(given.get("threads")):
        return _update(as_graph(graph), previous, given)


def _update(graph: Graph, previous: PartitionLike, given: Mapping[str, Any]) -> Partition:
    previous, notes = partition_with_ids(graph, previous)
    inherited = _inherited_options(graph, previous)
    params = inherited | {name: given[name] for name in _INHERITED_OPTIONS if name in given}
    if params["objective"] != inherited["objective"]:  # each objective has its own unit
        params["resolution"] = given.get("resolution")
    params["resolution"] = resolution_or_default(graph, params["objective"], params["resolution"])
    old = codes_for(graph.nodes, previous)
    if len(previous.nodes) and graph.n_nodes and old.max() < 0:
        raise CoterieError(
            "The previous result has none of the graph's nodes: it has "
            f"{quoted(previous.nodes[0])}, and the graph {quoted(graph.nodes[0])}."
        )
    with Team() as team, progress_reporter(given.get("progress", False)) as report:
        if inherited == params and _is_same_graph(team, graph, previous, old):
            labels = old.astype(np.uint32)
        else:
            search = Search(
                graph, params["objective"], params["resolution"], params["seed"], team, report
            )
            labels, limit_notes = _updated_labels(graph, search, params, previous, old)
            notes += limit_notes
        found = scored_partition(team, graph, labels)
    found = replace(found, _labels=inherited_ids(previous, old, found.labels))
    events = events_between(previous.ids, previous.sizes, old, found.ids, found.codes)
    history = History(events, max(previous.next_id, found.next_id))
    notes = graph.notes_with(notes)
    return replace(found, history=history, method="update", _params=params, notes=notes)


def _is_same_graph(team: Team, graph: Graph, previous: Partition, old: Integers) -> bool:
    """Return whether the previous result shows that it was found on this very graph."""
    if previous.checksum is None or not _is_reordered(previous, old):
        return (previous.checksum, previous.nodes) == (graph.checksum, graph.nodes)
    # The checksum depends on the order of the nodes, but modularity does not.
    quality = modularity_of_labels(team, graph, old.astype(np.uint32))
    return abs(quality - previous.modularity) <= MODULARITY_TOLERANCE


def _is_reordered(previous: Partition, old: Integers) -> bool:
    """Return whether the graph has the previous result's nodes, in another order."""
    return len(previous.nodes) == len(old) and bool(
        (old >= 0).all() and (old != previous.codes).any()
    )


def update_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of `update` as plain values, or raise if one is not allowed."""
    refuse_unknown("update", given, _ALL_OPTIONS)
    checked = method_named("leiden").checked_options(given)
    if checked.get("resolution") == "auto":
        raise CoterieError("update keeps one resolution, so it cannot be 'auto'.")
    return checked


def _inherited_options(graph: Graph, previous: Partition) -> dict[str, Any]:
    """Return the options that the previous result records, and Leiden's defaults for the rest."""
    defaults = {name: options_of(leiden)[name].default for name in _INHERITED_OPTIONS}
    # Other methods record a `k` or `max_size` that is no limit for Leiden, such as the `k` of a
    # dendrogram's cut.
    names = _INHERITED_OPTIONS if previous.method in ("leiden", "update") else _SEARCH_OPTIONS
    recorded = {name: value for name, value in previous.params.items() if name in names}
    options = defaults | update_options(recorded)
    resolution = resolution_or_default(graph, options["objective"], options["resolution"])
    return options | {"resolution": resolution}


def _updated_labels(
    graph: Graph, search: Search, params: Mapping[str, Any], previous: Partition, old: Integers
) -> tuple[Indices, tuple[str, ...]]:
    """Let Leiden propose changes, and make those that gain enough for each node moved.

    `old` has each node's previous community, or -1 for a new node. Return the labels and the notes.
    """
    request = RequestedLimits(params["k"], params["min_size"], params["max_size"])
    limited = LimitedSearch(search, request)
    old_count, is_new = int(old.max(initial=-1)) + 1, old < 0
    # Each new node starts as a singleton.
    current = np.where(is_new, old_count + is_new.cumsum() - 1, old).astype(np.uint32)
    proposed = limited.improve(current)
    # A proposed community takes the label of the old one that it continues, or else a new label.
    sources = match_predecessors(old, proposed)
    label_of_proposed = np.where(sources < 0, old_count + np.arange(len(sources)), sources)
    target = label_of_proposed.astype(np.uint32).take(proposed)
    must_move = is_new | (np.bincount(current) > limited.limits.max_size)[current]
    # New nodes, and those in communities above the size limit, always make their proposed move.
    # That can overfill a community that others were to leave, so those then have to move too.
    while (must_move := must_move & (current != target)).any():
        current[must_move] = target[must_move]
        must_move = (np.bincount(current) > limited.limits.max_size)[current]
    has_checksum = previous.checksum is not None and not _is_reordered(previous, old)
    min_gain = 0.0 if has_checksum else _MIN_GAIN_WITHOUT_CHECKSUM
    changed = apply_worthwhile_changes(
        graph, search, limited.limits.max_size, current, target, min_gain
    )
    labels = limited.repair(changed)
    return labels, limited.notes(labels)
