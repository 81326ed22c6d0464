"""Patterns compiled to machine code by PCRE2. Long alternations run ten times as fast as in `re` or `regex`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import pcre2

# The machine code of PCRE2 10.47 skips some true starts, as for `(?i)\] (?:no-retry |retry |VMC )?page`.
_EVERY_START = "(*NO_START_OPT)"


class Match(Protocol):
    string: str

    def __getitem__(self, group: int | str) -> str: ...
    def groups(self, default: str) -> tuple[str, ...]: ...
    def groupdict(self) -> dict[str, str]: ...
    def span(self) -> tuple[int, int]: ...
    def start(self) -> int: ...
    def end(self) -> int: ...


class Pattern:
    """Is compiled at its first use. The machine code has a small stack, so the interpreter stands behind it."""

    def __init__(self, source: str, *, ascii_only: bool = False) -> None:
        self.source, self._flags = source, pcre2.ASCII if ascii_only else pcre2.NOFLAG

    @cached_property
    def _fast(self) -> pcre2.Pattern:
        try:
            return pcre2.compile(_EVERY_START + self.source, self._flags)
        except pcre2.LibraryError:  # some systems forbid making machine code
            return self._slow

    @cached_property
    def _slow(self) -> pcre2.Pattern:
        return pcre2.compile(self.source, self._flags, jit=False)

    @cached_property
    def _anchored(self) -> "Pattern":
        # PCRE2's own anchoring is left to the interpreter.
        return Pattern(rf"\A(?:{self.source})", ascii_only=bool(self._flags))

    def search(self, text: str) -> Match | None:
        found: Match | None
        try:
            found = self._fast.search(text)
        except pcre2.LibraryError:
            found = self._slow.search(text)
        return found

    def match(self, text: str) -> Match | None:
        return self._anchored.search(text)

    def matches(self, text: str) -> Sequence[Match]:
        try:
            # Mostly there is none, and a search says so at half the cost.
            return list(self._fast.finditer(text)) if self._fast.search(text) else ()
        except pcre2.LibraryError:
            return list(self._slow.finditer(text))

    def sub(self, template: str, text: str) -> str:
        try:
            return str(self._fast.sub(template, text))
        except pcre2.LibraryError:
            return str(self._slow.sub(template, text))
