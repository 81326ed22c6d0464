"""Tells whether stored results were made by this code."""

import hashlib
from functools import cache
from pathlib import Path

import miner
from miner.errors import MinerError


@cache
def source_digest(*stages: str) -> bytes:
    """Of the code and data of some of miner's packages."""
    root, digest = Path(miner.__file__).parent, hashlib.sha256()
    for path in sorted(path for stage in stages for path in (root / stage).rglob("*")):
        if path.suffix in (".py", ".toml", ".json", ".gz"):
            digest.update(path.read_bytes())
    return digest.digest()


def fingerprint(model: str | None) -> str:
    """Changes with anything that could change the findings."""
    try:
        weights = Path(model).read_bytes() if model else b""
        return hashlib.sha256(source_digest("extract", "knowledge") + weights).hexdigest()[:16]
    except OSError as error:
        raise MinerError(f"{model}: {error.strerror}; name another with `miner ingest --model FILE|shipped`") from None


def check_worker(model: str | None, extractor: str) -> None:
    if fingerprint(model) != extractor:
        raise MinerError("a worker runs another version of miner or of its fix model; install the same one everywhere")
