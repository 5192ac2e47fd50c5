"""How the strength of a node or a community divides between its own community and the others."""

from typing import NamedTuple

import numpy as np

from coterie.core.adjacency import Adjacency, induced_subgraph, unit_weight, weight_of
from coterie.core.graph import Graph
from coterie.engine.tally import tally
from coterie.runtime.arrays import (
    NO_INDEX,
    Flags,
    Floats,
    Indices,
    Integers,
    Numbers,
    empty_indices,
    identity,
)
from coterie.runtime.grouping import Groups, sum_by
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.threads import Team, claim_range

# One weight exceeds another only by more than this factor, so that rounding decides nothing.
_ROUNDING_FACTOR = 1 + 1e-12


class StrengthSplit(NamedTuple):
    """The inner and outer strength of some groups, with the two directions of an edge summed.

    A group is any set of nodes within one community, such as a single node or a whole community.
    """

    # The weight to the group's own community, in which a self-loop counts twice, and to all others.
    inner: Floats
    outer: Floats
    # The other community that gets the most weight, or `NO_INDEX`, and that weight.
    runner_up: Indices
    runner_up_weight: Floats
    # The participation coefficient: 1 minus the sum of the squared shares that go to each
    # community.
    participation: Floats

    @property
    def is_mostly_inner(self) -> Flags:
        """Whether more of the weight stays inside than leaves."""
        return self.inner > self.outer * _ROUNDING_FACTOR


def strength_split_of(
    team: Team, graph: Graph, labels: Indices, count: int, groups: Groups
) -> StrengthSplit:
    """Return how each group's strength divides among the communities. No group may be empty."""
    length, work = len(groups.offsets) - 1, len(graph.links.neighbours)
    inner, outer, runner_up_weight, participation = np.empty((4, length))
    split = StrengthSplit(inner, outer, empty_indices(length), runner_up_weight, participation)
    shape = team.scratch_shape(work, count)
    tallies = np.zeros(shape), np.empty(shape, np.uint32)
    team.run(work, _split_strengths, graph.links, graph.loops, labels, groups, *tallies, split)
    return split


def conductances(graph: Graph, members: Numbers, codes: Indices, cuts: Floats) -> Floats:
    """Return each cut divided by the smaller volume on its two sides, or NaN if that is zero.

    The node `members[i]` is in the set `codes[i]`. With directions, a volume is the sum of the
    nodes' out-strengths, as in NetworkX.
    """
    volumes = graph.out_strengths if graph.directed else graph.strengths
    inside = sum_by(codes, len(cuts), volumes[members])
    # Nodes are counted, because a difference of volumes need not round to exactly zero.
    has_volume_outside = sum_by(codes, len(cuts), 1.0 * (volumes[members] > 0)) < np.count_nonzero(
        volumes
    )
    smaller_volume = np.minimum(inside, (volumes.sum() - inside) * has_volume_outside)
    return cuts / np.where(smaller_volume > 0, smaller_volume, np.nan)


def inner_links(links: Adjacency, labels: Indices) -> Adjacency:
    """Return the edges inside communities, each with a weight of 1."""
    unweighted = links._replace(weights=unit_weight(), weight_step=0)
    return induced_subgraph(unweighted, identity(len(labels)), labels)


@kernel
def cut_weights(links: Adjacency, groups: Groups, last_set_of: Indices, cuts: Floats) -> None:
    """Add to `cuts` the weight that leaves each set of nodes. The sets may overlap.

    `last_set_of` is scratch space for each node, and must start as `NO_INDEX`.
    """
    for group in range(cuts.size):
        members = groups.members[groups.offsets[group] : groups.offsets[group + 1]]
        for node in members:
            last_set_of[node] = group
        for node in members:
            for edge in range(links.offsets[node], links.offsets[node + 1]):
                cuts[group] += weight_of(links, edge) * (
                    last_set_of[links.neighbours[edge]] != group
                )


@kernel
def _split_strengths(
    counters: Integers,
    worker: int,
    links: Adjacency,
    loops: Floats,
    labels: Indices,
    groups: Groups,
    weight_rows: Floats,
    label_rows: Indices,
    split: StrengthSplit,
) -> None:
    """Tally each group's edges by the community at their other end, and fill in the result."""
    weight_to, seen_labels = weight_rows[worker], label_rows[worker]
    while True:
        first, last = claim_range(counters, split.inner.size)
        if first == last:
            return
        for group in range(first, last):
            met_count, loop_weight = 0, 0.0
            for node in groups.members[groups.offsets[group] : groups.offsets[group + 1]]:
                loop_weight += 2 * loops[node]
                for edge in range(links.offsets[node], links.offsets[node + 1]):
                    label = labels[links.neighbours[edge]]
                    met_count = tally(
                        weight_to, seen_labels, met_count, label, weight_of(links, edge)
                    )
            own_label = labels[groups.members[groups.offsets[group]]]
            split.inner[group], weight_to[own_label] = weight_to[own_label] + loop_weight, 0.0
            _record_outer_weights(weight_to, seen_labels[:met_count], split, group)


@inlined
def _record_outer_weights(
    weight_to: Floats, seen_labels: Indices, split: StrengthSplit, group: int
) -> None:
    """Record what a group's tally says of the other communities, and clear the tally."""
    outer, runner_up_weight, runner_up = 0.0, 0.0, NO_INDEX
    for label in seen_labels:
        outer += weight_to[label]
        if weight_to[label] > runner_up_weight or (
            weight_to[label] == runner_up_weight > 0 and label < runner_up
        ):
            runner_up_weight, runner_up = weight_to[label], label
    strength = split.inner[group] + outer
    squared_shares = (split.inner[group] / strength) ** 2 if strength else 1.0
    for label in seen_labels:
        squared_shares += (weight_to[label] / strength) ** 2
        weight_to[label] = 0.0
    split.outer[group], split.participation[group] = outer, 1 - squared_shares
    split.runner_up[group], split.runner_up_weight[group] = runner_up, runner_up_weight
