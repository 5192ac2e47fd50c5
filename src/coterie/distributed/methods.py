"""The methods that run on a cluster."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from coterie.core.constraints import Range, checked_value
from coterie.core.options import Count, NonNegative, Progress, Seed
from coterie.core.partition import Partition, codes_by_size
from coterie.core.public import checked_options, options_of, public, refuse_unknown
from coterie.distributed.assembly import sharded_graph
from coterie.distributed.cluster import Cluster, cluster_of
from coterie.distributed.graph import ShardedGraph
from coterie.distributed.shards import internal_weight
from coterie.distributed.steps import ClusterSteps
from coterie.distributed.voting import propagate_in_rounds
from coterie.engine.objectives.masses import ObjectiveName, masses_of
from coterie.engine.objectives.modularity import expected_share, share_inside
from coterie.engine.objectives.resolution import resolution_or_default
from coterie.engine.search import Search
from coterie.io.partitions.labels import PartitionLike, as_labels
from coterie.io.read.graph import read
from coterie.io.request import Request
from coterie.methods.label_propagation import with_convergence
from coterie.methods.registry import summed_note
from coterie.runtime.arrays import Indices
from coterie.runtime.progress import ProgressCallback, progress_reporter
from coterie.runtime.random import random_streams
from coterie.runtime.threads import Team

_READ_OPTIONS = (
    *("source", "target", "weight", "directed", "repeats", "self_loops"),
    *("header", "delimiter", "decimal", "comments", "encoding"),
    *("bipartite", "format"),
)
# One worker takes over a level with no more edges than this, where rounds would mostly wait.
FINISH_EDGES = 10_000_000


class Job(NamedTuple):
    """A graph on a cluster, with the callback that reports the run's progress."""

    cluster: Cluster
    graph: ShardedGraph
    report: ProgressCallback

    def modularity(self, labels: Indices, resolution: float = 1.0) -> float:
        """Return the modularity of labels that are already checked against the graph."""
        inside = internal_weight(self.cluster, self.graph.shards, labels) + self.graph.loop_weight
        return share_inside(self.graph, inside) - resolution * expected_share(self.graph, labels)

    def scored(self, labels: Indices) -> Partition:
        """Return labels as a `Partition`, numbered by size and with its modularity."""
        codes = codes_by_size(labels)
        return Partition(self.graph.nodes, codes.astype(np.int64), self.modularity(codes))


@contextmanager
def job_for(
    edges: Any, client: Any, workers: int | None, progress: Progress, reading: Mapping[str, Any]
) -> Iterator[Job]:
    """Connect, read the edges, and yield the job. The cluster is freed when the block ends."""
    refuse_unknown("Reading on a cluster", reading, _READ_OPTIONS)
    reading, workers = (
        checked_options(read, reading),
        checked_value("workers", workers, Count | None),
    )
    with cluster_of(client, workers) as cluster, progress_reporter(progress) as report:
        request = Request(Team(1), can_be_signed=False, **reading)
        graph = sharded_graph(cluster, edges, request, report)
        yield Job(cluster, graph, report)


def _search(
    job: Job, resolution: float, objective: ObjectiveName, seed: int, finish_edges: int
) -> Search:
    steps = ClusterSteps(job.cluster, finish_edges, random_streams(seed + 1))
    finest = steps.level_of(job.graph.shards, masses_of(job.graph, objective))
    return Search(job.graph, objective, resolution, seed, Team(1), job.report, (steps, finest))


def _leiden(
    job: Job,
    resolution: float,
    objective: ObjectiveName,
    iterations: int,
    finish_edges: int,
    seed: int,
) -> Partition:
    search = _search(job, resolution, objective, seed, finish_edges)
    return job.scored(search.leiden(None, iterations))


def _louvain(
    job: Job,
    resolution: float,
    objective: ObjectiveName,
    iterations: int,
    finish_edges: int,
    seed: int,
) -> Partition:
    search = _search(job, resolution, objective, seed, finish_edges)
    levels = tuple(map(job.scored, search.louvain(None, iterations)))
    return replace(levels[-1], levels=levels)


def _label_propagation(job: Job, max_sweeps: int, seed: int) -> Partition:
    labels, converged, sweeps = propagate_in_rounds(
        job.cluster, job.graph.shards, max_sweeps, random_streams(seed), job.report
    )
    result = with_convergence(job.scored(labels), converged, sweeps)
    summed = [summed_note("label_propagation")] if job.graph.directed else []
    return result.with_origin(notes=(*summed, *result.notes))


