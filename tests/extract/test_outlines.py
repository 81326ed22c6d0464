import re

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from miner.engine import Pattern
from miner.extract import outlines
from miner.extract.forms import cues
from miner.extract.scan import Split

TEXTS = st.lists(st.text("0179 /:a\n\r显", max_size=30), min_size=1, max_size=4)


def outline(line):
    return re.sub("[0-9]+", "0", line) + "\n"


@given(TEXTS)
@settings(deadline=None)
def test_each_line_has_a_zero_for_each_run_of_digits(texts):
    expected = [outline(line) for text in texts for line in text.split("\n")]
    assert outlines.outlines(pl.Series(texts)).to_list() == expected


def test_a_number_may_span_two_blocks(monkeypatch):
    monkeypatch.setattr(outlines, "_BLOCK", 3)
    assert outlines.outlines(pl.Series(["ab1234567c\nd8"])).to_list() == ["ab0c\n", "d0\n"]


@given(TEXTS)
@settings(deadline=None)
def test_the_last_written_line(texts):
    expected = [text.rstrip().count("\n") + bool(text.strip()) for text in texts]
    assert Split(pl.Series(texts)).last_written().to_list() == expected


@given(st.from_regex(re.compile(cues().in_line, re.ASCII), alphabet=st.characters(min_codepoint=32, max_codepoint=126)))
@settings(deadline=None, max_examples=300, derandomize=True)
def test_each_cue_shows_in_the_outline(line):
    assert Pattern(cues().in_outline, ascii_only=True).search(outline(line))
