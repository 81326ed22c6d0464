import re

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from miner.engine import Pattern
from miner.extract import outlines
from miner.extract.forms import cues

TEXTS = st.lists(st.text("0179 /:a\n\r显", max_size=150), min_size=1, max_size=4)


def outline(line):
    return re.sub("[0-9]+", "0", line) + "\n"


@given(TEXTS)
@settings(deadline=None)
def test_each_line_has_a_zero_for_each_run_of_digits(texts):
    lines, split = [line for text in texts for line in text.split("\n")], outlines.Outlined([t.encode() for t in texts])
    assert split.outlines.to_list() == list(map(outline, lines))
    assert split.at(pl.Series(range(len(lines)))).to_list() == lines
    assert split.sizes.to_list() == [text.count("\n") + 1 for text in texts]


def test_a_number_may_span_two_blocks(monkeypatch):
    monkeypatch.setattr(outlines, "_BLOCK", 8)
    assert outlines.Outlined([b"ab" + b"1234567" * 20 + b"c\nd8"]).outlines.to_list() == ["ab0c\n", "d0\n"]


@given(st.from_regex(re.compile(cues().in_line, re.ASCII), alphabet=st.characters(min_codepoint=32, max_codepoint=126)))
@settings(deadline=None, max_examples=300, derandomize=True)
def test_each_cue_shows_in_the_outline(line):
    assert Pattern(cues().in_outline, ascii_only=True).search(outline(line))
