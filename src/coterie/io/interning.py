"""Give equal values equal codes, several times faster than Arrow or Polars do it."""

from itertools import count

import numpy as np

from coterie.io.arrow import Strings, buffers_of, to_arrow
from coterie.runtime.arrays import Bytes, Indices, Integers, new_indices
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.random import random_bits
from coterie.runtime.threads import Team

_AHEAD = 16
_KEY, _CODE = 0, 1


def intern_integers(chunks: list[Integers]) -> tuple[list[Indices], list[Indices]]:
    """Return each chunk's codes, and its positions of the values that are first met there."""
    # Open addressing. A slot holds a key and its code plus one, so that zero means empty.
    table = np.zeros((64, 2), np.int64)
    known = 0
    all_codes, all_firsts = [], []
    for keys in chunks:
        codes, firsts = new_indices(len(keys)), new_indices(len(keys))
        done, known_before = 0, known
        while done < len(keys):
            if 2 * known >= len(table):
                smaller, table = table, np.zeros((4 * len(table), 2), np.int64)
                _rehash(smaller, table)
            done, known = _look_up(table, keys, done, known, codes, firsts[known - known_before :])
        all_codes.append(codes)
        all_firsts.append(firsts[: known - known_before].copy())
    return all_codes, all_firsts


def intern_strings(team: Team, chunks: list[Strings]) -> tuple[list[Indices], Strings]:
    """Return each chunk's codes, and the string that each code stands for."""
    attempts = (_intern_by_hash(team, chunks, salt) for salt in count())
    return next(attempt for attempt in attempts if attempt)


def _intern_by_hash(
    team: Team, chunks: list[Strings], salt: int
) -> tuple[list[Indices], Strings] | None:
    """Return nothing in the rare case that two strings share a hash."""
    import pyarrow as pa

    def hashes_of(strings: Strings) -> Integers:
        hashes = np.empty(len(strings), np.int64)
        _hash(*buffers_of(strings), salt, hashes)
        return hashes

    work = sum(map(len, chunks))
    codes, firsts = intern_integers(team.map(work, hashes_of, chunks))
    distinct = pa.concat_arrays(
        [chunk.take(to_arrow(first)) for chunk, first in zip(chunks, firsts, strict=True)]
    )
    checks = team.map(
        work,
        lambda chunk: _all_equal(*buffers_of(chunks[chunk]), codes[chunk], *buffers_of(distinct)),
        range(len(chunks)),
    )
    return (codes, distinct) if all(checks) else None


@inlined
def _home(table: Integers, key: int) -> int:
    return int(random_bits(0, key)) & (table.shape[0] - 1)


@inlined
def _slot(table: Integers, key: int) -> int:
    slot = _home(table, key)
    while table[slot, _KEY] != key and table[slot, _CODE]:
        slot = (slot + 1) & (table.shape[0] - 1)
    return slot


@kernel
def _look_up(
    table: Integers, keys: Integers, first: int, known: int, codes: Indices, firsts: Indices
) -> tuple[int, int]:
    """Code keys until they end or the table is half full. Return how far we came, and the count."""
    known_before = known
    for position in range(first, keys.size):
        if 2 * known >= table.shape[0]:
            return position, known
        prefetch(table, 2 * _home(table, keys[min(position + _AHEAD, keys.size - 1)]))
        slot = _slot(table, keys[position])
        if not table[slot, _CODE]:
            firsts[known - known_before] = position
            known += 1
            table[slot, _KEY], table[slot, _CODE] = keys[position], known
        codes[position] = table[slot, _CODE] - 1
    return keys.size, known


@kernel
def _rehash(smaller: Integers, table: Integers) -> None:
    for old in range(smaller.shape[0]):
        if smaller[old, _CODE]:
            slot = _slot(table, smaller[old, _KEY])
            table[slot, _KEY], table[slot, _CODE] = smaller[old, _KEY], smaller[old, _CODE]


@kernel
def _hash(data: Bytes, offsets: Indices, salt: int, hashes: Integers) -> None:
    multiplier = np.uint64(0x9E3779B97F4A7C15) + np.uint64(2 * salt)
    for position in range(hashes.size):
        state = multiplier
        for byte in range(offsets[position], offsets[position + 1]):
            state = (state ^ np.uint64(data[byte])) * multiplier
            state ^= state >> np.uint64(32)
        hashes[position] = state


@kernel
def _all_equal(
    data: Bytes, offsets: Indices, codes: Indices, distinct: Bytes, distinct_offsets: Indices
) -> bool:
    differences = 0
    for position in range(codes.size):
        prefetch(distinct_offsets, codes[min(position + 2 * _AHEAD, codes.size - 1)])
        prefetch(distinct, distinct_offsets[codes[min(position + _AHEAD, codes.size - 1)]])
        start, other = offsets[position], distinct_offsets[codes[position]]
        length = offsets[position + 1] - start
        if length != distinct_offsets[codes[position] + 1] - other:
            return False
        for byte in range(length):
            differences |= data[start + byte] ^ distinct[other + byte]
    return differences == 0
