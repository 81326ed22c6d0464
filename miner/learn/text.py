"""Fits the text models. Labels are for posts and scores for sentences, so a post's odds are its sentences' sum."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from miner.extract.fixes.cues import KINDS
from miner.extract.fixes.model import HEADS, Array, Text
from miner.learn.descent import Vector, minimum
from miner.learn.examples import Passage

# How far a weight is expected to move from its start.
_WORD_SPREAD = 0.25
_CUE_SPREAD = 0.4
_STEPS = 40
# A word enters the weights only where several threads use it, in several projects if there are any, to keep names out.
_LEAST_USES = 3


def vocabulary_of(passages: Sequence[Passage]) -> list[str]:
    by_thread: dict[tuple[str, str], set[str]] = defaultdict(set)
    for passage in passages:
        by_thread[passage.project, passage.thread].update(*passage.sentences)
    by_project: dict[str, set[str]] = defaultdict(set)
    for (project, _), terms in by_thread.items():
        by_project[project] |= terms
    threads, projects = (Counter(chain.from_iterable(groups.values())) for groups in (by_thread, by_project))
    least = min(_LEAST_USES, len(by_project))
    return sorted(term for term, found in projects.items() if found >= least and threads[term] >= _LEAST_USES)


def lexicon_model() -> Text:
    """What the cues alone say: the point from which training starts."""
    weights: dict[str, list[float]] = {}
    cues: list[tuple[str, str, float]]
    cues = [("[worked]", "confirms", 2), ("[gone]", "confirms", 2), ("[failed]", "refutes", 2), ("[does]", "remedy", 1)]
    for kind in KINDS:
        cues += [(f"[does {kind}]", kind, 2), (f"[shows {kind}]", kind, 2), (f"[about {kind}]", kind, 1)]
        cues.append((f"[sure {kind}]", kind, 1.5))
    for term, head, weight in cues:
        weights[term] = [float(weight * (head == other)) for other in HEADS]
    return Text([-4.0, -4.0, -3.0, *[-6.0] * len(KINDS)], weights)


def fit_text(passages: Sequence[Passage], start: Text) -> Text:
    """Regularised towards `start`, so that a few labels move it only a little."""
    if not passages:
        return start
    terms = sorted({*vocabulary_of(passages), *start.weights})
    answers = np.array([passage.answers for passage in passages], dtype=float)
    sizes = np.array([len(passage.sentences) for passage in passages])
    present = _presence([sentence for passage in passages for sentence in passage.sentences], terms)
    prior = np.array([start.bias, *(start.weights.get(term, [0.0] * len(HEADS)) for term in terms)])
    spread = np.array([0.5, *(_CUE_SPREAD if term.startswith("[") else _WORD_SPREAD for term in terms)])
    weights = prior + spread[:, None] * _solve(present @ sparse.diags(spread), present @ prior, sizes, answers)
    bias, *rows = (weights.round(2) + 0.0).tolist()
    return Text(bias, {term: row for term, row in zip(terms, rows, strict=True) if max(map(abs, row)) >= 0.03})


def _presence(sentences: list[list[str]], terms: list[str]) -> sparse.csr_matrix:
    """Column 0 is for the bias."""
    columns = {term: column for column, term in enumerate(terms, 1)}
    found = [[0, *sorted(filter(None, set(map(columns.get, sentence))))] for sentence in sentences]
    starts = np.cumsum([0, *map(len, found)])
    return sparse.csr_matrix(
        (np.ones(starts[-1]), np.fromiter(chain(*found), int), starts), (len(found), len(terms) + 1)
    )


def _solve(rows: sparse.csr_matrix, offsets: Array, sizes: NDArray[np.intp], answers: Array) -> Array:
    starts, shape = np.cumsum(sizes) - sizes, (rows.shape[1], len(HEADS))
    rows, start, wanted = rows.astype(np.float32), offsets.astype(np.float32), answers.astype(np.float32)

    def loss(flat: Vector) -> tuple[float, Vector]:
        odds = np.exp(np.clip(rows @ flat.reshape(shape) + start, -30, 30))
        summed = np.add.reduceat(odds, starts)
        slopes = np.repeat(1 / (1 + summed) - wanted / summed, sizes, axis=0) * odds
        misfit = (np.log1p(summed) - wanted * np.log(summed)).sum(dtype=float)
        return float(misfit + flat @ flat / 2), (rows.T @ slopes).ravel() + flat

    return minimum(loss, shape[0] * shape[1], _STEPS).reshape(shape).astype(float)
