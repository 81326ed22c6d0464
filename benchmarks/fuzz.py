"""Fuzzes the readers and the extraction patterns for crashes and for time that grows faster than the input.

    python benchmarks/fuzz.py [--rounds N] [--seed N] [--out FOLDER] [STAGE...]

The same seed and rounds give the same inputs. Exits 1 on any finding, and saves its input.
"""

import argparse
import bz2
import contextlib
import gzip
import io
import json
import lzma
import re
import signal
import sys
import tarfile
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]
import zstandard

from miner.errors import InputError
from miner.extract.fixes import add_fixes, load_model
from miner.extract.logs import extract_log
from miner.extract.thread import extract_threads
from miner.sources.detect import documents, log_chunks
from miner.sources.document import Log, Post, Thread

ROOT = Path(__file__).parent.parent
ERROR = "RuntimeError: CUDA error: out of memory"
UNITS = [
    *" \t\n\r\0a1A.,;:-_=#*`'\"\\/<>[]{}()|@&%é\xa0",
    *("a ", "1.", "1 ", "a.", "a/", "a_", "a=", "Aa", "\n\n", " \n", "\r\n", "> ", "\n> ", "```\n", '\\"', "\x1b["),
    *("<a ", "<div>", "<b>", "<p>", "</p>", "<li>", "<table>", "<!--", "<?", "&#", "&amp;", "<row ", "=?", "Re: "),
    *('{"a":', '{"a":1}', '{"a"\n', "{code}", "{quote}", "{{", "[~", "**a** ", "\n## ", "http://", "12:00 ", ";a=b"),
]
# What the libraries under the readers handle in quadratic time, and chance is unlikely to hit.
COSTLY = [
    (b"<html>", b"<li><dd>"),
    (b"<html>", b"<div><!--</div>-->"),
    (b"<html><select>", b"<option>a"),
    (b'From: a@example.org\nSubject: a\nContent-Type: text/plain; a="', b";"),
]
ODD_VALUES: list[Any] = [
    None,
    "",
    0,
    -1,
    10**30,
    1.5,
    True,
    [],
    {},
    [None],
    [[]],
    {"a": None},
    "\ud800",
    "\0",
    "9" * 5000,
    "x",
]
SIZES = (2_000, 16_000, 128_000)  # bytes of repeated text
TOO_STEEP = 9  # for four times the input, where 4 is linear and 16 quadratic
NOISE = 0.1  # seconds, below which a ratio says nothing
HANG = 60
LONG_LINE = 100_000_000

Target = Callable[[bytes], None]


