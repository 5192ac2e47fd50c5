"""Search at many resolutions, and find the ranges over which the communities stay the same."""

import statistics
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from coterie.core.graph import Graph
from coterie.engine.objectives.masses import ObjectiveName
from coterie.engine.objectives.modularity import modularity_of_labels
from coterie.engine.objectives.resolution import resolution_or_default
from coterie.engine.search import serial_search
from coterie.metrics.contingency import adjusted_rand, contingency
from coterie.runtime.arrays import Indices
from coterie.runtime.grouping import renumber
from coterie.runtime.parallel_runs import map_runs
from coterie.runtime.progress import ProgressCallback
from coterie.runtime.random import random_streams
from coterie.runtime.threads import Team

# The default number of Leiden runs at each resolution.
DEFAULT_RUNS = 3
# The scan starts this many doublings below the default resolution. It goes up until Q has fallen to
# this share of the best Q so far, or until the maximum number of doublings.
_DOUBLINGS_BELOW, _MAX_DOUBLINGS, _STOP_SHARE_OF_BEST = 4, 40, 0.6
# Up to this many edges, the scan takes four steps for each doubling, and otherwise two.
_MAX_EDGES_FOR_FINE_STEPS = 100_000
# Two partitions are on the same plateau if their adjusted Rand index is at least this.
_MIN_PLATEAU_ARI = 0.95
# A resolution whose runs agree less than this ranks after all stable ones, and only by its Q.
_MIN_STABILITY = 0.5
# A partition with less than this Q, or less than this share of the best Q, counts as trivial.
_MIN_MODULARITY, _MIN_SHARE_OF_BEST = 1e-9, 0.25


class Scale(NamedTuple):
    """The best of several runs at one resolution.

    Attributes:
        resolution: The resolution of the runs.
        labels: The best run's community for each node.
        communities: Its number of communities.
        modularity: Its Q at resolution 1.
        stability: The mean adjusted Rand index between the runs.
    """

    resolution: float
    labels: Indices
    communities: int
    modularity: float
    stability: float


class Plateau(NamedTuple):
    """A range of resolutions that all give nearly the same partition.

    Attributes:
        lowest: The lowest resolution in the range.
        highest: The highest resolution in the range.
        resolution: The resolution that represents the range. The fields below describe its
            partition.
        communities: The number of communities.
        modularity: Q at resolution 1.
        stability: The mean adjusted Rand index between the runs at that resolution.
    """

    lowest: float
    highest: float
    resolution: float
    communities: int
    modularity: float
    stability: float


def scan_resolutions(
    team: Team,
    graph: Graph,
    objective: ObjectiveName,
    resolutions: list[float] | None,
    runs: int,
    seed: int,
    report: ProgressCallback,
) -> list[Scale]:
    """Search at each given resolution, or else at rising ones until Q has fallen off."""
    seeds = list(islice(random_streams(seed), runs))

    def run(task: tuple[float, int]) -> tuple[float, Indices]:
        resolution, seed = task
        search = serial_search(graph, objective, resolution, seed, team)
        with search.team:
            labels = search.leiden(None, 1)
            renumber(labels, int(labels.max(initial=0)) + 1)
            scoring_resolution = resolution if objective == "modularity" else 1
            return modularity_of_labels(search.team, graph, labels, scoring_resolution), labels

    def scales_at(chosen: list[float]) -> list[Scale]:
        stage = f"Searching at resolution {chosen[0]:.3g}"
        found = map_runs(team, graph.n_edges, run, list(product(chosen, seeds)), stage, report)
        return [
            _summarize_runs(team, graph, resolution, list(islice(found, runs)))
            for resolution in chosen
        ]

    if resolutions is not None:
        return scales_at(resolutions)
    # The Potts model's default can be 0 on a signed graph, and no factor would raise that.
    mean_weight = graph.absolute_weight / max(graph.n_nodes, 1) ** 2
    unit = resolution_or_default(graph, objective, None) or mean_weight or 1.0
    steps = 4 if graph.n_edges <= _MAX_EDGES_FOR_FINE_STEPS else 2
    scales: list[Scale] = []
    for doubling in range(-_DOUBLINGS_BELOW, _MAX_DOUBLINGS):
        scales += scales_at(
            [float(f"{unit * 2 ** (doubling + step / steps):.3g}") for step in range(steps)]
        )
        best = max(scale.modularity for scale in scales)
        if doubling > 0 and not scales[-1].modularity > max(
            _STOP_SHARE_OF_BEST * best, _MIN_MODULARITY
        ):
            break
    return scales


def find_plateaus(scales: list[Scale]) -> list[Plateau]:
    """Return the non-trivial plateaus, best first by length times stability times Q.

    Plateaus do not overlap. Only the best one may consist of a single resolution.
    """
    best = max(scale.modularity for scale in scales)
    min_modularity = max(_MIN_SHARE_OF_BEST * best, _MIN_MODULARITY)
    candidates = []
    for middle, scale in enumerate(scales):
        if scale.modularity > min_modularity and 1 < scale.communities < len(scale.labels):
            first, last = (_plateau_end(scales, middle, direction) for direction in (-1, 1))
            score = (last - first + 1) * scale.stability * scale.modularity
            if scale.stability < _MIN_STABILITY:
                score = scale.modularity - 1
            # Among equal scores, prefer the resolution that is closest to its plateau's centre.
            candidates.append(
                (-round(score, 9), abs(first + last - 2 * middle), middle, first, last)
            )
    plateaus: list[Plateau] = []
    is_taken = np.zeros(len(scales), np.bool_)
    for _, _, middle, first, last in sorted(candidates):
        if not is_taken[first : last + 1].any() and (last > first or not plateaus):
            is_taken[first : last + 1] = True
            lowest, highest, scale = (
                scales[first].resolution,
                scales[last].resolution,
                scales[middle],
            )
            plateaus.append(Plateau(lowest, highest, scale.resolution, *scale[2:]))
    return plateaus


def recommendation(plateaus: list[Plateau]) -> str:
    """Return the best plateau in words."""
    if not plateaus:
        return "No resolution gives communities that are better than one group or single nodes."
    lowest, highest, resolution, communities, modularity, stability = plateaus[0]
    if stability < _MIN_STABILITY:
        return (
            f"No resolution gives stable communities. Resolution {resolution:g} has the best Q, "
            f"{modularity:.4f}, with {communities:,} communities "
            f"and a stability of {stability:.2f}."
        )
    holds = f"hold from {lowest:g} to {highest:g}" if highest > lowest else "form no plateau"
    return (
        f"Resolution {resolution:g} is the steadiest: its {communities:,} communities {holds}, "
        f"with Q = {modularity:.4f} and a stability of {stability:.2f}."
    )


def _summarize_runs(
    team: Team, graph: Graph, resolution: float, found: list[tuple[float, Indices]]
) -> Scale:
    labels = max(found, key=lambda run: run[0])[1]
    pairs = combinations((labels for _, labels in found), 2)
    stability = statistics.fmean(adjusted_rand(contingency(*pair)) for pair in pairs)
    count = int(labels.max()) + 1 if len(labels) else 0
    return Scale(resolution, labels, count, modularity_of_labels(team, graph, labels), stability)


def _plateau_end(scales: list[Scale], middle: int, direction: int) -> int:
    """Return the index at which the plateau around `middle` ends, in the direction -1 or 1."""
    index = middle
    while 0 <= index + direction < len(scales):
        if (
            adjusted_rand(contingency(scales[middle].labels, scales[index + direction].labels))
            < _MIN_PLATEAU_ARI
        ):
            break
        index += direction
    return index
