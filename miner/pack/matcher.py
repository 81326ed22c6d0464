"""Finds the rule for an extracted error, and the rules whose patterns fire on a line."""

import re
from collections.abc import Iterable
from functools import cached_property

from miner.errors import MinerError
from miner.knowledge.patterns import KeywordIndex, in_re
from miner.pack.model import General, Pack, Rule


def first_match(patterns: Iterable[str], text: str) -> re.Match[str] | None:
    return next(filter(None, (in_re(pattern).search(text) for pattern in patterns)), None)


def matches(patterns: Iterable[str], text: str) -> bool:
    return first_match(patterns, text) is not None


class Patterns:
    """Many patterns, each with a label, gated by their keywords."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self._index = KeywordIndex([(pattern, (pattern, label)) for pattern, label in labelled])
        self.keywords = self._index.keywords

    def labels(self, text: str, words: frozenset[str] | None = None) -> list[str]:
        """Pass the keywords that the text holds where they are known."""
        words = self._index.held_by(text) if words is None else words
        found = (label for pattern, label in self._index.candidates(words) if in_re(pattern).search(text))
        return list(dict.fromkeys(found))


class Matcher:
    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._rules = {rule.id: rule for rule in pack.active()}
        self._by_name = {name: rule for rule in self._rules.values() for name in rule.names}

    def _patterns(self, labelled: Iterable[tuple[str, str]]) -> Patterns:
        try:
            return Patterns(labelled)
        except (ValueError, re.error) as error:
            raise MinerError(f"pack {self._pack.version}: bad pattern: {error}") from None

    @cached_property
    def written(self) -> Patterns:
        """Those that a user wrote. They come before the tables, and may match what extraction does not know."""
        return self._patterns((p, rule.id) for rule in self._rules.values() for p in rule.written_patterns)

    @cached_property
    def _unlisted(self) -> Patterns:
        return self._patterns((p, rule.id) for rule in self._rules.values() if rule.signatures for p in rule.patterns)

    def rule_for(self, name: str | None, text: str) -> Rule | None:
        ids = self.written.labels(text) or ([] if name else self._unlisted.labels(text))
        if ids or not name:
            return self._rules[ids[0]] if ids else None
        return self._by_name.get(name) or self._by_name.get(name.rpartition("-")[0] + "-*")

    def general_for(self, name: str | None, text: str) -> General | None:
        """The family of a GPU failure. A muted error has none."""
        if any(name in rule.names for rule in self._pack.rules if rule.status == "retired"):
            return None
        line = f"{name} {text}" if name else text
        try:
            return next(
                (g for g in self._pack.general if matches(g.patterns, line) and not matches(g.unless, line)), None
            )
        except re.error as error:
            raise MinerError(f"pack {self._pack.version}: bad pattern: {error}") from None
