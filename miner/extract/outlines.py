"""Gives each line its outline: the line with a 0 for every run of digits.

A log has few outlines, so whatever does not depend on the digits is worked out once for each. This is plain
arithmetic on bytes, and several times as fast as any pattern.
"""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

_BLOCK = 1 << 19  # bytes; the steps on one block stay in the processor's cache


def outlines(texts: pl.Series) -> pl.Series:
    """One for each line of each text, with its line break."""
    parts = [part for text in texts.cast(pl.Binary) for part in (text, b"\n")]
    content = np.frombuffer(b"".join(parts), np.uint8)
    short, ends, size = np.empty_like(content), [np.zeros(1, np.int64)], 0
    for start in range(0, len(content), _BLOCK):
        block = _shortened(content[start : start + _BLOCK], after_digit=bool(start) and 48 <= content[start - 1] <= 57)
        short[size : size + len(block)] = block
        ends.append(np.flatnonzero(block == ord("\n")) + (size + 1))
        size += len(block)
    offsets = np.concatenate(ends)
    return pl.Series(pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(short)))


def _shortened(block: NDArray[np.uint8], *, after_digit: bool) -> NDArray[np.uint8]:
    values = block - np.uint8(ord("0"))
    digits = values < 10
    kept = np.empty_like(digits)
    kept[0] = not (after_digit and digits[0])
    np.invert(digits[1:] & digits[:-1], out=kept[1:])
    values *= digits.view(np.uint8)
    return pl.Series(block - values).filter(pl.Series(kept)).to_numpy()
