"""The searches of Louvain and Leiden on a graph, for modularity and the Potts model."""

import itertools
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from coterie.core.graph import Graph
from coterie.engine import multilevel
from coterie.engine.anneal import anneal, new_chain
from coterie.engine.bisection import bisect_small_communities
from coterie.engine.level import Level, total_work
from coterie.engine.multilevel import (
    COMMUNITIES,
    FINEST_TOLERANCE,
    GROUPS_AROUND_HUBS,
    GROUPS_AROUND_LEAVES,
    Found,
    Plan,
    Run,
    Stage,
    moved,
    start_from,
    v_cycle,
)
from coterie.engine.objectives.masses import (
    MassObjective,
    ObjectiveName,
    finest_level,
    is_signed_modularity,
)
from coterie.engine.order import Order
from coterie.engine.split import find_fragments
from coterie.engine.steps import LocalSteps, Steps
from coterie.runtime.arrays import Indices, Integers, empty_indices, identity
from coterie.runtime.grouping import gather, intersect_labels, label_groups, renumber
from coterie.runtime.jit import compiled_when_hot
from coterie.runtime.progress import ProgressCallback
from coterie.runtime.random import SeedLike, seed_number
from coterie.runtime.threads import Team, one_thread

# The value of `iterations` that means: repeat until an iteration gains nothing.
UNTIL_STABLE = -1
_STAGE = "Finding communities"

# A gain below this share of the total weight is rounding noise, so the partition counts as stable.
_STABLE_TOLERANCE = 1e-13
# On a long path, boundaries can creep by one node a sweep for thousands of sweeps. So after this
# many rounds, a gain below this larger share counts as stable too.
_EXACT_ROUNDS, _CREEPING_TOLERANCE = 16, 1e-7
# On a small level, `UNTIL_STABLE` waits for this many iterations in a row that gain nothing, since
# each refines the communities in another way.
_SMALL_PATIENCE = 4
# The most sweeps in one call of `Search.annealed`, and the sweeps at each of its temperatures.
_MAX_ANNEALING_SWEEPS, _SWEEPS_PER_TEMPERATURE = 600, 4
# Random numbers are a hash of their stream, so streams need only differ. Counting them in these odd
# steps spares the seeding of a generator, which is a twentieth of the search on a small graph.
_SEED_STEP, _STREAM_STEP = 0xD1342543DE82EF95, 0xAF251AF3B0F025B5
# The stages of a sketch, each as a factor on the resolution and a number of sweeps.
_SMALL_SKETCH, _LARGE_SKETCH = ((8.0, 3),), ((12.0, 2), (4.0, 1))
# A level with less work than this is searched by one call of compiled code, on one thread.
MAX_COMPILED_WORK = 60_000
# After a sketch, a V-cycle from the finest level adds about 0.001 to modularity for two thirds more
# time. Only a level with less work than this gets one, since nobody notices the time there.
_MAX_WORK_TO_CLIMB_TWICE = 100_000

_compiled_leiden = compiled_when_hot(multilevel.leiden_iteration)
_compiled_louvain = compiled_when_hot(multilevel.louvain_iteration)


