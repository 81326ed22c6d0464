"""Feeds logs through the prefilter to their readers, many small ones at once or a large one in chunks."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

from miner.extract.findings import Findings
from miner.extract.log import LogReader, log_prefilter
from miner.extract.repeats import needed, said_in
from miner.extract.scan import Split

_MOST_THREADS = 4  # each holds a frame, and Python's share cannot run beside another's

_Sifted = tuple[pl.DataFrame, pl.DataFrame]  # the chunks without their text, and the lines that are needed


def extract_logs(frames: Iterable[pl.DataFrame]) -> Iterator[tuple[str, Findings]]:
    """Each frame has an `id`, `first_line` and `text` for each chunk. A log's chunks come together and in order."""
    readers: dict[str, LogReader] = defaultdict(LogReader)
    for chunks, rows in _sifted(frames):
        for log, first, last in chunks.iter_rows():
            readers[log].last_line = first + last - 1 if last else readers[log].last_line
        own = [readers[log] for log in chunks["id"]]
        numbered = rows.with_columns(pl.col("number") + chunks["first_line"].gather(rows["index"]) - 1)
        for position, line in log_prefilter().lines(numbered):
            own[position].read(line, *said_in(line, own[position].earlier))
        for log in list(readers)[:-1]:
            yield log, readers.pop(log).findings()
    for log, reader in readers.items():
        yield log, reader.findings()


def extract_log(chunks: Iterable[str]) -> Findings:
    def frames() -> Iterator[pl.DataFrame]:
        first = 1
        for chunk in chunks:
            frame = pl.DataFrame({"id": [""], "first_line": [first], "text": [chunk]})
            first += frame["text"].str.count_matches("\n", literal=True).item()
            yield frame

    return next((findings for _, findings in extract_logs(frames())), Findings())


def _sifted(frames: Iterable[pl.DataFrame]) -> Iterator[_Sifted]:
    """In order. Polars works on a column with one core, so several frames run side by side."""
    threads = min(pl.thread_pool_size(), _MOST_THREADS)
    if threads == 1:
        yield from map(_sift, frames)
        return
    running: deque[Future[_Sifted]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for frame in frames:
            running.append(pool.submit(_sift, frame))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _sift(frame: pl.DataFrame) -> _Sifted:
    split = Split(frame["text"])
    return frame.select("id", "first_line", last=split.last_written()), needed(split)
