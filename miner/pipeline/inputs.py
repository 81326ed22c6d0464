"""Lists the input files, local or remote, with what shows whether each has changed."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from miner.errors import MinerError
from miner.pipeline.settings import is_url
from miner.sources.walk import listing

_SMALL = 1 << 20


class Input(msgspec.Struct, gc=False):
    name: str  # its id in the store
    place: str  # where to open it
    size: int
    stamp: str

    def open(self) -> IO[bytes]:
        if is_url(self.place):
            system, path = _remote(self.place)
            return cast(IO[bytes], system.open(path, "rb"))
        return open(self.place, "rb")  # noqa: PTH123  (a Path costs more than reading a small log)

    def read_ahead(self) -> None:
        """Lets the disk fetch a small file while others are worked on. The system does so for a large one anyway."""
        if self.size < _SMALL and hasattr(os, "posix_fadvise") and not is_url(self.place):
            with suppress(OSError):
                descriptor = os.open(self.place, os.O_RDONLY | os.O_NONBLOCK)
                try:
                    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_WILLNEED)
                finally:
                    os.close(descriptor)


def name_of(path: str, store: Path) -> str:
    """Relative to the store's parent where it lies below, so that the two can move together."""
    return path if is_url(path) else _name(os.path.abspath(path), _base(store))  # noqa: PTH100


def _base(store: Path) -> str:
    return os.path.join(os.path.abspath(store.parent), "")  # noqa: PTH100, PTH118


def _name(place: str, base: str) -> str:
    if place + os.sep == base:
        return "."
    name = place.removeprefix(base)
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def inputs(paths: Iterable[str], store: Path, avoid: list[Path], skip: Callable[[str, str], None]) -> Iterator[Input]:
    paths, base = list(dict.fromkeys(paths)), _base(store)
    local = [Path(os.path.abspath(path)) for path in paths if not is_url(path)]  # noqa: PTH100
    # The stamp is taken before the read, so that a file which grows meanwhile is read again next time.
    for place, status in listing(local, lambda path, why: skip(_name(str(path), base), why), [store, *avoid]):
        yield Input(_name(place, base), place, status.st_size, f"{status.st_size} {status.st_mtime_ns}")
    for url in filter(is_url, paths):
        yield from _listed(url, skip)


def _remote(url: str) -> tuple[Any, str]:
    try:
        import fsspec

        return cast(tuple[Any, str], fsspec.url_to_fs(url))
    except (ImportError, ValueError) as error:
        raise MinerError(f"{url}: {error}; URLs need miner's `dask` extra") from None


def _listed(url: str, skip: Callable[[str, str], None]) -> Iterator[Input]:
    system, path = _remote(url)
    try:
        system.invalidate_cache()
        found = system.find(path, detail=True)
    except Exception as error:  # each storage client has errors of its own
        skip(url, str(error))
        return
    if not found:
        skip(url, "no such file or folder")
    for key, info in sorted(found.items()):
        if not key.endswith("/") and "/." not in key.removeprefix(path):
            version = next((info[name] for name in ("ETag", "etag", "mtime", "LastModified") if name in info), "")
            place = system.unstrip_protocol(key)
            yield Input(place, place, info["size"] or 0, f"{info['size']} {version}")