class Case(NamedTuple):
    """Its input is `before + unit * n + after`."""

    name: str
    target: Target
    before: bytes
    unit: bytes = b""
    after: bytes = b""

    def data(self, size: int) -> bytes:
        return self.before + self.unit * (size // max(1, len(self.unit))) + self.after


def read(data: bytes) -> None:
    try:
        for document in documents("fuzz", partial(io.BytesIO, data), lambda _: None):
            # The store has to be able to hold whatever comes out.
            msgspec.json.encode(
                sum(len(c.encode()) for c in document.chunks) if isinstance(document, Log) else document
            )
    except InputError:
        pass


def mine_log(data: bytes) -> None:
    with contextlib.suppress(InputError):
        extract_log(log_chunks("fuzz", partial(io.BytesIO, data), lambda _: None))


def mine_thread(data: bytes) -> None:
    text = data.decode(errors="replace")
    posts = [Post(f"{ERROR}\n{text}", "asker"), Post(text, "keeper"), Post(f"{text} Thanks, it works.", "asker")]
    thread = Thread("fuzz", text[:300].replace("\n", " "), posts)
    add_fixes([(thread, extract_threads([thread])[0])], fix_model())


@cache
def fix_model() -> Any:
    return load_model(None)


@cache
def samples() -> list[tuple[str, bytes]]:
    folder = ROOT / "tests/sources/samples"
    return [(str(path.relative_to(folder)), path.read_bytes()) for path in sorted(folder.glob("*/*"))]


@cache
def phrases() -> list[str]:
    """The words of every pattern in the data files, which get an input past the prefilter and into that pattern."""
    found = set()
    for path in [*ROOT.glob("miner/knowledge/**/*.toml"), *ROOT.glob("miner/extract/**/*.toml")]:
        for pattern in re.findall(r"'([^'\n]{6,})'", path.read_text(encoding="utf-8")):
            pattern = re.sub(r"\|[^()|]*(?=[|)])", "", re.sub(r"\\d[+*]?", "1", pattern))
            found.add(re.sub(r"\(\?(?:P<\w+>|<?[:!=])|\\[<>bwsS]|\[[^\]]*\]|\{[\d,]+\}|[()?*+^$\\]", "", pattern))
    return sorted(filter(None, found))


def packed(data: bytes, random: Random) -> bytes:
    held = io.BytesIO()
    kind = random.choice(["gz", "bz2", "xz", "zst", "zip", "tar", "parquet"])
    if kind == "zip":
        with zipfile.ZipFile(held, "w") as archive:
            archive.writestr(zipfile.ZipInfo("a"), data, random.choice([0, 8, 12, 14]))
    elif kind == "tar":
        with tarfile.open(fileobj=held, mode="w") as tar:
            entry = tarfile.TarInfo(random.choice(["a", "é" * 120]))
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
        return held.getvalue().rstrip(b"\0") + bytes(1536)
    elif kind == "parquet":
        pq.write_table(pa.table({"id": [1], "title": ["a"], "body": [data[:200]], "comments": [["b"]]}), held)
    else:
        packers: dict[str, Callable[[bytes], bytes]] = {
            "gz": partial(gzip.compress, mtime=0),
            "bz2": bz2.compress,
            "xz": partial(lzma.compress, preset=0),
            "zst": zstandard.compress,
        }
        return packers[kind](data)
    return held.getvalue()


def damaged(data: bytes, random: Random) -> bytes:
    for _ in range(random.randint(1, 4)):
        at, other = random.randrange(len(data) + 1), random.choice(samples())[1]
        start = random.randrange(len(other))
        put = random.choice([b"", random.randbytes(2), random.choice(UNITS).encode(), other[start : start + 60]])
        data = data[:at] + put + data[at + random.choice([0, 1, len(put), len(put), 30, len(data)]) :]
    return data


def retyped(value: Any, random: Random) -> Any:
    """Valid JSON still, with some keys gone and some values of the wrong kind."""
    if random.random() < 0.03:
        return random.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: retyped(each, random) for key, each in value.items() if random.random() > 0.02}
    return [retyped(each, random) for each in value] if isinstance(value, list) else value


def reader_crashes(random: Random, rounds: int) -> Iterator[Case]:
    for _ in range(100 * rounds):
        name, data = random.choice(samples())
        if name.endswith((".json", ".jsonl")) and random.random() < 0.6:
            records = data.splitlines() if name.endswith("l") else [data]
            data = "\n".join(json.dumps(retyped(json.loads(record), random)) for record in records).encode()
        else:
            data = damaged(packed(data, random) if random.random() < 0.3 else data, random)
        yield Case(name, read, data)


def reader_growth(random: Random, rounds: int) -> Iterator[Case]:
    for before, unit in COSTLY:
        yield Case(before.decode(), read, before, unit, b"\n\ntext")
    for _ in range(5 * rounds):
        name, data = random.choice(samples())
        at = random.choice([0, *(random.randrange(len(data)) for _ in range(9))])
        lines = data[at:].splitlines(keepends=True)
        own = [data[at : at + random.randint(1, 40)], b"".join(lines[: random.randint(1, 6)])]
        unit = random.choice(own) if random.random() < 0.3 else random.choice(UNITS).encode()
        yield Case(name, read, data[:at], unit, data[at:])


