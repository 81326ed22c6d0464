"""Patterns compiled to machine code by PCRE2. Long alternations run ten times as fast as in `re` or `regex`.

The binding's `re`-like classes cost more than most searches, so this calls the layer below them. That layer is not
public, which is why pyproject.toml holds pcre2 to one minor version.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
from pcre2 import _cy

# The machine code of PCRE2 10.47 skips some true starts, as for `(?i)\] (?:no-retry |retry |VMC )?page`.
_EVERY_START = "(*NO_START_OPT)"
_CONTEXT = _cy.create_match_context()
_EVERYWHERE = int(_cy.SubstituteOption.GLOBAL | _cy.SubstituteOption.UNSET_EMPTY)


class Match(msgspec.Struct, gc=False):
    string: str
    _pattern: "Pattern"
    _data: Any

    def __getitem__(self, group: int) -> str:
        """Empty for a group that took no part."""
        return _cy.match_substring_bynumber(self._data, self.string, group) or ""

    def groups(self) -> list[str]:
        return [self[group] for group in range(1, self._pattern.groups + 1)]

    def groupdict(self) -> dict[str, str]:
        return {name: self[group] for name, group in self._pattern.names.items()}

    def span(self) -> tuple[int, int]:
        # Given a text, it counts the characters up to there. Given bytes, it does not look at them.
        text = b"" if self.string.isascii() else self.string
        span: tuple[int, int] = _cy.match_substring_span_bynumber(self._data, text, 0)
        return span

    def start(self) -> int:
        return self.span()[0]

    def end(self) -> int:
        return self.span()[1]


class Pattern:
    """Is compiled at its first use. The machine code has a small stack, so the interpreter stands behind it."""

    def __init__(self, source: str, *, ascii_only: bool = False, fixed_start: bool = False) -> None:
        """With a `fixed_start`, which has no alternatives or optional parts, it is safe to skip ahead."""
        self._options = "" if fixed_start else _EVERY_START
        self.source, self._without = source, _cy.CompileOption.UCP if ascii_only else 0

    @cached_property
    def groups(self) -> int:
        return int(_cy.pattern_capture_count(self._fast))

    @cached_property
    def names(self) -> dict[str, int]:
        return dict(_cy.pattern_name_dict(self._fast))

    @cached_property
    def _fast(self) -> Any:
        code = _cy.compile(self._options + self.source, 0, self._without)
        try:
            _cy.jit_compile(code)
        except _cy.LibraryError:  # some systems forbid making machine code
            return self._slow
        return code

    @cached_property
    def _slow(self) -> Any:
        return _cy.compile(self.source, 0, self._without)

    @cached_property
    def _anchored(self) -> "Pattern":
        # PCRE2's own anchoring is left to the interpreter.
        return Pattern(rf"\A(?:{self.source})", ascii_only=bool(self._without))

    def search(self, text: str) -> Match | None:
        try:
            data = _cy.match(self._fast, text, len(text), 0, _CONTEXT)[0]
        except _cy.LibraryError:
            data = _cy.match(self._slow, text, len(text), 0, _CONTEXT)[0]
        return None if data is None else Match(text, self, data)

    def match(self, text: str) -> Match | None:
        return self._anchored.search(text)

    def matches(self, text: str) -> Sequence[Match]:
        try:
            # Mostly there is none, and a search says so at half the cost.
            if _cy.match(self._fast, text, len(text), 0, _CONTEXT)[0] is None:
                return ()
            found = list(_cy.match_generator(self._fast, text, len(text), 0, _CONTEXT))
        except _cy.LibraryError:
            found = list(_cy.match_generator(self._slow, text, len(text), 0, _CONTEXT))
        return [Match(text, self, data) for data, _, _ in found]

    def each(self, text: str) -> Iterator[Match]:
        """One at a time, for a pattern too plain to fill the stack."""
        return (Match(text, self, data) for data, _, _ in _cy.match_generator(self._fast, text, len(text), 0, _CONTEXT))

    def sub(self, template: str, text: str) -> str:
        replaced: str
        try:
            replaced = _cy.substitute(self._fast, template, text, 0, _EVERYWHERE)[0]
        except _cy.LibraryError:
            replaced = _cy.substitute(self._slow, template, text, 0, _EVERYWHERE)[0]
        return replaced
