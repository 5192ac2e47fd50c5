"""The registry of methods, which drives `detect`, the command line, tests and benchmarks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from types import MappingProxyType
from typing import Any, Concatenate, Protocol, overload

import numpy as np

from coterie.core.constraints import Constraint, alternatives_of
from coterie.core.cover import Cover
from coterie.core.graph import Graph
from coterie.core.options import Progress, Seed, Threads, check_unsigned
from coterie.core.papers import Citation, with_references
from coterie.core.public import (
    checked_against,
    constraints_of,
    defaults_of,
    options_of,
    refuse_unknown,
)
from coterie.core.result import Result
from coterie.core.wording import listed, quoted
from coterie.io.objects.convert import GraphLike, as_graph
from coterie.methods.cost import Size, engine_seconds, size_of
from coterie.methods.options import Call, Prepared
from coterie.runtime.errors import CoterieError
from coterie.runtime.threads import thread_limit

DEFAULT_METHOD = "leiden"
# These never change a result, so results do not record them.
_UNRECORDED = ("threads", "progress")


def _taken_by_all(*, seed: Seed = 0, threads: Threads = None, progress: Progress = False) -> None:
    """Declare the options that every method accepts, so that one call suits any method."""


@dataclass(frozen=True)
class Method:
    """All that a method declares about itself.

    Attributes:
        function: The implementation. It takes a `Graph`, and checked keyword options.
        seconds: Estimates its time on one core, for a graph that suits it badly.
        signed: Whether it has a form for negative weights. Other methods refuse them.
        sums_directions: Whether it lacks a directed form, which its results then point out.
        needs_torch: Whether it belongs to the `neural` extra.
    """

    function: Callable[..., Result]
    seconds: Callable[[Size], float] = engine_seconds
    signed: bool = False
    sums_directions: bool = False
    needs_torch: bool = False

    @cached_property
    def name(self) -> str:
        """The name in `coterie.NAME` and in `detect(graph, NAME)`."""
        return self.function.__name__

    @property
    def overlaps(self) -> bool:
        """Whether the result is a `Cover`, in which communities may share nodes."""
        return self.function.__annotations__.get("return") is Cover

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The method's own options, each with its default."""
        return defaults_of(self.function)

    @cached_property
    def _accepted(self) -> Mapping[str, Any]:
        return {**self.defaults, **options_of(_taken_by_all)}

    @cached_property
    def _constraints(self) -> Mapping[str, Constraint]:
        common = constraints_of(_taken_by_all)
        added = {name: rule for name, rule in common.items() if name not in self.defaults}
        return {**constraints_of(self.function), **added}

    @cached_property
    def _preparations(self) -> list[tuple[str, Prepared]]:
        return [
            (name, item)
            for name, option in options_of(self.function).items()
            for alternative in alternatives_of(option.annotation)
            for item in getattr(alternative, "__metadata__", ())
            if isinstance(item, Prepared)
        ]

    def estimated_seconds(self, graph: Graph, options: Mapping[str, Any]) -> float:
        """Return roughly how long a call takes on one core."""
        return self.seconds(size_of(graph, options))

    def checked_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the given options as plain values, or raise if one is unknown or not allowed."""
        refuse_unknown(self.name, given, self._accepted)
        return checked_against(self._constraints, given)

    def run(self, graph: GraphLike, given: Mapping[str, Any]) -> Result:
        """Convert the graph, call the method, and record in the result how to repeat it."""
        checked = self.checked_options(given) if given else {}
        if checked.get("threads") is None:
            return self._run_checked(graph, checked)
        with thread_limit(checked["threads"]):
            return self._run_checked(graph, checked)

    def _run_checked(self, source: GraphLike, checked: dict[str, Any]) -> Result:
        # On a small graph this takes as long as the search, so it does only what the call needs.
        graph = source if isinstance(source, Graph) else as_graph(source)
        check_unsigned(graph.signed and not self.signed, self.name)
        own = self.defaults.copy()
        notes: list[str] = []
        for name in checked.keys() & own.keys() if checked else ():
            own[name] = checked[name]
        for name, (prepare,) in self._preparations:
            if own[name] is not None:
                call = Call(graph, own, checked.get("progress", False), notes)
                own[name] = prepare(own[name], call)
        params = own.copy()
        for name in _UNRECORDED:
            params.pop(name, None)
        for name in own if checked else ():
            if isinstance(own[name], np.ndarray):  # `params` must be comparable and immutable
                params[name] = tuple(own[name].tolist())

        result = self.function(graph, **own)
        if self.sums_directions and graph.directed:
            notes.append(summed_note(self.name))
        notes += result.notes
        return result.with_origin(
            method=self.name,
            _params=params | result.params,
            notes=graph.notes_with(notes) if notes or graph.notes else (),
        )


_records: dict[str, Method] = {}
_functions: dict[str, Callable[..., Any]] = {}
# The functions that users call, by name.
METHODS: Mapping[str, Callable[..., Any]] = MappingProxyType(_functions)


class _Decorator(Protocol):
    def __call__[**Options, Found: Result](
        self, function: Callable[Concatenate[Graph, Options], Found], /
    ) -> Callable[Concatenate[GraphLike, Options], Found]: ...


@overload
def method[**Options, Found: Result](
    function: Callable[Concatenate[Graph, Options], Found], /
) -> Callable[Concatenate[GraphLike, Options], Found]: ...
@overload
def method(
    *,
    cites: Sequence[Citation] = ...,
    seconds: Callable[[Size], float] = ...,
    signed: bool = ...,
    sums_directions: bool = ...,
    needs_torch: bool = ...,
) -> _Decorator: ...
def method(function: Any = None, /, *, cites: Sequence[Citation] = (), **declared: Any) -> Any:
    """Register a method under its function's name, as `@method` or `@method(signed=True, ...)`.

    `cites` names the papers behind the method, and the other keywords are the fields of `Method`.
    """
    if function is None:
        return partial(method, cites=cites, **declared)
    record = Method(function, **declared)

    @wraps(function)
    def call(graph: GraphLike, **options: Any) -> Result:
        return record.run(graph, options)

    _records[record.name], _functions[record.name] = record, with_references(call, cites)
    for name in sorted(_functions):  # so that the order of imports leaves no trace
        _functions[name] = _functions.pop(name)
    return call


def all_methods() -> list[Method]:
    """Return the record of each method."""
    return [_records[name] for name in METHODS]


def method_named(name: str) -> Method:
    """Return the record of the method with this name, spelt with underscores or dashes."""
    found = _records.get(str(name).lower().replace("-", "_"))
    if found is None:
        raise CoterieError(f"There is no method {quoted(name)}; choose from {listed(METHODS)}.")
    return found


def summed_note(name: str) -> str:
    """Return what a method with no directed form says of a directed graph."""
    return f"{name} has no directed form, so it summed the two directions of each edge."
