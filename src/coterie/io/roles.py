"""Which columns of a table hold an edge's two ends, its weight and its direction."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

from coterie.core.errors import listed, quoted
from coterie.io.faults import InputError
from coterie.io.request import AUTO, ColumnName, Request
from coterie.io.weights import is_number

# In order of preference.
WEIGHT_NAMES = (
    "weight",
    "value",
    "count",
    "score",
    "strength",
    "similarity",
    "corr",
    "combinedscore",
)
_END_WORDS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("source", "destination"),
    ("source", "dest"),
    ("origin", "destination"),
    ("sender", "recipient"),
    ("sender", "receiver"),
)
_NUMBERED_END = re.compile(r"(.*?[^0-9])([0-9]|[ _-][ab]|(?<=[a-z])[AB])?", re.DOTALL)
DIRECTION_WORDS = {"directed": True, "undirected": False, "mutual": False}


class Roles(NamedTuple):
    """Column positions."""

    source: int
    target: int
    weight: int | None
    direction: int | None


def simplified(name: object) -> str:
    """Return a column's name in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).lower())


def is_weight_like(name: object) -> bool:
    """Tell whether a column's name says that it holds weights."""
    return simplified(name).removesuffix("s") in WEIGHT_NAMES


def named_ends(names: Sequence[object]) -> tuple[int, int] | None:
    """Find columns with names such as `source` and `target`, or `FromNodeId` and `ToNodeId`."""
    simple = [simplified(name) for name in names]
    for suffix in ("", "id", "node", "nodeid", "nid", "name"):
        for source, target in _END_WORDS:
            if source + suffix in simple and target + suffix in simple:
                return simple.index(source + suffix), simple.index(target + suffix)
    return None


def twin_ends(names: Sequence[object]) -> tuple[int, int] | None:
    """Find columns with names such as `gene1` and `gene2`, `user_a` and `user_b`."""
    first_with_stem: dict[str, int] = {}
    for position, name in enumerate(names):
        match = _NUMBERED_END.fullmatch(str(name))
        stem = simplified(match[1]) if match else ""
        if stem in first_with_stem:
            first, second = sorted([first_with_stem[stem], position], key=lambda at: str(names[at]))
            return first, second
        if stem and not is_weight_like(stem):
            first_with_stem[stem] = position
    return None


def choose_roles(
    names: Sequence[Any], samples: Sequence[Sequence[Any]], request: Request, *, has_header: bool
) -> Roles:
    """Assign the columns from their names and a sample of each, and note the choice."""
    source, target = _ends(names, samples, request, has_header=has_header)
    others = {at: names[at] for at in range(len(names)) if at not in (source, target)}
    if has_header:
        request.note(f"Edges run from column {quoted(names[source])} to {quoted(names[target])}.")

    weight = None
    if request.weight is AUTO and not has_header:
        weight = 2 if 2 in others else None
    elif request.weight is AUTO:
        weight = _weight_like(others, samples)
    elif request.weight is not None:
        weight = _position(names, request.weight, "column")
        if weight not in others:
            raise InputError(f"the weight column {quoted(names[weight])} already holds the nodes")
    _note_weight(others, samples, weight, "column", request)

    directions = (
        at
        for at, name in others.items()
        if simplified(name) == "type"
        and any(str(value).lower() in DIRECTION_WORDS for value in samples[at])
    )
    return Roles(source, target, weight, next(directions, None))


def choose_weight_attribute(samples: Mapping[Any, Sequence[Any]], request: Request) -> Any:
    """Return the edge attribute that holds the weights, or `None`, and note the choice."""
    names, values = list(samples), list(samples.values())
    weight = None
    if request.weight is AUTO:
        weight = _weight_like(dict(enumerate(names)), values)
    elif request.weight is not None:
        weight = _position(names, request.weight, "edge attribute")
    _note_weight(dict(enumerate(names)), values, weight, "edge attribute", request)
    return None if weight is None else names[weight]


def _position(names: Sequence[Any], asked: ColumnName, kind: str) -> int:
    for spell in (str, simplified):
        found = [at for at, name in enumerate(names) if spell(name) == spell(asked)]
        if len(found) > 1:
            raise InputError(f"more than one {kind} is named {quoted(asked)}")
        if found:
            return found[0]
    there_are = f"the {kind}s are {listed(names, most=40)}" if names else "there are none"
    raise InputError(f"there is no {kind} {quoted(asked)}; {there_are}")


def _ends(
    names: Sequence[Any], samples: Sequence[Sequence[Any]], request: Request, *, has_header: bool
) -> tuple[int, int]:
    source, target = (
        None if name is None else _position(names, name, "column")
        for name in (request.source, request.target)
    )
    if source is None or target is None:
        free = [at for at, name in enumerate(names) if str(name) != str(request.weight)]
        if len(free) < 2:
            raise InputError(
                f"an edge needs two columns of nodes, but there is only {listed(names)}"
            )
        guess = _guess_ends(names, samples, free) if has_header else (free[0], free[1])
        if source is None:
            source = guess[guess[0] == target]
        if target is None:
            target = guess[guess[1] != source]
    if source == target:
        raise InputError(f"column {quoted(names[source])} cannot be both source and target")
    return source, target


def _guess_ends(
    names: Sequence[Any], samples: Sequence[Sequence[Any]], free: list[int]
) -> tuple[int, int]:
    if ends := named_ends(names):
        _position(names, names[ends[0]], "column")  # refuses a name that stands twice
        _position(names, names[ends[1]], "column")
        return ends
    if ends := twin_ends(names):
        return ends
    likely = [
        at
        for at in free
        if not is_weight_like(names[at]) and simplified(names[at]) not in ("", "index", "unnamed0")
    ]
    if len(likely) < 2 and any(is_weight_like(names[at]) for at in free):
        raise InputError(
            f"an edge needs two columns of nodes, but the columns are {listed(names)}; "
            "source= and target= (--source, --target) name them"
        )
    likely = likely if len(likely) > 1 else free
    values = {at: set(map(str, samples[at])) - {""} for at in likely[:12]}
    for first, second in combinations(values, 2):
        shared = values[first] & values[second]
        # Any two columns of small numbers overlap, so only the first two get credit for that.
        if shared and ([first, second] == likely[:2] or not all(map(is_number, shared))):
            return first, second
    return likely[0], likely[1]


def _has_numbers(sample: Sequence[Any]) -> bool:
    return any(
        is_number(value) if isinstance(value, str) else isinstance(value, Real) for value in sample
    )


def _weight_like(others: Mapping[int, Any], samples: Sequence[Sequence[Any]]) -> int | None:
    for wanted in WEIGHT_NAMES:
        found = [at for at, name in others.items() if simplified(name).removesuffix("s") == wanted]
        if len(found) > 1:
            both = listed(others[at] for at in found)
            raise InputError(f"the weights may be any of {both}; choose with weight= (--weight)")
        # A `value` or `strength` that is all words describes the edge, and is no faulty weight.
        if found and (wanted == "weight" or _has_numbers(samples[found[0]])):
            return found[0]
    return None


def _note_weight(
    others: Mapping[int, Any],
    samples: Sequence[Sequence[Any]],
    weight: int | None,
    kind: str,
    request: Request,
) -> None:
    if weight is not None:
        request.note(f"The weights are {kind} {quoted(others[weight])}.")
    unused = [
        name
        for at, name in others.items()
        if at != weight and name != "" and _has_numbers(samples[at])
    ]
    if unused:
        request.note(
            f"Left alone, though numeric: {kind}{'s' * (len(unused) > 1)} {listed(unused)}."
        )
