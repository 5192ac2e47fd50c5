"""`@public`, which gives every function that users call the same behaviour at its entrance."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, cast

from coterie.core.constraints import Constraint, constraint_of
from coterie.core.papers import Citation, with_references
from coterie.core.wording import listed
from coterie.runtime.errors import CoterieError
from coterie.runtime.threads import thread_limit


def public[Function: Callable[..., Any]](
    *, cites: Sequence[Citation] = ()
) -> Callable[[Function], Function]:
    """Declare a function that users call.

    Its arguments are checked against their annotations (see `constraints`) and arrive as plain
    values. Its option `threads` holds for all that it calls, such as the conversion of its graph.

    Args:
        cites: The papers behind the function, which its docstring then lists under References.
    """

    def decorate(function: Function) -> Function:
        parameters = inspect.signature(function).parameters
        takes_any_option = any(one.kind is one.VAR_KEYWORD for one in parameters.values())

        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            if not takes_any_option and not options.keys() <= parameters.keys():
                own = [name for name in options if name not in parameters]
                refuse_unknown(function.__name__, own, options_of(function))
            rules = constraints_of(function)
            if rules and arguments:
                named = checked_against(rules, dict(zip(parameters, arguments, strict=False)))
                arguments = *named.values(), *arguments[len(named) :]
            options = checked_against(rules, options)
            if options.get("threads") is None or "threads" not in parameters:
                return function(*arguments, **options)
            with thread_limit(options["threads"]):
                return function(*arguments, **options)

        return cast(Function, with_references(call, cites))

    return decorate


@cache
def options_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return a function's keyword-only parameters."""
    parameters = inspect.signature(function).parameters
    return {name: one for name, one in parameters.items() if one.kind is one.KEYWORD_ONLY}


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the default of each of a function's options."""
    return {name: option.default for name, option in options_of(function).items()}


def checked_options(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the given arguments as plain values, or raise if the function does not allow one."""
    return checked_against(constraints_of(function), given)


def checked_against(rules: Mapping[str, Constraint], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the given arguments as plain values, or raise if one breaks its rule."""
    return {
        name: rules[name].checked(name, value) if name in rules else value
        for name, value in given.items()
    }


def refuse_unknown(name: str, given: Iterable[str], taken: Collection[str]) -> None:
    """Raise if the function with this name is given an option that it does not take."""
    if unknown := [option for option in given if option not in taken]:
        advice = f"; it takes {listed(taken)}" if taken else ""
        raise CoterieError(f"{name} has no option {unknown[0]!r}{advice}.")


@cache
def constraints_of(function: Callable[..., Any]) -> Mapping[str, Constraint]:
    """Return the rule of each parameter whose annotation declares one."""
    rules = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if rule := constraint_of(parameter.annotation):
            rules[name] = rule
    return rules