def pattern_crashes(random: Random, rounds: int) -> Iterator[Case]:
    numbers = ["0", "-1", "9" * 30, "9" * 5000, "1.", "1..2", "٣", "²", "0x", "1e999", "12.4", "535.104.05"]
    for line in '{"a": "I think that my card is fine"}', "{}", "> ", "\r", "```":  # lines that hold no message
        yield Case(line, mine_thread, f"{line}\nCUDA error: invalid device ordinal".encode())
    for _ in range(2 * rounds):
        parts = [random.choice(random.choice([phrases(), phrases(), UNITS, ["\n", ". "]])) for _ in range(60)]
        text = re.sub("1", lambda _: random.choice(numbers), " ".join(parts))
        yield Case("phrases", random.choice([mine_log, mine_thread]), text.encode())


def pattern_growth(random: Random, rounds: int) -> Iterator[Case]:
    for _ in range(rounds):
        phrase = random.choice(phrases())
        at = random.choice([0, len(phrase), random.randrange(len(phrase))])
        unit = random.choice([*random.choices(UNITS, k=4), f"{phrase} ", f"{phrase}\n", f"{phrase[:at]} "])
        yield Case(
            phrase[:40],
            random.choice([mine_log, mine_thread]),
            phrase[:at].encode(),
            unit.encode(),
            phrase[at:].encode(),
        )


def long_lines(random: Random, rounds: int) -> Iterator[Case]:
    for start in ["", '{"title": "a", "body": "', "[", "<html>", "<posts><row ", "title,body\n", "From - \nTo: ", "# "]:
        for unit in "a ", '{"':
            yield Case(f"{start}{unit}...", read, (start + unit * (LONG_LINE // len(unit))).encode())
    for unit in "a", "step 1 of 9\r", f"{ERROR} ":
        yield Case(f"{unit}...", mine_log, (unit * (LONG_LINE // len(unit))).encode())


STAGES = {each.__name__: each for each in (reader_crashes, reader_growth, pattern_crashes, pattern_growth, long_lines)}


class Hang(BaseException):
    """Not an Exception, so that no reader can take it for bad input."""


def hang(*_: object) -> None:
    raise Hang(f"no result after {HANG} s")


def seconds(target: Target, data: bytes) -> float:
    signal.setitimer(signal.ITIMER_PROF, HANG)
    start = time.process_time()
    try:
        target(data)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start


def steepness(case: Case) -> str | None:
    def is_steep(size: int) -> bool:
        long = seconds(case.target, case.data(size))
        return long > NOISE and seconds(case.target, case.data(size * 4)) > long * TOO_STEEP

    return next((f"superlinear from {size:,} bytes" for size in SIZES if is_steep(size)), None)


def finding(case: Case) -> str | None:
    try:
        if case.unit:
            return steepness(case)
        seconds(case.target, case.before)
    except (Exception, Hang) as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = next((frame for frame in reversed(frames) if "miner" in Path(frame.filename).parts), frames[-1])
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"of {', '.join(STAGES)}; all by default")
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="where to save the input of each finding")
    options = parser.parse_args()
    if unknown := set(options.stages) - STAGES.keys():
        parser.error(f"no such stage: {', '.join(sorted(unknown))}")
    signal.signal(signal.SIGPROF, hang)
    found: set[tuple[str, str, str]] = set()
    for stage in options.stages or STAGES:
        count, slowest, start = 0, (0.0, ""), time.process_time()
        for case in STAGES[stage](Random(options.seed), options.rounds):
            count, began = count + 1, time.process_time()
            fault = finding(case)
            slowest = max(slowest, (time.process_time() - began, case.name))
            if fault and (key := (stage, fault, case.name if case.unit else "")) not in found:
                found.add(key)
                options.out = options.out or Path(tempfile.mkdtemp(prefix="fuzz-"))
                options.out.mkdir(parents=True, exist_ok=True)
                path = options.out / f"{stage}-{count}"
                path.write_bytes(case.data(SIZES[-1]))
                print(f"{fault}: {case.target.__name__} of {case.name!r} with {case.unit[:40]!r}, saved as {path}")
        took = time.process_time() - start
        print(f"{stage}: {count:,} cases in {took:.0f} s; slowest {slowest[1]!r}, {slowest[0]:.1f} s", flush=True)
    print(f"{len(found)} findings")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
