"""Findings to rows of the store."""

from collections.abc import Mapping

from msgspec.structs import astuple

from miner.extract.findings import Findings
from miner.store.batch import Batch
from miner.store.tables import FINDINGS


def add_findings(batch: Batch, found: Mapping[str, Findings]) -> None:
    for table in FINDINGS:
        lists = [(document, getattr(findings, table)) for document, findings in found.items()]
        if rows := [row for _, own in lists for row in own]:
            columns = dict(zip(rows[0].__struct_fields__, zip(*map(astuple, rows), strict=True), strict=True))
            batch.write(table, {"id": [document for document, own in lists for _ in own], **columns})
