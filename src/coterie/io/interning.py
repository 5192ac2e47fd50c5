"""Give equal values equal codes, several times faster than Arrow or Polars do it."""

from itertools import count, takewhile
from operator import eq

import numpy as np

from coterie.io.arrow import Strings, buffers_of, to_arrow, to_numpy
from coterie.runtime.arrays import Bytes, Index, Indices, Integers, Numbers, new_indices
from coterie.runtime.intrinsics import load_word, prefetch
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.random import random_bits
from coterie.runtime.threads import Team

_AHEAD = 32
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


def sorting_order(strings: Strings) -> Integers:
    """Return the positions of strings in sorted order."""
    import pyarrow.compute as pc

    # Numbers sort ten times as fast as text, and eight bytes tell most names apart.
    extremes = [(bound.as_py() or "").encode() for bound in pc.min_max(strings).values()]
    words = np.empty(len(strings), np.uint64)
    shared = sum(1 for _ in takewhile(bool, map(eq, *extremes)))
    _leading_words(*buffers_of(strings), shared, words)
    order = np.argsort(words)
    is_repeat = np.diff(words[order]) == 0
    is_tied = np.append(is_repeat, False)[: len(order)] | np.append(False, is_repeat)[: len(order)]
    tied = order[is_tied]
    order[is_tied] = tied[to_numpy(pc.sort_indices(strings.take(to_arrow(tied))), np.uint64)]
    return order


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
    return int(random_bits(0, key) & (len(table) - 1))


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


@inlined
def _word(data: Bytes, start: Index, stop: Index) -> np.uint64:
    """Return the first eight bytes of data[start:stop], padded with zeros, as a number."""
    length = min(stop - start, 8)
    if length > 0 and start + 8 <= data.size:
        padding = np.uint64(64 - 8 * length)
        return np.uint64(load_word(data, start) >> padding << padding)
    word = np.uint64(0)
    for byte in range(length):
        word |= np.uint64(data[start + byte]) << np.uint64(56 - 8 * byte)
    return word


@kernel
def _hash(data: Bytes, offsets: Indices, salt: int, hashes: Integers) -> None:
    multiplier = np.uint64(0x9E3779B97F4A7C15) + np.uint64(2 * salt)
    for position in range(hashes.size):
        start, stop = np.int64(offsets[position]), np.int64(offsets[position + 1])
        state = multiplier * np.uint64(stop - start)
        while start < stop:
            state ^= _word(data, start, stop)
            state = (state ^ (state >> np.uint64(32))) * multiplier
            state = (state ^ (state >> np.uint64(29))) * multiplier
            start += 8
        hashes[position] = state


@kernel
def _all_equal(
    data: Bytes, offsets: Indices, codes: Indices, distinct: Bytes, distinct_offsets: Indices
) -> bool:
    for position in range(codes.size):
        prefetch(distinct_offsets, codes[min(position + 2 * _AHEAD, codes.size - 1)])
        prefetch(distinct, distinct_offsets[codes[min(position + _AHEAD, codes.size - 1)]])
        start, stop = np.int64(offsets[position]), np.int64(offsets[position + 1])
        shift = distinct_offsets[codes[position]] - start
        if stop + shift != distinct_offsets[codes[position] + 1]:
            return False
        while start < stop:
            if _word(data, start, stop) != _word(distinct, start + shift, stop + shift):
                return False
            start += 8
    return True


@kernel
def _leading_words(data: Bytes, offsets: Indices, skipped: int, words: Numbers) -> None:
    for position in range(words.size):
        words[position] = _word(data, offsets[position] + skipped, np.int64(offsets[position + 1]))
