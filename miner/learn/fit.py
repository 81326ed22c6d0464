"""Fits a whole model to labelled conversations, in three layers: words, turns, and claims that a remedy worked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.model_selection import GroupKFold

from miner.extract.fixes.features import COLUMNS
from miner.extract.fixes.model import FORMAT, Array, Classifier, Model, Text
from miner.extract.fixes.verdicts import score_text
from miner.learn.classifiers import adapt_classifier, fit_classifier
from miner.learn.examples import Example, last_rows, passages_of, rows_of
from miner.learn.synthetic import synthetic_passages
from miner.learn.text import fit_text, lexicon_model

_FOLDS = 5
_GPU_SHARE = 3.0  # a thread about a GPU error counts as this many others
_LEAST_PROJECTS = 4
_LEAST_ANSWERS = 5  # of each sort, for each classifier
_LEAST_CONFIDENCE = 0.22
_LAST = "worked"

_Table = tuple[Array, Array, Array]  # rows, answers, and how much each counts


class TooFewLabelsError(Exception):
    """The labels leave some question without examples of both answers."""


def fit_model(examples: Sequence[Example]) -> Model:
    projects = [example.project for example in examples]
    if len(set(projects)) < _LEAST_PROJECTS:
        raise TooFewLabelsError(f"a new model needs threads of at least {_LEAST_PROJECTS} projects")
    # The classifiers must see text scores as they will be on new projects, not as they are on the training text.
    parts = GroupKFold(min(_FOLDS, len(set(projects)))).split(np.zeros(len(examples)), groups=projects)
    for kept, held in parts:
        _score([examples[i] for i in held], _new_text([examples[i] for i in kept]))
    classifiers = {name: _fit(name, table) for name, table in _turn_tables(examples).items()}
    classifiers[_LAST] = _fit(_LAST, _claim_table(examples, classifiers))
    return Model(FORMAT, _new_text(examples), classifiers, _LEAST_CONFIDENCE)


def adapt_model(examples: Sequence[Example], base: Model) -> Model:
    _score(examples, base.text)
    tables = _turn_tables(examples) | {_LAST: _claim_table(examples, base.classifiers)}
    classifiers = {name: adapt_classifier(base.classifiers[name], *table[:2]) for name, table in tables.items()}
    return Model(FORMAT, fit_text(passages_of(examples), base.text), classifiers, base.least_confidence)


def _new_text(examples: Sequence[Example]) -> Text:
    return fit_text([*passages_of(examples), *synthetic_passages()], lexicon_model())


def _fit(name: str, table: _Table) -> Classifier:
    rows, answers, shares = table
    if (rarer := int(min(answers.sum(), (1 - answers).sum()))) < _LEAST_ANSWERS:
        raise TooFewLabelsError(
            f"the `{name}` classifier needs {_LEAST_ANSWERS} examples of each answer and has {rarer}"
        )
    return fit_classifier(COLUMNS[name], rows, answers, shares)


def _score(examples: Sequence[Example], text: Text) -> None:
    for conversation in (example.conversation for example in examples):
        score_text(conversation, text.logits([s.terms for turn in conversation.turns for s in turn.sentences]))


def _turn_tables(examples: Sequence[Example]) -> dict[str, _Table]:
    found = defaultdict(list)
    for example in examples:
        for name, row, answer in rows_of(example):
            found[name].append((row, answer, example.gpu))
    return {name: _table(found[name]) for name in COLUMNS if name != _LAST}


def _claim_table(examples: Sequence[Example], classifiers: dict[str, Classifier]) -> _Table:
    return _table((*pair, example.gpu) for example in examples for pair in last_rows(example, classifiers))


def _table(entries: Iterable[tuple[list[float], bool, bool]]) -> _Table:
    rows, answers, gpu = [*zip(*entries, strict=True)] or [(), (), ()]
    return np.array(rows, dtype=float), np.array(answers, dtype=float), np.where(gpu, _GPU_SHARE, 1.0)
