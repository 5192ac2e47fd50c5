"""The command line of the benchmarks."""

import argparse
import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from benchmarks import (
    cluster,
    doors,
    embeddings,
    files,
    judging,
    methods,
    pipelines,
    span,
    survey,
    tiny,
)
from benchmarks.baseline import FIRST_RELEASE
from benchmarks.peers import PEERS

_PACKAGES = (
    "coterie numba dask graspologic-native igraph infomap networkit networkx piaso-tools polars "
    "pyamg sc-cluster-libreville scikit-learn scipy torch torch-geometric vieclus"
)
_ON_GRAPHS = judging.BENCHMARKS | embeddings.BENCHMARKS | {"cluster-quality": cluster.quality}
_ON_GRAPHS |= {"span": span.span}
_DOORS = {"doors": doors.doors, "commands": doors.commands}


def _peer_names(text: str) -> set[str]:
    names, known = set(text.split(",")) - {""}, set().union(*PEERS.values())
    if not names <= known:
        raise argparse.ArgumentTypeError(f"the peers are {', '.join(sorted(known))}")
    return names


def main() -> None:
    """Run one benchmark."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "what",
        choices=[
            *methods.NAMES,
            *files.BENCHMARKS,
            *_ON_GRAPHS,
            *pipelines.BENCHMARKS,
            *_DOORS,
            "survey",
            "tiny",
        ],
        help="a method or a job",
    )
    parser.add_argument("graphs", nargs="*", help="for a method: files, 'lfr' or 'knn'")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--limit", type=float, help="leave out a peer that takes more seconds")
    parser.add_argument("--peers", type=_peer_names, help="only these libraries, as in a,b or ''")
    parser.add_argument("--skip", type=_peer_names, default=set(), help="not these libraries")
    parser.add_argument(
        "--baseline", default=FIRST_RELEASE, metavar="COMMIT", help="the commit to compare with"
    )
    parser.add_argument("--no-baseline", dest="baseline", action="store_const", const=None)
    parser.add_argument("--simple", action="store_true", help="drop weights and directions")
    parser.add_argument("--no-memory", dest="memory", action="store_false", help="save a run")
    parser.add_argument("--edges", type=int, help="for a job: the size of the generated file")
    parser.add_argument("--folder", type=Path, help="where to keep generated files between runs")
    arguments = parser.parse_intermixed_args()

    versions = [f"Python {platform.python_version()}", f"{os.cpu_count()} cores"]
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    print(", ".join(versions), end="\n\n")
    if arguments.what in methods.NAMES:
        peers = [
            peer
            for peer in PEERS.get(arguments.what, {})
            if (arguments.peers is None or peer in arguments.peers) and peer not in arguments.skip
        ]
        methods.compare(
            arguments.what,
            arguments.graphs or ["lfr", "knn"],
            peers=peers,
            commit=arguments.baseline,
            threads=arguments.threads,
            repeats=arguments.repeats,
            memory=arguments.memory,
            limit=arguments.limit,
            simple=arguments.simple,
        )
    elif arguments.what == "tiny":
        tiny.compare(arguments.graphs, arguments.baseline, arguments.repeats)
    elif arguments.what == "survey":
        survey.survey(arguments.graphs, arguments.limit or 4)
    elif arguments.what in _DOORS:
        _DOORS[arguments.what](arguments.graphs, arguments.repeats)
    elif arguments.what in pipelines.BENCHMARKS:
        for name in arguments.graphs or ["lfr"]:
            pipelines.BENCHMARKS[arguments.what](name, arguments.repeats)
    elif arguments.what in _ON_GRAPHS:
        _ON_GRAPHS[arguments.what](arguments.graphs or ["lfr"], arguments.repeats)
    else:
        files.run(arguments.what, arguments.edges, arguments.folder, arguments.repeats)


if __name__ == "__main__":
    main()
