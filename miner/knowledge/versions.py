"""Versions compare as integer tuples: 384.111 is newer than 384.81."""

import re
from functools import lru_cache

Version = tuple[int, ...]


@lru_cache(maxsize=5000)
def version(text: str) -> Version:
    leading = re.match(r"[0-9]{1,9}(?:\.[0-9]{1,9})*", text)
    return tuple(map(int, leading[0].split("."))) if leading else ()


def major_minor(text: str) -> str:
    major, minor, *_ = (*version(text), 0, 0)
    return f"{major}.{minor}"
