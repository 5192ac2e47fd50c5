"""The registry of methods, which drives `detect`, the command line, tests and benchmarks."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from types import MappingProxyType
from typing import Any, Concatenate, Literal, ParamSpec, get_args, get_origin

import numpy as np

from coterie.core.errors import CoterieError, listed, quoted
from coterie.core.graph import Graph
from coterie.core.options import checked_choice, checked_option
from coterie.core.partition import Partition, numbered_by_size
from coterie.io.convert import GraphLike, as_graph
from coterie.io.labels import as_labels
from coterie.measures.modularity import modularity_of_labels
from coterie.runtime.arrays import Indices
from coterie.runtime.threads import Team

Options = ParamSpec("Options")

DEFAULT_METHOD = "leiden"
# These never change a result, so results do not record them.
_UNRECORDED = ("threads", "progress")

_methods: dict[str, Callable[..., Partition]] = {}
METHODS: Mapping[str, Callable[..., Partition]] = MappingProxyType(_methods)


def method(
    function: Callable[Concatenate[Graph, Options], Partition],
) -> Callable[Concatenate[GraphLike, Options], Partition]:
    """Register a method under its function's name.

    The function gets a `Graph` and checked options. Its result gets the name and the options.
    """
    name, options = function.__name__, options_of(function)
    defaults = {option: parameter.default for option, parameter in options.items()}
    choices = {option: choices_of(parameter) for option, parameter in options.items()}

    @wraps(function)
    def run(graph: GraphLike, **given: Any) -> Partition:
        values = defaults.copy()
        for option, value in given.items():
            if option not in options:
                raise CoterieError(f"{name} has no option {option!r}; it takes {listed(options)}.")
            if choices[option]:
                checked_choice(option, value, choices[option])
            values[option] = checked_option(option, value)
        graph = as_graph(graph)
        params = {option: value for option, value in values.items() if option not in _UNRECORDED}
        if values.get("initial") is not None:
            values["initial"] = as_labels(graph, values["initial"])
            params["initial"] = tuple(values["initial"].tolist())

        result = function(graph, **values)  # type: ignore[call-arg]
        levels = tuple(replace(level, method=name, _params=params) for level in result.levels)
        return replace(result, method=name, _params=params, levels=levels)

    _methods[name] = run
    return run  # type: ignore[return-value]


def options_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return a function's keyword-only parameters."""
    parameters = inspect.signature(function).parameters
    return {name: given for name, given in parameters.items() if given.kind is given.KEYWORD_ONLY}


def choices_of(option: inspect.Parameter) -> tuple[Any, ...]:
    """Return the values of an option that is annotated as a `Literal`, and otherwise none."""
    return get_args(option.annotation) if get_origin(option.annotation) is Literal else ()


def method_named(name: str) -> Callable[..., Partition]:
    """Return the method with this name, spelt with underscores or dashes."""
    found = METHODS.get(str(name).lower().replace("-", "_"))
    if found is None:
        raise CoterieError(f"There is no method {quoted(name)}; choose from {listed(METHODS)}.")
    return found


def detect(graph: GraphLike, method: str = DEFAULT_METHOD, **options: Any) -> Partition:
    """Find communities with the method of this name, passing on its options.

    >>> list(detect([(0, 1), (2, 3)], "louvain", seed=1))
    [{0, 1}, {2, 3}]
    """
    return method_named(method)(graph, **options)


def scored_partition(team: Team, graph: Graph, labels: Indices) -> Partition:
    """Return what a method found as a result, numbered by size and with its modularity."""
    numbered = numbered_by_size(labels)
    quality = modularity_of_labels(team, graph, numbered.astype(np.uint32))
    return Partition(graph.nodes, numbered, quality)
