"""Choose which communities, nodes and edges a map shows, and compute their positions."""

from typing import NamedTuple

import numpy as np

from coterie.core.adjacency import edge_sources, edge_weights, induced_subgraph, undirected_edges
from coterie.core.wording import counted
from coterie.engine.aggregate import aggregate
from coterie.engine.level import edges_of, level_of
from coterie.plot.layout.grouping import Grouping
from coterie.plot.layout.stress import disc_centres, disc_radii, member_offsets
from coterie.runtime.arrays import Floats, Indices, Numbers
from coterie.runtime.threads import Team

# A larger graph is shown as its communities, since its nodes could not be told apart.
MAX_NODES = 3000
# Only the heaviest edges are drawn, which bounds the size of a file.
_MAX_EDGES = 30_000
# Each community keeps its links to this many others.
_LINKS_PER_DISC = 3
# In a map of communities alone, the discs are as large as if they held this many nodes in all.
_NOMINAL_NODES = 1500
# Even the smallest of those discs shows this many members, if it has them.
_MIN_MEMBERS = 3
# The space around each of those discs, in which its links can be seen.
_LINK_GAP = 0.7
# The range of the nodes' radii. Nodes are about 1 apart, so even the largest do not touch.
_MIN_RADIUS, _MAX_RADIUS = 0.17, 0.44


class Circles(NamedTuple):
    """The circles of some communities or nodes, the `items`. Centres are complex numbers x + iy."""

    items: Numbers
    centres: Numbers
    radii: Floats


class Lines(NamedTuple):
    """Lines between circles, by index, with each weight as a signed share of the largest."""

    firsts: Numbers
    seconds: Numbers
    shares: Floats


class Scene(NamedTuple):
    """Everything that a map draws.

    Attributes:
        discs: The communities.
        links: The lines between discs.
        nodes: The nodes, each inside the disc of its primary community.
        edges: The lines between nodes.
        shows_all_nodes: If false, there are only the largest communities, with few members or none.
        left_out: Sentences that tell the reader what the map omits.
    """

    discs: Circles
    links: Lines
    nodes: Circles
    edges: Lines
    shows_all_nodes: bool
    left_out: list[str]


def scene_of(
    team: Team, grouping: Grouping, max_discs: int, seed: int, with_members: bool = False
) -> Scene:
    """Lay out every node of a small graph, or else its `max_discs` largest communities.

    With `with_members`, the discs of a large graph hold their best connected members.
    """
    random, shows_all_nodes = np.random.default_rng(seed), grouping.graph.n_nodes <= MAX_NODES
    sizes = grouping.profile.sizes
    shown = np.flatnonzero(
        sizes if shows_all_nodes else sizes[: min(max_discs, len(grouping.sizes))]
    )
    if shows_all_nodes:
        member_counts, radii = sizes[shown], disc_radii(sizes[shown])
    else:
        nominal = grouping.sizes[shown] * (_NOMINAL_NODES / grouping.sizes[shown].sum().clip(1))
        member_counts = np.minimum(nominal.astype(int).clip(_MIN_MEMBERS), sizes[shown])
        radii = 0.78 * np.sqrt(nominal.clip(0.2))
    weights = _weights_between(team, grouping, shown)
    affinities = _affinities(weights)
    discs = Circles(
        shown,
        disc_centres(radii if shows_all_nodes else 1.1 * radii + _LINK_GAP, affinities, random),
        radii,
    )
    firsts, seconds = np.nonzero(np.triu(affinities))
    links = Lines(firsts, seconds, weights[firsts, seconds])

    if shows_all_nodes or with_members:
        nodes = _members(team, grouping, discs, member_counts, random)
    else:
        nodes = Circles(np.empty(0, np.uint32), np.empty(0, complex), np.empty(0))
    edges, edge_count = _edges(grouping, nodes.items, random)
    left_out = [] if shows_all_nodes else _left_out(grouping, shown, len(nodes.items))
    if shows_all_nodes and edge_count > len(edges.shares):
        left_out.append(f"Of {edge_count:,} edges, the {len(edges.shares):,} heaviest are drawn.")
    return Scene(discs, links, nodes, edges, shows_all_nodes, left_out)


