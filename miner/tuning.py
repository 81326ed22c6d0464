"""Settings for the processes that are miner's own. A program that uses the API keeps its own."""

import gc
import os
import sys

# Pieces of text come and go all the time. Handing each back to the system costs a tenth of an ingest, and mapping
# them in small pages a twentieth.
_ENVIRONMENT = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:5000" + ",thp:always" * (sys.platform == "linux"),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "OPENBLAS_NUM_THREADS": "1",
}
WORKER_ENVIRONMENT = _ENVIRONMENT | {"POLARS_MAX_THREADS": "1"}


def collect_rarely() -> None:
    """Extraction makes millions of small objects and next to no cycles."""
    gc.set_threshold(1_000_000, 50, 100)


def tune_libraries(jobs: int | None) -> None:
    """For a command that may read in its own process. Only has an effect before polars is imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if jobs:
        os.environ["POLARS_MAX_THREADS"] = str(jobs)
