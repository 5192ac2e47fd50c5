"""The values that an option may take, read from the option's own type annotation.

`bool` allows only True and False, a `Literal` its choices, and `| None` adds None. A number states
its bounds with `Range`, and any other rule is a `Constraint`:

    def method(graph, *, beta: Annotated[float, Range(0, 1)] = 0.5, k: Count | None = None): ...
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

import numpy as np

from coterie.core.wording import listed, quoted
from coterie.runtime.errors import CoterieError


@dataclass(frozen=True, repr=False)
class Constraint:
    """A rule for an option's values.

    Attributes:
        description: The allowed values in words, to follow "NAME must be".
        accepts: Tells whether a value is allowed.
        convert: Turns an allowed value into a plain Python one, which results can record.
    """

    description: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value

    def checked(self, name: str, value: Any) -> Any:
        """Return an option's value as a plain one, or raise if it is not allowed."""
        if not self.accepts(value):
            raise CoterieError(f"{name} must be {self.description}, not {quoted(value)}.")
        return self.convert(value)

    def __repr__(self) -> str:
        return f"<{self.description}>"


@dataclass(frozen=True, repr=False)
class Range:
    """The bounds of an `int` or `float` option. They are allowed too, unless `exclusive`."""

    low: float = -math.inf
    high: float = math.inf
    exclusive: bool = False

    def __contains__(self, value: Any) -> bool:
        return bool(
            self.low < value < self.high if self.exclusive else self.low <= value <= self.high
        )

    def __repr__(self) -> str:
        if self.high == math.inf:
            return f"{'above' if self.exclusive else 'from'} {self.low:,}"
        if self.low == -math.inf:
            return f"{'below' if self.exclusive else 'up to'} {self.high:,}"
        if self.exclusive:
            return f"between {self.low:,} and {self.high:,}"
        return f"from {self.low:,} to {self.high:,}"


def is_whole_number(value: Any) -> bool:
    """Tell whether a value is a Python or NumPy integer, and not True or False."""
    # The test for an abstract class is slow, so the usual type comes first.
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def is_finite_number(value: Any) -> bool:
    """Tell whether a value is a real number other than NaN and infinity."""
    return isinstance(value, Real) and -math.inf < float(value) < math.inf


def one_of(*choices: Any) -> Constraint:
    """Return the constraint that allows only these values."""
    return Constraint(
        f"one of {listed(choices)}", lambda value: np.isscalar(value) and value in choices
    )


def alternatives_of(annotation: Any) -> tuple[Any, ...]:
    """Return the members of a union, or else the annotation alone, with aliases spelt out."""
    if isinstance(annotation, TypeAliasType):
        return alternatives_of(annotation.__value__)
    if get_origin(annotation) is Union:
        return tuple(one for member in get_args(annotation) for one in alternatives_of(member))
    if get_origin(annotation) is Annotated and isinstance(annotation.__origin__, TypeAliasType):
        return alternatives_of(Annotated[annotation.__origin__.__value__, *annotation.__metadata__])
    return (annotation,)


def constraint_of(annotation: Any) -> Constraint | None:
    """Return the rule that an annotation declares, or `None` if it allows any value."""
    alternatives = alternatives_of(annotation)
    declared = [_declared(one) for one in alternatives if one is not NoneType]
    rules = [rule for rule in declared if rule]
    if not rules or len(rules) < len(declared):
        return None
    if len(alternatives) == 1:
        return rules[0]
    description = ", or ".join(rule.description for rule in rules)
    if NoneType in alternatives:
        rules.insert(0, Constraint("None", lambda value: value is None))
    return Constraint(
        description,
        lambda value: any(rule.accepts(value) for rule in rules),
        lambda value: next(rule for rule in rules if rule.accepts(value)).convert(value),
    )


def checked_value(name: str, value: Any, annotation: Any) -> Any:
    """Check a value that is not a parameter, such as an item of a list, against an annotation."""
    rule = constraint_of(annotation)
    return rule.checked(name, value) if rule else value


def _declared(annotation: Any) -> Constraint | None:
    """Return the rule of an annotation that is not a union."""
    kind, *metadata = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    for item in metadata:
        if isinstance(item, Constraint):
            return item
    if get_origin(kind) is Literal:
        return one_of(*get_args(kind))
    if kind is bool:
        return Constraint("True or False", lambda value: isinstance(value, bool | np.bool_), bool)
    if kind is not int and kind is not float:
        return None
    bounds = next((item for item in metadata if isinstance(item, Range)), Range())
    is_number = is_whole_number if kind is int else is_finite_number
    noun = (
        "whole number" if kind is int else "finite number" if bounds.high == math.inf else "number"
    )
    return Constraint(
        f"a {noun}" if bounds == Range() else f"a {noun} {bounds}",
        lambda value: is_number(value) and value in bounds,
        kind,
    )