def _weights_between(team: Team, grouping: Grouping, shown: Numbers) -> Floats:
    """Return the matrix of weights between the shown communities, as shares of the largest."""
    profile, weights = grouping.profile, np.zeros((len(shown) + 1,) * 2)
    if len(shown):
        disc_of = np.full(profile.count, len(shown), np.uint32)
        disc_of[shown] = np.arange(len(shown))
        level = level_of(profile.graph.links, np.zeros(len(profile.labels)))
        coarse = aggregate(team, level, disc_of[profile.labels], len(shown) + 1)
        firsts, seconds, between = edges_of(coarse)
        weights[firsts, seconds] = between
    return weights[:-1, :-1] / (weights[:-1, :-1].max(initial=0) or 1)


def _affinities(weights: Floats) -> Floats:
    """Return the weights between discs, normalised by the discs' strengths and scaled to at most 1.

    Only each disc's closest links are kept, since in a large graph nearly every pair is linked.
    """
    scales = np.sqrt(weights.sum(axis=1).clip(1e-150))
    affinities = np.maximum(weights, weights.T) / scales / scales[:, None]
    is_kept = np.zeros(weights.shape, np.bool_)
    closest = np.argsort(-affinities, axis=1, kind="stable")[:, :_LINKS_PER_DISC]
    np.put_along_axis(is_kept, closest, True, axis=1)
    return affinities * (is_kept | is_kept.T) / (affinities.max(initial=0) or 1)


def _members(
    team: Team,
    grouping: Grouping,
    discs: Circles,
    member_counts: Numbers,
    random: np.random.Generator,
) -> Circles:
    """Place the best connected members of each community inside its disc."""
    graph, starts = grouping.profile.graph, grouping.profile.groups.offsets[discs.items]
    disc = np.repeat(np.arange(len(member_counts)), member_counts)
    firsts = member_counts.cumsum() - member_counts
    nodes: Indices = grouping.ranked[np.arange(len(disc)) + (starts - firsts)[disc]].astype(
        np.uint32
    )
    links = induced_subgraph(graph.links, nodes)
    # Each node is attracted toward the other communities that it has edges to.
    sources, attractions = edge_sources(links), np.zeros(len(nodes), complex)
    toward = np.sign(discs.centres[disc[links.neighbours]] - discs.centres[disc[sources]])
    np.add.at(attractions, sources, toward / np.diff(links.offsets)[sources])

    offsets = np.empty(len(nodes), complex)
    for first, member_count in zip(firsts.tolist(), member_counts.tolist(), strict=True):
        members = np.arange(first, first + member_count, dtype=np.uint32)
        offsets[members] = team.call(
            30 * member_count**2,
            member_offsets,
            induced_subgraph(links, members),
            attractions[members],
            random,
        )
    scales, strengths = (discs.radii / disc_radii(member_counts))[disc], graph.strengths[nodes]
    shares = np.sqrt(strengths / (strengths.max(initial=0) or 1))
    # Cap the mean size, or in a graph of equal strengths every node would look like a hub.
    shares *= min(0.45 / (float(shares.mean()) if shares.any() else 1), 1)
    radii = _MIN_RADIUS + (_MAX_RADIUS - _MIN_RADIUS) * shares
    return Circles(nodes, discs.centres[disc] + offsets * scales, radii * scales)


def _edges(grouping: Grouping, nodes: Indices, random: np.random.Generator) -> tuple[Lines, int]:
    """Return the heaviest edges or arcs among some nodes, lightest first, and the count of all."""
    graph = grouping.graph
    rows = induced_subgraph(graph.arcs or graph.links, nodes)
    firsts, seconds, weights = (
        (edge_sources(rows), rows.neighbours, edge_weights(rows))
        if graph.arcs
        else undirected_edges(rows)
    )
    shuffled = random.permutation(len(weights))
    kept = shuffled[np.argsort(np.abs(weights[shuffled]), kind="stable")[-_MAX_EDGES:]]
    shares = weights[kept] / (np.abs(weights).max(initial=0) or 1)
    return Lines(firsts[kept], seconds[kept], shares), len(weights)


def _left_out(grouping: Grouping, shown: Numbers, member_count: int) -> list[str]:
    rest, nodes_in_discs = (
        len(grouping.sizes) - len(shown),
        int(grouping.profile.sizes[shown].sum()),
    )
    sentences = ["Each disc is a community, sized by its members, with its closest links."]
    if member_count:
        sentences.append(
            f"Inside are the {member_count:,} best connected of their {nodes_in_discs:,} nodes."
        )
    if omitted := grouping.graph.n_nodes - nodes_in_discs:
        smaller = counted(rest, "smaller community", "smaller communities")
        others = f"{smaller} and " if rest else ""
        sentences.append(f"Left out: {others}{counted(omitted, 'node')} outside these.")
    return sentences
