"""The options that mean the same in every function, and the values that each may take."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from coterie.core.errors import CoterieError, listed, quoted
from coterie.runtime.random import seed_number


class _Rule(NamedTuple):
    wanted: str
    accepts: Callable[[Any], bool]
    normalised: Callable[[Any], Any]


def _is_whole(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


_RULES = {
    "resolution": _Rule(
        "a finite number, 0 or more",
        lambda value: isinstance(value, Real) and 0 <= float(value) < math.inf,
        float,
    ),
    "iterations": _Rule(
        "a whole number from 1, or -1 to go on until nothing improves",
        lambda value: _is_whole(value, -1) and value != 0,
        int,
    ),
    "seed": _Rule(
        "a whole number from 0, a NumPy Generator or None",
        lambda value: (
            _is_whole(value, 0) or value is None or isinstance(value, np.random.Generator)
        ),
        seed_number,
    ),
    "threads": _Rule(
        "a whole number from 1",
        lambda value: value is None or _is_whole(value, 1),
        lambda value: value and int(value),
    ),
}


def checked_option(name: str, value: Any) -> Any:
    """Return an option's value as a plain Python one, or raise if it is not allowed."""
    rule = _RULES.get(name)
    if rule is None:
        return value
    if not rule.accepts(value):
        raise CoterieError(f"{name} must be {rule.wanted}, not {quoted(value)}.")
    return rule.normalised(value)


def checked_choice(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    """Return the value if it is one of the choices, and otherwise raise."""
    if value not in choices:
        raise CoterieError(f"{name} must be one of {listed(choices)}, not {quoted(value)}.")
    return value
