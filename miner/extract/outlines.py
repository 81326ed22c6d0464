"""Gives each line its outline: the line with a 0 for every run of digits.

A log has few outlines, so whatever does not depend on the digits is worked out once for each. This is plain
arithmetic on bytes, and several times as fast as any pattern.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from miner.extract.scan import Split

_BLOCK = 1 << 18  # bytes; the steps on one block stay in the processor's cache
_WORD = 64  # bits


class Outlined(Split):
    """Nothing is copied to split the lines, so the `outlines` keep their line breaks."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        content = np.frombuffer(b"\n".join([*pieces, b""]), np.uint8)
        offsets, zeroed, digits = _scanned(content)
        lines_before = offsets.searchsorted(np.cumsum([0, *(len(piece) + 1 for piece in pieces)]))
        self._content, self._offsets, self.sizes = content, offsets, _numbers(np.diff(lines_before))
        after_digit = digits << 1
        after_digit[1:] |= digits[:-1] >> (_WORD - 1)
        kept = ~(digits & after_digit).view(np.uint64)
        mask = _series(pa.bool_(), len(content), kept)
        self.outlines = _column(_numbers(zeroed).filter(mask).to_numpy(), _set_before(kept, offsets))

    def at(self, places: pl.Series) -> pl.Series:
        wanted = places.to_numpy()
        new = np.diff(wanted, prepend=-1) > 0
        # A column has no gaps, so what lies between two lines is an entry too.
        bounds = np.stack([self._offsets[wanted[new]], self._offsets[wanted[new] + 1] - 1], axis=1).ravel()
        entries = _column(self._content, np.append(bounds, len(self._content)))
        return entries.gather(_numbers(2 * (np.cumsum(new) - 1)))


def _scanned(content: NDArray[np.uint8]) -> tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.uint64]]:
    """Where the lines start, the text with a 0 for each digit, and a bit for each byte that is a digit."""
    starts, zeroed = [np.zeros(1, np.intp)], np.empty_like(content)
    words = np.zeros(len(content) // _WORD + 1, np.uint64)
    for start in range(0, len(content), _BLOCK):
        block = content[start : start + _BLOCK]
        starts.append(np.flatnonzero(block == ord("\n")) + (start + 1))
        values = block - np.uint8(ord("0"))
        digits = values < 10
        values *= digits.view(np.uint8)
        np.subtract(block, values, out=zeroed[start : start + _BLOCK])
        bits = np.packbits(digits, bitorder="little")
        words.view(np.uint8)[start // 8 : start // 8 + len(bits)] = bits
    return np.concatenate(starts), zeroed, words


def _set_before(words: NDArray[np.uint64], places: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many bits are set before each place."""
    counts, word = np.bitwise_count(words), places >> 6
    from_there = np.bitwise_count(words[word] >> (places & 63).view(np.uint64))
    return np.asarray(np.cumsum(counts, dtype=np.intp)[word] - from_there)


def _column(content: NDArray[np.uint8], offsets: NDArray[np.intp]) -> pl.Series:
    return _series(pa.large_string(), len(offsets) - 1, offsets, content)


def _numbers(array: NDArray[Any]) -> pl.Series:
    return _series(pa.from_numpy_dtype(array.dtype), len(array), array)


def _series(kind: pa.DataType, length: int, *buffers: NDArray[Any]) -> pl.Series:
    """Given NumPy's or Arrow's own arrays, polars would first import modules that take as long as reading 10 MB."""
    array = pa.Array.from_buffers(kind, length, [None, *map(pa.py_buffer, buffers)])
    return pl.Series(SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__))
