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
    store: Path
    batch: str
    documents: tuple[str, ...]  # its parts of these tables
    texts: tuple[str, ...]
    logs: bool  # new ones were extracted as they were read
    model: str | None
    extractor: str


def extract_again(writer: Writer, workers: Workers, model: str | None) -> None:
    """Extracts everything if the extractor has changed, and commits."""
    extractor = fingerprint(model)
    if extractor != writer.manifest.extractor:
        for table in FINDINGS:
            writer.replace(table, None)
        _extract(writer, workers, writer.draft, True, model, extractor)
    writer.commit(extractor=extractor, model=model)


def expect_threads(writer: Writer, workers: Workers, batch: str, parts: Parts) -> None:
    """While other files are still read. The work is in vain if copies in them change the batch."""
    snapshot, manifest = Snapshot(writer.folder, parts), writer.manifest
    workers.expect(_extract_batch, _task(snapshot, batch, False, manifest.model, manifest.extractor))


def extract_new_threads(writer: Writer, workers: Workers, batches: Collection[str]) -> None:
    _extract(writer, workers, writer.draft.only(batches), False, writer.manifest.model, writer.manifest.extractor)


def _extract(
    writer: Writer, workers: Workers, snapshot: Snapshot, logs: bool, model: str | None, extractor: str
) -> None:
    is_thread = pl.col("kind") == "thread"
    documents = snapshot.table("documents", is_thread | logs, ("batch", "kind", "length"))
    weight = pl.col("length") * pl.when(is_thread).then(THREAD_WEIGHT).otherwise(1)
    sizes = dict(documents.group_by("batch").agg(weight.sum()).iter_rows())
    tasks = [_task(snapshot.only([batch]), batch, logs, model, extractor) for batch in sizes]
    for parts in workers.run("extracting", _extract_batch, tasks, list(sizes.values())):
        writer.adopt(parts)


def _task(snapshot: Snapshot, batch: str, logs: bool, model: str | None, extractor: str) -> _Task:
    documents, texts = (tuple(snapshot.parts.get(table, ())) for table in ("documents", "texts"))
    return _Task(snapshot.folder.absolute(), batch, documents, texts, logs, model, extractor)


def _extract_batch(task: _Task) -> Parts:
    check_worker(task.model, task.extractor)
    snapshot = Snapshot(task.store, {"documents": list(task.documents), "texts": list(task.texts)})
    documents = snapshot.table("documents")
    threads, logs = documents.filter(kind="thread"), documents.filter(kind="log")
    found: dict[str, Findings] = {}
    if len(logs) and task.logs:
        found |= _of_logs(snapshot.pieces("texts", among(logs["id"]) if len(threads) else None))
    if len(threads):
        found |= _of_threads(list(stored_threads(snapshot, threads, dated=False)), task.model)
    batch = Batch(task.store, task.batch)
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
    from miner.extract.fixes import add_fixes, load_model
    from miner.extract.thread import extract_threads

    found = list(zip(threads, extract_threads(threads), strict=True))
    failed = [pair for pair in found if any(error.gpu and error.role != "harmless" for error in pair[1].errors)]
    add_fixes(failed, load_model(Path(model_file) if model_file else None))
    return {thread.id: findings for thread, findings in found}
