"""The prefilter. Polars splits text into lines and keeps the few that hold a keyword of some pattern."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from miner.extract.prose import is_output
from miner.extract.unwrap import WINDOW, Message, unwrap
from miner.knowledge.patterns import KeywordFinder


class Line(NamedTuple):
    number: int
    message: Message
    output: bool
    keywords: frozenset[str]
    before: str  # the neighbouring lines, still wrapped
    after: str
    width: int
    times: int = 1  # how many lines it stands for,
    form: int = 0  # and the hash that they share


class Split:
    """The lines of some texts, in one column. Lines end at LF, as for grep."""

    def __init__(self, texts: pl.Series) -> None:
        lists = texts.str.split("\n")
        self.texts, self.raw, self.sizes = texts, lists.explode(), lists.list.len().cast(pl.Int64)

    def rows(self, places: pl.Series) -> pl.DataFrame:
        """For each `place` in the column, the `index` of its text, its `number` there, and the line as `raw`."""
        places, ends = places.cast(pl.Int64), self.sizes.cum_sum()
        index = ends.search_sorted(places, side="right")
        number = places - (ends - self.sizes).gather(index) + 1
        return pl.DataFrame({"place": places, "index": index, "number": number, "raw": self.raw.gather(places)})

    def last_written(self) -> pl.Series:
        """The number of each text's last line that is not blank, or 0."""
        ends = self.sizes.cum_sum()
        numbers = self.sizes.clone()
        # Nearly always one of the last two, so the whole column is not looked at.
        for _ in range(2):
            blank = self.raw.gather(ends - self.sizes + numbers - 1).str.strip_chars() == ""
            numbers -= (blank & (numbers > 0)).cast(pl.Int64)
        for index in (blank & (numbers > 0)).arg_true():
            written = self.texts[index].rstrip()
            numbers[index] = written.count("\n") + bool(written)
        return numbers

    def with_neighbours(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds the lines `before` and `after` each."""
        places, number, size = rows["place"], pl.col("number"), pl.lit(self.sizes.gather(rows["index"]))
        before, after = self.raw.gather(places - 1), self.raw.gather((places + 1).clip(0, len(self.raw) - 1))
        return rows.with_columns(
            before=pl.when(number > 1).then(before).otherwise(pl.lit("")),
            after=pl.when(number < size).then(after).otherwise(pl.lit("")),
        )


class Prefilter:
    def __init__(self, keywords: Iterable[str]) -> None:
        self.keywords = sorted(keywords)
        self._finder = KeywordFinder(self.keywords)
        # A keyword that holds another lets no more lines through, and slows the search.
        self._shortest = [word for word in self.keywords if len(self._finder.held_by(word)) == 1]

    def held(self, raw: pl.Series) -> pl.Series:
        spaced = raw.str.replace_all("[\t\u00a0]", " ")
        return spaced.str.contains_any(self._shortest, ascii_case_insensitive=True)

    def words_in(self, raw: str) -> frozenset[str]:
        return self._finder.held_by(raw.replace("\t", " ").replace("\u00a0", " "))

    def scan(self, texts: Sequence[str]) -> Iterator[tuple[int, Line]]:
        """Yields the index of a text with each of its surviving lines, in order."""
        return self.lines(self.survivors(Split(pl.Series(texts, dtype=pl.String))))

    def survivors(self, split: Split) -> pl.DataFrame:
        return split.with_neighbours(split.rows(self.held(split.raw).arg_true())).with_columns(times=1, form=0)

    def lines(self, survivors: pl.DataFrame) -> Iterator[tuple[int, Line]]:
        neighbours = pl.col("before", "after").str.head(WINDOW)
        rows = survivors.select("index", "number", "raw", neighbours, "times", "form")
        for position, number, raw, before, after, times, form in rows.iter_rows():
            words, width = self.words_in(raw), len(raw.rstrip())
            messages = messages_in(raw)
            for message, output in messages if len(messages) < 2 else self._worth_reading(messages):
                yield position, Line(number, message, output, words, before, after, width, times, form)

    def _worth_reading(self, messages: list[tuple[Message, bool]]) -> list[tuple[Message, bool]]:
        """Of the fields of a record or the states of a progress bar, few hold the keyword."""
        return [pair for pair in messages if self.may_say(pair[0])]

    def may_say(self, message: Message) -> bool:
        return bool(message.level or self.words_in(f"{message.source} {message.text}"))


def messages_in(raw: str) -> list[tuple[Message, bool]]:
    """Each with whether it is certainly a program's output."""
    return _messages(raw) if len(raw) <= WINDOW else _messages.__wrapped__(raw)


@lru_cache(maxsize=20_000)
def _messages(raw: str) -> list[tuple[Message, bool]]:
    return [(message, is_output(message)) for message in unwrap(raw) if message.text]


def text_of(raw: str) -> str:
    """The last message of a neighbouring line."""
    messages = _messages(raw)
    return messages[-1][0].text if messages else ""
