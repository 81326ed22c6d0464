"""The learned weights, as plain data, and the arithmetic that applies them."""

import gzip
import struct
import zlib
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from miner.errors import MinerError
from miner.extract.fixes.cues import DATA, KINDS
from miner.extract.fixes.features import COLUMNS

FORMAT = 1
SHIPPED = DATA / "model.json.gz"
# What the text models score in a sentence.
HEADS = ("confirms", "refutes", "remedy", *KINDS)
DEPTH = 3
_FORKS = 2**DEPTH - 1

Array = NDArray[np.float64]


def _leaf(answers: int) -> int:
    """Bit i says whether a value is over the limit of fork i."""
    node = 0
    for _ in range(DEPTH):
        node = 2 * node + 1 + (answers >> node & 1)
    return int(node - _FORKS)


_LEAF_OF_ANSWERS = np.array([_leaf(answers) for answers in range(2**_FORKS)])


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


class Text(msgspec.Struct, dict=True):
    """Linear models of a sentence, one for each of HEADS."""

    bias: list[float]
    weights: dict[str, list[float]]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.weights, 1)}

    @cached_property
    def matrix(self) -> Array:
        """Row 0 stands for every unknown term."""
        return np.array([[0.0] * len(HEADS), *self.weights.values()])

    def logits(self, sentences: Sequence[Sequence[str]]) -> Array:
        if not sentences:
            return np.zeros((0, len(HEADS)))
        rows: list[int] = []
        starts = []
        for terms in sentences:
            starts.append(len(rows))
            rows.append(0)
            rows += sorted(filter(None, set(map(self.rows.get, terms))))
        return np.asarray(np.add.reduceat(self.matrix.take(rows, axis=0), starts) + self.bias)


class Classifier(msgspec.Struct, dict=True):
    """A linear model plus full trees of depth DEPTH. The children of fork i are 2i+1 (at most the limit) and 2i+2."""

    columns: list[str]
    bias: float
    weights: list[float]
    forks: list[list[int]]
    limits: list[list[float]]
    leaves: list[list[float]]

    @cached_property
    def _arrays(self) -> tuple[Array, NDArray[np.intp], Array, Array, NDArray[np.intp]]:
        """An eighth fork that is never taken makes each tree's answers one byte."""
        forks = np.array([[*tree, 0] for tree in self.forks], dtype=np.intp).ravel()
        limits = np.array([[*tree, np.inf] for tree in self.limits]).ravel()
        first_leaves = np.arange(len(self.forks)) * (_FORKS + 1)
        return np.array(self.weights), forks, limits, np.array(self.leaves).ravel(), first_leaves

    def logits(self, rows: Array) -> Array:
        weights, forks, limits, leaves, first_leaves = self._arrays
        answers = np.packbits(rows.take(forks, axis=1) > limits, axis=1, bitorder="little")
        reached = leaves.take(_LEAF_OF_ANSWERS.take(answers) + first_leaves)
        return np.asarray((rows * weights).sum(axis=1) + reached.sum(axis=1) + self.bias)

    def chances(self, rows: Sequence[Sequence[float]]) -> list[float]:
        """Never quite 0 or 1, so that their logarithms exist."""
        if not rows:
            return []
        layout = f"{len(self.columns)}d"  # NumPy takes far longer over a list of mixed types
        matrix = np.frombuffer(b"".join([struct.pack(layout, *row) for row in rows])).reshape(len(rows), -1)
        return list(sigmoid(self.logits(matrix).clip(-12, 12)).tolist())

    def is_sound(self) -> bool:
        return (
            len(self.weights) == len(self.columns)
            and len(self.forks) == len(self.limits) == len(self.leaves)
            and {*map(len, self.forks), *map(len, self.limits)} <= {_FORKS}
            and all(len(tree) == _FORKS + 1 for tree in self.leaves)
            and all(0 <= column < len(self.columns) for tree in self.forks for column in tree)
        )


class Model(msgspec.Struct):
    format: int
    text: Text
    classifiers: dict[str, Classifier]  # by the names in features.COLUMNS
    least_confidence: float  # below it, a remedy is reported as suggested and not as worked


class _Header(msgspec.Struct):
    format: int


def encode(model: Model, *, compressed: bool) -> bytes:
    content = msgspec.json.encode(model) + b"\n"
    return gzip.compress(content, mtime=0) if compressed else content


def load_model(path: Path | None = None) -> Model:
    """The model in a file that `miner train` wrote, or the shipped one."""
    path = path or SHIPPED
    try:
        status = path.stat()
        return _load(path.absolute(), status.st_mtime_ns, status.st_size)
    except (OSError, EOFError, zlib.error, ValueError, RecursionError, msgspec.MsgspecError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MinerError(f"{path}: cannot read the fix model: {cause}") from None


@cache
def _load(path: Path, _modified: int, _size: int) -> Model:
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    if (found := msgspec.json.decode(content, type=_Header).format) > FORMAT:
        raise ValueError(f"its format is {found}, newer than the {FORMAT} that this miner reads; upgrade miner")
    model = msgspec.json.decode(content, type=Model)
    if {name: tuple(classifier.columns) for name, classifier in model.classifiers.items()} != COLUMNS:
        raise ValueError("it was trained on the features of another version of miner; run `miner train` again")
    if not all(classifier.is_sound() for classifier in model.classifiers.values()) or any(
        len(row) != len(HEADS) for row in (model.text.bias, *model.text.weights.values())
    ):
        raise ValueError("its tables do not fit together")
    return model
