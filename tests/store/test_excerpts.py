import polars as pl

from miner import api
from miner.pipeline import fingerprint
from tests.samples import OOM, solved, write


def test_only_the_lines_around_findings_are_kept_and_they_suffice(here, monkeypatch):
    steps = [f"step {number}\n" for number in range(1000)]
    write("in/job.log", "".join(["Driver Version: 550.54.14\n", *steps[:500], f"{OOM}\n", *steps[500:]]))
    write("in/a.json", [solved(1)])
    api.ingest("in", store="whole")
    api.ingest("in", excerpts=True)
    [text] = pl.read_parquet(".miner/texts/*.parquet").filter(id="in/job.log")["text"]
    assert "step 499\n" in text and "step 999\n" in text and "step 250\n" not in text
    monkeypatch.setattr(fingerprint, "source_digest", lambda *_: b"a newer extractor")
    assert api.show() == api.show(store="whole")
