"""See how the communities change with the resolution."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from coterie.core.constraints import Range, checked_value
from coterie.core.options import (
    NonNegative,
    Progress,
    Seed,
    Threads,
)
from coterie.core.partition import Partition
from coterie.core.public import public
from coterie.core.table import Table, as_frame, table_lines
from coterie.core.wording import quoted
from coterie.engine.objectives.masses import ObjectiveName
from coterie.io.objects.convert import GraphLike, as_graph
from coterie.methods.leiden import leiden
from coterie.methods.resolution_scan import (
    DEFAULT_RUNS,
    Plateau,
    find_plateaus,
    recommendation,
    scan_resolutions,
)
from coterie.runtime.errors import CoterieError
from coterie.runtime.progress import progress_reporter
from coterie.runtime.random import seed_number
from coterie.runtime.threads import Team

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `sweep` found. It prints as a table and a recommendation.

    Attributes:
        columns: The table of `to_frame`, as a dict of lists.
        plateaus: The ranges of resolutions that give nearly the same partition, best first.
        resolution: The recommended resolution, or `None` if all give a trivial partition.
        partition: What `leiden` finds at that resolution, or `None`.
        sentence: The recommendation in words.
        notes: What was decided while reading the graph.
    """

    columns: Table
    plateaus: tuple[Plateau, ...]
    resolution: float | None
    partition: Partition | None
    sentence: str
    notes: tuple[str, ...] = field(default=(), compare=False)

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars data frame with a row for each resolution."""
        return as_frame(self.columns)

    def __repr__(self) -> str:
        return "\n".join([*table_lines(self.columns), "", self.sentence])


@public(cites=["traag2019", "reichardt2006", "arenas2008", "fortunato2007"])
def sweep(
    graph: GraphLike,
    *,
    resolutions: Iterable[float] | None = None,
    objective: ObjectiveName = "modularity",
    runs: Annotated[int, Range(2)] = DEFAULT_RUNS,
    seed: Seed = 0,
    threads: Threads = None,
    progress: Progress = False,
) -> Sweep:
    """Run Leiden at many resolutions, and recommend one at which the communities are stable.

    A plateau is a range of resolutions whose partitions have an adjusted Rand index of at least
    0.95 with the partition in its middle. Plateaus are ranked by their number of resolutions *
    stability * Q, and the middle of the best is recommended. A partition with under a quarter of
    the best Q is never recommended.

    Here it finds the 30 cliques of a ring, which modularity at resolution 1 merges:

    >>> import coterie as co
    >>> ring = [(5 * c + a, 5 * c + b) for c in range(30) for a in range(5) for b in range(a)]
    >>> ring += [(5 * c, (5 * c + 6) % 150) for c in range(30)]
    >>> len(co.leiden(ring)) < len(co.sweep(ring).partition) == 30
    True

    Args:
        graph: The graph.
        resolutions: The resolutions to try. By default they rise from 1/16 of `leiden`'s default
            until the modularity falls to 60% of its best.
        objective: Modularity, or the Constant Potts Model.
        runs: The number of searches at each resolution.
        seed: The seed of the random numbers. The same seed gives the same result.
        threads: The number of threads, by default one for each core. It never changes the result.
        progress: True draws a progress bar. A function is called with the stage and the share done.

    Returns:
        A `Sweep` with the recommended `resolution`, its `partition`, the `plateaus` and a
        `sentence`. Its `to_frame()` has a row for each resolution, with the columns:

        - `resolution`: The resolution, in ascending order.
        - `communities`, `modularity`: The best run's community count, and its Q at resolution 1.
        - `stability`: The mean adjusted Rand index between the runs.
        - `plateau`: The index in `plateaus` of the plateau that holds the resolution, or null.

    Raises:
        CoterieError: If `resolutions` is empty, or is not a list of numbers from 0.
    """
    chosen = None if resolutions is None else _checked_resolutions(resolutions)
    graph = as_graph(graph)
    with Team(threads) as team, progress_reporter(progress) as report:
        scales = scan_resolutions(team, graph, objective, chosen, runs, seed_number(seed), report)
    plateaus = find_plateaus(scales)
    columns: Table = {
        name: [getattr(scale, name) for scale in scales]
        for name in ("resolution", "communities", "modularity", "stability")
    }
    columns["plateau"] = [
        next(
            (rank for rank, one in enumerate(plateaus) if one.lowest <= value <= one.highest), None
        )
        for value in columns["resolution"]
    ]
    if not plateaus:
        return Sweep(columns, (), None, None, recommendation(plateaus), graph.notes)
    resolution = plateaus[0].resolution
    partition = leiden(
        graph, resolution=resolution, objective=objective, seed=seed, threads=threads
    )
    return Sweep(
        columns, tuple(plateaus), resolution, partition, recommendation(plateaus), graph.notes
    )


def _checked_resolutions(resolutions: Iterable[float]) -> list[float]:
    """Return the distinct resolutions in ascending order, or raise."""
    is_list = isinstance(resolutions, Iterable) and not isinstance(resolutions, str)
    chosen = (
        sorted({checked_value("resolution", value, NonNegative) for value in resolutions})
        if is_list
        else []
    )
    if not chosen:
        raise CoterieError(f"resolutions must be a list of numbers, not {quoted(resolutions)}.")
    return chosen
