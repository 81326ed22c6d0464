"""Spares Python the lines of a log that only repeat others with new numbers, ids and times."""

import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from miner.extract.errors import error_at, error_in, last_word
from miner.extract.facts import facts_in, may_follow, quoted
from miner.extract.findings import Error, Fact
from miner.extract.forms import form_of, formed_survivors
from miner.extract.log import LAST_LINES, log_prefilter, markers_in
from miner.extract.scan import Line, Split

_FEW = 2000  # lines: reading them all is quicker
_MOST_REMEMBERED = 100_000
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)*")


class _Need(IntEnum):
    """Which of the lines that say the same thing a reader needs."""

    NONE = 0
    FACT = 1  # the first
    WARNING = 2  # the first and the last
    FAILURE = 3  # those, and each that is the last failure before a marker
    MARKER = 4  # all


class _Meaning(NamedTuple):
    """What the first line of some form said."""

    need: _Need = _Need.NONE
    said: int = 0  # a hash, the same for all forms that say the same
    complains: bool = False  # it may be the failure of a log that ends with it
    facts: tuple[Fact, ...] = ()
    numbers: frozenset[str] | None = None  # another line with these says the same; None if each must be read


_meanings: dict[int, _Meaning] = {}


def needed(split: Split) -> pl.DataFrame:
    """The survivors that a reader needs. The first of an error's repeats stands for those that are left out."""
    if len(split.raw) <= _FEW:
        return log_prefilter().survivors(split)
    at_end = pl.col("index").ne_missing(pl.col("index").shift(-LAST_LINES))
    rows = formed_survivors(split).with_columns(times=1, at_end=at_end)
    meanings = _learn(rows.filter(pl.col("form").is_first_distinct()))
    need, number, alike = pl.col("need"), pl.col("number"), ("index", "said")
    last_words = pl.col("at_end") & pl.col("complains")
    before_marker = (need == _Need.FAILURE) & (
        pl.when(need >= _Need.FAILURE).then(need).shift(-1).backward_fill() == _Need.MARKER
    )
    kept = pl.any_horizontal(
        "first",
        last_words,
        before_marker,
        need == _Need.MARKER,
        (need > _Need.FACT) & (number == number.max().over(alike)),
    )
    return (
        rows.join(meanings, on="form", maintain_order="left")
        .filter((need > _Need.NONE) | last_words)
        .with_columns(first=number == number.min().over(alike), count=pl.len().over(alike))
        .filter(kept)
        .with_columns(times=pl.when("first").then(1 + pl.col("count") - pl.len().over(alike)).otherwise(1))
    )


def said_in(line: Line, earlier: dict[int, Error | None]) -> tuple[Error | None, Iterable[Fact]]:
    """From memory, if the line holds every number of what its form's first line said.

    `earlier` has the errors of this log by what they say, and is kept up here.
    """
    known, text = _meanings.get(line.form), line.message.text
    if known is None or known.numbers is None or not all(map(text.__contains__, known.numbers)):
        return error_in(line, 0), facts_in(line, 0, prose=False)
    facts = [replace(fact, line=line.number, text=quoted(line.message)) for fact in known.facts]
    if known.need < _Need.WARNING:
        return None, facts
    # A log's first is always read. It may reach a pack, which must not depend on what this process met before.
    if known.said not in earlier:
        earlier[known.said] = error_in(line, 0)
    error = earlier[known.said]
    if error and all(map(text.__contains__, _NUMBER.findall(error.signature))):
        return error_at(error, line), facts
    return error_in(line, 0), facts


def _learn(firsts: pl.DataFrame) -> pl.DataFrame:
    """The `need`, `said` and `complains` of each `form`."""
    if len(_meanings) > _MOST_REMEMBERED:
        _meanings.clear()
    found = {form: _meanings.get(form) for form in firsts["form"]}
    new = firsts.filter(pl.Series([meaning is None for meaning in found.values()], dtype=pl.Boolean))
    for form, lines in groupby((line for _, line in log_prefilter().lines(new)), key=lambda line: line.form):
        found[form] = _meaning(list(lines))
    known = {form: meaning or _Meaning() for form, meaning in found.items()}
    _meanings.update(known)
    rows = [(form, meaning.need, meaning.said, meaning.complains) for form, meaning in known.items()]
    return pl.DataFrame(
        rows, {"form": pl.UInt64, "need": pl.Int8, "said": pl.Int64, "complains": pl.Boolean}, orient="row"
    )


def _meaning(lines: list[Line]) -> _Meaning:
    """Of the messages in one line."""
    if any(map(markers_in, lines)):
        return _Meaning(_Need.MARKER)
    errors = tuple(error for line in lines if (error := error_in(line, 0)))
    facts = tuple(fact for line in lines for fact in facts_in(line, 0, prose=False))
    failed = any(error.level in ("cause", "symptom") for error in errors)
    need = _Need.FAILURE if failed else _Need.WARNING if errors else _Need.FACT if facts else _Need.NONE
    # Which of a form's lines came first differs between processes, so nothing may hang on its other numbers.
    told = ((error.name, form_of(error.signature), error.level, error.fatal) for error in errors)
    said = hash((*told, *((fact.field, fact.value) for fact in facts)))
    first = lines[0]
    alone = len(lines) == 1 and not may_follow(first) and all(first.message.text.startswith(e.text) for e in errors)
    numbers = _NUMBER.findall(" ".join(fact.value for fact in facts))
    complains = not errors and any(map(last_word, lines))
    return _Meaning(need, said, complains, facts, frozenset(numbers) if alone else None)
