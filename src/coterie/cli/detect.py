"""`coterie detect`."""

import argparse
import sys
from dataclasses import asdict
from typing import Any

from coterie.analysis.confidence import confidence
from coterie.analysis.significance import is_quick, significance
from coterie.cli.flags import add_flags, add_output_flag, dashed, given
from coterie.cli.graph_input import add_graph_arguments, check_outputs, read_graph
from coterie.cli.summary import summarise, summary_lines
from coterie.cli.terminal import print_json, say
from coterie.core.errors import CoterieError
from coterie.core.graph import Graph
from coterie.core.partition import Partition
from coterie.io.faults import reading
from coterie.io.writers.tables import write_csv
from coterie.methods.registry import DEFAULT_METHOD, METHODS, checked_options, method_named
from coterie.runtime.progress import reporter
from coterie.saving import EXTENSIONS, save, table_of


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
    add_output_flag(parser, "the result", EXTENSIONS)
    parser.add_argument("--json", action="store_true", help="Print the summary as JSON.")
    parser.add_argument(
        "--check",
        action=argparse.BooleanOptionalAction,
        help="Test the result against chance. By default, only where that takes under a second.",
    )
    parser.add_argument(
        "--confidence", action="store_true", help="Add a column: how surely each node is placed."
    )
    group = parser.add_argument_group("method options", "'coterie methods' lists those of each.")
    functions = dict.fromkeys([METHODS[DEFAULT_METHOD], *METHODS.values()])
    parser.set_defaults(method_options=add_flags(group, *functions))
    add_graph_arguments(parser)


def run(parsed: argparse.Namespace) -> None:
    """Find the communities of a graph."""
    method = method_named(parsed.method)
    options = checked_options(method, given(parsed, parsed.method_options))
    check_outputs(parsed, EXTENSIONS)
    if (parsed.check or parsed.confidence) and method.__annotations__["return"] is not Partition:
        flag = "--check" if parsed.check else "--confidence"
        raise CoterieError(
            f"{flag} needs one community for each node, and those of {method.__name__} overlap."
        )
    with reporter(sys.stderr.isatty()) as report:
        graph = read_graph(parsed, report)
        result = method(graph, **options, progress=report)
        repeating: dict[str, Any] = given(parsed, ("seed", "threads")) | {"progress": report}
        verdict = _verdict(parsed, graph, result, repeating)
        further = (
            {"confidence": confidence(graph, result, **repeating).round(4)}
            if parsed.confidence
            else {}
        )
        report("Writing", 0.0)
        save(result, parsed.output, graph, further)

    summary = summarise(parsed.graph, graph, result, parsed.output) | verdict
    if further and graph.n_nodes:
        summary["mean_confidence"] = float(further["confidence"].mean())
    if parsed.json:
        print_json(summary)
    elif parsed.output or sys.stdout.isatty():
        say(sys.stdout, summary_lines(summary, graph))
    else:
        with reading("standard output"):
            write_csv(sys.stdout.buffer, table_of(result, further))
        say(sys.stderr, summary_lines(summary, graph))


def _verdict(
    parsed: argparse.Namespace, graph: Graph, result: Any, options: dict[str, Any]
) -> dict[str, Any]:
    """Return the summary's `significance`, which is `None` where the test is left out as slow."""
    if parsed.check is False or not isinstance(result, Partition):
        return {}
    if not (parsed.check or is_quick(graph, result)):
        return {"significance": None}
    return {"significance": asdict(significance(graph, result, **options))}
