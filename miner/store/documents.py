"""Documents to rows and back."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
import polars as pl
import xxhash

from miner.sources.dates import first_date
from miner.sources.document import Log, Post, Thread
from miner.store.batch import Batch
from miner.store.snapshot import Snapshot, among
from miner.text import count_lines

Row = dict[str, Any]

_log_hash = xxhash.xxh3_128  # it only has to tell logs apart, and SHA-256 would take a twentieth of an ingest or more


class Version(NamedTuple):
    """What tells a stored document from a later state of it."""

    digest: str
    length: int


def add_thread(batch: Batch, thread: Thread, sources: Iterable[str]) -> None:
    row = msgspec.structs.asdict(thread) | {
        "kind": "thread",
        "digest": thread.digest(),
        "sources": sorted(sources),
        "batch": batch.name,
        "created": thread.posts[0].created,
        "updated": max((post.created for post in thread.posts if post.created), default=None),
        "posts": len(thread.posts),
        "length": sum(len(post.text) for post in thread.posts),
    }
    batch.add("documents", [row])
    posts = enumerate(map(msgspec.structs.asdict, thread.posts))
    batch.add("texts", (post | {"id": thread.id, "post": number} for number, post in posts))


def add_log(batch: Batch, log: Log, source: str, earlier: Version | None) -> tuple[Version, bool]:
    """Also says whether the log begins with its earlier version, and so has only grown."""
    digest, length, line, created, grown, last = _log_hash(), 0, 1, None, False, b""
    for content in log.pieces:
        line, last = line + count_lines(last), content  # most logs have one piece, which need not be counted
        if earlier and length < earlier.length <= length + len(content):
            start = digest.copy()
            start.update(content[: earlier.length - length])
            grown = start.hexdigest() == earlier.digest
        created = created if length else first_date(content)
        digest.update(content)
        batch.add("texts", [{"id": log.id, "post": 0, "first_line": line, "text": content}])
        length += len(content)
    version = Version(digest.hexdigest(), length)
    if length:
        row = {"id": log.id, "kind": "log", "sources": [source], "batch": batch.name, "posts": 1, "opened": True}
        row.update(digest=version.digest, length=length, created=created, updated=created)
        batch.add("documents", [row])
    return version, grown


def stored_threads(snapshot: Snapshot, documents: pl.DataFrame, *, dated: bool = True) -> Iterator[Thread]:
    """The threads behind some rows of one batch's documents. Their dates take half the time."""
    rows = {row["id"]: row for row in documents.select(Thread.__struct_fields__).iter_rows(named=True)}
    texts = snapshot.table("texts", among(rows), ("id", *Post.__struct_fields__))
    ids, *columns = (column.to_list() for column in (texts if dated else texts.with_columns(created=None, edited=None)))
    for document, posts in groupby(zip(ids, map(Post, *columns), strict=True), key=itemgetter(0)):
        fields = rows[document]
        fields.update(posts=[post for _, post in posts], keys=tuple(fields["keys"]))
        yield Thread(**fields)


def earlier_states(snapshot: Snapshot, logs: pl.DataFrame) -> set[str]:
    """The digests of the logs whose whole text is the start of a longer one with the same `group`."""
    lengths = dict(logs.group_by("group").agg(pl.col("length").unique().sort()).iter_rows())
    rows = {log: (length, lengths[group]) for log, length, group in logs.select("id", "length", "group").iter_rows()}
    pieces = snapshot.only(set(logs["batch"])).pieces("texts", among(rows))
    chunks = (row for piece in pieces for row in piece.select("id", "text").iter_rows())
    digests, found = set(logs["digest"]), set[str]()
    for log, own in groupby(chunks, key=lambda chunk: chunk[0]):
        length, others = rows[log]
        found |= digests.intersection(
            _digests_at([other for other in others if other < length], (text for _, text in own))
        )
    return found


def _digests_at(lengths: list[int], texts: Iterable[str]) -> Iterator[str]:
    digest, start = _log_hash(), 0
    for text in texts:
        content, done = memoryview(text.encode()), 0
        for cut in (length - start for length in lengths if start < length <= start + len(content)):
            digest.update(content[done:cut])
            done = cut
            yield digest.hexdigest()
        digest.update(content[done:])
        start += len(content)


def id_digest(document: str) -> str:
    """Stands for a forgotten document, whose id may itself be what had to go."""
    return hashlib.sha256(document.encode()).hexdigest()
