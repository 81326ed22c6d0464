"""Finds the phrases of the lexicon in a sentence, in time linear in its length.

A phrase is a row of slots. A slot lists words with `|`: `stem*` is a prefix, `*part*` occurs anywhere in a word,
`<version>` is a type from words.py, `$name` a list from the file's `[words]`, and `^` and `$` are the sentence's ends.
`~3` between two slots lets up to three other words stand there.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec

from miner.extract.fixes import words

_CHINESE = re.compile("[\u4e00-\u9fff]")


class Phrase(msgspec.Struct, eq=False, gc=False):
    cue: str
    term: str  # lets the text models weigh each phrase for itself
    slots: tuple[int, ...]  # one bit each
    gaps: tuple[int, ...]  # before each slot
    needs: int


class Word(msgspec.Struct, gc=False):
    term: str  # what the text models see
    slots: int
    phrases: tuple[Phrase, ...]  # those to try where this word occurs


class Matcher:
    def __init__(self, cues: Mapping[str, Sequence[str]], lists: Mapping[str, str]) -> None:
        self._lists = lists
        self._bits: dict[str, int] = {}
        self._entries: dict[str, list[int]] = defaultdict(list)
        self._triggered: dict[int, list[Phrase]] = defaultdict(list)
        for cue, phrases in cues.items():
            for phrase in phrases:
                self._add(cue, phrase)
        self._parts = [entry for entry in self._entries if entry.startswith("*")]
        self._stems: dict[str, list[str]] = defaultdict(list)  # by their first two letters
        for entry in self._entries:
            if entry.endswith("*") and not entry.startswith("*"):
                self._stems[entry[:2]].append(entry[:-1])
        self._any_part = re.compile("|".join(re.escape(part.strip("*")) for part in self._parts))
        chinese = sorted(filter(_CHINESE.match, self._entries), key=lambda entry: (-len(entry), entry))
        self._chinese = re.compile("|".join([*chinese, "."]))
        self._word = lru_cache(maxsize=100_000)(self._look_up)

    def slot(self, text: str) -> int:
        """The bit that marks the words of a slot."""
        if text not in self._bits:
            self._bits[text] = 1 << len(self._bits)
            for entry in self._expand(text):
                self._entries[entry].append(self._bits[text])
        return self._bits[text]

    def read(self, text: str) -> list[Word]:
        found = words.split(text)
        if not text.isascii():
            found = [part for word in found for part in (self._chinese.findall(word) if word > "\u4dff" else [word])]
        return list(map(self._word, ["^", *found, "$"]))

    def find(self, sentence: Sequence[Word]) -> Iterator[tuple[Phrase, int, int]]:
        """Each phrase with the places of its first and last word."""
        present = 0
        candidates: list[Phrase] = []
        for word in sentence:
            present |= word.slots
            candidates += word.phrases
        possible = {phrase: None for phrase in candidates if phrase.needs & present == phrase.needs}
        masks = [word.slots for word in sentence] if possible else []
        for phrase in possible:
            first = phrase.slots[0]
            for start, mask in enumerate(masks):
                if mask & first and (end := _end_of(phrase, masks, start)) is not None:
                    yield phrase, start, end

    def _expand(self, slot: str) -> list[str]:
        parts = slot.split("|")
        return [entry for part in parts for entry in (self._lists[part[1:]].split() if _is_list(part) else [part])]

    def _add(self, cue: str, text: str) -> None:
        slots, gaps, gap = [], [], 0
        for part in text.split():
            if part.startswith("~"):
                gap = int(part[1:])
            else:
                slots.append(part)
                gaps.append(gap)
                gap = 0
        bits = tuple(map(self.slot, slots))
        # Long words are rare, so waiting for the slot with the longest spares most of the work.
        rarest = max(slots, key=lambda slot: min(len(entry.encode()) for entry in self._expand(slot)))
        self._triggered[self._bits[rarest]].append(Phrase(cue, f"[{text}]", bits, tuple(gaps), sum(set(bits))))

    def _look_up(self, word: str) -> Word:
        plain, term = words.forms(word)
        keys = [plain, term, *(f"{stem}*" for stem in self._stems.get(plain[:2], ()) if plain.startswith(stem))]
        if self._any_part.search(plain):
            keys += [part for part in self._parts if part.strip("*") in plain]
        bits = {bit for key in keys for bit in self._entries.get(key, ())}
        return Word(term, sum(bits), tuple(phrase for bit in bits for phrase in self._triggered.get(bit, ())))


def _is_list(part: str) -> bool:
    return part.startswith("$") and part != "$"


def _end_of(phrase: Phrase, masks: list[int], place: int, slot: int = 1) -> int | None:
    if slot == len(phrase.slots):
        return place
    for following in range(place + 1, min(place + phrase.gaps[slot] + 2, len(masks))):
        if masks[following] & phrase.slots[slot] and (end := _end_of(phrase, masks, following, slot + 1)) is not None:
            return end
    return None