class Search:
    """One run of the engine on one graph.

    Methods that take labels may overwrite them. Methods that return another `Search` share this
    one's random streams, so the two must not run at the same time.
    """

    def __init__(
        self,
        graph: Graph,
        objective: ObjectiveName,
        resolution: float,
        seed: SeedLike,
        team: Team,
        report: ProgressCallback,
        backend: tuple[Steps, Any] | None = None,
    ) -> None:
        """Prepare a search. For a graph on a cluster, `backend` is its steps and finest level."""
        self.resolution = resolution
        self._total_weight = graph.absolute_weight
        self._streams = itertools.count(seed_number(seed) * _SEED_STEP, _STREAM_STEP)
        self.team = team
        self.report = report
        self.level: Level = backend[1] if backend else finest_level(graph, objective)
        self._steps: Steps = backend[0] if backend else LocalSteps(team)
        self._is_local = backend is None
        self._is_signed = is_signed_modularity(graph, objective)

    def leiden(self, initial: Indices | None, iterations: int) -> Indices:
        """Run Leiden, and return communities that are no worse than `initial`.

        They are connected, except under signed modularity, where splitting a community can lose.
        No two neighbouring ones gain by merging, unless a minimum size keeps their number.
        """
        community = empty_indices(0) if initial is None else initial
        keeps_count = self._is_local and self.level.min_size > 0
        is_large = total_work(self.level) >= _MAX_WORK_TO_CLIMB_TWICE
        is_compiled = self._is_compiled
        stages = self._stages(_LARGE_SKETCH if is_large else _SMALL_SKETCH)
        fruitless = count = 0
        iterate = _compiled_leiden if is_compiled else multilevel.leiden_iteration
        for iteration, stage in _iterations(iterations):
            sketches = initial is None and not iteration
            plan = Plan(
                sketches,
                climbs=not (sketches and is_large),
                splits=not (self._is_signed or keeps_count),
                merges=not keeps_count,
            )
            # The two orders offer different groups, so they take turns. A large graph's sketch has
            # already gathered nodes around the hubs.
            grouping = GROUPS_AROUND_HUBS if iteration % 2 == is_large else GROUPS_AROUND_LEAVES
            run = self._run(stage, grouping, is_compiled=is_compiled)
            previous_count = count
            community, count, gain = iterate(run, self.level, community, plan, stages)
            self.report(stage, 1.0)
            if keeps_count and not self._is_signed:
                community = self.connected(community)
            # The gain leaves out that of splits and merges, which show in the count.
            is_stable = count == previous_count and self._is_negligible(gain, iteration)
            if iterations == UNTIL_STABLE:
                if is_stable and not keeps_count:
                    community, is_stable = self._with_gainful_splits(community, count, iteration)
                fruitless = fruitless + 1 if is_stable else 0
                if fruitless == (1 if is_large else _SMALL_PATIENCE):
                    break
        return community

    def _with_gainful_splits(
        self, community: Indices, count: int, iteration: int
    ) -> tuple[Indices, bool]:
        """Try the splits that refinement misses. Return the labels, and whether none gained."""
        found = self._from_small_groups(community)
        if not self._is_negligible(found.gain, iteration):
            return found.community, False
        is_cut = bisect_small_communities(self.team, self.level, self.resolution, community, count)
        return community, not is_cut

    def louvain(self, initial: Indices | None, iterations: int) -> list[Indices]:
        """Return the nested levels of the last iteration that gained anything, finest first."""
        levels = [identity(len(self.level.mass)) if initial is None else initial]
        iterate = _compiled_louvain if self._is_compiled else multilevel.louvain_iteration
        for iteration, stage in _iterations(iterations):
            run = self._run(stage, COMMUNITIES, is_compiled=self._is_compiled)
            found, gain = iterate(run, self.level, levels[-1].copy())
            self.report(stage, 1.0)
            if not (iteration and self._is_negligible(gain, iteration)):
                levels = found
            elif iterations == UNTIL_STABLE:
                break
        return levels

    def warm_started(self, initial: Indices) -> Indices:
        """Improve the communities of an earlier graph, with a good chance of finding splits.

        The result is no worse than `initial`, but its communities may be disconnected.
        """
        return self._from_small_groups(initial).community

    def _from_small_groups(self, initial: Indices) -> Found:
        """Run a V-cycle from the sketch's groups, cut along the boundaries of `initial`.

        Refinement would mix the two halves of a community that should split. These groups do not.
        """
        run, order = self._run(_STAGE, GROUPS_AROUND_HUBS), self._order(self.level)
        group = self._steps.group(self.level, order, *self._stages(_SMALL_SKETCH)[0])
        count = intersect_labels(group, initial)
        coarse = self.on_groups(group, count).level
        start = start_from(label_groups(group, count, initial))
        found = v_cycle(run, coarse, self._order(coarse), start, FINEST_TOLERANCE)
        start = start_from(gather(found.community, group))._replace(gain=found.gain)
        return moved(run, self.level, order, start, FINEST_TOLERANCE)

    def polished(self, community: Indices, iterations: int) -> Indices:
        """Make even the moves whose gain is below Leiden's tolerance, and then run Leiden."""
        return self.leiden(self.equilibrium(community), iterations)

    def equilibrium(self, community: Indices) -> Indices:
        """Move single nodes, in place, until none gains by moving."""
        run, order = self._run(_STAGE, COMMUNITIES), self._order(self.level)
        for round_number in itertools.count():
            gain = moved(run, self.level, order, start_from(community), 0.0).gain
            self.report(_STAGE, 1.0)
            if self._is_negligible(gain, round_number):
                break
        return community

    def annealed(
        self, community: Indices, start_temperature: float, end_temperature: float, work: int
    ) -> Indices:
        """Anneal the communities in place, with a budget of about `work` visits to edge ends.

        The temperature falls quadratically, so that most sweeps are near the cold end.
        """
        sweeps = min(work // total_work(self.level), _MAX_ANNEALING_SWEEPS)
        schedule = np.linspace(1, 0, sweeps // _SWEEPS_PER_TEMPERATURE) ** 2
        temperatures = end_temperature + (start_temperature - end_temperature) * schedule
        chain = new_chain(self.level, self.resolution, self.next_stream(), community)
        anneal(self.level, chain, temperatures, _SWEEPS_PER_TEMPERATURE)
        renumber(community, len(community) + 1)
        return community

    def on_groups(self, group: Indices, count: int) -> Search:
        """Return the same search on the graph whose nodes are these groups."""
        coarse = self._steps.aggregate(self.level, group, count, None)
        return self.on_level(coarse, self._total_weight)

    def on_level(self, level: Level, total_weight: float) -> Search:
        """Return the same search on another level."""
        other = copy(self)
        other.level, other._total_weight = level, total_weight
        return other

    def with_loads(self, loads: Integers, max_size: int) -> Search:
        """Return the same search with these loads and a maximum community size; see `PINNED`."""
        return self.on_level(
            self.level._replace(loads=loads, max_size=max_size), self._total_weight
        )

    def with_min_size(self, min_size: int) -> Search:
        """Return the same search with a minimum community size. The search must have loads.

        No move then starts a new community, or leaves a community below that size.
        """
        return self.on_level(self.level._replace(min_size=min_size), self._total_weight)

    def parts(self, community: Indices) -> Indices:
        """Return the connected pieces of the communities, numbered by first appearance."""
        part = self._steps.parts(self.level, community)
        renumber(part, len(part))
        return part

    def next_stream(self) -> int:
        """Return a new key for random numbers."""
        return next(self._streams) % 2**63

    def at_resolution(self, resolution: float) -> Search:
        """Return the same search at another resolution."""
        other = copy(self)
        other.resolution = resolution
        return other

    def connected(self, community: Indices) -> Indices:
        """Split disconnected communities into their parts, and let stray parts join neighbours.

        A part is stray if it is not the largest of its community.
        """
        community_count = int(community.max(initial=0)) + 1
        part = self.parts(community)
        part_count = int(part.max(initial=0)) + 1
        if part_count == community_count:
            return part
        is_stray = find_fragments(community, part, part_count)
        # With only the edges of the stray parts, the level is quick to build and no other part can
        # move.
        parts = self._steps.aggregate(self.level, part, part_count, gather(is_stray, part))
        one_community, objective = np.zeros(part_count, np.uint32), MassObjective(self.resolution)
        joined = self._steps.refine(parts, self._order(parts), objective, one_community)
        renumber(joined, part_count)
        return gather(joined, part)

    def _order(self, level: Level) -> Order:
        return self._steps.order(level, self.next_stream())

    def _run(self, stage: str, grouping: int, *, is_compiled: bool = False) -> Run:
        """Report that a stage begins, and return what its levels share."""
        self.report(stage, 0.0)
        return Run(
            LocalSteps(one_thread()) if is_compiled else self._steps,
            MassObjective(float(self.resolution)),
            float(self._total_weight),
            self.next_stream(),
            grouping,
            None if is_compiled else partial(self.report, stage),
        )

    @property
    def _is_compiled(self) -> bool:
        return self._is_local and total_work(self.level) < MAX_COMPILED_WORK

    def _stages(self, sketch: tuple[tuple[float, int], ...]) -> tuple[Stage, ...]:
        return tuple(
            [Stage(MassObjective(self.resolution * factor), sweeps) for factor, sweeps in sketch]
        )

    def _is_negligible(self, gain: float, round_number: int) -> bool:
        tolerance = _STABLE_TOLERANCE if round_number < _EXACT_ROUNDS else _CREEPING_TOLERANCE
        return gain <= tolerance * self._total_weight


def _iterations(iterations: int) -> Iterator[tuple[int, str]]:
    """Yield the number of each iteration, and its name for the progress bar."""
    for iteration in itertools.count() if iterations == UNTIL_STABLE else range(iterations):
        yield iteration, _STAGE if iterations == 1 else f"{_STAGE}, iteration {iteration + 1}"


def serial_search(
    graph: Graph, objective: ObjectiveName, resolution: float, seed: SeedLike, team: Team
) -> Search:
    """Return a one-thread search for a task of `team`. Use it inside `with search.team:`.

    In place of reporting progress, it checks whether `team` has closed, so that Ctrl-C ends it.
    """
    serial = team.single_threaded()
    return Search(graph, objective, resolution, seed, serial, lambda *_: serial.check_open())
