"""From columns of node names to sorted nodes, and each name's position among them."""

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np

from coterie.core.errors import quoted
from coterie.core.nodes import Nodes
from coterie.io.arrow import Strings, to_arrow
from coterie.io.faults import InputError
from coterie.io.interning import intern_integers, intern_strings, sorting_order
from coterie.runtime.arrays import Indices, Numbers, identity, new_indices
from coterie.runtime.threads import Team

# Only a number that prints back as the same text may stand for it: not 007, +7 or -0.
is_plain_integer = re.compile(r"0|-?[1-9][0-9]{0,99}").fullmatch

_DENSE_SLACK = 2**16


def typed(texts: list[Any]) -> list[Any]:
    """Return names from a text file as integers if all of them are plain ones."""
    is_numbered = all(isinstance(text, str) and is_plain_integer(text) for text in texts)
    return [int(text) for text in texts] if is_numbered else texts


def sorted_nodes(names: Sequence[Hashable]) -> tuple[Nodes, Indices]:
    """Sort distinct names: numbers, then text, then the rest. Return each name's new position."""
    keys: Sequence[Any] = names
    if not _is_uniform(names):
        keys = [_sort_key(name) for name in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return Nodes(names[position] for position in order), _inverse(order)


def narrowed(numbers: Numbers) -> Numbers:
    """Return whole numbers in 32 bits where they fit, and otherwise in 64."""
    fits = numbers.min(initial=0) >= 0 and numbers.max(initial=0) < 2**31
    return numbers.astype(np.int32 if fits else np.int64)


def number_integers(team: Team, chunks: list[Numbers]) -> tuple[Nodes, Indices]:
    """Return the nodes, and their position for every entry of the chunks in turn."""
    work = sum(map(len, chunks))
    bounds = team.map(work, lambda chunk: (chunk.min(initial=0), chunk.max(initial=0)), chunks)
    lowest, highest = int(np.min(bounds, initial=0)), int(np.max(bounds, initial=0))
    if lowest == 0 and highest < 2 * work + _DENSE_SLACK:  # the names can index an array
        is_used = np.zeros(highest + 1, np.bool_)
        team.map(work, lambda chunk: is_used.__setitem__(chunk, True), chunks)
        rank = np.cumsum(is_used, dtype=np.uint32) - np.uint32(1)
        return Nodes(np.flatnonzero(is_used)), _ranked(team, chunks, rank)
    chunks = [chunk.astype(np.int64, copy=False) for chunk in chunks]
    codes, firsts = intern_integers(chunks)
    distinct = np.concatenate([chunk[first] for chunk, first in zip(chunks, firsts, strict=True)])
    order = np.argsort(distinct)
    return Nodes(distinct[order]), _ranked(team, codes, _inverse(order))


def number_strings(
    team: Team, chunks: list[Strings], *, may_be_numbers: bool
) -> tuple[Nodes, Indices]:
    """Do as `number_integers` for text, which gives integers too if it `may_be_numbers`."""
    codes, distinct = intern_strings(team, chunks)
    order = sorting_order(distinct)
    names, rank = distinct.take(to_arrow(order)).to_pylist(), _inverse(order)
    if may_be_numbers and (numbers := typed(names)) is not names:
        nodes, numeric_rank = sorted_nodes(numbers)
        return nodes, _ranked(team, codes, numeric_rank[rank])
    return Nodes(names), _ranked(team, codes, rank)


def number_objects(values: Sequence[Any], place: Callable[[int], str]) -> tuple[Nodes, Indices]:
    """Do as `number_integers` for any hashable objects."""
    code_of: dict[Hashable, int] = {}
    codes: list[int] = []
    try:
        for value in values:
            codes.append(code_of.setdefault(value, len(code_of)))  # noqa: PERF401 (counts to a fault)
    except TypeError:
        cause = f"{quoted(values[len(codes)])} cannot name a node, as it is not hashable"
        raise InputError(cause, place(len(codes))) from None
    names = [name.item() if isinstance(name, np.generic) else name for name in code_of]
    for code, name in enumerate(names):
        if name is None or (isinstance(name, float) and np.isnan(name)):
            raise InputError("a node's name is missing", place(codes.index(code)))
    nodes, rank = sorted_nodes(names)
    return nodes, rank.take(np.array(codes, np.intp))


def _is_uniform(names: Sequence[Hashable]) -> bool:
    return set(map(type, names)) in ({int}, {str})


def _sort_key(name: Hashable) -> tuple[int, Any]:
    if isinstance(name, Real):
        return 0, name
    if isinstance(name, str):
        return 1, name
    if isinstance(name, tuple):
        return 2, tuple(map(_sort_key, name))
    if isinstance(name, frozenset):
        return 3, sorted(map(_sort_key, name))
    return 4, repr(name)


def _inverse(order: Any) -> Indices:
    rank = new_indices(len(order))
    rank[order] = identity(len(order))
    return rank


def _ranked(team: Team, chunks: list[Any], rank: Indices) -> Indices:
    starts = list(accumulate(map(len, chunks), initial=0))
    positions = new_indices(starts[-1])

    def fill(chunk: int) -> None:
        rank.take(chunks[chunk], out=positions[starts[chunk] : starts[chunk + 1]], mode="clip")

    team.map(len(positions), fill, range(len(chunks)))
    return positions
