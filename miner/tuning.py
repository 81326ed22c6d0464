"""Settings for the processes that are miner's own. A program that uses the API keeps its own."""

import gc
import os
import sys

# Pieces of text come and go all the time. Handing each back to the system costs a tenth of an ingest, and mapping
# them in small pages a twentieth.
_FOR_LARGE_BUFFERS = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:5000" + ",thp:always" * (sys.platform == "linux"),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
_ONE_CORE = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
WORKER_ENVIRONMENT = _FOR_LARGE_BUFFERS | _ONE_CORE


def collect_rarely() -> None:
    """Extraction makes millions of small objects and next to no cycles."""
    gc.set_threshold(1_000_000, 50, 100)


def limit_threads(jobs: int | None) -> None:
    """Only has an effect before polars is imported."""
    if jobs:
        os.environ.update(dict.fromkeys(_ONE_CORE, str(jobs)))
