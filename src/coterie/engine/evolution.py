"""A memetic algorithm: an evolutionary search in which Leiden improves every offspring.

Crossover contracts the groups of nodes on which two parents agree, and searches that coarse graph.
Mutation dissolves communities or anneals. Replacement by similarity and random immigrants keep the
population diverse.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.core.adjacency import edge_sources
from coterie.core.graph import Graph
from coterie.core.partition import MODULARITY_TOLERANCE
from coterie.engine.anneal import temperature_scale
from coterie.engine.objectives.modularity import modularity_of_labels
from coterie.engine.search import Search, serial_search
from coterie.runtime.arrays import Flags, Indices, empty_indices, identity
from coterie.runtime.grouping import intersect_labels, renumber
from coterie.runtime.parallel_runs import map_runs
from coterie.runtime.progress import report_nothing
from coterie.runtime.threads import Team

# An immigrant is a new partition from outside the population. The probability that the second
# parent is an immigrant rises over the first generations, as the members become similar.
_FIRST_IMMIGRANT_RATE, _LAST_IMMIGRANT_RATE, _RAMP_GENERATIONS = 0.15, 0.55, 50
# An immigrant is found at the resolution times 2 ** x, with x drawn from this range.
_IMMIGRANT_LOG2_RESOLUTION = (-0.5, 1.2)
# The probabilities of the mutations on the coarse graph: starting from singletons, or else
# dissolving a few communities; and then, independently, annealing.
_SINGLETON_START_RATE, _DISSOLVE_RATE, _ANNEAL_RATE = 0.3, 0.7, 0.7
# The most communities that one mutation dissolves.
_MAX_DISSOLVED = 4
# On a graph with fewer edges than this, half the offspring are one parent annealed with this much
# work, without crossover. That finds narrow optima.
_SMALL_GRAPH_EDGES, _SMALL_ANNEALING_WORK = 6000, 1_000_000
# The population restarts after this many generations without a new best member.
_MAX_STAGNANT_GENERATIONS = 10
# The distance between two members is measured on a sample of about this many edges.
_SAMPLED_EDGES = 8000


class Member(NamedTuple):
    """An individual of the population.

    Attributes:
        quality: Its fitness, which is its modularity at the search's resolution.
        labels: Its partition, numbered by first appearance.
        is_cut: For each sampled edge, whether the edge runs between two communities.
    """

    quality: float
    labels: Indices
    is_cut: Flags


class Population:
    """The members of an evolutionary search.

    A generation's offspring are bred in parallel and enter the population in a fixed order, so the
    result does not depend on the threads.
    """

    def __init__(self, team: Team, graph: Graph, resolution: float, seed: int) -> None:
        self._team, self._graph, self._resolution = team, graph, resolution
        self._random, self._temperature_scale = random.Random(seed), temperature_scale(graph)
        step = len(graph.links.neighbours) // _SAMPLED_EDGES + 1
        self._sampled_edges = np.stack(
            [edge_sources(graph.links)[::step], graph.links.neighbours[::step]]
        )
        self.members: list[Member] = []
        self.generations = self._stagnant_generations = 0
        # The best member from before the last restart, if any.
        self._archive: list[Member] = []

    @property
    def best(self) -> Member:
        """The member with the highest modularity."""
        return max(self.members + self._archive, key=lambda member: member.quality)

    def initialize(self, size: int, initial: Indices | None) -> None:
        """Fill the population from independent searches, one of which starts from `initial`."""

        def first_member(search: Search, index: int, _random: random.Random) -> Indices:
            return search.leiden(initial if index == 0 else None, 2)

        self.members = self._new_members(first_member, size)

    def next_generation(self) -> None:
        """Breed one offspring from each member. Each may replace a similar, worse member."""
        previous_best = max(member.quality for member in self.members)
        for offspring in self._new_members(self._offspring, len(self.members)):
            self._try_replace(offspring)
        has_gained = max(member.quality for member in self.members) > previous_best
        self._stagnant_generations = 0 if has_gained else self._stagnant_generations + 1
        self.generations += 1
        if self._stagnant_generations == _MAX_STAGNANT_GENERATIONS:
            self._restart()

    def _restart(self) -> None:
        """Revive a stagnant population with the archived best, or else replace all its members."""
        self._stagnant_generations = 0
        if self._archive and self._try_replace(self._archive.pop()):
            return
        self._archive = [self.best]
        self.initialize(len(self.members), None)

    def polished_best(self) -> Indices:
        """Return the best member's labels, after the small moves that Leiden leaves undone."""
        (best,) = self._new_members(
            lambda search, *_: search.polished(self.best.labels.copy(), 1), 1
        )
        return best.labels

    def _new_members(
        self, make: Callable[[Search, int, random.Random], Indices], count: int
    ) -> list[Member]:
        """Return `count` members from `make(search, index, rng)`, each with its own seed."""
        seeds = [self._random.getrandbits(53) for _ in range(count)]

        def member(index: int) -> Member:
            seed = seeds[index]
            search = serial_search(self._graph, "modularity", self._resolution, seed, self._team)
            with search.team:
                labels = make(search, index, random.Random(-seed - 1))
                renumber(labels, 2 * len(labels))
                return Member(
                    modularity_of_labels(search.team, self._graph, labels, self._resolution),
                    labels,
                    np.not_equal(*labels[self._sampled_edges]),
                )

        return list(
            map_runs(self._team, self._graph.n_edges, member, range(count), "", report_nothing)
        )

    def _offspring(self, search: Search, index: int, rng: random.Random) -> Indices:
        """Return an offspring of the member at `index`, by crossover, mutation and Leiden.

        Temperatures are in units of `temperature_scale`.
        """
        parent, scale = self.members[index].labels, self._temperature_scale
        if self._graph.n_edges < _SMALL_GRAPH_EDGES and rng.random() < 0.5:
            temperature = scale * rng.uniform(0.1, 0.2)
            return search.leiden(
                search.annealed(parent.copy(), temperature, 0.04 * scale, _SMALL_ANNEALING_WORK), 1
            )

        # Crossover: contract the groups on which both parents agree.
        group = parent.copy()
        count = intersect_labels(group, self._second_parent(search, index, rng))
        coarse, start = search.on_groups(group, count), empty_indices(count)
        start[group] = parent
        # Mutation, on the coarse graph.
        if rng.random() < _SINGLETON_START_RATE:
            start = identity(count)
        elif rng.random() < _DISSOLVE_RATE:
            dissolved = start[rng.choices(range(count), k=rng.randint(1, _MAX_DISSOLVED))]
            start = np.where(np.isin(start, dissolved), identity(count) + count, start)
            renumber(start, 2 * count)
        if rng.random() < _ANNEAL_RATE:
            work = 20 * self._graph.n_edges + _SMALL_ANNEALING_WORK // 3
            coarse.annealed(start, scale * rng.uniform(0.1, 0.4), 0.02 * scale, work)
        return search.leiden(coarse.leiden(start, 1).take(group), 1)

    def _second_parent(self, search: Search, index: int, rng: random.Random) -> Indices:
        """Return an immigrant, or a random member other than the one at `index`."""
        ramp = min(self.generations / _RAMP_GENERATIONS, 1)
        rate = _FIRST_IMMIGRANT_RATE + (_LAST_IMMIGRANT_RATE - _FIRST_IMMIGRANT_RATE) * ramp
        if rng.random() < rate:
            resolution = self._resolution * 2 ** rng.uniform(*_IMMIGRANT_LOG2_RESOLUTION)
            return search.at_resolution(resolution).leiden(None, 1)
        return rng.choice(self.members[:index] + self.members[index + 1 :]).labels

    def _try_replace(self, offspring: Member) -> bool:
        """Replace the most similar member with a lower modularity. Return whether that happened.

        An offspring with the same modularity as some member counts as a duplicate, and is dropped.
        Both rules keep the population diverse.
        """
        differences = (abs(offspring.quality - member.quality) for member in self.members)
        if not all(difference > MODULARITY_TOLERANCE for difference in differences):
            return False
        distance_to_worse = {
            index: np.count_nonzero(member.is_cut != offspring.is_cut)
            for index, member in enumerate(self.members)
            if member.quality < offspring.quality
        }
        if not distance_to_worse:
            return False
        self.members[min(distance_to_worse, key=distance_to_worse.__getitem__)] = offspring
        return True
