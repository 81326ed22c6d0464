"""The second task of a worker: a batch's stored text to findings."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from miner.extract.findings import Findings
from miner.pipeline.findings import add_findings
from miner.pipeline.fingerprint import check_worker, fingerprint
from miner.pipeline.read import THREAD_WEIGHT
from miner.pipeline.workers import Workers
from miner.sources.document import Thread
from miner.store.batch import Batch, Parts
from miner.store.documents import stored_threads
from miner.store.snapshot import Snapshot, among
from miner.store.tables import FINDINGS
from miner.store.writer import Writer


class _Task(NamedTuple):
    batch: str
    snapshot: Snapshot
    kinds: tuple[str, ...]  # of documents
    model: str | None
    extractor: str


def extract_again(writer: Writer, workers: Workers, model: str | None) -> None:
    """Extracts everything if the extractor has changed, and commits."""
    extractor = fingerprint(model)
    if extractor != writer.manifest.extractor:
        for table in FINDINGS:
            writer.replace(table, None)
        _extract(writer, workers, _Task("", writer.draft, ("thread", "log"), model, extractor))
    writer.commit(extractor=extractor, model=model)


def extract_new_threads(writer: Writer, workers: Workers, batches: Collection[str]) -> None:
    """New logs were extracted as they were read."""
    manifest = writer.manifest
    _extract(writer, workers, _Task("", writer.draft.only(batches), ("thread",), manifest.model, manifest.extractor))


def _extract(writer: Writer, workers: Workers, whole: _Task) -> None:
    snapshot = Snapshot(writer.folder.absolute(), whole.snapshot.parts)
    documents = snapshot.table("documents", pl.col("kind").is_in(whole.kinds), ("batch", "kind", "length"))
    weight = pl.col("length") * pl.when(pl.col("kind") == "thread").then(THREAD_WEIGHT).otherwise(1)
    sizes = dict(documents.group_by("batch").agg(weight.sum()).iter_rows())
    tasks = [whole._replace(batch=batch, snapshot=snapshot.only([batch])) for batch in sizes]
    for parts in workers.run("extracting", _extract_batch, tasks, list(sizes.values())):
        writer.adopt(parts)


def _extract_batch(task: _Task) -> Parts:
    check_worker(task.model, task.extractor)
    found: dict[str, Findings] = {}
    documents = task.snapshot.table("documents")
    threads, logs = documents.filter(kind="thread"), documents.filter(kind="log")
    if len(logs) and "log" in task.kinds:
        found |= _of_logs(task.snapshot.pieces("texts", among(logs["id"]) if len(threads) else None))
    if len(threads):
        found |= _of_threads(list(stored_threads(task.snapshot, threads, dated=False)), task.model)
    batch = Batch(task.snapshot.folder, task.batch)
    add_findings(batch, found)
    return batch.close()


def _of_logs(texts: Iterable[pl.DataFrame]) -> dict[str, Findings]:
    from miner.extract.logs import LogExtractor

    extractor = LogExtractor()
    for frame in texts:
        for log, piece in frame.select("id", pl.col("text").cast(pl.Binary)).iter_rows():
            extractor.feed(log, piece)
    return extractor.finish()


def _of_threads(threads: list[Thread], model_file: str | None) -> dict[str, Findings]:
    from miner.extract.fixes import load_model, read_fixes
    from miner.extract.thread import extract_threads

    model, found = load_model(Path(model_file) if model_file else None), {}
    for thread, findings in zip(threads, extract_threads(threads), strict=True):
        if any(error.gpu and error.role != "harmless" for error in findings.errors):
            findings.fixes, findings.links = read_fixes(thread, findings.errors, model)
        found[thread.id] = findings
    return found