def prepared(function: Callable[..., Any], given: Mapping[str, Any]) -> Callable[[Job], Partition]:
    """Check the options for one of `CLUSTER_METHODS`, and return a function that runs it on a job.

    This is for callers that open the job themselves, such as the command line. They learn of a bad
    option before any cluster is started.
    """
    name, options = function.__name__, options_of(function)
    accepted = [option for option in options if option not in ("client", "workers", "progress")]
    refuse_unknown(f"On a cluster, {name}", given, accepted)
    params = {option: options[option].default for option in accepted} | checked_options(
        function, given
    )
    return partial(_run, name, params)


def _run(name: str, params: Mapping[str, Any], job: Job) -> Partition:
    """Run a method with options that are already checked, and record them in the result."""
    _, implementation = CLUSTER_METHODS[name]
    if "objective" in params:
        resolution = resolution_or_default(job.graph, params["objective"], params["resolution"])
        params = {**params, "resolution": resolution}
    result = implementation(job, **params)
    return result.with_origin(method=name, _params=params, notes=job.graph.notes_with(result.notes))


def _detect(
    name: str,
    edges: Any,
    client: Any,
    workers: int | None,
    progress: Progress,
    reading: Mapping[str, Any],
    **params: Any,
) -> Partition:
    """Read the edges and run a method on them.

    Each public function passes all its arguments, which `@public` has checked, as `**locals()`.
    Those not named here are the method's own options.
    """
    with job_for(edges, client, workers, progress, reading) as job:
        return _run(name, params, job)


@public(cites=["traag2019", "hamann2018"])
def leiden(
    edges: Any,
    *,
    client: Any = None,
    workers: Count | None = None,
    resolution: NonNegative | None = None,
    objective: ObjectiveName = "modularity",
    iterations: Count = 1,
    finish_edges: Annotated[int, Range(0)] = FINISH_EDGES,
    seed: Seed = 0,
    progress: Progress = False,
    **reading: Any,
) -> Partition:
    """Find connected communities with the Leiden algorithm, on a Dask cluster.

    The algorithm moves nodes between communities, refines each community into connected groups,
    and repeats on the graph of those groups. The edges stay on the workers, which propose moves for
    a batch of nodes at a time. The client makes the moves that still gain.

    The result depends neither on the workers nor on how the edges are cut into files. A graph with
    at most `finish_edges` edges gets the same communities as from `coterie.leiden`.

    Args:
        edges: A folder, a glob or a list of Parquet or CSV files, or a Dask data frame.
        client: A Dask client, or a scheduler's address. By default, Dask's current client.
        workers: Start a cluster of this many workers on this machine, in place of `client`.
        resolution: Higher values give more and smaller communities. By default 1 for modularity,
            and the graph's density for cpm.
        objective: What to maximise: modularity, or the Constant Potts Model ("cpm").
        iterations: How many times to run the algorithm, each time from the last result.
        finish_edges: Once a level has no more edges than this, one worker takes it over.
        seed: The seed of the random numbers. The same seed gives the same result.
        progress: True draws a progress bar. A function is called with the stage and the share done.
        **reading: The options of `coterie.read` for a table of edges: `source`, `target`, `weight`,
            `directed`, `repeats`, `self_loops`, `header`, `delimiter`, `decimal`, `comments` and
            `encoding`.

    Returns:
        A `Partition`, whose `notes` say what was decided while reading.

    Raises:
        CoterieError: If the edges cannot be read or have a negative weight, or if the cluster
            cannot be reached or runs another version of coterie.
    """
    return _detect("leiden", **locals())


@public(cites=["blondel2008", "hamann2018"])
def louvain(
    edges: Any,
    *,
    client: Any = None,
    workers: Count | None = None,
    resolution: NonNegative | None = None,
    objective: ObjectiveName = "modularity",
    iterations: Count = 1,
    finish_edges: Annotated[int, Range(0)] = FINISH_EDGES,
    seed: Seed = 0,
    progress: Progress = False,
    **reading: Any,
) -> Partition:
    """Find communities with the Louvain algorithm, on a Dask cluster.

    The algorithm moves nodes between communities, merges each community into one node, and repeats.
    Unlike `leiden`, it may leave a community disconnected. The edges stay on the workers, which
    propose moves for a batch of nodes at a time. The client makes the moves that still gain.

    The result depends neither on the workers nor on how the edges are cut into files. A graph with
    at most `finish_edges` edges gets the same communities as from `coterie.louvain`.

    Args:
        edges: A folder, a glob or a list of Parquet or CSV files, or a Dask data frame.
        client: A Dask client, or a scheduler's address. By default, Dask's current client.
        workers: Start a cluster of this many workers on this machine, in place of `client`.
        resolution: Higher values give more and smaller communities. By default 1 for modularity,
            and the graph's density for cpm.
        objective: What to maximise: modularity, or the Constant Potts Model ("cpm").
        iterations: How many times to run the algorithm, each time from the last result.
        finish_edges: Once a level has no more edges than this, one worker takes it over.
        seed: The seed of the random numbers. The same seed gives the same result.
        progress: True draws a progress bar. A function is called with the stage and the share done.
        **reading: The options of `coterie.read` for a table of edges: `source`, `target`, `weight`,
            `directed`, `repeats`, `self_loops`, `header`, `delimiter`, `decimal`, `comments` and
            `encoding`.

    Returns:
        A `Partition`, whose `levels` hold the nested partitions, finest first, and whose `notes`
        say what was decided while reading.

    Raises:
        CoterieError: If the edges cannot be read or have a negative weight, or if the cluster
            cannot be reached or runs another version of coterie.
    """
    return _detect("louvain", **locals())


