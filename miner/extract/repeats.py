"""Spares Python the lines of a log that only repeat others with new numbers, ids and times."""

from enum import IntEnum

import msgspec
import polars as pl
import pyarrow as pa

from miner.extract.errors import last_word
from miner.extract.forms import formed_survivors, telling_numbers
from miner.extract.log import LAST_LINES, said_in
from miner.extract.outlines import Outlined
from miner.extract.scan import Row, rows_of

_MOST_REMEMBERED = 100_000


class _Need(IntEnum):
    """Which of the lines that say the same thing a reader needs."""

    NONE = 0
    FACT = 1  # the first
    WARNING = 2  # the first and the last
    FAILURE = 3  # those, and each that is the last failure before a marker
    MARKER = 4  # all


class _Meaning(msgspec.Struct, frozen=True):
    """What the first line of some form said."""

    need: _Need = _Need.NONE
    run: int = 0  # a hash, the same for all forms that say the same
    complains: bool = False  # it may be the failure of a log that ends with it
    facts: tuple[int, ...] = ()  # a hash of each


_NOTHING = _Meaning()
_meanings: dict[int, _Meaning] = {}


def needed(split: Outlined) -> pl.DataFrame:
    """The survivors that a reader needs. The first of an error's repeats stands for those that are left out."""
    at_end = pl.col("index").ne_missing(pl.col("index").shift(-LAST_LINES))
    rows = formed_survivors(split).with_columns(times=1, at_end=at_end)
    meanings = _learn(rows.filter(pl.col("form").is_first_distinct()), split)
    need, number, alike = pl.col("need"), pl.col("number"), ("index", "run")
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
    rows = (
        rows.join(meanings, on="form", maintain_order="left")
        .filter((need > _Need.NONE) | last_words)
        .with_columns(first=number == number.min().over(alike), count=pl.len().over(alike))
        .filter(kept)
        .with_columns(times=pl.when("first").then(1 + pl.col("count") - pl.len().over(alike)).otherwise(1))
    )
    # Many lines name the GPU or the framework, each in its own words.
    stated = rows.select("place", "index", "facts").explode("facts")
    news = stated.filter(pl.struct("index", "facts").is_first_distinct())["place"]
    return split.with_text(rows.filter((need != _Need.FACT) | last_words | pl.col("place").is_in(news.implode())))


def _learn(firsts: pl.DataFrame, split: Outlined) -> pl.DataFrame:
    """The `need`, `run`, `complains` and `facts` of each `form`."""
    if len(_meanings) > _MOST_REMEMBERED:
        _meanings.clear()
    forms = firsts["form"].to_list()
    found = list(map(_meanings.get, forms))
    new = firsts.filter(pl.Series([meaning is None for meaning in found], dtype=pl.Boolean))
    rows = rows_of(split.with_text(new))
    learned = dict(zip(new["form"].to_list(), map(_meaning, rows, new["wording"].to_list()), strict=True))
    _meanings.update(learned)
    known = [meaning or learned[form] for form, meaning in zip(forms, found, strict=True)]
    return firsts.select(
        "form",
        need=pl.Series([meaning.need for meaning in known], dtype=pl.Int8),
        run=pl.Series([meaning.run for meaning in known], dtype=pl.Int64),
        complains=pl.Series([meaning.complains for meaning in known], dtype=pl.Boolean),
        facts=_lists([meaning.facts for meaning in known]),
    )


def _lists(values: list[tuple[int, ...]]) -> pl.Series:
    """Polars would make a column of each."""
    return pl.Series(pa.array(values, pa.large_list(pa.int64())))


def _meaning(row: Row, wording: int) -> _Meaning:
    read = said_in(row)
    if any(one.markers for one in read):
        return _Meaning(_Need.MARKER)
    errors = [one.error for one in read if one.error]
    facts = tuple(hash((fact.field, fact.value)) for one in read for fact in one.facts)
    complains = not errors and any(one.line and last_word(one.line) for one in read)
    if not (errors or facts or complains):
        return _NOTHING
    failed = any(error.level in ("cause", "symptom") for error in errors)
    need = _Need.FAILURE if failed else _Need.WARNING if errors else _Need.FACT if facts else _Need.NONE
    # Which of a form's lines came first differs between processes. So nothing may hang on its other numbers, nor on
    # whether its timestamp was well formed and has been taken off.
    told = [(wording, error.name, error.level, error.fatal, *telling_numbers(error.signature)) for error in errors]
    run = hash((*told, *facts))
    return _Meaning(need, run, complains, facts)
