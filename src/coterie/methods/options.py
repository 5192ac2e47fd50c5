"""Annotations for the options that several methods share, and that need the graph to be settled."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np

from coterie.core.constraints import Constraint, is_finite_number, is_whole_number
from coterie.core.graph import Graph
from coterie.core.options import Count, Progress, check_k_fits
from coterie.core.wording import counted
from coterie.engine.objectives.resolution import resolution_or_default
from coterie.engine.search import UNTIL_STABLE
from coterie.io.partitions.labels import PartitionLike, as_labels
from coterie.methods.resolution_scan import (
    DEFAULT_RUNS,
    find_plateaus,
    recommendation,
    scan_resolutions,
)
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import CoterieError
from coterie.runtime.progress import progress_reporter
from coterie.runtime.threads import Team


class Call(NamedTuple):
    """A call of a method, before it runs. What is added to `notes` goes into the result."""

    graph: Graph
    options: dict[str, Any]
    progress: Progress
    notes: list[str]


class Prepared(NamedTuple):
    """Part of an annotation: `prepare(value, call)` gives the value that the method receives.

    It runs once the graph is known, and not for `None`.
    """

    prepare: Callable[[Any, Call], Any]

    def __repr__(self) -> str:
        return "<checked against the graph>"


def _fitting_count(k: int, call: Call) -> int:
    check_k_fits(k, call.graph.n_nodes)
    return k


def _is_two_sizes(value: Any) -> bool:
    is_pair = isinstance(value, list | tuple | np.ndarray) and len(value) == 2
    return is_pair and all(is_whole_number(size) and size >= 1 for size in value)


def _fitting_sizes(sizes: tuple[int, int], call: Call) -> tuple[int, int]:
    if sum(sizes) != call.graph.n_nodes:
        nodes = counted(call.graph.n_nodes, "node")
        raise CoterieError(f"sizes add up to {sum(sizes):,}, but the graph has {nodes}.")
    return sizes


def _initial_labels(partition: PartitionLike, call: Call) -> Indices:
    return as_labels(call.graph, partition)


def _is_resolution(value: Any) -> bool:
    return value == "auto" if isinstance(value, str) else is_finite_number(value) and value >= 0


def _chosen_resolution(resolution: float | str, call: Call) -> float:
    """Replace "auto" by the resolution that `sweep` recommends."""
    if not isinstance(resolution, str):
        return resolution
    objective, seed = call.options.get("objective", "modularity"), call.options.get("seed", 0)
    with Team() as team, progress_reporter(call.progress) as report:
        plateaus = find_plateaus(
            scan_resolutions(team, call.graph, objective, None, DEFAULT_RUNS, seed, report)
        )
    call.notes.append(recommendation(plateaus))
    return resolution_or_default(
        call.graph, objective, plateaus[0].resolution if plateaus else None
    )


type CommunityCount = Annotated[Count, Prepared(_fitting_count)]
type TwoSizes = Annotated[
    tuple[int, int],
    Constraint("two whole numbers from 1", _is_two_sizes, lambda sizes: tuple(map(int, sizes))),
    Prepared(_fitting_sizes),
]
# Users give any form of partition, and the method receives an array of labels.
type InitialPartition = Annotated[PartitionLike, Prepared(_initial_labels)]
# Users may also give "auto", but the method always receives a number.
type Resolution = Annotated[
    Any,
    Constraint(
        'a finite number from 0, or "auto"',
        _is_resolution,
        lambda value: value if isinstance(value, str) else float(value),
    ),
    Prepared(_chosen_resolution),
]
type Iterations = Annotated[
    int,
    Constraint(
        "a whole number from 1, or -1 to go on until nothing improves",
        lambda value: is_whole_number(value) and (value >= 1 or value == UNTIL_STABLE),
        int,
    ),
]
