"""Files to the store: read what is new, settle copies, extract, commit."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import polars as pl

from miner.errors import MinerError
from miner.pipeline.extract import expect_threads, extract_again, extract_new_threads
from miner.pipeline.inputs import Input, inputs
from miner.pipeline.read import BATCH_WEIGHT, FileResult, ReadResult, ReadTask, prepare, read_files
from miner.pipeline.reconcile import reconcile
from miner.pipeline.settings import Settings, is_url
from miner.pipeline.workers import Workers
from miner.sources.detect import COLUMN_FIELDS, is_warning
from miner.store.batch import frame_of
from miner.store.documents import Version
from miner.store.excerpts import keep_excerpts
from miner.store.writer import Writer, writing
from miner.text import plural

_FILE_WEIGHT = 8 << 10  # a file counts as this many more bytes
_LEAST_WEIGHT = 8 << 20  # of a task
_WORTH_WAKING = 2000  # files; the workers then start while the rest is listed
_PACKED = ("gz", "zst", "xz", "bz2", "zip")
_TASKS_PER_COMMIT = 1000  # bounds what a crash can cost


class Notice(msgspec.Struct, order=True):
    file: str
    reason: str


class Ingested(msgspec.Struct):
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    skipped: list[Notice] = []
    problems: list[Notice] = []  # in files that were read in part
    missing: list[str] = []  # paths that were named and are not there
    documents: int = 0  # in the store

    def counts(self) -> str:
        files = f"{self.new} new, {self.changed} changed, {self.unchanged} unchanged, {len(self.skipped)} skipped"
        return f"Files: {files}. The store holds {plural(self.documents, 'document')}."

    def failure(self, *, strict: bool) -> str | None:
        """Why the run fails, although it stored all that it could read."""
        if self.missing:
            return f"{self.missing[0]}: no such file or folder"
        lost = [*self.skipped, *(notice for notice in self.problems if not is_warning(notice.reason))]
        return f"--strict: some input was not read, first {lost[0].file}: {lost[0].reason}" if strict and lost else None


def ingest(settings: Settings) -> Ingested:
    missing = [path for path in settings.sources if not is_url(path) and not os.path.lexists(path)]
    summary, store = Ingested(missing=missing), Path(settings.store)
    _check(settings, summary)
    with writing(store, create=True) as writer, Workers(settings.jobs, settings.scheduler) as workers:
        extract_again(writer, workers, _model(settings.model, writer.manifest.model))
        files = writer.draft.table("files")
        known = dict(zip(files["path"].to_list(), files["stamp"].to_list(), strict=True))
        troubled = dict(files.filter(pl.col("problems").list.len() > 0).select("path", "problems").iter_rows())
        own = [Path(path) for path in (settings.out, settings.overrides, settings.metrics, "miner.toml") if path]
        due = []
        for file in inputs(settings.sources, store, own, lambda *skip: summary.skipped.append(Notice(*skip))):
            # A table may read otherwise with other column names.
            file.stamp += f" {sorted(settings.columns.items())}" if settings.columns else ""
            if known.get(file.name) == file.stamp:
                summary.unchanged += 1
                if file.name in troubled:
                    summary.problems += [Notice(file.name, problem) for problem in troubled[file.name]]
            else:
                due.append(file)
                if len(due) == _WORTH_WAKING:
                    workers.wake(prepare)
        groups = list(_groups(due))
        for start in range(0, len(groups), _TASKS_PER_COMMIT):
            read = _read(writer, workers, groups[start : start + _TASKS_PER_COMMIT], settings.columns)
            _record(writer, read.files)
            batches = reconcile(writer, read) if read.batches else []
            extract_new_threads(writer, workers, batches)
            if settings.excerpts:
                keep_excerpts(writer, batches)
            writer.commit()
            for result in read.files:
                _count(summary, result, seen_before=result.file.name in known)
        summary.documents = len(writer.draft.table("documents", columns=["kind"]))
    summary.skipped.sort()
    summary.problems.sort(key=lambda notice: notice.file)
    return summary


def _check(settings: Settings, summary: Ingested) -> None:
    """What is better refused before a store is made."""
    if summary.missing and summary.missing == settings.sources:
        raise MinerError(summary.failure(strict=False))
    if settings.model not in (None, "shipped"):
        from miner.extract.fixes import load_model

        load_model(Path(str(settings.model)))
    for name in settings.columns.keys() - set(COLUMN_FIELDS):
        raise MinerError(f"unknown column field `{name}`; choose from {', '.join(COLUMN_FIELDS)}")


def _model(asked: str | None, stored: str | None) -> str | None:
    """A store keeps its model until it is given another, so that no command changes the findings by omission."""
    if asked is None:
        return stored
    return None if asked == "shipped" else str(Path(asked).absolute())


def _groups(files: Sequence[Input]) -> Iterator[list[Input]]:
    """The last get smaller, so that the workers finish together."""
    weights = [_FILE_WEIGHT + file.size * (8 if file.name.endswith(_PACKED) else 1) for file in files]
    group: list[Input] = []
    weight, left = 0, sum(weights)
    least = _LEAST_WEIGHT if left > BATCH_WEIGHT else BATCH_WEIGHT  # less is done before another process has started
    for file, its_weight in zip(files, weights, strict=True):
        group.append(file)
        weight += its_weight
        if weight >= BATCH_WEIGHT or (weight >= least and 3 * weight >= left):
            yield group
            group, weight, left = [], 0, left - weight
    if group:
        yield group


def _read(writer: Writer, workers: Workers, groups: list[list[Input]], columns: dict[str, str]) -> ReadResult:
    earlier: dict[str, dict[str, Version]] = defaultdict(dict)
    stored = writer.draft.table("documents", columns=["sources", "id", "digest", "length"]).explode("sources")
    names = [file.name for group in groups for file in group]
    for source, document, digest, length in stored.filter(pl.col("sources").is_in(names)).iter_rows():
        earlier[source][document] = Version(digest, length)
    forgotten = frozenset(writer.draft.table("forgotten")["digest"])
    store, manifest, tasks = writer.folder.absolute(), writer.manifest, []
    for group in groups:
        versions = {file.name: earlier[file.name] for file in group if file.name in earlier}
        tasks.append(ReadTask(store, group, versions, forgotten, columns, manifest.model, manifest.extractor))
    total = ReadResult()
    for result in workers.run("reading", read_files, tasks, [sum(file.size for file in group) for group in groups]):
        total.files += result.files
        total.batches |= result.batches
        total.unchanged |= result.unchanged
        total.grown |= result.grown
        for batch, parts in result.batches.items():
            writer.adopt(parts)
            if batch in result.with_threads and len(total.files) < len(names):
                expect_threads(writer, workers, batch, parts)
    return total


def _record(writer: Writer, results: list[FileResult]) -> None:
    """Skipped files are left out, so that the next run tries them again."""
    read = [result for result in results if not result.skipped]
    if read:
        paths, stamps = [r.file.name for r in read], [r.file.stamp for r in read]
        rows = frame_of("files", {"path": paths, "stamp": stamps, "problems": [r.problems for r in read]})
        writer.replace("files", pl.concat([writer.draft.table("files"), rows]).unique("path", keep="last"))


def _count(summary: Ingested, result: FileResult, *, seen_before: bool) -> None:
    summary.problems += [Notice(result.file.name, problem) for problem in result.problems]
    if result.skipped:
        summary.skipped.append(Notice(result.file.name, result.skipped))
    elif not seen_before:
        summary.new += 1
    elif result.changed:
        summary.changed += 1
    else:
        summary.unchanged += 1
