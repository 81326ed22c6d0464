"""Gives each line its outline: the line with a 0 for every run of digits.

A log has few outlines, so whatever does not depend on the digits is worked out once for each. This is plain
arithmetic on bytes, and several times as fast as any pattern.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from miner.extract.scan import Split

_BLOCK = 1 << 18  # bytes; the steps on one block stay in the processor's cache


class Outlined(Split):
    """Nothing is copied to split the lines, so those in `raw` and `outlines` keep their line breaks."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        content = np.frombuffer(b"\n".join([*pieces, b""]), np.uint8)
        short, size = np.empty_like(content), 0
        ends, short_ends = [np.zeros(1, np.intp)], [np.zeros(1, np.intp)]
        for start in range(0, len(content), _BLOCK):
            block = content[start : start + _BLOCK]
            ends.append(np.flatnonzero(block == ord("\n")) + (start + 1))
            block = _shortened(block, after_digit=bool(start) and 48 <= content[start - 1] <= 57)
            short[size : size + len(block)] = block
            short_ends.append(np.flatnonzero(block == ord("\n")) + (size + 1))
            size += len(block)
        offsets = np.concatenate(ends)
        lines_before = offsets.searchsorted(np.cumsum([0, *(len(piece) + 1 for piece in pieces)]))
        super().__init__(_column(content, offsets), pl.Series(np.diff(lines_before)))
        self.outlines = _column(short, np.concatenate(short_ends))

    def at(self, places: pl.Series) -> pl.Series:
        return super().at(places).str.strip_suffix("\n")


def _column(content: NDArray[np.uint8], offsets: NDArray[np.intp]) -> pl.Series:
    return pl.Series(pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(content)))


def _shortened(block: NDArray[np.uint8], *, after_digit: bool) -> NDArray[np.uint8]:
    values = block - np.uint8(ord("0"))
    digits = values < 10
    kept = np.empty_like(digits)
    kept[0] = not (after_digit and digits[0])
    np.invert(digits[1:] & digits[:-1], out=kept[1:])
    values *= digits.view(np.uint8)
    return pl.Series(block - values).filter(pl.Series(kept)).to_numpy()