@public(cites=["raghavan2007"])
def label_propagation(
    edges: Any,
    *,
    client: Any = None,
    workers: Count | None = None,
    max_sweeps: Count = 1000,
    seed: Seed = 0,
    progress: Progress = False,
    **reading: Any,
) -> Partition:
    """Find communities by label propagation, on a Dask cluster.

    Every node starts with a label of its own, and then takes the label with the most weight among
    its neighbours, until no node would change. A node keeps its label in a tie. Each sweep updates
    the nodes in four random batches, so the result differs from `coterie.label_propagation`'s. It
    depends neither on the workers nor on how the edges are cut into files. Directions are summed.

    Args:
        edges: A folder, a glob or a list of Parquet or CSV files, or a Dask data frame.
        client: A Dask client, or a scheduler's address. By default, Dask's current client.
        workers: Start a cluster of this many workers on this machine, in place of `client`.
        max_sweeps: Stop after this many sweeps over the nodes, even if labels are still changing.
        seed: The seed of the random numbers. The same seed gives the same result.
        progress: True draws a progress bar. A function is called with the stage and the share done.
        **reading: The options of `coterie.read` for a table of edges: `source`, `target`, `weight`,
            `directed`, `repeats`, `self_loops`, `header`, `delimiter`, `decimal`, `comments` and
            `encoding`.

    Returns:
        A `Partition`, whose `converged` tells whether the labels settled, and whose `notes` say
        what was decided while reading.

    Raises:
        CoterieError: If the edges cannot be read or have a negative weight, or if the cluster
            cannot be reached or runs another version of coterie.
    """
    return _detect("label_propagation", **locals())


@public(cites=["newman2004girvan"])
def modularity(
    edges: Any,
    partition: PartitionLike,
    *,
    client: Any = None,
    workers: Count | None = None,
    resolution: NonNegative = 1.0,
    progress: Progress = False,
    **reading: Any,
) -> float:
    """Return the modularity of a partition, on a Dask cluster.

    It is the share of the weight that lies inside communities, less the share that chance would
    put there:

        Q = sum over communities c of (w_c / m - resolution * (s_c / 2m)^2)

    Here m is the total weight, w_c the weight inside c, and s_c the sum of the strengths of c's
    nodes. For a directed graph, s_c_out * s_c_in / m^2 takes the place of (s_c / 2m)^2.

    Args:
        edges: A folder, a glob or a list of Parquet or CSV files, or a Dask data frame.
        partition: The communities, such as a `Partition`, a dict of node to label, or the path of a
            label file.
        client: A Dask client, or a scheduler's address. By default, Dask's current client.
        workers: Start a cluster of this many workers on this machine, in place of `client`.
        resolution: The factor on the share expected by chance.
        progress: True draws a progress bar. A function is called with the stage and the share done.
        **reading: The options of `coterie.read` for a table of edges: `source`, `target`, `weight`,
            `directed`, `repeats`, `self_loops`, `header`, `delimiter`, `decimal`, `comments` and
            `encoding`.

    Returns:
        Q, which is NaN if the graph has no weight.

    Raises:
        CoterieError: If the edges cannot be read or have a negative weight, or if the cluster
            cannot be reached or runs another version of coterie.
    """
    with job_for(edges, client, workers, progress, reading) as job:
        return job.modularity(as_labels(job.graph, partition), resolution)


# By name, each method's public function and its implementation, which takes a `Job`.
CLUSTER_METHODS: dict[str, tuple[Callable[..., Any], Callable[..., Partition]]] = {
    "leiden": (leiden, _leiden),
    "louvain": (louvain, _louvain),
    "label_propagation": (label_propagation, _label_propagation),
}
