"""`coterie detect`."""

import argparse
import json
import os
import sys

from coterie.cli.flags import add_flags, dashed, given
from coterie.cli.graph_input import add_graph_arguments, read_graph
from coterie.cli.summary import summarise, summary_lines
from coterie.cli.terminal import say
from coterie.core.errors import CoterieError
from coterie.io.faults import reading
from coterie.io.results import EXTENSIONS, checked_destination, save
from coterie.io.writers.tables import write_csv
from coterie.methods.registry import DEFAULT_METHOD, METHODS, checked_options, method_named
from coterie.runtime.progress import reporter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.usage = "%(prog)s GRAPH [--method NAME] [-o FILE]... [options]"
    methods = ", ".join(map(dashed, METHODS))
    parser.add_argument(
        "-m",
        "--method",
        default=DEFAULT_METHOD,
        metavar="NAME",
        help=f"One of {methods}. Default: {DEFAULT_METHOD}.",
    )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help=f"Where to write the result: {', '.join(EXTENSIONS)}. May be repeated.",
    )
    parser.add_argument("--json", action="store_true", help="Print the summary as JSON.")
    group = parser.add_argument_group("method options", "'coterie methods' lists those of each.")
    names = ["progress"]
    for function in (METHODS[DEFAULT_METHOD], *METHODS.values()):
        names += add_flags(group, function, skipped=names)
    parser.set_defaults(method_options=names)
    add_graph_arguments(parser)


def run(parsed: argparse.Namespace) -> None:
    """Find the communities of a graph."""
    method = method_named(parsed.method)
    options = checked_options(method, given(parsed, parsed.method_options))
    _check_outputs(parsed)
    with reporter(sys.stderr.isatty()) as report:
        graph = read_graph(parsed, report)
        result = method(graph, **options, progress=report)
        report("Writing", 0.0)
        save(result, parsed.output, graph)

    summary = summarise(parsed.graph, graph, result, parsed.output)
    if parsed.json:
        print(json.dumps(summary, allow_nan=False, default=str))
    elif parsed.output or sys.stdout.isatty():
        say(sys.stdout, summary_lines(summary, graph))
    else:
        with reading("standard output"):
            write_csv(sys.stdout.buffer, result)
        say(sys.stderr, summary_lines(summary, graph))


def _check_outputs(parsed: argparse.Namespace) -> None:
    """Fail before the long work, and never write over what is being read."""
    inputs = [path for path in (parsed.graph, getattr(parsed, "nodes", "")) if os.path.exists(path)]
    for output in parsed.output:
        path = checked_destination(output)
        if path.exists() and any(map(path.samefile, inputs)):
            raise CoterieError(f"{output}: it is also the input, which the result would replace.")
