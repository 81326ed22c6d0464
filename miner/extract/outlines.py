"""Gives each line its outline: the line with a 0 for every run of digits.

A log has few outlines, so whatever does not depend on the digits is worked out once for each. This is plain
arithmetic on bytes, and several times as fast as any pattern.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from miner.extract.buffers import flags, numbers, texts
from miner.extract.scan import Split

_BLOCK = 1 << 18  # bytes; the steps on one block stay in the processor's cache
_WORD = 64  # bits


class Outlined(Split):
    """Nothing is copied to split the lines, so the `outlines` keep their line breaks."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        content = np.frombuffer(b"\n".join([*pieces, b""]), np.uint8)
        zeroed, digits, breaks = _scanned(content)
        offsets = _starts(breaks)
        lines_before = offsets.searchsorted(np.cumsum([0, *(len(piece) + 1 for piece in pieces)]))
        self._content, self._offsets, self.sizes = content, offsets, numbers(np.diff(lines_before))
        after_digit = digits << 1
        after_digit[1:] |= digits[:-1] >> (_WORD - 1)
        kept = ~(digits & after_digit).view(np.uint64)
        outlines = numbers(zeroed).filter(flags(kept, len(content)))
        self.outlines = texts(outlines.to_numpy(), _set_before(kept, offsets))

    def at(self, places: pl.Series) -> pl.Series:
        wanted = places.to_numpy()
        new = np.diff(wanted, prepend=-1) > 0
        return self._trimmed(wanted[new], 0, 0).gather(numbers(np.cumsum(new) - 1))

    def trimmed(self, places: pl.Series, heads: pl.Series, tails: pl.Series) -> pl.Series:
        """Distinct lines, each without so many bytes at its start and at its end."""
        return self._trimmed(places.to_numpy(), heads.to_numpy(), tails.to_numpy())

    def _trimmed(self, places: NDArray[np.intp], heads: ArrayLike, tails: ArrayLike) -> pl.Series:
        # A column has no gaps, so what lies between two lines is an entry too.
        bounds = np.stack([np.add(self._offsets[places], heads), np.subtract(self._offsets[places + 1] - 1, tails)], 1)
        return texts(self._content, np.append(bounds.ravel(), len(self._content))).gather_every(2)


def _scanned(content: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.uint64], NDArray[np.uint64]]:
    """The text with a 0 for each digit, a bit for each byte that is a digit, and one for each line break."""
    zeroed, words = np.empty_like(content), np.zeros((2, len(content) // _WORD + 1), np.uint64)
    for start in range(0, len(content), _BLOCK):
        block = content[start : start + _BLOCK]
        values = block - np.uint8(ord("0"))
        digits = values < 10
        for row, found in zip(words.view(np.uint8), (digits, block == ord("\n")), strict=True):
            bits = np.packbits(found, bitorder="little")
            row[start // 8 : start // 8 + len(bits)] = bits
        values *= digits.view(np.uint8)
        np.subtract(block, values, out=zeroed[start : start + _BLOCK])
    return zeroed, words[0], words[1]


def _starts(breaks: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Place 0, and the place after each set bit. Each round takes the lowest bit that is left in each word."""
    counts = np.bitwise_count(breaks)
    used = np.flatnonzero(counts != 0)
    words, counts, places = breaks[used], counts[used], used * _WORD
    starts = np.zeros(int(counts.sum()) + 1, np.intp)
    slots = np.cumsum(counts, dtype=np.intp) - counts + 1
    while len(words):
        lower = words - 1
        starts[slots] = places + np.bitwise_count(words ^ lower)
        words &= lower
        left = np.flatnonzero(words != 0)
        words, places, slots = words[left], places[left], slots[left] + 1
    return starts


def _set_before(words: NDArray[np.uint64], places: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many bits are set before each place."""
    counts, word = np.bitwise_count(words), places >> 6
    from_there = np.bitwise_count(words[word] >> (places & 63).view(np.uint64))
    return np.asarray(np.cumsum(counts, dtype=np.intp)[word] - from_there)
