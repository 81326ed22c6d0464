"""Leaving repeats out must not change what is found."""

import random
import re
import uuid
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miner.extract import logs, recall, repeats
from miner.extract.findings import Findings
from miner.extract.log import LogReader
from miner.extract.logs import LogExtractor, extract_log
from miner.extract.outlines import Outlined
from tests.samples import OOM, ROOT

LOGS = sorted(path for folder in ("logs", "healthy") for path in (ROOT / "corpus" / folder).iterdir())
FIXTURES = sorted(path for path in (Path(__file__).parent / "fixtures").rglob("*") if path.suffix in (".txt", ".log"))


def forget(monkeypatch):
    monkeypatch.setattr(repeats, "_meanings", {})
    monkeypatch.setattr(recall, "_memories", {})


@pytest.fixture
def both_ways(monkeypatch):
    def run(texts):
        found = []
        for few in (0, 10**9):
            monkeypatch.setattr(logs, "_FEW", few)
            forget(monkeypatch)
            extractor = LogExtractor()
            for number, text in enumerate(texts):
                extractor.feed(str(number), text.encode())
            found.append(extractor.finish())
        return found

    return run


def at_other_times(text, rng):
    return re.sub(r"(?<=\d\d:)\d\d:\d\d", lambda _: f"{rng.randrange(60):02}:{rng.randrange(60):02}", text)


def test_many_runs_of_each_log(both_ways):
    rng = random.Random(0)
    texts = [path.read_text() for path in (*LOGS, *FIXTURES)]
    thinned, whole = both_ways(["".join(at_other_times(t, rng) for _ in range(n)) for n in (1, 3) for t in texts])
    assert thinned == whole


def test_a_number_that_names_something_is_never_taken_for_a_repeat(both_ways):
    """Each number of each line that says something is changed in turn, after the line itself has been seen."""
    lines = sorted({line for path in (*LOGS, *FIXTURES) for line in path.read_text().split("\n")})
    changed = [
        line[: number.start()] + other + line[number.end() :]
        for line in lines
        for number in re.finditer(r"\b[0-9]{1,4}\b", line)
        for other in [number[0][:-1] + digit for digit in "01"]
    ]
    texts = [*lines, *changed]

    def said(findings):
        return [(e.name, e.gpu, e.level) for e in findings.errors], [(f.field, f.value) for f in findings.facts]

    thinned, whole = both_ways(texts)
    assert [texts[int(log)] for log in whole if said(thinned[log]) != said(whole[log])] == []


def test_a_repeated_error_is_read_twice_and_counted():
    text = "".join(f"10:00:{n % 60:02} {OOM.replace('2.00', str(n))}\n" for n in range(3000))
    assert len(repeats.needed(Outlined([text.encode()]), pl.Series([0]))) == 2
    [error] = extract_log([text, "step 1\n", text]).errors
    assert (error.line, error.last_line, error.count) == (1, 6001, 6000)


@pytest.mark.parametrize("line", ["", "step 7", "v200 0x1f", '{"cuda": 1}'])
def test_a_long_log_with_nothing_to_read(line):
    assert extract_log([f"{line}\n" * 3000]) == Findings()


def test_what_is_found_does_not_depend_on_the_logs_before(monkeypatch):
    def log(*numbers):
        return "step\n" * 3000 + "".join(f"RuntimeError: shard_{number}_a is not a valid file\n" for number in numbers)

    found = []
    for earlier in (1, 2):
        forget(monkeypatch)
        extract_log([log(earlier)])
        found.append(extract_log([log(1, 2)]))
    assert found[0] == found[1]
    assert len(found[0].errors) == 2


def test_nor_on_whether_the_first_line_of_a_form_had_a_well_formed_timestamp(monkeypatch):
    def log(*stamps):
        lines = (
            f"[Sun Feb {day} 10:00:00 {year}] NVRM: Xid (PCI:0000:3b:00): 79, {why}\n" for day, year, why in stamps
        )
        return "step\n" * 3000 + "".join(lines)

    found = []
    for year in (2024, 20245):
        forget(monkeypatch)
        extract_log([log((4, year, "pid=0, GPU has fallen off the bus."))])
        found.append(
            extract_log([log(*((4, 2024, f"pid={pid}, GPU has fallen off the bus.") for pid in (0, 7, 0, 7)))])
        )
    assert found[0] == found[1]
    assert [(error.name, error.count) for error in found[0].errors] == [("xid-79", 4)]


@given(st.lists(st.text("a \n\r显", max_size=300).filter(bool), min_size=1, max_size=3))
@settings(deadline=None)
def test_the_last_written_line(pieces):
    extractor, text = LogExtractor(), "".join(pieces)
    with patch.object(LogReader, "findings", lambda reader: reader.last_line):
        for piece in pieces:
            extractor.feed("log", piece.encode())
        assert extractor.finish() == {"log": text.rstrip().count("\n") + bool(text.strip())}


def test_a_fact_that_hangs_on_the_line_before_is_not_taken_for_another(both_ways):
    toolkit, banner = "CUDA Version : 12.2\n", "Driver Version : 535.104.05\n"
    thinned, whole = both_ways([toolkit, f"Cuda compilation tools, release 12.2, V12.2.91\n{banner}{toolkit}"])
    assert thinned == whole
    assert "cuda_driver" in [fact.field for fact in thinned["1"].facts]


def test_a_line_with_many_states(both_ways):
    thinned, whole = both_ways(["".join(f"cuda step {n}\r" for n in range(50)) + f"{OOM}\n"] * 2)
    assert thinned == whole
    assert thinned["1"].primary.name == "out-of-memory"


def test_lines_that_differ_in_a_uuid_are_repeats():
    ids = (uuid.UUID(int=random.Random(n).getrandbits(128)) for n in range(3000))
    text = "".join(f"RuntimeError: CUDA error: out of memory on GPU-{gpu}\n" for gpu in ids)
    assert len(repeats.needed(Outlined([text.encode()]), pl.Series([0]))) == 2


def test_a_long_line_may_leave_its_error_to_the_next(both_ways):
    start = f"RuntimeError: {'the loader of shard 12 ' * 6}gave the error:\n"
    thinned, whole = both_ways([f"{start}{end}\n" for end in ("see above", "CUDA kernel died")])
    assert thinned == whole
    assert [thinned[log].primary.gpu for log in "01"] == [False, True]


@pytest.mark.parametrize("filler", ["lane 7 is idle; ", "lane 7777777 is idle; ", "第 7 路; "])
def test_a_status_counts_in_the_middle_of_a_long_line(both_ways, filler):
    thinned, whole = both_ways([f"{filler * 20}CUDA error {code} at x; {filler * 20}" for code in (700, 719, 700)])
    assert thinned == whole
    assert len({findings.errors[0].name for findings in thinned.values()}) == 2
